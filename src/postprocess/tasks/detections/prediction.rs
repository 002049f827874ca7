//! Detections in the terms that all tasks share.

use serde_json::json;

use super::geometry::iou;
use super::rows::Sources;
use super::{BoxDecoding, BoxForm, BoxScores, Detection};
use crate::error::Result;
use crate::postprocess::colours::class_colour;
use crate::postprocess::metric::{Form, Total};
use crate::postprocess::table::CORNERS;
use crate::postprocess::tasks::Task;
use crate::postprocess::{
    Agreement, Base, Cell, DecodingEdits, Finding, Labels, Measure, Overlay, Prediction, Program,
    RecipeEvidence, Row, Scene, Swatch, Table, Trial, json_number,
};
use crate::preprocess::{Channels, Fit, InputTensor, Normalize, PadAlign, RecipeEdits, Size};
use crate::util::text;

const TEMPLATES: [&str; 2] = [include_str!("show.py.jinja"), include_str!("show.cpp.jinja")];
/// Two boxes of one class that overlap by this much are taken for the same object.
const SAME_OBJECT: f32 = 0.5;
/// A recipe is judged by so many of the best boxes.
const BOXES_JUDGED: usize = 3;

const MATCHED: Measure = box_count("matched", |count| format!("{count} matched"));
const LOST: Measure = box_count("lost", |count| format!("{count} lost"));
const NEW: Measure = box_count("new", |count| format!("{count} new"));

const fn box_count(key: &'static str, words: fn(f64) -> String) -> Measure {
    Measure { key, form: Form::Count, total: Some(Total { key, is_mean: false, words }) }
}

#[derive(Debug)]
pub struct Detections {
    /// The detections that NMS kept, the best first, in the upright picture's pixels.
    pub(super) kept: Vec<Detection>,
    pub decoding: BoxDecoding,
    pub labels: Labels,
    pub picture: Size,
    pub row_count: usize,
    /// How many rows passed the threshold, before NMS.
    pub candidate_count: usize,
    /// The best score of any row, above the threshold or not.
    pub best_score: f32,
    pub sources: Sources,
    /// The strides of the feature maps whose cells the rows are, if they are.
    pub strides: Option<&'static [usize]>,
}

impl Detections {
    fn swapped_axes(&self) -> Option<Finding> {
        let axes = &self.decoding.axes;
        let classes = self.decoding.class_count()?;
        if axes.value() == axes.automatic || classes <= self.row_count {
            return None;
        }
        let message = format!(
            "With these axes the output is {} of {}. Its axes are likely swapped.",
            text::counted(self.row_count, "row"),
            text::counted(classes, "class")
        );
        let fix =
            |edits: &mut DecodingEdits| edits.detections.boxes.box_axes = Some(axes.automatic);
        Some(Finding::warning("box-axes", message).fixed_by_decoding("Swap them", fix))
    }

    fn label_count(&self) -> Option<Finding> {
        let class_count = self.decoding.class_count();
        // DETR's list may or may not name its last class, which means no object.
        let names_no_object = self.decoding.scores.value() == BoxScores::BackgroundLast
            && class_count.is_some_and(|classes| classes + 1 == self.labels.count());
        if names_no_object {
            return None;
        }
        Finding::label_count(&self.labels, class_count, self.kept.iter().map(|kept| kept.class))
    }
}

impl Prediction for Detections {
    fn summary(&self) -> String {
        let Some((best, rest)) = self.kept.split_first() else { return "Nothing found".to_owned() };
        let best = format!("{} {}", text::percent(best.score.into()), self.labels.name(best.class));
        if rest.is_empty() { best } else { format!("{best} and {} more", rest.len()) }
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
        let row = |&Detection { class, score, xyxy, row }: &Detection| Row {
            cells: vec![
                Cell::Class(class),
                Cell::label(&self.labels, class),
                Cell::Score(score),
                Cell::Corners(xyxy),
            ],
            swatch: Swatch::Solid(class_colour(class)),
            detail: format!(
                "{} (class {class})     corners {}     row {} of the output",
                self.labels.name(class),
                Cell::Corners(xyxy).to_text(),
                text::grouped(row)
            ),
        };
        Table::List {
            key: "boxes",
            noun: "Box",
            columns: &["index", "label", "score", CORNERS],
            rows: self.kept.iter().map(row).collect(),
            if_empty: format!(
                "No boxes. The best score is {}.",
                text::percent(self.best_score.into())
            ),
        }
    }

