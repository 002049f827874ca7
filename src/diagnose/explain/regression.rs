//! The straight line from a picture's levels to a tensor's values.

/// Sums over pairs of level and value.
#[derive(Clone, Copy, Debug, Default)]
pub struct Regression {
    count: f64,
    levels: f64,
    values: f64,
    level_squares: f64,
    value_squares: f64,
    products: f64,
}

impl Regression {
    /// A value that is not finite is left out.
    pub fn add(&mut self, level: f32, value: f32) {
        if !value.is_finite() {
            return;
        }
        let [level, value] = [level, value].map(f64::from);
        self.count += 1.0;
        self.levels += level;
        self.values += value;
        self.level_squares += level * level;
        self.value_squares += value * value;
        self.products += level * value;
    }

    pub fn count(&self) -> usize {
        self.count as usize
    }

    pub fn means(&self) -> [f64; 2] {
        [self.levels / self.count, self.values / self.count]
    }

    /// Returns zero, rather than the sums' rounding error, where nothing varies.
    fn variance(&self, sum: f64, squares: f64) -> f64 {
        let variance = (squares - sum * sum / self.count) / self.count;
        if self.count == 0.0 || variance <= 1e-10 * squares / self.count { 0.0 } else { variance }
    }

    pub fn level_variance(&self) -> f64 {
        self.variance(self.levels, self.level_squares)
    }

    fn covariance(&self) -> f64 {
        (self.products - self.levels * self.values / self.count) / self.count
    }

    /// Returns `None` if the levels are all alike.
    pub fn slope(&self) -> Option<f64> {
        (self.level_variance() > 0.0).then(|| self.covariance() / self.level_variance())
    }

    /// Returns the share of the variation that no line explains: 1 − r².
    fn unexplained(&self) -> f64 {
        match [self.level_variance(), self.variance(self.values, self.value_squares)] {
            [0.0, 0.0] => 0.0,
            // `min` also turns the NaN of values that never vary into 1.
            [levels, values] => {
                (1.0 - self.covariance().powi(2) / (levels * values)).abs().min(1.0)
            }
        }
    }
}

/// Returns the unexplained share of the channels' variation. It is 0 if they follow their levels
/// exactly, and 1 if they are unrelated to them.
pub fn residual(channels: &[Regression]) -> f64 {
    if channels.iter().all(|channel| channel.count == 0.0) {
        return 1.0;
    }
    // A channel that hardly varies is mostly rounding, and counts for little.
    let most = channels.iter().map(Regression::level_variance).fold(1e-9, f64::max);
    let weight = |channel: &Regression| channel.level_variance() + 0.01 * most;
    channels.iter().map(|channel| weight(channel) * channel.unexplained()).sum::<f64>()
        / channels.iter().map(weight).sum::<f64>()
}
