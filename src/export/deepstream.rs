//! A configuration for DeepStream's nvinfer, which feeds `net-scale-factor × (level − offset)`.

use super::{Export, Subject, quote};
use crate::error::{Error, ErrorKind, Result};
use crate::model::TensorInfo;
use crate::preprocess::{
    Channels, Fit, FitRules, Normalize, PadAlign, PerColour, Recipe, Resizer, Size,
};
use crate::tensor::{DType, Layout};
use crate::util::choice::Choice;
use crate::util::text;

pub fn configuration(subject: &Subject, stem: &str) -> Result<Export> {
    let (nearest, mut caveats) = nearest_recipe(subject)?;
    let Subject { labels, program, .. } = subject;
    let grid = subject.input_tensor.grid;
    let constants = nearest.channel_constants(255.0);
    let mut lines = vec!["[property]".to_owned(), "gie-unique-id=1".to_owned()];
    let mut set =
        |key: &str, value: &dyn ToString| lines.push(format!("{key}={}", value.to_string()));

    set(
        if subject.is_engine() { "model-engine-file" } else { "onnx-file" },
        &quote::key_file(&subject.model_path()),
    );
    set("batch-size", &subject.batch[0]);
    set("infer-dims", &text::joined([grid.channels, grid.height, grid.width], ";"));
    set("network-input-order", &u8::from(nearest.layout == Layout::Nhwc));
    set(
        "model-color-format",
        &[Channels::Rgb, Channels::Bgr]
            .iter()
            .position(|order| *order == nearest.channels)
            .unwrap_or(2),
    );
    set("net-scale-factor", &(1.0 / (255.0 * constants[0][1])));
    set("offsets", &text::joined(constants.iter().map(|[mean, _]| (mean * 255.0) as f32), ";"));
    set("maintain-aspect-ratio", &u8::from(nearest.fit == Fit::Letterbox));
    if nearest.fit == Fit::Letterbox {
        set("symmetric-padding", &u8::from(nearest.pad_align == PadAlign::Center));
    }
    set("scaling-filter", &u8::from(nearest.resizer == Resizer::OpencvLinear));
    let names = subject
        .model
        .outputs
        .iter()
        .map(|output| quote::key_file(&output.name).replace(';', r"\;"));
    set("output-blob-names", &text::joined(names, ";"));

    if let [plugin, others @ ..] = &subject.loading.plugins[..] {
        set("custom-lib-path", &quote::key_file(&plugin.to_string_lossy()));
        if !others.is_empty() {
            caveats
                .push("nvinfer loads one plugin library. Load the others with LD_PRELOAD.".into());
        }
    }
    let is_float32 = |tensor: &TensorInfo| tensor.dtype == DType::Float32;
    if !is_float32(&subject.input.tensor) {
        caveats.push(format!(
            "nvinfer feeds only float32, and this input is {}. Build the engine with a float32 \
             input.",
            subject.input.tensor.dtype
        ));
    }
    let can_read = subject.model.outputs.iter().all(is_float32);
    if let Some(parser) = program.deepstream.as_ref().filter(|_| can_read) {
        for (key, value) in parser {
            set(key, value);
        }
    } else {
        set("network-type", &100);
        set("output-tensor-meta", &1);
        caveats.push(
            "nvinfer's own parsers cannot read this output, so it is attached as a raw tensor. \
             The C++ export shows how to read it."
                .into(),
        );
    }
    if !subject.extra_inputs.is_empty() {
        caveats
            .push("Extra inputs need a custom library with NvDsInferInitializeInputLayers.".into());
    }

    let mut companions = subject.model_companion();
    if labels.count() > 0 {
        let names =
            (0..labels.count()).map(|class| labels.name(class).replace([';', '\n', '\r'], " "));
        let name = format!("{stem}.labels.txt");
        set("labelfile-path", &quote::key_file(&name));
        companions.push((name, (text::joined(names, program.label_separator) + "\n").into()));
    }
    let notes = caveats.iter().map(|caveat| format!("# Note: {}", quote::comment(caveat)));
    Ok(Export { text: text::joined(notes.chain(lines), "\n") + "\n", caveats, companions })
}

/// What nvinfer can do of the recipe, and a caveat for each part that it cannot.
fn nearest_recipe(subject: &Subject) -> Result<(Recipe, Vec<String>)> {
    let wanted = subject.recipe;
    let grid = subject.input_tensor.grid;
    if wanted.channels == Channels::Rgba {
        return Err(Error::new(
            ErrorKind::Choice,
            "nvinfer feeds RGB, BGR or grey, not RGBA.",
            "Export Python or C++ instead.",
        ));
    }
    let (mean, PerColour(std)) = wanted.constants(255.0);
    let one_std = PerColour([std.iter().sum::<f64>() / 3.0; 3]);
    let is_nearest = matches!(wanted.resizer, Resizer::PillowNearest | Resizer::OpencvNearest);
    let resizer = if is_nearest { Resizer::OpencvNearest } else { Resizer::OpencvLinear };

    let sized =
        Recipe { size: Some(Size::new(grid.width, grid.height)), multiple: 1, ..wanted.clone() };
    let mut nearest = sized.clone();
    let mut caveats = Vec::new();
    // Each departure is measured on its own, so that the user can tell which one matters.
    let mut depart = |why: &str, change: &dyn Fn(&mut Recipe)| {
        let mut alone = sized.clone();
        change(&mut alone);
        caveats.push(format!("{why} {}", subject.by_how_much(subject.gap_to(&alone))));
        change(&mut nearest);
    };
    if std != [std[0]; 3] {
        depart("nvinfer has one deviation for all channels, so their mean stands in.", &|recipe| {
            recipe.normalize = Normalize::Unit;
            recipe.mean = Some(mean);
            recipe.std = Some(one_std);
        });
    }
    if let Some(region) = wanted.region {
        let rectangle = region.to_string().replace(',', ":");
        let why = format!(
            "nvinfer takes the whole frame. Cut the region before it, with nvvideoconvert \
             src-crop={rectangle}."
        );
        depart(&why, &|recipe| recipe.region = None);
    }
    if wanted.fit == Fit::Crop {
        let why = "nvinfer cannot crop the centre, and stretches instead. Crop before it, with \
                   nvvideoconvert.";
        depart(why, &|recipe| recipe.fit = Fit::Stretch);
    }
    if !wanted.rules.is_empty() {
        let why = "nvinfer cannot scale before the fit, and has its own rounding and padding.";
        depart(why, &|recipe| {
            if recipe.rules.pad_with.is_some() {
                recipe.pad = 0;
            }
            recipe.rules = FitRules::default();
        });
    }
    if wanted.fit == Fit::Letterbox && wanted.rules.pad_with.is_none() && wanted.pad != 0 {
        depart(&format!("nvinfer pads with level 0, not {}.", wanted.pad), &|recipe| {
            recipe.pad = 0
        });
    }
    if wanted.resizer != resizer {
        let [missing, taken] = [wanted.resizer, resizer].map(Choice::label);
        let why = format!("nvinfer has no {missing}; its filter is taken to be {taken}.");
        depart(&why, &|recipe| recipe.resizer = resizer);
    }
    Ok((nearest, caveats))
}
