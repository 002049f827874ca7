//! A mask in the terms that all tasks share.

use rayon::prelude::*;
use serde_json::json;

use super::class_map::{CellClasses, ClassMap, NO_CLASS};
use super::{MaskDecoding, PIECE, Rule, changes, overlap, steadiness, true_mask};
use crate::error::Result;
use crate::postprocess::evidence::as_distribution;
use crate::postprocess::output::Decodable;
use crate::postprocess::program::grid_facts;
use crate::postprocess::tasks::Task;
use crate::postprocess::truth::check_proportions;
use crate::postprocess::{
    Activation, Agreement, Annotation, Areas, Base, Cell, Changes, ClassColours, ClassOverlap,
    Counts, Finding, Labels, Measure, PictureTruth, Prediction, Program, RecipeEvidence, Row,
    Scene, Score, Swatch, Table, Trial, json_number, readout,
};
use crate::preprocess::{InputTensor, Pixels, Raster, Size};
use crate::tensor::{Grid, Layout, Tensor};
use crate::util::text;

const TEMPLATES: [&str; 2] = [include_str!("show.py.jinja"), include_str!("show.cpp.jinja")];
/// Two masks are compared at each of the picture's pixels, up to this size.
const COMPARED_SIDE: usize = 4096;

/// How many classes' values are read out under the pointer.
const CLASSES_READ_OUT: usize = 3;

const IOU: Measure = Measure::mean("iou", |iou| format!("all-class mean IoU {iou:.3}"));
const IOU_WITH_TRUTH: Measure =
    Measure::mean("mean_iou", |iou| format!("mean IoU {iou:.3} with the truth"));

#[derive(Debug)]
pub struct Mask {
    decoding: MaskDecoding,
    grid: Grid,
    classes: CellClasses,
    /// Each class's share of what the model got of the picture, the largest first.
    shares: Vec<(usize, f64)>,
    is_of_a_part: bool,
    labels: Labels,
    output: Tensor,
    highest_value: f32,
}

impl Mask {
    pub fn new(
        decoding: MaskDecoding,
        grid: Grid,
        classes: CellClasses,
        output: &Decodable,
    ) -> Self {
        Self {
            decoding,
            grid,
            shares: classes.shares(),
            is_of_a_part: output.placement.leaves_some_out(),
            classes,
            labels: output.labels.clone(),
            output: output.tensor().clone(),
            highest_value: output.stats.max,
        }
    }

    /// Each class's probability at a place in the picture, which is given in shares of its sides.
    /// Classes after the last that is listed have none.
    pub(super) fn distribution_at(&self, place: [f64; 2]) -> Option<Vec<f32>> {
        let sides = self.classes.picture_size().to_f64();
        let cell =
            self.classes.cell_under([0, 1].map(|axis| (place[axis] * sides[axis]) as usize))?;
        let raw = self.output.cell(self.grid, cell);
        let mut scores: Vec<f32> = raw.into_iter().map(|value| value as f32).collect();
        self.decoding.activation.value().apply(&mut scores);
        Some(match self.decoding.rule() {
            Rule::Numbers => {
                let own = self.classes.class_at(cell);
                if own == NO_CLASS {
                    return None;
                }
                (0..=own).map(|class| f32::from(class == own)).collect()
            }
            Rule::Threshold => as_distribution(&[1.0 - scores[0], scores[0]]),
            Rule::Argmax => as_distribution(&scores),
        })
    }

    /// `None` unless the truth is a mask.
    fn true_map(&self, truth: &PictureTruth) -> Result<Option<ClassMap>> {
        let Some(Annotation::Mask(path)) = &truth.annotation else { return truth.unused() };
        let count = self.decoding.class_count();
        let matching = truth.classes.matching(&self.labels, count);
        let class_at = |place| matching.model_class(place).map_or(NO_CLASS, |class| class as u16);
        let coloured = truth.classes.all.iter().enumerate();
        let table =
            coloured.filter_map(|(place, own)| Some((own.colour?, class_at(place)))).collect();
        let map = true_mask::read(path, &table, count)?;
        check_proportions(&path.display().to_string(), map.size, self.classes.picture_size())?;
        Ok(Some(map))
    }

    /// Grey class numbers, 16-bit past 256 classes. Where the model did not look is class 0.
    fn class_numbers(&self) -> Pixels {
        let mut map = self.classes.over_picture(self.classes.picture_size());
        for class in map.levels.iter_mut().filter(|class| **class == NO_CLASS) {
            *class = 0;
        }
        let has_many_classes = self.decoding.class_count().is_some_and(|count| count > 256);
        if has_many_classes || map.levels.iter().any(|&class| class > 255) {
            return Pixels::U16(map);
        }
        let levels = map.levels.into_iter().map(|class| class as u8).collect();
        Pixels::U8(Raster { size: map.size, channels: 1, levels })
    }
}

