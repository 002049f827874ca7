//! The window, driven through its accessible names.

mod driver;
mod faults;
mod main_job;
