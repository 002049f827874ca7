//! Putting TensorRT's refusals in the user's terms. Its own words go along as the log.

use super::discover::Installed;
use super::logger;
use super::plugins::StockPlugins;
use crate::error::{Error, ErrorKind, Remedy, Result};
use crate::model::{EngineHeader, Format, Version};
use crate::util::choice::Choice;
use crate::util::text;

const REBUILD: &str = "Rebuild the engine on this machine from its ONNX file.";

/// The runtime that refused an engine.
pub struct Refuser<'a> {
    pub title: &'a str,
    pub version: Version,
    pub gpu: &'a str,
    pub stock_plugins: StockPlugins,
}

/// `pip install "tensorrt==10.7.0.*"`
fn pip_line(header: &EngineHeader) -> Option<String> {
    let package = if header.format == Format::TensorRtRtx { "tensorrt-rtx" } else { "tensorrt" };
    let Version { major, minor, patch, .. } = header.built_with?;
    Some(format!("pip install \"{package}=={major}.{minor}.{patch}.*\""))
}

fn other_runtime_needed(cause: String, header: &EngineHeader) -> Error {
    let next_step = match pip_line(header) {
        Some(line) => format!(
            "Run `{line}` in the active environment, name that version's folder with --tensorrt, or \
             rebuild the engine from its ONNX file."
        ),
        None => "Name the folder of the TensorRT that built it with --tensorrt, or rebuild it from its ONNX file.".into(),
    };
    Error::new(ErrorKind::Runtime, cause, next_step).with_remedy(Remedy::ChooseRuntime)
}

pub fn no_runtime(header: &EngineHeader, installed: &[Installed]) -> Error {
    let version = header.built_with.map_or("8.5 or older".into(), |version| version.to_string());
    let others = text::joined(installed.iter().map(|library| library.runtime().title()), ", ");
    let found = if installed.is_empty() {
        "no TensorRT was found".to_owned()
    } else {
        format!("only {others} was found")
    };
    other_runtime_needed(
        format!("This engine needs {} {version}, but {found}.", header.format.label()),
        header,
    )
}

/// Adds the runtime that the engine will need next, if that is missing too.
pub fn without_gpu(mut error: Error, header: &EngineHeader, has_runtime: bool) -> Error {
    if let Some((line, version)) = pip_line(header).zip(header.built_with).filter(|_| !has_runtime)
    {
        error.next_step +=
            &format!(" The engine also needs {} {version}: `{line}`.", header.format.label());
    }
    error.with_remedy(Remedy::Connect)
}

pub fn cannot_build_without_gpu(error: Error) -> Error {
    Error::new(
        ErrorKind::Runtime,
        format!("{} TensorRT builds an engine only on the GPU that is to run it.", error.cause),
        "Build on that machine with --remote, or use TensorRT-RTX (`pip install tensorrt-rtx`), which needs no GPU.",
    )
}

pub fn refused(header: &EngineHeader, refuser: &Refuser, log: Vec<String>) -> Error {
    let (Refuser { title, gpu, .. }, said) = (refuser, log.join("\n"));
    let explained =
        (host_code(&said).or_else(|| plugin(&said, refuser)).or_else(|| device(&said, gpu)))
            .or_else(|| memory(&said))
            .or_else(|| platform(&said))
            .or_else(|| version(header, refuser, &said));
    let unexplained = || {
        let next_step = "Read TensorRT's log. Copy the file again in case it is damaged, or rebuild it on this machine.";
        Error::new(
            ErrorKind::Runtime,
            format!("{title} cannot load this engine on {gpu}."),
            next_step,
        )
    };
    explained.unwrap_or_else(unexplained).with_log(log)
}

fn host_code(said: &str) -> Option<Error> {
    said.contains("HostCodeAllowed").then(|| {
        Error::new(
            ErrorKind::Runtime,
            "This engine holds CPU code, which runs with your rights when it loads.",
            "If you trust whoever made it, allow that with --allow-host-code.",
        )
        .with_remedy(Remedy::AllowHostCode)
    })
}

fn plugin(said: &str, refuser: &Refuser) -> Option<Error> {
    let which = match word_after(said, "find plugin:") {
        Some(name) => format!("the plugin \"{name}\""),
        None if said.contains("not found in Plugin Registry") => "a plugin".to_owned(),
        None => return None,
    };
    let stock = refuser
        .stock_plugins
        .as_ref()
        .err()
        .map(|why| format!(" If it is one of NVIDIA's, those are missing: {why}."));
    let next_step =
        format!("Name the library that has it with --plugin.{}", stock.unwrap_or_default());
    Some(
        Error::new(
            ErrorKind::Runtime,
            format!("This engine needs {which}, which is not loaded."),
            next_step,
        )
        .with_remedy(Remedy::ChooseRuntime),
    )
}

