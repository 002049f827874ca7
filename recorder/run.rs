//! Copying the inputs before a run, and the outputs after it.

use std::fs;
use std::sync::Arc;

use crate::cuda::{Access, Stream};
use crate::engine::{Engine, IoTensor};
use crate::release::{Object, named};
use crate::spool::{self, json_object, quoted};

pub struct Run {
    number: usize,
    engine: Arc<Engine>,
    context: Object,
    stream: Stream,
    /// One for each of the engine's tensors. It is 0 for an output that has an allocator.
    addresses: Vec<usize>,
}

impl Run {
    /// `bindings` is null for `enqueueV3`. Returns `None` if the run is not recorded.
    ///
    /// # Safety
    /// These are the arguments of a run that is about to start, on a context of this engine.
    pub unsafe fn begin(
        engine: Arc<Engine>,
        context: Object,
        stream: Stream,
        bindings: *const usize,
    ) -> Option<Self> {
        let release = engine.release;
        // SAFETY: the context is alive, and TensorRT is about to read the same bindings.
        let addresses = unsafe {
            // TensorRT 8 has a set of bindings for each profile.
            let profile = release
                .number("binding-index")
                .and_then(|_| release.call::<i32>(context, "profile", [0; 3]));
            let first = usize::try_from(profile.unwrap_or(0)).ok()? * engine.tensors.len();
            let address = |tensor: &IoTensor| {
                if bindings.is_null() {
                    release.call(context, "address", named(tensor.name.as_ptr()))
                } else {
                    Some(*bindings.add(first + tensor.binding))
                }
            };
            engine.tensors.iter().map(address).collect::<Option<Vec<usize>>>()?
        };
        let access = Access::new(stream, *addresses.first()?);
        if access.is_being_captured() {
            spool::note("capture");
            return None;
        }
        let run = Self { number: spool::claim_run()?, engine, context, stream, addresses };
        let number = run.number;
        let model = &run.engine.id;
        let tensors = run.copy(&access, true);
        spool::report(
            "run",
            &format!(r#"{{"number":{number},"model":"{model}","tensors":[{tensors}]}}"#),
        );
        Some(run)
    }

    /// A run that failed is left with no result.
    pub fn finish(self) {
        let tensors = self.copy(&Access::new(self.stream, self.addresses[0]), false);
        spool::report("result", &format!(r#"{{"number":{},"tensors":[{tensors}]}}"#, self.number));
    }

    /// Saves the inputs or the outputs, and describes them as JSON.
    fn copy(&self, access: &Access, are_inputs: bool) -> String {
        let places =
            (0..self.addresses.len()).filter(|&at| self.engine.tensors[at].is_input == are_inputs);
        Vec::from_iter(places.filter_map(|place| self.copy_one(access, place))).join(",")
    }

    fn copy_one(&self, access: &Access, place: usize) -> Option<String> {
        let tensor = &self.engine.tensors[place];
        let address = self.addresses[place];
        // SAFETY: the context is alive throughout its run, and the name is its engine's.
        let shape = unsafe {
            self.engine.release.shape(self.context, "context-shape", named(tensor.name.as_ptr()))
        }?;
        let is_on_device = address != 0 && !tensor.is_on_host;
        let allocation = is_on_device.then(|| access.allocation_of(address)).flatten();
        let room = allocation.map(|(start, length)| start + length - address);

        let file = format!("{}-{place}.bin", self.number);
        let save = || {
            let count =
                tensor.bytes_at(&shape).filter(|_| is_on_device)?.min(room.unwrap_or(usize::MAX));
            if !spool::has_room_for(count) {
                spool::note("too-large");
                return None;
            }
            fs::write(spool::folder()?.join(&file), access.read(address, count)?).ok()
        };
        let file = save().map_or("null".into(), |()| quoted(&file));
        let buffer = allocation.zip(room).map_or("null".into(), |((start, _), room)| {
            format!(r#"{{"bytes":{room},"is_whole":{}}}"#, start == address)
        });
        let name = quoted(&tensor.name.to_string_lossy());
        Some(json_object(&[
            format!(r#""name":{name},"dtype":"{}","shape":{shape:?}"#, tensor.dtype),
            format!(r#""buffer":{buffer},"file":{file}"#),
        ]))
    }
}
