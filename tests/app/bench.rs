//! `bench`, and long commands under Ctrl-C.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Workdir, assert_close, children_of, eventually, number, status_of};

fn keys(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

#[test]
fn a_cpu_backend_gets_the_timings_that_apply_for_each_of_two_models() {
    let line = "bench ^tests/fixtures/means_of_four.onnx --against sample:classes --runs 20";
    let speed = Workdir::new().json(line).remove(0);
    assert_eq!(
        json!([speed["runs"], speed["input_shape"], speed["graph_ms"], speed["layers"]]),
        json!([20, [4, 3, 8, 8], null, []])
    );
    assert_eq!(keys(&speed["ms"]), ["compute", "total"]);
    assert_eq!(
        keys(&speed["end_to_end_ms"]),
        ["decode", "resize", "normalize", "infer", "read", "worker"]
    );
    let times =
        |stage: &str| ["median", "p90", "p99"].map(|which| number(&speed["ms"][stage][which]));
    assert!(
        times("compute").is_sorted()
            && times("compute")[0] > 0.0
            && times("compute") <= times("total")
    );
    let only = &speed["batches"][0];
    assert_close(number(&only["per_second"]) * number(&only["ms"]), 4000.0, 0.01);
    assert_eq!(speed["against"]["input_shape"], json!([1, 3, 96, 96]));
}

#[test]
fn a_batch_beyond_the_limit_and_an_unset_input_are_refused() {
    let workdir = Workdir::new();
    workdir
        .call("bench ^tests/fixtures/means_of_four.onnx --batch 5")
        .assert_fails(1, &["at most 4"]);
    workdir.call("bench ^tests/fixtures/blend.onnx").assert_fails(1, &["--input"]);
    workdir.call("bench sample:mask --runs 0").assert_fails(2, &["--runs"]);
}

#[test]
fn ctrl_c_stops_long_commands_with_whole_files_and_no_worker_left() {
    for (command, flags) in [("run", "--out out --json"), ("compare", ""), ("find", "")] {
        let workdir = Workdir::new();
        let line = format!("{command} sample:image {} {flags}", "sample:image ".repeat(3000));
        let mut app = workdir
            .command(&line)
            .process_group(0)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        assert!(eventually(|| !children_of(app.id()).is_empty()));
        let worker = children_of(app.id())[0];
        if command == "run" {
            BufReader::new(app.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        }
        // To the whole group, as a terminal sends it.
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -INT -{}", app.id())])
                .status()
                .unwrap()
                .success()
        );
        let done = app.wait_with_output().unwrap();
        assert_eq!(
            (done.status.code(), &*String::from_utf8_lossy(&done.stderr)),
            (Some(130), "Stopped.\n"),
            "{command}"
        );
        assert!(eventually(|| status_of(worker, "VmRSS").is_none()));
        for file in
            workdir.path("out").read_dir().into_iter().flatten().map(|entry| entry.unwrap().path())
        {
            assert!(
                file.extension()
                    .is_some_and(|ending| ending == "npy" || image::open(&file).is_ok()),
                "{file:?}"
            );
        }
    }
}

#[test]
fn completions_and_manual_pages_know_every_command() {
    let workdir = Workdir::new();
    assert!(workdir.call("completions bash").output.contains("pillow-lanczos"));
    assert_eq!(workdir.call("manual pages").status, 0);
    assert!(
        String::from_utf8(workdir.read("pages/enginescope-bench.1")).unwrap().contains("against")
    );
}
