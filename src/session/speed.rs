//! Timing a model: its runs, its batches, its layers, and one picture's whole way.

use std::time::{Duration, Instant};

use super::bound::Bound;
use super::gpu_decoding::Decoded;
use super::{Model, Preprocessed, Setup};
use crate::backend::{LayerTime, Progress, Repetition, Timed, TimedRun};
use crate::error::Result;
use crate::preprocess::{Picture, PictureSource};
use crate::util::timed;
use crate::worker::Cancel;

const USUAL_REPETITION: Repetition = Repetition {
    warm_up: Duration::from_millis(200),
    max_runs: 300,
    time_limit: Duration::from_secs(3),
    with_graph: true,
};
/// Where a model sets no limit, batches stop here.
const USUAL_BATCH_LIMIT: usize = 16;
/// After a batch that takes this long, no larger one is tried.
const SLOWEST_BATCH: Duration = Duration::from_millis(500);
const WHOLE_RUNS: usize = 7;

pub struct Stopwatch<'a> {
    /// Its batch is the one that is timed closely; if it has none, the least that fits.
    pub setup: &'a Setup,
    pub picture: &'a PictureSource,
    /// Exactly so many runs are timed, however long they take.
    pub runs: Option<usize>,
    pub cancel: &'a Cancel,
}

