//! Other tools list steps, and a recipe has one fixed order. This follows such a list as far as a
//! recipe can.

use crate::preprocess::{
    Channels, CropRounding, Fit, FitRules, KeepRatio, MultipleRounding, PadAlign, PadWith,
    RecipeEdits, Resizer, Rounding, Size,
};

/// The error is the reason why a step is not applied.
pub type Followed = Result<(), &'static str>;

#[derive(Clone, Copy)]
pub enum Scale {
    Exact(Size),
    KeepingRatio(Size, KeepRatio, Rounding),
    Edges { shortest: Option<usize>, longest: Option<usize>, rounding: Rounding },
}

impl Scale {
    pub fn short_side(side: usize) -> Self {
        Self::Edges { shortest: Some(side), longest: None, rounding: Rounding::Down }
    }

    /// Scales to fit inside `size`, or inside `size` turned on its side, as the picture lies.
    pub fn either_way_round(size: Size, rounding: Rounding) -> Self {
        let shortest = Some(size.width.min(size.height));
        Self::Edges { shortest, longest: Some(size.longest_side()), rounding }
    }
}

#[derive(Clone, Copy)]
pub enum PadTo {
    Size(Size),
    Multiple(usize, MultipleRounding),
}

/// The steps so far. Each of the tensor's values is `(level / 255 − mean) / std`.
pub struct Steps {
    pub resizer: Option<Resizer>,
    pub channels: Channels,
    scale: Option<Scale>,
    /// The crop or the padding, of which a recipe has one.
    fit: RecipeEdits,
    /// The padding's levels of red, green and blue, which may lie outside a picture's range.
    padding: Option<[f64; 3]>,
    mean: [f64; 3],
    std: [f64; 3],
}

impl Steps {
    /// Starts from a picture's levels, 0…255.
    pub fn new(channels: Channels) -> Self {
        Self {
            resizer: None,
            channels,
            scale: None,
            fit: RecipeEdits::default(),
            padding: None,
            mean: [0.0; 3],
            std: [1.0 / 255.0; 3],
        }
    }

    pub fn scale(&mut self, scale: Scale) -> Followed {
        if self.scale.is_some() || self.fit.fit.is_some() {
            return Err("a recipe resizes once, before it crops or pads");
        }
        self.scale = Some(scale);
        Ok(())
    }

    pub fn is_scaled(&self) -> bool {
        self.scale.is_some()
    }

    /// Stretches the picture, as scaled so far, to a multiple.
    pub fn round_to(&mut self, multiple: usize, rounding: MultipleRounding) {
        if let Some(Scale::Exact(size)) = &mut self.scale {
            *size = size.map(|side| rounding.apply(side, multiple).max(multiple));
        } else if multiple > 1 {
            self.set_multiple(multiple, rounding, MultipleRounding::Nearest);
        }
    }

    fn set_multiple(
        &mut self,
        multiple: usize,
        rounding: MultipleRounding,
        usual: MultipleRounding,
    ) {
        self.fit.multiple = Some(multiple);
        self.fit.rules.multiple_rounding = Some(rounding).filter(|&rounding| rounding != usual);
    }

    /// Cuts out the centre. A side that is too short is padded with black.
    pub fn crop(&mut self, size: Size, rounding: CropRounding) -> Followed {
        match self.scale {
            Some(Scale::Exact(scaled)) if scaled == size => return Ok(()),
            Some(_) => self.check_unfitted()?,
            None => return Err("a recipe cannot crop without resizing"),
        }
        self.fit.fit = Some(Fit::Crop);
        self.fit.size = Some(size);
        self.fit.rules.crop_rounding = Some(rounding).filter(|&own| own != CropRounding::Even);
        self.padding = Some([0.0; 3]);
        Ok(())
    }

    /// `values` are as the steps so far would have them: by channel, and perhaps normalized.
    pub fn pad(&mut self, to: PadTo, align: PadAlign, values: [f64; 3]) -> Followed {
        if let Some(Scale::Exact(scaled)) = self.scale {
            let padded = match to {
                PadTo::Size(size) => size,
                PadTo::Multiple(step, rounding) => scaled.map(|side| rounding.apply(side, step)),
            };
            if padded == scaled {
                return Ok(());
            }
        }
        self.check_unfitted()?;
        match to {
            PadTo::Size(_) if self.scale.is_none() => {
                return Err("a recipe cannot pad to a size without resizing");
            }
            PadTo::Size(size) => self.fit.size = Some(size),
            PadTo::Multiple(step, rounding) => {
                self.set_multiple(step, rounding, MultipleRounding::Up)
            }
        }
        self.fit.fit = Some(Fit::Letterbox);
        self.fit.pad_align = Some(align);
        self.fill_padding(values);
        Ok(())
    }

    /// Pads to the square of the longest side, which is known only if the picture was scaled to it.
    pub fn pad_to_square(&mut self, values: [f64; 3]) -> Followed {
        let side = self.square_side().ok_or("the square's size would differ for each picture")?;
        self.pad(PadTo::Size(Size::new(side, side)), PadAlign::TopLeft, values)
    }

    pub fn fill_padding(&mut self, values: [f64; 3]) {
        let values = self.by_colour(values);
        self.padding =
            Some([0, 1, 2].map(|at| (values[at] * self.std[at] + self.mean[at]) * 255.0));
    }

