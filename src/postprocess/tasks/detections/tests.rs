//! One scene, written in each detector's way, must come back as the same boxes with no flags.

use super::prediction::{Detection, Detections};
use crate::postprocess::{Head, Hints, Postprocessed, Postprocessor, View};
use crate::preprocess::{Channels, InputTensor, PadAlign, Placement, Size};
use crate::tensor::{DType, Grid, Layout, Named, Tensor};

/// A 256×128 picture, halved and padded into 128×128, which has 16² + 8² + 4² cells.
const CELLS: usize = 336;
const CLASSES: usize = 3;

/// Class, score, and corners in the input.
type Object = (usize, f32, [f32; 4]);
const CAT: Object = (2, 0.9, [10.0, 42.0, 50.0, 72.0]);
const DOG: Object = (1, 0.7, [60.0, 52.0, 120.0, 92.0]);
const SECOND_SIGHT_OF_CAT: Object = (2, 0.6, [11.0, 42.0, 50.0, 73.0]);
const EXPECTED: [(usize, u32, [u32; 4]); 2] =
    [(2, 90, [20, 20, 100, 80]), (1, 70, [120, 40, 240, 120])];

/// The scene's objects among `count` rows of near nothing.
fn scene(count: usize) -> impl Iterator<Item = Object> {
    (0..count).map(|row| match row {
        3 => DOG,
        5 => SECOND_SIGHT_OF_CAT,
        7 => CAT,
        _ => {
            let [x, y] = [row * 7 % 100, row * 13 % 100].map(|at| at as f32);
            (row % CLASSES, 0.001, [x, y, x + 9.0, y + 12.0])
        }
    })
}

fn centred([left, top, right, bottom]: [f32; 4]) -> [f32; 4] {
    [(left + right) / 2.0, (top + bottom) / 2.0, right - left, bottom - top]
}

fn shares(numbers: [f32; 4]) -> [f32; 4] {
    numbers.map(|number| number / 128.0)
}

fn one_hot(class: usize, high: f32, low: f32) -> Vec<f32> {
    (0..CLASSES).map(|other| if other == class { high } else { low }).collect()
}

fn table(count: usize, row: impl Fn(Object) -> Vec<f32>) -> Tensor {
    let values: Vec<f32> = scene(count).flat_map(row).collect();
    Tensor::from_values(vec![1, count, values.len() / count], &values).unwrap()
}

fn list(count: usize, dtype: DType, value: fn(Object) -> f32) -> Tensor {
    table(count, |object| vec![value(object)])
        .reshaped(vec![1, count])
        .unwrap()
        .into_type(dtype)
        .unwrap()
}

fn transposed(tensor: &Tensor) -> Tensor {
    let array = tensor.view::<f32>().permuted_axes(vec![0, 2, 1]);
    Tensor::from_values(array.shape().to_vec(), &Vec::from_iter(array.iter().copied())).unwrap()
}

fn postprocess(outputs: Vec<Tensor>, hints: Hints) -> Postprocessed {
    let input = InputTensor {
        tensor: Tensor::zeros(DType::Float32, vec![1, 3, 128, 128]).unwrap(),
        grid: Grid { layout: Layout::Nchw, channels: 3, height: 128, width: 128 },
        written: Layout::Nchw,
        channels: Channels::Rgb,
        possible: [0.0, 1.0],
    };
    let placement = Placement::pad(
        Size::new(256, 128),
        Size::new(128, 64),
        Size::new(128, 128),
        PadAlign::Center,
    );
    let outputs: Vec<_> = outputs
        .into_iter()
        .zip(0..)
        .map(|(tensor, at)| Named { name: format!("{at}"), tensor })
        .collect();
    Postprocessor { hints, ..Postprocessor::default() }.apply(&outputs, &input, &placement).unwrap()
}

/// Returns what was said not to be drawn.
#[track_caller]
fn check_with(outputs: Vec<Tensor>, hints: Hints) -> Option<String> {
    let Postprocessed { prediction, decoding, .. } = postprocess(outputs, hints);
    let prediction = prediction.unwrap();
    let Some(detections) = prediction.of_kind::<Detections>() else { panic!("{decoding:?}") };
    let rounded = |&Detection { class, score, bounds, .. }: &Detection| {
        (class, (score * 100.0).round() as u32, bounds.xyxy().map(|side| side.round() as u32))
    };
    assert_eq!(detections.kept.iter().map(rounded).collect::<Vec<_>>(), EXPECTED, "{decoding:?}");
    prediction.not_drawn()
}

#[track_caller]
fn check(outputs: Vec<Tensor>) {
    assert_eq!(check_with(outputs, Hints::default()), None);
}

fn yolov8((class, score, xyxy): Object) -> Vec<f32> {
    [&centred(xyxy)[..], &one_hot(class, score, 0.0001)].concat()
}

fn end_to_end((class, score, xyxy): Object) -> Vec<f32> {
    [&xyxy[..], &[score, class as f32]].concat()
}

#[test]
fn yolov8_rows_with_their_axes_either_way_round() {
    for count in [CELLS, 50] {
        check(vec![table(count, yolov8)]);
        check(vec![transposed(&table(count, yolov8))]);
    }
}

