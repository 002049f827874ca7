//! Findings about one picture's run.

use super::Finding;
use crate::postprocess::{
    Activation, Answer, BoxEdits, BoxForm, BoxScores, Content, DecodingEdits, View,
};
use crate::preprocess::{
    Alpha, Channels, Fit, InputTensor, Normalize, PadAlign, Recipe, RecipeEdits,
};
use crate::tensor::{Named, Stats};
use crate::util::choice::Choice;
use crate::util::text;

/// Generators overshoot a little at sharp edges even when all is well.
const ORDINARY_OVERSHOOT: f64 = 0.05;

/// What can be told before the model has run.
pub fn input_findings(input: &InputTensor) -> Vec<Finding> {
    layout(input).into_iter().chain(wrong_scale(input)).collect()
}

pub fn findings(input: &InputTensor, outputs: &[Named], answer: &Answer) -> Vec<Finding> {
    let non_finite = outputs.iter().enumerate().filter_map(|(position, output)| {
        non_finite(output, (position == answer.output).then_some(answer.stats), input)
    });
    let mut findings: Vec<_> = input_findings(input).into_iter().chain(non_finite).collect();
    findings.extend(constant(&outputs[answer.output], answer));
    if let Ok(content) = &answer.content {
        // Any of the above explains a mask of one class better.
        findings.extend(
            one_class(content, answer)
                .or_else(|| starved_grid(content, answer, input))
                .filter(|_| findings.is_empty()),
        );
        findings.extend(swapped_axes(content, answer).or_else(|| label_count(content, answer)));
        findings.extend(
            out_of_range(content, answer).into_iter().chain(activated_twice(content, answer)),
        );
    }
    findings
}

fn non_finite(
    Named { name, tensor }: &Named,
    stats: Option<Stats>,
    input: &InputTensor,
) -> Option<Finding> {
    if !tensor.dtype().is_float() || stats.is_some_and(|stats| stats.non_finite == 0) {
        return None;
    }
    let values = tensor.to_f32();
    let first = tensor.index_of(values.iter().position(|value| !value.is_finite())?);
    let (count, all) = (text::grouped(Stats::of(&values).non_finite), text::grouped(values.len()));
    let found = format!(
        "{count} of the {all} values of \"{name}\" are NaN or infinite, the first at {first:?}."
    );
    Some(if input.possible[1] > 16.0 && input.tensor.dtype().is_float() {
        let edits = RecipeEdits { normalize: Some(Normalize::Unit), ..RecipeEdits::default() };
        Finding::warning(
            "non-finite",
            format!("{found} Inputs as large as these can overflow, above all in float16."),
        )
        .fixed_by_recipe("Feed 0…1", edits)
    } else {
        Finding::warning(
            "non-finite",
            format!(
                "{found} If its ONNX file gives none, a layer overflows in float16: build it in float32."
            ),
        )
    })
}

fn layout(input: &InputTensor) -> Option<Finding> {
    (input.written != input.grid.layout && input.grid.channels > 1).then(|| {
        let (written, read, shape) = (input.written.label(), input.grid.layout.label(), text::shape(input.tensor.shape()));
        let message = format!("The bytes are in {written} order, but {shape} is {read}, so the model sees a scrambled picture.");
        let edits = RecipeEdits { layout: Some(input.grid.layout), ..RecipeEdits::default() };
        Finding::warning("layout", message).fixed_by_recipe(format!("Use {read}"), edits)
    })
}

/// Constants for 0…255 leave every value nearly the same.
fn wrong_scale(input: &InputTensor) -> Option<Finding> {
    let [low, high] = input.possible;
    (4.0 * (high - low) < low.abs().max(high.abs()).max(0.2)).then(|| {
        let message = "The picture hardly changes the input. Mean and deviation are on the 0…1 scale: divide those for 0…255 by 255.";
        Finding::warning("scale", message.into())
    })
}

/// A class map has a finding of its own, and a detector that found nothing may pad with zeros.
fn constant(
    Named { name, tensor }: &Named,
    Answer { stats, decoding, .. }: &Answer,
) -> Option<Finding> {
    let is_constant = stats.count - stats.non_finite > 1 && stats.min == stats.max;
    let may_be =
        decoding.view == View::Boxes || decoding.view == View::Mask && !tensor.dtype().is_float();
    (is_constant && !may_be).then(|| {
        let value = text::value(stats.min.into());
        Finding::warning(
            "constant-output",
            format!(
                "Every value of \"{name}\" is {value}. Check the normalization and the picture."
            ),
        )
    })
}

fn one_class(content: &Content, answer: &Answer) -> Option<Finding> {
    let Content::Mask(mask) = content else { return None };
    let [(class, _)] = mask.shares[..] else { return None };
    let message = format!(
        "Every pixel is {}. Unless that is true of this picture, check the normalization and the channel order.",
        answer.labels.name(class)
    );
    let (finding, usual) =
        (Finding::warning("one-class", message), answer.guess.decoding.threshold);
    Some(if mask.grid.channels == 1 && answer.decoding.threshold != usual {
        finding.fixed_by_decoding(
            format!("Set the threshold to {usual}"),
            DecodingEdits { threshold: Some(usual), ..DecodingEdits::default() },
        )
    } else {
        finding
    })
}

