//! One picture's way to the screen, kept up to date.
//!
//! There are two stages, so that the picture and its tensor follow the recipe while a slow model is
//! still at work. Each keeps whatever a change has not touched.

use std::time::Duration;

use image::DynamicImage;

use super::explaining::AsOutputs;
use super::{Decoded, DecodedPictures, Derived, Drawable, Jobs};
use crate::error::{Error, Result};
use crate::export::{Export, Target};
use crate::prepare::{PictureSource, Pixels};
use crate::read::{Content, Reader, paint};
use crate::session::{Feed, Inference, Model, Outcome, Prepared};
use crate::tensor::{Stats, Tensor, histogram};
use crate::util::Same;
use crate::worker::Cancel;

const HISTOGRAM_BINS: usize = 64;
/// Masks are painted this fine whatever the picture's size, so that outlines are even.
const MASK_SIDE: usize = 1280;

/// A model, a way to feed it and a way to read it.
#[derive(Clone, PartialEq)]
pub struct Setup {
    /// With none, pictures are still prepared.
    pub model: Option<Same<Model>>,
    pub feed: Feed,
    pub reader: Reader,
}

/// The first stage: a picture, and its tensor unless the recipe is at fault.
pub struct Staged {
    pub decoded: Same<Decoded>,
    pub feed: Feed,
    pub fed: Result<Fed>,
}

pub struct Fed {
    pub prepared: Same<Prepared>,
    /// The tensor as the model reads it.
    pub seen: Drawable,
    pub stats: Stats,
    /// For each channel, over the values that any picture could get.
    pub histograms: Vec<Vec<u32>>,
}

/// The second stage: a result, with the picture that it belongs to.
pub struct Shown {
    pub staged: Same<Staged>,
    pub outcome: Outcome,
    pub painted: Painted,
    producer: Producer,
}

/// Where outputs come from.
#[derive(Clone, PartialEq)]
enum Producer {
    Model(Same<Model>),
    Saved(Same<AsOutputs>),
}

pub enum Painted {
    Nothing,
    Mask { fill: Drawable, outline: Drawable },
    Image { before: Drawable, after: Drawable },
    Heat(Drawable),
}

#[derive(Default)]
pub struct Pipeline {
    staged: Derived<(PictureSource, Feed), Staged>,
    shown: Derived<ShownKey, Shown>,
}

type ShownKey = (Producer, Same<Staged>, Reader);

impl Pipeline {
    pub fn follow(
        &mut self,
        jobs: &Jobs,
        pictures: &DecodedPictures,
        source: &PictureSource,
        setup: &Setup,
        saved: Option<&Same<AsOutputs>>,
    ) {
        let (pictures, mut feed) = (pictures.clone(), setup.feed.clone());
        if let (Some(saved), None) = (saved, &setup.model) {
            feed.recipe.size = feed.recipe.size.or(saved.size);
        }
        let key = (source.clone(), feed);
        self.staged.follow(jobs, key, move |(source, feed), earlier, _| {
            Ok(Staged::new(pictures.get(&source)?, feed, earlier))
        });
        let staged = self.staged.latest().filter(|staged| staged.feed.input == setup.feed.input);
        match (
            saved.cloned().map(Producer::Saved).or(setup.model.clone().map(Producer::Model)),
            staged,
        ) {
            (Some(producer), Some(staged)) => {
                let key = (producer, staged.clone(), setup.reader.clone());
                self.shown.follow(jobs, key, |(producer, staged, reader), earlier, cancel| {
                    Shown::new(producer, staged, &reader, earlier, cancel)
                });
            }
            (Some(_), None) => {}
            (None, _) => self.shown = Derived::default(),
        }
    }

    /// The newest picture, unless the one that is wanted cannot be decoded.
    pub fn staged(&self) -> Option<&Same<Staged>> {
        self.staged.latest().filter(|_| !matches!(self.staged.current(), Some(Err(_))))
    }

    /// The newest result, which is out of date while [`Self::waited`] says so.
    pub fn shown(&self) -> Option<&Same<Shown>> {
        self.shown.latest()
    }

    /// Why there is no result for what is wanted now.
    pub fn error(&self) -> Option<&Error> {
        match self.staged.current()? {
            Ok(staged) => staged.fed.as_ref().err().or_else(|| match self.shown.current()? {
                Ok(shown) => shown.outcome.answer.content.as_ref().err(),
                Err(error) => Some(error),
            }),
            Err(error) => Some(error),
        }
    }

