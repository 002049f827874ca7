//! Detections on the picture, and in the terms that all tasks share.

use rayon::prelude::*;

use super::cells::{self, AnchorLayout};
use super::geometry::{self, Bounds, Candidate, Point};
use super::masks::InstanceMask;
use super::reader::{Columns, Reader};
use super::scoring::Matched;
use super::{
    BoxDecoding, BoxExtras, BoxUnits, changes, comparing, drawing, findings, program, rows,
};
use crate::error::Result;
use crate::postprocess::choices::sigmoid;
use crate::postprocess::output::Decodable;
use crate::postprocess::skeleton::{Keypoint, Skeleton};
use crate::postprocess::table::CORNERS;
use crate::postprocess::{
    Agreement, Cell, Changes, ClassColours, Finding, Labels, PictureTruth, Prediction, Program,
    RecipeEvidence, Row, Scene, Score, Swatch, Table, Trial,
};
use crate::preprocess::{Alteration, InputTensor, Pixels, Placement, Region, Size};
use crate::tensor::Grid;
use crate::util::text;

/// The pointer is on a keypoint if it is within this share of the picture's longest side.
const POINTER_REACH: f32 = 0.012;

/// One object, in the upright picture's pixels.
#[derive(Clone, Debug)]
pub struct Detection {
    /// The model's own class number.
    pub class: usize,
    pub score: f32,
    /// An upright box is cut to the edges of the picture, or of its region.
    pub bounds: Bounds,
    pub keypoints: Vec<Keypoint>,
    pub mask: Option<InstanceMask>,
    /// Where it is among the joined rows.
    pub row: usize,
    pub cell: Option<cells::Cell>,
}

#[derive(Debug)]
pub struct Detections {
    /// The detections that NMS kept, the best first.
    pub kept: Vec<Detection>,
    pub decoding: BoxDecoding,
    pub columns: Columns,
    pub anchor_layout: Option<AnchorLayout>,
    pub labels: Labels,
    pub picture: Size,
    /// The part of the picture that the model got.
    pub region: Region,
    pub row_count: usize,
    /// How many rows passed the threshold, before NMS.
    pub candidate_count: usize,
    /// The best score of any row, above the threshold or not.
    pub best_score: f32,
}

impl Detections {
    pub fn new(decoding: &BoxDecoding, output: &Decodable) -> Result<Self, String> {
        let placement = *output.placement;
        let rows = decoding.sources.join(output.all)?;
        let reader = Reader::new(decoding, rows.count(), placement.input)?;
        if let Some(why) = reader.lack().map(str::to_owned).or(decoding.misfit_of_extras()) {
            return Err(why);
        }
        let mut planes = None;
        if let (BoxExtras::Mask, Some(prototypes)) =
            (decoding.extras.value(), &decoding.sources.prototypes)
        {
            let tensor = rows::find(output.all, &prototypes.name)?;
            let grid = Grid::of(tensor.shape(), prototypes.layout);
            planes = Some((grid.ok_or("its prototype masks are empty")?, tensor.to_f32()));
        }

        let (candidates, best_score) = reader.candidates(&rows, decoding.threshold.value());
        let candidate_count = candidates.len();
        let fed = placement.region.xyxy().map(|at| at as f32);
        let placed = |Candidate { class, score, bounds, row }| {
            let bounds = bounds.map(|at| on_picture(at, decoding.units.value(), &placement));
            let visible = bounds.cut_to(fed);
            if visible.area() <= 0.0 {
                return None;
            }
            let numbers = rows.get(row);
            let mut keypoints = reader.keypoints(row, numbers);
            for point in &mut keypoints {
                point.at = on_picture(point.at, decoding.point_units(), &placement);
            }
            let mask = planes.as_ref().map(|(grid, values)| {
                let coefficients = &numbers[reader.columns.extras.clone()];
                InstanceMask::new(grid.view(values), coefficients, visible, placement)
            });
            let bounds = if let Bounds::Upright(_) = bounds { visible } else { bounds };
            let cell = reader.prior(row).cell;
            Some(Detection { class, score, bounds, keypoints, mask, row, cell })
        };
        let survivors = geometry::suppress(candidates, decoding.iou.value());
        Ok(Self {
            kept: survivors.into_par_iter().filter_map(placed).collect(),
            decoding: decoding.clone(),
            anchor_layout: reader.priors.as_ref().and_then(cells::Priors::anchor_layout),
            columns: reader.columns,
            labels: output.labels.clone(),
            picture: placement.picture,
            region: placement.region,
            row_count: rows.count(),
            candidate_count,
            best_score,
        })
    }

