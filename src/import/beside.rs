//! Labels and other tools' recipes that lie in a model's folder.

use std::path::{Path, PathBuf};

use super::{Imported, paddle};
use crate::model::ModelSource;
use crate::postprocess::Labels;
use crate::util::{files, textproto};

const ENDINGS: [&str; 8] = ["txt", "pbtxt", "names", "labels", "json", "csv", "yaml", "yml"];
/// A file with one of these names holds labels, whichever model lies beside it. The likeliest is
/// first.
const LABEL_STEMS: [&str; 10] = [
    "labels",
    "classes",
    "labelmap",
    "label_list",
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
        // Nothing ties PaddleDetection's file to one model, so its labels come only with its
        // recipe.
        let mut with_labels = recipes.iter().filter(|recipe| recipe.tool != Some(paddle::TOOL));
        let labels = labels_for_triton(folder)
            .or_else(|| find_labels(&text_files, &model))
            .or_else(|| with_labels.find_map(|recipe| recipe.labels.clone()));
        Self { labels, recipes }
    }
}

fn find_recipes(text_files: &[PathBuf], model: &Path) -> Vec<Imported> {
    let words = ["config", "metadata", "infer", "pipeline", "preprocess", &lowercase_stem(model)];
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

/// Triton keeps a model in a folder named for its version, and its configuration above that.
fn labels_for_triton(folder: &Path) -> Option<Labels> {
    files::name_of(folder).parse::<u64>().ok()?;
    let config = folder.with_file_name("config.pbtxt");
    is_small_file(&config).then(|| labels_in(&config))?
}

fn is_small_file(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_FILE_BYTES)
}

/// A YAML, JSON or pbtxt file is never taken for a plain list.
fn labels_in(path: &Path) -> Option<Labels> {
    let is_structured = has_exact_ending(path, &["yaml", "yml", "json"]);
    let text = files::read_text(path, "labels").ok()?;
    if is_structured && !Labels::are_inside(&text) {
        return None;
    }
    if has_exact_ending(path, &["pbtxt"]) && !textproto::recognizes(&text) {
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
