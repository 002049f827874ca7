//! Labels and other tools' recipes that lie in a model's folder.

use std::path::{Path, PathBuf};

use super::Imported;
use crate::model::ModelSource;
use crate::postprocess::Labels;
use crate::util::files;

const ENDINGS: [&str; 7] = ["txt", "names", "labels", "json", "csv", "yaml", "yml"];
/// Names that say that a file holds labels, whichever model lies beside it. Best first.
const LABEL_STEMS: [&str; 9] = [
    "labels",
    "classes",
    "labelmap",
    "class_names",
    "names",
    "synset",
    "synset_words",
    "metadata",
    "data",
];
/// A folder of annotations may hold thousands of text files.
const MOST_FILES_READ: usize = 16;
const LARGEST_FILE: u64 = 2 << 20;

#[derive(Clone, Debug, Default)]
pub struct Beside {
    pub labels: Option<Labels>,
    pub recipes: Vec<Imported>,
}

impl Beside {
    pub fn find(source: &ModelSource) -> Self {
        let ModelSource::File(model) = source.clone().absolute() else { return Self::default() };
        let mut texts = model
            .parent()
            .filter(|_| model.exists())
            .and_then(|folder| files::list_folder(folder).ok())
            .unwrap_or_default();
        texts.retain(|path| files::has_ending(path, &ENDINGS));
        let is_small = |path: &&PathBuf| {
            path.metadata().is_ok_and(|found| found.is_file() && found.len() <= LARGEST_FILE)
        };

        let configs = texts.iter().filter(|path| {
            ["config", "metadata", "infer", &stem_of(&model)]
                .iter()
                .any(|word| stem_of(path).contains(word))
        });
        let imported = configs
            .filter(is_small)
            .take(MOST_FILES_READ)
            .filter_map(|path| Imported::load(path).ok());
        let recipes: Vec<_> = imported.filter(|imported| imported.tool.is_some()).collect();

        let mut lists: Vec<_> =
            texts.iter().filter_map(|path| Some((rank_as_labels(path, &model)?, path))).collect();
        lists.sort();
        let is_recipe = |path: &&PathBuf| recipes.iter().any(|recipe| recipe.path == **path);
        let lists = lists
            .into_iter()
            .map(|(_, path)| path)
            .filter(|path| is_small(path) && !is_recipe(path));
        let listed = lists.take(MOST_FILES_READ).find_map(|path| labels_in(path));
        let labels = listed.or_else(|| recipes.iter().find_map(|recipe| recipe.labels.clone()));
        Self { labels, recipes }
    }
}

/// A YAML or JSON file is never taken for a plain list.
fn labels_in(path: &Path) -> Option<Labels> {
    let is_structured = path
        .extension()
        .is_some_and(|ending| ["yaml", "yml", "json"].iter().any(|known| ending == *known));
    let holds_some = !is_structured || Labels::are_inside(&files::read_text(path, "labels").ok()?);
    Labels::load(path).ok().filter(|_| holds_some)
}

fn stem_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Lower is likelier; `None` if nothing in its name says that it holds this model's labels.
fn rank_as_labels(path: &Path, model: &Path) -> Option<usize> {
    let (stem, own) = (stem_of(path), stem_of(model));
    let has_ending = |endings: &[&str]| {
        path.extension().is_some_and(|ending| endings.iter().any(|known| ending == *known))
    };
    match stem.strip_prefix(&own).map(|rest| rest.trim_start_matches(['_', '-', '.'])) {
        Some("labels" | "classes" | "names") => Some(0),
        // It may as well be a log, so it comes last.
        Some("") => Some(LABEL_STEMS.len() + 2),
        _ if matches!(&*stem, "data" | "metadata") && !has_ending(&["yaml", "yml"]) => None,
        _ if has_ending(&["names"]) || stem == "config" && has_ending(&["json"]) => {
            Some(LABEL_STEMS.len() + 1)
        }
        _ => LABEL_STEMS.iter().position(|known| stem == *known).map(|position| position + 1),
    }
}
