//! ONNX's messages. A field that is only carried over into a rewritten file is kept as its bytes.
//!
//! Weights stay encoded, as slices of the file, so that a large model is neither parsed nor copied.

use half::f16;
use prost::Message;
use prost::bytes::Bytes;

/// ONNX's numbers for element types.
pub mod element {
    use crate::tensor::DType;

    pub const FLOAT32: i32 = 1;
    pub const UINT8: i32 = 2;
    pub const INT8: i32 = 3;
    pub const UINT16: i32 = 4;
    pub const INT16: i32 = 5;
    pub const INT32: i32 = 6;
    pub const INT64: i32 = 7;
    pub const BOOL: i32 = 9;
    pub const FLOAT16: i32 = 10;
    pub const FLOAT64: i32 = 11;
    pub const BFLOAT16: i32 = 16;

    const DTYPES: [(i32, DType); 11] = [
        (FLOAT32, DType::Float32),
        (UINT8, DType::Uint8),
        (INT8, DType::Int8),
        (UINT16, DType::Uint16),
        (INT16, DType::Int16),
        (INT32, DType::Int32),
        (INT64, DType::Int64),
        (BOOL, DType::Bool),
        (FLOAT16, DType::Float16),
        (FLOAT64, DType::Float64),
        (BFLOAT16, DType::Bfloat16),
    ];

    /// Returns `None` for a type that no tensor here can have, such as strings or float8.
    pub fn dtype(element: i32) -> Option<DType> {
        DTYPES.into_iter().find_map(|(own, dtype)| (own == element).then_some(dtype))
    }

    pub fn of(dtype: DType) -> i32 {
        let found = DTYPES.into_iter().find_map(|(element, own)| (own == dtype).then_some(element));
        found.expect("ONNX has each of these types")
    }

    pub fn is_float(element: i32) -> bool {
        matches!(element, FLOAT32 | FLOAT16 | FLOAT64 | BFLOAT16)
    }
}

#[derive(Clone, Message)]
pub struct Model {
    #[prost(int64, tag = "1")]
    pub ir_version: i64,
    #[prost(string, tag = "2")]
    pub producer: String,
    #[prost(string, tag = "3")]
    pub producer_version: String,
    #[prost(bytes = "bytes", tag = "4")]
    pub domain: Bytes,
    #[prost(int64, tag = "5")]
    pub version: i64,
    #[prost(bytes = "bytes", tag = "6")]
    pub description: Bytes,
    #[prost(message, optional, tag = "7")]
    pub graph: Option<Graph>,
    #[prost(message, repeated, tag = "8")]
    pub opsets: Vec<Opset>,
    #[prost(message, repeated, tag = "14")]
    pub metadata: Vec<Entry>,
    #[prost(bytes = "bytes", repeated, tag = "25")]
    pub functions: Vec<Bytes>,
}

#[derive(Clone, Message)]
pub struct Opset {
    #[prost(string, tag = "1")]
    pub domain: String,
    #[prost(int64, tag = "2")]
    pub version: i64,
}

#[derive(Clone, Message)]
pub struct Entry {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(string, tag = "2")]
    pub value: String,
}

#[derive(Clone, Message)]
pub struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub nodes: Vec<Node>,
    #[prost(bytes = "bytes", tag = "2")]
    pub name: Bytes,
    /// Each decodes as a [`Weight`] and as its [`WeightData`].
    #[prost(bytes = "bytes", repeated, tag = "5")]
    pub weights: Vec<Bytes>,
    #[prost(message, repeated, tag = "11")]
    pub inputs: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    pub outputs: Vec<ValueInfo>,
    /// The types of tensors between nodes, where the exporter wrote them.
    #[prost(message, repeated, tag = "13")]
    pub inner_values: Vec<ValueInfo>,
    #[prost(bytes = "bytes", repeated, tag = "15")]
    pub sparse_weights: Vec<Bytes>,
}

impl Graph {
    /// Returns this graph, and the branches and loop bodies inside it at any depth.
    pub fn with_subgraphs(&self) -> Vec<&Self> {
        let inner = self.attributes().filter_map(|attribute| attribute.graph.as_ref());
        [self].into_iter().chain(inner.flat_map(Self::with_subgraphs)).collect()
    }

    /// Returns the initializers, and the tensors that nodes hold as attributes.
    pub fn all_weights(&self) -> impl Iterator<Item = Weight> {
        let held = self.attributes().filter_map(|attribute| attribute.tensor.as_ref());
        self.weights.iter().chain(held).filter_map(|encoded| Weight::decode(&encoded[..]).ok())
    }

