//! What an ONNX graph says about its own inputs and outputs. An engine keeps none of this.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::util::text;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GraphFacts {
    pub inputs: BTreeMap<String, InputFacts>,
    pub outputs: BTreeMap<String, OutputFacts>,
    /// Whether any tensor or weight is float16. This is `None` if there is no graph to look at.
    pub has_float16: Option<bool>,
}

impl GraphFacts {
    pub fn input(&self, name: &str) -> InputFacts {
        self.inputs.get(name).cloned().unwrap_or_default()
    }

    pub fn output(&self, name: &str) -> OutputFacts {
        self.outputs.get(name).copied().unwrap_or_default()
    }

    /// Lists each tensor that something is known of, inputs first, with that in words.
    pub fn described(&self) -> Vec<(&str, String)> {
        let inputs = self.inputs.iter().map(|(name, facts)| (name.as_str(), facts.sentences()));
        let outputs = self.outputs.iter().map(|(name, facts)| (name.as_str(), facts.sentences()));
        inputs.chain(outputs).filter(|(_, sentences)| !sentences.is_empty()).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct InputFacts {
    /// For a quantized integer input, this applies to the dequantized values.
    pub affine: Option<Affine>,
    /// An integer input is dequantized with this. A float input is rounded to its steps.
    pub quantization: Option<Quantization>,
}

impl InputFacts {
    fn sentences(&self) -> String {
        let quantization = self.quantization.map(|quantization| quantization.sentence());
        let affine = self.affine.as_ref().map(|affine| format!("The graph computes {affine}."));
        text::joined(quantization.into_iter().chain(affine), " ")
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OutputFacts {
    /// For a quantized integer output, this describes the dequantized values.
    pub ending: Option<Ending>,
    /// An integer output must be dequantized with this. A float output already has been, so its
    /// values are multiples of the scale.
    pub quantization: Option<Quantization>,
}

impl OutputFacts {
    fn sentences(&self) -> String {
        let ending = self.ending.map(|ending| format!("Ends in {ending}."));
        let quantization = self.quantization.map(|quantization| quantization.sentence());
        text::joined(ending.into_iter().chain(quantization), " ")
    }
}

/// The last step that gives an output's values their range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Softmax,
    LogSoftmax,
    Sigmoid,
    /// A convolution or a product with weights, and no activation after it.
    Linear,
    /// A division by the L2 norm.
    UnitLength,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Softmax => "a softmax",
            Self::LogSoftmax => "a log-softmax",
            Self::Sigmoid => "a sigmoid",
            Self::Linear => "a linear layer, with no activation",
            Self::UnitLength => "an L2 normalization",
        })
    }
}

/// An integer `q` stands for `(q - zero_point) * scale`. The scale is finite and positive.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quantization {
    pub scale: f32,
    pub zero_point: i32,
}

impl Quantization {
    fn sentence(self) -> String {
        format!("Quantized with scale {} and zero point {}.", self.scale, self.zero_point)
    }
}

/// The graph computes `x * scale + offset` before its first layer. Both lists have one value, or
/// both have one for each channel, in the input's order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Affine {
    pub scale: Vec<f32>,
    pub offset: Vec<f32>,
}

/// Writes the step as recipes do, as in `(x − 127.5) / 128`.
impl fmt::Display for Affine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let listed = |values: Vec<f32>| {
            let texts: Vec<_> = values.into_iter().map(|value| text::value(value.into())).collect();
            match &texts[..] {
                [first, rest @ ..] if rest.iter().all(|text| text == first) => first.clone(),
                _ => format!("[{}]", texts.join(", ")),
            }
        };
        let pairs = self.offset.iter().zip(&self.scale);
        let mean = listed(pairs.map(|(offset, scale)| -offset / scale).collect());
        let std = listed(self.scale.iter().map(|scale| scale.recip()).collect());
        if self.offset.iter().any(|&offset| offset != 0.0) {
            if std == "1" { write!(f, "x − {mean}") } else { write!(f, "(x − {mean}) / {std}") }
        } else if self.scale.iter().all(|&scale| scale > 1.0) {
            write!(f, "x × {}", listed(self.scale.clone()))
        } else {
            write!(f, "x / {std}")
        }
    }
}
