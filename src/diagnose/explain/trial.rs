//! One real recipe, held against the values. Channel order and normalization are solved, not tried.

use super::Intent;
use super::regression::{Regression, misfit};
use super::survey::Geometry;
use crate::preprocess::{Channels, Fitted, Fitting, Recipe};
use crate::util::Shared;

/// Enough cells to tell any two resizers apart.
const MOST_CELLS: usize = 60_000;

#[derive(Clone)]
pub struct Trial {
    pub geometry: Geometry,
    /// With the channel order that fits best. Its normalization is still the intended one.
    pub recipe: Recipe,
    pub fitted: Shared<Fitted>,
    /// For each channel of the tensor, with levels on the 0…1 scale.
    pub lines: Vec<Regression>,
    pub misfit: f64,
}

impl Trial {
    pub fn new(
        values: &[f32],
        geometry: Geometry,
        recipe: &Recipe,
        intent: &Intent,
    ) -> Option<Self> {
        let orders = match (geometry.grid.channels, intent.recipe.channels) {
            (1, _) => &[Channels::Gray][..],
            (4, _) => &[Channels::Rgba],
            (_, Channels::Bgr) => &[Channels::Bgr, Channels::Rgb],
            _ => &[Channels::Rgb, Channels::Bgr],
        };
        let layout = if geometry.grid.channels == 1 { recipe.layout } else { geometry.grid.layout };
        let recipe = Recipe { channels: orders[0], layout, ..recipe.clone() };
        let fitted =
            Fitting::new(intent.picture, &recipe, intent.input).apply(intent.picture).ok()?;
        let fitted = Shared::new(fitted);
        let with_order = |&channels: &Channels| {
            let lines = lines(values, geometry, &fitted, channels);
            let recipe = Recipe { channels, ..recipe.clone() };
            Self { geometry, recipe, fitted: fitted.clone(), misfit: misfit(&lines), lines }
        };
        (fitted.placement.input == geometry.size())
            .then(|| orders.iter().map(with_order).reduce(Self::or))?
    }

    /// This one, unless `other` is better by more than the noise in the sums.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        if other.misfit < 0.99 * self.misfit - 1e-10 { other } else { self }
    }

    /// Whether only rounding is left, so that no other recipe can do better.
    pub fn is_exact(&self) -> bool {
        let variance = self.lines.iter().map(Regression::level_variance).sum::<f64>()
            / self.lines.len() as f64;
        self.misfit < 0.01 && (self.misfit * variance).sqrt() * 255.0 < 0.02
    }
}

/// Over the cells that show the picture, since the padding's level is not known yet.
fn lines(
    values: &[f32],
    geometry: Geometry,
    fitted: &Fitted,
    channels: Channels,
) -> Vec<Regression> {
    let (visible, [left, top]) = (fitted.placement.window().size(), fitted.placement.corner());
    let (mut lines, full_scale) =
        (vec![Regression::default(); channels.count()], fitted.pixels.full_scale());
    // A step that shares a factor with the width would stay in a few columns.
    let is_even_handed = |step: &usize| {
        *step == 1
            || (2..=*step)
                .all(|factor| !step.is_multiple_of(factor) || !visible.width.is_multiple_of(factor))
    };
    let step = (visible.pixels().div_ceil(MOST_CELLS)..).find(is_even_handed).unwrap_or(1);
    for place in (0..visible.pixels()).step_by(step) {
        let cell = [left + place % visible.width, top + place / visible.width];
        for (channel, line) in lines.iter_mut().enumerate() {
            let level = fitted.pixels.level(cell, channels.source_of(channel));
            line.add(level / full_scale, values[geometry.offset(cell, channel)]);
        }
    }
    lines
}
