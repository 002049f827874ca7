//! Numbers that set a prediction against another, or against the truth, and how they add up.

use serde::{Serialize, Serializer};
use serde_json::Value;

/// Confidences are written with two decimals.
const LEAST_CHANGE_NAMED: f64 = 0.01;

/// One kind of number. Each task declares its own as constants.
#[derive(Debug)]
pub struct Measure {
    /// The measure's name in JSON and CSV.
    pub key: &'static str,
    pub form: Form,
    /// `None` for a number that says nothing about many pictures together.
    pub total: Option<Total>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// 1 for yes and 0 for no.
    Flag,
    Count,
    Real,
    /// 1 for a right prediction and 0 for a wrong one.
    Correctness,
}

/// How a measure adds up over pictures.
#[derive(Debug)]
pub struct Total {
    pub key: &'static str,
    /// Whether the total is the mean, as opposed to the sum.
    pub is_mean: bool,
    pub words: fn(f64) -> String,
}

#[derive(Clone, Copy, Debug)]
pub struct Metric {
    pub measure: &'static Measure,
    pub value: f64,
}

impl Measure {
    /// A real number whose total is its mean, under the same key.
    pub(super) const fn mean(key: &'static str, words: fn(f64) -> String) -> Self {
        Self { key, form: Form::Real, total: Some(Total { key, is_mean: true, words }) }
    }

    /// A count whose total is its sum, under the same key.
    pub(super) const fn count(key: &'static str, words: fn(f64) -> String) -> Self {
        Self { key, form: Form::Count, total: Some(Total { key, is_mean: false, words }) }
    }

    pub fn of(&'static self, value: impl Into<f64>) -> Metric {
        Metric { measure: self, value: value.into() }
    }
}

impl Metric {
    /// Whether the prediction is right, for a measure that says just that.
    pub fn is_right(self) -> Option<bool> {
        (self.measure.form == Form::Correctness).then_some(self.value == 1.0)
    }

    pub fn to_json(self) -> (&'static str, Value) {
        let value = match self.measure.form {
            Form::Flag => (self.value == 1.0).into(),
            Form::Count => (self.value as u64).into(),
            Form::Real | Form::Correctness => self.value.into(),
        };
        (self.measure.key, value)
    }
}

/// How far two predictions for one picture agree.
#[derive(Clone, Debug)]
pub struct Agreement {
    pub metrics: Vec<Metric>,
    /// The metrics in a few words.
    pub words: String,
    /// This runs from 0, for the same result, to 1, for nothing in common.
    pub disagreement: f64,
}

impl Agreement {
    /// Counts in a change of confidence, from 0 to 1: a result that stays on top with half its
    /// confidence is not the same result.
    pub(super) fn with_confidence_change(mut self, change: f64) -> Self {
        if change >= LEAST_CHANGE_NAMED {
            self.words += &format!(", confidence {change:.2} apart");
        }
        self.disagreement += (1.0 - self.disagreement) * change;
        self
    }
}

impl Serialize for Agreement {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.metrics.iter().map(|metric| metric.to_json()))
    }
}

/// Metrics added up over many pictures, in the order in which they first came.
#[derive(Clone, Debug, Default)]
pub struct Totals(Vec<RunningTotal>);

#[derive(Clone, Debug)]
struct RunningTotal {
    total: &'static Total,
    sum: f64,
    count: usize,
}

impl RunningTotal {
    fn value(&self) -> f64 {
        if self.total.is_mean { self.sum / self.count as f64 } else { self.sum }
    }
}

impl Totals {
    pub fn add(&mut self, metric: Metric) {
        let Some(total) = &metric.measure.total else { return };
        match self.0.iter_mut().find(|running| running.total.key == total.key) {
            Some(running) => {
                running.sum += metric.value;
                running.count += 1;
            }
            None => self.0.push(RunningTotal { total, sum: metric.value, count: 1 }),
        }
    }

    pub fn values(&self) -> impl Iterator<Item = (&'static str, f64)> {
        self.0.iter().map(|running| (running.total.key, running.value()))
    }

    pub fn words(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|running| (running.total.words)(running.value()))
    }
}
