//! What looks wrong about a run, in plain words. Pure functions, which `session` feeds.

use std::fmt;

use serde::Serialize;

use crate::prepare::InputTensor;
use crate::read::{Answer, Content, Labels};
use crate::tensor::{Named, Stats};
use crate::util::choice::Choice;
use crate::util::text;

/// Generators overshoot a little at sharp edges even when all is well.
const ORDINARY_OVERSHOOT: f64 = 0.05;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub code: &'static str,
    pub message: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "warning ({}): {}", self.code, self.message)
    }
}

/// What can be told before the model has run.
pub fn input_findings(input: &InputTensor) -> Vec<Finding> {
    layout(input).map(|message| Finding { code: "layout", message }).into_iter().collect()
}

pub fn findings(
    input: &InputTensor,
    outputs: &[Named],
    answer: &Answer,
    labels: &Labels,
) -> Vec<Finding> {
    let content = answer.content.as_ref().ok();
    let non_finite = outputs.iter().enumerate().map(|(position, output)| {
        let shown = (position == answer.output).then_some(answer.stats);
        ("non-finite", non_finite(output, shown))
    });
    let others = [
        ("constant-output", constant(&outputs[answer.output], &answer.stats)),
        ("label-count", content.and_then(|content| label_count(content, labels))),
        ("out-of-range", content.and_then(|content| out_of_range(content, answer))),
    ];
    let found = |(code, message): (_, Option<String>)| Some(Finding { code, message: message? });
    input_findings(input).into_iter().chain(non_finite.chain(others).filter_map(found)).collect()
}

fn non_finite(Named { name, tensor }: &Named, stats: Option<Stats>) -> Option<String> {
    if !tensor.dtype().is_float() || stats.is_some_and(|stats| stats.non_finite == 0) {
        return None;
    }
    let values = tensor.to_f32();
    let first = tensor.index_of(values.iter().position(|value| !value.is_finite())?);
    let count = text::grouped(Stats::of(&values).non_finite);
    Some(format!(
        "{count} of the {} values of \"{name}\" are NaN or infinite, the first at {first:?}. \
         Inputs that are too large do this, above all in float16: check the normalization.",
        text::grouped(values.len())
    ))
}

fn layout(input: &InputTensor) -> Option<String> {
    (input.written != input.grid.layout && input.grid.channels > 1).then(|| {
        let (written, read) = (input.written.label(), input.grid.layout.label());
        let shape = text::shape(input.tensor.shape());
        format!(
            "The bytes are in {written} order, but {shape} is {read}, so the model sees a scrambled \
             picture. Use {read}."
        )
    })
}

/// A class map of one class is an ordinary answer, so only scores count.
fn constant(Named { name, tensor }: &Named, stats: &Stats) -> Option<String> {
    (tensor.dtype().is_float() && stats.count - stats.non_finite > 1 && stats.min == stats.max)
        .then(|| {
            let value = text::value(stats.min.into());
            format!(
                "Every value of \"{name}\" is {value}. Check the normalization and the picture."
            )
        })
}

fn label_count(content: &Content, labels: &Labels) -> Option<String> {
    let given = labels.count();
    let classes = match content {
        _ if given == 0 => return None,
        Content::Classes(classes) => classes.count,
        Content::Mask(mask) => mask.class_count.or_else(|| {
            mask.shares.iter().map(|&(class, _)| class + 1).max().filter(|&least| least > given)
        })?,
        Content::Image(_) | Content::Tensor(_) => return None,
    };
    let next_step = match classes.abs_diff(given) {
        0 => return None,
        1 if classes > given => {
            "If class 0 is the background, every label is off by one: add a first line."
        }
        1 => "If the first line is a background that the model lacks, remove it.",
        _ => "Check that they are this model's labels.",
    };
    let (classes, given) = (text::counted(classes, "class"), text::counted(given, "label"));
    Some(format!("The model has {classes}, but the list has {given}. {next_step}"))
}

fn out_of_range(content: &Content, answer: &Answer) -> Option<String> {
    let Content::Image(image) = content else { return None };
    (image.out_of_range > ORDINARY_OVERSHOOT).then(|| {
        let (share, range) = (text::percent(image.out_of_range), answer.reading.range.label());
        format!(
            "{share} of the values are outside {range} and were clamped; a plain cast to uint8 would \
             wrap them into specks. Check the range and the normalization."
        )
    })
}
