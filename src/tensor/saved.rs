//! A tensor that another program saved: as NumPy's arrays, or as raw bytes.

use std::path::{Path, PathBuf};

use super::{DType, Named, Tensor, npy};
use crate::error::{Error, ErrorKind, Result};
use crate::util::files;

const RAW_ENDINGS: [&str; 4] = ["bin", "raw", "dat", "tensor"];
/// Raw bytes are tried as these types, after the type that they should have.
const USUAL_TYPES: [DType; 6] =
    [DType::Float32, DType::Float16, DType::Uint8, DType::Float64, DType::Int32, DType::Int8];

#[derive(Debug)]
pub struct Saved {
    pub path: PathBuf,
    /// There is at least one. Raw bytes are one flat array of uint8.
    pub arrays: Vec<Named>,
    /// Whether the file held raw bytes, with no type or shape.
    pub is_raw_bytes: bool,
}

impl Saved {
    pub fn is_named_as_bare(path: &Path) -> bool {
        files::has_ending(path, &RAW_ENDINGS)
    }

    /// A tensor that has no file.
    pub fn of(array: Named) -> Self {
        Self { path: PathBuf::new(), arrays: vec![array], is_raw_bytes: false }
    }

    pub fn load(path: &Path) -> Result<Self> {
        let is_raw_bytes = !npy::recognizes(path);
        let arrays = if is_raw_bytes {
            vec![Named { name: files::name_of(path), tensor: Tensor::of_file(path)? }]
        } else {
            npy::load_all(path)?
        };
        if arrays.iter().all(|array| array.tensor.len() == 0) {
            return Err(Error::new(
                ErrorKind::Format,
                format!("{} holds no values.", path.display()),
                "Save it again once the buffer is filled, and close the file.",
            ));
        }
        Ok(Self { path: path.to_owned(), arrays, is_raw_bytes })
    }

    /// Returns the array of this name, or else the largest.
    pub fn array(&self, name: &str) -> &Tensor {
        let best = self.arrays.iter().max_by_key(|array| (array.name == name, array.tensor.len()));
        &best.unwrap_or(&self.arrays[0]).tensor
    }

    /// Returns each tensor that the file may hold, likeliest first. Raw bytes are tried as several
    /// little-endian types, and have no shape.
    pub fn interpretations(&self, name: &str, expected: DType) -> impl Iterator<Item = Tensor> {
        let array = self.array(name);
        if !self.is_raw_bytes {
            return vec![array.clone()].into_iter();
        }
        let mut types = vec![expected];
        types.extend(USUAL_TYPES.iter().filter(|&&dtype| dtype != expected));
        let tensors: Vec<_> =
            types.into_iter().filter_map(|dtype| array.reinterpreted(dtype)).collect();
        tensors.into_iter()
    }
}
