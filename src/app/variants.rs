//! The recipes and models that are set side by side, and the search for the best recipe.

use std::path::PathBuf;

use super::compared::{Compared, Table};
use super::{Derived, Job, Session, Setup};
use crate::backend::Backend;
use crate::error::{Error, Result};
use crate::model::ModelSource;
use crate::preprocess::{PictureSource, Recipe, RecipeEdits, Variation};
use crate::session::study::Variant;
use crate::session::{Finder, Model, Preprocessor, Ranking, Truth};
use crate::util::Shared;

/// After a search, at least this many of its candidates are shown.
const CANDIDATES_SHOWN: usize = 3;

/// The variants, the reference first.
pub struct Lineup {
    pub variants: Vec<Variant>,
    /// Where each is among the pinned recipes, if it is one.
    pub pins: Vec<Option<usize>>,
    /// The one that is the recipe in force.
    pub current: usize,
}

/// What a lineup is made from: the setup, the pins, the reference among them, and another model.
type Basis = (Setup, Vec<RecipeEdits>, Option<usize>, Option<Shared<Model>>);

#[derive(Default)]
pub struct Comparing {
    pub ranking: Option<Ranking>,
    pub against: Option<Shared<Model>>,
    truth: Shared<Truth>,
    lineup: Option<(Basis, Shared<Lineup>)>,
    pub picture: Derived<(PictureSource, Shared<Lineup>), Compared>,
    table: Option<Table>,
    loading_other: Option<Job<Model>>,
    finding: Option<Job<Ranking>>,
}

impl Comparing {
    pub fn finding_share(&self) -> Option<f32> {
        self.finding.as_ref().map(|job| job.progress().share.unwrap_or_default())
    }

    pub fn is_loading(&self) -> bool {
        self.loading_other.is_some()
    }

    pub(super) fn truth_folder(&self) -> Option<PathBuf> {
        self.truth.folder.clone()
    }

    /// For when a picture's file has changed.
    pub(super) fn forget_results(&mut self) {
        self.picture.retry();
        self.table = None;
    }

    pub fn table(&self) -> Option<&Table> {
        self.table.as_ref()
    }

    pub fn cancel(&mut self) {
        self.finding.take().iter().for_each(Job::cancel);
        self.loading_other.take().iter().for_each(Job::cancel);
        self.table.iter().for_each(Table::cancel);
        self.picture.cancel();
    }
}

impl Session {
    /// Keeps the selected picture's comparison up to date, and with `all_pictures` the table too.
    /// Call it in each frame that shows them.
    pub fn compare(&mut self, all_pictures: bool) -> Option<Shared<Lineup>> {
        let (setup, choices, comparing) =
            (self.setup.as_ref().ok()?, &self.choices, &mut self.comparing);
        let basis =
            (setup.clone(), choices.pins.clone(), choices.reference, comparing.against.clone());
        if comparing.lineup.as_ref().is_none_or(|(old, _)| *old != basis) {
            comparing.lineup = lineup(&basis).map(|lineup| (basis, Shared::new(lineup)));
        }
        let (lineup, decoded) = (comparing.lineup.as_ref()?.1.clone(), self.decoded.clone());
        let key = (self.gallery.selected()?.clone(), lineup.clone());
        comparing.picture.follow(&self.jobs, key, move |(source, lineup), earlier, cancel| {
            Ok(Compared::new(decoded.get(&source)?, lineup, earlier, cancel))
        });
        comparing
            .table
            .take_if(|table| !table.is_of(&lineup, self.gallery.pictures(), &comparing.truth));
        if all_pictures && comparing.table.is_none() {
            comparing.table =
                Some(Table::start(&self.jobs, &lineup, self.gallery.pictures(), &comparing.truth));
        }
        Some(lineup)
    }

    pub fn pin(&mut self, edits: RecipeEdits) {
        if !self.choices.pins.contains(&edits) {
            self.choices.pins.push(edits);
        }
    }

    /// Replaces the pins by the recipe in force with each of one field's values.
    pub fn sweep_field(&mut self, variation: &Variation) {
        self.choices.pins = variation.applied_to(std::slice::from_ref(&self.choices.recipe));
        (self.choices.reference, self.comparing.ranking) = (None, None);
    }

    /// The recipe that was in force stays pinned, so that nothing is lost.
    pub fn adopt_pin(&mut self, pin: usize) {
        if let Some(edits) = self.choices.pins.get(pin).cloned() {
            let old = std::mem::replace(&mut self.choices.recipe, edits);
            self.pin(old);
        }
    }

