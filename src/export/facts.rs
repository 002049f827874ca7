//! What the templates are told, in any language.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::Subject;
use crate::model::{Axis, Format, Quantization, TensorInfo};
use crate::postprocess::json_number;
use crate::preprocess::{
    ExtraInput, Fit, InputSource, KeepRatio, MultipleRounding, PadWith, PictureInput, Recipe, Size,
};
use crate::tensor::{DType, MemoryFormat, Tensor, npy};

/// An array of no more values than this is written into the program.
const MOST_INLINE_VALUES: usize = 256;
/// This size stands for no limit, and fits a C++ `int`.
const LONGEST_SIDE: usize = 1 << 20;

pub fn of(subject: &Subject) -> Value {
    let model = subject.model;
    let port = |port: &TensorInfo| {
        let rank = port.shape.len();
        let shape: Vec<_> = port.shape.iter().map(|axis| axis.fixed().unwrap_or(1)).collect();
        let lanes =
            (port.format != MemoryFormat::Linear).then(|| port.format.memory_shape(&shape)[rank]);
        json!({
            "name": port.name,
            "dtype": port.dtype,
            "lanes": lanes,
            "is_shape_tensor": port.is_shape_tensor,
            "depends_on_data": port.shape.contains(&Axis::data_dependent()),
        })
    };
    let versions = model.built_with.zip(subject.runtime_version());
    let is_in_older_runtime =
        versions.is_some_and(|(built, runtime)| built.predates_interface_of(runtime));
    let listed =
        |paths: &[PathBuf]| -> Value { paths.iter().map(|path| path.to_string_lossy()).collect() };
    let about_the_model = json!({
        "model": subject.model_path(),
        "is_engine": subject.is_engine(),
        "is_rtx": model.format == Format::TensorRtRtx,
        // An engine has metadata only in a prefix.
        "has_prefix": subject.is_engine() && !model.metadata.is_empty(),
        "plugins": listed(&subject.loading.plugins),
        "allows_host_code": subject.allows_host_code(),
        "lean_runtime": subject.loading.lean_runtime.as_ref().map(|path| path.to_string_lossy()),
        "dynamic_plugins": listed(&subject.loading.dynamic_plugins),
        "edition": subject.loading.edition.word(),
        "is_in_older_runtime": is_in_older_runtime,
        "profiles": model.profiles.len(),
        "batch": subject.batch,
        "ports": model.inputs.iter().chain(&model.outputs).map(port).collect::<Value>(),
        "outputs": model.outputs.iter().map(port).collect::<Value>(),
    });
    let parts = [about_the_model, preprocessing(subject), postprocessing(subject)];
    parts.into_iter().filter_map(|part| part.as_object().cloned()).flatten().collect()
}

/// The input's shape, with its height and width written as those words.
fn shape_in_words(input: &PictureInput, recipe: &Recipe) -> Vec<String> {
    // No real axis is this long, so these show where the two sides are.
    const WIDTH: usize = usize::MAX;
    const HEIGHT: usize = usize::MAX - 1;
    let shape = input.shape(Size::new(WIDTH, HEIGHT), recipe.channels.count(), recipe.layout);
    let word = |&axis: &usize| match axis {
        WIDTH => "width".to_owned(),
        HEIGHT => "height".to_owned(),
        length => length.to_string(),
    };
    shape.iter().map(word).collect()
}

fn preprocessing(subject: &Subject) -> Value {
    let Subject { recipe, input, .. } = subject;
    let full_scale = f64::from(subject.picture.pixels.full_scale());
    let constants = recipe.channel_constants(full_scale);
    let is_divided = constants.iter().any(|[_, std]| (std * full_scale - 1.0).abs() > 1e-6);
    let scale = if is_divided { 1.0 } else { 255.0 };
    let listed = |which: usize, neutral: f64| {
        let numbers = constants.iter().map(|pair| pair[which] * scale);
        numbers
            .clone()
            .any(|number| number != neutral)
            .then(|| numbers.map(|number| json_number(number as f32)).collect::<Value>())
    };

    let limits: Vec<_> = input
        .limits(recipe.layout)
        .iter()
        .map(|limits| {
            [
                *limits.width.start(),
                *limits.width.end(),
                *limits.height.start(),
                *limits.height.end(),
            ]
            .map(|side| side.min(LONGEST_SIDE))
        })
        .collect();
    let pads_least =
        recipe.fit == Fit::Letterbox && recipe.multiple > 1 && input.fixed_size().is_none();
    let needs_limits =
        (recipe.size.is_none() || pads_least) && limits != [[1, LONGEST_SIDE, 1, LONGEST_SIDE]];
    let extra_inputs: Vec<_> = subject
        .extra_inputs
        .iter()
        .map(|(input, bound)| extra_input(subject, input, &bound.tensor))
        .collect();
    let integer_range = match input.tensor.dtype {
        DType::Uint8 => Some([0, 255]),
        DType::Int8 => Some([-128, 127]),
        dtype => (!dtype.is_float()).then_some([-32768, 32767]),
    };
    json!({
        "recipe": recipe,
        "region": recipe.region.map(|region| region.xyxy().map(|at| at as usize)),
        "size": recipe.size.map(|size| [size.width, size.height]),
        "limits": needs_limits.then_some(limits),
        "pads_least": pads_least,
        "rules": rules(recipe),
        "channel_names": recipe.channels.names(),
        "is_divided": is_divided,
        "mean": listed(0, 0.0),
        "std": listed(1, 1.0).filter(|_| is_divided),
        "input": {
            "name": input.tensor.name,
            "dtype": input.tensor.dtype,
            "shape": shape_in_words(input, recipe),
            "has_batch_axis": input.has_batch_axis(),
            "integer_range": integer_range,
        },
        "has_sized_picture": extra_inputs.iter().any(|other| other["picture"].is_string()),
        "extra_inputs": extra_inputs,
    })
}

