//! A prediction as typed rows, and those rows as JSON, for a terminal and for the clipboard.

use serde_json::Value;

use super::Labels;
use super::colours::Colour;
use super::skeleton::Keypoint;
use crate::util::text;

#[derive(Debug)]
pub enum Table {
    /// A row for each class or object, the most important first.
    List {
        /// The key that holds the rows in JSON.
        key: &'static str,
        /// What one row is, such as `Box`.
        noun: &'static str,
        /// The keys of each row's cells.
        columns: Vec<&'static str>,
        rows: Vec<Row>,
        /// What to say if there are no rows.
        if_empty: String,
    },
    /// A few facts about a result that has no parts to list.
    Facts { key: &'static str, facts: Vec<(&'static str, Cell)>, sentence: String },
}

#[derive(Debug)]
pub struct Row {
    pub cells: Vec<Cell>,
    pub swatch: Swatch,
    /// More about the row, for where there is room.
    pub detail: String,
}

/// The colour that a row has in the scene.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Swatch {
    /// It is left clear, or is not drawn.
    Clear,
    Solid(Colour),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// The model's own class number.
    Class(usize),
    Label(Option<String>),
    /// A probability.
    Score(f32),
    /// A part of the picture, from 0 to 1.
    Share(f64),
    /// Left, top, right and bottom, in the upright picture's pixels.
    Corners([f32; 4]),
    /// The corners of a polygon, in the upright picture's pixels.
    Polygon(Vec<[f32; 2]>),
    Keypoints(Vec<Keypoint>),
    Number(f32),
    Count(usize),
    Word(String),
}

impl Cell {
    pub fn label(labels: &Labels, class: usize) -> Self {
        Self::Label(labels.get(class).map(str::to_owned))
    }

    fn to_json(&self) -> Value {
        match self {
            Self::Class(number) | Self::Count(number) => (*number).into(),
            Self::Label(label) => label.clone().into(),
            Self::Score(number) | Self::Number(number) => json_number(*number),
            Self::Share(share) => (*share).into(),
            Self::Corners(corners) => corners.map(json_number).into_iter().collect(),
            Self::Polygon(corners) => {
                corners.iter().map(|corner| Value::from(corner.map(json_number))).collect()
            }
            Self::Keypoints(points) => points.iter().map(|point| point.to_json()).collect(),
            Self::Word(word) => word.clone().into(),
        }
    }

    /// The text for a person to read.
    pub fn to_text(&self) -> String {
        match self {
            Self::Class(number) | Self::Count(number) => number.to_string(),
            Self::Label(label) => label.clone().unwrap_or_default(),
            Self::Score(score) => text::percent((*score).into()),
            Self::Share(share) => text::percent(*share),
            Self::Corners(corners) => text::joined(corners.map(f32::round), ", "),
            Self::Polygon(corners) => {
                let pair = |[x, y]: &[f32; 2]| format!("({}, {})", x.round(), y.round());
                text::joined(corners.iter().map(pair), " ")
            }
            Self::Keypoints(points) => text::counted(points.len(), "keypoint"),
            Self::Number(number) => text::value((*number).into()),
            Self::Word(word) => word.clone(),
        }
    }

    /// The text for a spreadsheet, with tabs between the numbers of one cell.
    fn to_tabbed(&self) -> String {
        match self {
            Self::Class(_) | Self::Count(_) => self.to_text(),
            Self::Label(_) | Self::Word(_) => {
                text::as_cell(&text::shortened(&self.to_text(), usize::MAX))
            }
            Self::Score(score) => format!("{score:.4}"),
            Self::Share(share) => format!("{share:.4}"),
            Self::Corners(corners) => text::joined(corners.map(f32::round), "\t"),
            Self::Polygon(_) | Self::Keypoints(_) => self.to_json().to_string(),
            Self::Number(number) => number.to_string(),
        }
    }

    fn as_fraction(&self) -> Option<f64> {
        match *self {
            Self::Score(score) => Some(score.into()),
            Self::Share(share) => Some(share),
            _ => None,
        }
    }
}

