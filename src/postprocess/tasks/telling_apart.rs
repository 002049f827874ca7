//! Outputs that resemble keypoints, text, embeddings or depth, and which task gets each.

use super::View;
use crate::postprocess::choices::sigmoid;
use crate::postprocess::{Hints, Postprocessor, Run};
use crate::preprocess::{Channels, InputTensor};
use crate::tensor::{DType, Grid, Layout, Named, Tensor};

/// A value for each picture and offset.
type Values<'a> = &'a dyn Fn(usize, usize) -> f32;

/// About normally distributed, and another for each picture and offset.
fn noise(picture: usize, offset: usize) -> f32 {
    let uniform = |draw: usize| {
        let seed = ((picture << 40) + (offset << 4) + draw + 1) as u64;
        let mixed = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 40) as f32 / (1 << 24) as f32
    };
    (0..12).map(uniform).sum::<f32>() - 6.0
}

/// The view of a model with an input of these sides, which gave these outputs for three pictures.
fn view_with(hints: Hints, [width, height]: [usize; 2], outputs: &[(&[usize], Values)]) -> View {
    let input = InputTensor {
        tensor: Tensor::zeros(DType::Float32, vec![1, 3, height, width]).unwrap(),
        grid: Grid { layout: Layout::Nchw, channels: 3, height, width },
        written: Layout::Nchw,
        channels: Channels::Rgb,
        possible: [0.0, 1.0],
    };
    let each = [0, 1, 2].map(|picture| {
        let named = |(number, (shape, value)): (usize, &(&[usize], Values))| {
            let values = Vec::from_iter((0..shape.iter().product()).map(|at| value(picture, at)));
            Named {
                name: format!("output{number}"),
                tensor: Tensor::from_values(shape.to_vec(), &values).unwrap(),
            }
        };
        Vec::from_iter(outputs.iter().enumerate().map(named))
    });
    let runs = each.each_ref().map(|outputs| Run { input: &input, outputs });
    Postprocessor { hints, ..Postprocessor::default() }.settle(&runs).unwrap().view.value()
}

fn view(shape: &[usize], value: impl Fn(usize, usize) -> f32) -> View {
    view_with(Hints::default(), [128, 128], &[(shape, &value)])
}

#[test]
fn logits_and_probabilities_stay_classes_at_any_length() {
    for length in [10, 34, 42, 51, 63, 128, 136, 196, 256, 1000, 1024, 1404, 4096] {
        let logit = |picture, class| noise(picture, class).max(0.0).powi(2) + noise(9, class) - 3.0;
        let shape = [1, length];
        assert_eq!(view(&shape, logit), View::Classes, "{length}");
        assert_eq!(view(&shape, |at, class| sigmoid(logit(at, class))), View::Classes, "{length}");
        assert_eq!(view(&shape, |at, class| f32::from(class == at)), View::Classes, "{length}");
    }
    assert_eq!(view(&[1, 1000], noise), View::Classes);
}

#[test]
fn embeddings_are_told_by_their_values_unless_labels_name_them() {
    let with_outlier = |picture, place| if place == 7 { 14.0 } else { noise(picture, place) };
    assert_eq!(view(&[1, 512], noise), View::Embedding);
    assert_eq!(view(&[1, 768], with_outlier), View::Embedding);
    assert_eq!(view(&[1, 2048, 1, 1], |at, place| noise(at, place).max(0.0)), View::Embedding);
    assert_eq!(view(&[1, 100], |at, place| noise(at, place).signum() / 10.0), View::Embedding);

    let labelled = Hints { label_count: 512, ..Hints::default() };
    assert_eq!(view_with(labelled, [128, 128], &[(&[1, 512], &noise)]), View::Classes);
    let with_logits = [(&[1, 512][..], &noise as Values), (&[1, 10], &noise)];
    assert_eq!(view_with(Hints::default(), [128, 128], &with_logits), View::Classes);
}

#[test]
fn masks_with_as_many_classes_as_a_skeleton_has_points_stay_masks() {
    const CELLS: usize = 32 * 32;
    for classes in [17, 21] {
        let shape = [1, classes, 32, 32];
        let is_own = |offset: usize| offset / CELLS == usize::from(offset % 32 > 20);
        let logit = |at, offset| if is_own(offset) { 1.0 } else { noise(at, offset) - 12.0 };
        assert_eq!(view(&shape, logit), View::Mask);
        assert_eq!(view(&shape, |at, offset| sigmoid(logit(at, offset))), View::Mask);
        assert_eq!(view(&shape, |at, offset| noise(at, offset) / 20.0), View::Mask);
        // A model of bodies that sees none gives faint peaks on a floor near 0.
        let faint = |at, offset| if offset % CELLS == 99 { 0.1 } else { noise(at, offset) / 500.0 };
        assert_eq!(view(&shape, faint), View::Keypoints);
    }
    let blob = |_, offset: usize| sigmoid(9.0 - (offset % 128).abs_diff(64) as f32 / 4.0);
    let side_output = (&[1, 1, 128, 128][..], &blob as Values);
    assert_eq!(view_with(Hints::default(), [128, 128], &[side_output; 2]), View::Mask);
    let finds_nothing = |at, offset| sigmoid(noise(at, offset) - 9.0);
    assert_eq!(view(&[1, 5, 128, 128], finds_nothing), View::Mask);
}

#[test]
fn a_hands_points_in_pixels_are_preferred_to_those_in_metres() {
    let pixels = |at, offset: usize| [64.0, 64.0, -9.0][offset % 3] + 12.0 * noise(at, offset);
    let metres = |at, offset| noise(at, offset) / 50.0;
    let outputs = [(&[1, 63][..], &metres as Values), (&[1, 1], &noise), (&[1, 63], &pixels)];
    assert_eq!(view_with(Hints::default(), [128, 128], &outputs), View::Keypoints);
}

#[test]
fn tokens_and_a_detectors_rows_are_neither_text_nor_simcc() {
    let tokens = (&[1, 65, 256][..], &noise as Values);
    assert_eq!(view_with(Hints::default(), [128, 128], &[tokens, tokens]), View::Tensor);

    let mostly_last = |at, offset| noise(at, offset) + if offset % 92 == 91 { 9.0 } else { 0.0 };
    let logits = (&[1, 100, 92][..], &mostly_last as Values);
    let sides = |at, offset| sigmoid(noise(at, offset));
    assert_eq!(view_with(Hints::default(), [640, 192], &[logits]), View::Text);
    assert_eq!(
        view_with(Hints::default(), [640, 192], &[logits, (&[1, 100, 4], &sides)]),
        View::Boxes
    );
}

#[test]
fn one_plane_is_depth_only_if_it_is_no_score_and_no_class_number() {
    let slope = |offset: usize| (offset / 128) as f32 / 127.0;
    let shape = [1, 1, 128, 128];
    assert_eq!(view(&shape, |_, offset| 900.0 * slope(offset) - 2.0), View::Depth);
    assert_eq!(view(&shape, |_, offset| slope(offset)), View::Mask);
    assert_eq!(view(&shape, |_, offset| 20.0 * slope(offset) - 5.0), View::Mask);
    assert_eq!(view(&shape, |_, offset| (5.0 * slope(offset)).floor()), View::Mask);
}
