//! The user's own tensor beside the intended one, and what the model makes of each.

use super::{Card, Difference, Drawable, InputPreview, LiveInput};
use crate::diagnose::{self, Explanation, FinalBox};
use crate::error::{Error, ErrorKind, Result};
use crate::preprocess::{InputTensor, Picture, Placement, RecipeEdits};
use crate::session::recording::ReviewedRun;
use crate::session::{
    Explained, Outcome, OutputSource, Preprocessed, Reference, Setup, Subject, as_model_gets_it,
    study,
};
use crate::tensor::{Saved, Tensor};
use crate::util::{Shared, text};
use crate::worker::Cancel;

pub struct Examination {
    pub verdict: String,
    pub is_match: bool,
    pub differences: Vec<diagnose::Difference>,
    /// The choices that made the user's tensor, where ours are only defaults.
    pub user_choices: Option<RecipeEdits>,
    pub picture: Drawable,
    pub placement: Placement,
    /// The user's tensor and then the intended one, if the user's is an input.
    pub inputs: Option<[InputPreview; 2]>,
    /// Each result has a title, and the user's comes first.
    pub results: Vec<(&'static str, Result<Card>)>,
    /// The user's final boxes, if those are what was saved.
    pub boxes: Vec<[f32; 4]>,
    pub difference: Option<Difference>,
}

impl Examination {
    pub(super) fn new(
        saved: &Saved,
        input: &LiveInput,
        setup: &Setup,
        cancel: &Cancel,
    ) -> Result<Self> {
        let setup = &setup.with_preprocessor(input.preprocessor.clone());
        let picture = &input.picture.picture;
        let intended_input = input.preview.as_ref().map_err(Clone::clone)?.preprocessed.clone();
        let intended =
            setup.model().is_ok().then(|| setup.finish(intended_input.clone(), None, cancel));
        let explained = Explained::new(saved, picture, &setup.preprocessor, || {
            let outcome = setup
                .finish(intended_input.clone(), intended.as_ref()?.as_ref().ok(), cancel)
                .ok()?;
            Some(Reference { setup: setup.clone(), picture, outcome, cancel })
        });

        let verdict = Explained::verdict(explained.as_ref(), saved, &input.picture.source.name());
        let mut examination = Self::bare(verdict, input.picture.drawable.clone(), &intended_input);
        let Some(Explained { explanation, subject, perhaps_right }) = explained else {
            return Ok(examination);
        };
        match (subject, intended) {
            (Subject::Input, intended) => {
                let own = examination.show_inputs(&explanation, picture, setup, &intended_input)?;
                if let Some(intended) = intended {
                    let setup = intended
                        .as_ref()
                        .map_or(setup.clone(), |intended| setup.pinned_to(intended));
                    let outcome = check_type(&explanation.item, &intended_input.input)
                        .and_then(|()| check_fits(&own.input, &intended_input.input, &setup))
                        .and_then(|()| setup.finish(own, None, cancel));
                    examination.results = cards([outcome, intended]);
                }
            }
            (Subject::Output(name), Some(Ok(intended))) => {
                examination.compare_outputs(&name, &explanation.item, &intended, setup, cancel)?;
            }
            (Subject::Boxes, Some(Ok(intended))) => {
                examination.boxes = FinalBox::all_in(&explanation.item)
                    .iter()
                    .flatten()
                    .map(|own| own.xyxy)
                    .collect();
                examination.results = vec![("Intended result", card(intended))];
            }
            (_, Some(Err(_)) | None) => {}
        }
        Ok(Self {
            is_match: explanation.is_match(),
            differences: explanation.differences,
            user_choices: Some(perhaps_right).filter(|edits| *edits != RecipeEdits::default()),
            ..examination
        })
    }

    /// What the model got and gave in a recorded run. `None` if there is no picture to hold it to.
    pub(super) fn of_run(run: &ReviewedRun, cancel: &Cancel) -> Result<Option<Self>> {
        let (Some(picture), Some(setup)) = (&run.picture, &run.setup) else { return Ok(None) };
        let mut fed = Shared::new(setup.preprocessor.preprocess(picture, None)?);
        let mut examination = Self::bare(run.verdict.clone(), Drawable::of(&picture.pixels)?, &fed);
        if let Some(Explained { explanation, .. }) = &run.explained {
            fed = examination.show_inputs(explanation, picture, setup, &fed)?;
        }
        if setup.source != OutputSource::None {
            examination.results =
                vec![("What the model gave", setup.finish(fed, None, cancel).and_then(card))];
        }
        Ok(Some(examination))
    }

    fn bare(verdict: String, picture: Drawable, intended: &Preprocessed) -> Self {
        Self {
            verdict,
            is_match: false,
            differences: Vec::new(),
            user_choices: None,
            picture,
            placement: intended.fitted.placement,
            inputs: None,
            results: Vec::new(),
            boxes: Vec::new(),
            difference: None,
        }
    }

    /// Returns the user's input as the model gets it.
    fn show_inputs(
        &mut self,
        explanation: &Explanation,
        picture: &Picture,
        setup: &Setup,
        intended: &Shared<Preprocessed>,
    ) -> Result<Shared<Preprocessed>> {
        let own = Shared::new(as_model_gets_it(
            explanation,
            picture,
            &setup.preprocessor.input,
            intended,
        )?);
        self.difference = Difference::of_inputs(&[Some([&own.input, &intended.input])]).remove(0);
        self.inputs = Some([InputPreview::new(own.clone())?, InputPreview::new(intended.clone())?]);
        Ok(own)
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
        self.results = cards([user_outcome, intended].map(Ok));
        Ok(())
    }
}

fn card(outcome: Outcome) -> Result<Card> {
    let colours = outcome.colours();
    Card::of(outcome, &colours)
}

fn cards(outcomes: [Result<Outcome>; 2]) -> Vec<(&'static str, Result<Card>)> {
    let colours = study::colours_of(&outcomes);
    let cards = outcomes.map(|outcome| Card::of(outcome?, &colours));
    ["Your result", "Intended result"].into_iter().zip(cards).collect()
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
