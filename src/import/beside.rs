//! Labels and other tools' recipes that lie in a model's folder.

use std::path::{Path, PathBuf};

use super::Imported;
use crate::model::ModelSource;
use crate::postprocess::Labels;
use crate::util::files;

const ENDINGS: [&str; 7] = ["txt", "names", "labels", "json", "csv", "yaml", "yml"];
/// A file with one of these names holds labels, whichever model lies beside it. The likeliest is
/// first.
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
const MAX_FILES_READ: usize = 16;
const MAX_FILE_BYTES: u64 = 2 << 20;

#[derive(Clone, Debug, Default)]
pub struct Beside {
    pub labels: Option<Labels>,
    pub recipes: Vec<Imported>,
}

impl Beside {
    pub fn find(source: &ModelSource) -> Self {
        let ModelSource::File(model) = source.clone().absolute() else { return Self::default() };
        let Some(folder) = model.parent().filter(|_| model.exists()) else {
            return Self::default();
        };
        let mut text_files = files::list_folder(folder).unwrap_or_default();
        text_files.retain(|path| files::has_ending(path, &ENDINGS));

        let recipes = find_recipes(&text_files, &model);
        text_files.retain(|path| recipes.iter().all(|recipe| recipe.path != *path));
        let labels = find_labels(&text_files, &model)
            .or_else(|| recipes.iter().find_map(|recipe| recipe.labels.clone()));
        Self { labels, recipes }
    }
}

fn find_recipes(text_files: &[PathBuf], model: &Path) -> Vec<Imported> {
    let words = ["config", "metadata", "infer", &lowercase_stem(model)];
    let is_named_as_config =
        |path: &Path| words.iter().any(|word| lowercase_stem(path).contains(word));
    text_files
        .iter()
        .filter(|path| is_named_as_config(path) && is_small_file(path))
        .take(MAX_FILES_READ)
        .filter_map(|path| Imported::load(path).ok())
        .filter(|imported| imported.tool.is_some())
        .collect()
}

fn find_labels(text_files: &[PathBuf], model: &Path) -> Option<Labels> {
    let mut ranked: Vec<_> =
        text_files.iter().filter_map(|path| Some((rank_as_labels(path, model)?, path))).collect();
    ranked.sort();
    ranked
        .into_iter()
        .map(|(_, path)| path)
        .filter(|path| is_small_file(path))
        .take(MAX_FILES_READ)
        .find_map(|path| labels_in(path))
}

fn is_small_file(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_FILE_BYTES)
}

/// A YAML or JSON file is never taken for a plain list.
fn labels_in(path: &Path) -> Option<Labels> {
    let is_structured = has_exact_ending(path, &["yaml", "yml", "json"]);
    if is_structured && !Labels::are_inside(&files::read_text(path, "labels").ok()?) {
        return None;
    }
    Labels::load(path).ok()
}

fn lowercase_stem(path: &Path) -> String {
    files::stem_of(path).to_lowercase()
}

fn has_exact_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|own| endings.iter().any(|ending| own == *ending))
}

/// A lower rank is likelier. Returns `None` if the name does not suggest this model's labels.
fn rank_as_labels(path: &Path, model: &Path) -> Option<usize> {
    let stem = lowercase_stem(path);
    let after_model_name = stem.strip_prefix(&lowercase_stem(model));
    match after_model_name.map(|rest| rest.trim_start_matches(['_', '-', '.'])) {
        Some("labels" | "classes" | "names") => return Some(0),
        // A file with just the model's name may as well be a log, so it comes last.
        Some("") => return Some(LABEL_STEMS.len() + 2),
        _ => {}
    }
    if matches!(&*stem, "data" | "metadata") && !has_exact_ending(path, &["yaml", "yml"]) {
        return None;
    }
    if has_exact_ending(path, &["names"]) || stem == "config" && has_exact_ending(path, &["json"]) {
        return Some(LABEL_STEMS.len() + 1);
    }
    LABEL_STEMS.iter().position(|known| stem == *known).map(|position| position + 1)
}
