//! Reading what the recorder has reported. `recorder/spool.rs` writes it.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Port, Seen};
use crate::error::Result;
use crate::model::Format;
use crate::util::files;

pub enum Event {
    Read(PathBuf),
    Wrote(PathBuf),
    Model(ModelEvent),
    Run { number: usize, model: String, inputs: Vec<Seen> },
    Result { number: usize, outputs: Vec<Seen> },
    Note(String),
}

pub struct ModelEvent {
    pub facts: ModelFacts,
    pub(super) ports: Vec<PortFacts>,
}

#[derive(Deserialize)]
pub struct ModelFacts {
    pub id: String,
    pub runtime: String,
    pub format: Format,
    pub path: Option<PathBuf>,
    /// The size of the engine that was deserialized.
    pub bytes: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct PortFacts {
    #[serde(flatten)]
    pub port: Port,
    pub is_input: bool,
    /// Each profile's min, opt and max.
    #[serde(default)]
    pub profiles: Vec<[Vec<usize>; 3]>,
}

/// An event that a dying process left unfinished is passed over.
pub fn read(spool: &Path) -> Result<Vec<Event>> {
    let bytes = files::read(&spool.join("events"))?;
    Ok(String::from_utf8_lossy(&bytes).split('\0').filter_map(parse).collect())
}

fn parse(event: &str) -> Option<Event> {
    let (kind, rest) = event.split_once(' ')?;
    let (_process, payload) = rest.split_once(' ')?;
    let json = || serde_json::from_str::<Value>(payload).ok();
    Some(match kind {
        "read" => Event::Read(payload.into()),
        "wrote" => Event::Wrote(payload.into()),
        "note" => Event::Note(payload.to_owned()),
        "model" => {
            let json = json()?;
            Event::Model(ModelEvent {
                facts: ModelFacts::deserialize(&json).ok()?,
                ports: tensors(&json),
            })
        }
        "run" | "result" => {
            let json = json()?;
            let number = json["number"].as_u64()? as usize;
            match json["model"].as_str() {
                Some(model) => {
                    Event::Run { number, model: model.to_owned(), inputs: tensors(&json) }
                }
                None => Event::Result { number, outputs: tensors(&json) },
            }
        }
        _ => return None,
    })
}

/// Tensors of a type that enginescope has no name for, such as strings, are left out.
fn tensors<T: DeserializeOwned>(json: &Value) -> Vec<T> {
    let all = json["tensors"].as_array().into_iter().flatten();
    all.filter_map(|tensor| T::deserialize(tensor).ok()).collect()
}
