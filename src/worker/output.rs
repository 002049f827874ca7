//! What a worker prints on its standard error. Its last lines go into the error if it dies.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};
use std::process::ChildStderr;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;
use tracing::debug;

const MAX_LINES: usize = 40;
const MAX_LINE_BYTES: u64 = 4096;

pub struct CapturedOutput {
    last_lines: Arc<Mutex<VecDeque<String>>>,
    reader: JoinHandle<()>,
}

impl CapturedOutput {
    /// Reads on a thread of its own, so that the worker never blocks on a full pipe.
    pub fn start(stderr: ChildStderr, pid: u32) -> Self {
        let last_lines = Arc::new(Mutex::new(VecDeque::new()));
        let kept = Arc::clone(&last_lines);
        let reader = thread::spawn(move || {
            let mut stderr = BufReader::new(stderr);
            while let Some(line) = read_line(&mut stderr) {
                debug!(pid, "The worker printed: {line}");
                let mut kept = kept.lock();
                if kept.len() == MAX_LINES {
                    kept.pop_front();
                }
                kept.push_back(line);
            }
        });
        Self { last_lines, reader }
    }

    pub fn has_ended(&self) -> bool {
        self.reader.is_finished()
    }

    pub fn last_lines(&self) -> Vec<String> {
        self.last_lines.lock().iter().cloned().collect()
    }
}

/// A very long line comes in pieces. Returns `None` at the end of the stream.
fn read_line(stream: &mut impl BufRead) -> Option<String> {
    let mut line = Vec::new();
    let length = stream.take(MAX_LINE_BYTES).read_until(b'\n', &mut line).ok()?;
    (length > 0).then(|| String::from_utf8_lossy(&line).trim_end().to_owned())
}
