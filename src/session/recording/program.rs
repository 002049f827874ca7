//! Running the user's program with the recorder preloaded.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::Duration;

use super::{Recording, spool};
use crate::backend::{os, tensorrt_releases};
use crate::error::{Error, ErrorKind, Result};
use crate::preprocess::RecipeEdits;
use crate::worker::Cancel;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/recorder.so"));
const PYTHON_HOOK: &str = include_str!("../../../recorder/sitecustomize.py");
/// The tensors of all runs together.
pub const MOST_BYTES: usize = 512 << 20;
const POLL: Duration = Duration::from_millis(20);

pub struct Program {
    /// Its standard streams and its folder are left as they are set here.
    pub command: Command,
    /// The command as a shell would take it.
    pub line: String,
    pub most_runs: usize,
    /// The picture that it feeds, if that is not to be found among the files that it opens.
    pub picture: Option<PathBuf>,
    pub recipe: RecipeEdits,
}

impl Program {
    pub const USUAL_RUNS: usize = 16;

    /// Waits for the program to end. `stop` ends it early, and what was seen until then is kept.
    pub fn record(mut self, stop: &Cancel, cancel: &Cancel) -> Result<Recording> {
        if LIBRARY.is_empty() {
            let next_step = "Save the input in your program, and give that to `explain`.";
            return Err(Error::new(
                ErrorKind::Runtime,
                "Recording works only on Linux.",
                next_step,
            ));
        }
        let folder = tempfile::Builder::new().prefix("enginescope-").tempdir();
        let folder = folder.and_then(|own| Ok((own.path().canonicalize()?, own)));
        let (spool, _folder) = folder.map_err(|error| no_spool(&error.to_string()))?;
        self.prepare(&spool)?;

        let mut child = self.command.spawn().map_err(|error| {
            let name = self.command.get_program().display();
            Error::new(
                ErrorKind::Io,
                format!("Cannot start {name}: {error}."),
                "Check that the command runs in a terminal.",
            )
        })?;
        let status = loop {
            if let Some(status) = child.try_wait().map_err(Error::internal)? {
                break status;
            }
            if stop.check().and(cancel.check()).is_err() {
                os::kill_with_descendants(child.id());
            }
            thread::sleep(POLL);
        };
        let recording = Recording {
            command: self.line,
            status: os::shell_status(status),
            recipe: self.recipe,
            ..Recording::default()
        };
        recording.collect(&spool, spool::read(&spool)?, self.picture, cancel)
    }

    fn prepare(&mut self, spool: &Path) -> Result<()> {
        if spool.to_string_lossy().contains([' ', ':']) {
            return Err(no_spool("the loader cannot take a path with a space or a colon"));
        }
        let limits = format!("{} {MOST_BYTES}", self.most_runs);
        let releases = tensorrt_releases();
        let contents = [
            ("recorder.so", LIBRARY),
            ("sitecustomize.py", PYTHON_HOOK.as_bytes()),
            ("releases", releases.as_bytes()),
            ("limits", limits.as_bytes()),
            ("events", b""),
        ];
        for (name, bytes) in contents {
            fs::write(spool.join(name), bytes).map_err(|error| no_spool(&error.to_string()))?;
        }
        let before = |variable| std::env::var_os(variable).filter(|own| !own.is_empty());
        let joined = |parts: [Option<OsString>; 2]| {
            Vec::from_iter(parts.into_iter().flatten()).join(":".as_ref())
        };
        // A library that the user preloads, such as a sanitizer's, may need to come first.
        self.command.env(
            "LD_PRELOAD",
            joined([before("LD_PRELOAD"), Some(spool.join("recorder.so").into())]),
        );
        self.command.env("PYTHONPATH", joined([Some(spool.into()), before("PYTHONPATH")]));
        self.command.env("ENGINESCOPE_SPOOL", spool);
        Ok(())
    }
}

fn no_spool(why: &str) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("Cannot make a folder to record into: {why}."),
        "Set TMPDIR to another folder.",
    )
}
