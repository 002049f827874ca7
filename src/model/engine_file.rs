//! What the first bytes of an engine file say. Reading them needs no GPU.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Details, Format, ModelInfo, ModelSource, Version};
use crate::error::{Error, ErrorKind, Result};
use crate::util::choice::Choice;
use crate::util::text;

#[derive(Clone, Debug, PartialEq)]
pub struct EngineHeader {
    pub format: Format,
    /// Files from before TensorRT 8.6 do not say.
    pub built_with: Option<Version>,
    /// TensorRT's own bytes begin here, after any JSON that Ultralytics has put in front.
    pub start: usize,
    /// The engine's length from `start`, as its header states it.
    pub length: Option<u64>,
    pub metadata: BTreeMap<String, String>,
}

impl EngineHeader {
    pub fn parse(file_start: &[u8]) -> Option<Self> {
        let (start, metadata) = json_prefix(file_start).unwrap_or_default();
        let engine = &file_start[start..];
        let (format, describes_itself) = match engine.get(..4)? {
            b"ftrt" => (Format::TensorRt, true),
            b"vtrt" => (Format::TensorRtRtx, true),
            b"ptrt" => (Format::TensorRt, false),
            _ => return None,
        };
        // Any other value in bytes 4 to 7 is a layout that has not been seen.
        let fields = engine.get(..28).filter(|fields| describes_itself && fields[4..8] == [0; 4]);
        let built_with = fields.map(|fields| Version {
            major: fields[24].into(),
            minor: fields[25].into(),
            patch: fields[26].into(),
            build: Some(fields[27].into()),
        });
        let length = fields.and_then(|fields| fields[16..24].try_into().ok());
        Some(Self { format, built_with, start, length: length.map(u64::from_le_bytes), metadata })
    }

    /// Returns TensorRT's own part of the whole file. Fails if that is shorter than its header
    /// says.
    pub fn engine_in<'a>(&self, file: &'a [u8], source: &ModelSource) -> Result<&'a [u8]> {
        if let Some(expected) = self.file_bytes()
            && file.len() < expected
        {
            let [found, expected] = [file.len(), expected].map(text::grouped);
            return Err(Error::new(
                ErrorKind::Format,
                format!("{source} is cut off: it has {found} of its {expected} bytes."),
                "Download or copy it again, or wait until it has been written.",
            ));
        }
        Ok(file.get(self.start..).unwrap_or_default())
    }

    fn file_bytes(&self) -> Option<usize> {
        self.length.map(|length| self.start.saturating_add(length as usize))
    }

    /// Names what built the engine, as in `TensorRT 10.7.0.23`.
    pub fn builder_title(&self) -> String {
        let version = self.built_with.map_or("8.5 or older".into(), |version| version.to_string());
        format!("{} {version}", self.format.label())
    }

    /// Returns all that is known until TensorRT has loaded the engine.
    pub fn info(&self) -> ModelInfo {
        ModelInfo {
            format: self.format,
            built_with: self.built_with,
            metadata: self.metadata.clone(),
            details: Details { file_bytes: self.file_bytes().unwrap_or(0), ..Details::default() },
            ..ModelInfo::default()
        }
    }
}

/// Parses a little-endian length and then that much JSON. Returns where it ends, and its entries.
fn json_prefix(bytes: &[u8]) -> Option<(usize, BTreeMap<String, String>)> {
    let (length, rest) = bytes.split_first_chunk()?;
    let json = rest.get(..u32::from_le_bytes(*length) as usize)?;
    let fields: BTreeMap<String, Value> = serde_json::from_slice(json).ok()?;
    let as_text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    Some((4 + json.len(), fields.into_iter().map(|(key, value)| (key, as_text(value))).collect()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn engine(magic: &[u8], version: [u8; 4]) -> Vec<u8> {
        [magic, &[0; 12], &1234_u64.to_le_bytes(), &version].concat()
    }

    #[test]
    fn the_header_names_product_version_and_length() {
        let header = EngineHeader::parse(&engine(b"vtrt", [1, 6, 1, 120])).unwrap();
        assert_eq!((header.format, header.length), (Format::TensorRtRtx, Some(1234)));
        assert_eq!(header.built_with.unwrap().to_string(), "1.6.1.120");
        assert_eq!(EngineHeader::parse(&engine(b"ptrt", [1; 4])).unwrap().built_with, None);
    }

    #[test]
    fn a_metadata_prefix_is_read_and_skipped() {
        let json = br#"{"task": "detect", "imgsz": [640, 640]}"#;
        let length = (json.len() as u32).to_le_bytes();
        let file = [&length[..], json, &engine(b"ftrt", [10, 7, 0, 23])].concat();
        let header = EngineHeader::parse(&file).unwrap();
        assert_eq!(&file[header.start..][..4], b"ftrt");
        assert_eq!([&header.metadata["task"], &header.metadata["imgsz"]], ["detect", "[640,640]"]);
    }

    proptest! {
        #![proptest_config(crate::util::seeded())]

        #[test]
        fn any_bytes_after_the_magic_are_an_engine(
            rest in prop::collection::vec(any::<u8>(), 0..40),
        ) {
            prop_assert!(EngineHeader::parse(&[b"ftrt", &rest[..]].concat()).is_some());
        }
    }
}
