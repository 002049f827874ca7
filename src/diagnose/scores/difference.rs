//! Whether two variants' scores really differ, by a paired bootstrap over the pictures.

use rayon::prelude::*;

use super::whole_set::WholeSet;
use crate::postprocess::Score;
use crate::util::text;

const DRAWS: u64 = 1000;
/// With fewer pictures than this, a bootstrap's interval is too narrow to trust.
const FEWEST_PICTURES: usize = 20;
/// Fewer pictures than this that differ could all do so one way by chance, 1 time in 16 or more.
const FEWEST_DIFFERING: usize = 6;

#[derive(Debug)]
pub struct ScoreDifference {
    /// The variant's main score less its baseline's.
    pub value: f64,
    /// It holds the difference on other pictures like these 19 times in 20.
    pub interval: [f64; 2],
    pub is_real: bool,
    has_enough_pictures: bool,
}

impl ScoreDifference {
    /// The two lists have the same pictures in the same order.
    pub fn new(baseline: &[&Score], own: &[&Score]) -> Option<Self> {
        let count = own.len();
        let [theirs, ours] = [WholeSet::new(baseline)?, WholeSet::new(own)?];
        let difference =
            |weights: &[usize]| Some(ours.values(weights)?[0] - theirs.values(weights)?[0]);
        let draw = |seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut weights = vec![0; count];
            for _ in 0..count {
                weights[random.u32(..count as u32) as usize] += 1;
            }
            difference(&weights)
        };
        let mut drawn: Vec<f64> = (0..DRAWS).into_par_iter().filter_map(draw).collect();
        drawn.sort_by(f64::total_cmp);
        let tail = drawn.len() / 40;
        let interval @ [low, high] = [*drawn.get(tail)?, drawn[drawn.len() - 1 - tail]];

        let alone = |score: &Score| WholeSet::new(&[score])?.values(&[1]);
        let differs =
            |(a, b): &(&&Score, &&Score)| a.metric.value != b.metric.value || alone(a) != alone(b);
        let differing = baseline.iter().zip(own).filter(differs).take(FEWEST_DIFFERING).count();
        let has_enough_pictures = count >= FEWEST_PICTURES;
        let is_real =
            has_enough_pictures && differing == FEWEST_DIFFERING && (low > 0.0 || high < 0.0);
        Some(Self { value: difference(&vec![1; count])?, interval, is_real, has_enough_pictures })
    }

    /// `−0.041 (−0.062 to −0.018): really worse`
    pub fn in_words(&self) -> String {
        let [value, low, high] = [self.value, self.interval[0], self.interval[1]].map(text::signed);
        let verdict = match self.value {
            _ if !self.has_enough_pictures => {
                return format!("{value}: too few pictures to tell if that is real");
            }
            ..0.0 if self.is_real => "really worse",
            _ if self.is_real => "really better",
            _ if self.interval == [0.0; 2] => return "the same on these pictures".into(),
            _ if self.interval[0] > 0.0 || self.interval[1] < 0.0 => {
                "too few pictures differ to tell"
            }
            _ => "could be chance",
        };
        format!("{value} ({low} to {high}): {verdict}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::postprocess::metric::Form;
    use crate::postprocess::{Counts, Measure};

    const RIGHT: Measure = Measure { key: "", form: Form::Correctness, total: None };

    /// The baseline is always right, and the variant wrong on the first `wrong` of `count`.
    fn difference(wrong: usize, count: usize) -> ScoreDifference {
        let score = |is_right: bool| Score {
            metric: RIGHT.of(is_right),
            words: String::new(),
            counts: Counts::Class { truth: 1, predicted: is_right.into(), confidence: 1.0 },
        };
        let [right, bad] = [true, false].map(score);
        let own =
            Vec::from_iter((0..count).map(|picture| if picture < wrong { &bad } else { &right }));
        ScoreDifference::new(&vec![&right; count], &own).unwrap()
    }

    #[test]
    fn the_interval_is_the_binomial_one_and_a_few_pictures_prove_nothing() {
        let found = difference(100, 1000);
        let margin = 1.96 * (0.1_f64 * 0.9 / 1000.0).sqrt();
        assert!((found.interval[0] + 0.1 + margin).abs() < 0.004, "{found:?}");
        assert!((found.interval[1] + 0.1 - margin).abs() < 0.004, "{found:?}");
        assert!(found.in_words().ends_with("really worse"));
        assert_eq!(
            [(5, 50), (10, 10), (0, 50)].map(|(wrong, count)| difference(wrong, count).is_real),
            [false; 3]
        );
    }
}
