//! The window, driven through its accessible names.

mod driver;
mod faults;
mod inputs;
mod machines;
mod main_job;
mod readings;
