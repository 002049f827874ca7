//! Explaining why an engine does not load. TensorRT's own words go along as the error's log.
//!
//! TensorRT gives no error code for a refusal, so this is where its messages are recognized.

use super::discover::Installed;
use super::result::{out_of_gpu_memory, reports_out_of_memory};
use super::safe::StockPlugins;
use crate::backend::options::digest_of;
use crate::backend::{Edition, Platform};
use crate::error::{Error, ErrorKind, Remedy};
use crate::model::{EngineHeader, Format, Version};
use crate::util::text;

const REBUILD: &str = "Rebuild the engine on this machine from its ONNX file.";

/// Returns a command such as `pip install "tensorrt-cu12==10.7.0.*"`, if there is one that works.
fn pip_command(header: &EngineHeader, platform: Platform) -> Option<String> {
    let requirement = platform.requirement(header.format, Edition::Full, header.built_with?)?;
    Some(format!("pip install \"{requirement}\""))
}

fn other_runtime_needed(cause: String, header: &EngineHeader, platform: Platform) -> Error {
    const BY_HAND: &str = "the folder of the TensorRT that built it with --tensorrt, or rebuild \
                           the engine from its ONNX file";
    let next_step = match pip_command(header, platform) {
        Some(command) => format!("Run `{command}` in the active environment, name {BY_HAND}."),
        None if platform.is_jetson => {
            format!("A Jetson has the TensorRT of its JetPack. {REBUILD}")
        }
        None if header.built_with.is_some() => {
            format!("PyPI has no build of that version for this driver. Name {BY_HAND}.")
        }
        None => format!("Name {BY_HAND}."),
    };
    Error::new(ErrorKind::Runtime, cause, next_step).with_remedy(Remedy::ChooseRuntime)
}

pub fn stripped_of_weights() -> Error {
    Error::new(
        ErrorKind::Model,
        "This engine was built without its weights, so it would run and give nonsense.",
        "Refit it from its ONNX file and save it again, or build it without stripping weights.",
    )
}

pub fn no_runtime(header: &EngineHeader, installed: &[Installed]) -> Error {
    let needed = header.builder_title();
    let found = if installed.is_empty() {
        "no TensorRT".to_owned()
    } else {
        format!("only {}", text::joined(installed.iter().map(Installed::title), ", "))
    };
    let cause = format!("This engine needs {needed}, but {found} was found.");
    other_runtime_needed(cause, header, Platform::here())
}

/// Adds to the GPU's error the runtime that the engine will need next, if that is missing too.
pub fn no_gpu(mut error: Error, header: &EngineHeader, has_runtime: bool) -> Error {
    if !has_runtime && let Some(command) = pip_command(header, Platform::here()) {
        let needed = header.builder_title();
        error.next_step += &format!(" The engine also needs {needed}: `{command}`.");
    }
    error.with_remedy(Remedy::Connect)
}

/// One try at deserializing an engine, with one runtime on one GPU.
pub struct Attempt<'a> {
    pub header: &'a EngineHeader,
    /// The runtime's title, such as `TensorRT 10.7.0`.
    pub runtime: &'a str,
    pub version: Version,
    pub gpu: &'a str,
    pub stock_plugins: &'a StockPlugins,
    pub engine: &'a [u8],
    pub platform: Platform,
}

impl Attempt<'_> {
    pub fn explain_failure(&self, lines: Vec<String>) -> Error {
        let log = lines.join("\n");
        let error = self
            .host_code_refused(&log)
            .or_else(|| self.plugin_missing(&log))
            .or_else(|| self.wrong_gpu(&log))
            .or_else(|| reports_out_of_memory(&log).then(out_of_gpu_memory))
            .or_else(|| wrong_platform(&log))
            .or_else(|| self.wrong_version(&log))
            .unwrap_or_else(|| self.unexplained());
        error.with_log(lines)
    }

    fn plugin_missing(&self, log: &str) -> Option<Error> {
        let plugin = match word_after(log, "find plugin:") {
            Some(name) => format!("the plugin \"{name}\""),
            None if log.contains("not found in Plugin Registry") => "a plugin".to_owned(),
            None => return None,
        };
        let cause = format!("This engine needs {plugin}, which is not loaded.");
        let mut next_step = "Name the library that has it with --plugin.".to_owned();
        if let Err(reason) = self.stock_plugins {
            next_step += &format!(" If it is one of NVIDIA's, those are missing: {reason}.");
        }
        Some(Error::new(ErrorKind::Runtime, cause, next_step).with_remedy(Remedy::ChooseRuntime))
    }

    fn wrong_gpu(&self, log: &str) -> Option<Error> {
        let (built_for, here) = compute_capabilities(log)?;
        let cause = format!(
            "This engine was built for a GPU of compute capability {built_for}, but this \
             machine's {} is {here}.",
            self.gpu
        );
        let next_step = format!("{REBUILD} Or run it where it was built, with --remote.");
        Some(Error::new(ErrorKind::Model, cause, next_step).with_remedy(Remedy::Connect))
    }

    fn wrong_version(&self, log: &str) -> Option<Error> {
        let runtime = self.runtime;
        let cause = if let Some(built_with) = self.header.built_with {
            let mentions_version = log.contains("version") || log.contains("Version");
            let has_other_build =
                self.version.build.is_some_and(|own| Some(own) != built_with.build);
            let is_same_release = built_with.release() == self.version.release();
            if is_same_release && !has_other_build && !mentions_version {
                return None;
            }
            let build = self.version.build.filter(|_| is_same_release);
            let runtime = build.map_or(runtime.into(), |build| format!("{runtime}.{build}"));
            let builder = self.header.builder_title();
            format!("This engine was built by {builder}, but the runtime here is {runtime}.")
        } else {
            format!(
                "{runtime} cannot load this engine, which is from before TensorRT 8.6 and does \
                 not name its version."
            )
        };
        let mut error = other_runtime_needed(cause, self.header, self.platform);
        if self.header.built_with.is_some_and(|built| built.release() < self.version.release())
            && self.header.format == Format::TensorRt
        {
            error.next_step += " If it is version-compatible and holds no runtime, name the lean \
                                runtime of its own version with --lean-runtime.";
        }
        Some(error)
    }

    fn host_code_refused(&self, log: &str) -> Option<Error> {
        log.contains("HostCodeAllowed").then(|| {
            Error::new(
                ErrorKind::Model,
                "This engine holds CPU code, which runs with your rights when it loads.",
                "If you trust whoever made it, allow that with --allow-host-code. That holds \
                 until the file changes.",
            )
            .with_remedy(Remedy::AllowHostCode(digest_of(self.engine)))
        })
    }

    fn unexplained(&self) -> Error {
        Error::new(
            ErrorKind::Model,
            format!("{} cannot load this engine on {}.", self.runtime, self.gpu),
            "Read TensorRT's log. Copy the file again in case it is damaged, or rebuild it on \
             this machine.",
        )
    }
}

