//! The input tensors for each picture, which are made anew each time so that none is held.

use crate::error::{Error, ErrorKind, Result};
use crate::model::{ModelInfo, TensorInfo};
use crate::preprocess::{Fitted, Picture, PictureSource};
use crate::session::bound::Bound;
use crate::session::{Choices, Host, Preprocessor};
use crate::tensor::Named;
use crate::util::Shared;
use crate::worker::Cancel;

#[derive(Clone)]
pub struct Feeds {
    /// The model, narrowed to the shapes that the other one takes too.
    model: ModelInfo,
    pub preprocessor: Preprocessor,
    /// Only those that can be fed are listed.
    pub pictures: Vec<PictureSource>,
    pub failures: Vec<Error>,
}

pub struct Feed {
    pub inputs: Vec<Named>,
    pub profile: usize,
    pub fitted: Shared<Fitted>,
}

impl Feeds {
    pub fn new(
        own: &ModelInfo,
        other: Option<&ModelInfo>,
        choices: &Choices,
        pictures: &[PictureSource],
        host: &Host,
        cancel: &Cancel,
    ) -> Result<Self> {
        let model = other.map_or(Ok(own.clone()), |other| narrowed_to(own, other))?;
        let preprocessor = Preprocessor::new(&model, choices)?.decoding_on(host);
        preprocessor.check_extra_inputs()?;
        let mut feeds = Self { model, preprocessor, pictures: Vec::new(), failures: Vec::new() };
        for picture in pictures {
            cancel.check()?;
            match feeds.of(picture) {
                Ok(_) => feeds.pictures.push(picture.clone()),
                Err(error) => feeds.failures.push(error.about(&picture.to_string())),
            }
        }
        if feeds.pictures.is_empty() {
            let none = || Error::new(ErrorKind::Choice, "There is no picture to run.", "Add one.");
            return Err(feeds.failures.pop().unwrap_or_else(none));
        }
        Ok(feeds)
    }

    pub fn all(&self) -> &[PictureSource] {
        &self.pictures
    }

    pub fn of(&self, source: &PictureSource) -> Result<Feed> {
        let preprocessed = self.preprocessor.preprocess(&Picture::decode(source)?, None)?;
        let extra_inputs = [self.preprocessor.extra_tensors(&preprocessed)?];
        let bound = Bound::new(&self.model, &self.preprocessor, &[&preprocessed], &extra_inputs)?;
        Ok(Feed { inputs: bound.inputs, profile: bound.profile, fitted: preprocessed.fitted })
    }
}

impl Feed {
    /// Returns the same values, under the names and in the types of another model's inputs.
    pub fn for_other(&self, own: &ModelInfo, other: &ModelInfo) -> Result<Vec<Named>> {
        let mut inputs = Vec::new();
        for Named { name, tensor } in &self.inputs {
            let theirs = counterpart(own, own.input(name)?, other)?;
            inputs.push(Named {
                name: theirs.name.clone(),
                tensor: tensor.clone().into_type(theirs.dtype)?,
            });
        }
        Ok(inputs)
    }
}

fn narrowed_to(own: &ModelInfo, other: &ModelInfo) -> Result<ModelInfo> {
    let mut narrowed = ModelInfo { profiles: other.profiles.clone(), ..own.clone() };
    for (input, original) in narrowed.inputs.iter_mut().zip(&own.inputs) {
        let theirs = counterpart(own, original, other)?;
        input.is_shape_tensor = theirs.is_shape_tensor;
        for (axis, their_axis) in input.shape.iter_mut().zip(&theirs.shape) {
            if axis.fixed().is_none() {
                *axis = their_axis.clone();
            }
        }
    }
    Ok(narrowed)
}

/// Inputs are paired by name, or else by position.
fn counterpart<'a>(
    own: &ModelInfo,
    input: &TensorInfo,
    other: &'a ModelInfo,
) -> Result<&'a TensorInfo> {
    let by_position = || own.inputs.iter().zip(&other.inputs).find(|(own, _)| *own == input);
    let found = other.input(&input.name).ok().or_else(|| Some(by_position()?.1));
    let suits = |theirs: &&TensorInfo| {
        let mut sizes =
            input.shape.iter().zip(&theirs.shape).filter_map(|(a, b)| a.fixed().zip(b.fixed()));
        own.inputs.len() == other.inputs.len()
            && theirs.dtype.is_float() == input.dtype.is_float()
            && theirs.shape.len() == input.shape.len()
            && sizes.all(|(a, b)| a == b)
    };
    found.filter(suits).ok_or_else(|| {
        let what = format!("\"{}\" ({} {})", input.name, input.dtype, input.shape_text());
        Error::new(
            ErrorKind::Choice,
            format!("The two models take different inputs, so {what} cannot be fed to both."),
            "Name two forms of one model, with the same inputs and outputs.",
        )
    })
}
