//! Bare bytes as an extra input. They carry no type, so a wrong one shows only in their number and
//! in the values that they would stand for.

use std::path::Path;

use super::{ExtraInput, Picture, Size};
use crate::error::{Error, ErrorKind, Result};
use crate::tensor::{DType, Saved, Tensor, npy};
use crate::util::{files, text};

/// The types that the bytes may really have. Where several would do, the first is the likeliest.
const USUAL_TYPES: [DType; 6] =
    [DType::Int64, DType::Int32, DType::Float32, DType::Float64, DType::Float16, DType::Uint8];
const VALUES_SHOWN: usize = 4;

impl ExtraInput {
    /// Whether a file holds values, rather than a picture.
    pub fn holds_array(path: &Path) -> bool {
        npy::recognizes(path) || Self::is_raw_file(path)
    }

    pub fn is_raw_file(path: &Path) -> bool {
        let is_named_so = Saved::is_named_as_bare(path) || path.extension().is_none();
        is_named_so && !npy::recognizes(path) && !Picture::recognizes(path)
    }

    /// Reads the file as little-endian values of the input's type.
    pub fn with_raw_file(&self, path: &Path, input_size: Size) -> Result<Tensor> {
        let bytes = Saved::load(path)?.arrays.remove(0).tensor;
        let dtype = self.tensor.dtype;
        let like_picture = self.default_shape(input_size);
        let shaped = |values: Tensor| {
            let is_like_picture = like_picture.iter().product::<usize>() == values.len();
            let shape =
                if is_like_picture { like_picture.clone() } else { self.shape_for(values.len())? };
            values.reshaped(shape).ok()
        };
        let as_type = |dtype: DType| bytes.reinterpreted(dtype).and_then(shaped);
        let own = as_type(dtype);
        // Any bytes would pass for uint8, so that is named only if their number is wrong.
        let is_rival = |other: &DType| *other != dtype && (*other != DType::Uint8 || own.is_none());
        let likelier =
            USUAL_TYPES.into_iter().filter(is_rival).filter_map(as_type).find(looks_meant);
        let fault = match own {
            Some(own) if looks_meant(&own) || likelier.is_none() => return Ok(own),
            Some(own) => format!("would give {} the values {}", self.title(), first_of(&own)),
            None => {
                let count = self.least_count();
                let or_more =
                    if self.fixed_count().is_none() { ", or a multiple of that" } else { "" };
                format!(
                    "holds {}, where the {} {dtype} of \"{}\" take {}{or_more}",
                    text::counted(bytes.len(), "byte"),
                    text::grouped(count),
                    self.tensor.name,
                    text::grouped(count.saturating_mul(dtype.size())),
                )
            }
        };
        let likeness = likelier
            .map(|tensor| format!(" They look like {}: {}.", tensor.dtype(), first_of(&tensor)));
        Err(Error::new(
            ErrorKind::Choice,
            format!("{} {fault}.{}", files::name_of(path), likeness.unwrap_or_default()),
            format!("Write the values as {dtype}, or as a .npy file, which names its type."),
        ))
    }
}

/// Floats that are read as integers are huge, and integers that are read as floats are tiny.
fn looks_meant(tensor: &Tensor) -> bool {
    let usual = if tensor.dtype().is_float() { 1e-30..1e12 } else { 1.0..f64::from(1 << 24) };
    (0..tensor.len())
        .map(|at| tensor.get(at).abs())
        .all(|size| size == 0.0 || usual.contains(&size))
}

fn first_of(tensor: &Tensor) -> String {
    let values = (0..tensor.len().min(VALUES_SHOWN)).map(|at| text::value(tensor.get(at)));
    let more = if tensor.len() > VALUES_SHOWN { ", …" } else { "" };
    text::joined(values, ", ") + more
}
