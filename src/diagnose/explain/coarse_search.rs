//! A quick search of every way that a picture could lie in some values, whatever shape they claim.

use std::sync::OnceLock;

use image::RgbaImage;
use rayon::prelude::*;

use super::Intent;
use super::geometry::Geometry;
use super::regression::{Regression, residual};
use crate::preprocess::{Exif, Fit, Fitting, PadAlign, Placement, Recipe, Size};
use crate::tensor::{Grid, Layout};

const MAX_ITEMS: usize = 128;
/// A larger batch of a size that nothing suggests is too unlikely to be worth the time.
const MAX_ITEMS_OF_ANY_SIZE: usize = 4;
/// A few cells can be made to fit any picture.
const MIN_SIDE: usize = 12;
/// Longer and thinner tensors are tried only at sizes that something suggests.
const MAX_ASPECT_RATIO: usize = 6;
/// Every geometry is sampled at this many cells.
const FIRST_PASS_SAMPLES: usize = 256;
/// The best few are sampled again at this many.
const SECOND_PASS_SAMPLES: usize = 4096;
const GEOMETRIES_KEPT: usize = 5;
const RECIPES_KEPT: usize = 4;
/// Real recipes are not worth trying on a geometry with a larger residual.
const MAX_CANDIDATE_RESIDUAL: f64 = 0.8;
const USUAL_CROP_FRACTIONS: [f64; 4] = [1.0, 0.95, 0.9, 0.875];
const CHANNELS_AND_LAYOUTS: [(usize, Layout); 5] =
    [(3, Layout::Nchw), (3, Layout::Nhwc), (1, Layout::Nchw), (4, Layout::Nchw), (4, Layout::Nhwc)];

/// A geometry that may be the true one.
pub struct Candidate {
    pub geometry: Geometry,
    /// These differ in how they place the picture, and the likeliest is first.
    pub recipes: Vec<Recipe>,
}

pub struct CoarseSearch<'a> {
    values: &'a [f32],
    intent: &'a Intent<'a>,
    /// The picture, halved again and again. Each level is made when it is first needed.
    pyramid: [OnceLock<Option<RgbaImage>>; 12],
}

impl<'a> CoarseSearch<'a> {
    pub fn new(values: &'a [f32], intent: &'a Intent) -> Self {
        Self { values, intent, pyramid: Default::default() }
    }

