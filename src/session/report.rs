//! A study's numbers as JSON and CSV, and its results as one picture.

use std::io::Write;
use std::path::Path;

use serde_json::{Map, Value, json};

use super::study::{self, Cell, Row, add_up};
use super::{Influence, Variant, save};
use crate::diagnose::ComparisonTotals;
use crate::error::{Error, Result};
use crate::postprocess::sheet::{self, Tile};
use crate::postprocess::{ClassOverlap, Finding, Score};
use crate::preprocess::PictureSource;
use crate::util::{Shared, check_memory, text, writing};

/// Every CSV file has these columns of numbers, in this order, because scripts may count on their
/// places. Any other measure that a task gives is added after them.
const FIXED_COLUMNS: [&str; 15] = [
    "same_top",
    "rank",
    "rank_changes",
    "iou",
    "psnr",
    "ssim",
    "matched",
    "lost",
    "new",
    "accuracy",
    "mean_iou",
    "max_error",
    "relative_error",
    "cosine",
    "non_finite",
];

pub struct Report<'a> {
    pub variants: &'a [Variant],
    pub pictures: &'a [PictureSource],
    pub rows: &'a [Shared<Row>],
}

impl Report<'_> {
    /// A contact sheet holds no more pictures than this.
    pub const SHEET_ROWS: usize = 100;

    /// A sheet is held three times over: as its tiles, whole, and encoded.
    pub fn check_memory_for_sheet(pictures: usize, variants: usize) -> Result<()> {
        let tiles = pictures.min(Self::SHEET_ROWS) * variants;
        let what = format!("A contact sheet of {}", text::counted(tiles, "result"));
        check_memory(3 * tiles * sheet::TILE_SIDE.pow(2) * 4, &what)
    }

    pub fn totals(&self) -> Vec<ComparisonTotals> {
        let mut totals = vec![ComparisonTotals::default(); self.variants.len()];
        for row in self.rows {
            add_up(&mut totals, row);
        }
        totals
    }

    pub fn findings(&self) -> Vec<Finding> {
        study::findings(self.rows, &self.totals())
    }

    pub fn to_json(&self) -> Value {
        let totals = self.totals();
        let mut variants = Vec::new();
        for (position, (variant, totals)) in self.variants.iter().zip(&totals).enumerate() {
            let baseline = variant.baseline(position);
            let mut summary: Value = totals.values().collect();
            if !totals.by_class.is_empty() {
                summary["classes"] = classes_json(&totals.by_class);
            }
            if baseline.is_some() {
                summary["relative_error"] = totals.worst_error.into();
                summary["non_finite"] = totals.non_finite.into();
            }
            variants.push(json!({
                "name": variant.name,
                "label": variant.label,
                "model": variant.model.source.to_string(),
                "runtime": variant.model.loaded.runtime,
                "recipe": variant.setup.preprocessor.recipe,
                "compared_with": baseline,
                "summary": summary,
            }));
        }
        let result = |cell: &Result<Cell>| match cell {
            Ok(cell) => json!({
                "summary": cell.summary,
                "comparison": cell.comparison,
                "truth": cell.score.as_ref().map(score_json),
            }),
            Err(error) => json!({"error": error.to_string()}),
        };
        let pictures = self.pictures.iter().zip(self.rows).map(|(picture, row)| {
            let mut line = picture.to_json();
            line["results"] = row.iter().map(result).collect();
            line
        });
        json!({
            "variants": variants,
            "pictures": pictures.collect::<Value>(),
            "best": ComparisonTotals::best(&totals),
            "findings": self.findings(),
            "matters_most": Influence::of(self.variants, &totals),
        })
    }

    pub fn save_json(&self, path: &Path) -> Result<()> {
        writing::write(path, |file| writeln!(file, "{:#}", self.to_json()))
    }

    /// Writes a line for each picture and variant.
    pub fn save_csv(&self, path: &Path) -> Result<()> {
        let mut columns = FIXED_COLUMNS.map(str::to_owned).to_vec();
        for cell in self.rows.iter().flat_map(|row| row.iter().flatten()) {
            for (key, _) in numbers_of(cell) {
                if !columns.contains(&key) {
                    columns.push(key);
                }
            }
        }
        writing::write(path, |file| {
            let mut csv = csv::Writer::from_writer(file);
            let headings = ["picture", "variant", "result", "error"].into_iter();
            csv.write_record(headings.chain(columns.iter().map(String::as_str)))?;
            for (picture, row) in self.pictures.iter().zip(self.rows) {
                for (variant, cell) in self.variants.iter().zip(row.iter()) {
                    let (summary, error, numbers) = match cell {
                        Ok(cell) => (cell.summary.clone(), String::new(), numbers_of(cell)),
                        Err(error) => (String::new(), error.to_string(), Map::new()),
                    };
                    let words = [&picture.to_string(), &variant.name, &summary, &error]
                        .map(|word| text::as_cell(word));
                    let number = |column| match numbers.get(column) {
                        None | Some(Value::Null) => String::new(),
                        Some(number) => number.to_string(),
                    };
                    csv.write_record(words.into_iter().chain(columns.iter().map(number)))?;
                }
            }
            csv.flush()
        })
    }

    pub fn save_sheet(&self, path: &Path) -> Result<()> {
        let mut rows = Vec::new();
        for (picture, row) in self.pictures.iter().zip(self.rows).take(Self::SHEET_ROWS) {
            rows.push(row.iter().map(|cell| tile(picture, cell)).collect());
        }
        let names: Vec<_> = self.variants.iter().map(|variant| variant.label.as_str()).collect();
        save::rgba(&sheet::contact(&names, &rows)?, path)
    }
}

fn score_json(score: &Score) -> Value {
    let mut object = Value::from_iter([score.metric.to_json()]);
    if !score.by_class().is_empty() {
        object["classes"] = classes_json(score.by_class());
    }
    object
}

fn classes_json(classes: &[ClassOverlap]) -> Value {
    classes
        .iter()
        .map(|own| json!({"index": own.class, "label": own.name, "iou": own.iou()}))
        .collect()
}

/// All of a cell's numbers by their keys. The tensor numbers are of the output that differs most.
fn numbers_of(cell: &Cell) -> Map<String, Value> {
    let agreement = cell.comparison.as_ref().and_then(|comparison| comparison.result.as_ref());
    let metrics = agreement
        .into_iter()
        .flat_map(|agreement| &agreement.metrics)
        .chain(cell.score.as_ref().map(|score| &score.metric));
    let mut numbers: Vec<_> = metrics.map(|metric| metric.to_json()).collect();
    if let Some(worst) = cell.comparison.as_ref().and_then(|comparison| comparison.worst_output()) {
        numbers.extend([
            ("max_error", worst.max_error.into()),
            ("relative_error", worst.relative_error.into()),
            ("cosine", worst.cosine.into()),
            ("non_finite", worst.non_finite.into()),
        ]);
    }
    numbers.into_iter().map(|(key, number)| (key.to_owned(), number)).collect()
}

fn tile<'a>(picture: &PictureSource, cell: &'a Result<Cell>) -> Tile<'a> {
    match cell {
        Ok(cell) => {
            let below = match (&cell.score, &cell.comparison) {
                (Some(score), _) => format!("vs truth: {}", score.words),
                (None, Some(comparison)) => comparison.to_string(),
                (None, None) => picture.name(),
            };
            Tile { image: cell.thumbnail.as_deref(), lines: [cell.brief.clone(), below] }
        }
        Err(Error { cause, .. }) => Tile { image: None, lines: ["Failed".into(), cause.clone()] },
    }
}
