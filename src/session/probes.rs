//! A model's outputs for a fixed set of built-in pictures, which settle how it is decoded.

use std::collections::VecDeque;

use parking_lot::Mutex;

use super::{Model, Preprocessed, Preprocessor};
use crate::error::{Error, Result};
use crate::postprocess::Run;
use crate::preprocess::{Picture, PictureInput, Recipe};
use crate::tensor::Named;
use crate::util::Shared;
use crate::worker::Cancel;

/// The newest run is kept even if it alone is larger.
const KEPT_BYTES: usize = 128 << 20;
const MOST_KEPT: usize = 64;

/// All are 320×256: small, not square, and a multiple of every usual stride.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Probe {
    /// It has a face, a body and the whole range of brightness, so most models answer to it.
    Astronaut,
    Coffee,
    Cat,
    Dark,
    Bright,
}

impl Probe {
    /// Each round is run only if those before it leave the decoding open.
    pub const ROUNDS: [&[Self]; 3] =
        [&[Self::Astronaut], &[Self::Coffee, Self::Cat], &[Self::Dark, Self::Bright]];

    pub fn picture(self) -> Result<Picture> {
        let jpeg: &[u8] = match self {
            Self::Coffee => include_bytes!("../../assets/probes/coffee.jpg"),
            Self::Cat => include_bytes!("../../assets/probes/chelsea.jpg"),
            Self::Astronaut | Self::Dark | Self::Bright => {
                include_bytes!("../../assets/probes/astronaut.jpg")
            }
        };
        let mut pixels = image::load_from_memory(jpeg).map_err(Error::internal)?.into_rgb8();
        for level in pixels.iter_mut() {
            *level = match self {
                Self::Dark => *level / 8,
                Self::Bright => 224 + *level / 8,
                Self::Astronaut | Self::Coffee | Self::Cat => *level,
            };
        }
        Ok(Picture::built_in(pixels))
    }
}

/// What a model got and gave for one probe.
#[derive(Debug)]
pub struct ProbeRun {
    preprocessed: Preprocessed,
    outputs: Vec<Named>,
}

impl ProbeRun {
    pub fn as_run(&self) -> Run<'_> {
        Run { input: &self.preprocessed.input, outputs: &self.outputs }
    }

    fn bytes(&self) -> usize {
        let outputs = self.outputs.iter().map(|output| &output.tensor);
        let tensors = outputs.chain([&self.preprocessed.input.tensor]);
        let pixels = self.preprocessed.fitted.pixels.byte_count();
        pixels + tensors.map(|tensor| tensor.bytes().len()).sum::<usize>()
    }
}

/// The latest runs, oldest first, so that going back to a recipe runs no probe again.
#[derive(Default)]
pub(super) struct ProbeCache(Mutex<VecDeque<(Key, Shared<ProbeRun>)>>);

type Key = (Probe, Recipe, PictureInput);

impl ProbeCache {
    fn get(&self, wanted: &Key) -> Option<Shared<ProbeRun>> {
        self.0.lock().iter().find(|(key, _)| key == wanted).map(|(_, run)| run.clone())
    }

    /// The newest run of a probe, by any recipe.
    fn newest(&self, probe: Probe) -> Option<Shared<ProbeRun>> {
        self.0.lock().iter().rfind(|((own, ..), _)| *own == probe).map(|(_, run)| run.clone())
    }

    fn add(&self, key: Key, run: Shared<ProbeRun>) {
        let mut runs = self.0.lock();
        runs.push_back((key, run));
        let mut bytes: usize = runs.iter().map(|(_, run)| run.bytes()).sum();
        while (runs.len() > MOST_KEPT || runs.len() > 1 && bytes > KEPT_BYTES)
            && let Some((_, oldest)) = runs.pop_front()
        {
            bytes -= oldest.bytes();
        }
    }
}

impl Model {
    pub(super) fn probe(
        &self,
        probe: Probe,
        preprocessor: &Preprocessor,
        cancel: &Cancel,
    ) -> Result<Shared<ProbeRun>> {
        let key = (probe, preprocessor.recipe.clone(), preprocessor.input.clone());
        if let Some(run) = self.probes.get(&key) {
            return Ok(run);
        }
        let earlier = self.probes.newest(probe);
        let reusable = earlier.as_ref().map(|earlier| &earlier.preprocessed);
        let preprocessed = preprocessor.preprocess(&probe.picture()?, reusable)?;
        let mut inferences = self.infer(preprocessor, &[&preprocessed], cancel)?;
        let outputs = inferences.pop().ok_or_else(|| Error::internal("no result"))?.outputs;
        let run = Shared::new(ProbeRun { preprocessed, outputs });
        self.probes.add(key, run.clone());
        Ok(run)
    }
}
