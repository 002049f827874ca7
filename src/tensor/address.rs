//! Where each element of a tensor lies in memory. The arithmetic is spelled out, to be shown.

use super::{DType, MemoryFormat};
use crate::util::text;

#[derive(Clone, Debug, PartialEq)]
pub struct Addressing {
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub format: MemoryFormat,
}

impl Addressing {
    /// Returns the shape that memory is row-major in. For a linear tensor, that is its own.
    pub fn memory_shape(&self) -> Vec<usize> {
        self.format.memory_shape(&self.shape)
    }

    /// Returns the stride, in elements, of each axis of [`Self::memory_shape`].
    pub fn strides(&self) -> Vec<usize> {
        let shape = self.memory_shape();
        (0..shape.len()).map(|axis| shape[axis + 1..].iter().product()).collect()
    }

    /// The count includes padding.
    pub fn byte_count(&self) -> usize {
        self.format.padded_len(&self.shape) * self.dtype.size()
    }

    fn terms(&self, index: &[usize]) -> impl Iterator<Item = (usize, usize)> {
        self.format.memory_index(&self.shape, index).into_iter().zip(self.strides())
    }

    /// The offset is counted in elements.
    pub fn offset(&self, index: &[usize]) -> usize {
        self.terms(index).map(|(at, stride)| at * stride).sum()
    }

    /// Spells out an offset, as in `0×396,036 + 10×1,026 + 20×3 + 1 = 10,321`.
    pub fn formula(&self, index: &[usize]) -> String {
        let rank = self.memory_shape().len();
        let terms = self.terms(index).enumerate().map(|(axis, (at, stride))| {
            let [at, stride] = [at, stride].map(text::grouped);
            if axis + 1 == rank { at } else { format!("{at}×{stride}") }
        });
        format!("{} = {}", text::joined(terms, " + "), text::grouped(self.offset(index)))
    }

    /// Returns the position along `axis` of the element at a memory offset, or `None` for padding.
    pub fn position_at(&self, axis: usize, offset: usize) -> Option<usize> {
        let shape = self.memory_shape();
        let strides = self.strides();
        let along = |axis: usize| offset / strides[axis].max(1) % shape[axis].max(1);
        let mut position = along(axis);
        if self.format.channel_axis(self.shape.len()) == Some(axis) {
            let lane_axis = shape.len() - 1;
            position = position * shape[lane_axis] + along(lane_axis);
        }
        (position < self.shape[axis]).then_some(position)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(shape: &[usize], format: MemoryFormat) -> Addressing {
        Addressing { dtype: DType::Float16, shape: shape.to_vec(), format }
    }

    #[test]
    fn a_linear_offset_is_the_sum_of_index_times_stride() {
        let nhwc = of(&[1, 386, 342, 3], MemoryFormat::Linear);
        assert_eq!(nhwc.formula(&[0, 10, 20, 1]), "0×396,036 + 10×1,026 + 20×3 + 1 = 10,321");
        assert_eq!(nhwc.position_at(3, 10_321), Some(1));
    }

    /// The expected offsets follow the formulas in NvInferRuntime.h.
    #[test]
    fn packed_offsets_count_their_padding() {
        let chw2 = of(&[2, 3, 4, 5], MemoryFormat::Chw2);
        let hwc8 = of(&[2, 3, 4, 5], MemoryFormat::Hwc8);
        assert_eq!(chw2.offset(&[1, 2, 3, 4]), (((2 + 1) * 4 + 3) * 5 + 4) * 2);
        assert_eq!(hwc8.offset(&[1, 2, 3, 4]), ((4 + 3) * 5 + 4) * 8 + 2);
        assert_eq!([40, 41].map(|offset| chw2.position_at(1, offset)), [Some(2), None]);
        assert_eq!(hwc8.byte_count(), 2 * 4 * 5 * 8 * 2);
    }
}
