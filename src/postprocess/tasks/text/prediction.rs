//! A line of text in the terms that all tasks share.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};
use serde_json::{Value, json};

use super::alphabet::Alphabet;
use super::{Repeats, StepAxes, TextDecoding, best_class};
use crate::error::Result;
use crate::postprocess::colours::class_colour;
use crate::postprocess::metric::{Form, Total};
use crate::postprocess::output::Decodable;
use crate::postprocess::{
    Agreement, Base, Cell, ClassColours, Finding, Measure, Overlay, Prediction, Program,
    RecipeEvidence, Row, Scene, Swatch, Table, Trial, json_number,
};
use crate::preprocess::{Placement, Size};
use crate::util::text;

/// How many classes' scores are read out under the pointer.
const CLASSES_READ_OUT: usize = 3;
/// A character that scores less is drawn in another colour.
const SURE: f32 = 0.8;
/// So many characters with no blank among them hardly come from CTC.
const LONG_RUN: usize = 5;

const SAME_TEXT: Measure = Measure {
    key: "same_text",
    form: Form::Flag,
    total: Some(Total {
        key: "text_agreement",
        is_mean: true,
        words: |share| format!("{} same text", text::percent(share)),
    }),
};
/// How many characters must be added, removed or replaced to get the reference's text.
const EDITS: Measure = Measure::count("edits", |count| text::counted(count as usize, "edit"));

#[derive(Debug)]
struct Character {
    class: usize,
    /// The score at its first step.
    score: f32,
    steps: Range<usize>,
}

#[derive(Debug)]
pub struct Text {
    decoding: TextDecoding,
    /// Probabilities, by step and class.
    scores: Array2<f32>,
    characters: Vec<Character>,
    alphabet: Alphabet,
    placement: Placement,
}

impl Text {
    pub fn new(decoding: TextDecoding, steps: ArrayView2<f32>, output: &Decodable) -> Self {
        let blank = decoding.blank.value().class(steps.ncols());
        let merges = decoding.repeats.value() == Repeats::Merge;
        let mut scores = steps.as_standard_layout().into_owned();
        let mut characters: Vec<Character> = Vec::new();
        for (step, mut row) in scores.rows_mut().into_iter().enumerate() {
            let best = best_class(row.view());
            decoding.activation.value().apply(row.as_slice_mut().expect("rows are contiguous"));
            let Some(class) = best.filter(|&class| class != blank) else { continue };
            match characters.last_mut() {
                Some(last) if merges && last.class == class && last.steps.end == step => {
                    last.steps.end += 1;
                }
                _ => characters.push(Character { class, score: row[class], steps: step..step + 1 }),
            }
        }
        let alphabet = Alphabet::new(output.labels, steps.ncols(), decoding.blank.value());
        Self { decoding, scores, characters, alphabet, placement: *output.placement }
    }

    fn text(&self) -> String {
        self.characters.iter().map(|character| self.alphabet.character(character.class)).collect()
    }

    /// The mean of the characters' scores, which is NaN if there are none.
    fn score(&self) -> f32 {
        let sum: f32 = self.characters.iter().map(|character| character.score).sum();
        sum / self.characters.len() as f32
    }

    /// A class as it is shown on its own, where a space could not be seen.
    fn name_of(&self, class: usize) -> String {
        if class == self.decoding.blank.value().class(self.scores.ncols()) {
            return "blank".into();
        }
        let character = self.alphabet.character(class);
        if character.trim().is_empty() { "space".into() } else { character }
    }

    fn step_width(&self) -> f64 {
        self.placement.input.width as f64 / self.scores.nrows() as f64
    }

    /// A model that gives one character at each step would lose its double letters to merging.
    fn lost_repeats(&self) -> Option<Finding> {
        let used: usize = self.characters.iter().map(|character| character.steps.len()).sum();
        let is_packed =
            self.characters.last()?.steps.end == used && self.characters.len() >= LONG_RUN;
        let has_merged = used > self.characters.len();
        let leaves_the_end_blank = 4 * used <= 3 * self.scores.nrows();
        if !is_packed
            || !has_merged
            || !leaves_the_end_blank
            || self.decoding.repeats.chosen.is_some()
        {
            return None;
        }
        let message = "The characters fill the first steps with no blank among them, unlike CTC's. \
                       If each step is one character, merging has dropped double letters.";
        let finding = Finding::warning("repeats", message);
        Some(
            finding.fixed_by_decoding("Keep repeats", |edits| {
                edits.text.repeats = Some(Repeats::Keep)
            }),
        )
    }
}

impl Character {
    fn swatch(&self) -> [u8; 3] {
        class_colour(usize::from(self.score >= SURE))
    }
}

impl Prediction for Text {
    fn summary(&self) -> String {
        if self.characters.is_empty() {
            return "No text".to_owned();
        }
        format!("{} {}", text::percent(self.score().into()), text::shortened(&self.text(), 80))
    }

