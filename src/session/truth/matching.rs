//! Which annotation is whose: by relative path, and then by a name that only one picture has.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::sources::{Entry, Source};
use crate::error::{Error, ErrorKind, Result};
use crate::postprocess::Annotation;
use crate::preprocess::PictureSource;
use crate::session::save;
use crate::util::files;

/// A picture, and the entries that have its name.
struct Candidate<'a> {
    picture: &'a PictureSource,
    /// Its path's parts, from its own name up.
    parts: Vec<OsString>,
    entries: Vec<usize>,
}

/// How many of the pictures have an entry of their name.
pub fn count_named(source: &Source, pictures: &[PictureSource]) -> usize {
    candidates(source, pictures).len()
}

pub fn annotations(
    source: &Source,
    pictures: &[PictureSource],
) -> Result<HashMap<PictureSource, Annotation>> {
    let candidates = candidates(source, pictures);
    let mut owners = HashMap::<usize, Vec<&Candidate>>::new();
    for candidate in &candidates {
        let likeness = |&place: &usize| likeness(candidate, &source.entries[place]);
        match most_alike(&candidate.entries, likeness)[..] {
            [&place] => owners.entry(place).or_default().push(candidate),
            ref tied => {
                let [first, second] = [0, 1].map(|at| title(&source.entries[*tied[at]]));
                return Err(ambiguous(format!(
                    "Both {first} and {second} could be the truth of {}.",
                    candidate.picture
                )));
            }
        }
    }
    let mut annotations = HashMap::new();
    for (place, entry) in source.entries.iter().enumerate() {
        let Some(rivals) = owners.get(&place) else { continue };
        let best = most_alike(rivals, |candidate| likeness(candidate, entry));
        if let Some(other) = best.iter().find(|other| other.picture != best[0].picture) {
            let (first, second) = (best[0].picture, other.picture);
            return Err(ambiguous(format!(
                "{} could be the truth of both {first} and {second}.",
                title(entry)
            )));
        }
        annotations.insert(best[0].picture.clone(), entry.annotation.clone()?);
    }
    Ok(annotations)
}

/// Whether any of the pictures lies in or below a folder.
pub fn holds_any(folder: &Path, pictures: &[PictureSource]) -> bool {
    let folder = absolute(folder);
    pictures.iter().filter_map(PictureSource::path).any(|path| absolute(path).starts_with(&folder))
}

fn candidates<'a>(source: &Source, pictures: &'a [PictureSource]) -> Vec<Candidate<'a>> {
    // A picture is not its own mask, and nor are those that lie among the open ones.
    let files: HashSet<_> =
        pictures.iter().filter_map(PictureSource::path).map(|path| absolute(path)).collect();
    let is_picture =
        |entry: &Entry| entry.file.as_ref().is_some_and(|file| files.contains(&absolute(file)));
    let mut by_stem = HashMap::<_, Vec<_>>::new();
    for (place, entry) in source.entries.iter().enumerate().filter(|(_, entry)| !is_picture(entry))
    {
        by_stem.entry(stem_of(entry)).or_default().push(place);
    }
    let candidate = |(picture, saved_stem): (&'a PictureSource, String)| {
        // `run --out` numbers the pictures that share a stem, and some tools add to the whole name.
        let saved_stem = Some(saved_stem).filter(|_| source.format == super::sources::MASKS);
        let stems = saved_stem.into_iter().chain([picture.stem(), picture.name()]);
        let entries = stems.filter_map(|stem| by_stem.get(&stem)).next()?.clone();
        let path = picture.path().map(|path| absolute(path)).unwrap_or_default();
        Some(Candidate {
            picture,
            parts: path.iter().rev().map(OsStr::to_owned).collect(),
            entries,
        })
    };
    pictures.iter().zip(save::distinct_stems(pictures)).filter_map(candidate).collect()
}

/// The name that a picture would have, without its ending.
fn stem_of(entry: &Entry) -> String {
    let has_ending = entry.file.is_some() || image::ImageFormat::from_path(&entry.path).is_ok();
    let stem = if has_ending { files::stem_of(&entry.path) } else { files::name_of(&entry.path) };
    stem.trim_end_matches(".mask").to_owned()
}

/// How many folders the two paths end in alike, how many they share at all, and whether their
/// files' names are the same.
fn likeness(candidate: &Candidate, entry: &Entry) -> (usize, usize, bool) {
    let folders = || entry.path.iter().rev().skip(1);
    let own = || candidate.parts.iter().skip(1).map(OsString::as_os_str);
    let in_a_row = folders().zip(own()).take_while(|(theirs, own)| theirs == own).count();
    let nearest = folders().count() + 1;
    let shared = folders().filter(|folder| own().take(nearest).any(|own| own == *folder)).count();
    (in_a_row, shared, entry.path.file_name() == candidate.parts.first().map(OsString::as_os_str))
}

/// All the items that have the highest likeness.
fn most_alike<T, K: Ord>(items: &[T], likeness: impl Fn(&T) -> K) -> Vec<&T> {
    let highest = items.iter().map(&likeness).max();
    items.iter().filter(|item| Some(likeness(item)) == highest).collect()
}

fn absolute(path: &Path) -> PathBuf {
    files::without_detours(&std::path::absolute(path).unwrap_or_default())
}

fn title(entry: &Entry) -> String {
    entry.file.as_ref().unwrap_or(&entry.path).display().to_string()
}

fn ambiguous(cause: String) -> Error {
    Error::new(
        ErrorKind::Choice,
        cause,
        "Keep one truth for each picture, under folders named as the pictures' are.",
    )
}
