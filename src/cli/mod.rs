//! The command line: flags in, tables or JSON out.

mod bench;
mod build;
mod compare;
mod doctor;
mod explain;
mod export;
mod find;
mod flags;
mod inspect;
mod layers;
mod manuals;
mod output;
mod prepare;
mod progress;
mod record;
mod report;
mod run;
mod score;
mod similarity;
mod variants;
#[cfg(feature = "gui")]
pub mod window;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::output::{Failure, Status};
use crate::error::catching_panics;

#[derive(Parser)]
#[command(version, about, args_conflicts_with_subcommands = true, max_term_width = 100)]
#[command(after_help = "With no command, the window opens. Try: enginescope sample:mask")]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[cfg(feature = "gui")]
    #[command(flatten)]
    window: window::Window,
}

#[derive(Subcommand)]
enum Command {
    /// List a model's inputs, outputs and optimization profiles
    Inspect(inspect::Inspect),
    /// Turn a picture into an input tensor
    Prepare(prepare::Prepare),
    /// Run a model on pictures, and print or save the results
    Run(run::Run),
    /// Compare recipes, or two models, on the same pictures
    Compare(compare::Compare),
    /// Score a model against the truth: accuracy, IoU or mAP
    Score(score::Score),
    /// Rank the likely channel orders and normalizations on 24 or more varied pictures
    Find(find::Find),
    /// Work out how your own code made a tensor, and what it does differently
    Explain(explain::Explain),
    /// Run your own program unchanged, and explain what it feeds its engine
    Record(record::Record),
    /// Look inside an ONNX model, find the node where float16 or int8 goes wrong, and mend it
    Layers(layers::Layers),
    /// Write Python, C++, a trtexec command or a DeepStream file for a model and recipe
    Export(export::Export),
    /// Build a TensorRT engine from an ONNX file
    Build(build::Build),
    /// Time a model: by stage, by batch size, by layer, and from picture to result
    Bench(bench::Bench),
    /// List the driver, GPUs and runtimes, and test them
    Doctor(doctor::Doctor),
    /// Serve a model on standard input and output
    Worker,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages into a folder
    #[command(hide = true)]
    Manual { folder: PathBuf },
}

/// Runs enginescope with the process's arguments.
pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    if let Err(why) = crate::log::start() {
        output::note(&format!("note: {why}"));
    }
    let result = catching_panics(|| Ok(execute(arguments)));
    output::conclude(result.unwrap_or_else(|error| Err(error.into())))
}

fn execute(arguments: Arguments) -> Result<Status, Failure> {
    match arguments.command {
        Some(Command::Inspect(inspect)) => inspect.execute(),
        Some(Command::Prepare(prepare)) => prepare.execute(),
        Some(Command::Run(run)) => run.execute(),
        Some(Command::Compare(compare)) => compare.execute(),
        Some(Command::Score(score)) => score.execute(),
        Some(Command::Find(find)) => find.execute(),
        Some(Command::Explain(explain)) => explain.execute(),
        Some(Command::Record(record)) => record.execute(),
        Some(Command::Layers(layers)) => layers.execute(),
        Some(Command::Export(export)) => export.execute(),
        Some(Command::Build(build)) => build.execute(),
        Some(Command::Bench(bench)) => bench.execute(),
        Some(Command::Doctor(doctor)) => doctor.execute(),
        Some(Command::Completions { shell }) => manuals::completions(shell),
        Some(Command::Manual { folder }) => manuals::pages(&folder),
        Some(Command::Worker) => {
            crate::worker::serve().map(|()| Status::Done).map_err(Failure::Output)
        }
        #[cfg(feature = "gui")]
        None => arguments.window.execute(),
        #[cfg(not(feature = "gui"))]
        None => Err(Failure::Usage("this build has no window; name a command (see --help)".into())),
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn the_flags_are_consistent() {
        super::Arguments::command().debug_assert();
    }
}
