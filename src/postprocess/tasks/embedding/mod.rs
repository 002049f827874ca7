//! An embedding: a vector that means something only beside those of other pictures.

use std::sync::Arc;

use ndarray::{Array1, ArrayView1};
use serde_json::json;

use super::{Detail, Recognition, Support, Task};
use crate::error::Result;
use crate::postprocess::output::{Decodable, long_axes};
use crate::postprocess::samples::Samples;
use crate::postprocess::{
    Agreement, Cell, DecodingEdits, Direction, Judging, Measure, Prediction, Program,
    RecipeEvidence, Table, Trial, Yardstick,
};
use crate::preprocess::Alteration;
use crate::util::text;

/// A shorter list of unit length is more likely a rotation or a gaze.
const SHORTEST: usize = 16;
/// Logits are more skewed than this, since a few classes stand far above the rest.
const MOST_SKEW: f32 = 0.3;
/// A value that is so many deviations from the mean of its list stands out.
const OUTLYING: f32 = 3.5;

const COSINE: Measure = Measure::mean("embedding_cosine", |cosine| format!("cosine {cosine:.4}"));

#[derive(Clone, Debug)]
pub struct EmbeddingDecoding;

/// Layers are made a multiple of 64 wide, which numbers of classes seldom are.
fn is_a_layers_width(length: usize) -> bool {
    length >= 128 && length.is_multiple_of(64)
}

impl Task for EmbeddingDecoding {
    fn recognize(samples: &Samples) -> Option<Recognition> {
        let first = samples.first();
        let length = first.values.len();
        let is_named = first.hints.label_count == length || first.hints.head.is_some();
        if !first.is_list() || !first.tensor().dtype().is_float() || length < SHORTEST || is_named {
            return None;
        }
        let stats = samples.stats();
        let lists: Vec<_> =
            samples.iter().map(|output| ArrayView1::from(&*output.values)).collect();
        // One class at 100% has unit length too.
        let has_unit_length = |list: &ArrayView1<f32>| {
            (list.dot(list).sqrt() - 1.0).abs() < 0.005 && list.mapv(f32::abs).sum() > 2.0
        };
        let evidence = if lists.iter().all(has_unit_length) {
            "It is one list whose length is always 1."
        } else if !is_a_layers_width(length) || stats.within(0.0, 1.0) {
            return None;
        } else if stats.min > -0.4 && stats.max > 1.0 {
            "It is as long as a layer is wide, and hardly negative, as pooled features are."
        } else if stats.max > 0.0 && skew(&lists)? < MOST_SKEW {
            "It is as long as a layer is wide, and no values stand out as a classifier's do."
        } else {
            return None;
        };

        let recognition = Recognition::inferred(Support::Values, Detail::WholePicture, evidence);
        // A classifier may give its features beside its scores.
        let is_doubtful = first.all.iter().any(|other| {
            let axes = long_axes(other.tensor.shape());
            matches!(axes[..], [own] if own != length && !is_a_layers_width(own))
        });
        Some(Recognition { is_doubtful, ..recognition })
    }

    fn settle(_: &Samples, _: &DecodingEdits) -> Result<Self, String> {
        Ok(Self)
    }

    fn decode(&self, output: &Decodable) -> Result<Arc<dyn Prediction>, String> {
        if output.values.is_empty() {
            return Err("it is empty".into());
        }
        let (direction, norm) = Direction::of(output.values);
        Ok(Arc::new(Embedding { direction, norm, length: output.values.len() }))
    }

    fn judging(&self) -> Judging {
        let advice = |_| Some("Give pictures of different subjects, and check the nearest by eye.");
        let yardstick = Yardstick::hint(
            "a picture's cosine with its mirror image, less that with the other pictures",
        );
        Judging::Ranks { threshold: None, yardstick, advice }
    }
}

/// The mean skewness of the lists, or `None` if their lengths differ. A transformer has a few
/// places that are far out for every picture, and those are left out.
fn skew(lists: &[ArrayView1<f32>]) -> Option<f32> {
    let standardized = |list: ArrayView1<f32>| (&list - list.mean().unwrap_or(0.0)) / list.std(0.0);
    let scores: Vec<_> = lists.iter().map(|&list| standardized(list)).collect();
    let length = scores[0].len();
    if scores.iter().any(|list| list.len() != length) {
        return None;
    }
    // If the pictures change next to nothing, a place that always stands out is the winning class.
    let follows_pictures = scores.iter().any(|list| list.dot(&scores[0]) < 0.99 * length as f32);
    let is_always_out = |&place: &usize| scores.iter().all(|list| list[place].abs() > OUTLYING);
    let kept: Vec<_> =
        (0..length).filter(|place| !(follows_pictures && is_always_out(place))).collect();
    let skew_of = |list: &Array1<f32>| {
        let rest: Array1<f32> = kept.iter().map(|&place| list[place]).collect();
        standardized(rest.view()).mapv(|score| score.powi(3)).mean().unwrap_or(0.0)
    };
    Some(scores.iter().map(skew_of).sum::<f32>() / scores.len() as f32)
}

#[derive(Debug)]
struct Embedding {
    direction: Direction,
    norm: f32,
    length: usize,
}

impl Prediction for Embedding {
    fn summary(&self) -> String {
        format!("{}, norm {}", text::counted(self.length, "value"), text::value(self.norm.into()))
    }

    fn caption(&self) -> String {
        format!("{} · a cosine of 1 is the same direction, and 0 is unrelated", self.summary())
    }

    fn table(&self) -> Table {
        Table::Facts {
            key: "embedding",
            facts: vec![("length", Cell::Count(self.length)), ("norm", Cell::Number(self.norm))],
            sentence: self.summary(),
        }
    }

    fn direction(&self) -> Option<&Direction> {
        Some(&self.direction)
    }

    fn compare(&self, reference: &dyn Prediction) -> Option<Agreement> {
        let cosine = self.direction.cosine(reference.direction()?)?;
        Some(Agreement {
            metrics: vec![COSINE.of(cosine)],
            words: format!("cosine {cosine:.4}"),
            disagreement: f64::from(1.0 - cosine).clamp(0.0, 1.0),
        })
    }

    fn evidence(&self, trial: &Trial) -> Result<RecipeEvidence> {
        let mirrored = (trial.altered)(Alteration::MIRROR)?;
        Ok(match mirrored.as_deref().and_then(Prediction::direction) {
            Some(mirrored) => {
                RecipeEvidence::Directions([self.direction.clone(), mirrored.clone()])
            }
            None => RecipeEvidence::NONE,
        })
    }

    fn program(&self) -> Program {
        Program {
            saves_files: true,
            ..Program::python_only("its embedding", include_str!("show.py.jinja"), json!({}))
        }
    }
}
