//! The calls for Linux.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use libloading::os::unix;
use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, fcntl_get_seals, memfd_create};

/// Tells a worker which of its descriptors is the memory that it shares with the app.
const MEMORY_VARIABLE: &str = "ENGINESCOPE_SHARED_MEMORY";
/// Tells a worker which of its descriptors is the app's standard error.
const STDERR_VARIABLE: &str = "ENGINESCOPE_PARENT_STDERR";

/// Linux's loader reads its search path only as a process starts, but it does name a library that
/// it misses, which `search` then loads first.
pub fn search_for_dependencies_in(_folders: &[PathBuf]) {}

/// The library's symbols become visible to the plugins that are loaded after it.
pub fn open_library(path: &Path) -> Result<libloading::Library, libloading::Error> {
    // SAFETY: loading runs the library's initializers. It is one that the user installed or
    // named, and this is the worker's process, which is expendable.
    unsafe { unix::Library::open(Some(path), unix::RTLD_LAZY | unix::RTLD_GLOBAL) }.map(Into::into)
}

/// Keeps Ctrl-C from the command's process, so that the app can stop its worker in order.
pub fn shield_from_terminal(command: &mut Command) {
    command.process_group(0);
}

/// Has the command's process told to end when the thread that starts it does, however that ends.
pub fn end_with_this_thread(command: &mut Command) {
    // SAFETY: the closure runs between fork and exec, where `prctl` may. It takes no pointer.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM);
            Ok(())
        });
    }
}

/// A remote command stays in the terminal's process group, where it can ask for a passphrase, so
/// what it has started is found by descent.
pub fn kill_with_descendants(process: u32) {
    // SAFETY: the call takes no pointer.
    let send = |signal| unsafe { libc::kill(process.cast_signed(), signal) };
    // While it is stopped, it starts no more children and the numbers of its own stay theirs.
    send(libc::SIGSTOP);
    let parent_line = format!("\nPPid:\t{process}\n");
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        if let Some(other) = entry.file_name().to_str().and_then(|name| name.parse().ok())
            && let Ok(status) = fs::read_to_string(entry.path().join("status"))
            && status.contains(&parent_line)
        {
            kill_with_descendants(other);
        }
    }
    send(libc::SIGKILL);
}

/// Creates a file in memory that the command's process inherits, and that neither side can shorten.
pub fn share_memory_with(command: &mut Command) -> Option<File> {
    // This calls the kernel itself: the wheel's glibc 2.17 has no such function.
    let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
    let file = File::from(memfd_create("tensors", flags).ok()?);
    fcntl_add_seals(&file, SealFlags::SHRINK).ok()?;

    pass_descriptor(command, MEMORY_VARIABLE, file.try_clone().ok()?.into());
    Some(file)
}

/// Takes the file that [`share_memory_with`] gave this process.
pub fn inherited_memory() -> Option<File> {
    let file = take_descriptor(MEMORY_VARIABLE)?;
    fcntl_get_seals(&file).ok()?.contains(SealFlags::SHRINK).then_some(file)
}

/// Lets the command's process write to this process's standard error, besides its own.
pub fn share_stderr_with(command: &mut Command) -> io::Result<()> {
    pass_descriptor(command, STDERR_VARIABLE, io::stderr().as_fd().try_clone_to_owned()?);
    Ok(())
}

/// Takes the stream that [`share_stderr_with`] gave this process.
pub fn inherited_stderr() -> Option<File> {
    take_descriptor(STDERR_VARIABLE)
}

/// Has the command's process inherit a descriptor, and find its number in a variable.
fn pass_descriptor(command: &mut Command, variable: &str, descriptor: OwnedFd) {
    command.env(variable, descriptor.as_raw_fd().to_string());
    // SAFETY: the closure runs between fork and exec, where `fcntl` is allowed. It owns the
    // descriptor, which is therefore open.
    unsafe {
        command.pre_exec(move || {
            libc::fcntl(descriptor.as_raw_fd(), libc::F_SETFD, 0);
            Ok(())
        });
    }
}

/// Takes a descriptor that [`pass_descriptor`] passed. A second call returns `None`.
fn take_descriptor(variable: &str) -> Option<File> {
    let descriptor: RawFd = std::env::var(variable).ok()?.parse().ok()?;
    // SAFETY: `fcntl` accepts any number. Rust sets close-on-exec on all that it opens, so an open
    // descriptor without that flag was inherited and has no owner here. Setting it marks it as
    // taken.
    unsafe {
        if descriptor <= libc::STDERR_FILENO || libc::fcntl(descriptor, libc::F_GETFD) != 0 {
            return None;
        }
        libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
        Some(File::from_raw_fd(descriptor))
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

/// Makes a command that runs a line which the user typed.
pub fn shell(line: &str) -> Command {
    let sets_variable = line.split_whitespace().next().is_some_and(|word| word.contains('='));
    let unquoted: String = line.split(['\'', '"']).step_by(2).collect();
    let is_simple = !sets_variable
        && !unquoted.contains([';', '&', '|', '(', '\n'])
        && !line.starts_with("exec ");
    // Only this process hears of it if the app is killed, so a simple command replaces the shell.
    let script = if is_simple { format!("exec {line}") } else { line.to_owned() };
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(script);
    command
}

/// An exit status as a shell reports it: for a signal, 128 more than its number.
pub fn shell_status(status: ExitStatus) -> i32 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1)
}