    /// Returns the likeliest geometries, best first.
    pub fn candidates(&self, claimed_shape: &[usize]) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        for (_, geometry) in lowest(
            self.first_pass(self.geometries(claimed_shape, MAX_ITEMS_OF_ANY_SIZE)),
            GEOMETRIES_KEPT,
        ) {
            let mut scored = self.best_recipes(geometry);
            let best = scored.first().map_or(1.0, |(residual, _)| *residual);
            if best < MAX_CANDIDATE_RESIDUAL {
                scored.retain(|(residual, _)| *residual <= 2.0 * best + 0.02);
                candidates.push((best, Candidate { geometry, recipes: without_scores(scored) }));
            }
        }
        without_scores(lowest(candidates, GEOMETRIES_KEPT))
    }

    /// The lowest residual at any size that the intent, the picture or the shape suggests.
    pub fn least_residual(&self, claimed_shape: &[usize]) -> f64 {
        let scored = self.first_pass(self.geometries(claimed_shape, 0));
        scored.into_iter().map(|(residual, _)| residual).fold(1.0, f64::min)
    }

    /// The recipes that place the picture best in one geometry, best first.
    pub fn recipes_for(&self, geometry: Geometry) -> Vec<Recipe> {
        without_scores(self.best_recipes(geometry))
    }

    /// The intended recipe, and then one for each other usual way to place the picture.
    pub fn usual_recipes(&self, size: Size) -> Vec<Recipe> {
        self.placement_recipes(size, &USUAL_CROP_FRACTIONS)
    }

    fn first_pass(&self, all: Vec<Geometry>) -> Vec<(f64, Geometry)> {
        // This loop stays off the pool. Making a level of the pyramid uses the pool, whose other
        // threads would be waiting for that level.
        let mut geometries = Vec::new();
        for geometry in all {
            let recipes = self.usual_recipes(geometry.size());
            let residuals =
                recipes.iter().map(|recipe| self.residual(geometry, recipe, FIRST_PASS_SAMPLES));
            geometries.push((residuals.fold(1.0, f64::min), geometry));
        }
        geometries
    }

    /// Tries every crop fraction, and returns the best recipes with their residuals.
    fn best_recipes(&self, geometry: Geometry) -> Vec<(f64, Recipe)> {
        let score = |recipes: Vec<Recipe>, samples: usize| -> Vec<_> {
            let with_residual = |recipe| (self.residual(geometry, &recipe, samples), recipe);
            recipes.into_iter().map(with_residual).collect()
        };
        let all = self.placement_recipes(geometry.size(), &crop_fractions(geometry.size()));
        let shortlist = without_scores(lowest(score(all, FIRST_PASS_SAMPLES), 8 * RECIPES_KEPT));
        lowest(score(shortlist, SECOND_PASS_SAMPLES), RECIPES_KEPT)
    }

    /// Batches of up to `unsuggested_items` are tried at every size, and others only at suggested
    /// ones.
    fn geometries(&self, claimed_shape: &[usize], unsuggested_items: usize) -> Vec<Geometry> {
        let mut suggested_sizes = vec![self.intent.size(), self.intent.picture.size()];
        for pair in claimed_shape.windows(2) {
            if pair[0].min(pair[1]) >= MIN_SIDE {
                suggested_sizes.push(Size::new(pair[0], pair[1]));
            }
        }
        let count = self.values.len();
        let mut forms = Vec::new();
        for items in 1..=MAX_ITEMS {
            for (channels, layout) in CHANNELS_AND_LAYOUTS {
                if count.is_multiple_of(items * channels) {
                    let cells = count / (items * channels);
                    forms.push(BatchForm {
                        items,
                        channels,
                        cells,
                        layout,
                        takes_any_size: items <= unsuggested_items,
                    });
                }
            }
        }
        forms.into_par_iter().flat_map_iter(|form| form.geometries(&suggested_sizes)).collect()
    }

    /// Varies the intended recipe by each fit and orientation. The intended one comes first, and no
    /// two place the picture alike.
    fn placement_recipes(&self, size: Size, crop_fractions: &[f64]) -> Vec<Recipe> {
        let intended = self.intent.recipe;
        let plain = Recipe { rules: intended.rules.without_scaling(), ..intended.clone() };
        let mut fits = vec![intended.clone(), Recipe { fit: Fit::Stretch, ..intended.clone() }];
        for pad_align in [PadAlign::Center, PadAlign::TopLeft] {
            fits.push(Recipe { fit: Fit::Letterbox, pad_align, ..intended.clone() });
        }
        for &crop_fraction in crop_fractions {
            fits.push(Recipe { fit: Fit::Crop, crop_fraction, ..plain.clone() });
        }
        let mut exifs = vec![intended.exif];
        if self.intent.picture.exif_tag != 1 {
            exifs.push(if intended.exif == Exif::Apply { Exif::Ignore } else { Exif::Apply });
        }

        let mut placements = Vec::new();
        let mut recipes = Vec::new();
        for fit in fits {
            for &exif in &exifs {
                let recipe = self.intent.with_size(Recipe { exif, ..fit.clone() }, size);
                let placement = self.placement(&recipe);
                if !placements.contains(&placement) {
                    placements.push(placement);
                    recipes.push(recipe);
                }
            }
        }
        recipes
    }

    fn placement(&self, recipe: &Recipe) -> Placement {
        Fitting::new(self.intent.picture, recipe, self.intent.input).placement
    }

    /// Returns a copy of the picture that is about as fine as the cells of a placement.
    fn reduced_picture(&self, placement: &Placement) -> Option<&RgbaImage> {
        let picture = self.intent.picture;
        let [across, down] = placement.scale();
        let halvings = ((-across.max(down).log2()) as usize).min(self.pyramid.len() - 1);
        let longest_side = (picture.size().longest_side() >> halvings).max(1);
        self.pyramid[halvings].get_or_init(|| picture.pixels.preview(longest_side).ok()).as_ref()
    }

    /// Compares some scattered cells with the picture, in both orders of the channels.
    fn residual(&self, geometry: Geometry, recipe: &Recipe, samples: usize) -> f64 {
        let placement = self.placement(recipe);
        let Some(image) = self.reduced_picture(&placement) else { return 1.0 };
        let [width, height] = self.intent.picture.size().to_f64();
        let pixel_at = |position: f64, side: f64, pixels: u32| {
            ((position / side * f64::from(pixels)) as u32).min(pixels - 1)
        };
        let planes = geometry.view(self.values);
        let channels = geometry.grid.channels.min(3);

        let mut in_order = [Regression::default(); 3];
        let mut swapped = [Regression::default(); 3];
        let mut padding = Regression::default();
        for sample in 0..samples {
            let [column, row] = scattered_cell(sample, geometry.size());
            let [x, y] = placement.picture_from_input([column as f64 + 0.5, row as f64 + 0.5]);
            if !(0.0..width).contains(&x) || !(0.0..height).contains(&y) {
                let value = planes[[0, row, column]];
                padding.add(value, value);
                continue;
            }
            let pixel = (pixel_at(x, width, image.width()), pixel_at(y, height, image.height()));
            let [red, green, blue, _] = image[pixel].0.map(f32::from);
            let levels = if channels == 1 {
                [0.299 * red + 0.587 * green + 0.114 * blue; 3]
            } else {
                [red, green, blue]
            };
            for channel in 0..channels {
                let value = planes[[channel, row, column]];
                in_order[channel].add(levels[channel], value);
                swapped[channel].add(levels[2 - channel], value);
            }
        }
        // Real padding is of one colour, so cells that vary there speak against this placement.
        let penalty = if padding.slope().is_some() { 0.1 } else { 0.0 };
        residual(&in_order[..channels]).min(residual(&swapped[..channels])) + penalty
    }
}

