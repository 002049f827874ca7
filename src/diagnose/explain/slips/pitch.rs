//! Rows or pixels that are written one distance apart and read at another.

use rayon::prelude::*;

use super::super::coarse_search::{lowest, scattered_cell};
use super::super::regression::{Regression, residual};
use super::super::search::Found;
use super::super::{Intent, remainder};
use super::Case;
use crate::preprocess::{Alpha, Channels, Fitting, Picture, Pixels, Raster, Recipe, Resizer, Size};
use crate::tensor::Layout;
use crate::util::text;

/// Rows are tried up to this much further apart than they are long: the bytes of a 4K frame's row.
const MOST_SPARE: usize = 3 * 4096;
/// The samples and the survivors of each round of the search for a pitch.
const ROUNDS: [(usize, usize); 2] = [(384, 24), (4096, 2)];
/// A pitch that leaves fewer samples than this could fit them by chance.
const FEWEST_SAMPLES: usize = 40;

/// Runs of `length` values, whose starts are `pitch` apart.
#[derive(Clone, Copy)]
struct Spacing {
    length: usize,
    pitch: usize,
}

impl Spacing {
    /// Where a value of the packed data lies in the spaced data.
    fn spaced(self, packed: usize) -> usize {
        packed / self.length * self.pitch + packed % self.length
    }

    /// The reverse. `None` for a place between two runs.
    fn packed(self, spaced: usize) -> Option<usize> {
        let within = spaced % self.pitch;
        (within < self.length).then_some(spaced / self.pitch * self.length + within)
    }
}

/// The few candidates under which the values follow the levels best. `pair` gives the level and
/// the value for a sample's number.
fn likeliest<C: Copy + Send + Sync>(
    mut candidates: Vec<C>,
    pair: impl Fn(C, usize) -> Option<[f32; 2]> + Sync,
) -> Vec<C> {
    for (samples, survivors) in ROUNDS {
        let score = |&candidate: &C| {
            let mut line = Regression::default();
            for [level, value] in (0..samples).filter_map(|sample| pair(candidate, sample)) {
                line.add(level, value);
            }
            (line.count() >= FEWEST_SAMPLES && line.slope().is_some())
                .then(|| (residual(&[line]), candidate))
        };
        let best = lowest(candidates.par_iter().filter_map(score).collect(), survivors);
        candidates = best.into_iter().map(|(_, candidate)| candidate).collect();
    }
    candidates
}

/// A tensor whose rows are padded, as `cudaMallocPitch` pads them.
pub fn in_tensor(case: &Case) -> Option<Found> {
    let grid = case.intended.grid;
    let meant = case.intended();
    let per_pixel = if grid.layout == Layout::Nhwc { grid.channels } else { 1 };
    let length = grid.width * per_pixel;
    let rows = (length + 1..=2 * length + 512).map(|pitch| Spacing { length, pitch });
    let pixels = (per_pixel == 3).then_some(Spacing { length: 3, pitch: 4 });

    let value = |spacing: Spacing, at: usize| case.values.get(spacing.spaced(at)).copied();
    let pair = |spacing: Spacing, sample: usize| {
        let [x, y] = scattered_cell(sample, Size::new(length, meant.len() / length));
        Some([meant[y * length + x], value(spacing, y * length + x)?])
    };
    likeliest(rows.chain(pixels).collect(), pair).into_iter().find_map(|spacing| {
        let packed =
            Vec::from_iter((0..meant.len()).map(|at| value(spacing, at).unwrap_or(f32::NAN)));
        let Spacing { length: run, pitch } = spacing;
        let message = if run == length {
            format!(
                "Its rows are {pitch} values apart, not {run}. Copy it row by row, as cudaMemcpy2D \
                 does, so that nothing lies between them."
            )
        } else {
            "Its pixels are 4 values apart, not 3. Drop the alpha channel.".to_owned()
        };
        Some(case.confirm(&packed)?.with_slip("pitch", message))
    })
}

/// How a picture's bytes were misread before it was resized.
#[derive(Clone, Copy)]
enum Misreading {
    SpacedAsPacked(Spacing),
    PackedAsSpaced(Spacing),
}

impl Misreading {
    /// The level that the program got in place of the one at `at`, if it was one of the picture's.
    fn level(self, levels: &[u8], at: usize) -> Option<u8> {
        let place = match self {
            Self::SpacedAsPacked(spacing) => spacing.packed(at)?,
            Self::PackedAsSpaced(spacing) => spacing.spaced(at),
        };
        levels.get(place).copied()
    }

