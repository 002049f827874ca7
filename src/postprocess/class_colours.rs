//! A colour for each class on show.
//!
//! No palette tells 80 classes apart. So a class has its usual colour, unless that is like the
//! colour of another class in the same view.

use std::collections::HashMap;

use super::Prediction;
use super::colours::{BRIGHT_COLOURS, Colour, PALETTE_SIZE, class_colour};

/// Colours that are nearer than this, by [`distance`], pass for one another over a photo.
const ALIKE: f32 = 110.0;

#[derive(Debug, Default)]
pub struct ClassColours(HashMap<usize, Colour>);

impl ClassColours {
    /// Colours for results that are seen together, so that a class looks the same in all of them.
    /// Those of the first are as they would be alone.
    pub fn shared_by<'a>(predictions: impl IntoIterator<Item = &'a dyn Prediction>) -> Self {
        Self::new(predictions.into_iter().flat_map(Prediction::classes))
    }

    /// The earlier a class comes, the surer it is to keep its usual colour.
    pub fn new(classes: impl IntoIterator<Item = usize>) -> Self {
        let mut colours = HashMap::new();
        for class in classes {
            if colours.len() == PALETTE_SIZE {
                break;
            }
            if !colours.contains_key(&class) {
                let colour = colour_beside(class, &Vec::from_iter(colours.values().copied()));
                colours.insert(class, colour);
            }
        }
        Self(colours)
    }

    pub fn of(&self, class: usize) -> Colour {
        self.0.get(&class).copied().unwrap_or_else(|| usual_colour(class))
    }
}

/// The paler and darker colours of the palette are kept for when the bright ones run out.
fn usual_colour(class: usize) -> Colour {
    class_colour(class % BRIGHT_COLOURS)
}

/// The class's usual colour, or the first that is like none of those taken, or the least like them.
fn colour_beside(class: usize, taken: &[Colour]) -> Colour {
    let room = |colour| taken.iter().map(|&other| distance(colour, other)).fold(ALIKE, f32::min);
    let mut best = usual_colour(class);
    for colour in (0..PALETTE_SIZE).map(class_colour) {
        if room(colour) > room(best) {
            best = colour;
        }
    }
    best
}

/// Hue counts most, since the picture under a colour changes how light it looks.
fn distance(first: Colour, second: Colour) -> f32 {
    let [red, green, blue] = [0, 1, 2].map(|at| f32::from(first[at]) - f32::from(second[at]));
    let lightness = 0.3 * red + 0.59 * green + 0.11 * blue;
    (red - green).hypot((red + green) / 2.0 - blue).hypot(lightness / 2.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_two_classes_of_a_picture_differ_clearly_and_the_first_keeps_its_colour() {
        for first in 0..80 {
            for second in (0..80).filter(|&second| second != first) {
                let colours = ClassColours::new([first, second, first]);
                assert_eq!(colours.of(first), usual_colour(first));
                assert!(distance(colours.of(first), colours.of(second)) >= ALIKE);
            }
        }
    }

    #[test]
    fn classes_that_share_a_usual_colour_never_share_one_in_a_picture() {
        let classes = Vec::from_iter((0..20).map(|round| round * PALETTE_SIZE));
        let colours = ClassColours::new(classes.clone());
        let distinct: std::collections::HashSet<_> =
            classes.iter().map(|&class| colours.of(class)).collect();
        assert_eq!(distinct.len(), 20);
    }
}
