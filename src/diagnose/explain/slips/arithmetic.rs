//! Normalization that went wrong in integers, or that met the wrong values.

use super::super::Difference;
use super::super::search::Found;
use super::Case;
use crate::preprocess::{Channels, Fitting, Gap, Pixels, Recipe, Resizer};
use crate::tensor::{Grid, Layout};
use crate::util::choice::Choice;
use crate::util::text;

/// With fewer cells than this, any values are some function of their levels.
const FEWEST_CELLS: usize = 2000;
/// A level's value is trusted if this many cells have that level.
const FEWEST_OF_A_LEVEL: usize = 3;
/// Another resizer's rounding may move a cell by this many levels.
const NEARBY_LEVELS: usize = 2;
/// A flat end of a curve that spans fewer levels than this may be rounding.
const SHORTEST_FLAT: f32 = 6.0;

/// Each channel's mean and std, applied as the other layout would have them.
pub fn cycling_constants(case: &Case) -> Option<Found> {
    let grid = case.intended.grid;
    let constants =
        case.intent.recipe.channel_constants(case.intent.picture.pixels.full_scale().into());
    if constants.iter().all(|own| *own == constants[0]) {
        return None;
    }
    let channel_at = |at: usize, layout| at / Grid { layout, ..grid }.offset(0, 1) % grid.channels;
    let mend = |(at, &value): (usize, &f32)| {
        let [applied, meant] =
            [grid.layout.other(), grid.layout].map(|layout| constants[channel_at(at, layout)]);
        ((f64::from(value) * applied[1] + applied[0] - meant[0]) / meant[1]) as f32
    };
    let found = case.confirm(&Vec::from_iter(case.item().iter().enumerate().map(mend)))?;
    let message = match grid.layout {
        Layout::Nchw => {
            "The means and stds cycle along each row, as for HWC, but the values lie in planes. \
             Normalize before the transpose."
        }
        Layout::Nhwc => {
            "Each third of the values got one mean and std, as for CHW, but the channels are \
             interleaved. Normalize along the last axis."
        }
    };
    Some(found.with_slip("normalize", message))
}

/// Values that follow their levels, but not along a straight line.
pub fn bent_levels(case: &Case) -> Option<Found> {
    let intended = case.intent.recipe;
    let orders = match intended.channels {
        Channels::Rgb => vec![Channels::Rgb, Channels::Bgr],
        Channels::Bgr => vec![Channels::Bgr, Channels::Rgb],
        other => vec![other],
    };
    let others = Resizer::ALL.iter().filter(|own| **own != intended.resizer);
    for &resizer in [intended.resizer].iter().chain(others) {
        let recipe = Recipe { resizer, ..intended.clone() };
        let picture = case.intent.picture;
        let fitted = Fitting::new(picture, &recipe, case.intent.input).apply(picture).ok()?;
        let Pixels::U8(raster) = &*fitted.pixels else { return None };
        let visible = fitted.placement.window().size();
        let [left, top] = fitted.placement.corner();
        let cells = || {
            (0..visible.height).flat_map(|y| (0..visible.width).map(move |x| [left + x, top + y]))
        };
        if visible.pixels() < FEWEST_CELLS {
            return None;
        }
        for layout in [intended.layout, intended.layout.other()] {
            let planes = Grid { layout, ..case.intended.grid }.view(case.item());
            for &channels in &orders {
                let pairs = |channel: usize| {
                    let level = move |cell| raster.pixel(cell)[channels.source_of(channel)];
                    cells().map(move |cell @ [x, y]| (level(cell), planes[[channel, y, x]]))
                };
                let curve = |channel| Curve::through(pairs(channel));
                let Some(curves) = (0..channels.count()).map(curve).collect::<Option<Vec<_>>>()
                else {
                    continue;
                };
                let bends = curves.iter().map(Curve::bend).collect::<Option<Vec<_>>>()?;
                let (code, message) = bends.iter().copied().find_map(Bend::describe)?;
                let recipe = Recipe { layout, channels, ..recipe };
                let mut found = case.confirm(case.intent.tensor_by(&recipe)?.tensor.values())?;
                // What was confirmed is the recipe's own tensor, so its error says nothing.
                let errors =
                    curves.iter().enumerate().map(|(channel, own)| own.error(pairs(channel)));
                found.max_error = errors.fold(0.0, f32::max).into();
                found.differences.extend(other_normalization(&curves, &bends, &recipe));
                return Some(found.with_slip(code, message));
            }
        }
    }
    None
}

