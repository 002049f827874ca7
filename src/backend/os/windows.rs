//! The calls for Windows. `unix.rs` says what each is for.

use std::env;
use std::fs::File;
use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use libloading::os::windows;
use windows_sys::Win32::System::Console::{STD_OUTPUT_HANDLE, SetStdHandle};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, GetCurrentProcess, TerminateProcess,
};

/// TensorRT loads its builder's resources by bare names, which Windows looks for on the `PATH`.
pub fn search_for_dependencies_in(folders: &[PathBuf]) {
    let mut all = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    all.retain(|folder| !folders.contains(folder));
    if let Ok(joined) = env::join_paths(folders.iter().chain(&all)) {
        // SAFETY: on Windows, any thread may change the environment at any time.
        unsafe { env::set_var("PATH", joined) };
    }
}

pub fn open_library(path: &Path) -> Result<libloading::Library, libloading::Error> {
    // The flag has the library's own folder searched first, and needs an absolute path.
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    // SAFETY: loading runs the library's initializers. It is one that the user installed or
    // named, and this is the worker's process, which is expendable.
    unsafe { windows::Library::load_with_flags(&path, windows::LOAD_WITH_ALTERED_SEARCH_PATH) }
        .map(Into::into)
}

pub fn shield_from_terminal(command: &mut Command) {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP);
}

/// Windows has no such signal. A remote command ends when its input closes.
pub fn end_with_this_thread(_command: &mut Command) {}

pub fn kill_with_descendants(process: u32) {
    _ = Command::new("taskkill").args(["/T", "/F", "/PID", &process.to_string()]).output();
}

/// A file that one process has mapped cannot be sealed here, so tensors go through the pipe.
pub fn share_memory_with(_command: &mut Command) -> Option<File> {
    None
}

pub fn inherited_memory() -> Option<File> {
    None
}

/// A worker therefore writes no log.
pub fn share_stderr_with(_command: &mut Command) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn inherited_stderr() -> Option<File> {
    None
}

/// A C library takes its standard streams from the process as it loads, which is after this.
pub fn claim_stdout() -> io::Result<File> {
    let channel = io::stdout().as_handle().try_clone_to_owned()?;
    // SAFETY: standard error's handle is open for the life of the process.
    if unsafe { SetStdHandle(STD_OUTPUT_HANDLE, io::stderr().as_raw_handle()) } == 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(channel.into())
}

pub fn exit_at_once() -> ! {
    // SAFETY: a process may end itself from any thread at any time.
    unsafe { TerminateProcess(GetCurrentProcess(), 0) };
    std::process::abort()
}

pub fn shell(line: &str) -> Command {
    let mut command = Command::new("cmd");
    // With /S, only the outer quotes are taken off, and the line is otherwise run as it was typed.
    command.raw_arg(format!("/D /S /C \"{line}\""));
    command
}

pub fn shell_status(status: ExitStatus) -> i32 {
    status.code().unwrap_or(1)
}
