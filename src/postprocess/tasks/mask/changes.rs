//! The pixels that have another class in one mask than in another, or than in the truth.

use super::class_map::{ClassMap, NO_CLASS};
use crate::postprocess::{Areas, Base, ChangeKind, Changes, Scene};
use crate::preprocess::Raster;
use crate::util::text;

const BACKGROUND: u16 = 0;
const LOST: u16 = 1;
const GAINED: u16 = 2;
const ALTERED: u16 = 3;
const SAME: u16 = 4;

/// The words for each kind of change and for its share, in the order of the areas' numbers.
struct Wording {
    key: &'static [(ChangeKind, &'static str)],
    total: &'static str,
    shares: [&'static str; 3],
    if_same: &'static str,
}

impl Wording {
    /// The total comes first, since a narrow card has room for little else.
    fn of(&self, shares: [f64; 3]) -> String {
        let total: f64 = shares.iter().sum();
        if total == 0.0 {
            return self.if_same.to_owned();
        }
        let kinds = shares.into_iter().zip(self.shares).filter(|(share, _)| *share > 0.0);
        let kinds = kinds.map(|(share, name)| format!("{} {name}", text::percent(share)));
        format!("{} {}: {}", text::percent(total), self.total, text::joined(kinds, ", "))
    }
}

const BETWEEN: Wording = Wording {
    key: &[
        (ChangeKind::Lost, "Lost to the background"),
        (ChangeKind::Gained, "Gained from the background"),
        (ChangeKind::Altered, "Another class"),
    ],
    total: "changed",
    shares: ["lost", "gained", "in another class"],
    if_same: "No pixel has changed class",
};
const AGAINST_TRUTH: Wording = Wording {
    key: &[
        (ChangeKind::Lost, "Miss"),
        (ChangeKind::Gained, "False alarm"),
        (ChangeKind::Altered, "Wrong class"),
        (ChangeKind::Hit, "Hit"),
    ],
    total: "wrong",
    shares: ["missed", "false alarm", "in the wrong class"],
    if_same: "Every pixel is right",
};

pub fn between(reference: &ClassMap, own: &ClassMap) -> Changes {
    changes(reference, own, &BETWEEN)
}

pub fn against_truth(truth: &ClassMap, own: &ClassMap) -> Changes {
    changes(truth, own, &AGAINST_TRUTH)
}

/// The two maps must have one size. Only the pixels that both have a class for count. An area that
/// the key has no colour for is left clear.
fn changes(reference: &ClassMap, own: &ClassMap, wording: &Wording) -> Changes {
    let levels = Vec::from_iter(reference.levels.iter().zip(&own.levels).map(area_of));
    let count = |number| levels.iter().filter(|&&level| level == number).count();
    let unseen = count(Areas::UNSEEN);
    let seen = (levels.len() - unseen).max(1) as f64;
    let mut words = wording.of([LOST, GAINED, ALTERED].map(|number| count(number) as f64 / seen));
    if unseen > 0 {
        words += ", of the part compared";
    }
    let numbers = Raster { size: own.size, channels: 1, levels };
    let colours = wording.key.iter().map(|(kind, _)| kind.colour()).collect();
    let overlays = Areas::new(numbers, colours).into_overlays();
    Changes { scene: Scene { base: Base::Picture, overlays }, words, key: wording.key }
}

fn area_of((&before, &after): (&u16, &u16)) -> u16 {
    match (before, after) {
        (NO_CLASS, _) | (_, NO_CLASS) => Areas::UNSEEN,
        (BACKGROUND, BACKGROUND) => Areas::CLEAR,
        _ if before == after => SAME,
        (_, BACKGROUND) => LOST,
        (BACKGROUND, _) => GAINED,
        _ => ALTERED,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::preprocess::Size;

    #[test]
    fn shares_are_of_the_pixels_that_both_have_seen() {
        let map =
            |levels: [u16; 6]| Raster { size: Size::new(6, 1), channels: 1, levels: levels.into() };
        let reference = map([1, 1, 0, 2, 2, NO_CLASS]);
        let changes = between(&reference, &map([0, 0, 1, 1, 2, 1]));
        assert_eq!(
            changes.words,
            "80.0% changed: 40.0% lost, 20.0% gained, 20.0% in another class, of the part compared"
        );
        let whole = map([1, 1, 0, 2, 2, 0]);
        assert_eq!(between(&whole, &whole).words, "No pixel has changed class");
    }
}
