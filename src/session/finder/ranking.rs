//! What a search has found, and how far that goes.

use super::candidates;
use super::search::Found;
use super::trials::FEWEST_PICTURES;
use crate::basis::Basis;
use crate::diagnose::{Merit, Scoring, Standing};
use crate::error::Error;
use crate::postprocess::{Finding, Judging, Totals, View};
use crate::preprocess::{Recipe, RecipeBasis, RecipeEdits};
use crate::session::Preprocessor;
use crate::util::text;

const ENOUGH_PICTURES: usize = 24;
/// A tie of more recipes than this is counted, not listed.
const MOST_NAMED: usize = 3;

pub struct Candidate {
    /// What makes the user's recipe this one.
    pub edits: RecipeEdits,
    pub recipe: Recipe,
    pub standing: Standing,
    /// How right it was, if the truth is known and it had every picture.
    pub against_truth: Totals,
}

pub struct Ranking {
    pub(super) found: Found,
    pub pictures: usize,
    /// How many of the pictures were scored against their truth.
    pub labelled: usize,
    pub view: View,
    /// What the scores measure, to follow "Scores are".
    pub unit: String,
    pub findings: Vec<Finding>,
    /// Why the pictures that were left out failed.
    pub errors: Vec<Error>,
    pub(super) judging: Judging,
    pub(super) scoring: Scoring,
    /// The best candidate's.
    pub(super) merit: Merit,
}

impl Candidate {
    /// `BGR with ImageNet (or CLIP)`
    pub fn name(&self) -> String {
        candidates::colour_name(&self.recipe)
    }

    /// `--channels bgr --normalize imagenet`
    pub fn flags(&self) -> String {
        let fields = self.edits.to_fields();
        let flag = |(key, value): (&String, &serde_json::Value)| {
            format!("--{key} {}", value.as_str().map_or_else(|| value.to_string(), str::to_owned))
        };
        text::joined(fields.iter().map(flag), " ")
    }

    /// `0.65 (72.0% right)`
    pub fn result(&self) -> String {
        let score = format!("{:.2}", self.standing.score);
        match self.against_truth.words().next() {
            Some(words) => format!("{score} ({words})"),
            None => score,
        }
    }
}

impl Ranking {
    /// The best comes first. There is at least one.
    pub fn candidates(&self) -> &[Candidate] {
        &self.found.candidates
    }

    /// The fields that were varied, by their flags' names.
    pub fn varied(&self) -> &[&'static str] {
        &self.found.varied
    }

    /// Those that the pictures cannot tell from the best, which is among them.
    pub fn plausible(&self) -> impl Iterator<Item = &Candidate> {
        self.candidates().iter().filter(|candidate| candidate.standing.is_plausible())
    }

    /// The candidate with a recipe's channel order and normalization.
    pub fn candidate_like(&self, recipe: &Recipe) -> Option<&Candidate> {
        self.candidates().iter().find(|candidate| {
            candidate.recipe.channels == recipe.channels
                && normalize_alike(&candidate.recipe, recipe)
        })
    }

    /// Whether even the best is of any use.
    pub fn works(&self) -> bool {
        self.merit != Merit::Useless
    }

    /// Whether the order means anything, beyond ruling some recipes out.
    pub fn is_ranked(&self) -> bool {
        matches!(self.judging, Judging::Ranks { .. })
    }

    /// The best, if it works and nothing ties with it.
    pub fn winner(&self) -> Option<&Candidate> {
        (self.is_ranked() && self.works() && self.plausible().count() == 1)
            .then(|| &self.candidates()[0])
    }

