//! Judging a decoding by whether the rows that find one object agree on its box.
//!
//! Each of a detector's cells measures the box from its own place. The right formula takes that
//! place out again, so neighbours give one box. A wrong one leaves them about a stride apart.

use super::CONFIDENT;
use super::survey::Survey;
use crate::postprocess::tasks::detections::BoxDecoding;
use crate::postprocess::tasks::detections::cells::Cell;
use crate::postprocess::tasks::detections::geometry::Candidate;
use crate::postprocess::tasks::detections::reader::Reader;

/// An object is seldom strong at two strides, so faint rows count in comparing those.
const FAINT: f32 = 0.12;
const MOST_PEAKS: usize = 64;
/// Neighbours agree if their boxes' sides are within this many strides of each other.
const TOLERANCE: f32 = 0.4;
/// Fewer pairs than this neither prove nor refute a form.
const ENOUGH_PAIRS: usize = 4;

/// Each sample's best rows. Which they are does not depend on the form.
pub struct Peaks(Vec<Vec<Candidate>>);

/// Of some pairs of neighbouring rows, how many give the same box.
#[derive(Clone, Copy, Debug, Default)]
pub struct Agreement {
    pub agreeing: usize,
    pub pairs: usize,
}

/// A peak as one decoding reads it.
struct Sighting {
    candidate: Candidate,
    cell: Cell,
    /// Whether the box lies where its cell is.
    is_at_home: bool,
}

impl Agreement {
    /// By how many pairs those that agree outnumber the rest, if they do.
    pub fn lead(self) -> Option<usize> {
        (2 * self.agreeing).checked_sub(self.pairs).filter(|&lead| lead > 0)
    }

    pub fn confirms(self) -> bool {
        self.pairs >= ENOUGH_PAIRS && self.lead().is_some()
    }

    pub fn refutes(self) -> bool {
        self.pairs >= ENOUGH_PAIRS && self.lead().is_none()
    }
}

impl Peaks {
    pub fn new(decoding: &BoxDecoding, survey: &Survey) -> Self {
        let each = survey.samples.iter().map(|sample| {
            let reader = Reader::new(decoding, sample.rows.count(), sample.input);
            let mut peaks = reader.map_or(Vec::new(), |own| own.candidates(&sample.rows, FAINT).0);
            peaks.sort_by(|a, b| b.score.total_cmp(&a.score));
            peaks.truncate(MOST_PEAKS);
            peaks
        });
        Self(each.collect())
    }

    pub fn agreement(&self, decoding: &BoxDecoding, survey: &Survey) -> Agreement {
        let mut agreement = Agreement::default();
        self.for_each_pair(decoding, survey, |a, b| {
            let steps = [0, 1].map(|axis| a.cell.at[axis].abs_diff(b.cell.at[axis]));
            let are_neighbours = (a.cell.stride, a.cell.anchor) == (b.cell.stride, b.cell.anchor)
                && steps[0] + steps[1] == 1;
            if are_neighbours && a.candidate.score.min(b.candidate.score) > CONFIDENT {
                // Only the sides that lie across the step between them can show it.
                let [a_sides, b_sides] = [a, b].map(|own| own.candidate.bounds.xyxy());
                let apart =
                    [steps[1], steps[1] + 2].map(|side| (a_sides[side] - b_sides[side]).abs());
                let strides_apart = apart[0].midpoint(apart[1]) / a.cell.stride as f32;
                agreement.pairs += 1;
                // Any smooth map agrees with itself if it is read as whole boxes, but those then
                // lie anywhere.
                let agree = strides_apart < TOLERANCE && a.is_at_home && b.is_at_home;
                agreement.agreeing += usize::from(agree);
            }
        });
        agreement
    }

    /// What would have to be added to the cells' offset for the boxes of different strides to
    /// coincide. `None` if too few objects are found at two strides.
    pub fn offset_error(&self, decoding: &BoxDecoding, survey: &Survey) -> Option<f32> {
        let mut errors = Vec::new();
        self.for_each_pair(decoding, survey, |a, b| {
            let [a_box, b_box] = [a, b].map(|own| own.candidate.bounds);
            if a.cell.stride != b.cell.stride && a_box.iou(b_box) > 0.6 {
                let growth = b.cell.stride as f32 - a.cell.stride as f32;
                errors.extend(
                    [0, 1].map(|axis| (a_box.centre()[axis] - b_box.centre()[axis]) / growth),
                );
            }
        });
        errors.sort_by(f32::total_cmp);
        (errors.len() >= 2 * ENOUGH_PAIRS).then(|| errors[errors.len() / 2])
    }

    /// Visits each two peaks of one sample that have the same class.
    fn for_each_pair(
        &self,
        decoding: &BoxDecoding,
        survey: &Survey,
        mut visit: impl FnMut(&Sighting, &Sighting),
    ) {
        for (peaks, sample) in self.0.iter().zip(&survey.samples) {
            let Ok(reader) = Reader::new(decoding, sample.rows.count(), sample.input) else {
                continue;
            };
            let sighting = |&peak: &Candidate| {
                let bounds = reader.bounds(peak.row, sample.rows.get(peak.row));
                let prior = reader.prior(peak.row);
                let cell = prior.cell?;
                Some(Sighting {
                    candidate: Candidate { bounds, ..peak },
                    cell,
                    is_at_home: bounds.surrounds(prior.point, 2.0 * cell.stride as f32),
                })
            };
            let sightings: Vec<_> = peaks.iter().filter_map(sighting).collect();
            for (number, a) in sightings.iter().enumerate() {
                for b in
                    sightings[..number].iter().filter(|b| b.candidate.class == a.candidate.class)
                {
                    visit(a, b);
                }
            }
        }
    }
}
