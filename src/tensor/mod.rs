//! Tensors: element types, memory formats, statistics and `.npy` files.

mod address;
mod dtype;
mod format;
mod gpu_plans;
mod grid;
pub mod npy;
mod saved;
mod stats;

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

pub use address::Addressing;
pub(crate) use dtype::with_element;
pub use dtype::{Bool, DType, Element};
pub use format::MemoryFormat;
pub use gpu_plans::{KeptInput, Resampling, taps_table};
pub use grid::{Grid, Layout};
use half::f16;
use half::slice::HalfFloatSliceExt;
use ndarray::{ArrayD, ArrayView, ArrayViewD, ArrayViewMut, ArrayViewMutD, Axis, CowArray, IxDyn};
use rayon::prelude::*;
pub use saved::Saved;
pub use stats::{Stats, histogram};

use crate::error::{Error, ErrorKind, Result};
use crate::util::{text, zeroed};

/// No tensor is larger, so an absurd shape is an error rather than an allocation.
const MAX_BYTES: usize = 8 << 30;
const WORDS_FOR_A_CORE: usize = 1 << 17;
/// The allocator would clear these on one core. Larger ones come cleared from the system.
const WORDS_ON_ALL_CORES: Range<usize> = 2 * WORDS_FOR_A_CORE..64 * WORDS_FOR_A_CORE;

/// A dense, row-major array whose element type is known at run time.
#[derive(Clone, PartialEq)]
pub struct Tensor {
    dtype: DType,
    shape: Vec<usize>,
    /// The bytes are held as whole words, so that they are aligned for every element type. Clones
    /// share them until one is changed.
    words: Arc<Vec<u64>>,
}

impl Tensor {
    pub fn zeros(dtype: DType, shape: Vec<usize>) -> Result<Self> {
        Self::made_by(dtype, shape, |count| {
            if !WORDS_ON_ALL_CORES.contains(&count) {
                return bytemuck::allocation::try_zeroed_vec(count).ok();
            }
            let mut words = Vec::new();
            words.try_reserve_exact(count).ok()?;
            words.par_extend(rayon::iter::repeat_n(0, count).with_min_len(WORDS_FOR_A_CORE));
            Some(words)
        })
    }

    /// Copies a tensor's bytes. Unlike filling [`Self::zeros`], this writes its memory only once.
    pub fn from_bytes(dtype: DType, shape: Vec<usize>, bytes: &[u8]) -> Result<Self> {
        if byte_count(dtype, &shape) != Some(bytes.len()) {
            return Err(Error::internal(format!(
                "{} bytes for {dtype} {}",
                bytes.len(),
                text::shape(&shape)
            )));
        }
        Self::made_by(dtype, shape, |count| {
            let (whole, rest) = bytes.as_chunks();
            let mut words = Vec::new();
            words.try_reserve_exact(count).ok()?;
            words.par_extend(
                whole
                    .par_iter()
                    .with_min_len(WORDS_FOR_A_CORE)
                    .map(|&word| u64::from_ne_bytes(word)),
            );
            words.resize(count, 0);
            bytemuck::cast_slice_mut(&mut words[whole.len()..])[..rest.len()].copy_from_slice(rest);
            Some(words)
        })
    }

    /// `allocate` gets the number of words, and returns `None` if there is no memory for them.
    fn made_by(
        dtype: DType,
        shape: Vec<usize>,
        allocate: impl FnOnce(usize) -> Option<Vec<u64>>,
    ) -> Result<Self> {
        let describe = || format!("A {dtype} tensor of {}", text::shape(&shape));
        let Some(bytes) = byte_count(dtype, &shape).filter(|&bytes| bytes <= MAX_BYTES) else {
            return Err(Error::new(
                ErrorKind::Memory,
                format!("{} is over the limit of {}.", describe(), text::bytes(MAX_BYTES)),
                "Use a smaller size or batch.",
            ));
        };
        let words =
            allocate(bytes.div_ceil(8)).ok_or_else(|| Error::out_of_memory(&describe(), bytes))?;
        Ok(Self { dtype, shape, words: Arc::new(words) })
    }

    pub fn from_values<T: Element>(shape: Vec<usize>, values: &[T]) -> Result<Self> {
        Self::from_bytes(T::DTYPE, shape, bytemuck::cast_slice(values))
    }

    /// Copies a view, whatever its strides, into a row-major tensor.
    pub fn from_view<T: Element>(view: ArrayViewD<T>) -> Result<Self> {
        let mut tensor = Self::zeros(T::DTYPE, view.shape().to_vec())?;
        tensor.view_mut().assign(&view);
        Ok(tensor)
    }

