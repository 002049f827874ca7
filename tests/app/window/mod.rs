//! The window, driven through its accessible names.

mod both_faces;
mod checking;
mod commands;
mod comparing;
mod decoding;
mod driver;
mod explaining;
mod faults;
mod fit_rules;
mod heads;
mod inputs;
mod keeping;
mod labels;
mod layout;
mod layout_faults;
mod layout_rules;
mod machines;
mod main_job;
mod recording;
mod replay;
mod result_page;
mod reviewing;
mod saving;
mod snapshots;
mod speed;
mod testing;