/// YOLOX finds nothing at all in the small values that most other models take.
fn starved_grid(content: &Content, answer: &Answer, input: &InputTensor) -> Option<Finding> {
    let Content::Boxes(boxes) = content else { return None };
    (answer.decoding.boxes.form == BoxForm::Grid && boxes.best_score < 0.01 && input.possible[1] < 16.0).then(|| {
        let message = "No box scores even 1%. This output is YOLOX's, which takes BGR in 0…255, padded right and below.";
        let edits = RecipeEdits {
            channels: Some(Channels::Bgr),
            normalize: Some(Normalize::Raw),
            fit: Some(Fit::Letterbox),
            pad_align: Some(PadAlign::TopLeft),
            ..RecipeEdits::default()
        };
        Finding::warning("no-boxes", message.into()).fixed_by_recipe("Use YOLOX's recipe", edits)
    })
}

/// For a picture with transparent pixels.
pub fn transparency(recipe: &Recipe) -> Option<Finding> {
    (recipe.alpha == Alpha::Drop && recipe.channels != Channels::Rgba).then(|| {
        let message = "The picture has transparent parts, and the model gets the colours that are stored under them.";
        let edits = RecipeEdits { alpha: Some(Alpha::White), ..RecipeEdits::default() };
        Finding::note("transparency", message.into()).fixed_by_recipe("Lay it on white", edits)
    })
}

fn swapped_axes(content: &Content, Answer { guess, decoding, .. }: &Answer) -> Option<Finding> {
    let (Content::Boxes(boxes), axes) = (content, guess.boxes.as_ref()?.format.axes) else {
        return None;
    };
    let classes =
        boxes.class_count.filter(|&classes| classes > boxes.rows && decoding.boxes.axes != axes)?;
    let message = format!(
        "Read so, the output is {} of {}. Its axes are likely swapped.",
        text::counted(boxes.rows, "row"),
        text::counted(classes, "class")
    );
    let edits = DecodingEdits {
        boxes: BoxEdits { box_axes: Some(axes), ..BoxEdits::default() },
        ..DecodingEdits::default()
    };
    Some(Finding::warning("box-axes", message).fixed_by_decoding("Swap them", edits))
}

fn label_count(content: &Content, Answer { labels, decoding, .. }: &Answer) -> Option<Finding> {
    let given = labels.count();
    let least = || {
        content
            .classes_found()
            .into_iter()
            .max()
            .map(|highest| highest + 1)
            .filter(|&least| least > given)
    };
    let classes =
        content.class_count().or_else(least).filter(|&classes| given > 0 && classes != given)?;
    let at_least = if content.class_count().is_none() { "at least " } else { "" };
    let counts = format!(
        "The model has {at_least}{}, but the list has {}.",
        text::counted(classes, "class"),
        text::counted(given, "label")
    );
    let shifted = |why: &str, label: &str, by: isize| {
        let edits =
            DecodingEdits { label_offset: Some(labels.offset() + by), ..DecodingEdits::default() };
        Finding::warning("label-count", format!("{counts} {why}")).fixed_by_decoding(label, edits)
    };
    match classes as isize - given as isize {
        // DETR's list may or may not name its last class, which means no object.
        -1 if decoding.view == View::Boxes
            && decoding.boxes.scores == BoxScores::BackgroundLast =>
        {
            None
        }
        1 => Some(shifted(
            "If class 0 is the background, every label is off by one.",
            "Start the labels at class 1",
            1,
        )),
        -1 => Some(shifted(
            "If the first label is a background that the model lacks, every label is off by one.",
            "Skip the first label",
            -1,
        )),
        _ => Some(Finding::warning(
            "label-count",
            format!("{counts} Check that they are this model's labels."),
        )),
    }
}

fn out_of_range(content: &Content, answer: &Answer) -> Option<Finding> {
    let Content::Image(image) = content else { return None };
    (image.out_of_range > ORDINARY_OVERSHOOT).then(|| {
        let (share, range, guess) = (text::percent(image.out_of_range), answer.decoding.range, answer.guess.decoding.range);
        let message = format!(
            "{share} of the values are outside {} and were clamped; a plain cast to uint8 would wrap them into specks. Check the range and the normalization.",
            range.label()
        );
        let (finding, edits) = (Finding::warning("out-of-range", message), DecodingEdits { range: Some(guess), ..DecodingEdits::default() });
        if range == guess { finding } else { finding.fixed_by_decoding(format!("Read it as {}", guess.label()), edits) }
    })
}

fn activated_twice(content: &Content, Answer { guess, decoding, .. }: &Answer) -> Option<Finding> {
    let has_scores = !matches!(content, Content::Image(_) | Content::Tensor(_));
    (has_scores
        && guess.decoding.activation == Activation::None
        && decoding.activation != Activation::None)
        .then(|| {
            let message = format!(
                "The values look like probabilities already, and {} flattens them.",
                decoding.activation
            );
            let edits =
                DecodingEdits { activation: Some(Activation::None), ..DecodingEdits::default() };
            Finding::warning("activation", message).fixed_by_decoding("Use no activation", edits)
        })
}
