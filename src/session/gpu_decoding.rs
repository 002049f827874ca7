//! Having JPEGs decoded and resized by nvJPEG, in a worker.

use std::fmt;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::{Host, Model, Preprocessed, Preprocessor};
use crate::backend::JpegJob;
use crate::error::{Error, ErrorKind, Result};
use crate::preprocess::{Fitting, JpegFile};
use crate::tensor::Tensor;
use crate::util::{Shared, timed};
use crate::worker::{Cancel, Worker};

/// A picture's ticket and pixels, or `None` if nvJPEG does not take its file.
type Answer = Option<(u64, Tensor)>;

/// The worker that decodes.
#[derive(Clone)]
pub enum GpuDecoder {
    None,
    /// It is the model's own, so that an engine can take the pixels where they are.
    OfModel(Weak<Model>),
    /// It is started when the first picture needs it.
    Own(Arc<(Host, Mutex<Option<Worker>>)>),
}

/// Says which decoder made a picture's pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decoded {
    Cpu,
    /// Holds the ticket under which the worker has kept them.
    Gpu(u64),
    /// nvJPEG was chosen, but does not take this picture or recipe.
    Fallback,
}

/// Which worker decodes makes no difference to a result.
impl PartialEq for GpuDecoder {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for GpuDecoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("GpuDecoder")
    }
}

impl GpuDecoder {
    fn fit(&self, jobs: &[JpegJob], cancel: &Cancel) -> Result<Vec<Answer>> {
        match self {
            _ if jobs.is_empty() => Ok(Vec::new()),
            Self::None => Err(Error::new(
                ErrorKind::Choice,
                "nvJPEG serves only where a model runs, and in prepare.",
                "Leave the decoder on the CPU.",
            )),
            Self::OfModel(model) => {
                let model = model.upgrade().ok_or_else(Error::cancelled)?;
                model.with_worker(cancel, |worker| {
                    worker.fit_jpegs(jobs, &model.host.options, cancel)
                })
            }
            Self::Own(own) => {
                let (host, slot) = &**own;
                let mut slot = slot.lock();
                let worker = slot
                    .take()
                    .filter(Worker::is_usable)
                    .map_or_else(|| host.launcher.start(cancel), Ok)?;
                slot.insert(worker).fit_jpegs(jobs, &host.options, cancel)
            }
        }
    }
}

impl Preprocessor {
    /// Gives it a worker of its own to decode with, for when no model is open.
    #[must_use]
    pub fn decoding_on(self, host: &Host) -> Self {
        Self { gpu_decoder: GpuDecoder::Own(Arc::new((host.clone(), Mutex::default()))), ..self }
    }

    /// Works on all the files at once. Each result is `None` if nvJPEG does not take that file.
    pub(super) fn preprocess_on_gpu(
        &self,
        files: &[(&JpegFile, Fitting)],
        cancel: &Cancel,
    ) -> Vec<Result<Option<Preprocessed>>> {
        let plans: Vec<_> = files.par_iter().map(|(file, fitting)| fitting.for_gpu(file)).collect();
        let jobs = files.iter().zip(&plans).filter_map(|((file, _), plan)| {
            let (resampling, taps) = plan.as_ref().ok()?.as_ref()?;
            Some(JpegJob { bytes: &file.bytes, path: file.path.as_deref(), taps, resampling })
        });
        let (answers, time) = timed(|| self.gpu_decoder.fit(&Vec::from_iter(jobs), cancel));

        let mut answers = answers.map(Vec::into_iter);
        let answer = |plan: Result<Option<_>>| match plan? {
            Some(_) => answers
                .as_mut()
                .map(|answers| answers.next().flatten())
                .map_err(|error| error.clone()),
            None => Ok(None),
        };
        let answers = Vec::from_iter(plans.into_iter().map(answer));
        let finish = |((_, fitting), answer): (&(_, Fitting), Result<Answer>)| {
            let Some((ticket, pixels)) = answer? else { return Ok(None) };
            let fitted = Shared::new(fitting.fitted_from(&pixels)?);
            let preprocessed =
                self.encode(fitted, fitting.clone(), time / files.len() as u32, None)?;
            Ok(Some(preprocessed.decoded_by(Decoded::Gpu(ticket))))
        };
        files.par_iter().zip(answers).map(finish).collect()
    }
}
