//! Scores over a whole set of pictures: accuracy, IoU by class, and COCO's mAP.

mod average_precision;
mod difference;
mod whole_set;

use std::collections::{BTreeMap, BTreeSet};

pub use self::average_precision::{Curve, CurvePoint};
pub use self::difference::ScoreDifference;
use self::whole_set::WholeSet;
use crate::postprocess::truth::BoxMatches;
use crate::postprocess::{Counts, Score};
use crate::util::text;

/// The name of a number in JSON, and for people.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScoreName {
    pub key: &'static str,
    pub label: &'static str,
}

#[derive(Debug)]
pub struct Scores {
    /// The first is the one that counts most. All run from 0 to 1.
    pub names: &'static [ScoreName],
    pub values: Vec<f64>,
    /// The worst comes first.
    pub classes: Vec<ClassScore>,
    /// What a class's `count` counts, such as `box`.
    pub unit: &'static str,
    /// How many pictures of each true class were given each class.
    pub confusion: BTreeMap<[usize; 2], usize>,
    pub curve: Option<Curve>,
    /// The worst comes first.
    pub pictures: Vec<PictureScore>,
}

#[derive(Debug)]
pub struct ClassScore {
    pub class: usize,
    pub values: Vec<f64>,
    pub count: usize,
}

#[derive(Debug)]
pub struct PictureScore {
    /// Its place among all the pictures.
    pub position: usize,
    /// From 0 to 1.
    pub value: f64,
    pub words: String,
    /// The classes that it has, in truth or by the model.
    pub classes: Vec<usize>,
    pub confusion: Option<[usize; 2]>,
    /// Among pictures of one value, the higher is the worse.
    severity: f64,
}

impl Scores {
    /// Each score comes with its picture's position. `None` if they hold nothing to count.
    pub fn new(scores: &[(usize, &Score)], name_of: &dyn Fn(usize) -> String) -> Option<Self> {
        let set = WholeSet::new(&Vec::from_iter(scores.iter().map(|(_, score)| *score)))?;
        let once = vec![1; scores.len()];
        let mut classes = set.classes(&once);
        classes.sort_by(|a, b| a.values[0].total_cmp(&b.values[0]).then(b.count.cmp(&a.count)));
        let values = set.values(&once)?;
        let curve = set.curve();

        let mut confusion = BTreeMap::new();
        for pair in scores.iter().filter_map(|(_, score)| score.confusion()) {
            *confusion.entry(pair).or_default() += 1;
        }
        let threshold = curve.as_ref().map_or(0.0, |curve| curve.best.threshold);
        let picture = |&(position, score): &(usize, &Score)| {
            PictureScore::new(position, score, threshold, name_of)
        };
        let mut pictures = Vec::from_iter(scores.iter().map(picture));
        pictures
            .sort_by(|a, b| a.value.total_cmp(&b.value).then(b.severity.total_cmp(&a.severity)));
        Some(Self {
            names: set.names(),
            values,
            classes,
            unit: set.unit(),
            confusion,
            curve,
            pictures,
        })
    }

    /// `3 boxes`
    pub fn counted(&self, count: usize) -> String {
        text::counted(count, self.unit)
    }

    /// Says how many of the mistakes a confusion matrix of these classes has, unless it has all.
    pub fn mistakes_shown(&self, classes: &[usize]) -> Option<String> {
        let mistakes =
            || self.confusion.iter().filter(|([truth, predicted], _)| truth != predicted);
        let is_shown =
            |(pair, _): &(&[usize; 2], _)| pair.iter().all(|class| classes.contains(class));
        let shown: usize = mistakes().filter(is_shown).map(|(_, count)| count).sum();
        let all: usize = mistakes().map(|(_, count)| count).sum();
        (shown < all).then(|| {
            format!(
                "Only the most confused classes fit, with {} of {}",
                text::grouped(shown),
                text::counted(all, "mistake")
            )
        })
    }

    /// The classes for a confusion matrix: all if they are few, or else those of the commonest
    /// mistakes.
    pub fn confused_classes(&self, most: usize) -> Vec<usize> {
        let mut cells = Vec::from_iter(&self.confusion);
        cells.sort_by_key(|([truth, predicted], count)| {
            (truth == predicted, std::cmp::Reverse(**count))
        });
        let mut classes = BTreeSet::new();
        for (pair, _) in cells {
            let mut wider = classes.clone();
            wider.extend(pair);
            if wider.len() <= most {
                classes = wider;
            }
        }
        classes.into_iter().collect()
    }
}

impl PictureScore {
    /// Boxes are counted above `threshold`, since those that are scored below it are mostly noise.
    fn new(
        position: usize,
        score: &Score,
        threshold: f32,
        name_of: &dyn Fn(usize) -> String,
    ) -> Self {
        let mut own = Self {
            position,
            value: score.metric.value,
            words: score.words.clone(),
            classes: Vec::new(),
            confusion: score.confusion(),
            severity: 0.0,
        };
        match &score.counts {
            &Counts::Class { truth, predicted, confidence } => {
                let said = format!("{} {}", name_of(predicted), text::confidence(confidence));
                own.classes = vec![truth, predicted];
                if truth == predicted {
                    own.words = format!("right: {said}");
                    own.severity = (-confidence).into();
                } else {
                    own.words = format!("{said}, but it is {}", name_of(truth));
                    own.severity = confidence.into();
                }
            }
            Counts::Pixels(classes) => own.classes = classes.iter().map(|own| own.class).collect(),
            Counts::Boxes(matches) => {
                let counts @ [_, misses, false_alarms] = matches.counts_above(threshold);
                let passed = matches.detections.iter().filter(|own| own.score > threshold);
                own.classes =
                    matches.truths.iter().copied().chain(passed.map(|own| own.class)).collect();
                own.value = BoxMatches::f1(counts);
                own.words = BoxMatches::in_words(counts);
                own.severity = (misses + false_alarms) as f64;
            }
        }
        own
    }
}