    /// Those of `channels`, `normalize` and `fit` whose value in `recipe` has clearly beaten every
    /// other, on evidence that is strong enough to go by.
    pub fn verified(&self, recipe: &Recipe) -> Vec<&'static str> {
        let can_verify = match (self.scoring, self.judging) {
            (Scoring::Truth, _) => true,
            (Scoring::Pictures, Judging::Ranks { yardstick, .. }) => yardstick.can_verify,
            _ => false,
        };
        if !can_verify || self.merit != Merit::Sound || self.pictures < FEWEST_PICTURES {
            return Vec::new();
        }
        let left = || {
            let left = self.candidates().iter().filter(|other| !other.standing.is_ruled_out());
            left.map(|other| &other.recipe)
        };
        let fields = [
            ("channels", left().all(|other| other.channels == recipe.channels)),
            ("normalize", left().all(|other| normalize_alike(other, recipe))),
            ("fit", self.found.tells_fit && left().all(|other| fit_alike(other, recipe))),
        ];
        let is_verified =
            |&(field, is_alone): &(&str, bool)| is_alone && self.varied().contains(&field);
        fields.into_iter().filter(is_verified).map(|(field, _)| field).collect()
    }

    /// A copy in which the defaults that this ranking verifies rest on it.
    pub fn applied_to(&self, preprocessor: &Preprocessor) -> Preprocessor {
        let mut checked = preprocessor.clone();
        let verified = self.verified(&preprocessor.recipe);
        let RecipeBasis { channels, normalize, fit, .. } = &mut checked.basis;
        for (field, basis) in [("channels", channels), ("normalize", normalize), ("fit", fit)] {
            if basis.is_default() && verified.contains(&field) {
                let pictures = text::counted(self.pictures, "picture");
                *basis = Basis::Inferred(format!("It did clearly best on {pictures}."));
            }
        }
        checked
    }

    /// What was found, how sure that is, and what would make it surer.
    pub fn verdict(&self) -> String {
        if let Judging::RulesOut { verdict } = self.judging
            && self.works()
        {
            return verdict(self.plausible().count(), self.candidates().len());
        }
        let mut sentences = vec![self.outcome()];
        if self.works() {
            sentences.extend(self.found.notes.iter().cloned());
        }
        sentences.extend(self.caveats().into_iter().map(str::to_owned));
        sentences.join(" ")
    }

    fn outcome(&self) -> String {
        let mut pictures = text::counted(self.pictures, "picture");
        if let Scoring::Crops(each) = self.scoring {
            pictures = format!("{} crops and mirror images of {pictures}", each * self.pictures);
        }
        let best = &self.candidates()[0];
        let tied = self.plausible().count();
        let is_clear = self.candidates()[1..].iter().all(|other| other.standing.is_ruled_out());
        match tied {
            _ if !self.works() && self.scoring == Scoring::Truth => format!(
                "None of these works: on {pictures}, the best scores {}. Check the truth and the \
                 labels. The model may need preprocessing that was not tried.",
                best.result()
            ),
            _ if !self.works() => format!(
                "None of these works: with each, the model makes next to nothing of {pictures}. It \
                 may need preprocessing that was not tried, or pictures that are more varied or \
                 more like those that it was trained on."
            ),
            _ if self.candidates().len() == 1 => {
                format!("The input takes only {}. It works on {pictures}.", best.name())
            }
            1 if is_clear => format!("On {pictures}, {} is clearly ahead.", best.name()),
            1 => format!("On {pictures}, {} is ahead.", best.name()),
            _ if tied == self.candidates().len() => {
                format!("No winner: {pictures} cannot tell the recipes apart.")
            }
            ..=MOST_NAMED => {
                let rivals =
                    text::joined(self.plausible().skip(1).map(Candidate::name), " or from ");
                format!("No winner: {pictures} cannot tell {} from {rivals}.", best.name())
            }
            _ => format!("No winner: {pictures} cannot tell {tied} of the recipes apart."),
        }
    }

    fn caveats(&self) -> Vec<&'static str> {
        let mut caveats = Vec::new();
        if self.merit == Merit::Weak {
            caveats
                .push("Even the best is not convincing, so the true recipe may be none of these.");
        }
        let best = &self.candidates()[0];
        if self.winner().is_some() && candidates::has_own_constants(&best.recipe) {
            caveats.push("Constants are searched in coarse steps, so take exact ones from the training code.");
        }
        let accuracy = |own: &Candidate| {
            own.against_truth.values().find(|(key, _)| *key == "accuracy").map(|(_, value)| value)
        };
        if self.winner().is_some()
            && self.candidates().iter().any(|other| accuracy(other) > accuracy(best))
        {
            caveats.push("A recipe with a lower score gets more pictures right, but on so few that count is the coarser measure.");
        }
        if self.winner().is_some() && accuracy(best).is_some() {
            caveats.push("The ranking is by the true class's probability, which tells recipes apart on fewer pictures than accuracy does.");
        }
        let is_sure = self.verified(&best.recipe).contains(&"normalize");
        caveats.extend(match (self.scoring, self.judging) {
            (Scoring::Crops(_), _) => Some(
                "That proves little: these are too few pictures, and their crops share their \
                 quirks. Give 24 or more, with varied subjects.",
            ),
            _ if self.pictures < ENOUGH_PICTURES && !is_sure => {
                Some("That is too few pictures to be sure: give 24 or more, with varied subjects.")
            }
            (Scoring::Pictures, Judging::Ranks { advice, .. }) if self.findings.is_empty() => {
                advice(self.winner().is_none())
            }
            _ => None,
        });
        caveats
    }
}

fn fit_alike(first: &Recipe, second: &Recipe) -> bool {
    first.fit == second.fit && first.crop_fraction == second.crop_fraction
}

fn normalize_alike(first: &Recipe, second: &Recipe) -> bool {
    first.constants(255.0) == second.constants(255.0)
}
