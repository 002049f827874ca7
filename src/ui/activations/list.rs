//! The nodes, each with its range and error.

use egui::{Align, Layout, Rect, RichText, ScrollArea, Sides, Ui};

use crate::model::nodes::NodeId;
use crate::session::layers::{LayerRow, LayerStudy, Method};
use crate::ui::theme::{self, GAP, ROW, palette};
use crate::ui::widgets::{card, line, name_line, next_row, text_field, tile, within};
use crate::util::text;

#[derive(Default)]
pub struct NodeList {
    search: String,
    must_reveal: bool,
}

impl NodeList {
    /// Has the list scroll to the selected node.
    pub fn reveal(&mut self) {
        self.must_reveal = true;
    }

    pub fn ui(&mut self, ui: &mut Ui, rect: Rect, study: &LayerStudy, selected: &mut NodeId) {
        card(ui).show(&mut within(ui, rect, Layout::top_down(Align::Min)), |ui| {
            ui.set_min_size(ui.available_size());
            let found = self.header(ui, study);
            ui.spacing_mut().item_spacing.y = 0.0;
            let columns = Columns::of(study);
            let heading = next_row(ui, ROW);
            ui.advance_cursor_after_rect(heading);
            let titles = ["Name", "Operator", "Range", "Error", "Clipped"];
            for (cell, title) in columns.cells(ui, heading).into_iter().zip(titles) {
                if let Some(mut cell) = cell {
                    line(&mut cell, theme::note(title));
                }
            }

            let mut area = ScrollArea::vertical().id_salt("nodes").auto_shrink(false);
            if std::mem::take(&mut self.must_reveal)
                && let Some(position) = found.iter().position(|id| id == selected)
            {
                area = area.vertical_scroll_offset(
                    (position as f32 * ROW - ui.available_height() / 3.0).max(0.0),
                );
            }
            area.show_rows(ui, ROW, found.len(), |ui, positions| {
                for &id in &found[positions] {
                    if columns.row(ui, study, &study.row(id), id == *selected) {
                        *selected = id;
                    }
                }
            });
        });
    }

    /// Returns the nodes that the search finds.
    fn header(&mut self, ui: &mut Ui, study: &LayerStudy) -> Vec<NodeId> {
        let wanted = self.search.trim().to_lowercase();
        let nodes = study.graph.nodes();
        let matches = |id: &NodeId| {
            let node = &nodes[*id];
            let mut texts = [&node.name, &node.operator].into_iter().chain(&node.outputs);
            wanted.is_empty() || texts.any(|text| text.to_lowercase().contains(&wanted))
        };
        let found = Vec::from_iter((0..nodes.len()).filter(matches));
        let title = |ui: &mut Ui| {
            ui.label(theme::title("Nodes"));
            ui.label(theme::note(format!(
                "{} of {}",
                text::grouped(found.len()),
                text::grouped(nodes.len())
            )));
        };
        Sides::new().height(ROW).show(ui, title, |ui| {
            ui.set_max_width(200.0);
            text_field(ui, "Search the nodes", &mut self.search, "Search");
        });
        found
    }
}

/// The width of each column after the name, which takes the rest. A column of 0 is left out.
struct Columns([f32; 4]);

impl Columns {
    fn of(study: &LayerStudy) -> Self {
        let error = if study.method == Method::Ranges { 0.0 } else { 92.0 };
        Self([96.0, 200.0, error, if study.clipping().is_empty() { 0.0 } else { 56.0 }])
    }

    fn cells(&self, ui: &mut Ui, row: Rect) -> [Option<Ui>; 5] {
        let [operator, range, error, clipped] = self.0;
        let mut rest = row.shrink2(egui::vec2(GAP / 2.0, 0.0));
        [rest.width() - self.0.iter().sum::<f32>(), operator, range, error, clipped].map(|width| {
            let cell;
            (cell, rest) = rest.split_left_right_at_x(rest.left() + width);
            let cell = cell.with_max_x(cell.right() - GAP / 2.0);
            (width > GAP).then(|| within(ui, cell, Layout::left_to_right(Align::Center)))
        })
    }

    /// Returns whether it was clicked.
    fn row(&self, ui: &mut Ui, study: &LayerStudy, row: &LayerRow, is_selected: bool) -> bool {
        let rect = next_row(ui, ROW);
        let response = tile(ui, rect, &format!("Node {}", row.node.title()), is_selected, |_| {});
        let colour =
            if study.culprit() == Some(row.id) { palette(ui).warning } else { palette(ui).text };
        let [name, cells @ ..] = self.cells(ui, rect);
        if let Some(mut cell) = name {
            name_line(&mut cell, row.node.title(), theme::small());
        }
        let [_, range, error, clipped] = row.cells();
        for (cell, text) in
            cells.into_iter().zip([row.node.operator.clone(), range, error, clipped])
        {
            if let Some(mut cell) = cell {
                line(&mut cell, RichText::new(text).small().color(colour));
            }
        }
        response.clicked()
    }
}
