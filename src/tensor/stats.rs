/// A summary of some values. `min`, `max` and `mean` are of the finite ones, and NaN if none is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stats {
    pub count: usize,
    pub non_finite: usize,
    pub min: f32,
    pub max: f32,
    pub mean: f32,
}

impl Stats {
    pub fn of(values: &[f32]) -> Self {
        let (mut min, mut max, mut sum, mut finite) = (f32::INFINITY, f32::NEG_INFINITY, 0.0, 0);
        for &value in values.iter().filter(|value| value.is_finite()) {
            min = if value < min { value } else { min };
            max = if value > max { value } else { max };
            sum += f64::from(value);
            finite += 1;
        }
        if finite == 0 {
            (min, max) = (f32::NAN, f32::NAN);
        }
        let mean = (sum / finite as f64) as f32;
        Self { count: values.len(), non_finite: values.len() - finite, min, max, mean }
    }

    pub fn within(&self, low: f32, high: f32) -> bool {
        self.min >= low && self.max <= high
    }
}

/// How many finite values fall in each of `bins` equal steps from `low` to `high`.
pub fn histogram(
    values: impl Iterator<Item = f32>,
    [low, high]: [f32; 2],
    bins: usize,
) -> Vec<u32> {
    let mut counts = vec![0; bins];
    let bins_per_unit = bins as f32 / (high - low);
    for value in values.filter(|value| value.is_finite()) {
        counts[(((value - low) * bins_per_unit) as usize).min(bins - 1)] += 1;
    }
    counts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_that_are_not_finite_are_counted_apart() {
        let values = [1.0, f32::NAN, -2.0, 4.0, f32::INFINITY];
        let expected = Stats { count: 5, non_finite: 2, min: -2.0, max: 4.0, mean: 1.0 };
        assert_eq!(Stats::of(&values), expected);
        assert_eq!(histogram(values.into_iter(), [-2.0, 4.0], 3), [1, 1, 1]);
        assert!(Stats::of(&[]).min.is_nan());
        assert_eq!(histogram([5.0, 5.0].into_iter(), [5.0, 5.0], 2), [2, 0]);
    }
}
