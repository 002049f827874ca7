//! Memory that the app and a local worker both see. Megabytes take many times longer by pipe.

use std::fs::File;
use std::io;
use std::ops::RangeInclusive;

use memmap2::MmapMut;

pub struct Shared {
    file: File,
    map: Option<MmapMut>,
}

impl Shared {
    /// Less goes as quickly by pipe, and more should not be held on to.
    pub const USEFUL_BYTES: RangeInclusive<usize> = 64 << 10..=256 << 20;

    pub fn new(file: File) -> Self {
        Self { file, map: None }
    }

    /// It only ever grows.
    pub fn first(&mut self, count: usize) -> io::Result<&mut [u8]> {
        if self.map.as_ref().is_none_or(|map| map.len() < count) {
            if self.file.metadata()?.len() < count as u64 {
                self.file.set_len(count as u64)?;
            }
            // SAFETY: the file is sealed against shrinking, and the two ends take turns: each
            // touches it only between receiving a frame and sending the next.
            self.map = Some(unsafe { MmapMut::map_mut(&self.file) }?);
        }
        Ok(&mut self.map.as_deref_mut().unwrap_or_default()[..count])
    }
}
