//! Where a picture lies in the input: its scale, crop and padding.

use std::ops::Range;

use super::orientation::Orientation;
use super::{CropRounding, PadAlign, Region, Size};

/// Maps between the upright picture's pixels and the input's. In both, a pixel's centre is at .5.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// The upright picture.
    pub picture: Size,
    /// The part of it that is fed.
    pub region: Region,
    /// The source is that part as the model gets it. It is upright too, unless EXIF is ignored.
    pub upright_from_source: Orientation,
    /// The source after scaling.
    pub scaled: Size,
    /// The scaled source's corner in the input: negative where cropped, positive where padded.
    pub offset: [isize; 2],
    pub input: Size,
}

/// The part of a scaled picture that is wanted, so that the rest is never computed.
#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    pub scaled: Size,
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

impl Window {
    pub fn all_of(scaled: Size) -> Self {
        Self { scaled, columns: 0..scaled.width, rows: 0..scaled.height }
    }

    pub fn size(&self) -> Size {
        Size::new(self.columns.len(), self.rows.len())
    }
}

impl Placement {
    pub fn stretch(source: Size, input: Size) -> Self {
        let upright_from_source = Orientation::default();
        Self {
            picture: source,
            region: Region::all_of(source),
            upright_from_source,
            scaled: input,
            offset: [0, 0],
            input,
        }
    }

    /// Follows torchvision's `Resize` and `CenterCrop`, which round sizes down and offsets to even.
    pub fn crop(source: Size, input: Size, fraction: f64) -> Self {
        let cover = input.map(|side| (side as f64 / fraction) as usize);
        let scaled = if cover.width * source.height >= cover.height * source.width {
            Size::new(cover.width, cover.width * source.height / source.width)
        } else {
            Size::new(cover.height * source.width / source.height, cover.height)
        };
        Self::centre(source, scaled, input, CropRounding::Even)
    }

    /// Each side of `scaled` is cut where it is longer than the input's, and else padded.
    pub fn centre(source: Size, scaled: Size, input: Size, rounding: CropRounding) -> Self {
        let offset = [
            rounding.offset(scaled.width, input.width),
            rounding.offset(scaled.height, input.height),
        ];
        Self { scaled, offset, ..Self::stretch(source, input) }
    }

    /// `scaled` must fit inside `input`.
    pub fn pad(source: Size, scaled: Size, input: Size, align: PadAlign) -> Self {
        let spare = [input.width - scaled.width, input.height - scaled.height];
        let offset = match align {
            PadAlign::Center => spare.map(|spare| (spare / 2) as isize),
            PadAlign::TopLeft => [0, 0],
        };
        Self { scaled, offset, ..Self::stretch(source, input) }
    }

    /// Returns the same placement, of a source that `upright_from_source` would turn upright.
    #[must_use]
    pub fn unturned_by(self, upright_from_source: Orientation) -> Self {
        let picture = upright_from_source.turned(self.picture);
        Self { picture, region: Region::all_of(picture), upright_from_source, ..self }
    }

    /// Returns the same placement, of a source that is only a region of its picture.
    #[must_use]
    pub fn of_region(self, region: Region, picture: Size) -> Self {
        Self { picture, region, ..self }
    }

    /// Returns the source's corner in the whole picture, when that is turned as the source is.
    pub fn source_corner(&self) -> [f64; 2] {
        let [left, top, right, bottom] = self.region.xyxy();
        let [first, second] = [[left, top], [right, bottom]]
            .map(|corner| self.upright_from_source.source_point(corner, self.picture));
        [0, 1].map(|axis| first[axis].min(second[axis]))
    }

    pub fn source(&self) -> Size {
        self.upright_from_source.turned(self.region.size)
    }

    /// Returns the part of the scaled source that lands inside the input.
    pub fn window(&self) -> Window {
        let span = |offset: isize, scaled: usize, input: usize| {
            let start = (-offset).max(0) as usize;
            start..scaled.min(start + input)
        };
        Window {
            scaled: self.scaled,
            columns: span(self.offset[0], self.scaled.width, self.input.width),
            rows: span(self.offset[1], self.scaled.height, self.input.height),
        }
    }

    /// Whether a crop or a region keeps a part of the picture from the model.
    pub fn leaves_some_out(&self) -> bool {
        self.window().size() != self.scaled || self.region.size != self.picture
    }

    /// Returns where [`Self::window`] starts in the input.
    pub fn corner(&self) -> [usize; 2] {
        self.offset.map(|offset| offset.max(0) as usize)
    }

    /// Returns the input's pixels for each source pixel, across and down.
    pub fn scale(&self) -> [f64; 2] {
        let scaled = self.scaled.to_f64();
        let source = self.source().to_f64();
        [scaled[0] / source[0], scaled[1] / source[1]]
    }

    pub fn input_from_source(&self, point: [f64; 2]) -> [f64; 2] {
        let scale = self.scale();
        [0, 1].map(|i| point[i] * scale[i] + self.offset[i] as f64)
    }

    pub fn input_from_picture(&self, point: [f64; 2]) -> [f64; 2] {
        let in_region = [0, 1].map(|i| point[i] - self.region.corner[i] as f64);
        self.input_from_source(self.upright_from_source.source_point(in_region, self.region.size))
    }

    pub fn picture_from_input(&self, point: [f64; 2]) -> [f64; 2] {
        let scale = self.scale();
        let in_source = [0, 1].map(|i| (point[i] - self.offset[i] as f64) / scale[i]);
        let in_region = self.upright_from_source.inverse().source_point(in_source, self.source());
        [0, 1].map(|i| in_region[i] + self.region.corner[i] as f64)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn crop_rounds_as_torchvision_does() {
        let crop = |width, height, fraction| {
            let placement =
                Placement::crop(Size::new(width, height), Size::new(224, 224), fraction);
            (placement.scaled, placement.offset)
        };
        // int(256 * 451 / 300) = 384; int(235 * 451 / 300) = 353, round(64.5) = 64, round(5.5) = 6.
        assert_eq!(crop(451, 300, 0.875), (Size::new(384, 256), [-80, -16]));
        assert_eq!(crop(451, 300, 0.95), (Size::new(353, 235), [-64, -6]));
        assert_eq!(crop(300, 451, 1.0), (Size::new(224, 336), [0, -56]));
    }

    #[test]
    fn an_odd_pixel_of_padding_goes_below() {
        let scaled = Size::new(416, 277);
        let input = Size::new(416, 416);
        assert_eq!(
            Placement::pad(Size::new(600, 400), scaled, input, PadAlign::Center).offset,
            [0, 69]
        );
    }

    proptest! {
        #![proptest_config(crate::util::seeded())]

        #[test]
        fn a_crop_fills_the_input_and_points_map_back(
            sides in prop::array::uniform4(1..3000_usize),
            fraction in 0.01..=1.0,
            exif_tag in 1..=8_u8,
        ) {
            let source = Size::new(sides[0], sides[1]);
            let input = Size::new(sides[2], sides[3]);
            let placement = Placement::crop(source, input, fraction)
                .unturned_by(Orientation::from_exif(exif_tag));
            prop_assert_eq!(placement.window().size(), input);
            let [x, y] = placement.picture_from_input(placement.input_from_picture([0.25, 0.75]));
            prop_assert!((x - 0.25).abs() < 1e-6 && (y - 0.75).abs() < 1e-6);
        }
    }
}