impl Row {
    pub fn class(&self) -> Option<usize> {
        self.cells.iter().find_map(|cell| match cell {
            Cell::Class(class) => Some(*class),
            _ => None,
        })
    }

    pub fn label(&self) -> Option<&str> {
        self.cells.iter().find_map(|cell| match cell {
            Cell::Label(label) => label.as_deref(),
            _ => None,
        })
    }

    /// The label, or else `class 7`.
    pub fn name(&self) -> String {
        let unlabelled = || self.class().map(|class| format!("class {class}"));
        self.label().map(str::to_owned).or_else(unlabelled).unwrap_or_default()
    }

    /// The score or the share, which is what the rows are ranked by.
    pub fn fraction(&self) -> Option<f64> {
        self.cells.iter().find_map(Cell::as_fraction)
    }

    /// What the fraction measures, and the fraction as the window writes it.
    pub fn measure(&self) -> Option<(&'static str, String)> {
        self.cells.iter().find_map(|cell| match *cell {
            Cell::Score(score) => Some(("Confidence", text::confidence(score))),
            Cell::Share(share) => Some(("Area", text::percent(share))),
            _ => None,
        })
    }

    /// The cells as a person reads them, with the score or share first.
    pub fn to_text(&self) -> Vec<String> {
        let mut texts: Vec<_> = self.cells.iter().map(Cell::to_text).collect();
        if let Some(ranked_by) = self.cells.iter().position(|cell| cell.as_fraction().is_some()) {
            let fraction = texts.remove(ranked_by);
            texts.insert(0, format!("{fraction:>6}"));
        }
        texts
    }
}

impl Table {
    pub fn rows(&self) -> &[Row] {
        match self {
            Self::List { rows, .. } => rows,
            Self::Facts { .. } => &[],
        }
    }

    /// The highest score or share of a row that is drawn, or is of a class that was `found`.
    pub fn highest_fraction(&self, found: &[usize]) -> Option<f64> {
        let Self::List { rows, .. } = self else { return None };
        let counts = |row: &&Row| {
            row.swatch != Swatch::Clear || row.class().is_some_and(|class| found.contains(&class))
        };
        Some(rows.iter().filter(counts).filter_map(Row::fraction).fold(0.0, f64::max))
    }

    /// What to say in place of rows, if there are none.
    pub fn sentence(&self) -> Option<&str> {
        match self {
            Self::List { rows, if_empty, .. } => rows.is_empty().then_some(if_empty),
            Self::Facts { sentence, .. } => Some(sentence),
        }
    }

    /// The key and the value that it has in a line of `run --json`.
    pub fn to_json(&self) -> (&'static str, Value) {
        match self {
            Self::List { key, columns, rows, .. } => {
                let object = |row: &Row| -> Value {
                    columns.iter().copied().zip(row.cells.iter().map(Cell::to_json)).collect()
                };
                (key, rows.iter().map(object).collect())
            }
            Self::Facts { key, facts, .. } => {
                (key, facts.iter().map(|(name, cell)| (*name, cell.to_json())).collect())
            }
        }
    }

    /// With a heading, and tabs between the columns, to paste into a message or a spreadsheet.
    pub fn to_tabbed(&self) -> String {
        let (columns, lines): (Vec<&str>, Vec<Vec<&Cell>>) = match self {
            Self::List { columns, rows, .. } => {
                (columns.clone(), rows.iter().map(|row| row.cells.iter().collect()).collect())
            }
            Self::Facts { facts, .. } => {
                let (names, cells) = facts.iter().map(|(name, cell)| (*name, cell)).unzip();
                (names, vec![cells])
            }
        };
        let heading_of =
            |column| if column == CORNERS { "left\ttop\tright\tbottom" } else { column };
        let mut text = text::joined(columns.into_iter().map(heading_of), "\t") + "\n";
        for cells in lines {
            text += &text::joined(cells.into_iter().map(Cell::to_tabbed), "\t");
            text += "\n";
        }
        text
    }
}

/// The key of a column of [`Cell::Corners`].
pub const CORNERS: &str = "xyxy";

/// A float32 with no more digits than it has, and `null` if it is not finite.
pub fn json_number(value: f32) -> Value {
    value.to_string().parse::<f64>().ok().into()
}
