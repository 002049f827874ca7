//! COCO's JSON: pictures, categories, and a box for each object.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::Annotations;
use crate::postprocess::Annotation;
use crate::postprocess::truth::{Numbering, Role, TrueBox, TrueBoxes, TrueClass, Units};
use crate::util::Shared;

#[derive(Deserialize)]
#[serde(expecting = "an object with images, annotations and categories")]
struct File {
    images: Vec<Image>,
    annotations: Vec<Object>,
    categories: Vec<Category>,
}

#[derive(Deserialize)]
struct Image {
    id: Id,
    file_name: String,
    width: Option<f32>,
    height: Option<f32>,
}

#[derive(Deserialize)]
struct Object {
    image_id: Id,
    category_id: Id,
    /// Left, top, width and height.
    bbox: [f64; 4],
    #[serde(default)]
    iscrowd: Value,
}

#[derive(Deserialize)]
struct Category {
    id: Id,
    name: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
#[serde(untagged, expecting = "an id")]
enum Id {
    Number(u64),
    Word(String),
}

impl std::fmt::Display for Id {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Word(word) => write!(f, "\"{word}\""),
        }
    }
}

/// Whether JSON is meant as a truth, and not as a list of categories alone.
pub fn recognizes(text: &str) -> bool {
    ["\"images\"", "\"annotations\"", "\"file_name\""].iter().all(|key| text.contains(key))
}

pub fn parse(text: &str) -> Result<Annotations, String> {
    let File { images, annotations, mut categories } =
        serde_json::from_str(text).map_err(|error| error.to_string())?;
    categories.sort_by(|a, b| a.id.cmp(&b.id));
    let class = |Category { id, name }: &Category| TrueClass {
        name: name.clone(),
        number: id.to_string().trim_matches('"').parse().ok(),
        ..TrueClass::default()
    };
    let mut classes = Vec::from_iter(categories.iter().map(class));
    let class_of: HashMap<_, _> = categories.iter().map(|own| &own.id).zip(0..).collect();
    let place_of: HashMap<_, _> = images.iter().map(|own| &own.id).zip(0..).collect();
    if place_of.len() < images.len() {
        return Err("two of its images have one id".into());
    }

    let mut boxes = vec![Vec::new(); images.len()];
    for (number, Object { image_id, category_id, bbox, iscrowd }) in (1..).zip(&annotations) {
        let fault =
            |what: String| format!("annotation {number} of {} has {what}", annotations.len());
        let unlisted = |key, id| fault(format!("the {key} {id}, which is not listed"));
        let &place: &usize =
            place_of.get(image_id).ok_or_else(|| unlisted("image_id", image_id))?;
        let &class: &usize =
            class_of.get(category_id).ok_or_else(|| unlisted("category_id", category_id))?;
        let [left, top, width, height] = *bbox;
        if width < 0.0 || height < 0.0 {
            return Err(fault("a bbox with a negative side".into()));
        }
        let role = if *iscrowd == 1 || *iscrowd == true { Role::Crowd } else { Role::Counted };
        classes[class].is_used = true;
        boxes[place].push(TrueBox { class, xyxy: [left, top, left + width, top + height], role });
    }
    let entry = |(image, boxes): (Image, Vec<TrueBox>)| {
        let units = Units::Pixels(image.width.zip(image.height).and_then(super::stated_size));
        (image.file_name, Annotation::Boxes(Shared::new(TrueBoxes { boxes, units })))
    };
    Ok(Annotations {
        entries: images.into_iter().zip(boxes).map(entry).collect(),
        classes,
        numbering: Numbering::Ids,
    })
}