    pub fn unpin(&mut self, pin: usize) {
        self.choices.pins.remove(pin);
        self.choices.reference = self
            .choices
            .reference
            .filter(|&reference| reference != pin)
            .map(|at| at - usize::from(at > pin));
    }

    pub fn compare_against(&mut self, source: ModelSource, backend: Backend) {
        let mut host = self.host.clone();
        host.options.backend = backend;
        self.comparing.loading_other =
            Some(self.jobs.spawn(move |cancel| host.open(&source, cancel)));
    }

    pub fn open_true_masks(&mut self, folder: PathBuf) {
        self.errand(
            move || Truth::with_masks(&folder),
            |session, truth| session.comparing.truth = Shared::new(truth),
        );
    }

    pub fn find_recipe(&mut self) {
        let Ok(Setup { model: Some(model), preprocessor, postprocessor }) = self.setup.clone()
        else {
            return;
        };
        let (pictures, truth) = (self.gallery.pictures().clone(), self.comparing.truth.clone());
        let job = self.jobs.spawn_telling(move |cancel, tell| {
            Finder {
                model: &model,
                preprocessor: &preprocessor,
                postprocessor: &postprocessor,
                pictures: &pictures,
                truth: &truth,
                cancel,
            }
            .run(tell)
        });
        (self.comparing.finding, self.comparing.ranking) = (Some(job), None);
    }

    pub(super) fn collect_comparing(&mut self) {
        self.comparing.table.iter_mut().for_each(Table::collect);
        if let Some(loaded) = self.comparing.loading_other.as_mut().and_then(Job::take) {
            self.comparing.loading_other = None;
            let usable = loaded.and_then(|other| {
                Preprocessor::new(other.info(), None, &RecipeEdits::default()).map(|_| other)
            });
            usable
                .map(|other| self.comparing.against = Some(Shared::new(other)))
                .unwrap_or_else(|error| self.complain(error));
        }
        if let Some(found) = self.comparing.finding.as_mut().and_then(Job::take) {
            self.comparing.finding = None;
            found
                .map(|ranking| self.show_ranking(ranking))
                .unwrap_or_else(|error: Error| self.complain(error));
        }
    }

    fn show_ranking(&mut self, ranking: Ranking) {
        let shown =
            ranking.candidates.iter().take(ranking.plausible().count().max(CANDIDATES_SHOWN));
        self.choices.pins =
            shown.map(|candidate| self.choices.recipe.with(&candidate.edits)).collect();
        (self.choices.reference, self.comparing.ranking) = (Some(0), Some(ranking));
    }
}

/// Pins that come to the same recipe are shown once.
fn lineup((setup, pins, reference, against): &Basis) -> Option<Lineup> {
    let model = setup.model.as_ref()?;
    let pinned = |pin: usize| {
        let recipe = Recipe {
            input: setup.preprocessor.recipe.input.clone(),
            ..setup.preprocessor.guess.recipe.with(pins.get(pin)?)
        };
        Some((Some(pin), recipe))
    };
    let mut recipes: Vec<(Option<usize>, Recipe)> = Vec::new();
    for (pin, recipe) in reference
        .and_then(pinned)
        .into_iter()
        .chain([(None, setup.preprocessor.recipe.clone())])
        .chain((0..pins.len()).filter_map(pinned))
    {
        if recipes.iter().all(|(_, known)| *known != recipe) {
            recipes.push((pin, recipe));
        }
    }
    let names = match &recipes[..] {
        [_] => vec![model.source.name()],
        _ => Recipe::names(&recipes.iter().map(|(_, recipe)| recipe).collect::<Vec<_>>()),
    };
    let current = recipes.iter().position(|(_, recipe)| *recipe == setup.preprocessor.recipe)?;
    let (mut pins, recipes): (Vec<_>, Vec<_>) = recipes.into_iter().unzip();
    let variant = |(recipe, name)| Variant {
        name,
        model: model.clone(),
        preprocessor: Preprocessor { recipe, ..setup.preprocessor.clone() },
        postprocessor: setup.postprocessor.clone(),
        twin_of: None,
    };
    let mut variants: Vec<_> = recipes.into_iter().zip(names).map(variant).collect();
    let twin: Option<Result<Variant>> =
        against.as_ref().map(|other| Variant::twin(&variants, 0, other));
    variants.extend(twin.and_then(Result::ok));
    pins.resize(variants.len(), None);
    Some(Lineup { variants, pins, current })
}
