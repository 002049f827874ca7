//! Handing one picture's run to an export.

use super::bound::Bound;
use super::{Outcome, Setup};
use crate::error::Result;
use crate::export::{Export, Subject, Target};
use crate::preprocess::{Picture, PictureSource};

/// More pictures than this in a run gain an exported program little.
const MOST_BATCH: usize = 32;

impl Setup {
    /// `outcome` is this set-up's for the picture. `stem` is that of the file that the export is
    /// for.
    pub fn export(
        &self,
        target: Target,
        picture_source: &PictureSource,
        picture: &Picture,
        outcome: &Outcome,
        stem: &str,
    ) -> Result<Export> {
        let model = self.model()?;
        let preprocessor = &self.preprocessor;
        let Outcome { preprocessed, inference, postprocessed, .. } = outcome;
        let extra_inputs = std::slice::from_ref(&inference.extra_inputs);
        let bound = Bound::new(model.info(), preprocessor, &[preprocessed], extra_inputs)?;
        let has_one_size = preprocessor.recipe.size.is_some() && preprocessor.recipe.multiple == 1
            || preprocessor.input.fixed_size().is_some();
        let most = if has_one_size {
            model.capacity(preprocessor, &preprocessed.input)?.min(MOST_BATCH)
        } else {
            1
        };
        let mut program = outcome.prediction()?.program();
        for (name, _) in &postprocessed.companions {
            program.left_out.push(format!("It leaves out the classes of \"{name}\"."));
        }
        let subject = Subject {
            source: &model.source,
            model: model.info(),
            loading: &model.loaded.tensorrt,
            input: &preprocessor.input,
            recipe: &preprocessor.recipe,
            extra_inputs: preprocessor.extra_inputs.iter().zip(&inference.extra_inputs).collect(),
            picture_source,
            picture,
            input_tensor: &preprocessed.input,
            bound: &bound.inputs,
            profile: bound.profile,
            batch: [bound.batch, most.max(bound.batch)],
            output: &outcome.output().name,
            view: postprocessed.view.value(),
            labels: &postprocessed.labels,
            dequantization: &postprocessed.dequantization,
            program,
        };
        target.export(&subject, stem)
    }
}
