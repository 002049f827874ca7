//! What the numbers of one row mean: its class and score, its box and its keypoints.

use std::ops::Range;

use super::cells::{Prior, Priors};
use super::geometry::{Bounds, Candidate, Point};
use super::rows::BoxRows;
use super::{BoxDecoding, BoxExtras, BoxForm, BoxScores, BoxUnits};
use crate::postprocess::Activation;
use crate::postprocess::choices::sigmoid;
use crate::postprocess::skeleton::Keypoint;
use crate::preprocess::Size;
use crate::util::text;

/// SSD's variances, for centres and for sizes.
const VARIANCES: [f32; 2] = [0.1, 0.2];

/// Where the parts of a row are.
#[derive(Clone, Debug)]
pub struct Columns {
    pub of_box: Range<usize>,
    pub scores: Range<usize>,
    pub extras: Range<usize>,
}

/// A decoding, applied to the rows for one input. Places are in the input's pixels, or in the
/// source picture's for a model that answers in those.
pub struct Reader<'a> {
    decoding: &'a BoxDecoding,
    pub columns: Columns,
    /// `None` if the rows hold whole boxes.
    pub priors: Option<Priors>,
    input: Size,
}

impl BoxDecoding {
    /// An error if the choices ask for more columns than a row has.
    pub(super) fn columns(&self) -> Result<Columns, String> {
        let width = self.sources.width();
        let extras = width.saturating_sub(self.other_columns.value())..width;
        let bins = if self.form.value() == BoxForm::Bins { self.bins.value() } else { 1 };
        let start = self.box_column.value();
        let of_box = start..start.saturating_add(bins.saturating_mul(4));
        let start = self.score_column.value();
        let room = start..if start < of_box.start { of_box.start } else { extras.start };
        let kind = self.scores.value();
        let least = if kind == BoxScores::Classes { 1 } else { 2 };
        let numbers = text::counted(extras.start, "number");
        if of_box.is_empty() || of_box.end > extras.start {
            return Err(format!("its rows have {numbers}, which do not hold such a box"));
        }
        if room.len() < least {
            return Err(format!("its rows have {numbers}, too few for those scores"));
        }
        if of_box.contains(&start) {
            return Err(format!("column {start} cannot be both a score and part of the box"));
        }
        let scores = if kind.has_class_number() { start..start + 2 } else { room };
        Ok(Columns { of_box, scores, extras })
    }

    /// Why the extra columns cannot be what they are taken for, if they cannot.
    pub(super) fn misfit_of_extras(&self) -> Option<String> {
        let count = self.other_columns.value();
        let wanted = match self.extras.value() {
            BoxExtras::Points if count == 0 || !count.is_multiple_of(2) => "two for each keypoint",
            BoxExtras::ScoredPoints if count == 0 || !count.is_multiple_of(3) => {
                "three for each keypoint"
            }
            BoxExtras::Angle if count != 1 => "one angle",
            BoxExtras::Mask if self.prototype_count() != Some(count) => {
                "one for each prototype mask in another output"
            }
            _ => return None,
        };
        Some(format!("its rows have {}, not {wanted}", text::counted(count, "extra column")))
    }

    pub(super) fn prototype_count(&self) -> Option<usize> {
        self.sources.prototypes.as_ref().map(|prototypes| prototypes.count)
    }
}

impl<'a> Reader<'a> {
    /// A form that lacks its anchors gives boxes of no size, whose centres can still be judged.
    pub fn new(decoding: &'a BoxDecoding, row_count: usize, input: Size) -> Result<Self, String> {
        let columns = decoding.columns()?;
        let priors = decoding.cells.as_ref().map(|cells| cells.priors(row_count, input));
        Ok(Self { decoding, columns, priors: priors.transpose()?, input })
    }

