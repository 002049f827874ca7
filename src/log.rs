//! The log, which is for finding out what enginescope itself did. It is off unless asked for.

use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Holds a level such as `debug`, or targets with levels such as `enginescope::worker=trace`.
const VARIABLE: &str = "ENGINESCOPE_LOG";

/// Starts logging to standard error, if the variable is set. The error says what is wrong with it.
pub fn start() -> Result<(), String> {
    let Some(filter) = std::env::var_os(VARIABLE).filter(|filter| !filter.is_empty()) else {
        return Ok(());
    };
    let filter = filter.to_string_lossy();
    // A bare word would be taken for a target, and a misspelt level would then log nothing.
    let targets = if filter.contains('=') {
        filter.parse::<Targets>().ok()
    } else {
        filter
            .parse::<tracing::Level>()
            .ok()
            .map(|level| Targets::new().with_target("enginescope", level))
    };
    let targets = targets.ok_or_else(|| {
        format!("{VARIABLE} cannot be \"{filter}\". Write error, warn, info, debug or trace.")
    })?;
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    tracing_subscriber::registry().with(lines).with(targets).init();
    Ok(())
}
