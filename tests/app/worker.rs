//! The worker's process.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{Workdir, eventually, has_ended};

#[test]
fn a_worker_greets_and_goes_when_its_input_closes() {
    let workdir = Workdir::new();
    let mut worker =
        workdir.command("worker").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let greeting = BufReader::new(worker.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(greeting, concat!("enginescope worker ", env!("CARGO_PKG_VERSION")));
    drop(worker.stdin.take());
    assert!(worker.wait().unwrap().success());
}

#[test]
fn no_worker_is_left_when_the_app_is_killed() {
    let workdir = Workdir::new();
    let line = format!("run sample:image {}", "sample:image ".repeat(2000));
    let mut app = workdir.command(&line).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(app.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let workers = crate::support::children_of(app.id());
    assert_eq!(workers.len(), 1);
    app.kill().and_then(|()| app.wait()).unwrap();
    assert!(eventually(|| has_ended(workers[0])));
}
