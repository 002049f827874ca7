//! Finding TensorRT libraries without loading them, since one process can hold only one.

use std::path::{Path, PathBuf};

use crate::backend::{Backend, BackendOptions, Runtime, search};
use crate::error::{Error, ErrorKind, Remedy, Result};
use crate::model::{EngineHeader, Format};
use crate::util::choice::Choice;
use crate::util::{files, text};

const LIBRARIES: [&str; 3] = ["libnvinfer.so", "libnvinfer_lean.so", "libtensorrt_rtx.so"];

/// A library, and what its name and its wheel say of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Installed {
    pub path: PathBuf,
    pub product: Format,
    /// As much of major, minor and patch as is told.
    pub version: Vec<u32>,
    pub is_lean: bool,
}

impl Installed {
    pub fn at(path: PathBuf) -> Self {
        // `libnvinfer.so.10` is often a link to `libnvinfer.so.10.7.0`.
        let name = files::name_of(&path.canonicalize().unwrap_or_else(|_| path.clone()));
        let named = numbers(name.split_once(".so.").map_or("", |(_, version)| version));
        let version =
            wheel_version(&path).filter(|wheel| wheel.starts_with(&named)).unwrap_or(named);
        let product =
            if name.contains("tensorrt_rtx") { Format::TensorRtRtx } else { Format::TensorRt };
        Self { path, product, version, is_lean: name.contains("_lean") }
    }

    pub fn runtime(&self) -> Runtime {
        Runtime {
            backend: Backend::TensorRt,
            name: format!("{}{}", self.product.label(), if self.is_lean { " lean" } else { "" }),
            version: text::joined(&self.version, "."),
            path: self.path.clone(),
            can_build: self.parser().is_some(),
            problem: None,
        }
    }

    /// Another library of the same major version, in the same folder.
    pub fn sibling(&self, name: &str) -> Option<PathBuf> {
        let major = self.version.first().map(|major| format!(".{major}")).unwrap_or_default();
        search::starting_with(self.path.parent()?, &format!("{name}.so{major}")).into_iter().next()
    }

    pub fn parser(&self) -> Option<PathBuf> {
        let is_rtx = self.product == Format::TensorRtRtx;
        self.sibling(if is_rtx { "libtensorrt_onnxparser_rtx" } else { "libnvonnxparser" })
            .filter(|_| !self.is_lean)
    }

    /// Whether all that is known of its version agrees with the engine's.
    pub fn may_have_built(&self, header: &EngineHeader) -> bool {
        self.distance(header).0 <= 3
    }

    /// Lower is likelier to load the engine.
    fn distance(&self, header: &EngineHeader) -> (usize, bool) {
        let wanted = header.built_with.map_or(vec![8], |version| version.release().to_vec());
        let differs = self.version.iter().zip(&wanted).position(|(found, wanted)| found != wanted);
        let known = self.version.len().min(wanted.len());
        // One that differs in the patch is worse than any that may still be the very version.
        (differs.map_or(wanted.len() - known, |part| 10 - part), self.is_lean)
    }
}

fn numbers(version: &str) -> Vec<u32> {
    version.split('.').map_while(|part| part.parse().ok()).take(3).collect()
}

/// From the `tensorrt_cu12_libs-10.7.0.dist-info` that lies beside `tensorrt_libs`.
fn wheel_version(library: &Path) -> Option<Vec<u32>> {
    let package = library.parent()?;
    let record = format!("{}/{}", files::name_of(package), files::name_of(library));
    let wheels = search::starting_with(package.parent()?, "tensorrt");
    let holds_it = |wheel: &&PathBuf| {
        std::fs::read_to_string(wheel.join("RECORD")).is_ok_and(|r| r.contains(&record))
    };
    Some(numbers(files::name_of(wheels.iter().find(holds_it)?).split_once('-')?.1))
}

/// The libraries at the path that the user named, or else in all the usual places.
pub fn installed(options: &BackendOptions) -> Result<Vec<Installed>> {
    let paths =
        search::libraries("TensorRT", &LIBRARIES, options.tensorrt.as_deref(), &options.folders)?;
    Ok(paths.into_iter().map(Installed::at).collect())
}

