//! How alike pictures are, by the cosines between their embeddings.

use std::sync::Arc;

use ndarray::ArrayView1;

/// A vector scaled to unit length. One that is zero or not finite has no cosine with any other.
#[derive(Clone, Debug)]
pub struct Direction(Arc<[f32]>);

impl Direction {
    /// The direction of a vector, and its norm.
    pub fn of(vector: &[f32]) -> (Self, f32) {
        let norm = vector.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>().sqrt();
        (Self(vector.iter().map(|&value| (f64::from(value) / norm) as f32).collect()), norm as f32)
    }

    pub fn cosine(&self, other: &Self) -> Option<f32> {
        let [own, other] = [self, other].map(|direction| ArrayView1::from(&*direction.0));
        let cosine = (own.len() == other.len()).then(|| own.dot(&other))?;
        cosine.is_finite().then(|| cosine.clamp(-1.0, 1.0))
    }
}

/// The embeddings of a list of pictures, by position. A picture that failed has none.
#[derive(Debug, Default)]
pub struct Similarities(Vec<Option<Direction>>);

impl Similarities {
    /// The work grows with the square of the pictures, so more are compared only if that is asked
    /// for.
    pub const MOST_UNASKED: usize = 2000;

    pub fn push(&mut self, direction: Option<&Direction>) {
        self.0.push(direction.cloned());
    }

    /// The positions of the pictures that have an embedding.
    pub fn positions(&self) -> Vec<usize> {
        (0..self.0.len()).filter(|&position| self.0[position].is_some()).collect()
    }

    pub fn cosine(&self, first: usize, second: usize) -> Option<f32> {
        self.0.get(first)?.as_ref()?.cosine(self.0.get(second)?.as_ref()?)
    }

    /// Up to `count` other pictures with their cosines, the most alike first.
    pub fn nearest(&self, position: usize, count: usize) -> Vec<(usize, f32)> {
        let others = (0..self.0.len()).filter(|&other| other != position);
        let mut ranked: Vec<_> =
            others.filter_map(|other| Some((other, self.cosine(position, other)?))).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked.truncate(count);
        ranked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_come_first_and_a_vector_with_no_direction_is_near_nothing() {
        let mut similarities = Similarities::default();
        for vector in [&[3.0, 4.0][..], &[-1.0, 0.0], &[0.0, 0.0], &[0.0, 9.0], &[1.0]] {
            similarities.push(Some(&Direction::of(vector).0));
        }
        similarities.push(None);
        assert_eq!(similarities.nearest(0, 9), [(3, 0.8), (1, -0.6)]);
        assert_eq!(similarities.nearest(2, 9), []);
    }
}
