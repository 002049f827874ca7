//! Explaining one recorded run. It needs no model, since the recording has what that got and gave.

use super::{RecordedModel, Recording, Run, Seen, buffers};
use crate::diagnose::{Difference, explain_saved_picture};
use crate::error::{Error, ErrorKind, Result};
use crate::preprocess::{Picture, RecipeEdits, Size};
use crate::session::{Choices, Explained, Preprocessor, Setup};
use crate::tensor::{Grid, Named, Saved, Tensor};
use crate::util::{files, text};

pub struct ReviewedRun {
    pub verdict: String,
    pub differences: Vec<Difference>,
    /// Whether the input was reproduced from a picture.
    pub is_match: bool,
    /// The picture that the input was made from, or else the last that was opened.
    pub picture: Option<Picture>,
    pub explained: Option<Explained>,
    /// It gives the recorded outputs for the first item, and has the intended recipe.
    pub setup: Option<Setup>,
}

impl Recording {
    pub fn model_of(&self, run: &Run) -> &RecordedModel {
        &self.models[run.model]
    }

    /// The path of the picture that the first item was made from.
    pub fn picture_path(&self, run: &Run) -> Option<&String> {
        self.pictures.get(*run.items.iter().flatten().next()?)
    }

    /// `recipe` overrides what was said to be intended at the time.
    pub fn review(&self, run: &Run, recipe: &RecipeEdits) -> ReviewedRun {
        let place = run.items.iter().flatten().next().copied().or(run.last_picture);
        let picture = place.and_then(|place| self.picture(place).ok());
        let outputs = self.first_outputs(run);
        let mut reviewed = ReviewedRun {
            verdict: String::new(),
            differences: Vec::new(),
            is_match: false,
            picture,
            explained: None,
            setup: None,
        };

        reviewed.verdict = match self.picture_input(run) {
            Err(error) => format!("Its input was not explained. {}", error.cause),
            Ok((preprocessor, input)) => {
                let preprocessor = preprocessor.with(recipe);
                let saved = Saved::of(input);
                reviewed.explained = reviewed
                    .picture
                    .as_ref()
                    .and_then(|own| Explained::as_input(&saved, own, &preprocessor));
                reviewed.setup = Some(Setup::of_recorded(
                    &self.model_of(run).info(),
                    preprocessor,
                    outputs.clone(),
                ));
                match place.filter(|_| reviewed.picture.is_some()) {
                    Some(place) => Explained::verdict(
                        reviewed.explained.as_ref(),
                        &saved,
                        &self.picture_name(place),
                    ),
                    None => {
                        "The program had opened no picture, so there is none to hold its input to. \
                         Name the one that it fed."
                            .into()
                    }
                }
            }
        };
        if run.outputs.is_none() {
            reviewed.verdict.insert_str(0, "The run failed. ");
        }
        if let Some(Explained { explanation, .. }) = &reviewed.explained {
            reviewed.is_match = explanation.is_match();
            reviewed.differences.clone_from(&explanation.differences);
        }

        let before = reviewed.differences.len();
        reviewed.differences.extend(self.repeated_items(run));
        reviewed.differences.extend(buffers::differences(self.model_of(run), run));
        for Named { name, tensor } in &outputs {
            let advice = format!("That is in the output \"{name}\".");
            reviewed.differences.extend(Difference::of_non_finite(&tensor.to_f32(), &advice));
            reviewed.differences.extend(run.saved_picture.and_then(|place| {
                explain_saved_picture(&self.picture_name(place), &self.picture(place).ok()?, tensor)
            }));
        }
        if reviewed.differences.len() > before {
            let others = text::counted(reviewed.differences.len() - before, "difference");
            reviewed.verdict += &format!(" Its buffers, batch or results add {others}.");
        }
        reviewed
    }

    /// What is intended for the first model that was run, under `recipe`.
    pub fn setup(&self, recipe: &RecipeEdits) -> Option<Setup> {
        let run = self.runs.first()?;
        let (preprocessor, _) = self.picture_input(run).ok()?;
        Some(Setup::of_recorded(&self.model_of(run).info(), preprocessor.with(recipe), Vec::new()))
    }

