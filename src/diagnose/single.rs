//! Findings about one picture's outputs that hold for any kind of result. Each task adds its own.

use crate::model::GraphFacts;
use crate::postprocess::{Activation, Finding, Postprocessed, Run};
use crate::preprocess::{InputTensor, Normalize, RecipeEdits};
use crate::tensor::{DType, Grid, Named, Stats};
use crate::util::text;

/// `findings` holds those about the input, which may explain a blank result better.
pub fn add_output_findings(
    findings: &mut Vec<Finding>,
    Run { input, outputs }: Run,
    result: &Postprocessed,
    graph: &GraphFacts,
) {
    for (position, output) in outputs.iter().enumerate() {
        let is_known_to_be_finite = position == result.output && result.stats.non_finite == 0;
        if output.tensor.dtype().is_float() && !is_known_to_be_finite {
            findings.extend(non_finite(output, input, graph));
        }
    }
    let Ok(prediction) = &result.prediction else { return };
    if !prediction.may_be_constant() {
        findings.extend(constant(&outputs[result.output].name, result.stats));
    }
    if findings.is_empty() {
        findings.extend(prediction.blankness(input));
    }
    findings.extend(prediction.findings());
    findings.extend(unknown_scale(&outputs[result.output], result));
    findings.extend(result.doubts.clone());
}

/// A finding if a map has the same size as for the `probe`, whose input had quite another.
pub fn ignored_size(run: Run, probe: Run, result: &Postprocessed) -> Option<Finding> {
    let prediction = result.prediction.as_ref().ok()?;
    let Named { name, tensor } = &run.outputs[result.output];
    let map = prediction.grid().filter(|map| map.width.min(map.height) >= 16)?;
    let is_a_map = tensor.shape().len() == 4 || prediction.bare_picture().is_some();
    let [own, other] = [run, probe].map(|run| run.input.grid);
    let differs = |a: usize, b: usize| 4 * a.abs_diff(b) > a.min(b);
    let has_other_size = differs(own.width, other.width) || differs(own.height, other.height);
    if !is_a_map
        || !has_other_size
        || tensor.shape() != probe.outputs.get(result.output)?.tensor.shape()
    {
        return None;
    }
    let [map, own, other] =
        [map, own, other].map(|Grid { width, height, .. }| format!("{width}×{height}"));
    let message = format!(
        "\"{name}\" is {map} for this input of {own}, and for one of {other} too. Unless the model \
         is meant to resize, a size was fixed when it was exported: export it with dynamic sizes, \
         or feed it the size that it was traced at."
    );
    Some(Finding::warning("output-size", message))
}

fn non_finite(
    Named { name, tensor }: &Named,
    input: &InputTensor,
    graph: &GraphFacts,
) -> Option<Finding> {
    let values = tensor.to_f32();
    let first = tensor.index_of(values.iter().position(|value| !value.is_finite())?);
    let [count, all] = [Stats::of(&values).non_finite, values.len()].map(text::grouped);
    let warning = |advice: &str| {
        let found = format!("{count} of the {all} values of \"{name}\" are NaN or infinite");
        Finding::warning("non-finite", format!("{found}, the first at {first:?}. {advice}"))
    };
    if input.possible[1] > 16.0 && input.tensor.dtype().is_float() {
        let edits = RecipeEdits { normalize: Some(Normalize::Unit), ..RecipeEdits::default() };
        let finding =
            warning("Inputs as large as these can overflow a model that expects small ones.");
        return Some(finding.fixed_by_recipe("Feed 0…1", edits));
    }
    Some(warning(match graph.has_float16 {
        Some(false) => {
            "A root, a logarithm or a division may get a value that it cannot take. Check the \
             normalization, or look for the node with `enginescope layers`."
        }
        Some(true) => {
            "A layer may overflow in float16. `enginescope layers --fp16` finds it and mends it."
        }
        None => {
            "If its ONNX file gives none, a layer overflows in float16. `enginescope layers` finds \
             it in that file."
        }
    }))
}

/// Integers that are activated as they are give scores that are far too sure.
fn unknown_scale(Named { name, tensor }: &Named, result: &Postprocessed) -> Option<Finding> {
    let dtype = tensor.dtype();
    let is_quantized =
        matches!(dtype, DType::Uint8 | DType::Int8) && result.dequantization.of(name).is_none();
    let has_scores = result.class_count().is_some()
        && result.decoding.as_ref()?.task().activation() != Activation::None;
    let message = format!(
        "\"{name}\" is {dtype}, and the model does not give its scale. The order of the classes \
         holds, but their scores do not."
    );
    (is_quantized && has_scores).then(|| Finding::warning("quantized-output", message))
}

fn constant(name: &str, stats: Stats) -> Option<Finding> {
    if stats.count - stats.non_finite < 2 || stats.min != stats.max {
        return None;
    }
    let value = text::value(stats.min.into());
    let message =
        format!("Every value of \"{name}\" is {value}. Check the normalization and the picture.");
    Some(Finding::warning("constant-output", message))
}
