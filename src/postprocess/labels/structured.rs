//! Labels in JSON, YAML or a Python literal.

use serde_json::{Map, Value};

use super::Numbered;
use crate::util::document;

/// The keys under which a larger document keeps its labels.
const KEYS: [&str; 8] = [
    "id2label",
    "names",
    "labels",
    "label_names",
    "class_names",
    "classes",
    "categories",
    "label2id",
];

/// `None` if the text is none of those.
pub fn parse(text: &str) -> Option<Result<Numbered, String>> {
    let has_key = |line: &str| line.split_once(':').is_some_and(|(key, _)| KEYS.contains(&key));
    let recognizes = document::is_bracketed(text) || text.lines().any(has_key);
    recognizes.then(|| numbered(&document::parse(text)?))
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
    names.collect::<Option<_>>().or_else(|| numbers.collect())
}

fn id_of(item: &Value) -> Option<usize> {
    ["id", "index"].iter().find_map(|key| item[key].as_u64()).map(|id| id as usize)
}

fn name_of(item: &Value) -> Option<String> {
    match item {
        Value::String(name) => Some(name.clone()),
        Value::Number(_) | Value::Bool(_) => Some(item.to_string()),
        // Keras pairs each name with its synset.
        Value::Array(parts) => parts.last()?.as_str().map(str::to_owned),
        Value::Object(_) => ["display_name", "name", "label"]
            .iter()
            .find_map(|key| item[key].as_str())
            .map(str::to_owned),
        Value::Null => Some(String::new()),
    }
}
