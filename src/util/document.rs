//! JSON, YAML and Python literals, which models and their tools use interchangeably.

use std::collections::HashMap;

use serde_json::{Map, Value};
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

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

/// Parses a text whose values are names. One that would not read the same as a number, such as
/// `007` or `1.10`, stays a string.
pub fn parse_verbatim(text: &str) -> Result<Value, String> {
    // This pass refuses what is malformed, and bounds the depth and the aliases for the next.
    let parsed = parse(text)?;
    let mut events = Parser::new_from_str(text).map_while(Result::ok).map(|(event, _)| event);
    Ok(verbatim(&mut events, &mut HashMap::new()).flatten().unwrap_or(parsed))
}

/// Reads the next node, which is `None` at the end of a list or map. Fails if the events run out.
fn verbatim<'a>(
    events: &mut impl Iterator<Item = Event<'a>>,
    anchors: &mut HashMap<usize, Value>,
) -> Option<Option<Value>> {
    let (node, anchor) = loop {
        match events.next()? {
            Event::Scalar { value, style, anchor_id, .. } => {
                let is_plain = matches!(style, ScalarStyle::Plain { .. });
                let literal = serde_json::from_str(&value).ok().filter(|_| is_plain);
                let literal = literal.filter(|literal: &Value| *literal.to_string() == *value);
                break (literal.unwrap_or_else(|| value.into()), anchor_id);
            }
            Event::SequenceStart { anchor_id, .. } => {
                let mut items = Vec::new();
                while let Some(item) = verbatim(events, anchors)? {
                    items.push(item);
                }
                break (items.into(), anchor_id);
            }
            Event::MappingStart { anchor_id, .. } => {
                let mut entries = Map::new();
                while let Some(key) = verbatim(events, anchors)? {
                    let key = key.as_str().map_or_else(|| key.to_string(), str::to_owned);
                    entries.insert(key, verbatim(events, anchors)??);
                }
                break (entries.into(), anchor_id);
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => return Some(None),
            Event::Alias { anchor_id, .. } => return anchors.get(&anchor_id).cloned().map(Some),
            _ => {}
        }
    };
    if anchor != 0 {
        anchors.insert(anchor, node.clone());
    }
    Some(Some(node))
}
