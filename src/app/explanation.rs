//! The user's own tensor beside the intended one, and what the model makes of each.

use super::{Card, Difference, InputPreview, LiveInput};
use crate::diagnose::Explanation;
use crate::error::{Error, ErrorKind, Result};
use crate::preprocess::{InputTensor, RecipeEdits};
use crate::session::{Explained, Outcome, Preprocessed, Setup, as_model_gets_it, study};
use crate::tensor::{Named, Saved, Tensor};
use crate::util::{Shared, text};
use crate::worker::Cancel;

/// Each pair has the user's side first, and then the intended one.
pub struct Examination {
    pub input: Shared<LiveInput>,
    pub explained: Option<Explained>,
    /// The two tensors, if the user's is an input.
    pub inputs: Option<[InputPreview; 2]>,
    /// The two results, if there is a model.
    pub results: Option<[Result<Card>; 2]>,
    pub difference: Option<Difference>,
}

impl Examination {
    /// The choices that made the user's tensor, where ours are only defaults.
    pub fn user_choices(&self) -> Option<&RecipeEdits> {
        let edits = &self.explained.as_ref()?.perhaps_right;
        (*edits != RecipeEdits::default()).then_some(edits)
    }

    pub(super) fn new(
        saved: &Saved,
        input: Shared<LiveInput>,
        setup: &Setup,
        cancel: &Cancel,
    ) -> Result<Self> {
        let setup = &setup.with_preprocessor(input.preprocessor.clone());
        let intended_input = input.preview.as_ref().map_err(Clone::clone)?.preprocessed.clone();
        let intended =
            setup.model().is_ok().then(|| setup.finish(intended_input.clone(), None, cancel));
        let explained = Explained::new(saved, &input.picture.picture, &setup.preprocessor, || {
            intended.as_ref()?.as_ref().ok()
        });

        let mut examination =
            Self { input, explained: None, inputs: None, results: None, difference: None };
        match (&explained, intended) {
            (Some(Explained { explanation, output: None, .. }), intended) => {
                examination.compare_inputs(explanation, intended_input, intended, setup, cancel)?;
            }
            (Some(Explained { explanation, output: Some(name), .. }), Some(Ok(intended))) => {
                examination.compare_outputs(name, &explanation.item, &intended, setup, cancel)?;
            }
            // Even an output that cannot be explained is worth seeing beside the right one.
            (None, Some(Ok(intended))) => {
                let Named { name, tensor } = intended.output();
                if let Some(values) = saved.interpretations(name, tensor.dtype()).next()
                    && values.len() == tensor.len()
                    && values.len() != intended_input.input.tensor.len()
                {
                    let output = values.reshaped(tensor.shape().to_vec())?;
                    examination.compare_outputs(name, &output, &intended, setup, cancel)?;
                }
            }
            (_, Some(Err(_)) | None) => {}
        }
        Ok(Self { explained, ..examination })
    }

    fn compare_inputs(
        &mut self,
        explanation: &Explanation,
        intended_input: Shared<Preprocessed>,
        intended: Option<Result<Outcome>>,
        setup: &Setup,
        cancel: &Cancel,
    ) -> Result<()> {
        let user_input = Shared::new(as_model_gets_it(
            explanation,
            &self.input.picture.picture,
            &self.input.preprocessor.input,
            &intended_input,
        )?);
        if let Some(intended) = intended {
            let setup =
                intended.as_ref().map_or(setup.clone(), |intended| setup.pinned_to(intended));
            let user_outcome = check_type(&explanation.item, &intended_input.input)
                .and_then(|()| check_fits(&user_input.input, &intended_input.input, &setup))
                .and_then(|()| setup.finish(user_input.clone(), None, cancel));
            self.results = Some(cards([user_outcome, intended]));
        }
        self.difference =
            Difference::of_inputs(&[Some([&user_input.input, &intended_input.input])]).remove(0);
        self.inputs = Some([InputPreview::new(user_input)?, InputPreview::new(intended_input)?]);
        Ok(())
    }

    fn compare_outputs(
        &mut self,
        name: &str,
        user_output: &Tensor,
        intended: &Outcome,
        setup: &Setup,
        cancel: &Cancel,
    ) -> Result<()> {
        let mut setup = setup.clone();
        setup.postprocessor.edits.common.output = Some(name.to_owned());
        let intended = setup.finish(intended.preprocessed.clone(), Some(intended), cancel)?;

        let mut outputs = intended.inference.outputs.clone();
        outputs[intended.postprocessed.output].tensor = user_output.clone();
        let mut setup = setup.with_saved_outputs(outputs, &intended);
        if user_output.shape() != intended.output().tensor.shape() {
            setup.postprocessor.edits.common.output_layout =
                Some(intended.postprocessed.layout.value().other());
        }
        let user_outcome = setup.finish(intended.preprocessed.clone(), None, cancel)?;
        self.difference = Difference::of_outputs(&[Some([&user_outcome, &intended])]).remove(0);
        self.results = Some(cards([user_outcome, intended].map(Ok)));
        Ok(())
    }
}

fn cards(outcomes: [Result<Outcome>; 2]) -> [Result<Card>; 2] {
    let colours = study::colours_of(&outcomes);
    outcomes.map(|outcome| Card::of(outcome?, &colours))
}

fn check_fits(user: &InputTensor, intended: &InputTensor, setup: &Setup) -> Result<()> {
    if setup.preprocessor.input.profiles_for(user.tensor.shape(), user.written).is_ok() {
        return Ok(());
    }
    let [values, room] = [user, intended].map(|side| text::grouped(side.tensor.len()));
    Err(Error::new(
        ErrorKind::Format,
        format!("{values} values will not go into {room}."),
        "Your program fails here, or copies only part of them.",
    ))
}

fn check_type(user: &Tensor, intended: &InputTensor) -> Result<()> {
    let [own, wanted] = [user, &intended.tensor].map(Tensor::dtype);
    if own == wanted {
        return Ok(());
    }
    let [bytes, room] = [user, &intended.tensor].map(|tensor| text::grouped(tensor.bytes().len()));
    Err(Error::new(
        ErrorKind::Format,
        format!("{bytes} bytes of {own} go into {room} bytes of {wanted}."),
        "Your program fails here, or the model reads noise.",
    ))
}
