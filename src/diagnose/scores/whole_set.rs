//! A set's counts, arranged so that its scores can be worked out with each picture counted any
//! number of times.

use std::collections::BTreeMap;

use super::average_precision::{Curve, RankedBoxes};
use super::{ClassScore, ScoreName};
use crate::postprocess::{Counts, Score};

const ACCURACY: [ScoreName; 1] = [ScoreName { key: "accuracy", label: "Accuracy" }];
const MEAN_IOU: [ScoreName; 1] = [ScoreName { key: "mean_iou", label: "Mean IoU" }];
const MAP: [ScoreName; 2] =
    [ScoreName { key: "map", label: "mAP" }, ScoreName { key: "map50", label: "mAP at IoU 0.5" }];

/// For each class, the pictures that have it, each with a part and the whole that it is of.
type Fractions = BTreeMap<usize, Vec<(usize, [usize; 2])>>;

pub enum WholeSet {
    Classes(Fractions),
    Pixels(Fractions),
    Boxes(RankedBoxes),
}

impl WholeSet {
    /// `None` if there are no scores.
    pub fn new(scores: &[&Score]) -> Option<Self> {
        let mut fractions = Fractions::new();
        let mut boxes = Vec::new();
        for (picture, score) in scores.iter().enumerate() {
            let mut add =
                |class, fraction| fractions.entry(class).or_default().push((picture, fraction));
            match &score.counts {
                Counts::Class { truth, predicted, .. } => {
                    add(*truth, [(truth == predicted).into(), 1])
                }
                Counts::Pixels(classes) => {
                    for own in classes {
                        add(own.class, [own.intersection, own.union]);
                    }
                }
                Counts::Boxes(matches) => boxes.push((picture, matches)),
            }
        }
        Some(match scores.first()?.counts {
            Counts::Class { .. } => Self::Classes(fractions),
            Counts::Pixels(_) => Self::Pixels(fractions),
            Counts::Boxes(_) => Self::Boxes(RankedBoxes::new(&boxes)),
        })
    }

    pub fn names(&self) -> &'static [ScoreName] {
        match self {
            Self::Classes(_) => &ACCURACY,
            Self::Pixels(_) => &MEAN_IOU,
            Self::Boxes(_) => &MAP,
        }
    }

    pub fn unit(&self) -> &'static str {
        match self {
            Self::Classes(_) => "picture",
            Self::Pixels(_) => "pixel",
            Self::Boxes(_) => "box",
        }
    }

    /// The scores of each class that the pictures have. `weights` says how often each one counts.
    pub fn classes(&self, weights: &[usize]) -> Vec<ClassScore> {
        let fractions = match self {
            Self::Classes(fractions) | Self::Pixels(fractions) => fractions,
            Self::Boxes(boxes) => return boxes.classes(weights),
        };
        let class = |(&class, pictures): (&usize, &Vec<(usize, [usize; 2])>)| {
            let [part, whole] = [0, 1].map(|at| {
                pictures.iter().map(|(picture, own)| weights[*picture] * own[at]).sum::<usize>()
            });
            (whole > 0).then(|| ClassScore {
                class,
                values: vec![part as f64 / whole as f64],
                count: whole,
            })
        };
        fractions.iter().filter_map(class).collect()
    }

    /// Accuracy weighs each picture alike, and the others each class. `None` if there is no class.
    pub fn values(&self, weights: &[usize]) -> Option<Vec<f64>> {
        let classes = self.classes(weights);
        let weight = |class: &ClassScore| {
            if matches!(self, Self::Classes(_)) { class.count as f64 } else { 1.0 }
        };
        let total: f64 = classes.iter().map(weight).sum();
        let mean = |at: usize| {
            classes.iter().map(|class| weight(class) * class.values[at]).sum::<f64>() / total
        };
        (total > 0.0).then(|| (0..self.names().len()).map(mean).collect())
    }

    pub fn curve(&self) -> Option<Curve> {
        if let Self::Boxes(boxes) = self { boxes.curve() } else { None }
    }
}
