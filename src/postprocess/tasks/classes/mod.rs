//! Classification: one list of scores for the whole picture.

use std::sync::Arc;

use clap::builder::RangedU64ValueParser;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Detail, Recognition, Support, Task};
use crate::basis::{Basis, Setting};
use crate::error::Result;
use crate::model::Ending;
use crate::postprocess::choices::Edits;
use crate::postprocess::evidence::as_distribution;
use crate::postprocess::metric::{Form, Total};
use crate::postprocess::output::Decodable;
use crate::postprocess::samples::Samples;
use crate::postprocess::{
    Activation, Agreement, Annotation, Cell, Counts, DecodingEdits, Finding, Judging, Labels,
    Measure, PictureTruth, Prediction, Program, RecipeEvidence, Row, Score, Swatch, Table,
    TopClass, Trial, Yardstick,
};
use crate::tensor::DType;
use crate::util::text;

const TEMPLATES: [&str; 2] = [include_str!("show.py.jinja"), include_str!("show.cpp.jinja")];

const SAME_TOP: Measure = Measure {
    key: "same_top",
    form: Form::Flag,
    total: Some(Total {
        key: "top1_agreement",
        is_mean: true,
        words: |share| format!("{} same top class", text::percent(share)),
    }),
};
/// Where the reference's best class stands, counted from 1.
const RANK: Measure = Measure { key: "rank", form: Form::Count, total: None };
/// How many of the listed places hold another class than in the reference.
const RANK_CHANGES: Measure = Measure { key: "rank_changes", form: Form::Count, total: None };
const ACCURACY: Measure = Measure {
    key: "accuracy",
    form: Form::Correctness,
    total: Some(Total {
        key: "accuracy",
        is_mean: true,
        words: |share| format!("{} right", text::percent(share)),
    }),
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
pub struct ClassesEdits {
    /// How many classes to list [default: 5]
    #[arg(long, value_name = "K", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    pub top: Option<usize>,
}

impl Edits for ClassesEdits {
    fn with(&self, later: &Self) -> Self {
        Self { top: later.top.or(self.top) }
    }

    fn check(&self) -> Result<(), &'static str> {
        if self.top == Some(0) { Err("top must be 1 or more") } else { Ok(()) }
    }
}

#[derive(Clone, Debug)]
pub struct ClassesDecoding {
    pub class_count: usize,
    pub activation: Setting<Activation>,
    pub top: Setting<usize>,
    /// Whether the scores added up to 1 in every sample, which logits would not do by chance.
    is_distribution: bool,
}

impl Task for ClassesDecoding {
    fn recognize(samples: &Samples) -> Option<Recognition> {
        let output = samples.first();
        let dtype = output.tensor().dtype();
        let holds_scores = dtype.is_float() || matches!(dtype, DType::Uint8 | DType::Int8);
        if !holds_scores || !output.is_list() || output.values.is_empty() {
            return None;
        }
        let evidence =
            format!("It is one list of {}.", text::counted(output.values.len(), "score"));
        Some(Recognition::inferred(Support::Shape, Detail::WholePicture, evidence))
    }

    fn settle(samples: &Samples, edits: &DecodingEdits) -> Result<Self, String> {
        let output = samples.first();
        let class_count = output.values.len();
        if class_count == 0 || !output.is_list() {
            return Err("it is not one list of scores".into());
        }
        let sums_to_one = |values: &[f32]| (values.iter().sum::<f32>() - 1.0).abs() < 0.02;
        let is_distribution =
            class_count > 1 && samples.iter().all(|output| sums_to_one(&output.values));
        let activation = if samples.ending() == Some(Ending::Linear) && !is_distribution {
            let usual = if class_count == 1 { Activation::Sigmoid } else { Activation::Softmax };
            Setting::inferred(usual, "The graph ends in a linear layer, so they are logits.")
        } else {
            samples.activation(class_count)
        };
        Ok(Self {
            class_count,
            is_distribution,
            activation: activation.unless_chosen(edits.common.chosen_activation()),
            top: Setting::by_default(5, "Five is usual.").unless_chosen(edits.classes.top),
        })
    }

