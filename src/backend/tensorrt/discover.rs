//! Finding TensorRT libraries without loading them, since one process can hold only one.

use std::path::{Path, PathBuf};

use tracing::debug;

use crate::backend::{Backend, BackendOptions, Edition, Platform, Runtime, search};
use crate::error::{Error, ErrorKind, Remedy, Result};
use crate::model::{EngineHeader, Format};
use crate::util::choice::Choice;
use crate::util::{files, text};

const LEAN: &str = "nvinfer_lean";
const LIBRARIES: [&str; 4] = ["nvinfer", LEAN, "nvinfer_dispatch", "tensorrt_rtx"];

/// A library on disk, with what its file name and its wheel say of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Installed {
    pub path: PathBuf,
    pub product: Format,
    /// The major, minor and patch number, as far as they are known.
    pub version: Vec<u32>,
    pub edition: Edition,
}

/// How well a library's version matches an engine's. A lesser value is a better match.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum VersionMatch {
    /// The known parts of the version agree.
    Possible { unknown_parts: usize },
    /// A version that differs only in its patch is nearer than one that differs in its major.
    Different { parts_from_first_difference: usize },
}

impl Installed {
    pub fn at(path: PathBuf) -> Self {
        let name = search::real_name(&path);
        let from_name = parse_version(&search::version_in_name(&name));
        let from_wheel = wheel_version(&path).filter(|wheel| wheel.starts_with(&from_name));
        let product =
            if name.contains("tensorrt_rtx") { Format::TensorRtRtx } else { Format::TensorRt };
        let version = from_wheel.unwrap_or(from_name);
        let is_named = |edition: &Edition| name.contains(&edition.added_to("nvinfer", '_'));
        let edition = [Edition::Lean, Edition::Dispatch].into_iter().find(is_named);
        Self { path, product, version, edition: edition.unwrap_or_default() }
    }

    /// Returns a name such as `TensorRT lean`.
    pub fn name(&self) -> String {
        self.edition.added_to(self.product.label(), ' ')
    }

    pub fn title(&self) -> String {
        self.runtime().title()
    }

    pub fn runtime(&self) -> Runtime {
        Runtime {
            backend: Backend::TensorRt,
            name: self.name(),
            version: text::joined(&self.version, "."),
            path: self.path.clone(),
            can_build: self.parser().is_some(),
            problem: None,
        }
    }

    /// Finds another library of the same major version in the same folder.
    pub fn sibling(&self, stem: &str) -> Option<PathBuf> {
        let major = |path: &PathBuf| {
            parse_version(&search::version_in_name(&files::name_of(path))).first().copied()
        };
        // On Windows, TensorRT 8's names have no version.
        let suits = |path: &PathBuf| {
            self.version.is_empty()
                || major(path) == self.version.first().copied()
                || cfg!(windows) && major(path).is_none()
        };
        search::libraries_in(self.path.parent()?, &[stem]).into_iter().find(suits)
    }

    /// Finds the ONNX parser's library. Only a full runtime can build.
    pub fn parser(&self) -> Option<PathBuf> {
        if self.edition != Edition::Full {
            return None;
        }
        let is_rtx = self.product == Format::TensorRtRtx;
        self.sibling(if is_rtx { "tensorrt_onnxparser_rtx" } else { "nvonnxparser" })
    }

    /// Whether all that is known of its version agrees with the engine's.
    pub fn may_have_built(&self, header: &EngineHeader) -> bool {
        matches!(self.version_match(header), VersionMatch::Possible { .. })
    }

    /// Whether it would load the engine if that was built to be version-compatible.
    pub fn is_newer_than(&self, header: &EngineHeader) -> bool {
        header.format == Format::TensorRt
            && header.built_with.is_some_and(|built| self.version[..] > built.release()[..])
    }

    fn version_match(&self, header: &EngineHeader) -> VersionMatch {
        // A file that names no version is from before 8.6, and only 8.5 of those is supported.
        let wanted = header.built_with.map_or(vec![8], |version| version.release().to_vec());
        match self.version.iter().zip(&wanted).position(|(found, wanted)| found != wanted) {
            Some(part) => {
                VersionMatch::Different { parts_from_first_difference: wanted.len() - part }
            }
            None => {
                let unknown_parts = wanted.len().saturating_sub(self.version.len());
                VersionMatch::Possible { unknown_parts }
            }
        }
    }
}

fn parse_version(version: &str) -> Vec<u32> {
    version.split('.').map_while(|part| part.parse().ok()).take(3).collect()
}

