//! Guessing the format of rows that are measured from cells or anchors. Each stack is tried with
//! each split of its columns and each form, and the one on which neighbouring rows agree wins.

use std::cmp::Reverse;

use super::agreement::{Agreement, Peaks};
use super::stack::{self, STRIDES, Stack};
use super::survey::{Survey, is_probability, is_real, share};
use super::{Guess, USUAL, Verdict, extras};
use crate::basis::Setting;
use crate::postprocess::samples::Samples;
use crate::postprocess::tasks::detections::cells::map_at;
use crate::postprocess::tasks::detections::reader::Reader;
use crate::postprocess::tasks::detections::{
    BoxDecoding, BoxEdits, BoxForm, BoxScores, BoxUnits, Cells, Counts,
};
use crate::postprocess::{DecodingEdits, View};
use crate::tensor::{Grid, Layout};
use crate::util::text;

/// No offset in strides and no logarithm of a size is this large.
const SMALL: f32 = 12.0;
const USUAL_BINS: [usize; 3] = [16, 8, 17];
const FEWEST_BINS: usize = 5;

const BY_HAND: &str = "Choose the boxes view, then a form, and give its strides or anchors \
                       (--box-form, --strides, --anchors).";

/// Where the box and the scores could be in a row.
#[derive(Clone, Copy)]
struct Split {
    box_column: usize,
    /// 1 for a box of four plain numbers.
    bins: usize,
    score_column: usize,
    other_columns: usize,
}

/// One stack with one split, in its best form.
struct Trial {
    decoding: BoxDecoding,
    /// Whether its columns hold what a detector's would, whatever the form.
    is_sound: bool,
    agreement: Agreement,
    /// Whether the values alone speak for the form.
    is_suited: bool,
    lacks_anchors: bool,
}

pub fn guess(samples: &Samples, edits: &DecodingEdits) -> Option<Guess> {
    let chosen = &edits.detections.boxes;
    let insists = chosen.describe_cells() || edits.common.view == Some(View::Boxes);
    let mut trials = Vec::new();
    for stack in stack::all(samples, chosen, insists) {
        // Strides that a table's rows happen to fit say nothing against its form.
        let is_whole_table = chosen.box_form.is_some() && stack.sources.blocks.len() == 1;
        if is_whole_table && !chosen.describe_cells() {
            continue;
        }
        let Some(survey) = Survey::new(samples, &stack.sources) else { continue };
        let splits = splits(&stack, &survey, chosen).into_iter();
        trials.extend(splits.map(|split| Trial::new(&stack, split, &survey, edits)));
    }
    let is_refuted = trials.iter().any(|trial| trial.is_sound && trial.agreement.refutes());
    let merit = |trial: &Trial| {
        let can_be_read = trial.decoding.columns().is_ok();
        Reverse((trial.is_sound, trial.agreement.lead(), trial.is_suited, can_be_read))
    };
    let mut best = trials.into_iter().min_by_key(merit).filter(|best| best.is_sound || insists)?;
    best.decoding.is_scattered = is_refuted && !best.agreement.confirms();
    best.decoding.is_open = !best.agreement.confirms();
    let survey = Survey::new(samples, &best.decoding.sources)?;
    extras::guess(&mut best.decoding, &survey, samples.first().hints);
    Some(Guess { verdict: best.verdict(), decoding: best.decoding })
}

