//! A magnitude for each pixel: a depth, a disparity, or how anomalous it is.

mod prediction;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::prediction::DepthMap;
use super::{Detail, Recognition, Support, Task};
use crate::basis::Setting;
use crate::postprocess::choices::Edits;
use crate::postprocess::colours::ColourMap;
use crate::postprocess::output::{Decodable, Output};
use crate::postprocess::samples::Samples;
use crate::postprocess::{DecodingEdits, Judging, Prediction, Yardstick};
use crate::tensor::{DType, Layout};
use crate::util::choice::choice;

/// A range can leave out up to so many percent of the values at each end.
pub const HIGHEST_PERCENTILE: f32 = 49.0;
const BAD_PERCENTILE: &str = "percentile must be from 0 to 49";

choice! {
    MapPlace {
        /// On its own, next to the picture
        Beside = ("beside", "Beside"),
        /// Laid over the picture
        Over = ("over", "Over"),
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "kebab-case")]
pub struct DepthEdits {
    /// A depth map's colours run from this percentile to 100 less it [default: 2]
    #[arg(long, value_name = "P", value_parser = percentile)]
    pub percentile: Option<f32>,
    /// Where a depth map is drawn [default: beside; an anomaly map, over]
    #[arg(long, value_name = "PLACE")]
    pub map_place: Option<MapPlace>,
}

fn percentile(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(is_percentile).ok_or("write a number from 0 to 49")
}

fn is_percentile(value: &f32) -> bool {
    (0.0..=HIGHEST_PERCENTILE).contains(value)
}

impl Edits for DepthEdits {
    fn with(&self, later: &Self) -> Self {
        Self {
            percentile: later.percentile.or(self.percentile),
            map_place: later.map_place.or(self.map_place),
        }
    }

    fn check(&self) -> Result<(), &'static str> {
        if self.percentile.iter().all(is_percentile) { Ok(()) } else { Err(BAD_PERCENTILE) }
    }
}

#[derive(Clone, Debug)]
pub struct DepthDecoding {
    layout: Layout,
    pub percentile: Setting<f32>,
    /// The values at the two ends of the colour map, in place of the percentiles.
    pub ends: Option<[f32; 2]>,
    pub colour_map: Setting<ColourMap>,
    pub place: Setting<MapPlace>,
    /// What passes this is outlined and measured.
    pub threshold: Option<f32>,
}

/// An anomaly detector gives, beside its map, a score for the whole picture. That follows the map's
/// highest value, or the map comes with its own thresholded copy.
fn is_anomaly_map(samples: &Samples) -> bool {
    let scores = |output: &Output| {
        let lone = output.all.iter().map(|other| &other.tensor);
        let lone = lone.filter(|tensor| tensor.len() == 1 && tensor.dtype().is_float());
        Vec::from_iter(lone.map(|tensor| tensor.get(0) as f32))
    };
    let follows_peak = |output: &Output| {
        let peak = output.stats.max;
        scores(output).iter().any(|score| (score - peak).abs() <= 0.25 * peak.abs())
    };
    let first = samples.first();
    let has_mask = first.all.iter().any(|other| {
        other.tensor.dtype() == DType::Bool && other.tensor.len() == first.values.len()
    });
    // A mask's probabilities come near 0 somewhere, and its model may score it near 1 too.
    let is_like_a_mask =
        samples.iter().any(|output| output.stats.min < 0.01 && output.stats.max > 0.9)
            && samples.stats().within(0.0, 1.0);
    !scores(first).is_empty() && (has_mask || samples.iter().all(follows_peak) && !is_like_a_mask)
}

impl Task for DepthDecoding {
    fn recognize(samples: &Samples) -> Option<Recognition> {
        let first = samples.first();
        first.grid_over_input().filter(|grid| grid.channels == 1)?;
        let stats = samples.stats();
        // Resizing inside the model can overshoot 0 a little, but logits fall far below it.
        let is_positive = stats.min >= -0.02 * stats.max;
        let evidence = if !first.tensor().dtype().is_float() || !is_positive {
            return None;
        } else if is_anomaly_map(samples) {
            "It has a value for each pixel and a score for the picture, as an anomaly map has."
        } else if stats.max > 1.05 && !samples.are_whole() {
            "Its values are positive and pass 1, as depths do."
        } else {
            return None;
        };
        Some(Recognition::inferred(Support::Proportions, Detail::EachPixel, evidence))
    }

    fn settle(samples: &Samples, edits: &DecodingEdits) -> Result<Self, String> {
        let is_anomaly_map = is_anomaly_map(samples);
        let (percentile, place) = if is_anomaly_map {
            (
                Setting::by_default(0.0, "An anomaly may be only a few pixels."),
                Setting::by_default(MapPlace::Over, "It suits an anomaly map."),
            )
        } else {
            (
                Setting::by_default(2.0, "A few outlying pixels are usual."),
                Setting::by_default(MapPlace::Beside, "It suits a depth map."),
            )
        };
        Ok(Self {
            layout: samples.first().layout.value(),
            percentile: percentile.unless_chosen(edits.depth.percentile),
            ends: edits.tensor.ends,
            colour_map: Setting::by_default(ColourMap::Magma, "It suits depth.")
                .unless_chosen(edits.tensor.colour_map),
            place: place.unless_chosen(edits.depth.map_place),
            threshold: edits.common.threshold,
        })
    }

    fn write(&self, edits: &mut DecodingEdits) {
        edits.depth.percentile = self.ends.is_none().then(|| self.percentile.value());
        edits.tensor.ends = self.ends;
        edits.common.threshold = self.threshold;
    }

    fn decode(&self, output: &Decodable) -> Result<Arc<dyn Prediction>, String> {
        let grid = output.grid(self.layout)?;
        if grid.channels != 1 {
            return Err(format!("it has {} channels, not 1", grid.channels));
        }
        Ok(Arc::new(DepthMap::new(self.clone(), grid, output)))
    }

    fn judging(&self) -> Judging {
        let yardstick = Yardstick::hint(
            "how much better the mirror image's map correlates once it is turned back",
        );
        Judging::Ranks {
            threshold: None,
            yardstick,
            advice: |_| Some("With no true depths, check it by eye."),
        }
    }

    fn has_channel_axis(&self) -> bool {
        true
    }
}
