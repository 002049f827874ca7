use egui::Ui;

use crate::app::DrawnScene;
use crate::postprocess::DecodingEdits;
use crate::postprocess::tasks::tensor::{Slice, TensorDecoding};
use crate::ui::widgets::{Field, menu_entry, menu_of, number, segmented, slider};

pub fn show(
    ui: &mut Ui,
    edits: &mut DecodingEdits,
    decoding: &TensorDecoding,
    shape: &[usize],
    scene: Option<&DrawnScene>,
) {
    let edits = &mut edits.tensor;
    let shape = Slice::at_least_two_axes(shape);
    let chosen = edits.slice.as_ref().filter(|slice| slice.suits(shape.len()));
    let before = chosen.unwrap_or(&decoding.slice.automatic).clone();
    let after = slice(ui, &before, &shape);
    if after != before {
        edits.slice = Some(after);
    }
    Field::new("Colours", "The colour map").edit(
        ui,
        &mut edits.colour_map,
        decoding.colour_map.automatic,
        segmented,
    );
    if let Some(scale) = scene.and_then(DrawnScene::colour_scale) {
        ends(ui, &mut edits.ends, scale.ends);
    }
}

fn slice(ui: &mut Ui, before: &Slice, shape: &[usize]) -> Slice {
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
    // Choosing the other side's axis swaps the two.
    if slice.rows == slice.columns {
        slice.rows = before.columns;
        slice.columns = before.rows;
    }
    for (axis, &length) in shape.iter().enumerate() {
        if length > 1 && axis != before.rows && axis != before.columns {
            let label = format!("Axis {axis}");
            Field::new(&label, "Where along this axis the plane lies")
                .show(ui, false, |ui| slider(ui, &label, &mut slice.at[axis], 0..=length - 1));
        }
    }
    slice
}

pub fn ends(ui: &mut Ui, edit: &mut Option<[f32; 2]>, drawn: [f32; 2]) {
    let before = edit.unwrap_or(drawn).map(|end| if end.is_finite() { end } else { 0.0 });
    let [mut low, mut high] = before;
    let is_reset = Field::new("Range", "The values at the two ends of the colour map").show(
        ui,
        edit.is_some(),
        |ui| {
            number(ui, "Lowest colour", &mut low, f32::MIN..=f32::MAX, 2);
            number(ui, "Highest colour", &mut high, f32::MIN..=f32::MAX, 1);
        },
    );
    if is_reset {
        *edit = None;
    } else if [low, high] != before {
        *edit = Some([low, high]);
    }
}
