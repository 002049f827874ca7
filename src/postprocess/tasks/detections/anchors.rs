//! Anchors and strides, which a model's file may not hold, as the user types them or has them in
//! a file. They are saved as the numbers themselves, so that the file is needed only once.

use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{Error, ErrorKind, Result};
use crate::postprocess::{DecodingEdits, View};
use crate::tensor::npy;
use crate::util::{document, files, text};

/// No stride is longer, and no cell has more rows.
const HIGHEST_COUNT: usize = 4096;

/// A whole number for each of a detector's feature maps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Counts(pub Vec<usize>);

impl Counts {
    fn new(numbers: &[f32]) -> Option<Self> {
        let is_count =
            |number: &f32| number.fract() == 0.0 && (1.0..=HIGHEST_COUNT as f32).contains(number);
        (!numbers.is_empty() && numbers.iter().all(is_count))
            .then(|| Self(numbers.iter().map(|&number| number as usize).collect()))
    }

    pub(super) fn strides_from_flag(flag: &str) -> Result<Self, String> {
        if numbers_in(flag).is_some() {
            return flag.parse();
        }
        let file = Anchors::load(Path::new(flag)).map_err(|error| error.to_string())?;
        let strides = file.strides.or_else(|| Self::new(&file.numbers));
        strides.ok_or_else(|| format!("{flag} has no list of strides"))
    }
}

/// A width and a height for each of a cell's rows at each stride; or for each row of the whole
/// table a centre, and perhaps a size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Anchors {
    pub numbers: Arc<[f32]>,
    /// The strides that their file named, until [`Self::split`] makes them a choice of their own.
    strides: Option<Counts>,
}

impl Anchors {
    pub fn load(path: &Path) -> Result<Self> {
        let anchors = if npy::recognizes(path) {
            Self::of(npy::load(path, "anchors")?.tensor.to_f32().into_owned())
        } else {
            let text = files::read_text(path, "a list of anchors")?;
            let plain = numbers_in(&text).or_else(|| in_darknet_cfg(&text));
            plain.map_or_else(|| in_document(&text), Self::of)
        };
        anchors.ok_or_else(|| {
            Error::new(
                ErrorKind::Format,
                format!("{} holds no list of anchors or strides.", path.display()),
                "Give finite numbers as plain text or .npy, or under `anchors` or `strides` in \
                 YAML, JSON or a Darknet cfg.",
            )
        })
    }

    pub(super) fn from_flag(flag: &str) -> Result<Self, String> {
        if numbers_in(flag).is_some() {
            return flag.parse();
        }
        Self::load(Path::new(flag)).map_err(|error| error.to_string())
    }

    /// The anchors, if there are any, and the strides that came with them.
    pub(super) fn split(self) -> (Option<Self>, Option<Counts>) {
        let Self { numbers, strides } = self;
        ((!numbers.is_empty()).then_some(Self { numbers, strides: None }), strides)
    }

    fn of(numbers: Vec<f32>) -> Option<Self> {
        (numbers.len() > 1 && numbers.iter().all(|number| number.is_finite()))
            .then(|| Self { numbers: numbers.into(), strides: None })
    }
}

impl DecodingEdits {
    /// The choices that show boxes with a file's anchors or strides.
    pub fn with_anchors_in(path: &Path) -> Result<Self> {
        let mut edits = Self::default();
        edits.common.view = Some(View::Boxes);
        edits.detections.boxes.anchors = Some(Anchors::load(path)?);
        Ok(edits)
    }
}

/// `None` if the text has anything but numbers, brackets and separators.
fn numbers_in(text: &str) -> Option<Vec<f32>> {
    let is_separator = |character: char| character.is_whitespace() || ",;[]()".contains(character);
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let words = lines.flat_map(|line| line.split(is_separator)).filter(|word| !word.is_empty());
    words.map(|word| word.parse().ok()).collect()
}

