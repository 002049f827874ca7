//! What each of `transformers`' image processors does where its file is silent.

use serde_json::{Value, json};

use crate::preprocess::Normalize;

/// How a processor departs from resizing, cropping, rescaling, normalizing and padding in turn.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plain,
    /// Below 384 it resizes by `crop_pct` and crops. From there up it stretches.
    ConvNext,
    /// It scales the short side by 256 / 224.
    Levit,
    /// It divides the size by `crop_pct`.
    PoolFormer,
    /// It flips the channels and never normalizes.
    MobileVit,
    /// It may subtract 1 after rescaling, and divide by the deviation twice.
    EfficientNet,
    /// It may keep the proportions, and pads on both sides to `size_divisor`.
    Dpt,
    /// It rounds the picture's own size down to `size_divisor`.
    Glpn,
    /// It mirrors the picture up to the next `size_divisor`.
    Swin2Sr,
    /// It rounds the scaled size down to a multiple of 16.
    Yolos,
    /// It rounds the scaled size up to `size_divisor`.
    MaskFormer,
}

/// Takes a name such as `ViTImageProcessorFast` or `ViTFeatureExtractor`. Returns the class's kind,
/// and its defaults as its file would have them.
pub fn find(name: &str) -> Option<(Kind, Value)> {
    let name = name.trim_end_matches("Fast").trim_end_matches("Pil");
    let family = name.strip_suffix("ImageProcessor").or(name.strip_suffix("FeatureExtractor"))?;
    let square = |side: usize| json!({"height": side, "width": side});
    let short = |side: usize| json!({"shortest_edge": side});
    let detr = json!({"shortest_edge": 800, "longest_edge": 1333});
    let [bilinear, bicubic] = [2, 3];

    use Normalize::{Clip, Imagenet, Signed};
    let (kind, resample, constants, size, more) = match family {
        "ViT" => (Kind::Plain, bilinear, Signed, square(224), json!({})),
        "DeiT" => (Kind::Plain, bicubic, Signed, square(256), cropping(224)),
        "Beit" => (Kind::Plain, bicubic, Signed, square(224), json!({"crop_size": 224})),
        "Pvt" => (Kind::Plain, bicubic, Imagenet, square(224), json!({})),
        "Blip" => (Kind::Plain, bicubic, Clip, square(384), json!({})),
        "OwlViT" => (Kind::Plain, bicubic, Clip, square(768), json!({"crop_size": 768})),
        "Segformer" => (Kind::Plain, bilinear, Imagenet, square(512), json!({})),
        "Siglip" => {
            (Kind::Plain, bicubic, Signed, square(224), json!({"default_to_square": false}))
        }
        "CLIP" | "ChineseCLIP" | "Bit" => (Kind::Plain, bicubic, Clip, short(224), cropping(224)),
        "MobileNetV1" | "MobileNetV2" => (Kind::Plain, bilinear, Signed, short(256), cropping(224)),
        "ConvNext" => (Kind::ConvNext, bicubic, Signed, short(384), json!({"crop_pct": 0.875})),
        "Levit" => (Kind::Levit, bicubic, Imagenet, short(224), cropping(224)),
        "PoolFormer" => {
            let more = json!({"do_center_crop": true, "crop_size": 224, "crop_pct": 0.9});
            (Kind::PoolFormer, bicubic, Imagenet, short(224), more)
        }
        "MobileViT" => {
            let more =
                json!({"do_center_crop": true, "crop_size": 256, "do_flip_channel_order": true});
            (Kind::MobileVit, bicubic, Signed, short(224), more)
        }
        "EfficientNet" => {
            let more = json!({"crop_size": 289, "include_top": true});
            (Kind::EfficientNet, bicubic, Signed, square(346), more)
        }
        "DPT" => (Kind::Dpt, bicubic, Signed, square(384), json!({})),
        "GLPN" => {
            let more = json!({"do_normalize": false, "size_divisor": 32});
            (Kind::Glpn, bilinear, Normalize::Unit, Value::Null, more)
        }
        "Swin2SR" => {
            let more = json!({"do_normalize": false, "do_pad": true, "size_divisor": 8});
            (Kind::Swin2Sr, bilinear, Normalize::Unit, Value::Null, more)
        }
        "Sam" => {
            let more = json!({"do_pad": true, "pad_size": 1024});
            (Kind::Plain, bilinear, Imagenet, json!({"longest_edge": 1024}), more)
        }
        "Detr" | "ConditionalDetr" | "DeformableDetr" | "GroundingDino" => {
            (Kind::Plain, bilinear, Imagenet, detr, json!({"do_pad": true, "max_size": 1333}))
        }
        "Yolos" => {
            (Kind::Yolos, bilinear, Imagenet, detr, json!({"do_pad": true, "max_size": 1333}))
        }
        "RTDetr" => {
            let more = json!({"do_normalize": false, "default_to_square": false});
            (Kind::Plain, bilinear, Imagenet, square(640), more)
        }
        "MaskFormer" | "Mask2Former" => {
            let more = json!({"do_pad": true, "max_size": 1333, "size_divisor": 32});
            (Kind::MaskFormer, bilinear, Imagenet, detr, more)
        }
        "TextNet" => {
            (Kind::MaskFormer, bilinear, Imagenet, short(640), json!({"size_divisor": 32}))
        }
        _ => return None,
    };
    let (mean, std) = constants.mean_and_std(255.0);
    let mut defaults = json!({
        "default_to_square": size["height"].is_number(),
        "size": size,
        "resample": resample,
        "image_mean": mean.0,
        "image_std": std.0,
        "do_center_crop": false,
    });
    defaults.as_object_mut()?.extend(more.as_object()?.clone());
    Some((kind, defaults))
}

fn cropping(side: usize) -> Value {
    json!({"do_center_crop": true, "crop_size": side})
}
