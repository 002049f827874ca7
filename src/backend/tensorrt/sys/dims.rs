//! TensorRT's `Dims`, whose sizes are 32 bits wide in TensorRT 8 and 64 bits wide since.

use std::ptr;

use super::Abi;

const MAX_RANK: usize = 8;

/// Stands for the `Dims` of whichever release is loaded. It has no values, so a method that
/// returns one can be called only through [`Handle::call_for_dims`](super::Handle::call_for_dims).
pub enum Dims {}

/// TensorRT 8's `Dims`, which some of its methods take by value.
pub type Dims32 = DimsOf<i32>;
pub(super) type Dims64 = DimsOf<i64>;

#[repr(C)]
pub struct DimsOf<T> {
    rank: i32,
    sizes: [T; MAX_RANK],
}

impl<T: Copy + Into<i64>> DimsOf<T> {
    fn new(shape: &[usize], convert: fn(usize) -> T) -> Self {
        let sizes = std::array::from_fn(|axis| convert(shape.get(axis).copied().unwrap_or(0)));
        Self { rank: shape.len().min(MAX_RANK) as i32, sizes }
    }

    /// Returns `None` for TensorRT's "no such shape", whose rank is −1.
    pub(super) fn sizes(&self) -> Option<Vec<i64>> {
        let rank = usize::try_from(self.rank).ok()?;
        Some(self.sizes.get(..rank)?.iter().map(|&size| size.into()).collect())
    }
}

impl Dims32 {
    pub fn of(shape: &[usize]) -> Self {
        Self::new(shape, |size| size as i32)
    }
}

impl Abi {
    /// Gives `call` a `Dims const&` of this release's width, which is valid until `call` returns.
    pub fn with_dims<R>(self, shape: &[usize], call: impl FnOnce(*const Dims) -> R) -> R {
        if self.has_32_bit_dims() {
            call(ptr::from_ref(&Dims32::of(shape)).cast())
        } else {
            call(ptr::from_ref(&Dims64::new(shape, |size| size as i64)).cast())
        }
    }

    /// # Safety
    /// `dims` is a `Dims const&` from this release.
    pub unsafe fn read_dims(self, dims: *const Dims) -> Option<Vec<i64>> {
        // SAFETY: the caller promises a valid reference, and it is read at this release's width.
        unsafe {
            if self.has_32_bit_dims() {
                (*dims.cast::<Dims32>()).sizes()
            } else {
                (*dims.cast::<Dims64>()).sizes()
            }
        }
    }
}

/// Returns `None` if any size is still unknown, which TensorRT marks with −1.
pub fn known_shape(sizes: Vec<i64>) -> Option<Vec<usize>> {
    sizes.into_iter().map(|size| usize::try_from(size).ok()).collect()
}
