//! The steps of a write that go by Linux's links, owners and descriptors.

use std::fs::{self, File, Metadata};
use std::io::{self, Seek};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use rustix::fs::{Access, AtFlags, CWD};

use super::{Identity, folder_of};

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

pub fn check_access(file: &Path) -> io::Result<()> {
    Ok(rustix::fs::access(file, Access::WRITE_OK)?)
}

pub fn open_stream(path: &Path) -> io::Result<File> {
    // Opening standard output again would give it a second position, and the two would collide.
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    if Identity::of(path) == Some(Identity::from(&stdout.metadata()?)) {
        return Ok(stdout);
    }
    File::options().append(true).open(path)
}

pub fn put_in_place(mut draft: File, target: &Path, old: Option<Metadata>) -> io::Result<()> {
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

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::unix::fs::{PermissionsExt, chown, symlink};

    use super::*;
    use crate::error::Result;
    use crate::util::writing::*;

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
        let [link, target, hard] = ["link", "target", "hard"].map(|name| folder.path().join(name));
        symlink("target", &link).unwrap();
        write(&link, |file| file.write_all(b"the first")).unwrap();
        fs::hard_link(&target, &hard).unwrap();
        write_new(&link).unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&hard).unwrap(), "new");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
    }
}
