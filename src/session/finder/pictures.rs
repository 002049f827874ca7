//! The pictures that a search goes by: which of the user's, in what order, and whether with truth.

use super::Finder;
use super::trials::FEWEST_PICTURES;
use crate::backend::Progress;
use crate::diagnose::Scoring;
use crate::error::{Error, Result};
use crate::postprocess::Metric;
use crate::preprocess::{Alteration, Picture, PictureSource, Region};
use crate::session::Setup;
use crate::util::Shared;

/// More pictures would add time and little else.
pub const MOST_PICTURES: usize = 64;
/// With no more pictures than this, their crops stand in for the missing ones.
pub const CROPPED_UP_TO: usize = 3;
/// Pictures beyond this many bytes are decoded again for each stage.
const KEPT_BYTES: usize = 256 << 20;

#[derive(Default)]
pub struct Pictures {
    usable: Vec<Usable>,
    /// Why the pictures that were left out failed.
    pub failures: Vec<(PictureSource, Error)>,
    /// How many had a truth, if they were too few to go by.
    pub unused_truths: usize,
    /// Whether the model gives each picture one class.
    pub are_classified: bool,
    region: Option<Region>,
}

struct Usable {
    source: PictureSource,
    decoded: Option<Shared<Picture>>,
    against_truth: Option<Metric>,
}

impl Pictures {
    /// Runs each picture once, to learn which of them fail and which have a truth.
    pub fn survey(finder: &Finder, setup: &Setup, report: &dyn Fn(Progress)) -> Result<Self> {
        let mut pictures = Self { region: setup.preprocessor.recipe.region, ..Self::default() };
        let mut bytes = 0;
        report(Progress { doing: "Reading the pictures".into(), share: Some(0.0) });
        for source in spread(finder) {
            let ran = Picture::decode(source).and_then(|picture| {
                let outcome = finder.run_one(setup, &picture, None)?;
                let truth = finder.truth.of(source);
                let metric = outcome.prediction().map_or(Ok(None), |found| found.score(&truth))?;
                Ok((Shared::new(picture), outcome, metric.map(|score| score.metric)))
            });
            finder.cancel.check()?;
            match ran {
                Ok((picture, outcome, against_truth)) => {
                    bytes += picture.pixels.byte_count();
                    let decoded = (bytes <= KEPT_BYTES).then_some(picture);
                    pictures.usable.push(Usable { source: source.clone(), decoded, against_truth });
                    pictures.are_classified |=
                        outcome.prediction().is_ok_and(|found| found.top_class().is_some());
                }
                Err(error) => pictures.failures.push((source.clone(), error)),
            }
        }
        pictures.choose_by_truth();
        Ok(pictures)
    }

    /// Scores with and without truth do not add up, so all pictures are scored in one way.
    fn choose_by_truth(&mut self) {
        let labelled = self.labelled();
        if labelled >= FEWEST_PICTURES.min(self.count().div_ceil(2)) {
            self.usable.retain(|picture| picture.against_truth.is_some());
        } else {
            self.unused_truths = labelled;
            for picture in &mut self.usable {
                picture.against_truth = None;
            }
        }
    }

    pub fn count(&self) -> usize {
        self.usable.len()
    }

    pub fn labelled(&self) -> usize {
        self.usable.iter().filter(|picture| picture.against_truth.is_some()).count()
    }

    /// One of the numbers that the truth gives, if it is in use.
    pub fn metric(&self) -> Option<Metric> {
        self.usable.first()?.against_truth
    }

    pub fn scoring(&self) -> Scoring {
        match self.count() {
            _ if self.metric().is_some() => Scoring::Truth,
            ..=CROPPED_UP_TO => Scoring::Crops(Alteration::CROPS.len()),
            _ => Scoring::Pictures,
        }
    }

    /// An example is a picture, or one of its crops.
    pub fn example_count(&self) -> usize {
        self.count() * self.crops().len()
    }

    pub fn example(&self, position: usize) -> Result<(Shared<Picture>, &PictureSource)> {
        let crops = self.crops();
        let Usable { source, decoded, .. } = &self.usable[position / crops.len()];
        let whole = match decoded {
            Some(picture) => picture.clone(),
            None => Shared::new(Picture::decode(source)?),
        };
        // A truth is in the whole picture's pixels. Without one, it is the region that is altered.
        let region = self.region.filter(|_| self.scoring() != Scoring::Truth);
        Ok((Shared::new(crops[position % crops.len()].apply(&whole.cut_to(region))), source))
    }

    fn crops(&self) -> &'static [Alteration] {
        match self.scoring() {
            Scoring::Crops(_) => &Alteration::CROPS,
            Scoring::Truth | Scoring::Pictures => &[Alteration::NONE],
        }
    }
}

/// Some of the pictures, those with a truth if there are enough. The list may be sorted by
/// class, so they are spread evenly over it, and so are the first few of them.
fn spread<'a>(finder: &Finder<'a>) -> Vec<&'a PictureSource> {
    let is_annotated = |source: &&PictureSource| finder.truth.annotates(source);
    let mut pool = Vec::from_iter(finder.pictures.iter().filter(is_annotated));
    if pool.len() < FEWEST_PICTURES {
        pool = finder.pictures.iter().collect();
    }
    let count = pool.len().min(MOST_PICTURES);
    let mut steps = Vec::from_iter(0..count);
    steps.sort_by_key(|step| step.reverse_bits());
    steps.into_iter().map(|step| pool[step * pool.len() / count]).collect()
}
