//! The selected picture's way to the screen, kept up to date.
//!
//! There are two stages, so that the picture and its tensor follow the recipe while a slow model is
//! still at work. Each keeps whatever a change has not touched. A quick model runs within the first
//! stage, so that its result does not wait a frame for the second to start. That result may be a
//! draft, which is on show until the second stage has run the new recipe's probes.

use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::derived::{Lazy, Snapshot};
use super::user_tensor::SavedOutputs;
use super::{
    DecodedPicture, Derived, Drawing, Examination, Gallery, InputPreview, Jobs, UserTensor,
};
use crate::error::{Error, Result};
use crate::export::{Export, Target};
use crate::preprocess::PictureSource;
use crate::session::recording::Recording;
use crate::session::{Choices, Model, Outcome, OutputSource, Preprocessor, Setup};
use crate::tensor::{Saved, Tensor};
use crate::util::Shared;
use crate::worker::Cancel;

type MadeFrom = (Option<Shared<Model>>, Option<Shared<Recording>>, Choices);

/// A model whose inference takes no longer than this is quick.
const QUICK: Duration = Duration::from_millis(30);

pub struct Pipeline {
    jobs: Jobs,
    /// The model, the recording and the choices that `setup` was made from.
    made_from: Option<MadeFrom>,
    setup: Result<Setup>,
    input: Derived<(PictureSource, Preprocessor), LiveInput>,
    result: Derived<(Shared<LiveInput>, Setup), LiveResult>,
    examination: Lazy<(Shared<Saved>, Shared<LiveInput>, Setup), Examination>,
}

/// The first stage: a picture, and its tensor unless the recipe is at fault.
pub struct LiveInput {
    pub picture: Shared<DecodedPicture>,
    pub preprocessor: Preprocessor,
    pub preview: Result<InputPreview>,
    asked_at: Instant,
    /// The second stage, if that was done too, until the pipeline takes it.
    early: Mutex<Option<EarlyResult>>,
}

/// The second stage: a result, with all that it was made from.
pub struct LiveResult {
    pub input: Shared<LiveInput>,
    pub setup: Setup,
    pub outcome: Outcome,
    /// An error if the view does not suit the output.
    pub drawing: Result<Drawing>,
    /// The time from the change that called for it until it was ready to draw.
    pub latency: Duration,
}

struct EarlyResult {
    setup: Setup,
    finished: Result<(Outcome, Result<Drawing>)>,
    latency: Duration,
}

impl Pipeline {
    pub(super) fn new(jobs: &Jobs) -> Self {
        Self {
            jobs: jobs.clone(),
            made_from: None,
            setup: Ok(Setup::without_model(&Choices::default())),
            input: Derived::default(),
            result: Derived::default(),
            examination: Lazy::default(),
        }
    }

    pub fn setup(&self) -> Result<&Setup, &Error> {
        self.setup.as_ref()
    }

    /// The newest picture, unless the one that is wanted cannot be decoded.
    pub fn input(&self) -> Option<&Shared<LiveInput>> {
        self.input.latest().filter(|_| !matches!(self.input.current(), Some(Err(_))))
    }

    /// The newest result, which is out of date while [`Self::waited`] says so.
    pub fn result(&self) -> Option<&Shared<LiveResult>> {
        self.result.latest()
    }

    /// Returns the newest result, unless the one that is wanted now has failed.
    pub fn result_unless_failed(&self) -> Option<&Shared<LiveResult>> {
        self.result().filter(|_| self.error().is_none())
    }

    /// Why there is no result for what is wanted now.
    pub fn error(&self) -> Option<&Error> {
        let input = match self.input.current()? {
            Ok(input) => input,
            Err(error) => return Some(error),
        };
        input.preview.as_ref().err().or_else(|| match self.result.current()? {
            Ok(result) => result.drawing.as_ref().err(),
            Err(error) => Some(error),
        })
    }

    pub fn waited(&self) -> Option<Duration> {
        self.input.waited().max(self.result.waited())
    }

    /// Sets the user's tensor against the selected picture's. Returns `None` while there is no
    /// such picture.
    pub fn examination(&self, tensor: &UserTensor) -> Option<Snapshot<Examination>> {
        let key = (tensor.saved.clone(), self.input()?.clone(), self.setup.as_ref().ok()?.clone());
        Some(self.examination.get(&self.jobs, key, |(saved, input, setup), _, cancel| {
            Examination::new(&saved, &input, &setup, cancel)
        }))
    }

    /// Call this every frame. The `saved` outputs stand in for the model's.
    pub(super) fn follow(
        &mut self,
        model: Option<&Shared<Model>>,
        recording: Option<&Shared<Recording>>,
        choices: &Choices,
        gallery: &Gallery,
        saved: Option<&SavedOutputs>,
    ) {
        let recording = recording.filter(|_| model.is_none());
        let is_current = |(own_model, own_recording, own_choices): &MadeFrom| {
            (own_model.as_ref(), own_recording.as_ref(), own_choices) == (model, recording, choices)
        };
        if !self.made_from.as_ref().is_some_and(is_current) {
            self.made_from = Some((model.cloned(), recording.cloned(), choices.clone()));
            self.setup = match model {
                Some(model) => Setup::new(model, choices),
                // The recipe on show must be the one that the recorded runs are held to.
                None => Ok(recording
                    .and_then(|own| own.setup(&choices.recipe))
                    .unwrap_or_else(|| Setup::without_model(choices))),
            };
        }
        let source = gallery.selected().or(saved.map(|saved| &saved.blank));
        let (Ok(mut setup), Some(source)) = (self.setup.clone(), source) else {
            self.input = Derived::default();
            self.result = Derived::default();
            return;
        };
        if let Some(saved) = saved {
            setup.source = OutputSource::Saved(saved.outputs.clone());
            if model.is_none() {
                setup.preprocessor.recipe.size = setup.preprocessor.recipe.size.or(saved.size);
            }
        }
        self.follow_input(source, &setup, gallery);
        self.follow_result(setup);
    }

