//! The shell command that repeats what the window has done.

use std::path::Path;

use crate::error::Result;
use crate::postprocess::Labels;
use crate::preprocess::PictureSource;
use crate::session::{Truth, Variant};
use crate::util::text::{self, shell_word};

/// More pictures than this are named by their folders.
const MOST_NAMED: usize = 12;

/// `verb` is `run`, `compare` or `score`. Recipes are written to files first, since only those hold
/// every kind of variant.
pub fn repeating(
    verb: &str,
    variants: &[Variant],
    pictures: &[PictureSource],
    truth: &Truth,
    labels: Option<&Labels>,
) -> Result<String> {
    let first = &variants[0];
    let mut lines = Vec::new();
    let mut words = vec![
        "enginescope".to_owned(),
        verb.to_owned(),
        shell_word(&first.model.source.to_string()),
    ];
    words.extend(picture_arguments(pictures).iter().map(|argument| shell_word(argument)));
    for (number, variant) in (1..).zip(variants.iter().filter(|own| own.same_input_as.is_none())) {
        let file = format!("recipe-{number}.toml");
        lines.push(format!(
            "printf %s {} > {file}",
            shell_word(&variant.setup.preprocessor.recipe.to_toml()?)
        ));
        words.push(format!("--recipe {file}"));
    }
    words.push(format!("--backend {}", first.model.loaded.backend));
    if let Some(other) =
        variants.iter().find(|own| own.same_input_as.is_some()).map(|own| &own.model)
    {
        words.push(format!(
            "--against {} --against-backend {}",
            shell_word(&other.source.to_string()),
            other.loaded.backend
        ));
    }
    if let Some(path) = truth.path.as_ref().filter(|_| verb != "run") {
        words.push(format!("--truth {}", shell_word(&path.display().to_string())));
    }
    words.extend(
        labels
            .and_then(Labels::as_argument)
            .map(|argument| format!("--labels {}", shell_word(&argument))),
    );
    words.push(first.setup.postprocessor.edits.as_flags());
    lines.push(words.join(" ").trim_end().to_owned());
    Ok(text::joined(lines, "\n"))
}

fn picture_arguments(pictures: &[PictureSource]) -> Vec<String> {
    let whole = Vec::from_iter(
        pictures.chunk_by(PictureSource::shares_video_with).map(|frames| &frames[0]),
    );
    let argument = |picture: &&PictureSource| match picture.path() {
        Some(path) if whole.len() > MOST_NAMED && picture.frame().is_none() => path
            .parent()
            .filter(|folder| *folder != Path::new(""))
            .unwrap_or(Path::new("."))
            .to_owned(),
        Some(path) => path.clone(),
        None => picture.to_string().into(),
    };
    let mut arguments = Vec::from_iter(whole.iter().map(argument));
    if whole.len() > MOST_NAMED {
        // A folder stands for those below it too.
        arguments.sort();
        arguments.dedup_by(|inner, outer| {
            inner.starts_with(&*outer) && inner.is_dir() || inner == outer
        });
    }
    arguments.iter().map(|path| path.display().to_string()).collect()
}