    pub fn declared_values(&self) -> impl Iterator<Item = &ValueInfo> {
        self.inner_values.iter().chain(&self.inputs).chain(&self.outputs)
    }

    fn attributes(&self) -> impl Iterator<Item = &Attribute> {
        self.nodes.iter().flat_map(|node| &node.attributes)
    }
}

#[derive(Clone, Message)]
pub struct Node {
    #[prost(string, repeated, tag = "1")]
    pub inputs: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub outputs: Vec<String>,
    #[prost(string, tag = "3")]
    pub name: String,
    #[prost(string, tag = "4")]
    pub operator: String,
    #[prost(message, repeated, tag = "5")]
    pub attributes: Vec<Attribute>,
    #[prost(string, tag = "7")]
    pub domain: String,
    #[prost(bytes = "bytes", tag = "8")]
    pub overload: Bytes,
}

impl Node {
    /// The name that messages use. Exporters leave many nodes without one of their own.
    pub fn title(&self) -> &str {
        if self.name.is_empty() { self.output() } else { &self.name }
    }

    /// Returns the first output.
    pub fn output(&self) -> &str {
        self.outputs.first().map_or("", String::as_str)
    }

    pub fn is_standard(&self) -> bool {
        matches!(&*self.domain, "" | "ai.onnx")
    }

    /// Returns a node's branches, or its loop body.
    pub fn subgraphs(&self) -> impl Iterator<Item = &Graph> {
        self.attributes.iter().filter_map(|attribute| attribute.graph.as_ref())
    }

    /// Returns the empty name for an input that is left out, as ONNX writes it.
    pub fn input(&self, position: usize) -> &str {
        self.inputs.get(position).map_or("", String::as_str)
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub fn integer(&self, name: &str) -> Option<i64> {
        self.attribute(name).map(|attribute| attribute.integer.unwrap_or(0))
    }

    pub fn integers(&self, name: &str) -> Option<&[i64]> {
        self.attribute(name).map(|attribute| &attribute.integers[..])
    }

    /// Adds an attribute, in place of any of its name.
    #[must_use]
    pub fn with(mut self, attribute: Attribute) -> Self {
        self.attributes.retain(|own| own.name != attribute.name);
        self.attributes.push(attribute);
        self
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        str::from_utf8(&self.attribute(name)?.text).ok()
    }

    /// Returns the element type that a `Cast` gives.
    pub fn cast_type(&self) -> Option<i32> {
        self.integer("to").filter(|_| self.operator == "Cast")?.try_into().ok()
    }
}

#[derive(Clone, Message)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(float, optional, tag = "2")]
    pub float: Option<f32>,
    #[prost(int64, optional, tag = "3")]
    pub integer: Option<i64>,
    #[prost(bytes = "bytes", tag = "4")]
    pub text: Bytes,
    #[prost(bytes = "bytes", optional, tag = "5")]
    pub tensor: Option<Bytes>,
    #[prost(message, optional, tag = "6")]
    pub graph: Option<Graph>,
    #[prost(float, repeated, packed = "false", tag = "7")]
    pub floats: Vec<f32>,
    #[prost(int64, repeated, packed = "false", tag = "8")]
    pub integers: Vec<i64>,
    #[prost(bytes = "bytes", repeated, tag = "9")]
    pub texts: Vec<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "10")]
    pub tensors: Vec<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "14")]
    pub value_kind: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "22")]
    pub sparse_tensor: Option<Bytes>,
    /// ONNX's number for which of these fields is in use.
    #[prost(int32, tag = "20")]
    pub kind: i32,
}

impl Attribute {
    pub fn of_float(name: &str, float: f32) -> Self {
        Self { name: name.into(), float: Some(float), kind: 1, ..Self::default() }
    }

    pub fn of_integer(name: &str, integer: i64) -> Self {
        Self { name: name.into(), integer: Some(integer), kind: 2, ..Self::default() }
    }

    pub fn of_text(name: &str, text: &'static str) -> Self {
        Self { name: name.into(), text: text.into(), kind: 3, ..Self::default() }
    }

    pub fn of_integers(name: &str, integers: &[i64]) -> Self {
        Self { name: name.into(), integers: integers.into(), kind: 7, ..Self::default() }
    }

    /// Returns the element type of the value of a `Constant` or `ConstantOfShape`.
    pub fn element(&self) -> Option<i32> {
        match &*self.name {
            "value" => Some(Weight::decode(&self.tensor.as_ref()?[..]).ok()?.element),
            "value_float" | "value_floats" => Some(element::FLOAT32),
            "value_int" | "value_ints" => Some(element::INT64),
            _ => None,
        }
    }
}

