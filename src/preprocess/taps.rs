//! Which source pixels make one resized pixel, along one axis, by each library's own rule.

/// Source positions and their weights.
pub type Taps = Vec<(usize, f32)>;

#[derive(Clone, Copy)]
pub enum Rule {
    PillowNearest,
    OpencvNearest,
    OpencvLinear,
    OpencvCubic,
    OpencvArea,
    /// `INTER_AREA` follows this rule on both axes as soon as either one grows.
    OpencvAreaGrowing,
}

impl Rule {
    /// Returns the taps of the `wanted` positions when `from` pixels become `to`.
    pub fn taps(self, from: usize, to: usize, wanted: std::ops::Range<usize>) -> Vec<Taps> {
        let growth = to as f64 / from as f64;
        // The two libraries reach the step differently, which decides ties between two pixels.
        let pillow_step = from as f64 / to as f64;
        let step = 1.0 / growth;
        let clamped = |position: f64| (position.max(0.0) as usize).min(from - 1);
        let weighted = |first: f64, weights: &[f64]| -> Taps {
            let taps = weights.iter().enumerate().filter(|(_, weight)| **weight != 0.0);
            taps.map(|(tap, &weight)| (clamped(first + tap as f64), weight as f32)).collect()
        };
        // Pillow adds its step up pixel by pixel, rounding errors included.
        let mut pillow_positions =
            std::iter::successors(Some(pillow_step / 2.0), |at| Some(at + pillow_step))
                .skip(wanted.start);

        let taps_at = |position: usize| {
            let position = position as f64;
            let centre = (position + 0.5) * step - 0.5;
            let left = centre.floor();
            let past = centre - left;
            let start = position * step;
            let end = ((position + 1.0) * step).min(from as f64);
            match self {
                Self::PillowNearest => weighted(pillow_positions.next().unwrap_or(0.0), &[1.0]),
                Self::OpencvNearest => weighted(start, &[1.0]),
                Self::OpencvLinear => weighted(left, &[1.0 - past, past]),
                Self::OpencvCubic => {
                    weighted(left - 1.0, &[1.0 + past, past, 1.0 - past, 2.0 - past].map(cubic))
                }
                Self::OpencvArea => {
                    let covered = (start as usize..end.ceil() as usize).map(|pixel| {
                        (end.min(pixel as f64 + 1.0) - start.max(pixel as f64)) / (end - start)
                    });
                    weighted(start.floor(), &covered.collect::<Vec<_>>())
                }
                Self::OpencvAreaGrowing => {
                    let spill = (position + 1.0 - (start.floor() + 1.0) * growth) as f32;
                    let spill = f64::from(spill.max(0.0).fract());
                    weighted(start.floor(), &[1.0 - spill, spill])
                }
            }
        };
        wanted.map(taps_at).collect()
    }
}

/// This is Keys' kernel with OpenCV's sharper constant; Pillow's is −0.5.
fn cubic(distance: f64) -> f64 {
    const A: f64 = -0.75;
    if distance <= 1.0 {
        ((A + 2.0) * distance - (A + 3.0)) * distance * distance + 1.0
    } else {
        ((A * distance - 5.0 * A) * distance + 8.0 * A) * distance - 4.0 * A
    }
}
