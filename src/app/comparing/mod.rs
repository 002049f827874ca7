//! The recipes and the model that are set beside the open one, and the search for the best recipe.

mod cards;
mod lineup;
mod other_model;
mod scores;
mod search;
mod table;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

pub use self::cards::{Card, Cards, Contrast};
use self::lineup::Lineup;
use self::other_model::OtherModel;
pub use self::scores::{ScoreRun, TruthView};
use self::search::{Purpose, Search, Subject};
pub use self::table::ResultTable;
use super::derived::{Lazy, Snapshot};
use super::{Gallery, Jobs, LiveResult, Request};
use crate::backend::Backend;
use crate::error::Result;
use crate::model::ModelSource;
use crate::preprocess::PictureSource;
use crate::session::{Choices, Host, Model, Ranking, Setup, Truth};
use crate::util::Shared;

/// After a search, at least this many of its candidates are shown.
const CANDIDATES_SHOWN: usize = 3;

pub enum CompareRequest {
    Against(ModelSource, Backend),
    /// Loads the other model anew, because its file has changed.
    ReloadOther,
    CloseOther,
    /// Scores the pictures anew, after that was cancelled.
    ScoreAgain,
    /// Searches for the recipe, and sets the best candidates side by side.
    FindRecipe,
    /// Searches, and leaves the variants as they are.
    CheckRecipe,
    /// Sets the best candidates of the last search side by side.
    ShowRanking,
    DismissRanking,
}

pub struct Comparing {
    jobs: Jobs,
    model: Shared<Model>,
    other: Option<OtherModel>,
    /// The workspace's truth, and the same when it has been matched with the pictures.
    opened_truth: Shared<Truth>,
    truth: Shared<Truth>,
    /// The pictures that the truth has been matched with.
    pictures: Shared<Vec<PictureSource>>,
    pub search: Search,
    is_ranking_on_show: bool,
    /// The last lineup that a page has asked for, with the choices that it was made from.
    lineup: RefCell<Option<(Choices, Result<Shared<Lineup>>)>>,
    cards: Lazy<(PictureSource, Shared<Lineup>), Cards>,
    table: RefCell<Option<Rc<ResultTable>>>,
    scores: RefCell<Option<Rc<ScoreRun>>>,
    truth_view: Lazy<(Shared<LiveResult>, Shared<Truth>), TruthView>,
}

impl Comparing {
    pub(super) fn new(jobs: &Jobs, model: &Shared<Model>) -> Self {
        Self {
            jobs: jobs.clone(),
            model: model.clone(),
            other: None,
            opened_truth: Shared::default(),
            truth: Shared::default(),
            pictures: Shared::default(),
            search: Search::default(),
            is_ranking_on_show: false,
            lineup: RefCell::default(),
            cards: Lazy::default(),
            table: RefCell::default(),
            scores: RefCell::default(),
            truth_view: Lazy::default(),
        }
    }

    pub fn other_model(&self) -> Option<&Shared<Model>> {
        self.other.as_ref()?.model.as_ref()
    }

    pub fn truth(&self) -> &Shared<Truth> {
        &self.truth
    }

    pub fn is_loading(&self) -> bool {
        self.other.as_ref().is_some_and(OtherModel::is_loading)
    }

    /// The ranking that the variants were taken from, until it is dismissed.
    pub fn ranking_on_show(&self) -> Option<&Ranking> {
        self.search.ranking().filter(|_| self.is_ranking_on_show)
    }

    pub fn lineup(&self, choices: &Choices) -> Result<Shared<Lineup>> {
        let make = || {
            (
                choices.clone(),
                Lineup::new(&self.model, choices, self.other_model()).map(Shared::new),
            )
        };
        self.lineup.borrow_mut().get_or_insert_with(make).1.clone()
    }

