//! Finding the few nodes that need float32, by trying them on the pictures.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::slice;

use super::tracing::{Traced, Tracer};
use super::{LayerSearch, LayerStudy, Method};
use crate::diagnose::layers::{
    Diagnosis, Fault, Limits, more_to_keep, node_list, out_of_range, quoted,
};
use crate::error::{Error, ErrorKind, Result};
use crate::model::nodes::{NodeGraph, NodeId};
use crate::preprocess::PictureSource;
use crate::util::{Shared, text, writing};

/// Nodes that did not help are put back into float16, if no more than so many were tried.
const MOST_RETRIED: usize = 16;

/// A model in mixed precision, which agrees with the original on the pictures.
pub struct Mended {
    original: Shared<NodeGraph>,
    mixed: NodeGraph,
    pub keep: BTreeSet<NodeId>,
    /// The outputs' error with no node kept, and with these.
    pub before: f64,
    pub after: f64,
    pictures: usize,
}

impl LayerSearch<'_> {
    /// `study` saves a run if it is a simulation on the same pictures.
    pub fn mend(&self, study: Option<&LayerStudy>) -> Result<Mended> {
        let tracer = self.tracer(None)?;
        let simulated;
        let study = match study.filter(|study| study.method == Method::Float16) {
            Some(study) => study,
            None => {
                simulated = self.simulate(&tracer)?;
                &simulated
            }
        };
        if let Some(culprit) =
            study.diagnosis.culprit.as_ref().filter(|own| own.fault == Fault::OwnNonFinite)
        {
            return Err(Error::new(
                ErrorKind::Model,
                format!(
                    "The model gives NaN or infinity even in float32, from {} on.",
                    quoted(self.graph, culprit.node)
                ),
                "Check the normalization first: no choice of precision mends this.",
            ));
        }
        Mender {
            tracer: &tracer,
            limits: self.float16_limits(),
            keep: out_of_range(self.graph, &study.traced.trace),
        }
        .run(study)
    }

    /// Returns the file, once a backend has loaded and run all of it as one model.
    pub fn file_of(&self, mended: &Mended) -> Result<MendedFile> {
        let tracer = self.tracer(None)?;
        let bytes = mended.mixed.to_file()?;
        let outputs =
            Vec::from_iter(self.graph.info.outputs.iter().map(|output| output.name.clone()));
        let inputs = tracer.feeds.of(&tracer.feeds.all()[0])?.inputs;
        tracer
            .cpu
            .evaluate(&bytes, inputs, &outputs)
            .map_err(|error| error.about("The mended model"))?;
        Ok(MendedFile(bytes))
    }
}

pub struct MendedFile(Vec<u8>);

impl MendedFile {
    pub fn save(&self, path: &Path) -> Result<()> {
        writing::write(path, |file| file.write_all(&self.0))
    }
}

struct Mender<'a> {
    tracer: &'a Tracer<'a>,
    limits: Limits,
    keep: BTreeSet<NodeId>,
}

impl Mender<'_> {
    fn run(mut self, study: &LayerStudy) -> Result<Mended> {
        let all = self.tracer.feeds.all();
        let (mut traced, mut diagnosis) = if self.keep.is_empty() {
            (study.traced.clone(), study.diagnosis.clone())
        } else {
            self.check(all)?
        };
        while !diagnosis.is_sound() {
            self.keep_more_for(&traced.worst)?;
            (traced, diagnosis) = self.check(all)?;
        }
        Ok(Mended {
            original: self.tracer.graph.clone(),
            mixed: self.tracer.graph.in_float16(&self.keep)?,
            keep: self.keep,
            before: study.diagnosis.error,
            after: diagnosis.error,
            pictures: all.len(),
        })
    }

    fn check(&self, pictures: &[PictureSource]) -> Result<(Traced, Diagnosis)> {
        let graph = self.tracer.graph;
        let traced = self.tracer.in_float32_against(
            &graph.in_float16(&self.keep)?,
            pictures,
            self.limits,
        )?;
        let diagnosis = Diagnosis::new(graph, &traced.trace, self.limits);
        Ok((traced, diagnosis))
    }

    /// Keeps more nodes until one picture agrees. It always adds at least one.
    fn keep_more_for(&mut self, picture: &PictureSource) -> Result<()> {
        let picture = slice::from_ref(picture);
        let mut added = Vec::new();
        let mut count = 1;
        let mut last_culprit = None;
        let (mut traced, mut diagnosis) = self.check(picture)?;
        while !diagnosis.is_sound() || added.is_empty() {
            let culprit = diagnosis.culprit.as_ref();
            let node = culprit.map(|culprit| culprit.node);
            count = if node == last_culprit { 2 * count } else { 2 };
            last_culprit = node;
            let more = more_to_keep(self.tracer.graph, &traced.trace, culprit, &self.keep, count);
            if more.is_empty() {
                return Err(Error::new(
                    ErrorKind::Model,
                    "The outputs differ even with every node in float32.",
                    "Check whether the model draws random numbers, or has float16 outputs that overflow.",
                ));
            }
            self.keep.extend(&more);
            added.extend(more);
            (traced, diagnosis) = self.check(picture)?;
        }
        if added.len() <= MOST_RETRIED {
            self.drop_needless(&added, picture, diagnosis.error)?;
        }
        Ok(())
    }

    fn drop_needless(
        &mut self,
        added: &[NodeId],
        picture: &[PictureSource],
        error: f64,
    ) -> Result<()> {
        // A node stays if the result would only just pass without it.
        let allowed = error.max(self.limits.tolerance / 3.0);
        let mut left = added.len();
        for id in added.iter().rev() {
            self.keep.remove(id);
            if left > 1
                && self.check(picture).map(|(_, own)| own.is_sound() && own.error <= allowed)?
            {
                left -= 1;
            } else {
                self.keep.insert(*id);
            }
        }
        Ok(())
    }
}

impl Mended {
    pub fn kept_names(&self) -> Vec<&str> {
        self.keep.iter().map(|&id| self.original.node(id).title()).collect()
    }

    pub fn sentence(&self) -> String {
        let pictures = text::counted(self.pictures, "picture");
        let [before, after] = [self.before, self.after].map(text::error_size);
        if self.keep.is_empty() {
            return format!(
                "No node needs float32. On {pictures}, the outputs' simulated error is {after}."
            );
        }
        let names = node_list(&self.original, self.keep.iter().copied());
        let nodes = text::counted(self.keep.len(), "node");
        if self.keeps_all() {
            return format!(
                "Keep {nodes} in float32: {names}. On {pictures} that is every node, so mending leaves no float16 at all."
            );
        }
        format!(
            "Keep {nodes} in float32: {names}. On {pictures}, the outputs' simulated error is {before} before and {after} after."
        )
    }

    /// The sentence, and how to build the file so that it holds.
    pub fn with_advice(&self) -> String {
        let advice = match self.keep.len() {
            0 => "",
            _ if self.keeps_all() => " Build the original, without the FP16 switch.",
            _ => {
                " Build the mended file strongly typed: the FP16 switch of TensorRT 8 and 10 may \
                 put those nodes back into float16."
            }
        };
        self.sentence() + advice
    }

    /// Whether no node is left in float16, so that the file would gain nothing.
    pub fn keeps_all(&self) -> bool {
        let mut left = (0..self.original.nodes().len()).filter(|id| !self.keep.contains(id));
        !left.any(|id| self.original.can_change_precision(id))
    }
}
