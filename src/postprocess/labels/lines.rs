//! Labels as lines of text: a plain or numbered list, a table, or all on one line.

use super::Numbered;

const MOST_TITLE_ROWS: usize = 8;
/// The headings that a column of names may have, the likeliest first.
const NAME_HEADINGS: [&str; 9] = [
    "displayname",
    "name",
    "label",
    "classname",
    "labelname",
    "class",
    "labels",
    "names",
    "classes",
];
const NUMBER_HEADINGS: [&str; 7] =
    ["id", "index", "idx", "classid", "classindex", "labelid", "number"];

pub fn parse(text: &str) -> Result<Numbered, String> {
    // Excel names its delimiter on a first line.
    let text = text
        .strip_prefix("sep=")
        .and_then(|rest| rest.split_once('\n'))
        .map_or(text, |(_, rest)| rest);
    if text.lines().any(|line| line.trim_end().ends_with(" {")) {
        return Err("it is made of nested blocks, as a TensorFlow label map is".into());
    }
    let in_order = |names: Vec<String>| names.into_iter().enumerate().collect();
    if !text.contains('\n') {
        let delimiter = if text.contains(';') { b';' } else { b',' };
        return Ok(in_order(rows(text, delimiter).concat()));
    }
    let table =
        [b';', b'\t', b','].into_iter().find_map(|delimiter| below_titles(&rows(text, delimiter)));
    // A blank line in a plain list keeps its number, so that the classes after it keep theirs.
    let plain = || in_order(text.lines().map(unquoted).collect());
    table.unwrap_or_else(|| Ok(numbered_lines(text).unwrap_or_else(plain)))
}

fn rows(text: &str, delimiter: u8) -> Vec<Vec<String>> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let rows = reader
        .records()
        .flatten()
        .map(|record| record.iter().map(|cell| cell.trim().to_owned()).collect::<Vec<_>>());
    rows.filter(|row| row.iter().any(|cell| !cell.is_empty()) && !row[0].starts_with("```"))
        .collect()
}

/// The table that starts at the first numbered row, whatever titles or notes stand above its heading.
fn below_titles(rows: &[Vec<String>]) -> Option<Result<Numbered, String>> {
    let first_numbered = rows
        .iter()
        .take(MOST_TITLE_ROWS)
        .position(|row| row.len() > 1 && number(&row[0]).is_some_and(|number| number <= 1));
    let starts = first_numbered
        .into_iter()
        .flat_map(|row| [row.saturating_sub(1), row])
        .filter(|&start| rows.len() > 2 * start);
    starts.chain([0]).find_map(|start| table(&rows[start..]))
}

/// A spreadsheet may write 7 as `7.0`.
fn number(cell: &str) -> Option<usize> {
    cell.strip_suffix(".0").unwrap_or(cell).parse().ok()
}

/// `None` unless a heading or a column of class numbers shows that the rows are a table.
fn table(rows: &[Vec<String>]) -> Option<Result<Numbered, String>> {
    let (first, rest) = rows.split_first()?;
    if first.len() < 2 || rows.iter().any(|row| row.len() != first.len()) {
        return None;
    }
    let headed = |headings: &[&str]| {
        headings
            .iter()
            .find_map(|heading| first.iter().position(|cell| plain_word(cell) == *heading))
    };
    let is_number = |cell: &String| number(cell).is_some();
    let counts = |rows: &[Vec<String>], column: usize| {
        rows.iter()
            .map(|row| number(&row[column]))
            .collect::<Option<Vec<_>>>()
            .is_some_and(|numbers| are_class_numbers(&numbers))
    };
    let counted = (0..first.len())
        .find(|&column| counts(rows, column) || !is_number(&first[column]) && counts(rest, column));
    let (numbers, names) = match (headed(&NUMBER_HEADINGS), headed(&NAME_HEADINGS)) {
        _ if counted.is_some_and(|column| is_number(&first[column])) => (counted, None),
        (None, None) => (Some(counted?), None),
        (None, names) => (counted.filter(|&column| column == 0), names),
        both => both,
    };
    let body = if numbers.is_some_and(|column| is_number(&first[column])) { rows } else { rest };
    let holds_names = |column: &usize| {
        Some(*column) != numbers
            && body.iter().any(|row| {
                !row[*column].is_empty() && !is_number(&row[*column]) && !is_synset(&row[*column])
            })
    };
    let names = names
        .filter(holds_names)
        .or((0..first.len()).find(holds_names))
        .or((0..first.len()).find(|column| Some(*column) != numbers))?;
    let labelled = |(position, row): (usize, &Vec<String>)| {
        let class = numbers.map_or(Ok(position), |column| {
            number(&row[column]).ok_or_else(|| format!("\"{}\" is no class number", row[column]))
        });
        Ok((class?, row[names].clone()))
    };
    Some(body.iter().enumerate().map(labelled).collect())
}

/// `0 cat`, `0: cat`, `1. cat`, `0,cat`
fn numbered_lines(text: &str) -> Option<Numbered> {
    let separates = |character: char| character.is_whitespace() || ":.),;=".contains(character);
    let split = |line: &str| {
        let (number, rest) = line.trim().split_once(separates)?;
        Some((number.parse().ok()?, unquoted(rest.trim_start_matches(separates))))
            .filter(|(_, name)| !name.is_empty())
    };
    let mut lines = text.lines().filter(|line| !line.trim().is_empty()).peekable();
    lines.next_if(|first| {
        first.split([',', ';', '\t', ' ']).any(is_heading) && split(first).is_none()
    });
    let numbered: Numbered = lines.map(split).collect::<Option<_>>()?;
    are_class_numbers(&numbered.iter().map(|(number, _)| *number).collect::<Vec<_>>())
        .then_some(numbered)
}

/// They start at 0 or 1 and have few gaps, which `1 euro, 5 euro, 50 euro` do not.
fn are_class_numbers(numbers: &[usize]) -> bool {
    let distinct: std::collections::BTreeSet<_> = numbers.iter().collect();
    distinct.first().is_some_and(|least| **least <= 1)
        && distinct.last().is_some_and(|most| **most <= 2 * numbers.len())
        && 2 * distinct.len() > numbers.len()
}

/// Removes the quotes that a spreadsheet or a line of Python puts around a name.
fn unquoted(line: &str) -> String {
    let line = line.trim();
    let bare = line.trim_end_matches(',');
    let inside = |quote| bare.strip_prefix(quote)?.strip_suffix(quote);
    inside('"')
        .map(|name| name.replace("\"\"", "\""))
        .unwrap_or_else(|| inside('\'').unwrap_or(line).to_owned())
}

fn plain_word(cell: &str) -> String {
    cell.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase()
}

pub fn is_heading(cell: &str) -> bool {
    NAME_HEADINGS.contains(&plain_word(cell).as_str())
}

fn is_synset(word: &str) -> bool {
    word.len() == 9
        && word
            .strip_prefix('n')
            .is_some_and(|digits| digits.bytes().all(|digit| digit.is_ascii_digit()))
}

/// `n01440764 tench` is `tench`.
pub fn without_synset(name: &str) -> &str {
    match name.split_once([' ', '\t', ',', ';', ':']) {
        Some((first, rest)) if is_synset(first) => rest.trim_matches([' ', '\t', '"']),
        _ => name,
    }
}
