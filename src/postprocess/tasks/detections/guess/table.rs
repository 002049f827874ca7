//! Guessing the format of a table whose rows hold whole boxes.

use super::join::{self, Origin};
use super::survey::{Survey, is_real, share};
use super::{CONFIDENT, Guess, MANY_ROWS, Verdict, extras, quantization};
use crate::basis::Setting;
use crate::postprocess::samples::Samples;
use crate::postprocess::tasks::detections::cells::{STRIDE_SETS, count_at};
use crate::postprocess::tasks::detections::reader::Reader;
use crate::postprocess::tasks::detections::rows::sides;
use crate::postprocess::tasks::detections::{BoxAxes, BoxDecoding, BoxForm, BoxScores, BoxUnits};
use crate::postprocess::{Activation, DecodingEdits, Head, Hints};
use crate::preprocess::Size;
use crate::util::text;

/// Among this many boxes in centre form, some would break the order of two corners.
const ROWS_TO_TRUST_CORNERS: usize = 20;
/// On a tiny input, any short axis could be a count of cells.
const FEWEST_ANCHORS: usize = 20;
const USUAL_MASK_COEFFICIENTS: usize = 32;

/// Where the box and the scores are, in a list that a model has cut down itself.
#[derive(Clone, Copy)]
struct FinalList {
    box_column: usize,
    score_column: usize,
    scores: BoxScores,
}

/// One way to read the output as a table, and all that there is to judge it by.
struct Table<'a> {
    survey: Survey<'a>,
    origin: Origin,
    hints: &'a Hints,
    /// The most rows that any sample has.
    count: usize,
    /// Whether it has a row for each of YOLO's anchors.
    is_dense: bool,
}

pub fn guess(samples: &Samples, edits: &DecodingEdits) -> Option<Guess> {
    let output = join::fullest(samples);
    let (axes, is_certain) = guess_axes(sides(output.tensor())?, output.input_size());
    let chosen = edits.detections.boxes.box_axes;
    let read = |axes: &Setting<BoxAxes>| read_as(samples, axes.clone(), edits);
    let likelier = read(&axes);
    if is_certain || chosen.is_some() {
        return likelier;
    }
    // A short list can be wider than it is long, and then only its values tell.
    let other = if axes.automatic == BoxAxes::Rows { BoxAxes::Columns } else { BoxAxes::Rows };
    let other = read(&Setting::inferred(other, "Only this way are its values a table of boxes."));
    let merit = |guess: &Option<Guess>| {
        let Some(Guess { decoding, verdict: Verdict::Boxes { .. } }) = guess else { return None };
        let kind = decoding.scores.automatic;
        Some((kind.has_class_number(), decoding.activation.automatic == Activation::None))
    };
    let is_clear = other.as_ref().is_some_and(|Guess { decoding, .. }| {
        decoding.scores.automatic.has_class_number() || decoding.units.automatic == BoxUnits::Input
    });
    if is_clear && merit(&other) > merit(&likelier) { other } else { likelier }
}

