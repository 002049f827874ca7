//! A worker at the far end of a command.

use std::io;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::support::{PROGRAM, Workdir, eventually};

/// Starts a worker in another folder, after a login banner.
pub fn elsewhere(workdir: &Workdir) -> String {
    workdir.write("far/fruit.onnx", workdir.read("^assets/samples/classes.onnx"));
    format!("echo Welcome; cd '{}' && exec '{PROGRAM}' worker", workdir.path("far").display())
}

#[test]
fn the_model_may_be_on_either_side() {
    let workdir = Workdir::new();
    let remote = elsewhere(&workdir);
    workdir.write("near.onnx", workdir.read("far/fruit.onnx"));
    for model in ["near.onnx", "fruit.onnx", "remote:fruit.onnx", "sample:classes"] {
        let called = workdir.call_with(
            &format!("run {model} sample:classes/plum.jpg --json"),
            "--remote",
            &remote,
        );
        assert_eq!(called.lines()[0]["top"][0]["label"], "plum", "{model}");
        let called = workdir.call_with(&format!("inspect {model} --json"), "--remote", &remote);
        assert_eq!(called.lines()[0]["inputs"][0]["name"], "image", "{model}");
    }
}

#[test]
fn weight_files_travel_with_their_model() {
    let workdir = Workdir::new();
    workdir.paint("grey.png", [8, 8], |_, _| [5; 3]);
    let line = "run ^tests/fixtures/outside_weights.onnx grey.png --normalize raw --out .";
    assert_eq!(workdir.call_with(line, "--remote", &elsewhere(&workdir)).status, 0);
    assert_eq!(workdir.npy::<f32>("grey.y.npy").1[0], 10.0);
}

#[test]
fn a_worker_that_does_not_answer_properly_is_an_error_and_nothing_runs_in_its_place() {
    let version = env!("CARGO_PKG_VERSION");
    for (command, words) in [
        ("echo Permission denied >&2; exit 255", ["No worker answered", "Permission denied"]),
        ("echo enginescope worker 0.0.1; cat", ["is enginescope 0.0.1", "same version"]),
        (
            &format!("echo enginescope worker {version}; head -c 1 >/dev/null"),
            ["connection to the worker was lost", "Reconnect"],
        ),
        (
            &format!("echo enginescope worker {version}; echo gibberish; cat >/dev/null"),
            ["sent an invalid message", "Retry"],
        ),
    ] {
        let called = Workdir::new().call_with("run sample:mask", "--remote", command);
        called.assert_fails(1, &words);
        assert_eq!(called.output, "");
    }
}

/// A real `sshd` on loopback, behind a link that can be cut.
pub struct Ssh {
    server: Child,
    links: Arc<Mutex<Vec<TcpStream>>>,
    pub command: String,
}

impl Ssh {
    pub fn start(workdir: &Workdir) -> Self {
        for key in ["~host", "~user"] {
            let made = Command::new("ssh-keygen")
                .args(["-q", "-t", "ed25519", "-N", "", "-f"])
                .arg(workdir.path(key))
                .status();
            assert!(made.unwrap().success());
        }
        let listen = || TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listen().local_addr().unwrap();
        let relay = listen();
        let folder = workdir.path("").display().to_string();
        let config = format!(
            "ListenAddress {address}\nHostKey {folder}host\nAuthorizedKeysFile {folder}user.pub\n\
             StrictModes no\nPidFile none\n"
        );
        workdir.write("sshd_config", config);
        let server = Command::new("/usr/sbin/sshd")
            .args(workdir.arguments("-D -q -f ~sshd_config"))
            .spawn()
            .unwrap();
        let command = format!(
            "ssh -F none -i {folder}user -o UserKnownHostsFile={folder}known \
             -o StrictHostKeyChecking=accept-new -o BatchMode=yes -p {} 127.0.0.1 {PROGRAM} worker",
            relay.local_addr().unwrap().port()
        );
        let ssh = Self { server, links: Arc::default(), command };
        assert!(eventually(|| TcpStream::connect(address).is_ok()));

        let links = Arc::clone(&ssh.links);
        thread::spawn(move || {
            for near in relay.incoming().flatten() {
                let far = TcpStream::connect(address).unwrap();
                for (from, to) in [(&near, &far), (&far, &near)] {
                    let [mut from, mut to] = [from, to].map(|end| end.try_clone().unwrap());
                    thread::spawn(move || {
                        io::copy(&mut from, &mut to).and_then(|_| to.shutdown(Shutdown::Write))
                    });
                }
                links.lock().unwrap().extend([near, far]);
            }
        });
        ssh
    }

    pub fn cut(&self) {
        for end in self.links.lock().unwrap().drain(..) {
            _ = end.shutdown(Shutdown::Both);
        }
    }
}

impl Drop for Ssh {
    fn drop(&mut self) {
        self.cut();
        _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

#[test]
#[ignore = "needs sshd"]
fn a_model_runs_through_ssh() {
    let workdir = Workdir::new();
    let ssh = Ssh::start(&workdir);
    let called = workdir.call_with(
        "run ^assets/samples/classes.onnx sample:classes/lemon.jpg --json",
        "--remote",
        &ssh.command,
    );
    assert_eq!(called.status, 0, "{}", called.errors);
    assert_eq!(called.lines()[0]["top"][0]["label"], "lemon");
}
