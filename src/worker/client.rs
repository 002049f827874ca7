//! The app's side: starting a worker, sending it requests, and explaining why it stopped.

use std::io::{self, BufReader};
use std::path::PathBuf;
use std::process::{ChildStdin, ChildStdout, Command};
use std::sync::Arc;
use std::thread;

use tracing::{debug, warn};

use super::Cancel;
use super::process::Process;
use super::protocol::{self, Reply, Request};
use super::shared_memory::SharedMemory;
use crate::backend::{Event, os};
use crate::error::{Error, ErrorKind, Remedy, Result};
use crate::log;
use crate::tensor::Named;

/// Says how to start a worker.
#[derive(Clone, Debug, PartialEq)]
pub struct Launcher {
    /// The path of enginescope. It is passed in, because in a test the running program is another.
    pub program: PathBuf,
    /// A shell command that starts a worker elsewhere, and is used instead of `program`.
    pub remote: Option<String>,
}

pub struct Worker {
    process: Arc<Process>,
    /// This is `None` once the worker can no longer be used.
    connection: Option<Connection>,
    remote: Option<String>,
    has_greeted: bool,
}

struct Connection {
    to_worker: ChildStdin,
    from_worker: BufReader<ChildStdout>,
    memory: Option<SharedMemory>,
}

impl Launcher {
    pub fn start(&self, cancel: &Cancel) -> Result<Worker> {
        let mut worker = self.spawn()?;
        let greet =
            |connection: &mut Connection| protocol::await_greeting(&mut connection.from_worker);
        let version = worker.communicate(cancel, "answer", greet)?;
        if version != protocol::VERSION {
            return Err(Error::new(
                ErrorKind::Worker,
                format!("The worker is enginescope {version}, but this is {}.", protocol::VERSION),
                "Use the same version at both ends.",
            ));
        }
        worker.has_greeted = true;
        Ok(worker)
    }

    fn spawn(&self) -> Result<Worker> {
        let (command, memory) = self.command();
        let started = Process::start(command, self.remote.is_some());
        let (process, to_worker, from_worker) = started.map_err(|error| {
            Error::new(
                ErrorKind::Worker,
                format!("Cannot start the worker, {}: {error}.", self.program.display()),
                "If enginescope was moved or updated while it ran, start it again.",
            )
        })?;
        // A remote command is left out of the log, because it may hold a secret.
        debug!(
            pid = process.id,
            remote = self.remote.is_some(),
            shared_memory = memory.is_some(),
            "Started a worker"
        );

        let from_worker = BufReader::new(from_worker);
        Ok(Worker {
            process: Arc::new(process),
            connection: Some(Connection { to_worker, from_worker, memory }),
            remote: self.remote.clone(),
            has_greeted: false,
        })
    }

    /// Also returns the memory that the command's process will share, if it is a local worker.
    fn command(&self) -> (Command, Option<SharedMemory>) {
        if let Some(line) = &self.remote {
            let mut command = os::shell(line);
            log::withhold_from(&mut command);
            return (command, None);
        }
        let mut command = Command::new(&self.program);
        command.arg("worker");
        os::shield_from_terminal(&mut command);
        log::share_with(&mut command);
        let memory = os::share_memory_with(&mut command).map(SharedMemory::new);
        (command, memory)
    }
}

impl Worker {
    pub fn is_usable(&self) -> bool {
        self.connection.is_some()
    }

    pub(super) fn is_remote(&self) -> bool {
        self.remote.is_some()
    }

    /// Sends a request and waits for its reply. `listener` gets the events that come before that.
    pub(super) fn request(
        &mut self,
        request: &Request,
        tensors: &[Named],
        cancel: &Cancel,
        mut listener: impl FnMut(Event),
    ) -> Result<(Reply, Vec<Named>)> {
        let exchange = |Connection { to_worker, from_worker, memory }: &mut Connection| {
            protocol::send(to_worker, memory.as_mut(), request, tensors)?;
            loop {
                match protocol::receive(from_worker, memory.as_mut())? {
                    (Reply::Event(event), _) => listener(event),
                    answer => return Ok(answer),
                }
            }
        };
        match self.communicate(cancel, request.task(), exchange)? {
            (Reply::Failed(error), _) => {
                if error.remedies.contains(&Remedy::FreshWorker) {
                    self.disconnect();
                }
                Err(error)
            }
            answer => Ok(answer),
        }
    }

    /// After any failure here the two ends may be out of step, so the connection is closed.
    fn communicate<T>(
        &mut self,
        cancel: &Cancel,
        task: &'static str,
        exchange: impl FnOnce(&mut Connection) -> io::Result<T>,
    ) -> Result<T> {
        cancel.check()?;
        let Some(mut connection) = self.connection.take() else {
            return Err(Error::internal("a request to a worker that has stopped"));
        };
        match cancel.guarding(&self.process, task, || exchange(&mut connection))? {
            Ok(answer) => {
                self.connection = Some(connection);
                Ok(answer)
            }
            Err(error) => {
                drop(connection);
                Err(self.connection_error(&error))
            }
        }
    }

    /// Closes the worker's input, which makes it exit.
    pub(super) fn disconnect(&mut self) {
        self.connection = None;
    }

    pub(super) fn unexpected_reply(&mut self, reply: &Reply) -> Error {
        self.disconnect();
        Error::internal(format!("the worker gave the unexpected reply {reply:?}"))
    }

    /// Waits for the worker to exit, and explains the failure with its status and last output.
    fn connection_error(&self, error: &io::Error) -> Error {
        let status = match self.process.wait_or_kill() {
            Some(status) => status.to_string(),
            None => "it stopped answering".to_owned(),
        };
        warn!(pid = self.process.id, "Lost the worker ({status}): {error}");
        self.describe_failure(error, &status).with_log(self.process.final_output())
    }

    fn describe_failure(&self, error: &io::Error, status: &str) -> Error {
        const RETRY: &str =
            "Retry. If it repeats, read its log, and check that there is memory to spare.";

        if error.kind() == io::ErrorKind::InvalidData {
            let cause = format!("The worker sent an invalid message: {error}.");
            return Error::new(ErrorKind::Worker, cause, RETRY);
        }
        let Some(command) = &self.remote else {
            let cause = format!("The worker that runs the model has stopped ({status}).");
            return Error::new(ErrorKind::Worker, cause, RETRY);
        };
        if self.has_greeted {
            Error::new(
                ErrorKind::Worker,
                format!("The connection to the worker was lost: `{command}` has ended ({status})."),
                "Reconnect. If it repeats, read its log: the worker may have crashed.",
            )
            .with_remedy(Remedy::Reconnect)
        } else {
            Error::new(
                ErrorKind::Worker,
                format!("No worker answered: `{command}` has ended ({status})."),
                "Try that command in a terminal. It must need no password, and print \
                 \"enginescope worker\" and a version.",
            )
            .with_remedy(Remedy::Connect)
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.disconnect();
        let process = Arc::clone(&self.process);
        // The window's thread must not wait for the exit. If no thread can be started, the worker
        // still exits, and only its status is never collected.
        _ = thread::Builder::new().spawn(move || {
            let pid = process.id;
            match process.wait_or_kill() {
                Some(status) => debug!(pid, "The worker has exited ({status})"),
                None => warn!(pid, "The worker did not exit in time, and was killed"),
            }
        });
    }
}
