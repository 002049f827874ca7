//! Names for class numbers.

mod lines;
mod structured;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result};
use crate::model::ModelInfo;
use crate::util::{files, text};

/// The metadata keys under which models carry their labels.
const METADATA_KEYS: [&str; 4] = ["enginescope.labels", "names", "id2label", "labels"];
const HIGHEST_NUMBER: usize = 1_000_000;

/// Each label with its number, in any order.
type Numbered = Vec<(usize, String)>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Labels {
    /// The names by number. One that the file leaves out is empty.
    names: Arc<[String]>,
    /// This is added to a label's number to give its class.
    #[serde(skip)]
    offset: isize,
    /// Where they came from, in words.
    pub origin: String,
    /// The file that they were read from, so that they can follow it when it changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<PathBuf>,
}

impl Labels {
    pub fn load(path: &Path) -> Result<Self> {
        let text = files::read_text(path, "a list of labels")?;
        let labels = Self::parse(&text, files::name_of(path)).map_err(|why| {
            Error::new(
                ErrorKind::Format,
                format!("{} cannot be used as labels: {why}.", path.display()),
                "One label on each line always works; so do CSV, JSON and YAML with class numbers \
                 and names.",
            )
        })?;
        // A saved session holds only Unicode, and then keeps just the names.
        let file = std::path::absolute(path).ok().filter(|file| file.to_str().is_some());
        Ok(Self { file, ..labels })
    }

    /// The labels in a model's metadata.
    pub fn of(model: &ModelInfo) -> Option<Self> {
        METADATA_KEYS
            .iter()
            .find_map(|key| Self::parse(model.metadata.get(*key)?, "the model".into()).ok())
    }

    /// Whether a text is JSON or YAML that holds labels, perhaps among other things.
    pub fn are_inside(text: &str) -> bool {
        structured::parse(text).is_some_and(|labels| labels.is_ok())
    }

    pub fn parse(text: &str, origin: String) -> Result<Self, String> {
        let text = text.trim_end().replace("\r\n", "\n").replace('\r', "\n");
        let numbered = structured::parse(&text).unwrap_or_else(|| lines::parse(&text))?;
        let named = numbered
            .iter()
            .map(|(number, name)| (*number, lines::without_synset(name.trim())))
            .filter(|(_, name)| !name.is_empty());
        let count = match named.clone().map(|(number, _)| number).max() {
            None => return Err("it holds none".into()),
            Some(highest @ HIGHEST_NUMBER..) => {
                return Err(format!("{} is too high for a class number", text::grouped(highest)));
            }
            Some(highest) => highest + 1,
        };
        let mut names = vec![String::new(); count];
        for (number, name) in named {
            if !names[number].is_empty() {
                return Err(format!(
                    "number {number} is both \"{}\" and \"{name}\"",
                    names[number]
                ));
            }
            name.clone_into(&mut names[number]);
        }
        Ok(Self { names: names.into(), offset: 0, origin, file: None })
    }

    /// The same labels, with label `n` naming class `n + offset`.
    #[must_use]
    pub fn shifted(&self, offset: isize) -> Self {
        Self { offset, ..self.clone() }
    }

    pub fn offset(&self) -> isize {
        self.offset
    }

    /// −1 for a list that is numbered from 1 and then names exactly these classes, and for one with
    /// a heading unless the classes show that to be a name.
    pub fn natural_offset(&self, classes: Option<usize>) -> isize {
        let has_one_too_many = classes.map(|classes| classes + 1 == self.names.len());
        -isize::from(match self.names.first() {
            Some(first) if first.is_empty() => has_one_too_many == Some(true),
            Some(first) => lines::is_heading(first) && has_one_too_many != Some(false),
            None => false,
        })
    }

    /// How many classes it reaches to.
    pub fn count(&self) -> usize {
        if self.names.is_empty() { 0 } else { self.names.len().saturating_add_signed(self.offset) }
    }

    pub fn get(&self, class: usize) -> Option<&str> {
        let name = self.names.get(class.checked_add_signed(self.offset.checked_neg()?)?);
        name.map(String::as_str).filter(|name| !name.is_empty())
    }

