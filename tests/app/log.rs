//! The log that `ENGINESCOPE_LOG` turns on.

use crate::support::{Called, PROGRAM, Workdir};

const RUN: &str = "run sample:classes sample:classes/plum.jpg --backend builtin --json";

fn call_with_log(filter: Option<&str>, line: &str, remote: Option<&str>) -> Called {
    let workdir = Workdir::new();
    let mut command = workdir.command(line);
    command.env_remove("ENGINESCOPE_LOG").envs(filter.map(|filter| ("ENGINESCOPE_LOG", filter)));
    if let Some(remote) = remote {
        command.args(["--remote", remote]);
    }
    Called::of(command)
}

/// Returns the lines of standard error that are from the log, which begin with a time and a level.
fn log_lines(called: &Called) -> Vec<&str> {
    let levels = ["ERROR", "WARN", "INFO", "DEBUG", "TRACE"];
    let has_level =
        |line: &&str| line.split_whitespace().nth(1).is_some_and(|word| levels.contains(&word));
    called.errors.lines().filter(has_level).collect()
}

#[test]
fn the_log_is_silent_by_default() {
    for filter in [None, Some("")] {
        let called = call_with_log(filter, RUN, None);
        assert_eq!(called.status, 0, "{}", called.errors);
        assert_eq!(log_lines(&called), [""; 0]);
    }
}

#[test]
fn the_log_goes_only_to_standard_error_and_has_the_workers_events() {
    let called = call_with_log(Some("debug"), RUN, None);
    assert_eq!(called.status, 0, "{}", called.errors);
    // Every line of standard output must still be JSON.
    let results = called.lines();
    assert_eq!(results.len(), 1);
    assert_eq!(results[0]["top"][0]["label"], "plum");

    let (from_worker, from_app): (Vec<_>, Vec<_>) =
        log_lines(&called).into_iter().partition(|line| line.contains(" worker{pid="));
    assert!(from_app.iter().any(|line| line.contains("Started a worker")), "{}", called.errors);
    for words in [
        "Loaded sample:classes with Built-in on CPU",
        "Running profile=0 inputs=[image: float32 1×3×96×96]",
        "The worker exits",
    ] {
        assert!(
            from_worker.iter().any(|line| line.contains(words)),
            "{words} in {}",
            called.errors
        );
    }
    // The worker's own standard error is what an error shows, so its log must stay out of that.
    assert!(!called.errors.contains("The worker printed"), "{}", called.errors);
}

#[test]
fn a_level_or_a_target_narrows_the_log() {
    for (filter, kept) in [("info", " INFO "), ("enginescope::worker::client=debug", "::client")] {
        let called = call_with_log(Some(filter), RUN, None);
        let lines = log_lines(&called);
        assert!(!lines.is_empty(), "{filter}");
        assert!(lines.iter().all(|line| line.contains(kept)), "{}", called.errors);
    }
}

#[test]
fn the_log_says_which_library_was_found_and_why_it_was_rejected() {
    let workdir = Workdir::new();
    workdir.write("libraries/libonnxruntime.so", "not a library");
    let mut command = workdir.command("run sample:classes --onnxruntime libraries");
    command.env("ENGINESCOPE_LOG", "debug");
    let words = [
        "Searching for ONNX Runtime",
        "Found ONNX Runtime",
        "Cannot open a library",
        "kind=Runtime",
    ];
    Called::of(command).assert_fails(1, &words);
}

#[test]
fn a_remote_worker_logs_only_if_its_command_asks_for_that() {
    for (prefix, is_logged) in [("", false), ("ENGINESCOPE_LOG=info ", true)] {
        let remote = format!("{prefix}'{PROGRAM}' worker");
        let called = call_with_log(Some("debug"), RUN, Some(&remote));
        assert_eq!(called.status, 0, "{}", called.errors);
        assert_eq!(called.errors.contains("Loaded sample:classes"), is_logged, "{}", called.errors);
    }
}

#[test]
fn a_misspelt_level_is_reported_and_the_command_still_runs() {
    let called = call_with_log(Some("debgu"), RUN, None);
    assert_eq!(called.status, 0, "{}", called.errors);
    assert!(called.errors.contains("ENGINESCOPE_LOG cannot be \"debgu\""), "{}", called.errors);
    assert_eq!(log_lines(&called), [""; 0]);
}
