//! Reading a file or a folder in each of the ways that it might be a truth.
//!
//! A folder may hold several kinds, and stray files too. So a fault in a file counts only once a
//! picture turns out to need that file.

use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};
use crate::import::truth::{Annotations, ClassList, class_table, coco, colour_table, voc, yolo};
use crate::postprocess::truth::{Numbering, TrueBoxes, TrueClasses};
use crate::postprocess::{Annotation, Labels};
use crate::preprocess::{Picture, files_below};
use crate::util::{Shared, files};

pub const MASKS: &str = "masks";
pub const YOLO: &str = "YOLO's text files";

const YOLO_NAMES: [&str; 6] =
    ["data.yaml", "dataset.yaml", "data.yml", "classes.txt", "obj.names", "classes.names"];
/// A folder of pictures with such a name holds masks.
pub const MASK_FOLDERS: [&str; 7] =
    ["masks", "truth", "gt", "labels", "annotations", "Annotations", "SegmentationClass"];
/// A table that only lies in a folder is not read if it is larger, as a training set's may be.
const LARGEST_UNNAMED_TABLE: u64 = 64 << 20;
/// Files that describe a data set are looked for this many folders up.
const LEVELS_UP: usize = 3;

#[derive(Debug, Default)]
pub struct Source {
    pub format: &'static str,
    pub entries: Vec<Entry>,
    pub classes: Shared<TrueClasses>,
    pub files: Vec<PathBuf>,
    /// Why a table could not be read at all.
    pub error: Option<Error>,
}

#[derive(Debug)]
pub struct Entry {
    /// The picture's path as the truth has it, or the path of its own file from the truth's folder.
    pub path: PathBuf,
    /// The annotation's own file, if it has one.
    pub file: Option<PathBuf>,
    pub annotation: Result<Annotation>,
}

pub fn recognizes(path: &Path) -> bool {
    if path.is_dir() {
        let all = files_below(path).unwrap_or_default();
        let has_pictures = all.iter().any(|file| Picture::recognizes(file));
        let has_files = all.iter().any(|file| files::has_ending(file, &["txt", "xml", "json"]));
        return if has_pictures {
            MASK_FOLDERS.contains(&&*files::name_of(path))
        } else {
            has_files
        };
    }
    let is_text = path.is_file() && files::has_ending(path, &["json", "xml", "csv", "tsv", "txt"]);
    is_text
        && text_of(path).is_ok_and(|text| {
            coco::recognizes(&text) || voc::recognizes(&text) || class_table::recognizes(&text)
        })
}

pub fn read(path: &Path) -> Result<Vec<Source>> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    if path.is_dir() {
        return read_folder(path, None);
    }
    if files::has_ending(path, &["yaml", "yml"]) {
        return read_folder(folder, Some(path));
    }
    if Picture::recognizes(path) {
        return Ok(vec![masks(folder, vec![path.to_owned()])?]);
    }
    let text = text_of(path)?;
    let is_yolo = || yolo::parse(&text, false, &mut ClassList::default()).is_ok();
    Ok(vec![if files::has_ending(path, &["xml"]) {
        voc_files(folder, vec![path.to_owned()])
    } else if files::has_ending(path, &["txt"]) && is_yolo() {
        yolo_files(folder, vec![path.to_owned()], None)?
    } else {
        table(path, &text)?
    }])
}

/// Where two kinds have as many of the pictures, the earlier is taken.
fn read_folder(folder: &Path, yolo_names: Option<&Path>) -> Result<Vec<Source>> {
    let all = files_below(folder)?;
    let ending_in = |endings: &[&str]| {
        Vec::from_iter(all.iter().filter(|file| files::has_ending(file, endings)).cloned())
    };
    let texts = ending_in(&["txt"]);
    if yolo_names.is_some() {
        return Ok(vec![yolo_files(folder, texts, yolo_names)?]);
    }
    let is_mask =
        |file: &&PathBuf| !files::has_ending(file, &["txt", "xml"]) && Picture::recognizes(file);
    let unusable = |error| Source { error: Some(error), ..Source::default() };
    let mut sources = vec![
        masks(folder, all.iter().filter(is_mask).cloned().collect()).unwrap_or_else(unusable),
        yolo_files(folder, texts, None).unwrap_or_else(unusable),
        voc_files(folder, ending_in(&["xml"])),
    ];
    let is_small =
        |file: &PathBuf| file.metadata().is_ok_and(|own| own.len() <= LARGEST_UNNAMED_TABLE);
    for file in ending_in(&["json", "csv", "tsv"]).into_iter().filter(is_small) {
        let Ok(text) = text_of(&file) else { continue };
        if coco::recognizes(&text) || class_table::recognizes(&text) {
            sources.push(table(&file, &text).unwrap_or_else(unusable));
        }
    }
    sources.retain(|source| !source.entries.is_empty() || source.error.is_some());
    Ok(sources)
}