/// Reads the version from the folder, such as `tensorrt_cu12_libs-10.7.0.dist-info`, that pip puts
/// beside the library's package.
fn wheel_version(library: &Path) -> Option<Vec<u32>> {
    let package = library.parent()?;
    let entry = format!("{}/{}", files::name_of(package), files::name_of(library));
    let lists_library = |wheel: &PathBuf| {
        std::fs::read_to_string(wheel.join("RECORD")).is_ok_and(|record| record.contains(&entry))
    };
    let wheels = search::entries_with_prefix(package.parent()?, "tensorrt");
    let name = files::name_of(&wheels.into_iter().find(lists_library)?);
    let (_, version) = name.split_once('-')?;
    Some(parse_version(version))
}

/// Finds the libraries at the path that the user named, or else in all the usual places.
pub fn installed(options: &BackendOptions) -> Result<Vec<Installed>> {
    let named = options.tensorrt.as_deref();
    let paths = search::find_libraries("TensorRT", &LIBRARIES, named, &options.folders)?;
    Ok(paths.into_iter().map(Installed::at).collect())
}

/// Finds the lean runtime of the version that built an engine, or the one that the user named.
pub fn lean_runtime(header: &EngineHeader, options: &BackendOptions) -> Result<Option<PathBuf>> {
    let named = options.lean_runtime.as_deref();
    let paths = search::find_libraries("lean TensorRT", &[LEAN], named, &options.folders)?;
    let suits =
        |path: &PathBuf| named.is_some() || Installed::at(path.clone()).may_have_built(header);
    Ok(paths.into_iter().find(suits))
}

/// Returns each library that may have built this engine, likeliest first, and then each newer one.
/// If there is none, it returns the nearest, which will say why it cannot load the engine.
pub fn candidates(header: &EngineHeader, installed: &[Installed]) -> Vec<Installed> {
    let mut candidates = installed.to_vec();
    candidates.retain(|library| library.product == header.format);
    candidates.sort_by_key(|library| (library.version_match(header), library.edition));
    let may_load =
        |library: &Installed| library.may_have_built(header) || library.is_newer_than(header);
    if candidates.iter().any(may_load) {
        candidates.retain(may_load);
    } else {
        candidates.truncate(1);
    }

    let builder = header.builder_title();
    for library in installed {
        let path = library.path.display();
        if candidates.contains(library) {
            debug!(%path, "{} is a candidate for an engine from {builder}", library.title());
        } else {
            debug!(%path, "{} is passed over: the engine is from {builder}", library.title());
        }
    }
    candidates
}

/// Returns the first library that can build, preferring TensorRT where there is a GPU, and
/// TensorRT-RTX where there is none.
pub fn choose_builder(installed: &[Installed], has_gpu: bool) -> Result<Installed> {
    let preferred = if has_gpu { Format::TensorRt } else { Format::TensorRtRtx };
    let (able, unable): (Vec<_>, Vec<_>) =
        installed.iter().partition(|library| library.parser().is_some());
    for library in unable {
        let path = library.path.display();
        debug!(%path, "{} is passed over: it has no ONNX parser", library.title());
    }
    if let Some(library) = able.into_iter().min_by_key(|library| library.product != preferred) {
        return Ok(library.clone());
    }
    let cause = if installed.is_empty() {
        "Building needs TensorRT or TensorRT-RTX, and neither was found.".to_owned()
    } else {
        let found = text::joined(installed.iter().map(Installed::title), ", ");
        format!(
            "Building needs a full runtime with its ONNX parser, but only {found} was found, \
             without one."
        )
    };
    let next_step = Platform::here().how_to_install();
    Err(Error::new(ErrorKind::Runtime, cause, next_step).with_remedy(Remedy::ChooseRuntime))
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
        let lean = "libnvinfer_lean.so.10.7.0";
        assert_eq!(for_version([10, 3, 0]), [names[1], names[2], lean]);
        assert_eq!(for_version([10, 7, 0]), [names[2], lean]);
        assert_eq!(for_version([10, 5, 0]), [names[2], lean]);
        assert_eq!(for_version([8, 6, 0]), [names[0], names[1], names[2], lean]);
        assert_eq!(for_version([11, 0, 0]).len(), 1);
        assert!(tried(&header(Format::TensorRtRtx, [1, 6, 1])).is_empty());

        let unversioned = EngineHeader { built_with: None, ..header(Format::TensorRt, [0; 3]) };
        assert_eq!(tried(&unversioned), ["libnvinfer.so.8.5.3", names[0]]);
    }

    #[test]
    fn a_wheel_tells_the_version_that_its_file_names_lack() {
        let packages = tempfile::tempdir().unwrap();
        let libs = packages.path().join("tensorrt_libs");
        let wheel = packages.path().join("tensorrt_cu12_libs-10.7.0.post1.dist-info");
        fs::create_dir(&libs).unwrap();
        fs::create_dir(&wheel).unwrap();
        fs::write(libs.join("libnvinfer.so.10"), "").unwrap();
        fs::write(wheel.join("RECORD"), "tensorrt_libs/libnvinfer.so.10,,\n").unwrap();
        assert_eq!(installed_in(&libs)[0].version, [10, 7, 0]);
    }
}