fn splits(stack: &Stack, survey: &Survey, chosen: &BoxEdits) -> Vec<Split> {
    let width = survey.width();
    let stack::Roles { score_width, box_width, .. } = stack.roles;
    let after = |box_column: usize, bins: usize| {
        let other_columns = width.checked_sub(box_column + 4 * bins)?;
        Some(Split { box_column, bins, score_column: 0, other_columns })
    };
    let mut splits = Vec::new();
    if score_width > 0 {
        if box_width.is_multiple_of(4) && box_width >= 4 * FEWEST_BINS {
            splits.extend(after(score_width, box_width / 4));
        }
        // BlazeFace has its keypoints in the same output as its boxes.
        if box_width == 4 || stack.strides.is_empty() || chosen.describe_cells() {
            splits.extend(after(score_width, 1));
        }
    } else {
        // NanoDet has its scores first.
        let scores = match survey.end_of_probabilities(0..box_width) {
            0 => box_width.saturating_sub(4 * 8),
            end => end,
        };
        if scores > 0 && scores < box_width && (box_width - scores).is_multiple_of(4) {
            splits.extend(after(scores, (box_width - scores) / 4));
        }
        let coefficients = stack.sources.prototypes.as_ref().filter(|_| width == box_width);
        for bins in chosen.box_bins.into_iter().chain(USUAL_BINS).chain([1]) {
            let score_column = bins.saturating_mul(4);
            let end = match survey.end_of_probabilities(score_column..box_width) {
                end if end > score_column => end,
                _ => box_width.saturating_sub(coefficients.map_or(0, |masks| masks.count)),
            };
            if end > score_column || bins == 1 {
                splits.push(Split {
                    box_column: 0,
                    bins,
                    score_column,
                    other_columns: width - end,
                });
            }
        }
    }
    let suits_choice = |split: &Split| match chosen.box_form {
        Some(form) => (form == BoxForm::Bins) == (split.bins > 1),
        None => split.bins == 1 || stack.rows_per_cell == [1] && chosen.anchors.is_none(),
    };
    // A form that suits no split is still tried, so that the error can say why not.
    if chosen.box_form.is_none() || splits.iter().any(suits_choice) {
        splits.retain(suits_choice);
    }
    splits
}

impl Trial {
    fn new(stack: &Stack, split: Split, survey: &Survey, edits: &DecodingEdits) -> Self {
        let chosen = &edits.detections.boxes;
        let forms = forms(stack, split, chosen);
        let mut decoding = laid_out(stack, split, forms[0], edits);
        decoding.scores.reguess(scores(stack, &decoding, survey));
        decoding.guess_activation(survey);
        let is_sound = is_sound(stack, &decoding, survey);
        let mut trial = Self {
            decoding,
            is_sound,
            agreement: Agreement::default(),
            is_suited: false,
            lacks_anchors: false,
        };
        if is_sound {
            trial.choose_form(stack, &forms, survey);
            // Columns that lie far below zero are logits of scores, unless their boxes agree.
            let of_box = trial.decoding.columns().map_or(0..0, |columns| columns.of_box);
            trial.is_sound = survey.mean(of_box) > -2.0 || trial.agreement.confirms();
        }
        trial.decoding.guess_thresholds();
        trial
    }

    fn choose_form(&mut self, stack: &Stack, forms: &[BoxForm], survey: &Survey) {
        let decoding = &mut self.decoding;
        let peaks = Peaks::new(decoding, survey);
        let judge = |&form: &BoxForm| {
            let mut trial = decoding.clone();
            trial.form.chosen = Some(form);
            (form, peaks.agreement(&trial, survey), suits(stack, &trial, survey))
        };
        let mut judged: Vec<_> = forms.iter().map(judge).collect();
        judged.sort_by_key(|&(_, agreement, is_suited)| Reverse((agreement.lead(), is_suited)));
        let (form, agreement @ Agreement { agreeing, pairs }, is_suited) = judged[0];
        let others = judged[1..].iter().map(|(_, other, _)| other.agreeing).max();
        let rivals = others.map(|most| format!("; {most} in any other form")).unwrap_or_default();
        let counts = format!("{agreeing} of {pairs} pairs of neighbouring cells agree{rivals}.");
        decoding.form.reguess(match agreement.lead() {
            Some(_) => Setting::inferred(form, counts),
            None if agreement.refutes() => Setting::by_default(form, format!("Only {counts}")),
            None => Setting::by_default(form, "No neighbouring cells found one object."),
        });

        let form = decoding.form.value();
        let is_nanodet_plus = stack.roles.score_width == 0 && decoding.box_column.value() > 0;
        let is_centred = matches!(form, BoxForm::Ssd | BoxForm::SsdYFirst | BoxForm::Offsets)
            || form == BoxForm::Bins && !is_nanodet_plus;
        set_offset(decoding, Setting::by_default(if is_centred { 0.5 } else { 0.0 }, USUAL));
        let offset = decoding.cells.as_ref().map_or(0.0, |cells| cells.offset.value());
        if form.holds_distances()
            && let Some(error) = peaks.offset_error(decoding, survey)
            && let Some(near) =
                [0.0, 0.5].into_iter().find(|near| (offset + error - near).abs() < 0.15)
        {
            set_offset(decoding, Setting::inferred(near, "This way the strides agree."));
        }

        self.agreement = peaks.agreement(decoding, survey);
        self.is_suited = is_suited;
        let sample = &survey.samples[0];
        let reader = Reader::new(decoding, sample.rows.count(), sample.input);
        self.lacks_anchors = reader.map_or(true, |reader| reader.lack().is_some());
    }

