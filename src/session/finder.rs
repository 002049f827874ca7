//! Trying the likely channel orders and normalizations on the user's pictures.

use super::truth::class_of;
use super::{Model, Outcome, Preprocessor, Truth};
use crate::backend::Progress;
use crate::diagnose::{Evidence, FEWEST_PICTURES, Standing};
use crate::error::{Error, ErrorKind, Result};
use crate::postprocess::{Activation, Content, DecodingEdits, Postprocessor, View};
use crate::preprocess::{Channels, Normalize, Picture, PictureSource, Recipe, RecipeEdits};
use crate::util::choice::Choice;
use crate::util::{Shared, text};
use crate::worker::Cancel;

/// More would add time and little else.
const MOST_PICTURES: usize = 64;
const ENOUGH_PICTURES: usize = 24;
/// CLIP's constants are too near ImageNet's for any pictures to separate them.
const NORMALIZATIONS: [Normalize; 5] =
    [Normalize::Unit, Normalize::Imagenet, Normalize::Signed, Normalize::Raw, Normalize::Caffe];
const FAINTEST_BOX: f32 = 0.05;

pub struct Finder<'a> {
    pub model: &'a Model,
    /// All else in its recipe is kept.
    pub preprocessor: &'a Preprocessor,
    pub postprocessor: &'a Postprocessor,
    pub pictures: &'a [PictureSource],
    pub truth: &'a Truth,
    pub cancel: &'a Cancel,
}

pub struct Candidate {
    pub edits: RecipeEdits,
    pub recipe: Recipe,
    pub standing: Standing,
}

pub struct Ranking {
    /// Best first.
    pub candidates: Vec<Candidate>,
    pub pictures: usize,
    /// How many of them had a known class or mask.
    pub labelled: usize,
    pub view: View,
    /// Of the pictures that were left out.
    pub errors: Vec<Error>,
}

