use std::path::PathBuf;

use super::flags::{self, HostFlags, OverwriteFlag, PictureFlags, RecipeFlags};
use super::output::{self, Failure, Status};
use super::progress;
use super::report::ReportFlag;
use crate::backend::Backend;
use crate::model::ModelSource;
use crate::model::nodes::NodeGraph;
use crate::session::layers::{Against, LayerRow, LayerSearch, LayerStudy, Mended, Method};
use crate::util::{Shared, text};

#[derive(clap::Args)]
pub struct Layers {
    /// An ONNX file, or sample:classes, sample:mask or sample:image
    model: ModelSource,
    #[command(flatten)]
    pictures: PictureFlags,
    /// Another ONNX file of the same model, or an engine that was built from this one
    #[arg(long, value_name = "MODEL")]
    against: Option<ModelSource>,
    /// Simulate the model in float16, which needs no GPU
    #[arg(long, conflicts_with = "against")]
    fp16: bool,
    /// Write the model in float16, but for the nodes that need float32
    #[arg(short, long, value_name = "MENDED.onnx")]
    out: Option<PathBuf>,
    /// Fail above this relative error. Outputs otherwise agree up to 0.03, or 0.001 in float32
    #[arg(long, value_name = "X", value_parser = flags::tolerance)]
    tolerance: Option<f64>,
    #[command(flatten)]
    report: ReportFlag,
    #[command(flatten)]
    overwrite: OverwriteFlag,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    recipe: RecipeFlags,
    #[command(flatten)]
    host: HostFlags,
}

impl Layers {
    pub fn execute(self) -> Result<Status, Failure> {
        let against = match &self.against {
            Some(source) => Against::Model(source.clone()),
            None if self.fp16 || self.out.is_some() => Against::Float16,
            None if self.tolerance.is_some() => {
                return Err(Failure::Usage("--tolerance needs --fp16 or --against".into()));
            }
            None => Against::Nothing,
        };
        let host = self.host.host()?;
        if self.against.is_none()
            && (host.launcher.remote.is_some() || host.options.backend == Backend::TensorRt)
        {
            let why = "an ONNX file's nodes run on this machine's CPU, so --remote and --backend tensorrt \
                       need an engine after --against";
            return Err(Failure::Usage(why.into()));
        }
        let choices = self.recipe.choices()?;
        let (pictures, not_found) = self.pictures.find(&self.model, None)?;
        let guard = self.overwrite.guard(&self.recipe, &choices).with_pictures(&pictures);
        let guard = guard.with_models(self.against.iter().chain([&self.model]));
        if let Some(out) = &self.out {
            guard.check(out, "mended.onnx")?;
        }
        self.report.check(|| guard)?;

        let cancel = progress::interruptible();
        let spinner = progress::spinner("Starting".into());
        let search = LayerSearch {
            host: &host,
            graph: &Shared::new(NodeGraph::read(&self.model)?),
            choices: &choices,
            pictures: &pictures,
            tolerance: self.tolerance,
            cancel: &cancel,
            report: &|news| progress::follow(&spinner, news),
        };
        let study = search.run(&against)?;
        let mended = (study.method == Method::Float16 || self.out.is_some())
            .then(|| search.mend(Some(&study)));
        let (mended, mut failure) = match mended {
            Some(Err(error)) if error.is_cancellation() => return Err(error.into()),
            Some(Err(error)) if self.out.is_some() => (None, Some(error)),
            Some(Err(error)) => {
                spinner.suspend(|| output::note(&format!("note: It cannot be mended. {error}")));
                (None, None)
            }
            mended => (mended.and_then(Result::ok), None),
        };
        if let (Some(mended), Some(out)) = (&mended, &self.out) {
            failure = search.file_of(mended).and_then(|file| file.save(out)).err();
        }
        spinner.finish_and_clear();

        flags::note_unused(&[study.recipe()]);
        self.print(&study, mended.as_ref(), self.out.as_ref().filter(|_| failure.is_none()))?;
        let failures = Vec::from_iter(study.failures().iter().chain(&failure));
        for error in &failures {
            output::report(error);
        }
        self.report.save(format!("Inside {}", self.model.name()), |handout| {
            handout.add_layers(&study, mended.as_ref());
            handout.add_errors(not_found.iter().chain(&failure));
            Ok(())
        })?;
        let is_beyond_tolerance = self.tolerance.is_some() && study.agrees() != Some(true);
        if is_beyond_tolerance {
            output::note("error: The outputs are not shown to agree within the tolerance.");
        }
        Ok(if not_found.is_empty() && failures.is_empty() && !is_beyond_tolerance {
            Status::Done
        } else {
            Status::PartlyFailed
        })
    }

    fn print(
        &self,
        study: &LayerStudy,
        mended: Option<&Mended>,
        written: Option<&PathBuf>,
    ) -> Result<(), Failure> {
        if self.json {
            let mut json = study.to_json(mended);
            json["file"] = written.map(|path| path.to_string_lossy()).into();
            output::print_json(&json)?;
            if let Some(reason) = study.fallback() {
                output::note(&format!("note: {reason}"));
            }
            return Ok(());
        }
        let mut sentences = study.verdict();
        if let (Some(_), Method::File(other)) = (mended, &study.method) {
            let own = self.model.name();
            sentences.push(format!(
                "Mending makes a float16 copy of {own}, and is no cure for {other}."
            ));
        }
        sentences.extend(mended.map(Mended::with_advice));
        match written {
            Some(path) => sentences.push(format!("Wrote {}.", path.display())),
            None if mended.is_some_and(|own| !own.keep.is_empty()) && self.out.is_none() => {
                sentences.push("To write the model so, add -o mended.onnx.".into());
            }
            None => {}
        }
        sentences.extend(study.caveats());
        Ok(output::print(&format!("{}\n\n{}", tables(study), sentences.join("\n")))?)
    }
}

fn tables(study: &LayerStudy) -> String {
    let error = if study.method == Method::Ranges { "" } else { "relative error" };
    let headings = ["node", "operator", "shape", "range", error].map(String::from).to_vec();
    let row = |row: LayerRow| {
        let [shape, range, error, _] = row.cells();
        let mark = if study.culprit() == Some(row.id) { "← the culprit" } else { "" };
        vec![
            row.node.title().to_owned(),
            row.node.operator.clone(),
            shape,
            range,
            error,
            mark.into(),
        ]
    };
    let computed = study.rows().filter(|row| !study.graph.is_stored(row.output));
    let mut tables = output::table([headings].into_iter().chain(computed.map(row)));
    if !study.clipping().is_empty() {
        let headings = ["quantizer", "holds", "clips"].map(String::from).to_vec();
        let rows = study.clipping().iter().map(|own| {
            let [low, high] = own.quantizer.range.map(|end| text::value(end.into()));
            vec![own.name.clone(), format!("{low} to {high}"), text::percent(own.share())]
        });
        tables += &format!("\n\n{}", output::table([headings].into_iter().chain(rows)));
    }
    tables
}