/// Each library that may have built this engine, likeliest first. If there is none, the nearest:
/// it may load a version-compatible engine, and otherwise tells why not.
pub fn candidates(header: &EngineHeader, installed: &[Installed]) -> Vec<Installed> {
    let mut all: Vec<_> =
        installed.iter().filter(|library| library.product == header.format).cloned().collect();
    all.sort_by_key(|library| library.distance(header));
    all.truncate(all.iter().filter(|library| library.may_have_built(header)).count().max(1));
    all
}

/// The first that can build: TensorRT proper where there is a GPU, and otherwise RTX.
pub fn builder(installed: &[Installed], has_gpu: bool) -> Result<Installed> {
    let able = installed.iter().filter(|library| library.parser().is_some());
    able.min_by_key(|library| (library.product == Format::TensorRtRtx) == has_gpu).cloned().ok_or_else(|| {
        let found = text::joined(installed.iter().map(|library| library.runtime().title()), ", ");
        let cause = match installed {
            [] => "Building needs TensorRT or TensorRT-RTX, and neither was found.".to_owned(),
            _ => format!("Building needs a full runtime with its ONNX parser, but only {found} was found, without one."),
        };
        let next_step = "Run `pip install tensorrt` in the active environment, or `pip install tensorrt-rtx` to build with no GPU.";
        Error::new(ErrorKind::Runtime, cause, next_step).with_remedy(Remedy::ChooseRuntime)
    })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::model::Version;

    fn header(format: Format, [major, minor, patch]: [u32; 3]) -> EngineHeader {
        let built_with = Some(Version { major, minor, patch, build: Some(1) });
        EngineHeader { format, built_with, start: 0, length: None, metadata: [].into() }
    }

    fn installed_in(folder: &Path) -> Vec<Installed> {
        installed(&BackendOptions {
            tensorrt: Some(folder.to_owned()),
            ..BackendOptions::default()
        })
        .unwrap()
    }

    #[test]
    fn the_library_that_matches_the_engine_is_chosen() {
        let folder = tempfile::tempdir().unwrap();
        let names = ["libnvinfer.so.8.6.1", "libnvinfer.so.10.3.0", "libnvinfer.so.10.7.0"];
        for name in names.iter().chain(&[
            "libnvinfer_lean.so.10.7.0",
            "libnvinfer_plugin.so.10",
            "libnvinfer.so.8.5.3",
        ]) {
            fs::write(folder.path().join(name), "").unwrap();
        }
        let installed = installed_in(folder.path());
        let tried = |header: &EngineHeader| -> Vec<_> {
            candidates(header, &installed)
                .iter()
                .map(|library| files::name_of(&library.path))
                .collect()
        };
        let for_version = |version| tried(&header(Format::TensorRt, version));
        assert_eq!(for_version([10, 3, 0]), [names[1]]);
        assert_eq!(for_version([10, 7, 0]), [names[2], "libnvinfer_lean.so.10.7.0"]);
        assert_eq!(for_version([8, 6, 0]), [names[0]]);
        assert!(tried(&header(Format::TensorRtRtx, [1, 6, 1])).is_empty());

        let nameless = EngineHeader { built_with: None, ..header(Format::TensorRt, [0; 3]) };
        assert_eq!(tried(&nameless), ["libnvinfer.so.8.5.3", names[0]]);
    }

    #[test]
    fn a_wheel_tells_the_version_that_its_file_names_lack() {
        let packages = tempfile::tempdir().unwrap();
        let [libs, wheel] = ["tensorrt_libs", "tensorrt_cu12_libs-10.7.0.post1.dist-info"]
            .map(|n| packages.path().join(n));
        [&libs, &wheel].into_iter().for_each(|folder| fs::create_dir(folder).unwrap());
        fs::write(libs.join("libnvinfer.so.10"), "").unwrap();
        fs::write(wheel.join("RECORD"), "tensorrt_libs/libnvinfer.so.10,,\n").unwrap();
        assert_eq!(installed_in(&libs)[0].version, [10, 7, 0]);
    }
}