    fn verdict(&self) -> Verdict {
        let Some(cells) = self.decoding.cells.as_ref().filter(|_| self.is_sound) else {
            return Verdict::Unlikely;
        };
        let strides = cells.strides.value().0;
        let maps = format!("a detector's maps at strides {}", text::joined(&strides, ", "));
        let is_explained = self.agreement.lead().is_some() || self.is_suited;
        Verdict::Undecidable(match strides.len() {
            0 => format!(
                "It looks like a detector's scores and its offsets from anchors, which the file \
                 does not hold. {BY_HAND}"
            ),
            1 => return Verdict::Unlikely,
            _ if self.decoding.is_scattered || !is_explained => format!(
                "It looks like {maps}, but no known formula makes their cells agree on a box. \
                 {BY_HAND}"
            ),
            _ if self.lacks_anchors => format!(
                "It looks like {maps} with {} anchors a cell, whose sizes the file does not hold. \
                 Give them with --anchors, or in the boxes view.",
                cells.rows_per_cell.value()
            ),
            _ => return Verdict::Boxes { evidence: format!("It is {maps}."), is_doubtful: true },
        })
    }
}

fn set_offset(decoding: &mut BoxDecoding, offset: Setting<f32>) {
    if let Some(cells) = &mut decoding.cells {
        cells.offset.reguess(offset);
    }
}

/// The forms that such rows are known to have. Where nothing else tells, the earlier is taken.
fn forms(stack: &Stack, split: Split, chosen: &BoxEdits) -> Vec<BoxForm> {
    use BoxForm::*;
    if split.bins > 1 {
        return vec![Bins];
    }
    if chosen.anchors.is_some() || stack.strides.is_empty() {
        return vec![Offsets, Ssd, SsdYFirst, Yolo, Darknet];
    }
    let mut forms = Vec::new();
    if stack.sources.blocks.len() > 1 {
        forms.extend([Centre, Corners]);
    }
    forms.extend([PixelDistances, Distances]);
    forms.extend(if stack.rows_per_cell == [1] { &[Grid][..] } else { &[Yolo, Darknet, Ssd] });
    if chosen.describe_cells() {
        forms.insert(0, Offsets);
    }
    forms
}

