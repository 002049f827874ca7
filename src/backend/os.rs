//! All the calls that only Unix has. A port to another system starts here.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, FromRawFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use libloading::os::unix;

/// Tells a worker which of its descriptors is the memory that it shares with the app.
const MEMORY_VARIABLE: &str = "ENGINESCOPE_SHARED_MEMORY";

/// With its symbols open to the plugins that are loaded after it.
pub fn open_library(path: &Path) -> Result<libloading::Library, libloading::Error> {
    // SAFETY: loading runs the library's initializers. It is one that the user installed or
    // named, and this is the worker's process, which is expendable.
    unsafe { unix::Library::open(Some(path), unix::RTLD_LAZY | unix::RTLD_GLOBAL) }.map(Into::into)
}

/// So that Ctrl-C reaches only the app, which then stops its worker in order.
pub fn shield_from_terminal(command: &mut Command) {
    command.process_group(0);
}

/// A file in memory that the command's process inherits, and that neither side can shorten.
pub fn share_memory_with(command: &mut Command) -> Option<File> {
    // SAFETY: the descriptor is new and has no other owner. Between fork and exec there is only
    // `fcntl`, which is safe there.
    unsafe {
        let descriptor =
            libc::memfd_create(c"tensors".as_ptr(), libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING);
        let file = (descriptor >= 0).then(|| File::from_raw_fd(descriptor))?;
        (libc::fcntl(descriptor, libc::F_ADD_SEALS, libc::F_SEAL_SHRINK) == 0).then(|| {
            command.env(MEMORY_VARIABLE, descriptor.to_string()).pre_exec(move || {
                libc::fcntl(descriptor, libc::F_SETFD, 0);
                Ok(())
            });
            file
        })
    }
}

/// The other end of [`share_memory_with`]. Call it once.
pub fn inherited_memory() -> Option<File> {
    let descriptor = std::env::var(MEMORY_VARIABLE).ok()?.parse().ok()?;
    // SAFETY: the seal shows that it is the app's file, which nothing in this process owns yet.
    unsafe {
        (libc::fcntl(descriptor, libc::F_GET_SEALS).max(0) & libc::F_SEAL_SHRINK != 0)
            .then(|| File::from_raw_fd(descriptor))
    }
}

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
