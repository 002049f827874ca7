//! The worker's side: `enginescope worker`.

use std::fs::File;
use std::io;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;

use super::parcel::among;
use super::protocol::{self, Reply, Request};
use super::shared::Shared;
use crate::backend::{self, Listener, Runner, Survey, os};
use crate::error::{Error, Result, catching_panics};
use crate::model::ModelFile;
use crate::tensor::Named;

/// How long work in hand may go on once the app has gone.
const GRACE: Duration = Duration::from_secs(2);

/// Answers requests until standard input closes.
pub fn serve() -> io::Result<()> {
    let mut out = os::claim_stdout()?;
    protocol::greet(&mut out)?;

    let memory = os::inherited_memory();
    let mut incoming = memory.as_ref().map(File::try_clone).transpose()?.map(Shared::new);
    let mut outgoing = memory.map(Shared::new);

    // Input is watched apart from the work, so that even a hung worker never outlives the app.
    let (sender, requests) = mpsc::channel();
    thread::spawn(move || {
        let mut input = io::stdin().lock();
        while protocol::receive::<Request>(&mut input, incoming.as_mut())
            .is_ok_and(|frame| sender.send(frame).is_ok())
        {}
        drop(sender);
        thread::sleep(GRACE);
        os::exit_at_once();
    });

    let out = Mutex::new(out);
    // If the app has gone, the reply proper finds that out.
    let listener = |event| _ = protocol::send(&mut *out.lock(), None, &Reply::Event(event), &[]);
    let mut runner = None;
    for (request, tensors) in requests {
        let answered = catching_panics(|| answer(&mut runner, request, tensors, &listener));
        let (reply, tensors) = answered.unwrap_or_else(|error| (Reply::Failed(error), Vec::new()));
        protocol::send(&mut *out.lock(), outgoing.as_mut(), &reply, &tensors)?;
    }
    Ok(())
}

fn answer(
    runner: &mut Option<Box<dyn Runner>>,
    request: Request,
    tensors: Vec<Named>,
    listener: Listener,
) -> Result<(Reply, Vec<Named>)> {
    let reply = match (request, runner) {
        (Request::Run { profile }, Some(runner)) => {
            return runner
                .run(&tensors, profile)
                .map(|(outputs, timings)| (Reply::Ran(timings), outputs));
        }
        (Request::Build { source, options, plan }, None) => {
            let options = options.absolute();
            let (built, tensor) =
                among(tensors, || backend::build(&source, &plan, &options, listener))?;
            return Ok((Reply::Built(built), vec![Named { name: "engine".into(), tensor }]));
        }
        (Request::Load { source, options, attempt }, runner @ None) => {
            let options = options.absolute();
            let (ready, loaded) =
                among(tensors, || backend::load(&source, &options, attempt, listener))?;
            *runner = Some(ready);
            Reply::Loaded(Box::new(loaded))
        }
        (Request::Time { profile, laps }, Some(runner)) => {
            Reply::Timed(runner.time(&tensors, profile, laps)?)
        }
        (Request::TimeLayers { profile }, Some(runner)) => {
            Reply::LayerTimes(runner.time_layers(&tensors, profile)?)
        }
        (Request::Layers, Some(runner)) => Reply::Layers(runner.layers()),
        (Request::Describe(source), _) => {
            Reply::Described(Box::new(ModelFile::read(&source)?.into_info()))
        }
        (Request::Survey(options), _) => Reply::Surveyed(Survey::take(&options.absolute())?),
        (Request::Probe(runtime), None) => Reply::Probed(runtime.probe()?),
        (request, _) => return Err(Error::internal(format!("{request:?} came out of turn"))),
    };
    Ok((reply, Vec::new()))
}
