//! A table of pictures' names and their classes.

use std::collections::HashMap;

use super::{Annotations, ClassList};
use crate::postprocess::Annotation;
use crate::postprocess::truth::Numbering;

/// The headings of the two columns, the likeliest first.
const NAME_HEADINGS: [&str; 10] = [
    "path",
    "filepath",
    "filename",
    "file",
    "image",
    "imagename",
    "picture",
    "imageid",
    "name",
    "id",
];
const CLASS_HEADINGS: [&str; 9] = [
    "classname",
    "labelname",
    "label",
    "class",
    "category",
    "truth",
    "target",
    "classid",
    "labels",
];
const BOX_HEADINGS: [&str; 4] = ["xmin", "x1", "bbox", "xcenter"];

/// Whether a table's second row names a picture beside something else, as no list of labels does.
pub fn recognizes(text: &str) -> bool {
    let mut cells = text.lines().take(2).flat_map(|line| line.split([',', ';', '\t', ' ']));
    cells.any(is_picture_name) && parse(text).is_ok()
}

pub fn parse(text: &str) -> Result<Annotations, String> {
    let rows = rows(text)?;
    let (_, first) = rows.first().ok_or("it is empty")?;
    let plain =
        Vec::from_iter(first.iter().map(|cell| cell.to_lowercase().replace([' ', '_', '-'], "")));
    let column = |headings: &[&str]| {
        headings.iter().find_map(|heading| plain.iter().position(|own| own == heading))
    };
    if column(&BOX_HEADINGS).is_some() {
        return Err(
            "line 1: it has boxes, which must be COCO's JSON, YOLO's text files or VOC's XML"
                .into(),
        );
    }
    let headed = column(&NAME_HEADINGS)
        .zip(column(&CLASS_HEADINGS))
        .filter(|_| !first.iter().any(|cell| is_picture_name(cell)));
    let (name_column, class_column, body) = match (headed, &first[..]) {
        (Some((name, class)), _) => (name, class, &rows[1..]),
        (None, [_, _]) => {
            let names_a_picture =
                |row: &(usize, Vec<String>)| row.1.iter().position(|cell| is_picture_name(cell));
            let name = rows.iter().take(2).find_map(names_a_picture).unwrap_or(0).min(1);
            let has_heading = names_a_picture(&rows[0]).is_none()
                && rows.get(1).and_then(names_a_picture).is_some();
            (name, 1 - name, &rows[usize::from(has_heading)..])
        }
        (None, _) => {
            return Err("line 1: it needs two columns, or headings such as file and class".into());
        }
    };

    let mut classes = ClassList::default();
    let mut seen = HashMap::new();
    let mut entries = Vec::new();
    for (line, row) in body {
        let cell = |column: usize, what: &str| {
            row.get(column)
                .filter(|cell| !cell.is_empty())
                .ok_or_else(|| format!("line {line}: it has no {what}"))
        };
        let name = cell(name_column, "picture's name")?;
        let class = classes.place_of(cell(class_column, "class")?);
        match seen.insert(name, (class, line)) {
            None => entries.push((name.clone(), Annotation::Class(class))),
            Some((earlier, _)) if earlier == class => {}
            Some((_, earlier)) => {
                return Err(format!("line {line}: {name} has another class on line {earlier}"));
            }
        }
    }
    Ok(Annotations { entries, classes: classes.classes, numbering: Numbering::Model })
}

/// The rows that are not blank, each with its line. The first line says what separates the cells.
fn rows(text: &str) -> Result<Vec<(usize, Vec<String>)>, String> {
    let first = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let delimiter = [b'\t', b';', b',']
        .into_iter()
        .find(|&own| first.as_bytes().contains(&own))
        .unwrap_or(b' ');
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
    // The reader counts lines by their line feeds, and would count a return before one as a row.
    let text = text.replace("\r\n", "\n");
    let mut rows = Vec::new();
    for record in builder.from_reader(text.as_bytes()).records() {
        let record = record.map_err(|error| error.to_string())?;
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let blank_lines =
            text.as_bytes()[start..].iter().take_while(|&&byte| byte == b'\n').count();
        let line = record.position().map_or(0, |position| position.line() as usize) + blank_lines;
        let mut cells = Vec::from_iter(record.iter().map(str::to_owned));
        if delimiter == b' ' {
            let rest = cells.split_off(1.min(cells.len())).join(" ");
            cells.push(rest.trim().to_owned());
        }
        if cells.iter().any(|cell| !cell.is_empty()) {
            rows.push((line, cells));
        }
    }
    Ok(rows)
}

fn is_picture_name(cell: &str) -> bool {
    image::ImageFormat::from_path(cell.trim_matches(['"', '\r'])).is_ok()
}
