//! What the window has to tell the user.

use std::time::Instant;

use crate::error::Error;

const KEPT_ERRORS: usize = 3;

#[derive(Default)]
pub struct Messages {
    /// Failures, which are shown until they are dismissed.
    pub errors: Vec<Error>,
    /// The failure that stays when the user goes on to something else.
    lasting_error: Option<Error>,
    /// Things worth knowing about the open model and its choices, which are shown likewise.
    pub notices: Vec<String>,
    /// The last thing that went well, and when.
    pub news: Option<(String, Instant)>,
}

impl Messages {
    pub(super) fn add_error(&mut self, error: Error) {
        tracing::warn!(kind = ?error.kind, "{}", error.cause);
        self.dismiss_error(&error);
        self.errors.push(error);
        self.errors.drain(..self.errors.len().saturating_sub(KEPT_ERRORS));
    }

    pub(super) fn add_lasting_error(&mut self, error: Error) {
        self.lasting_error = Some(error.clone());
        self.add_error(error);
    }

    pub(super) fn dismiss_error(&mut self, error: &Error) {
        self.errors.retain(|shown| shown != error);
    }

    pub(super) fn clear_errors(&mut self) {
        self.errors.retain(|shown| Some(shown) == self.lasting_error.as_ref());
    }

    pub(super) fn dismiss_notice(&mut self, notice: &str) {
        self.notices.retain(|shown| shown != notice);
    }

    pub(super) fn announce(&mut self, news: String) {
        tracing::info!("{news}");
        self.news = Some((news, Instant::now()));
    }
}
