//! Finding the other outputs that belong to a table of whole boxes.

use super::survey::{are_probabilities, stats_of};
use crate::postprocess::output::Output;
use crate::postprocess::samples::Samples;
use crate::postprocess::tasks::detections::BoxAxes;
use crate::postprocess::tasks::detections::rows::{Part, Prototypes, Sources, sides};
use crate::tensor::{Grid, Layout, Named, Stats};

/// An output with more values than this for each box holds no keypoints or coefficients.
const MOST_EXTRAS: usize = 512;

/// Which outputs the rows were joined from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    OneOutput,
    /// One has the boxes, and another a score for each class. Those end at a column.
    WithScores {
        end: usize,
        has_objectness: bool,
    },
    /// They hold boxes, scores and class numbers, and perhaps how many rows are in use.
    WithClasses {
        has_float_count: bool,
    },
}

/// Another output with some values for each box.
struct Sibling {
    part: Part,
    is_float: bool,
    is_whole: bool,
    stats: Stats,
}

/// The sample with the most rows, since a list of none or one does not show its axes.
pub fn fullest<'s, 'a>(samples: &'s Samples<'a>) -> &'s Output<'a> {
    samples.iter().max_by_key(|output| output.values.len()).unwrap_or(samples.first())
}

/// The box comes first, then its scores, then any extra values.
pub fn table(samples: &Samples, axes: BoxAxes) -> Option<(Sources, Origin)> {
    let output = fullest(samples);
    let is_transposed = axes == BoxAxes::Columns;
    let [first, last] = sides(output.tensor())?;
    let [rows, width] = if is_transposed { [last, first] } else { [first, last] };
    if width < 4 {
        return None;
    }
    let mut parts = vec![Part::new(output.name(), width, is_transposed)];
    let mut siblings = siblings(samples, rows, is_transposed);
    let is_count = |other: &&Named| rows > 1 && other.tensor.len() == 1;
    let mut count = output.all.iter().find(is_count);

    // MMDetection gives each box its score, and the class numbers apart.
    let origin = if width <= 5 && take_lists(&mut siblings, &mut parts) {
        let has_float_count = count.is_some_and(|count| count.tensor.dtype().is_float());
        Origin::WithClasses { has_float_count }
    } else {
        count = count.filter(|count| width > 4 && !count.tensor.dtype().is_float());
        if width == 4 { take_scores(&mut siblings, &mut parts)? } else { Origin::OneOutput }
    };
    if origin != Origin::OneOutput {
        let may_be_drawn = |other: &Sibling| other.is_float && other.part.width <= MOST_EXTRAS;
        let extras = take(&mut siblings, |other| may_be_drawn(other).then_some(other.part.width));
        parts.extend(extras);
    }
    let mut sources = Sources {
        blocks: vec![parts],
        count: count.map(|count| count.name.clone()),
        prototypes: None,
        unused_width: siblings.iter().filter(|_| rows > 1).map(|other| other.part.width).sum(),
    };
    sources.prototypes = prototypes(output, &sources);
    Some((sources, origin))
}

/// Another output with a few fine maps that have the input's proportions.
pub fn prototypes(output: &Output, sources: &Sources) -> Option<Prototypes> {
    let input = output.input_size();
    let covers = |grid: &Grid| {
        let stride = input.width.div_ceil(grid.width);
        (4..=64).contains(&grid.channels)
            && stride <= 8
            && grid.height.abs_diff(input.height.div_ceil(stride)) <= 1
    };
    let others = output.all.iter().filter(|other| !sources.include(&other.name));
    others.filter(|other| other.tensor.shape().len() == 4).find_map(|Named { name, tensor }| {
        let grids = [Layout::Nchw, Layout::Nhwc].map(|layout| Grid::of(tensor.shape(), layout));
        let grid = grids.into_iter().flatten().find(covers)?;
        Some(Prototypes { name: name.clone(), layout: grid.layout, count: grid.channels })
    })
}

