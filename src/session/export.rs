//! Handing one picture's run to an export.

use super::{Model, Outcome, Preprocessor};
use crate::error::Result;
use crate::export::{Export, Subject, Target};
use crate::preprocess::{Picture, PictureSource};

/// More pictures than this in a run gain an exported program little.
const MOST_BATCH: usize = 32;

impl Model {
    /// `outcome` is the picture's, by `preprocessor`. `stem` is that of the file that the export is for.
    pub fn export(
        &self,
        target: Target,
        preprocessor: &Preprocessor,
        (picture_source, picture): (&PictureSource, &Picture),
        outcome: &Outcome,
        stem: &str,
    ) -> Result<Export> {
        let Outcome { preprocessed, inference, answer, .. } = outcome;
        let bound = self.bind(
            preprocessor,
            &[preprocessed],
            std::slice::from_ref(&inference.extra_inputs),
        )?;
        let has_one_size = preprocessor.recipe.size.is_some() && preprocessor.recipe.multiple == 1
            || preprocessor.input.fixed_size().is_some();
        let most = if has_one_size {
            self.capacity(preprocessor, &preprocessed.input)?.min(MOST_BATCH)
        } else {
            1
        };
        let subject = Subject {
            source: &self.source,
            model: self.info(),
            plugins: &self.host.options.plugins,
            allows_host_code: self.host.options.allow_host_code,
            input: &preprocessor.input,
            recipe: &preprocessor.recipe,
            extra_inputs: preprocessor.extra_inputs.iter().zip(&inference.extra_inputs).collect(),
            picture_source,
            picture,
            fed: &preprocessed.input,
            bound: &bound.inputs,
            profile: bound.profile,
            batch: [bound.batch, most.max(bound.batch)],
            outputs: &inference.outputs,
            answer,
        };
        target.export(&subject, stem)
    }
}
