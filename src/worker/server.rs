//! The worker's side: `enginescope worker`.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use tracing::{debug, error_span, info, warn};

use super::model_transfer::with_received_files;
use super::protocol::{self, Reply, Request};
use super::shared_memory::SharedMemory;
use crate::backend::{self, Evaluator, JpegJob, Listener, Loaded, Nvjpeg, Runner, Survey, os};
use crate::error::{Error, Result, catching_panics};
use crate::model::ModelFile;
use crate::tensor::Named;
use crate::util::{text, timed};

/// A request that is being worked on may go on for this long after the app has gone.
const GRACE_PERIOD: Duration = Duration::from_secs(2);

/// Answers requests until standard input closes.
pub fn serve() -> io::Result<()> {
    // The span has the highest level, so that it marks the worker's lines at every level.
    let _span = error_span!("worker", pid = std::process::id()).entered();
    let mut out = os::claim_stdout()?;
    protocol::greet(&mut out)?;
    debug!("The worker is ready");

    let file = os::inherited_memory();
    let requests = receive_requests(file.as_ref().map(File::try_clone).transpose()?);
    let mut memory = file.map(SharedMemory::new);
    let out = Mutex::new(out);
    // A failure to send an event is ignored, because sending the reply will fail too.
    let listener = |event| _ = protocol::send(&mut *out.lock(), None, &Reply::Event(event), &[]);
    let mut state = State::default();
    for (request, tensors) in requests {
        let result = catching_panics(|| answer(&mut state, request, tensors, &listener));
        let (reply, tensors) = result.unwrap_or_else(|error| {
            warn!(kind = ?error.kind, "The request failed: {}", error.cause);
            (Reply::Failed(error), Vec::new())
        });
        protocol::send(&mut *out.lock(), memory.as_mut(), &reply, &tensors)?;
    }
    debug!("The worker exits, because its input has closed");
    Ok(())
}

/// Reads standard input on a thread of its own, so that even a hung worker never outlives the app.
fn receive_requests(shared_file: Option<File>) -> Receiver<(Request, Vec<Named>)> {
    let (sender, requests) = mpsc::channel();
    thread::spawn(move || {
        let mut memory = shared_file.map(SharedMemory::new);
        let mut input = io::stdin().lock();
        while let Ok(frame) = protocol::receive(&mut input, memory.as_mut()) {
            if sender.send(frame).is_err() {
                break;
            }
        }
        drop(sender);
        thread::sleep(GRACE_PERIOD);
        os::exit_at_once();
    });
    requests
}

/// Each part is loaded by the first request that needs it.
#[derive(Default)]
struct State {
    nvjpeg: Option<Nvjpeg>,
    runner: Option<Box<dyn Runner>>,
    evaluator: Option<Evaluator>,
}

