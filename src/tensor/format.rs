//! TensorRT's memory formats: the same values, with channels grouped and padded for the GPU.

use ndarray::{ArrayView, ArrayViewMut, Axis, s};

use super::{DType, Tensor, with_element};
use crate::error::Result;
use crate::util::choice::choice;
use crate::util::copy_on_all_cores;

choice! {
    MemoryFormat {
        /// Row-major, in the order of the shape
        Linear = ("linear", "linear"),
        /// Planes of 2 channels each
        Chw2 = ("chw2", "CHW2"),
        /// Planes of 4 channels each
        Chw4 = ("chw4", "CHW4"),
        /// Planes of 16 channels each
        Chw16 = ("chw16", "CHW16"),
        /// Planes of 32 channels each
        Chw32 = ("chw32", "CHW32"),
        /// Volumes of 32 channels each
        Cdhw32 = ("cdhw32", "CDHW32"),
        /// Channels last, whatever the shape says
        Hwc = ("hwc", "HWC"),
        /// Channels last, padded to a multiple of 8
        Hwc8 = ("hwc8", "HWC8"),
        /// Channels last, padded to a multiple of 16
        Hwc16 = ("hwc16", "HWC16"),
        /// Channels last in a volume
        Dhwc = ("dhwc", "DHWC"),
        /// Channels last in a volume, padded to a multiple of 8
        Dhwc8 = ("dhwc8", "DHWC8"),
    }
}

/// Every format but linear is `[item][group][cell][lane]`, where channel = group × lanes + lane.
struct Packing {
    items: usize,
    channels: usize,
    cells: usize,
    lanes: usize,
}

impl Packing {
    fn groups(&self) -> usize {
        self.channels.div_ceil(self.lanes.max(1))
    }

    fn linear_shape(&self) -> [usize; 3] {
        [self.items, self.channels, self.cells]
    }

    fn packed_shape(&self) -> [usize; 4] {
        [self.items, self.groups(), self.cells, self.lanes]
    }

    fn group_and_lane(&self, channel: usize) -> [usize; 2] {
        [channel / self.lanes, channel % self.lanes]
    }

    /// Elements are moved as arrays of `SIZE` bytes, so that `packed` needs no alignment.
    fn pack<const SIZE: usize>(&self, linear: &[u8], packed: &mut [u8]) {
        let linear = ArrayView::from_shape(self.linear_shape(), linear.as_chunks::<SIZE>().0);
        let packed = ArrayViewMut::from_shape(self.packed_shape(), packed.as_chunks_mut().0);
        let mut packed = packed.expect("the buffer has room for the padded tensor");
        let linear = linear.expect("the packing was made from the tensor's shape");
        for (channel, plane) in linear.axis_iter(Axis(1)).enumerate() {
            let [group, lane] = self.group_and_lane(channel);
            packed.slice_mut(s![.., group, .., lane]).assign(&plane);
        }
    }

    fn unpack<const SIZE: usize>(&self, packed: &[u8], linear: &mut [u8]) {
        let packed = ArrayView::from_shape(self.packed_shape(), packed.as_chunks::<SIZE>().0);
        let linear = ArrayViewMut::from_shape(self.linear_shape(), linear.as_chunks_mut().0);
        let packed = packed.expect("the buffer holds the padded tensor");
        let mut linear = linear.expect("the packing was made from the tensor's shape");
        for (channel, mut plane) in linear.axis_iter_mut(Axis(1)).enumerate() {
            let [group, lane] = self.group_and_lane(channel);
            plane.assign(&packed.slice(s![.., group, .., lane]));
        }
    }
}

/// Says how a format groups channels, whatever the shape.
struct Vectorization {
    /// The number of axes that follow the channels.
    spatial_axes: usize,
    channels_per_vector: usize,
    /// Whether all of a cell's channels lie together, padded to whole vectors.
    is_channels_last: bool,
}

impl MemoryFormat {
    fn vectorization(self) -> Option<Vectorization> {
        let (spatial_axes, channels_per_vector, is_channels_last) = match self {
            Self::Linear => return None,
            Self::Chw2 => (2, 2, false),
            Self::Chw4 => (2, 4, false),
            Self::Chw16 => (2, 16, false),
            Self::Chw32 => (2, 32, false),
            Self::Cdhw32 => (3, 32, false),
            Self::Hwc => (2, 1, true),
            Self::Hwc8 => (2, 8, true),
            Self::Hwc16 => (2, 16, true),
            Self::Dhwc => (3, 1, true),
            Self::Dhwc8 => (3, 8, true),
        };
        Some(Vectorization { spatial_axes, channels_per_vector, is_channels_last })
    }

    /// Returns the axis that is grouped, if any is.
    pub fn channel_axis(self, rank: usize) -> Option<usize> {
        rank.checked_sub(self.vectorization()?.spatial_axes + 1)
    }

