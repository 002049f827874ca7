//! A configuration for DeepStream's nvinfer, which feeds `net-scale-factor × (level − offset)`.

use super::{Export, Subject, quote};
use crate::error::{Error, ErrorKind, Result};
use crate::postprocess::{Activation, Content, View};
use crate::preprocess::{Channels, Fit, Normalize, PadAlign, PerColour, Recipe, Resizer, Size};
use crate::tensor::Layout;
use crate::util::choice::Choice;
use crate::util::text;

pub fn configuration(subject: &Subject, stem: &str) -> Result<Export> {
    let (nearest, mut caveats) = nearest_recipe(subject)?;
    let (answer, grid) = (subject.answer, subject.fed.grid);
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

    let has_scores = answer.decoding.activation == Activation::None;
    match &answer.content {
        Ok(Content::Classes(_)) if has_scores => {
            set("network-type", &1);
            set("classifier-threshold", &0);
        }
        Ok(Content::Mask(mask)) if has_scores && !answer.decoding.class_numbers => {
            set("network-type", &2);
            set(
                "segmentation-threshold",
                &if mask.grid.channels == 1 { answer.decoding.threshold } else { 0.0 },
            );
            set("segmentation-output-order", &u8::from(mask.grid.layout == Layout::Nhwc));
        }
        _ => {
            set("network-type", &100);
            set("output-tensor-meta", &1);
            caveats.push("nvinfer's own parsers cannot read this output, so it is attached as a raw tensor. The C++ export shows how to read it.".into());
        }
    }
    if !subject.extra_inputs.is_empty() {
        caveats.push(
            "Further inputs need a custom library with NvDsInferInitializeInputLayers.".into(),
        );
    }

    let mut companions = subject.model_companion();
    if answer.labels.count() > 0 {
        let separator = if answer.decoding.view == View::Classes { ";" } else { "\n" };
        let labels = (0..answer.labels.count())
            .map(|class| answer.labels.name(class).replace([';', '\n', '\r'], " "));
        let name = format!("{stem}.labels.txt");
        set("labelfile-path", &quote::key_file(&name));
        companions.push((name, (text::joined(labels, separator) + "\n").into()));
    }
    let notes = caveats.iter().map(|caveat| format!("# Note: {}", quote::comment(caveat)));
    Ok(Export { text: text::joined(notes.chain(lines), "\n") + "\n", caveats, companions })
}

/// What nvinfer can do of the recipe, and a caveat for each part that it cannot.
fn nearest_recipe(subject: &Subject) -> Result<(Recipe, Vec<String>)> {
    let (wanted, grid) = (subject.recipe, subject.fed.grid);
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

    type Step<'a> = (bool, String, &'a dyn Fn(Recipe) -> Recipe);
    let steps: [Step; 4] = [
        (std != [std[0]; 3], "nvinfer has one deviation for all channels, so their mean stands in.".into(), &|recipe| {
            Recipe { normalize: Normalize::Unit, mean: Some(mean), std: Some(one_std), ..recipe }
        }),
        (wanted.fit == Fit::Crop, "nvinfer cannot crop the centre, and stretches instead. Crop before it, with nvvideoconvert.".into(), &|recipe| {
            Recipe { fit: Fit::Stretch, ..recipe }
        }),
        (wanted.fit == Fit::Letterbox && wanted.pad != 0, format!("nvinfer pads with level 0, not {}.", wanted.pad), &|recipe| {
            Recipe { pad: 0, ..recipe }
        }),
        (wanted.resizer != resizer, format!("nvinfer has no {}; its filter is taken to be {}.", wanted.resizer.label(), resizer.label()), &|recipe| {
            Recipe { resizer, ..recipe }
        }),
    ];
    let sized =
        Recipe { size: Some(Size::new(grid.width, grid.height)), multiple: 1, ..wanted.clone() };
    let (mut nearest, mut caveats) = (sized.clone(), Vec::new());
    for (_, why, change) in steps.into_iter().filter(|(is_needed, ..)| *is_needed) {
        caveats
            .push(format!("{why} {}", subject.by_how_much(subject.gap_to(&change(sized.clone())))));
        nearest = change(nearest);
    }
    Ok((nearest, caveats))
}
