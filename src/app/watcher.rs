//! Noticing that open files have been rewritten or have gone.
//!
//! It polls, because that also works on network shares and in containers, and because a file is
//! only worth reading once it has stopped changing.

use std::collections::HashMap;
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
    /// Looked at in every round.
    pub closely: Vec<PathBuf>,
    pub pictures: Shared<Vec<PictureSource>>,
}

pub enum News {
    Rewritten(PathBuf),
    Gone(PathBuf),
}

/// Its thread ends when it is dropped.
pub struct Watcher {
    watched: Watched,
    orders: Sender<Watched>,
    news: Receiver<News>,
}

impl Watcher {
    pub fn start(jobs: Jobs) -> Self {
        let ((orders, taken), (told, news)) = (mpsc::channel(), mpsc::channel());
        thread::spawn(move || {
            let (mut watch, mut next_round) = (Watch::default(), Instant::now());
            loop {
                match taken.recv_timeout(next_round.saturating_duration_since(Instant::now())) {
                    Ok(watched) => watch.turn_to(watched),
                    Err(RecvTimeoutError::Timeout) => {
                        if watch.round().into_iter().filter_map(|news| told.send(news).ok()).count()
                            > 0
                        {
                            jobs.wake();
                        }
                        next_round = Instant::now() + PAUSE;
                    }
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
        });
        Self { watched: Watched::default(), orders, news }
    }

    /// Call this every frame.
    pub fn follow(&mut self, watched: Watched) -> Vec<News> {
        if watched != self.watched {
            _ = self.orders.send(watched.clone());
            self.watched = watched;
        }
        self.news.try_iter().collect()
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
    /// Those that differed from that in the last round, and how they were then.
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
        let (pictures, earlier) = (&self.watched.pictures, std::mem::take(&mut self.changing));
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
        self.next_picture = Some(self.next_picture + PICTURES_A_ROUND)
            .filter(|&next| next < pictures.len())
            .unwrap_or(0);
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
