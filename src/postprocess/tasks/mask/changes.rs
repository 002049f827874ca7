//! The pixels that have another class in one mask than in another.

use super::class_map::{ClassMap, NO_CLASS};
use crate::postprocess::{Areas, Base, ChangeKind, Changes, Scene};
use crate::preprocess::Raster;
use crate::util::text;

const BACKGROUND: u16 = 0;
const KEY: [(ChangeKind, &str); 3] = [
    (ChangeKind::Lost, "Lost to the background"),
    (ChangeKind::Gained, "Gained from the background"),
    (ChangeKind::Altered, "Another class"),
];
/// The areas' numbers, in the order of the key.
const LOST: u16 = 1;
const GAINED: u16 = 2;
const ALTERED: u16 = 3;

/// The two maps must have one size. Only the pixels that both have looked at count.
pub fn between(reference: &ClassMap, own: &ClassMap) -> Changes {
    let levels = Vec::from_iter(reference.levels.iter().zip(&own.levels).map(area_of));
    let count = |number| levels.iter().filter(|&&level| level == number).count();
    let seen = (levels.len() - count(Areas::UNSEEN)).max(1) as f64;
    let share = |number| count(number) as f64 / seen;
    let parts = [(LOST, "lost"), (GAINED, "gained"), (ALTERED, "in another class")]
        .map(|(number, name)| (share(number), name));
    let changed = parts.iter().filter(|(share, _)| *share > 0.0);
    let changed = changed.map(|(share, name)| format!("{} {name}", text::percent(*share)));
    let words = match text::joined(changed, ", ") {
        list if list.is_empty() => "No pixel has changed class".to_owned(),
        list => format!("Area: {list}"),
    };
    let numbers = Raster { size: own.size, channels: 1, levels };
    let overlays = Areas::new(numbers, KEY.map(|(kind, _)| kind.colour()).into()).into_overlays();
    Changes { scene: Scene { base: Base::Picture, overlays }, words, key: &KEY }
}

fn area_of((&before, &after): (&u16, &u16)) -> u16 {
    match (before, after) {
        (NO_CLASS, _) | (_, NO_CLASS) => Areas::UNSEEN,
        _ if before == after => Areas::CLEAR,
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
        assert_eq!(changes.words, "Area: 40.0% lost, 20.0% gained, 20.0% in another class");
        assert_eq!(between(&reference, &reference).words, "No pixel has changed class");
    }
}
