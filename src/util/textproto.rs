//! Protocol Buffers' text format, in which TensorFlow, Triton and DeepStream keep their settings.

use std::iter::Peekable;
use std::str::Chars;

use serde_json::{Map, Value};

const MAX_DEPTH: usize = 32;

/// Whether a text has a line that opens a message, as `item {` and `output [` do.
pub fn recognizes(text: &str) -> bool {
    text.lines().any(|line| {
        let Some((name, rest)) = line.split_once(['{', '[']) else { return false };
        let name = name.trim();
        let rest = rest.trim();
        let is_name = !name.is_empty() && name.chars().all(is_in_word);
        is_name && (rest.is_empty() || rest.starts_with(['{', '#']) || rest.contains(':'))
    })
}

/// Reads a message with no schema. Every scalar becomes a string, and a repeated field a list.
pub fn parse(text: &str) -> Result<Value, String> {
    let mut reader = Reader { rest: text.chars().peekable(), line: 1 };
    reader.message(None, 0).map_err(|why| format!("line {}: {why}", reader.line))
}

/// The values of a field that may be repeated, and so may be absent, single or a list.
pub fn repeated(field: &Value) -> &[Value] {
    match field {
        Value::Null => &[],
        Value::Array(values) => values,
        single => std::slice::from_ref(single),
    }
}

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_.+-".contains(character)
}

struct Reader<'a> {
    rest: Peekable<Chars<'a>>,
    line: usize,
}

impl Reader<'_> {
    /// Skips spaces, comments and separators, and returns the character after them.
    fn peek(&mut self) -> Option<char> {
        loop {
            match *self.rest.peek()? {
                '#' => while self.rest.next_if(|&next| next != '\n').is_some() {},
                next if next.is_whitespace() || ",;".contains(next) => {
                    self.line += usize::from(next == '\n');
                    self.rest.next();
                }
                next => return Some(next),
            }
        }
    }

    fn skip(&mut self, wanted: char) -> bool {
        self.peek() == Some(wanted) && self.rest.next().is_some()
    }

    fn word(&mut self) -> Result<String, String> {
        let first = self.peek().ok_or("the file ends inside a block")?;
        let word: String =
            std::iter::from_fn(|| self.rest.next_if(|&next| is_in_word(next))).collect();
        if word.is_empty() { Err(format!("{first} is out of place")) } else { Ok(word) }
    }

    fn message(&mut self, end: Option<char>, depth: usize) -> Result<Value, String> {
        let mut fields = Map::new();
        while self.peek() != end {
            let field = fields.entry(self.word()?).or_insert(Value::Null);
            self.skip(':');
            match (&mut *field, self.value(depth + 1)?) {
                (Value::Null, value) => *field = value,
                (Value::Array(earlier), value) => earlier.extend_from_slice(repeated(&value)),
                (first, value) => *field = [&[first.take()], repeated(&value)].concat().into(),
            }
        }
        self.rest.next();
        Ok(fields.into())
    }

    fn value(&mut self, depth: usize) -> Result<Value, String> {
        if depth > MAX_DEPTH {
            Err("its blocks are nested too deeply".into())
        } else if self.skip('{') {
            self.message(Some('}'), depth)
        } else if self.skip('<') {
            self.message(Some('>'), depth)
        } else if self.skip('[') {
            let mut values = Vec::new();
            while !self.skip(']') {
                values.push(self.value(depth + 1)?);
            }
            Ok(values.into())
        } else if let Some(quote) = self.rest.next_if(|next| matches!(next, '"' | '\'')) {
            self.string(quote).map(Value::String)
        } else {
            self.word().map(Value::String)
        }
    }

    /// Protocol Buffers writes what is not ASCII as the octal codes of its bytes.
    fn string(&mut self, quote: char) -> Result<String, String> {
        let mut bytes = Vec::new();
        loop {
            let character = match self.rest.next() {
                None | Some('\n') => return Err("a quotation is not closed".into()),
                Some(next) if next == quote => return Ok(String::from_utf8_lossy(&bytes).into()),
                Some('\\') => {
                    if let Some(byte) = self.escaped_byte() {
                        bytes.push(byte);
                        continue;
                    }
                    match self.rest.next() {
                        Some('n') => '\n',
                        Some('t') => '\t',
                        other => other.unwrap_or('\\'),
                    }
                }
                Some(next) => next,
            };
            bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
        }
    }

    fn escaped_byte(&mut self) -> Option<u8> {
        let (radix, length) = if self.rest.next_if_eq(&'x').is_some() { (16, 2) } else { (8, 3) };
        let digits = std::iter::from_fn(|| self.rest.next_if(|next| next.is_digit(radix)));
        u8::from_str_radix(&digits.take(length).collect::<String>(), radix).ok()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn blocks_lists_repeats_and_escapes_are_read() {
        let text = r#"
            name: "a # b"  # a comment
            item { id: 1, name: 'caf\303\251' }
            item: < id: -2.5e3; name: "it\'s \x41" >
            output [ { dims: [1, 3] }, {} ]"#;
        let expected = json!({
            "name": "a # b",
            "item": [{"id": "1", "name": "café"}, {"id": "-2.5e3", "name": "it's A"}],
            "output": [{"dims": ["1", "3"]}, {}],
        });
        assert!(recognizes(text));
        assert_eq!(parse(text), Ok(expected));
    }

    #[test]
    fn a_fault_is_given_with_its_line() {
        assert_eq!(parse("a {\n b: 1"), Err("line 2: the file ends inside a block".into()));
        assert_eq!(parse("a: 1\n\n}"), Err("line 3: } is out of place".into()));
        assert!(parse(&"a {".repeat(10_000)).unwrap_err().contains("too deeply"));
    }
}