fn laid_out(stack: &Stack, split: Split, form: BoxForm, edits: &DecodingEdits) -> BoxDecoding {
    let chosen = &edits.detections.boxes;
    let counted = "The outputs have as many rows as that gives.";
    let valued = |number| Setting::inferred(number, "The columns' values show it.");
    let axes = Setting::inferred(stack.axes, "This way the outputs have rows for each cell.");
    let mut decoding = BoxDecoding::usual(stack.sources.clone(), axes, edits);
    decoding.form.automatic = form;
    decoding.units.reguess(Setting::inferred(BoxUnits::Input, "The strides give input pixels."));
    decoding.box_column.reguess(valued(split.box_column));
    decoding.score_column.reguess(valued(split.score_column));
    decoding.other_columns.reguess(valued(split.other_columns));
    if split.bins > 1 {
        decoding.bins.reguess(valued(split.bins));
    }
    // Counts that were chosen are the stack's own, so there is no other guess to go back to.
    let counts = |own: &[usize], chosen: &Option<Counts>| match chosen {
        None if !stack.strides.is_empty() => Setting::inferred(Counts(own.to_vec()), counted),
        _ => Setting::by_default(Counts(own.to_vec()), "Nothing else tells.")
            .unless_chosen(chosen.clone()),
    };
    decoding.cells = Some(Cells {
        strides: counts(&stack.strides, &chosen.strides),
        rows_per_cell: counts(&stack.rows_per_cell, &chosen.rows_per_cell),
        order: Setting::inferred(stack.order, "This order fits the outputs best.")
            .unless_chosen(chosen.row_order),
        offset: Setting::by_default(0.0, USUAL).unless_chosen(chosen.cell_offset),
        anchors: chosen.anchors.clone(),
    });
    decoding
}

fn scores(stack: &Stack, decoding: &BoxDecoding, survey: &Survey) -> Setting<BoxScores> {
    let scores = decoding.columns().map_or(0..0, |columns| columns.scores);
    let are_apart = stack.roles.score_width > 0;
    let (kind, evidence) = match scores.len() {
        0 | 1 => (BoxScores::Classes, "There is only one score."),
        2 if stack.roles.has_objectness => {
            return Setting::by_default(BoxScores::RootOfProduct, "YuNet has two such outputs.");
        }
        _ if stack.roles.has_objectness => {
            (BoxScores::Objectness, "One more output has a score for each row.")
        }
        _ if are_apart && survey.mostly_wins(scores.start, scores.clone()) => {
            (BoxScores::BackgroundFirst, "The first score wins in most rows.")
        }
        _ if are_apart || decoding.form.value() == BoxForm::Bins => {
            (BoxScores::Classes, "No score wins in most rows.")
        }
        _ if stack.rows_per_cell != [1] => (BoxScores::Objectness, "YOLO's anchors have it."),
        _ => match survey.sign_of_objectness(scores, true) {
            Some(sign) => (BoxScores::Objectness, sign),
            None => (BoxScores::Classes, "Empty rows score low in every class."),
        },
    };
    Setting::inferred(kind, evidence)
}

/// Whether most rows score low, and the box's columns are neither scores nor a decoded table's.
fn is_sound(stack: &Stack, decoding: &BoxDecoding, survey: &Survey) -> bool {
    let Ok(columns) = decoding.columns() else { return false };
    let boxes = survey.boxes(columns.of_box.start);
    let mean = survey.mean(columns.of_box.clone());
    // Bins that end in probabilities are a shorter box and its scores.
    let last_four = columns.of_box.end - 4..columns.of_box.end;
    // Some exports of YOLO end in a sigmoid over all its channels.
    let is_yolo = stack.rows_per_cell != [1] && stack.sources.blocks.len() > 1;
    let is_regression =
        !survey.holds_probabilities(last_four) || is_yolo && (0.2..0.8).contains(&mean);
    let is_undecoded = if stack.sources.blocks.len() > 1 {
        true
    } else if stack.strides.is_empty() || stack.rows_per_cell != [1] {
        share(boxes.flatten(), |number| number < -0.1) > 0.1
    } else {
        let is_normalized = |numbers: [f32; 4]| numbers.iter().all(|at| (-0.1..1.5).contains(at));
        let limit = if columns.of_box.len() > 4 { 4.0 * SMALL } else { SMALL };
        share(boxes.clone(), |numbers| numbers.iter().all(|at| at.abs() < limit)) > 0.99
            && share(boxes, is_normalized) < 0.95
    };
    // The scores do not depend on the cells, which may not be known.
    let uncelled = BoxDecoding { cells: None, ..decoding.clone() };
    let is_low = |reader: &Reader, row| reader.best_class(row).is_none_or(|(_, score)| score < 0.3);
    is_regression
        && is_undecoded
        && Reader::new(&uncelled, 0, survey.samples[0].input)
            .is_ok_and(|reader| share(survey.typical_rows(), |row| is_low(&reader, row)) > 0.7)
}

