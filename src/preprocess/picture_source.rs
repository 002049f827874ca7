//! Where pictures are, and finding them in folders.

use std::fmt;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use image::RgbaImage;

use super::Picture;
use super::video::{self, Frame};
use crate::error::{Error, ErrorKind, Result};
use crate::model::ModelSource;
use crate::samples::{Sample, SamplePicture};
use crate::util::writing::Identity;
use crate::util::{Shared, files, own_png, text};

/// A folder with more is likely a whole disk, given by mistake.
const MAX_FILES: usize = 100_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PictureSource {
    File(PathBuf),
    Frame(Frame),
    Sample(SamplePicture),
    Pasted { number: usize, image: Shared<RgbaImage> },
}

impl PictureSource {
    /// The path may be a file's, or name a video's frame or one of the samples' pictures.
    pub fn named(path: &Path) -> Self {
        let sample = SamplePicture::named(path.as_os_str()).map(Self::Sample);
        sample
            .or_else(|| Frame::named(path).map(Self::Frame))
            .unwrap_or_else(|| Self::File(path.to_owned()))
    }

    /// Returns a photo for a model that was given none.
    pub fn usual_for(model: &ModelSource) -> Self {
        let sample = if let ModelSource::Sample(sample) = model { *sample } else { Sample::Image };
        Self::Sample(sample.first_picture())
    }

    pub fn path(&self) -> Option<&PathBuf> {
        match self {
            Self::File(path) => Some(path),
            Self::Frame(frame) => Some(&frame.path),
            Self::Sample(_) | Self::Pasted { .. } => None,
        }
    }

    pub fn frame(&self) -> Option<&Frame> {
        if let Self::Frame(frame) = self { Some(frame) } else { None }
    }

    /// Whether the two are frames of one video.
    pub fn shares_video_with(&self, other: &Self) -> bool {
        self.frame().zip(other.frame()).is_some_and(|(own, other)| own.path == other.path)
    }

    /// The keys that name it in JSON. A frame has its video's path, and its own number beside that.
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Frame(frame) => {
                let video = frame.path.display().to_string();
                serde_json::json!({"picture": video, "frame": frame.number})
            }
            _ => serde_json::json!({"picture": self.to_string()}),
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::File(path) => files::name_of(path),
            Self::Frame(frame) => format!("{}#{}", files::name_of(&frame.path), frame.number),
            Self::Sample(picture) => picture.name().to_owned(),
            Self::Pasted { number, .. } => format!("pasted-{number}"),
        }
    }

    /// Returns the name without its extension.
    pub fn stem(&self) -> String {
        match self {
            Self::Frame(frame) => format!("{}-{:06}", files::stem_of(&frame.path), frame.number),
            _ => files::stem_of(self.name().as_ref()),
        }
    }
}

impl fmt::Display for PictureSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Frame(frame) => write!(f, "{}#{}", frame.path.display(), frame.number),
            Self::Sample(picture) => write!(f, "sample:{}/{}", picture.sample, picture.name()),
            Self::Pasted { .. } => f.write_str(&self.name()),
        }
    }
}

/// The pictures that some arguments stand for.
#[derive(Default)]
pub struct PicturesFound {
    pub pictures: Vec<PictureSource>,
    /// The number of files in folders that are not pictures.
    pub passed_over: usize,
    /// A folder that results are to be saved in. It is left out of any folder that holds it.
    pub results_folder: Option<Identity>,
    /// The number of files in folders that are, or lie among, enginescope's own results.
    pub results: usize,
    /// Why each of the folders further down that could not be read was left out.
    pub unreadable: Vec<Error>,
    /// How far apart the frames are that are taken from a video, if not all are.
    pub every: Option<NonZeroUsize>,
    /// The number of videos in folders that have pictures too.
    pub videos_passed_over: usize,
    /// The number of animated GIFs of which only the first frame is taken.
    pub still_gifs: usize,
}

impl PicturesFound {
    /// Adds a file, a sample's pictures, or those in a folder and the folders below it, by name.
    pub fn add(&mut self, path: &Path) -> Result<()> {
        if let Some(sample) = Sample::named(path.as_os_str()) {
            self.pictures.extend(sample.pictures().map(PictureSource::Sample));
        } else if path.is_dir() {
            self.add_folder(path)?;
        } else if video::recognizes(path) && !Picture::recognizes(path) {
            self.add_video(path)?;
        } else if video::is_animated_gif(path) {
            // Its first frame needs no ffmpeg.
            if self.add_video(path).is_err() {
                self.still_gifs += 1;
                self.pictures.push(PictureSource::File(path.to_owned()));
            }
        } else {
            self.pictures.push(PictureSource::named(path));
        }
        Ok(())
    }

    fn add_video(&mut self, path: &Path) -> Result<()> {
        let frames = Frame::all_of(path, self.every.unwrap_or(NonZeroUsize::MIN))?;
        self.pictures.extend(frames.into_iter().map(PictureSource::Frame));
        Ok(())
    }