    fn describe(self) -> String {
        let apart = |Spacing { length, pitch }| match pitch % 3 {
            0 => format!("{} pixels apart, not {}", pitch / 3, length / 3),
            _ => format!("{} bytes apart, not {}", text::grouped(pitch), text::grouped(length)),
        };
        match self {
            Self::SpacedAsPacked(Spacing { length: 3, .. }) => {
                "The picture's pixels are 4 bytes apart, and were read as 3. Drop its alpha first."
                    .into()
            }
            Self::SpacedAsPacked(spacing) => format!(
                "The picture's rows are {}, as in a part of a larger frame, and were read as if \
                 nothing lay between them. Step by the row's pitch, or clone() the part first.",
                apart(spacing)
            ),
            Self::PackedAsSpaced(spacing) => {
                format!("The picture's rows were read {}. Step by its own width.", apart(spacing))
            }
        }
    }
}

/// A picture whose memory was read with the wrong pitch, as that of a `cv::Mat` region often is.
pub fn in_picture(case: &Case) -> Option<Found> {
    let Intent { picture, recipe, input } = *case.intent;
    let Pixels::U8(raster) = &*picture.pixels else { return None };
    let raster = raster.converted(Channels::Rgb, Alpha::Drop);
    let Size { width, height } = raster.size;
    let length = 3 * width;
    let rows = (length + 1..=length + MOST_SPARE).map(|pitch| Spacing { length, pitch });
    let mut candidates = vec![Misreading::SpacedAsPacked(Spacing { length: 3, pitch: 4 })];
    candidates.extend(
        rows.flat_map(|own| [Misreading::SpacedAsPacked(own), Misreading::PackedAsSpaced(own)]),
    );

    // Green is in the middle in either order of the channels.
    let placement = Fitting::new(picture, recipe, input).placement;
    let planes = case.intended.grid.view(case.item());
    let green_of = |sample| {
        let [column, row] = scattered_cell(sample, placement.input);
        let [x, y] = placement.picture_from_input([column as f64 + 0.5, row as f64 + 0.5]);
        let is_inside = (0.0..width as f64).contains(&x) && (0.0..height as f64).contains(&y);
        let value = *planes.get([1, row, column]).filter(|_| is_inside)?;
        Some((y as usize * length + 3 * x as usize + 1, value))
    };
    let samples = Vec::from_iter((0..ROUNDS[1].0).map(green_of));
    let pair = |misreading: Misreading, sample: usize| {
        let (at, value) = samples[sample]?;
        Some([misreading.level(&raster.levels, at)?.into(), value])
    };

    likeliest(candidates, pair).into_iter().find_map(|misreading| {
        let with_unknown_as = |unknown: u8| {
            let misread = Raster::from_rows(raster.size, 3, |y, row: &mut [u8]| {
                for (x, level) in row.iter_mut().enumerate() {
                    *level = misreading.level(&raster.levels, y * length + x).unwrap_or(unknown);
                }
            });
            picture.with_pixels(Pixels::U8(misread))
        };
        let pictures = [0, u8::MAX].map(with_unknown_as);
        let found = [recipe.resizer, Resizer::OpencvLinear].into_iter().find_map(|resizer| {
            let known = known_values(case, &pictures, &Recipe { resizer, ..recipe.clone() })?;
            case.confirm_for(&pictures[0], &known)
        })?;
        Some(found.with_slip("pitch", misreading.describe()))
    })
}

/// The values that do not depend on the memory outside the picture, which is black in the first
/// of the `pictures` and white in the second.
fn known_values(case: &Case, pictures: &[Picture; 2], recipe: &Recipe) -> Option<Vec<f32>> {
    let [dark, light] =
        pictures.each_ref().map(|picture| Intent { picture, ..*case.intent }.tensor_by(recipe));
    let (dark, light) = (dark?, light?);
    let half_a_level = remainder::level_of(&dark) / 2.0;
    let ends = dark.tensor.values::<f32>().iter().zip(light.tensor.values::<f32>());
    let known = |((dark, light), &own): ((&f32, &f32), &f32)| {
        if (light - dark).abs() < half_a_level { own } else { f32::NAN }
    };
    Some(ends.zip(case.item()).map(known).collect())
}
