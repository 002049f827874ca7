//! JSON, YAML and Python literals, which models and their tools use interchangeably.

use serde_json::Value;

pub fn is_bracketed(text: &str) -> bool {
    let is_closed_early = |line: &str| {
        line.split_once(']').is_some_and(|(_, rest)| {
            rest.contains(char::is_alphanumeric) && !line.contains(['"', '\'', ','])
        })
    };
    match text.trim_start().chars().next() {
        Some('{') => true,
        // A label such as `[blank]` or a section such as `[property]` opens no list.
        Some('[') => !is_closed_early(text.trim_start().get(..200).unwrap_or(text)),
        _ => false,
    }
}

/// A literal of Python's lists, dictionaries, strings and numbers is YAML too.
pub fn parse(text: &str) -> Result<Value, String> {
    serde_json::from_str(text).or_else(|as_json| {
        let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        serde_saphyr::from_str_with_options(text, options).map_err(|as_yaml| {
            if is_bracketed(text) {
                format!("it is not valid JSON: {as_json}")
            } else {
                format!("it is not valid YAML: {as_yaml}")
            }
        })
    })
}
