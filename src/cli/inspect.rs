use serde_json::{Value, json};

use super::flags::HostFlags;
use super::output::{self, Failure, Status};
use super::progress;
use crate::model::{
    Format, InputFacts, Layer, ModelInfo, ModelSource, OutputFacts, Profile, TensorInfo,
};
use crate::util::choice::Choice;
use crate::util::text;

#[derive(clap::Args)]
pub struct Inspect {
    /// A TensorRT engine, an ONNX file, or sample:classes, sample:mask or sample:image
    model: ModelSource,
    /// Also list each layer
    #[arg(long)]
    layers: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: HostFlags,
}

impl Inspect {
    pub fn execute(self) -> Result<Status, Failure> {
        let host = self.host.host()?;
        let cancel = progress::watched();
        let (info, error) = match host.describe(&self.model, &cancel) {
            Ok(info) => (Some(info), None),
            Err(error) => (host.read(&self.model, &cancel).ok(), Some(error)),
        };
        if self.json {
            let mut json = info.as_ref().map_or_else(|| json!({}), to_json);
            if let Some(info) = info.as_ref().filter(|_| self.layers) {
                json["layers"] = json!(info.details.layers);
            }
            if let Some(error) = &error {
                json["error"] = error.to_string().into();
            }
            output::print_json(&json)?;
        } else if let Some(info) = &info {
            output::print(&to_text(&self.model, info, self.layers))?;
        }
        if let Some(remark) = info.as_ref().and_then(ModelInfo::prefix_remark) {
            output::note(&format!("note: {remark}"));
        }
        error.map_or(Ok(Status::Done), |error| Err(error.into()))
    }
}

fn to_json(info: &ModelInfo) -> Value {
    let tensor = |tensor: &TensorInfo| {
        let shape = tensor.shape.iter().map(|axis| axis.fixed().map_or(-1, |size| size as i64));
        json!({
            "name": tensor.name,
            "dtype": tensor.dtype,
            "shape": shape.collect::<Value>(),
            "format": tensor.format,
            "bytes": tensor.bytes(),
            "shape_tensor": tensor.is_shape_tensor,
        })
    };
    let input = |input: &TensorInfo| {
        let InputFacts { affine, quantization } = info.graph.input(&input.name);
        let mut json = tensor(input);
        json["affine"] = json!(affine);
        json["quantization"] = json!(quantization);
        json
    };
    let output = |output: &TensorInfo| {
        let OutputFacts { ending, quantization } = info.graph.output(&output.name);
        let mut json = tensor(output);
        json["ending"] = json!(ending);
        json["quantization"] = json!(quantization);
        json
    };
    json!({
        "format": info.format,
        "built_with": info.built_with.map(|version| version.to_string()),
        "metadata": info.metadata,
        "inputs": info.inputs.iter().map(input).collect::<Value>(),
        "outputs": info.outputs.iter().map(output).collect::<Value>(),
        "has_float16": info.graph.has_float16,
        "profiles": info.profiles,
        "file_bytes": info.details.file_bytes,
        "device_bytes": info.details.device_bytes,
        "producer": info.details.producer,
        "opsets": info.details.opsets,
        "external_data": info.details.external_data,
        "operators": info.details.kinds().into_iter().collect::<Value>(),
    })
}

fn to_text(source: &ModelSource, info: &ModelInfo, with_layers: bool) -> String {
    let kind = if info.format == Format::Onnx { "model" } else { "engine" };
    let built_with = info.built_with.map(|version| format!(", built with {version}"));
    let mut text =
        format!("{source}: {} {kind}{}", info.format.label(), built_with.unwrap_or_default());
    let mut section = |title: &str, rows: Vec<Vec<String>>| {
        if !rows.is_empty() {
            text += &format!("\n\n{title}\n{}", output::table(rows));
        }
    };
    section("Inputs", info.inputs.iter().map(tensor_row).collect());
    section("Outputs", info.outputs.iter().map(tensor_row).collect());
    let described = info.graph.described().into_iter();
    section("In the graph", described.map(|(name, facts)| vec![name.into(), facts]).collect());
    for (number, profile) in info.profiles.iter().enumerate() {
        section(&format!("Profile {number}"), profile_rows(profile).collect());
    }
    section(
        "Details",
        info.details.facts().into_iter().map(|(name, value)| vec![name.into(), value]).collect(),
    );
    let layer = |layer: &Layer| {
        let columns = [&layer.kind, &layer.precision, &layer.outputs]
            .map(|column| column.as_deref().unwrap_or("-"));
        [layer.name.as_str()]
            .iter()
            .chain(&columns)
            .map(|column| text::shortened(column, 60))
            .collect()
    };
    section("Layers", info.details.layers.iter().filter(|_| with_layers).map(layer).collect());
    let entry = |(key, value): (&String, &String)| vec![key.clone(), text::shortened(value, 72)];
    section("Metadata", info.metadata.iter().map(entry).collect());
    text
}

pub fn profile_rows(profile: &Profile) -> impl Iterator<Item = Vec<String>> {
    profile.iter().map(|(name, range)| {
        let shapes = range.named().map(|(which, shape)| format!("{which} {}", text::shape(shape)));
        [name.clone()].into_iter().chain(shapes).collect()
    })
}

fn tensor_row(tensor: &TensorInfo) -> Vec<String> {
    let bytes = tensor.bytes().map_or("dynamic".into(), |bytes| text::counted(bytes, "byte"));
    vec![
        tensor.name.clone(),
        tensor.dtype.to_string(),
        tensor.shape_text(),
        tensor.format.label().into(),
        bytes,
    ]
}
