//! Finding shared libraries where users keep them, and loading one together with those it needs.

use std::collections::HashSet;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use libloading::Library;
use tracing::{debug, trace};

use super::library_name::LibraryName;
use super::os;
use crate::error::{Error, ErrorKind, Remedy, Result};
use crate::util::files;

/// These folders are searched in order. A part of a path may end in `*`.
const SYSTEM_FOLDERS: [&str; 12] = [
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib/aarch64-linux-gnu",
    "/usr/lib/aarch64-linux-gnu/tegra",
    "/usr/lib64",
    "/usr/lib/wsl/lib",
    "/usr/local/lib",
    "/usr/local/cuda/lib64",
    "/usr/local/tensorrt*/lib",
    "/usr/local/TensorRT*/lib",
    "/usr/src/tensorrt/lib",
    "/opt/tensorrt*/lib",
    "/opt/TensorRT*/lib",
];

/// A Python environment keeps its packages in these folders below its root.
const PACKAGE_FOLDERS: [&str; 4] = [
    "lib/python3*/site-packages",
    "lib/python3*/dist-packages",
    "Lib/site-packages",
    "site-packages",
];
const WHEEL_FOLDERS: [&str; 5] =
    ["tensorrt*", "onnxruntime/capi", "nvidia/*/lib", "nvidia/*/bin", "nvidia/*/bin/x86_64"];

/// From a library's folder, these lead to the other wheels of its environment.
const SIBLING_FOLDERS: &[&str] = if cfg!(windows) {
    &[
        ".",
        "../nvidia/*/bin",
        "../nvidia/*/bin/x86_64",
        "../../nvidia/*/bin",
        "../../nvidia/*/bin/x86_64",
    ]
} else {
    &[".", "../nvidia/*/lib", "../../nvidia/*/lib", "../tensorrt*", "../../.."]
};

/// Finds the libraries that have one of these `stems`. It looks only at the path that
/// the user `named`, if there is one, and otherwise in the `added` folders and the usual ones.
pub fn find_libraries(
    product: &str,
    stems: &[&str],
    named: Option<&Path>,
    added: &[PathBuf],
) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    let mut folders = Vec::new();
    match named {
        Some(path) if path.is_file() => found.push(path.to_owned()),
        Some(path) => folders.extend(library_folders_in(path)),
        None => {
            folders.extend(added.iter().flat_map(|root| library_folders_in(root)));
            folders.extend(usual_folders());
        }
    }
    if !folders.is_empty() {
        debug!(?folders, "Searching for {product}");
    }
    for folder in &folders {
        found.extend(libraries_in(folder, stems));
    }
    deduplicate_by_path(&mut found, |path| path);
    for path in &found {
        debug!(path = %path.display(), "Found {product}");
    }

    if found.is_empty() {
        debug!("Found no {product}");
        if let Some(path) = named {
            let names = Vec::from_iter(stems.iter().map(|stem| LibraryName::file_name(stem)));
            let error = Error::new(
                ErrorKind::Runtime,
                format!("There is no {product} library at {}.", path.display()),
                format!("Name the library ({}), or the folder that holds it.", names.join(", ")),
            );
            return Err(error.with_remedy(Remedy::ChooseRuntime));
        }
    }
    Ok(found)
}

/// `root` may be a folder of libraries, an unpacked archive or a Python environment.
fn library_folders_in(root: &Path) -> Vec<PathBuf> {
    let mut folders = vec![root.to_owned(), root.join("capi")];
    folders.extend(wheel_folders_in(root));
    folders.extend(matching_any(root, &WHEEL_FOLDERS));
    folders.extend([root.join("lib"), root.join("bin")]);
    folders
}

fn wheel_folders_in(environment: &Path) -> Vec<PathBuf> {
    let packages = matching_any(environment, &PACKAGE_FOLDERS);
    packages.iter().flat_map(|packages| matching_any(packages, &WHEEL_FOLDERS)).collect()
}

