//! The one way to write a file: whole or not at all, and changing nothing but its contents.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// Linux follows no more links in a row than this.
const MOST_LINKS: usize = 40;

/// Tells a file from all others, however its path is spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    device: u64,
    inode: u64,
}

/// What a path leads to.
enum Destination {
    /// A device, a pipe or an open descriptor such as `/dev/stdout`. It is added to.
    Stream,
    /// A file at the end of any links, and what is there now.
    File(PathBuf, Option<Metadata>),
}

impl Destination {
    fn of(path: &Path) -> io::Result<Self> {
        let mut target = std::path::absolute(path)?;
        for _ in 0..MOST_LINKS {
            if target.starts_with("/proc") || target.starts_with("/dev/fd") {
                return Ok(Self::Stream);
            }
            let Ok(next) = fs::read_link(&target) else { break };
            target = folder_of(&target).join(next);
        }
        match fs::metadata(&target) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::File(target, None)),
            Err(error) => Err(error),
            Ok(found) if found.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            Ok(found) if !found.is_file() => Ok(Self::Stream),
            // Renaming would replace such a file, and root could even open it.
            Ok(found) if found.permissions().readonly() => {
                Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"))
            }
            Ok(found) => {
                system::check_access(&target)?;
                Ok(Self::File(target, Some(found)))
            }
        }
    }
}

/// Writes the whole file or, on any failure, leaves what was there.
pub fn write(
    path: &Path,
    contents: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<()> {
    let fill = |file: &File| {
        let mut writer = BufWriter::new(file);
        contents(&mut writer)?;
        writer.flush()
    };
    let attempt = || match Destination::of(path)? {
        Destination::Stream => fill(&system::open_stream(path)?),
        Destination::File(target, old) => {
            // The draft has no name until it is whole, so a killed process leaves nothing behind.
            let draft = tempfile::tempfile_in(folder_of(&target))?;
            fill(&draft)?;
            system::put_in_place(draft, &target, old)
        }
    };
    attempt().map_err(|error| Error::unwritable(path, &error))
}

/// Fails as [`write`] would for a missing folder or missing permission, and writes nothing.
pub fn check_writable(path: &Path) -> Result<()> {
    let attempt = || match Destination::of(path)? {
        Destination::Stream => Ok(()),
        Destination::File(target, _) => tempfile::tempfile_in(folder_of(&target)).map(drop),
    };
    attempt().map_err(|error| Error::unwritable(path, &error))
}

/// Whether writing there would replace a file that holds something.
pub fn would_replace(path: &Path) -> bool {
    let is_stream = matches!(Destination::of(path), Ok(Destination::Stream));
    !is_stream && fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() > 0)
}

/// Makes a folder if it is not there, and checks that files can be written in it.
pub fn create_folder(path: &Path) -> Result<()> {
    let attempt = || {
        fs::create_dir_all(path)?;
        tempfile::tempfile_in(Path::new(".").join(path)).map(drop)
    };
    attempt().map_err(|error| Error::unwritable(path, &error))
}

/// Keeps every other process that asks for the same lock waiting until the result is dropped.
pub fn lock(path: &Path) -> Result<File> {
    create_folder(folder_of(path))?;
    File::create(path)
        .and_then(|file| file.lock().map(|()| file))
        .map_err(|error| Error::unwritable(path, &error))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// The folder is deleted when the result is dropped.
pub fn temporary_folder() -> Result<tempfile::TempDir> {
    tempfile::tempdir().map_err(|error| Error::unwritable(&std::env::temp_dir(), &error))
}
