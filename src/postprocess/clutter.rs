//! Keeping a crowded scene readable, in the window and in saved pictures alike: which tags to show,
//! and how fine to draw lines and dots. Every length here is in the pixels that are drawn on.

use super::Overlay;

/// More tags than this are not read, however much room there is.
const MOST_TAGS: usize = 40;
/// Tags together cover no more of the view than this.
const MOST_COVERED: f32 = 0.15;
/// A shape counts as hidden when a tag covers more of it than this.
const HIDDEN_FROM: f32 = 0.2;
/// Among so few shapes, the best one has its tag even if that hides another.
const FEW_SHAPES: usize = 8;

/// An upright rectangle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: [f32; 2],
    pub max: [f32; 2],
}

impl Bounds {
    pub fn around(points: impl IntoIterator<Item = [f32; 2]>) -> Self {
        let nothing = Self { min: [f32::INFINITY; 2], max: [f32::NEG_INFINITY; 2] };
        points.into_iter().fold(nothing, |Self { min, max }, [x, y]| Self {
            min: [min[0].min(x), min[1].min(y)],
            max: [max[0].max(x), max[1].max(y)],
        })
    }

    pub fn area(self) -> f32 {
        self.overlap(self)
    }

    /// The rectangle moved down by so many times its height.
    fn lowered_by(self, heights: f32) -> Self {
        let by = heights * (self.max[1] - self.min[1]);
        Self { min: [self.min[0], self.min[1] + by], max: [self.max[0], self.max[1] + by] }
    }

    fn overlap(self, other: Self) -> f32 {
        let along = |axis: usize| {
            (self.max[axis].min(other.max[axis]) - self.min[axis].max(other.min[axis])).max(0.0)
        };
        along(0) * along(1)
    }
}

/// Chooses among `tags`, each with its row and its place. The best rows come first, and a tag
/// that would cover another tag or hide another row's shape moves down into its own, or else is
/// left out. Zooming in makes room.
pub fn legible_tags<T>(
    mut tags: Vec<(usize, Bounds, T)>,
    overlays: &[Overlay],
    drawn_at: impl Fn([f32; 2]) -> [f32; 2],
    view: Bounds,
) -> Vec<(Bounds, T)> {
    let shape = |overlay: &Overlay| match overlay {
        Overlay::Path { points, is_closed: true, row, .. } => {
            Some((*row, Bounds::around(points.iter().copied().map(&drawn_at))))
        }
        _ => None,
    };
    let shapes: Vec<_> = overlays.iter().filter_map(shape).collect();

    tags.sort_by_key(|(row, ..)| *row);
    let mut shown: Vec<(Bounds, T)> = Vec::new();
    let mut room = MOST_COVERED * view.area();
    for (row, place, tag) in tags {
        if shown.len() == MOST_TAGS || room <= 0.0 {
            break;
        }
        let is_free = |place: &Bounds| {
            let hides = |&(other_row, shape): &(usize, Bounds)| {
                other_row != row && place.overlap(shape) > HIDDEN_FROM * shape.area()
            };
            shown.iter().all(|(other, _)| place.overlap(*other) == 0.0) && !shapes.iter().any(hides)
        };
        let is_small_in_own_shape = |place: &Bounds| {
            let own = shapes.iter().find(|(own_row, _)| *own_row == row);
            own.is_some_and(|(_, own)| {
                place.overlap(*own) > 0.0 && place.area() < HIDDEN_FROM * own.area()
            })
        };
        let lower = [1.0, 2.0]
            .map(|lines| place.lowered_by(lines))
            .into_iter()
            .filter(is_small_in_own_shape);
        // With no tag of its own, the best shape would seem to have a neighbour's score.
        let if_best = (shown.is_empty() && shapes.len() <= FEW_SHAPES).then_some(place);
        if let Some(place) = [place].into_iter().chain(lower).find(is_free).or(if_best) {
            room -= place.area();
            shown.push((place, tag));
        }
    }
    shown
}

/// The width of a path's line, which is less than `usual` where that would fill a small polygon.
pub fn line_width(points: &[[f32; 2]], is_closed: bool, usual: f32) -> f32 {
    if !is_closed {
        return usual;
    }
    let sides = points.array_windows().map(|[from, to]| (to[0] - from[0]).hypot(to[1] - from[1]));
    (sides.fold(f32::INFINITY, f32::min) / 8.0).clamp(1.0, usual)
}

/// The radius of a scene's dots, which is less than `usual` where they lie close together.
pub fn dot_radius(overlays: &[Overlay], scale: f32, usual: f32) -> f32 {
    let dots = overlays.iter().filter_map(|overlay| match overlay {
        Overlay::Path { points, .. } if points.len() == 1 => Some(points[0]),
        _ => None,
    });
    let count = dots.clone().count();
    if count < 2 {
        return usual;
    }
    let Bounds { min, max } = Bounds::around(dots);
    let extent = (max[0] - min[0]).max(max[1] - min[1]) * scale;
    (extent / (count as f32).sqrt() / 8.0).max(1.0).min(usual)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rows that keep their tags, of boxes of 20×10 with these corners under tags of 60×16.
    fn tagged(corners: &[[f32; 2]], zoom: f32) -> Vec<usize> {
        let polygon = |(row, &[x, y]): (usize, &[f32; 2])| Overlay::Path {
            points: vec![[x, y], [x + 20.0, y], [x + 20.0, y + 10.0], [x, y + 10.0]],
            is_closed: true,
            colour: [0; 3],
            row,
        };
        let overlays: Vec<_> = corners.iter().enumerate().map(polygon).collect();
        let drawn_at = |point: [f32; 2]| point.map(|at| at * zoom);
        let tag = |(row, &corner)| {
            let [x, y] = drawn_at(corner);
            (row, Bounds::around([[x, y - 16.0], [x + 60.0, y]]), row)
        };
        let tags = corners.iter().enumerate().rev().map(tag).collect();
        let view = Bounds::around([[0.0; 2], [1000.0; 2]]);
        legible_tags(tags, &overlays, drawn_at, view).into_iter().map(|(_, row)| row).collect()
    }

    #[test]
    fn a_tag_gives_way_to_a_better_one_and_to_other_shapes_until_zooming_makes_room() {
        let corners = [[100.0, 100.0], [130.0, 100.0], [100.0, 116.0], [500.0, 500.0]];
        assert_eq!(tagged(&corners, 1.0), [0, 3]);
        assert_eq!(tagged(&corners, 4.0), [0, 1, 2, 3]);
    }
}
