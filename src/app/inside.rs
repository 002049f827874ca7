//! Looking inside the open model's ONNX file, and mending it.

use super::activation::{ChannelView, DrawnActivation};
use super::derived::Lazy;
use super::{Gallery, Job, Jobs, PendingSave, Snapshot};
use crate::backend::Progress;
use crate::error::Result;
use crate::model::ModelSource;
use crate::model::nodes::NodeGraph;
use crate::preprocess::PictureSource;
use crate::session::layers::{Activation, Against, LayerSearch, LayerStudy, Mended, MendedFile};
use crate::session::{Choices, Host, Model, save};
use crate::util::choice::choice;
use crate::util::{Shared, files};
use crate::worker::Cancel;

/// The window mends a model on at most so many of the open pictures.
const MOST_PICTURES: usize = 24;

choice! {
    /// What each node's values are compared with.
    Comparand {
        /// Only show each node's values
        Nothing = ("nothing", "Ranges"),
        /// Simulate float16, by rounding each weight and each node's result
        Float16 = ("float16", "As float16"),
        /// Compare with the other ONNX file, or build twins of the engine to look into it
        Other = ("other", "Other model"),
    }
}

pub enum InsideRequest {
    CompareWith(Comparand),
    /// Chooses the comparison that would explain a wrong result.
    FindLayer,
    Run,
    Mend,
}

/// All that a study depends on, besides its comparand.
#[derive(Clone, PartialEq)]
pub struct Subject {
    /// The open model and the second one, which are other values once their files have changed.
    pub models: [Option<Shared<Model>>; 2],
    pub host: Host,
    pub onnx_file: ModelSource,
    pub other: Option<ModelSource>,
    pub choices: Choices,
    pub picture: PictureSource,
}

impl Subject {
    fn against(&self, comparand: Comparand) -> Against {
        match (comparand, &self.other) {
            (Comparand::Float16, _) => Against::Float16,
            (Comparand::Other, Some(other)) => Against::Model(other.clone()),
            (Comparand::Nothing | Comparand::Other, _) => Against::Nothing,
        }
    }

    fn search<'a>(
        &'a self,
        graph: &'a Shared<NodeGraph>,
        pictures: &'a [PictureSource],
        cancel: &'a Cancel,
        report: &'a dyn Fn(Progress),
    ) -> LayerSearch<'a> {
        LayerSearch {
            host: &self.host,
            graph,
            choices: &self.choices,
            pictures,
            tolerance: None,
            cancel,
            report,
        }
    }
}

struct Run {
    subject: Subject,
    against: Against,
    job: Job<Shared<LayerStudy>>,
}

pub struct Mending {
    mended: Mended,
    file: MendedFile,
}

pub struct Inside {
    jobs: Jobs,
    pub comparand: Comparand,
    run: Option<Run>,
    pub mending: Option<Job<Shared<Mending>>>,
    activation: Lazy<(Shared<LayerStudy>, String), Activation>,
    drawn: Lazy<(Shared<Activation>, ChannelView), DrawnActivation>,
}

impl Inside {
    pub(super) fn new(jobs: &Jobs) -> Self {
        Self {
            jobs: jobs.clone(),
            comparand: Comparand::default(),
            run: None,
            mending: None,
            activation: Lazy::default(),
            drawn: Lazy::default(),
        }
    }

    pub fn is_current(&self, subject: Option<&Subject>) -> bool {
        self.run.as_ref().is_some_and(|run| {
            Some(&run.subject) == subject && run.against == run.subject.against(self.comparand)
        })
    }

    pub fn job(&self) -> Option<&Job<Shared<LayerStudy>>> {
        self.run.as_ref().map(|run| &run.job)
    }

    pub fn study(&self) -> Option<&Shared<LayerStudy>> {
        self.job()?.result()?.as_ref().ok()
    }

    pub fn mended(&self) -> Option<&Mended> {
        Some(&self.finished_mending()?.mended)
    }

    fn finished_mending(&self) -> Option<&Shared<Mending>> {
        self.mending.as_ref()?.result()?.as_ref().ok()
    }

    pub(super) fn pending_save(&self) -> Option<PendingSave> {
        let mending = self.finished_mending()?.clone();
        let name = self.run.as_ref()?.subject.onnx_file.name();
        let stem = save::fit_for_file(&files::stem_of(name.as_ref()));
        Some(PendingSave::new(format!("{stem}_mended.onnx"), move |path| mending.file.save(path)))
    }

