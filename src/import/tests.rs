use super::*;

/// `expected` is a recipe in TOML, with `; ` between its lines.
#[track_caller]
fn check(text: &str, expected: &str, not_applied: &[&str]) {
    let imported = Imported::from_other_tool(text).unwrap().unwrap();
    assert_eq!(imported.edits, RecipeEdits::parse(&expected.replace("; ", "\n")).unwrap());
    assert_eq!(imported.not_applied, not_applied);
}

#[test]
fn hugging_face() {
    check(
        r#"{"image_processor_type": "CLIPImageProcessor", "size": {"shortest_edge": 256},
                "do_center_crop": true, "crop_size": {"height": 224, "width": 224}, "resample": 3,
                "image_mean": [0.48145466, 0.4578275, 0.40821073],
                "image_std": [0.26862954, 0.26130258, 0.27577711],
                "rescale_factor": 0.00392156862745098, "do_reduce_labels": false}"#,
        "size = '224x224'; fit = 'crop'; crop-fraction = 0.875; crop-rounding = 'down'; \
         resizer = 'pillow-bicubic'; channels = 'rgb'; normalize = 'clip'",
        &["do_reduce_labels"],
    );
    check(
        r#"{"size": {"height": 96, "width": 128}, "do_rescale": false, "image_mean": 51,
                "image_std": 255, "do_flip_channel_order": true}"#,
        "size = '128x96'; fit = 'stretch'; channels = 'bgr'; normalize = 'unit'; mean = 0.2; \
         std = 1",
        &[],
    );
    check(
        r#"{"size": {"longest_edge": 1333}, "do_normalize": false}"#,
        "longest-edge = 1333; rounding = 'half-up'; normalize = 'unit'",
        &[],
    );
}

#[test]
fn a_crop_fraction_gives_back_the_short_side_that_it_came_from() {
    for short in 224..600 {
        let text = format!(r#"{{"size": {short}, "do_center_crop": true, "crop_size": 224}}"#);
        let fraction =
            Imported::from_other_tool(&text).unwrap().unwrap().edits.crop_fraction.unwrap();
        assert_eq!((224.0 / fraction) as usize, short);
    }
}

#[test]
fn timm() {
    check(
        r#"{"architecture": "resnet18", "pretrained_cfg": {"input_size": [3, 224, 192],
                "interpolation": "bicubic", "crop_pct": 0.95, "test_crop_pct": 1.0,
                "mean": [0.5, 0.5, 0.5], "std": [0.5, 0.5, 0.5]}}"#,
        "size = '192x224'; fit = 'crop'; resize = '202x235'; keep-ratio = 'cover'; \
         resizer = 'pillow-bicubic'; channels = 'rgb'; normalize = 'signed'",
        &["test_crop_pct", "architecture"],
    );
}

#[test]
fn deepstream_offsets_are_in_the_models_order_of_channels() {
    let expected = "size = '640x480'; fit = 'letterbox'; pad = 0; pad-align = 'top-left'; \
                    resizer = 'opencv-nearest'; channels = 'bgr'; normalize = 'caffe'";
    check(
        "# detector\n[property]\ngpu-id=0\nnet-scale-factor = 1.0\n\
         offsets=103.939;116.779;123.68\nmodel-color-format=1 # BGR\n\
         infer-dims=3;480;640\nmaintain-aspect-ratio=1\n\n[class-attrs-all]\ntopk=20",
        expected,
        &["gpu-id", "class-attrs-all"],
    );
    check(
        "property:\n  offsets: 103.939;116.779;123.68\n  model-color-format: 1\n  \
         infer-dims: 3;480;640\n  maintain-aspect-ratio: 1",
        expected,
        &[],
    );
    check(
        "[property]\nnet-scale-factor=0.0039215697906911373",
        "fit = 'stretch'; resizer = 'opencv-nearest'; channels = 'rgb'; normalize = 'unit'",
        &[],
    );
}

#[test]
fn ultralytics() {
    check(
        "task: detect\nstride: 32\nimgsz:\n- 384\n- 640\nbatch: 1\nnames:\n  0: person",
        "size = '640x384'; fit = 'letterbox'; pad = 114; pad-align = 'center'; \
         resizer = 'opencv-linear'; channels = 'rgb'; normalize = 'unit'",
        &["stride", "batch"],
    );
}

