//! One picture's way to the screen, kept up to date.
//!
//! There are two stages, so that the picture and its tensor follow the recipe while a slow model is
//! still at work. Each keeps whatever a change has not touched. A quick model runs within the first
//! stage, so that its result does not wait a frame for the second to start.

use std::thread;
use std::time::{Duration, Instant};

use image::DynamicImage;
use parking_lot::Mutex;

use super::explaining::AsOutputs;
use super::{Decoded, DecodedPictures, Derived, Drawable, Jobs};
use crate::error::{Error, ErrorKind, Result};
use crate::export::{Export, Target};
use crate::postprocess::{Content, Postprocessor, paint};
use crate::preprocess::{PictureSource, Pixels};
use crate::session::{Inference, Model, Outcome, Preprocessed, Preprocessor};
use crate::tensor::{Stats, Tensor, histogram};
use crate::util::Shared;
use crate::worker::Cancel;

const HISTOGRAM_BINS: usize = 64;
/// About so many are counted, since more would draw the same curve.
const HISTOGRAM_CELLS: usize = 50_000;
/// Masks are painted this fine whatever the picture's size, so that outlines are even.
const MASK_SIDE: usize = 1280;
/// A model whose inference takes no longer than this is quick.
const QUICK: Duration = Duration::from_millis(30);

/// A model, a way to feed it and a way to read it.
#[derive(Clone, PartialEq)]
pub struct Setup {
    /// With none, pictures are still prepared.
    pub model: Option<Shared<Model>>,
    pub preprocessor: Preprocessor,
    pub postprocessor: Postprocessor,
}

/// The first stage: a picture, and its tensor unless the recipe is at fault.
pub struct Staged {
    pub decoded: Shared<Decoded>,
    pub preprocessor: Preprocessor,
    pub fed: Result<Fed>,
    /// When it was asked for.
    since: Instant,
    /// The second stage, if that was done too, until the pipeline takes it.
    early: Mutex<Option<Early>>,
}

struct Early {
    producer: Producer,
    postprocessor: Postprocessor,
    result: Result<(Outcome, Painted)>,
    latency: Duration,
}

pub struct Fed {
    pub preprocessed: Shared<Preprocessed>,
    /// The tensor as the model reads it.
    pub seen: Drawable,
    pub stats: Stats,
    /// For each channel, over the values that any picture could get.
    pub histograms: Vec<Vec<u32>>,
}

/// The second stage: a result, with the picture that it belongs to.
pub struct Shown {
    pub staged: Shared<Staged>,
    pub outcome: Outcome,
    pub painted: Painted,
    /// From the change that called for it until it was ready to draw.
    pub latency: Duration,
    producer: Producer,
}

/// Where outputs come from.
#[derive(Clone, PartialEq)]
enum Producer {
    Model(Shared<Model>),
    Saved(Shared<AsOutputs>),
}

pub enum Painted {
    Nothing,
    Mask { fill: Drawable, outline: Drawable },
    Image { before: Drawable, after: Drawable },
    Heat(Drawable),
}

#[derive(Default)]
pub struct Pipeline {
    staged: Derived<(PictureSource, Preprocessor), Staged>,
    shown: Derived<ShownKey, Shown>,
}

type ShownKey = (Producer, Shared<Staged>, Postprocessor);

