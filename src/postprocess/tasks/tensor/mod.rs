//! A plain tensor: any output at all, shown one plane at a time.

mod slice;

use std::sync::Arc;

use image::DynamicImage;
use ndarray::{Array2, ArrayViewD};
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use self::slice::Slice;
use super::{Detail, Recognition, Support, Task};
use crate::basis::{Basis, Setting};
use crate::postprocess::choices::Edits;
use crate::postprocess::colours::ColourMap;
use crate::postprocess::output::Decodable;
use crate::postprocess::samples::Samples;
use crate::postprocess::{
    Base, Cell, ClassColours, ColourScale, DecodingEdits, Judging, Prediction, Program, Scene,
    Table,
};
use crate::preprocess::Size;
use crate::tensor::{Grid, Layout, Stats, Tensor, histogram};
use crate::util::{Shared, text};

const TEMPLATES: [&str; 2] = [include_str!("show.py.jinja"), include_str!("show.cpp.jinja")];
const HISTOGRAM_BINS: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "kebab-case")]
pub struct TensorEdits {
    /// The colours of a plain tensor or a depth map [default: viridis; for depth, magma]
    #[arg(long, value_name = "MAP")]
    pub colour_map: Option<ColourMap>,
    #[arg(skip)]
    pub slice: Option<Slice>,
    /// The values at the two ends of the colour map [default: from the values]
    #[arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true, value_parser = ends)]
    pub ends: Option<[f32; 2]>,
}

fn ends(text: &str) -> Result<[f32; 2], &'static str> {
    let number = |end: &str| end.trim().parse().ok().filter(|end: &f32| end.is_finite());
    let ends = text.split_once(',').and_then(|(low, high)| Some([number(low)?, number(high)?]));
    ends.filter(|[low, high]| low != high).ok_or("write two different numbers, such as 0,10")
}

impl Edits for TensorEdits {
    fn with(&self, later: &Self) -> Self {
        Self {
            colour_map: later.colour_map.or(self.colour_map),
            slice: later.slice.clone().or(self.slice.clone()),
            ends: later.ends.or(self.ends),
        }
    }

    fn check(&self) -> Result<(), &'static str> {
        let are_finite = self.ends.iter().flatten().all(|end| end.is_finite());
        if are_finite { Ok(()) } else { Err("ends must be finite") }
    }
}

#[derive(Clone, Debug)]
pub struct TensorDecoding {
    layout: Layout,
    pub slice: Setting<Slice>,
    pub colour_map: Setting<ColourMap>,
    /// `None` spreads the colours over the plane's own values.
    ends: Option<[f32; 2]>,
}

impl Task for TensorDecoding {
    fn recognize(samples: &Samples) -> Option<Recognition> {
        let output = samples.first();
        let reason = match output.grid_over_input() {
            _ if output.values.is_empty() => "It is empty.",
            Some(Grid { channels: 1, .. }) => "Its values are neither scores nor depths.",
            Some(_) => "It has too many channels to be a mask.",
            None => "It is neither a list nor shaped like the input.",
        };
        Some(Recognition {
            support: Support::Nothing,
            detail: Detail::RawValues,
            basis: Basis::Default(format!("{reason} If you know what it is, choose a view.")),
            is_doubtful: false,
        })
    }

    fn settle(samples: &Samples, edits: &DecodingEdits) -> Result<Self, String> {
        let output = samples.first();
        let TensorEdits { colour_map, slice, ends } = edits.tensor.clone();
        let shape = Slice::at_least_two_axes(output.tensor().shape());
        let layout = output.layout.value();
        Ok(Self {
            slice: Setting::by_default(Slice::first(&shape, layout), "It is the first plane.")
                .unless_chosen(slice.filter(|slice| slice.suits(shape.len()))),
            colour_map: Setting::by_default(ColourMap::default(), "It suits most values.")
                .unless_chosen(colour_map),
            layout,
            ends,
        })
    }

    fn contradiction(&self, output: &Decodable) -> Option<String> {
        let rank = Slice::at_least_two_axes(output.tensor().shape()).len();
        (!self.slice.value().suits(rank)).then(|| format!("it has {rank} axes"))
    }

    fn decode(&self, output: &Decodable) -> Result<Arc<dyn Prediction>, String> {
        let shape = Slice::at_least_two_axes(output.tensor().shape());
        let plane = if output.values.is_empty() {
            Array2::zeros((0, 0))
        } else {
            let whole = ArrayViewD::from_shape(&*shape, output.values)
                .map_err(|error| error.to_string())?;
            self.slice.value().of(whole).as_standard_layout().into_owned()
        };
        Ok(Arc::new(PlainTensor {
            plane_stats: Stats::of(plane.as_slice().unwrap_or_default()),
            plane,
            decoding: self.clone(),
            output: output.tensor().clone(),
            stats: output.stats,
            input_size: output.placement.input,
        }))
    }

