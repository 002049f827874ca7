//! What `run` prints about the embeddings of all its pictures together.

use serde_json::{Value, json};

use super::output;
use crate::postprocess::{Similarities, json_number};
use crate::preprocess::PictureSource;
use crate::util::text;

/// A wider matrix does not fit a terminal.
const MOST_IN_MATRIX: usize = 12;

/// The cosines as a matrix if that fits, and each picture's `nearest`. `None` with fewer than two
/// embeddings.
pub fn to_text(
    similarities: &Similarities,
    pictures: &[PictureSource],
    nearest: Option<usize>,
) -> Option<String> {
    let positions = similarities.positions();
    if positions.len() < 2 {
        return None;
    }
    if nearest.is_none() && positions.len() > Similarities::MOST_UNASKED {
        return Some("For the nearest of so many pictures, add: --nearest 1".into());
    }

    let mut parts = Vec::new();
    if positions.len() <= MOST_IN_MATRIX {
        let numbers = (1..=positions.len()).map(|number| format!("{number:>6}"));
        let heading = [String::new(), String::new()].into_iter().chain(numbers).collect();
        let row = |(number, &first): (usize, &usize)| {
            let cosine =
                |&second| format!("{:6.3}", similarities.cosine(first, second).unwrap_or(f32::NAN));
            let name = [number.to_string(), pictures[first].to_string()];
            name.into_iter().chain(positions.iter().map(cosine)).collect()
        };
        let rows = [heading].into_iter().chain((1..).zip(&positions).map(row));
        parts.push(format!("Cosines:\n{}", output::table(rows)));
    }
    let row = |&position: &usize| {
        let near = similarities.nearest(position, nearest.unwrap_or(1));
        let named = |(other, cosine): (usize, f32)| format!("{cosine:6.3} {}", pictures[other]);
        vec![pictures[position].to_string(), text::joined(near.into_iter().map(named), "  ")]
    };
    parts.push(format!("Nearest:\n{}", output::table(positions.iter().map(row))));
    Some(parts.join("\n"))
}

/// The `nearest` key of one picture's line.
pub fn to_json(
    similarities: &Similarities,
    pictures: &[PictureSource],
    position: usize,
    count: usize,
) -> Value {
    let object = |(other, cosine): (usize, f32)| {
        json!({
            "picture": pictures[other].to_string(),
            "cosine": json_number(cosine),
        })
    };
    similarities.nearest(position, count).into_iter().map(object).collect()
}
