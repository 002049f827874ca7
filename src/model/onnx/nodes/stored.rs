//! Reading and writing the tensors that a file holds: initializers, and the values of constants.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use prost::Message;
use prost::bytes::Bytes;

use super::{Graph, Node, NodeGraph, Weight, element};
use crate::error::{Error, ErrorKind, Result};
use crate::model::onnx::proto::WeightData;
use crate::tensor::{Tensor, byte_count};

pub fn all_in(graph: &Graph) -> HashMap<String, Bytes> {
    let named = |encoded: &Bytes| Some((Weight::decode(&encoded[..]).ok()?.name, encoded.clone()));
    let constant = |node: &Node| Some((node.output().to_owned(), constant_value(node)?));
    graph.weights.iter().filter_map(named).chain(graph.nodes.iter().filter_map(constant)).collect()
}

fn constant_value(node: &Node) -> Option<Bytes> {
    let value = node.attributes.first().filter(|_| node.operator == "Constant")?;
    let tensor = match &*value.name {
        "value" => return value.tensor.clone(),
        "value_float" => Tensor::from_values(vec![], &[value.float.unwrap_or(0.0)]),
        "value_floats" => Tensor::from_values(vec![value.floats.len()], &value.floats),
        "value_int" => Tensor::from_values(vec![], &[value.integer.unwrap_or(0)]),
        "value_ints" => Tensor::from_values(vec![value.integers.len()], &value.integers),
        _ => return None,
    };
    Some(encode(node.output(), &tensor.ok()?))
}

pub fn encode(name: &str, tensor: &Tensor) -> Bytes {
    let weight = Weight {
        shape: tensor.shape().iter().map(|&size| size as i64).collect(),
        element: element::of(tensor.dtype()),
        name: name.into(),
        external: Vec::new(),
    };
    with_raw_values(&weight, Bytes::copy_from_slice(tensor.bytes()))
}

/// Two encoded messages, one after the other, decode as one with the fields of both.
fn with_raw_values(weight: &Weight, raw: Bytes) -> Bytes {
    let mut encoded = weight.encode_to_vec();
    WeightData { raw, ..WeightData::default() }.encode(&mut encoded).expect("a vector grows");
    encoded.into()
}

impl NodeGraph {
    pub fn is_stored(&self, tensor: &str) -> bool {
        self.stored.contains_key(tensor)
    }

    /// Returns `None` if the tensor is not stored, or is of a type that no tensor here can have.
    pub fn stored_tensor(&self, name: &str) -> Result<Option<Tensor>> {
        let Some(dtype) = self.dtype(name).filter(|_| self.is_stored(name)) else {
            return Ok(None);
        };
        let encoded = self.as_initializer(name)?;
        let weight = Weight::decode(&encoded[..]).map_err(|_| self.damaged(name))?;
        let data = WeightData::decode(encoded).map_err(|_| self.damaged(name))?;
        let shape = weight.shape.iter().map(|&size| usize::try_from(size));
        let shape = shape.collect::<Result<Vec<_>, _>>().map_err(|_| self.damaged(name))?;
        if data.raw.is_empty() {
            let Some(values) = data.values(weight.element) else { return Ok(None) };
            let tensor = Tensor::from_values(shape, &values).map_err(|_| self.damaged(name))?;
            return tensor.into_type(dtype).map(Some);
        }
        if byte_count(dtype, &shape) != Some(data.raw.len()) {
            return Err(self.damaged(name));
        }
        Tensor::from_bytes(dtype, shape, &data.raw).map(Some)
    }

    /// Returns the value of a stored tensor that has only one.
    pub fn stored_scalar(&self, name: &str) -> Option<f64> {
        let tensor = self.stored_tensor(name).ok()??;
        (tensor.len() == 1).then(|| tensor.get(0))
    }

    /// Returns a stored tensor under its own name, and with any values from another file inside.
    pub(super) fn as_initializer(&self, name: &str) -> Result<Bytes> {
        let encoded = self.stored.get(name).ok_or_else(|| self.damaged(name))?;
        let weight = Weight::decode(&encoded[..]).map_err(|_| self.damaged(name))?;
        if let Some(location) = weight.external("location") {
            let path = self.source.weight_file(location)?;
            let read = File::open(&path).and_then(|file| read_part(file, &weight));
            let raw = read.map_err(|error| Error::unreadable(&path, &error))?;
            let inside = Weight { name: name.into(), external: Vec::new(), ..weight };
            return Ok(with_raw_values(&inside, raw.into()));
        }
        if weight.name == name {
            return Ok(encoded.clone());
        }
        // Of two values for one field, the later one holds.
        let renaming = Weight { name: name.into(), ..Weight::default() }.encode_to_vec();
        Ok([&encoded[..], &renaming].concat().into())
    }

    fn damaged(&self, name: &str) -> Error {
        Error::new(
            ErrorKind::Format,
            format!("The weight \"{name}\" of {} does not hold what its shape says.", self.source),
            "Download or export the model again.",
        )
    }
}

fn read_part(mut file: File, weight: &Weight) -> io::Result<Vec<u8>> {
    let number = |key| weight.external(key).and_then(|text| text.parse().ok());
    file.seek(SeekFrom::Start(number("offset").unwrap_or(0)))?;
    let mut bytes = Vec::new();
    file.take(number("length").unwrap_or(u64::MAX)).read_to_end(&mut bytes)?;
    Ok(bytes)
}
