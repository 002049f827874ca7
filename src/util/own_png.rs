//! The mark on each PNG that enginescope writes, which tells its results from the user's pictures.

use std::io::{self, Write};
use std::path::Path;

use super::files;

/// A PNG's signature and its first chunk, which nothing may come before.
const HEADER_BYTES: usize = 33;
/// A text chunk: its length, type, keyword, text and checksum.
const MARK: &[u8] = b"\0\0\0\x14tEXtSoftware\0enginescope\x22\xb3\x02\x79";

pub fn write_marked(png: &[u8], file: &mut impl Write) -> io::Result<()> {
    let (header, rest) = png.split_at(HEADER_BYTES);
    [header, MARK, rest].iter().try_for_each(|part| file.write_all(part))
}

pub fn is_marked(path: &Path) -> bool {
    files::has_ending(path, &["png"])
        && files::read_start(path, HEADER_BYTES + MARK.len())
            .is_ok_and(|start| start.ends_with(MARK))
}