/// In the usual message "expecting" is this machine and "got" is the file. The others are the
/// other way round.
fn device(said: &str, gpu: &str) -> Option<Error> {
    let rest_of_line = |words| said.split_once(words).and_then(|(_, rest)| rest.lines().next());
    let (built_for, here) = if let Some(here) = word_after(said, "expecting compute") {
        (word_after(said, "got compute")?.to_owned(), here)
    } else if let Some(least) = word_after(said, "Expected compute capability >=") {
        (format!("{least} or later"), word_after(said, "got compute capability =")?)
    } else {
        let supported = rest_of_line("Supported compute capabilities are:")?;
        let supported = supported.split(|c: char| c.is_alphabetic() && !"SM".contains(c)).next()?;
        (
            supported.trim_matches([' ', '.', ',', ')']).to_owned(),
            word_after(said, "the current compute capability")?,
        )
    };
    let cause = format!(
        "This engine was built for a GPU of compute capability {built_for}, but this machine's {gpu} is {here}."
    );
    Some(
        Error::new(
            ErrorKind::Runtime,
            cause,
            format!("{REBUILD} Or run it where it was built, with --remote."),
        )
        .with_remedy(Remedy::Connect),
    )
}

fn memory(said: &str) -> Option<Error> {
    let said = said.to_lowercase();
    (said.contains("out of memory") || said.contains("outofmemory"))
        .then(super::cuda::out_of_memory)
}

fn platform(said: &str) -> Option<Error> {
    said.contains("Platform specific tag mismatch").then(|| {
        Error::new(
            ErrorKind::Runtime,
            "This engine was built on another operating system or kind of processor.",
            REBUILD,
        )
    })
}

fn version(
    header: &EngineHeader,
    Refuser { title, version, .. }: &Refuser,
    said: &str,
) -> Option<Error> {
    let cause = match header.built_with {
        Some(built) if built.release() == version.release() && !said.contains("ersion") => {
            return None;
        }
        Some(built) => format!(
            "This engine was built by {} {built}, but the runtime here is {title}.",
            header.format.label()
        ),
        None => format!(
            "{title} cannot load this engine, which is from before TensorRT 8.6 and does not name its version."
        ),
    };
    Some(other_runtime_needed(cause, header))
}

fn word_after<'a>(text: &'a str, words: &str) -> Option<&'a str> {
    Some(text.split_once(words)?.1.split_whitespace().next()?.trim_end_matches([',', '.', ')']))
}

pub fn require(accepted: bool, action: impl FnOnce() -> String) -> Result<()> {
    if accepted { Ok(()) } else { Err(could_not(&action())) }
}

/// For a call that has just failed.
pub fn could_not(action: &str) -> Error {
    let log = logger::take().lines;
    let unexplained = || {
        let reason = log
            .iter()
            .find_map(|line| line.strip_prefix("[E] "))
            .map(|line| text::shortened(line, 300));
        Error::new(
            ErrorKind::Runtime,
            format!(
                "TensorRT could not {action}{}",
                reason.map_or(".".into(), |reason| format!(": {reason}"))
            ),
            "Check that the sizes suit the model, and read TensorRT's log.",
        )
    };
    memory(&log.join("\n")).unwrap_or_else(unexplained).with_log(log)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_refusal_is_told_in_the_users_terms_with_the_log_kept() {
        let version = Version { major: 10, minor: 7, patch: 0, build: None };
        let header = EngineHeader {
            format: Format::TensorRt,
            built_with: Some(version),
            start: 0,
            length: None,
            metadata: [].into(),
        };
        let refuser = Refuser {
            title: "TensorRT 10.7.0",
            version,
            gpu: "RTX 4090",
            stock_plugins: Err("no cuDNN".into()),
        };
        for (said, expected) in [
            (
                "on an incompatible device, expecting compute 8.9 got compute 7.5, please",
                "capability 7.5, but this machine's RTX 4090 is 8.9.",
            ),
            (
                "Expected compute capability >=8.0 but got compute capability =7.5.",
                "8.0 or later, but this machine's RTX 4090 is 7.5.",
            ),
            (
                "getPluginCreator could not find plugin: YoloLayer_TRT version: 1",
                "the plugin \"YoloLayer_TRT\"",
            ),
            (
                "(Cannot find plugin: EfficientNMS_TRT, version: 1, namespace:.)",
                "those are missing: no cuDNN",
            ),
            ("since IRuntime::getEngineHostCodeAllowed() is false.", "--allow-host-code"),
            ("Error Code 1: Cuda Runtime (out of memory)", "The GPU is out of memory"),
            ("Platform specific tag mismatch detected.", "another operating system"),
            ("Version tag does not match.", "pip install \"tensorrt==10.7.0.*\""),
            ("something new", "cannot load this engine on RTX 4090"),
        ] {
            let error = refused(&header, &refuser, vec![said.into()]);
            assert!(error.to_string().contains(expected), "{error}");
            assert_eq!(error.log, [said]);
        }
    }
}
