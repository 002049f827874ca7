//! Numbers as people read them.

use std::fmt::Display;
use std::time::Duration;

/// Groups digits, as in `3,145,728`.
pub fn grouped(number: usize) -> String {
    let digits = number.to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// Counts a noun, as in `1 picture`, `1,000 pictures` or `2 classes`.
pub fn counted(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with(['s', 'x']) => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", grouped(number))
}

/// Writes a size, as in `588 KiB`.
pub fn bytes(count: usize) -> String {
    let mut value = count as f64;
    let mut unit = "B";
    for larger in ["KiB", "MiB", "GiB"] {
        if value >= 1024.0 {
            value /= 1024.0;
            unit = larger;
        }
    }
    let decimals = usize::from(value < 100.0 && value.fract() != 0.0);
    format!("{value:.decimals$} {unit}")
}

/// Writes a time briefly, as in `0.23 ms`, `21 ms` or `1.5 s`.
pub fn duration(duration: Duration) -> String {
    match duration.as_secs_f64() * 1000.0 {
        ms if ms < 1.0 => format!("{ms:.2} ms"),
        ms if ms < 10.0 => format!("{ms:.1} ms"),
        ms if ms < 1000.0 => format!("{ms:.0} ms"),
        ms => format!("{:.1} s", ms / 1000.0),
    }
}

/// Writes a time to three digits or more, for comparing: `0.232 ms`, `21.4 ms` or `1500 ms`.
pub fn milliseconds(duration: Duration) -> String {
    let ms = duration.as_secs_f64() * 1000.0;
    let decimals = [1.0, 10.0, 100.0].iter().filter(|&&limit| ms < limit).count();
    format!("{ms:.decimals$} ms")
}

/// Writes a rate, as in `0.52`, `12.5` or `34,080`.
pub fn rate(rate: f64) -> String {
    match rate {
        ..10.0 => format!("{rate:.2}"),
        ..100.0 => format!("{rate:.1}"),
        _ => grouped(rate.round() as usize),
    }
}

/// Writes a tensor's value: a whole number in full, and any other to about four digits.
pub fn value(value: f64) -> String {
    match value.abs() {
        size if size < 1e9 && value.fract() == 0.0 => format!("{}", value + 0.0),
        size if !(1e-3..1e6).contains(&size) => format!("{value:.2e}"),
        size if size < 10.0 => format!("{value:.3}"),
        size if size < 100.0 => format!("{value:.2}"),
        _ => format!("{value:.1}"),
    }
}

/// Writes a value as [`value`] does, but a large one in whole, grouped digits.
pub fn magnitude(number: f32) -> String {
    if !(1e4..1e12).contains(&number.abs()) {
        return value(number.into());
    }
    let sign = if number < 0.0 { "-" } else { "" };
    format!("{sign}{}", grouped(number.abs().round() as usize))
}

/// Writes a difference of scores, with as many decimals as it takes to show its sign, up to six.
pub fn signed(difference: f64) -> String {
    let size = difference.abs();
    let decimals = if size == 0.0 { 3.0 } else { (-size.log10().floor()).clamp(3.0, 6.0) };
    let sign = if difference < 0.0 { "−" } else { "+" };
    format!("{sign}{size:.*}", decimals as usize)
}

/// Writes a constant as it would be typed, without the noise of floating point.
pub fn rounded(number: f64) -> String {
    let digits = if number.abs() < 1.0 { 1e6 } else { 1e3 };
    ((number * digits).round() / digits + 0.0).to_string()
}

/// Writes a share of 0…1 as a percentage. Only zero is shown as zero.
pub fn percent(share: f64) -> String {
    if share > 0.0 && share < 0.0005 { "<0.1%".into() } else { format!("{:.1}%", share * 100.0) }
}

/// Writes a confidence as thresholds are written, so that it never looks like an area. Only 0 and
/// 1 are shown as those.
pub fn confidence(score: f32) -> String {
    match score {
        _ if score > 0.0 && score < 0.0005 => "<0.001".into(),
        _ if (0.9995..1.0).contains(&score) => ">0.999".into(),
        _ if (0.0005..0.01).contains(&score) || (0.99..1.0).contains(&score) => {
            format!("{score:.3}")
        }
        _ => format!("{score:.2}"),
    }
}

/// Writes an error to two digits with no exponent: `1.1`, `0.00042` or `under 0.000001`.
pub fn error_size(size: f64) -> String {
    match size {
        0.0 => "0".into(),
        _ if !size.is_finite() => "infinite".into(),
        ..1e-6 => "under 0.000001".into(),
        _ => format!("{size:.*}", (1.0 - size.log10().floor()).max(0.0) as usize),
    }
}

pub fn joined(items: impl IntoIterator<Item: Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// Lists items as a sentence does: `a`, `a and b`, or `a, b and c`.
pub fn listed(items: &[impl Display]) -> String {
    match items {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", joined(most, ", ")),
        _ => joined(items, ""),
    }
}

/// Puts a text on one line, and cuts it off after `length` characters.
pub fn shortened(text: &str, length: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(length) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// Keeps `length` characters from a text's two ends, with an ellipsis between them.
pub fn elided(text: &str, length: usize) -> String {
    let left_out = text.chars().count().saturating_sub(length);
    let mark = (left_out > 0).then_some('…');
    text.chars()
        .take(length / 2)
        .chain(mark)
        .chain(text.chars().skip(length / 2 + left_out))
        .collect()
}

/// Quotes a cell that starts like a formula, because a spreadsheet would run it.
pub fn as_cell(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{text}")
    } else {
        text.to_owned()
    }
}

/// Quotes a text so that a shell takes it as one word.
pub fn shell_word(text: &str) -> String {
    let is_plain =
        |character: char| character.is_ascii_alphanumeric() || "-_./=:,+".contains(character);
    if !text.is_empty() && text.chars().all(is_plain) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// Lowers a sentence's first letter, so that the sentence can follow a colon.
pub fn uncapitalized(sentence: &str) -> String {
    let Some((first, rest)) = sentence.split_at_checked(1) else { return sentence.to_owned() };
    // A name such as DETR or PaddleDetection keeps its capital.
    let is_name = rest.chars().take_while(|&character| character != ' ').any(char::is_uppercase);
    if is_name { sentence.to_owned() } else { first.to_lowercase() + rest }
}

/// Writes a code such as `label-count` as `Label count`.
pub fn sentence_case(code: &str) -> String {
    let words = code.replace('-', " ");
    words.split_at_checked(1).map_or(words.clone(), |(first, rest)| first.to_uppercase() + rest)
}

/// Writes a shape, as in `1×3×224×224`.
pub fn shape(axes: &[impl Display]) -> String {
    if axes.is_empty() { "scalar".into() } else { joined(axes, "×") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_naturally() {
        assert_eq!([0, 999, 1000, 5_953_536].map(grouped), ["0", "999", "1,000", "5,953,536"]);
        assert_eq!([counted(1, "class"), counted(2, "class")], ["1 class", "2 classes"]);
        assert_eq!(
            [8, 4000, 602_112, 12 << 20].map(bytes),
            ["8 B", "3.9 KiB", "588 KiB", "12 MiB"]
        );
        assert_eq!(
            [255.0, -0.0, -2.117_904, 123.68, 0.000_012, f64::NAN, f64::INFINITY].map(value),
            ["255", "0", "-2.118", "123.7", "1.20e-5", "NaN", "inf"]
        );
        assert_eq!(
            [0.0, 0.0001, 0.004, 0.899, 0.996, 0.9999, 1.0].map(confidence),
            ["0.00", "<0.001", "0.004", "0.90", "0.996", ">0.999", "1.00"]
        );
        assert_eq!(
            [0.0, 1e-9, 0.000_423, 1.13, 250.4].map(error_size),
            ["0", "under 0.000001", "0.00042", "1.1", "250"]
        );
        assert_eq!([0.0, 0.0001, 0.553].map(percent), ["0.0%", "<0.1%", "55.3%"]);
    }

    #[test]
    fn a_long_name_keeps_both_its_ends() {
        assert_eq!(
            [5, 12].map(|length| elided("猫/Identity:0", length)),
            ["猫/…y:0", "猫/Identity:0"]
        );
    }
}
