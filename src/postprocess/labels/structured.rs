//! Labels in JSON, YAML, a Python literal or a TensorFlow label map.

use serde_json::{Map, Value};

use super::Numbered;
use crate::util::{document, textproto};

/// The keys under which a larger document keeps its labels.
const KEYS: [&str; 9] = [
    "id2label",
    "names",
    "labels",
    "label_names",
    "class_names",
    "classes",
    "categories",
    "label_list",
    "label2id",
];

/// `None` if the text is none of those.
pub fn parse(text: &str) -> Option<Result<Numbered, String>> {
    let has_key = |line: &str| line.split_once(':').is_some_and(|(key, _)| KEYS.contains(&key));
    let recognizes = document::is_bracketed(text) || text.lines().any(has_key);
    if recognizes {
        return Some(document::parse_verbatim(text).and_then(|document| numbered(&document)));
    }
    textproto::recognizes(text).then(|| label_map(&textproto::parse(text)?))
}

/// The files of labels that a Triton `config.pbtxt` names for its outputs.
pub fn files_named_by_triton(text: &str) -> Vec<String> {
    let config = textproto::parse(text).unwrap_or_default();
    let outputs = textproto::repeated(&config["output"]).iter();
    let mut files: Vec<_> =
        outputs.filter_map(|output| output["label_filename"].as_str()).map(Into::into).collect();
    files.dedup();
    files
}

fn label_map(message: &Value) -> Result<Numbered, String> {
    let items = textproto::repeated(&message["item"]);
    if items.is_empty() {
        return Err("its blocks hold no item with a name, and no label_filename".into());
    }
    let labelled = |(position, item): (usize, &Value)| {
        id_of(item)
            .zip(name_of(item))
            .ok_or_else(|| format!("item {} lacks an id or a name", position + 1))
    };
    items.iter().enumerate().map(labelled).collect()
}

fn numbered(document: &Value) -> Result<Numbered, String> {
    let inner =
        KEYS.iter().map(|key| &document[key]).find(|inner| inner.is_array() || inner.is_object());
    let found = match inner.unwrap_or(document) {
        Value::Array(items) => items
            .iter()
            .enumerate()
            .map(|(position, item)| Some((id_of(item).unwrap_or(position), name_of(item)?)))
            .collect(),
        Value::Object(entries) => by_key(entries),
        _ => None,
    };
    found.ok_or_else(|| {
        format!("none of its keys ({}) holds names by class number", KEYS[..3].join(", "))
    })
}

/// Reads a map from numbers to names, or from names to numbers.
fn by_key(entries: &Map<String, Value>) -> Option<Numbered> {
    let names =
        entries.iter().map(|(key, value)| Some((key.trim().parse().ok()?, name_of(value)?)));
    let numbers = entries.iter().map(|(key, value)| Some((value.as_u64()? as usize, key.clone())));
    match (names.collect::<Option<Numbered>>(), numbers.collect::<Option<Numbered>>()) {
        // With numbers on both sides, the side that counts from 0 holds the classes.
        (Some(names), Some(numbers)) if !counts_from_0(&names) && counts_from_0(&numbers) => {
            Some(numbers)
        }
        (names, numbers) => names.or(numbers),
    }
}

fn counts_from_0(labels: &Numbered) -> bool {
    labels.iter().all(|(number, _)| *number < labels.len())
}

fn id_of(item: &Value) -> Option<usize> {
    let number = |id: &Value| id.as_u64().or_else(|| id.as_str()?.parse().ok());
    // Caffe's label maps have the number under `label`.
    let caffe = number(&item["label"]).filter(|_| item["name"].is_string());
    number(&item["id"]).or(number(&item["index"])).or(caffe).map(|id| id as usize)
}

fn name_of(item: &Value) -> Option<String> {
    match item {
        Value::String(name) => Some(name.clone()),
        Value::Number(_) | Value::Bool(_) => Some(item.to_string()),
        // Keras pairs each name with its synset.
        Value::Array(parts) => parts.last()?.as_str().map(str::to_owned),
        Value::Object(fields) => ["display_name", "name", "label"]
            .iter()
            .find_map(|key| fields.get(*key).filter(|name| !name.is_null()).and_then(name_of)),
        Value::Null => Some(String::new()),
    }
}