fn read_as(samples: &Samples, axes: Setting<BoxAxes>, edits: &DecodingEdits) -> Option<Guess> {
    let chosen_axes = edits.detections.boxes.box_axes;
    let (sources, origin) = join::table(samples, chosen_axes.unwrap_or(axes.automatic))?;
    let mut survey = Survey::new(samples, &sources)?;
    let output = join::fullest(samples);
    let mut decoding = BoxDecoding::usual(sources, axes, edits);
    if origin == Origin::OneOutput {
        decoding.coarse_step = quantization::coarse_step(output, &survey);
        survey.ceiling = decoding.coarse_step.map_or(1.0, |step| (1.0 / step).ceil() * step);
    }
    let count = output.values.len() / decoding.sources.parts()[0].width;
    let is_dense = has_anchors(count, output.input_size());
    let table = Table { survey, origin, hints: output.hints, count, is_dense };

    let list = table.final_list();
    if let Some(FinalList { box_column, score_column, .. }) = list {
        decoding.box_column.reguess(Setting::inferred(box_column, "The class numbers show it."));
        decoding
            .score_column
            .reguess(Setting::inferred(score_column, "The class numbers show it."));
    }
    decoding.other_columns.reguess(table.other_columns(&decoding, list));
    decoding.scores.reguess(table.scores(&decoding, list));
    decoding.guess_activation(&table.survey);
    decoding.form.reguess(table.form(&decoding));
    decoding.units.reguess(table.units(&decoding));
    decoding.guess_thresholds();
    extras::guess(&mut decoding, &table.survey, table.hints);

    let real_rows = table.survey.boxes(decoding.box_column.value()).count();
    decoding.is_open = real_rows < MANY_ROWS && !table.has_found_something(&decoding);
    let verdict = if table.is_plausible(&decoding) {
        let evidence = "It is a table of boxes with scores.".into();
        Verdict::Boxes { evidence, is_doubtful: !decoding.scores.value().has_class_number() }
    } else {
        Verdict::Unlikely
    };
    Some(Guess { decoding, verdict })
}