impl Pipeline {
    pub fn follow(
        &mut self,
        jobs: &Jobs,
        pictures: &DecodedPictures,
        source: &PictureSource,
        setup: &Setup,
        saved: Option<&Shared<AsOutputs>>,
    ) {
        let (pictures, mut preprocessor) = (pictures.clone(), setup.preprocessor.clone());
        if let (Some(saved), None) = (saved, &setup.model) {
            preprocessor.recipe.size = preprocessor.recipe.size.or(saved.size);
        }
        let producer =
            saved.cloned().map(Producer::Saved).or(setup.model.clone().map(Producer::Model));
        let is_quick = |shown: &&Shared<Shown>| {
            Some(&shown.producer) == producer.as_ref()
                && shown.outcome.inference.timings.infer <= QUICK
        };
        let last = self.shown.current().and_then(Result::ok).filter(is_quick);
        let (quick, since) =
            (last.map(|last| (last.clone(), setup.postprocessor.clone())), Instant::now());

        self.staged.follow(
            jobs,
            (source.clone(), preprocessor),
            move |(source, preprocessor), earlier, cancel| {
                Ok(Staged::new(pictures.get(&source)?, preprocessor, earlier, quick, since, cancel))
            },
        );
        let Some(producer) = producer else { return self.shown = Derived::default() };
        let Some(staged) = self
            .staged
            .latest()
            .filter(|staged| staged.preprocessor.input == setup.preprocessor.input)
        else {
            return;
        };
        if let Some(Early { producer, postprocessor, result, latency }) = staged.early.lock().take()
        {
            let shown = |(outcome, painted)| Shown {
                staged: staged.clone(),
                outcome,
                painted,
                latency,
                producer: producer.clone(),
            };
            self.shown.settle((producer.clone(), staged.clone(), postprocessor), result.map(shown));
        }
        self.shown.follow(
            jobs,
            (producer, staged.clone(), setup.postprocessor.clone()),
            move |(producer, staged, postprocessor), earlier, cancel| {
                let preprocessed = &staged.fed.as_ref().map_err(Clone::clone)?.preprocessed;
                let (outcome, painted) = producer.result(
                    &staged.preprocessor,
                    preprocessed,
                    &postprocessor,
                    earlier,
                    cancel,
                )?;
                let since = if earlier.is_some_and(|earlier| earlier.staged == staged) {
                    since
                } else {
                    staged.since
                };
                Ok(Shown { staged, outcome, painted, latency: since.elapsed(), producer })
            },
        );
    }

    /// The newest picture, unless the one that is wanted cannot be decoded.
    pub fn staged(&self) -> Option<&Shared<Staged>> {
        self.staged.latest().filter(|_| !matches!(self.staged.current(), Some(Err(_))))
    }

    /// The newest result, which is out of date while [`Self::waited`] says so.
    pub fn shown(&self) -> Option<&Shared<Shown>> {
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
    /// `quick` is the last result of a model that is to run at once, and how to read the next.
    fn new(
        decoded: Shared<Decoded>,
        preprocessor: Preprocessor,
        earlier: Option<&Self>,
        quick: Option<(Shared<Shown>, Postprocessor)>,
        since: Instant,
        cancel: &Cancel,
    ) -> Self {
        let earlier = earlier.filter(|earlier| earlier.decoded == decoded);
        let earlier = earlier.and_then(|earlier| earlier.fed.as_ref().ok());
        let preprocessed = preprocessor
            .preprocess(&decoded.picture, earlier.map(|fed| &*fed.preprocessed))
            .map(Shared::new);

        let (fed, early) = thread::scope(|scope| {
            let fed = scope.spawn(|| preprocessed.clone().and_then(Fed::new));
            let early = quick.zip(preprocessed.as_ref().ok()).map(
                |((last, postprocessor), preprocessed)| {
                    (
                        last.producer.clone(),
                        last.producer.result(
                            &preprocessor,
                            preprocessed,
                            &postprocessor,
                            Some(&last),
                            cancel,
                        ),
                        postprocessor,
                    )
                },
            );
            (fed.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), early)
        });
        let early = early.map(|(producer, result, postprocessor)| Early {
            producer,
            postprocessor,
            result,
            latency: since.elapsed(),
        });
        Self { decoded, preprocessor, fed, since, early: Mutex::new(early) }
    }
}

