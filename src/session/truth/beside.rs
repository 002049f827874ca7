//! Where data sets keep the truth for their pictures.

use std::path::{Path, PathBuf};

use super::sources::MASK_FOLDERS;
use crate::preprocess::PictureSource;
use crate::util::files;

const TABLES: [&str; 5] =
    ["_annotations.coco.json", "annotations.json", "labels.csv", "truth.csv", "annotations.csv"];

/// The places that exist, the likeliest first. They go by the folder that holds all the pictures.
pub fn usual_places(pictures: &[PictureSource]) -> Vec<PathBuf> {
    let mut paths = pictures.iter().filter_map(|picture| std::path::absolute(picture.path()?).ok());
    let Some(first) = paths.next() else { return Vec::new() };
    let mut folder = first.parent().unwrap_or(&first);
    for path in paths {
        folder = folder.ancestors().find(|folder| path.starts_with(folder)).unwrap_or(folder);
    }
    let parent = folder.parent().unwrap_or(folder);
    let name = files::name_of(folder);

    let mut places = Vec::new();
    // YOLO's `images/val` goes with `labels/val`.
    if let Some(images) = folder.ancestors().find(|folder| folder.ends_with("images")) {
        places.push(
            images
                .with_file_name("labels")
                .join(folder.strip_prefix(images).unwrap_or(Path::new(""))),
        );
    }
    for root in parent.ancestors().take(2) {
        places.push(root.join(format!("annotations/instances_{name}.json")));
    }
    places
        .extend([folder, parent].iter().flat_map(|folder| TABLES.map(|table| folder.join(table))));
    let has_own_file = |picture: &PathBuf| {
        ["txt", "xml"].iter().any(|ending| picture.with_extension(ending).is_file())
    };
    if pictures.iter().filter_map(PictureSource::path).take(16).any(has_own_file) {
        places.push(folder.to_owned());
    }
    places.extend(
        MASK_FOLDERS.map(|masks| parent.join(masks)).into_iter().filter(|masks| masks != folder),
    );
    places.retain(|place| place.exists());
    places
}
