//! Rewriting a model into an equivalent one, where the built-in backend is stricter than ONNX.

use std::borrow::Cow;

use prost::Message;

use super::index::Index;
use super::proto::{Attribute, Entry, Model, Node};

const GRAPH_IN_MODEL: usize = 7;
const NODE_IN_GRAPH: usize = 1;
const WEIGHT_IN_GRAPH: usize = 5;
const EXTERNAL_IN_WEIGHT: usize = 13;
const LIST_OF_INTEGERS: i32 = 7;

/// Adds `ending` to the name of each weight file.
pub fn with_weight_files_ending(bytes: &[u8], ending: &str) -> Option<Vec<u8>> {
    let renamed = |entry: &[u8]| {
        let mut entry = Entry::decode(entry).ok()?;
        if entry.key == "location" {
            entry.value.push_str(ending);
        }
        Some(entry.encode_to_vec())
    };
    replace_field(bytes, GRAPH_IN_MODEL, &|graph| {
        replace_field(graph, WEIGHT_IN_GRAPH, &|weight| {
            replace_field(weight, EXTERNAL_IN_WEIGHT, &renamed)
        })
    })
}

/// Spells out the `kernel_shape` of each convolution that leaves it to its weights. Returns `None`
/// if there is no such convolution.
pub fn with_kernel_shapes(bytes: &[u8]) -> Option<Vec<u8>> {
    let graph = Model::decode(bytes).ok()?.graph?;
    let index = Index::of(&graph);
    let addition = |node: &Node| {
        let is_stated = node.attributes.iter().any(|attribute| attribute.name == "kernel_shape");
        if is_stated || !matches!(&*node.operator, "Conv" | "ConvTranspose" | "ConvInteger") {
            return None;
        }
        let weight = index.weight(node.input(1));
        // Only the length is used, so for computed weights any two sides will do.
        let integers = weight.and_then(|weight| weight.shape.get(2..)).unwrap_or(&[1, 1]).to_vec();
        let attribute = Attribute {
            name: "kernel_shape".into(),
            integers,
            kind: LIST_OF_INTEGERS,
            ..Attribute::default()
        };
        Some(Node { attributes: vec![attribute], ..Node::default() }.encode_to_vec())
    };
    graph.nodes.iter().find_map(addition)?;
    // Two encoded messages, one after the other, decode as one with the fields of both.
    let extended = |node: &[u8]| {
        Some([node, &addition(&Node::decode(node).ok()?).unwrap_or_default()].concat())
    };
    replace_field(bytes, GRAPH_IN_MODEL, &|graph| replace_field(graph, NODE_IN_GRAPH, &extended))
}

/// Replaces each nested message in field `number`, and keeps all else byte for byte.
fn replace_field(
    mut message: &[u8],
    number: usize,
    replace: &dyn Fn(&[u8]) -> Option<Vec<u8>>,
) -> Option<Vec<u8>> {
    let varint = |bytes: &mut &[u8]| prost::decode_length_delimiter(bytes).ok();
    let mut result = Vec::with_capacity(message.len());
    while !message.is_empty() {
        let field = message;
        let key = varint(&mut message)?;
        let length = match key & 7 {
            0 => varint(&mut message).map(|_| 0)?,
            1 => 8,
            2 => varint(&mut message)?,
            5 => 4,
            _ => return None,
        };
        let body = message.split_off(..length)?;
        let kept = if key == number << 3 | 2 {
            let body = replace(body)?;
            prost::encode_length_delimiter(key, &mut result).ok()?;
            prost::encode_length_delimiter(body.len(), &mut result).ok()?;
            Cow::Owned(body)
        } else {
            Cow::Borrowed(&field[..field.len() - message.len()])
        };
        result.extend_from_slice(&kept);
    }
    Some(result)
}