impl Prediction for Mask {
    fn summary(&self) -> String {
        match self.shares.iter().find(|&&(class, _)| class != 0) {
            Some(&(class, share)) => {
                format!("{} {}", text::percent(share), self.labels.name(class))
            }
            None => "Nothing found".to_owned(),
        }
    }

    fn brief(&self) -> String {
        match self.shares.iter().find(|&&(class, _)| class != 0) {
            Some(&(class, share)) => {
                let base = if self.is_of_a_part { " of the part fed" } else { "" };
                format!("{} covers {}{base}", self.labels.name(class), text::percent(share))
            }
            None => self.summary(),
        }
    }

    /// They are in the order of their numbers, so that like pictures get the same colours.
    fn classes(&self) -> Vec<usize> {
        let mut classes = Vec::from_iter(self.shares.iter().map(|&(class, _)| class));
        classes.retain(|&class| class != 0);
        classes.sort_unstable();
        classes
    }

    fn caption(&self) -> String {
        let Grid { channels, height, width, .. } = self.grid;
        let rule = match self.decoding.rule() {
            Rule::Numbers => "class numbers".to_owned(),
            Rule::Threshold => format!("class 1 above {}", self.decoding.threshold.value()),
            Rule::Argmax => format!("the highest of {channels} scores"),
        };
        format!("{width}×{height} cells · {rule}")
    }

    fn table(&self) -> Table {
        let colours = ClassColours::new(self.classes());
        let row = |&(class, share): &(usize, f64)| Row {
            cells: vec![Cell::Class(class), Cell::label(&self.labels, class), Cell::Share(share)],
            swatch: if class == 0 { Swatch::Clear } else { Swatch::Solid(colours.of(class)) },
            detail: format!(
                "{} covers {} of the {}",
                self.labels.name(class),
                text::percent(share),
                if self.is_of_a_part { "part fed" } else { "picture" }
            ),
        };
        Table::List {
            key: "classes",
            noun: "Area",
            columns: vec!["index", "label", "share"],
            rows: self.shares.iter().map(row).collect(),
            if_empty: "No pixel has a class.".into(),
        }
    }

    /// Class 0 is the background, which is left clear.
    fn scene(&self, size: Size, colours: &ClassColours) -> Option<Scene> {
        let mut area_of_class = vec![Areas::UNSEEN; usize::from(NO_CLASS) + 1];
        for (&(class, _), number) in self.shares.iter().zip(1..=u16::MAX) {
            area_of_class[class] = number;
        }
        area_of_class[0] = Areas::CLEAR;
        let mut numbers = self.classes.over_picture(size);
        let levels = numbers.levels.par_iter_mut().with_min_len(PIECE);
        levels.for_each(|level| *level = area_of_class[usize::from(*level)]);
        let colours = self.shares.iter().map(|&(class, _)| colours.of(class)).collect();
        Some(Scene { base: Base::Picture, overlays: Areas::new(numbers, colours).into_overlays() })
    }

    fn values_at(&self, pixel: [usize; 2]) -> Vec<String> {
        let class = self.classes.cell_under(pixel).map(|cell| self.classes.class_at(cell));
        Vec::from_iter(class.filter(|&class| class != NO_CLASS).map(|class| class.to_string()))
    }

    /// The class at the output's cell, and the raw values that decided it.
    fn readout(&self, pixel: [usize; 2]) -> Option<String> {
        let cell = self.classes.cell_under(pixel)?;
        let in_output = |sentence: String| format!("output {sentence}");
        let values = self.output.cell(self.grid, cell);
        if let [value] = values[..] {
            let class = match self.classes.class_at(cell) {
                NO_CLASS => "no class".to_owned(),
                class => self.labels.name(class.into()),
            };
            return Some(in_output(readout::sentence(
                cell,
                [(format!("{class}, from"), text::value(value))],
            )));
        }
        let mut ranked: Vec<_> = values.into_iter().enumerate().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let named = |(class, value)| (self.labels.name(class), text::value(value));
        Some(in_output(readout::sentence(
            cell,
            ranked.into_iter().take(CLASSES_READ_OUT).map(named),
        )))
    }

    fn findings(&self) -> Vec<Finding> {
        let found = self.shares.iter().map(|&(class, _)| class);
        let labels = Finding::label_count(&self.labels, self.decoding.class_count(), found);
        labels.into_iter().chain(self.decoding.activation.applied_twice()).collect()
    }

