//! What the app and its worker say to each other.
//!
//! The worker opens with one line of greeting. From then on each request gets one reply, and both
//! are frames: a little-endian `u32`, that much JSON, and the bytes of each tensor that it lists.
//! The tensors of a large frame lie in [`SharedMemory`] instead, if there is any.

use std::io::{self, BufRead, Read, Write};
use std::ops::Range;

use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::shared_memory::SharedMemory;
use crate::backend::{
    BackendOptions, Built, Event, LayerTime, Loaded, Repetition, RunTimings, Runtime, Survey, Timed,
};
use crate::error::Error;
use crate::model::{BuildPlan, Layer, ModelInfo, ModelSource};
use crate::tensor::{DType, KeptInput, Named, Resampling, Tensor, byte_count};
use crate::util::copy_on_all_cores;

const GREETING: &str = "enginescope worker ";
/// Messages may change in any release, so both ends must be the same one.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
const MAX_JSON_BYTES: usize = 256 << 20;
/// A login shell may print this much before the greeting.
const MAX_BANNER_BYTES: u64 = 64 << 10;

/// A request about a model comes with the model's files if the worker cannot reach them itself.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    Load {
        source: ModelSource,
        options: BackendOptions,
        attempt: usize,
    },
    /// The frame carries the input tensors.
    Run {
        profile: usize,
    },
    /// The frame carries the other input tensors, and last the values for `input`.
    RunKept {
        profile: usize,
        input: KeptInput,
    },
    /// The frame carries each picture's file, followed by its taps. A file that has a path is
    /// empty there.
    FitJpegs {
        options: BackendOptions,
        resamplings: Vec<Resampling>,
        paths: Vec<Option<String>>,
    },
    /// The frame carries the input tensors.
    Time {
        profile: usize,
        #[serde(rename = "laps")]
        repetition: Repetition,
    },
    /// The frame carries the input tensors.
    TimeLayers {
        profile: usize,
    },
    Layers,
    /// The frame carries the input tensors, and last the bytes of an ONNX model to run once.
    Evaluate {
        options: BackendOptions,
        outputs: Vec<String>,
    },
    Describe(ModelSource),
    Build {
        source: ModelSource,
        options: BackendOptions,
        plan: BuildPlan,
    },
    Survey(BackendOptions),
    Probe(Runtime),
}

impl Request {
    /// Finishes the sentence "Waiting for the worker to …".
    pub fn task(&self) -> &'static str {
        match self {
            Self::Load { .. } => "load the model",
            Self::Run { .. } | Self::RunKept { .. } | Self::Evaluate { .. } => "run the model",
            Self::FitJpegs { .. } => "decode the pictures",
            Self::Time { .. } | Self::TimeLayers { .. } => "time the model",
            Self::Layers | Self::Describe(_) => "describe the model",
            Self::Build { .. } => "build the engine",
            Self::Survey(_) | Self::Probe(_) => "look at the runtimes",
        }
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    /// Any number of these may come before the final reply.
    Event(Event),
    Loaded(Box<Loaded>),
    /// The frame carries the output tensors.
    Ran(RunTimings),
    /// The input must be sent as a tensor after all.
    NotKept,
    /// Holds a ticket for each picture that was decoded. The frame carries those pictures' pixels.
    Fitted(Vec<Option<u64>>),
    /// Holds the runtime's name. The frame carries the output tensors.
    Evaluated(String),
    Timed(Timed),
    LayerTimes(Vec<LayerTime>),
    Layers(Option<Vec<Layer>>),
    Described(Box<ModelInfo>),
    /// The frame carries the engine's bytes.
    Built(Built),
    Surveyed(Survey),
    /// Holds the runtime's version.
    Probed(String),
    Failed(Error),
}

/// A tensor's name, type and shape.
type Listed = (String, DType, Vec<usize>);

#[derive(Serialize, Deserialize)]
struct Header<M> {
    message: M,
    tensors: Vec<Listed>,
    #[serde(default)]
    is_shared: bool,
}

pub fn greet(out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{GREETING}{VERSION}")?;
    out.flush()
}

/// Returns the worker's version.
pub fn await_greeting(input: &mut impl BufRead) -> io::Result<String> {
    for line in input.take(MAX_BANNER_BYTES).split(b'\n') {
        if let Some((_, version)) = String::from_utf8_lossy(&line?).split_once(GREETING) {
            return Ok(version.trim().to_owned());
        }
    }
    Err(io::ErrorKind::UnexpectedEof.into())
}

pub fn send(
    out: &mut impl Write,
    memory: Option<&mut SharedMemory>,
    message: &impl Serialize,
    tensors: &[Named],
) -> io::Result<()> {
    let is_shared = memory.is_some_and(|memory| copy_into_memory(memory, tensors));
    let describe =
        |Named { name, tensor }: &Named| (name.clone(), tensor.dtype(), tensor.shape().to_vec());
    let header = Header { message, tensors: tensors.iter().map(describe).collect(), is_shared };
    let json = serde_json::to_vec(&header)?;
    // One write wakes the other end only once.
    out.write_all(&[&(json.len() as u32).to_le_bytes(), &json[..]].concat())?;
    if !is_shared {
        for Named { tensor, .. } in tensors {
            out.write_all(tensor.bytes())?;
        }
    }
    out.flush()
}

