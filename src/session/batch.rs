//! Many pictures through one model: decoded ahead on all cores, run in batches, reported in order.

use std::iter::Peekable;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::{Guard, Outcome, Preprocessed, Setup, save};
use crate::diagnose::{SamenessCheck, batch_limit};
use crate::error::{Error, Result, catching_panics};
use crate::postprocess::{Finding, OverlayStyle, Prediction, Similarities};
use crate::preprocess::{Fitting, JpegDecoder, JpegFile, Picture, PictureSource};
use crate::util::{Shared, ahead, text, writing};
use crate::worker::Cancel;

/// Decoded pictures are kept for drawing views only while a batch of them is smaller than this.
const KEPT_BYTES: usize = 512 << 20;
const MOST_JPEGS_A_REQUEST: usize = 32;

/// Where to save each result, and how to draw its overlays there.
pub struct ResultsFolder {
    pub path: PathBuf,
    pub style: OverlayStyle,
    pub guard: Guard,
}

pub struct Batch<'a> {
    pub setup: &'a Setup,
    pub pictures: &'a [PictureSource],
    pub out: Option<&'a ResultsFolder>,
    pub cancel: &'a Cancel,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub done: usize,
    pub failed: usize,
    pub runs: usize,
    /// How long all the pictures took together.
    pub time: Duration,
    /// The most pictures that the model takes at once, if it has a limit.
    pub limit: Option<usize>,
    pub sameness: SamenessCheck,
    /// The check is made with the first batch of several, and this stays `None` until then.
    mixing: Option<Option<Finding>>,
    pub similarities: Similarities,
}

impl Tally {
    /// Findings that need the results of several pictures.
    pub fn findings(&self) -> Vec<Finding> {
        self.sameness.finding().into_iter().chain(batch_limit(self.limit, self.done)).collect()
    }

    pub fn mixing(&self) -> Option<Finding> {
        self.mixing.clone().flatten()
    }

    /// `100 pictures in 100 runs: the model's limit is 1 picture a run.`
    pub fn sentence(&self) -> String {
        let mut sentence = format!(
            "{} in {}",
            text::counted(self.done, "picture"),
            text::counted(self.runs, "run")
        );
        if let Some(limit) = self.limit.filter(|&limit| limit < self.done) {
            sentence +=
                &format!(": the model's limit is {} a run", text::counted(limit, "picture"));
        }
        sentence += ".";
        if self.failed > 0 {
            sentence += &format!(" {} failed.", text::grouped(self.failed));
        }
        sentence
    }

    fn add(&mut self, outcome: &Result<Outcome>) {
        let prediction = outcome.as_ref().ok().and_then(|outcome| outcome.prediction().ok());
        self.similarities.push(prediction.and_then(Prediction::direction));
        let Ok(outcome) = outcome else {
            self.failed += 1;
            return;
        };
        self.done += 1;
        self.sameness.add(
            &outcome.preprocessed.input.tensor,
            &outcome.output().tensor,
            &outcome.postprocessed,
        );
    }
}

/// A picture that waits for its run.
struct Ready {
    preprocessed: Shared<Preprocessed>,
    /// How many pictures of its shape fit in one run.
    capacity: usize,
    picture: Option<Picture>,
}

