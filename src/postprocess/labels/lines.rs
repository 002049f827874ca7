//! Labels as lines of text: a plain or numbered list, a table, or all on one line.

use std::collections::BTreeSet;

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

    let in_order = |names: Vec<String>| names.into_iter().enumerate().collect();
    if !text.contains('\n') {
        let delimiter = if text.contains(';') { b';' } else { b',' };
        return Ok(in_order(rows(text, delimiter).concat()));
    }
    let table =
        [b';', b'\t', b','].into_iter().find_map(|delimiter| below_titles(&rows(text, delimiter)));
    // A blank line in a plain list keeps its number, so that the classes after it keep theirs.
    let plain = || in_order(text.lines().map(unquoted).collect());
    table.unwrap_or_else(|| {
        Ok(numbered_lines(text).or_else(|| glued_lines(text)).unwrap_or_else(plain))
    })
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

/// The table that starts at the first numbered row, whatever titles or notes stand above its
/// heading.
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
    let mut lines = text.lines().filter(|line| !line.trim().is_empty()).peekable();
    lines.next_if(|first| {
        first.split([',', ';', '\t', ' ']).any(is_heading) && numbered_line(first).is_none()
    });
    let numbered: Numbered = lines.map(numbered_line).collect::<Option<_>>()?;
    let numbers: Vec<_> = numbered.iter().map(|(number, _)| *number).collect();
    (are_class_numbers(&numbers) && names_stand_alone(&numbered)).then_some(numbered)
}

fn numbered_line(line: &str) -> Option<(usize, String)> {
    let line = line.trim();
    let (number, rest) = line.split_at(line.find(|character: char| !character.is_ascii_digit())?);
    let name = match rest.strip_prefix('.') {
        // The point in `1.5 m` is part of the name.
        Some(after) if after.starts_with(|next: char| next.is_ascii_digit()) => return None,
        Some(after) => after.trim_start_matches(')'),
        None => {
            let marked = rest.trim_start().strip_prefix([':', ')', ',', ';', '=']);
            marked.or(rest.strip_prefix(char::is_whitespace))?
        }
    };
    let name = unquoted(name);
    (!name.is_empty()).then_some((number.parse().ok()?, name))
}

/// `0person`, `1bicycle`: with nothing after it, a number counts only if none is left out.
fn glued_lines(text: &str) -> Option<Numbered> {
    let first = usize::from(text.starts_with('1'));
    let split = |(number, line): (usize, &str)| {
        let name = line.trim().strip_prefix(&number.to_string())?;
        let word = name.split(|character: char| !character.is_alphabetic()).next()?;
        let is_name = !word.is_empty() && !matches!(word, "st" | "nd" | "rd" | "th");
        is_name.then(|| (number, name.to_owned()))
    };
    let numbered: Numbered = (first..).zip(text.lines()).map(split).collect::<Option<_>>()?;
    let has_words = numbered.iter().any(|(_, name)| name.chars().count() > 2);
    (has_words && names_stand_alone(&numbered)).then_some(numbered)
}

/// Whether the names still differ without their numbers, which `1 star` and `2 stars` do not.
fn names_stand_alone(numbered: &Numbered) -> bool {
    let stems: BTreeSet<_> = numbered.iter().map(|(_, name)| name.trim_end_matches('s')).collect();
    stems.len() >= 10 || 2 * stems.len() > numbered.len()
}

/// They start at 0 or 1 and have few gaps, which `1 euro, 5 euro, 50 euro` do not.
fn are_class_numbers(numbers: &[usize]) -> bool {
    let distinct: BTreeSet<_> = numbers.iter().collect();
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