fn masks(folder: &Path, files: Vec<PathBuf>) -> Result<Source> {
    let mut classes = Vec::new();
    if let Some(path) = nearest(folder, &colour_table::FILE_NAMES).filter(|_| !files.is_empty()) {
        let text = text_of(&path)?;
        // Other tools keep a plain list of labels under the same name.
        if text
            .lines()
            .take(3)
            .any(|line| colour_table::parse(line).is_ok_and(|own| !own.is_empty()))
        {
            classes = colour_table::parse(&text).map_err(|why| unusable(&path, &why))?;
        }
    }
    let entries = entries(folder, &files, |file| Ok(Annotation::Mask(file.to_owned())));
    Ok(Source {
        format: MASKS,
        entries,
        classes: Shared::new(TrueClasses::new(classes, Numbering::Model)),
        files,
        error: None,
    })
}

fn yolo_files(folder: &Path, files: Vec<PathBuf>, names: Option<&Path>) -> Result<Source> {
    let names = names
        .map(Path::to_owned)
        .or_else(|| nearest(folder, &YOLO_NAMES))
        .filter(|_| !files.is_empty());
    let labels = names.as_deref().map(Labels::load).transpose()?.unwrap_or_default();
    let has_keypoints = names
        .as_deref()
        .is_some_and(|path| text_of(path).is_ok_and(|text| text.contains("kpt_shape")));
    let mut list = ClassList::default();
    let entries = entries(folder, &files, |file| {
        boxes_in(file, |text| yolo::parse(text, has_keypoints, &mut list))
    });
    // A class that no object has is still one that a false alarm can be raised for.
    let used = list.classes.len();
    for class in 0..labels.count() {
        list.place_of(&class.to_string());
    }
    for (place, class) in list.classes.iter_mut().enumerate() {
        class.name = class.number.and_then(|number| labels.get(number)).map(str::to_owned);
        class.is_used = place < used;
    }
    let classes = Shared::new(TrueClasses::new(list.classes, Numbering::Model));
    Ok(Source {
        format: YOLO,
        entries,
        classes,
        files: files.into_iter().chain(names).collect(),
        error: None,
    })
}

fn voc_files(folder: &Path, files: Vec<PathBuf>) -> Source {
    let mut list = ClassList::default();
    let entries =
        entries(folder, &files, |file| boxes_in(file, |text| voc::parse(text, &mut list)));
    let classes = Shared::new(TrueClasses::new(list.classes, Numbering::Model));
    Source { format: "VOC's XML", entries, classes, files, error: None }
}

fn table(path: &Path, text: &str) -> Result<Source> {
    let (format, parsed) =
        if files::has_ending(path, &["json"]) || text.trim_start().starts_with('{') {
            ("COCO's JSON", coco::parse(text))
        } else {
            ("a table of classes", class_table::parse(text))
        };
    let Annotations { entries, classes, numbering } = parsed.map_err(|why| unusable(path, &why))?;
    let entry = |(name, annotation): (String, _)| Entry {
        path: name.replace('\\', "/").into(),
        file: None,
        annotation: Ok(annotation),
    };
    let classes = Shared::new(TrueClasses::new(classes, numbering));
    Ok(Source {
        format,
        entries: entries.into_iter().map(entry).collect(),
        classes,
        files: vec![path.to_owned()],
        error: None,
    })
}

fn entries(
    folder: &Path,
    files: &[PathBuf],
    mut read: impl FnMut(&Path) -> Result<Annotation>,
) -> Vec<Entry> {
    let entry = |file: &PathBuf| Entry {
        path: file.strip_prefix(folder).unwrap_or(file).to_owned(),
        file: Some(file.clone()),
        annotation: read(file),
    };
    files.iter().map(entry).collect()
}

fn boxes_in(
    file: &Path,
    parse: impl FnOnce(&str) -> Result<TrueBoxes, String>,
) -> Result<Annotation> {
    let boxes = parse(&text_of(file)?).map_err(|why| unusable(file, &why))?;
    Ok(Annotation::Boxes(Shared::new(boxes)))
}

/// The first file with one of these names, in a folder or in those just above it.
fn nearest(folder: &Path, names: &[&str]) -> Option<PathBuf> {
    let folder = files::without_detours(&std::path::absolute(folder).ok()?);
    let mut paths = folder
        .ancestors()
        .take(LEVELS_UP)
        .flat_map(|folder| names.iter().map(|name| folder.join(name)));
    paths.find(|path| path.is_file())
}

fn text_of(path: &Path) -> Result<String> {
    files::decoded(&files::read(path)?).ok_or_else(|| unusable(path, "it is not text"))
}

fn unusable(path: &Path, why: &str) -> Error {
    Error::new(
        ErrorKind::Format,
        format!("{} cannot be used as a truth: {why}.", path.display()),
        "Mend it, or give COCO's JSON, YOLO's text files, VOC's XML, masks, or a table of names \
         and classes.",
    )
}
