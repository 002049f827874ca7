//! Recordings of the user's own program: making one, its file, and explaining each run in it.
//!
//! ```text
//! Program ─run─▶ spool folder ─collect─▶ Recording ─review─▶ ReviewedRun
//! ```
//!
//! A recording holds only what was seen. Explanations are worked out whenever it is opened.

mod buffers;
mod collect;
mod file;
mod program;
mod review;
mod spool;
mod summary;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::program::Program;
pub use self::review::ReviewedRun;
use crate::model::{Axis, Format, ModelInfo, Profile, TensorInfo};
use crate::preprocess::RecipeEdits;
use crate::tensor::{DType, MemoryFormat};
use crate::util::files;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Recording {
    /// The command as a shell would take it. It is only ever shown.
    pub command: String,
    /// As a shell reports it: 128 more than a signal's number.
    pub status: i32,
    /// What the user said was intended.
    pub recipe: RecipeEdits,
    pub models: Vec<RecordedModel>,
    pub runs: Vec<Run>,
    /// The path that each picture had. Its file is `picture-PLACE`.
    pub pictures: Vec<String>,
    /// The last picture that the program opened.
    pub last_picture: Option<usize>,
    /// What was left out, in sentences.
    pub notes: Vec<String>,
    #[serde(skip)]
    files: BTreeMap<String, Vec<u8>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RecordedModel {
    /// `None` if no file that the program opened can have been it.
    pub path: Option<String>,
    pub runtime: String,
    format: Format,
    inputs: Vec<Port>,
    outputs: Vec<Port>,
    profiles: Vec<Profile>,
    metadata: BTreeMap<String, String>,
    /// The parts of the recipe that its graph implies.
    recipe: RecipeEdits,
}

/// An input or an output, as the model declares it.
#[derive(Debug, Serialize, Deserialize)]
struct Port {
    name: String,
    dtype: DType,
    /// A dynamic axis is −1.
    shape: Vec<i64>,
    #[serde(default)]
    format: MemoryFormat,
    #[serde(default)]
    is_shape_tensor: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Run {
    /// Its place among the models.
    model: usize,
    pub inputs: Vec<Seen>,
    /// `None` if the run failed, or the program ended in it.
    pub outputs: Option<Vec<Seen>>,
    /// The picture that each item of the batch was made from, as far as that was found.
    items: Vec<Option<usize>>,
    /// The picture that the program had opened last, and how many since the run before.
    last_picture: Option<usize>,
    new_pictures: usize,
    /// A picture that the program saved afterwards, if that shows a mistake.
    saved_picture: Option<usize>,
}

/// A tensor of one run.
#[derive(Debug, Serialize, Deserialize)]
pub struct Seen {
    pub name: String,
    pub dtype: DType,
    pub shape: Vec<i64>,
    #[serde(default)]
    buffer: Option<Buffer>,
    /// It has fewer bytes than the shape needs if the buffer had.
    file: Option<String>,
}

/// The device memory from a tensor's address to the end of its allocation.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Buffer {
    bytes: usize,
    /// Whether the allocation starts at that address too.
    is_whole: bool,
}

impl RecordedModel {
    pub fn name(&self) -> String {
        let unnamed =
            || if self.format == Format::Onnx { "a model" } else { "an engine" }.to_owned();
        self.path.as_ref().map_or_else(unnamed, |path| files::name_of(path.as_ref()))
    }

    fn info(&self) -> ModelInfo {
        let describe = |port: &Port| TensorInfo {
            name: port.name.clone(),
            dtype: port.dtype,
            shape: port.shape.iter().copied().map(Axis::from_signed).collect(),
            format: port.format,
            is_shape_tensor: port.is_shape_tensor,
        };
        ModelInfo {
            format: self.format,
            metadata: self.metadata.clone(),
            inputs: self.inputs.iter().map(describe).collect(),
            outputs: self.outputs.iter().map(describe).collect(),
            profiles: self.profiles.clone(),
            ..ModelInfo::default()
        }
    }

    fn port(&self, name: &str) -> Option<&Port> {
        self.inputs.iter().chain(&self.outputs).find(|port| port.name == name)
    }
}

impl Seen {
    /// `None` if a size depends on the data.
    fn known_shape(&self) -> Option<Vec<usize>> {
        self.shape.iter().map(|&size| usize::try_from(size).ok()).collect()
    }
}
