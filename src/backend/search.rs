//! Where users keep shared libraries, and loading one together with those it needs.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use libloading::Library;

use super::os;
use crate::error::{Error, ErrorKind, Remedy, Result};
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
const PACKAGE_FOLDERS: [&str; 2] = ["lib/python3*/site-packages", "lib/python3*/dist-packages"];
const WHEEL_FOLDERS: [&str; 2] = ["tensorrt*", "onnxruntime/capi"];

/// Beside a library that was found: the other wheels of its environment.
const SIBLING_FOLDERS: [&str; 5] =
    [".", "../nvidia/*/lib", "../../nvidia/*/lib", "../tensorrt*", "../../.."];

/// The libraries whose names start as one of `names` does: at the path that the user `named`, or
/// else in the `added` folders and the usual ones.
pub fn libraries(
    product: &str,
    names: &[&str],
    named: Option<&Path>,
    added: &[PathBuf],
) -> Result<Vec<PathBuf>> {
    let inside = |folders: Vec<PathBuf>| -> Vec<PathBuf> {
        folders
            .iter()
            .flat_map(|folder| names.iter().flat_map(|name| starting_with(folder, name)))
            .collect()
    };
    let mut found = match named {
        Some(path) if path.is_file() => vec![path.to_owned()],
        Some(path) => inside(folders_at(path)),
        None => {
            inside(added.iter().flat_map(|root| folders_at(root)).chain(usual_folders()).collect())
        }
    };
    drop_repeats(&mut found, |path| path);
    match named.filter(|_| found.is_empty()) {
        Some(path) => Err(Error::new(
            ErrorKind::Runtime,
            format!("There is no {product} library at {}.", path.display()),
            format!("Name the library ({}), or the folder that holds it.", names.join(", ")),
        )
        .with_remedy(Remedy::ChooseRuntime)),
        None => Ok(found),
    }
}

/// Where libraries may be, at a folder of them, an unpacked archive or a Python environment.
fn folders_at(root: &Path) -> Vec<PathBuf> {
    let packages =
        PACKAGE_FOLDERS.iter().flat_map(|below| matching(root, below)).chain([root.to_owned()]);
    let wheels = packages
        .flat_map(|packages| WHEEL_FOLDERS.map(|below| matching(&packages, below)))
        .flatten();
    [root.to_owned(), root.join("capi")]
        .into_iter()
        .chain(wheels)
        .chain([root.join("lib")])
        .collect()
}

/// Every folder that may hold a runtime: the active Python environment's, the loader's, the system's.
fn usual_folders() -> Vec<PathBuf> {
    let paths = |name| env::var_os(name).iter().flat_map(env::split_paths).collect::<Vec<_>>();
    let is_environment =
        |root: &PathBuf| root.join("pyvenv.cfg").exists() || root.join("conda-meta").exists();
    let on_path = paths("PATH")
        .into_iter()
        .filter_map(|bin| Some(bin.parent()?.to_owned()))
        .filter(is_environment);
    let environments = [paths("VIRTUAL_ENV"), paths("CONDA_PREFIX"), on_path.collect()].concat();
    let home = env::home_dir().unwrap_or_default();

    let mut folders: Vec<_> = environments.iter().flat_map(|root| folders_at(root)).collect();
    folders.extend(paths("LD_LIBRARY_PATH"));
    folders.extend(loader_cache_folders());
    folders.extend(SYSTEM_FOLDERS.iter().flat_map(|pattern| matching(Path::new("/"), pattern)));
    folders.extend(matching(&home, "TensorRT*/lib"));
    folders.extend(
        [home.join(".local"), "/usr/local".into(), "/usr".into()]
            .iter()
            .flat_map(|root| folders_at(root)),
    );
    // An empty entry in a search path means the current folder, where anyone's files may lie.
    folders.retain(|folder| folder.is_absolute());
    drop_repeats(&mut folders, |folder| folder);
    folders
}

/// Keeps the first of any items whose paths lead to the same place, and none that leads nowhere.
pub fn drop_repeats<T>(items: &mut Vec<T>, path: impl Fn(&T) -> &PathBuf) {
    let mut seen = std::collections::HashSet::new();
    items.retain(|item| path(item).canonicalize().is_ok_and(|real| seen.insert(real)));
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
fn matching(root: &Path, pattern: &str) -> Vec<PathBuf> {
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

/// It is never unloaded, because these libraries keep threads and exit handlers.
pub fn load_library(path: &Path) -> Result<&'static Library, String> {
    supplying_libraries(path, || match os::open_library(path) {
        Ok(library) => Ok(&*Box::leak(Box::new(library))),
        Err(error) => {
            Err(std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string))
        }
    })
}

/// Repeats `attempt` while it fails for want of a library that lies near the library at `path`,
/// loading each in turn. That spares the user `LD_LIBRARY_PATH`.
pub fn supplying_libraries<T>(
    path: &Path,
    attempt: impl Fn() -> Result<T, String>,
) -> Result<T, String> {
    let mut supplied: Vec<String> = Vec::new();
    loop {
        let why = match attempt() {
            Err(why) => why,
            done => return done,
        };
        let missing = why
            .split_once(": cannot open shared object file")
            .and_then(|(before, _)| before.rsplit(' ').next());
        let is_new = |name: &String| !name.contains('/') && !supplied.contains(name);
        let Some(missing) = missing.map(str::to_owned).filter(is_new) else { return Err(why) };
        let folder = path.parent().unwrap_or(path);
        let folders =
            SIBLING_FOLDERS.iter().flat_map(|below| matching(folder, below)).chain(usual_folders());
        let found = folders.map(|folder| folder.join(&missing)).find(|path| path.is_file());
        load_library(&found.ok_or(why)?)?;
        supplied.push(missing);
    }
}
