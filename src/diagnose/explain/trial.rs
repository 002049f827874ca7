//! Testing one real recipe against the values. The normalization is solved for rather than tried.

use super::Intent;
use super::geometry::Geometry;
use super::regression::{Regression, residual};
use crate::preprocess::{Channels, Fitted, Fitting, Placement, Recipe};
use crate::util::Shared;

/// This many cells are enough to tell any two resizers apart.
const MAX_SAMPLES: usize = 60_000;
const MIN_SAMPLES: usize = 60;

#[derive(Clone)]
pub struct Trial {
    pub geometry: Geometry,
    /// The recipe has the channel order that fits best, but still the intended normalization.
    pub recipe: Recipe,
    pub fitted: Shared<Fitted>,
    /// There is one line for each channel of the tensor, with levels on the 0…1 scale.
    pub lines: Vec<Regression>,
    pub residual: f64,
}

impl Trial {
    pub fn new(
        values: &[f32],
        geometry: Geometry,
        recipe: &Recipe,
        intent: &Intent,
        placement: Option<Placement>,
    ) -> Option<Self> {
        let orders = match (geometry.grid.channels, intent.recipe.channels) {
            (1, _) => &[Channels::Gray][..],
            (4, _) => &[Channels::Rgba],
            (_, Channels::Bgr) => &[Channels::Bgr, Channels::Rgb],
            _ => &[Channels::Rgb, Channels::Bgr],
        };
        let layout = if geometry.grid.channels == 1 { recipe.layout } else { geometry.grid.layout };
        let recipe = Recipe { channels: orders[0], layout, ..recipe.clone() };
        let mut fitting = Fitting::new(intent.picture, &recipe, intent.input);
        fitting.placement = placement.unwrap_or(fitting.placement);
        let fitted = fitting.apply(intent.picture).ok()?;
        if fitted.placement.input != geometry.size() {
            return None;
        }
        let fitted = Shared::new(fitted);
        let with_order = |&channels: &Channels| {
            let lines = fit_lines(values, geometry, &fitted, channels);
            let recipe = Recipe { channels, ..recipe.clone() };
            Self { geometry, recipe, fitted: fitted.clone(), residual: residual(&lines), lines }
        };
        orders.iter().map(with_order).reduce(Self::or_better)
    }

    /// Whether it is better by more than the noise in the sums.
    pub fn is_better_than(&self, other: &Self) -> bool {
        self.residual < 0.99 * other.residual - 1e-10
    }

    #[must_use]
    pub fn or_better(self, other: Self) -> Self {
        if other.is_better_than(&self) { other } else { self }
    }

    pub fn if_near(self, max_residual: f64) -> Option<Self> {
        (self.residual <= max_residual).then_some(self)
    }

    /// Whether it rests on enough cells, of levels that vary enough, not to fit by chance.
    pub fn is_informative(&self) -> bool {
        let deviation = |line: &Regression| line.level_variance().sqrt() * 255.0;
        self.lines.iter().any(|line| line.count() >= MIN_SAMPLES && deviation(line) >= 1.0)
    }

    /// Whether only rounding is left, so that no other recipe can do better.
    pub fn is_exact(&self) -> bool {
        let variance = self.lines.iter().map(Regression::level_variance).sum::<f64>()
            / self.lines.len() as f64;
        self.residual < 0.01 && (self.residual * variance).sqrt() * 255.0 < 0.02
    }
}

/// Uses only the cells that show the picture, since the padding's level is not known yet.
fn fit_lines(
    values: &[f32],
    geometry: Geometry,
    fitted: &Fitted,
    channels: Channels,
) -> Vec<Regression> {
    let visible = fitted.placement.window().size();
    let [left, top] = fitted.placement.corner();
    let full_scale = fitted.pixels.full_scale();
    let planes = geometry.view(values);
    // A step that shares a factor with the width would stay in a few columns.
    let mut step = visible.pixels().div_ceil(MAX_SAMPLES);
    while have_common_factor(step, visible.width) {
        step += 1;
    }

    let mut lines = vec![Regression::default(); channels.count()];
    for sample in (0..visible.pixels()).step_by(step) {
        let x = left + sample % visible.width;
        let y = top + sample / visible.width;
        for (channel, line) in lines.iter_mut().enumerate() {
            let level = fitted.pixels.level([x, y], channels.source_of(channel));
            line.add(level / full_scale, planes[[channel, y, x]]);
        }
    }
    // The last few values of a channel that is otherwise lost would only give it false constants.
    let most = lines.iter().map(Regression::count).max().unwrap_or(0);
    lines
        .into_iter()
        .map(|line| if 50 * line.count() < most { Regression::default() } else { line })
        .collect()
}

fn have_common_factor(a: usize, b: usize) -> bool {
    (2..=a).any(|factor| a.is_multiple_of(factor) && b.is_multiple_of(factor))
}