/// Lists a folder's libraries, in the order of their `stems`.
pub fn libraries_in(folder: &Path, stems: &[&str]) -> Vec<PathBuf> {
    let position = |path: PathBuf| {
        let name = LibraryName::parse(&files::name_of(&path))?;
        Some((stems.iter().position(|stem| *stem == name.stem)?, path))
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut found = Vec::from_iter(entries.map(|entry| entry.path()).filter_map(position));
    found.sort();
    found.into_iter().map(|(_, path)| path).collect()
}

/// Lists the folders of the active Python environments, then the loader's, then the system's.
fn usual_folders() -> Vec<PathBuf> {
    let home = env::home_dir().unwrap_or_default();
    let mut folders = Vec::new();
    for root in python_environments() {
        folders.extend(library_folders_in(&root));
    }
    folders.extend(own_installation().iter().flat_map(|root| wheel_folders_in(root)));
    folders.extend(if cfg!(windows) { windows_folders(&home) } else { linux_folders(&home) });
    // An empty entry in a search path means the current folder, where anyone's files may lie.
    folders.retain(|folder| folder.is_absolute());
    deduplicate_by_path(&mut folders, |folder| folder);
    folders
}

fn linux_folders(home: &Path) -> Vec<PathBuf> {
    let mut folders = paths_in_variable("LD_LIBRARY_PATH");
    folders.extend(loader_cache_folders());
    folders.extend(matching_any(Path::new("/"), &SYSTEM_FOLDERS));
    folders.extend(matching(home, "TensorRT*/lib"));
    for root in [home.join(".local"), "/usr/local".into(), "/usr".into()] {
        folders.extend(library_folders_in(&root));
    }
    folders
}

fn windows_folders(home: &Path) -> Vec<PathBuf> {
    // Windows keeps an old ONNX Runtime of its own.
    let system = paths_in_variable("SystemRoot");
    let is_systems = |folder: &PathBuf| {
        let lowercase = |path: &PathBuf| PathBuf::from(path.as_os_str().to_ascii_lowercase());
        system.iter().any(|system| lowercase(folder).starts_with(lowercase(system)))
    };
    let mut folders = paths_in_variable("PATH");
    folders.retain(|folder| !is_systems(folder));
    for toolkit in paths_in_variable("CUDA_PATH") {
        folders.extend(matching_any(&toolkit, &["bin", "bin/x64"]));
    }
    for root in paths_in_variable("ProgramFiles").into_iter().chain([home.to_owned()]) {
        folders.extend(matching_any(&root, &["TensorRT*/lib", "TensorRT*/bin"]));
    }
    folders
}

/// The environment that this program was installed in comes first, whether it is active or not.
fn python_environments() -> Vec<PathBuf> {
    let is_environment =
        |root: &PathBuf| root.join("pyvenv.cfg").exists() || root.join("conda-meta").exists();
    let mut roots = Vec::from_iter(own_installation().filter(is_environment));
    roots.extend(paths_in_variable("VIRTUAL_ENV"));
    roots.extend(paths_in_variable("CONDA_PREFIX"));
    let on_path =
        paths_in_variable("PATH").into_iter().filter_map(|bin| Some(bin.parent()?.to_owned()));
    roots.extend(on_path.filter(is_environment));
    roots
}

/// Returns the root of the Python that pip has put this program in, if it has.
fn own_installation() -> Option<PathBuf> {
    let program = env::current_exe().ok()?;
    let folder =
        program.parent().filter(|folder| folder.ends_with("bin") || folder.ends_with("Scripts"))?;
    Some(folder.parent()?.to_owned())
}

fn paths_in_variable(name: &str) -> Vec<PathBuf> {
    env::var_os(name).map(|paths| env::split_paths(&paths).collect()).unwrap_or_default()
}

/// Keeps the first of any items whose paths lead to the same place, and none that leads nowhere.
pub fn deduplicate_by_path<T>(items: &mut Vec<T>, path: impl Fn(&T) -> &PathBuf) {
    let mut seen = HashSet::new();
    items.retain(|item| path(item).canonicalize().is_ok_and(|real| seen.insert(real)));
}

fn loader_cache_folders() -> Vec<PathBuf> {
    let Ok(output) = Command::new("/sbin/ldconfig").arg("-p").output() else { return Vec::new() };
    let mut folders = Vec::new();
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        if let Some((_, path)) = line.split_once(" => ") {
            folders.extend(Path::new(path).parent().map(Path::to_owned));
        }
    }
    folders.dedup();
    folders
}

