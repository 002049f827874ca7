use ndarray::{ArrayView3, Axis};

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
    /// Returns the orientation that turns a stored picture with this tag upright.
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

    /// Returns where a point of the result, whose size is `size`, lies in the source.
    pub fn source_point(self, point: [f64; 2], size: Size) -> [f64; 2] {
        let size = size.to_f64();
        self.swapped([0, 1].map(|i| if self.mirror[i] { size[i] - point[i] } else { point[i] }))
    }

    /// Turns a view whose axes are rows, columns and channels. No pixel is copied.
    pub fn turn_view<T>(self, mut pixels: ArrayView3<'_, T>) -> ArrayView3<'_, T> {
        let [mirrors_x, mirrors_y] = self.mirror;
        if self.transpose {
            pixels.swap_axes(0, 1);
        }
        if mirrors_y {
            pixels.invert_axis(Axis(0));
        }
        if mirrors_x {
            pixels.invert_axis(Axis(1));
        }
        pixels
    }

    fn swapped<T>(self, [x, y]: [T; 2]) -> [T; 2] {
        if self.transpose { [y, x] } else { [x, y] }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array3;

    use super::*;

    #[test]
    fn a_turned_view_has_each_pixel_from_its_source_point() {
        let centres =
            Array3::from_shape_fn([2, 3, 1], |(y, x, _)| [x, y].map(|at| at as f64 + 0.5));
        for tag in 1..=8 {
            let orientation = Orientation::from_exif(tag);
            let size = orientation.turned(Size::new(3, 2));
            let turned = orientation.turn_view(centres.view());
            assert_eq!(turned.dim(), (size.height, size.width, 1));
            for ((y, x, _), source) in turned.indexed_iter() {
                let centre = [x, y].map(|at| at as f64 + 0.5);
                assert_eq!(orientation.source_point(centre, size), *source, "tag {tag}");
            }
        }
    }
}
