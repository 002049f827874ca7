use serde_json::{Value, json};

use super::flags::HostFlags;
use super::output::{self, Failure, Status};
use super::progress;
use crate::backend::{Backend, Runtime, Survey};
use crate::session::Verdict;
use crate::util::text;

#[derive(clap::Args)]
pub struct Doctor {
    /// Build a sample with each runtime, run it, and compare it with the CPU
    #[arg(long)]
    self_test: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: HostFlags,
}

impl Doctor {
    pub fn execute(self) -> Result<Status, Failure> {
        let host = self.host.host()?;
        let cancel = progress::watched();
        let survey = host.survey_closely(&cancel)?;
        let test = |runtime: &Runtime| {
            let _spinner = progress::spinner(format!("Testing {}", runtime.title()));
            host.self_test(runtime, survey.has_gpu(), &cancel)
        };
        let verdicts: Vec<_> =
            survey.runtimes.iter().map(|runtime| self.self_test.then(|| test(runtime))).collect();
        if self.json {
            output::print_json(&to_json(&survey, &verdicts))?;
        } else {
            output::print(&to_text(&survey, &verdicts))?;
        }
        let has_failed = verdicts.iter().any(|verdict| matches!(verdict, Some(Verdict::Failed(_))));
        Ok(if has_failed { Status::PartlyFailed } else { Status::Done })
    }
}

fn to_json(survey: &Survey, verdicts: &[Option<Verdict>]) -> Value {
    let verdict = |verdict: &Verdict| {
        let (status, difference) = match verdict {
            Verdict::Passed(difference) => ("passed", Some(difference)),
            Verdict::Failed(_) => ("failed", None),
            Verdict::Unproven(_) => ("unproven", None),
        };
        json!({"status": status, "difference": difference, "message": verdict.to_string()})
    };
    let runtimes = survey.runtimes.iter().zip(verdicts).map(|(runtime, tested)| {
        json!({
            "backend": runtime.backend,
            "name": runtime.name,
            "version": runtime.version,
            "path": runtime.path.to_string_lossy(),
            "can_build": runtime.can_build,
            "error": runtime.problem.as_ref().map(ToString::to_string),
            "self_test": tested.as_ref().map(verdict),
        })
    });
    let driver = survey.driver.as_ref();
    json!({
        "version": env!("CARGO_PKG_VERSION"),
        "driver": driver.ok().map(|driver| json!({"version": driver.version, "cuda": driver.cuda})),
        "driver_error": driver.err().map(ToString::to_string),
        "gpus": driver.map_or(&[][..], |driver| &driver.gpus),
        "runtimes": runtimes.collect::<Value>(),
    })
}

fn to_text(survey: &Survey, verdicts: &[Option<Verdict>]) -> String {
    let mut lines = vec!["NVIDIA driver".to_owned()];
    match &survey.driver {
        Ok(driver) => {
            lines.push(format!("  {}\n\nGPUs", driver.title()));
            lines.push(output::table(driver.gpus.iter().enumerate().map(|(number, gpu)| {
                let capability = format!("compute capability {}", gpu.compute_capability);
                vec![
                    number.to_string(),
                    gpu.name.clone(),
                    capability,
                    text::bytes(gpu.memory_bytes),
                ]
            })));
        }
        Err(error) => lines.push(format!("  {}\n  {}", error.cause, error.next_step)),
    }
    lines.push("\nRuntimes".into());
    for (runtime, verdict) in survey.runtimes.iter().zip(verdicts) {
        let builds = if runtime.can_build { ", which can build" } else { "" };
        lines.push(format!("  {}{builds}\n    {}", runtime.title(), runtime.path.display()));
        let news = verdict
            .as_ref()
            .map(ToString::to_string)
            .or(runtime.problem.as_ref().map(ToString::to_string));
        lines.extend(news.map(|news| format!("    {news}")));
    }
    lines.push("  Built-in, for ONNX on the CPU".into());
    for backend in [Backend::TensorRt, Backend::OnnxRuntime] {
        lines.extend(survey.advice_on(backend).map(|advice| format!("\n{advice}")));
    }
    lines.join("\n")
}
