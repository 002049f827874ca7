//! JSON, YAML and Python literals, which models and their tools use interchangeably.

use serde_json::Value;

/// Whether a text starts as a JSON or Python list or dictionary does.
pub fn is_bracketed(text: &str) -> bool {
    let mut lines = text.trim().lines();
    let first = lines.next().unwrap_or_default().trim_end();
    if first.starts_with('[') {
        // A label such as `[blank]` or a section such as `[property]` opens no list.
        return !first.ends_with(']') || lines.next().is_none();
    }
    first.starts_with('{')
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
