//! The core that both faces share: open models, pictures on their way through them, and results.
//!
//! All of it blocks and serves the command line directly, but for `live`, which runs the rest as jobs
//! and keeps their results for the window.

mod batch;
mod doctor;
mod feed;
mod further;
mod host;
#[cfg(feature = "gui")]
pub mod live;
mod model;
mod outcome;
pub mod save;
mod settings;

pub use batch::{Batch, Tally};
pub use doctor::Verdict;
pub use feed::{Feed, Prepared};
pub use host::Host;
pub use model::{Inference, Model};
pub use outcome::Outcome;
pub use settings::{Settings, Theme};
