//! Keypoints in the terms that all tasks share.

use serde_json::{Value, json};

use super::{Decoded, KeypointDecoding, PointColumns, PointForm, heat_maps};
use crate::error::Result;
use crate::postprocess::metric::Form;
use crate::postprocess::output::Decodable;
use crate::postprocess::skeleton::{self, Keypoint, Skeleton};
use crate::postprocess::{
    Activation, Agreement, Base, Cell, ChangeKind, Changes, ClassColours, Finding, Labels, Measure,
    Overlay, Prediction, Program, RecipeEvidence, Row, Scene, Swatch, Table, Trial, readout,
};
use crate::preprocess::{Alteration, Placement, Size};
use crate::tensor::{Grid, Layout, Named};
use crate::util::choice::Choice;
use crate::util::text;

/// A point counts as moved from this many pixels on.
const MOVED_FROM: f32 = 1.0;
const CHANGES: [(ChangeKind, &str); 4] = [
    (ChangeKind::Lost, "Lost"),
    (ChangeKind::Gained, "Gained"),
    (ChangeKind::Altered, "Moved, with a line from where it was"),
    (ChangeKind::Same, "Within a pixel"),
];
/// How many maps' values are read out under the pointer.
const MAPS_READ_OUT: usize = 3;
/// Two points that are this share of the picture's diagonal apart have little in common.
const FAR: f32 = 0.05;

const MEAN_DISTANCE: Measure =
    Measure::mean("mean_distance", |pixels| format!("points {pixels:.1} px apart"));
const LARGEST_DISTANCE: Measure =
    Measure { key: "largest_distance", form: Form::Real, total: None };
const LOST: Measure = Measure::count("lost", |count| format!("{count} lost"));
const NEW: Measure = Measure::count("new", |count| format!("{count} gained"));

#[derive(Debug)]
pub struct Keypoints {
    decoding: KeypointDecoding,
    /// In the model's order, and in the upright picture's pixels.
    points: Vec<Keypoint>,
    maps: Option<Grid>,
    /// The outputs that were read.
    sources: Vec<Named>,
    /// The other outputs that are one number, which often says whether there is a subject at all.
    lone_values: Vec<(String, f64)>,
    labels: Labels,
    placement: Placement,
}

impl Keypoints {
    pub(super) fn new(decoding: KeypointDecoding, decoded: Decoded, output: &Decodable) -> Self {
        let placement = *output.placement;
        let on_picture = |point: Keypoint| Keypoint {
            at: placement.picture_from_input(point.at.map(f64::from)).map(|at| at as f32),
            ..point
        };
        let lone = output.all.iter().filter(|other| other.tensor.len() == 1);
        Self {
            decoding,
            points: decoded.points.into_iter().map(on_picture).collect(),
            maps: decoded.maps,
            sources: decoded.sources.iter().map(|&position| output.all[position].clone()).collect(),
            lone_values: lone.map(|other| (other.name.clone(), other.tensor.get(0))).collect(),
            labels: output.labels.clone(),
            placement,
        }
    }

    fn is_drawn(&self, point: Keypoint) -> bool {
        point.passes(self.decoding.threshold.value())
    }

    fn drawn_count(&self) -> usize {
        self.points.iter().filter(|&&point| self.is_drawn(point)).count()
    }

    /// From the labels if they are as many as the points, or else from the skeleton.
    fn name_of(&self, point: usize) -> Option<&str> {
        if self.labels.count() == self.points.len() {
            return self.labels.get(point);
        }
        Skeleton::of(self.points.len())?.names.get(point).copied()
    }

    fn name_or_number(&self, point: usize) -> String {
        self.name_of(point).map_or_else(|| format!("point {point}"), str::to_owned)
    }

    fn far(&self) -> f32 {
        let [width, height] = self.placement.picture.to_f64();
        FAR * width.hypot(height) as f32
    }

    /// How well each point is found again among `others`, from 0 to 1, weighed by both scores.
    fn found_again(&self, others: &[Keypoint]) -> f64 {
        let found = |own: &Keypoint| {
            let closeness = |other: &Keypoint| {
                let sureness = own.score.unwrap_or(1.0) * other.score.unwrap_or(1.0);
                sureness.clamp(0.0, 1.0) * (-(2.0 * own.distance_to(*other) / self.far())).exp()
            };
            f64::from(others.iter().map(closeness).fold(0.0, f32::max))
        };
        self.points.iter().map(found).sum::<f64>() / self.points.len() as f64
    }
}

