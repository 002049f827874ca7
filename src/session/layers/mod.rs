//! Looking inside an ONNX model: each node's range, and where float16 or another model departs.

mod activation;
mod building;
mod execution;
mod feeds;
mod mending;
mod study;
mod tracing;
mod twin;

use std::collections::BTreeSet;

pub use self::activation::Activation;
pub use self::building::Conversion;
use self::execution::Cpu;
use self::feeds::Feeds;
pub use self::mending::{Mended, MendedFile};
pub use self::study::{LayerRow, LayerStudy, Method};
use self::tracing::Tracer;
use super::{Choices, Host, Model};
use crate::backend::{Backend, Progress};
use crate::diagnose::layers::{Diagnosis, FLOAT16_TOLERANCE, FLOAT32_TOLERANCE, Limits};
use crate::error::{Error, ErrorKind, Result};
use crate::model::nodes::NodeGraph;
use crate::model::{Format, ModelFile, ModelInfo, ModelSource};
use crate::preprocess::PictureSource;
use crate::util::Shared;
use crate::worker::Cancel;

/// What a model's tensors are compared with.
#[derive(Clone, Debug, PartialEq)]
pub enum Against {
    Nothing,
    /// A simulation of the same model in float16.
    Float16,
    Model(ModelSource),
}

pub struct LayerSearch<'a> {
    pub host: &'a Host,
    pub graph: &'a Shared<NodeGraph>,
    pub choices: &'a Choices,
    pub pictures: &'a [PictureSource],
    /// The error up to which outputs agree, if it is not to follow from the models' types.
    pub tolerance: Option<f64>,
    pub cancel: &'a Cancel,
    pub report: &'a dyn Fn(Progress),
}

impl LayerSearch<'_> {
    pub fn run(&self, against: &Against) -> Result<LayerStudy> {
        let source = match against {
            Against::Nothing => return self.look_inside(),
            Against::Float16 => return self.simulate(&self.tracer(None)?),
            Against::Model(source) => source,
        };
        let is_onnx = source.path().is_none_or(|path| path.exists())
            && !matches!(source, ModelSource::Remote(_))
            && matches!(ModelFile::read(source)?, ModelFile::Onnx(_));
        if is_onnx {
            return self.compare_files(&NodeGraph::read(source)?);
        }
        let options = &self.host.options;
        let was_asked_for = options.backend == Backend::TensorRt
            || options.tensorrt.is_some()
            || self.host.launcher.remote.is_some();
        let mut host = self.host.clone();
        // Any other backend that was chosen is for the ONNX file.
        host.options.backend = Backend::Auto;
        match host.open(source, self.cancel) {
            Ok(engine) => self.compare_with_engine(&engine),
            Err(error) if error.kind == ErrorKind::Runtime && !was_asked_for => {
                let reason = format!(
                    "{} was not run, and there is no builder to look into it with. {}",
                    source.name(),
                    error.cause
                );
                Ok(self.simulate(&self.tracer(None)?)?.in_place_of_engine(reason, None))
            }
            Err(error) => Err(error),
        }
    }

    fn look_inside(&self) -> Result<LayerStudy> {
        let tracer = self.tracer(None)?;
        let traced = tracer.alone(self.float16_limits())?;
        let diagnosis = Diagnosis::new(self.graph, &traced.trace, self.float16_limits());
        Ok(LayerStudy::new(&tracer, Method::Ranges, traced, diagnosis))
    }

    fn simulate(&self, tracer: &Tracer) -> Result<LayerStudy> {
        let half = self.graph.in_float16(&BTreeSet::new())?;
        let limits = self.float16_limits();
        let traced = tracer.in_float32_against(&half, tracer.feeds.all(), limits)?;
        let diagnosis = Diagnosis::new(self.graph, &traced.trace, limits);
        Ok(LayerStudy::new(tracer, Method::Float16, traced, diagnosis))
    }

    fn compare_files(&self, other: &NodeGraph) -> Result<LayerStudy> {
        let tracer = self.tracer(Some(&other.info))?;
        let both = [&**self.graph, other];
        let is_quantized = both.iter().any(|graph| graph.is_quantized());
        let is_rounded = is_quantized || both.iter().any(|graph| graph.has_narrow_floats());
        let usual = if is_rounded { FLOAT16_TOLERANCE } else { FLOAT32_TOLERANCE };
        let mut limits = Limits::new(self.tolerance.unwrap_or(usual), is_quantized);
        limits.in_float16 = other.has_narrow_floats();
        let traced = tracer.as_written_against(other, limits)?;
        let diagnosis = Diagnosis::new(self.graph, &traced.trace, limits);
        let method = Method::File(other.source.name_beside(&self.graph.source));
        let mut study = LayerStudy::new(&tracer, method, traced, diagnosis);
        study.add_differences_from(other);
        Ok(study)
    }

    fn float16_limits(&self) -> Limits {
        Limits::new(self.tolerance.unwrap_or(FLOAT16_TOLERANCE), self.graph.is_quantized())
    }

    /// Pictures are fed in the shapes that the `other` model takes, if there is one.
    fn tracer(&self, other: Option<&ModelInfo>) -> Result<Tracer<'_>> {
        if let Some(other) = other {
            check_outputs(&self.graph.info, other)?;
        }
        let feeds = Feeds::new(
            &self.graph.info,
            other,
            self.choices,
            self.pictures,
            self.host,
            self.cancel,
        )?;
        Tracer::new(self.graph, feeds, Cpu::start(self.host, self.cancel)?, self.report)
    }

    fn compare_with_engine(&self, engine: &Model) -> Result<LayerStudy> {
        twin::Bisection::new(self, &self.tracer(Some(engine.info()))?, engine).run()
    }
}

/// Returns the ONNX file to look into for an open model, and the model to compare that with.
pub fn onnx_file_and_other(
    open: &Model,
    other: Option<&Model>,
) -> Option<(ModelSource, Option<ModelSource>)> {
    let is_onnx = |model: &Model| model.info().format == Format::Onnx;
    let other = other.filter(|other| other.source != open.source);
    if is_onnx(open) {
        return Some((open.source.clone(), other.map(|other| other.source.clone())));
    }
    let chosen = other.filter(|other| is_onnx(other)).map(|other| other.source.clone());
    let onnx_file = chosen.or_else(|| open.onnx_file.clone().map(ModelSource::File))?;
    Some((onnx_file, Some(open.source.clone())))
}

/// An output that one model leaves unchecked could hide the very fault that is looked for.
fn check_outputs(own: &ModelInfo, other: &ModelInfo) -> Result<()> {
    let pairs = own.outputs_paired_with(other);
    let is_float = |model: &ModelInfo, name: &str| {
        model.outputs.iter().any(|output| output.name == name && output.dtype.is_float())
    };
    let cause = match pairs.iter().find(|(a, b)| is_float(own, a) != is_float(other, b)) {
        Some((name, _)) => {
            format!("The output \"{name}\" holds floats in only one of the two models.")
        }
        None if pairs.is_empty() => "The two models have no output in common.".to_owned(),
        None => return Ok(()),
    };
    Err(Error::new(
        ErrorKind::Choice,
        cause,
        "Name two forms of one model, with the same inputs and outputs.",
    ))
}
