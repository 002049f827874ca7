//! How well a recipe suits a mask model, where there is no true mask.
//!
//! With the right recipe, a mask stays the same when the picture is zoomed, mirrored or darkened,
//! and its edges are sharp and lie on the picture's. None of these is enough alone: a model that
//! sees next to nothing draws the same blob every time, and a saturated one has only sharp edges.

use super::prediction::Mask;
use crate::error::Result;
use crate::postprocess::{Prediction, Trial, Yardstick};
use crate::preprocess::{Alteration, Picture};

pub const YARDSTICK: Yardstick = Yardstick {
    unit: "steadiness, from 0 to 1: agreement with changed copies, times the quality of the edges",
    works_above: 0.02,
    can_verify: false,
};
const COPIES: [Alteration; 2] = [Alteration::ZOOM.mirrored(), Alteration::DARK_MIRROR];
/// A mask is judged at this many places along each side of the part that every copy shows.
const SIDE: usize = 48;
const MARGIN: f64 = 0.1;
/// These keep a mask that is nearly blank from scoring by its few specks.
const LEAST_VARIETY: f64 = 0.02;
const LEAST_EDGES: f64 = 0.003;
/// Edges earn no more for being sharper than this, or for fitting better than this.
const FULL_SHARPNESS: f64 = 0.6;
const FULL_FIT: f64 = 0.5;

/// The classes' probabilities at each place, row by row. `None` where the model did not look.
type Sampled = Vec<Option<Vec<f32>>>;

#[derive(Debug, Default)]
struct Edges {
    /// How much of the probability changes in one step across an edge.
    sharpness: f64,
    /// How much stronger the picture's contrast is under them than elsewhere, in standard
    /// deviations.
    fit: f64,
}

pub fn of(mask: &Mask, trial: &Trial) -> Result<f64> {
    let own = sampled(mask, Alteration::NONE);
    let edges = Edges::of(&own, &colours(trial.picture)?);
    if edges.quality() == 0.0 {
        return Ok(0.0);
    }
    let mut agreement = 0.0;
    for alteration in COPIES {
        let copy = (trial.altered)(alteration)?;
        if let Some(copy) = copy.as_deref().and_then(<dyn Prediction>::of_kind::<Mask>) {
            agreement += kappa(&own, &sampled(copy, alteration)) / COPIES.len() as f64;
        }
    }
    Ok(agreement.max(0.0) * edges.quality())
}

fn places() -> impl Iterator<Item = [f64; 2]> {
    let along = |step: usize| MARGIN + (1.0 - 2.0 * MARGIN) * (step as f64 + 0.5) / SIDE as f64;
    (0..SIDE * SIDE).map(move |place| [along(place % SIDE), along(place / SIDE)])
}

fn sampled(mask: &Mask, alteration: Alteration) -> Sampled {
    places().map(|place| mask.distribution_at(alteration.moved(place))).collect()
}

/// The picture's colour around each place.
fn colours(picture: &Picture) -> Result<Vec<[u8; 4]>> {
    let small = picture.pixels.preview((SIDE as f64 * 1.5) as usize)?;
    let (width, height) = small.dimensions();
    let colour_at = |[x, y]: [f64; 2]| {
        small.get_pixel((x * f64::from(width)) as u32, (y * f64::from(height)) as u32).0
    };
    Ok(places().map(colour_at).collect())
}

/// Cohen's kappa of two soft masks: how much more often they agree than their classes' shares
/// alone would make them.
fn kappa(first: &Sampled, second: &Sampled) -> f64 {
    let mut sums = [Vec::new(), Vec::new()];
    let mut agreement = 0.0;
    let mut count = 0.0;
    for pair in first.iter().zip(second) {
        let (Some(first), Some(second)) = pair else { continue };
        agreement += dot(first, second);
        count += 1.0;
        for (sums, shares) in sums.iter_mut().zip([first, second]) {
            sums.resize(sums.len().max(shares.len()), 0.0);
            for (sum, share) in sums.iter_mut().zip(shares) {
                *sum += share;
            }
        }
    }
    if count == 0.0 {
        return 0.0;
    }
    let by_chance = dot(&sums[0], &sums[1]) / (count * count);
    (agreement / count - by_chance) / (1.0 - by_chance + LEAST_VARIETY)
}

impl Edges {
    fn of(mask: &Sampled, colours: &[[u8; 4]]) -> Self {
        let across =
            (0..SIDE * SIDE).filter(|place| place % SIDE > 0).map(|place| [place - 1, place]);
        let down = (SIDE..SIDE * SIDE).map(|place| [place - SIDE, place]);
        let mut edges = Vec::new();
        let mut contrasts = Vec::new();
        for [here, next] in across.chain(down) {
            let (Some(own), Some(other)) = (&mask[here], &mask[next]) else { continue };
            let shared: f32 = own.iter().zip(other).map(|(own, other)| own.min(*other)).sum();
            edges.push(f64::from(1.0 - shared));
            let differences =
                colours[here].iter().zip(colours[next]).map(|(own, other)| own.abs_diff(other));
            contrasts.push(differences.map(f64::from).sum::<f64>().sqrt());
        }
        let [edges, contrasts] = [edges, contrasts].map(ndarray::Array1::from);
        let (Some(mean_edge), Some(mean_contrast)) = (edges.mean(), contrasts.mean()) else {
            return Self::default();
        };
        let under_edges = |values: &ndarray::Array1<f64>| {
            edges.dot(values) / edges.len() as f64 / (mean_edge + LEAST_EDGES)
        };
        let deviations = (&contrasts - mean_contrast) / contrasts.std(0.0).max(1e-6);
        Self { sharpness: under_edges(&edges), fit: under_edges(&deviations) }
    }

    /// This runs from 0 to 1. Edges that fit nothing keep a third, since true ones can be faint.
    fn quality(&self) -> f64 {
        let fit = (self.fit / FULL_FIT).clamp(0.0, 1.0);
        (self.sharpness / FULL_SHARPNESS).min(1.0) * (1.0 + 2.0 * fit) / 3.0
    }
}

fn dot(first: &[f32], second: &[f32]) -> f64 {
    first.iter().zip(second).map(|(first, second)| f64::from(first * second)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A mask of class 1 from this column on.
    fn from_column(first: usize) -> Sampled {
        let is_marked = |place: usize| f32::from(place % SIDE >= first);
        (0..SIDE * SIDE).map(|place| Some(vec![1.0 - is_marked(place), is_marked(place)])).collect()
    }

    #[test]
    fn masks_agree_only_by_more_than_chance() {
        let [half, quarter, blank] = [24, 36, SIDE].map(from_column);
        // By chance they agree at half of the places, and in fact at all or three quarters.
        assert!((kappa(&half, &half) - 0.5 / 0.52).abs() < 1e-6);
        assert!((kappa(&half, &quarter) - 0.25 / 0.52).abs() < 1e-6);
        assert_eq!(kappa(&blank, &blank), 0.0);
    }

    #[test]
    fn only_an_edge_on_the_pictures_own_fits() {
        let level = |place: usize| if place % SIDE < 24 { [0; 4] } else { [200; 4] };
        let colours = Vec::from_iter((0..SIDE * SIDE).map(level));
        let [on, beside, blank] =
            [24, 30, SIDE].map(|first| Edges::of(&from_column(first), &colours).quality());
        assert_eq!([on, beside, blank], [1.0, 1.0 / 3.0, 0.0]);
    }
}
