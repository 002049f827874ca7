//! The window, driven through its accessible names.

mod commands;
mod comparing;
mod driver;
mod explaining;
mod faults;
mod inputs;
mod keeping;
mod layout;
mod layout_faults;
mod machines;
mod main_job;
mod readings;
mod replay;
mod snapshots;
mod speed;
