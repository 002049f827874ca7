//! The steps of a write that go by Windows' handles.

use std::fs::{File, Metadata};
use std::io::{self, Seek};
use std::path::Path;

use tempfile::NamedTempFile;
use winapi_util::{Handle, file};

use super::{Identity, folder_of};

impl Identity {
    /// `None` if nothing is there.
    pub fn of(path: &Path) -> Option<Self> {
        let found = file::information(Handle::from_path_any(path).ok()?).ok()?;
        Some(Self { device: found.volume_serial_number(), inode: found.file_index() })
    }
}

/// This also fails for a file that another program holds open.
pub fn check_access(file: &Path) -> io::Result<()> {
    File::options().write(true).open(file).map(drop)
}

pub fn open_stream(path: &Path) -> io::Result<File> {
    File::options().append(true).open(path)
}

/// A file that has no name cannot be given one here, so the draft is copied.
pub fn put_in_place(mut draft: File, target: &Path, _old: Option<Metadata>) -> io::Result<()> {
    draft.rewind()?;
    let mut named = NamedTempFile::new_in(folder_of(target))?;
    io::copy(&mut draft, &mut named)?;
    named.persist(target).map(drop).map_err(io::Error::from)
}
