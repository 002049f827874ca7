//! The window, driven through its accessible names.

mod commands;
mod comparing;
mod driver;
mod explaining;
mod faults;
mod inputs;
mod keeping;
mod machines;
mod main_job;
mod readings;
mod speed;
