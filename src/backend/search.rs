//! Where users keep shared libraries, and loading one together with those it needs.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use libloading::Library;

use crate::util::files;

/// Folders that hold libraries, or `*` patterns of them, most deliberate first.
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

/// Below a Python environment's root.
const PYTHON_FOLDERS: [&str; 3] =
    ["lib/python3*/site-packages/tensorrt*", "lib/python3*/dist-packages/tensorrt*", "lib"];

/// Beside a library that was found: the other wheels of its environment.
const SIBLING_FOLDERS: [&str; 4] = [".", "../nvidia/*/lib", "../tensorrt*", "../../.."];

/// Every folder that may hold a runtime: the active Python environment's, the loader's, the system's.
pub fn usual_folders() -> Vec<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let python =
        |root: PathBuf| PYTHON_FOLDERS.iter().flat_map(move |below| matching(&root, below));
    let home = variable("HOME");

    let mut folders: Vec<PathBuf> =
        ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(variable).flat_map(python).collect();
    folders.extend(variable("LD_LIBRARY_PATH").iter().flat_map(env::split_paths));
    folders.extend(loader_cache_folders());
    folders.extend(SYSTEM_FOLDERS.iter().flat_map(|pattern| matching(Path::new("/"), pattern)));
    folders.extend(home.iter().flat_map(|home| matching(home, "TensorRT*/lib")));
    folders.extend(
        home.map(|home| home.join(".local"))
            .into_iter()
            .chain(["/usr/local".into()])
            .flat_map(python),
    );
    // An empty entry in the loader's path means the current folder, where anyone's files may lie.
    folders.retain(|folder| folder.is_absolute());
    without_repeats(folders)
}

/// Keeps the first of any paths that lead to the same place, and none that leads nowhere.
pub fn without_repeats(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut seen = std::collections::HashSet::new();
    paths.retain(|path| path.canonicalize().is_ok_and(|real| seen.insert(real)));
    paths
}

fn loader_cache_folders() -> Vec<PathBuf> {
    let listing = Command::new("/sbin/ldconfig").arg("-p").output().map(|output| output.stdout);
    let listing = String::from_utf8_lossy(listing.as_deref().unwrap_or_default()).into_owned();
    let libraries = listing.lines().filter_map(|line| line.split_once(" => "));
    let mut folders: Vec<_> =
        libraries.filter_map(|(_, path)| Some(Path::new(path).parent()?.to_owned())).collect();
    folders.dedup();
    folders
}

/// The folders below `root` that match a pattern whose parts may end in `*`.
pub fn matching(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let step = |folders: Vec<PathBuf>, part: &str| -> Vec<PathBuf> {
        let below = |folder: &PathBuf| match part.strip_suffix('*') {
            Some(start) => starting_with(folder, start),
            None => vec![folder.join(part)],
        };
        folders.iter().flat_map(below).filter(|path| path.is_dir()).collect()
    };
    pattern.split('/').filter(|part| !part.is_empty()).fold(vec![root.to_owned()], step)
}

/// The entries of a folder whose names start so; none if it cannot be read.
pub fn starting_with(folder: &Path, start: &str) -> Vec<PathBuf> {
    let entries =
        std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut found: Vec<_> =
        entries.filter(|path| files::name_of(path).starts_with(start)).collect();
    found.sort();
    found
}

/// Loads a library for good. Any library that it needs and the loader cannot find is looked for
/// beside it and loaded first, which spares the user `LD_LIBRARY_PATH`.
pub fn load_library(path: &Path) -> Result<&'static Library, String> {
    let mut supplied: Vec<String> = Vec::new();
    loop {
        // SAFETY: loading runs the library's initializers. It is a runtime that the user installed
        // or named, and this is the worker's process, which is expendable.
        let why = match unsafe { Library::new(path) } {
            // Never unloaded: these libraries keep threads and exit handlers.
            Ok(library) => return Ok(Box::leak(Box::new(library))),
            Err(error) => {
                std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string)
            }
        };
        let missing =
            why.split_once(": cannot open shared object file").map(|(name, _)| name.to_owned());
        let Some(missing) = missing.filter(|name| !name.contains('/') && !supplied.contains(name))
        else {
            return Err(why);
        };
        let folder = path.parent().unwrap_or(path);
        let folders =
            SIBLING_FOLDERS.iter().flat_map(|below| matching(folder, below)).chain(usual_folders());
        let found = folders.map(|folder| folder.join(&missing)).find(|path| path.is_file());
        load_library(&found.ok_or(why)?)?;
        supplied.push(missing);
    }
}
