//! Reading the JSON that TensorRT's engine inspector writes.

use serde_json::Value;

use crate::model::Layer;
use crate::util::text;

/// How versions spell each type, inside phrases such as `Row major linear FP32`.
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

pub fn layers_in(json: &str) -> Vec<Layer> {
    // TensorRT leaves control characters raw inside strings, which JSON forbids.
    let information: Value =
        serde_json::from_str(&json.replace(|character: char| character.is_control(), " "))
            .unwrap_or_default();
    information["Layers"].as_array().into_iter().flatten().map(layer).collect()
}

/// Without detailed profiling verbosity, a layer is only its name.
fn layer(layer: &Value) -> Layer {
    let outputs = layer["Outputs"].as_array().map_or(&[][..], Vec::as_slice);
    let shape = |output: &Value| {
        let axis = |size: &Value| size.as_u64().map_or("?".into(), |size| size.to_string());
        Some(text::shape(&output["Dimensions"].as_array()?.iter().map(axis).collect::<Vec<_>>()))
    };
    Layer {
        name: layer.as_str().or(layer["Name"].as_str()).unwrap_or_default().to_owned(),
        kind: layer["LayerType"].as_str().map(str::to_owned),
        precision: outputs.iter().chain([&layer["Weights"]]).find_map(precision).map(str::to_owned),
        outputs: (!outputs.is_empty())
            .then(|| text::joined(outputs.iter().filter_map(shape), ", ")),
    }
}

fn precision(tensor: &Value) -> Option<&'static str> {
    let phrase = ["Datatype", "Format/Datatype", "Type"]
        .iter()
        .find_map(|key| tensor[key].as_str())?
        .to_lowercase();
    let is_named =
        |(_, spellings): &&(_, &[&str])| spellings.iter().any(|word| phrase.contains(word));
    PRECISIONS.iter().find(is_named).map(|(name, _)| *name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layers_are_read_with_or_without_their_details() {
        let layers = layers_in(
            r#"{"Layers": ["plain", {"Name": "conv + relu", "LayerType": "CaskConvolution", "Outputs":
                [{"Dimensions": [-1, 64, 7, 7], "Format/Datatype": "Channel major FP16 format"}], "Metadata": "[conv]|[relu]"}]}"#.replace('|', "\x1e").as_str(),
        );
        assert_eq!(layers[0], Layer { name: "plain".into(), ..Layer::default() });
        assert_eq!(
            [layers[1].precision.as_deref(), layers[1].outputs.as_deref()],
            [Some("float16"), Some("?×64×7×7")]
        );
    }
}