/// A bend hides which constants were meant, but not that they are others than the recipe's.
fn other_normalization(curves: &[Curve], bends: &[Bend], recipe: &Recipe) -> Option<Difference> {
    let mut channels = curves.iter().zip(bends).zip(recipe.channel_constants(255.0));
    channels.find_map(|((curve, bend), [mean, std])| {
        let level_of = |value: f32| ((f64::from(value) * std + mean) * 255.0) as f32;
        let [level, value] = curve.stray_point(*bend, level_of)?;
        let intended = text::value((f64::from(level) / 255.0 - mean) / std);
        let message = format!(
            "The normalization differs too: level {level} became {}, where the recipe gives \
             {intended}. Once the rest is mended, explain the tensor again to have it named.",
            text::value(value.into())
        );
        Some(Difference::new("normalize", message))
    })
}

/// Each level of the picture with the value that it became, in rising order of the levels.
struct Curve(Vec<[f32; 2]>);

#[derive(Clone, Copy)]
enum Bend {
    Straight,
    /// The values jump back at this level.
    Wrapped(f32),
    /// The levels beyond this one have its value.
    Saturated {
        level: f32,
        side: &'static str,
    },
    Steps {
        count: usize,
        /// How many levels share a value.
        width: f32,
        are_whole: bool,
    },
}

impl Curve {
    /// `None` unless nearly every value is the one of its level, or of a level next to that.
    fn through(pairs: impl Iterator<Item = (u8, f32)>) -> Option<Self> {
        let mut by_level = vec![Vec::new(); 256];
        for (level, value) in pairs {
            by_level[usize::from(level)].push(value);
        }
        let median = |values: &mut Vec<f32>| {
            let middle = values.len() / 2;
            (values.len() >= FEWEST_OF_A_LEVEL)
                .then(|| *values.select_nth_unstable_by(middle, f32::total_cmp).1)
        };
        let medians = Vec::from_iter(by_level.iter_mut().map(median));
        let mut strays = 0;
        let mut all = 0;
        for (level, values) in
            by_level.iter().enumerate().filter(|(level, _)| medians[*level].is_some())
        {
            let nearby = level.saturating_sub(NEARBY_LEVELS)..=255.min(level + NEARBY_LEVELS);
            let around = || medians[nearby.clone()].iter().flatten().copied();
            let range = around().fold(f32::MAX, f32::min)..=around().fold(f32::MIN, f32::max);
            strays += values.iter().filter(|value| !range.contains(value)).count();
            all += values.len();
        }
        let point = |(level, value): (usize, &Option<f32>)| Some([level as f32, (*value)?]);
        let points = Vec::from_iter(medians.iter().enumerate().filter_map(point));
        (points.len() > 1 && strays * 500 <= all).then_some(Self(points))
    }

    /// The farthest that a value lies from the curve, at its own level or a nearby one.
    fn error(&self, pairs: impl Iterator<Item = (u8, f32)>) -> f32 {
        let error = |(level, value): (u8, f32)| {
            // A level that too few cells have is not on the curve.
            let at = self.0.binary_search_by(|point| point[0].total_cmp(&level.into())).ok()?;
            let nearby =
                self.0[at.saturating_sub(NEARBY_LEVELS)..].iter().take(2 * NEARBY_LEVELS + 1);
            nearby.map(|point| (value - point[1]).abs()).reduce(f32::min)
        };
        pairs.filter_map(error).fold(0.0, f32::max)
    }

