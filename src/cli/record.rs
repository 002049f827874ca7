use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use super::explain::print_differences;
use super::flags::{OverwriteFlag, RecipeFlags};
use super::output::{self, Failure, Status};
use super::report::ReportFlag;
use crate::preprocess::{Picture, PictureSource, RecipeEdits};
use crate::session::recording::{Program, Recording, ReviewedRun};
use crate::util::text;
use crate::worker::Cancel;

#[derive(clap::Args)]
pub struct Record {
    /// Save the recording, which the window and `explain` open on any machine
    #[arg(short, long = "out", value_name = "FILE.recording")]
    out: Option<PathBuf>,
    /// The picture that the program feeds [default: found among the files that it opens]
    #[arg(long, value_name = "FILE")]
    picture: Option<PathBuf>,
    /// Record only the first N runs
    #[arg(long, value_name = "N", default_value_t = Program::USUAL_RUNS as u16)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1000))]
    runs: u16,
    #[command(flatten)]
    report: ReportFlag,
    #[command(flatten)]
    overwrite: OverwriteFlag,
    /// Print JSON; the program's own output then goes to standard error
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    recipe: RecipeFlags,
    /// Your program and its arguments, after --
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl Record {
    pub fn execute(self) -> Result<Status, Failure> {
        let choices = self.recipe.choices()?;
        let guard = || {
            self.overwrite
                .guard(&self.recipe, &choices)
                .with_files(&self.picture)
                .with_files(&self.command)
        };
        self.report.check(guard)?;
        if let Some(path) = &self.out {
            guard().check(path, Recording::USUAL_NAME)?;
        }
        if let Some(path) = &self.picture {
            Picture::decode(&PictureSource::File(path.clone()))?;
        }
        if !choices.recipe.input.is_empty() {
            output::note(
                "note: --input is not used, because the program gives the model its inputs.",
            );
        }

        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]);
        if self.json {
            command.stdout(std::io::stderr());
        }
        let line = text::joined(
            self.command.iter().map(|word| text::shell_word(&word.to_string_lossy())),
            " ",
        );
        let program = Program {
            command,
            line,
            most_runs: self.runs.into(),
            picture: self.picture.clone(),
            recipe: choices.recipe.clone(),
        };
        let recording = program.record(&stop_on_second_interrupt(), &Cancel::default())?;
        if let Some(path) = &self.out {
            recording.save(path)?;
        }
        present(&recording, &RecipeEdits::default(), self.json, &self.report)
    }
}

/// The first Ctrl-C reaches the program from the terminal, and what it has done is then explained.
/// The second ends a program that goes on, and the third this one.
fn stop_on_second_interrupt() -> Cancel {
    let stop = Cancel::default();
    let own = stop.clone();
    let mut count = 0;
    _ = ctrlc::set_handler(move || {
        count += 1;
        match count {
            1 => {}
            2 => own.stop(),
            _ => std::process::exit(output::INTERRUPTED.into()),
        }
    });
    stop
}

/// Prints each run with its explanation. It fails if there is none.
pub fn present(
    recording: &Recording,
    recipe: &RecipeEdits,
    json: bool,
    report: &ReportFlag,
) -> Result<Status, Failure> {
    let reviews = Vec::from_iter(recording.runs.iter().map(|run| recording.review(run, recipe)));
    if json {
        output::print_json(&recording.to_json(&reviews))?;
    }
    if reviews.is_empty() {
        output::note(&format!("error: {}", recording.sentence()));
        if let Some(difference) = recording.unfed_picture() {
            output::note(&format!("  {}", difference.message));
        }
    } else if !json {
        output::print(&format!("\n{}", recording.sentence()))?;
        for (place, (run, reviewed)) in recording.runs.iter().zip(&reviews).enumerate() {
            output::print(&format!(
                "\nRun {}, {}\n{}",
                place + 1,
                recording.describe(run),
                reviewed.verdict
            ))?;
            let is_same = |earlier: &ReviewedRun| earlier.differences == reviewed.differences;
            match reviews[..place].iter().position(is_same) {
                Some(same) if !reviewed.differences.is_empty() => {
                    output::print(&format!("  As in run {}.", same + 1))?
                }
                _ => print_differences(&reviewed.differences)?,
            }
        }
    }
    for note in &recording.notes {
        output::note(&format!("note: {note}"));
    }
    report.save(format!("A recording of {}", recording.command), |handout| {
        handout.add_recording(recording, &reviews)
    })?;
    Ok(if reviews.is_empty() { Status::PartlyFailed } else { Status::Done })
}