impl Finder<'_> {
    pub fn run(&self, mut report: impl FnMut(Progress)) -> Result<Ranking> {
        self.preprocessor.check_extra_inputs()?;
        let all_edits = self.candidates();
        let preprocessors: Vec<_> = all_edits
            .iter()
            .map(|edits| Preprocessor {
                recipe: self.preprocessor.recipe.with(edits),
                ..self.preprocessor.clone()
            })
            .collect();
        let mut evidence = vec![Vec::new(); preprocessors.len()];
        let (mut alive, mut postprocessor, mut errors, mut labelled) =
            (Vec::from_iter(0..preprocessors.len()), None, Vec::new(), 0);
        let count = self.pictures.len().min(MOST_PICTURES);
        // Spread over the list, which may be sorted by class.
        for step in 0..count {
            let source = &self.pictures[step * self.pictures.len() / count];
            report(Progress {
                doing: format!("Trying {}", text::counted(alive.len(), "recipe")),
                share: Some(step as f32 / count as f32),
            });
            let judged = Picture::decode(source).and_then(|picture| {
                let postprocessor = match &postprocessor {
                    Some(postprocessor) => postprocessor,
                    None => {
                        postprocessor.insert(self.common_postprocessor(&picture, &preprocessors)?)
                    }
                };
                self.judge(
                    source,
                    &picture,
                    alive.iter().map(|&candidate| &preprocessors[candidate]),
                    postprocessor,
                )
            });
            self.cancel.check()?;
            match judged {
                Ok((found, has_truth)) => {
                    alive
                        .iter()
                        .zip(found)
                        .for_each(|(&candidate, found)| evidence[candidate].push(found));
                    labelled += usize::from(has_truth);
                }
                Err(error) => errors.push(error),
            }
            if let count @ FEWEST_PICTURES.. = evidence[alive[0]].len()
                && count.is_multiple_of(4)
            {
                let standings = Standing::of_all(&evidence);
                alive.retain(|&candidate| !standings[candidate].is_hopeless());
            }
        }
        let (pictures @ 1.., Some(postprocessor)) = (evidence[alive[0]].len(), postprocessor)
        else {
            return Err(errors.into_iter().next().unwrap_or_else(|| {
                Error::new(ErrorKind::Choice, "There are no pictures to try.", "Add some.")
            }));
        };
        let candidate = |((edits, preprocessor), standing): ((_, Preprocessor), _)| Candidate {
            edits,
            recipe: preprocessor.recipe,
            standing,
        };
        let mut candidates: Vec<_> = all_edits
            .into_iter()
            .zip(preprocessors)
            .zip(Standing::of_all(&evidence))
            .map(candidate)
            .collect();
        candidates.sort_by(|a, b| {
            b.standing
                .score
                .total_cmp(&a.standing.score)
                .then(b.standing.is_plausible().cmp(&a.standing.is_plausible()))
        });
        Ok(Ranking {
            candidates,
            pictures,
            labelled,
            view: postprocessor.edits.view.unwrap_or_default(),
            errors,
        })
    }

    fn candidates(&self) -> Vec<RecipeEdits> {
        let own = [self.preprocessor.recipe.channels];
        let orders = if own[0].count() == 3 { &[Channels::Rgb, Channels::Bgr][..] } else { &own };
        let normalizations = if self.preprocessor.input.tensor.dtype.is_float() {
            &NORMALIZATIONS[..]
        } else {
            &[Normalize::Raw]
        };
        let pair = |channels, normalize| RecipeEdits {
            channels: Some(channels),
            normalize: Some(normalize),
            ..RecipeEdits::default()
        };
        orders
            .iter()
            .flat_map(|&channels| {
                normalizations.iter().map(move |&normalize| pair(channels, normalize))
            })
            .collect()
    }

    fn outcome(
        &self,
        picture: &Picture,
        preprocessor: &Preprocessor,
        postprocessor: &Postprocessor,
        like: Option<&Outcome>,
    ) -> Result<Outcome> {
        let preprocessed =
            preprocessor.preprocess(picture, like.map(|outcome| &*outcome.preprocessed))?;
        let inference = self.model.infer_one(preprocessor, &preprocessed, self.cancel)?;
        Outcome::read(Shared::new(preprocessed), Shared::new(inference), postprocessor)
    }

    /// One way to read every candidate's results, since a wrong recipe can spoil the guess. Logits
    /// are logits if any candidate shows them so.
    fn common_postprocessor(
        &self,
        picture: &Picture,
        preprocessors: &[Preprocessor],
    ) -> Result<Postprocessor> {
        let outcomes = preprocessors
            .iter()
            .map(|preprocessor| self.outcome(picture, preprocessor, self.postprocessor, None))
            .collect::<Result<Vec<_>>>()?;
        let votes = |outcome: &&Outcome| {
            let decoding = &outcome.answer.decoding;
            let alike =
                outcomes.iter().filter(|other| other.answer.decoding.view == decoding.view).count();
            (
                decoding.view != View::Tensor,
                alike,
                decoding.activation != Activation::None,
                outcome.findings.is_empty(),
            )
        };
        let chosen = outcomes
            .iter()
            .rev()
            .max_by_key(votes)
            .filter(|chosen| chosen.answer.decoding.view != View::Tensor)
            .ok_or_else(|| {
                Error::new(
                    ErrorKind::Choice,
                    "A plain tensor gives nothing to judge a recipe by.",
                    "Choose an output or a view of classes, a mask or boxes.",
                )
            })?;
        let postprocessor = chosen.postprocessor_like(self.postprocessor);
        let threshold = (chosen.answer.decoding.view == View::Boxes)
            .then_some(FAINTEST_BOX)
            .or(postprocessor.edits.threshold);
        // An image's range follows its input's, so each candidate's is guessed anew.
        Ok(Postprocessor {
            edits: DecodingEdits {
                threshold,
                range: self.postprocessor.edits.range,
                ..postprocessor.edits
            },
            ..postprocessor
        })
    }

    /// Each feed's evidence, and whether the truth about the picture was known.
    fn judge<'f>(
        &self,
        source: &PictureSource,
        picture: &Picture,
        preprocessors: impl Iterator<Item = &'f Preprocessor>,
        postprocessor: &Postprocessor,
    ) -> Result<(Vec<Evidence>, bool)> {
        let (size, mirror_image) =
            (picture.size(), std::cell::LazyCell::new(|| picture.mirrored()));
        let (mut all, mut has_truth, mut last) = (Vec::new(), false, None);
        for preprocessor in preprocessors {
            let outcome = self.outcome(picture, preprocessor, postprocessor, last.as_ref())?;
            let (output, answer) = (&outcome.output().tensor, &outcome.answer);
            let true_score = self.truth.score(source, answer)?;
            has_truth |= true_score.is_some();
            all.push(match (&answer.content, true_score) {
                _ if answer.stats.non_finite > 0 => Evidence::NONE,
                (Ok(Content::Classes(classes)), _) => Evidence::of_classes(
                    output,
                    answer,
                    class_of(source, &answer.labels, classes.count),
                ),
                (Ok(Content::Mask(_)), Some((_, iou))) => Evidence::Score(iou),
                (Ok(content @ (Content::Mask(_) | Content::Boxes(_))), _) => {
                    let twin = self.outcome(&mirror_image, preprocessor, postprocessor, None)?;
                    match (content, &twin.answer.content) {
                        (Content::Mask(own), Ok(Content::Mask(other))) => Evidence::of_masks(
                            [(output, answer, own), (&twin.output().tensor, &twin.answer, other)],
                            [size.width, size.height],
                        ),
                        (Content::Boxes(own), Ok(Content::Boxes(other))) => {
                            Evidence::of_boxes(own, other, size.width as f32)
                        }
                        _ => Evidence::NONE,
                    }
                }
                (Ok(content), _) => Evidence::of_image(content),
                (Err(_), _) => Evidence::NONE,
            });
            last = Some(outcome);
        }
        Ok((all, has_truth))
    }
}

