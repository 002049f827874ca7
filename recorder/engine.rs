//! An engine's inputs and outputs, read once as it is loaded.

use std::ffi::{CStr, CString, c_char};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::release::{Object, Release, named};
use crate::spool::{self, json_object, quoted};

static COUNT: AtomicUsize = AtomicUsize::new(0);

pub struct Engine {
    pub id: String,
    pub release: &'static Release,
    pub tensors: Vec<IoTensor>,
}

pub struct IoTensor {
    pub name: CString,
    pub is_input: bool,
    pub is_on_host: bool,
    /// Its place among the bindings of `executeV2` and `enqueueV2`, in the first profile.
    pub binding: usize,
    pub dtype: &'static str,
    element_size: usize,
    /// The axis that a vectorized format pads, and the multiple that it pads it to.
    vector: Option<(usize, usize)>,
}

impl IoTensor {
    /// `None` if a size is not known.
    pub fn bytes_at(&self, shape: &[i64]) -> Option<usize> {
        shape.iter().enumerate().try_fold(self.element_size, |bytes, (axis, &size)| {
            let lanes = self.vector.filter(|(own, _)| *own == axis).map_or(1, |(_, lanes)| lanes);
            bytes.checked_mul(usize::try_from(size).ok()?.checked_next_multiple_of(lanes)?)
        })
    }
}

impl Engine {
    /// Reads an engine's tensors, and reports it to the spool. `bytes` is the size that it was
    /// loaded from, if that is known.
    ///
    /// # Safety
    /// `engine` is a live engine of this release.
    pub unsafe fn read(
        engine: Object,
        release: &'static Release,
        bytes: Option<usize>,
    ) -> Option<Self> {
        let mut tensors = Vec::new();
        let mut descriptions = Vec::new();
        // SAFETY: the caller promises an engine, and the names are its own.
        unsafe {
            for index in 0..release.call::<i32>(engine, "tensor-count", [0; 3])? as usize {
                let name = release.call::<*const c_char>(engine, "tensor-name", [index, 0, 0])?;
                let Some((tensor, description)) = read_tensor(engine, release, name, index) else {
                    continue;
                };
                tensors.push(tensor);
                descriptions.push(description);
            }
        }
        let id = format!("{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let format = if release.is_rtx { "tensorrt-rtx" } else { "tensorrt" };
        let bytes = bytes.map_or("null".into(), |bytes| bytes.to_string());
        let runtime = &release.title;
        let fields = [
            format!(r#""id":"{id}","runtime":"{runtime}","format":"{format}""#),
            format!(r#""bytes":{bytes},"tensors":[{}]"#, descriptions.join(",")),
        ];
        spool::report("model", &json_object(&fields));
        Some(Self { id, release, tensors })
    }
}

/// The tensor, and its description as JSON. `None` for a type or format that enginescope lacks.
///
/// # Safety
/// `name` is one of the live engine's own.
unsafe fn read_tensor(
    engine: Object,
    release: &'static Release,
    name: *const c_char,
    index: usize,
) -> Option<(IoTensor, String)> {
    // SAFETY: each of these methods takes the name, or nothing, and returns the type that is named.
    unsafe {
        let number = |method| release.call::<i32>(engine, method, named(name));
        let is = |method, value| number(method).map(|own| own as usize) == release.number(value);
        let (dtype, element_size) =
            release.word(&format!("type-{}", number("tensor-type")?))?.split_once(':')?;
        let format = release.word(&format!("format-{}", number("tensor-format")?))?;
        let is_shape_tensor = release.call::<bool>(engine, "is-shape-tensor", named(name))?;
        let vector_axis = usize::try_from(number("vector-axis")?).ok();
        let tensor = IoTensor {
            name: CStr::from_ptr(name).to_owned(),
            is_input: is("tensor-mode", "input"),
            is_on_host: is("tensor-location", "on-host"),
            binding: number("binding-index").map_or(index, |own| own as usize),
            dtype,
            element_size: element_size.parse().ok()?,
            vector: vector_axis
                .and_then(|axis| Some((axis, usize::try_from(number("vector-lanes")?).ok()?))),
        };

        let shape = release.shape(engine, "engine-shape", named(name))?;
        let has_profiles = tensor.is_input && !is_shape_tensor;
        let profile_count = if has_profiles { number("profile-count")? as usize } else { 0 };
        let limits = |profile: usize| {
            ["min", "opt", "max"]
                .map(|which| {
                    let arguments = [name as usize, profile, release.number(which)?];
                    if shape.contains(&-1) {
                        release.shape(engine, "profile-shape", arguments)
                    } else {
                        Some(shape.clone())
                    }
                })
                .map(Option::unwrap_or_default)
        };
        let profiles = Vec::from_iter((0..profile_count).map(limits));
        let name = quoted(&tensor.name.to_string_lossy());
        let fields = [
            format!(r#""name":{name},"is_input":{}"#, tensor.is_input),
            format!(r#""dtype":"{dtype}","shape":{shape:?},"format":"{format}""#),
            format!(r#""is_shape_tensor":{is_shape_tensor},"profiles":{profiles:?}"#),
        ];
        Some((tensor, json_object(&fields)))
    }
}
