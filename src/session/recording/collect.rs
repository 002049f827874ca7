//! From the recorder's events to a recording that needs none of the program's files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::program::MOST_BYTES;
use super::spool::{Event, ModelEvent};
use super::{RecordedModel, Recording, Run};
use crate::diagnose::explain_saved_picture;
use crate::error::Result;
use crate::model::{ModelFile, ModelSource, Profile, ShapeRange};
use crate::preprocess::{Picture, PictureSource, RecipeEdits};
use crate::session::{Choices, Preprocessor, likeliest_input_picture};
use crate::tensor::{Named, Saved};
use crate::util::{files, text};
use crate::worker::Cancel;

/// An input is looked for among so many of the pictures that were opened before its run.
const MOST_CANDIDATES: usize = 128;
const MOST_ITEMS: usize = 16;
/// Ultralytics' metadata makes a file longer than its engine, by no more than this.
const LONGEST_PREFIX: u64 = 1 << 20;

/// Which files the program had opened around one run.
struct Surroundings {
    number: usize,
    /// How many pictures had been opened when it began.
    pictures_before: usize,
    written_after: Vec<PathBuf>,
}

impl Recording {
    /// `picture` stands in for the pictures that the program opened.
    pub(super) fn collect(
        mut self,
        spool: &Path,
        events: Vec<Event>,
        picture: Option<PathBuf>,
        cancel: &Cancel,
    ) -> Result<Self> {
        let mut read = Vec::new();
        let mut pictures = Vec::from_iter(picture.clone());
        let mut is_picture = HashMap::new();
        let mut ids = Vec::new();
        let mut around: Vec<Surroundings> = Vec::new();
        for event in events {
            match event {
                Event::Read(path) => {
                    // A pipe or a device must not be opened again.
                    let sniff =
                        || picture.is_none() && path.is_file() && Picture::recognizes(&path);
                    if *is_picture.entry(path.clone()).or_insert_with(sniff)
                        && pictures.last() != Some(&path)
                    {
                        pictures.push(path.clone());
                    }
                    read.push(path);
                }
                Event::Wrote(path) => {
                    if let Some(run) = around.last_mut() {
                        run.written_after.push(path);
                    }
                }
                Event::Model(event) => {
                    ids.push(event.facts.id.clone());
                    self.models.push(RecordedModel::new(event, &read));
                }
                Event::Run { number, model, inputs } => {
                    let Some(model) = ids.iter().position(|id| *id == model) else { continue };
                    let earlier = around.last().map_or(0, |run| run.pictures_before);
                    let new_pictures = pictures.len() - earlier;
                    around.push(Surroundings {
                        number,
                        pictures_before: pictures.len(),
                        written_after: Vec::new(),
                    });
                    self.runs.push(Run {
                        model,
                        inputs,
                        outputs: None,
                        items: Vec::new(),
                        last_picture: None,
                        new_pictures,
                        saved_picture: None,
                    });
                }
                Event::Result { number, outputs } => {
                    if let Some(place) = around.iter().position(|run| run.number == number) {
                        self.runs[place].outputs = Some(outputs);
                    }
                }
                Event::Note(code) => {
                    let note = note_for(&code, self.runs.len());
                    if !self.notes.contains(&note) {
                        self.notes.push(note);
                    }
                }
            }
        }

        let tensors =
            self.runs.iter().flat_map(|run| run.inputs.iter().chain(run.outputs.iter().flatten()));
        for name in
            tensors.filter_map(|seen| seen.file.clone()).filter(|name| files::stays_inside(name))
        {
            self.files.extend(files::read(&spool.join(&name)).map(|bytes| (name, bytes)));
        }
        for (place, run) in around.iter().enumerate() {
            self.find_pictures(place, &pictures[..run.pictures_before], cancel)?;
            self.find_saved_picture(place, &run.written_after);
        }
        self.last_picture = pictures.last().and_then(|path| self.keep_picture(path));
        Ok(self)
    }

    /// `opened` are the pictures that the program had opened before the run, in order.
    fn find_pictures(&mut self, place: usize, opened: &[PathBuf], cancel: &Cancel) -> Result<()> {
        self.runs[place].last_picture = opened.last().and_then(|path| self.keep_picture(path));
        let Ok((preprocessor, input)) = self.picture_input(&self.runs[place]) else {
            return Ok(());
        };
        let count = if preprocessor.input.has_batch_axis() && input.tensor.shape().len() == 4 {
            input.tensor.shape()[0]
        } else {
            1
        };

        // The likeliest is the one after the last that was found, or else the first that is new.
        let found_before = self.runs[..place].iter().rev().find_map(|run| *run.items.last()?);
        let after_last = found_before.and_then(|own| {
            opened.iter().rposition(|path| *path == Path::new(&self.pictures[own]))
        });
        let first_new = opened.len() - self.runs[place].new_pictures;
        let mut next = after_last
            .map(|last| last + 1)
            .filter(|_| first_new == opened.len())
            .unwrap_or(first_new);
        for item in 0..count.min(MOST_ITEMS) {
            let tensor =
                if count == 1 { input.tensor.clone() } else { input.tensor.batch_item(item)? };
            let likeliest = next.min(opened.len().saturating_sub(1));
            let mut order = Vec::from_iter(0..opened.len());
            order.sort_by_key(|own| own.abs_diff(likeliest));
            order.truncate(MOST_CANDIDATES);
            let sources =
                Vec::from_iter(order.iter().map(|&own| PictureSource::File(opened[own].clone())));
            let saved = Saved::of(Named { name: input.name.clone(), tensor });
            let found = likeliest_input_picture(&saved, &sources, &preprocessor, cancel)?
                .map(|own| order[own]);
            next = found.map_or(next, |own| own + 1);
            let kept = found.and_then(|own| self.keep_picture(&opened[own]));
            self.runs[place].items.push(kept);
        }
        Ok(())
    }

