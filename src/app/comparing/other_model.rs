//! The second model of a comparison.

use crate::app::{Job, Jobs};
use crate::backend::Backend;
use crate::error::Result;
use crate::model::ModelSource;
use crate::session::{Choices, Host, Model, Preprocessor};
use crate::util::Shared;

pub struct OtherModel {
    pub source: ModelSource,
    pub backend: Backend,
    /// `None` while it loads, and after its file has been spoilt.
    pub model: Option<Shared<Model>>,
    loading: Option<Job<Model>>,
    /// Once it has been open it stays wanted, so that it comes back when its file is mended.
    has_been_open: bool,
}

impl OtherModel {
    pub fn open(jobs: &Jobs, host: &Host, source: ModelSource, backend: Backend) -> Self {
        let mut other = Self { source, backend, model: None, loading: None, has_been_open: false };
        other.reload(jobs, host);
        other
    }

    pub fn reload(&mut self, jobs: &Jobs, host: &Host) {
        let host = self.own_host(host);
        let source = self.source.clone();
        self.model = None;
        self.loading = Some(jobs.spawn(move |cancel| {
            let model = host.open(&source, cancel)?;
            // A model that takes no picture is refused now, rather than on every card.
            Preprocessor::new(model.info(), &Choices::default())?;
            Ok(model)
        }));
    }

    pub fn is_loading(&self) -> bool {
        self.loading.is_some()
    }

    /// Whether it is loaded just as it would be on `host`.
    pub fn runs_on(&self, host: &Host) -> bool {
        self.model.as_ref().is_some_and(|model| model.host == self.own_host(host))
    }

    /// Says how loading went, once it has ended. A model that has never loaded is given up.
    pub fn collect(place: &mut Option<Self>) -> Option<Result<()>> {
        let other = place.as_mut()?;
        let loaded = Job::take_finished(&mut other.loading)?.map(|model| {
            other.model = Some(Shared::new(model));
            other.has_been_open = true;
        });
        place.take_if(|other| !other.has_been_open);
        Some(loaded)
    }

    /// Stops the loading. A model that has never loaded is given up.
    pub fn kill(place: &mut Option<Self>) {
        if let Some(job) = place.as_mut().and_then(|other| other.loading.take()) {
            job.kill();
        }
        place.take_if(|other| !other.has_been_open);
    }

    fn own_host(&self, host: &Host) -> Host {
        let mut host = host.clone();
        host.options.backend = self.backend;
        host
    }
}
