//! Copies that stopped short, went too far, or were written over.

use std::ops::Range;

use super::super::differences::is_unfilled;
use super::super::regression::{Regression, residual};
use super::super::search::{Found, Search};
use super::super::{Match, remainder};
use super::Case;
use crate::util::text;

/// A run of one value is taken for unwritten memory only if it is this share of the item, or more.
const SHORTEST_BLANK: usize = 64;
/// So few values say nothing by how they follow the picture.
const FEW: usize = 256;

/// A file that ends too soon, or has more after the picture.
pub fn wrong_length(case: &Case) -> Option<Found> {
    let wanted = case.intended().len();
    let found = case.confirm(&resized(case.values, wanted))?;
    let [own, all] = [case.values.len(), wanted].map(text::grouped);
    Some(if case.values.len() < wanted {
        found.with_slip(
            "incomplete",
            format!("It holds only the first {own} of {all} values. {}", copy_advice(case)),
        )
    } else {
        found.with_slip(
            "size",
            format!("It holds {own} values, and the picture is only the first {all}."),
        )
    })
}

/// A picture at its own size, of which as much was copied as the input takes.
pub fn never_resized(case: &Case) -> Option<Found> {
    let size = case.intent.picture.size();
    if size == case.intent.size() {
        return None;
    }
    let values = resized(case.item(), size.pixels() * case.intent.recipe.channels.count());
    let found = Search::new(&values, case.intent, case.stored).at_size(size)?;
    (found.matched == Match::Exact).then_some(found)
}

/// One stretch of memory that holds something else than the picture.
pub fn partly_written(case: &Case) -> Option<Found> {
    [longest_blank(case.item()), foreign_stretch(case)].into_iter().flatten().find_map(|stretch| {
        let mut rest = case.item().to_vec();
        rest[stretch.clone()].fill(f32::NAN);
        Some(case.confirm(&rest)?.with_slip("incomplete", describe(case, stretch)))
    })
}

fn resized(values: &[f32], length: usize) -> Vec<f32> {
    values.iter().copied().chain(std::iter::repeat(f32::NAN)).take(length).collect()
}

fn longest_blank(values: &[f32]) -> Option<Range<usize>> {
    let mut start = 0;
    let runs = values.chunk_by(|a, b| a == b).map(|run| {
        start += run.len();
        start - run.len()..start
    });
    runs.max_by_key(Range::len).filter(|run| run.len() * SHORTEST_BLANK >= values.len())
}

/// The stretch that holds all the differences from the intended tensor, if it is not of the
/// picture.
fn foreign_stretch(case: &Case) -> Option<Range<usize>> {
    let (own, meant) = (case.item(), case.intended());
    let rounding = remainder::rounding_of(&case.intended);
    let differs = |&at: &usize| (own[at] - meant[at]).abs() > rounding;
    let stretch = (0..own.len()).find(differs)?..(0..own.len()).rfind(differs)? + 1;

    let grid = case.intended.grid;
    let mut lines = vec![Regression::default(); grid.channels];
    for at in stretch.clone() {
        lines[at / grid.offset(0, 1) % grid.channels].add(meant[at], own[at]);
    }
    let is_dense = 2 * stretch.clone().filter(differs).count() > stretch.len();
    let leaves_enough = 16 * stretch.len() <= 15 * own.len();
    (is_dense && leaves_enough && (stretch.len() <= FEW || residual(&lines) > 0.5))
        .then_some(stretch)
}

fn describe(case: &Case, stretch: Range<usize>) -> String {
    let values = case.item();
    let length = values.len();
    let size = case.stored.dtype.size();
    let [start, last, count, all] =
        [stretch.start, stretch.end - 1, stretch.len(), length].map(text::grouped);
    // The ends of a stretch are known only to within the few values that agree by chance.
    let is_near = |at: usize, mark: usize| at.abs_diff(mark) <= length / 200;
    let is_tail = is_near(stretch.end, length) && stretch.len() > FEW;
    let is_blank = stretch.len() > 1 && is_unfilled(&values[stretch.clone()]);

    if is_tail && size > 1 && is_near(stretch.start, length / size) && is_blank {
        let share = match size {
            2 => "half",
            4 => "a quarter",
            _ => "an eighth",
        };
        return format!(
            "Only {share} was copied, as when elements are counted for bytes. {}",
            copy_advice(case)
        );
    }
    let place = match stretch.start {
        0 => format!("Only the first {count} of its {all} values differ"),
        _ if is_tail && is_near(stretch.start, length / 2) => "The second half differs".to_owned(),
        _ => format!("Only the values {start} to {last}, of {all}, differ"),
    };
    if is_blank {
        let value = text::value(values[stretch.start].into());
        format!("{place}: all are {value}, as if never written. {}", copy_advice(case))
    } else if stretch.len() <= FEW {
        format!(
            "{place}, as when a buffer is freed or reused. Keep it until the copy has finished."
        )
    } else {
        format!(
            "{place}. Those values do not follow the picture, like another picture's or old \
             memory. Wait for the stream before you fill the buffer again."
        )
    }
}

fn copy_advice(case: &Case) -> String {
    let dtype = case.stored.dtype;
    let bytes = text::grouped(case.intended().len() * dtype.size());
    format!("Copy {bytes} bytes: the values times {} for {dtype}.", dtype.size())
}
