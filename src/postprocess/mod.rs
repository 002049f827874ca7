//! From output tensors to classes, a mask, an image, boxes or a plain tensor.

mod boxes;
mod classes;
mod decoding;
mod generated;
mod guess;
mod hints;
mod labels;
mod mask;
pub mod paint;
mod plain;
pub mod sheet;

pub use boxes::{BoxEdits, BoxForm, BoxGuess, BoxScores, Boxes, Detection, overlap};
pub use classes::{Classes, Ranked};
pub use decoding::{Activation, ColourOrder, Decoding, DecodingEdits, ValueRange, View};
pub use generated::Generated;
pub use guess::{DecodingGuess, guess_layout};
pub use hints::{Hints, Task};
pub use labels::Labels;
pub use mask::{ClassMap, Mask};
pub use plain::{ColourMap, Plain, Slice};

use self::guess::Outputs;
use crate::error::{Error, ErrorKind, Result};
use crate::preprocess::{InputTensor, Placement};
use crate::tensor::{Grid, Named, Stats, Tensor};
use crate::util::text;

/// How one model's outputs are read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Postprocessor {
    pub edits: DecodingEdits,
    pub labels: Labels,
    pub hints: Hints,
}

impl Postprocessor {
    /// One that shows the same output in the same view as `answer` did, and for the same model, reads
    /// it in the same way. An output of another model is found by `name`.
    #[must_use]
    pub fn pinned_to(
        &self,
        answer: &Answer,
        name: &str,
        outputs: &[Named],
        is_same_model: bool,
    ) -> Self {
        let (decoding, mut edits) = (&answer.decoding, self.edits.clone());
        edits.view = Some(decoding.view);
        edits.output = outputs.iter().any(|output| output.name == name).then(|| name.to_owned());
        if is_same_model {
            edits.output_layout = Some(decoding.layout);
            edits.range = Some(decoding.range);
            edits.activation = Some(decoding.activation)
                .filter(|&activation| {
                    activation != Activation::None
                        && !(decoding.view == View::Mask && decoding.class_numbers)
                })
                .or(edits.activation);
            // With no box found, nothing has been learnt about their form.
            if matches!(&answer.content, Ok(Content::Boxes(boxes)) if !boxes.found.is_empty()) {
                edits.boxes = decoding.boxes.as_edits();
            }
        }
        Self { edits, ..self.clone() }
    }
}

/// What an output says.
#[derive(Debug)]
pub enum Content {
    Classes(Classes),
    Mask(Mask),
    Image(Generated),
    Boxes(Boxes),
    Tensor(Plain),
}

impl Content {
    /// How many classes the model has, where its shape tells.
    pub fn class_count(&self) -> Option<usize> {
        match self {
            Self::Classes(classes) => Some(classes.count),
            Self::Mask(mask) => mask.class_count,
            Self::Boxes(boxes) => boxes.class_count,
            Self::Image(_) | Self::Tensor(_) => None,
        }
    }

    /// Each class that was found, most telling first.
    pub fn classes_found(&self) -> Vec<usize> {
        match self {
            Self::Classes(classes) => classes.top.iter().map(|class| class.index).collect(),
            Self::Mask(mask) => mask.shares.iter().map(|&(class, _)| class).collect(),
            Self::Boxes(boxes) => boxes.found.iter().map(|found| found.index).collect(),
            Self::Image(_) | Self::Tensor(_) => Vec::new(),
        }
    }
}

/// One output, read.
#[derive(Debug)]
pub struct Answer {
    /// Its position among the outputs.
    pub output: usize,
    pub stats: Stats,
    pub guess: DecodingGuess,
    pub decoding: Decoding,
    pub content: Result<Content>,
    /// With their offset settled.
    pub labels: Labels,
}

impl Answer {
    /// Fails only if there is no such output. A view that does not suit it is an error in
    /// `content`, so that the reading is still there to be changed.
    pub fn read(
        outputs: &[Named],
        postprocessor: &Postprocessor,
        input: &InputTensor,
        placement: &Placement,
    ) -> Result<Self> {
        let Postprocessor { edits, labels, hints } = postprocessor;
        let all = Outputs { outputs, input, hints };
        let output = all.choose(edits)?;
        let Named { name, tensor } = &outputs[output];
        let values = tensor.to_f32();
        let stats = Stats::of(&values);
        let guess = all.guess(output, &values, &stats, edits);
        let decoding = guess.decoding.with(edits);
        let grid = || {
            let is_row = matches!(tensor.shape(), [1, _]);
            let grid = Grid::of(tensor.shape(), decoding.layout).filter(|_| !is_row);
            grid.ok_or("it has no rows and columns".to_owned())
        };
        let content = match decoding.view {
            View::Classes => {
                Classes::read(tensor.shape(), &values, &decoding).map(Content::Classes)
            }
            View::Mask => grid()
                .and_then(|grid| Mask::read(grid, &values, &decoding, placement))
                .map(Content::Mask),
            View::Image => grid()
                .and_then(|grid| Generated::read(grid, &values, &decoding))
                .map(Content::Image),
            View::Boxes => Boxes::read(outputs, output, &decoding, placement).map(Content::Boxes),
            View::Tensor => Ok(Content::Tensor(Plain::read(tensor.shape(), &values, &decoding))),
        };
        let natural_offset =
            labels.natural_offset(content.as_ref().ok().and_then(Content::class_count));
        let labels = labels.shifted(edits.label_offset.unwrap_or(natural_offset));
        let content = content.map_err(|why| unsuited(name, tensor, decoding.view, &why));
        Ok(Self { output, stats, guess, decoding, content, labels })
    }
}

fn unsuited(name: &str, tensor: &Tensor, view: View, why: &str) -> Error {
    let shape = text::shape(tensor.shape());
    Error::new(
        ErrorKind::Choice,
        format!("The {view} view cannot show \"{name}\" ({shape}): {why}."),
        "Choose another view, layout or output. The tensor view shows anything.",
    )
}
