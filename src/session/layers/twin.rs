//! Looking into an engine, which shows only its outputs, by building twins that have a few more.

use std::collections::{BTreeSet, HashSet};
use std::io::Write;
use std::slice;

use super::tracing::{Traced, Tracer};
use super::{LayerSearch, LayerStudy, Method};
use crate::backend::Progress;
use crate::diagnose::layers::{Diagnosis, Limits, node_list};
use crate::error::{Error, ErrorKind, Remedy, Result};
use crate::model::nodes::NodeId;
use crate::model::{BuildPlan, ModelSource, Profile, ShapeRange};
use crate::preprocess::PictureSource;
use crate::session::Model;
use crate::tensor::DType;
use crate::util::{text, writing};

/// Each twin gets at most so many more outputs, since each may undo a fusion.
const OUTPUTS_A_TWIN: usize = 7;

/// An engine does not say how it was built, so these are tried until a twin has its fault.
#[derive(Clone, Copy, PartialEq)]
enum Precision {
    /// The builder may use float16 where it likes.
    Fp16Switch,
    /// The file is converted to float16 first.
    Converted,
    AsWritten,
}

pub struct Bisection<'a> {
    search: &'a LayerSearch<'a>,
    tracer: &'a Tracer<'a>,
    engine: &'a Model,
    limits: Limits,
}

struct Twin {
    traced: Traced,
    diagnosis: Diagnosis,
    runtime: String,
}

impl<'a> Bisection<'a> {
    pub fn new(search: &'a LayerSearch<'a>, tracer: &'a Tracer<'a>, engine: &'a Model) -> Self {
        Self { search, tracer, engine, limits: search.float16_limits() }
    }

    pub fn run(&self) -> Result<LayerStudy> {
        let graph = self.tracer.graph;
        let traced = self.trace(self.engine, self.tracer.feeds.all())?;
        let diagnosis = Diagnosis::new(graph, &traced.trace, self.limits);
        let name = self.engine.source.name();
        let mut study =
            LayerStudy::new(self.tracer, Method::Engine(name.clone()), traced, diagnosis);
        if study.diagnosis.culprit.as_ref().is_none_or(|culprit| culprit.unseen.is_empty()) {
            return Ok(study);
        }

        let differs = format!("{name} has run. {}", study.outputs_sentence());
        let obstacle = match self.precision_with_the_fault(&study) {
            Ok(Some(precision)) => {
                self.narrow_down(&mut study, precision)?;
                return Ok(study);
            }
            Ok(None) => {
                "No twin that was built here has its fault. It may come from other weights, \
                         an int8 calibration or a build option."
                    .to_owned()
            }
            Err(error) if error.kind == ErrorKind::Runtime => {
                format!("There is no builder at hand to look into it with. {}", error.cause)
            }
            Err(error) => return Err(error),
        };
        let simulated = self.search.simulate(self.tracer)?;
        Ok(simulated.in_place_of_engine(format!("{differs} {obstacle}"), Some(study.diagnosis)))
    }

    fn precision_with_the_fault(&self, study: &LayerStudy) -> Result<Option<Precision>> {
        let layers = self.engine.details(self.search.cancel)?.layers;
        let precisions: HashSet<_> =
            layers.iter().filter_map(|layer| layer.precision.as_deref()).collect();
        let candidates = if precisions.is_empty() || precisions.contains("float16") {
            &[Precision::Fp16Switch, Precision::Converted, Precision::AsWritten][..]
        } else {
            &[Precision::AsWritten]
        };
        for &precision in candidates {
            match self.twin(precision, &[], &study.traced.worst) {
                Ok(twin) if twin.diagnosis.has_fault_of(&study.diagnosis) => {
                    return Ok(Some(precision));
                }
                Err(error) if !error.remedies.contains(&Remedy::ConvertToFloat16) => {
                    return Err(error);
                }
                Ok(_) | Err(_) => {}
            }
        }
        Ok(None)
    }

    /// Each twin shows some of the tensors between the last good one and the first bad one.
    fn narrow_down(&self, study: &mut LayerStudy, precision: Precision) -> Result<()> {
        let graph = self.tracer.graph;
        let picture = study.traced.worst.clone();
        let mut shown = BTreeSet::new();
        let mut built = Vec::new();
        while let Some(culprit) = &study.diagnosis.culprit {
            let nodes = self.nodes_to_show(&culprit.unseen, &shown);
            if nodes.is_empty() {
                break;
            }
            shown.extend(nodes.iter().copied());
            let twin = self.twin(precision, &nodes, &picture)?;
            built.push(twin.runtime);
            if twin.diagnosis.is_sound() {
                study.vanishes_with = Some(node_list(graph, nodes));
                break;
            }
            study.traced.trace.merge(&twin.traced.trace);
            study.diagnosis = Diagnosis::new(graph, &study.traced.trace, self.limits);
        }
        if let Some(runtime) = built.first() {
            study.notes.push(format!(
                "Inner tensors come from {} that {runtime} built with a few more outputs, on {}. Their fusions may differ from the engine's.",
                text::counted(built.len(), "twin"),
                picture.name()
            ));
        }
        Ok(())
    }