    pub fn has_masks(&self) -> bool {
        self.decoding.extras.value() == BoxExtras::Mask
    }

    fn row(&self, detection: &Detection, colours: &ClassColours) -> Row {
        let Detection { class, score, bounds, .. } = *detection;
        let mut cells = vec![
            Cell::Class(class),
            Cell::label(&self.labels, class),
            Cell::Score(score),
            Cell::Corners(bounds.xyxy()),
        ];
        let mut facts = vec![format!("{} (class {class})", self.labels.name(class))];
        match bounds {
            Bounds::Upright(xyxy) => {
                facts.push(format!("corners {}", Cell::Corners(xyxy).to_text()))
            }
            Bounds::Rotated(corners @ [first, second, third, _]) => {
                let step = |from: Point, to: Point| (to[0] - from[0], to[1] - from[1]);
                let [(across, down), side] = [step(first, second), step(second, third)];
                let [x, y] = bounds.centre();
                facts.push(format!(
                    "{:.0}×{:.0} at {x:.0}, {y:.0}, turned {:.0}°",
                    across.hypot(down),
                    side.0.hypot(side.1),
                    down.atan2(across).to_degrees()
                ));
                cells.push(Cell::Polygon(corners.into()));
            }
        }
        if !detection.keypoints.is_empty() {
            cells.push(Cell::Keypoints(detection.keypoints.clone()));
        }
        if let Some(mask) = &detection.mask {
            cells.push(Cell::Share(mask.share));
            facts.push(format!("mask {} of the picture", text::percent(mask.share)));
        }
        facts.push(match detection.cell {
            Some(cells::Cell { stride, at: [x, y], .. }) => {
                format!("stride {stride}, cell {x}, {y}")
            }
            None => format!("row {} of the output", text::grouped(detection.row)),
        });
        Row { cells, swatch: Swatch::Solid(colours.of(class)), detail: facts.join("     ") }
    }
}

fn on_picture(point: Point, units: BoxUnits, placement: &Placement) -> Point {
    let point = point.map(f64::from);
    let in_input =
        if units == BoxUnits::Picture { placement.input_from_source(point) } else { point };
    placement.picture_from_input(in_input).map(|at| at as f32)
}

fn centre_of(pixel: [usize; 2]) -> Point {
    pixel.map(|at| at as f32 + 0.5)
}

impl Prediction for Detections {
    fn summary(&self) -> String {
        let Some((best, rest)) = self.kept.split_first() else { return "Nothing found".to_owned() };
        let best = format!("{} {}", text::percent(best.score.into()), self.labels.name(best.class));
        if rest.is_empty() { best } else { format!("{best} and {} more", rest.len()) }
    }

    fn brief(&self) -> String {
        let Some((best, rest)) = self.kept.split_first() else { return self.summary() };
        let best = self.labels.with_confidence(best.class, best.score, usize::MAX);
        if rest.is_empty() { best } else { format!("{best} and {} more", rest.len()) }
    }

    fn classes(&self) -> Vec<usize> {
        self.kept.iter().map(|detection| detection.class).collect()
    }

    fn caption(&self) -> String {
        let [rows, passed, kept] =
            [self.row_count, self.candidate_count, self.kept.len()].map(text::grouped);
        let threshold = self.decoding.threshold.value();
        let counts = format!("{rows} rows · {passed} above {threshold} · {kept} after NMS");
        match self.not_drawn() {
            Some(columns) => format!("{counts} · not drawn: {columns} in each row"),
            None => counts,
        }
    }

