//! NVIDIA's ONNX parser, which is a library of its own.

use std::ffi::{CString, OsString};

use super::abi::{Object, Pointer};
use super::library::Library;
use super::logger::{self, string_from};
use super::tables::{parser, parser_constant, parser_error};
use crate::backend::search;
use crate::error::{Error, ErrorKind, Remedy, Result};
use crate::model::{Layer, ModelSource};
use crate::util::text;

const SHOWN_ERRORS: usize = 5;

/// Fills `network` from an ONNX file, whose nodes are `nodes`.
///
/// The parser is never deleted: it owns the network's weights, and this process ends with its build.
pub fn parse(
    library: &Library,
    network: &Object,
    source: &ModelSource,
    nodes: &[Layer],
) -> Result<()> {
    let (abi, title) = (library.abi, library.title());
    let unusable = |why: String| {
        let next_step = "Install the whole of that version, or choose another runtime.";
        Error::new(
            ErrorKind::Runtime,
            format!("The ONNX parser of {title} cannot be used: {why}."),
            next_step,
        )
        .with_remedy(Remedy::ChooseRuntime)
    };
    let path = library
        .installed
        .parser()
        .ok_or_else(|| unusable("it is not beside the runtime".into()))?;
    let handle = search::load_library(&path).map_err(unusable)?;
    // The parser finds weight files from the model's path.
    let name = CString::new(OsString::from(source.clone()).into_encoded_bytes())
        .map_err(Error::internal)?;
    let bytes = source.read()?;

    // SAFETY: the factory is declared so in every version. The parser reads its arguments only
    // during each call, and the errors that it hands out live as long as it does.
    let errors: Vec<(i32, String)> = unsafe {
        let create = handle.get::<unsafe extern "C" fn(Pointer, Pointer, i32) -> Pointer>(
            c"createNvOnnxParser_INTERNAL",
        );
        let create = create.map_err(|error| unusable(error.to_string()))?;
        let this =
            create(network.pointer(), library.logger, abi.required(parser_constant::VERSION));
        if this.is_null() {
            return Err(unusable("it did not start".into()).with_log(logger::take().lines));
        }
        if abi.call_directly(
            this,
            parser::PARSE,
            (bytes.as_ptr().cast_mut().cast(), bytes.len(), name.as_ptr()),
        ) {
            return Ok(());
        }
        let errors = (0..abi.call_directly(this, parser::ERROR_COUNT, ())).map(|index| {
            let error = abi.call_directly(this, parser::ERROR, (index,));
            let description = string_from(abi.call_directly(error, parser_error::DESCRIPTION, ()));
            (abi.call_directly(error, parser_error::NODE, ()), description)
        });
        errors.collect()
    };
    let mut lines: Vec<_> = errors.iter().map(|(node, why)| at_node(nodes, *node, why)).collect();
    lines.dedup();
    let more = lines.len().saturating_sub(SHOWN_ERRORS);
    lines.truncate(SHOWN_ERRORS);
    lines.extend((more > 0).then(|| format!("and {} more", text::grouped(more))));
    Err(Error::new(ErrorKind::Runtime,
        format!("{title} cannot parse {source}:\n  {}", lines.join("\n  ")),
        "Export the model without those operators or with another opset, or name a plugin that has them.",
    )
    .with_log(logger::take().lines))
}

fn at_node(nodes: &[Layer], index: i32, why: &str) -> String {
    let why = text::shortened(why, 240);
    match usize::try_from(index).ok().and_then(|index| nodes.get(index)) {
        Some(Layer { name, kind: Some(operator), .. }) if name.is_empty() => {
            format!("node {index} ({operator}): {why}")
        }
        Some(Layer { name, kind: Some(operator), .. }) => {
            format!("node {index}, \"{name}\" ({operator}): {why}")
        }
        _ => why,
    }
}
