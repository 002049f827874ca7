//! How long runs take, as measured inside the worker.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::error::Result;

/// The stages of one run, timed by the GPU's clock where there is one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunTimings {
    pub upload: Option<Duration>,
    pub infer: Duration,
    pub download: Option<Duration>,
}

impl RunTimings {
    pub fn sum(self) -> Duration {
        self.upload.unwrap_or_default() + self.infer + self.download.unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimedRun {
    pub stages: RunTimings,
    /// The whole run with its copies, timed by the host's clock.
    pub total: Duration,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Timed {
    pub plain: Vec<TimedRun>,
    /// The same runs as a CUDA graph, if that was asked for and the backend has them.
    pub graph: Option<Result<Vec<TimedRun>>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LayerTime {
    pub name: String,
    pub mean: Duration,
}

/// Says how often to repeat a run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repetition {
    pub warm_up: Duration,
    #[serde(rename = "most")]
    pub max_runs: usize,
    /// After this long, fewer than `max_runs` runs are enough.
    #[serde(rename = "patience")]
    pub time_limit: Duration,
    pub with_graph: bool,
}

impl Repetition {
    const MIN_RUNS: usize = 3;

    /// These are just enough runs for a median.
    pub const BRIEF: Self = Self {
        warm_up: Duration::from_millis(30),
        max_runs: 50,
        time_limit: Duration::from_millis(400),
        with_graph: false,
    };

    pub(super) fn run<T>(self, mut run_once: impl FnMut() -> Result<T>) -> Result<Vec<T>> {
        // The first run at a shape may allocate or compile, which is no part of warming up.
        run_once()?;
        let start = Instant::now();
        while start.elapsed() < self.warm_up {
            run_once()?;
        }
        let start = Instant::now();
        let mut runs = Vec::new();
        while runs.len() < self.max_runs
            && (runs.len() < Self::MIN_RUNS || start.elapsed() < self.time_limit)
        {
            runs.push(run_once()?);
        }
        Ok(runs)
    }
}