    /// The input that takes the picture, and the recipe that was intended for it.
    pub(super) fn picture_input(&self, run: &Run) -> Result<(Preprocessor, Named)> {
        let model = self.model_of(run);
        let mut preprocessor = self.intended(model)?;
        let name = preprocessor.input.tensor.name.clone();
        let seen = run.inputs.iter().find(|seen| seen.name == name);
        let tensor = seen.and_then(|seen| self.tensor(model, seen)).ok_or_else(|| {
            let cause = format!(
                "\"{name}\" could not be read: it was too large, or not in the device's memory."
            );
            Error::new(ErrorKind::Choice, cause, "")
        })?;
        // Where the model takes many sizes and none was named, the program's own is as good as any.
        let item = tensor.shape().get(tensor.shape().len().saturating_sub(3)..).unwrap_or_default();
        if let Some(Grid { width, height, .. }) = Grid::of(item, preprocessor.recipe.layout)
            && preprocessor.input.fixed_size().is_none()
            && preprocessor.basis.size.is_default()
        {
            preprocessor = preprocessor.with(&RecipeEdits {
                size: Some(Size::new(width, height)),
                ..RecipeEdits::default()
            });
        }
        Ok((preprocessor, Named { name, tensor }))
    }

    pub(super) fn intended(&self, model: &RecordedModel) -> Result<Preprocessor> {
        // Extra inputs are not made again, so no file that a recording names is ever read.
        let recipe = RecipeEdits { input: Default::default(), ..model.recipe.with(&self.recipe) };
        Preprocessor::new(&model.info(), &Choices { recipe, ..Choices::default() })
    }

    /// Each output for the first item of the batch, where it has one for each.
    pub(super) fn first_outputs(&self, run: &Run) -> Vec<Named> {
        let batch = run.inputs.iter().find(|seen| seen.shape.len() == 4).map(|seen| seen.shape[0]);
        let first = |seen: &Seen| {
            let all = self.tensor(self.model_of(run), seen)?;
            let is_batched =
                batch.is_some_and(|batch| batch > 1 && seen.shape.first() == Some(&batch));
            Some(Named {
                name: seen.name.clone(),
                tensor: if is_batched { all.batch_item(0).ok()? } else { all },
            })
        };
        run.outputs.iter().flatten().filter_map(first).collect()
    }

    /// Bytes that the buffer lacked are zeros.
    fn tensor(&self, model: &RecordedModel, seen: &Seen) -> Option<Tensor> {
        let shape = seen.known_shape()?;
        let bytes = self.files.get(seen.file.as_ref()?)?;
        let format = model.port(&seen.name).map(|port| port.format).unwrap_or_default();
        let need = shape.iter().try_fold(seen.dtype.size(), |all, &size| all.checked_mul(size))?;
        // No buffer that the engine ran with is so small, and a damaged file must not ask for more.
        if need > 64 * bytes.len() {
            return None;
        }
        let mut packed = bytes.clone();
        packed.resize(format.padded_len(&shape) * seen.dtype.size(), 0);
        format.unpack(&packed, seen.dtype, shape).ok()
    }

    pub(super) fn picture(&self, place: usize) -> Result<Picture> {
        let bytes = self.files.get(&format!("picture-{place}")).map_or(&[][..], Vec::as_slice);
        Picture::from_bytes(bytes, self.picture_name(place).as_ref())
    }

    pub(super) fn picture_name(&self, place: usize) -> String {
        self.pictures.get(place).map(|path| files::name_of(path.as_ref())).unwrap_or_default()
    }

    /// A batch that holds a picture twice, though the program had opened one for each item.
    fn repeated_items(&self, run: &Run) -> Option<Difference> {
        let found = Vec::from_iter(run.items.iter().flatten());
        let has_repeats = (1..found.len()).any(|item| found[..item].contains(&found[item]));
        let name = |item: &Option<usize>| {
            item.map_or("none of them".into(), |place| self.picture_name(place))
        };
        let message = format!(
            "The program opened {}, but the batch's items hold {}. Copy each picture to its own \
             item.",
            text::counted(run.new_pictures, "picture"),
            text::listed(&Vec::from_iter(run.items.iter().map(name)))
        );
        (has_repeats && run.new_pictures >= run.items.len())
            .then(|| Difference::new("batch", message))
    }
}