impl Prediction for Keypoints {
    fn summary(&self) -> String {
        let all = text::counted(self.points.len(), "point");
        match self.drawn_count() {
            0 => "Nothing found".to_owned(),
            drawn if drawn == self.points.len() => all,
            drawn => format!("{drawn} of {all}"),
        }
    }

    fn caption(&self) -> String {
        let KeypointDecoding { form, order, threshold, .. } = &self.decoding;
        let count = text::counted(self.points.len(), "point");
        let mut parts = vec![match Skeleton::of(self.points.len()) {
            Some(skeleton) => format!("{count}, joined as {}", skeleton.subject),
            None => count,
        }];
        if self.decoding.has_scores() {
            parts.push(format!("{} above {}", self.drawn_count(), threshold.value()));
        }
        if form.value() != PointForm::HeatMaps && order.chosen.is_none() && order.basis.is_default()
        {
            parts.push(format!("{} is assumed", order.value().label()));
        }
        let lone_values = self.lone_values.iter();
        parts.extend(lone_values.map(|(name, value)| format!("{name} is {}", text::value(*value))));
        parts.join(" · ")
    }

    fn table(&self) -> Table {
        let row = |(index, &point): (usize, &Keypoint)| {
            let name = self.name_or_number(index);
            let [x, y] = point.at;
            let mut cells = vec![
                Cell::Count(index),
                Cell::Label(Some(name.clone())),
                Cell::Number(x),
                Cell::Number(y),
            ];
            cells.extend(point.score.map(Cell::Score));
            let (swatch, hidden) = if self.is_drawn(point) {
                (Swatch::Solid(skeleton::colour(index, self.points.len())), "")
            } else {
                (Swatch::Clear, "     not above the threshold")
            };
            Row { cells, swatch, detail: format!("{name}     x {x:.1}, y {y:.1}{hidden}") }
        };
        let mut columns = vec!["index", "name", "x", "y"];
        columns.extend(self.decoding.has_scores().then_some("score"));
        Table::List {
            key: "keypoints",
            noun: "Point",
            columns,
            rows: self.points.iter().enumerate().map(row).collect(),
            if_empty: String::new(),
        }
    }

    fn to_json(&self) -> Vec<(&'static str, Value)> {
        vec![("keypoints", self.points.iter().map(|point| point.to_json()).collect())]
    }

    fn scene(&self, _: Size, _: &ClassColours) -> Option<Scene> {
        let overlays = skeleton::overlays(&self.points, self.decoding.threshold.value(), |row| row);
        Some(Scene { base: Base::Picture, overlays })
    }

    /// The highest maps at the cell under the pointer, or else the place in the input.
    fn readout(&self, pixel: [usize; 2]) -> Option<String> {
        let [x, y] = self.placement.input_from_picture(pixel.map(|at| at as f64 + 0.5));
        let Some(maps) = self.maps else {
            return Some(readout::sentence(pixel, [("in the input", format!("{x:.1}, {y:.1}"))]));
        };
        let [across, down] = heat_maps::strides(maps, self.placement.input).map(f64::from);
        let [column, row] = [x / across, y / down].map(f64::round);
        if !(0.0..maps.width as f64).contains(&column) || !(0.0..maps.height as f64).contains(&row)
        {
            return None;
        }
        let cell = [column as usize, row as usize];
        let mut ranked =
            Vec::from_iter(self.sources[0].tensor.cell(maps, cell).into_iter().enumerate());
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let named = |(point, value)| (self.name_or_number(point), text::value(value));
        Some(readout::sentence(cell, ranked.into_iter().take(MAPS_READ_OUT).map(named)))
    }

    fn not_drawn(&self) -> Option<String> {
        if self.decoding.form.value() != PointForm::List {
            return None;
        }
        match self.decoding.columns.value() {
            PointColumns::Place | PointColumns::Score => None,
            PointColumns::Z | PointColumns::ZScore => Some("z".into()),
            PointColumns::ZScorePresence => Some("z and presence".into()),
        }
    }

    fn findings(&self) -> Vec<Finding> {
        // One name is that of the subject, such as `person`.
        let labels = self.labels.count();
        if labels <= 1 || labels == self.points.len() {
            return Vec::new();
        }
        let message = format!(
            "The model has {}, but the list has {}, so it is not used.",
            text::counted(self.points.len(), "point"),
            text::counted(labels, "label")
        );
        vec![Finding::warning("label-count", message)]
    }

    fn grid(&self) -> Option<Grid> {
        self.maps
    }

