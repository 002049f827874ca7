//! A tensor that another program saved: as NumPy's arrays, or as bare bytes.

use std::path::{Path, PathBuf};

use super::{DType, Named, Tensor, npy};
use crate::error::{Error, ErrorKind, Result};
use crate::util::files;

const BARE_ENDINGS: [&str; 4] = ["bin", "raw", "dat", "tensor"];
/// What bare bytes are tried as, after the type that they should have.
const USUAL_TYPES: [DType; 6] =
    [DType::Float32, DType::Float16, DType::Uint8, DType::Float64, DType::Int32, DType::Int8];

#[derive(Debug)]
pub struct Saved {
    pub path: PathBuf,
    /// Never empty. Bare bytes are one flat array of uint8.
    pub arrays: Vec<Named>,
    pub is_bare: bool,
}

impl Saved {
    pub fn is_named_as_bare(path: &Path) -> bool {
        files::has_ending(path, &BARE_ENDINGS)
    }

    pub fn load(path: &Path) -> Result<Self> {
        let is_bare = !npy::is_meant(path);
        let arrays = if is_bare {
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
        Ok(Self { path: path.to_owned(), arrays, is_bare })
    }

    /// The array of this name, or else the largest.
    pub fn array(&self, name: &str) -> &Tensor {
        let best = self.arrays.iter().max_by_key(|array| (array.name == name, array.tensor.len()));
        &best.unwrap_or(&self.arrays[0]).tensor
    }

    /// What it may hold, likeliest first. Bare bytes are little-endian, and have no shape.
    pub fn readings(&self, name: &str, expected: DType) -> impl Iterator<Item = Tensor> {
        let array = self.array(name);
        let others = USUAL_TYPES.into_iter().filter(move |&dtype| dtype != expected);
        let types = std::iter::once(expected).chain(others).filter(|_| self.is_bare);
        let own = (!self.is_bare).then(|| array.clone());
        own.into_iter().chain(types.filter_map(|dtype| array.reinterpreted(dtype)))
    }
}