#[test]
fn ultralytics_stretches_for_rt_detr_and_depth() {
    let stretched =
        "fit = 'stretch'; resizer = 'opencv-linear'; channels = 'rgb'; normalize = 'unit'";
    check("task: detect\nhead: RTDETRDecoder", stretched, &[]);
    check("task: detect\ndescription: Ultralytics rtdetr-l model", stretched, &["description"]);
    check("task: depth", stretched, &[]);
    check(
        "task: flow\nimgsz: 64",
        "size = '64x64'; channels = 'rgb'; normalize = 'unit'",
        &["task (how flow fits a picture is not known)"],
    );
}

#[test]
fn an_unknown_class_or_step_is_named_and_settles_nothing_by_default() {
    let text = r#"{"image_processor_type": "DonutImageProcessor", "size": [96, 64],
                   "do_thumbnail": true}"#;
    check(text, "size = '64x96'", &["do_thumbnail"]);
    let notice = |text: &str| Imported::parse(text).unwrap().notice().unwrap();
    assert!(notice(text).contains("DonutImageProcessor is not a known class"));

    let text = "Preprocess:\n- {type: WarpAffine, input_h: 512}\n- {type: Permute, to_bgr: true}";
    check(text, "channels = 'rgb'; normalize = 'raw'", &["Permute.to_bgr"]);
    assert!(notice(text).contains("steps that are not known: WarpAffine."));
}

