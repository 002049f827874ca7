//! The `trtexec` command, and the files that hold its inputs.

use super::{Export, Subject, quote};
use crate::backend::EngineLoading;
use crate::model::Format;
use crate::tensor::{MemoryFormat, Named};
use crate::util::text;

pub fn command(subject: &Subject, stem: &str) -> Export {
    let model = subject.model;
    let info = |input: &Named| model.input(&input.name).ok();
    let file_of = |number: usize| format!("{}.input{number}.bin", stem.replace([':', ','], "_"));
    // trtexec splits at colons, but not inside its own single quotes.
    let name_of = |input: &Named| {
        if input.name.contains(':') { format!("'{}'", input.name) } else { input.name.clone() }
    };
    let shape_of = |input: &Named| {
        let tensor = &input.tensor;
        match info(input)? {
            info if info.is_shape_tensor => {
                Some(text::joined((0..tensor.len()).map(|at| tensor.get(at)), "x"))
            }
            info => info.is_dynamic().then(|| text::joined(tensor.shape(), "x")),
        }
    };
    let shapes: Vec<_> = subject
        .bound
        .iter()
        .filter_map(|input| Some(format!("{}:{}", name_of(input), shape_of(input)?)))
        .collect();
    let files = subject
        .bound
        .iter()
        .enumerate()
        .map(|(number, input)| format!("{}:{}", name_of(input), file_of(number)));

    let EngineLoading { lean_runtime, edition, dynamic_plugins, .. } = subject.loading;
    let is_version_8 = subject.runtime_version().is_some_and(|version| version.major == 8);
    let flags = [
        Some(format!(
            "--{}={}",
            if subject.is_engine() { "loadEngine" } else { "onnx" },
            subject.model_path()
        )),
        (!shapes.is_empty()).then(|| format!("--shapes={}", shapes.join(","))),
        (subject.profile > 0 && !is_version_8).then(|| format!("--useProfile={}", subject.profile)),
        (subject.allows_host_code() || lean_runtime.is_some())
            .then(|| "--versionCompatible".to_owned()),
        lean_runtime.as_ref().map(|path| format!("--leanDLLPath={}", path.display())),
        edition.word().map(|edition| format!("--useRuntime={edition}")),
        Some(format!("--loadInputs={}", text::joined(files, ","))),
        Some(format!("--exportOutput={stem}.outputs.json")),
    ];
    let plugins = subject.loading.plugins.iter().map(|path| {
        let flag = if dynamic_plugins.contains(path) {
            "dynamicPlugins"
        } else if is_version_8 {
            // TensorRT 8.5 has only this older name.
            "plugins"
        } else {
            "staticPlugins"
        };
        format!("--{flag}={}", path.display())
    });
    let program = if model.format == Format::TensorRtRtx { "tensorrt_rtx" } else { "trtexec" };
    let words =
        std::iter::once(program.to_owned()).chain(flags.into_iter().flatten()).chain(plugins);

    let mut caveats = Vec::new();
    if subject.is_engine() && !model.metadata.is_empty() {
        caveats.push(
            "trtexec cannot skip the metadata in front of this engine. Cut off the first 4 bytes \
             and as many more as they say."
                .into(),
        );
    }
    if subject.profile > 0 && is_version_8 {
        caveats.push(format!(
            "This shape needs profile {}, but TensorRT 8's trtexec cannot choose a profile.",
            subject.profile
        ));
    }
    if subject.bound.iter().any(|input| input.name.contains([',', '\''])) {
        caveats.push("trtexec cannot take an input whose name holds a comma or a quote.".into());
    }
    let described = subject.bound.iter().enumerate().map(|(number, input)| {
        format!(
            "{} holds \"{}\" for {}: {:?}, as bare bytes.",
            file_of(number),
            input.name,
            subject.picture_source.name(),
            input.tensor
        )
    });
    let notes = described
        .chain(["It is written beside this script when that is saved (export -o FILE).".into()])
        .chain(caveats.iter().map(|caveat| format!("Note: {caveat}")));
    let text = format!(
        "#!/bin/sh\n{}\n{}\n",
        text::joined(notes.map(|note| format!("# {}", quote::comment(&note))), "\n"),
        text::joined(words.map(|word| quote::shell(&word)), " \\\n  ")
    );

    let packed = |(number, input): (usize, &Named)| {
        let format = info(input).map_or(MemoryFormat::Linear, |info| info.format);
        let mut bytes =
            vec![0; format.padded_len(input.tensor.shape()) * input.tensor.dtype().size()];
        format.pack(&input.tensor, &mut bytes);
        (file_of(number), bytes)
    };
    Export {
        text,
        caveats,
        companions: subject
            .bound
            .iter()
            .enumerate()
            .map(packed)
            .chain(subject.model_companion())
            .collect(),
    }
}
