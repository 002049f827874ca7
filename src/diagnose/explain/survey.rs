//! A quick look at every way that a picture could lie in a run of values, whatever shape they claim.

use std::sync::OnceLock;

use image::RgbaImage;
use rayon::prelude::*;

use super::Intent;
use super::regression::{Regression, misfit};
use crate::preprocess::{Exif, Fit, Fitting, PadAlign, Placement, Recipe, Size};
use crate::tensor::{Grid, Layout};

const MOST_ITEMS: usize = 128;
/// A few cells can be made to fit any picture.
const LEAST_SIDE: usize = 12;
/// Longer and thinner tensors are tried only at sizes that something suggests.
const MOST_ELONGATION: usize = 6;
/// Places looked at: first in every geometry, and then in the best few.
const GLANCE: usize = 256;
const LOOK: usize = 4096;
const GEOMETRIES_KEPT: usize = 5;
const PLACINGS_KEPT: usize = 4;
/// Beyond this there is no point in trying real recipes.
const HOPELESS: f64 = 0.8;
const USUAL_FRACTIONS: [f64; 4] = [1.0, 0.95, 0.9, 0.875];

/// One way to read flat values as a batch of pictures, and the item to look at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Geometry {
    pub items: usize,
    pub item: usize,
    /// The picture's own width and height, even where they are stored swapped.
    pub grid: Grid,
    /// Column by column, as `transpose(2, 1, 0)` leaves a picture.
    pub is_transposed: bool,
}

impl Geometry {
    pub fn size(&self) -> Size {
        Size::new(self.grid.width, self.grid.height)
    }

    pub fn item_len(&self) -> usize {
        self.grid.cells() * self.grid.channels
    }

    pub fn offset(&self, [x, y]: [usize; 2], channel: usize) -> usize {
        let Grid { width, height, .. } = self.grid;
        let cell = if self.is_transposed { x * height + y } else { y * width + x };
        self.item * self.item_len() + self.grid.offset(cell, channel)
    }
}

pub struct Survey<'a> {
    values: &'a [f32],
    intent: &'a Intent<'a>,
    /// The picture, halved again and again. Each is made when first needed.
    pyramid: [OnceLock<Option<RgbaImage>>; 12],
}

impl<'a> Survey<'a> {
    pub fn new(values: &'a [f32], intent: &'a Intent) -> Self {
        Self { values, intent, pyramid: Default::default() }
    }

    /// The likeliest geometries, best first, each with its likeliest ways to place the picture.
    pub fn leads(&self, claimed: &[usize]) -> Vec<(Geometry, Vec<Recipe>)> {
        let geometries = self.geometries(claimed);
        // Not on the pool: making a level of the pyramid uses it, and others would wait for that.
        let glanced = geometries.into_iter().map(|geometry| {
            let placings = self.placings(geometry.size(), &USUAL_FRACTIONS);
            let misfits = placings.iter().map(|recipe| self.misfit(geometry, recipe, GLANCE));
            (misfits.fold(1.0, f64::min), geometry)
        });
        let mut leads: Vec<_> = best(glanced.collect(), GEOMETRIES_KEPT)
            .map(|(_, geometry)| {
                let mut placings: Vec<_> = self.look_closer(geometry).collect();
                let misfit = placings.first().map_or(1.0, |(misfit, _)| *misfit);
                placings.retain(|(other, _)| *other <= 2.0 * misfit + 0.02);
                (misfit, (geometry, placings.into_iter().map(|(_, recipe)| recipe).collect()))
            })
            .collect();
        leads.retain(|(misfit, _)| *misfit < HOPELESS);
        best(leads, GEOMETRIES_KEPT).map(|(_, lead)| lead).collect()
    }

    fn look_closer(&self, geometry: Geometry) -> impl Iterator<Item = (f64, Recipe)> {
        let placings = self.placings(geometry.size(), &fractions(geometry.size()));
        let scored =
            |places| move |recipe: Recipe| (self.misfit(geometry, &recipe, places), recipe);
        let glanced = best(placings.into_iter().map(scored(GLANCE)).collect(), 8 * PLACINGS_KEPT);
        best(glanced.map(|(_, recipe)| recipe).map(scored(LOOK)).collect(), PLACINGS_KEPT)
    }

    fn geometries(&self, claimed: &[usize]) -> Vec<Geometry> {
        let (count, intended, own) =
            (self.values.len(), self.intent.size(), self.intent.picture.size());
        let is_suggested = |width: usize, height: usize| {
            let has_sides = |size: Size| {
                [width, height] == [size.width, size.height]
                    || [height, width] == [size.width, size.height]
            };
            let is_claimed = |pair: &[usize]| has_sides(Size::new(pair[0], pair[1]));
            has_sides(intended)
                || has_sides(own)
                || width.min(height) >= LEAST_SIDE && claimed.windows(2).any(is_claimed)
        };
        let forms = [
            (3, Layout::Nchw),
            (3, Layout::Nhwc),
            (1, Layout::Nchw),
            (4, Layout::Nchw),
            (4, Layout::Nhwc),
        ];
        let batches = (1..=MOST_ITEMS).flat_map(|items| forms.map(|form| (items, form)));
        let geometries_of = |(items, (channels, layout)): (usize, (usize, Layout))| {
            let cells = count / (items * channels);
            let mut all = Vec::new();
            for short in (1..=cells.isqrt()).filter(|&side| cells.is_multiple_of(side)) {
                let long = cells / short;
                let is_suggested = is_suggested(short, long);
                // A large batch of an odd size is too unlikely to be worth the time.
                if !is_suggested
                    && (items > 4 || short < LEAST_SIDE || long > MOST_ELONGATION * short)
                {
                    continue;
                }
                for [width, height] in
                    [[long, short], [short, long]].into_iter().take(1 + usize::from(long != short))
                {
                    let grid = Grid { layout, channels, height, width };
                    for item in 0..if is_suggested { items } else { 1 } {
                        all.extend([false, true].map(|is_transposed| Geometry {
                            items,
                            item,
                            grid,
                            is_transposed,
                        }));
                    }
                }
            }
            all
        };
        let whole: Vec<_> = batches
            .filter(|(items, (channels, _))| count.is_multiple_of(items * channels))
            .collect();
        whole.into_par_iter().flat_map_iter(geometries_of).collect()
    }

