//! What looks wrong about detections, or about the way they were decoded.

use super::prediction::Detections;
use super::{BoxDecoding, BoxExtras, BoxForm, BoxScores};
use crate::postprocess::tasks::Task;
use crate::postprocess::{DecodingEdits, Finding};
use crate::preprocess::{Channels, Fit, InputTensor, Normalize, PadAlign, RecipeEdits};
use crate::util::text;

pub fn of(detections: &Detections) -> Vec<Finding> {
    let decoding = &detections.decoding;
    let findings = [
        // Swapped axes make a nonsense of the number of classes too.
        swapped_axes(detections).or_else(|| label_count(detections)),
        decoding.activation.applied_twice(),
        decoding.coarse_step.map(quantized),
        scattered(decoding).or_else(|| unconfirmed(detections)),
        unused_anchors(detections),
    ];
    findings.into_iter().flatten().collect()
}

/// YOLOX and YuNet find nothing at all in the small values that most other models take.
pub fn nothing_found(detections: &Detections, input: &InputTensor) -> Option<Finding> {
    let decoding = &detections.decoding;
    if decoding.form.value() != BoxForm::Grid || input.possible[1] >= 16.0 {
        return None;
    }
    // The square root lifts YuNet's scores of nothing.
    let (family, floor) = match decoding.scores.value() {
        BoxScores::RootOfProduct => ("YuNet", 0.2),
        _ => ("YOLOX", 0.01),
    };
    let message = format!(
        "No box scores even {:.0}%. This output is like {family}'s, which takes BGR in 0…255, \
         padded right and below.",
        floor * 100.0
    );
    let recipe = RecipeEdits {
        channels: Some(Channels::Bgr),
        normalize: Some(Normalize::Raw),
        fit: Some(Fit::Letterbox),
        pad_align: Some(PadAlign::TopLeft),
        ..RecipeEdits::default()
    };
    let finding = Finding::warning("no-boxes", message);
    (detections.best_score < floor)
        .then(|| finding.fixed_by_recipe(format!("Use {family}'s recipe"), recipe))
}

fn swapped_axes(detections: &Detections) -> Option<Finding> {
    let axes = &detections.decoding.axes;
    let classes = detections.decoding.class_count()?;
    if axes.value() == axes.automatic || classes <= detections.row_count {
        return None;
    }
    let message = format!(
        "With these axes the output is {} of {}. Its axes are likely swapped.",
        text::counted(detections.row_count, "row"),
        text::counted(classes, "class")
    );
    let fix = |edits: &mut DecodingEdits| edits.detections.boxes.box_axes = Some(axes.automatic);
    Some(Finding::warning("box-axes", message).fixed_by_decoding("Swap them", fix))
}

fn label_count(Detections { decoding, labels, kept, .. }: &Detections) -> Option<Finding> {
    let class_count = decoding.class_count();
    // DETR's list may or may not name its last class, which means no object.
    let names_no_object = decoding.scores.value() == BoxScores::BackgroundLast
        && class_count.is_some_and(|classes| classes + 1 == labels.count());
    if names_no_object {
        return None;
    }
    Finding::label_count(labels, class_count, kept.iter().map(|kept| kept.class))
}

fn quantized(step: f32) -> Finding {
    let rounded = text::value(step.into());
    let effect =
        if step >= 2.0 { "all are 0".into() } else { format!("none lies between 0 and {rounded}") };
    let message = format!(
        "The scores share one quantization step of {rounded} with the boxes' pixels, so {effect}. \
         Leave the last nodes, which join them, out of the quantization, or give the scores an \
         output of their own."
    );
    Finding::warning("quantized-output", message)
}

fn scattered(decoding: &BoxDecoding) -> Option<Finding> {
    let message = format!(
        "Neighbouring cells that find the same object do not agree on its box, so \"{}\" is \
         likely not this model's form, or the strides are not its own.",
        decoding.form.value()
    );
    decoding.is_scattered.then(|| Finding::warning("box-form", message))
}

/// Boxes are on show, though a choice that places them rests on nothing but custom.
fn unconfirmed(Detections { decoding, kept, .. }: &Detections) -> Option<Finding> {
    let cells = decoding.cells.as_ref().filter(|_| !kept.is_empty())?;
    let form = decoding.form.value();
    let message = if decoding.form.chosen.is_none() && decoding.form.basis.is_default() {
        format!(
            "Nothing has confirmed the form \"{form}\". If the boxes miss their objects, choose \
             another with --box-form."
        )
    } else if cells.offset.chosen.is_none()
        && cells.offset.basis.is_default()
        && matches!(form, BoxForm::Distances | BoxForm::PixelDistances)
        && decoding.extras.value() != BoxExtras::Points
    {
        "Distances are taken from each cell's corner. If the boxes lie half a stride too far up \
         and left, take them from its centre, with --cell-offset 0.5."
            .to_owned()
    } else {
        return None;
    };
    Some(Finding::note("box-form", message))
}

fn unused_anchors(detections: &Detections) -> Option<Finding> {
    let form = detections.decoding.form.value();
    let has_sizes_alone = detections.anchor_layout? == super::cells::AnchorLayout::Sizes;
    let is_unused = !form.is_relative() || has_sizes_alone && !form.needs_anchors();
    let message = format!("The form \"{form}\" makes no use of the anchors that were given.");
    is_unused.then(|| Finding::warning("box-form", message))
}