    fn judging(&self) -> Judging {
        Judging::Impossible
    }
}

#[derive(Debug)]
struct PlainTensor {
    decoding: TensorDecoding,
    /// The plane on show, by row and column.
    plane: Array2<f32>,
    plane_stats: Stats,
    output: Tensor,
    stats: Stats,
    input_size: Size,
}

impl PlainTensor {
    fn colour_scale(&self) -> ColourScale {
        let map = self.decoding.colour_map.value();
        let range = [self.plane_stats.min, self.plane_stats.max];
        let reach = range[0].abs().max(range[1].abs());
        let natural_ends = if map == ColourMap::Diverging { [-reach, reach] } else { range };
        ColourScale {
            map,
            ends: self.decoding.ends.unwrap_or(natural_ends),
            range,
            histogram: histogram(self.plane.iter().copied(), range, HISTOGRAM_BINS),
        }
    }

    /// Where one cell of the plane lies in the output's flat buffer.
    fn offset_of(&self, [x, y]: [usize; 2]) -> Option<usize> {
        self.plane.get([y, x])?;
        let shape = &Slice::at_least_two_axes(self.output.shape());
        let index = self.decoding.slice.value().index(shape, [x, y]);
        Some(index.iter().zip(shape).fold(0, |offset, (at, length)| offset * length + at))
    }
}

impl Prediction for PlainTensor {
    fn summary(&self) -> String {
        format!("{} tensor", text::shape(self.output.shape()))
    }

    fn caption(&self) -> String {
        if self.plane.is_empty() {
            return String::new();
        }
        let spread = |stats: Stats| {
            let [min, mean, max] =
                [stats.min, stats.mean, stats.max].map(|number| text::value(number.into()));
            format!("{min} to {max}, mean {mean}")
        };
        let (height, width) = self.plane.dim();
        let plane =
            format!("This plane, {height} down by {width} across: {}", spread(self.plane_stats));
        if self.plane.len() == self.output.len() {
            return plane;
        }
        format!("{plane} · whole tensor: {}", spread(self.stats))
    }

    fn table(&self) -> Table {
        let Stats { min, max, mean, .. } = self.stats;
        let facts = [("min", min), ("max", max), ("mean", mean)]
            .map(|(name, number)| (name, Cell::Number(number)));
        let [min, max, mean] = facts.each_ref().map(|(_, cell)| cell.to_text());
        let sentence = if self.plane.is_empty() {
            format!("{:?}, which is empty for this picture", self.output)
        } else {
            format!("{:?}, values from {min} to {max}, mean {mean}", self.output)
        };
        Table::Facts { key: "tensor", facts: facts.into(), sentence }
    }

    fn scene(&self, _: Size, _: &ClassColours) -> Option<Scene> {
        if self.plane.is_empty() {
            return None;
        }
        let scale = self.colour_scale();
        let heat = DynamicImage::from(scale.map.paint(self.plane.view(), scale.ends));
        let cells = Size::new(self.plane.ncols(), self.plane.nrows());
        let covers_input =
            cells.scaled(self.input_size.width as f64 / cells.width as f64) == self.input_size;
        let base = Base::Heat { pixels: Shared::new(heat.into()), scale, covers_input };
        Some(Scene { base, overlays: Vec::new() })
    }

    fn values_at(&self, cell: [usize; 2]) -> Vec<String> {
        // The plane is float32, which would round a large integer.
        Vec::from_iter(self.offset_of(cell).map(|offset| text::value(self.output.get(offset))))
    }

    fn readout(&self, cell: [usize; 2]) -> Option<String> {
        let offset = self.offset_of(cell)?;
        let index = self.output.index_of(offset);
        let value = text::value(self.output.get(offset));
        Some(format!("{index:?} at offset {}     {value}", text::grouped(offset)))
    }

    fn grid(&self) -> Option<Grid> {
        Grid::of(self.output.shape(), self.decoding.layout)
    }

    fn program(&self) -> Program {
        Program { saves_files: true, ..Program::new("the model's outputs", TEMPLATES, json!({})) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::postprocess::View;
    use crate::postprocess::tasks::tests::postprocess;
    use crate::tensor::DType;

    #[test]
    fn scalars_lists_and_empty_tensors_have_a_plane_too() {
        for shape in [&[][..], &[3], &[2, 0], &[0, 2, 2]] {
            let output = Tensor::zeros(DType::Float32, shape.to_vec()).unwrap();
            let result = postprocess(output, |edits| edits.common.view = Some(View::Tensor));
            let prediction = result.prediction.unwrap();
            let plane = &prediction.of_kind::<PlainTensor>().unwrap().plane;
            assert_eq!(plane.len(), shape.iter().product::<usize>());
        }
    }
}
