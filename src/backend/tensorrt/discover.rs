//! Finding TensorRT libraries without loading them, since one process can hold only one.

use std::path::{Path, PathBuf};

use crate::backend::search;
use crate::error::{Error, Result};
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
    fn at(path: PathBuf) -> Self {
        // `libnvinfer.so.10` is often a link to `libnvinfer.so.10.7.0`.
        let name = files::name_of(&path.canonicalize().unwrap_or_else(|_| path.clone()));
        let named = numbers(name.split_once(".so.").map_or("", |(_, version)| version));
        let version =
            wheel_version(&path).filter(|wheel| wheel.starts_with(&named)).unwrap_or(named);
        let product =
            if name.contains("tensorrt_rtx") { Format::TensorRtRtx } else { Format::TensorRt };
        Self { path, product, version, is_lean: name.contains("_lean") }
    }

    fn in_folder(folder: &Path) -> Vec<Self> {
        let paths = LIBRARIES.iter().flat_map(|start| search::starting_with(folder, start));
        search::without_repeats(paths.collect()).into_iter().map(Self::at).collect()
    }

    /// Lower is likelier to load the engine.
    fn distance(&self, header: &EngineHeader) -> (usize, bool) {
        let wanted = header.built_with.map_or(vec![8], |version| version.release().to_vec());
        let differs = self.version.iter().zip(&wanted).position(|(found, wanted)| found != wanted);
        let known = self.version.len().min(3);
        // One that differs in the patch is worse than any that may still be the very version.
        (differs.map_or(3 - known, |part| 10 - part), self.is_lean)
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

/// The libraries at a path that the user named, or else in all the usual places.
pub fn installed(named: Option<&Path>) -> Result<Vec<Installed>> {
    let found: Vec<_> = match named {
        None => {
            return Ok(search::usual_folders()
                .iter()
                .flat_map(|f| Installed::in_folder(f))
                .collect());
        }
        // Absolute, because the loader would look for a bare name elsewhere.
        Some(path) if path.is_file() => {
            std::path::absolute(path).into_iter().map(Installed::at).collect()
        }
        Some(path) => {
            [path, &path.join("lib")].into_iter().flat_map(Installed::in_folder).collect()
        }
    };
    match named.filter(|_| found.is_empty()) {
        Some(path) => Err(Error::new(
            format!("There is no TensorRT library at {}.", path.display()),
            format!("Name one of {}, or the folder that holds it.", LIBRARIES.join(", ")),
        )),
        None => Ok(found),
    }
}

/// The library that is likeliest to load this engine.
pub fn best_for(header: &EngineHeader, named: Option<&Path>) -> Result<Installed> {
    let all = installed(named)?;
    let suitable = all.iter().filter(|library| library.product == header.format);
    suitable.min_by_key(|library| library.distance(header)).cloned().ok_or_else(|| {
        let others = all.iter().map(|library| library.path.display());
        let others = if all.is_empty() {
            String::new()
        } else {
            format!(", only {}", text::joined(others, ", "))
        };
        Error::new(
            format!("This engine needs {}, and none was found{others}.", header.format.label()),
            super::failure::install_advice(header),
        )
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

    #[test]
    fn the_library_that_matches_the_engine_is_chosen() {
        let folder = tempfile::tempdir().unwrap();
        let names = ["libnvinfer.so.8.6.1", "libnvinfer.so.10.3.0", "libnvinfer.so.10.7.0"];
        for name in names.iter().chain(&["libnvinfer_lean.so.10.7.0", "libnvinfer_plugin.so.10"]) {
            fs::write(folder.path().join(name), "").unwrap();
        }
        let best = |format, version| best_for(&header(format, version), Some(folder.path()));
        let name = |version| files::name_of(&best(Format::TensorRt, version).unwrap().path);
        assert_eq!([[8, 6, 0], [10, 3, 0], [10, 7, 0]].map(name), names);
        let error = best(Format::TensorRtRtx, [1, 6, 1]).unwrap_err();
        assert!(error.next_step.contains("pip install \"tensorrt-rtx==1.6.1.*\""), "{error}");
    }

    #[test]
    fn a_wheel_tells_the_version_that_its_file_names_lack() {
        let packages = tempfile::tempdir().unwrap();
        let [libs, wheel] = ["tensorrt_libs", "tensorrt_cu12_libs-10.7.0.post1.dist-info"]
            .map(|n| packages.path().join(n));
        [&libs, &wheel].into_iter().for_each(|folder| fs::create_dir(folder).unwrap());
        fs::write(libs.join("libnvinfer.so.10"), "").unwrap();
        fs::write(wheel.join("RECORD"), "tensorrt_libs/libnvinfer.so.10,,\n").unwrap();
        assert_eq!(installed(Some(&libs)).unwrap()[0].version, [10, 7, 0]);
    }
}
