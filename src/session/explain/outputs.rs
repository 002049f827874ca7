//! A saved output or saved boxes, against what the model gives here.

use std::time::{Duration, Instant};

use super::{Explained, Reference, Subject, with_intent};
use crate::diagnose::{
    Explanation, FinalBox, explain_boxes, explain_input, explain_output, output_distance,
};
use crate::postprocess::{Cell, Table, guess_layout};
use crate::preprocess::{
    Channels, Exif, Fit, Normalize, PadAlign, PerColour, Recipe, RecipeEdits, Resizer,
};
use crate::session::Outcome;
use crate::tensor::{Layout, Named, Saved};
use crate::util::choice::Choice;

/// An output that is nearer than this needs no other input to explain it.
const NEAR: f32 = 0.001;
/// Another input explains an output only if it comes this many times nearer than the intended one.
const LEAST_GAIN: f32 = 3.0;
/// So many mistakes are tried together.
const MOST_MISTAKES: usize = 3;
const LONGEST_SEARCH: Duration = Duration::from_secs(30);

impl Reference<'_> {
    pub fn explain_output(&self, saved: &Saved, output: &Named) -> Option<Explained> {
        let layout = if output.name == self.outcome.output().name {
            self.outcome.postprocessed.layout.value()
        } else {
            guess_layout(output.tensor.shape(), self.outcome.preprocessed.input.grid).value()
        };
        let preprocessor = &self.setup.preprocessor;
        let mut explanation = explain_output(saved, output, layout, &preprocessor.recipe)?;
        if explanation.differences.is_empty()
            && let Some(other) = self.by_another_input(saved, output, layout)
        {
            explanation = other;
        }
        Some(Explained::of(explanation, Subject::Output(output.name.clone()), preprocessor))
    }

    /// Runs the usual mistakes through the model, and adds to the best for as long as that helps.
    fn by_another_input(
        &self,
        saved: &Saved,
        output: &Named,
        layout: Layout,
    ) -> Option<Explanation> {
        let start = Instant::now();
        let intended = output_distance(saved, output)?;
        let preprocessor = &self.setup.preprocessor;
        let attempt = |edits: RecipeEdits| {
            let (input, inference) = self.infer_with(&edits)?;
            let own = inference.outputs.into_iter().find(|own| own.name == output.name)?;
            Some((output_distance(saved, &own).filter(|own| own.is_finite())?, edits, input, own))
        };

        let mut best = None;
        let mut distance = intended;
        let mut edits = RecipeEdits::default();
        for _ in 0..MOST_MISTAKES {
            let recipe = preprocessor.recipe.with(&edits);
            let mistakes = usual_mistakes(&recipe, self.picture.exif_tag != 1).into_iter();
            let wanted =
                mistakes.take_while(|_| distance > NEAR && start.elapsed() < LONGEST_SEARCH);
            let nearest = wanted
                .filter_map(|own| attempt(edits.with(&own)))
                .min_by(|a, b| a.0.total_cmp(&b.0));
            let nearer = nearest.filter(|(nearest, ..)| *nearest < 0.95 * distance);
            let Some((new_distance, new_edits, input, own)) = nearer else { break };
            distance = new_distance;
            edits = new_edits;
            best = Some((input, own));
        }

        let (input, own) = best.filter(|_| LEAST_GAIN * distance <= intended)?;
        let as_output = explain_output(saved, &own, layout, &preprocessor.recipe.with(&edits))
            .filter(Explanation::is_exact)?;
        let fed = Saved::of(Named { name: String::new(), tensor: input.input.tensor.clone() });
        let mut differences =
            with_intent(self.picture, preprocessor, |intent| explain_input(&fed, intent))?
                .differences;
        for difference in &mut differences {
            difference.message.insert_str(0, "In your input: ");
        }
        differences.extend(as_output.differences.iter().cloned());
        Some(Explanation { differences, ..as_output })
    }

    pub(super) fn explain_boxes(&self, saved: &Saved) -> Option<Explained> {
        let tensor = if saved.is_raw_bytes {
            let flat = saved.interpretations("", Default::default()).next()?;
            let rows = flat.len() / 6;
            flat.reshaped(vec![rows, 6]).ok()?
        } else {
            saved.array("").clone()
        };
        let own = FinalBox::all_in(&tensor)?;
        let lowest = own.iter().map(|own| own.score).fold(1.0, f32::min);
        let boxes_with = |iou: Option<f32>| {
            let mut setup = self.setup.pinned_to(&self.outcome);
            let edits = &mut setup.postprocessor.edits;
            edits.common.threshold = Some((lowest - 0.06).max(lowest / 2.0));
            edits.detections.boxes.iou = iou.or(edits.detections.boxes.iou);
            let preprocessed = self.outcome.preprocessed.clone();
            boxes_of(&setup.finish(preprocessed, Some(&self.outcome), self.cancel).ok()?)
        };
        boxes_of(&self.outcome)?;
        let kept = boxes_with(None)?;
        let candidates = boxes_with(Some(1.0))?;
        let placement = &self.outcome.preprocessed.fitted.placement;
        let preprocessor = &self.setup.preprocessor;
        let explanation =
            explain_boxes(&own, [&kept, &candidates], placement, &preprocessor.recipe, tensor);
        Some(Explained::of(explanation, Subject::Boxes, preprocessor))
    }
}

