//! Shell completions and manual pages, made from the flags.

use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;

use super::Arguments;
use super::output::{self, Failure, Status};
use crate::error::Error;
use crate::util::writing;

pub fn completions(shell: Shell) -> Result<Status, Failure> {
    // Not straight to standard output, where a closed pipe would make it panic.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), env!("CARGO_PKG_NAME"), &mut script);
    output::write(&script)?;
    Ok(Status::Done)
}

pub fn pages(folder: &Path) -> Result<Status, Failure> {
    writing::create_folder(folder)?;
    clap_mangen::generate_to(Arguments::command(), folder)
        .map_err(|error| Error::unwritable(folder, &error))?;
    Ok(Status::Done)
}