    pub fn waited(&self) -> Option<Duration> {
        self.staged.waited().max(self.shown.waited())
    }

    pub fn cancel(&mut self) {
        self.staged.cancel();
        self.shown.cancel();
    }

    pub fn retry(&mut self) {
        self.staged.retry();
        self.shown.retry();
    }
}

impl Staged {
    fn new(decoded: Same<Decoded>, feed: Feed, earlier: Option<&Self>) -> Self {
        let earlier = earlier.filter(|earlier| earlier.decoded == decoded);
        let earlier = earlier.and_then(|earlier| earlier.fed.as_ref().ok());
        let prepared = feed.prepare(&decoded.picture, earlier.map(|fed| &*fed.prepared));
        Self { fed: prepared.and_then(Fed::new), decoded, feed }
    }
}

impl Fed {
    fn new(prepared: Prepared) -> Result<Self> {
        let input = &prepared.input;
        let values = input.tensor.to_f32();
        let histogram_of =
            |channel| histogram(input.grid.plane(&values, channel), input.possible, HISTOGRAM_BINS);
        Ok(Self {
            seen: Drawable::of(&Same::new(input.as_seen()))?,
            stats: Stats::of(&values),
            histograms: (0..input.grid.channels).map(histogram_of).collect(),
            prepared: Same::new(prepared),
        })
    }
}

impl Shown {
    fn new(
        producer: Producer,
        staged: Same<Staged>,
        reader: &Reader,
        earlier: Option<&Self>,
        cancel: &Cancel,
    ) -> Result<Self> {
        let prepared = staged.fed.as_ref().map_err(Clone::clone)?.prepared.clone();
        let was_fed_the_same = |earlier: &&Self| {
            earlier.producer == producer
                && earlier.outcome.prepared.input == prepared.input
                && earlier.staged.feed.recipe.input == staged.feed.recipe.input
        };
        let inference = match (earlier.filter(was_fed_the_same), &producer) {
            (Some(earlier), _) => earlier.outcome.inference.clone(),
            (None, Producer::Model(model)) => {
                Same::new(model.infer_one(&staged.feed, &prepared, cancel)?)
            }
            (None, Producer::Saved(saved)) => Same::new(Inference::of(saved.outputs.clone())),
        };
        let outcome = Outcome::read(prepared, inference, reader)?;
        Ok(Self { painted: Painted::of(&outcome)?, staged, outcome, producer })
    }

    /// An input or an output of this run.
    pub fn tensor(&self, name: &str) -> Option<&Tensor> {
        if self.staged.feed.input.tensor.name == name {
            return Some(&self.outcome.prepared.input.tensor);
        }
        let inference = &self.outcome.inference;
        let mut others = inference.further.iter().map(|input| &**input).chain(&inference.outputs);
        others.find(|other| other.name == name).map(|other| &other.tensor)
    }

    /// `None` for a saved tensor.
    pub fn model(&self) -> Option<&Model> {
        if let Producer::Model(model) = &self.producer { Some(model) } else { None }
    }

    pub(super) fn export(&self, target: Target, stem: &str) -> Result<Export> {
        let model = self.model().ok_or_else(|| {
            Error::new(
                "A saved tensor has no model to write code for.",
                "Show the model's own result.",
            )
        })?;
        let Staged { decoded, feed, .. } = &*self.staged;
        model.export(target, feed, (&decoded.source, &decoded.picture), &self.outcome, stem)
    }
}

impl Painted {
    pub(super) fn of(outcome: &Outcome) -> Result<Self> {
        Ok(match &outcome.answer.content {
            Ok(Content::Mask(mask)) => {
                let picture = outcome.prepared.fitted.placement.picture;
                let map = mask.over_picture(picture.with_longest_side_in(MASK_SIDE, MASK_SIDE));
                let (fill, outline) = rayon::join(|| paint::fill(&map), || paint::outline(&map));
                Self::Mask { fill: fill.into(), outline: outline.into() }
            }
            Ok(Content::Image(image)) => Self::Image {
                before: Drawable::of(&outcome.prepared.fitted.pixels)?,
                after: Drawable::of(&Same::new(Pixels::U8(image.pixels.clone())))?,
            },
            Ok(Content::Tensor(plain)) => Self::Heat(Drawable::of(&Same::new(
                DynamicImage::from(paint::heat_map(plain)).into(),
            ))?),
            Ok(Content::Classes(_) | Content::Boxes(_)) | Err(_) => Self::Nothing,
        })
    }
}