    /// What the form needs to know of each row, and does not.
    pub fn lack(&self) -> Option<&'static str> {
        let priors = self.priors.as_ref()?;
        let form = self.decoding.form.value();
        let needs_cells = !matches!(form, BoxForm::Ssd | BoxForm::SsdYFirst | BoxForm::Offsets);
        if form.needs_anchors() && !priors.have_sizes() {
            Some("its boxes' sizes depend on anchors, which the file does not hold: give --anchors")
        } else if needs_cells && !priors.have_cells() {
            Some("this form needs each row's stride: give --strides")
        } else {
            None
        }
    }

    /// The rows that score above `threshold`, and the best score of any row.
    pub fn candidates(&self, rows: &BoxRows, threshold: f32) -> (Vec<Candidate>, f32) {
        let mut candidates = Vec::new();
        let mut best_score = 0.0_f32;
        for (row, numbers) in rows.iter().enumerate() {
            let Some((class, score)) = self.best_class(numbers) else { continue };
            best_score = best_score.max(score);
            if score > threshold {
                let bounds = self.bounds(row, numbers);
                if bounds.is_finite() {
                    candidates.push(Candidate { class, score, bounds, row });
                }
            }
        }
        (candidates, best_score)
    }

    /// A row's class and score, or `None` if it has no class.
    pub fn best_class(&self, numbers: &[f32]) -> Option<(usize, f32)> {
        let scores = &numbers[self.columns.scores.clone()];
        let activation = self.decoding.activation.value();
        // No activation changes which score is the highest, so only that one is activated.
        let best_of = |classes: Range<usize>| {
            let is_number = |&class: &usize| !scores[class].is_nan();
            let better = |best, next| if scores[next] > scores[best] { next } else { best };
            let class = classes.filter(is_number).reduce(better)?;
            Some((class, activated(activation, scores[class], scores)))
        };
        let with_objectness = || {
            let (column, score) = best_of(1..scores.len())?;
            Some((column - 1, score * activated(activation, scores[0], scores)))
        };
        let numbered = |class: f32, score: f32| {
            (class >= 0.0).then(|| (class as usize, activated(activation, score, &[score])))
        };
        match self.decoding.scores.value() {
            BoxScores::Classes => best_of(0..scores.len()),
            BoxScores::Objectness => with_objectness(),
            BoxScores::RootOfProduct => {
                with_objectness().map(|(class, product)| (class, product.max(0.0).sqrt()))
            }
            BoxScores::ScoreAndClass => numbered(scores[1], scores[0]),
            BoxScores::ClassAndScore => numbered(scores[0], scores[1]),
            BoxScores::BackgroundFirst => best_of(1..scores.len()),
            BoxScores::BackgroundLast => best_of(0..scores.len() - 1),
        }
    }

    pub fn prior(&self, row: usize) -> Prior {
        self.priors.as_ref().map(|priors| priors.of(row)).unwrap_or_default()
    }

    pub fn bounds(&self, row: usize, numbers: &[f32]) -> Bounds {
        let [left, top, right, bottom] =
            self.corners(&numbers[self.columns.of_box.clone()], self.prior(row));
        let units = self.decoding.units.value();
        let [[left, top], [right, bottom]] =
            [[left, top], [right, bottom]].map(|corner| self.in_pixels(corner, units));
        let xyxy = [left, top, right, bottom];
        match (self.decoding.extras.value(), &numbers[self.columns.extras.clone()]) {
            (BoxExtras::Angle, &[radians]) => Bounds::rotated(xyxy, radians),
            _ => Bounds::Upright(xyxy),
        }
    }

    fn corners(&self, numbers: &[f32], prior: Prior) -> [f32; 4] {
        let form = self.decoding.form.value();
        let mut quarters = numbers.chunks_exact(numbers.len() / 4);
        let [a, b, c, d] = std::array::from_fn(|_| match quarters.next().unwrap_or_default() {
            bins if form == BoxForm::Bins => expected_bin(bins),
            number => number[0],
        });
        let Prior { point: [x, y], size: [width, height], .. } = prior;
        let stride = prior.cell.map_or(1.0, |cell| cell.stride as f32);
        let around = |[x, y]: Point, [width, height]: [f32; 2]| {
            [x - width / 2.0, y - height / 2.0, x + width / 2.0, y + height / 2.0]
        };
        let shifted = |[across, down]: [f32; 2]| [x + across * stride, y + down * stride];
        let ssd = |[a, b, c, d]: [f32; 4]| {
            let [shift, growth] = VARIANCES;
            let size = [width * (growth * c).exp(), height * (growth * d).exp()];
            around([x + shift * a * width, y + shift * b * height], size)
        };
        // A graph that activates YOLO's scores activates its boxes too.
        let is_logit = self.decoding.activation.value() == Activation::Sigmoid;
        let squashed = |number: f32| if is_logit { sigmoid(number) } else { number };
        match form {
            BoxForm::Centre => around([a, b], [c, d]),
            BoxForm::Corners => [a, b, c, d],
            BoxForm::CornersYFirst => [b, a, d, c],
            BoxForm::CornerAndSize => [a, b, a + c, b + d],
            BoxForm::Grid => around(shifted([a, b]), [c, d].map(|side| side.exp() * stride)),
            BoxForm::Distances | BoxForm::Bins => {
                [x - a * stride, y - b * stride, x + c * stride, y + d * stride]
            }
            BoxForm::PixelDistances => [x - a, y - b, x + c, y + d],
            BoxForm::Yolo => {
                let [a, b, c, d] = [a, b, c, d].map(|number| 2.0 * squashed(number));
                around(shifted([a - 0.5, b - 0.5]), [c * c * width, d * d * height])
            }
            BoxForm::Darknet => {
                around(shifted([a, b].map(squashed)), [c.exp() * width, d.exp() * height])
            }
            BoxForm::Ssd => ssd([a, b, c, d]),
            BoxForm::SsdYFirst => ssd([b, a, d, c]),
            BoxForm::Offsets => around([x + a, y + b], [c, d]),
        }
    }

    /// There are none unless the extra columns are keypoints.
    pub fn keypoints(&self, row: usize, numbers: &[f32]) -> Vec<Keypoint> {
        let Some(values) = self.decoding.extras.value().values_per_point() else {
            return Vec::new();
        };
        let prior = self.prior(row);
        let keypoint = |point: &[f32]| {
            let at = self.point([point[0], point[1]], prior);
            let scored = point.get(2).zip(self.decoding.points.activation);
            Keypoint {
                at: self.in_pixels(at, self.decoding.point_units()),
                score: scored.map(|(&score, activation)| activated(activation, score, &[score])),
            }
        };
        numbers[self.columns.extras.clone()].chunks_exact(values).map(keypoint).collect()
    }

    /// Each family measures its keypoints much as it measures its boxes.
    fn point(&self, [a, b]: Point, prior: Prior) -> Point {
        let stride = prior.cell.map_or(1.0, |cell| cell.stride as f32);
        let [width, height] = prior.size;
        let [across, down] = match self.decoding.form.value() {
            BoxForm::Centre | BoxForm::Corners | BoxForm::CornerAndSize => return [a, b],
            BoxForm::CornersYFirst => return [b, a],
            BoxForm::Grid | BoxForm::Distances => [a * stride, b * stride],
            BoxForm::Bins => [a, b].map(|at| (2.0 * at - 0.5) * stride),
            BoxForm::PixelDistances | BoxForm::Offsets => [a, b],
            BoxForm::Yolo | BoxForm::Darknet => [a * width, b * height],
            BoxForm::Ssd => [a * width, b * height].map(|at| at * VARIANCES[0]),
            BoxForm::SsdYFirst => [b * width, a * height].map(|at| at * VARIANCES[0]),
        };
        [prior.point[0] + across, prior.point[1] + down]
    }

    fn in_pixels(&self, [x, y]: Point, units: BoxUnits) -> Point {
        match units {
            BoxUnits::Normalized => [x * self.input.width as f32, y * self.input.height as f32],
            BoxUnits::Input | BoxUnits::Picture => [x, y],
        }
    }
}

/// One of `all` as a probability.
fn activated(activation: Activation, value: f32, all: &[f32]) -> f32 {
    match activation {
        Activation::Auto | Activation::None => value,
        Activation::Sigmoid => sigmoid(value),
        Activation::Softmax => 1.0 / all.iter().map(|other| (other - value).exp()).sum::<f32>(),
    }
}

/// The mean of a distribution over the bins 0, 1, 2 and so on.
fn expected_bin(logits: &[f32]) -> f32 {
    let mut shares = logits.to_vec();
    Activation::Softmax.apply(&mut shares);
    shares.iter().enumerate().map(|(bin, share)| bin as f32 * share).sum()
}
