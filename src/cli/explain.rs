use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::flags::{self, HostFlags, OverwriteFlag, RecipeFlags};
use super::output::{self, Failure, Status};
use super::report::ReportFlag;
use super::{progress, record};
use crate::diagnose::Difference;
use crate::error::{Error, ErrorKind, Result};
use crate::model::ModelSource;
use crate::postprocess::json_number;
use crate::preprocess::{Picture, PictureSource, PicturesFound};
use crate::session::recording::Recording;
use crate::session::{
    Explained, Preprocessor, Reference, Setup, Subject, likeliest_input_picture,
    likeliest_output_picture,
};
use crate::tensor::{DType, Saved};
use crate::util::{files, text};
use crate::worker::Cancel;

#[derive(clap::Args)]
pub struct Explain {
    /// What your code feeds the model, or gets from it: .npy, .npz, or bare little-endian bytes.
    /// Or a recording, which needs nothing else
    tensor: PathBuf,
    /// The picture that it came from, or a folder or a video to find that in
    picture: Option<PathBuf>,
    /// The model whose input gives the intended size, layout and type
    #[arg(long)]
    model: Option<ModelSource>,
    /// Take the tensor for this output [default: the input, or else any output]
    #[arg(long, value_name = "NAME", requires = "model")]
    output: Option<String>,
    /// The intended element type [default: the model's, else float32]
    #[arg(long, conflicts_with = "model")]
    dtype: Option<DType>,
    #[command(flatten)]
    report: ReportFlag,
    #[command(flatten)]
    overwrite: OverwriteFlag,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    recipe: RecipeFlags,
    #[command(flatten)]
    host: HostFlags,
}

impl Explain {
    pub fn execute(self) -> Result<Status, Failure> {
        let mut choices = self.recipe.choices()?;
        choices.decoding.common.output.clone_from(&self.output);
        self.report.check(|| {
            let guard = self.overwrite.guard(&self.recipe, &choices).with_models(&self.model);
            guard.with_files([&self.tensor]).with_files(&self.picture)
        })?;
        let argument = match (Recording::recognizes(&self.tensor), &self.picture) {
            (false, Some(argument)) => argument,
            (false, None) => {
                return Err(Failure::Usage("name the picture that the tensor came from".into()));
            }
            (true, None) if self.model.is_none() && self.dtype.is_none() => {
                return record::present(
                    &Recording::load(&self.tensor)?,
                    &choices.recipe,
                    self.json,
                    &self.report,
                );
            }
            (true, _) => {
                return Err(Failure::Usage(
                    "a recording holds its own model, types and pictures".into(),
                ));
            }
        };
        let saved = Saved::load(&self.tensor)?;
        let host = self.host.host()?;
        let cancel = progress::watched();
        let preprocessor = match &self.model {
            Some(model) => Preprocessor::new(&host.describe(model, &cancel)?, &choices)?,
            None => Preprocessor::without_model(self.dtype.unwrap_or_default(), &choices.recipe),
        };
        flags::note_unused(&[&preprocessor.recipe]);
        // The model is loaded only if it is needed, since an input can be explained with no GPU.
        let setup = LazyCell::new(|| {
            self.model
                .as_ref()
                .map(|model| Setup::new(&flags::open(&host, model, &cancel)?, &choices))
        });

        let source =
            find_picture(argument, &saved, &preprocessor, || setup.clone()?.ok(), &cancel)?;
        let picture = Picture::decode(&source)?;
        let reference = || {
            let run = |setup: Setup| -> Result<_> {
                let outcome = setup.run(&picture, None, &cancel)?;
                Ok(Reference { setup, picture: &picture, outcome, cancel: &cancel })
            };
            setup.clone().map(|setup| run(setup?)).transpose()
        };
        let found = if self.output.is_some() {
            reference()?.and_then(|own| own.explain_output(&saved, own.outcome.output()))
        } else {
            let unknown =
                |error: &_| output::note(&format!("note: The model was not run. {error}"));
            Explained::new(&saved, &picture, &preprocessor, || {
                reference().inspect_err(unknown).ok()?
            })
        };

        let verdict = Explained::verdict(found.as_ref(), &saved, &source.name());
        if self.model.is_none() && !found.as_ref().is_some_and(|own| own.explanation.is_exact()) {
            output::note("note: To have it tried as an output too, add --model MODEL.");
        }
        self.print(found.as_ref(), &verdict, &source)?;
        let is_an_input = found.as_ref().is_some_and(|own| own.subject == Subject::Input);
        if is_an_input
            && self.model.is_some()
            && let Some(sentence) = preprocessor.unverified_sentence()
        {
            output::note(&format!("note: {sentence}"));
        }
        self.report.save(format!("{}, explained", files::name_of(&self.tensor)), |handout| {
            handout.say(&verdict);
            handout.say(format!("Intended: {}.", preprocessor.recipe.in_words()));
            if let Some(model) = &self.model {
                handout.say(format!("The model is {model}."));
            }
            handout.add_differences(
                "What differs",
                "",
                found.as_ref().map_or(&[], |own| &own.explanation.differences),
            );
            handout.add_explained_input(found.as_ref(), &picture, &preprocessor)
        })?;
        Ok(Status::Done)
    }

