//! COCO's 80 classes have ids from 1 to 90. Models and lists number them in three ways, and a list
//! in one way gives a model in another names that look right and are not.

use super::{Builtin, plain_name};

const CLASS_COUNT: usize = 80;
/// Lists spell a few names in their own way, such as `motorbike` and `tvmonitor`.
const LEAST_ALIKE: usize = 70;

#[derive(Clone, Copy, PartialEq)]
enum Numbering {
    /// 0 to 79, as in YOLO.
    InARow,
    /// 1 to 90, as in torchvision and DETR.
    Ids,
    /// 0 to 89, as in TensorFlow Lite.
    IdsLessOne,
}

impl Numbering {
    /// The number of each of the 80 classes.
    fn numbers(self) -> Vec<usize> {
        let by_id = Builtin::CocoIds.names(None);
        let ids = (1..by_id.len()).filter(|&id| !by_id[id].is_empty());
        match self {
            Self::InARow => (0..CLASS_COUNT).collect(),
            Self::Ids => ids.collect(),
            Self::IdsLessOne => ids.map(|id| id - 1).collect(),
        }
    }

    fn words(self) -> &'static str {
        match self {
            Self::InARow => "in a row, from 0 to 79",
            Self::Ids => "by their ids, from 1 to 90",
            Self::IdsLessOne => "by their ids less one, from 0 to 89",
        }
    }
}

/// If `names` are COCO's, but not numbered as a model with this many classes numbers them, returns
/// them in the model's way, and that way in words.
pub fn renumbered(names: &[String], classes: usize) -> Option<(Vec<String>, &'static str)> {
    let wanted = match classes {
        CLASS_COUNT => Numbering::InARow,
        90 => Numbering::IdsLessOne,
        91 | 92 => Numbering::Ids,
        _ => return None,
    };
    let (given, in_a_row) = recognize(names)?;
    if given == wanted && (given == Numbering::InARow || names.len() == classes) {
        return None;
    }
    let mut renumbered = vec![String::new(); classes];
    for (number, name) in wanted.numbers().into_iter().zip(in_a_row) {
        renumbered[number].clone_from(name);
    }
    Some((renumbered, wanted.words()))
}

/// How a list numbers COCO's classes, and its name for each of them.
fn recognize(names: &[String]) -> Option<(Numbering, Vec<&String>)> {
    let (names, numberings) = match names.len() {
        CLASS_COUNT => (names, &[Numbering::InARow][..]),
        81 => (&names[1..], &[Numbering::InARow][..]),
        90..=92 => (names, &[Numbering::Ids, Numbering::IdsLessOne][..]),
        _ => return None,
    };
    let usual = Builtin::Coco.names(None);
    numberings.iter().find_map(|&numbering| {
        let numbers = numbering.numbers().into_iter();
        let own: Vec<_> = numbers.map(|number| names.get(number)).collect::<Option<_>>()?;
        let alike =
            own.iter().zip(&usual).filter(|(own, usual)| plain_name(own) == plain_name(usual));
        (alike.count() >= LEAST_ALIKE).then_some((numbering, own))
    })
}