    fn find_saved_picture(&mut self, place: usize, written: &[PathBuf]) {
        let outputs = self.first_outputs(&self.runs[place]);
        let shows_a_mistake = |path: &&PathBuf| {
            let picture = || Picture::decode(&PictureSource::File((*path).clone()));
            path.is_file()
                && picture().is_ok_and(|picture| {
                    outputs
                        .iter()
                        .any(|own| explain_saved_picture("", &picture, &own.tensor).is_some())
                })
        };
        let found = written.iter().take(MOST_ITEMS).find(shows_a_mistake);
        self.runs[place].saved_picture = found.and_then(|path| self.keep_picture(path));
    }

    /// Its place among the recording's pictures. `None` if it has gone, or there is no room for it.
    fn keep_picture(&mut self, path: &Path) -> Option<usize> {
        let name = path.display().to_string();
        if let Some(place) = self.pictures.iter().position(|own| *own == name) {
            return Some(place);
        }
        let used: usize = self.files.values().map(Vec::len).sum();
        let has_room = used as u64 + path.metadata().ok()?.len() <= 2 * MOST_BYTES as u64;
        if !has_room {
            return None;
        }
        let bytes = files::read(path).ok()?;
        self.files.insert(format!("picture-{}", self.pictures.len()), bytes);
        self.pictures.push(name);
        Some(self.pictures.len() - 1)
    }
}

impl RecordedModel {
    /// `read` are the files that the program had opened when it loaded the model.
    fn new(ModelEvent { facts, ports }: ModelEvent, read: &[PathBuf]) -> Self {
        let describe = |path: &PathBuf| {
            ModelFile::read(&ModelSource::File(path.clone())).ok().map(ModelFile::into_info)
        };
        let may_be_it = |path: &&PathBuf| {
            let length = path.metadata().ok().filter(|own| own.is_file()).map(|own| own.len());
            length.is_some_and(|length| {
                facts.bytes.is_none_or(|bytes| (bytes..=bytes + LONGEST_PREFIX).contains(&length))
            })
        };
        let file = match &facts.path {
            Some(path) => Some((path, describe(path).unwrap_or_default())),
            None => read.iter().rev().take(MOST_CANDIDATES).filter(may_be_it).find_map(|path| {
                describe(path).filter(|info| info.format == facts.format).map(|info| (path, info))
            }),
        };
        let (path, info) = file
            .map_or_else(Default::default, |(path, info)| (Some(path.display().to_string()), info));

        let mut recipe = RecipeEdits::default();
        if let Ok(Preprocessor { recipe: implied, basis, .. }) =
            Preprocessor::new(&info, &Choices::default())
            && !basis.normalize.is_default()
        {
            recipe.normalize = Some(implied.normalize);
            recipe.mean = implied.mean;
            recipe.std = implied.std;
        }
        let mut profiles =
            vec![Profile::new(); ports.iter().map(|own| own.profiles.len()).max().unwrap_or(0)];
        let mut inputs = Vec::new();
        let mut outputs = Vec::new();
        for own in ports {
            for (profile, [min, opt, max]) in profiles.iter_mut().zip(own.profiles) {
                profile.insert(own.port.name.clone(), ShapeRange { min, opt, max });
            }
            let side = if own.is_input { &mut inputs } else { &mut outputs };
            side.push(own.port);
        }
        Self {
            path,
            runtime: facts.runtime,
            format: facts.format,
            inputs,
            outputs,
            profiles,
            metadata: info.metadata,
            recipe,
        }
    }
}

fn note_for(code: &str, runs: usize) -> String {
    match code {
        "more-runs" => {
            format!("The program went on after {} had been recorded.", text::counted(runs, "run"))
        }
        "too-large" => {
            format!("Tensors beyond the first {} were not kept.", text::bytes(MOST_BYTES))
        }
        "capture" => "A run on a stream that was being captured into a CUDA graph was left alone. \
                      Launches of that graph are not seen."
            .into(),
        "io-binding" => "Runs with ONNX Runtime's IO binding are not seen. Call run() once.".into(),
        "unknown-release" => "The program has loaded a TensorRT that enginescope cannot call, \
                              which was left alone."
            .into(),
        _ => "The recorder met a fault, so something may be missing. The program was not \
              disturbed."
            .into(),
    }
}
