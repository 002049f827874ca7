use rayon::prelude::*;

/// One core takes this many values at a time.
const CHUNK_LEN: usize = 1 << 15;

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
        // The chunks are merged in order, so that the mean does not depend on the number of cores.
        let chunks: Vec<_> = values.par_chunks(CHUNK_LEN).map(Partial::of).collect();
        let Partial { mut min, mut max, sum, finite } =
            chunks.into_iter().fold(Partial::EMPTY, Partial::merge);
        if finite == 0 {
            min = f32::NAN;
            max = f32::NAN;
        }
        let mean = (sum / finite as f64) as f32;
        Self { count: values.len(), non_finite: values.len() - finite, min, max, mean }
    }

    /// The summary of both sets of values together.
    #[must_use]
    pub fn merged(self, other: Self) -> Self {
        let finite = |stats: Self| (stats.count - stats.non_finite) as f32;
        let sum = |stats: Self| if finite(stats) > 0.0 { stats.mean * finite(stats) } else { 0.0 };
        Self {
            count: self.count + other.count,
            non_finite: self.non_finite + other.non_finite,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            mean: (sum(self) + sum(other)) / (finite(self) + finite(other)),
        }
    }

    /// Returns the size of the finite value that is farthest from zero, or 0 if there is none.
    pub fn peak(&self) -> f32 {
        self.min.abs().max(self.max.abs()).max(0.0)
    }

    pub fn within(&self, low: f32, high: f32) -> bool {
        self.min >= low && self.max <= high
    }
}

#[derive(Clone, Copy)]
struct Partial {
    min: f32,
    max: f32,
    sum: f64,
    finite: usize,
}

impl Partial {
    const EMPTY: Self = Self { min: f32::INFINITY, max: f32::NEG_INFINITY, sum: 0.0, finite: 0 };

    fn of(values: &[f32]) -> Self {
        // This loop is written by hand: its lanes are independent, so the compiler vectorizes it.
        const LANES: usize = 8;
        let (rows, rest) = values.as_chunks::<LANES>();
        let mut min = [Self::EMPTY.min; LANES];
        let mut max = [Self::EMPTY.max; LANES];
        let mut sum = [0.0; LANES];
        for row in rows {
            for (lane, &value) in row.iter().enumerate() {
                min[lane] = if value < min[lane] { value } else { min[lane] };
                max[lane] = if value > max[lane] { value } else { max[lane] };
                sum[lane] += f64::from(value);
            }
        }
        // A sum is finite only if each of its terms is.
        if !sum.iter().all(|sum| sum.is_finite()) {
            return Self::one_by_one(values);
        }
        let lanes = (0..LANES).map(|lane| Self {
            min: min[lane],
            max: max[lane],
            sum: sum[lane],
            finite: rows.len(),
        });
        lanes.fold(Self::one_by_one(rest), Self::merge)
    }

    fn one_by_one(values: &[f32]) -> Self {
        let finite = values.iter().filter(|value| value.is_finite());
        finite
            .map(|&value| Self { min: value, max: value, sum: value.into(), finite: 1 })
            .fold(Self::EMPTY, Self::merge)
    }

    fn merge(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            sum: self.sum + other.sum,
            finite: self.finite + other.finite,
        }
    }
}

/// Counts the finite values in each of `bins` equal steps from `low` to `high`.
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
    fn many_values_are_summed_in_pieces_with_none_left_out() {
        let mut values: Vec<f32> = (0..=100_002).map(|value| value as f32).collect();
        let expected =
            Stats { count: 100_003, non_finite: 0, min: 0.0, max: 100_002.0, mean: 50_001.0 };
        assert_eq!(Stats::of(&values), expected);
        values[50_001] = f32::NEG_INFINITY;
        assert_eq!(Stats::of(&values), Stats { non_finite: 1, ..expected });
    }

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
