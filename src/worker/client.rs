//! The app's side: starting a worker, asking it things, and explaining its death.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Cancel;
use super::protocol::{self, Reply, Request};
use super::shared::Shared;
use crate::backend::{Event, os};
use crate::error::{Error, ErrorKind, Remedy, Result};
use crate::tensor::Named;

const LOG_LINES: usize = 40;
const LOG_LINE_BYTES: u64 = 4096;
/// How long a worker whose input has closed may take to go by itself.
const PATIENCE: Duration = Duration::from_secs(3);

/// How to start a worker.
#[derive(Clone, Debug, PartialEq)]
pub struct Launcher {
    /// enginescope itself. It is passed in, because under test the running program is the harness.
    pub program: PathBuf,
    /// A shell command that starts a worker elsewhere, to use instead.
    pub remote: Option<String>,
}

pub struct Worker {
    child: Arc<Mutex<Child>>,
    /// `None` once the worker is past use.
    pipes: Option<Pipes>,
    log: Arc<Mutex<VecDeque<String>>>,
    log_reader: JoinHandle<()>,
    remote: Option<String>,
    has_greeted: bool,
}

struct Pipes {
    to_worker: ChildStdin,
    from_worker: BufReader<ChildStdout>,
    shared: Option<Shared>,
}

impl Launcher {
    pub fn start(&self, cancel: &Cancel) -> Result<Worker> {
        let (mut command, shared) = match &self.remote {
            Some(line) => (os::shell(line), None),
            None => {
                let mut command = Command::new(&self.program);
                os::shield_from_terminal(command.arg("worker"));
                let shared = os::share_memory_with(&mut command).map(Shared::new);
                (command, shared)
            }
        };
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|error| {
            Error::new(
                ErrorKind::Worker,
                format!("Cannot start the worker, {}: {error}.", self.program.display()),
                "If enginescope was moved or updated while it ran, start it again.",
            )
        })?;
        let (Some(to_worker), Some(from_worker), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(Error::internal("a worker without pipes"));
        };
        let log = Arc::default();
        let mut worker = Worker {
            child: Arc::new(Mutex::new(child)),
            pipes: Some(Pipes { to_worker, from_worker: BufReader::new(from_worker), shared }),
            log_reader: keep_last_lines(errors, Arc::clone(&log)),
            log,
            remote: self.remote.clone(),
            has_greeted: false,
        };
        match worker.talk(cancel, |pipes| protocol::await_greeting(&mut pipes.from_worker))? {
            version if version == protocol::VERSION => {
                worker.has_greeted = true;
                Ok(worker)
            }
            version => Err(Error::new(
                ErrorKind::Worker,
                format!("The worker is enginescope {version}, but this is {}.", protocol::VERSION),
                "Use the same version at both ends.",
            )),
        }
    }
}

impl Worker {
    pub fn is_usable(&self) -> bool {
        self.pipes.is_some()
    }

    pub(super) fn is_remote(&self) -> bool {
        self.remote.is_some()
    }

    pub(super) fn ask(
        &mut self,
        request: &Request,
        tensors: &[Named],
        cancel: &Cancel,
        mut listener: impl FnMut(Event),
    ) -> Result<(Reply, Vec<Named>)> {
        let exchange = |pipes: &mut Pipes| {
            protocol::send(&mut pipes.to_worker, pipes.shared.as_mut(), request, tensors)?;
            loop {
                match protocol::receive(&mut pipes.from_worker, pipes.shared.as_mut())? {
                    (Reply::Event(event), _) => listener(event),
                    answer => return Ok(answer),
                }
            }
        };
        match self.talk(cancel, exchange)? {
            (Reply::Failed(error), _) => {
                self.pipes.take_if(|_| error.remedies.contains(&Remedy::FreshWorker));
                Err(error)
            }
            answer => Ok(answer),
        }
    }

    /// After any failure here the two ends may be out of step, so the worker is given up.
    fn talk<T>(
        &mut self,
        cancel: &Cancel,
        talk: impl FnOnce(&mut Pipes) -> io::Result<T>,
    ) -> Result<T> {
        cancel.check()?;
        let mut pipes =
            self.pipes.take().ok_or_else(|| Error::internal("a dead worker was asked"))?;
        match cancel.guarding(&self.child, || talk(&mut pipes))? {
            Ok(answer) => {
                self.pipes = Some(pipes);
                Ok(answer)
            }
            Err(error) => {
                drop(pipes);
                Err(self.obituary(&error))
            }
        }
    }

    pub(super) fn retire(&mut self) {
        self.pipes = None;
    }

    pub(super) fn out_of_turn(&mut self, reply: &Reply) -> Error {
        self.retire();
        Error::internal(format!("the worker answered out of turn with {reply:?}"))
    }

    fn obituary(&self, error: &io::Error) -> Error {
        let status = reap(&self.child);
        wait_until(|| self.log_reader.is_finished());
        let ending = status.map_or("it stopped answering".to_owned(), |status| status.to_string());
        let retry = "Retry. If it repeats, read its log, and check that there is memory to spare.";
        let error = match &self.remote {
            _ if error.kind() == io::ErrorKind::InvalidData => Error::new(ErrorKind::Worker, format!("The worker sent nonsense: {error}."), retry),
            None => Error::new(ErrorKind::Worker, format!("The worker that runs the model has stopped ({ending})."), retry),
            Some(command) if self.has_greeted => Error::new(ErrorKind::Worker,
                format!("The connection to the worker was lost: `{command}` has ended ({ending})."),
                "Reconnect. If it repeats, read its log: the worker may have crashed.",
            )
            .with_remedy(Remedy::Reconnect),
            Some(command) => Error::new(ErrorKind::Worker,
                format!("No worker answered: `{command}` has ended ({ending})."),
                "Try that command in a terminal. It must need no password, and print \"enginescope worker\" and a version.",
            )
            .with_remedy(Remedy::Connect),
        };
        error.with_log(self.log.lock().iter().cloned().collect())
    }
}

impl Drop for Worker {
    /// The worker goes when its input closes. The window's thread must not wait for that.
    fn drop(&mut self) {
        self.pipes = None;
        let child = Arc::clone(&self.child);
        thread::spawn(move || reap(&child));
    }
}

/// Waits a little for the process to end, then kills it. `None` if it had to be killed.
fn reap(child: &Mutex<Child>) -> Option<ExitStatus> {
    wait_until(|| !matches!(child.lock().try_wait(), Ok(None)));
    let mut child = child.lock();
    let status = child.try_wait().ok().flatten();
    if status.is_none() {
        _ = child.kill().and_then(|()| child.wait());
    }
    status
}

fn wait_until(is_done: impl Fn() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !is_done() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(1));
    }
}

fn keep_last_lines(errors: ChildStderr, log: Arc<Mutex<VecDeque<String>>>) -> JoinHandle<()> {
    thread::spawn(move || {
        let (mut errors, mut line) = (BufReader::new(errors), Vec::new());
        while errors
            .by_ref()
            .take(LOG_LINE_BYTES)
            .read_until(b'\n', &mut line)
            .is_ok_and(|read| read > 0)
        {
            let mut log = log.lock();
            if log.len() == LOG_LINES {
                log.pop_front();
            }
            log.push_back(String::from_utf8_lossy(&line).trim_end().to_owned());
            line.clear();
        }
    })
}