    fn follow_input(&mut self, source: &PictureSource, setup: &Setup, gallery: &Gallery) {
        let is_quick = |result: &&Shared<LiveResult>| {
            result.setup.source == setup.source && result.outcome.inference.timings.infer <= QUICK
        };
        let last_if_quick = self.result_unless_failed().filter(is_quick).cloned();
        let pictures = gallery.decoded.clone();
        let key = (source.clone(), setup.preprocessor.clone());
        let setup = setup.clone();
        let asked_at = Instant::now();
        self.input.follow(&self.jobs, key, move |(source, _), earlier, cancel| {
            let picture = pictures.get(&source)?;
            Ok(LiveInput::new(picture, setup, earlier, last_if_quick.as_deref(), asked_at, cancel))
        });
    }

    fn follow_result(&mut self, setup: Setup) {
        if setup.source == OutputSource::None {
            self.result = Derived::default();
            return;
        }
        let is_for_this_model =
            |input: &&Shared<LiveInput>| input.preprocessor.input == setup.preprocessor.input;
        let Some(input) = self.input.latest().filter(is_for_this_model) else { return };
        if let Some(EarlyResult { setup, finished, latency }) = input.early.lock().take() {
            let key = (input.clone(), setup.clone());
            let result = |(outcome, drawing)| LiveResult {
                input: input.clone(),
                setup,
                outcome,
                drawing,
                latency,
            };
            match finished.map(result) {
                Ok(draft) if draft.outcome.is_draft => self.result.stand_in(draft),
                finished => self.result.settle(key, finished),
            }
        }
        // The input may still be by an earlier recipe, and its result must say so.
        let setup = setup.with_preprocessor(input.preprocessor.clone());
        let now = Instant::now();
        self.result.follow(
            &self.jobs,
            (input.clone(), setup),
            move |(input, setup), earlier, cancel| {
                let preprocessed = &input.preview.as_ref().map_err(Clone::clone)?.preprocessed;
                let reusable = earlier.map(|earlier| &earlier.outcome);
                let (outcome, drawing) =
                    drawn(setup.finish(preprocessed.clone(), reusable, cancel)?);
                let latency = match earlier.filter(|earlier| earlier.input == input) {
                    Some(earlier) if !earlier.outcome.is_draft => now.elapsed(),
                    // A draft that has proved right was the result already.
                    Some(draft) if draft.outcome.decoding() == outcome.decoding() => draft.latency,
                    _ => input.asked_at.elapsed(),
                };
                Ok(LiveResult { input, setup, outcome, drawing, latency })
            },
        );
    }

    pub(super) fn kill(&mut self) {
        self.input.kill();
        self.result.kill();
        self.examination.kill();
    }

    pub(super) fn retry(&mut self) {
        self.input.retry();
        self.result.retry();
    }

    /// A set-up keeps the tensors that it has made of the extra inputs' files, so it is made anew.
    pub(super) fn read_extra_inputs_again(&mut self) {
        if self.setup.as_ref().is_ok_and(|setup| !setup.preprocessor.extra_inputs.is_empty()) {
            *self = Self::new(&self.jobs);
        }
    }
}

impl LiveInput {
    /// With the last result of a quick model, the second stage is done here too.
    fn new(
        picture: Shared<DecodedPicture>,
        setup: Setup,
        earlier: Option<&Self>,
        last_if_quick: Option<&LiveResult>,
        asked_at: Instant,
        cancel: &Cancel,
    ) -> Self {
        let earlier = earlier.filter(|earlier| earlier.picture == picture);
        let reusable = earlier
            .and_then(|earlier| earlier.preview.as_ref().ok())
            .map(|preview| &*preview.preprocessed);
        let preprocessor = setup.preprocessor.clone();
        let preprocessed = preprocessor.preprocess(&picture.picture, reusable).map(Shared::new);
        let (preview, finished) = thread::scope(|scope| {
            let preview = scope.spawn(|| preprocessed.clone().and_then(InputPreview::new));
            let finished = match (&preprocessed, last_if_quick) {
                (Ok(preprocessed), Some(last)) => {
                    Some(setup.draft(preprocessed.clone(), &last.outcome, cancel).map(drawn))
                }
                _ => None,
            };
            (preview.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), finished)
        });
        let early =
            finished.map(|finished| EarlyResult { setup, finished, latency: asked_at.elapsed() });
        Self { picture, preprocessor, preview, asked_at, early: Mutex::new(early) }
    }
}

fn drawn(outcome: Outcome) -> (Outcome, Result<Drawing>) {
    let drawing = Drawing::of(&outcome, &outcome.colours());
    (outcome, drawing)
}

impl LiveResult {
    /// An input or an output of this run.
    pub fn tensor(&self, name: &str) -> Option<&Tensor> {
        if self.setup.preprocessor.input.tensor.name == name {
            return Some(&self.outcome.preprocessed.input.tensor);
        }
        self.outcome.tensor(name)
    }

    pub(super) fn export(&self, target: Target, stem: &str) -> Result<Export> {
        let DecodedPicture { source, picture, .. } = &*self.input.picture;
        self.setup.export(target, source, picture, &self.outcome, stem)
    }
}
