//! Settling a model's decoding once, so that no result depends on the pictures around it.

use std::sync::Arc;

use parking_lot::Mutex;

use super::probes::{Probe, ProbeRun};
use super::{OutputSource, Preprocessor, Setup};
use crate::error::{ErrorKind, Result};
use crate::postprocess::{Decoder, Finding, Postprocessed, Postprocessor, Run};
use crate::preprocess::Placement;
use crate::util::Shared;
use crate::worker::Cancel;

/// The probes' runs that a decoding rests on.
pub type Probed = Vec<Shared<ProbeRun>>;

/// A set-up's decoding, and the runs that it was settled from.
pub struct Settled {
    pub probed: Probed,
    /// `None` if there is no model, or it refuses the probes. Each picture then speaks for itself.
    decoder: Option<Decoder>,
}

/// The last decoding that a set-up or its clones have settled, with all that it came from.
#[derive(Clone, Default)]
pub(super) struct SettledCache(Arc<Mutex<Option<Entry>>>);

type Entry = (Key, Shared<Settled>);

type Key = (Preprocessor, OutputSource, Postprocessor, Option<Probed>);

/// A cache changes no result.
impl PartialEq for SettledCache {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Setup {
    /// It may run the model, so no thread of the `rayon` pool may call it.
    pub(super) fn settled(&self, cancel: &Cancel) -> Result<Shared<Settled>> {
        let Self { preprocessor, source, postprocessor, pinned, .. } = self.clone();
        let key = (preprocessor, source, postprocessor, pinned);
        let mut last = self.cache.0.lock();
        if let Some((_, settled)) = last.as_ref().filter(|(known, _)| *known == key) {
            return Ok(settled.clone());
        }
        let settled = Shared::new(self.settle(cancel)?);
        *last = Some((key, settled.clone()));
        Ok(settled)
    }

    fn settle(&self, cancel: &Cancel) -> Result<Settled> {
        if let Some(probed) = &self.pinned {
            let decoder = self.postprocessor.settle(&runs_of(probed))?;
            return Ok(Settled { probed: probed.clone(), decoder: Some(decoder) });
        }
        let mut settled = Settled { probed: Vec::new(), decoder: None };
        let OutputSource::Model(model) = &self.source else { return Ok(settled) };
        for round in Probe::ROUNDS {
            let runs = round.iter().map(|&probe| model.probe(probe, &self.preprocessor, cancel));
            match runs.collect::<Result<Probed>>() {
                Ok(runs) => settled.probed.extend(runs),
                // A model may work only at the size of the user's pictures.
                Err(error) if matches!(error.kind, ErrorKind::Model | ErrorKind::Choice) => {
                    tracing::debug!(cause = error.cause, "a probe was refused");
                    break;
                }
                Err(error) => return Err(error),
            }
            let decoder = self.postprocessor.settle(&runs_of(&settled.probed))?;
            if !settled.decoder.insert(decoder).is_open() {
                break;
            }
        }
        Ok(settled)
    }
}

impl Settled {
    /// Whether the probes left nothing to the user's pictures.
    pub fn is_closed(&self) -> bool {
        self.decoder.as_ref().is_some_and(|decoder| !decoder.is_open())
    }

    pub(super) fn first_probe(&self) -> Option<Run<'_>> {
        self.probed.first().map(|run| run.as_run())
    }

    /// Decodes one picture's run. Where the probes left the decoding open, or this run contradicts
    /// it, the run is added to them, for itself alone.
    pub(super) fn decode(
        &self,
        postprocessor: &Postprocessor,
        run: Run,
        placement: &Placement,
    ) -> Result<Postprocessed> {
        let mut contradiction = None;
        if let Some(decoder) = &self.decoder {
            let result = decoder.apply(run.outputs, placement);
            if result.contradiction.is_none() && !decoder.defers_to_pictures() {
                return Ok(result);
            }
            contradiction = result.contradiction;
        }
        let runs = [vec![run], runs_of(&self.probed)].concat();
        let mut result = postprocessor.settle(&runs)?.apply(run.outputs, placement);
        if let Some(why) = contradiction {
            result.doubts.push(contradicted(&why, &result, run));
        }
        Ok(result)
    }
}

fn runs_of(probed: &Probed) -> Vec<Run<'_>> {
    probed.iter().map(|run| run.as_run()).collect()
}

fn contradicted(why: &str, result: &Postprocessed, run: Run) -> Finding {
    let edits = result.as_edits(run.outputs);
    let message = format!(
        "This output contradicts the decoding that the built-in pictures gave: {why}. It is \
         decoded anew, so other pictures' results may be wrong. To decode all as this one: {}",
        edits.as_flags()
    );
    Finding::warning("decoding-changed", message)
        .fixed_by_decoding("Decode every picture so", |fix| *fix = edits)
}
