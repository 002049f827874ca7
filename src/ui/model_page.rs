//! The Model page: what is in the file, down to its layers.

use egui::{Align, Label, Layout, Rect, RichText, ScrollArea, Sense, Sides, Ui, vec2};

use super::command::Command;
use super::theme::{self, GAP, ROW, palette};
use super::widgets::{card, fact, heading, inline_error, line, spinner, text_field, within};
use crate::app::OpenModel;
use crate::model::{Details, Format, Layer};
use crate::session::Model;
use crate::util::choice::Choice;
use crate::util::text;

const FACTS_WIDTH: f32 = 380.0;
const KINDS_SHOWN: usize = 40;

type Column = (&'static str, f32, fn(&Layer) -> Option<&str>);

/// The table's columns, each with its share of the width.
const COLUMNS: [Column; 4] = [
    ("Name", 5.0, |layer| Some(layer.name.as_str()).filter(|name| !name.is_empty())),
    ("Type", 2.2, |layer| layer.kind.as_deref()),
    ("Precision", 1.3, |layer| layer.precision.as_deref()),
    ("Outputs", 2.6, |layer| layer.outputs.as_deref()),
];

#[derive(Default)]
pub struct ModelPage {
    search: String,
}

impl ModelPage {
    pub fn ui(&mut self, ui: &mut Ui, open: &OpenModel) {
        let model = &*open.model;
        let details = open.details();
        let known = details
            .as_ref()
            .and_then(|details| details.as_deref().ok())
            .unwrap_or(&model.info().details);
        let space = ui.available_rect_before_wrap();
        let (left, right) =
            space.split_left_right_at_x(space.left() + FACTS_WIDTH.min(space.width() * 0.4));
        let filling = |ui: &mut Ui, rect: Rect, contents: &mut dyn FnMut(&mut Ui)| {
            card(ui).show(&mut within(ui, rect, Layout::top_down(Align::Min)), |ui| {
                ui.set_min_size(ui.available_size());
                contents(ui);
            });
        };
        filling(ui, left, &mut |ui| {
            ScrollArea::vertical()
                .id_salt("facts")
                .auto_shrink(false)
                .show(ui, |ui| self.facts(ui, model, known));
        });
        filling(ui, right.with_min_x(right.left() + GAP), &mut |ui| match &details {
            Some(Ok(details)) => self.layers(ui, details, model.info().format),
            Some(Err(error)) => inline_error(ui, error),
            None => spinner(ui),
        });
    }

    fn facts(&mut self, ui: &mut Ui, model: &Model, details: &Details) {
        let info = model.info();
        Sides::new().height(ROW).show(
            ui,
            |ui| ui.label(theme::title("File")),
            |ui| {
                if info.format == Format::Onnx {
                    Command::Build.primary_button(ui);
                }
            },
        );
        let first = [
            ("Path", Some(model.source.to_string())),
            ("Format", Some(info.format.label().to_owned())),
            ("Built with", info.built_with.map(|version| version.to_string())),
            ("Runs on", Some(model.runs_on())),
        ];
        let first = first.into_iter().filter_map(|(name, value)| Some((name, value?)));
        for (name, value) in first.chain(details.facts()) {
            fact(ui, name, &value);
        }

        entries(ui, "In the graph", info.graph.described());
        let metadata = info.metadata.iter();
        entries(ui, "Metadata", metadata.map(|(key, value)| (&**key, value.clone())).collect());
        let kinds = details.kinds();
        if !kinds.is_empty() {
            heading(ui, if info.format == Format::Onnx { "Operators" } else { "Layer types" });
            ui.horizontal_wrapped(|ui| {
                ui.spacing_mut().item_spacing.x = GAP / 2.0;
                for (kind, count) in kinds.into_iter().take(KINDS_SHOWN) {
                    let chip = egui::Button::new((
                        RichText::new(kind).small(),
                        theme::note(count.to_string()),
                    ));
                    if ui
                        .add(chip.selected(self.search == kind))
                        .on_hover_text("Search the table for it")
                        .clicked()
                    {
                        self.search =
                            if self.search == kind { String::new() } else { kind.to_owned() };
                    }
                }
            });
        }
    }

    fn layers(&mut self, ui: &mut Ui, details: &Details, format: Format) {
        let wanted = self.search.trim().to_lowercase();
        let matches = |(_, layer): &(usize, &Layer)| {
            wanted.is_empty()
                || COLUMNS
                    .iter()
                    .filter_map(|(.., of)| of(layer))
                    .any(|text| text.to_lowercase().contains(&wanted))
        };
        let found: Vec<_> = details.layers.iter().enumerate().filter(matches).collect();
        let title = |ui: &mut Ui| {
            ui.label(theme::title(if format == Format::Onnx { "Nodes" } else { "Layers" }));
            ui.label(theme::note(format!(
                "{} of {}",
                text::grouped(found.len()),
                text::grouped(details.layers.len())
            )));
        };
        Sides::new().height(ROW).show(ui, title, |ui| {
            ui.set_max_width(240.0);
            text_field(ui, "Search the layers", &mut self.search, "Search");
        });
        if details.layers.is_empty() {
            ui.weak("The runtime lists no layers for this model.");
        } else if details.kinds().is_empty() {
            ui.weak(
                "This engine kept no types or precisions. One built here, or with \
                 detailed profiling verbosity, does.",
            );
        }
        let columns: Vec<_> = COLUMNS
            .iter()
            .filter(|(.., of)| details.layers.iter().any(|layer| of(layer).is_some()))
            .collect();
        ui.spacing_mut().item_spacing.y = 0.0;
        row(ui, "", &columns, false, |(title, ..)| theme::note(*title));
        ScrollArea::vertical().id_salt("layers").auto_shrink(false).show_rows(
            ui,
            ROW,
            found.len(),
            |ui, rows| {
                for position in rows {
                    let (number, layer) = found[position];
                    row(ui, &number.to_string(), &columns, position % 2 == 0, |(.., of)| {
                        RichText::new(of(layer).unwrap_or_default())
                    });
                }
            },
        );
    }
}

/// Shows texts under their names, or nothing if there are none.
fn entries(ui: &mut Ui, title: &str, entries: Vec<(&str, String)>) {
    if !entries.is_empty() {
        heading(ui, title);
    }
    for (name, value) in entries {
        line(ui, theme::note(name));
        ui.add(Label::new(text::shortened(&value, 400)).wrap().selectable(true));
        ui.add_space(GAP / 2.0);
    }
}

fn row(
    ui: &mut Ui,
    number: &str,
    columns: &[&Column],
    is_striped: bool,
    text: impl Fn(&Column) -> RichText,
) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), Sense::hover());
    if is_striped {
        ui.painter().rect_filled(rect, theme::RADIUS, palette(ui).control.gamma_multiply(0.4));
    }
    let mut cell = |rect: Rect, text| {
        _ = line(
            &mut within(ui, rect.shrink2(vec2(GAP, 0.0)), Layout::left_to_right(Align::Center)),
            text,
        )
    };
    let (first, mut rest) = rect.split_left_right_at_x(rect.left() + 56.0);
    cell(first, theme::note(number));
    let unit = rest.width() / columns.iter().map(|(_, share, _)| share).sum::<f32>();
    for column in columns {
        let (here, after) = rest.split_left_right_at_x(rest.left() + unit * column.1);
        cell(here, text(column));
        rest = after;
    }
}
