use serde_json::{Value, json};

use super::flags::HostFlags;
use super::output::{self, Failure, Status};
use crate::model::{Format, ModelFile, ModelInfo, ModelSource, TensorInfo};
use crate::util::choice::Choice;
use crate::util::text;

#[derive(clap::Args)]
pub struct Inspect {
    /// A TensorRT engine, an ONNX file, or sample:classes, sample:mask or sample:image
    model: ModelSource,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: HostFlags,
}

impl Inspect {
    pub fn execute(self) -> Result<Status, Failure> {
        let (info, error) = match self.host.host()?.describe(&self.model) {
            Ok(info) => (Some(info), None),
            Err(error) => match ModelFile::read(&self.model) {
                Ok(ModelFile::Engine(header)) => (Some(header.info()), Some(error)),
                _ => (None, Some(error)),
            },
        };
        if self.json {
            let mut json = info.as_ref().map_or_else(|| json!({}), to_json);
            if let Some(error) = &error {
                json["error"] = error.to_string().into();
            }
            output::print_json(&json)?;
        } else if let Some(info) = &info {
            output::print(&to_text(&self.model, info))?;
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
        })
    };
    json!({
        "format": info.format,
        "built_with": info.built_with.map(|version| version.to_string()),
        "metadata": info.metadata,
        "inputs": info.inputs.iter().map(tensor).collect::<Value>(),
        "outputs": info.outputs.iter().map(tensor).collect::<Value>(),
        "profiles": info.profiles,
    })
}

fn to_text(source: &ModelSource, info: &ModelInfo) -> String {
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
    for (number, profile) in info.profiles.iter().enumerate() {
        let rows = profile.iter().map(|(name, range)| {
            let shapes =
                range.named().map(|(which, shape)| format!("{which} {}", text::shape(shape)));
            [&[name.clone()], &shapes[..]].concat()
        });
        section(&format!("Profile {number}"), rows.collect());
    }
    let entry = |(key, value): (&String, &String)| vec![key.clone(), text::shortened(value, 72)];
    section("Metadata", info.metadata.iter().map(entry).collect());
    text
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
