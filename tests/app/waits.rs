//! A wait is spoken of, can be ended, and leaves no process behind.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::support::{Workdir, children_of, eventually, has_ended};

fn signal(name: &str, process: u32) {
    let line = format!("kill -{name} {process}");
    assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
}

fn descendants_of(parent: u32) -> Vec<u32> {
    let with_own = |child| [vec![child], descendants_of(child)].concat();
    children_of(parent).into_iter().flat_map(with_own).collect()
}

/// Reads standard error up to the first line with these words.
fn await_words(app: &mut Child, words: &str) -> String {
    let mut said = String::new();
    let mut errors = BufReader::new(app.stderr.as_mut().unwrap());
    while !said.contains(words) {
        assert!(errors.read_line(&mut said).unwrap() > 0, "{words} in {said}");
    }
    said
}

#[test]
fn a_remote_commands_prompt_is_shown_and_the_command_ends_with_the_app() {
    for (command, ending) in [
        ("printf Password: >&2; sleep 600; true", "INT"),
        ("printf Password: >&2; exec sleep 600", "KILL"),
    ] {
        let workdir = Workdir::new();
        let mut run = workdir.command("run sample:classes --remote");
        let mut app = run.arg(command).stderr(Stdio::piped()).spawn().unwrap();
        let said = await_words(&mut app, "remote: Password:");
        assert!(said.contains("Waiting for the remote worker to answer"), "{said}");
        let started = descendants_of(app.id());
        assert!(!started.is_empty());
        signal(ending, app.id());
        assert!(!app.wait().unwrap().success());
        assert!(eventually(|| started.iter().all(|&process| has_ended(process))), "{command}");
    }
}

#[test]
fn the_first_ctrl_c_reaches_whichever_of_two_workers_hangs() {
    for hanging in 0..2 {
        let workdir = Workdir::new();
        let pictures = "sample:classes ".repeat(5000);
        let mut compare =
            workdir.command(&format!("compare sample:classes {pictures} --against sample:classes"));
        let mut app = compare.stderr(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        assert!(eventually(|| children_of(app.id()).len() == 2));
        std::thread::sleep(std::time::Duration::from_millis(500));
        let workers = children_of(app.id());
        signal("STOP", workers[hanging]);
        await_words(&mut app, "Waiting for the worker to");
        signal("INT", app.id());
        assert_eq!(app.wait().unwrap().code(), Some(130));
        assert!(eventually(|| workers.iter().all(|&process| has_ended(process))));
    }
}
