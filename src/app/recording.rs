//! The user's program while it is being recorded, and the recording that is open.

use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::process::Stdio;

use super::derived::Lazy;
use super::{Examination, Job, Jobs, PendingSave, Request, Snapshot, Workspace};
use crate::backend::os;
use crate::diagnose::Difference;
use crate::error::{Error, Result};
use crate::preprocess::RecipeEdits;
use crate::session::Page;
use crate::session::recording::{Program, Recording, ReviewedRun};
use crate::util::Shared;
use crate::worker::Cancel;

/// So much of the end of what the program prints is kept.
const LOG_BYTES: i64 = 8192;

pub enum RecordingRequest {
    /// Runs a line of shell in a folder.
    Start {
        line: String,
        folder: PathBuf,
    },
    /// Ends the program, and keeps what has been seen.
    Stop,
    Use(Box<OpenRecording>),
    Close,
}

pub struct RunningProgram {
    pub line: String,
    stop: Cancel,
    job: Job<OpenRecording>,
}

pub struct OpenRecording {
    pub recording: Shared<Recording>,
    /// The end of what the program printed, if it was recorded in this window.
    pub log: Vec<String>,
    reviews: Lazy<RecipeEdits, Vec<ReviewedRun>>,
    examination: Lazy<(Shared<Vec<ReviewedRun>>, usize), Option<Examination>>,
    /// What there is to say of a program that never ran its model.
    pub unfed_picture: Option<Difference>,
}

impl OpenRecording {
    pub fn new(recording: Recording, log: Vec<String>) -> Self {
        let unfed_picture = recording.unfed_picture();
        Self {
            recording: Shared::new(recording),
            log,
            reviews: Lazy::default(),
            examination: Lazy::default(),
            unfed_picture,
        }
    }

    /// Every run, held to the window's recipe.
    pub fn reviews(&self, workspace: &Workspace) -> Snapshot<Vec<ReviewedRun>> {
        let recording = self.recording.clone();
        self.reviews.get(
            &workspace.jobs,
            workspace.choices().recipe.clone(),
            move |recipe, _, cancel| {
                let review = |run| cancel.check().map(|()| recording.review(run, &recipe));
                recording.runs.iter().map(review).collect()
            },
        )
    }

    /// One run's tensors and result, ready to draw. The value is `None` if it has no picture.
    pub fn examination(
        &self,
        jobs: &Jobs,
        reviews: Shared<Vec<ReviewedRun>>,
        place: usize,
    ) -> Snapshot<Option<Examination>> {
        self.examination.get(jobs, (reviews, place), |(reviews, place), _, cancel| {
            Examination::of_run(&reviews[place], cancel)
        })
    }

    pub(super) fn pending_save(&self) -> PendingSave {
        let recording = self.recording.clone();
        PendingSave::new(Recording::USUAL_NAME, move |path| recording.save(path))
    }
}

impl Workspace {
    pub(super) fn handle_recording(&mut self, request: RecordingRequest) {
        match request {
            RecordingRequest::Start { line, folder } => {
                self.messages.clear_errors();
                let stop = Cancel::default();
                let job = self.jobs.spawn({
                    let line = line.clone();
                    let recipe = self.choices().recipe.clone();
                    let stop = stop.clone();
                    move |cancel| record(line, folder, recipe, &stop, cancel)
                });
                self.program = Some(RunningProgram { line, stop, job });
                self.page = Page::Explain;
            }
            RecordingRequest::Stop => {
                if let Some(program) = &self.program {
                    program.stop.stop();
                }
            }
            RecordingRequest::Use(open) => {
                self.user_tensor = None;
                self.recording = Some(*open);
                self.page = Page::Explain;
            }
            RecordingRequest::Close => self.recording = None,
        }
    }

    pub(super) fn collect_recording(&mut self) -> Option<Result<Request>> {
        let program = self.program.take_if(|program| !program.job.is_running())?;
        Some(program.job.wait().map(|open| RecordingRequest::Use(Box::new(open)).into()))
    }
}

impl From<RecordingRequest> for Request {
    fn from(request: RecordingRequest) -> Self {
        Self::Recording(request)
    }
}

fn record(
    line: String,
    folder: PathBuf,
    recipe: RecipeEdits,
    stop: &Cancel,
    cancel: &Cancel,
) -> Result<OpenRecording> {
    std::fs::read_dir(&folder).map_err(|error| Error::unreadable(&folder, &error))?;
    let mut log = tempfile::tempfile().map_err(Error::internal)?;
    let stream = || log.try_clone().map_err(Error::internal);
    let mut command = os::shell(&line);
    command.current_dir(folder).stdin(Stdio::null()).stdout(stream()?).stderr(stream()?);
    os::end_with_this_thread(&mut command);
    let program = Program { command, line, most_runs: Program::USUAL_RUNS, picture: None, recipe };
    let recording = program.record(stop, cancel)?;

    let mut printed = Vec::new();
    _ = log.seek(SeekFrom::End(-LOG_BYTES)).or_else(|_| log.seek(SeekFrom::Start(0)));
    _ = log.read_to_end(&mut printed);
    Ok(OpenRecording::new(
        recording,
        String::from_utf8_lossy(&printed).lines().map(str::to_owned).collect(),
    ))
}
