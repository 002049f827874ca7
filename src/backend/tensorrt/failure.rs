//! Putting TensorRT's refusals in the user's terms.

use crate::error::Error;
use crate::model::{EngineHeader, Format, Version};
use crate::util::choice::Choice;

/// The runtime that refused an engine.
pub struct Refuser<'a> {
    pub title: &'a str,
    pub version: Version,
    pub gpu: &'a str,
}

/// How to get the runtime that built an engine.
pub fn install_advice(header: &EngineHeader) -> String {
    let package = if header.format == Format::TensorRtRtx { "tensorrt-rtx" } else { "tensorrt" };
    match header.built_with {
        Some(Version { major, minor, patch, .. }) => format!(
            "Run `pip install \"{package}=={major}.{minor}.{patch}.*\"` in the active environment, name \
             that version's folder with --tensorrt, or rebuild the engine from its ONNX file."
        ),
        None => "Name the folder of the TensorRT that built it with --tensorrt, or rebuild it from its ONNX file.".into(),
    }
}

pub fn refused(header: &EngineHeader, refuser: &Refuser, log: Vec<String>) -> Error {
    let Refuser { title, version, gpu } = *refuser;
    let product = header.format.label();
    let error = match header.built_with {
        Some(built) if built.release() != version.release() => Error::new(
            format!("This engine was built by {product} {built}, but the runtime here is {title}."),
            install_advice(header),
        ),
        None => Error::new(
            format!(
                "{title} cannot load this engine, which is from before TensorRT 8.6 and does not name its version."
            ),
            install_advice(header),
        ),
        Some(_) => Error::new(
            format!("{title} cannot load this engine on {gpu}."),
            "Read TensorRT's log, or rebuild the engine on this machine.",
        ),
    };
    error.with_log(log)
}
