//! The log, which is for finding out what enginescope itself did. It is off unless asked for.
//!
//! A worker's own standard error is captured, so that an error can show its last lines. A local
//! worker therefore writes its log straight to the app's standard error, which it inherits too.

use std::process::Command;

use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::writer::BoxMakeWriter;
use tracing_subscriber::prelude::*;

use crate::backend::os;

/// Holds a level such as `debug`, or targets with levels such as `enginescope::worker=trace`.
const VARIABLE: &str = "ENGINESCOPE_LOG";

/// Starts logging to standard error, if the variable is set. The error says what is wrong with it.
pub fn start() -> Result<(), String> {
    let Some(filter) = std::env::var_os(VARIABLE).filter(|filter| !filter.is_empty()) else {
        return Ok(());
    };
    let filter = filter.to_string_lossy();
    let targets = parse_filter(&filter).ok_or_else(|| {
        format!("{VARIABLE} cannot be \"{filter}\". Write error, warn, info, debug or trace.")
    })?;
    let writer = match os::inherited_stderr() {
        Some(app_stderr) => BoxMakeWriter::new(app_stderr),
        None => BoxMakeWriter::new(std::io::stderr),
    };
    let lines = tracing_subscriber::fmt::layer().with_writer(writer).log_internal_errors(false);
    tracing_subscriber::registry().with(lines).with(targets).init();
    Ok(())
}

fn parse_filter(filter: &str) -> Option<Targets> {
    if filter.contains('=') {
        return filter.parse().ok();
    }
    // `Targets` would take a bare word for a target, and a misspelt level would then log nothing.
    let level: tracing::Level = filter.parse().ok()?;
    Some(Targets::new().with_target("enginescope", level))
}

/// Has a local worker write to this process's log, or else to none.
pub fn share_with(worker: &mut Command) {
    if !tracing::dispatcher::has_been_set() || os::share_stderr_with(worker).is_err() {
        withhold_from(worker);
    }
}

/// Keeps a command from inheriting the variable. A worker that logged to its own standard error
/// would push out the last lines that an error shows.
pub fn withhold_from(command: &mut Command) {
    command.env_remove(VARIABLE);
}
