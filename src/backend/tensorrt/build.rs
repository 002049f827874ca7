//! Building an engine from an ONNX file.

use std::ffi::{CString, OsString};

use tracing::info;

use super::discover;
use super::result::logger;
use super::safe::{
    Builder, BuilderConfig, Gpu, Library, Network, OptimizationProfile, Parser, ParserError,
};
use crate::backend::{BackendOptions, Built, Event, Listener, Progress};
use crate::error::{Error, ErrorKind, Remedy, Result};
use crate::model::{BuildPlan, Format, Layer, ModelFile, ModelInfo, ModelSource, Profile};
use crate::tensor::Tensor;
use crate::util::text;

const MAX_PARSER_ERRORS: usize = 5;
const MAX_PARSER_ERROR_CHARACTERS: usize = 240;

/// Returns the engine as a tensor of bytes.
pub fn build(
    source: &ModelSource,
    plan: &BuildPlan,
    options: &BackendOptions,
    listener: Listener,
) -> Result<(Built, Tensor)> {
    let report =
        |doing: &str| listener(Event::Progress(Progress { doing: doing.into(), share: None }));
    let model = ModelFile::read(source)?.into_info().onnx_only(source)?;
    let gpu = Gpu::open(options.device);
    let installed = discover::choose_builder(&discover::installed(options)?, gpu.is_ok())?;
    let gpu = match gpu {
        Ok(gpu) => Some(gpu),
        Err(_) if installed.product == Format::TensorRtRtx && options.device == 0 => None,
        Err(error) => return Err(no_gpu(&error)),
    };
    let library = Library::open(installed)?;
    let runtime = library.title();
    if plan.fp16 && !library.abi.has_fp16_switch() {
        return Err(Error::new(
            ErrorKind::Choice,
            format!("{runtime} has no FP16 switch: it takes precision from the ONNX file's types."),
            "Build without FP16, or export the model in float16.",
        )
        .with_remedy(Remedy::ConvertToFloat16));
    }

    let builder = Builder::new(&library, gpu.clone())?;
    // If the model needs a stock plugin that is missing, the parser will name it.
    _ = library.register_plugins(&options.plugins)?;
    let network = Network::new(&builder)?;

    report("Parsing the ONNX file");
    let parser = Parser::new(&library, &network)?;
    let path = OsString::from(source.clone()).into_encoded_bytes();
    let path = CString::new(path).map_err(Error::internal)?;
    if let Err(errors) = parser.parse(&source.read()?, &path) {
        return Err(parse_failure(&runtime, source, &model.details.layers, &errors));
    }

    let config = BuilderConfig::new(&builder, listener)?;
    config.keep_layer_details();
    if plan.fp16 {
        config.allow_fp16();
    }
    if model.details.layers.iter().any(|node| node.kind.as_deref() == Some("DequantizeLinear")) {
        config.allow_quantized_nodes();
    }
    if gpu.is_some() {
        config.target_current_gpu()?;
    }
    for ranges in &plan.profiles {
        config.add_profile(|profile| set_ranges(profile, ranges, &model))?;
    }

    report("Building");
    let memory = builder.build_serialized(&network, &config)?;
    let bytes = memory.bytes();
    info!(bytes = bytes.len(), profiles = plan.profiles.len(), plan.fp16, "Built {source}");

    let device = gpu.map(|gpu| gpu.name()).transpose()?;
    let warnings = library.notice.into_iter().chain(logger::take().lines).collect();
    Ok((
        Built { runtime, device, warnings, ..Built::default() },
        Tensor::from_values(vec![bytes.len()], bytes)?,
    ))
}

fn set_ranges(profile: &OptimizationProfile, ranges: &Profile, model: &ModelInfo) -> Result<()> {
    for (name, range) in ranges {
        if model.input(name)?.may_hold_a_shape() {
            profile.set_value_range(name, range)?;
        } else {
            profile.set_shape_range(name, range)?;
        }
    }
    Ok(())
}

fn no_gpu(error: &Error) -> Error {
    Error::new(
        error.kind,
        format!("{} TensorRT builds an engine only on the GPU that is to run it.", error.cause),
        "Build on that machine with --remote, or use TensorRT-RTX \
         (`pip install tensorrt-rtx-cu12`), which needs no GPU.",
    )
}

fn parse_failure(
    runtime: &str,
    source: &ModelSource,
    nodes: &[Layer],
    errors: &[ParserError],
) -> Error {
    let mut lines: Vec<_> = errors.iter().map(|error| describe_error(error, nodes)).collect();
    lines.dedup();
    if lines.len() > MAX_PARSER_ERRORS {
        let left_out = lines.split_off(MAX_PARSER_ERRORS);
        lines.push(format!("and {} more", text::grouped(left_out.len())));
    }
    Error::new(
        ErrorKind::Model,
        format!("{runtime} cannot parse {source}:\n  {}", lines.join("\n  ")),
        "Export the model without those operators or with another opset, or name a plugin that \
         has them.",
    )
    .with_log(logger::take().lines)
}

fn describe_error(error: &ParserError, nodes: &[Layer]) -> String {
    let reason = text::shortened(&error.description, MAX_PARSER_ERROR_CHARACTERS);
    let Some(index) = error.node else { return reason };
    let Some(Layer { name, kind: Some(operator), .. }) = nodes.get(index) else { return reason };
    if name.is_empty() {
        format!("node {index} ({operator}): {reason}")
    } else {
        format!("node {index}, \"{name}\" ({operator}): {reason}")
    }
}
