//! The worker's side: `enginescope worker`.

use std::io;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::os;
use super::protocol::{self, Reply, Request};
use crate::backend::{self, Runner};
use crate::error::{Error, Result, catching_panics};
use crate::tensor::Named;

/// How long work in hand may go on once the app has gone.
const GRACE: Duration = Duration::from_secs(2);

/// Answers requests until standard input closes.
pub fn serve() -> io::Result<()> {
    let mut out = os::claim_stdout()?;
    protocol::greet(&mut out)?;

    // Input is watched apart from the work, so that even a hung worker never outlives the app.
    let (sender, requests) = mpsc::channel();
    thread::spawn(move || {
        let mut input = io::stdin().lock();
        while protocol::receive::<Request>(&mut input).is_ok_and(|frame| sender.send(frame).is_ok())
        {
        }
        drop(sender);
        thread::sleep(GRACE);
        os::exit_at_once();
    });

    let mut runner = None;
    for (request, tensors) in requests {
        let answered = catching_panics(|| answer(&mut runner, request, &tensors));
        let (reply, tensors) = answered.unwrap_or_else(|error| (Reply::Failed(error), Vec::new()));
        protocol::send(&mut out, &reply, &tensors)?;
    }
    Ok(())
}

fn answer(
    runner: &mut Option<Box<dyn Runner>>,
    request: Request,
    tensors: &[Named],
) -> Result<(Reply, Vec<Named>)> {
    match (request, runner) {
        (Request::Load { source, options }, runner @ None) => {
            let (loaded_runner, loaded) = backend::load(&source, &options)?;
            *runner = Some(loaded_runner);
            Ok((Reply::Loaded(Box::new(loaded)), Vec::new()))
        }
        (Request::Run { profile }, Some(runner)) => {
            runner.run(tensors, profile).map(|(outputs, timings)| (Reply::Ran(timings), outputs))
        }
        (request, _) => Err(Error::internal(format!("{request:?} came out of turn"))),
    }
}