    /// Joins batches of one, of equal type and shape, into one batch.
    pub fn batch_of(items: &[&Self]) -> Result<Self> {
        let first = items.first().ok_or_else(|| Error::internal("an empty batch"))?;
        if items.len() == 1 {
            return Ok(Self::clone(first));
        }
        let mut batch = Self::zeros(first.dtype, [&[items.len()], &first.shape[1..]].concat())?;
        let slots = batch.bytes_mut().par_chunks_mut(first.bytes().len().max(1));
        slots.zip(items).for_each(|(slot, item)| slot.copy_from_slice(item.bytes()));
        Ok(batch)
    }

    /// Returns one item of a batch, as a batch of one.
    pub fn batch_item(&self, index: usize) -> Result<Self> {
        with_element!(self.dtype, T => {
            Self::from_view(self.view::<T>().slice_axis(Axis(0), (index..=index).into()))
        })
    }

    /// Reads the same bytes as a flat run of another type, if they make a whole number of elements.
    pub fn reinterpreted(&self, dtype: DType) -> Option<Self> {
        let length = self.bytes().len();
        length.is_multiple_of(dtype.size()).then(|| Self {
            dtype,
            shape: vec![length / dtype.size()],
            words: self.words.clone(),
        })
    }

    /// Reads a file as a flat tensor of bytes.
    pub fn of_file(path: &Path) -> Result<Self> {
        let unreadable = |error| Error::unreadable(path, &error);
        let mut file = File::open(path).map_err(unreadable)?;
        let length = file.metadata().map_err(unreadable)?.len() as usize;
        let mut tensor = Self::zeros(DType::Uint8, vec![length])?;
        file.read_exact(tensor.bytes_mut()).map_err(unreadable)?;
        Ok(tensor)
    }

    pub fn reshaped(self, shape: Vec<usize>) -> Result<Self> {
        if shape.iter().product::<usize>() != self.len() {
            return Err(Error::internal(format!("{self:?} reshaped to {}", text::shape(&shape))));
        }
        Ok(Self { shape, ..self })
    }

    /// Returns ‖self − reference‖ / ‖reference‖, or NaN if the shapes differ.
    pub fn distance_from(&self, reference: &Self) -> f64 {
        if self.shape != reference.shape {
            return f64::NAN;
        }
        let reference = reference.to_f64_array();
        let difference = self.to_f64_array() - &reference;
        let norm = |values: ArrayD<f64>| values.pow2().sum().sqrt();
        norm(difference) / norm(reference).max(f64::MIN_POSITIVE)
    }

    fn to_f64_array(&self) -> ArrayD<f64> {
        with_element!(self.dtype, T => self.view::<T>().mapv(Element::to_f64))
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len() * self.dtype.size()]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let length = self.len() * self.dtype.size();
        &mut bytemuck::cast_slice_mut(Arc::make_mut(&mut self.words).as_mut_slice())[..length]
    }

    /// Panics unless `T` is the tensor's element type.
    pub fn values<T: Element>(&self) -> &[T] {
        assert_eq!(T::DTYPE, self.dtype);
        bytemuck::cast_slice(self.bytes())
    }

    pub fn values_mut<T: Element>(&mut self) -> &mut [T] {
        assert_eq!(T::DTYPE, self.dtype);
        bytemuck::cast_slice_mut(self.bytes_mut())
    }

    /// Panics unless `T` is the tensor's element type.
    pub fn view<T: Element>(&self) -> ArrayViewD<'_, T> {
        ArrayView::from_shape(&*self.shape, self.values()).expect("the shape counts the elements")
    }

    pub fn view_mut<T: Element>(&mut self) -> ArrayViewMutD<'_, T> {
        let shape = IxDyn(&self.shape);
        ArrayViewMut::from_shape(shape, self.values_mut()).expect("the shape counts the elements")
    }

    /// Returns the values as float32 in the tensor's shape. It copies only those of another type.
    pub fn to_array(&self) -> CowArray<'_, f32, IxDyn> {
        match self.dtype {
            DType::Float32 => self.view::<f32>().into(),
            dtype => with_element!(dtype, T => {
                self.view::<T>().mapv(|value| value.to_f64() as f32).into()
            }),
        }
    }

    /// Returns each channel's value at one column and row of `grid`, which must cover the tensor.
    pub fn cell(&self, grid: Grid, [x, y]: [usize; 2]) -> Vec<f64> {
        with_element!(self.dtype, T => {
            let planes = grid.view(self.values::<T>());
            planes.slice(ndarray::s![.., y, x]).iter().map(|value| value.to_f64()).collect()
        })
    }

    /// Returns the element at a flat offset.
    pub fn get(&self, offset: usize) -> f64 {
        with_element!(self.dtype, T => self.values::<T>()[offset].to_f64())
    }

    pub fn to_f32(&self) -> Cow<'_, [f32]> {
        match self.dtype {
            DType::Float32 => Cow::Borrowed(self.values()),
            dtype => with_element!(dtype, T => {
                let mut floats = zeroed(self.len(), || format!("A float32 copy of {self:?}"));
                for (float, value) in floats.iter_mut().zip(self.values::<T>()) {
                    *float = value.to_f64() as f32;
                }
                Cow::Owned(floats)
            }),
        }
    }

    /// Converts the values to another type. Integers saturate, and floats overflow to infinity.
    pub fn cast(&self, dtype: DType) -> Result<Cow<'_, Self>> {
        if dtype == self.dtype {
            return Ok(Cow::Borrowed(self));
        }
        let mut cast = Self::zeros(dtype, self.shape.clone())?;
        match (self.dtype, dtype) {
            (DType::Float32, DType::Float16) => {
                cast.values_mut::<f16>().convert_from_f32_slice(self.values())
            }
            (DType::Float16, DType::Float32) => {
                self.values::<f16>().convert_to_f32_slice(cast.values_mut())
            }
            _ => with_element!(dtype, To => {
                for (offset, to) in cast.values_mut::<To>().iter_mut().enumerate() {
                    *to = To::from_f64(self.get(offset));
                }
            }),
        }
        Ok(Cow::Owned(cast))
    }

    pub fn into_type(self, dtype: DType) -> Result<Self> {
        if dtype == self.dtype { Ok(self) } else { self.cast(dtype).map(Cow::into_owned) }
    }

    /// Turns a flat offset into an index for each axis, as NumPy's `unravel_index` does.
    pub fn index_of(&self, mut offset: usize) -> Vec<usize> {
        let mut index = vec![0; self.shape.len()];
        for (position, size) in index.iter_mut().zip(&self.shape).rev() {
            *position = offset % size;
            offset /= size;
        }
        index
    }
}

