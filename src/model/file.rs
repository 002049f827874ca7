//! Recognizing a model file by its content, and saying what a file is if it is not a model.

use std::fs;
use std::path::Path;

use super::{EngineHeader, ModelInfo, ModelSource, onnx};
use crate::error::{Error, ErrorKind, Result};
use crate::util::{files, text};

/// This is enough for any metadata prefix and the header after it.
const HEAD_BYTES: usize = 4 << 20;
/// Protocol buffers end at 2 GiB; larger models keep their weights in other files.
const MAX_ONNX_BYTES: usize = 2 << 30;
const MAX_ENGINE_BYTES: usize = 64 << 30;

pub enum ModelFile {
    Onnx(Box<ModelInfo>),
    Engine(EngineHeader),
}

impl ModelFile {
    pub fn read(source: &ModelSource) -> Result<Self> {
        let ModelSource::File(path) = source else {
            let info = onnx::describe(source.read()?);
            let info = info.ok_or_else(|| Error::internal("a broken sample"))?;
            return Ok(Self::Onnx(Box::new(info?)));
        };
        if path.to_string_lossy().starts_with("sample:") && !path.exists() {
            return Err(Error::new(
                ErrorKind::Io,
                format!("There is no {source}."),
                "The samples are sample:classes, sample:mask and sample:image.",
            ));
        }
        let head = files::read_start(path, HEAD_BYTES)?;
        if let Some(header) = EngineHeader::parse(&head) {
            check_length(path, MAX_ENGINE_BYTES, "Check that it is the right file.")?;
            return Ok(Self::Engine(header));
        }
        if !onnx::starts_like_onnx(&head) {
            return Err(not_a_model(path, &head));
        }
        check_length(path, MAX_ONNX_BYTES, "Export it with its weights as external data.")?;
        let Some(info) = onnx::describe(source.read()?) else {
            return Err(Error::new(
                ErrorKind::Format,
                format!("{source} begins like an ONNX model, but is cut off or damaged."),
                "Download or export it again.",
            ));
        };
        Ok(Self::Onnx(Box::new(info?)))
    }

    /// Returns all that the file says without being loaded into a runtime.
    pub fn into_info(self) -> ModelInfo {
        match self {
            Self::Onnx(info) => *info,
            Self::Engine(header) => header.info(),
        }
    }

    /// Whether a file is a model in any of the formats that people keep models in.
    pub fn is_model(path: &Path) -> bool {
        let endings = ["onnx", "pt", "pth", "safetensors", "tflite"];
        files::has_ending(path, &endings) || Self::read(&ModelSource::File(path.into())).is_ok()
    }

    /// Whether a file is a model, or is something that people mistake for one.
    pub fn recognizes(path: &Path) -> bool {
        files::read_start(path, HEAD_BYTES).is_ok_and(|head| {
            EngineHeader::parse(&head).is_some()
                || onnx::starts_like_onnx(&head)
                || recognize_lookalike(&head).is_some()
        })
    }
}

fn check_length(path: &Path, limit: usize, next_step: &str) -> Result<()> {
    let length =
        fs::metadata(path).map_err(|error| Error::unreadable(path, &error))?.len() as usize;
    if length <= limit {
        return Ok(());
    }
    let [length, limit] = [length, limit].map(text::bytes);
    let cause = format!("{} is {length}, over the limit of {limit}.", path.display());
    Err(Error::new(ErrorKind::Format, cause, next_step))
}

fn not_a_model(path: &Path, head: &[u8]) -> Error {
    let (what, next_step) = recognize_lookalike(head).unwrap_or_else(|| {
        if image::guess_format(head).is_ok() {
            ("a picture, not a model", "Name the model first, and the pictures after it.")
        } else {
            ("neither a TensorRT engine nor an ONNX model", "Check that it is the right file.")
        }
    });
    Error::new(ErrorKind::Format, format!("{} is {what}.", path.display()), next_step)
}

/// Recognizes a file that people mistake for a model. Returns what it is, and the next step.
fn recognize_lookalike(head: &[u8]) -> Option<(&'static str, &'static str)> {
    const EXPORT: &str = "Export it to ONNX first, for example with torch.onnx.export.";
    let opening = head[..head.len().min(512)].to_ascii_lowercase();
    let opening = opening.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&opening).trim_ascii_start();
    let holds = |needle: &[u8]| opening.windows(needle.len()).any(|window| window == needle);
    Some(match head {
        [] => ("empty", "Download or export it again."),
        _ if opening.starts_with(b"version https://git-lfs") => {
            ("a Git LFS pointer, not the model itself", "Run `git lfs pull` in its repository.")
        }
        _ if opening.starts_with(b"<") && (holds(b"<html") || holds(b"<!doctype html")) => {
            ("a saved web page, not a model", "Download it again from the page's raw file link.")
        }
        [b'P', b'K', 3, 4, ..] if holds(b".pkl") || holds(b"/data/") => {
            ("a PyTorch checkpoint", EXPORT)
        }
        [0x80, 2, 0x8a, 0x0a, 0x6c, 0xfc, ..] => ("a PyTorch checkpoint", EXPORT),
        [b'P', b'K', 3, 4, ..] | [0x1f, 0x8b, ..] => {
            ("an archive", "Unpack it, and open the model inside.")
        }
        [_, _, _, _, 0, 0, 0, 0, b'{', b'"', ..] => ("a safetensors file of weights", EXPORT),
        [_, _, _, _, b'T', b'F', b'L', b'3', ..] => {
            ("a TensorFlow Lite model", "Convert it to ONNX first, for example with tf2onnx.")
        }
        _ => return None,
    })
}
