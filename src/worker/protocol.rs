//! What the app and its worker say to each other.
//!
//! The worker opens with one line of greeting. From then on each request gets one reply, and both
//! are frames: a little-endian `u32`, that much JSON, and the bytes of each tensor that it lists.
//! Those of a large frame lie in [`Shared`] memory instead, if there is any.

use std::io::{self, BufRead, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::shared::Shared;
use crate::backend::{
    BackendOptions, Built, Event, Laps, LayerTime, Loaded, RunTimings, Runtime, Survey, Timed,
};
use crate::error::Error;
use crate::model::{BuildPlan, Layer, ModelInfo, ModelSource};
use crate::tensor::{DType, Named, Tensor};
use crate::util::copy_on_all_cores;

const GREETING: &str = "enginescope worker ";
/// Messages may change in any release, so both ends must be the same one.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
const MAX_JSON_BYTES: usize = 256 << 20;
/// What a login shell may print before the greeting.
const MAX_BANNER_BYTES: u64 = 64 << 10;

/// A request about a model comes with the model's files if the worker cannot reach them itself.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    Load {
        source: ModelSource,
        options: BackendOptions,
        attempt: usize,
    },
    /// With the input tensors.
    Run {
        profile: usize,
    },
    /// With the input tensors.
    Time {
        profile: usize,
        laps: Laps,
    },
    /// With the input tensors.
    TimeLayers {
        profile: usize,
    },
    Layers,
    Describe(ModelSource),
    Build {
        source: ModelSource,
        options: BackendOptions,
        plan: BuildPlan,
    },
    Survey(BackendOptions),
    Probe(Runtime),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    /// Any number of these may come before the reply proper.
    Event(Event),
    Loaded(Box<Loaded>),
    /// With the output tensors.
    Ran(RunTimings),
    Timed(Timed),
    LayerTimes(Vec<LayerTime>),
    Layers(Option<Vec<Layer>>),
    Described(Box<ModelInfo>),
    /// With the engine.
    Built(Built),
    Surveyed(Survey),
    /// The runtime's version.
    Probed(String),
    Failed(Error),
}

#[derive(Serialize, Deserialize)]
struct Header<M> {
    message: M,
    tensors: Vec<(String, DType, Vec<usize>)>,
    #[serde(default)]
    is_shared: bool,
}

pub fn greet(out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{GREETING}{VERSION}")?;
    out.flush()
}

/// The worker's version.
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
    shared: Option<&mut Shared>,
    message: &impl Serialize,
    tensors: &[Named],
) -> io::Result<()> {
    let bytes = tensors.iter().map(|named| named.tensor.bytes());
    let count = bytes.clone().map(<[u8]>::len).sum();
    let room = shared
        .filter(|_| Shared::USEFUL_BYTES.contains(&count))
        .and_then(|shared| shared.first(count).ok());
    let is_shared = room.is_some();
    if let Some(room) = room {
        bytes.clone().fold(room, |room, bytes| {
            let (own, rest) = room.split_at_mut(bytes.len());
            copy_on_all_cores(own, bytes);
            rest
        });
    }

    let describe =
        |Named { name, tensor }: &Named| (name.clone(), tensor.dtype(), tensor.shape().to_vec());
    let json = serde_json::to_vec(&Header {
        message,
        tensors: tensors.iter().map(describe).collect(),
        is_shared,
    })?;
    out.write_all(&[&(json.len() as u32).to_le_bytes(), &json[..]].concat())?;
    bytes.filter(|_| !is_shared).try_for_each(|bytes| out.write_all(bytes))?;
    out.flush()
}

pub fn receive<M: DeserializeOwned>(
    input: &mut impl Read,
    mut shared: Option<&mut Shared>,
) -> io::Result<(M, Vec<Named>)> {
    let nonsense = |why: String| io::Error::new(io::ErrorKind::InvalidData, why);
    let mut length = [0; 4];
    input.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length) as usize;
    if length > MAX_JSON_BYTES {
        return Err(nonsense(format!("a message of {length} bytes")));
    }
    let mut json = Vec::new();
    if input.by_ref().take(length as u64).read_to_end(&mut json)? < length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let header: Header<M> =
        serde_json::from_slice(&json).map_err(|error| nonsense(error.to_string()))?;
    let mut end = 0;
    let tensors = header.tensors.into_iter().map(|(name, dtype, shape)| {
        let mut tensor = Tensor::zeros(dtype, shape).map_err(|error| nonsense(error.cause))?;
        let (bytes, start) = (tensor.bytes_mut(), end);
        end += bytes.len();
        match &mut shared {
            _ if !header.is_shared => input.read_exact(bytes)?,
            Some(shared) if end <= *Shared::USEFUL_BYTES.end() => {
                copy_on_all_cores(bytes, &shared.first(end)?[start..])
            }
            _ => return Err(nonsense("tensors in memory that is not shared".into())),
        }
        Ok(Named { name, tensor })
    });
    Ok((header.message, tensors.collect::<io::Result<_>>()?))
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
        let [mut here, mut there] = [file.try_clone().unwrap(), file].map(Shared::new);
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
