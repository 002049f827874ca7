//! Reading files, with errors that name them.

use std::cmp::Ordering;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};

/// This is far above any label list, recipe or settings file, and below most models.
const MAX_TEXT_BYTES: usize = 16 << 20;

/// Reads at most the first `count` bytes.
pub fn read_start(path: &Path, count: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(count as u64).read_to_end(&mut bytes))
        .map_err(|error| Error::unreadable(path, &error))?;
    Ok(bytes)
}

/// Reads a small text file, in whichever encoding an editor saved it. `kind` says what it
/// should hold.
pub fn read_text(path: &Path, kind: &str) -> Result<String> {
    let bytes = read_start(path, MAX_TEXT_BYTES + 1)?;
    decoded(&bytes).filter(|_| bytes.len() <= MAX_TEXT_BYTES).ok_or_else(|| {
        Error::new(
            ErrorKind::Format,
            format!("{} is not {kind}: it is not text of at most 16 MiB.", path.display()),
            "Check that it is the right file. From a spreadsheet, save it as CSV.",
        )
    })
}

/// Decodes UTF-8, UTF-16 or Windows-1252. Returns `None` if the bytes are not text.
pub fn decoded(bytes: &[u8]) -> Option<String> {
    // Without a byte order mark, UTF-16 shows by the zero half of its line ends and Latin letters.
    let zeros_from =
        |first: usize| bytes.iter().skip(first).step_by(2).filter(|&&byte| byte == 0).count();
    let encoding = match zeros_from(0).cmp(&zeros_from(1)) {
        Ordering::Less => encoding_rs::UTF_16LE,
        Ordering::Greater => encoding_rs::UTF_16BE,
        Ordering::Equal if std::str::from_utf8(bytes).is_ok() => encoding_rs::UTF_8,
        Ordering::Equal => encoding_rs::WINDOWS_1252,
    };
    let (text, _, is_malformed) = encoding.decode(bytes);
    let text = text.trim_end_matches('\x1a');
    let is_binary = is_malformed
        || text.contains(|character: char| character.is_control() && !character.is_whitespace());
    (!is_binary).then(|| text.to_owned())
}

/// Whether a relative path names something in its folder or below it.
pub fn stays_inside(name: &str) -> bool {
    Path::new(name)
        .components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|error| Error::unreadable(path, &error))
}

/// Resolves a path that was typed into a field, where no shell expands `~`.
pub fn typed_path(text: &str) -> PathBuf {
    let text = text.trim();
    let path = match (text.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(text),
    };
    std::path::absolute(&path).unwrap_or(path)
}

/// Removes each `folder/..` from a path. The result is the same place unless such a folder is a
/// link.
pub fn without_detours(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part != Component::ParentDir || !plain.pop() {
            plain.push(part);
        }
    }
    plain
}

/// Describes an error in a TOML file, as in `line 3: expected a value`.
pub fn describe_toml_error(text: &str, error: &toml::de::Error) -> String {
    let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    format!("line {}: {}", before.matches('\n').count() + 1, error.message())
}

/// Returns the last part of a path, for titles and lists.
pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// Returns the file's name without its extension.
pub fn stem_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The comparison ignores case.
pub fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| endings.iter().any(|ending| own.eq_ignore_ascii_case(ending)))
}

/// Lists the entries of a folder that are not hidden, with `2.png` before `10.png`.
pub fn list_folder(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).map_err(|error| Error::unreadable(folder, &error))?;
    let mut paths: Vec<_> = entries
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| !name_of(path).starts_with('.'))
        .collect();
    paths.sort_by(|a, b| natural_order(a, b));
    Ok(paths)
}

/// Compares paths part by part, and numbers in their names by value.
pub fn natural_order(a: &Path, b: &Path) -> Ordering {
    match a.iter().zip(b).find(|(a, b)| a != b) {
        Some((a, b)) => natord::compare(&a.to_string_lossy(), &b.to_string_lossy()).then(a.cmp(b)),
        None => a.cmp(b),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_read_in_each_usual_encoding_and_other_bytes_are_not() {
        for bytes in [
            &b"caf\xc3\xa9\n"[..],
            b"\xef\xbb\xbfcaf\xc3\xa9\n",
            b"caf\xe9\n",
            b"\xff\xfec\0a\0f\0\xe9\0\n\0",
            b"\xfe\xff\0c\0a\0f\0\xe9\0\n",
            b"c\0a\0f\0\xe9\0\n\0",
        ] {
            assert_eq!(decoded(bytes).as_deref(), Some("café\n"), "{bytes:?}");
        }
        assert_eq!(decoded(b"PK\x03\x04\x14\0\0\0\x08\0"), None);
    }
}
