use std::path::PathBuf;

use serde_json::json;

use super::flags::{HostFlags, OverwriteFlag, RecipeFlags};
use super::output::{self, Failure, Status};
use super::progress;
use crate::model::{BuildPlan, ModelFile, ModelSource, NamedRange};
use crate::preprocess::{PicturesFound, RecipeEdits};
use crate::session::Guard;
use crate::session::layers::Conversion;
use crate::util::{text, timed, writing};

#[derive(clap::Args)]
pub struct Build {
    /// An ONNX file, or sample:classes, sample:mask or sample:image
    model: ModelSource,
    /// The engine to write
    #[arg(short, long, value_name = "FILE")]
    out: PathBuf,
    /// The shapes that an input may take; naming an input again starts another profile
    /// [default: a batch of 1, and sides of 64, 512 and 1024]
    #[arg(long = "profile", value_name = "NAME:MIN:OPT:MAX")]
    ranges: Vec<NamedRange>,
    /// Let layers run in float16. For TensorRT 11 and RTX the file is converted, but for the nodes
    /// that need float32
    #[arg(long)]
    fp16: bool,
    /// A picture or folder to find those nodes with; may be repeated [default: built-in photos]
    #[arg(long = "picture", value_name = "PATH", requires = "fp16")]
    pictures: Vec<PathBuf>,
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

impl Build {
    pub fn execute(self) -> Result<Status, Failure> {
        // An engine in its place is the result of an earlier build.
        let replaced = || ModelFile::read(&ModelSource::File(self.out.clone()));
        let is_rebuild =
            writing::would_replace(&self.out) && matches!(replaced(), Ok(ModelFile::Engine(_)));
        let guard = if is_rebuild { Guard::new(true) } else { self.overwrite.bare_guard() };
        let conversion = self.conversion()?;
        let guard = guard.with_pictures(&conversion.pictures).with_choices(&conversion.choices);
        guard.with_models([&self.model]).check(&self.out, "model.engine")?;
        let host = self.host.host()?;
        let cancel = progress::interruptible();
        let model = host.read(&self.model, &cancel)?.onnx_only(&self.model)?;
        let plan = BuildPlan::new(&model, &self.ranges, self.fp16)?;
        let spinner = progress::spinner("Starting".into());
        let report = |news| progress::follow(&spinner, news);
        let (built, time) =
            timed(|| conversion.build(&host, &self.model, &plan, &self.out, &cancel, &report));
        drop(spinner);
        let (built, bytes) = built?;
        for warning in &built.warnings {
            output::note(&format!("log: {warning}"));
        }
        let has_choices =
            !conversion.pictures.is_empty() || conversion.choices.recipe != RecipeEdits::default();
        if has_choices && built.conversion.is_none() {
            output::note(
                "note: The pictures and the recipe are not used, since the file was not converted.",
            );
        }
        if self.json {
            output::print_json(&json!({
                "file": self.out.to_string_lossy(),
                "bytes": bytes,
                "runtime": built.runtime,
                "device": built.device,
                "fp16": plan.fp16,
                "conversion": built.conversion,
                "keep_float32": built.keep_float32,
                "profiles": plan.profiles,
                "seconds": time.as_secs_f64(),
            }))?;
        } else {
            let size = text::bytes(bytes);
            let time = text::duration(time);
            output::print(&format!(
                "{}: {size} in {time}. {}",
                self.out.display(),
                built.sentence()
            ))?;
            for (number, profile) in plan.profiles.iter().enumerate() {
                output::print(&format!(
                    "\nProfile {number}\n{}",
                    output::table(super::inspect::profile_rows(profile))
                ))?;
            }
        }
        Ok(Status::Done)
    }

    fn conversion(&self) -> Result<Conversion, Failure> {
        let mut found = PicturesFound::default();
        for path in &self.pictures {
            found.add(path)?;
        }
        if let Some(error) = found.unreadable.pop() {
            return Err(error.into());
        }
        Ok(Conversion { choices: self.recipe.choices()?, pictures: found.pictures })
    }
}
