//! What the templates need to decode the same outputs in the same way.

use std::ops::Range;

use serde_json::json;

use super::prediction::Detections;
use super::{BoxExtras, BoxForm};
use crate::postprocess::{Prediction, Program, json_number};

const TEMPLATES: [&str; 2] = [include_str!("show.py.jinja"), include_str!("show.cpp.jinja")];

pub fn of(detections: &Detections) -> Program {
    let Detections { decoding, columns, anchor_layout, .. } = detections;
    let form = decoding.form.value();
    let extras = decoding.extras.value();
    let ends = |columns: &Range<usize>| [columns.start, columns.end];
    let cells = decoding.cells.as_ref().filter(|_| form.is_relative()).map(|cells| {
        let anchors = cells.anchors.iter().flat_map(|anchors| anchors.numbers.iter());
        json!({
            "levels": cells.levels().unwrap_or_default(),
            "order": cells.order.value(),
            "offset": json_number(cells.offset.value()),
            "anchor_layout": anchor_layout,
            "anchors": anchors.map(f32::to_string).collect::<Vec<_>>(),
        })
    });
    let facts = json!({
        "activation": decoding.activation.value(),
        "threshold": json_number(decoding.threshold.value()),
        "boxes": {
            "sources": decoding.sources,
            "cells": cells,
            "form": form,
            "bins": (form == BoxForm::Bins).then(|| decoding.bins.value()),
            "units": decoding.units.value(),
            "scores": decoding.scores.value(),
            "extras": extras,
            "box_columns": ends(&columns.of_box),
            "score_columns": ends(&columns.scores),
            "extra_columns": ends(&columns.extras),
            "values_per_point": extras.values_per_point(),
            "point_units": decoding.point_units(),
            "point_activation": decoding.points.activation,
            "iou": json_number(decoding.iou.value()),
        },
    });
    let result = match extras {
        BoxExtras::Unknown => "its boxes",
        BoxExtras::Points | BoxExtras::ScoredPoints => "its boxes and their keypoints",
        BoxExtras::Mask => "its boxes and their masks",
        BoxExtras::Angle => "its rotated boxes",
    };
    let left_out =
        detections.not_drawn().map(|values| format!("It leaves out {values} in each row."));
    Program {
        uses_labels: true,
        is_placed: true,
        left_out: Vec::from_iter(left_out),
        ..Program::new(result, TEMPLATES, facts)
    }
}
