//! The choices in decoding that several tasks share. Each task keeps its own beside its code.

use clap::builder::RangedI64ValueParser;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{DecodingEdits, Finding, View};
use crate::basis::Setting;
use crate::tensor::Layout;
use crate::util::choice::choice;
use crate::util::text;

choice! {
    Activation {
        /// Activate only values that are not probabilities already
        Auto = ("auto", "Auto"),
        /// The values are probabilities
        None = ("none", "None"),
        /// The values are logits of classes that exclude each other
        Softmax = ("softmax", "Softmax"),
        /// The values are logits, each on its own
        Sigmoid = ("sigmoid", "Sigmoid"),
    }
}

impl Activation {
    pub fn apply(self, values: &mut [f32]) {
        match self {
            Self::Auto | Self::None => {}
            Self::Sigmoid => {
                for value in values {
                    *value = sigmoid(*value);
                }
            }
            Self::Softmax => {
                let max = values.iter().copied().fold(f32::NEG_INFINITY, f32::max);
                for value in values.iter_mut() {
                    *value = (*value - max).exp();
                }
                let sum = values.iter().copied().map(f64::from).sum::<f64>() as f32;
                for value in values {
                    *value /= sum;
                }
            }
        }
    }
}

pub fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

impl Setting<Activation> {
    /// A finding, if the user has asked to activate values that look like probabilities.
    pub(super) fn applied_twice(&self) -> Option<Finding> {
        if self.automatic != Activation::None || self.value() == Activation::None {
            return None;
        }
        let message = format!(
            "The values look like probabilities already, and {} flattens them.",
            self.value()
        );
        let fix = |edits: &mut DecodingEdits| edits.common.activation = Some(Activation::None);
        Some(Finding::warning("activation", message).fixed_by_decoding("Use no activation", fix))
    }
}

impl DecodingEdits {
    /// The choices that are set, by their flags' names.
    pub fn to_json(&self) -> Map<String, Value> {
        // Through text, a float32 keeps no more digits than it has.
        let text = serde_json::to_string(self).unwrap_or_default();
        let mut choices: Map<String, Value> = serde_json::from_str(&text).unwrap_or_default();
        // Saved files keep the choices about boxes in a table of their own.
        if let Some(Value::Object(boxes)) = choices.remove("boxes") {
            choices.extend(boxes);
        }
        choices.retain(|_, value| !value.is_null());
        choices
    }

    /// `--view classes --activation softmax`
    pub fn as_flags(&self) -> String {
        let flag = |(name, value): (String, Value)| match value {
            Value::String(word) => format!("--{name} {}", text::shell_word(&word)),
            other => format!("--{name} {}", text::shell_word(&other.to_string())),
        };
        text::joined(self.to_json().into_iter().map(flag), " ")
    }
}

/// A group of choices that flags, saved files and controls set. What is unset is worked out.
pub trait Edits: Sized {
    /// These choices, overridden by `later` ones.
    #[must_use]
    fn with(&self, later: &Self) -> Self;

    /// Refuses, in a file that anyone may have edited, what the flags' parsers would.
    fn check(&self) -> Result<(), &'static str> {
        Ok(())
    }
}

/// The choices of a task that has none of its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[group(skip)]
pub struct NoEdits {}

impl Edits for NoEdits {
    fn with(&self, _: &Self) -> Self {
        Self {}
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, rename_all = "kebab-case")]
pub struct CommonEdits {
    /// What to show [default: guessed from the output's shape and values]
    #[arg(long)]
    pub view: Option<View>,
    /// The output to show [default: the one that tells most]
    #[arg(long, value_name = "NAME")]
    pub output: Option<String>,
    /// What turns values into probabilities [default: auto]
    #[arg(long)]
    pub activation: Option<Activation>,
    /// The score that a box, or a one-channel mask's class 1, must pass [default: 0.5; for boxes
    /// with no background class, 0.25]
    #[arg(long, value_name = "X", allow_negative_numbers = true, value_parser = finite)]
    pub threshold: Option<f32>,
    /// Where a mask's or an image's channels are [default: guessed from the shape]
    #[arg(long, value_name = "LAYOUT")]
    pub output_layout: Option<Layout>,
    /// The first label names this class: 1 if the list lacks a background, -1 if the model does
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    #[arg(value_parser = RangedI64ValueParser::<isize>::new().range(-1000..=1000))]
    pub label_offset: Option<isize>,
}

impl CommonEdits {
    /// Asking for `auto` is choosing nothing.
    pub fn chosen_activation(&self) -> Option<Activation> {
        self.activation.filter(|&chosen| chosen != Activation::Auto)
    }
}

impl Edits for CommonEdits {
    fn with(&self, later: &Self) -> Self {
        Self {
            view: later.view.or(self.view),
            output: later.output.clone().or(self.output.clone()),
            activation: later.activation.or(self.activation),
            threshold: later.threshold.or(self.threshold),
            output_layout: later.output_layout.or(self.output_layout),
            label_offset: later.label_offset.or(self.label_offset),
        }
    }

    fn check(&self) -> Result<(), &'static str> {
        if self.label_offset.is_some_and(|offset| offset.unsigned_abs() > 1000) {
            Err("label-offset must be between -1000 and 1000")
        } else if self.threshold.is_some_and(|threshold| !threshold.is_finite()) {
            Err("threshold must be finite")
        } else {
            Ok(())
        }
    }
}

fn finite(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|value: &f32| value.is_finite()).ok_or("write a number, such as 0.5")
}
