//! Names for class numbers.

mod builtin;
mod coco;
mod lines;
mod structured;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::builtin::Builtin;
use crate::error::{Error, ErrorKind, Result};
use crate::model::ModelInfo;
use crate::util::choice::Choice;
use crate::util::{document, files, text};

/// The metadata keys under which models carry their labels.
const METADATA_KEYS: [&str; 5] = ["enginescope.labels", "names", "id2label", "labels", "character"];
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
    /// The data set that they were taken from, so that they can follow the model's form of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    builtin: Option<Builtin>,
    /// How [`Self::fitted`] has numbered them, as a sentence, if the user could expect otherwise.
    #[serde(skip)]
    pub remark: Option<String>,
}

impl From<Builtin> for Labels {
    fn from(builtin: Builtin) -> Self {
        Self {
            names: builtin.names(None).into(),
            origin: builtin.label().into(),
            builtin: Some(builtin),
            ..Self::default()
        }
    }
}

impl Labels {
    /// Reads a file, or takes built-in names for a word such as `builtin:coco`.
    pub fn named(argument: &Path) -> Result<Self> {
        let Some(name) = argument.to_str().and_then(|word| word.strip_prefix(builtin::PREFIX))
        else {
            return Self::load(argument);
        };
        let found =
            Builtin::ALL.iter().find(|builtin| builtin.to_string().eq_ignore_ascii_case(name));
        found.map(|&builtin| builtin.into()).ok_or_else(|| {
            let all = Builtin::ALL.iter().map(|known| format!("{}{known}", builtin::PREFIX));
            Error::new(
                ErrorKind::Choice,
                format!("No labels named \"{name}\" are built in."),
                format!("Use a file, or one of {}.", text::joined(all, ", ")),
            )
        })
    }

    /// Reads a file of labels, or the one that a Triton configuration names.
    pub fn load(path: &Path) -> Result<Self> {
        let read = |path: &Path| files::read_text(path, "a list of labels");
        let text = read(path)?;
        match &structured::files_named_by_triton(&text)[..] {
            [] => Self::in_file(path, &text),
            [name] => {
                let path = path.with_file_name("").join(name);
                Self::in_file(&path, &read(&path)?)
            }
            several => Err(Error::new(
                ErrorKind::Choice,
                format!("{} names other labels for each output.", path.display()),
                format!("Choose one of {}.", text::joined(several, ", ")),
            )),
        }
    }