    fn nodes_to_show(&self, unseen: &[NodeId], shown: &BTreeSet<NodeId>) -> Vec<NodeId> {
        use DType::{Bool, Float16, Float32, Int32, Int64};

        let graph = self.tracer.graph;
        let can_be_output = |id: &NodeId| {
            matches!(
                graph.dtype(graph.node(*id).output()),
                Some(Float32 | Float16 | Int32 | Int64 | Bool)
            )
        };
        let open = Vec::from_iter(
            unseen.iter().copied().filter(|id| !shown.contains(id) && can_be_output(id)),
        );
        let spacing = open.len().div_ceil(OUTPUTS_A_TWIN).max(1);
        open.into_iter().skip(spacing / 2).step_by(spacing).collect()
    }

    fn twin(
        &self,
        precision: Precision,
        nodes: &[NodeId],
        picture: &PictureSource,
    ) -> Result<Twin> {
        let LayerSearch { cancel, report, .. } = *self.search;
        let graph = self.tracer.graph;
        let outputs = nodes.iter().flat_map(|&id| &graph.node(id).outputs);
        let outputs =
            Vec::from_iter(outputs.filter(|name| !graph.consumers(name).is_empty()).cloned());
        let mut twin = graph.with_outputs(&outputs);
        if precision == Precision::Converted {
            twin = twin.in_float16(&BTreeSet::new())?;
        }
        let folder = writing::temporary_folder()?;
        let [onnx_file, engine_file] =
            ["twin.onnx", "twin.engine"].map(|name| folder.path().join(name));
        let bytes = twin.to_file()?;
        writing::write(&onnx_file, |file| file.write_all(&bytes))?;

        let mut plan = BuildPlan {
            profiles: self.profiles_for(picture)?,
            fp16: precision != Precision::AsWritten,
        };
        let host = &self.engine.host;
        let build = |plan: &BuildPlan| {
            let tell = |news: Progress| {
                report(Progress { doing: format!("Building a twin: {}", news.doing), ..news })
            };
            host.build(&ModelSource::File(onnx_file.clone()), plan, &engine_file, cancel, tell)
        };
        let is_for_want_of_switch =
            |error: &Error| error.remedies.contains(&Remedy::ConvertToFloat16);
        let (built, _) = match build(&plan) {
            Err(error) if precision == Precision::Converted && is_for_want_of_switch(&error) => {
                plan.fp16 = false;
                build(&plan)
            }
            result => result,
        }?;
        let model = host.open(&ModelSource::File(engine_file), cancel)?;
        let traced = self.trace(&model, slice::from_ref(picture))?;
        let diagnosis = Diagnosis::new(graph, &traced.trace, self.limits);
        Ok(Twin { traced, diagnosis, runtime: built.runtime })
    }

    /// The twin gets the ranges of the one profile that the picture runs in.
    fn profiles_for(&self, picture: &PictureSource) -> Result<Vec<Profile>> {
        let feed = self.tracer.feeds.of(picture)?;
        let ranges = self.engine.info().profiles.get(feed.profile);
        let mut profile = Profile::new();
        for fed in &feed.inputs {
            let is_shape_tensor =
                self.engine.info().input(&fed.name).is_ok_and(|input| input.is_shape_tensor);
            if self.tracer.graph.info.input(&fed.name)?.is_dynamic() || is_shape_tensor {
                let range = ranges.and_then(|ranges| ranges.get(&fed.name)).cloned();
                profile.insert(
                    fed.name.clone(),
                    range.unwrap_or_else(|| ShapeRange::only(fed.tensor.shape())),
                );
            }
        }
        Ok(if profile.is_empty() { Vec::new() } else { vec![profile] })
    }

    fn trace(&self, model: &Model, pictures: &[PictureSource]) -> Result<Traced> {
        let cancel = self.search.cancel;
        let last_profile = model.info().profiles.len().saturating_sub(1);
        self.tracer.against_outputs(model.info(), pictures, self.limits, |inputs, profile| {
            // A twin has only the one profile.
            let profile = profile.min(last_profile);
            Ok(model.with_worker(cancel, |worker| worker.run(inputs, profile, cancel))?.0)
        })
    }
}