    /// The selected picture by each variant. `None` if there is no picture.
    pub fn cards(&self, lineup: &Shared<Lineup>, gallery: &Gallery) -> Option<Snapshot<Cards>> {
        let key = (gallery.selected()?.clone(), lineup.clone());
        let pictures = gallery.decoded.clone();
        let truth = self.truth.clone();
        Some(self.cards.get(&self.jobs, key, move |(source, lineup), earlier, cancel| {
            Ok(Cards::new(pictures.get(&source)?, lineup, &truth.of(&source), earlier, cancel))
        }))
    }

    /// Every picture by every variant, filling in.
    pub fn table(&self, lineup: &Shared<Lineup>, gallery: &Gallery) -> Rc<ResultTable> {
        let start =
            || Rc::new(ResultTable::start(&self.jobs, lineup, gallery.pictures(), &self.truth));
        Rc::clone(self.table.borrow_mut().get_or_insert_with(start))
    }

    /// Every variant's scores against the truth, once they are ready.
    pub fn scores(&self, choices: &Choices) -> Result<Rc<ScoreRun>> {
        let mut scores = self.scores.borrow_mut();
        if let Some(run) = &*scores {
            return Ok(Rc::clone(run));
        }
        let choices = ScoreRun::relevant(choices, &self.truth);
        let lineup = Lineup::new(&self.model, &choices, self.other_model())?;
        let run = ScoreRun::start(&self.jobs, choices, lineup, &self.pictures, &self.truth);
        Ok(Rc::clone(scores.insert(Rc::new(run))))
    }

    /// The scores, if a page has asked for them.
    pub(super) fn started_scores(&self) -> Option<Rc<ScoreRun>> {
        self.scores.borrow().clone()
    }

    /// A result against its picture's truth. `None` if that picture has none.
    pub fn truth_view(&self, result: &Shared<LiveResult>) -> Option<Snapshot<TruthView>> {
        if !self.truth.annotates(&result.input.picture.source) {
            return None;
        }
        let key = (result.clone(), self.truth.clone());
        Some(
            self.truth_view
                .get(&self.jobs, key, |(result, truth), _, _| TruthView::new(result, &truth)),
        )
    }

    /// The table, if a page has asked for it and it has all its rows.
    pub(super) fn finished_table(&self) -> Option<Rc<ResultTable>> {
        self.table.borrow().clone().filter(|table| table.is_complete())
    }

    /// The other model and what runs it, even while it loads.
    pub(super) fn other_source(&self) -> Option<(&ModelSource, Backend)> {
        self.other.as_ref().map(|other| (&other.source, other.backend))
    }

    /// Returns what follows from the request.
    pub(super) fn handle(
        &mut self,
        request: CompareRequest,
        host: &Host,
        setup: Option<&Setup>,
        pictures: &Shared<Vec<PictureSource>>,
    ) -> Request {
        match request {
            CompareRequest::Against(source, backend) => {
                self.other = Some(OtherModel::open(&self.jobs, host, source, backend));
                self.forget_lineup();
            }
            CompareRequest::ReloadOther => {
                if let Some(other) = &mut self.other {
                    other.reload(&self.jobs, host);
                    self.forget_lineup();
                }
            }
            CompareRequest::CloseOther => {
                self.other = None;
                self.forget_lineup();
                // The last cards hold the other model, and so its worker and its GPU memory.
                self.cards = Lazy::default();
            }
            CompareRequest::ScoreAgain => _ = self.scores.take(),
            CompareRequest::FindRecipe => self.start_search(setup, pictures, Purpose::Compare),
            CompareRequest::CheckRecipe => self.start_search(setup, pictures, Purpose::Check),
            CompareRequest::ShowRanking => return self.show_ranking(),
            CompareRequest::DismissRanking => self.is_ranking_on_show = false,
        }
        Request::Nothing
    }

    fn start_search(
        &mut self,
        setup: Option<&Setup>,
        pictures: &Shared<Vec<PictureSource>>,
        purpose: Purpose,
    ) {
        if let Some(setup) = setup {
            self.search.start(
                &self.jobs,
                setup,
                Subject::new(setup, pictures, &self.truth),
                purpose,
            );
        }
    }

