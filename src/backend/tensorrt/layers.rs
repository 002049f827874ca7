//! Reading the JSON that TensorRT's engine inspector writes.

use serde_json::Value;
use tracing::warn;

use crate::model::Layer;
use crate::util::text;

/// Versions spell each type in these ways, inside phrases such as `Row major linear FP32`.
const PRECISIONS: [(&str, &[&str]); 10] = [
    ("bfloat16", &["bf16", "bfloat16"]),
    ("float16", &["fp16", "half"]),
    ("float32", &["fp32", "float"]),
    ("float8", &["fp8"]),
    ("float4", &["fp4"]),
    ("uint8", &["uint8"]),
    ("int8", &["int8"]),
    ("int32", &["int32"]),
    ("int64", &["int64"]),
    ("bool", &["bool"]),
];

pub fn parse_layers(json: &str) -> Vec<Layer> {
    // TensorRT leaves control characters raw inside strings, which JSON forbids.
    let json = json.replace(char::is_control, " ");
    let information = serde_json::from_str::<Value>(&json).unwrap_or_else(|error| {
        let near = json.get(error.column().saturating_sub(200)..).unwrap_or_default();
        warn!("The inspector's JSON cannot be read: {error}, near: {}", text::shortened(near, 400));
        Value::Null
    });
    items(&information["Layers"]).iter().map(parse_layer).collect()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Without detailed profiling verbosity, a layer is only its name.
fn parse_layer(layer: &Value) -> Layer {
    let outputs = items(&layer["Outputs"]);
    let precision = outputs.iter().find_map(precision).or_else(|| precision(&layer["Weights"]));
    let shapes = outputs.iter().filter_map(shape);
    Layer {
        name: layer.as_str().or(layer["Name"].as_str()).unwrap_or_default().to_owned(),
        kind: layer["LayerType"].as_str().map(str::to_owned),
        precision: precision.map(str::to_owned),
        outputs: (!outputs.is_empty()).then(|| text::joined(shapes, ", ")),
    }
}

fn shape(tensor: &Value) -> Option<String> {
    let axis = |size: &Value| size.as_u64().map_or("?".into(), |size| size.to_string());
    let axes: Vec<_> = tensor["Dimensions"].as_array()?.iter().map(axis).collect();
    Some(text::shape(&axes))
}

fn precision(tensor: &Value) -> Option<&'static str> {
    let keys = ["Datatype", "Format/Datatype", "Type"];
    let phrase = keys.iter().find_map(|key| tensor[key].as_str())?.to_lowercase();
    for (name, spellings) in PRECISIONS {
        if spellings.iter().any(|word| phrase.contains(word)) {
            return Some(name);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layers_are_read_with_or_without_their_details() {
        let json = r#"{"Layers": ["plain", {
            "Name": "conv + relu",
            "LayerType": "CaskConvolution",
            "Outputs": [
                {"Dimensions": [-1, 64, 7, 7], "Format/Datatype": "Channel major FP16 format"}
            ],
            "Metadata": "[conv]|[relu]"
        }]}"#;
        let layers = parse_layers(&json.replace('|', "\x1e"));
        assert_eq!(layers[0], Layer { name: "plain".into(), ..Layer::default() });
        assert_eq!(
            [layers[1].precision.as_deref(), layers[1].outputs.as_deref()],
            [Some("float16"), Some("?×64×7×7")]
        );
    }
}
