//! Source text, with comments faint and strings and keywords in colour.

use egui::text::LayoutJob;
use egui::{Align, Label, Layout, ScrollArea, Sides, TextFormat, TextStyle, Ui};

use crate::ui::icons;
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::{card, icon_button};

const KEYWORDS: [&str; 26] = [
    "and",
    "as",
    "auto",
    "catch",
    "class",
    "const",
    "constexpr",
    "continue",
    "def",
    "elif",
    "else",
    "for",
    "from",
    "if",
    "import",
    "in",
    "not",
    "or",
    "raise",
    "return",
    "static",
    "struct",
    "throw",
    "try",
    "using",
    "while",
];
const DOCSTRING: &str = r#"""""#;

/// Takes all the space that is left.
pub fn show(ui: &mut Ui, source: &str) {
    card(ui).fill(palette(ui).backdrop).show(ui, |ui| {
        ScrollArea::both().id_salt(source.lines().next()).auto_shrink(false).show(ui, |ui| {
            ui.add(Label::new(highlighted(ui, source)).extend().selectable(true));
        });
    });
}

/// One line, to be copied.
pub fn snippet(ui: &mut Ui, language: &str, source: &str) {
    card(ui).fill(palette(ui).backdrop).inner_margin(GAP).show(ui, |ui| {
        ui.with_layout(Layout::top_down(Align::Min), |ui| {
            let copy = |ui: &mut Ui| {
                icon_button(ui, icons::COPY, &format!("Copy the {language} line")).clicked()
            };
            if Sides::new().show(ui, |ui| ui.label(theme::note(language)), copy).1 {
                ui.ctx().copy_text(source.to_owned());
            }
            ui.add(Label::new(highlighted(ui, source)).wrap().selectable(true));
        });
    });
}

fn highlighted(ui: &Ui, source: &str) -> LayoutJob {
    let palette = palette(ui);
    let font = TextStyle::Monospace.resolve(ui.style());
    let mut job = LayoutJob::default();
    let mut rest = source;
    while let Some(first) = rest.chars().next() {
        let until = |is_end: &dyn Fn(char) -> bool| rest.find(is_end).unwrap_or(rest.len());
        let is_word = |character: char| character.is_alphanumeric() || character == '_';
        let (length, colour) = match first {
            // In Python, which starts with a docstring, two slashes divide.
            _ if rest.starts_with("# ")
                || rest.starts_with("//") && !source.starts_with(DOCSTRING) =>
            {
                (until(&|character| character == '\n'), palette.weak)
            }
            '"' if rest.starts_with(DOCSTRING) => {
                (rest[3..].find(DOCSTRING).map_or(rest.len(), |end| end + 6), palette.weak)
            }
            '"' => (string_length(rest), palette.good),
            _ if is_word(first) => {
                let length = until(&|character| !is_word(character));
                let is_keyword = KEYWORDS.contains(&&rest[..length]);
                (length, if is_keyword { palette.accent } else { palette.strong })
            }
            _ => (first.len_utf8(), palette.text),
        };
        let format = TextFormat {
            line_height: Some(font.size * 1.5),
            ..TextFormat::simple(font.clone(), colour)
        };
        job.append(&rest[..length], 0.0, format);
        rest = &rest[length..];
    }
    job
}

fn string_length(text: &str) -> usize {
    let mut is_escaped = true;
    let end = text.find(|character| {
        let is_end = character == '\n' || character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        is_end
    });
    end.map_or(text.len(), |end| end + 1)
}
