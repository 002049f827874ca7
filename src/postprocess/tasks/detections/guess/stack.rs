//! The ways in which a model's outputs could be rows for the cells of feature maps. Names and the
//! outputs' order play no part: counts give the strides, and values say which output is which.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::join;
use super::survey::{are_probabilities, stats_of};
use crate::postprocess::samples::Samples;
use crate::postprocess::tasks::detections::cells::{Level, STRIDE_SETS, map_at};
use crate::postprocess::tasks::detections::rows::{Part, Sources, sides};
use crate::postprocess::tasks::detections::{BoxAxes, BoxEdits, RowOrder};
use crate::preprocess::Size;
use crate::tensor::{Named, Stats};
use crate::util::choice::Choice;

pub const STRIDES: [usize; 6] = [4, 8, 16, 32, 64, 128];
const MOST_ROWS_PER_CELL: usize = 9;
/// Fewer rows than this are a list, and not a detector's anchors.
const FEWEST_ANCHORS: usize = 100;

pub struct Stack {
    /// Scores that have outputs of their own come first, then the box, then any extra values.
    pub sources: Sources,
    pub axes: BoxAxes,
    /// Empty if no usual strides fit.
    pub strides: Vec<usize>,
    pub rows_per_cell: Vec<usize>,
    pub order: RowOrder,
    pub roles: Roles,
}

/// What the first columns are.
#[derive(Clone, Copy)]
pub struct Roles {
    /// How many columns come from outputs that hold only scores.
    pub score_width: usize,
    pub has_objectness: bool,
    /// How many come from the output that holds the box.
    pub box_width: usize,
}

/// An output, as some channels at each of many places.
#[derive(Clone, Copy)]
struct Piece {
    position: usize,
    places: usize,
    channels: usize,
}

/// The outputs that hold the same thing at each stride.
struct Slot {
    pieces: Vec<Piece>,
    stats: Stats,
}

/// One way to match the places with cells.
struct Fit {
    strides: Vec<usize>,
    rows_per_cell: Vec<usize>,
    /// How many rows each place's channels are split into.
    split: usize,
}

/// The stacks that include the samples' output, the likeliest first. If the user `insists` on
/// boxes, there are some for which nothing speaks.
pub fn all(samples: &Samples, chosen: &BoxEdits, insists: bool) -> Vec<Stack> {
    let output = samples.first();
    let mut stacks = Vec::new();
    for &axes in BoxAxes::ALL.iter().filter(|&&axes| chosen.box_axes.is_none_or(|own| own == axes))
    {
        let Some(blocks) = blocks(output.all, output.position, axes) else { continue };
        let mut fits = fits(&blocks, chosen, insists, output.input_size());
        let is_table = |piece: &Piece| sides(&output.all[piece.position].tensor).is_some();
        let has_own_anchors = matches!(&blocks[..], [only]
            if only.len() > 1 && only[0].places >= FEWEST_ANCHORS && only.iter().all(is_table));
        if fits.is_empty() && (has_own_anchors || chosen.describe_cells()) {
            fits.push(Fit {
                strides: chosen.strides.clone().unwrap_or_default().0,
                rows_per_cell: chosen.rows_per_cell.clone().map_or(vec![1], |counts| counts.0),
                split: 1,
            });
        }
        if fits.is_empty() {
            continue;
        }
        let slots = slots(samples, blocks);
        for Fit { strides, rows_per_cell, split } in fits {
            let Some((mut sources, roles)) = arrange(output.all, &slots, axes, split) else {
                continue;
            };
            sources.prototypes = join::prototypes(output, &sources);
            let orders: &[_] = match (chosen.row_order, axes) {
                (Some(order), _) => &[order],
                (_, BoxAxes::Columns) if split > 1 => &[RowOrder::Anchors],
                _ if split > 1 || rows_per_cell == [1] => &[RowOrder::Cells],
                _ if roles.score_width > 0 => &[RowOrder::Cells, RowOrder::Anchors],
                _ => &[RowOrder::Anchors, RowOrder::Cells],
            };
            stacks.extend(orders.iter().map(|&order| Stack {
                sources: sources.clone(),
                axes,
                strides: strides.clone(),
                rows_per_cell: rows_per_cell.clone(),
                order,
                roles,
            }));
        }
    }
    stacks
}

fn piece(position: usize, shape: &[usize], axes: BoxAxes) -> Option<Piece> {
    let (channels, others) = match (shape, axes) {
        ([places] | [1, places], _) => (&1, std::slice::from_ref(places)),
        ([others @ .., channels], BoxAxes::Rows) => (channels, others),
        ([1, channels, others @ ..] | [channels, others @ ..], BoxAxes::Columns) => {
            (channels, others)
        }
        ([], _) => return None,
    };
    let places = others.iter().product();
    (places * channels > 0).then_some(Piece { position, places, channels: *channels })
}

/// The outputs with as many places as the one at `position`, and each other such group that has
/// the same channels. The group with the most places comes first.
fn blocks(outputs: &[Named], position: usize, axes: BoxAxes) -> Option<Vec<Vec<Piece>>> {
    let mut groups: BTreeMap<_, Vec<Piece>> = BTreeMap::new();
    for (position, Named { tensor, .. }) in outputs.iter().enumerate() {
        if let Some(piece) = piece(position, tensor.shape(), axes) {
            groups.entry(Reverse(piece.places)).or_default().push(piece);
        }
    }
    let channels = |group: &[Piece]| {
        let mut channels: Vec<_> = group.iter().map(|piece| piece.channels).collect();
        channels.sort_unstable();
        channels
    };
    let has_own = |group: &&Vec<Piece>| group.iter().any(|piece| piece.position == position);
    let own = channels(groups.values().find(has_own)?);
    Some(groups.into_values().filter(|group| channels(group) == own).collect())
}

