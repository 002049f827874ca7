//! Printing, and the exit status.

use std::io::{self, Write};
use std::process::ExitCode;

use comfy_table::{Table, presets};

use crate::error::{Error, ErrorKind};

/// How many lines of a library's log follow an error.
const LOG_LINES: usize = 12;
/// The exit status that shells give a command that Ctrl-C has ended.
pub const INTERRUPTED: u8 = 130;

pub enum Status {
    Done,
    /// Something failed and has been reported; the rest was done.
    PartlyFailed,
}

pub enum Failure {
    Usage(String),
    Work(Error),
    Output(io::Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Work(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

pub fn conclude(result: Result<Status, Failure>) -> ExitCode {
    match result {
        Ok(Status::Done) => return ExitCode::SUCCESS,
        Err(Failure::Usage(why)) => {
            note(&format!("error: {why}"));
            return ExitCode::from(2);
        }
        Err(Failure::Work(error)) if error.is_cancellation() => {
            note("Stopped.");
            return ExitCode::from(INTERRUPTED);
        }
        Err(Failure::Work(error)) if error.kind == ErrorKind::Output => {
            report(&error);
            return ExitCode::from(2);
        }
        Ok(Status::PartlyFailed) => {}
        Err(Failure::Work(error)) => report(&error),
        Err(Failure::Output(error)) => note(&format!("error: Cannot write the output: {error}.")),
    }
    ExitCode::FAILURE
}

/// A line on standard error.
pub fn note(line: &str) {
    _ = writeln!(io::stderr(), "{}", printable(line));
}

pub fn report(error: &Error) {
    tracing::debug!(kind = ?error.kind, cause = error.cause, "reporting an error");
    note(&format!("error: {}\n  {}", error.cause, error.next_step));
    let shown = &error.log[error.log.len().saturating_sub(LOG_LINES)..];
    for line in shown {
        note(&format!("  log: {line}"));
    }
}

pub fn print(text: &str) -> io::Result<()> {
    write((printable(text) + "\n").as_bytes())
}

pub fn print_json(value: &serde_json::Value) -> io::Result<()> {
    write(format!("{value}\n").as_bytes())
}

/// A reader such as `head` may have had enough. The work then goes on unheard, so that its files
/// are written and its exit status is true.
pub fn write(bytes: &[u8]) -> io::Result<()> {
    match io::stdout().write_all(bytes) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Names and labels come from files, and must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && character != '\n', "\u{fffd}")
}

/// Aligned columns, indented by two spaces.
pub fn table(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    for column in table.column_iter_mut() {
        column.set_padding((2, 0));
    }
    table.trim_fmt()
}
