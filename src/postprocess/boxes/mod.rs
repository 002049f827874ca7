//! From a detector's outputs to boxes on the upright picture.

mod format;
mod guess;
mod table;
#[cfg(test)]
mod tests;

pub use self::format::{BoxAxes, BoxEdits, BoxForm, BoxFormat, BoxScores, BoxUnits};
pub use self::guess::BoxGuess;
use self::table::{Sources, Table, strides_for};
use super::{Activation, Decoding, Labels};
use crate::preprocess::{Placement, Size};
use crate::tensor::Named;
use crate::util::text;

/// The most that go into NMS, whose time grows with their square, and the most that come out.
const MOST_CANDIDATES: usize = 5000;
const MOST_BOXES: usize = 1000;

#[derive(Debug)]
pub struct Boxes {
    /// Best first.
    pub found: Vec<Detection>,
    pub rows: usize,
    /// How many passed the threshold, before NMS.
    pub candidates: usize,
    /// The best score of any row, above the threshold or not.
    pub best_score: f32,
    /// How many classes the model has, where its shape tells.
    pub class_count: Option<usize>,
    pub sources: Sources,
    /// Of the feature maps that the rows are the cells of, if they are.
    pub strides: Option<&'static [usize]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detection {
    /// The model's own class number.
    pub index: usize,
    pub score: f32,
    /// Left, top, right and bottom, in the upright picture's pixels.
    pub xyxy: [f32; 4],
    /// Where it is in the output.
    pub row: usize,
}

impl Detection {
    /// `cup · 90%`
    pub fn caption(&self, labels: &Labels) -> String {
        format!("{} · {:.0}%", text::shortened(&labels.name(self.index), 24), self.score * 100.0)
    }
}

impl Boxes {
    pub(super) fn read(
        outputs: &[Named],
        output: usize,
        decoding: &Decoding,
        placement: &Placement,
    ) -> Result<Self, String> {
        let format = decoding.boxes;
        let table = Table::new(outputs, output, format.axes)
            .ok_or("it is no table of boxes with scores")?;
        let end = table.columns.saturating_sub(format.other_columns);
        let least = if format.scores == BoxScores::Classes { 5 } else { 6 };
        if end < least {
            return Err(format!(
                "its rows have {}, too few for those scores",
                text::counted(end, "number")
            ));
        }
        let strides = strides_for(table.rows, placement.input);
        if format.form == BoxForm::Grid && strides.is_none() {
            return Err(format!(
                "{} are not the cells of a {} input",
                text::counted(table.rows, "row"),
                placement.input
            ));
        }

        let (mut candidates, mut best_score, mut scratch) = (Vec::new(), 0.0_f32, Vec::new());
        for (row, numbers) in table.all_rows().enumerate() {
            let Some((index, score)) =
                best_class(&numbers[4..end], format.scores, decoding.activation, &mut scratch)
            else {
                continue;
            };
            best_score = best_score.max(score);
            if score > decoding.threshold {
                let xyxy = corners(numbers, format.form, || {
                    cell_of(row, strides.unwrap_or_default(), placement.input)
                });
                candidates.extend(xyxy.iter().all(|side| side.is_finite()).then_some(Detection {
                    index,
                    score,
                    xyxy,
                    row,
                }));
            }
        }
        let count = candidates.len();
        let placed = |found: Detection| {
            Some(Detection { xyxy: on_picture(found.xyxy, format, placement)?, ..found })
        };
        Ok(Self {
            found: suppress(candidates, format.iou).into_iter().filter_map(placed).collect(),
            rows: table.rows,
            sources: table.sources.clone(),
            strides,
            candidates: count,
            best_score,
            class_count: match format.scores {
                BoxScores::Classes | BoxScores::BackgroundFirst => Some(end - 4),
                BoxScores::Objectness | BoxScores::BackgroundLast => Some(end - 5),
                BoxScores::ScoreAndClass => None,
            },
        })
    }
}

