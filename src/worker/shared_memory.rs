//! Memory that the app and a local worker both see. A pipe is many times slower for megabytes.

use std::fs::File;
use std::io;
use std::ops::RangeInclusive;

use memmap2::MmapMut;

pub struct SharedMemory {
    file: File,
    map: Option<MmapMut>,
}

impl SharedMemory {
    /// Smaller frames go as quickly by pipe, and memory for larger ones should not be kept.
    pub const USEFUL_BYTES: RangeInclusive<usize> = 64 << 10..=256 << 20;

    pub fn new(file: File) -> Self {
        Self { file, map: None }
    }

    /// Grows the memory if it is shorter than `count`. It never shrinks.
    pub fn first_bytes(&mut self, count: usize) -> io::Result<&mut [u8]> {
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