    fn print(
        &self,
        found: Option<&Explained>,
        verdict: &str,
        picture: &PictureSource,
    ) -> Result<(), Failure> {
        let differences = found.map_or(&[][..], |own| &own.explanation.differences);
        let found = found.filter(|own| own.is_match());
        let explanation = found.map(|own| &own.explanation);
        if self.json {
            let output = found.and_then(|own| match &own.subject {
                Subject::Output(name) => Some(name),
                Subject::Input | Subject::Boxes => None,
            });
            return Ok(output::print_json(&json!({
                "matched": found.is_some(),
                "recipe": explanation.map(|own| &own.recipe),
                "max_error": explanation.map(|own| json_number(own.max_error as f32)),
                "differences": differences,
                "exact": explanation.is_some_and(|own| own.is_exact()),
                "output": output,
                "picture": found.map(|_| picture.to_string()),
                "message": verdict,
            }))?);
        }
        output::print(verdict)?;
        print_differences(differences)?;
        if let Some(explanation) = explanation {
            output::print(&format!(
                "The largest error left is {}.",
                text::value(explanation.max_error)
            ))?;
        }
        Ok(())
    }
}

pub fn print_differences(differences: &[Difference]) -> std::io::Result<()> {
    for Difference { code, message } in differences {
        output::print(&format!("  {code:11}  {message}"))?;
    }
    Ok(())
}

/// Returns the picture that an argument names. A folder or a video is searched for the tensor's.
fn find_picture(
    argument: &Path,
    saved: &Saved,
    preprocessor: &Preprocessor,
    setup: impl FnOnce() -> Option<Setup>,
    cancel: &Cancel,
) -> Result<PictureSource> {
    let mut found = PicturesFound::default();
    found.add(argument)?;
    for error in &found.unreadable {
        output::report(error);
    }
    let pictures = found.pictures;
    if let [only] = &pictures[..] {
        return Ok(only.clone());
    }
    let _spinner =
        progress::spinner(format!("Looking through {}", text::counted(pictures.len(), "picture")));
    let mut place = likeliest_input_picture(saved, &pictures, preprocessor, cancel)?;
    if place.is_none()
        && let Some(setup) = setup()
    {
        place = likeliest_output_picture(saved, &pictures, &setup, cancel)?;
    }
    if place.is_none() {
        output::note(&format!(
            "note: It was not found in any picture of {}, so it is held to the first.",
            argument.display()
        ));
    }
    let none = || {
        Error::new(
            ErrorKind::Choice,
            format!("{} has no pictures.", argument.display()),
            "Name one.",
        )
    };
    pictures.get(place.unwrap_or(0)).cloned().ok_or_else(none)
}
