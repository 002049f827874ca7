//! Starting ffmpeg, and what it says when it fails.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::error::{Error, ErrorKind, Result};

const MOST_LOG_BYTES: u64 = 4096;

/// A run of ffmpeg on one video. It ends when this is dropped.
pub struct Ffmpeg {
    path: PathBuf,
    child: Child,
    pub output: BufReader<ChildStdout>,
    /// A file, since a pipe that nobody reads would stop it once that is full.
    log: File,
}

impl Ffmpeg {
    /// `before` and `after` are the options for the input and for the output.
    pub fn start(path: &Path, before: &[&str], after: &[&str]) -> Result<Self> {
        File::open(path).map_err(|error| Error::unreadable(path, &error))?;
        // Whatever its name or content, the file may lead ffmpeg only to files, never to a network.
        let mut input = OsString::from("file:");
        input.push(path);
        let log = tempfile::tempfile().map_err(Error::internal)?;
        let mut command = Command::new("ffmpeg");
        command.args(["-nostdin", "-v", "error", "-protocol_whitelist", "file"]).args(before);
        command.arg("-i").arg(input).args(["-map", "0:V:0"]).args(after).arg("pipe:1");
        command.stdin(Stdio::null()).stdout(Stdio::piped());
        command.stderr(log.try_clone().map_err(Error::internal)?);
        let mut child = command.spawn().map_err(|error| not_started(path, &error))?;
        let output = child.stdout.take().ok_or_else(|| Error::internal("ffmpeg has no output"))?;
        Ok(Self { path: path.to_owned(), child, output: BufReader::new(output), log })
    }

    /// The error for an output that has ended too soon. `what` is missing, such as `frame 12`.
    pub fn failure(mut self, what: &str) -> Error {
        let mut bytes = Vec::new();
        _ = self
            .log
            .rewind()
            .and_then(|()| (&self.log).take(MOST_LOG_BYTES).read_to_end(&mut bytes));
        let log = String::from_utf8_lossy(&bytes).lines().map(str::to_owned).collect();
        let cause = format!("ffmpeg cannot read {what} of {}.", self.path.display());
        let next_step = "Check that the file is complete, and that a video player shows it.";
        Error::new(ErrorKind::Format, cause, next_step).with_log(log)
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn not_started(path: &Path, error: &io::Error) -> Error {
    let why = match error.kind() {
        io::ErrorKind::NotFound => "is not on the PATH".to_owned(),
        _ => format!("does not start: {error}"),
    };
    Error::new(
        ErrorKind::Runtime,
        format!("{} is a video, and those are read by ffmpeg, which {why}.", path.display()),
        "Install it, as with `sudo apt install ffmpeg`, or give the frames as pictures.",
    )
}