#[test]
fn timm_pads_a_border_with_the_mean_and_crops_in_every_mode() {
    let config =
        |more: &str| format!(r#"{{"pretrained_cfg": {{"input_size": [3, 224, 224], {more}}}}}"#);
    let rest =
        "size = '224x224'; resizer = 'pillow-bicubic'; channels = 'rgb'; normalize = 'imagenet'";
    for (more, expected) in [
        (r#""crop_pct": 0.95"#, "fit = 'crop'; crop-fraction = 0.95"),
        (r#""crop_mode": "border", "crop_pct": 1"#, "fit = 'letterbox'; pad-with = '124,116,104'"),
        (
            r#""crop_mode": "border""#,
            "fit = 'crop'; resize = '256x256'; keep-ratio = 'inside'; pad-with = '124,116,104'",
        ),
        (r#""crop_mode": "squash", "crop_pct": 1"#, "fit = 'stretch'"),
        (r#""crop_mode": "squash", "crop_pct": 0.8"#, "fit = 'crop'; resize = '280x280'"),
    ] {
        check(&config(more), &format!("{rest}; {expected}"), &[]);
    }
}

#[test]
fn nvinferserver_and_nvdspreprocess() {
    let expected = "size = '640x480'; fit = 'letterbox'; pad = 0; pad-align = 'center'; \
                    resizer = 'opencv-linear'; layout = 'nhwc'; channels = 'bgr'; \
                    normalize = 'caffe'";
    check(
        "infer_config {\n unique_id: 1\n backend { inputs { dims: [480, 640, 3] } }\n \
         preprocess {\n\
         network_format: IMAGE_FORMAT_BGR tensor_order: TENSOR_ORDER_NHWC frame_scaling_filter: 1\n\
         maintain_aspect_ratio: 1 symmetric_padding: 1\n normalize { mean_file: \"mean.ppm\"\n\
         channel_offsets: 103.939 channel_offsets: 116.779 channel_offsets: 123.68 } } }",
        expected,
        &["mean_file", "unique_id"],
    );
    check(
        "[property]\nnetwork-input-shape=8;480;640;3\nnetwork-input-order=1\nscaling-filter=1\n\
         network-color-format=1\nmaintain-aspect-ratio=1\nsymmetric-padding=1\n\
         [user-configs]\noffsets=103.939;116.779;123.68\n[group-0]\nprocess-on-roi=1",
        expected,
        &["group-0"],
    );
}

#[test]
fn padding_is_a_level_before_normalizing_and_zeros_after_it() {
    let paddle = |steps: [&str; 3]| format!("Preprocess:\n- {}", steps.join("\n- "));
    let resize = "{type: Resize, target_size: [800, 1333], keep_ratio: true}";
    let normalize = "{type: NormalizeImage, mean: 0.5, std: 0.5}";
    let pad = "{type: PadStride, stride: 32}";
    let rest = "shortest-edge = 800; longest-edge = 1333; fit = 'letterbox'; multiple = 32; \
                pad-align = 'top-left'; resizer = 'opencv-linear'; channels = 'rgb'; \
                normalize = 'signed'";
    check(&paddle([resize, pad, normalize]), &format!("{rest}; pad = 0"), &[]);
    check(&paddle([resize, normalize, pad]), &format!("{rest}; pad-with = 'zero'"), &[]);
    check(
        &paddle([pad, resize, "{type: Permute}"]),
        "fit = 'letterbox'; multiple = 32; pad = 0; pad-align = 'top-left'; \
         resizer = 'opencv-linear'; channels = 'rgb'; normalize = 'raw'",
        &["Resize (a recipe resizes once, before it crops or pads)"],
    );
}

#[test]
fn mmdeploy() {
    let pipeline = |steps: &str| {
        format!(
            r#"{{"pipeline": {{"tasks": [{{"type": "Task", "transforms": [{steps}]}},
                {{"name": "net", "module": "Net"}},
                {{"name": "postprocess", "module": "mmdet"}}]}}}}"#
        )
    };
    for (steps, expected) in [
        (
            r#"{"type": "Resize", "size": [256, -1]}, {"type": "CenterCrop", "crop_size": 224},
               {"type": "Normalize", "mean": [123.675, 116.28, 103.53],
                "std": [58.395, 57.12, 57.375]},
               {"type": "Collect", "keys": ["img"]}"#,
            "size = '224x224'; fit = 'crop'; crop-fraction = 0.875; crop-rounding = 'up'; \
             channels = 'rgb'; normalize = 'imagenet'",
        ),
        (
            r#"{"type": "Resize", "size": [320, 240]},
               {"type": "Normalize", "mean": [103.939, 116.779, 123.68],
                "std": [1, 1, 1], "to_rgb": false}"#,
            "size = '320x240'; fit = 'stretch'; channels = 'bgr'; normalize = 'caffe'",
        ),
        (
            r#"{"type": "Resize", "size": [640, 640], "keep_ratio": true},
               {"type": "Pad", "pad_to_square": true, "pad_val": {"img": [114, 114, 114]}}"#,
            "size = '640x640'; fit = 'letterbox'; rounding = 'half-up'; pad = 114; \
             pad-align = 'top-left'; channels = 'bgr'; normalize = 'raw'",
        ),
        (
            r#"{"type": "Resize", "size": [640, 640], "keep_ratio": true},
               {"type": "LetterResize", "scale": [640, 640], "allow_scale_up": false,
                "pad_val": {"img": 114}}"#,
            "size = '640x640'; fit = 'letterbox'; rounding = 'half-up'; pad = 114; \
             pad-align = 'center'; channels = 'bgr'; normalize = 'raw'",
        ),
    ] {
        check(
            &pipeline(steps),
            &format!("{expected}; resizer = 'opencv-linear'"),
            &["postprocess"],
        );
    }
}

#[test]
fn a_file_of_no_known_tool_is_refused_in_the_terms_of_its_own_format() {
    for (text, expected) in [
        ("Global:\n  size: 3", "it is YAML, but"),
        ("input [\n { name: 'x' } ]", "no block infer_config"),
        ("infer_config {\n preprocess {", "line 2: the file ends"),
        ("Preprocess:\n- {type: Resize}", "in Resize, target_size is missing"),
    ] {
        let why = Imported::parse(text).unwrap_err();
        assert!(why.contains(expected), "{why}");
    }
}

#[test]
fn a_value_that_makes_no_sense_is_named_by_its_key() {
    for (text, expected) in [
        (r#"{"do_resize": true, "image_mean": [1, 2]}"#, "image_mean cannot be [1,2]"),
        ("[property]\nnet-scale-factor=0", "net-scale-factor cannot be"),
        (r#"{"pretrained_cfg": {"input_size": [3, 0, 5]}}"#, "input_size cannot be"),
    ] {
        let why = Imported::from_other_tool(text).unwrap().unwrap_err();
        assert!(why.contains(expected), "{why}");
    }
}
