//! A report to hand on: one HTML file that needs no network.

mod command;
mod layers;
mod sections;

use std::io::Write;
use std::path::Path;

use base64::Engine;
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, RgbaImage};
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;

pub use self::command::repeating;
use super::Variant;
use crate::error::{Error, Result};
use crate::postprocess::Finding;
use crate::util::{text, writing};

const JPEG_QUALITY: u8 = 90;

/// All its text is escaped as it is written, since names and labels come from the user's files.
#[derive(Default, Serialize)]
pub struct Handout {
    title: String,
    version: &'static str,
    verdict: Vec<String>,
    warnings: Vec<String>,
    notes: Vec<String>,
    sections: Vec<Section>,
    /// It comes after the results.
    setups: Option<Table>,
    command: String,
}

#[derive(Default, Serialize)]
struct Section {
    title: String,
    caption: String,
    table: Option<Table>,
    /// Recall and precision, each from 0 to 1.
    curve: Vec<[f64; 2]>,
    figures: Vec<FigureRow>,
}

#[derive(Serialize)]
struct Table {
    headings: Vec<String>,
    rows: Vec<Vec<String>>,
}

#[derive(Serialize)]
struct FigureRow {
    title: String,
    figures: Vec<Figure>,
}

#[derive(Serialize)]
struct Figure {
    /// A JPEG in Base64, which is empty if there is no picture.
    jpeg: String,
    caption: String,
}

impl Handout {
    /// `command` is the one that repeats the work.
    pub fn new(title: String, command: String) -> Self {
        Self { title, command, version: env!("CARGO_PKG_VERSION"), ..Self::default() }
    }

    pub fn say(&mut self, sentence: impl Into<String>) {
        self.verdict.push(sentence.into());
    }

    pub fn add_findings<'a>(&mut self, findings: impl IntoIterator<Item = &'a Finding>) {
        for finding in findings {
            let list = if finding.is_note { &mut self.notes } else { &mut self.warnings };
            if !list.contains(&finding.message) {
                list.push(finding.message.clone());
            }
        }
    }

    pub fn add_errors<'a>(&mut self, errors: impl IntoIterator<Item = &'a Error>) {
        const MOST_LISTED: usize = 10;
        let mut errors = errors.into_iter();
        self.warnings.extend(errors.by_ref().take(MOST_LISTED).map(|error| error.cause.clone()));
        if let count @ 1.. = errors.count() {
            self.warnings.push(format!("And {}.", text::counted(count, "more failure")));
        }
    }

    /// Lists each variant's model, runtime and recipe.
    pub fn add_setups(&mut self, variants: &[Variant]) {
        let row = |Variant { label, model, setup, .. }: &Variant| {
            let unverified = setup.preprocessor.unverified_sentence().unwrap_or_default();
            let recipe = format!("{}. {unverified}", setup.preprocessor.recipe.in_words());
            vec![label.clone(), model.source.to_string(), model.runs_on(), recipe]
        };
        self.setups =
            Some(Table::new(&["Variant", "Model", "Runs on", "Recipe"], variants.iter().map(row)));
    }

    /// The page as the user had it in the window.
    pub fn add_view(&mut self, view: &RgbaImage) -> Result<()> {
        self.add_figures("The view in the window", vec![Figure::new(view, String::new())?]);
        Ok(())
    }

    /// Adds a section that is one row of figures.
    fn add_figures(&mut self, title: &str, figures: Vec<Figure>) {
        let figures = vec![FigureRow { title: String::new(), figures }];
        self.sections.push(Section { title: title.into(), figures, ..Section::default() });
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        // The ending of its name has every value escaped.
        let html = environment.render_named_str(
            "report.html",
            include_str!("report.html.jinja"),
            Serde(self),
        );
        let html = html.map_err(|error| Error::internal(format!("{error:#}")))?;
        writing::write(path, |file| file.write_all(html.as_bytes()))
    }
}

impl Table {
    fn new(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self {
            headings: headings.iter().map(ToString::to_string).collect(),
            rows: rows.into_iter().collect(),
        }
    }
}

impl Figure {
    fn new(image: &RgbaImage, caption: String) -> Result<Self> {
        let mut jpeg = Vec::new();
        let opaque = DynamicImage::from(image.clone()).into_rgb8();
        JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY)
            .encode_image(&opaque)
            .map_err(Error::internal)?;
        Ok(Self { jpeg: base64::engine::general_purpose::STANDARD.encode(jpeg), caption })
    }
}