fn siblings(samples: &Samples, rows: usize, boxes_are_transposed: bool) -> Vec<Sibling> {
    let output = fullest(samples);
    let sibling = |(position, Named { name, tensor }): (usize, &Named)| {
        let shape = tensor.shape();
        let is_rows = |&axis: &usize| axis == rows;
        let axis = if boxes_are_transposed {
            shape.iter().rposition(is_rows)?
        } else {
            shape.iter().position(is_rows)?
        };
        let [before, after] =
            [&shape[..axis], &shape[axis + 1..]].map(|axes| axes.iter().product::<usize>());
        let is_whole = |output: &Output| {
            output.all[position].tensor.to_f32().iter().all(|value| value.fract() == 0.0)
        };
        (position != output.position && before.min(after) == 1).then(|| Sibling {
            part: Part::new(name, before * after, before > 1),
            is_float: tensor.dtype().is_float(),
            is_whole: samples.iter().all(is_whole),
            stats: stats_of(samples, position),
        })
    };
    output.all.iter().enumerate().filter_map(sibling).collect()
}

/// Removes the sibling with the highest rank, of those that have one.
fn take<R: Ord>(siblings: &mut Vec<Sibling>, rank: impl Fn(&Sibling) -> Option<R>) -> Option<Part> {
    let ranked = siblings.iter().enumerate().filter_map(|(at, other)| Some((rank(other)?, at)));
    let (_, at) = ranked.max()?;
    Some(siblings.remove(at).part)
}

/// Adds a list of scores, unless the boxes have them, and a list of class numbers.
fn take_lists(siblings: &mut Vec<Sibling>, parts: &mut Vec<Part>) -> bool {
    let needs_scores = parts[0].width == 4;
    let lists = siblings.iter().filter(|other| other.part.width == 1);
    if lists.clone().count() <= needs_scores.into() || !lists.clone().any(|list| list.is_whole) {
        return false;
    }
    // With nothing found both lists are all zeros, and then only a name can tell them apart. Of two
    // lists of whole numbers, the one that runs higher numbers the anchors.
    let classes = take(siblings, |list| {
        let is_score = list.part.name.contains("score");
        let lowness = std::cmp::Reverse(list.stats.max as usize);
        (list.part.width == 1 && list.is_whole).then_some((!list.is_float, !is_score, lowness))
    });
    if needs_scores {
        parts.extend(take(siblings, |list| {
            (list.part.width == 1).then_some((are_probabilities(list.stats), list.is_float))
        }));
    }
    parts.extend(classes);
    true
}

fn take_scores(siblings: &mut Vec<Sibling>, parts: &mut Vec<Part>) -> Option<Origin> {
    let classes = take(siblings, |other| Some((likeness_to_scores(other)?, other.part.width)))?;
    let objectness = take(siblings, |other| {
        (other.part.width == 1 && likeness_to_scores(other)? >= Likeness::Logits).then_some(())
    });
    let has_objectness = objectness.is_some();
    parts.extend(objectness);
    parts.push(classes);
    Some(Origin::WithScores { end: parts.iter().map(|part| part.width).sum(), has_objectness })
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Signed,
    InUnitRange,
    Logits,
    /// They are mostly low, or add up to 1.
    Probabilities,
}

fn likeness_to_scores(Sibling { part, is_float, stats, .. }: &Sibling) -> Option<Likeness> {
    if !is_float {
        return None;
    }
    let adds_up = (stats.mean * part.width as f32 - 1.0).abs() < 0.01;
    match are_probabilities(*stats) {
        true if stats.mean < 0.2 || adds_up => Some(Likeness::Probabilities),
        true => Some(Likeness::InUnitRange),
        false if stats.mean < -1.0 => Some(Likeness::Logits),
        false => (stats.min < 0.0).then_some(Likeness::Signed),
    }
}
