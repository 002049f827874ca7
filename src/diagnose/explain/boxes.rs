//! The user's final boxes against the model's own: their scale, padding, form and NMS.

use super::{Difference, Explanation};
use crate::preprocess::{Placement, Recipe};
use crate::tensor::Tensor;
use crate::util::text;

/// Two boxes are the same if no side differs by more pixels than this, in the input or the picture.
const SAME_WITHIN: f64 = 2.0;
/// Scores that differ by no more than this are the same.
const SAME_SCORE: f32 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FinalBox {
    pub xyxy: [f32; 4],
    pub score: f32,
    pub class: usize,
}

impl FinalBox {
    /// `None` unless the tensor is rows of four sides, a score and a class. Rows of zeros are
    /// padding.
    pub fn all_in(tensor: &Tensor) -> Option<Vec<Self>> {
        if !matches!(tensor.shape(), [_, 6] | [1, _, 6] | [6]) {
            return None;
        }
        let values = tensor.to_f32();
        let row = |&[a, b, c, d, score, class]: &[f32; 6]| {
            let is_sound = (0.0..=1.0).contains(&score) && class >= 0.0 && class.fract() == 0.0;
            is_sound.then_some(Self { xyxy: [a, b, c, d], score, class: class as usize })
        };
        let rows = values.as_chunks().0.iter().filter(|row| **row != [0.0; 6]);
        rows.map(row).collect::<Option<Vec<_>>>().filter(|rows| !rows.is_empty())
    }
}

type Point = [f64; 2];
type ToPicture = fn(Point, &Placement) -> Point;
type ToCorners = fn([f32; 4]) -> [f32; 4];

/// What the user's numbers may be in, each with the way to the picture's pixels. The first is
/// right.
const FRAMES: [(ToPicture, &str); 7] = [
    (|point, _| point, ""),
    (
        |point, placement| {
            let scale = placement.scale();
            placement.picture_from_input([0, 1].map(|axis| point[axis] * scale[axis]))
        },
        "The padding or the crop's offset was not taken off.",
    ),
    (
        |point, placement| {
            placement
                .picture_from_input([0, 1].map(|axis| point[axis] + placement.offset[axis] as f64))
        },
        "The scale was not undone.",
    ),
    (
        |point, placement| placement.picture_from_input(point),
        "The boxes are still in the input's pixels: neither the padding nor the scale was undone.",
    ),
    (
        |point, placement| {
            let [picture, input] = [placement.picture, placement.input].map(|size| size.to_f64());
            placement
                .picture_from_input([0, 1].map(|axis| point[axis] / picture[axis] * input[axis]))
        },
        "The boxes were scaled back as if the picture had been stretched.",
    ),
    (
        |point, placement| [0, 1].map(|axis| point[axis] * placement.picture.to_f64()[axis]),
        "The boxes are shares of the picture's sides, not pixels.",
    ),
    (
        |point, placement| {
            placement
                .picture_from_input([0, 1].map(|axis| point[axis] * placement.input.to_f64()[axis]))
        },
        "The boxes are shares of the input's sides, not pixels of the picture.",
    ),
];

/// What the four numbers may be, each with the way to two corners. The first is right.
const FORMS: [(ToCorners, &str); 5] = [
    (|corners| corners, ""),
    (
        |[x, y, width, height]| {
            [x - width / 2.0, y - height / 2.0, x + width / 2.0, y + height / 2.0]
        },
        "Each box is a centre and a size, not two corners. Use x − w / 2 and x + w / 2.",
    ),
    (
        |[x, y, width, height]| [x, y, x + width, y + height],
        "Each box is a corner and a size, not two corners. Add the corner to the size.",
    ),
    (|[top, left, bottom, right]| [left, top, right, bottom], "Each box has y before x."),
    (
        |[x, y, right, bottom]| {
            [1.5 * x - right / 2.0, 1.5 * y - bottom / 2.0, (x + right) / 2.0, (y + bottom) / 2.0]
        },
        "Each box's centre was taken for its corner. Subtract half its size.",
    ),
];