    /// A few logits can lie within 0…1 by chance.
    fn is_open(&self) -> bool {
        let Setting { automatic, basis, chosen } = &self.activation;
        let is_inferred = chosen.is_none() && matches!(basis, Basis::Inferred(_));
        is_inferred && *automatic == Activation::None && !self.is_distribution
    }

    fn contradiction(&self, output: &Decodable) -> Option<String> {
        if output.values.len() != self.class_count {
            let scores = text::counted(output.values.len(), "score");
            return Some(format!("it has {scores}, not {}", self.class_count));
        }
        self.activation.contradiction(output.stats)
    }

    fn write(&self, edits: &mut DecodingEdits) {
        edits.common.activation = Some(self.activation.value());
    }

    fn decode(&self, output: &Decodable) -> Result<Arc<dyn Prediction>, String> {
        let raw = output.values.to_vec();
        let mut scores = raw.clone();
        self.activation.value().apply(&mut scores);
        // Raw values still order the scores that round to 0 or 1. NaN goes last, and adding 0 makes
        // the two zeros equal.
        let key =
            |class: usize| if raw[class].is_nan() { f32::NEG_INFINITY } else { raw[class] + 0.0 };
        let mut top: Vec<usize> = (0..raw.len()).collect();
        top.sort_by(|&a, &b| key(b).total_cmp(&key(a)));
        top.truncate(self.top.value());
        let labels = output.labels.clone();
        Ok(Arc::new(Classes { decoding: self.clone(), labels, raw, scores, top }))
    }

    fn judging(&self) -> Judging {
        let advice = |has_rivals: bool| {
            has_rivals.then_some("Folders named for the pictures' classes would tell more.")
        };
        let unit = "bits that the class tells about which picture it was";
        let yardstick = Yardstick { can_verify: true, ..Yardstick::hint(unit) };
        Judging::Ranks { threshold: None, yardstick, advice }
    }

    fn has_classes(&self) -> bool {
        true
    }

    fn class_count(&self) -> Option<usize> {
        Some(self.class_count)
    }

    fn activation(&self) -> Activation {
        self.activation.value()
    }
}

#[derive(Debug)]
struct Classes {
    decoding: ClassesDecoding,
    labels: Labels,
    /// Each class's value as the model gave it.
    raw: Vec<f32>,
    /// Each class's value after the activation.
    scores: Vec<f32>,
    /// The classes to list, best first. There is at least one.
    top: Vec<usize>,
}

impl Classes {
    fn best(&self) -> usize {
        self.top[0]
    }

    /// Returns `None` if the scores are not probabilities.
    fn confidence_in(&self, class: usize) -> Option<f32> {
        let are_probabilities = self.scores.iter().all(|score| (0.0..=1.0).contains(score));
        self.scores.get(class).copied().filter(|_| are_probabilities)
    }

    fn true_class(&self, truth: &PictureTruth) -> Option<usize> {
        let Some(Annotation::Class(class)) = truth.annotation else { return None };
        truth.classes.matching(&self.labels, Some(self.raw.len())).model_class(class)
    }
}

impl Prediction for Classes {
    fn summary(&self) -> String {
        let score = text::percent(self.scores[self.best()].into());
        format!("{score} {}", self.labels.name(self.best()))
    }

    fn brief(&self) -> String {
        let best = self.best();
        self.labels.with_confidence(best, self.scores[best], usize::MAX)
    }

    fn classes(&self) -> Vec<usize> {
        vec![self.best()]
    }

    fn caption(&self) -> String {
        let scores = match self.decoding.activation.value() {
            Activation::Auto | Activation::None => "scores as the model gave them".to_owned(),
            activation => format!("scores after {activation}"),
        };
        format!("Top {} of {} · {scores}", self.top.len(), text::counted(self.raw.len(), "class"))
    }

    fn table(&self) -> Table {
        let is_activated = self.decoding.activation.value() != Activation::None;
        let row = |&class: &usize| Row {
            cells: vec![
                Cell::Class(class),
                Cell::label(&self.labels, class),
                Cell::Score(self.scores[class]),
            ],
            swatch: Swatch::Clear,
            detail: if is_activated {
                format!("raw {}", text::value(self.raw[class].into()))
            } else {
                String::new()
            },
        };
        Table::List {
            key: "top",
            noun: "Rank",
            columns: vec!["index", "label", "score"],
            rows: self.top.iter().map(row).collect(),
            if_empty: String::new(),
        }
    }

