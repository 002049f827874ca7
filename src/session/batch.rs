//! Many pictures through one model: decoded ahead on all cores, run in batches, reported in order.

use std::ops::ControlFlow;
use std::path::Path;

use std::thread;

use rayon::prelude::*;

use super::{Inference, Model, Outcome, Preprocessed, Preprocessor, save};
use crate::diagnose::{Answers, Finding, batch_limit};
use crate::error::{Error, Result, catching_panics};
use crate::postprocess::Postprocessor;
use crate::postprocess::paint::MaskStyle;
use crate::preprocess::{Picture, PictureSource};
use crate::util::{Shared, ahead, files, text};
use crate::worker::Cancel;

/// Decoded pictures are kept for drawing views only while a batch of them is smaller than this.
const KEPT_BYTES: usize = 512 << 20;

pub struct Batch<'a> {
    pub model: &'a Model,
    pub preprocessor: &'a Preprocessor,
    pub postprocessor: &'a Postprocessor,
    pub pictures: &'a [PictureSource],
    /// Where to save each result, and how to draw masks there.
    pub out: Option<(&'a Path, MaskStyle)>,
    pub cancel: &'a Cancel,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub done: usize,
    pub failed: usize,
    pub runs: usize,
    /// The most pictures that the model takes at once, if it has a limit.
    pub limit: Option<usize>,
    pub answers: Answers,
}

impl Tally {
    /// Those that no single picture shows.
    pub fn findings(&self) -> Vec<Finding> {
        self.answers.sameness().into_iter().chain(batch_limit(self.limit, self.done)).collect()
    }

    /// `100 pictures in 100 runs: the model's limit is 1 picture a run.`
    pub fn sentence(&self) -> String {
        let work = format!(
            "{} in {}",
            text::counted(self.done, "picture"),
            text::counted(self.runs, "run")
        );
        let limit = self.limit.filter(|&limit| limit < self.done);
        let limit = limit.map(|limit| {
            format!(": the model's limit is {} a run", text::counted(limit, "picture"))
        });
        let failed = (self.failed > 0).then(|| format!(" {} failed.", text::grouped(self.failed)));
        format!("{work}{}.{}", limit.unwrap_or_default(), failed.unwrap_or_default())
    }
}

struct Ready {
    preprocessed: Shared<Preprocessed>,
    capacity: usize,
    picture: Option<Picture>,
}

impl Batch<'_> {
    /// Calls `report` with each picture's position and outcome, in order, until it breaks off.
    /// One picture's failure never stops the others.
    pub fn run(
        &self,
        mut report: impl FnMut(usize, Result<Outcome>) -> ControlFlow<()>,
    ) -> Result<Tally> {
        self.preprocessor.check_extra_inputs()?;
        let stems = match self.out {
            Some((folder, _)) => {
                files::create_folder(folder).map(|()| save::distinct_stems(self.pictures))?
            }
            None => Vec::new(),
        };
        let mut tally = Tally { limit: self.preprocessor.input.batch_limit(), ..Tally::default() };
        thread::scope(|scope| {
            let prepare = |source: &_| catching_panics(|| self.preprocess(source));
            let mut preprocessed =
                ahead(scope, rayon::current_num_threads(), self.pictures, prepare).peekable();
            while preprocessed.peek().is_some() {
                let group = next_group(&mut preprocessed);
                let first = tally.done + tally.failed;
                let outcomes =
                    self.finish(group, stems.get(first..).unwrap_or_default(), &mut tally);
                self.cancel.check()?;
                for (position, outcome) in (first..).zip(outcomes) {
                    *(if outcome.is_ok() { &mut tally.done } else { &mut tally.failed }) += 1;
                    if let Ok(outcome) = &outcome {
                        tally.answers.add(
                            &outcome.preprocessed.input.tensor,
                            &outcome.output().tensor,
                            &outcome.answer,
                        );
                    }
                    if report(position, outcome).is_break() {
                        return Ok(tally);
                    }
                }
            }
            Ok(tally)
        })
    }

    fn preprocess(&self, source: &PictureSource) -> Result<Ready> {
        let picture = Picture::decode(source)?;
        let preprocessed = Shared::new(self.preprocessor.preprocess(&picture, None)?);
        let capacity = self.model.capacity(self.preprocessor, &preprocessed.input)?;
        let is_kept = self.out.is_some()
            && picture.pixels.byte_count().saturating_mul(capacity) <= KEPT_BYTES;
        Ok(Ready { preprocessed, capacity, picture: is_kept.then_some(picture) })
    }

    /// Runs a group, then reads and saves its results. `stems` starts at the group's first picture.
    fn finish(
        &self,
        group: Vec<Result<Ready>>,
        stems: &[String],
        tally: &mut Tally,
    ) -> Vec<Result<Outcome>> {
        let first = tally.done + tally.failed;
        let inputs: Vec<_> = group.iter().flatten().map(|ready| &*ready.preprocessed).collect();
        let mut inferences =
            self.model.infer(self.preprocessor, &inputs, self.cancel).map(Vec::into_iter);
        if let Ok(inferences) = &inferences {
            let alone = inferences.as_slice().iter().all(|inference| inference.batch == 1);
            tally.runs += if alone { inferences.len() } else { 1 };
        }
        let with_inference = |ready: Result<Ready>| -> Result<(Ready, Option<Inference>)> {
            Ok((ready?, inferences.as_mut().map_err(|error| error.clone())?.next()))
        };
        let ran: Vec<_> = group.into_iter().map(with_inference).collect();
        let conclude = |(offset, ran): (usize, Result<(Ready, Option<Inference>)>)| {
            let (ready, inference) = ran?;
            let inference = inference.ok_or_else(|| Error::internal("a result is missing"))?;
            let outcome =
                Outcome::read(ready.preprocessed, Shared::new(inference), self.postprocessor)?;
            outcome.content()?;
            if let Some((folder, style)) = self.out {
                let picture = ready
                    .picture
                    .map_or_else(|| Picture::decode(&self.pictures[first + offset]), Ok)?;
                save::everything(&outcome, &picture, style, folder, &stems[offset])?;
            }
            Ok(outcome)
        };
        ran.into_par_iter().enumerate().map(|item| catching_panics(|| conclude(item))).collect()
    }
}

/// The next pictures that can share a run, with any failed ones among them in their places.
fn next_group(
    queue: &mut std::iter::Peekable<impl Iterator<Item = Result<Ready>>>,
) -> Vec<Result<Ready>> {
    let mut group: Vec<_> = queue.next().into_iter().collect();
    let Some(Ok(first)) = group.first() else { return group };
    let (shape, mut room) = (first.preprocessed.input.tensor.shape().to_vec(), first.capacity - 1);
    let belongs = |next: &Result<Ready>| {
        next.as_ref().map_or(true, |next| next.preprocessed.input.tensor.shape() == shape)
    };
    while room > 0
        && let Some(next) = queue.next_if(belongs)
    {
        room -= usize::from(next.is_ok());
        group.push(next);
    }
    group
}