impl Batch<'_> {
    /// Calls `report` with each picture's position and outcome, in order.
    /// One picture's failure never stops the others.
    pub fn run(&self, mut report: impl FnMut(usize, Result<Outcome>)) -> Result<Tally> {
        self.run_while(|position, outcome| {
            report(position, outcome);
            true
        })
    }

    /// The same, until `report` returns false.
    pub fn run_while(
        &self,
        mut report: impl FnMut(usize, Result<Outcome>) -> bool,
    ) -> Result<Tally> {
        self.setup.preprocessor.check_extra_inputs()?;
        let mut stems = Vec::new();
        if let Some(out) = self.out {
            writing::create_folder(&out.path)?;
            stems = save::distinct_stems(self.pictures);
        }
        let mut tally =
            Tally { limit: self.setup.preprocessor.input.batch_limit(), ..Tally::default() };
        let mut unchecked = self.out;
        // The GPU gets many pictures in one request, while a second thread reads the next ones.
        let cores = rayon::current_num_threads();
        let (threads, part_length) = match self.setup.preprocessor.recipe.decoder {
            JpegDecoder::Cpu => (cores, 1),
            JpegDecoder::Nvjpeg => (2, (2 * cores).min(MOST_JPEGS_A_REQUEST)),
        };
        let parts = Vec::from_iter(self.pictures.chunks(part_length));
        let start = Instant::now();
        thread::scope(|scope| {
            let mut queue = ahead(scope, threads, &parts, |part| self.preprocess_all(part))
                .flatten()
                .peekable();
            while queue.peek().is_some() {
                let first = tally.done + tally.failed;
                let mut ran = self.run_group(next_group(&mut queue), &mut tally.runs);
                self.note_mixing(&mut ran, &mut tally)?;
                // The files' names are known from the first result on, and none is written before.
                let mut decoded = ran.iter().flatten().filter(|(_, own)| own.prediction().is_ok());
                if let Some((_, outcome)) = decoded.next()
                    && let Some(out) = unchecked.take()
                {
                    out.guard.check_each(save::paths_for(outcome, &out.path, &stems))?;
                }
                let conclude =
                    |(offset, ran)| catching_panics(|| self.conclude(first + offset, ran, &stems));
                let outcomes: Vec<_> = ran.into_par_iter().enumerate().map(conclude).collect();
                self.cancel.check()?;
                for (position, outcome) in (first..).zip(outcomes) {
                    tally.add(&outcome);
                    if !report(position, outcome) {
                        return Ok(tally);
                    }
                }
            }
            if let Some(out) = self.out {
                save::cosines(&tally.similarities, self.pictures, &out.path.join(save::COSINES))?;
            }
            Ok(Tally { time: start.elapsed(), ..tally })
        })
    }

    fn preprocess_all(&self, sources: &[PictureSource]) -> Vec<Result<Ready>> {
        let preprocessor = &self.setup.preprocessor;
        let on_cpu = |source| {
            catching_panics(|| {
                let picture = Picture::decode(source)?;
                self.ready(preprocessor.preprocess(&picture, None)?, Some(picture))
            })
        };
        if preprocessor.recipe.decoder.is_cpu() {
            return sources.iter().map(on_cpu).collect();
        }
        let files: Vec<_> = sources.par_iter().map(JpegFile::read).collect();
        let fittings = files
            .iter()
            .flatten()
            .map(|file| (file, Fitting::of_jpeg(file, &preprocessor.recipe, &preprocessor.input)));
        let mut from_gpu =
            preprocessor.preprocess_on_gpu(&Vec::from_iter(fittings), self.cancel).into_iter();
        let ready = |(source, file): (_, &Option<JpegFile>)| match file
            .as_ref()
            .and_then(|_| from_gpu.next())
            .unwrap_or(Ok(None))?
        {
            Some(preprocessed) => self.ready(preprocessed, None),
            None => on_cpu(source),
        };
        sources.iter().zip(&files).map(ready).collect()
    }

    fn ready(&self, preprocessed: Preprocessed, picture: Option<Picture>) -> Result<Ready> {
        let capacity =
            self.setup.model()?.capacity(&self.setup.preprocessor, &preprocessed.input)?;
        let is_kept = |picture: &Picture| {
            self.out.is_some() && picture.pixels.byte_count().saturating_mul(capacity) <= KEPT_BYTES
        };
        Ok(Ready {
            preprocessed: Shared::new(preprocessed),
            capacity,
            picture: picture.filter(is_kept),
        })
    }

    /// Gives each picture of a group its outcome, and counts the runs that this took.
    fn run_group(
        &self,
        group: Vec<Result<Ready>>,
        runs: &mut usize,
    ) -> Vec<Result<(Ready, Outcome)>> {
        let batch: Vec<_> =
            group.iter().flatten().map(|ready| ready.preprocessed.clone()).collect();
        let outcomes = match self.setup.finish_batch(&batch, self.cancel) {
            Ok(outcomes) => {
                let went_together =
                    outcomes.iter().flatten().any(|outcome| outcome.inference.batch > 1);
                *runs += if went_together { 1 } else { outcomes.len() };
                outcomes
            }
            Err(error) => batch.iter().map(|_| Err(error.clone())).collect(),
        };
        let mut outcomes = outcomes.into_iter();
        let with_outcome = |ready: Result<Ready>| {
            let ready = ready?;
            let outcome = outcomes.next().ok_or_else(|| Error::internal("a result is missing"))?;
            Ok((ready, outcome?))
        };
        group.into_iter().map(with_outcome).collect()
    }

    /// Marks each result that came from a batch, if the model mixes a batch's pictures.
    fn note_mixing(&self, ran: &mut [Result<(Ready, Outcome)>], tally: &mut Tally) -> Result<()> {
        let outcomes = ran.iter_mut().flatten().map(|(_, outcome)| outcome);
        let batched = Vec::from_iter(outcomes.filter(|outcome| outcome.inference.batch > 1));
        if tally.mixing.is_none() && !batched.is_empty() {
            let pictures = Vec::from_iter(batched.iter().map(|outcome| &*outcome.preprocessed));
            tally.mixing = Some(self.setup.batch_mixing(&pictures, self.cancel)?);
        }
        for outcome in batched {
            outcome.findings.extend(tally.mixing());
        }
        Ok(())
    }

    /// Fails a picture whose output could not be decoded, and saves the others if that is wanted.
    fn conclude(
        &self,
        position: usize,
        ran: Result<(Ready, Outcome)>,
        stems: &[String],
    ) -> Result<Outcome> {
        let (ready, outcome) = ran?;
        outcome.prediction()?;
        if let Some(out) = self.out {
            let picture = match ready.picture {
                Some(picture) => picture,
                None => Picture::decode(&self.pictures[position])?,
            };
            save::everything(&outcome, &picture, out.style, &out.path, &stems[position])?;
        }
        Ok(outcome)
    }
}

/// The next pictures that can share a run, with any failed ones among them in their places.
fn next_group(queue: &mut Peekable<impl Iterator<Item = Result<Ready>>>) -> Vec<Result<Ready>> {
    let mut group: Vec<_> = queue.next().into_iter().collect();
    let Some(Ok(first)) = group.first() else { return group };
    let shape = first.preprocessed.input.tensor.shape().to_vec();
    let mut room = first.capacity - 1;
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