impl Candidate {
    /// `BGR with ImageNet (or CLIP)`
    pub fn name(&self) -> String {
        let also = if self.recipe.normalize == Normalize::Imagenet { " (or CLIP)" } else { "" };
        format!("{} with {}{also}", self.recipe.channels.label(), self.recipe.normalize.label())
    }
}

impl Ranking {
    pub fn plausible(&self) -> impl Iterator<Item = &Candidate> {
        self.candidates.iter().filter(|candidate| candidate.standing.is_plausible())
    }

    /// How sure the ranking is, and what would make it surer.
    pub fn verdict(&self) -> String {
        let (best, rivals) = (self.candidates[0].name(), self.plausible().count() - 1);
        let pictures = text::counted(self.pictures, "picture");
        if self.view == View::Image {
            return format!(
                "A generated image has no right answer to score. {} of the {} recipes keep it inside its range; compare those by eye. \
                 Nothing here can tell the channel order.",
                rivals + 1,
                self.candidates.len()
            );
        }
        let found = match rivals {
            0 => format!("On {pictures}, {best} is clearly ahead."),
            _ if rivals + 1 == self.candidates.len() => {
                format!("{pictures} cannot tell the recipes apart.")
            }
            1 | 2 => format!(
                "{best} leads, but {pictures} cannot tell it from {}.",
                text::joined(self.plausible().skip(1).map(Candidate::name), " or from ")
            ),
            _ => format!("{best} leads, but {pictures} cannot tell it from {rivals} others."),
        };
        let advice = match self.view {
            _ if self.pictures < ENOUGH_PICTURES => {
                " That is too few to be sure: give 24 or more, with varied subjects."
            }
            View::Classes if rivals > 0 && self.labelled == 0 => {
                " Folders named for the pictures' classes would tell more."
            }
            View::Mask if self.labelled == 0 => " With no true masks, check it by eye.",
            _ => "",
        };
        format!("{found}{advice}")
    }
}