    /// The intended recipe with each fit and orientation, the intended one first.
    fn placings(&self, size: Size, fractions: &[f64]) -> Vec<Recipe> {
        let intended = self.intent.recipe;
        let crop =
            |&crop_fraction: &f64| Recipe { fit: Fit::Crop, crop_fraction, ..intended.clone() };
        let letterbox = |pad_align| Recipe { fit: Fit::Letterbox, pad_align, ..intended.clone() };
        let fits = [intended.clone(), Recipe { fit: Fit::Stretch, ..intended.clone() }]
            .into_iter()
            .chain([PadAlign::Center, PadAlign::TopLeft].map(letterbox))
            .chain(fractions.iter().map(crop));
        let other = if intended.exif == Exif::Apply { Exif::Ignore } else { Exif::Apply };
        let exifs = [intended.exif, other]
            .into_iter()
            .take(1 + usize::from(self.intent.picture.exif_tag != 1));
        let mut placings: Vec<(Placement, Recipe)> = Vec::new();
        for (fit, exif) in fits.flat_map(|fit| exifs.clone().map(move |exif| (fit.clone(), exif))) {
            let recipe = self.intent.sized(Recipe { exif, ..fit }, size);
            let placement = self.placement(&recipe);
            if placings.iter().all(|(known, _)| *known != placement) {
                placings.push((placement, recipe));
            }
        }
        placings.into_iter().map(|(_, recipe)| recipe).collect()
    }

    fn placement(&self, recipe: &Recipe) -> Placement {
        Fitting::new(self.intent.picture, recipe, self.intent.input).placement
    }

    /// Of some scattered cells, against a copy of the picture that is about as fine as they are.
    fn misfit(&self, geometry: Geometry, recipe: &Recipe, places: usize) -> f64 {
        let (placement, picture) = (self.placement(recipe), self.intent.picture);
        let [across, down] = placement.scale();
        let halvings = ((-across.max(down).log2()) as usize).min(self.pyramid.len() - 1);
        let reduced =
            || picture.pixels.preview((picture.size().longest_side() >> halvings).max(1)).ok();
        let Some(image) = self.pyramid[halvings].get_or_init(reduced) else { return 1.0 };

        let (size, [width, height]) = (geometry.size(), picture.size().to_f64());
        let channels = geometry.grid.channels.min(3);
        let [mut same, mut swapped] = [[Regression::default(); 3]; 2];
        let mut padding = Regression::default();
        for place in 0..places {
            let cell = scattered(place, size);
            let [x, y] = placement.picture_from_input(cell.map(|at| at as f64 + 0.5));
            let value = |channel| self.values[geometry.offset(cell, channel)];
            if !(0.0..width).contains(&x) || !(0.0..height).contains(&y) {
                padding.add(value(0), 0.0);
                continue;
            }
            let along = |at: f64, side: f64, pixels: u32| {
                ((at / side * f64::from(pixels)) as u32).min(pixels - 1)
            };
            let [red, green, blue, _] = image
                [(along(x, width, image.width()), along(y, height, image.height()))]
                .0
                .map(f32::from);
            let levels = if channels == 1 {
                [0.299 * red + 0.587 * green + 0.114 * blue; 3]
            } else {
                [red, green, blue]
            };
            for channel in 0..channels {
                same[channel].add(levels[channel], value(channel));
                swapped[channel].add(levels[2 - channel], value(channel));
            }
        }
        // Padding is of one colour, or else this is none.
        let uneven = if padding.slope().is_some() { 0.1 } else { 0.0 };
        misfit(&same[..channels]).min(misfit(&swapped[..channels])) + uneven
    }
}

/// The first of equals is kept first.
fn best<T>(mut scored: Vec<(f64, T)>, count: usize) -> impl Iterator<Item = (f64, T)> {
    scored.sort_by(|a, b| a.0.total_cmp(&b.0));
    scored.into_iter().take(count)
}

/// The usual crop fractions, and then one for each size that the picture could be scaled to first.
fn fractions(size: Size) -> Vec<f64> {
    let side = size.width.min(size.height);
    let fraction = |cover: usize| {
        let rounded = |digits| {
            (side as f64 / cover as f64 * 10_f64.powi(digits)).floor() / 10_f64.powi(digits)
        };
        (2..7).map(rounded).find(|fraction| (side as f64 / fraction) as usize == cover)
    };
    let covers = (side + 1..=side * 3 / 2).take(600);
    USUAL_FRACTIONS.into_iter().chain(covers.filter_map(fraction)).collect()
}

/// Roberts' sequence, which spreads any number of places evenly and lines none of them up.
fn scattered(place: usize, size: Size) -> [usize; 2] {
    let along = |step: f64, side: usize| {
        (((place as f64 * step + 0.5).fract() * side as f64) as usize).min(side - 1)
    };
    [along(0.754_877_666_246_692_7, size.width), along(0.569_840_290_998_053_2, size.height)]
}