/// One way to divide the values into items, channels and cells.
struct BatchForm {
    items: usize,
    channels: usize,
    cells: usize,
    layout: Layout,
    takes_any_size: bool,
}

impl BatchForm {
    /// Returns a geometry for each plausible way to arrange the cells in rows.
    fn geometries(&self, suggested_sizes: &[Size]) -> Vec<Geometry> {
        let Self { items, channels, cells, layout, takes_any_size } = *self;
        let mut geometries = Vec::new();
        for short in (1..=cells.isqrt()).filter(|&side| cells.is_multiple_of(side)) {
            let long = cells / short;
            let mut sizes = vec![Size::new(long, short), Size::new(short, long)];
            sizes.dedup();
            let is_suggested = sizes.iter().any(|size| suggested_sizes.contains(size));
            let is_plausible =
                takes_any_size && short >= MIN_SIDE && long <= MAX_ASPECT_RATIO * short;
            if !is_suggested && !is_plausible {
                continue;
            }
            let items_to_try = if is_suggested { items } else { 1 };
            for Size { width, height } in sizes {
                let grid = Grid { layout, channels, height, width };
                for item in 0..items_to_try {
                    for is_transposed in [false, true] {
                        geometries.push(Geometry { items, item, grid, is_transposed });
                    }
                }
            }
        }
        geometries
    }
}

/// Keeps the `count` lowest scores, in order. Equal scores stay in the order they came in.
pub fn lowest<T>(mut scored: Vec<(f64, T)>, count: usize) -> Vec<(f64, T)> {
    scored.sort_by(|a, b| a.0.total_cmp(&b.0));
    scored.truncate(count);
    scored
}

fn without_scores<T>(scored: Vec<(f64, T)>) -> Vec<T> {
    scored.into_iter().map(|(_, item)| item).collect()
}

/// Returns the usual fractions, and then one for each size that the picture could be scaled to
/// first.
fn crop_fractions(size: Size) -> Vec<f64> {
    let side = size.width.min(size.height);
    let fraction = |cover: usize| {
        let rounded = |digits| {
            (side as f64 / cover as f64 * 10_f64.powi(digits)).floor() / 10_f64.powi(digits)
        };
        (2..7).map(rounded).find(|fraction| (side as f64 / fraction) as usize == cover)
    };
    let covers = (side + 1..=side * 3 / 2).take(600);
    USUAL_CROP_FRACTIONS.into_iter().chain(covers.filter_map(fraction)).collect()
}

/// Follows Roberts' sequence, which spreads any number of cells evenly and lines none of them up.
pub fn scattered_cell(sample: usize, size: Size) -> [usize; 2] {
    let along = |step: f64, side: usize| {
        (((sample as f64 * step + 0.5).fract() * side as f64) as usize).min(side - 1)
    };
    [along(0.754_877_666_246_692_7, size.width), along(0.569_840_290_998_053_2, size.height)]
}