/// Returns `false`, and copies nothing, if the tensors should go through the pipe instead.
fn copy_into_memory(memory: &mut SharedMemory, tensors: &[Named]) -> bool {
    let total = tensors.iter().map(|named| named.tensor.bytes().len()).sum();
    if !SharedMemory::USEFUL_BYTES.contains(&total) {
        return false;
    }
    let Ok(mut free) = memory.first_bytes(total) else { return false };
    let mut copies = Vec::new();
    for Named { tensor, .. } in tensors {
        let (target, rest) = free.split_at_mut(tensor.bytes().len());
        copies.push((target, tensor.bytes()));
        free = rest;
    }
    copies.into_par_iter().for_each(|(target, source)| copy_on_all_cores(target, source));
    true
}

pub fn receive<M: DeserializeOwned>(
    input: &mut impl Read,
    memory: Option<&mut SharedMemory>,
) -> io::Result<(M, Vec<Named>)> {
    let header: Header<M> = receive_header(input)?;
    if header.is_shared {
        return Ok((header.message, copy_from_memory(memory, header.tensors)?));
    }
    let mut tensors = Vec::new();
    for (name, dtype, shape) in header.tensors {
        let mut tensor = Tensor::zeros(dtype, shape).map_err(|error| invalid(error.cause))?;
        input.read_exact(tensor.bytes_mut())?;
        tensors.push(Named { name, tensor });
    }
    Ok((header.message, tensors))
}

fn copy_from_memory(
    memory: Option<&mut SharedMemory>,
    listed: Vec<Listed>,
) -> io::Result<Vec<Named>> {
    let unshared = || invalid("its tensors are in memory that is not shared".into());
    let mut places = Vec::new();
    let mut total = 0;
    for (_, dtype, shape) in &listed {
        let end = byte_count(*dtype, shape).and_then(|count| count.checked_add(total));
        let end = end.filter(|end| end <= SharedMemory::USEFUL_BYTES.end()).ok_or_else(unshared)?;
        places.push(total..end);
        total = end;
    }
    let bytes = &*memory.ok_or_else(unshared)?.first_bytes(total)?;
    let copy = |((name, dtype, shape), place): (Listed, Range<usize>)| {
        let tensor = Tensor::from_bytes(dtype, shape, &bytes[place]);
        Ok(Named { name, tensor: tensor.map_err(|error| invalid(error.cause))? })
    };
    listed.into_par_iter().zip(places).map(copy).collect()
}

fn receive_header<M: DeserializeOwned>(input: &mut impl Read) -> io::Result<Header<M>> {
    let mut length = [0; 4];
    input.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length) as usize;
    if length > MAX_JSON_BYTES {
        return Err(invalid(format!("it claims to be {length} bytes long")));
    }
    let mut json = Vec::new();
    if input.take(length as u64).read_to_end(&mut json)? < length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    serde_json::from_slice(&json).map_err(|error| invalid(error.to_string()))
}

fn invalid(reason: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn frame() -> (Vec<u8>, Vec<Named>) {
        let tensors = vec![
            Named {
                name: "a:0".into(),
                tensor: Tensor::from_values(vec![3], &[1_u8, 2, 3]).unwrap(),
            },
            Named {
                name: "b".into(),
                tensor: Tensor::from_values(vec![1, 2], &[-1_i64, 1 << 40]).unwrap(),
            },
        ];
        let mut bytes = Vec::new();
        send(&mut bytes, None, &Request::Run { profile: 1 }, &tensors).unwrap();
        (bytes, tensors)
    }

    #[test]
    fn a_frame_arrives_as_it_was_sent() {
        let (bytes, tensors) = frame();
        assert_eq!(receive(&mut &bytes[..], None).unwrap(), (Request::Run { profile: 1 }, tensors));
    }

    #[test]
    fn large_tensors_go_by_shared_memory_as_it_grows() {
        let file = tempfile::tempfile().unwrap();
        let [mut here, mut there] = [file.try_clone().unwrap(), file].map(SharedMemory::new);
        for count in [20_000, 900_000, 30_000] {
            let tensor =
                Tensor::from_values(vec![count], &Vec::from_iter(0..count as i32)).unwrap();
            let tensors = [frame().1, vec![Named { name: "large".into(), tensor }]].concat();
            let mut bytes = Vec::new();
            send(&mut bytes, Some(&mut here), &Request::Layers, &tensors).unwrap();
            assert!(bytes.len() < 200 && receive::<Request>(&mut &bytes[..], None).is_err());
            assert_eq!(
                receive(&mut &bytes[..], Some(&mut there)).unwrap(),
                (Request::Layers, tensors)
            );
        }
    }

    #[test]
    fn the_greeting_is_found_after_a_login_banner() {
        let mut bytes = b"Welcome to \xff Ubuntu\n".to_vec();
        greet(&mut bytes).unwrap();
        assert_eq!(await_greeting(&mut &bytes[..]).unwrap(), VERSION);
        assert!(await_greeting(&mut &b"command not found\n"[..]).is_err());
    }

    proptest! {
        #![proptest_config(crate::util::seeded())]

        #[test]
        fn a_frame_that_is_cut_off_is_an_error(kept in 0..frame().0.len()) {
            prop_assert!(receive::<Request>(&mut &frame().0[..kept], None).is_err());
        }
    }
}
