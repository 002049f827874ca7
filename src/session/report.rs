//! A study's numbers as JSON and CSV, and its results as one picture.

use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};

use super::save;
use super::study::{Row, Variant, add_up};
use crate::diagnose::Totals;
use crate::error::{Error, Result};
use crate::postprocess::sheet::{self, Tile};
use crate::preprocess::PictureSource;
use crate::util::{Shared, files, text};

const CSV_NUMBERS: [&str; 15] = [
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

    pub fn totals(&self) -> Vec<Totals> {
        let mut totals = vec![Totals::default(); self.variants.len()];
        self.rows.iter().for_each(|row| add_up(&mut totals, row));
        totals
    }

    pub fn to_json(&self) -> Value {
        let variants = self.variants.iter().zip(self.totals()).enumerate().map(
            |(position, (variant, totals))| {
                let mut summary: Value = totals.measures().collect();
                if position > 0 {
                    (summary["relative_error"], summary["non_finite"]) =
                        (totals.worst_error.into(), totals.non_finite.into());
                }
                json!({
                    "name": variant.name,
                    "model": variant.model.source.to_string(),
                    "runtime": variant.model.loaded.runtime,
                    "recipe": variant.preprocessor.recipe,
                    "compared_with": (position > 0).then(|| variant.twin_of.unwrap_or(0)),
                    "summary": summary,
                })
            },
        );
        let pictures = self.pictures.iter().zip(self.rows).map(|(picture, row)| {
            let results = row.iter().map(|cell| match cell {
                Ok(cell) => json!({"summary": cell.summary, "comparison": cell.comparison, "truth": cell.truth.map(|truth| Value::from_iter([truth]))}),
                Err(error) => json!({"error": error.to_string()}),
            });
            json!({"picture": picture.to_string(), "results": results.collect::<Value>()})
        });
        json!({"variants": variants.collect::<Value>(), "pictures": pictures.collect::<Value>()})
    }

    pub fn save_json(&self, path: &Path) -> Result<()> {
        files::write_atomically(path, |file| writeln!(file, "{:#}", self.to_json()))
    }

    /// A line for each picture and variant. The tensor numbers are those of the output that differs most.
    pub fn save_csv(&self, path: &Path) -> Result<()> {
        files::write_atomically(path, |file| {
            let mut csv = csv::Writer::from_writer(file);
            csv.write_record(["picture", "variant", "result", "error"].iter().chain(&CSV_NUMBERS))?;
            for (picture, row) in self.pictures.iter().zip(self.rows) {
                for (variant, cell) in self.variants.iter().zip(row.iter()) {
                    let (done, error) =
                        (cell.as_ref().ok(), cell.as_ref().err().map(ToString::to_string));
                    let comparison = done.and_then(|cell| cell.comparison.as_ref());
                    let worst = comparison.and_then(|found| {
                        found
                            .outputs
                            .iter()
                            .max_by(|a, b| a.relative_error.total_cmp(&b.relative_error))
                    });
                    let sources = [
                        json!(comparison.map(|found| found.result)),
                        done.and_then(|cell| cell.truth).into_iter().collect(),
                        json!(worst),
                    ];
                    let number = |key: &&str| {
                        sources
                            .iter()
                            .map(|source| &source[key])
                            .find(|value| !value.is_null())
                            .map(Value::to_string)
                    };
                    let words = [
                        Some(picture.to_string()),
                        Some(variant.name.clone()),
                        done.map(|cell| cell.summary.clone()),
                        error,
                    ];
                    csv.write_record(
                        words
                            .map(|word| word.as_deref().map(text::as_cell))
                            .into_iter()
                            .chain(CSV_NUMBERS.iter().map(number))
                            .map(Option::unwrap_or_default),
                    )?;
                }
            }
            csv.flush()
        })
    }

    pub fn save_sheet(&self, path: &Path) -> Result<()> {
        let rows =
            self.pictures.iter().zip(self.rows).take(Self::SHEET_ROWS).map(|(picture, row)| {
                let tiles = row.iter().map(|cell| match cell {
                    Ok(cell) => {
                        let last = cell
                            .comparison
                            .as_ref()
                            .map_or_else(|| picture.name(), ToString::to_string);
                        Tile {
                            image: cell.thumbnail.as_deref(),
                            lines: [cell.summary.clone(), last],
                        }
                    }
                    Err(Error { cause, .. }) => {
                        Tile { image: None, lines: ["Failed".into(), cause.clone()] }
                    }
                });
                tiles.collect()
            });
        let names: Vec<_> = self.variants.iter().map(|variant| variant.name.as_str()).collect();
        save::rgba(&sheet::contact(&names, &rows.collect::<Vec<_>>())?, path)
    }
}
