//! The core that both faces share: open models, pictures on their way through them, and results.
//!
//! `model`, `feed`, `outcome`, `batch` and `save` block, and serve the command line directly.
//! `live` runs them as jobs and keeps their results, for the window.

mod batch;
mod feed;
#[cfg(feature = "gui")]
pub mod live;
mod model;
mod outcome;
pub mod save;

pub use batch::{Batch, Tally};
pub use feed::{Feed, Prepared};
pub use model::{Host, Inference, Model};
pub use outcome::Outcome;
