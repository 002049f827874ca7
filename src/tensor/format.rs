//! TensorRT's memory formats: the same values, with channels grouped and padded for the GPU.

use super::Tensor;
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

    /// Where each element is in packed memory, in row-major order.
    fn offsets(&self) -> impl Iterator<Item = usize> {
        (0..self.items * self.channels).flat_map(move |plane| {
            let (item, channel) = (plane / self.channels, plane % self.channels);
            let group = item * self.groups() + channel / self.lanes;
            let start = group * self.cells * self.lanes + channel % self.lanes;
            (0..self.cells).map(move |cell| start + cell * self.lanes)
        })
    }
}

impl MemoryFormat {
    /// How many axes follow the channels, the channels in a vector, and whether all go in one.
    fn rule(self) -> Option<(usize, usize, bool)> {
        Some(match self {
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
        })
    }

    /// The axis that is grouped, unless none is.
    pub fn channel_axis(self, rank: usize) -> Option<usize> {
        rank.checked_sub(self.rule()?.0 + 1)
    }

    /// The shape that memory is row-major in: with groups for channels, and the lanes last.
    pub fn memory_shape(self, shape: &[usize]) -> Vec<usize> {
        self.split_channels(shape, shape, |_, packing| [packing.groups(), packing.lanes])
    }

    /// An index into [`Self::memory_shape`].
    pub fn memory_index(self, shape: &[usize], index: &[usize]) -> Vec<usize> {
        self.split_channels(shape, index, |channel, packing| {
            [channel / packing.lanes, channel % packing.lanes]
        })
    }

    fn split_channels(
        self,
        shape: &[usize],
        axes: &[usize],
        split: fn(usize, &Packing) -> [usize; 2],
    ) -> Vec<usize> {
        let mut axes = axes.to_vec();
        if let Some((axis, packing)) = self.channel_axis(shape.len()).zip(self.packing(shape)) {
            let [group, lane] = split(axes[axis], &packing);
            axes[axis] = group;
            axes.push(lane);
        }
        axes
    }

    fn packing(self, shape: &[usize]) -> Option<Packing> {
        let (spatial_axes, vector, channels_last) = self.rule()?;
        let (outer, spatial) = shape.split_at(shape.len().saturating_sub(spatial_axes));
        let (&channels, items) = outer.split_last().unwrap_or((&1, &[]));
        Some(Packing {
            items: items.iter().product(),
            channels,
            cells: spatial.iter().product(),
            lanes: if channels_last { channels.next_multiple_of(vector) } else { vector },
        })
    }

    /// Elements in memory, padding included.
    pub fn padded_len(self, shape: &[usize]) -> usize {
        match self.packing(shape) {
            Some(packing) => packing.items * packing.groups() * packing.cells * packing.lanes,
            None => shape.iter().fold(1, |len, &axis| axis.saturating_mul(len)),
        }
    }

    /// Fills `packed`, which holds [`Self::padded_len`] elements. Padding becomes zero.
    pub fn pack(self, tensor: &Tensor, packed: &mut [u8]) {
        let Some(packing) = self.packing(tensor.shape()) else {
            return copy_on_all_cores(packed, tensor.bytes());
        };
        let size = tensor.dtype().size();
        packed.fill(0);
        for (element, offset) in tensor.bytes().chunks_exact(size).zip(packing.offsets()) {
            packed[offset * size..][..size].copy_from_slice(element);
        }
    }

    pub fn unpack(self, packed: &[u8], tensor: &mut Tensor) {
        let Some(packing) = self.packing(tensor.shape()) else {
            return copy_on_all_cores(tensor.bytes_mut(), packed);
        };
        let size = tensor.dtype().size();
        for (element, offset) in tensor.bytes_mut().chunks_exact_mut(size).zip(packing.offsets()) {
            element.copy_from_slice(&packed[offset * size..][..size]);
        }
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
            let mut unpacked = Tensor::zeros(tensor.dtype(), tensor.shape().to_vec()).unwrap();
            format.unpack(bytemuck::cast_slice(&packed), &mut unpacked);
            prop_assert_eq!(unpacked, tensor);
        }
    }
}