    /// Returns the shape that memory is row-major in. It has groups for channels, and lanes last.
    pub fn memory_shape(self, shape: &[usize]) -> Vec<usize> {
        self.split_channels(shape, shape, |packing, _| [packing.groups(), packing.lanes])
    }

    /// Turns an index into `shape` into an index into [`Self::memory_shape`].
    pub fn memory_index(self, shape: &[usize], index: &[usize]) -> Vec<usize> {
        self.split_channels(shape, index, Packing::group_and_lane)
    }

    fn split_channels(
        self,
        shape: &[usize],
        axes: &[usize],
        split: fn(&Packing, usize) -> [usize; 2],
    ) -> Vec<usize> {
        let mut axes = axes.to_vec();
        if let Some(axis) = self.channel_axis(shape.len())
            && let Some(packing) = self.packing(shape)
        {
            let [group, lane] = split(&packing, axes[axis]);
            axes[axis] = group;
            axes.push(lane);
        }
        axes
    }

    fn packing(self, shape: &[usize]) -> Option<Packing> {
        let Vectorization { spatial_axes, channels_per_vector, is_channels_last } =
            self.vectorization()?;
        let (outer, spatial) = shape.split_at(shape.len().saturating_sub(spatial_axes));
        let (&channels, items) = outer.split_last().unwrap_or((&1, &[]));
        let lanes = if is_channels_last {
            channels.next_multiple_of(channels_per_vector)
        } else {
            channels_per_vector
        };
        let items = items.iter().product();
        Some(Packing { items, channels, cells: spatial.iter().product(), lanes })
    }

    /// Returns the number of elements in memory, padding included.
    pub fn padded_len(self, shape: &[usize]) -> usize {
        match self.packing(shape) {
            Some(packing) => packing.packed_shape().iter().product(),
            None => shape.iter().fold(1, |len, &axis| axis.saturating_mul(len)),
        }
    }

    /// Fills `packed`, which holds [`Self::padded_len`] elements. Padding becomes zero.
    pub fn pack(self, tensor: &Tensor, packed: &mut [u8]) {
        let Some(packing) = self.packing(tensor.shape()) else {
            return copy_on_all_cores(packed, tensor.bytes());
        };
        packed.fill(0);
        with_element!(tensor.dtype(), T => {
            packing.pack::<{ size_of::<T>() }>(tensor.bytes(), packed);
        });
    }

    pub fn unpack(self, packed: &[u8], dtype: DType, shape: Vec<usize>) -> Result<Tensor> {
        let Some(packing) = self.packing(&shape) else {
            return Tensor::from_bytes(dtype, shape, packed);
        };
        let mut tensor = Tensor::zeros(dtype, shape)?;
        with_element!(dtype, T => {
            packing.unpack::<{ size_of::<T>() }>(packed, tensor.bytes_mut());
        });
        Ok(tensor)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::util::choice::Choice;

    fn counting(shape: Vec<usize>) -> Tensor {
        let values: Vec<u16> = (1..=shape.iter().product::<usize>() as u16).collect();
        Tensor::from_values(shape, &values).unwrap()
    }

    fn packed(format: MemoryFormat, tensor: &Tensor) -> Vec<u16> {
        let mut packed = vec![u16::MAX; format.padded_len(tensor.shape())];
        format.pack(tensor, bytemuck::cast_slice_mut(&mut packed));
        packed
    }

    #[test]
    fn three_channels_of_two_pixels_pack_as_documented() {
        let tensor = counting(vec![1, 3, 1, 2]);
        assert_eq!(packed(MemoryFormat::Hwc, &tensor), [1, 3, 5, 2, 4, 6]);
        assert_eq!(packed(MemoryFormat::Chw2, &tensor), [1, 3, 2, 4, 5, 0, 6, 0]);
        assert_eq!(packed(MemoryFormat::Chw4, &tensor), [1, 3, 5, 0, 2, 4, 6, 0]);
        let hwc8 = [1, 3, 5, 0, 0, 0, 0, 0, 2, 4, 6, 0, 0, 0, 0, 0];
        assert_eq!(packed(MemoryFormat::Hwc8, &tensor), hwc8);
        assert_eq!(packed(MemoryFormat::Dhwc8, &counting(vec![1, 3, 2, 1, 1])), hwc8);
    }

    proptest! {
        #![proptest_config(crate::util::seeded())]

        #[test]
        fn packing_loses_nothing_and_pads_with_zeros(
            format in prop::sample::select(MemoryFormat::ALL),
            shape in (0..3_usize, 0..40_usize, prop::collection::vec(1..5_usize, 0..4)),
        ) {
            let tensor = counting([vec![shape.0, shape.1], shape.2].concat());
            let packed = packed(format, &tensor);
            prop_assert_eq!(packed.iter().filter(|&&value| value != 0).count(), tensor.len());
            let shape = tensor.shape().to_vec();
            let unpacked = format.unpack(bytemuck::cast_slice(&packed), tensor.dtype(), shape);
            prop_assert_eq!(unpacked.unwrap(), tensor);
        }
    }
}
