use std::path::PathBuf;

use serde_json::json;

use super::flags::{HostFlags, OverwriteFlag};
use super::output::{self, Failure, Status};
use super::progress;
use crate::model::{BuildPlan, ModelFile, ModelSource, NamedRange};
use crate::session::Guard;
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
    /// Let layers run in float16 (TensorRT 8 and 10)
    #[arg(long)]
    fp16: bool,
    #[command(flatten)]
    overwrite: OverwriteFlag,
    /// Print JSON
    #[arg(long)]
    json: bool,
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
        guard.with_models([&self.model]).check(&self.out, "model.engine")?;
        let host = self.host.host()?;
        let cancel = progress::interruptible();
        let model = host.read(&self.model, &cancel)?.onnx_only(&self.model)?;
        let plan = BuildPlan::new(&model, &self.ranges, self.fp16)?;
        let spinner = progress::spinner("Starting".into());
        let (built, time) = timed(|| {
            host.build(&self.model, &plan, &self.out, &cancel, |news| {
                progress::follow(&spinner, news)
            })
        });
        drop(spinner);
        let (built, bytes) = built?;
        for warning in &built.warnings {
            output::note(&format!("log: {warning}"));
        }
        if self.json {
            output::print_json(&json!({
                "file": self.out.to_string_lossy(),
                "bytes": bytes,
                "runtime": built.runtime,
                "device": built.device,
                "fp16": plan.fp16,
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
}
