//! One variant's comparisons and scores over many pictures.

use std::collections::BTreeSet;

use super::comparison::{Comparison, non_finite_words};
use crate::postprocess::{ClassOverlap, Score, Totals};
use crate::util::text;

#[derive(Clone, Debug, Default)]
pub struct ComparisonTotals {
    against_truth: Totals,
    against_baseline: Totals,
    /// How many pictures were compared with the baseline.
    pub compared: usize,
    disagreement_sum: f64,
    pub worst_error: f64,
    pub non_finite: usize,
    /// The outputs that the baseline lacks.
    pub not_compared: BTreeSet<String>,
    /// The overlap with the true masks, over all their pixels together.
    pub by_class: Vec<ClassOverlap>,
    /// Each picture's true and predicted class.
    pub confusions: Vec<[usize; 2]>,
}

impl ComparisonTotals {
    pub fn add(&mut self, comparison: &Comparison) {
        self.compared += 1;
        self.disagreement_sum += comparison.disagreement();
        self.worst_error = self.worst_error.max(comparison.worst_error());
        self.non_finite += comparison.non_finite();
        self.not_compared.extend(comparison.not_compared.iter().cloned());
        for &metric in comparison.result.iter().flat_map(|agreement| &agreement.metrics) {
            self.against_baseline.add(metric);
        }
    }

    pub fn add_score(&mut self, score: &Score) {
        self.against_truth.add(score.metric);
        self.confusions.extend(score.confusion());
        for overlap in score.by_class() {
            match self.by_class.binary_search_by_key(&overlap.class, |known| known.class) {
                Ok(known) => {
                    self.by_class[known].intersection += overlap.intersection;
                    self.by_class[known].union += overlap.union;
                }
                Err(place) => self.by_class.insert(place, overlap.clone()),
            }
        }
    }

    /// How right it is, from 0 to 1, if any picture has a truth.
    pub fn rightness(&self) -> Option<f64> {
        self.against_truth.values().next().map(|(_, value)| value)
    }

    /// The mean disagreement with the baseline, from 0 to 1, if any picture was compared.
    pub fn disagreement(&self) -> Option<f64> {
        (self.compared > 0).then(|| self.disagreement_sum / self.compared as f64)
    }

    pub fn values(&self) -> impl Iterator<Item = (&'static str, f64)> {
        self.against_truth.values().chain(self.against_baseline.values())
    }

    pub fn truth_words(&self) -> Vec<String> {
        let classes = (!self.by_class.is_empty()).then(|| ClassOverlap::in_words(&self.by_class));
        self.against_truth.words().chain(classes).collect()
    }

    /// Leaves out the raw outputs' error where the results have measures of their own, since two
    /// recipes may put the picture in different cells of an output.
    pub fn result_words(&self) -> Vec<String> {
        let words = Vec::from_iter(self.against_baseline.words());
        if words.is_empty() || self.non_finite > 0 { self.baseline_words() } else { words }
    }

    pub fn baseline_words(&self) -> Vec<String> {
        let mut words = Vec::from_iter(self.against_baseline.words());
        if self.non_finite > 0 {
            words.push(non_finite_words(self.non_finite));
        } else if self.compared > 0 && self.worst_error.is_finite() {
            words.push(format!("relative error {}", text::error_size(self.worst_error)));
        }
        words
    }

    /// The position of the variant that is nearest the truth. A tie has no best.
    pub fn best(all: &[Self]) -> Option<usize> {
        let highest = all.iter().filter_map(Self::rightness).reduce(f64::max)?;
        let is_highest =
            |&position: &usize| all[position].rightness().is_some_and(|own| own > highest - 1e-9);
        match Vec::from_iter((0..all.len()).filter(is_highest))[..] {
            [only] if all.len() > 1 => Some(only),
            _ => None,
        }
    }
}
