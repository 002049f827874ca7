//! The worker's process.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::Desk;

#[test]
fn a_worker_greets_and_goes_when_its_input_closes() {
    let desk = Desk::new();
    let mut worker =
        desk.command("worker").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let greeting = BufReader::new(worker.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(greeting, concat!("enginescope worker ", env!("CARGO_PKG_VERSION")));
    drop(worker.stdin.take());
    assert!(worker.wait().unwrap().success());
}
