//! What a model file is: its header, tensors, profiles and metadata. Nothing here runs a model.

mod details;
mod engine_file;
mod file;
mod graph;
mod onnx;
mod plan;
mod profile;
mod source;
mod version;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

pub use details::{Details, Layer};
pub use engine_file::EngineHeader;
pub use file::ModelFile;
pub use graph::{Affine, Ending, GraphFacts, InputFacts, OutputFacts, Quantization};
#[cfg(any(test, fuzzing))]
pub use onnx::describe as describe_onnx;
pub use onnx::{for_builtin_backend, nodes, weight_file_key};
pub use plan::{BuildPlan, NamedRange};
pub use profile::{Profile, ShapeRange};
pub use source::ModelSource;
pub use version::Version;

use crate::error::{Error, ErrorKind, Result};
use crate::tensor::{DType, MemoryFormat};
use crate::util::choice::choice;
use crate::util::{document, text};

choice! {
    Format {
        /// A portable graph
        Onnx = ("onnx", "ONNX"),
        /// An engine for one TensorRT version and one kind of GPU
        TensorRt = ("tensorrt", "TensorRT"),
        /// An engine for one TensorRT-RTX version
        TensorRtRtx = ("tensorrt-rtx", "TensorRT-RTX"),
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelInfo {
    pub format: Format,
    pub built_with: Option<Version>,
    pub metadata: BTreeMap<String, String>,
    pub inputs: Vec<TensorInfo>,
    pub outputs: Vec<TensorInfo>,
    /// An ONNX model has none, since its dynamic axes have no limits.
    pub profiles: Vec<Profile>,
    pub details: Details,
    #[serde(default)]
    pub graph: GraphFacts,
}

impl ModelInfo {
    /// An engine has metadata only if Ultralytics has put some in front of it.
    pub fn prefix_remark(&self) -> Option<&'static str> {
        (self.format != Format::Onnx && !self.metadata.is_empty()).then_some(
            "Ultralytics has put metadata in front of this engine. Your own loader must skip the \
             first 4 bytes, and as many more as they say as a little-endian number. Otherwise \
             TensorRT reports a version mismatch.",
        )
    }

    pub fn input(&self, name: &str) -> Result<&TensorInfo> {
        self.inputs.iter().find(|input| input.name == name).ok_or_else(|| {
            let names =
                text::joined(self.inputs.iter().map(|input| format!("\"{}\"", input.name)), ", ");
            Error::new(
                ErrorKind::Choice,
                format!("The model has no input \"{name}\"."),
                format!("Choose from {names}."),
            )
        })
    }

    /// Parses one entry of the metadata, whether it is JSON, a Python literal or plain text.
    pub fn metadata_value(&self, key: &str) -> Option<serde_json::Value> {
        let text = self.metadata.get(key)?;
        Some(match text.as_str() {
            "True" | "False" => (text == "True").into(),
            _ => document::parse(text).unwrap_or_else(|_| text.clone().into()),
        })
    }

    /// Fails for an engine, because building needs an ONNX model.
    pub fn onnx_only(self, source: &ModelSource) -> Result<Self> {
        match self.format {
            Format::Onnx => Ok(self),
            _ => Err(Error::new(
                ErrorKind::Choice,
                format!("{source} is an engine already."),
                "Name the ONNX file to build from.",
            )),
        }
    }

    /// Pairs outputs by name, or by position if the two have as many and share no name.
    pub fn outputs_paired_with<'a>(&'a self, other: &'a Self) -> Vec<(&'a str, &'a str)> {
        let names = |model: &'a Self| model.outputs.iter().map(|output| output.name.as_str());
        let shared =
            Vec::from_iter(names(self).filter(|&own| names(other).any(|name| name == own)));
        if shared.is_empty() && self.outputs.len() == other.outputs.len() {
            return names(self).zip(names(other)).collect();
        }
        shared.into_iter().map(|name| (name, name)).collect()
    }

    /// Whether two files may hold one model: the same tensors, of shapes that can be equal.
    pub fn is_like(&self, other: &Self) -> bool {
        let axes_agree =
            |(a, b): (&Axis, &Axis)| a.fixed().zip(b.fixed()).is_none_or(|(a, b)| a == b);
        let agree = |a: &TensorInfo, b: &TensorInfo| {
            a.name == b.name
                && a.shape.len() == b.shape.len()
                && a.shape.iter().zip(&b.shape).all(axes_agree)
        };
        let all_agree = |own: &[TensorInfo], others: &[TensorInfo]| {
            own.len() == others.len() && own.iter().all(|a| others.iter().any(|b| agree(a, b)))
        };
        all_agree(&self.inputs, &other.inputs) && all_agree(&self.outputs, &other.outputs)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TensorInfo {
    pub name: String,
    pub dtype: DType,
    pub shape: Vec<Axis>,
    pub format: MemoryFormat,
    /// A shape tensor's values are sizes. A profile bounds those values, not the tensor's shape.
    pub is_shape_tensor: bool,
}

impl TensorInfo {
    pub fn linear(name: impl Into<String>, dtype: DType, shape: Vec<Axis>) -> Self {
        Self {
            name: name.into(),
            dtype,
            shape,
            format: MemoryFormat::Linear,
            is_shape_tensor: false,
        }
    }

    pub fn is_dynamic(&self) -> bool {
        self.shape.iter().any(|axis| axis.fixed().is_none())
    }

    /// Returns the bytes in memory at one shape, padding included.
    pub fn bytes_at(&self, shape: &[usize]) -> usize {
        self.format.padded_len(shape).saturating_mul(self.dtype.size())
    }

    /// Returns the bytes in memory, unless an axis is dynamic.
    pub fn bytes(&self) -> Option<usize> {
        let shape: Option<Vec<usize>> = self.shape.iter().map(Axis::fixed).collect();
        shape.map(|shape| self.bytes_at(&shape))
    }

    pub fn shape_text(&self) -> String {
        text::shape(&self.shape)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Axis {
    Fixed(usize),
    /// Holds the axis's name, if the file gives one.
    Dynamic(Option<String>),
}

impl Axis {
    /// TensorRT and ONNX both mark a dynamic axis with a negative size.
    pub fn from_signed(size: i64) -> Self {
        usize::try_from(size).map_or(Self::Dynamic(None), Self::Fixed)
    }

    pub fn data_dependent() -> Self {
        Self::Dynamic(Some("by data".into()))
    }

    /// Whether both have names, and not the same one.
    pub fn is_named_unlike(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Dynamic(Some(name)), Self::Dynamic(Some(other_name))) => name != other_name,
            _ => false,
        }
    }

    pub fn fixed(&self) -> Option<usize> {
        match self {
            Self::Fixed(size) => Some(*size),
            Self::Dynamic(_) => None,
        }
    }
}

impl fmt::Display for Axis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(size) => size.fmt(f),
            Self::Dynamic(name) => f.write_str(name.as_deref().unwrap_or("?")),
        }
    }
}

#[cfg(test)]
impl ModelInfo {
    /// A model with one float32 input, `input`, and these `[min, max]` profiles for it.
    pub fn with_input(shape: &[i64], profiles: &[[[usize; 4]; 2]]) -> Self {
        let input = TensorInfo::linear(
            "input",
            DType::Float32,
            shape.iter().copied().map(Axis::from_signed).collect(),
        );
        let profile = |[min, max]: &[[usize; 4]; 2]| {
            let range = ShapeRange { min: min.to_vec(), opt: max.to_vec(), max: max.to_vec() };
            Profile::from([("input".to_owned(), range)])
        };
        let profiles = profiles.iter().map(profile).collect();
        Self { inputs: vec![input], profiles, ..Self::default() }
    }
}
