use super::Size;

/// One of the eight ways to turn and mirror a picture.
///
/// It says where a point comes *from*: mirror the point in the result, then perhaps swap its
/// coordinates, and that is its place in the source.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Orientation {
    mirror: [bool; 2],
    transpose: bool,
}

impl Orientation {
    /// What turns a stored picture with this tag upright.
    pub fn from_exif(tag: u8) -> Self {
        let mirror = [matches!(tag, 2 | 3 | 6 | 7), matches!(tag, 3 | 4 | 7 | 8)];
        Self { mirror, transpose: matches!(tag, 5..=8) }
    }

    #[must_use]
    pub fn inverse(self) -> Self {
        Self { mirror: self.swapped(self.mirror), ..self }
    }

    pub fn turned(self, size: Size) -> Size {
        let [width, height] = self.swapped([size.width, size.height]);
        Size::new(width, height)
    }

    /// Where a point of the result, whose size is `size`, lies in the source.
    pub fn source_point(self, point: [f64; 2], size: Size) -> [f64; 2] {
        let size = size.to_f64();
        self.swapped([0, 1].map(|i| if self.mirror[i] { size[i] - point[i] } else { point[i] }))
    }

    /// The same for a whole pixel.
    pub fn source_pixel(self, pixel: [usize; 2], size: Size) -> [usize; 2] {
        let last = [size.width - 1, size.height - 1];
        self.swapped([0, 1].map(|i| if self.mirror[i] { last[i] - pixel[i] } else { pixel[i] }))
    }

    fn swapped<T>(self, [x, y]: [T; 2]) -> [T; 2] {
        if self.transpose { [y, x] } else { [x, y] }
    }
}
