use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use super::flags::{self, BatchFlags, HostFlags, RecipeFlags};
use super::output::{self, Failure, Status};
use super::progress;
use crate::error::Result;
use crate::model::ModelSource;
use crate::preprocess::PictureSource;
use crate::session::Setup;
use crate::session::speed::{Speed, Spread, Stopwatch, Timings};
use crate::util::text;

const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const BINS: usize = 24;
const LAYERS_LISTED: usize = 10;

#[derive(clap::Args)]
pub struct Bench {
    /// A TensorRT engine, an ONNX file, or sample:classes, sample:mask or sample:image
    model: ModelSource,
    /// The picture to feed it [default: a sample photo]
    picture: Option<PathBuf>,
    /// Another model to time in the same way
    #[arg(long, value_name = "MODEL")]
    against: Option<ModelSource>,
    /// Timed runs [default: 300, or as many as fit in 3 seconds]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    runs: Option<u32>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    recipe: RecipeFlags,
    #[command(flatten)]
    batch: BatchFlags,
    #[command(flatten)]
    host: HostFlags,
}

impl Bench {
    pub fn execute(self) -> Result<Status, Failure> {
        let choices = self.batch.added_to(self.recipe.choices()?);
        let host = self.host.host()?.for_timing();
        let cancel = progress::interruptible();
        let picture = self
            .picture
            .as_deref()
            .map_or_else(|| PictureSource::usual_for(&self.model), PictureSource::named);
        let measure = |source: &ModelSource| -> Result<Speed> {
            let spinner = progress::spinner(format!("Loading {}", source.name()));
            let setup = Setup::new(&flags::open(&host, source, &cancel)?, &choices)?;
            flags::note_unused(&[&setup.preprocessor.recipe]);
            let runs = self.runs.map(|runs| runs as usize);
            Stopwatch { setup: &setup, picture: &picture, runs, cancel: &cancel }
                .run(|news| progress::follow(&spinner, news))
        };
        let speed = measure(&self.model)?;
        let other = self.against.as_ref().map(measure).transpose()?;

        if self.json {
            let mut json = to_json(&speed);
            json["against"] = other.as_ref().map(to_json).into();
            output::print_json(&json)?;
        } else {
            output::print(&to_text(&speed, &picture))?;
            if let Some(other) = &other {
                output::print(&format!(
                    "\n{}\n\n{}",
                    to_text(other, &picture),
                    speed.beside(other)
                ))?;
            }
        }
        Ok(Status::Done)
    }
}

fn to_json(speed: &Speed) -> Value {
    let ms = |time: Duration| time.as_nanos() as f64 / 1e6;
    let timings = |Timings(stages): &Timings| -> Value {
        let percentiles = |spread: &Spread| {
            Value::from_iter(
                Spread::PERCENTILES.map(|(name, percent)| (name, ms(spread.percentile(percent)))),
            )
        };
        stages.iter().map(|(stage, spread)| (*stage, percentiles(spread))).collect()
    };
    let graph = speed.graph.as_ref().map(Result::as_ref);
    let batches = speed
        .batches
        .iter()
        .map(|at| json!({"batch": at.batch, "ms": ms(at.time), "per_second": at.per_second()}));
    let layers = speed.layers.iter().map(|layer| json!({"name": layer.name, "ms": ms(layer.mean)}));
    let stages = speed.stages.iter().map(|(stage, time)| (stage_key(stage), ms(*time)));
    json!({
        "model": speed.name,
        "runs_on": speed.runs_on,
        "input_shape": speed.shape,
        "batch": speed.batch,
        "profile": speed.profile,
        "runs": speed.plain.total().times().len(),
        "ms": timings(&speed.plain),
        "graph_ms": graph.and_then(Result::ok).map(timings),
        "graph_error": graph.and_then(Result::err).map(ToString::to_string),
        "batches": batches.collect::<Value>(),
        "layers": layers.collect::<Value>(),
        "end_to_end_ms": stages.collect::<Value>(),
    })
}

fn to_text(speed: &Speed, picture: &PictureSource) -> String {
    let shares = |times: Vec<(String, Duration)>, whole: Duration| {
        let row = |(name, time): (String, Duration)| {
            vec![
                format!("{:>9}", text::milliseconds(time)),
                format!("{:>6}", text::percent(time.div_duration_f64(whole))),
                name,
            ]
        };
        output::table(times.into_iter().map(row))
    };
    let mut sections = vec![
        format!("{}: {} at {}", speed.name, speed.runs_on, text::shape(&speed.shape)),
        timings("", &speed.plain),
    ];
    sections.extend(speed.graph.as_ref().map(|graph| match graph {
        Ok(graph) => timings(" as a CUDA graph", graph),
        Err(error) => error.to_string(),
    }));
    if speed.batches.len() > 1 {
        let rows = speed.batches.iter().map(|at| {
            vec![
                at.batch.to_string(),
                text::milliseconds(at.time),
                format!("{} a second", text::rate(at.per_second())),
            ]
        });
        sections.push(format!("By batch size\n{}", output::table(rows)));
    }
    if !speed.layers.is_empty() {
        let mut layers: Vec<_> = speed
            .layers
            .iter()
            .map(|layer| (text::shortened(&layer.name, 72), layer.mean))
            .collect();
        layers.sort_by_key(|(_, time)| std::cmp::Reverse(*time));
        layers.truncate(LAYERS_LISTED);
        sections.push(format!(
            "The slowest of {}\n{}",
            text::counted(speed.layers.len(), "layer"),
            shares(layers, speed.layer_time())
        ));
    }
    let stages = speed.stages.iter().map(|&(stage, time)| (stage.to_owned(), time)).collect();
    sections.push(format!(
        "From {} to its result: {}\n{}",
        picture.name(),
        text::milliseconds(speed.whole_time()),
        shares(stages, speed.whole_time())
    ));
    sections.join("\n\n")
}

fn timings(how: &str, timings: &Timings) -> String {
    let header = [""]
        .into_iter()
        .chain(Spread::PERCENTILES.map(|(name, _)| name))
        .chain(["fastest to p99"])
        .map(str::to_owned)
        .collect();
    let rows = timings.0.iter().map(|(stage, spread)| {
        let counts = spread.histogram([spread.percentile(0), spread.percentile(99)], BINS);
        let tallest = counts.iter().copied().max().unwrap_or(1);
        let bars =
            counts.iter().map(|count| BARS[(count * 8).div_ceil(tallest) as usize]).collect();
        let times =
            Spread::PERCENTILES.map(|(_, percent)| text::milliseconds(spread.percentile(percent)));
        [(*stage).to_owned()].into_iter().chain(times).chain([bars]).collect()
    });
    format!(
        "{}{how}\n{}",
        text::counted(timings.total().times().len(), "run"),
        output::table([header].into_iter().chain(rows))
    )
}

/// A stage's key is its name, except where a release has fixed another.
fn stage_key(stage: &str) -> &str {
    if stage == "postprocess" { "read" } else { stage }
}
