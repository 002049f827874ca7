//! The one way to write a file: whole or not at all, and changing nothing but its contents.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Seek, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD};

use crate::error::{Error, Result};

/// Linux follows no more links in a row than this.
const MOST_LINKS: usize = 40;

/// Tells a file from all others, however its path is spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    device: u64,
    inode: u64,
}

impl Identity {
    /// `None` if nothing is there.
    pub fn of(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::from)
    }
}

impl From<&Metadata> for Identity {
    fn from(metadata: &Metadata) -> Self {
        Self { device: metadata.dev(), inode: metadata.ino() }
    }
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
                rustix::fs::access(&target, rustix::fs::Access::WRITE_OK)?;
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
        Destination::Stream => fill(&open_stream(path)?),
        Destination::File(target, old) => {
            // The draft has no name until it is whole, so a killed process leaves nothing behind.
            let draft = tempfile::tempfile_in(folder_of(&target))?;
            fill(&draft)?;
            put_in_place(draft, &target, old)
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

fn open_stream(path: &Path) -> io::Result<File> {
    // Opening standard output again would give it a second position, and the two would collide.
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    if Identity::of(path) == Some(Identity::from(&stdout.metadata()?)) {
        return Ok(stdout);
    }
    File::options().append(true).open(path)
}

fn put_in_place(mut draft: File, target: &Path, old: Option<Metadata>) -> io::Result<()> {
    draft.rewind()?;
    let nameless = format!("/proc/self/fd/{}", draft.as_raw_fd());
    let give_name = |name: &Path| {
        match rustix::fs::linkat(CWD, &nameless, CWD, name, AtFlags::SYMLINK_FOLLOW) {
            Ok(()) => draft.try_clone(),
            // Network and FAT disks cannot name a file afterwards.
            Err(_) => {
                let mut copy =
                    File::options().read(true).write(true).create_new(true).open(name)?;
                io::copy(&mut &draft, &mut copy).inspect_err(|_| _ = fs::remove_file(name))?;
                Ok(copy)
            }
        }
    };
    let mut named = tempfile::Builder::new().make_in(folder_of(target), give_name)?;
    if let Some(old) = old {
        // A new file would part from the old one's other names, or from an owner who is not us.
        if old.nlink() > 1 || fchown(named.as_file(), Some(old.uid()), Some(old.gid())).is_err() {
            named.rewind()?;
            return io::copy(named.as_file_mut(), &mut File::create(target)?).map(drop);
        }
        named.as_file().set_permissions(old.permissions())?;
    }
    named.persist(target).map(drop).map_err(io::Error::from)
}

/// The folder is deleted when the result is dropped.
pub fn temporary_folder() -> Result<tempfile::TempDir> {
    tempfile::tempdir().map_err(|error| Error::unwritable(&std::env::temp_dir(), &error))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, chown, symlink};

    use super::*;

    fn write_new(path: &Path) -> Result<()> {
        write(path, |file| file.write_all(b"new"))
    }

    #[test]
    fn a_write_under_way_or_failed_shows_only_the_old_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("recipe.toml");
        fs::write(&path, "old").unwrap();
        let error = write(&path, |file| {
            file.write_all(b"half")?;
            assert_eq!(fs::read_dir(folder.path())?.count(), 1);
            Err(io::ErrorKind::StorageFull.into())
        });
        assert!(error.unwrap_err().next_step.contains("Free some space"));
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn mode_and_owner_are_kept_and_a_read_only_file_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("script");
        for (mode, contents) in [(0o600, "new"), (0o751, "new"), (0o444, "old")] {
            fs::write(&path, "old").unwrap();
            // Only root can give a file away.
            _ = chown(&path, Some(1234), Some(5678));
            fs::set_permissions(&path, PermissionsExt::from_mode(mode)).unwrap();
            let before = fs::metadata(&path).unwrap();
            assert_eq!(check_writable(&path).is_ok(), contents == "new");
            assert_eq!(write_new(&path).is_ok(), contents == "new");
            let after = fs::metadata(&path).unwrap();
            assert_eq!(after.mode() & 0o777, mode);
            assert_eq!([after.uid(), after.gid()], [before.uid(), before.gid()]);
            assert_eq!(fs::read_to_string(&path).unwrap(), contents);
        }
    }

    #[test]
    fn links_stay_links_even_if_they_dangle() {
        let folder = tempfile::tempdir().unwrap();
        let [link, target, twin] = ["link", "target", "twin"].map(|name| folder.path().join(name));
        symlink("target", &link).unwrap();
        write(&link, |file| file.write_all(b"the first")).unwrap();
        fs::hard_link(&target, &twin).unwrap();
        write_new(&link).unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&twin).unwrap(), "new");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
    }
}