    pub fn mirror_padding(&mut self) {
        self.padding = None;
        self.fit.rules.pad_with = Some(PadWith::Mirror);
    }

    fn check_unfitted(&self) -> Followed {
        let is_fitted = self.fit.fit.is_some() || self.fit.multiple.is_some();
        if is_fitted {
            Err("a recipe crops, pads or rounds to a multiple only once")
        } else {
            Ok(())
        }
    }

    /// The long side that every picture has after scaling, if there is one.
    fn square_side(&self) -> Option<usize> {
        match self.scale? {
            Scale::Edges { shortest, longest, .. } => {
                longest.filter(|&longest| shortest.is_none_or(|shortest| shortest >= longest))
            }
            Scale::Exact(_) | Scale::KeepingRatio(..) => None,
        }
    }

    /// Subtracts and divides. The constants are in the order that the channels have now.
    pub fn normalize(&mut self, mean: [f64; 3], std: [f64; 3]) {
        let [mean, std] = [mean, std].map(|constants| self.by_colour(constants));
        for colour in 0..3 {
            self.mean[colour] += mean[colour] * self.std[colour];
            self.std[colour] *= std[colour];
        }
    }

    pub fn multiply(&mut self, factor: f64) {
        self.normalize([0.0; 3], [1.0 / factor; 3]);
    }

    fn by_colour(&self, [first, second, third]: [f64; 3]) -> [f64; 3] {
        if self.channels == Channels::Bgr { [third, second, first] } else { [first, second, third] }
    }

    /// The recipe, in the plainest fields that give it. The error is why the padding's value is not
    /// applied.
    pub fn finish(self) -> (RecipeEdits, Followed) {
        let mut edits = self.fit.clone();
        edits.fit.get_or_insert(Fit::Stretch);
        edits.resizer = self.resizer;
        edits.channels = Some(self.channels);
        edits.set_normalization(self.mean, self.std);
        self.write_scale(&mut edits);
        let may_pad = edits.fit == Some(Fit::Letterbox) || edits.rules.scales_first();
        let followed = match self.padding.filter(|_| may_pad) {
            Some(levels) => self.write_padding(levels, &mut edits),
            None => Ok(()),
        };
        (edits, followed)
    }

    fn write_scale(&self, edits: &mut RecipeEdits) {
        let Some(scale) = self.scale else { return };
        let square = self.square_side().map(|side| Size::new(side, side));
        let (rules, rounding) = match (scale, self.fit.fit, self.fit.size) {
            (Scale::Exact(size), None, _) => {
                edits.size = Some(size);
                return;
            }
            (
                Scale::Edges { shortest: Some(short), longest: None, rounding: Rounding::Down },
                Some(Fit::Crop),
                Some(kept),
            ) if kept.width == kept.height
                && (short.div_ceil(100)..=short).contains(&kept.width) =>
            {
                edits.crop_fraction = Some(fraction_for(kept.width, short));
                return;
            }
            // Letterbox scales to fit inside the input by itself.
            (
                Scale::KeepingRatio(size, KeepRatio::Inside, rounding),
                Some(Fit::Letterbox),
                Some(input),
            ) if size == input => (edits.rules, rounding),
            (Scale::Edges { rounding, .. }, Some(Fit::Letterbox), input @ Some(_))
                if square == input && matches!(rounding, Rounding::Even | Rounding::HalfUp) =>
            {
                (edits.rules, rounding)
            }
            (Scale::Exact(size), ..) => {
                (FitRules { resize: Some(size), ..edits.rules }, Rounding::Even)
            }
            (Scale::KeepingRatio(size, how, rounding), ..) => {
                (FitRules { resize: Some(size), keep_ratio: Some(how), ..edits.rules }, rounding)
            }
            (Scale::Edges { shortest, longest, rounding }, ..) => (
                FitRules { shortest_edge: shortest, longest_edge: longest, ..edits.rules },
                rounding,
            ),
        };
        edits.rules =
            FitRules { rounding: Some(rounding).filter(|&own| own != Rounding::Even), ..rules };
    }

    fn write_padding(&self, levels: [f64; 3], edits: &mut RecipeEdits) -> Followed {
        let is_near = |a: f64, b: f64| (a - b).abs() < 1e-3;
        let is_in_range = levels.iter().all(|level| (0.0..=255.0).contains(&level.round()));
        let is_a_colour = is_in_range && levels.iter().all(|&level| is_near(level, level.round()));
        let gives_zero =
            levels.iter().zip(self.mean).all(|(&level, mean)| is_near(level, mean * 255.0));
        let colour = levels.map(|level| level.round() as u8);
        if gives_zero && !is_a_colour {
            edits.rules.pad_with = Some(PadWith::Zero);
        } else if !is_in_range {
            return Err("no level of a picture gives its value");
        } else if colour == [colour[0]; 3] {
            edits.pad = Some(colour[0]);
        } else {
            edits.rules.pad_with = Some(PadWith::Colour(colour));
        }
        Ok(())
    }
}

/// Returns the fraction that gives `short` back when `kept` is divided by it and rounded down.
fn fraction_for(kept: usize, short: usize) -> f64 {
    let fraction = kept as f64 / short as f64;
    if ((kept as f64 / fraction) as usize) < short { fraction.next_down() } else { fraction }
}