/// `None` unless the result is a list of boxes.
fn boxes_of(outcome: &Outcome) -> Option<Vec<FinalBox>> {
    let Table::List { key: "boxes", rows, .. } = outcome.prediction().ok()?.table() else {
        return None;
    };
    let of_cells = |cells: &[Cell]| match *cells {
        [Cell::Class(class), _, Cell::Score(score), Cell::Corners(xyxy), ..] => {
            Some(FinalBox { xyxy, score, class })
        }
        _ => None,
    };
    rows.iter().map(|row| of_cells(&row.cells)).collect()
}

/// Each changes a recipe in one way. A wrong range hides the channels' order, so those come in
/// pairs too.
fn usual_mistakes(recipe: &Recipe, is_turned: bool) -> Vec<RecipeEdits> {
    let none = RecipeEdits::default;
    let (mean, std) = recipe.constants(255.0);
    let undivided = |PerColour(numbers): PerColour| Some(PerColour(numbers.map(|own| own / 255.0)));
    let mut ranges = Vec::from_iter(
        Normalize::ALL.iter().map(|&own| RecipeEdits { normalize: Some(own), ..none() }),
    );
    ranges.extend([RecipeEdits { mean: undivided(mean), std: undivided(std), ..none() }, none()]);
    let orders = if recipe.channels.count() == 3 {
        vec![Channels::Rgb, Channels::Bgr]
    } else {
        vec![recipe.channels]
    };

    let mut mistakes = Vec::new();
    for channels in orders {
        mistakes.extend(
            ranges.iter().map(|range| RecipeEdits { channels: Some(channels), ..range.clone() }),
        );
    }
    mistakes.extend(Resizer::ALL.iter().map(|&own| RecipeEdits { resizer: Some(own), ..none() }));
    mistakes.push(RecipeEdits { layout: Some(recipe.layout.other()), ..none() });
    mistakes.push(RecipeEdits { fit: Some(Fit::Stretch), ..none() });
    for fraction in [1.0, 0.875] {
        mistakes.push(RecipeEdits {
            fit: Some(Fit::Crop),
            crop_fraction: Some(fraction),
            ..none()
        });
    }
    for (align, pad) in [
        (PadAlign::Center, 114),
        (PadAlign::TopLeft, 114),
        (PadAlign::Center, 0),
        (PadAlign::TopLeft, 0),
    ] {
        mistakes.push(RecipeEdits {
            fit: Some(Fit::Letterbox),
            pad_align: Some(align),
            pad: Some(pad),
            ..none()
        });
    }
    if is_turned {
        mistakes.extend(Exif::ALL.iter().map(|&own| RecipeEdits { exif: Some(own), ..none() }));
    }
    mistakes.retain(|own| recipe.with(own) != *recipe);
    mistakes
}