/// A stored tensor, without its values.
#[derive(Message)]
pub struct Weight {
    #[prost(int64, repeated, packed = "false", tag = "1")]
    pub shape: Vec<i64>,
    #[prost(int32, tag = "2")]
    pub element: i32,
    #[prost(string, tag = "8")]
    pub name: String,
    #[prost(message, repeated, tag = "13")]
    pub external: Vec<Entry>,
}

impl Weight {
    /// Returns the `location`, `offset` or `length` of values that lie in another file.
    pub fn external(&self, key: &str) -> Option<&str> {
        self.external.iter().find(|entry| entry.key == key).map(|entry| entry.value.as_str())
    }
}

/// A stored tensor's values, which are in one of these fields.
#[derive(Message)]
pub struct WeightData {
    #[prost(float, repeated, tag = "4")]
    pub floats: Vec<f32>,
    /// Narrower types are widened to this, and float16 is kept as its bits.
    #[prost(int32, repeated, tag = "5")]
    pub int32s: Vec<i32>,
    #[prost(int64, repeated, tag = "7")]
    pub int64s: Vec<i64>,
    #[prost(bytes = "bytes", tag = "9")]
    pub raw: Bytes,
    #[prost(double, repeated, tag = "10")]
    pub doubles: Vec<f64>,
}

impl WeightData {
    pub fn values(&self, element: i32) -> Option<Vec<f64>> {
        let half = |bits: u16| f16::from_bits(bits).to_f64();
        let widened = |value: i32| f64::from(value);
        Some(match element {
            element::FLOAT32 => self.either(&self.floats, f32::from_le_bytes, f64::from),
            element::FLOAT64 => self.either(&self.doubles, f64::from_le_bytes, f64::from),
            element::FLOAT16 => {
                let bits = |bytes| u16::from_le_bytes(bytes).into();
                self.either(&self.int32s, bits, |bits| half(bits as u16))
            }
            element::UINT8 => self.either(&self.int32s, |[byte]| byte.into(), widened),
            element::INT8 => self.either(&self.int32s, |[byte]| (byte as i8).into(), widened),
            element::UINT16 => self.either(&self.int32s, |b| u16::from_le_bytes(b).into(), widened),
            element::INT16 => self.either(&self.int32s, |b| i16::from_le_bytes(b).into(), widened),
            element::INT32 => self.either(&self.int32s, i32::from_le_bytes, widened),
            element::INT64 => self.either(&self.int64s, i64::from_le_bytes, |value| value as f64),
            _ => return None,
        })
    }

    /// Reads the values from their list or from the raw bytes, whichever holds them.
    fn either<T: Copy, const SIZE: usize>(
        &self,
        listed: &[T],
        from_bytes: impl Fn([u8; SIZE]) -> T,
        to_f64: impl Fn(T) -> f64,
    ) -> Vec<f64> {
        let raw = self.raw.as_chunks().0.iter().copied().map(from_bytes);
        listed.iter().copied().chain(raw).map(to_f64).collect()
    }
}

#[derive(Clone, Message)]
pub struct ValueInfo {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, optional, tag = "2")]
    pub kind: Option<ValueKind>,
}

impl ValueInfo {
    /// Describes a tensor of any shape.
    pub fn of(name: &str, element: i32) -> Self {
        let tensor = Some(TensorKind { element, shape: None });
        Self { name: name.into(), kind: Some(ValueKind { tensor, ..ValueKind::default() }) }
    }

    pub fn tensor(&self) -> Option<&TensorKind> {
        self.kind.as_ref()?.tensor.as_ref()
    }
}

#[derive(Clone, Message)]
pub struct ValueKind {
    #[prost(message, optional, tag = "1")]
    pub tensor: Option<TensorKind>,
    #[prost(bytes = "bytes", optional, tag = "4")]
    pub sequence: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "9")]
    pub optional: Option<Bytes>,
}

#[derive(Clone, Message)]
pub struct TensorKind {
    #[prost(int32, tag = "1")]
    pub element: i32,
    #[prost(message, optional, tag = "2")]
    pub shape: Option<Shape>,
}

#[derive(Clone, Message)]
pub struct Shape {
    #[prost(message, repeated, tag = "1")]
    pub axes: Vec<Dimension>,
}

#[derive(Clone, Message)]
pub struct Dimension {
    #[prost(int64, optional, tag = "1")]
    pub size: Option<i64>,
    #[prost(string, optional, tag = "2")]
    pub name: Option<String>,
}
