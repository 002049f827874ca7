//! Noticing that open files have been rewritten or have gone.
//!
//! It polls, because that also works on network shares and in containers, and because a file is
//! only worth reading once it has stopped changing.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use super::Jobs;
use crate::preprocess::PictureSource;
use crate::util::Shared;

const PAUSE: Duration = Duration::from_millis(300);
/// Of the pictures that are not on show, so many are looked at after each pause.
const PICTURES_A_ROUND: usize = 200;

#[derive(Clone, Default, PartialEq)]
pub struct Watched {
    /// These are looked at in every round.
    pub closely: Vec<PathBuf>,
    pub pictures: Shared<Vec<PictureSource>>,
}

enum News {
    Rewritten(PathBuf),
    Gone(PathBuf),
}

/// Its thread ends when it is dropped.
pub struct Watcher {
    watched: Watched,
    orders: Sender<Watched>,
    news: Receiver<News>,
    gone: HashSet<PathBuf>,
}

impl Watcher {
    pub(super) fn start(jobs: Jobs) -> Self {
        let (orders, order_inbox) = mpsc::channel();
        let (news_outbox, news) = mpsc::channel();
        thread::spawn(move || watch(&order_inbox, &news_outbox, &jobs));
        Self { watched: Watched::default(), orders, news, gone: HashSet::new() }
    }

    /// Call this every frame. Returns the files that have been rewritten since the last call.
    pub(super) fn follow(&mut self, watched: Watched) -> Vec<PathBuf> {
        if watched != self.watched {
            _ = self.orders.send(watched.clone());
            self.watched = watched;
        }
        let mut rewritten = Vec::new();
        for news in self.news.try_iter() {
            match news {
                News::Gone(path) => _ = self.gone.insert(path),
                News::Rewritten(path) => {
                    self.gone.remove(&path);
                    rewritten.push(path);
                }
            }
        }
        rewritten
    }

    /// Whether an open file is no longer there.
    pub fn is_gone(&self, path: Option<&PathBuf>) -> bool {
        path.is_some_and(|path| self.gone.contains(path))
    }
}

fn watch(orders: &Receiver<Watched>, outbox: &Sender<News>, jobs: &Jobs) {
    let mut watch = Watch::default();
    let mut next_round = Instant::now();
    loop {
        match orders.recv_timeout(next_round.saturating_duration_since(Instant::now())) {
            Ok(watched) => watch.turn_to(watched),
            Err(RecvTimeoutError::Timeout) => {
                for news in watch.round() {
                    _ = outbox.send(news);
                    jobs.wake();
                }
                next_round = Instant::now() + PAUSE;
            }
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

/// `None` for a file that is not there.
type Stamp = Option<(u64, Option<SystemTime>)>;

fn stamp(path: &Path) -> Stamp {
    path.metadata().ok().map(|found| (found.len(), found.modified().ok()))
}

#[derive(Default)]
struct Watch {
    watched: Watched,
    /// Each file as the window knows it.
    known: HashMap<PathBuf, Stamp>,
    /// The files that differed from that in the last round, and how they were then.
    changing: HashMap<PathBuf, Stamp>,
    next_picture: usize,
}

impl Watch {
    fn turn_to(&mut self, watched: Watched) {
        let mut before = std::mem::take(&mut self.known);
        for path in
            watched.closely.iter().chain(watched.pictures.iter().filter_map(PictureSource::path))
        {
            if !self.known.contains_key(path) {
                let (path, known) =
                    before.remove_entry(path).unwrap_or_else(|| (path.clone(), stamp(path)));
                self.known.insert(path, known);
            }
        }
        self.watched = watched;
    }

    fn round(&mut self) -> Vec<News> {
        let pictures = &self.watched.pictures;
        let earlier = std::mem::take(&mut self.changing);
        let some = pictures
            .iter()
            .skip(self.next_picture)
            .take(PICTURES_A_ROUND)
            .filter_map(PictureSource::path);
        let mut news = Vec::new();
        for path in self.watched.closely.iter().chain(some).chain(earlier.keys()) {
            let now = stamp(path);
            let Some(known) = self.known.get_mut(path).filter(|known| **known != now) else {
                continue;
            };
            if earlier.get(path) == Some(&now) {
                *known = now;
                news.push(if now.is_some() {
                    News::Rewritten(path.clone())
                } else {
                    News::Gone(path.clone())
                });
            } else {
                self.changing.insert(path.clone(), now);
            }
        }
        let next = self.next_picture + PICTURES_A_ROUND;
        self.next_picture = if next < pictures.len() { next } else { 0 };
        news
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_news_only_once_it_has_stopped_growing() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut watch = Watch::default();
        watch.turn_to(Watched { closely: vec![file.path().into()], ..Watched::default() });
        let news_after = |length| {
            if file.as_file().metadata().unwrap().len() != length {
                file.as_file().set_len(length).unwrap();
            }
            watch.round().len()
        };
        assert_eq!([0, 10, 20, 20, 20].map(news_after), [0, 0, 0, 1, 0]);
    }
}