/// `None` for a row that has no class.
fn best_class(
    columns: &[f32],
    kind: BoxScores,
    activation: Activation,
    scores: &mut Vec<f32>,
) -> Option<(usize, f32)> {
    scores.clear();
    scores.extend_from_slice(if kind == BoxScores::ScoreAndClass {
        &columns[..1]
    } else {
        columns
    });
    activation.apply(scores);
    let best_of = |classes: std::ops::Range<usize>| {
        let scored =
            classes.map(|class| (class, scores[class])).filter(|(_, score)| !score.is_nan());
        scored.reduce(|best, next| if next.1 > best.1 { next } else { best })
    };
    match kind {
        BoxScores::Classes => best_of(0..scores.len()),
        BoxScores::Objectness => {
            best_of(1..scores.len()).map(|(column, score)| (column - 1, score * scores[0]))
        }
        BoxScores::ScoreAndClass => (columns[1] >= 0.0).then_some((columns[1] as usize, scores[0])),
        BoxScores::BackgroundFirst => best_of(1..scores.len()),
        BoxScores::BackgroundLast => best_of(0..scores.len() - 1),
    }
}

/// The column, row and stride of an anchor. They run row by row, the finest map first.
fn cell_of(mut anchor: usize, strides: &[usize], input: Size) -> [f32; 3] {
    for &stride in strides {
        let map = input.map(|side| side.div_ceil(stride));
        if anchor < map.pixels() {
            return [anchor % map.width, anchor / map.width, stride].map(|number| number as f32);
        }
        anchor -= map.pixels();
    }
    [f32::NAN; 3]
}

fn corners(row: &[f32], form: BoxForm, cell: impl FnOnce() -> [f32; 3]) -> [f32; 4] {
    let around = |x: f32, y: f32, width: f32, height: f32| {
        [x - width / 2.0, y - height / 2.0, x + width / 2.0, y + height / 2.0]
    };
    let [a, b, c, d] = [row[0], row[1], row[2], row[3]];
    match form {
        BoxForm::Centre => around(a, b, c, d),
        BoxForm::Corners => [a, b, c, d],
        BoxForm::CornersYFirst => [b, a, d, c],
        BoxForm::CornerAndSize => [a, b, a + c, b + d],
        BoxForm::Grid => {
            let [column, row, stride] = cell();
            around(column + a, row + b, c.exp(), d.exp()).map(|side| side * stride)
        }
    }
}

/// Cut to the picture's edges; `None` if nothing of it is left.
fn on_picture(xyxy: [f32; 4], format: BoxFormat, placement: &Placement) -> Option<[f32; 4]> {
    let (input, picture) = (placement.input.to_f64(), placement.picture.to_f64());
    let [first, second] = [[xyxy[0], xyxy[1]], [xyxy[2], xyxy[3]]].map(|corner| {
        let corner = corner.map(f64::from);
        let corner = placement.picture_from_input(match format.units {
            BoxUnits::Input => corner,
            BoxUnits::Normalized => [corner[0] * input[0], corner[1] * input[1]],
            BoxUnits::Picture => placement.input_from_source(corner),
        });
        [0, 1].map(|axis| corner[axis].clamp(0.0, picture[axis]) as f32)
    });
    let xyxy = [
        first[0].min(second[0]),
        first[1].min(second[1]),
        first[0].max(second[0]),
        first[1].max(second[1]),
    ];
    (area(xyxy) > 0.0).then_some(xyxy)
}

/// Non-maximum suppression within each class. Returns the best first.
fn suppress(mut candidates: Vec<Detection>, most_overlap: f32) -> Vec<Detection> {
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut kept: Vec<Detection> = Vec::new();
    for candidate in candidates.into_iter().take(MOST_CANDIDATES) {
        let covers = |better: &Detection| {
            better.index == candidate.index && overlap(better.xyxy, candidate.xyxy) > most_overlap
        };
        if kept.len() < MOST_BOXES && !kept.iter().any(covers) {
            kept.push(candidate);
        }
    }
    kept
}

fn area([left, top, right, bottom]: [f32; 4]) -> f32 {
    (right - left).max(0.0) * (bottom - top).max(0.0)
}

/// Intersection over union.
pub fn overlap(a: [f32; 4], b: [f32; 4]) -> f32 {
    let shared = area([a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])]);
    (shared / (area(a) + area(b) - shared)).min(1.0)
}