/// The recipe's finer rules, with each default filled in.
fn rules(recipe: &Recipe) -> Value {
    let rules = recipe.rules;
    let step = recipe.multiple;
    let added_to_round = match recipe.multiple_rounding() {
        MultipleRounding::Nearest => step / 2,
        MultipleRounding::Down => 0,
        MultipleRounding::Up => step - 1,
        MultipleRounding::Next => step,
    };
    let is_used = recipe.fit != Fit::Stretch || recipe.size.is_none();
    let scales_first = rules.scales_first() && is_used;
    let has_own_rounding = rules.rounding.is_some() && recipe.fit != Fit::Stretch;
    let keeps_ratio = matches!(rules.keep_ratio, Some(KeepRatio::Inside | KeepRatio::Cover));
    let rounds = has_own_rounding || scales_first && (rules.has_edges() || keeps_ratio);
    let may_pad = recipe.fit == Fit::Letterbox
        || recipe.fit == Fit::Crop && (scales_first || has_own_rounding);
    let colour = match rules.pad_with {
        Some(PadWith::Colour(colour)) => Some(PadWith::levels(colour, recipe.channels)),
        _ => None,
    };
    json!({
        "scales_first": scales_first,
        "shortest": rules.shortest_edge,
        "longest": rules.longest_edge,
        "resize": rules.resize.map(|size| [size.width, size.height]),
        "keep_ratio": rules.keep_ratio.unwrap_or_default(),
        "rounding": rounds.then(|| rules.rounding.unwrap_or_default()),
        "has_own_rounding": has_own_rounding,
        "crop_rounding": rules.crop_rounding.unwrap_or_default(),
        "added_to_round": added_to_round,
        "added_to_pad": added_to_round.max(step - 1),
        "may_pad": may_pad,
        "pad_with": rules.pad_with.filter(|_| may_pad && colour.is_none()),
        "pad_colour": colour,
    })
}

fn extra_input(subject: &Subject, input: &ExtraInput, tensor: &Tensor) -> Value {
    let name = &input.tensor.name;
    let grid = subject.input_tensor.grid;
    let mut shape: Vec<_> = tensor.shape().iter().map(ToString::to_string).collect();
    let open: Vec<_> = (usize::from(input.follows_batch)..shape.len())
        .filter(|&axis| input.tensor.shape[axis].fixed().is_none())
        .collect();
    let mut size = None;
    let source = &subject.recipe.input[name];
    let takes_any_size = !matches!(source, InputSource::Numbers(numbers) if numbers.len() > 1)
        && !matches!(source, InputSource::File(path, _) if ExtraInput::holds_array(path));
    if let [.., rows, columns] = open[..]
        && takes_any_size
        && [tensor.shape()[rows], tensor.shape()[columns]] == [grid.height, grid.width]
    {
        shape[rows] = "height".into();
        shape[columns] = "width".into();
        size = Some(json!(["width", "height"]));
    }
    let mut facts = json!({
        "name": name,
        "dtype": input.tensor.dtype,
        "shape": shape,
        "follows_batch": input.follows_batch,
        "measure": null,
        "numbers": [],
        "array": null,
        "key": null,
        "picture": null,
    });
    let absolute = |path| std::path::absolute(path).unwrap_or_default().display().to_string();
    match source {
        InputSource::Measure(measure) => facts["measure"] = json!(measure),
        InputSource::Numbers(numbers) => facts["numbers"] = json!(numbers),
        InputSource::Noise(seed) => facts["seed"] = json!(seed),
        InputSource::File(path, _) if ExtraInput::holds_array(path) => {
            let values = (0..tensor.len()).map(|offset| tensor.get(offset));
            if tensor.len() <= MOST_INLINE_VALUES && values.clone().all(f64::is_finite) {
                facts["numbers"] = values.collect();
            }
            facts["array"] = absolute(path).into();
            facts["is_raw"] = ExtraInput::is_raw_file(path).into();
            facts["key"] = npy::is_archive(path)
                .then(|| npy::load(path, name).ok().map(|array| array.name))
                .flatten()
                .into();
        }
        InputSource::File(path, _) => {
            let own = subject.input.sibling(name).ok().and_then(|own| own.fixed_size());
            let own = own
                .map_or(json!([grid.width, grid.height]), |size| json!([size.width, size.height]));
            facts["picture"] = absolute(path).into();
            facts["size"] = size.unwrap_or(own);
        }
    }
    facts
}

/// What the task's templates are told, and what all of them may use.
fn postprocessing(subject: &Subject) -> Value {
    let Subject { labels, program, .. } = subject;
    let mut facts = program.facts.clone();
    let quantized = |(name, quantization): &(String, Quantization)| {
        json!([name, json_number(quantization.scale), quantization.zero_point])
    };
    facts["quantized"] = subject.dequantization.0.iter().map(quantized).collect();
    facts["view"] = json!(subject.view);
    facts["result"] = json!(program.result);
    facts["output"] = json!(subject.output);
    facts["uses_labels"] = json!(program.uses_labels);
    facts["is_placed"] = json!(program.is_placed);
    facts["saves_files"] = json!(program.saves_files);
    facts["labels"] =
        (0..labels.count()).map(|class| labels.get(class).unwrap_or_default()).collect();
    facts
}