    fn findings(&self) -> Vec<Finding> {
        let labels = Finding::label_count(&self.labels, Some(self.raw.len()), std::iter::empty());
        labels.into_iter().chain(self.decoding.activation.applied_twice()).collect()
    }

    fn top_class(&self) -> Option<TopClass> {
        let count = self.raw.len();
        (count > 1).then(|| TopClass {
            name: self.labels.name(self.best()),
            is_at_chance: (self.scores[self.best()] * count as f32 - 1.0).abs() < 0.05,
        })
    }

    fn compare(&self, reference: &dyn Prediction) -> Option<Agreement> {
        let reference = reference.of_kind::<Self>()?;
        let is_same_top = self.best() == reference.best();
        let above = match self.raw.get(reference.best()) {
            Some(own) => self.raw.iter().filter(|value| *value > own).count(),
            None => self.raw.len(),
        };
        let rank = if is_same_top { 1 } else { above.max(1) + 1 };
        let changes = reference.top.iter().zip(&self.top).filter(|(a, b)| a != b).count();
        let agreement = Agreement {
            metrics: vec![
                SAME_TOP.of(is_same_top),
                RANK.of(rank as f64),
                RANK_CHANGES.of(changes as f64),
            ],
            words: if is_same_top {
                format!("same top class, {}", text::counted(changes, "rank change"))
            } else {
                format!("top class now rank {rank}")
            },
            disagreement: 1.0 - 1.0 / rank as f64,
        };
        let confidences = [self, reference].map(|own| own.confidence_in(reference.best()));
        Some(match confidences {
            [Some(own), Some(theirs)] if is_same_top => {
                agreement.with_confidence_change((own - theirs).abs().into())
            }
            _ => agreement,
        })
    }

    fn score(&self, truth: &PictureTruth) -> Result<Option<Score>> {
        if !matches!(truth.annotation, Some(Annotation::Class(_))) {
            return truth.unused();
        }
        let score = |class: usize| {
            let is_right = class == self.best();
            Score {
                metric: ACCURACY.of(is_right),
                words: if is_right {
                    "right".into()
                } else {
                    format!("wrong: it is {}", self.labels.name(class))
                },
                counts: Counts::Class {
                    truth: class,
                    predicted: self.best(),
                    confidence: self.scores[self.best()],
                },
            }
        };
        Ok(self.true_class(truth).map(score))
    }

    fn evidence(&self, trial: &Trial) -> Result<RecipeEvidence> {
        let shares = as_distribution(&self.scores);
        Ok(RecipeEvidence::Distribution { shares, truth: self.true_class(trial.truth) })
    }

    fn program(&self) -> Program {
        let activation = self.decoding.activation.value();
        let facts = json!({"activation": activation, "top": self.decoding.top.value()});
        let parser = vec![("network-type", "1".into()), ("classifier-threshold", "0".into())];
        Program {
            uses_labels: true,
            deepstream: (activation == Activation::None).then_some(parser),
            label_separator: ";",
            ..Program::new("its top classes", TEMPLATES, facts)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::postprocess::tasks::tests::postprocess;
    use crate::tensor::Tensor;

    fn top(values: &[f32], activation: Activation) -> Vec<(usize, f32)> {
        let output = Tensor::from_values(vec![1, values.len()], values).unwrap();
        let result = postprocess(output, |edits| {
            edits.common.activation = Some(activation);
            edits.classes.top = Some(2);
        });
        let prediction = result.prediction.unwrap();
        let classes = prediction.of_kind::<Classes>().unwrap();
        let rounded = |&class: &usize| (class, (classes.scores[class] * 1e4).round() / 1e4);
        classes.top.iter().map(rounded).collect()
    }

    #[test]
    fn scores_are_probabilities_best_first() {
        assert_eq!(top(&[1000.0, 1002.0, 1001.0], Activation::Softmax), [(1, 0.6652), (2, 0.2447)]);
        assert_eq!(top(&[0.0, 2.0], Activation::Sigmoid), [(1, 0.8808), (0, 0.5)]);
        assert_eq!(top(&[f32::NAN, 0.4, 0.4], Activation::None), [(1, 0.4), (2, 0.4)]);
    }
}