/// Each `[yolo]` section lists all the anchors, and its `mask` picks those of its stride.
fn in_darknet_cfg(text: &str) -> Option<Vec<f32>> {
    let lists_of = |wanted: &'static str| {
        let pairs = text.lines().filter_map(|line| line.split_once('='));
        pairs.filter(move |(key, _)| key.trim() == wanted).filter_map(|(_, list)| numbers_in(list))
    };
    let all = lists_of("anchors").next()?;
    let mut masks: Vec<Vec<usize>> =
        lists_of("mask").map(|mask| mask.iter().map(|&index| index as usize).collect()).collect();
    if masks.is_empty() {
        return Some(all);
    }
    masks.sort();
    let (sizes, _) = all.as_chunks::<2>();
    let picked = masks.iter().flatten().map(|&index| sizes.get(index).copied());
    Some(picked.collect::<Option<Vec<_>>>()?.into_flattened())
}

fn in_document(text: &str) -> Option<Anchors> {
    let document = document::parse(text).ok()?;
    let strides = match document.get("strides").or(document.get("steps")) {
        Some(list) => Some(Counts::new(&flattened(list)?)?),
        None => None,
    };
    match document.get("anchors") {
        Some(list) => Some(Anchors { strides, ..Anchors::of(flattened(list)?)? }),
        None => Some(Anchors { numbers: Arc::default(), strides: Some(strides?) }),
    }
}

fn flattened(value: &Value) -> Option<Vec<f32>> {
    match value {
        Value::Array(items) => {
            Some(items.iter().map(flattened).collect::<Option<Vec<_>>>()?.concat())
        }
        Value::String(list) => numbers_in(list),
        number => Some(vec![number.as_f64()? as f32]),
    }
}

impl FromStr for Counts {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let counts = numbers_in(text).and_then(|numbers| Self::new(&numbers));
        counts.ok_or_else(|| format!("write whole numbers from 1 to {HIGHEST_COUNT}, with commas"))
    }
}

impl FromStr for Anchors {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let anchors = numbers_in(text).and_then(Self::of);
        anchors.ok_or_else(|| "write widths and heights with commas, such as 10,13,16,30".into())
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&text::joined(&self.0, ","))
    }
}

impl TryFrom<String> for Counts {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl TryFrom<String> for Anchors {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Counts> for String {
    fn from(counts: Counts) -> Self {
        counts.to_string()
    }
}

impl From<Anchors> for String {
    fn from(anchors: Anchors) -> Self {
        text::joined(anchors.numbers.iter(), ",")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(text: &str) -> Result<(String, String)> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let (anchors, strides) = Anchors::load(file.path())?.split();
        Ok((anchors.map(String::from).unwrap_or_default(), strides.unwrap_or_default().into()))
    }

    #[test]
    fn each_tools_way_of_writing_anchors_is_read_finest_stride_first() {
        for text in [
            "# P3, then P4\n10,14, 23,27\n23 27 37 58",
            "nc: 80\nanchors:\n  - [10, 14, 23, 27] # P3\n  - [23, 27, 37, 58]\nhead: [[-1, None]]",
            r#"{"anchors": [[[10, 14], [23, 27]], [[23, 27], [37, 58]]]}"#,
            "[yolo]\nmask = 1,2\nanchors = 10,14,  23,27,  37,58\n[yolo]\nmask = 0,1\n",
        ] {
            assert_eq!(load(text).unwrap(), ("10,14,23,27,23,27,37,58".into(), String::new()));
        }
        assert_eq!(load("strides: [8, 16]").unwrap(), (String::new(), "8,16".into()));
    }

    #[test]
    fn a_file_with_no_usable_list_is_refused() {
        let bad_mask = "mask = 7\nanchors = 1,2";
        for text in ["", "cat\ndog", "anchors: 3", "strides: [8, 0]", "1, inf", bad_mask] {
            assert!(load(text).unwrap_err().cause.contains("no list of anchors"), "{text}");
        }
    }
}