fn fits(blocks: &[Vec<Piece>], chosen: &BoxEdits, insists: bool, input: Size) -> Vec<Fit> {
    let counts: Vec<Vec<usize>> = match &chosen.rows_per_cell {
        Some(counts) => vec![counts.0.clone()],
        None => (1..=MOST_ROWS_PER_CELL).map(|count| vec![count]).collect(),
    };
    let places: usize = blocks.iter().map(|block| block[0].places).sum();
    let mut fits = Vec::new();
    for rows_per_cell in counts {
        let each = rows_per_cell[0];
        let can_split = each > 1 && blocks[0].iter().all(|piece| piece.channels % each == 0);
        for split in [Some(1), can_split.then_some(each)].into_iter().flatten() {
            let stride_of = |block: &Vec<Piece>| {
                let rows_at = |&stride: &usize| map_at(stride, input).pixels() * each;
                STRIDES.into_iter().find(|stride| rows_at(stride) == block[0].places * split)
            };
            let mut options: Vec<Vec<usize>> = Vec::new();
            if let Some(strides) = &chosen.strides {
                options.push(strides.0.clone());
            } else if blocks.len() > 1 || insists {
                options.extend(blocks.iter().map(stride_of).collect::<Option<_>>());
            }
            if chosen.strides.is_none() && blocks.len() == 1 && split == 1 {
                options.extend(STRIDE_SETS.map(<[_]>::to_vec));
            }
            let is_exact = |strides: &Vec<usize>| {
                let levels = Level::list(strides, &rows_per_cell).unwrap_or_default();
                levels.iter().map(|level| level.rows(input)).sum::<usize>() == places * split
            };
            let fit = |strides| Fit { strides, rows_per_cell: rows_per_cell.clone(), split };
            fits.extend(options.into_iter().filter(is_exact).map(fit));
        }
    }
    // Channels that can be split into several sound rows hardly are so by chance.
    fits.sort_by_key(|fit| Reverse(fit.split));
    fits
}

/// Outputs of one stride that are equally wide are told apart by their values.
fn slots(samples: &Samples, blocks: Vec<Vec<Piece>>) -> Vec<Slot> {
    let mut slots: Vec<Slot> = Vec::new();
    for block in blocks {
        let with_stats = |piece: Piece| (piece, stats_of(samples, piece.position));
        let mut pieces: Vec<_> = block.into_iter().map(with_stats).collect();
        let key = |(piece, stats): &(Piece, Stats)| (piece.channels, are_probabilities(*stats));
        pieces.sort_by(|a, b| key(a).cmp(&key(b)).then(a.1.mean.total_cmp(&b.1.mean)));
        for (number, (piece, stats)) in pieces.into_iter().enumerate() {
            match slots.get_mut(number) {
                Some(slot) => {
                    slot.pieces.push(piece);
                    slot.stats = slot.stats.merged(stats);
                }
                None => slots.push(Slot { pieces: vec![piece], stats }),
            }
        }
    }
    slots
}

fn arrange(
    outputs: &[Named],
    slots: &[Slot],
    axes: BoxAxes,
    split: usize,
) -> Option<(Sources, Roles)> {
    let width = |slot: &Slot| slot.pieces[0].channels / split;
    // Most cells hold nothing, so the logits of scores lie far below zero.
    let holds_scores =
        |slot: &Slot| are_probabilities(slot.stats) || slot.stats.mean < -2.0 || width(slot) <= 2;
    let mut rest: Vec<&Slot> = slots.iter().collect();
    rest.sort_by_key(|slot| Reverse(width(slot)));
    let unlikeness_to_box = |&at: &usize| {
        let slot = rest[at];
        (are_probabilities(slot.stats), holds_scores(slot), width(slot) != 4, width(slot) % 4 != 0)
    };
    let wide_enough = (0..rest.len()).filter(|&at| width(rest[at]) >= 4);
    let boxes = rest.remove(wide_enough.min_by_key(unlikeness_to_box)?);
    let mut take = |is_wanted: &dyn Fn(&Slot) -> bool| {
        rest.iter().position(|slot| is_wanted(slot)).map(|at| rest.remove(at))
    };
    let classes = take(&holds_scores);
    // Some exports add the sum of the classes' scores, to sift the cells by.
    let is_sum_of = |slot: &Slot, classes: &Slot| {
        let sum = classes.stats.mean * width(classes) as f32;
        width(classes) > 1
            && are_probabilities(slot.stats)
            && (0.5 * sum..1.1 * sum).contains(&slot.stats.mean)
    };
    let sum =
        classes.and_then(|classes| take(&|slot| width(slot) == 1 && is_sum_of(slot, classes)));
    let objectness = take(&|slot| width(slot) == 1 && width(boxes) == 4 && sum.is_none());
    let extras = take(&|_| true);

    let joined: Vec<&Slot> =
        [objectness, classes, Some(boxes), extras].into_iter().flatten().collect();
    let part = |slot: &Slot, level: usize| {
        let is_transposed = axes == BoxAxes::Columns;
        let part =
            Part::new(&outputs[slot.pieces[level].position].name, width(slot), is_transposed);
        Part { tables: if is_transposed { split } else { 1 }, ..part }
    };
    let block = |level| joined.iter().map(|slot| part(slot, level)).collect();
    let sources = Sources {
        blocks: (0..boxes.pieces.len()).map(block).collect(),
        unused_width: rest.into_iter().map(width).sum(),
        ..Sources::default()
    };
    let roles = Roles {
        score_width: objectness.into_iter().chain(classes).map(width).sum(),
        has_objectness: objectness.is_some(),
        box_width: width(boxes),
    };
    Some((sources, roles))
}