    fn scene(&self, _: Size) -> Option<Scene> {
        let mut overlays = Vec::new();
        // The best is drawn last, so that it lies on top.
        for (row, detection) in self.kept.iter().enumerate().rev() {
            let [left, top, right, bottom] = detection.xyxy;
            let colour = class_colour(detection.class);
            let points = vec![[left, top], [right, top], [right, bottom], [left, bottom]];
            overlays.push(Overlay::Path { points, is_closed: true, colour, row });
            let name = text::shortened(&self.labels.name(detection.class), 24);
            let text = format!("{name} · {:.0}%", detection.score * 100.0);
            overlays.push(Overlay::Tag { at: [left, top], text, colour, row });
        }
        Some(Scene { base: Base::Picture, overlays })
    }

    fn not_drawn(&self) -> Option<String> {
        let count = self.decoding.other_columns.value();
        (count > 0).then(|| text::counted(count, self.decoding.other_noun))
    }

    fn findings(&self) -> Vec<Finding> {
        // Swapped axes make a nonsense of the number of classes too.
        let layout = self.swapped_axes().or_else(|| self.label_count());
        layout.into_iter().chain(self.decoding.activation.applied_twice()).collect()
    }

    /// YOLOX finds nothing at all in the small values that most other models take.
    fn blankness(&self, input: &InputTensor) -> Option<Finding> {
        let is_starved = self.decoding.form.value() == BoxForm::Grid
            && self.best_score < 0.01
            && input.possible[1] < 16.0;
        if !is_starved {
            return None;
        }
        let message = "No box scores even 1%. This output is YOLOX's, which takes BGR in 0…255, \
                       padded right and below.";
        let recipe = RecipeEdits {
            channels: Some(Channels::Bgr),
            normalize: Some(Normalize::Raw),
            fit: Some(Fit::Letterbox),
            pad_align: Some(PadAlign::TopLeft),
            ..RecipeEdits::default()
        };
        Some(Finding::warning("no-boxes", message).fixed_by_recipe("Use YOLOX's recipe", recipe))
    }

    /// A detector that found nothing may pad its output with zeros.
    fn may_be_constant(&self) -> bool {
        true
    }

    /// Each of the reference's boxes, the best first, takes the free box of its class that it
    /// overlaps most.
    fn compare(&self, reference: &dyn Prediction) -> Option<Agreement> {
        let reference = reference.of_kind::<Self>()?;
        let mut free = self.kept.clone();
        for wanted in &reference.kept {
            let of_its_class = free.iter().enumerate().filter(|(_, own)| own.class == wanted.class);
            let closest = of_its_class
                .map(|(position, own)| (position, iou(wanted.xyxy, own.xyxy)))
                .filter(|&(_, overlap)| overlap >= SAME_OBJECT)
                .max_by(|a, b| a.1.total_cmp(&b.1));
            if let Some((position, _)) = closest {
                free.swap_remove(position);
            }
        }
        let new = free.len();
        let matched = self.kept.len() - new;
        let lost = reference.kept.len() - matched;
        Some(Agreement {
            metrics: vec![MATCHED.of(matched as f64), LOST.of(lost as f64), NEW.of(new as f64)],
            words: format!("{matched} matched, {lost} lost, {new} new"),
            disagreement: (lost + new) as f64 / (matched + lost + new).max(1) as f64,
        })
    }

    /// A recipe earns the scores of the best boxes that are found again in the mirror image.
    fn evidence(&self, trial: &Trial) -> Result<RecipeEvidence> {
        let mirrored = (trial.mirrored)()?;
        let Some(mirrored) = mirrored.as_deref().and_then(<dyn Prediction>::of_kind::<Self>) else {
            return Ok(RecipeEvidence::NONE);
        };
        let width = self.picture.width as f32;
        let confirmed_score = |own: &Detection| {
            let [left, top, right, bottom] = own.xyxy;
            let reflected = [width - right, top, width - left, bottom];
            let is_same_object = |other: &&Detection| {
                other.class == own.class && iou(other.xyxy, reflected) > SAME_OBJECT
            };
            mirrored
                .kept
                .iter()
                .find(is_same_object)
                .map(|other| f64::from(own.score * other.score))
        };
        Ok(RecipeEvidence::Score(
            self.kept.iter().take(BOXES_JUDGED).filter_map(confirmed_score).sum(),
        ))
    }

    fn program(&self) -> Program {
        let decoding = &self.decoding;
        let facts = json!({
            "activation": decoding.activation.value(),
            "threshold": json_number(decoding.threshold.value()),
            "boxes": {
                "parts": self.sources.parts,
                "count": self.sources.count,
                "strides": self.strides,
                "form": decoding.form.value(),
                "units": decoding.units.value(),
                "scores": decoding.scores.value(),
                "other_columns": decoding.other_columns.value(),
                "iou": json_number(decoding.iou.value()),
            },
        });
        Program {
            uses_labels: true,
            is_placed: true,
            ..Program::new("its boxes", TEMPLATES, facts)
        }
    }
}