    fn brief(&self) -> String {
        if self.characters.is_empty() {
            return self.summary();
        }
        format!("{} · {}", text::shortened(&self.text(), 80), text::confidence(self.score()))
    }

    fn headline(&self) -> Option<String> {
        (!self.characters.is_empty()).then(|| self.text())
    }

    fn caption(&self) -> String {
        let steps = text::counted(self.scores.nrows(), "step");
        if self.characters.is_empty() {
            return format!("All {steps} are blank");
        }
        let characters = text::counted(self.characters.len(), "character");
        format!("{characters} in {steps} · mean confidence {}", text::confidence(self.score()))
    }

    fn table(&self) -> Table {
        let row = |character: &Character| {
            let Character { class, score, ref steps } = *character;
            let name = self.name_of(class);
            Row {
                detail: format!("{name} (class {class})     from step {}", steps.start),
                cells: vec![
                    Cell::Class(class),
                    Cell::Label(Some(name)),
                    Cell::Score(score),
                    Cell::Count(steps.start),
                ],
                swatch: Swatch::Solid(character.swatch()),
            }
        };
        Table::List {
            key: "characters",
            noun: "Character",
            columns: vec!["index", "character", "score", "step"],
            rows: self.characters.iter().map(row).collect(),
            if_empty: "No text. Every step is blank.".into(),
        }
    }

    fn to_json(&self) -> Vec<(&'static str, Value)> {
        let object = |character: &Character| {
            json!({
                "index": character.class,
                "character": self.alphabet.character(character.class),
                "score": json_number(character.score),
                "step": character.steps.start,
            })
        };
        vec![
            ("text", self.text().into()),
            ("score", json_number(self.score())),
            ("characters", self.characters.iter().map(object).collect()),
        ]
    }

    /// Each character has a dot below the middle of its steps, where it hides little of the line.
    fn scene(&self, _: Size, _: &ClassColours) -> Option<Scene> {
        let rows = self.placement.window().rows.len();
        let y = self.placement.corner()[1] as f64 + 0.9 * rows as f64;
        let dot = |(row, character): (usize, &Character)| {
            let x = (character.steps.start + character.steps.end) as f64 / 2.0 * self.step_width();
            let at = self.placement.picture_from_input([x, y]).map(|at| at as f32);
            Overlay::Path { points: vec![at], is_closed: false, colour: character.swatch(), row }
        };
        let overlays = self.characters.iter().enumerate().map(dot).collect();
        Some(Scene { base: Base::Picture, overlays })
    }

    /// The best classes at the step under the pointer.
    fn readout(&self, pixel: [usize; 2]) -> Option<String> {
        let [x, _] = self.placement.input_from_picture(pixel.map(|at| at as f64 + 0.5));
        let step = (x / self.step_width()) as usize;
        if x < 0.0 || step >= self.scores.nrows() {
            return None;
        }
        let mut ranked = Vec::from_iter(self.scores.row(step).into_iter().enumerate());
        ranked.sort_by(|a, b| b.1.total_cmp(a.1));
        let named = |(class, &score): (usize, &f32)| {
            format!("{} {}", self.name_of(class), text::confidence(score))
        };
        let best = text::joined(ranked.into_iter().take(CLASSES_READ_OUT).map(named), "    ");
        Some(format!("step {step}     {best}"))
    }

    fn findings(&self) -> Vec<Finding> {
        let findings = [
            self.alphabet.finding(),
            self.lost_repeats(),
            self.decoding.activation.applied_twice(),
        ];
        findings.into_iter().flatten().collect()
    }

    fn compare(&self, reference: &dyn Prediction) -> Option<Agreement> {
        let [theirs, own] = [reference.of_kind::<Self>()?, self].map(Self::text);
        let edits = strsim::levenshtein(&theirs, &own);
        let longer = theirs.chars().count().max(own.chars().count());
        Some(Agreement {
            metrics: vec![SAME_TEXT.of(edits == 0), EDITS.of(edits as f64)],
            words: if edits == 0 { "same text".into() } else { text::counted(edits, "edit") },
            disagreement: edits as f64 / longer.max(1) as f64,
        })
    }

    /// A recipe earns the characters that the model is more sure of than not, for each step.
    fn evidence(&self, _: &Trial) -> Result<RecipeEvidence> {
        let sureness = |character: &Character| f64::from(2.0 * character.score - 1.0).max(0.0);
        let sum: f64 = self.characters.iter().map(sureness).sum();
        Ok(RecipeEvidence::Score(sum / self.scores.nrows() as f64))
    }

    fn program(&self) -> Program {
        let decoding = &self.decoding;
        let facts = json!({
            "activation": decoding.activation.value(),
            "has_steps_last": decoding.axes.value() == StepAxes::StepsLast,
            "blank": decoding.blank.value().class(self.scores.ncols()),
            "repeats": decoding.repeats.value(),
            "characters": self.alphabet.characters(),
        });
        Program::python_only("its text", include_str!("show.py.jinja"), facts)
    }
}
