//! What a normalization inside a graph says about the values that the graph expects.

use super::Normalize;
use crate::model::Affine;

/// The pixels' scale that a graph's first step is made for. `None` if that step is no usual
/// normalization, as when it only enlarges the values.
pub fn expected_by(affine: &Affine) -> Option<Normalize> {
    // Each channel's mean and deviation.
    let constants = affine
        .offset
        .iter()
        .zip(&affine.scale)
        .map(|(offset, scale)| [-offset / scale, scale.recip()]);
    let all = |holds: fn([f32; 2]) -> bool| constants.clone().all(holds);
    if all(|[mean, std]| {
        (64.0..192.0).contains(&mean) || mean == 0.0 && (127.0..=256.0).contains(&std)
    }) {
        Some(Normalize::Raw)
    } else if all(|[mean, std]| (0.25..0.75).contains(&mean) && (0.1..=1.0).contains(&std)) {
        Some(Normalize::Unit)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_constants_of_pixels_tell_a_scale() {
        for (mean, std, expected) in [
            (0.0, 255.0, Some(Normalize::Raw)),
            (127.5, 128.0, Some(Normalize::Raw)),
            (116.8, 1.0, Some(Normalize::Raw)),
            (0.456, 0.224, Some(Normalize::Unit)),
            (0.0, 1.0 / 255.0, None),
            (-1.0, 2.0, None),
        ] {
            let affine = Affine { scale: vec![1.0 / std], offset: vec![-mean / std] };
            assert_eq!(expected_by(&affine), expected, "{mean} and {std}");
        }
    }
}
