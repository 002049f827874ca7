//! Finding out what a host can run, and proving it.

use std::fmt;

use rayon::prelude::*;

use super::{Choices, Host, Preprocessor, Setup};
use crate::backend::{Backend, BackendOptions, Runtime, Survey};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{BuildPlan, ModelSource};
use crate::preprocess::{Picture, PictureSource, Recipe};
use crate::samples::Sample;
use crate::tensor::Tensor;
use crate::util::{Shared, text};
use crate::worker::Cancel;

const SAMPLE: Sample = Sample::Classes;
/// Builders use TF32 where they can, which keeps three digits.
const TOLERANCE: f64 = 1e-2;

/// What came of a runtime's self-test. Differences are ‖difference‖ / ‖reference‖.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Passed(f64),
    Failed(Error),
    Unproven(&'static str),
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passed(difference) => {
                write!(f, "Passed: its error against the CPU is {}.", text::error_size(*difference))
            }
            Self::Failed(error) => write!(f, "Failed: {error}"),
            Self::Unproven(why) => write!(f, "Not proven: {why}"),
        }
    }
}

impl Host {
    /// Lists the runtimes by their file names alone, which is quick.
    pub fn survey(&self, cancel: &Cancel) -> Result<Survey> {
        self.launcher.start(cancel)?.survey(&self.options, cancel)
    }

    /// Also loads each runtime, for its real version or the reason why it does not load.
    pub fn survey_closely(&self, cancel: &Cancel) -> Result<Survey> {
        let mut survey = self.survey(cancel)?;
        survey.runtimes.par_iter_mut().for_each(|runtime| {
            let cancel = Cancel::default();
            match self.launcher.start(&cancel).and_then(|worker| worker.probe(runtime, &cancel)) {
                Ok(version) => runtime.version = version,
                Err(error) => runtime.problem = Some(error),
            }
        });
        Ok(survey)
    }

    /// Runs a sample with a runtime, building it first for TensorRT, and compares with the CPU.
    pub fn self_test(&self, runtime: &Runtime, has_gpu: bool, cancel: &Cancel) -> Verdict {
        self.try_self_test(runtime, has_gpu, cancel).unwrap_or_else(Verdict::Failed)
    }

    fn try_self_test(&self, runtime: &Runtime, has_gpu: bool, cancel: &Cancel) -> Result<Verdict> {
        if let Some(problem) = &runtime.problem {
            return Err(problem.clone());
        }
        let host = Self { options: runtime.chosen_in(&self.options), ..self.clone() };
        let folder = tempfile::tempdir().map_err(Error::internal)?;
        let sample = ModelSource::from(SAMPLE);
        let engine = folder.path().join("sample.engine");
        let info = self.read(&sample, cancel)?;
        let plan = BuildPlan::new(&info, &[], false)?;
        let source = match runtime.backend {
            Backend::TensorRt if !runtime.can_build => {
                return Ok(Verdict::Unproven(
                    "it has no builder or no ONNX parser, so there is no engine to try.",
                ));
            }
            Backend::TensorRt if !has_gpu && !runtime.builds_without_gpu() => {
                return Ok(Verdict::Unproven("there is no GPU to build for."));
            }
            Backend::TensorRt => host
                .build(&sample, &plan, &engine, cancel, drop)
                .map(|_| ModelSource::File(engine))?,
            _ => sample.clone(),
        };
        if runtime.backend == Backend::TensorRt && !has_gpu {
            return Ok(Verdict::Unproven("it built the sample, but there is no GPU to run it."));
        }

        let on_cpu = Self {
            options: BackendOptions { backend: Backend::Builtin, ..self.options.clone() },
            ..self.clone()
        };
        // An engine has lost the metadata that holds the recipe.
        let recipe = Preprocessor::new(&info, &Choices::default())?.recipe;
        let reference = on_cpu.sample_output(&sample, &recipe, cancel)?;
        let difference = host.sample_output(&source, &recipe, cancel)?.distance_from(&reference);
        if difference <= TOLERANCE {
            return Ok(Verdict::Passed(difference));
        }
        Err(Error::new(
            ErrorKind::Runtime,
            format!("Its result differs from the CPU's by {}.", text::error_size(difference)),
            "Do not trust enginescope's results with this version, and report it.",
        ))
    }

    fn sample_output(
        &self,
        source: &ModelSource,
        recipe: &Recipe,
        cancel: &Cancel,
    ) -> Result<Tensor> {
        let mut setup = Setup::new(&Shared::new(self.open(source, cancel)?), &Choices::default())?;
        setup.preprocessor.recipe = recipe.clone();
        let picture = Picture::decode(&PictureSource::Sample(SAMPLE.first_picture()))?;
        Ok(setup.run(&picture, None, cancel)?.output().tensor.clone())
    }
}