    fn table(&self) -> Table {
        let mut columns = vec!["index", "label", "score", CORNERS];
        columns.extend(match self.decoding.extras.value() {
            BoxExtras::Unknown => None,
            BoxExtras::Points | BoxExtras::ScoredPoints => Some("keypoints"),
            BoxExtras::Mask => Some("mask_share"),
            BoxExtras::Angle => Some("corners"),
        });
        let best_score = text::confidence(self.best_score);
        let colours = ClassColours::new(self.classes());
        Table::List {
            key: "boxes",
            noun: "Box",
            columns,
            rows: self.kept.iter().map(|detection| self.row(detection, &colours)).collect(),
            if_empty: format!("No boxes. The highest confidence is {best_score}."),
        }
    }

    fn scene(&self, size: Size, colours: &ClassColours) -> Option<Scene> {
        Some(drawing::scene(self, size, colours))
    }

    /// The highest probability that any mask gives the pixel.
    fn values_at(&self, pixel: [usize; 2]) -> Vec<String> {
        let masks = self.kept.iter().filter_map(|detection| detection.mask.as_ref());
        let highest = masks.filter_map(|mask| mask.logit(centre_of(pixel))).reduce(f32::max);
        Vec::from_iter(highest.map(|logit| text::value(sigmoid(logit).into())))
    }

    /// The keypoint under the pointer.
    fn readout(&self, pixel: [usize; 2]) -> Option<String> {
        let pointer = Keypoint { at: centre_of(pixel), score: None };
        let reach = (POINTER_REACH * self.picture.longest_side() as f32).max(1.0);
        let threshold = self.decoding.point_threshold.value();
        let all = self.kept.iter().flat_map(|detection| detection.keypoints.iter().enumerate());
        let (number, point) = all
            .filter(|(_, point)| point.passes(threshold) && point.distance_to(pointer) <= reach)
            .min_by(|(_, a), (_, b)| a.distance_to(pointer).total_cmp(&b.distance_to(pointer)))?;
        let name = match Skeleton::of(self.kept[0].keypoints.len()) {
            Some(skeleton) => format!("{} (keypoint {number})", skeleton.names[number]),
            None => format!("keypoint {number}"),
        };
        let [x, y] = point.at;
        let score = point.score.map(|score| format!("     {}", text::confidence(score)));
        Some(format!("{name}     x {x:.1}, y {y:.1}{}", score.unwrap_or_default()))
    }

    fn not_drawn(&self) -> Option<String> {
        let is_unknown = self.decoding.extras.value() == BoxExtras::Unknown;
        let in_row = if is_unknown { self.columns.extras.len() } else { 0 };
        let count = in_row + self.decoding.sources.unused_width;
        (count > 0).then(|| text::counted(count, "extra value"))
    }

    fn findings(&self) -> Vec<Finding> {
        findings::of(self)
    }

    fn blankness(&self, input: &InputTensor) -> Option<Finding> {
        findings::nothing_found(self, input)
    }

    /// A detector that found nothing may pad its output with zeros.
    fn may_be_constant(&self) -> bool {
        true
    }

    fn compare(&self, reference: &dyn Prediction) -> Option<Agreement> {
        Some(comparing::agreement(self, reference.of_kind()?))
    }

    fn changes(&self, reference: &dyn Prediction, _: Size) -> Option<Changes> {
        Some(changes::between(reference.of_kind()?, self))
    }

    fn score(&self, truth: &PictureTruth) -> Result<Option<Score>> {
        Ok(Matched::new(self, truth)?.map(|matched| matched.score()))
    }

    fn against_truth(&self, truth: &PictureTruth, _: Size) -> Result<Option<Changes>> {
        Ok(Matched::new(self, truth)?.map(|matched| matched.changes()))
    }

    fn evidence(&self, trial: &Trial) -> Result<RecipeEvidence> {
        let mirrored = (trial.altered)(Alteration::MIRROR)?;
        let mirrored = mirrored.as_deref().and_then(<dyn Prediction>::of_kind::<Self>);
        let score = mirrored.map(|mirrored| comparing::confirmed_score(self, mirrored));
        Ok(score.map_or(RecipeEvidence::NONE, RecipeEvidence::Score))
    }

    fn bare_picture(&self) -> Option<Box<dyn FnOnce() -> Pixels + '_>> {
        self.has_masks().then(|| Box::new(|| drawing::instance_numbers(self)) as _)
    }

    fn program(&self) -> Program {
        program::of(self)
    }
}