    fn compare(&self, reference: &dyn Prediction) -> Option<Agreement> {
        let reference = reference.of_kind::<Self>()?;
        if reference.points.len() != self.points.len() {
            return None;
        }
        let pairs = self.points.iter().zip(&reference.points);
        let in_both =
            pairs.filter(|&(&own, &theirs)| self.is_drawn(own) && reference.is_drawn(theirs));
        let distances: Vec<f32> = in_both.map(|(own, &theirs)| own.distance_to(theirs)).collect();
        let lost = reference.drawn_count() - distances.len();
        let new = self.drawn_count() - distances.len();

        let mut metrics = Vec::new();
        let mut words = "no point in both".to_owned();
        if let Some(largest) = distances.iter().copied().reduce(f32::max) {
            let mean = distances.iter().sum::<f32>() / distances.len() as f32;
            metrics = vec![MEAN_DISTANCE.of(mean), LARGEST_DISTANCE.of(largest)];
            words = format!("{mean:.1} px apart, at most {largest:.1}");
        }
        if self.decoding.has_scores() {
            metrics.extend([LOST.of(lost as f64), NEW.of(new as f64)]);
            words += &format!(", {lost} lost, {new} gained");
        }
        let moved: f32 = distances.iter().map(|distance| (distance / self.far()).min(1.0)).sum();
        let all = (distances.len() + lost + new).max(1);
        let disagreement = (f64::from(moved) + (lost + new) as f64) / all as f64;
        Some(Agreement { metrics, words, disagreement })
    }

    fn changes(&self, reference: &dyn Prediction, _: Size) -> Option<Changes> {
        let words = self.compare(reference)?.words;
        let reference = reference.of_kind::<Self>()?;
        let mut overlays = Vec::new();
        for (row, (&own, &theirs)) in self.points.iter().zip(&reference.points).enumerate() {
            let mut draw = |points, kind: ChangeKind| {
                overlays.push(Overlay::Path {
                    points,
                    is_closed: false,
                    colour: kind.colour(),
                    row,
                })
            };
            match (reference.is_drawn(theirs), self.is_drawn(own)) {
                (true, true) if own.distance_to(theirs) < MOVED_FROM => {
                    draw(vec![own.at], ChangeKind::Same)
                }
                (true, true) => {
                    draw(vec![theirs.at, own.at], ChangeKind::Altered);
                    draw(vec![own.at], ChangeKind::Altered);
                }
                (true, false) => draw(vec![theirs.at], ChangeKind::Lost),
                (false, true) => draw(vec![own.at], ChangeKind::Gained),
                (false, false) => {}
            }
        }
        Some(Changes { scene: Scene { base: Base::Picture, overlays }, words, key: &CHANGES })
    }

    /// A recipe earns the points that are found again in the mirror image. Points that stay where
    /// they were count against it, since a model that sees nothing gives its mean shape.
    fn evidence(&self, trial: &Trial) -> Result<RecipeEvidence> {
        let mirrored = (trial.altered)(Alteration::MIRROR)?;
        let Some(mirrored) = mirrored.as_deref().and_then(<dyn Prediction>::of_kind::<Self>) else {
            return Ok(RecipeEvidence::NONE);
        };
        let width = self.placement.picture.width as f32;
        let reflect =
            |point: &Keypoint| Keypoint { at: [width - point.at[0], point.at[1]], ..*point };
        let reflected: Vec<_> = mirrored.points.iter().map(reflect).collect();
        let unmoved =
            if self.decoding.has_scores() { 0.0 } else { self.found_again(&mirrored.points) };
        Ok(RecipeEvidence::Score((self.found_again(&reflected) - unmoved).max(0.0)))
    }

    fn program(&self) -> Program {
        let decoding = &self.decoding;
        let columns = decoding.columns.value();
        let names = (0..self.points.len()).map_while(|point| self.name_of(point));
        let activation =
            if decoding.has_scores() { decoding.activation.value() } else { Activation::None };
        let facts = json!({
            "activation": activation,
            "form": decoding.form.value(),
            "order": decoding.order.value(),
            "units": decoding.units.value(),
            "width": columns.count(),
            "score_column": columns.score_column(),
            "count": self.points.len(),
            "sources": self.sources.iter().map(|source| &*source.name).collect::<Value>(),
            "has_channels_last": decoding.layout == Layout::Nhwc,
            "point_names": names.collect::<Value>(),
        });
        Program {
            is_placed: true,
            ..Program::python_only("its keypoints", include_str!("show.py.jinja"), facts)
        }
    }
}
