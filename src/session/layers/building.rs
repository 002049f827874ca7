//! Building a float16 engine with a TensorRT that takes its precision from the ONNX file.

use std::path::Path;

use super::{Against, LayerSearch};
use crate::backend::{Built, Progress};
use crate::error::{Remedy, Result};
use crate::model::nodes::NodeGraph;
use crate::model::{BuildPlan, ModelSource, ShapeRange};
use crate::preprocess::PictureSource;
use crate::samples::Sample;
use crate::session::{Choices, Host};
use crate::util::{Shared, writing};
use crate::worker::Cancel;

/// What decides which nodes stay in float32, should the file have to be converted.
#[derive(Clone)]
pub struct Conversion {
    pub choices: Choices,
    /// With none, three built-in photos are used.
    pub pictures: Vec<PictureSource>,
}

impl Conversion {
    /// Builds as [`Host::build`] does, but converts the file first if there is no FP16 switch.
    pub fn build(
        &self,
        host: &Host,
        source: &ModelSource,
        plan: &BuildPlan,
        out: &Path,
        cancel: &Cancel,
        report: &dyn Fn(Progress),
    ) -> Result<(Built, usize)> {
        match host.build(source, plan, out, cancel, report) {
            Err(error) if error.remedies.contains(&Remedy::ConvertToFloat16) => {}
            result => return result,
        }
        let mut graph = NodeGraph::read(source)?;
        graph.info.profiles.extend(plan.profiles.first().cloned());
        // The check runs at the size that the engine is tuned for, and at its least batch.
        for range in graph.info.profiles.iter_mut().flat_map(|profile| profile.values_mut()) {
            if let ([batch, _, _, _], [_, sides @ ..]) = (&range.min[..], &range.opt[..]) {
                *range = ShapeRange::only(&[&[*batch], sides].concat());
            }
        }
        let photos = Vec::from_iter(Sample::Image.pictures().map(PictureSource::Sample));
        let search = LayerSearch {
            host,
            graph: &Shared::new(graph),
            choices: &self.choices,
            pictures: if self.pictures.is_empty() { &photos } else { &self.pictures },
            tolerance: None,
            cancel,
            report,
        };
        let study = search.run(&Against::Float16)?;
        if let Some(error) = study.failures().first() {
            return Err(error.clone());
        }
        let mended = search.mend(Some(&study))?;
        let folder = writing::temporary_folder()?;
        let converted = folder.path().join("float16.onnx");
        search.file_of(&mended)?.save(&converted)?;

        let plan = BuildPlan { fp16: false, ..plan.clone() };
        let (mut built, bytes) =
            host.build(&ModelSource::File(converted), &plan, out, cancel, report)?;
        let mut sentences = vec![
            format!("{} has no FP16 switch, so the model was converted to float16.", built.runtime),
            mended.sentence(),
        ];
        if self.pictures.is_empty() {
            sentences
                .push("Those are built-in photos, and your own may give larger values.".into());
        }
        sentences.extend(study.unverified());
        built.conversion = Some(sentences.join(" "));
        built.keep_float32 = mended.kept_names().into_iter().map(String::from).collect();
        Ok((built, bytes))
    }
}
