//! A worker's process, or the command that reaches a remote one. Neither outlives the app.

use std::io;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::output::CapturedOutput;
use crate::backend::os;

/// A worker whose input has closed gets this long to exit by itself.
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Process {
    pub id: u32,
    pub is_remote: bool,
    pub output: CapturedOutput,
    child: Mutex<Child>,
    /// Dropping this ends the thread that started the process.
    _parent_thread: mpsc::Sender<()>,
}

impl Process {
    pub fn start(
        mut command: Command,
        is_remote: bool,
    ) -> io::Result<(Self, ChildStdin, ChildStdout)> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // A worker exits when its input closes, but a command such as `ssh` may not be reading it.
        if is_remote {
            os::end_with_this_thread(&mut command);
        }
        // The calling thread may end long before the process should, so another starts it.
        let (report, started) = mpsc::channel();
        let (parent_thread, dropped) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            _ = report.send(command.spawn());
            drop(command);
            _ = dropped.recv();
        })?;
        let mut child = started.recv().map_err(io::Error::other)??;

        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let id = child.id();
        let output = CapturedOutput::start(stderr, id);
        let child = Mutex::new(child);
        Ok((Self { id, is_remote, output, child, _parent_thread: parent_thread }, stdin, stdout))
    }

    /// Kills whatever it has started too, as a shell does for a compound command.
    pub fn kill(&self) {
        let mut child = self.child.lock();
        // The number of a process that has been waited for may be another's by now.
        if matches!(child.try_wait(), Ok(None)) {
            os::kill_with_descendants(self.id);
            // On Windows that takes another program, which may be missing.
            _ = child.kill();
        }
    }

    /// Waits a little for the process to exit. Returns `None` if it had to be killed instead.
    pub fn wait_or_kill(&self) -> Option<ExitStatus> {
        wait_until(|| !matches!(self.child.lock().try_wait(), Ok(None)));
        let status = self.child.lock().try_wait().ok().flatten();
        if status.is_none() {
            self.kill();
            _ = self.child.lock().wait();
        }
        status
    }

    /// Waits a little for the process to stop printing, and returns its last lines.
    pub fn final_output(&self) -> Vec<String> {
        wait_until(|| self.output.has_ended());
        self.output.last_lines()
    }
}

fn wait_until(is_done: impl Fn() -> bool) {
    let deadline = Instant::now() + EXIT_TIMEOUT;
    while !is_done() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(1));
    }
}
