//! Rewriting a model's bytes into an equivalent that the built-in backend gets right.

use prost::Message;

use super::forms;
use super::index::Index;
use super::proto::{Entry, Graph, Model, Node};

const GRAPH_IN_MODEL: usize = 7;
const NODE_IN_GRAPH: usize = 1;
const WEIGHT_IN_GRAPH: usize = 5;
const ATTRIBUTE_IN_NODE: usize = 5;
const TENSOR_IN_ATTRIBUTE: usize = 5;
const GRAPH_IN_ATTRIBUTE: usize = 6;
const EXTERNAL_IN_WEIGHT: usize = 13;

type Messages = Vec<Vec<u8>>;

const DAMAGED: &str = "the file is damaged";

/// An error finishes the sentence "The built-in backend cannot run this model: …".
type Rewritten<T = Vec<u8>> = Result<T, String>;

/// `rten` takes weights only from files with no folder and with this ending.
pub fn weight_file_key(location: &str) -> String {
    format!("{}.data", location.replace(['/', '\\'], "|"))
}

/// Fails for a node that `rten` would get wrong, and that has no equivalent.
pub fn for_builtin_backend(bytes: &[u8]) -> Rewritten {
    let opsets = Model::decode(bytes).map_err(|_| DAMAGED)?.opsets;
    let standard = opsets.iter().find(|opset| matches!(&*opset.domain, "" | "ai.onnx"));
    let opset = standard.map_or(i64::MAX, |opset| opset.version);
    replace_each(bytes, GRAPH_IN_MODEL, &|graph| rewrite_graph(graph, opset))
}

fn rewrite_graph(bytes: &[u8], opset: i64) -> Rewritten {
    let graph = Graph::decode(bytes).map_err(|_| DAMAGED)?;
    let index = Index::of(&graph);
    let bytes = replace_field(bytes, NODE_IN_GRAPH, &|node| rewrite_node(node, &index, opset))?;
    replace_each(&bytes, WEIGHT_IN_GRAPH, &rewrite_weight)
}

fn rewrite_node(bytes: &[u8], index: &Index, opset: i64) -> Rewritten<Messages> {
    let mut node = Node::decode(bytes).map_err(|_| DAMAGED)?;
    // The backend's errors name a node.
    node.name = node.title().to_owned();
    let refusal = |why| format!("node \"{}\" is a {} {why}", node.name, node.operator);
    if let Some(nodes) = forms::equivalent(&node, index, opset).map_err(refusal)? {
        return Ok(nodes.iter().map(Message::encode_to_vec).collect());
    }
    let kept = replace_each(bytes, ATTRIBUTE_IN_NODE, &|attribute| {
        let attribute = replace_each(attribute, TENSOR_IN_ATTRIBUTE, &rewrite_weight)?;
        replace_each(&attribute, GRAPH_IN_ATTRIBUTE, &|graph| rewrite_graph(graph, opset))
    })?;
    // Two encoded messages, one after the other, decode as one with the fields of both.
    let name = Node { name: node.name, ..Node::default() }.encode_to_vec();
    Ok(vec![[kept, name].concat()])
}

fn rewrite_weight(weight: &[u8]) -> Rewritten {
    replace_each(weight, EXTERNAL_IN_WEIGHT, &|entry| {
        let mut entry = Entry::decode(entry).map_err(|_| DAMAGED)?;
        if entry.key == "location" {
            entry.value = weight_file_key(&entry.value);
        }
        Ok(entry.encode_to_vec())
    })
}

fn replace_each(message: &[u8], number: usize, replace: &dyn Fn(&[u8]) -> Rewritten) -> Rewritten {
    replace_field(message, number, &|body| Ok(vec![replace(body)?]))
}

/// Replaces each nested message in field `number` by any number of them, and keeps all else byte
/// for byte.
fn replace_field(
    mut message: &[u8],
    number: usize,
    replace: &dyn Fn(&[u8]) -> Rewritten<Messages>,
) -> Rewritten {
    let varint = |bytes: &mut &[u8]| prost::decode_length_delimiter(bytes).map_err(|_| DAMAGED);
    let mut result = Vec::with_capacity(message.len());
    while !message.is_empty() {
        let field = message;
        let key = varint(&mut message)?;
        let length = match key & 7 {
            0 => varint(&mut message).map(|_| 0)?,
            1 => 8,
            2 => varint(&mut message)?,
            5 => 4,
            _ => return Err(DAMAGED.into()),
        };
        let body = message.split_off(..length).ok_or(DAMAGED)?;
        if key != number << 3 | 2 {
            result.extend_from_slice(&field[..field.len() - message.len()]);
            continue;
        }
        for body in replace(body)? {
            for prefix in [key, body.len()] {
                prost::encode_length_delimiter(prefix, &mut result).map_err(|_| DAMAGED)?;
            }
            result.extend_from_slice(&body);
        }
    }
    Ok(result)
}
