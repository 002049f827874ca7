//! Handing one picture's run to an export.

use super::{Feed, Model, Outcome};
use crate::error::Result;
use crate::export::{Export, Subject, Target};
use crate::prepare::{Picture, PictureSource};

/// More pictures than this in a run gain an exported program little.
const MOST_BATCH: usize = 32;

impl Model {
    /// `outcome` is the picture's, by `feed`. `stem` is that of the file that the export is for.
    pub fn export(
        &self,
        target: Target,
        feed: &Feed,
        (picture_source, picture): (&PictureSource, &Picture),
        outcome: &Outcome,
        stem: &str,
    ) -> Result<Export> {
        let Outcome { prepared, inference, answer, .. } = outcome;
        let bound = self.bind(feed, &[prepared], std::slice::from_ref(&inference.further))?;
        let has_one_size = feed.recipe.size.is_some() && feed.recipe.multiple == 1
            || feed.input.fixed_size().is_some();
        let most =
            if has_one_size { self.capacity(feed, &prepared.input)?.min(MOST_BATCH) } else { 1 };
        let subject = Subject {
            source: &self.source,
            model: self.info(),
            plugins: &self.host.options.plugins,
            allows_host_code: self.host.options.allow_host_code,
            input: &feed.input,
            recipe: &feed.recipe,
            further: feed.further.iter().zip(&inference.further).collect(),
            picture_source,
            picture,
            fed: &prepared.input,
            bound: &bound.inputs,
            profile: bound.profile,
            batch: [bound.batch, most.max(bound.batch)],
            outputs: &inference.outputs,
            answer,
        };
        target.export(&subject, stem)
    }
}
