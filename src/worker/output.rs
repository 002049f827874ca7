//! What a worker prints on its standard error. Its last lines are shown if it dies or is slow.

use std::collections::VecDeque;
use std::io::{BufReader, Read};
use std::process::ChildStderr;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;
use tracing::debug;

const MAX_LINES: usize = 40;
/// A longer line comes in pieces.
const MAX_LINE_BYTES: usize = 4096;

pub struct CapturedOutput {
    tail: Arc<Mutex<Tail>>,
    reader: JoinHandle<()>,
}

#[derive(Default)]
struct Tail {
    lines: VecDeque<String>,
    /// A prompt has no line end, and must show all the same.
    unfinished: Vec<u8>,
}

impl CapturedOutput {
    /// Reads on a thread of its own, so that the worker never blocks on a full pipe.
    pub fn start(stderr: ChildStderr, pid: u32) -> Self {
        let tail = Arc::<Mutex<Tail>>::default();
        let shared = Arc::clone(&tail);
        let reader = thread::spawn(move || {
            for byte in BufReader::new(stderr).bytes().map_while(Result::ok) {
                let mut tail = shared.lock();
                tail.unfinished.push(byte);
                if byte == b'\n' || tail.unfinished.len() == MAX_LINE_BYTES {
                    let line = as_line(&std::mem::take(&mut tail.unfinished));
                    debug!(pid, "The worker printed: {line}");
                    if tail.lines.len() == MAX_LINES {
                        tail.lines.pop_front();
                    }
                    tail.lines.push_back(line);
                }
            }
        });
        Self { tail, reader }
    }

    pub fn has_ended(&self) -> bool {
        self.reader.is_finished()
    }

    pub fn last_lines(&self) -> Vec<String> {
        let Tail { lines, unfinished } = &*self.tail.lock();
        let last = (!unfinished.is_empty()).then(|| as_line(unfinished));
        lines.iter().cloned().chain(last).collect()
    }
}

fn as_line(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end().to_owned()
}
