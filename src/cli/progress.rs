//! Long work: its progress, which only a terminal shows, and Ctrl-C.

use std::collections::HashSet;
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::output::{self, INTERRUPTED};
use crate::backend::Progress;
use crate::worker::{Cancel, Wait};

const STEPS: u64 = 1000;

/// Says what the work is waiting for whenever that takes long, and what a remote command prints
/// meanwhile. Nothing is said twice.
pub fn watched() -> Cancel {
    let cancel = Cancel::default();
    let own = cancel.clone();
    let mut said = HashSet::new();
    thread::spawn(move || {
        loop {
            thread::sleep(Wait::NOTICEABLE / 16);
            let Some(Wait { sentence, printed }) = own.long_wait() else { continue };
            let printed = printed.iter().map(|line| format!("  remote: {line}"));
            for line in [format!("note: {sentence}")].into_iter().chain(printed) {
                if said.insert(line.clone()) {
                    output::note(&line);
                }
            }
        }
    });
    cancel
}

/// Ctrl-C cancels it, so that files in hand are finished and the worker is stopped. A second one
/// ends the process.
pub fn interruptible() -> Cancel {
    let cancel = watched();
    let own = cancel.clone();
    // Without the handler, Ctrl-C still ends the process.
    _ = ctrlc::set_handler(move || match own.check() {
        Ok(()) => own.kill(),
        Err(_) => std::process::exit(INTERRUPTED.into()),
    });
    cancel
}

/// The spinner is cleared when it is dropped.
pub fn spinner(message: String) -> ProgressBar {
    let spinner =
        ProgressBar::new_spinner().with_message(message).with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}

/// Has a spinner tell what is being done, with an estimate once the share is known.
pub fn follow(spinner: &ProgressBar, Progress { doing, share }: Progress) {
    if let Some(share) = share {
        spinner.set_style(style("{bar:32} {percent}%, {eta} left · {wide_msg}"));
        spinner.set_length(STEPS);
        spinner.set_position((share * STEPS as f32) as u64);
    }
    spinner.set_message(doing);
}

pub fn over_pictures(count: usize) -> ProgressBar {
    ProgressBar::new(count as u64)
        .with_style(style("{bar:32} {pos}/{len} pictures, {eta} left"))
        .with_finish(ProgressFinish::AndClear)
}

fn style(template: &'static str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates above are well formed")
}
