//! The class names of well-known data sets. `assets/labels/CREDITS.md` has their source.

use crate::util::choice::{Choice, choice};

/// What stands before a data set's name where a file's could.
pub const PREFIX: &str = "builtin:";

choice! {
    Builtin {
        /// 1,000 classes, or 1,001 with a background first
        Imagenet = ("imagenet", "ImageNet"),
        /// 80 classes in a row, or by their ids for a model with 90 to 92
        Coco = ("coco", "COCO"),
        /// By their ids from 1 to 90, for a model whose shape does not give its classes
        CocoIds = ("coco91", "COCO by id"),
        /// 21 classes with the background, or 20 without
        Voc = ("voc", "VOC"),
        /// The 19 classes that are evaluated
        Cityscapes = ("cityscapes", "Cityscapes"),
    }
}

impl Builtin {
    /// The data set that has this many classes. That is a reason to offer its names, but not to
    /// use them: any model may have 20 classes.
    pub fn with_count(classes: usize) -> Option<Self> {
        Self::ALL.iter().copied().find(|builtin| builtin.counts().contains(&classes))
    }

    fn counts(self) -> &'static [usize] {
        match self {
            Self::Imagenet => &[1000, 1001],
            Self::Coco | Self::CocoIds => &[80, 90, 91, 92],
            Self::Voc => &[20, 21],
            Self::Cityscapes => &[19],
        }
    }

    /// The names by number, in the form that has this many classes, or else in the usual one.
    pub(super) fn names(self, classes: Option<usize>) -> Vec<String> {
        let text = match self {
            Self::Imagenet => include_str!("../../../assets/labels/imagenet.txt"),
            Self::Coco | Self::CocoIds => include_str!("../../../assets/labels/coco.txt"),
            Self::Voc => include_str!("../../../assets/labels/voc.txt"),
            Self::Cityscapes => include_str!("../../../assets/labels/cityscapes.txt"),
        };
        let mut names: Vec<_> = text.lines().map(String::from).collect();
        match (self, classes) {
            (Self::Imagenet, Some(1001)) => names.insert(0, "background".into()),
            (Self::Voc, Some(20)) => _ = names.remove(0),
            (Self::Coco, _) => {
                names.remove(0);
                names.retain(|name| !name.is_empty());
            }
            _ => {}
        }
        names
    }
}