    /// Call this every frame. `one_run` is how long a picture takes, or `None` while other work
    /// needs the model.
    pub(super) fn follow_search(
        &mut self,
        setup: &Setup,
        gallery: &Gallery,
        one_run: Option<Duration>,
    ) {
        let is_comparing = self.cards.is_running()
            || self.scores.get_mut().as_ref().is_some_and(|run| run.card().is_none())
            || self.table.get_mut().as_ref().is_some_and(|table| table.is_running());
        let subject = Subject::new(setup, gallery.pictures(), &self.truth);
        self.search.follow(&self.jobs, setup, subject, one_run.filter(|_| !is_comparing));
        self.is_ranking_on_show &= self.search.ranking().is_some();
    }

    /// Keeps what the user had opened beside the model before it was reloaded.
    pub(super) fn take_over(&mut self, earlier: Self, host: &Host) {
        self.other = earlier.other;
        if let Some(other) = self.other.as_mut().filter(|other| !other.runs_on(host)) {
            other.reload(&self.jobs, host);
        }
    }

    /// What a job that has finished asks for, or why it failed.
    pub(super) fn collect(&mut self) -> Option<Result<Request>> {
        if let Some(loaded) = OtherModel::collect(&mut self.other) {
            self.forget_lineup();
            return Some(loaded.map(|()| Request::Nothing));
        }
        Some(self.search.collect()?.map(|purpose| match purpose {
            Purpose::Compare => CompareRequest::ShowRanking.into(),
            Purpose::Check | Purpose::Unasked => Request::Nothing,
        }))
    }

    /// Asks for the best candidates to be the variants.
    fn show_ranking(&mut self) -> Request {
        let Some(ranking) = self.search.ranking() else { return Request::Nothing };
        let count = ranking.plausible().count().max(CANDIDATES_SHOWN);
        let best = ranking.candidates().iter().take(count).map(|candidate| candidate.edits.clone());
        let best = Vec::from_iter(best);
        self.is_ranking_on_show = true;
        Request::choose(move |choices| {
            choices.pins = best.iter().map(|edits| choices.recipe.with(edits)).collect();
            choices.reference = Some(0);
        })
    }

    pub(super) fn drop_outdated(
        &mut self,
        choices: &Choices,
        pictures: &Shared<Vec<PictureSource>>,
        truth: &Shared<Truth>,
    ) {
        if self.lineup.get_mut().as_ref().is_some_and(|(made_from, _)| made_from != choices) {
            self.lineup.take();
            self.table.take();
        }
        self.scores
            .get_mut()
            .take_if(|run| run.choices != ScoreRun::relevant(choices, &self.truth));
        if self.pictures != *pictures || self.opened_truth != *truth {
            self.pictures = pictures.clone();
            self.opened_truth = truth.clone();
            self.truth = Shared::new(truth.about(pictures));
            self.truth_view = Lazy::default();
            self.forget_lineup();
        }
    }

    /// Call this when a picture's file has changed.
    pub(super) fn forget_results(&mut self) {
        self.forget_lineup();
        self.cards.retry();
        self.search = Search::default();
    }

    fn forget_lineup(&mut self) {
        self.scores.take();
        self.lineup.take();
        self.table.take();
    }

    /// Whether it is taking many pictures through a model.
    pub(super) fn is_busy(&self) -> bool {
        self.search.share().is_some()
            || self.table.borrow().as_ref().is_some_and(|table| table.is_running())
            || self.scores.borrow().as_ref().is_some_and(|scores| scores.card().is_none())
    }

    pub(super) fn kill_jobs(&mut self) {
        self.search.kill();
        OtherModel::kill(&mut self.other);
        if let Some(table) = self.table.get_mut() {
            table.kill();
        }
        if let Some(scores) = self.scores.get_mut() {
            scores.kill();
        }
        self.cards.kill();
    }
}
