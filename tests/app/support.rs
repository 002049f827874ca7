//! Calling the program, and finding files.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use image::{Rgb, RgbImage};
use serde_json::Value;
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_enginescope");

/// A file of this repository.
pub fn own(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path from the environment. An ignored test fails without it, rather than passing unrun.
pub fn required(variable: &str) -> PathBuf {
    let value =
        std::env::var_os(variable).unwrap_or_else(|| panic!("set {variable}: see docs/testing.md"));
    std::path::absolute(value).unwrap()
}

/// A folder to work in. Command lines are split at spaces, and in each word `@` stands for the test
/// data, `%` for the runtimes, `^` for this repository and `~` for the folder itself.
pub struct Workdir(TempDir);

impl Workdir {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// One that holds the awkward models and files which the test data's `make_cases.py` writes.
    pub fn cases() -> Self {
        let workdir = Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        // Hard links cost nothing, but a test must write only new files.
        let mut copy = Command::new("cp");
        copy.arg("-al").arg(made_cases().join(".")).arg(workdir.path("~"));
        assert_eq!(Called::of(copy).status, 0);
        workdir
    }

    pub fn path(&self, word: &str) -> PathBuf {
        match word.split_at_checked(1) {
            Some(("@", rest)) => required("ENGINESCOPE_TEST_DATA").join(rest),
            Some(("%", rest)) => required("ENGINESCOPE_TEST_RUNTIMES").join(rest),
            Some(("^", rest)) => own(rest),
            Some(("~", rest)) => self.0.path().join(rest),
            _ => self.0.path().join(word),
        }
    }

    pub fn arguments(&self, line: &str) -> Vec<OsString> {
        let expand = |word: &str| {
            if word.starts_with(['@', '%', '^', '~']) {
                self.path(word).into()
            } else {
                word.into()
            }
        };
        line.split_whitespace().map(expand).collect()
    }

    pub fn command(&self, line: &str) -> Command {
        // `scripts/check-ports` names a script that starts another system's build.
        let other = std::env::var_os("ENGINESCOPE_TEST_PROGRAM");
        let mut command = Command::new(other.unwrap_or(PROGRAM.into()));
        command.args(self.arguments(line)).current_dir(self.0.path());
        command.env("XDG_CONFIG_HOME", self.path("config"));
        command
    }

    /// With one more flag, whose value may hold spaces.
    pub fn call_with(&self, line: &str, flag: &str, value: &str) -> Called {
        let mut command = self.command(line);
        command.args([flag, value]);
        Called::of(command)
    }

    pub fn call(&self, line: &str) -> Called {
        Called::of(self.command(line))
    }

    /// A line of shell, in which `$0` is the program.
    pub fn shell(&self, line: &str) -> Called {
        let mut command = Command::new("bash");
        command.args(["-o", "pipefail", "-c", line, PROGRAM]).current_dir(self.0.path());
        command.env("XDG_CONFIG_HOME", self.path("config"));
        Called::of(command)
    }

    /// A call of the tests' Python that must succeed.
    #[track_caller]
    pub fn python(&self, line: &str) -> Called {
        let mut command = Command::new(required("ENGINESCOPE_TEST_PYTHON"));
        command
            .args(self.arguments(line))
            .current_dir(self.0.path())
            .env("PYTHONDONTWRITEBYTECODE", "1");
        let called = Called::of(command);
        assert_eq!(called.status, 0, "{line}: {}{}", called.output, called.errors);
        called
    }

    /// Each line of a call that must succeed.
    pub fn json(&self, line: &str) -> Vec<Value> {
        let called = self.call(&format!("{line} --json"));
        assert_eq!(called.status, 0, "{line}: {}", called.errors);
        called.lines()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn paint(
        &self,
        name: &str,
        [width, height]: [u32; 2],
        colour: impl Fn(u32, u32) -> [u8; 3],
    ) {
        self.write(name, "");
        RgbImage::from_fn(width, height, |x, y| Rgb(colour(x, y))).save(self.path(name)).unwrap();
    }

    pub fn picture(&self, name: &str) -> image::DynamicImage {
        image::open(self.path(name)).unwrap()
    }

    pub fn npy<T: npyz::Deserialize>(&self, name: &str) -> (Vec<u64>, Vec<T>) {
        let bytes = self.read(name);
        let file = npyz::NpyFile::new(&bytes[..]).unwrap();
        (file.shape().to_vec(), file.into_vec().unwrap())
    }
}

/// Writes the cases once for all the tests of this process.
fn made_cases() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cases");
        _ = std::fs::remove_dir_all(&folder);
        let mut make = Command::new(required("ENGINESCOPE_TEST_PYTHON"));
        make.arg(required("ENGINESCOPE_TEST_DATA").join("scripts/make_cases.py")).arg(&folder);
        let called = Called::of(make);
        assert_eq!(called.status, 0, "{}", called.errors);
        folder
    });
    &FOLDER
}

pub struct Called {
    pub status: i32,
    pub output: String,
    pub errors: String,
}

impl Called {
    pub fn of(mut command: Command) -> Self {
        let done = command.output().unwrap();
        let [output, errors] =
            [done.stdout, done.stderr].map(|text| String::from_utf8(text).unwrap());
        Self { status: done.status.code().expect("no signal ends the program"), output, errors }
    }

    pub fn lines(&self) -> Vec<Value> {
        self.output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn assert_fails(&self, status: i32, words: &[&str]) {
        assert_eq!(self.status, status, "{}", self.errors);
        assert!(
            words.iter().all(|word| self.errors.contains(word)),
            "{words:?} in {}",
            self.errors
        );
    }
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

pub fn finding_codes(line: &Value) -> Vec<&str> {
    line["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|found| found["code"].as_str().unwrap())
        .collect()
}

#[track_caller]
pub fn assert_close(found: impl Into<f64>, expected: f64, tolerance: f64) {
    let found = found.into();
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} ± {tolerance}");
}

/// Whether something comes true before it must be taken for a hang.
pub fn eventually(mut is_true: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_true() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    true
}

/// One number from a process's status, such as `VmRSS` in KiB.
pub fn status_of(process: u32, key: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.lines().find_map(|line| {
        line.strip_prefix(key)?.strip_prefix(':')?.split_whitespace().next()?.parse().ok()
    })
}

pub fn children_of(parent: u32) -> Vec<u32> {
    let all = std::fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    all.filter(|&process| status_of(process, "PPid") == Some(parent.into())).collect()
}

/// In a container nothing may reap a process, but then it is a zombie, and has ended.
pub fn has_ended(process: u32) -> bool {
    std::fs::read_to_string(format!("/proc/{process}/status"))
        .map_or(true, |status| status.contains("zombie"))
}
