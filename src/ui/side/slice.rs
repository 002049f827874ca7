//! The controls for looking at any tensor: which plane, and in what colours.

use egui::Ui;

use crate::postprocess::{Answer, DecodingEdits, Plain, Slice};
use crate::ui::widgets::{Field, menu_entry, menu_of, number, segmented, slider};

pub fn show(
    ui: &mut Ui,
    edits: &mut DecodingEdits,
    answer: &Answer,
    shape: &[usize],
    plain: &Plain,
) {
    let (shape, guess) = (Slice::at_least_two_axes(shape), &answer.guess.decoding);
    let before = edits
        .slice
        .clone()
        .filter(|slice| slice.suits(shape.len()))
        .unwrap_or_else(|| guess.slice.clone());
    let mut slice = before.clone();
    let name_of = |axis: usize| format!("Axis {axis}, of {}", shape[axis]);
    for (label, axis, other) in
        [("Rows", &mut slice.rows, before.columns), ("Columns", &mut slice.columns, before.rows)]
    {
        Field::new(label, "The axis to draw that way").show(ui, false, |ui| {
            menu_of(ui, label, &name_of(*axis), |ui| {
                for choice in
                    (0..shape.len()).filter(|&choice| shape[choice] > 1 || choice == other)
                {
                    menu_entry(ui, axis, choice, name_of(choice));
                }
            });
        });
    }
    if slice.rows == slice.columns {
        (slice.rows, slice.columns) = (before.columns, before.rows);
    }
    for axis in (0..shape.len())
        .filter(|&axis| shape[axis] > 1 && axis != before.rows && axis != before.columns)
    {
        let label = format!("Axis {axis}");
        Field::new(&label, "Where along this axis the plane lies")
            .show(ui, false, |ui| slider(ui, &label, &mut slice.at[axis], 0..=shape[axis] - 1));
    }
    if slice != before {
        edits.slice = Some(slice);
    }

    Field::new("Colours", "The colour map").edit(
        ui,
        &mut edits.colour_map,
        guess.colour_map,
        segmented,
    );
    let before =
        edits.ends.unwrap_or(plain.ends).map(|end| if end.is_finite() { end } else { 0.0 });
    let mut ends = before;
    let is_reset = Field::new("Range", "The values at the two ends of the colour map").show(
        ui,
        edits.ends.is_some(),
        |ui| {
            number(ui, "Lowest colour", &mut ends[0], f32::MIN..=f32::MAX, 2);
            number(ui, "Highest colour", &mut ends[1], f32::MIN..=f32::MAX, 1);
        },
    );
    if is_reset || ends != before {
        edits.ends = (!is_reset).then_some(ends);
    }
}