fn answer(
    State { nvjpeg, runner, evaluator }: &mut State,
    request: Request,
    tensors: Vec<Named>,
    listener: Listener,
) -> Result<(Reply, Vec<Named>)> {
    let mut reply_tensors = Vec::new();
    let reply = match (request, runner) {
        (Request::Load { source, options, attempt }, runner @ None) => {
            let options = options.absolute();
            debug!(attempt, ?options, "Loading {source}");
            let load = || backend::load(&source, &options, attempt, listener);
            let (result, time) = timed(|| with_received_files(tensors, load));
            let (new_runner, loaded) = result?;
            let Loaded { runtime, device, .. } = &loaded;
            info!(?time, "Loaded {source} with {runtime} on {device}");
            *runner = Some(new_runner);
            Reply::Loaded(Box::new(loaded))
        }
        (Request::Run { profile }, Some(runner)) => {
            debug!(profile, inputs = %shapes(&tensors), "Running");
            let (outputs, timings) = runner.run(&tensors, profile)?;
            debug!(outputs = %shapes(&outputs), time = ?timings.sum(), "Ran");
            reply_tensors = outputs;
            Reply::Ran(timings)
        }
        (Request::RunKept { profile, input }, Some(runner)) => {
            let (values, others) =
                tensors.split_last().ok_or_else(|| Error::internal("no values"))?;
            let run = |nvjpeg: &Nvjpeg| {
                nvjpeg.run(&mut **runner, &input, &values.tensor, others, profile)
            };
            match nvjpeg.as_ref().map_or(Ok(None), run)? {
                Some((outputs, timings)) => {
                    debug!(
                        profile,
                        outputs = %shapes(&outputs),
                        "Ran on pixels that were on the GPU"
                    );
                    reply_tensors = outputs;
                    Reply::Ran(timings)
                }
                None => Reply::NotKept,
            }
        }
        (Request::FitJpegs { options, resamplings, paths }, _) => {
            let nvjpeg = match nvjpeg {
                Some(nvjpeg) => nvjpeg,
                None => nvjpeg.insert(Nvjpeg::open(&options.absolute())?),
            };
            let pictures = tensors.as_chunks().0.iter().zip(&resamplings).zip(&paths);
            let jobs = pictures.map(|(([file, taps], resampling), path)| JpegJob {
                bytes: file.tensor.bytes(),
                path: path.as_deref().map(Path::new),
                taps: &taps.tensor,
                resampling,
            });
            let (fitted, time) = timed(|| nvjpeg.fit(&Vec::from_iter(jobs)));
            debug!(pictures = resamplings.len(), ?time, "Decoded with nvJPEG");
            let mut tickets = Vec::new();
            for picture in fitted? {
                let (ticket, pixels) = picture.unzip();
                tickets.push(ticket);
                reply_tensors.extend(pixels.map(|tensor| Named { name: String::new(), tensor }));
            }
            Reply::Fitted(tickets)
        }
        (Request::Time { profile, repetition }, Some(runner)) => {
            debug!(profile, inputs = %shapes(&tensors), "Timing runs");
            Reply::Timed(runner.time(&tensors, profile, repetition)?)
        }
        (Request::TimeLayers { profile }, Some(runner)) => {
            debug!(profile, inputs = %shapes(&tensors), "Timing layers");
            Reply::LayerTimes(runner.time_layers(&tensors, profile)?)
        }
        (Request::Layers, Some(runner)) => Reply::Layers(runner.layers()),
        (Request::Evaluate { options, outputs }, None) => {
            let evaluator = match evaluator {
                Some(evaluator) => evaluator,
                None => evaluator.insert(Evaluator::new(&options.absolute())?),
            };
            let (model, inputs) =
                tensors.split_last().ok_or_else(|| Error::internal("no model"))?;
            reply_tensors = evaluator.evaluate(model.tensor.bytes(), inputs, &outputs)?;
            Reply::Evaluated(evaluator.runtime.clone())
        }
        (Request::Describe(source), _) => {
            Reply::Described(Box::new(ModelFile::read(&source)?.into_info()))
        }
        (Request::Build { source, options, plan }, None) => {
            let options = options.absolute();
            debug!(?plan, ?options, "Building {source}");
            let build = || backend::build(&source, &plan, &options, listener);
            let (built, engine) = with_received_files(tensors, build)?;
            reply_tensors.push(Named { name: "engine".into(), tensor: engine });
            Reply::Built(built)
        }
        (Request::Survey(options), _) => Reply::Surveyed(Survey::take(&options.absolute())?),
        (Request::Probe(runtime), None) => Reply::Probed(runtime.probe()?),
        (request, _) => return Err(Error::internal(format!("the unexpected request {request:?}"))),
    };
    Ok((reply, reply_tensors))
}

/// Returns a list such as `[image: float32 1×3×224×224]`.
fn shapes(tensors: &[Named]) -> String {
    let each = tensors.iter().map(|Named { name, tensor }| format!("{name}: {tensor:?}"));
    format!("[{}]", text::joined(each, ", "))
}