#[test]
fn yolov5_rows_with_objectness() {
    for count in [3 * CELLS, 50] {
        check(vec![table(count, |(class, score, xyxy)| {
            [&centred(xyxy)[..], &[score / 0.95], &one_hot(class, 0.95, 0.01)].concat()
        })]);
    }
}

#[test]
fn yolox_undecoded_grid() {
    let row = |((class, score, xyxy), cell): (Object, usize)| {
        let [x, y, width, height] = centred(xyxy).map(|number| number / 8.0);
        // The scene's objects are in the first row of the finest map.
        let place = if score > 0.5 {
            [x - cell as f32, y, width.ln(), height.ln()]
        } else {
            [0.4, -0.3, 0.8, 2.1]
        };
        [&place[..], &[score], &one_hot(class, 1.0, 0.01)].concat()
    };
    let values: Vec<f32> = scene(CELLS).zip(0..).flat_map(row).collect();
    check(vec![Tensor::from_values(vec![1, CELLS, 5 + CLASSES], &values).unwrap()]);
}

#[test]
fn end_to_end_rows() {
    check(vec![table(300, end_to_end)]);
    check(vec![table(CELLS, end_to_end)]);
    check(vec![table(8, end_to_end).reshaped(vec![8, 6]).unwrap()]);
}

#[test]
fn detr_logits_with_a_last_class_for_no_object() {
    let logits = |(class, score, _): Object| {
        [one_hot(class, score.ln() + 9.0, -20.0), vec![(1.0 - score).ln() + 9.0]].concat()
    };
    check(vec![table(100, logits), table(100, |(.., xyxy)| shares(centred(xyxy)).into())]);
}

#[test]
fn rt_detr_as_logits_as_one_table_and_after_its_own_postprocessing() {
    let logits = |(class, score, _): Object| one_hot(class, (score / (1.0 - score)).ln(), -9.0);
    check(vec![table(300, logits), table(300, |(.., xyxy)| shares(centred(xyxy)).into())]);
    check(vec![table(300, |(class, score, xyxy)| {
        [&shares(centred(xyxy))[..], &one_hot(class, score, 0.01)].concat()
    })]);

    let in_picture = |(.., [left, top, right, bottom]): Object| {
        [left, top - 32.0, right, bottom - 32.0].map(|side| side * 2.0).into()
    };
    let outputs = vec![
        list(300, DType::Int64, |o| o.0 as f32),
        table(300, in_picture),
        list(300, DType::Float32, |o| o.1),
    ];
    check_with(outputs, Hints { knows_picture_size: true, ..Hints::default() });
}

#[test]
fn ultraface_probabilities_with_the_background_first() {
    let scores = |(class, score, _): Object| {
        [vec![1.0 - score], one_hot(class, score, 0.0)[1..].to_vec()].concat()
    };
    check(vec![table(200, scores), table(200, |(.., xyxy)| shares(xyxy).into())]);
}

#[test]
fn efficient_nms_outputs_are_read_only_as_far_as_their_count() {
    let stale = |object: Object| if object.1 < 0.5 && object.2[0] > 55.0 { 0.99 } else { object.1 };
    let count = Tensor::from_values(vec![1, 1], &[8_i32]).unwrap();
    check(vec![
        count,
        table(100, |o| o.2.into()),
        list(100, DType::Float32, stale),
        list(100, DType::Int32, |o| o.0 as f32),
    ]);
}

#[test]
fn mask_coefficients_keypoints_and_an_angle_are_never_read_as_classes() {
    for (head, extra, value, left_out) in [
        (Head::Segment, 32, 0.99, Some("32 extra values")),
        (Head::Pose, 51, 0.99, None),
        (Head::Oriented, 1, std::f32::consts::PI, None),
    ] {
        let hints = Hints {
            head: Some(head),
            classes: Some(CLASSES),
            keypoint_values: Some(51),
            ..Hints::default()
        };
        let output =
            transposed(&table(CELLS, |object| [yolov8(object), vec![value; extra]].concat()));
        assert_eq!(check_with(vec![output], hints).as_deref(), left_out);
    }
    let without_metadata = table(CELLS, |object| [yolov8(object), vec![-1.5, 0.99]].concat());
    assert_eq!(
        check_with(vec![without_metadata], Hints::default()).as_deref(),
        Some("2 extra values")
    );
}

#[test]
fn no_rows_are_no_boxes_and_other_tables_are_no_detections() {
    let view = |shape: &[usize], value: fn(usize) -> f32| {
        let values: Vec<f32> = (0..shape.iter().product()).map(value).collect();
        postprocess(vec![Tensor::from_values(shape.to_vec(), &values).unwrap()], Hints::default())
            .view
            .value()
    };
    assert_eq!(view(&[1, 0, 6], |_| 0.0), View::Boxes);
    assert_eq!(view(&[1, 6], |at| (at == 0).into()), View::Classes);
    assert_eq!(view(&[1, 197, 768], |at| (at as f32).sin()), View::Tensor);
    assert_eq!(view(&[1, 200, 20], |at| (at as f32).sin().abs()), View::Tensor);
}
