//! A generated image in the terms that all tasks share.

use serde_json::json;

use super::similarity::psnr_and_ssim;
use super::{ColourOrder, ImageDecoding};
use crate::error::Result;
use crate::postprocess::output::Decodable;
use crate::postprocess::program::grid_facts;
use crate::postprocess::{
    Agreement, Base, Cell, ClassColours, Finding, Measure, Prediction, Program, RecipeEvidence,
    Scene, Table, Trial, readout,
};
use crate::preprocess::{Pixels, Raster, Size};
use crate::tensor::{Grid, Stats, Tensor};
use crate::util::choice::Choice;
use crate::util::{Shared, text};

const TEMPLATES: [&str; 2] = [include_str!("show.py.jinja"), include_str!("show.cpp.jinja")];
/// Generators overshoot a little at sharp edges even when all is well.
const ORDINARY_OVERSHOOT: f64 = 0.05;
/// A recipe that leaves more of the image black or white than this is ruled out.
const MOST_CLIPPED: f64 = 0.3;

const PSNR: Measure = Measure::mean("psnr", mean_psnr_in_words);
const SSIM: Measure = Measure::mean("ssim", |ssim| format!("SSIM {ssim:.3}"));

#[derive(Debug)]
pub struct GeneratedImage {
    decoding: ImageDecoding,
    grid: Grid,
    pixels: Raster<u8>,
    /// The share of values that were clamped.
    out_of_range: f64,
    output: Tensor,
    stats: Stats,
}

impl GeneratedImage {
    pub fn new(decoding: ImageDecoding, grid: Grid, output: &Decodable) -> Self {
        Self {
            pixels: decoding.pixels_of(grid, output.values),
            grid,
            out_of_range: decoding.share_out_of_range(output.values),
            decoding,
            output: output.tensor().clone(),
            stats: output.stats,
        }
    }
}

impl Prediction for GeneratedImage {
    fn summary(&self) -> String {
        format!("{} image", self.pixels.size)
    }

    fn caption(&self) -> String {
        let [min, max] = [self.stats.min, self.stats.max].map(|end| text::value(end.into()));
        let range = self.decoding.range.value().label();
        format!("{} · values from {min} to {max}, read as {range}", self.pixels.size)
    }

    fn table(&self) -> Table {
        let size = self.pixels.size;
        let range = self.decoding.range.value();
        Table::Facts {
            key: "image",
            facts: vec![
                ("width", Cell::Count(size.width)),
                ("height", Cell::Count(size.height)),
                ("range", Cell::Word(range.to_string())),
            ],
            sentence: format!("{size}, read as {}", range.label()),
        }
    }

    fn scene(&self, _: Size, _: &ClassColours) -> Option<Scene> {
        let pixels = Shared::new(Pixels::U8(self.pixels.clone()));
        Some(Scene { base: Base::Generated(pixels), overlays: Vec::new() })
    }

    fn values_at(&self, cell: [usize; 2]) -> Vec<String> {
        readout::values_at(&self.output, self.grid, cell)
    }

    fn readout(&self, cell: [usize; 2]) -> Option<String> {
        let names = match (self.grid.channels, self.decoding.colours.value()) {
            (1, _) => ["Grey"; 4],
            (_, ColourOrder::Rgb) => ["R", "G", "B", "A"],
            (_, ColourOrder::Bgr) => ["B", "G", "R", "A"],
        };
        Some(readout::sentence(cell, names.into_iter().zip(self.values_at(cell))))
    }

    fn findings(&self) -> Vec<Finding> {
        if self.out_of_range <= ORDINARY_OVERSHOOT {
            return Vec::new();
        }
        let range = self.decoding.range.value();
        let message = format!(
            "{} of the values are outside {} and were clamped; a plain cast to uint8 would wrap \
             them into specks. Check the range and the normalization.",
            text::percent(self.out_of_range),
            range.label()
        );
        let finding = Finding::warning("out-of-range", message);
        let likely = self.decoding.range.automatic;
        if range == likely {
            return vec![finding];
        }
        let label = format!("Read it as {}", likely.label());
        vec![finding.fixed_by_decoding(label, |edits| edits.image.range = Some(likely))]
    }

    fn grid(&self) -> Option<Grid> {
        Some(self.grid)
    }

    fn compare(&self, reference: &dyn Prediction) -> Option<Agreement> {
        let [psnr, ssim] = psnr_and_ssim(&reference.of_kind::<Self>()?.pixels, &self.pixels)?;
        Some(Agreement {
            metrics: vec![PSNR.of(psnr), SSIM.of(ssim)],
            words: if psnr.is_finite() {
                format!("PSNR {psnr:.1} dB, SSIM {ssim:.3}")
            } else {
                "the same image".into()
            },
            disagreement: (1.0 - ssim).min(1.0),
        })
    }

    /// All that can be told of a generated image is whether it is burnt out. A right recipe may
    /// overshoot the range too.
    fn evidence(&self, _: &Trial) -> Result<RecipeEvidence> {
        let levels = &self.pixels.levels;
        let clipped = levels.iter().filter(|&&level| level <= 2 || level >= 253).count();
        Ok(RecipeEvidence::Score(f64::from((clipped as f64 / levels.len() as f64) < MOST_CLIPPED)))
    }

    fn bare_picture(&self) -> Option<Box<dyn FnOnce() -> Pixels + '_>> {
        Some(Box::new(|| Pixels::U8(self.pixels.clone())))
    }

    fn program(&self) -> Program {
        let mut facts = grid_facts(self.grid, self.output.shape());
        facts["range"] = json!(self.decoding.range.value());
        facts["is_bgr"] = json!(self.decoding.colours.value() == ColourOrder::Bgr);
        Program { saves_files: true, ..Program::new("a generated image", TEMPLATES, facts) }
    }
}

/// One image that is the same in both makes the mean infinite.
fn mean_psnr_in_words(psnr: f64) -> String {
    if psnr.is_finite() { format!("PSNR {psnr:.1} dB") } else { "no finite mean PSNR".into() }
}