    /// The label, or else `class 7`.
    pub fn name(&self, class: usize) -> String {
        self.get(class).map_or_else(|| format!("class {class}"), str::to_owned)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn names(text: &str, classes: usize) -> Result<Vec<String>, String> {
        let labels = Labels::parse(text, String::new())?;
        let labels = labels.shifted(labels.natural_offset(Some(classes)));
        Ok((0..labels.count())
            .map(|class| labels.get(class).unwrap_or_default().to_owned())
            .collect())
    }

    #[test]
    fn every_usual_form_gives_the_same_labels() {
        for text in [
            "cat\nhot dog\ntench, Tinca",
            "cat\r\nhot dog \r\ntench, Tinca\r\n\r\n",
            "cat\rhot dog\rtench, Tinca\r",
            "cat\nhot dog\n\"tench, Tinca\"",
            "label\ncat\nhot dog\ntench, Tinca",
            "0 cat\n1 hot dog\n2 tench, Tinca",
            "2: tench, Tinca\n0: cat\n1: hot dog",
            "1. cat\n2. hot dog\n3. tench, Tinca",
            "0\tcat\n\n1\thot dog\n2\ttench, Tinca",
            "0: 'cat',\n1: 'hot dog',\n2: 'tench, Tinca',",
            "n02123045 cat\nn07697537 hot dog\nn01440764 tench, Tinca",
            "0 n02123045 cat\n1 n07697537 hot dog\n2 n01440764 tench, Tinca",
            "n02123045,cat\nn07697537,hot dog\nn01440764,\"tench, Tinca\"",
            "cat;hot dog;tench, Tinca;",
            "cat,hot dog,\"tench, Tinca\"",
            "0,cat\n1,hot dog\n2,tench, Tinca",
            "id,name\n0,cat\n1,hot dog\n2,\"tench, Tinca\"",
            "sep=;\n\"Index\";\"Label\"\n\"0\";\"cat\"\n\"1\";\"hot dog\"\n\"2\";\"tench, Tinca\"",
            "Nr;Klasse;\n0;cat;\n1;hot dog;\n2;tench, Tinca;\n;;",
            "My classes\nid,name\n0.0,cat\n1.0,hot dog\n2.0,\"tench, Tinca\"",
            "cat,0\nhot dog,1\n\"tench, Tinca\",2",
            "index,mid,display_name\n0,/m/1,cat\n1,/m/2,hot dog\n2,/m/3,\"tench, Tinca\"",
            "name,r,g,b\ncat,9,0,0\nhot dog,0,9,0\n\"tench, Tinca\",0,0,9",
            r#"["cat", "hot dog", "tench, Tinca"]"#,
            r#"{"1": "hot dog", "0": "cat", "2": "tench, Tinca"}"#,
            r#"{"cat": 0, "hot dog": 1, "tench, Tinca": 2}"#,
            r#"{"0": ["n02123045", "cat"], "1": ["n07697537", "hot dog"], "2": ["n01440764", "tench, Tinca"]}"#,
            r#"{"model_type": "vit", "id2label": {"0": "cat", "1": "hot dog", "2": "tench, Tinca"}}"#,
            r#"{"categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "hot dog"}, {"id": 3, "name": "tench, Tinca"}]}"#,
            "{0: 'cat',\n 1: 'hot dog',\n 2: \"tench, Tinca\"}",
            "# data\npath: ../x\nnames:\n  0: cat\n  1: hot dog # food\n  2: tench, Tinca",
            "nc: 3\nnames: ['cat', 'hot dog', 'tench, Tinca']",
        ] {
            assert_eq!(
                names(text, 3),
                Ok(["cat", "hot dog", "tench, Tinca"].map(String::from).into()),
                "{text}"
            );
        }
    }

    #[test]
    fn names_that_look_like_numbers_or_tables_stay_names() {
        for text in [
            "0\n1\n2",
            "20 km/h\n30 km/h\n50 km/h",
            "1 euro\n5 euro\n50 euro",
            "a, b\nc, d\ne, f",
            "cat\n\ndog",
            "name\ndate\ntotal",
            "[background]\ntench, Tinca\nhen",
        ] {
            assert_eq!(names(text, 3).unwrap().join("\n"), text);
        }
        assert_eq!(Labels::parse("label\ncat", String::new()).unwrap().natural_offset(None), -1);
        assert_eq!(names("names: [no, yes, 7]", 3).unwrap(), ["no", "yes", "7"]);
        assert_eq!(
            names("1 person\n2 bicycle\n4 bus", 5).unwrap(),
            ["", "person", "bicycle", "", "bus"]
        );
    }

    #[test]
    fn an_unclear_file_is_refused_with_the_cause() {
        for (text, expected) in [
            ("\n \n", "holds none"),
            ("0 cat\n1 dog\n1 hen", "number 1 is both \"dog\" and \"hen\""),
            ("[\"cat\", \"dog\"", "not valid JSON"),
            (r#"{"model_type": "vit"}"#, "none of its keys"),
            (r#"{"99999999999": "cat"}"#, "too high"),
            ("item {\n  id: 1\n  name: 'cat'\n}", "nested blocks"),
            ("id,name\n0,cat\none,dog", "\"one\" is no class number"),
        ] {
            let why = names(text, 3).unwrap_err();
            assert!(why.contains(expected), "{text}: {why}");
        }
    }

    proptest! {
        #![proptest_config(crate::util::seeded())]

        #[test]
        fn any_text_gives_labels_or_a_reason(text in "[\\[\\]{}0-2a-bné:;,'\"\n\t .-]{0,24}") {
            prop_assert!(names(&text, 3).map_or_else(|why| !why.is_empty(), |names| !names.is_empty()));
        }
    }
}