/// Returns `None` if the count overflows.
pub fn byte_count(dtype: DType, shape: &[usize]) -> Option<usize> {
    // An empty tensor's other axes must fit too, because `ndarray` makes signed strides of them.
    let bytes =
        shape.iter().try_fold(dtype.size(), |bytes, &size| bytes.checked_mul(size.max(1)))?;
    isize::try_from(bytes).ok()?;
    Some(if shape.contains(&0) { 0 } else { bytes })
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.dtype, text::shape(&self.shape))
    }
}

/// A tensor and the input or output that it belongs to. Nothing is bound by position.
#[derive(Clone, Debug, PartialEq)]
pub struct Named {
    pub name: String,
    pub tensor: Tensor,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_splits_into_the_items_that_made_it() {
        let item = |values: [u8; 3]| Tensor::from_values(vec![1, 3], &values).unwrap();
        let first = item([1, 2, 3]);
        let second = item([4, 5, 6]);
        let batch = Tensor::batch_of(&[&first, &second]).unwrap();
        assert_eq!((batch.shape(), batch.bytes()), (&[2, 3][..], &[1, 2, 3, 4, 5, 6][..]));
        assert_eq!(batch.batch_item(1).unwrap(), second);
        assert_eq!(batch.index_of(5), [1, 2]);
    }

    #[test]
    fn a_batch_of_empty_items_joins_and_splits() {
        let item = Tensor::zeros(DType::Int64, vec![1, 0, 4]).unwrap();
        let batch = Tensor::batch_of(&[&item, &item]).unwrap();
        assert_eq!(batch.shape(), [2, 0, 4]);
        assert_eq!(batch.batch_item(1).unwrap(), item);
    }

    #[test]
    fn casts_round_and_saturate() {
        let tensor = Tensor::from_values(vec![4], &[-3.0_f32, 0.0, 1.6, 300.0]).unwrap();
        assert_eq!(tensor.cast(DType::Uint8).unwrap().bytes(), [0, 0, 2, 255]);
        assert_eq!(tensor.cast(DType::Bool).unwrap().bytes(), [1, 0, 1, 1]);
        assert_eq!(tensor.cast(DType::Int64).unwrap().values::<i64>(), [-3, 0, 2, 300]);
        assert_eq!(tensor.cast(DType::Float16).unwrap().bytes()[..2], [0x00, 0xc2]);
    }

    #[test]
    fn an_absurd_shape_is_refused_before_allocating() {
        for shape in [vec![usize::MAX, 2], vec![1, 3, 100_000, 100_000], vec![0, 1 << 61]] {
            let error = Tensor::zeros(DType::Float32, shape).unwrap_err();
            assert!(error.cause.contains("limit"), "{error}");
            assert_eq!(error.kind, ErrorKind::Memory);
        }
    }
}
