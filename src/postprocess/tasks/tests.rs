//! Which task claims which output.

use super::image::ValueRange;
use super::{Decoding, DecodingEdits, View};
use crate::postprocess::{Activation, Postprocessed, Postprocessor};
use crate::preprocess::{Channels, InputTensor, Placement, Size};
use crate::tensor::{Grid, Layout, Named, Tensor};

const CELLS: usize = 48 * 64;

/// The brightness of a 64×48 picture at one cell, from 0 to 1.
fn shade(cell: usize) -> f32 {
    (cell % 64 + cell / 64) as f32 / 110.0
}

/// Values from −1 to 1 that are nothing like the picture.
fn noise(offset: usize) -> f32 {
    (offset * offset * 7919 % 2001) as f32 / 1000.0 - 1.0
}

fn tensor(shape: &[usize], value: impl Fn(usize) -> f32) -> Tensor {
    let values: Vec<f32> = (0..shape.iter().product()).map(value).collect();
    Tensor::from_values(shape.to_vec(), &values).unwrap()
}

/// Takes `output` for a model's only output for that picture.
pub fn postprocess(output: Tensor, choose: impl FnOnce(&mut DecodingEdits)) -> Postprocessed {
    let input = InputTensor {
        tensor: tensor(&[1, 3, 48, 64], |offset| shade(offset % CELLS)),
        grid: Grid { layout: Layout::Nchw, channels: 3, height: 48, width: 64 },
        written: Layout::Nchw,
        channels: Channels::Rgb,
        possible: [0.0, 1.0],
    };
    let placement = Placement::stretch(Size::new(64, 48), Size::new(64, 48));
    let mut postprocessor = Postprocessor::default();
    choose(&mut postprocessor.edits);
    postprocessor
        .apply(&[Named { name: "output".into(), tensor: output }], &input, &placement)
        .unwrap()
}

fn guess(output: &Tensor) -> Decoding {
    postprocess(output.clone(), |_| {}).decoding.unwrap()
}

#[test]
fn lists_are_classes_and_only_logits_are_activated() {
    for (output, activation) in [
        (tensor(&[1, 1000], |i| noise(i) * 9.0), Activation::Softmax),
        (tensor(&[1, 1000, 1, 1], |_| 0.001), Activation::None),
        (tensor(&[1, 4], |_| 0.9), Activation::None),
        (tensor(&[1, 1], |_| -3.0), Activation::Sigmoid),
    ] {
        let Decoding::Classes(classes) = guess(&output) else { panic!("{output:?}") };
        assert_eq!(classes.activation.value(), activation, "{output:?}");
    }
}

#[test]
fn masks_are_told_in_either_layout() {
    for (output, layout, has_class_numbers) in [
        (tensor(&[1, 1, 48, 64], |i| noise(i) * 6.0), Layout::Nchw, false),
        (tensor(&[1, 21, 12, 16], |i| noise(i) * 6.0), Layout::Nchw, false),
        (tensor(&[1, 12, 16, 21], |i| noise(i) * 6.0), Layout::Nhwc, false),
        (tensor(&[1, 3, 48, 64], |i| noise(i) * 6.0), Layout::Nchw, false),
        (tensor(&[1, 48, 64, 3], |i| [0.2, 0.3, 0.5][i % 3]), Layout::Nhwc, false),
        (tensor(&[1, 48, 64], |i| (i % 5) as f32), Layout::Nchw, true),
    ] {
        let Decoding::Mask(mask) = guess(&output) else { panic!("{output:?}") };
        assert_eq!(mask.layout, layout, "{output:?}");
        assert_eq!(mask.looks_like_class_numbers, has_class_numbers, "{output:?}");
    }
}

#[test]
fn images_are_told_with_their_range() {
    for (output, range) in [
        (tensor(&[1, 3, 48, 64], |i| shade(i % CELLS) * 1.1 - 0.05), ValueRange::Unit),
        (tensor(&[1, 48, 64, 3], |i| shade(i / 3) * 2.0 - 1.0), ValueRange::Signed),
        (tensor(&[1, 3, 96, 128], |i| noise(i) * 140.0 + 128.0), ValueRange::Raw),
    ] {
        let Decoding::Image(image) = guess(&output) else { panic!("{output:?}") };
        assert_eq!(image.range.value(), range, "{output:?}");
    }
}

#[test]
fn anything_else_is_a_plain_tensor_by_default() {
    let shapes = [&[1, 84, 8400][..], &[1, 32, 53, 8], &[2, 0], &[1, 512, 2, 2], &[2, 3, 4, 5, 6]];

    for output in shapes.map(|shape| tensor(shape, noise)) {
        let view = postprocess(output.clone(), |_| {}).view;
        assert_eq!(view.value(), View::Tensor, "{output:?}");
        assert!(view.basis.is_default());
    }
}

#[test]
fn a_saved_key_that_no_task_knows_is_refused() {
    let edits: DecodingEdits = toml::from_str("top = 3\nthreshold = 1\nrange = 'raw'").unwrap();
    assert_eq!((edits.classes.top, edits.common.threshold), (Some(3), Some(1.0)));
    let error = toml::from_str::<DecodingEdits>("top = 3\ntreshold = 0.5").unwrap_err();
    assert!(error.message().contains("treshold"), "{error}");
}