    /// Returns `None` until this very tensor has been computed.
    pub fn activation(
        &self,
        name: &str,
        view: ChannelView,
    ) -> Option<Result<Snapshot<DrawnActivation>>> {
        let subject = self.run.as_ref()?.subject.clone();
        let key = (self.study()?.clone(), name.to_owned());
        let activation = self.activation.get(&self.jobs, key, move |(study, name), _, cancel| {
            subject.search(&study.graph, &[], cancel, &drop).activation(&study, &name)
        });
        let draw = |activation: Shared<Activation>| {
            let key = (activation.clone(), view);
            let mut snapshot = self.drawn.get(&self.jobs, key, |(activation, view), _, _| {
                DrawnActivation::new(activation, view)
            });
            // The last drawing may be of another tensor, picture or model.
            snapshot.latest.take_if(|drawn| drawn.activation != activation);
            snapshot
        };
        Some(activation.current?.map(draw))
    }

    pub(super) fn handle(
        &mut self,
        request: InsideRequest,
        subject: Option<Subject>,
        gallery: &Gallery,
    ) {
        match (request, subject) {
            (InsideRequest::CompareWith(comparand), _) => self.comparand = comparand,
            (InsideRequest::FindLayer, subject) => {
                let is_alone = subject.is_some_and(|subject| subject.other.is_none());
                self.comparand = if is_alone { Comparand::Float16 } else { Comparand::Other };
            }
            (InsideRequest::Run, Some(subject)) => self.start(subject),
            (InsideRequest::Mend, Some(subject)) => {
                // The page would start a new study next, and that would drop the mending.
                if !self.is_current(Some(&subject)) {
                    self.start(subject.clone());
                }
                self.mend(subject, pictures_to_mend_on(gallery));
            }
            (InsideRequest::Run | InsideRequest::Mend, None) => {}
        }
    }

    /// A mended model holds for any of the pictures, but only for its own files and recipe.
    pub(super) fn drop_outdated(&mut self, subject: Option<&Subject>) {
        let Some(run) = &self.run else { return };
        let but_for_picture =
            subject.map(|now| Subject { picture: run.subject.picture.clone(), ..now.clone() });
        if but_for_picture.as_ref() != Some(&run.subject) {
            self.forget();
        }
    }

    fn start(&mut self, subject: Subject) {
        self.drop_outdated(Some(&subject));
        if let Some(earlier) = self.run.take() {
            earlier.job.kill();
        }
        let against = subject.against(self.comparand);
        let job = self.jobs.spawn_with_progress({
            let subject = subject.clone();
            let against = against.clone();
            move |cancel, tell| {
                let graph = Shared::new(NodeGraph::read(&subject.onnx_file)?);
                let pictures = [subject.picture.clone()];
                subject.search(&graph, &pictures, cancel, tell).run(&against).map(Shared::new)
            }
        });
        self.run = Some(Run { subject, against, job });
    }

    fn mend(&mut self, subject: Subject, pictures: Vec<PictureSource>) {
        self.mending = Some(self.jobs.spawn_with_progress(move |cancel, tell| {
            let graph = Shared::new(NodeGraph::read(&subject.onnx_file)?);
            let search = subject.search(&graph, &pictures, cancel, tell);
            let mended = search.mend(None)?;
            Ok(Shared::new(Mending { file: search.file_of(&mended)?, mended }))
        }));
    }

    pub(super) fn is_busy(&self) -> bool {
        self.job().is_some_and(Job::is_running)
            || self.mending.as_ref().is_some_and(Job::is_running)
    }

    pub(super) fn forget(&mut self) {
        self.kill_jobs();
        self.run = None;
        self.mending = None;
    }

    pub(super) fn kill_jobs(&mut self) {
        if let Some(job) = self.job() {
            job.kill();
        }
        if let Some(job) = self.mending.take_if(|job| job.is_running()) {
            job.kill();
        }
    }
}

/// An engine's profile and batch mean nothing to its ONNX file, and nor does the decoding.
pub fn for_onnx_file(choices: &Choices) -> Choices {
    Choices { recipe: choices.recipe.clone(), ..Choices::default() }
}

/// Returns the selected picture, and others from all along the list.
pub fn pictures_to_mend_on(gallery: &Gallery) -> Vec<PictureSource> {
    let all = gallery.pictures();
    let spread = all.iter().step_by(all.len().div_ceil(MOST_PICTURES).max(1));
    let others = spread.filter(|picture| Some(*picture) != gallery.selected());
    gallery.selected().into_iter().chain(others).take(MOST_PICTURES).cloned().collect()
}
