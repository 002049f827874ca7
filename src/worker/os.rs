//! All that the worker needs of Unix in particular.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::process::Command;

/// Takes standard output for the protocol alone, and sends what libraries print there to standard
/// error instead.
pub fn claim_stdout() -> io::Result<File> {
    let channel = io::stdout().as_fd().try_clone_to_owned()?;
    // SAFETY: both descriptors are open for the life of the process, and stay so.
    if unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(channel.into())
}

/// Ends the process without its exit handlers, which would wait for a library that hangs.
pub fn exit_at_once() -> ! {
    // SAFETY: `_exit` may be called from any thread at any time.
    unsafe { libc::_exit(0) }
}

/// A line that the user typed, for their shell.
pub fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    // Cancel kills this process, so where it can, the command takes the shell's place.
    let sets_variable = line.split_whitespace().next().is_some_and(|word| word.contains('='));
    let unquoted: String = line.split(['\'', '"']).step_by(2).collect();
    let is_simple = !sets_variable
        && !unquoted.contains([';', '&', '|', '(', '\n'])
        && !line.starts_with("exec ");
    command.arg("-c").arg(if is_simple { format!("exec {line}") } else { line.to_owned() });
    command
}
