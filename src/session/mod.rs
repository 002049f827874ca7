//! The core that both faces share: open models, pictures on their way through them, and results.
//!
//! All of it blocks. The command line calls it directly, and `app` runs it as jobs for the window.

mod batch;
mod bound;
mod choices;
mod doctor;
mod document;
mod evaluation;
mod explain;
mod export;
mod extra_inputs;
mod finder;
mod gpu_decoding;
mod guard;
pub mod handout;
mod host;
mod influence;
pub mod layers;
mod merging;
mod mixing;
mod model;
mod outcome;
mod page;
mod preprocessor;
mod probes;
pub mod recording;
mod report;
pub mod save;
mod scorecard;
mod settings;
mod settled;
mod setup;
pub mod speed;
pub mod study;
mod truth;
mod variants;

pub use batch::{Batch, ResultsFolder, Tally};
pub use choices::Choices;
pub use doctor::Verdict;
pub use document::Document;
pub use evaluation::Evaluation;
pub use explain::{
    Explained, Reference, Subject, as_model_gets_it, likeliest_input_picture,
    likeliest_output_picture,
};
pub use finder::{Candidate, Finder, Ranking};
pub use guard::Guard;
pub use host::Host;
pub use influence::Influence;
pub use model::{Inference, Model};
pub use outcome::Outcome;
pub use page::Page;
pub use preprocessor::{Preprocessed, Preprocessor};
pub use report::Report;
pub use scorecard::{Scorecard, VariantScores};
pub use settings::{Settings, Theme};
pub use setup::{OutputSource, Setup};
pub use truth::Truth;
pub use variants::Variant;