    fn blankness(&self, _: &InputTensor) -> Option<Finding> {
        let [(class, _)] = self.shares[..] else { return None };
        let message = format!(
            "Every pixel is {}. Unless that is true of this picture, check the normalization and \
             the channel order.",
            self.labels.name(class)
        );
        let finding = Finding::warning("one-class", message);
        let usual = self.decoding.threshold.automatic;
        if self.grid.channels > 1 || self.decoding.threshold.value() == usual {
            return Some(finding);
        }
        let label = format!("Set the threshold to {usual}");
        Some(finding.fixed_by_decoding(label, |edits| edits.common.threshold = Some(usual)))
    }

    /// A class map of one class has a finding of its own.
    fn may_be_constant(&self) -> bool {
        !self.output.dtype().is_float()
    }

    fn grid(&self) -> Option<Grid> {
        Some(self.grid)
    }

    fn compare(&self, reference: &dyn Prediction) -> Option<Agreement> {
        let reference = reference.of_kind::<Self>()?;
        let size = self.classes.picture_size().with_longest_side_in(1, COMPARED_SIDE);
        let [theirs, own] = [reference, self].map(|mask| mask.classes.over_picture(size));
        let classes = overlap::by_class(&theirs.levels, &own.levels, &self.labels);

        Some(Agreement {
            metrics: vec![IOU.of(overlap::mean_iou(&classes))],
            words: format!("IoU {}", ClassOverlap::in_words(&classes)),
            disagreement: overlap::disagreement(&classes),
        })
    }

    fn changes(&self, reference: &dyn Prediction, size: Size) -> Option<Changes> {
        let [theirs, own] =
            [reference.of_kind()?, self].map(|mask| mask.classes.over_picture(size));
        Some(changes::between(&theirs, &own))
    }

    fn score(&self, truth: &PictureTruth) -> Result<Option<Score>> {
        let Some(map) = self.true_map(truth)? else { return Ok(None) };
        let by_class = overlap::by_class(
            &map.levels,
            &self.classes.over_picture(map.size).levels,
            &self.labels,
        );
        Ok(Some(Score {
            metric: IOU_WITH_TRUTH.of(overlap::mean_iou(&by_class)),
            words: format!("IoU {}", ClassOverlap::in_words(&by_class)),
            counts: Counts::Pixels(by_class),
        }))
    }

    fn against_truth(&self, truth: &PictureTruth, size: Size) -> Result<Option<Changes>> {
        let Some(map) = self.true_map(truth)? else { return Ok(None) };
        let scaled = Raster::from_rows(size, 1, |y, row| {
            let from = map.row((2 * y + 1) * map.size.height / (2 * size.height));
            for (x, class) in row.iter_mut().enumerate() {
                *class = from[(2 * x + 1) * map.size.width / (2 * size.width)];
            }
        });
        Ok(Some(changes::against_truth(&scaled, &self.classes.over_picture(size))))
    }

    fn evidence(&self, trial: &Trial) -> Result<RecipeEvidence> {
        steadiness::of(self, trial).map(RecipeEvidence::Score)
    }

    fn bare_picture(&self) -> Option<Box<dyn FnOnce() -> Pixels + '_>> {
        Some(Box::new(|| self.class_numbers()))
    }

    fn program(&self) -> Program {
        let MaskDecoding { activation, threshold, .. } = &self.decoding;
        let rule = self.decoding.rule();
        let holds_probabilities = activation.value() == Activation::None;
        let seen_classes = self.labels.count().max((self.highest_value as usize).saturating_add(1));
        let mut facts = grid_facts(self.grid, self.output.shape());
        facts["rule"] = json!(rule);
        facts["threshold"] = json_number(threshold.value());
        facts["is_deep"] = json!(self.decoding.class_count().unwrap_or(seen_classes) > 256);
        // No activation changes which score is the highest.
        let needs_sigmoid = rule == Rule::Threshold && !holds_probabilities;
        facts["activation"] =
            json!(if needs_sigmoid { Activation::Sigmoid } else { Activation::None });

        // nvinfer takes a mask's size from the input.
        let has_size_of_input = self.classes.has_a_cell_for_each_input_pixel();
        let least_score = if rule == Rule::Threshold { threshold.value() } else { 0.0 };
        let parser = vec![
            ("network-type", "2".into()),
            ("num-detected-classes", self.grid.channels.to_string()),
            ("segmentation-threshold", least_score.to_string()),
            ("segmentation-output-order", u8::from(self.grid.layout == Layout::Nhwc).to_string()),
        ];
        Program {
            uses_labels: true,
            saves_files: true,
            is_placed: true,
            deepstream: (holds_probabilities && rule != Rule::Numbers && has_size_of_input)
                .then_some(parser),
            ..Program::new("its mask", TEMPLATES, facts)
        }
    }
}
