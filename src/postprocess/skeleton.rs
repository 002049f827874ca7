//! Keypoints, and the skeletons that join them. A skeleton is known by its number of points.

use serde_json::Value;

use super::colours::{Colour, class_colour};
use super::{Overlay, json_number};

/// A point that a model found, such as a wrist.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Keypoint {
    /// Across and down, in the upright picture's pixels.
    pub at: [f32; 2],
    /// `None` if the model gives none.
    pub score: Option<f32>,
}

impl Keypoint {
    /// Stands for a point whose values are all NaN.
    pub const NOWHERE: Self = Self { at: [f32::NAN; 2], score: Some(f32::NAN) };

    /// Whether it is drawn. A point with no score always is, if it has a place.
    pub fn passes(self, threshold: f32) -> bool {
        self.at.iter().all(|at| at.is_finite()) && self.score.is_none_or(|score| score > threshold)
    }

    pub fn distance_to(self, other: Self) -> f32 {
        (self.at[0] - other.at[0]).hypot(self.at[1] - other.at[1])
    }

    /// `[x, y, score]`, with `null` for a missing score.
    pub fn to_json(self) -> Value {
        let [x, y] = self.at.map(json_number);
        vec![x, y, self.score.map_or(Value::Null, json_number)].into()
    }
}

#[derive(Debug)]
pub struct Skeleton {
    /// What the points outline, such as `a body`.
    pub subject: &'static str,
    pub names: &'static [&'static str],
    /// Each chain is a line through these points.
    chains: &'static [&'static [usize]],
}

/// COCO's order.
#[rustfmt::skip]
const BODY_17: Skeleton = Skeleton {
    subject: "a body",
    names: &[
        "nose", "left eye", "right eye", "left ear", "right ear",
        "left shoulder", "right shoulder", "left elbow", "right elbow", "left wrist", "right wrist",
        "left hip", "right hip", "left knee", "right knee", "left ankle", "right ankle",
    ],
    chains: &[
        &[0, 1, 3], &[0, 2, 4], &[5, 6], &[11, 12],
        &[5, 7, 9], &[6, 8, 10], &[5, 11, 13, 15], &[6, 12, 14, 16],
    ],
};

/// BlazePose's order.
#[rustfmt::skip]
const BODY_33: Skeleton = Skeleton {
    subject: "a body",
    names: &[
        "nose", "left eye, inner", "left eye", "left eye, outer",
        "right eye, inner", "right eye", "right eye, outer", "left ear", "right ear",
        "left of mouth", "right of mouth",
        "left shoulder", "right shoulder", "left elbow", "right elbow", "left wrist", "right wrist",
        "left little finger", "right little finger", "left index finger", "right index finger",
        "left thumb", "right thumb",
        "left hip", "right hip", "left knee", "right knee", "left ankle", "right ankle",
        "left heel", "right heel", "left toe", "right toe",
    ],
    chains: &[
        &[0, 1, 2, 3, 7], &[0, 4, 5, 6, 8], &[9, 10], &[11, 12], &[23, 24],
        &[11, 13, 15, 17, 19, 15, 21], &[12, 14, 16, 18, 20, 16, 22],
        &[11, 23, 25, 27, 29, 31, 27], &[12, 24, 26, 28, 30, 32, 28],
    ],
};

/// The order of MediaPipe, OpenPose and COCO-WholeBody: each finger from its base to its tip.
#[rustfmt::skip]
const HAND_21: Skeleton = Skeleton {
    subject: "a hand",
    names: &[
        "wrist",
        "thumb 1", "thumb 2", "thumb 3", "thumb tip",
        "index 1", "index 2", "index 3", "index tip",
        "middle 1", "middle 2", "middle 3", "middle tip",
        "ring 1", "ring 2", "ring 3", "ring tip",
        "little 1", "little 2", "little 3", "little tip",
    ],
    chains: &[
        &[0, 1, 2, 3, 4], &[0, 5, 6, 7, 8], &[0, 9, 10, 11, 12], &[0, 13, 14, 15, 16],
        &[0, 17, 18, 19, 20],
    ],
};

impl Skeleton {
    /// The usual skeleton with so many points, if there is one.
    pub fn of(point_count: usize) -> Option<&'static Self> {
        [&BODY_17, &BODY_33, &HAND_21].into_iter().find(|known| known.names.len() == point_count)
    }

    /// The two points of each bone.
    pub fn bones(&self) -> impl Iterator<Item = [usize; 2]> {
        self.chains.iter().flat_map(|chain| chain.array_windows().copied())
    }

    pub fn point(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|own| *own == name)
    }
}

/// The colour of one of `point_count` points. A body's two sides differ, so that a swap shows.
pub fn colour(point: usize, point_count: usize) -> Colour {
    let name = Skeleton::of(point_count).map_or("", |skeleton| skeleton.names[point]);
    class_colour(match name.split(' ').next() {
        Some("left" | "thumb") => 1,
        Some("right" | "index") => 0,
        Some("ring") => 3,
        Some("little") => 4,
        _ => 2,
    })
}

/// The points that pass `threshold` as dots, over the bones between them. `row_of` gives the row of
/// the table that a point belongs to, and a bone belongs to the point that it ends at.
pub fn overlays(
    points: &[Keypoint],
    threshold: f32,
    row_of: impl Fn(usize) -> usize,
) -> Vec<Overlay> {
    let path = |through: &[usize]| {
        let last = *through.last()?;
        through.iter().all(|&point| points[point].passes(threshold)).then(|| Overlay::Path {
            points: through.iter().map(|&point| points[point].at).collect(),
            is_closed: false,
            colour: colour(last, points.len()),
            row: row_of(last),
        })
    };
    let bones = Skeleton::of(points.len()).into_iter().flat_map(Skeleton::bones);
    let dots = (0..points.len()).filter_map(|point| path(&[point]));
    bones.filter_map(|bone| path(&bone)).chain(dots).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_skeleton_reaches_all_its_points() {
        for count in [17, 21, 33] {
            let skeleton = Skeleton::of(count).unwrap();
            let bones: Vec<_> = skeleton.bones().collect();
            assert!((0..count).all(|point| bones.as_flattened().contains(&point)));
        }
    }

    #[test]
    fn a_weak_point_is_left_out_with_its_bones() {
        let mut points = [Keypoint { at: [1.0, 2.0], score: Some(0.9) }; 17];
        assert_eq!(overlays(&points, 0.5, |_| 0).len(), 16 + 17);
        // The left elbow joins two bones.
        points[7].score = Some(0.1);
        assert_eq!(overlays(&points, 0.5, |_| 0).len(), 14 + 16);
    }
}
