use std::time::Duration;

use super::settled::Settled;
use super::{Inference, OutputSource, Preprocessed};
use crate::diagnose::Side;
use crate::error::Result;
use crate::postprocess::{ClassColours, DecodingEdits, Finding, Postprocessed, Prediction};
use crate::tensor::{Named, Tensor};
use crate::util::Shared;

/// One picture's whole way through a model.
pub struct Outcome {
    pub source: OutputSource,
    pub preprocessed: Shared<Preprocessed>,
    pub inference: Shared<Inference>,
    pub(super) settled: Shared<Settled>,
    pub postprocessed: Postprocessed,
    pub findings: Vec<Finding>,
    pub postprocess_time: Duration,
    /// Whether it borrows another recipe's decoding, which its own recipe's probes may yet change.
    pub is_draft: bool,
}

impl Outcome {
    /// The output that was decoded.
    pub fn output(&self) -> &Named {
        &self.inference.outputs[self.postprocessed.output]
    }

    /// How it was decoded, as choices.
    pub fn decoding(&self) -> DecodingEdits {
        self.postprocessed.as_edits(&self.inference.outputs)
    }

    /// Whether its decoding should suit any picture, by any recipe.
    pub(super) fn has_a_lasting_decoding(&self) -> bool {
        let decoding = self.postprocessed.decoding.as_ref();
        self.settled.is_closed() && !decoding.is_some_and(|own| own.task().follows_recipe())
    }

    /// An extra input or an output, by its name.
    pub fn tensor(&self, name: &str) -> Option<&Tensor> {
        let extra_inputs = self.inference.extra_inputs.iter().map(|input| &**input);
        let mut all = extra_inputs.chain(&self.inference.outputs);
        all.find(|named| named.name == name).map(|named| &named.tensor)
    }

    /// An error if the view does not suit the output.
    pub fn prediction(&self) -> Result<&dyn Prediction> {
        self.postprocessed.prediction.as_deref().map_err(Clone::clone)
    }

    /// The result in a few words.
    pub fn summary(&self) -> Result<String> {
        Ok(self.prediction()?.summary())
    }

    /// The same, as the window words it.
    pub fn brief(&self) -> Result<String> {
        Ok(self.prediction()?.brief())
    }

    /// The colours of its classes, where it is seen alone.
    pub fn colours(&self) -> ClassColours {
        ClassColours::shared_by(self.prediction().ok())
    }

    pub fn side(&self) -> Side<'_> {
        Side { outputs: &self.inference.outputs, prediction: self.prediction().ok() }
    }

    /// How long each stage after decoding the picture took, of those that this backend has.
    pub fn stage_times(&self) -> impl Iterator<Item = (&'static str, Duration)> {
        let timings = self.inference.timings;
        let stages = [
            ("resize", Some(self.preprocessed.resize_time)),
            ("normalize", Some(self.preprocessed.normalize_time)),
            ("upload", timings.upload),
            ("infer", Some(timings.infer)),
            ("download", timings.download),
            ("postprocess", Some(self.postprocess_time)),
        ];
        stages.into_iter().filter_map(|(stage, time)| Some((stage, time?)))
    }

    pub fn time(&self) -> Duration {
        self.stage_times().map(|(_, time)| time).sum()
    }
}
