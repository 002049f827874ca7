//! Names, labels and paths as text in each language, whatever is in them.

use std::fmt::Write;

pub use crate::util::text::shell_word as shell;

/// A JSON string is a Python string too.
pub fn python(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Escapes are octal, because a hexadecimal one would swallow the digits after it. `?` is escaped
/// because `??` starts a trigraph.
pub fn cpp(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' | '?' => quoted.extend(['\\', character]),
            _ if character.is_ascii_control() => {
                _ = write!(quoted, "\\{:03o}", u32::from(character))
            }
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

/// A value in a GLib key file.
pub fn key_file(text: &str) -> String {
    let escaped =
        text.replace('\\', r"\\").replace('\n', r"\n").replace('\r', r"\r").replace('\t', r"\t");
    escaped.strip_prefix(' ').map_or(escaped.clone(), |rest| format!(r"\s{rest}"))
}

/// Text for a comment that ends with its line. A backslash would carry a C++ comment on.
pub fn comment(text: &str) -> String {
    text.replace(|character: char| character.is_control() || character == '\\', " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_quotes() {
        let text = "a\"b'\\\n1??/$(c)";
        assert_eq!(python(text), r#""a\"b'\\\n1??/$(c)""#);
        assert_eq!(cpp(text), r#""a\"b'\\\0121\?\?/$(c)""#);
        assert_eq!(shell(text), "'a\"b'\\''\\\n1??/$(c)'");
        assert_eq!(key_file(text), r#"a"b'\\\n1??/$(c)"#);
    }
}