    fn in_file(path: &Path, text: &str) -> Result<Self> {
        // Broken JSON would otherwise pass for one label on each line.
        let parsed = if files::has_ending(path, &["json"]) && !document::is_bracketed(text) {
            Err("it does not start as JSON does, with { or [".into())
        } else {
            Self::parse(text, files::name_of(path))
        };
        let labels = parsed.map_err(|why| {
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
        Ok(Self { names: names.into(), origin, ..Self::default() })
    }

    /// The same labels for a model with this many classes. With an `offset`, label `n` names class
    /// `n + offset`, and nothing else is worked out.
    #[must_use]
    pub fn fitted(&self, classes: Option<usize>, offset: Option<isize>) -> Self {
        if let Some(offset) = offset {
            return Self { offset, ..self.clone() };
        }
        let mut fitted = self.clone();
        if let Some(builtin) = self.builtin {
            fitted.names = builtin.names(classes).into();
        }
        fitted.offset = fitted.natural_offset(classes);
        match classes {
            Some(classes) => fitted.renumber_for(classes),
            None if self.builtin == Some(Builtin::Coco) => {
                fitted.remark = Some(format!(
                    "COCO's classes are taken to run from 0 to 79. If the model gives their ids, \
                     from 1 to 90, use {}{}.",
                    builtin::PREFIX,
                    Builtin::CocoIds
                ));
            }
            None => {}
        }
        fitted
    }

    /// Closes the gaps in a list's numbers, or opens COCO's, if the model's classes call for that.
    fn renumber_for(&mut self, classes: usize) {
        let named = self.names.iter().filter(|name| !name.is_empty());
        let (names, how) = if let Some((names, how)) = coco::renumbered(&self.names, classes) {
            (names, format!("COCO's names are numbered {how}"))
        } else if self.count() > classes && named.clone().count() == classes {
            (named.cloned().collect(), "the labels are taken in order, without their gaps".into())
        } else {
            return;
        };
        self.names = names.into();
        self.offset = 0;
        self.remark = Some(format!("The model has {}, so {how}.", text::counted(classes, "class")));
    }

    /// The built-in names to offer, if there are no labels and a data set has this many classes.
    pub fn offer(&self, classes: Option<usize>) -> Option<Builtin> {
        classes.filter(|_| self.count() == 0).and_then(Builtin::with_count)
    }

    /// What the command line has to say of these labels, or of their absence.
    pub fn hint(&self, classes: Option<usize>) -> Option<String> {
        let Some(builtin) = self.offer(classes) else { return self.remark.clone() };
        Some(format!(
            "The model has {}, as many as {}. If it was trained on that, add: --labels {}{builtin}",
            text::counted(classes?, "class"),
            builtin.label(),
            builtin::PREFIX
        ))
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

    /// What [`Self::named`] takes to give these labels, if anything does.
    pub fn as_argument(&self) -> Option<String> {
        let builtin = self.builtin.map(|builtin| format!("{}{builtin}", builtin::PREFIX));
        builtin.or_else(|| Some(self.file.as_ref()?.display().to_string()))
    }

    /// `cup 0.90`, or else `class 7: 0.90`, whose two numbers must not run together.
    pub fn with_confidence(&self, class: usize, score: f32, most_characters: usize) -> String {
        let separator = if self.get(class).is_some() { "" } else { ":" };
        format!(
            "{}{separator} {}",
            text::shortened(&self.name(class), most_characters),
            text::confidence(score)
        )
    }

    /// The label, or else `class 7`.
    pub fn name(&self, class: usize) -> String {
        self.get(class).map_or_else(|| format!("class {class}"), str::to_owned)
    }
}

/// A name without its case and its separators, so that two spellings of it are equal.
pub fn plain_name(name: &str) -> String {
    name.to_lowercase().replace([' ', '_', '-'], "")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn names(text: &str, classes: usize) -> Result<Vec<String>, String> {
        let labels = Labels::parse(text, String::new())?;
        let labels = labels.fitted(Some(classes), None);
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
            r#"{"0": ["n02123045", "cat"], "1": ["n07697537", "hot dog"],
                "2": ["n01440764", "tench, Tinca"]}"#,
            r#"{"model_type": "vit",
                "id2label": {"0": "cat", "1": "hot dog", "2": "tench, Tinca"}}"#,
            r#"{"categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "hot dog"},
                {"id": 3, "name": "tench, Tinca"}]}"#,
            "{0: 'cat',\n 1: 'hot dog',\n 2: \"tench, Tinca\"}",
            "# data\npath: ../x\nnames:\n  0: cat\n  1: hot dog # food\n  2: tench, Tinca",
            "nc: 3\nnames: ['cat', 'hot dog', 'tench, Tinca']",
            "all: &all [cat, hot dog, 'tench, Tinca']\nnames: *all",
            "arch: PicoDet\nlabel_list:\n- cat\n- hot dog\n- tench, Tinca",
            "0cat\n1hot dog\n2tench, Tinca",
            "0 : cat\n1 : hot dog\n2 : tench, Tinca",
            "id,name\n1,cat\n4,hot dog\n70,\"tench, Tinca\"",
            r#"[{"id": 1, "name": "cat"}, {"id": "7", "name": "hot dog"},
                {"id": 9, "name": "tench, Tinca"}]"#,
            "item {\n id: 3\n name: 'tench, Tinca'\n}\n\
             item { id: 1 name: '/m/1' display_name: 'cat' }\nitem{id:2,name:\"hot dog\"}",
            "item {\n name: 'cat'\n label: 0\n}\nitem { name: 'hot dog' label: 1 }\n\
             item { name: 'tench, Tinca' label: 2 }",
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
            "1 star\n2 stars\n3 stars",
            "0 people\n1 people\n2 people",
            "1st floor\n2nd floor\n3rd floor",
            "1D\n2D\n3D",
            "1a\n2b\n3c",
            "0.5 m\n1.5 km\n2.5 t",
            "crane [bird]\ncrane {machine}\nhen",
            "a, b\nc, d\ne, f",
            "cat\n\ndog",
            "name\ndate\ntotal",
            "[background]\ntench, Tinca\nhen",
        ] {
            assert_eq!(names(text, 3).unwrap().join("\n"), text);
        }
        assert_eq!(Labels::parse("label\ncat", String::new()).unwrap().natural_offset(None), -1);
        for (text, expected) in [
            ("names: [no, yes, 7]", ["no", "yes", "7"]),
            ("names:\n  0: 007\n  1: 1.10\n  2: 1e3", ["007", "1.10", "1e3"]),
            ("names: [0x1F, True, +1]", ["0x1F", "True", "+1"]),
            (r#"{"0": 1.10, "1": "\u00e9", "2": -0}"#, ["1.10", "é", "-0"]),
            (r#"{"10": 0, "20": 1, "50": 2}"#, ["10", "20", "50"]),
            ("0: .22 calibre\n1: :-)\n2: hen", [".22 calibre", ":-)", "hen"]),
            ("item { id: 1 name: 'nut' }\nitem { id: 2 name: 'bolt' }", ["", "nut", "bolt"]),
        ] {
            assert_eq!(names(text, 3).unwrap(), expected, "{text}");
        }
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
            ("item {\n  name: 'cat'\n}", "item 1 lacks an id or a name"),
            ("item {\n  id: 1\n  name: 'cat\n}", "line 3: a quotation is not closed"),
            ("model {\n  depth: 1\n}", "no item with a name"),
            ("id,name\n0,cat\none,dog", "\"one\" is no class number"),
        ] {
            let why = names(text, 3).unwrap_err();
            assert!(why.contains(expected), "{text}: {why}");
        }
    }

    #[test]
    fn built_in_names_take_the_form_that_the_model_has() {
        for (builtin, classes, class, expected) in [
            (Builtin::Imagenet, 1000, 285, "Egyptian cat"),
            (Builtin::Imagenet, 1001, 286, "Egyptian cat"),
            (Builtin::Coco, 80, 41, "cup"),
            (Builtin::Coco, 90, 46, "cup"),
            (Builtin::Coco, 91, 47, "cup"),
            (Builtin::Coco, 92, 90, "toothbrush"),
            (Builtin::CocoIds, 80, 41, "cup"),
            (Builtin::Voc, 21, 15, "person"),
            (Builtin::Voc, 20, 14, "person"),
            (Builtin::Cityscapes, 19, 13, "car"),
        ] {
            let labels = Labels::from(builtin).fitted(Some(classes), None);
            assert_eq!((labels.count(), labels.get(class)), (classes, Some(expected)), "{builtin}");
        }
        assert_eq!(Labels::from(Builtin::CocoIds).fitted(None, None).get(47), Some("cup"));
    }

    #[test]
    fn only_cocos_own_names_are_renumbered_and_never_against_an_offset() {
        let parse = |text: String| Labels::parse(&text, String::new()).unwrap();
        let coco = parse(Builtin::Coco.names(None).join("\n").replace("couch", "sofa"));
        assert_eq!(coco.fitted(Some(91), None).get(63), Some("sofa"));
        assert_eq!(coco.fitted(Some(91), Some(0)).get(47), Some("apple"));
        assert_eq!(coco.fitted(Some(80), None), coco);
        let others = parse(text::joined((0..80).map(|class| format!("part {class}")), "\n"));
        assert_eq!(others.fitted(Some(91), None), others);
    }

    proptest! {
        #![proptest_config(crate::util::seeded())]

        #[test]
        fn any_text_gives_labels_or_a_reason(text in "[\\[\\]{}0-2a-bné:;,'\"\n\t .-]{0,24}") {
            match names(&text, 3) {
                Ok(names) => prop_assert!(!names.is_empty()),
                Err(why) => prop_assert!(!why.is_empty()),
            }
        }
    }
}
