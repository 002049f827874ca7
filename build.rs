//! Compiles `recorder/`, the library that `record` preloads, so that the binary can carry it.
//!
//! Cargo cannot yet hand one crate's shared library to another. The recorder has no dependencies,
//! so one call of the compiler serves.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=recorder");
    let variable = |name| env::var(name).expect("Cargo sets it");
    let library = PathBuf::from(variable("OUT_DIR")).join("recorder.so");
    if variable("CARGO_CFG_TARGET_OS") != "linux" {
        return std::fs::write(library, "").expect("the build folder can be written");
    }
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args([
        "recorder/lib.rs",
        "--crate-name=recorder",
        "--crate-type=cdylib",
        "--edition=2024",
    ]);
    rustc.args(["-O", "-Cstrip=symbols", "--target", &variable("TARGET"), "-o"]).arg(library);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    assert!(
        rustc.status().expect("the compiler starts").success(),
        "the recorder does not compile"
    );
}