impl Table<'_> {
    fn final_list(&self) -> Option<FinalList> {
        use BoxScores::{ClassAndScore, ScoreAndClass};
        let list =
            |box_column, score_column, scores| FinalList { box_column, score_column, scores };
        let survey = &self.survey;
        let width = survey.width();
        match self.origin {
            Origin::WithClasses { .. } => return Some(list(0, 4, ScoreAndClass)),
            Origin::OneOutput if width >= 6 => {}
            Origin::OneOutput | Origin::WithScores { .. } => return None,
        }
        let greatest = |column: usize| survey.range(column..column + 1)[1];
        // A dense table may score one class exactly 0 or 1 at every anchor.
        let may_be_scores = if self.is_dense {
            survey.range(5..6)[0] >= greatest(5)
        } else {
            width > 6 && survey.holds_probabilities(5..7)
        };
        let starts_with_batch = width == 7 && greatest(0) == 0.0;
        let candidates = [
            // YOLOv7, YOLO-NAS and Caffe's SSD put the picture's place in the batch first.
            (starts_with_batch, list(1, 5, ClassAndScore)),
            (starts_with_batch, list(1, 5, ScoreAndClass)),
            (starts_with_batch, list(3, 1, ClassAndScore)),
            (self.hints.is_end_to_end || !may_be_scores, list(0, 4, ScoreAndClass)),
            (width == 6, list(2, 0, ClassAndScore)),
            (width == 6 && greatest(4) > 1.0, list(0, 4, ClassAndScore)),
        ];
        let fits = |&FinalList { score_column: at, scores, .. }: &FinalList| {
            let [score, class] = if scores == ScoreAndClass { [at, at + 1] } else { [at + 1, at] };
            survey.holds_probabilities(score..score + 1) && survey.holds_class_numbers(class)
        };
        candidates.into_iter().filter_map(|(may_be, list)| may_be.then_some(list)).find(fits)
    }

    /// How many columns at the end of a row are neither box nor scores.
    fn other_columns(&self, decoding: &BoxDecoding, list: Option<FinalList>) -> Setting<usize> {
        let width = self.survey.width();
        if let Some(FinalList { box_column, score_column, .. }) = list {
            let end = (box_column + 4).max(score_column + 2);
            return Setting::inferred(width - end, "They follow the box, its score and its class.");
        }
        if let Origin::WithScores { end, .. } = self.origin {
            return Setting::inferred(width - end, "The scores are in an output of their own.");
        }
        let after_score = width - 5;
        let stated = |count: usize| {
            Setting::stated(count.min(after_score), "The model's metadata names its head.")
        };
        let beyond_classes =
            self.hints.classes.and_then(|classes| (width - 4).checked_sub(classes));
        let prototypes = decoding.prototype_count();
        match (self.hints.head, prototypes) {
            (Some(Head::Segment), _) => stated(prototypes.unwrap_or(USUAL_MASK_COEFFICIENTS)),
            (Some(Head::Pose), _) => {
                stated(self.hints.keypoint_values.or(beyond_classes).unwrap_or(after_score))
            }
            (Some(Head::Oriented), _) => stated(1),
            (_, Some(count))
                if count <= after_score
                    && !self.survey.holds_probabilities(width - count..width) =>
            {
                Setting::inferred(count, "There is one for each prototype mask.")
            }
            _ => match self.survey.end_of_probabilities(4..width) {
                4 => Setting::inferred(0, "The scores are logits."),
                end => match self.start_of_normalized_points(end) {
                    Some(start) => {
                        Setting::inferred(width - start, "They follow the box's centre.")
                    }
                    None => Setting::inferred(width - end, "Scores end where values leave 0…1."),
                },
            },
        }
    }

    /// Keypoints in 0…1 pass for scores, but for the way that they move with their boxes.
    fn start_of_normalized_points(&self, end: usize) -> Option<usize> {
        let rows = self.survey.typical_rows().filter(|row| is_real(&row[..4]));
        let follows = |column: usize, axis: usize| {
            share(rows.clone(), |row| (row[column] - row[axis]).abs() < 0.75 * row[axis + 2]) > 0.8
        };
        let is_worth_trying = self.is_dense && self.survey.range(0..4)[1] <= 2.0;
        if !is_worth_trying || rows.clone().next().is_none() {
            return None;
        }
        let mut starts = 5..end.min(self.survey.width() - 3);
        starts.find(|&column| follows(column, 0) && follows(column + 1, 1))
    }

    fn scores(&self, decoding: &BoxDecoding, list: Option<FinalList>) -> Setting<BoxScores> {
        if let Some(list) = list {
            return Setting::inferred(list.scores, "One number of each row is always whole.");
        }
        let survey = &self.survey;
        let scores = decoding.columns().map_or(4..5, |columns| columns.scores);
        let beyond_names = self.hints.classes.and_then(|classes| scores.len().checked_sub(classes));
        let (kind, evidence) = match (self.origin, beyond_names) {
            _ if scores.len() == 1 => (BoxScores::Classes, "There is only one score."),
            (Origin::WithScores { has_objectness: true, .. }, _) => {
                (BoxScores::Objectness, "One more output has a score for each row.")
            }
            (Origin::WithScores { .. }, _) if survey.mostly_wins(scores.start, scores.clone()) => {
                (BoxScores::BackgroundFirst, "The first score wins in most rows.")
            }
            (Origin::WithScores { .. }, _)
                if survey.mostly_wins(scores.end - 1, scores.clone()) =>
            {
                (BoxScores::BackgroundLast, "The last score wins in most rows.")
            }
            (Origin::WithScores { .. }, _) => (BoxScores::Classes, "No score wins in most rows."),
            (_, Some(0)) => (BoxScores::Classes, "There is a column for each class name."),
            (_, Some(1)) => (BoxScores::Objectness, "There is one more column than class names."),
            _ => match survey.sign_of_objectness(scores, self.is_dense) {
                Some(sign) => (BoxScores::Objectness, sign),
                None => (BoxScores::Classes, "Empty rows score low in every class."),
            },
        };
        Setting::inferred(kind, evidence)
    }

    fn form(&self, decoding: &BoxDecoding) -> Setting<BoxForm> {
        if self.hints.head == Some(Head::Oriented) {
            return Setting::stated(
                BoxForm::Centre,
                "Its metadata says that the boxes are rotated.",
            );
        }
        let is_final = decoding.scores.value().has_class_number();
        if self.hints.is_detr && self.origin == Origin::OneOutput {
            return Setting::stated(BoxForm::Centre, "Its metadata names RT-DETR's head.");
        }
        let at = decoding.box_column.value();
        let boxes = self.survey.boxes(at);
        // An object has an area, though a row that found none may not.
        let is_flat_object = |row: &[f32]| {
            row[decoding.first_score()] > CONFIDENT
                && (row[at + 2] <= row[at] || row[at + 3] <= row[at + 1])
        };
        let are_corners = share(boxes.clone(), |[a, b, c, d]| c >= a && d >= b) > 0.98
            && !(is_final && decoding.columns().is_ok() && self.survey.rows().any(is_flat_object));
        let is_enough_to_tell =
            is_final || self.origin != Origin::OneOutput || boxes.count() >= ROWS_TO_TRUST_CORNERS;
        if are_corners && self.origin == (Origin::WithClasses { has_float_count: true }) {
            Setting::inferred(BoxForm::CornersYFirst, "These are TensorFlow's four outputs.")
        } else if are_corners && is_enough_to_tell {
            Setting::inferred(BoxForm::Corners, "The second point never precedes the first.")
        } else {
            Setting::inferred(BoxForm::Centre, "The numbers do not look like two corners.")
        }
    }

    fn units(&self, decoding: &BoxDecoding) -> Setting<BoxUnits> {
        let boxes = self.survey.boxes(decoding.box_column.value());
        let has_rows = boxes.clone().next().is_some();
        if has_rows && share(boxes, |numbers| numbers.iter().all(|at| at.abs() <= 2.0)) > 0.99 {
            Setting::inferred(BoxUnits::Normalized, "No number is much above 1.")
        } else if self.hints.knows_picture_size {
            Setting::inferred(BoxUnits::Picture, "The model is told the picture's size.")
        } else if has_rows {
            Setting::inferred(BoxUnits::Input, "The numbers run well above 1.")
        } else {
            Setting::by_default(BoxUnits::Input, "No box was found to judge by.")
        }
    }

    fn has_found_something(&self, decoding: &BoxDecoding) -> bool {
        self.survey.samples.iter().any(|sample| {
            let reader = Reader::new(decoding, sample.rows.count(), sample.input);
            reader.is_ok_and(|reader| reader.candidates(&sample.rows, CONFIDENT).1 > CONFIDENT)
        })
    }

    /// Whether the values bear a decoding out, so that boxes can be the view unasked.
    fn is_plausible(&self, decoding: &BoxDecoding) -> bool {
        let Ok(columns) = decoding.columns() else { return false };
        let survey = &self.survey;
        let boxes = survey.boxes(columns.of_box.start);
        let has_boxes = boxes.clone().next().is_some();
        let has_sizes = decoding.form.value() != BoxForm::Centre
            || share(boxes.clone(), |[.., width, height]| width >= 0.0 && height >= 0.0) > 0.98;
        if !has_sizes {
            return false;
        }
        let is_tall = self.count >= 2 * survey.width();
        let is_normalized = decoding.units.value() == BoxUnits::Normalized;
        let is_alone = self.origin == Origin::OneOutput;
        let is_stated = self.hints.head.is_some_and(Head::finds_boxes);
        if is_alone && (is_stated || is_tall && self.is_dense && !is_normalized) {
            return true;
        }
        if has_boxes && (self.adds_up_to_one(decoding) || !self.looks_like_objects(decoding)) {
            return false;
        }
        let holds_probabilities = decoding.activation.value() == Activation::None;
        let is_final = decoding.scores.value().has_class_number();
        // Any narrow table of probabilities could pass for boxes in 0…1, but its scores are not
        // rare.
        let is_empty = |row: &[f32]| {
            row[columns.scores.clone()].iter().sum::<f32>() < 0.2 * columns.scores.len() as f32
        };
        match self.origin {
            Origin::WithClasses { .. } => holds_probabilities,
            // Two lists of classes can have four numbers and some scores too.
            Origin::WithScores { .. } => self.count > 1,
            Origin::OneOutput if self.count == 1 => is_final && has_boxes && !is_normalized,
            Origin::OneOutput if is_final => has_boxes || survey.width() <= 7 || self.count == 0,
            Origin::OneOutput => {
                let are_rare = is_tall && share(survey.typical_rows(), is_empty) > 0.5;
                holds_probabilities && has_boxes && (!is_normalized || self.is_dense || are_rare)
            }
        }
    }

    /// Whether the output is a distribution along either axis, as a text's characters are.
    fn adds_up_to_one(&self, decoding: &BoxDecoding) -> bool {
        let width = decoding.sources.parts()[0].width;
        let is_one = |sum: f32| (sum - 1.0).abs() < 0.01;
        let rows = &self.survey.samples[0].rows;
        let along_rows = share(self.survey.typical_rows(), |row| is_one(row[..width].iter().sum()));
        let along_columns = (0..4).all(|column| is_one(rows.iter().map(|row| row[column]).sum()));
        self.survey.holds_probabilities(0..width) && (along_rows > 0.9 || along_columns)
    }

    /// Whether most boxes are large enough to see, lie near the input, and are not all in a corner.
    fn looks_like_objects(&self, decoding: &BoxDecoding) -> bool {
        let is_in_input = decoding.units.value() != BoxUnits::Picture;
        let mut are_objects = Vec::new();
        let mut reach = 0.0_f32;
        for sample in &self.survey.samples {
            let Ok(reader) = Reader::new(decoding, sample.rows.count(), sample.input) else {
                return false;
            };
            let side = sample.input.longest_side() as f32;
            for (row, numbers) in sample.typical_rows() {
                if is_real(&numbers[reader.columns.of_box.clone()]) {
                    let bounds = reader.bounds(row, numbers);
                    let [left, top, right, bottom] = bounds.xyxy();
                    let is_near = bounds.centre().iter().all(|at| (at / side - 0.5).abs() < 1.0);
                    let is_visible = (right - left).min(bottom - top) > 0.002 * side;
                    are_objects.push(is_visible && (is_near || !is_in_input));
                    reach += right.max(bottom) / side;
                }
            }
        }
        let is_spread = !is_in_input || reach >= 0.1 * are_objects.len() as f32;
        // A model's own list may end in boxes of no size.
        let is_final = decoding.scores.value().has_class_number();
        share(are_objects.into_iter(), |is_object| is_object) > 0.6 && (is_spread || is_final)
    }
}