fn wrong_platform(log: &str) -> Option<Error> {
    let cause = "This engine was built on another operating system or kind of processor.";
    log.contains("Platform specific tag mismatch")
        .then(|| Error::new(ErrorKind::Model, cause, REBUILD))
}

/// Returns the compute capability that the engine was built for, and that of this machine's GPU.
fn compute_capabilities(log: &str) -> Option<(String, &str)> {
    // In this message "expecting" is this machine, and "got" is the file.
    if let Some(here) = word_after(log, "expecting compute") {
        return Some((word_after(log, "got compute")?.to_owned(), here));
    }
    // In this one they are the other way round.
    if let Some(lowest) = word_after(log, "Expected compute capability >=") {
        return Some((format!("{lowest} or later"), word_after(log, "got compute capability =")?));
    }
    let (_, rest) = log.split_once("Supported compute capabilities are:")?;
    let ends_list = |character: char| character.is_alphabetic() && !"SM".contains(character);
    let supported = rest.lines().next()?.split(ends_list).next()?;
    let supported = supported.trim_matches([' ', '.', ',', ')']);
    Some((supported.to_owned(), word_after(log, "the current compute capability")?))
}

fn word_after<'a>(text: &'a str, words: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(words)?;
    Some(rest.split_whitespace().next()?.trim_end_matches([',', '.', ')']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_refusal_is_told_in_the_users_terms_with_its_kind_and_log() {
        let version = Version { major: 10, minor: 7, patch: 0, build: None };
        let header = EngineHeader {
            format: Format::TensorRt,
            built_with: Some(version),
            start: 0,
            length: None,
            metadata: [].into(),
        };
        let attempt = Attempt {
            header: &header,
            runtime: "TensorRT 10.7.0",
            version,
            gpu: "RTX 4090",
            stock_plugins: &Err("no cuDNN".into()),
            engine: &[],
            platform: Platform::default(),
        };
        for (logged, expected, kind) in [
            (
                "on an incompatible device, expecting compute 8.9 got compute 7.5, please",
                "capability 7.5, but this machine's RTX 4090 is 8.9.",
                ErrorKind::Model,
            ),
            (
                "Expected compute capability >=8.0 but got compute capability =7.5.",
                "8.0 or later, but this machine's RTX 4090 is 7.5.",
                ErrorKind::Model,
            ),
            (
                "getPluginCreator could not find plugin: YoloLayer_TRT version: 1",
                "the plugin \"YoloLayer_TRT\"",
                ErrorKind::Runtime,
            ),
            (
                "(Cannot find plugin: EfficientNMS_TRT, version: 1, namespace:.)",
                "those are missing: no cuDNN",
                ErrorKind::Runtime,
            ),
            (
                "since IRuntime::getEngineHostCodeAllowed() is false.",
                "--allow-host-code",
                ErrorKind::Model,
            ),
            (
                "Error Code 1: Cuda Runtime (out of memory)",
                "The GPU is out of memory",
                ErrorKind::Memory,
            ),
            (
                "Platform specific tag mismatch detected.",
                "another operating system",
                ErrorKind::Model,
            ),
            (
                "Version tag does not match.",
                "pip install \"tensorrt-cu12==10.7.0.*\"",
                ErrorKind::Runtime,
            ),
            ("something new", "cannot load this engine on RTX 4090", ErrorKind::Model),
        ] {
            let error = attempt.explain_failure(vec![logged.into()]);
            assert!(error.to_string().contains(expected), "{error}");
            assert_eq!(error.kind, kind, "{error}");
            assert_eq!(error.log, [logged]);
        }

        let built = |build| Version { build: Some(build), ..version };
        let header = EngineHeader { built_with: Some(built(23)), ..header.clone() };
        let error =
            Attempt { header: &header, version: built(9), ..attempt }.explain_failure(vec![]);
        assert!(
            error.cause.contains("10.7.0.23, but the runtime here is TensorRT 10.7.0.9"),
            "{error}"
        );
    }
}