impl Fed {
    fn new(preprocessed: Shared<Preprocessed>) -> Result<Self> {
        let (input, values) = (&preprocessed.input, preprocessed.input.tensor.to_f32());
        let step = (input.grid.cells() / HISTOGRAM_CELLS) | 1;
        let histogram_of = |channel| {
            histogram(
                input.grid.plane(&values, channel).step_by(step),
                input.possible,
                HISTOGRAM_BINS,
            )
        };
        let (seen, (stats, histograms)) = rayon::join(
            || Drawable::of(&Shared::new(input.as_seen())),
            || (Stats::of(&values), (0..input.grid.channels).map(histogram_of).collect()),
        );
        Ok(Self { seen: seen?, stats, histograms, preprocessed: preprocessed.clone() })
    }
}

impl Producer {
    /// It infers only if `earlier` was fed something else.
    fn result(
        &self,
        preprocessor: &Preprocessor,
        preprocessed: &Shared<Preprocessed>,
        postprocessor: &Postprocessor,
        earlier: Option<&Shown>,
        cancel: &Cancel,
    ) -> Result<(Outcome, Painted)> {
        let was_fed_the_same = |earlier: &&Shown| {
            earlier.producer == *self
                && earlier.outcome.preprocessed.input == preprocessed.input
                && earlier.staged.preprocessor.recipe.input == preprocessor.recipe.input
        };
        let inference = match (earlier.filter(was_fed_the_same), self) {
            (Some(earlier), _) => earlier.outcome.inference.clone(),
            (None, Self::Model(model)) => {
                Shared::new(model.infer_one(preprocessor, preprocessed, cancel)?)
            }
            (None, Self::Saved(saved)) => Shared::new(Inference::of(saved.outputs.clone())),
        };
        let outcome = Outcome::read(preprocessed.clone(), inference, postprocessor)?;
        Painted::of(&outcome).map(|painted| (outcome, painted))
    }
}

impl Shown {
    /// An input or an output of this run.
    pub fn tensor(&self, name: &str) -> Option<&Tensor> {
        if self.staged.preprocessor.input.tensor.name == name {
            return Some(&self.outcome.preprocessed.input.tensor);
        }
        let inference = &self.outcome.inference;
        let mut others =
            inference.extra_inputs.iter().map(|input| &**input).chain(&inference.outputs);
        others.find(|other| other.name == name).map(|other| &other.tensor)
    }

    /// `None` for a saved tensor.
    pub fn model(&self) -> Option<&Model> {
        if let Producer::Model(model) = &self.producer { Some(model) } else { None }
    }

    pub(super) fn export(&self, target: Target, stem: &str) -> Result<Export> {
        let model = self.model().ok_or_else(|| {
            Error::new(
                ErrorKind::Choice,
                "A saved tensor has no model to write code for.",
                "Show the model's own result.",
            )
        })?;
        let Staged { decoded, preprocessor, .. } = &*self.staged;
        model.export(target, preprocessor, (&decoded.source, &decoded.picture), &self.outcome, stem)
    }
}

impl Painted {
    pub(super) fn of(outcome: &Outcome) -> Result<Self> {
        Ok(match &outcome.answer.content {
            Ok(Content::Mask(mask)) => {
                let picture = outcome.preprocessed.fitted.placement.picture;
                let map = mask.over_picture(picture.with_longest_side_in(MASK_SIDE, MASK_SIDE));
                let (fill, outline) = rayon::join(|| paint::fill(&map), || paint::outline(&map));
                Self::Mask { fill: fill.into(), outline: outline.into() }
            }
            Ok(Content::Image(image)) => Self::Image {
                before: Drawable::of(&outcome.preprocessed.fitted.pixels)?,
                after: Drawable::of(&Shared::new(Pixels::U8(image.pixels.clone())))?,
            },
            Ok(Content::Tensor(plain)) => Self::Heat(Drawable::of(&Shared::new(
                DynamicImage::from(paint::heat_map(plain)).into(),
            ))?),
            Ok(Content::Classes(_) | Content::Boxes(_)) | Err(_) => Self::Nothing,
        })
    }
}