pub struct Speed {
    pub name: String,
    pub runs_on: String,
    pub shape: Vec<usize>,
    pub batch: usize,
    pub profile: usize,
    pub plain: Timings,
    /// `None` for a backend that has no CUDA graphs.
    pub graph: Option<Result<Timings>>,
    pub batches: Vec<Throughput>,
    /// The layers in the order that they run. Only TensorRT times them.
    pub layers: Vec<LayerTime>,
    /// The median of each stage from a picture's file to its result.
    pub stages: Vec<(&'static str, Duration)>,
}

/// Those of upload, compute and download that the backend has, and then the total.
pub struct Timings(pub Vec<(&'static str, Spread)>);

/// The times of many runs, in ascending order. It is never empty.
pub struct Spread(Vec<Duration>);

#[derive(Clone, Copy)]
pub struct Throughput {
    pub batch: usize,
    /// The median, with the copies.
    pub time: Duration,
}

impl Stopwatch<'_> {
    pub fn run(&self, mut report: impl FnMut(Progress)) -> Result<Speed> {
        let model = self.model()?;
        let cancel = self.cancel;
        let mut tell =
            |doing: &str, share| report(Progress { doing: doing.into(), share: Some(share) });
        tell("Timing a whole picture", 0.0);
        let preprocessed =
            self.setup.preprocessor.preprocess(&Picture::decode(self.picture)?, None)?;
        // It refuses a batch that is over the limit, in the usual words.
        model.capacity(&self.setup.preprocessor, &preprocessed.input)?;
        let stages = self.stages()?;

        tell("Timing runs", 0.2);
        let bound = self.bound(&preprocessed, self.setup.preprocessor.batch.unwrap_or(1))?;
        let repetition = self.runs.map_or(USUAL_REPETITION, |max_runs| Repetition {
            max_runs,
            time_limit: Duration::MAX,
            ..USUAL_REPETITION
        });
        let Timed { plain, graph } = self.time(&bound, repetition)?;

        tell("Timing batches", 0.6);
        let batches = self.batches(&preprocessed, bound.profile)?;
        tell("Timing layers", 0.9);
        let layers = model.with_worker(cancel, |worker| {
            worker.time_layers(&bound.inputs, bound.profile, cancel)
        })?;
        Ok(Speed {
            name: model.source.name(),
            runs_on: model.runs_on(),
            shape: bound.inputs[0].tensor.shape().to_vec(),
            batch: bound.batch,
            profile: bound.profile,
            plain: Timings::of(&plain),
            graph: graph.map(|runs| runs.map(|runs| Timings::of(&runs))),
            batches,
            layers,
            stages,
        })
    }

    fn model(&self) -> Result<&Model> {
        Ok(self.setup.model()?)
    }

    fn bound(&self, preprocessed: &Preprocessed, batch: usize) -> Result<Bound> {
        let extra_inputs = vec![self.setup.preprocessor.extra_tensors(preprocessed)?; batch];
        Bound::new(
            self.model()?.info(),
            &self.setup.preprocessor,
            &vec![preprocessed; batch],
            &extra_inputs,
        )
    }

    fn time(&self, bound: &Bound, repetition: Repetition) -> Result<Timed> {
        self.model()?.with_worker(self.cancel, |worker| {
            worker.time(&bound.inputs, bound.profile, repetition, self.cancel)
        })
    }

    /// Times batches from the profile's least, doubling, to its most or to the first that fails.
    fn batches(&self, preprocessed: &Preprocessed, profile: usize) -> Result<Vec<Throughput>> {
        let preprocessor = &self.setup.preprocessor;
        let profiles = preprocessor.input.limits(preprocessor.recipe.layout);
        let limits = profiles.into_iter().find(|limits| limits.profile == profile);
        let (least, most) = limits.map_or((1, 1), |limits| limits.batch.into_inner());
        let most = if most == usize::MAX { USUAL_BATCH_LIMIT } else { most };
        let sizes = std::iter::successors(Some(least.max(1)), |&batch| {
            (batch < most).then(|| (2 * batch).min(most))
        });
        let mut batches = Vec::new();
        for batch in sizes {
            let Ok(timed) = self
                .bound(preprocessed, batch)
                .and_then(|bound| self.time(&bound, Repetition::BRIEF))
            else {
                break;
            };
            let time = Timings::of(&timed.plain).total().median();
            batches.push(Throughput { batch, time });
            if time > SLOWEST_BATCH {
                break;
            }
        }
        self.cancel.check().map(|()| batches)
    }

    fn stages(&self) -> Result<Vec<(&'static str, Duration)>> {
        let whole_run = || -> Result<Vec<_>> {
            let (picture, decode) = timed(|| Picture::decode(self.picture));
            let outcome = self.setup.run(&picture?, None, self.cancel)?;
            // nvJPEG's time is in that of resizing, and needs no pixels from the CPU.
            let is_on_gpu = matches!(outcome.preprocessed.decoded, Decoded::Gpu(_));
            let decode = if is_on_gpu { Duration::ZERO } else { decode };
            let mut stages = vec![("decode", decode)];
            stages.extend(outcome.stage_times());
            let inference = &outcome.inference;
            stages.push(("worker", inference.round_trip.saturating_sub(inference.timings.sum())));
            Ok(stages)
        };
        let mut runs = vec![whole_run()?];
        let start = Instant::now();
        while runs.len() <= WHOLE_RUNS && start.elapsed() < USUAL_REPETITION.time_limit {
            runs.push(whole_run()?);
        }
        // The first only warmed up.
        let median =
            |position: usize| Spread::of(runs[1..].iter().map(|run| run[position].1)).median();
        Ok(runs[0]
            .iter()
            .enumerate()
            .map(|(position, (stage, _))| (*stage, median(position)))
            .collect())
    }
}

impl Speed {
    /// For each picture: `b.engine takes 2.10 times as long as a.engine.`
    pub fn beside(&self, other: &Self) -> String {
        let each = |speed: &Self| speed.plain.total().median().as_secs_f64() / speed.batch as f64;
        let (slower, faster) = if each(self) > each(other) { (self, other) } else { (other, self) };
        let name = |speed: &Self| {
            if self.name == other.name { speed.runs_on.clone() } else { speed.name.clone() }
        };
        format!(
            "{} takes {:.2} times as long as {}.",
            name(slower),
            each(slower) / each(faster),
            name(faster)
        )
    }

    pub fn whole_time(&self) -> Duration {
        self.stages.iter().map(|(_, time)| *time).sum()
    }

    pub fn layer_time(&self) -> Duration {
        self.layers.iter().map(|layer| layer.mean).sum()
    }
}

impl Timings {
    pub const TOTAL: &str = "total";

    fn of(runs: &[TimedRun]) -> Self {
        let stage = |name, time: fn(&TimedRun) -> Option<Duration>| {
            Some((name, Spread::of(runs.iter().map(time).collect::<Option<Vec<_>>>()?)))
        };
        let stages = [
            stage("upload", |run| run.stages.upload),
            stage("compute", |run| Some(run.stages.infer)),
            stage("download", |run| run.stages.download),
            stage(Self::TOTAL, |run| Some(run.total)),
        ];
        Self(stages.into_iter().flatten().collect())
    }

    pub fn stage(&self, name: &str) -> Option<&Spread> {
        self.0.iter().find(|(stage, _)| *stage == name).map(|(_, spread)| spread)
    }

    pub fn total(&self) -> &Spread {
        &self.0[self.0.len() - 1].1
    }
}

impl Spread {
    pub const PERCENTILES: [(&str, usize); 3] = [("median", 50), ("p90", 90), ("p99", 99)];

    fn of(times: impl IntoIterator<Item = Duration>) -> Self {
        let mut times = Vec::from_iter(times);
        times.resize(times.len().max(1), Duration::ZERO);
        times.sort();
        Self(times)
    }

    pub fn times(&self) -> &[Duration] {
        &self.0
    }

    /// A percentile goes by nearest rank, so it is a time that some run took.
    pub fn percentile(&self, percent: usize) -> Duration {
        self.0[(self.0.len() * percent).div_ceil(100).max(1) - 1]
    }

    pub fn median(&self) -> Duration {
        self.percentile(50)
    }

    /// How many runs fall in each of `bins` equal steps. Those beyond the ends count for the end
    /// bins.
    pub fn histogram(&self, ends: [Duration; 2], bins: usize) -> Vec<u32> {
        crate::tensor::histogram(
            self.0.iter().map(Duration::as_secs_f32),
            ends.map(|end| end.as_secs_f32()),
            bins,
        )
    }
}

impl Throughput {
    pub fn per_second(self) -> f64 {
        self.batch as f64 / self.time.as_secs_f64()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_go_by_nearest_rank() {
        let of = |count| {
            let spread = Spread::of((1..=count).rev().map(Duration::from_millis));
            Spread::PERCENTILES.map(|(_, percent)| spread.percentile(percent).as_millis())
        };
        assert_eq!([of(300), of(5), of(1)], [[150, 270, 297], [3, 5, 5], [1, 1, 1]]);
    }
}