/// Whether the box's values are typical of the decoding's form.
fn suits(stack: &Stack, decoding: &BoxDecoding, survey: &Survey) -> bool {
    let at = decoding.box_column.value();
    let boxes = survey.boxes(at);
    let are_positive = share(boxes.clone(), |numbers| numbers.iter().all(|&at| at >= 0.0)) > 0.9;
    let are_small = share(boxes.clone().flatten(), |number| number.abs() < 2.0 * SMALL) > 0.9;
    let are_squashed = survey.holds_probabilities(at..at + 4);
    let are_apart = stack.roles.score_width > 0;
    match decoding.form.value() {
        BoxForm::Bins => true,
        BoxForm::Centre | BoxForm::Corners => !are_small && surround_own_cells(decoding, survey),
        BoxForm::PixelDistances => are_positive && !are_small,
        BoxForm::Distances => {
            // An offset within a cell is positive too, but less than a stride.
            let are_offsets = share(boxes, |[a, b, ..]| a.max(b) < 1.5) > 0.8;
            are_positive && !are_squashed && (!are_offsets || stack.rows_per_cell != [1])
        }
        BoxForm::Grid => are_small,
        BoxForm::Yolo => {
            !are_apart && are_squashed == survey.holds_probabilities(decoding.columns_to_activate())
        }
        BoxForm::Ssd => are_apart && are_small,
        BoxForm::Offsets => are_apart && !are_small && !are_positive,
        BoxForm::Darknet | BoxForm::SsdYFirst | BoxForm::CornersYFirst | BoxForm::CornerAndSize => {
            false
        }
    }
}

fn surround_own_cells(decoding: &BoxDecoding, survey: &Survey) -> bool {
    survey.samples.iter().all(|sample| {
        let Ok(reader) = Reader::new(decoding, sample.rows.count(), sample.input) else {
            return false;
        };
        let real =
            sample.typical_rows().filter(|(_, row)| is_real(&row[reader.columns.of_box.clone()]));
        let surrounds = |(row, numbers)| {
            let bounds = reader.bounds(row, numbers);
            let prior = reader.prior(row);
            let margin = prior.cell.map_or(0.0, |cell| 2.0 * cell.stride as f32);
            let [left, top, ..] = bounds.xyxy();
            let is_centred = decoding.form.value() == BoxForm::Corners
                || bounds
                    .centre()
                    .iter()
                    .zip(prior.point)
                    .all(|(a, b)| (a - b).abs() < 2.0 * margin);
            left.max(top).is_finite() && is_centred && bounds.surrounds(prior.point, margin)
        };
        share(real, surrounds) > 0.9
    })
}

/// One coarse map with four channels of offsets among its probabilities is a detector's. With no
/// second stride to compare it with, nothing would show that its boxes have the wrong size.
pub fn own_formula(samples: &Samples) -> Option<String> {
    let output = samples.first();
    let is_detectors = |grid: &Grid| {
        let is_map = |&stride: &usize| {
            let map = map_at(stride, output.input_size());
            [map.width, map.height] == [grid.width, grid.height]
        };
        let is_signed = |&channel: &usize| {
            let same_size =
                samples.iter().filter(|other| other.values.len() == output.values.len());
            let mut values =
                same_size.flat_map(|own| grid.run(&own.values, channel, 0..grid.cells()));
            !values.all(is_probability)
        };
        grid.channels > 5 && STRIDES[1..].iter().any(is_map) && {
            let signed: Vec<_> = (0..grid.channels).filter(is_signed).collect();
            matches!(signed[..], [first, _, _, last] if last == first + 3)
        }
    };
    let grids =
        [Layout::Nchw, Layout::Nhwc].map(|layout| Grid::of(output.tensor().shape(), layout));
    grids.iter().flatten().any(is_detectors).then(|| {
        format!(
            "It looks like a detector's map of scores and offsets, but the file does not say by \
             which formula those make boxes. {BY_HAND}"
        )
    })
}
