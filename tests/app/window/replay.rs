//! A worker that repeats what a real one answered about an engine, so that no GPU is needed.
//!
//! `scripts/record_worker.py` makes the recordings. The window reaches this worker as it would a
//! remote one: its command is a shell that joins two named pipes, which a thread of the test serves.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::driver::Window;
use crate::support::Workdir;

pub struct ReplayedEngine {
    name: &'static str,
    command: String,
    /// New workers are served for as long as this lives.
    _exchanges: Arc<Vec<Value>>,
}

impl ReplayedEngine {
    /// Replays `tests/fixtures/engines/NAME.json`.
    pub fn start(workdir: &Workdir, name: &'static str) -> Self {
        Self::with_names_replaced(workdir, name, &[])
    }

    /// With other names for some of its tensors, each pair being the old name and the new.
    pub fn with_names_replaced(
        workdir: &Workdir,
        name: &'static str,
        names: &[(&str, &str)],
    ) -> Self {
        let recording = workdir.read(&format!("^tests/fixtures/engines/{name}.json"));
        let mut recording = String::from_utf8(recording).unwrap();
        for (old, new) in names {
            let old = format!("\"{old}\"");
            assert!(recording.contains(&old), "{name} has no {old}");
            recording = recording.replace(&old, &format!("\"{new}\""));
        }
        let exchanges = Arc::new(serde_json::from_str(&recording).unwrap());

        let folder = workdir.path(&format!("pipes-of-{name}"));
        fs::create_dir(&folder).unwrap();
        let command = format!(
            "cd '{}' && mkfifo $$.requests $$.replies && : >$$.waiting && \
             {{ cat $$.replies & exec cat >$$.requests; }}",
            folder.display()
        );
        let while_alive = Arc::downgrade(&exchanges);
        thread::spawn(move || accept_workers(&folder, &while_alive));
        Self { name, command, _exchanges: exchanges }
    }

    /// A window with this engine, and the pictures and flags in `line`.
    pub fn open<'a>(&self, workdir: &'a Workdir, line: &str) -> Window<'a> {
        Window::with_remote(workdir, &self.command, &format!("remote:{}.engine {line}", self.name))
    }
}

fn accept_workers(folder: &Path, exchanges: &Weak<Vec<Value>>) {
    while let Some(exchanges) = exchanges.upgrade() {
        let Ok(entries) = fs::read_dir(folder) else { return };
        for entry in entries.flatten() {
            let path = entry.path();
            if path.extension().is_some_and(|ending| ending == "waiting")
                && fs::remove_file(&path).is_ok()
            {
                let exchanges = Arc::clone(&exchanges);
                // Serving ends with an error when the window closes the pipes.
                thread::spawn(move || _ = serve(&path, &exchanges));
            }
        }
        thread::sleep(Duration::from_millis(5));
    }
}

/// Speaks the frames of `src/worker/protocol.rs`.
fn serve(pipes: &Path, exchanges: &[Value]) -> io::Result<()> {
    let mut requests = File::open(pipes.with_extension("requests"))?;
    let mut replies = File::options().write(true).open(pipes.with_extension("replies"))?;
    writeln!(replies, "enginescope worker {}", env!("CARGO_PKG_VERSION"))?;
    loop {
        let mut length = [0; 4];
        requests.read_exact(&mut length)?;
        let mut header = vec![0; u32::from_le_bytes(length) as usize];
        requests.read_exact(&mut header)?;
        let request: Value = serde_json::from_slice(&header)?;
        for input in list(&request["tensors"]) {
            requests.read_exact(&mut made_up_values(input))?;
        }

        let exchange = recorded_exchange(exchanges, &request);
        let outputs = list(&exchange["outputs"]);
        let header = json!({"message": exchange["reply"], "tensors": outputs}).to_string();
        replies.write_all(&(header.len() as u32).to_le_bytes())?;
        replies.write_all(header.as_bytes())?;
        for output in outputs {
            replies.write_all(&made_up_values(output))?;
        }
    }
}

/// The exchange with the same kind of request, profile and inputs, or else a failure.
fn recorded_exchange(exchanges: &[Value], request: &Value) -> Value {
    let message = &request["message"];
    let kind = match message {
        Value::Object(fields) => fields.keys().next().unwrap(),
        _ => message.as_str().unwrap(),
    };
    let inputs = list(&request["tensors"]);
    for exchange in exchanges {
        let recorded_inputs = list(&exchange["inputs"]);
        if exchange["request"] == kind
            && exchange["profile"] == message[kind]["profile"]
            && recorded_inputs.len() == inputs.len()
            && inputs.iter().all(|input| recorded_inputs.contains(input))
        {
            return exchange.clone();
        }
    }
    json!({"reply": {"Failed": {
        "kind": "Model",
        "cause": format!("The recording has no answer to {kind} with {}.", request["tensors"]),
        "next_step": "Use a shape that was recorded.",
        "log": [],
        "remedies": [],
    }}})
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The bytes of a tensor with this name, type and shape. Its values rise from 0 to 1 along each row.
fn made_up_values(description: &Value) -> Vec<u8> {
    let shape: Vec<usize> = serde_json::from_value(description[2].clone()).unwrap();
    let Some((&width, outer_axes)) = shape.split_last() else {
        panic!("a scalar cannot be replayed: {description}")
    };
    let mut row = Vec::new();
    for column in 0..width {
        let value = column as f32 / width as f32;
        match description[1].as_str() {
            Some("float32") => row.extend(value.to_le_bytes()),
            Some("float16") => row.extend(half::f16::from_f32(value).to_le_bytes()),
            _ => panic!("this type cannot be replayed: {description}"),
        }
    }
    row.repeat(outer_axes.iter().product())
}