fn matching_any(root: &Path, patterns: &[&str]) -> Vec<PathBuf> {
    patterns.iter().flat_map(|pattern| matching(root, pattern)).collect()
}

/// Finds the folders below `root` that match a pattern whose parts may end in `*`.
fn matching(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let mut folders = vec![root.to_owned()];
    for part in pattern.split('/').filter(|part| !part.is_empty()) {
        let children = |folder: &PathBuf| match part.strip_suffix('*') {
            Some(prefix) => entries_with_prefix(folder, prefix),
            None => vec![folder.join(part)],
        };
        folders = folders.iter().flat_map(children).filter(|path| path.is_dir()).collect();
    }
    folders
}

/// A folder that cannot be read has no entries.
pub fn entries_with_prefix(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let Ok(entries) = folder.read_dir() else { return Vec::new() };
    let paths = entries.flatten().map(|entry| entry.path());
    let mut found: Vec<_> = paths.filter(|path| files::name_of(path).starts_with(prefix)).collect();
    found.sort();
    found
}

/// Follows links, because `libnvinfer.so.10` is often a link to `libnvinfer.so.10.7.0`.
pub fn real_name(library: &Path) -> String {
    files::name_of(library.canonicalize().as_deref().unwrap_or(library))
}

/// Returns `10.7.0` for `libnvinfer.so.10.7.0`.
pub fn version_in_name(name: &str) -> String {
    LibraryName::parse(name).map(|name| name.version).unwrap_or_default()
}

/// The library is never unloaded, because these libraries keep threads and exit handlers.
pub fn load_library(path: &Path) -> Result<&'static Library, String> {
    os::search_for_dependencies_in(&matching_any(path.parent().unwrap_or(path), SIBLING_FOLDERS));
    let open = || {
        os::open_library(path).map_err(|error| match std::error::Error::source(&error) {
            Some(loader_message) => loader_message.to_string(),
            None => error.to_string(),
        })
    };
    match retry_with_dependencies(path, open) {
        Ok(library) => {
            debug!(path = %path.display(), "Opened a library");
            Ok(Box::leak(Box::new(library)))
        }
        Err(reason) => {
            debug!(path = %path.display(), "Cannot open a library: {reason}");
            Err(reason)
        }
    }
}

/// Repeats `attempt` while it fails for lack of a library that can be found near `library`, and
/// loads each such library in turn. That spares the user from setting `LD_LIBRARY_PATH`.
pub fn retry_with_dependencies<T>(
    library: &Path,
    attempt: impl Fn() -> Result<T, String>,
) -> Result<T, String> {
    let mut loaded = HashSet::new();
    loop {
        let reason = match attempt() {
            Ok(value) => return Ok(value),
            Err(reason) => reason,
        };
        let Some(name) = missing_dependency(&reason) else { return Err(reason) };
        if !loaded.insert(name.to_owned()) {
            return Err(reason);
        }
        trace!(path = %library.display(), "The library needs {name}");
        let mut folders = matching_any(library.parent().unwrap_or(library), SIBLING_FOLDERS);
        folders.extend(usual_folders());
        let found = folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file());
        load_library(&found.ok_or(reason)?)?;
    }
}

/// Linux's loader names a missing library only in the text of its message.
fn missing_dependency(loader_message: &str) -> Option<&str> {
    let (before, _) = loader_message.split_once(": cannot open shared object file")?;
    before.rsplit(' ').next().filter(|name| !name.contains('/'))
}