/// `kept` are the model's boxes after NMS, and `candidates` those before it. Both must go down to a
/// lower score than the user's.
pub fn explain_boxes(
    own: &[FinalBox],
    [kept, candidates]: [&[FinalBox]; 2],
    placement: &Placement,
    recipe: &Recipe,
    item: Tensor,
) -> Explanation {
    let [across, down] = placement.scale();
    let within = (SAME_WITHIN / across.min(down).min(1.0)) as f32;
    let gap = |a: &FinalBox, b: &FinalBox| {
        (0..4).map(|side| (a.xyxy[side] - b.xyxy[side]).abs()).fold(0.0, f32::max)
    };
    let is_same =
        |a: &FinalBox, b: &FinalBox| gap(a, b) <= within && (a.score - b.score).abs() <= SAME_SCORE;

    for (to_corners, wrong_form) in FORMS {
        for (to_picture, wrong_frame) in FRAMES {
            let mend = |own: &FinalBox| FinalBox {
                xyxy: on_picture(to_corners(own.xyxy), to_picture, placement),
                ..*own
            };
            let mended = Vec::from_iter(own.iter().map(mend));
            let source_of = |own: &FinalBox| {
                let same = candidates.iter().filter(|other| is_same(own, other));
                same.min_by(|a, b| gap(own, a).total_cmp(&gap(own, b))).copied()
            };
            let Some(sources) = mended.iter().map(source_of).collect::<Option<Vec<_>>>() else {
                continue;
            };
            let frame = format!("{wrong_frame} {}", way_back(placement));
            let faults = [
                (!wrong_frame.is_empty()).then_some(frame),
                (!wrong_form.is_empty()).then(|| wrong_form.to_owned()),
                wrong_classes(own, &sources),
                wrong_suppression(&sources, kept, is_same),
            ];
            let differences =
                faults.into_iter().flatten().map(|message| Difference::new("boxes", message));
            let error = mended.iter().zip(&sources).map(|(a, b)| gap(a, b)).fold(0.0, f32::max);
            return Explanation::exact(recipe, item, error.into(), differences.collect());
        }
    }
    let remark = format!(
        "It looks like {}, but no scale, padding or form of box makes them the model's. Your \
         program may feed another input: save that too.",
        text::counted(own.len(), "box")
    );
    Explanation::unmatched(recipe, item, remark)
}

/// The model's own boxes are cut to the part that it got, so these are too.
fn on_picture(xyxy: [f32; 4], to_picture: ToPicture, placement: &Placement) -> [f32; 4] {
    let [left, top, right, bottom] = placement.region.xyxy();
    let corner = |x: f32, y: f32| {
        let [x, y] = to_picture([x.into(), y.into()], placement);
        [x.clamp(left, right) as f32, y.clamp(top, bottom) as f32]
    };
    let ([x1, y1], [x2, y2]) = (corner(xyxy[0], xyxy[1]), corner(xyxy[2], xyxy[3]));
    [x1, y1, x2, y2]
}

fn way_back(placement: &Placement) -> String {
    let [x, y] = [(0, "x"), (1, "y")].map(|(axis, name)| {
        let scale = (placement.scale()[axis] * 1e4).round() / 1e4;
        match placement.offset[axis] {
            0 => format!("{name} / {scale}"),
            pad @ 1.. => format!("({name} − {pad}) / {scale}"),
            cut => format!("({name} + {}) / {scale}", -cut),
        }
    });
    format!("From the input's pixels to the picture's, use {x} and {y}.")
}

fn wrong_classes(own: &[FinalBox], sources: &[FinalBox]) -> Option<String> {
    let shift = |(own, source): (&FinalBox, &FinalBox)| own.class as isize - source.class as isize;
    let shifts = Vec::from_iter(own.iter().zip(sources).map(shift));
    let wrong = shifts.iter().filter(|shift| **shift != 0).count();
    match wrong {
        0 => None,
        _ if shifts.iter().all(|shift| *shift == shifts[0]) => {
            Some(format!("Each class number is the model's {:+}.", shifts[0]))
        }
        _ => Some(format!("The class is not the model's for {}.", text::counted(wrong, "box"))),
    }
}

/// `sources` are the model's candidates that the user's boxes stand for.
fn wrong_suppression(
    sources: &[FinalBox],
    kept: &[FinalBox],
    is_same: impl Fn(&FinalBox, &FinalBox) -> bool,
) -> Option<String> {
    let extra = sources.len().saturating_sub(
        kept.iter().filter(|own| sources.iter().any(|other| is_same(own, other))).count(),
    );
    if extra > 0 {
        return Some(format!(
            "NMS would remove {} of the {}: it was not applied, or its IoU threshold is higher.",
            text::grouped(extra),
            text::counted(sources.len(), "box")
        ));
    }
    // A box that scores less than all of the user's may only have met a higher threshold.
    let lowest = sources.iter().map(|own| own.score).fold(1.0, f32::min);
    let is_missing = |own: &&FinalBox| {
        own.score > lowest + SAME_SCORE && !sources.iter().any(|other| is_same(own, other))
    };
    let missing = kept.iter().filter(is_missing).count();
    (missing > 0).then(|| {
        format!(
            "It lacks {} that scored higher than some of yours. NMS does that if it mixes the \
             classes, has a lower IoU threshold, or gets corners where it expects a size.",
            text::counted(missing, "box")
        )
    })
}