    /// One video can outnumber all of a folder's pictures, so videos are taken only where there are
    /// none.
    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        let mut paths = Vec::new();
        self.passed_over += collect_files(folder, &mut paths, &mut self.unreadable)?;
        sort_if_not_too_many(folder, &mut paths)?;
        let (pictures, others): (Vec<_>, Vec<_>) =
            paths.into_iter().partition(|path| Picture::recognizes(path));
        let (videos, others): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|path| video::recognizes(path));
        self.passed_over += others.len();
        if pictures.is_empty() && !videos.is_empty() {
            let failures =
                Vec::from_iter(videos.iter().filter_map(|path| self.add_video(path).err()));
            self.unreadable.extend(failures);
            return Ok(());
        }
        self.videos_passed_over += videos.len();
        let is_animated =
            |path: &&PathBuf| files::has_ending(path, &["gif"]) && video::is_animated_gif(path);
        self.still_gifs += pictures.iter().filter(is_animated).count();
        let (results, others): (Vec<_>, Vec<_>) =
            pictures.into_iter().partition(|path| self.is_result(path, folder));
        // A folder of nothing but results was named on purpose.
        let pictures = if others.is_empty() && Identity::of(folder) != self.results_folder {
            results
        } else {
            self.results += results.len();
            others
        };
        if pictures.is_empty() {
            return Err(Error::new(
                ErrorKind::Choice,
                format!("There are no pictures in {}.", folder.display()),
                "Choose a folder of JPEG, PNG, TIFF, BMP, GIF, WebP or PNM files.",
            ));
        }
        self.pictures.extend(pictures.into_iter().map(PictureSource::File));
        Ok(())
    }

    fn is_result(&self, picture: &Path, named_folder: &Path) -> bool {
        let mut inner_folders = picture.ancestors().skip(1).take_while(|own| *own != named_folder);
        let is_in = |results| inner_folders.any(|own| Identity::of(own) == Some(results));
        own_png::is_marked(picture) || self.results_folder.is_some_and(is_in)
    }

    /// What to say of the files in folders that were left out, if any were.
    pub fn remarks(&self) -> Vec<String> {
        let counts = [(self.passed_over, "with no picture"), (self.results, "among saved results")];
        let sentence =
            |(count, why)| format!("Passed over {} {why}.", text::counted(count, "file"));
        let mut remarks =
            Vec::from_iter(counts.into_iter().filter(|(count, _)| *count > 0).map(sentence));
        if self.videos_passed_over > 0 {
            let videos = text::counted(self.videos_passed_over, "video");
            remarks.push(format!(
                "Passed over {videos} among pictures. A video is read if it is named itself."
            ));
        }
        if self.still_gifs > 0 {
            let gifs = text::counted(self.still_gifs, "animated GIF");
            remarks.push(format!(
                "Took only the first frame of {gifs}. All are read if it is named itself, and \
                 ffmpeg is installed."
            ));
        }
        if self.every.is_some() && self.pictures.iter().all(|picture| picture.frame().is_none()) {
            remarks.push("There is no video to skip frames of, so every picture is taken.".into());
        }
        remarks
    }
}

/// The files in and below a folder that are not hidden, by name. All must be readable.
pub fn files_below(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut unreadable = Vec::new();
    let mut paths = Vec::new();
    collect_files(folder, &mut paths, &mut unreadable)?;
    sort_if_not_too_many(folder, &mut paths)?;
    unreadable.pop().map_or(Ok(paths), Err)
}

fn sort_if_not_too_many(folder: &Path, paths: &mut [PathBuf]) -> Result<()> {
    if paths.len() > MAX_FILES {
        let limit = text::grouped(MAX_FILES);
        return Err(Error::new(
            ErrorKind::Choice,
            format!("There are more than {limit} files in {}.", folder.display()),
            "Choose a folder inside it.",
        ));
    }
    paths.sort_by(|a, b| files::natural_order(a, b));
    Ok(())
}

/// Collects the files in and below a folder that are not hidden, until there are too many. Returns
/// how many other entries it skipped.
fn collect_files(
    folder: &Path,
    files: &mut Vec<PathBuf>,
    unreadable: &mut Vec<Error>,
) -> Result<usize> {
    let entries = folder.read_dir().map_err(|error| Error::unreadable(folder, &error))?;
    let mut skipped = 0;
    for entry in entries.flatten() {
        if files.len() > MAX_FILES {
            break;
        }
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        match entry.file_type() {
            // Links to folders are not followed, since they can form a loop.
            Ok(kind) if kind.is_dir() => match collect_files(&entry.path(), files, unreadable) {
                Ok(count) => skipped += count,
                Err(error) => unreadable.push(error),
            },
            Ok(kind) if kind.is_file() || entry.path().is_file() => files.push(entry.path()),
            _ => skipped += 1,
        }
    }
    Ok(skipped)
}