    /// `None` for a curve of no known kind.
    fn bend(&self) -> Option<Bend> {
        let points = &self.0[..];
        let steps = Vec::from_iter(points.chunk_by(|a, b| a[1] == b[1]));
        let span = |points: &[[f32; 2]]| points[points.len() - 1][0] - points[0][0];
        if steps.len() == 1 || is_straight(points, Gap::ROUNDING) {
            return Some(Bend::Straight);
        }
        let width = span(points) / (steps.len() - 1) as f32;
        if width >= 4.0 && is_straight(points, 2.0 * width) {
            let are_whole = points.iter().all(|[_, value]| value.fract() == 0.0);
            return Some(Bend::Steps { count: steps.len(), width, are_whole });
        }

        let jump = |at: &usize| (points[*at][1] - points[at - 1][1]).abs();
        let cut = (1..points.len()).max_by(|a, b| jump(a).total_cmp(&jump(b)))?;
        let (below, above) = points.split_at(cut);
        let shifted = above.iter().map(|[level, value]| [level - 256.0, *value]);
        if is_straight(&Vec::from_iter(shifted.chain(below.iter().copied())), Gap::ROUNDING) {
            return Some(Bend::Wrapped(above[0][0]));
        }

        let (first, last) = (steps[0], steps[steps.len() - 1]);
        let middle = &points[first.len() - 1..=points.len() - last.len()];
        let saturated = if span(first) >= span(last) {
            Bend::Saturated { level: middle[0][0], side: "below" }
        } else {
            Bend::Saturated { level: last[0][0], side: "above" }
        };
        (span(first).max(span(last)) >= SHORTEST_FLAT && is_straight(middle, Gap::ROUNDING))
            .then_some(saturated)
    }

    /// The brightest point whose value stands for another level than its bend can account for.
    fn stray_point(&self, bend: Bend, level_of: impl Fn(f32) -> f32) -> Option<[f32; 2]> {
        let error = |&[level, value]: &[f32; 2]| (level_of(value) - level).abs();
        if let Bend::Steps { width, .. } = bend {
            return self.0.iter().copied().rfind(|point| error(point) > 2.0 * width);
        }
        // Saturated levels share one value, and wrapped ones are 256 off.
        let unsaturated = self.0.chunk_by(|a, b| a[1] == b[1]).filter(|run| run.len() == 1);
        unsaturated
            .map(|run| run[0])
            .rfind(|point| error(point).min((error(point) - 256.0).abs()) > Gap::ROUNDING)
    }
}

/// Whether each point is within so many levels of the line from the first to the last.
fn is_straight(points: &[[f32; 2]], within: f32) -> bool {
    let ([start, low], [end, high]) = (points[0], points[points.len() - 1]);
    let level_of = |value: f32| start + (value - low) / (high - low) * (end - start);
    points.iter().all(|&[level, value]| (level_of(value) - level).abs() <= within)
}

impl Bend {
    fn describe(self) -> Option<(&'static str, String)> {
        const IN_FLOAT: &str = "Convert the pixels to float32 first.";
        Some(match self {
            Self::Straight => return None,
            Self::Wrapped(level) => (
                "arithmetic",
                format!(
                    "The values wrap around at level {level}, as when {level} is subtracted in \
                     uint8. {IN_FLOAT}"
                ),
            ),
            Self::Saturated { level, side: side @ "below" } => (
                "arithmetic",
                format!(
                    "Every level {side} {level} has one value, as when {level} is subtracted in \
                     uint8 by OpenCV, which saturates. {IN_FLOAT}"
                ),
            ),
            Self::Saturated { level, side } => (
                "arithmetic",
                format!(
                    "Every level {side} {level} has one value, as when a sum saturates in 8 bits. \
                     {IN_FLOAT}"
                ),
            ),
            Self::Steps { count, are_whole: true, .. } if count <= 8 => (
                "arithmetic",
                format!(
                    "Only {count} whole numbers are left of the levels, as after a division or a \
                     cast in integers. {IN_FLOAT}"
                ),
            ),
            Self::Steps { count, .. } => (
                "dtype",
                format!(
                    "Only {count} levels are left of the picture's, so bits were lost on the way. \
                     {IN_FLOAT}"
                ),
            ),
        })
    }
}
