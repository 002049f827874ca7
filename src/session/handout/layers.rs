//! What a look inside a model puts into a report.

use super::{Handout, Table};
use crate::session::layers::{LayerRow, LayerStudy, Mended};
use crate::util::text;

impl Handout {
    pub fn add_layers(&mut self, study: &LayerStudy, mended: Option<&Mended>) {
        self.verdict.extend(study.verdict());
        self.verdict.extend(mended.map(Mended::with_advice));
        self.notes.extend(study.caveats());
        self.add_errors(study.failures());

        let row = |row: LayerRow| {
            let mark = if study.culprit() == Some(row.id) { "The culprit" } else { "" };
            let names = [row.node.title(), &row.node.operator].map(String::from);
            names.into_iter().chain(row.cells()).chain([mark.to_owned()]).collect()
        };
        let headings = ["Node", "Operator", "Shape", "Range", "Relative error", "Clipped", ""];
        let caption = format!(
            "{}, as {} ran them. The recipe: {}.",
            text::counted(study.graph.nodes().len(), "node"),
            study.runtime,
            study.recipe().in_words()
        );
        self.add_table("The nodes", &caption, Table::new(&headings, study.rows().map(row)));
    }
}
