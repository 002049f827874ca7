//! Inputs and predictions made ready for the screen, which is too slow to do while drawing a frame.

use ndarray::{Axis, s};

use super::Drawable;
use crate::error::Result;
use crate::postprocess::{
    Base, ChangeKind, Changes, ClassColours, ColourScale, Overlay, PictureTruth, Scene, Table,
};
use crate::preprocess::Size;
use crate::session::{Outcome, Preprocessed};
use crate::tensor::{Stats, histogram};
use crate::util::Shared;

const HISTOGRAM_BINS: usize = 64;
/// About so many cells are counted, since more would draw the same curve.
const HISTOGRAM_CELLS: usize = 50_000;
/// Overlays are painted no finer than this, whatever the picture's size.
const OVERLAY_SIDE: usize = 1280;

/// An input tensor, to be looked at.
pub struct InputPreview {
    pub preprocessed: Shared<Preprocessed>,
    /// The tensor as the model reads it.
    pub drawable: Drawable,
    pub stats: Stats,
    /// Each channel has a histogram, over the values that any picture could get.
    pub histograms: Vec<Vec<u32>>,
}

impl InputPreview {
    pub(super) fn new(preprocessed: Shared<Preprocessed>) -> Result<Self> {
        let input = &preprocessed.input;
        let values = input.tensor.to_f32();
        let step = ((input.grid.cells() / HISTOGRAM_CELLS).isqrt() | 1) as isize;
        let sampled = input.grid.view(&values).slice_move(s![.., ..;step, ..;step]);
        let histograms = || {
            let planes = sampled.axis_iter(Axis(0));
            planes
                .map(|plane| histogram(plane.iter().copied(), input.possible, HISTOGRAM_BINS))
                .collect()
        };
        let (drawable, (stats, histograms)) = rayon::join(
            || Drawable::of(&Shared::new(input.to_pixels())),
            || (Stats::of(&values), histograms()),
        );
        Ok(Self { drawable: drawable?, stats, histograms, preprocessed: preprocessed.clone() })
    }
}

/// A prediction's table and scene.
pub struct Drawing {
    pub headline: Option<String>,
    pub table: Table,
    /// The tables of a classifier's other heads, by their outputs' names.
    pub companions: Vec<(String, Table)>,
    pub scene: Option<DrawnScene>,
}

pub struct DrawnScene {
    pub base: DrawnBase,
    /// The size of the base, in the cells that the overlays and the read-outs count in.
    pub cells: Size,
    pub overlays: Vec<Overlay>,
}

/// A [`Base`], with its pixels in the form that a screen can take.
pub enum DrawnBase {
    Picture,
    Generated { before: Drawable, after: Drawable },
    Heat { drawable: Drawable, scale: ColourScale, covers_input: bool },
}

/// How one prediction differs from another, or from the truth.
pub struct DrawnChanges {
    pub scene: DrawnScene,
    pub words: String,
    pub key: &'static [(ChangeKind, &'static str)],
}

impl DrawnChanges {
    pub(super) fn between(baseline: &Outcome, own: &Outcome) -> Option<Self> {
        let changes =
            own.prediction().ok()?.changes(baseline.prediction().ok()?, overlay_size(own));
        Self::new(changes?, own).ok()
    }

    pub(super) fn against_truth(own: &Outcome, truth: &PictureTruth) -> Result<Option<Self>> {
        let changes = own.prediction()?.against_truth(truth, overlay_size(own))?;
        changes.map(|changes| Self::new(changes, own)).transpose()
    }

    fn new(Changes { scene, words, key }: Changes, own: &Outcome) -> Result<Self> {
        Ok(Self { scene: DrawnScene::new(scene, own)?, words, key })
    }
}

impl DrawnScene {
    fn new(Scene { base, overlays }: Scene, outcome: &Outcome) -> Result<Self> {
        let fitted = &outcome.preprocessed.fitted;
        let cells = base.pixels().map_or(fitted.placement.picture, |pixels| pixels.size());
        let base = match base {
            Base::Picture => DrawnBase::Picture,
            Base::Generated(pixels) => DrawnBase::Generated {
                before: Drawable::of(&fitted.pixels)?,
                after: Drawable::of(&pixels)?,
            },
            Base::Heat { pixels, scale, covers_input } => {
                DrawnBase::Heat { drawable: Drawable::of(&pixels)?, scale, covers_input }
            }
        };
        Ok(Self { base, cells, overlays })
    }

    /// The key to its colours, if they stand for values.
    pub fn colour_scale(&self) -> Option<&ColourScale> {
        if let DrawnBase::Heat { scale, .. } = &self.base {
            return Some(scale);
        }
        self.overlays.iter().find_map(|overlay| match overlay {
            Overlay::Key(scale) => Some(scale),
            _ => None,
        })
    }
}

impl Drawing {
    /// It fails if the view does not suit the output.
    pub(super) fn of(outcome: &Outcome, colours: &ClassColours) -> Result<Self> {
        let prediction = outcome.prediction()?;
        let companions = outcome.postprocessed.companions.iter();
        let scene = prediction.scene(overlay_size(outcome), colours);
        Ok(Self {
            headline: prediction.headline(),
            table: prediction.table(),
            companions: companions.map(|(name, head)| (name.clone(), head.table())).collect(),
            scene: scene.map(|scene| DrawnScene::new(scene, outcome)).transpose()?,
        })
    }
}

/// A small picture's overlays are a whole multiple of it, so that their edges lie between its
/// pixels.
fn overlay_size(outcome: &Outcome) -> Size {
    let picture = outcome.preprocessed.fitted.placement.picture;
    match OVERLAY_SIDE / picture.longest_side() {
        0 => picture.with_longest_side_in(1, OVERLAY_SIDE),
        factor => picture.map(|side| side * factor),
    }
}
