//! The kinds of result. Each has a folder here, with all that is particular to it, and one entry
//! in the list below.

pub mod classes;
pub mod depth;
pub mod detections;
pub mod embedding;
pub mod image;
pub mod keypoints;
pub mod mask;
#[cfg(test)]
mod telling_apart;
pub mod tensor;
#[cfg(test)]
mod tests;
pub mod text;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::choices::{Edits, NoEdits};
use super::output::Decodable;
use super::samples::Samples;
use super::{Activation, CommonEdits, Judging, Prediction};
use crate::basis::Basis;
use crate::util::choice::{Choice, choice};

/// Declares the tasks, each as `Variant = ("flag-value", "Label") module: Decoding, Edits`.
macro_rules! tasks {
    ($(
        #[doc = $help:literal]
        $variant:ident = ($flag:literal, $label:literal) $module:ident: $decoding:ty, $edits:ty;
    )+) => {
        choice! {
            /// The name of a task, as flags and saved files have it.
            View { $(#[doc = $help] $variant = ($flag, $label),)+ }
        }

        /// How an output is decoded: a task, with each of its choices settled.
        #[derive(Clone, Debug)]
        #[expect(clippy::large_enum_variant, reason = "a result holds only one")]
        pub enum Decoding { $($variant($decoding),)+ }

        /// The choices in decoding that someone has made. Flags and saved keys are all on one
        /// level.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
        #[serde(deny_unknown_fields)]
        pub struct DecodingEdits {
            #[command(flatten)] #[serde(flatten)] pub common: CommonEdits,
            $(#[command(flatten)] #[serde(flatten)] pub $module: $edits,)+
        }

        impl View {
            fn recognizes(self, samples: &Samples) -> Option<Recognition> {
                match self {
                    $(Self::$variant => <$decoding>::recognize(samples),)+
                }
            }

            fn cannot_tell(self, samples: &Samples) -> Option<String> {
                match self {
                    $(Self::$variant => <$decoding>::undecidable(samples),)+
                }
            }
        }

        impl Decoding {
            pub(super) fn settle(
                view: View,
                samples: &Samples,
                edits: &DecodingEdits,
            ) -> Result<Self, String> {
                match view {
                    $(View::$variant => <$decoding>::settle(samples, edits).map(Self::$variant),)+
                }
            }

            pub fn task(&self) -> &dyn Task {
                match self { $(Self::$variant(decoding) => decoding,)+ }
            }
        }

        impl DecodingEdits {
            /// These choices, overridden by `later` ones.
            #[must_use]
            pub fn with(&self, later: &Self) -> Self {
                Self {
                    common: self.common.with(&later.common),
                    $($module: self.$module.with(&later.$module),)+
                }
            }

            /// Refuses, in a file that anyone may have edited, what the flags' parsers would.
            pub fn check(&self) -> Result<(), &'static str> {
                $(self.$module.check()?;)+
                self.common.check()
            }
        }
    };
}

tasks! {
    /// The highest scores of a list
    Classes = ("classes", "Classes") classes: classes::ClassesDecoding, classes::ClassesEdits;
    /// A class for each pixel, laid over the picture
    Mask = ("mask", "Mask") mask: mask::MaskDecoding, NoEdits;
    /// A picture that the model made
    Image = ("image", "Image") image: image::ImageDecoding, image::ImageEdits;
    /// Objects, drawn on the picture
    Boxes = ("boxes", "Boxes") detections: detections::BoxDecoding, detections::DetectionEdits;
    /// The points of one body, hand or face
    Keypoints = ("keypoints", "Keypoints")
        keypoints: keypoints::KeypointDecoding, keypoints::KeypointEdits;
    /// One line of characters
    Text = ("text", "Text") text: text::TextDecoding, text::TextEdits;
    /// A vector, compared with those of the other pictures
    Embedding = ("embedding", "Embedding") embedding: embedding::EmbeddingDecoding, NoEdits;
    /// A depth or an anomaly score for each pixel
    Depth = ("depth", "Depth") depth: depth::DepthDecoding, depth::DepthEdits;
    /// The values as they are
    Tensor = ("tensor", "Tensor") tensor: tensor::TensorDecoding, tensor::TensorEdits;
}

/// One kind of result. It is implemented by the settled choices for decoding that kind, and an
/// error from it finishes the sentence "The view cannot show this output: …".
pub trait Task {
    /// Says whether an output is of this kind, by its shape, its values and the model's metadata,
    /// but never by a name.
    fn recognize(samples: &Samples) -> Option<Recognition>
    where
        Self: Sized;

    /// For an output that it does not recognize: why it looks like this kind all the same, and what
    /// the file would have to tell for it to be decoded. It is in whole sentences.
    fn undecidable(_samples: &Samples) -> Option<String>
    where
        Self: Sized,
    {
        None
    }

    /// Works out each choice that `edits` leaves open.
    fn settle(samples: &Samples, edits: &DecodingEdits) -> Result<Self, String>
    where
        Self: Sized;

    /// Whether the samples said too little, as a detector's do when it finds nothing in them.
    fn is_open(&self) -> bool {
        false
    }

    /// Why an output cannot be what this takes it for, if it cannot.
    fn contradiction(&self, _output: &Decodable) -> Option<String> {
        None
    }

    /// Sets each of its choices in `edits`.
    fn write(&self, _edits: &mut DecodingEdits) {}

    /// Whether another recipe needs another decoding, as when the output has the input's range.
    fn follows_recipe(&self) -> bool {
        false
    }

    fn decode(&self, output: &Decodable) -> Result<Arc<dyn Prediction>, String>;

    /// How the recipe finder can judge this kind of result.
    fn judging(&self) -> Judging;

    /// Whether its results have class numbers, which labels can name.
    fn has_classes(&self) -> bool {
        false
    }

    /// Whether it matters which axis of the output is taken for the channels.
    fn has_channel_axis(&self) -> bool {
        false
    }

    /// How many classes the model has, where its shape tells.
    fn class_count(&self) -> Option<usize> {
        None
    }

    /// What turns the values into scores, if they are scores.
    fn activation(&self) -> Activation {
        Activation::None
    }
}

/// A task's claim to an output.
pub struct Recognition {
    pub support: Support,
    pub detail: Detail,
    pub basis: Basis,
    /// Whether another output with the same claim should be preferred.
    pub is_doubtful: bool,
}

/// What speaks for a claim. When several tasks claim one output, the later here wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Support {
    Nothing,
    /// The number of axes fits.
    Shape,
    /// The shape fits, and the values bear it out.
    Values,
    /// It has the input's proportions, which an output hardly has by chance.
    Proportions,
    /// It has those proportions, or follows the picture, and its size or values say how.
    Likeness,
}

/// How much a result tells. Of a model's several outputs, the later here is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    RawValues,
    WholePicture,
    EachPixel,
    EachPoint,
    EachObject,
}

impl Recognition {
    fn inferred(support: Support, detail: Detail, evidence: impl Into<String>) -> Self {
        Self { support, detail, basis: Basis::Inferred(evidence.into()), is_doubtful: false }
    }
}

impl View {
    /// The task with the best claim to an output. A claim that rests on the shape alone gives way
    /// to the plain tensor if another task knows the output for one that it cannot decode.
    pub(super) fn recognize(samples: &Samples) -> (Self, Recognition) {
        let claims: Vec<_> =
            Self::ALL.iter().filter_map(|&view| Some((view, view.recognizes(samples)?))).collect();
        let mut others = Self::ALL.iter().filter(|&view| claims.iter().all(|(own, _)| own != view));
        let doubt = others.find_map(|view| view.cannot_tell(samples));
        let best = claims
            .into_iter()
            .max_by_key(|(_, recognition)| recognition.support)
            .expect("the plain tensor claims every output");
        match doubt {
            Some(why) if !matches!(best.1.support, Support::Values | Support::Likeness) => {
                let recognition = Recognition::inferred(Support::Nothing, Detail::EachPixel, why);
                (Self::Tensor, Recognition { is_doubtful: true, ..recognition })
            }
            _ => best,
        }
    }
}
