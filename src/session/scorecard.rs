//! The scores of an evaluation, in words and as JSON.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::Variant;
use crate::diagnose::scores::{ScoreDifference, Scores};
use crate::error::Error;
use crate::postprocess::{Finding, Labels};
use crate::preprocess::PictureSource;
use crate::util::text;

/// All variants are scored on the same pictures: those that none of them has failed on.
pub struct Scorecard {
    pub pictures: usize,
    pub with_truth: usize,
    pub truth_origin: String,
    pub variants: Vec<VariantScores>,
    pub findings: Vec<Finding>,
    pub errors: Vec<Error>,
    pub(super) names: ClassNames,
}

pub struct VariantScores {
    pub scores: Scores,
    /// `None` for the reference.
    pub difference: Option<ScoreDifference>,
}

/// The model's labels, and for a class that has none, the truth's name.
pub(super) struct ClassNames {
    pub labels: Labels,
    pub of_truth: HashMap<usize, String>,
}

impl ClassNames {
    pub fn of(&self, class: usize) -> String {
        match self.of_truth.get(&class) {
            Some(name) if self.labels.get(class).is_none() => name.clone(),
            _ => self.labels.name(class),
        }
    }
}

impl Scorecard {
    pub fn class_name(&self, class: usize) -> String {
        self.names.of(class)
    }

    /// The variants as their worst pictures are to be drawn: with boxes at each one's best
    /// threshold, as the pictures were ranked.
    pub fn for_drawing(&self, variants: &[Variant]) -> Vec<Variant> {
        let at_best = |(variant, own): (&Variant, &VariantScores)| {
            let mut postprocessor = variant.setup.postprocessor.clone();
            let threshold = &mut postprocessor.edits.common.threshold;
            *threshold = own.scores.curve.as_ref().map(|curve| curve.best.threshold).or(*threshold);
            Variant { setup: variant.setup.with_postprocessor(postprocessor), ..variant.clone() }
        };
        variants.iter().zip(&self.variants).map(at_best).collect()
    }

    /// `48 of 50 pictures are scored against COCO's JSON, from val.json.`
    pub fn sentence(&self) -> String {
        let verb = if self.pictures == 1 { "is" } else { "are" };
        let pictures = text::counted(self.pictures, "picture");
        format!(
            "{} of {pictures} {verb} scored against {}.",
            text::grouped(self.with_truth),
            self.truth_origin
        )
    }

    /// The reference's scores stand at the top, and each variant's under `variants`.
    pub fn to_json(&self, variants: &[Variant], pictures: &[PictureSource]) -> Value {
        let of_variant = |(position, (variant, own)): (usize, (&Variant, &VariantScores))| {
            let mut object = self.scores_json(&own.scores, pictures);
            object["name"] = variant.name.clone().into();
            object["model"] = variant.model.source.to_string().into();
            object["runtime"] = variant.model.loaded.runtime.clone().into();
            object["recipe"] = json!(variant.setup.preprocessor.recipe);
            object["compared_with"] = variant.baseline(position).into();
            object["difference"] = own.difference.as_ref().map(difference_json).into();
            object
        };
        let mut object = self.scores_json(&self.variants[0].scores, pictures);
        object["pictures"] = self.pictures.into();
        object["with_truth"] = self.with_truth.into();
        object["findings"] = json!(self.findings);
        object["variants"] =
            variants.iter().zip(&self.variants).enumerate().map(of_variant).collect();
        object
    }

    fn scores_json(&self, scores: &Scores, pictures: &[PictureSource]) -> Value {
        let named = |values: &[f64]| {
            Value::from_iter(scores.names.iter().map(|name| name.key).zip(values.iter().copied()))
        };
        let mut object = named(&scores.values);
        let mut classes = Vec::from_iter(&scores.classes);
        classes.sort_by_key(|own| own.class);
        object["classes"] = classes
            .into_iter()
            .map(|own| {
                let mut class = named(&own.values);
                class["index"] = own.class.into();
                class["label"] = self.class_name(own.class).into();
                class["count"] = own.count.into();
                class
            })
            .collect();
        if !scores.confusion.is_empty() {
            object["confusion"] = scores.confusion.iter().map(confusion_json).collect();
        }
        if let Some(curve) = &scores.curve {
            object["best_threshold"] = json!(curve.best);
            object["curve"] = json!(curve.points);
        }
        object["worst"] = scores
            .pictures
            .iter()
            .map(|own| {
                let mut picture = pictures[own.position].to_json();
                picture["score"] = own.value.into();
                picture["summary"] = own.words.clone().into();
                picture
            })
            .collect();
        object
    }
}

fn difference_json(difference: &ScoreDifference) -> Value {
    json!({"value": difference.value, "interval": difference.interval, "real": difference.is_real})
}

fn confusion_json(([truth, predicted], count): (&[usize; 2], &usize)) -> Value {
    json!({"truth": truth, "predicted": predicted, "count": count})
}
