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
pub struct Lap {
    pub stages: RunTimings,
    /// The whole run with its copies, timed by the host's clock.
    pub total: Duration,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Timed {
    pub plain: Vec<Lap>,
    /// The same runs as a CUDA graph, if that was asked for and the backend has them.
    pub graph: Option<Result<Vec<Lap>>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LayerTime {
    pub name: String,
    pub mean: Duration,
}

/// Says how often to repeat a run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Laps {
    pub warm_up: Duration,
    pub most: usize,
    /// After this long, fewer than `most` runs are enough.
    pub patience: Duration,
    pub with_graph: bool,
}

impl Laps {
    const FEWEST: usize = 3;

    /// These are just enough runs for a median.
    pub const BRIEF: Self = Self {
        warm_up: Duration::from_millis(30),
        most: 50,
        patience: Duration::from_millis(400),
        with_graph: false,
    };

    pub(super) fn run<T>(self, mut lap: impl FnMut() -> Result<T>) -> Result<Vec<T>> {
        // The first run at a shape may allocate or compile, which is no part of warming up.
        lap()?;
        let start = Instant::now();
        while start.elapsed() < self.warm_up {
            lap()?;
        }
        let start = Instant::now();
        let mut laps = Vec::new();
        while laps.len() < self.most
            && (laps.len() < Self::FEWEST || start.elapsed() < self.patience)
        {
            laps.push(lap()?);
        }
        Ok(laps)
    }
}
