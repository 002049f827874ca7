use egui::Ui;

use crate::app::DrawnScene;
use crate::postprocess::tasks::depth::{DepthDecoding, HIGHEST_PERCENTILE};
use crate::postprocess::{ColourScale, DecodingEdits};
use crate::ui::widgets::{Field, segmented, slider};

pub fn show(
    ui: &mut Ui,
    edits: &mut DecodingEdits,
    decoding: &DepthDecoding,
    scene: Option<&DrawnScene>,
) {
    let DepthDecoding { percentile, colour_map, place, .. } = decoding;
    Field::new("Place", "Where the map is drawn").edit(
        ui,
        &mut edits.depth.map_place,
        place.automatic,
        segmented,
    );
    Field::new("Colours", "The colour map").edit(
        ui,
        &mut edits.tensor.colour_map,
        colour_map.automatic,
        segmented,
    );
    if edits.tensor.ends.is_none() {
        let help = "The colours run from this percentile of the values to 100 less it";
        Field::new("Percentile", help).edit(
            ui,
            &mut edits.depth.percentile,
            percentile.automatic,
            |ui, name, value| slider(ui, name, value, 0.0..=HIGHEST_PERCENTILE),
        );
    }
    if let Some(scale) = scene.and_then(DrawnScene::colour_scale) {
        super::tensor::ends(ui, &mut edits.tensor.ends, scale.ends);
        threshold(ui, &mut edits.common.threshold, scale);
    }
}

/// With none chosen the knob rests at the highest value, which nothing passes.
fn threshold(ui: &mut Ui, edit: &mut Option<f32>, scale: &ColourScale) {
    let [least, greatest] = scale.range;
    if least < greatest {
        let before = edit.unwrap_or(greatest);
        let mut value = before;
        let is_reset = Field::new("Threshold", "What passes this is outlined and measured").show(
            ui,
            edit.is_some(),
            |ui| slider(ui, "Threshold", &mut value, least..=greatest),
        );
        if is_reset {
            *edit = None;
        } else if value != before {
            *edit = Some(value);
        }
    }
}
