//! The program as its users meet it: through the command line, and through the window.
//!
//! These are one binary, because each would take long to link. `docs/testing.md` says what the
//! ignored ones need.

mod bad_input;
mod bench;
mod beside;
mod compare;
mod configs;
mod detectors;
mod explain;
mod export;
mod extra_inputs;
mod faults;
mod find;
mod findings;
mod formats;
mod heads;
mod labels;
mod layers;
mod log;
mod memory;
mod mistakes;
mod outputs;
mod preprocess;
mod real_models;
mod record;
mod region;
mod remote;
mod report;
mod run;
mod runtimes;
mod samples;
mod score;
mod settling;
mod slips;
mod support;
mod verdicts;
mod video;
mod waits;
#[cfg(feature = "gui")]
mod window;
mod worker;
