use super::Decoding;

#[derive(Debug)]
pub struct Classes {
    /// How many the model has.
    pub count: usize,
    /// Best first.
    pub top: Vec<Ranked>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ranked {
    pub index: usize,
    /// As the model gave it.
    pub raw: f32,
    /// After the activation.
    pub score: f32,
}

impl Classes {
    pub(super) fn read(
        shape: &[usize],
        values: &[f32],
        decoding: &Decoding,
    ) -> Result<Self, String> {
        if values.is_empty() || shape.iter().filter(|&&axis| axis != 1).count() > 1 {
            return Err("it is not one list of scores".into());
        }
        let mut scores = values.to_vec();
        decoding.activation.apply(&mut scores);
        // By raw value, which still orders scores that round to 0 or 1. NaN goes last.
        let key = |index: usize| {
            if values[index].is_nan() { f32::NEG_INFINITY } else { values[index] + 0.0 }
        };
        let mut order: Vec<usize> = (0..values.len()).collect();
        order.sort_by(|&a, &b| key(b).total_cmp(&key(a)));
        let ranked = |index: usize| Ranked { index, raw: values[index], score: scores[index] };
        Ok(Self {
            count: values.len(),
            top: order.into_iter().take(decoding.top).map(ranked).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::postprocess::Activation;

    fn top(values: &[f32], activation: Activation) -> Vec<(usize, f32)> {
        let decoding = Decoding { activation, top: 2, ..Decoding::default() };
        let classes = Classes::read(&[1, values.len()], values, &decoding).unwrap();
        classes.top.iter().map(|class| (class.index, (class.score * 1e4).round() / 1e4)).collect()
    }

    #[test]
    fn scores_are_probabilities_best_first() {
        assert_eq!(top(&[1000.0, 1002.0, 1001.0], Activation::Softmax), [(1, 0.6652), (2, 0.2447)]);
        assert_eq!(top(&[0.0, 2.0], Activation::Sigmoid), [(1, 0.8808), (0, 0.5)]);
        assert_eq!(top(&[f32::NAN, 0.4, 0.4], Activation::None), [(1, 0.4), (2, 0.4)]);
    }
}
