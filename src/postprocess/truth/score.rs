//! How right one prediction is, in counts that add up over a whole set.

use crate::postprocess::Metric;
use crate::util::text;

/// More classes than this would not fit a line.
const CLASSES_NAMED: usize = 3;
/// Boxes are matched at so many overlaps: 0.5, 0.55 and so on to 0.95.
pub const IOU_STEPS: usize = 10;

#[derive(Clone, Debug)]
pub struct Score {
    /// It runs from 0 to 1, and higher is better.
    pub metric: Metric,
    pub words: String,
    pub counts: Counts,
}

/// Classes are the model's own numbers.
#[derive(Clone, Debug)]
pub enum Counts {
    Class { truth: usize, predicted: usize, confidence: f32 },
    Pixels(Vec<ClassOverlap>),
    Boxes(BoxMatches),
}

/// How many pixels two masks both give to one class, and how many either does.
#[derive(Clone, Debug, PartialEq)]
pub struct ClassOverlap {
    pub class: usize,
    pub name: String,
    pub intersection: usize,
    pub union: usize,
}

#[derive(Clone, Debug, Default)]
pub struct BoxMatches {
    /// The class of each true box that counts.
    pub truths: Vec<usize>,
    pub detections: Vec<MatchedBox>,
}

#[derive(Clone, Copy, Debug)]
pub struct MatchedBox {
    pub class: usize,
    pub score: f32,
    /// A bit for each of the overlaps, the loosest first, which is set if it has found a true box.
    pub hits: u16,
    /// The same, for a true box that does not count.
    pub ignored: u16,
}

impl BoxMatches {
    /// The hits, misses and false alarms at an IoU of 0.5, of the boxes that pass a threshold.
    pub fn counts_above(&self, threshold: f32) -> [usize; 3] {
        let counted =
            || self.detections.iter().filter(|own| own.score > threshold && own.ignored & 1 == 0);
        let hits = counted().filter(|own| own.hits & 1 == 1).count();
        [hits, self.truths.len() - hits, counted().count() - hits]
    }

    /// The harmonic mean of precision and recall. To find nothing where there is nothing is right.
    pub fn f1([hits, misses, false_alarms]: [usize; 3]) -> f64 {
        match 2 * hits + misses + false_alarms {
            0 => 1.0,
            all => (2 * hits) as f64 / all as f64,
        }
    }

    /// `2 hits, 1 miss, 0 false alarms`
    pub fn in_words([hits, misses, false_alarms]: [usize; 3]) -> String {
        let parts = [(hits, "hit"), (misses, "miss"), (false_alarms, "false alarm")];
        text::joined(parts.map(|(count, noun)| text::counted(count, noun)), ", ")
    }
}

impl Score {
    /// The true and the predicted class of a whole picture.
    pub fn confusion(&self) -> Option<[usize; 2]> {
        let Counts::Class { truth, predicted, .. } = self.counts else { return None };
        Some([truth, predicted])
    }

    pub fn by_class(&self) -> &[ClassOverlap] {
        if let Counts::Pixels(classes) = &self.counts { classes } else { &[] }
    }

    /// Whether it is wrong, or clearly worse than the `best` score for the same picture.
    pub fn is_poor(&self, best: f64) -> bool {
        self.metric.is_right() == Some(false) || self.metric.value < best - 0.05
    }
}

impl ClassOverlap {
    pub fn iou(&self) -> f64 {
        self.intersection as f64 / self.union as f64
    }

    /// `0.93 for person, 0.97 for background`, with the largest classes first and the background
    /// last.
    pub fn in_words(classes: &[Self]) -> String {
        let mut ranked = Vec::from_iter(classes);
        ranked.sort_by_key(|own| (own.class == 0, std::cmp::Reverse(own.union)));
        let named = ranked
            .iter()
            .take(CLASSES_NAMED)
            .map(|own| format!("{:.2} for {}", own.iou(), own.name));
        let rest = classes.len().saturating_sub(CLASSES_NAMED);
        text::joined(named.chain((rest > 0).then(|| format!("{rest} more"))), ", ")
    }
}