/// Also returns whether the shape leaves no doubt.
fn guess_axes([first, last]: [usize; 2], input: Size) -> (Setting<BoxAxes>, bool) {
    let by_anchors = |axes, count| {
        (Setting::inferred(axes, format!("The input has {} anchors.", text::grouped(count))), true)
    };
    let by_width = |axes, width| {
        let evidence = format!("{width} numbers for each box is the likelier.");
        (Setting::inferred(axes, evidence), first.max(last) > MANY_ROWS)
    };
    match (has_anchors(first, input), has_anchors(last, input)) {
        _ if last == 4 => {
            (Setting::inferred(BoxAxes::Rows, "Its last axis has a box's four numbers."), true)
        }
        (true, false) => by_anchors(BoxAxes::Rows, first),
        (false, true) if first >= 4 => by_anchors(BoxAxes::Columns, last),
        _ if first >= last || last == 6 || first < 4 => by_width(BoxAxes::Rows, last),
        _ => by_width(BoxAxes::Columns, first),
    }
}

/// Whether there are one or three rows for each cell of YOLO's feature maps.
fn has_anchors(rows: usize, input: Size) -> bool {
    let mut counts = STRIDE_SETS.iter().map(|strides| count_at(strides, input));
    rows > FEWEST_ANCHORS && counts.any(|cells| rows == cells || rows == 3 * cells)
}
