//! Each way in which the recipe that was found differs from the intended one, and what to change.

use std::collections::HashSet;

use ndarray::Axis;

use super::constants::{reversed, undivided};
use super::trial::Trial;
use super::{Difference, Intent};
use crate::preprocess::{Channels, Exif, Fit, Normalize, PadWith, PerColour, Pixels, Recipe, Size};
use crate::tensor::{DType, Layout};
use crate::util::choice::Choice;
use crate::util::text;

/// What the search found out about the saved tensor.
pub struct Observed<'a> {
    pub recipe: &'a Recipe,
    pub trial: &'a Trial,
    pub values: &'a [f32],
    pub stored: Stored,
}

/// How the values were saved.
#[derive(Clone, Copy)]
pub struct Stored {
    pub dtype: DType,
    pub is_raw_bytes: bool,
}

/// Returns a message if the tensor differs from the intent in one respect.
type Check = fn(&Observed, &Intent) -> Option<String>;

const CHECKS: [(&str, Check); 9] = [
    ("size", size),
    ("fit", fit),
    ("resizer", resizer),
    ("channels", channels),
    ("layout", layout),
    ("normalize", normalize),
    ("dtype", dtype),
    ("orientation", orientation),
    ("batch", batch),
];

pub fn list(observed: &Observed, intent: &Intent) -> Vec<Difference> {
    let mut differences = Vec::new();
    for (code, check) in CHECKS {
        if let Some(message) = check(observed, intent) {
            differences.push(Difference { code, message });
        }
    }
    differences
}

fn has_another_size(observed: &Observed, intent: &Intent) -> bool {
    observed.recipe.size != intent.recipe.size || observed.recipe.multiple != intent.recipe.multiple
}

fn was_never_resized(observed: &Observed, intent: &Intent) -> bool {
    let placement = observed.trial.fitted.placement;
    has_another_size(observed, intent)
        && placement.input == placement.source()
        && placement.scaled == placement.input
}

fn size(observed: &Observed, intent: &Intent) -> Option<String> {
    if !has_another_size(observed, intent) {
        return None;
    }
    let actual = observed.trial.geometry.size();
    let intended = intent.size();
    if actual == Size::new(intended.height, intended.width) {
        return Some(format!(
            "Width and height are swapped: it is {actual}, not {intended}. Both Pillow and OpenCV \
             take a size as (width, height), but shapes list the height first."
        ));
    }
    if was_never_resized(observed, intent) {
        let actual_count = text::grouped(actual.pixels() * observed.recipe.channels.count());
        let intended_count = text::grouped(intended.pixels() * intent.recipe.channels.count());
        return Some(format!(
            "The picture was never resized. At its own {actual} it has {actual_count} values, and \
             the input, at {intended}, takes {intended_count}. Resize it first."
        ));
    }
    Some(format!("It is {actual}, not {intended}. Resize it to {intended}."))
}

fn fit(observed: &Observed, intent: &Intent) -> Option<String> {
    let actual = describe_fit(observed.recipe);
    let intended = describe_fit(intent.recipe);
    (actual != intended && !was_never_resized(observed, intent))
        .then(|| format!("The picture was {actual}. It should be {intended}."))
}

fn describe_fit(recipe: &Recipe) -> String {
    match recipe.fit {
        Fit::Stretch => "stretched".to_owned(),
        Fit::Crop if recipe.rules.scales_first() => "scaled and cropped to the centre".to_owned(),
        Fit::Crop if recipe.crop_fraction == 1.0 => {
            "cropped to the centre, with all of its short side".to_owned()
        }
        Fit::Crop => format!("cropped to the central {} of its short side", recipe.crop_fraction),
        Fit::Letterbox => {
            let alignment = recipe.pad_align.label().to_lowercase();
            let padding = match recipe.rules.pad_with {
                None => format!("on level {}", recipe.pad),
                Some(colour @ PadWith::Colour(_)) => format!("on the colour {colour}"),
                Some(PadWith::Zero) => "with zeros after normalizing".to_owned(),
                Some(PadWith::Mirror) => "on its mirror image".to_owned(),
            };
            format!("letterboxed ({alignment}, {padding})")
        }
    }
}

fn resizer(observed: &Observed, intent: &Intent) -> Option<String> {
    if observed.recipe.resizer == intent.recipe.resizer {
        return None;
    }
    let [actual, intended] = [observed.recipe.resizer, intent.recipe.resizer]
        .map(|resizer| format!("{} ({})", resizer.label(), resizer.help()));
    Some(format!("The resizing matches {actual}. Use {intended}."))
}

/// For a tensor that is close to `nearest`'s, but not within rounding.
pub fn unknown_resizer(nearest: &Recipe, intent: &Intent) -> Difference {
    let [nearest, intended] = [nearest, intent.recipe].map(|recipe| recipe.resizer.label());
    let message = format!(
        "What is left lies along the picture's edges, as with a resizer or a decoder that is not \
         known here. The nearest is {nearest}, and {intended} is intended."
    );
    Difference::new("resizer", message)
}

fn channels(observed: &Observed, intent: &Intent) -> Option<String> {
    let actual = observed.recipe.channels;
    let intended = intent.recipe.channels;
    if actual == intended {
        return transparency(observed, intent);
    }
    let fix = match (actual, intended) {
        (Channels::Bgr, Channels::Rgb) => {
            "OpenCV reads blue first: convert with cv2.COLOR_BGR2RGB.".into()
        }
        (Channels::Rgb, Channels::Bgr) => "Reverse them, as with pixels[..., ::-1].".into(),
        _ => format!("Convert the picture to {}.", intended.label()),
    };
    Some(format!("The channels are {}, not {}. {fix}", actual.label(), intended.label()))
}

fn transparency(observed: &Observed, intent: &Intent) -> Option<String> {
    let actual = observed.recipe.alpha;
    let intended = intent.recipe.alpha;
    (actual != intended).then(|| {
        format!(
            "Transparency was handled the other way: \"{}\". {} instead.",
            actual.label(),
            intended.help()
        )
    })
}

fn layout(observed: &Observed, intent: &Intent) -> Option<String> {
    if observed.trial.geometry.is_transposed {
        return Some(String::from(
            "Rows and columns are swapped, as by transpose(2, 1, 0) or loops in the wrong order. \
             Write the picture row by row.",
        ));
    }
    if observed.recipe.layout == intent.recipe.layout {
        return None;
    }
    let actual = observed.recipe.layout.label();
    let intended = intent.recipe.layout.label();
    let axes = if intent.recipe.layout == Layout::Nchw { "2, 0, 1" } else { "1, 2, 0" };
    Some(format!(
        "The values are in {actual} order, and the input is {intended}. A reshape keeps that \
         order: use transpose({axes}), and copy the result with np.ascontiguousarray."
    ))
}

fn normalize(observed: &Observed, intent: &Intent) -> Option<String> {
    let full_scale = observed.trial.fitted.pixels.full_scale().into();
    let constants = observed.recipe.constants(full_scale);
    let (mean, std) = intent.recipe.constants(full_scale);
    if constants == (mean, std) {
        return None;
    }
    if constants == (reversed(mean), reversed(std)) {
        // With the channels reversed too, the constants stand where they should.
        let fix = if observed.recipe.channels == intent.recipe.channels {
            "Normalize on the other side of the channel swap."
        } else {
            "That follows from the channel order: put it right before normalizing, and leave the \
             constants as they are."
        };
        return Some(format!("Red's mean and std were applied to blue, and blue's to red. {fix}"));
    }
    let intended = describe_normalization(intent.recipe, full_scale);
    // No normalization that is in use divides by nearly as much.
    if constants.1.0.iter().all(|own| *own > 25.0) {
        return Some(format!(
            "The levels were divided by 255 twice. The normalization should be {intended}."
        ));
    }
    let never_divided =
        format!("The levels were never divided by 255. The normalization should be {intended}.");
    if constants == (undivided(mean), undivided(std)) {
        return Some(never_divided);
    }
    if constants == (undivided(reversed(mean)), undivided(reversed(std))) {
        // With the channels reversed too, putting those right puts the constants right.
        if observed.recipe.channels != intent.recipe.channels {
            return Some(never_divided);
        }
        return Some(format!("{never_divided} Red's constants were applied to blue, too."));
    }
    let is_undivided = |(mean, std)| {
        constants == (undivided(mean), undivided(std))
            || constants == (undivided(reversed(mean)), undivided(reversed(std)))
    };
    if let Some(preset) = preset_where(observed.recipe, full_scale, is_undivided) {
        return Some(format!(
            "The levels were never divided by 255, though the mean and std of {0} are for 0…1: \
             divide them first. That gives {0}'s normalization, where the recipe here has \
             {intended}: check which of the two the model was trained with.",
            preset.label()
        ));
    }
    let is_reversed = |(mean, std)| constants == (reversed(mean), reversed(std));
    let actual = match preset_where(observed.recipe, full_scale, is_reversed) {
        Some(preset) if observed.recipe.mean.is_some() => {
            format!("{}'s, with red's constants applied to blue and blue's to red", preset.label())
        }
        _ => describe_normalization(observed.recipe, full_scale),
    };
    Some(format!("The normalization is {actual}. It should be {intended}."))
}

/// The preset for 0…1 whose mean and std pass a test.
fn preset_where(
    recipe: &Recipe,
    full_scale: f64,
    passes: impl Fn((PerColour, PerColour)) -> bool,
) -> Option<Normalize> {
    [Normalize::Signed, Normalize::Imagenet, Normalize::Clip].into_iter().find(|&normalize| {
        passes(Recipe { normalize, mean: None, std: None, ..recipe.clone() }.constants(full_scale))
    })
}

fn describe_normalization(recipe: &Recipe, full_scale: f64) -> String {
    let listed = |PerColour(numbers)| text::joined(numbers.map(|number| number as f32), ", ");
    let (mean, std) = recipe.constants(full_scale);
    let formula = format!("(level / {full_scale} − [{}]) / [{}]", listed(mean), listed(std));
    let label = recipe.normalize.label();
    if recipe.mean.is_some() || recipe.std.is_some() {
        formula
    } else if label.contains('…') {
        // A label that is a range, such as 0…1, needs no formula.
        label.to_owned()
    } else {
        format!("{label}'s: {formula}")
    }
}

fn dtype(observed: &Observed, intent: &Intent) -> Option<String> {
    let actual = observed.stored.dtype;
    let intended = intent.input.tensor.dtype;
    if actual == intended {
        return cut_depth(observed, intent);
    }
    let subject = if observed.stored.is_raw_bytes { "The bytes" } else { "The values" };
    let actual_size = text::counted(actual.size(), "byte");
    let intended_size = intended.size();
    Some(format!(
        "{subject} are {actual}, {actual_size} each, and the input is {intended}, {intended_size} \
         each. Convert them with astype(np.{intended})."
    ))
}

/// A picture that uses only the low end of its 16 bits has few levels left in its high 8.
fn cut_depth(observed: &Observed, intent: &Intent) -> Option<String> {
    let Pixels::U16(raster) = &*intent.picture.pixels else { return None };
    let bits = u16::BITS - raster.levels.iter().max()?.leading_zeros();
    let left = 1_usize << bits.checked_sub(8).filter(|&high| high < 8)?;
    let geometry = observed.trial.geometry;
    let plane = geometry.view(observed.values).index_axis_move(Axis(0), 0);
    let values: HashSet<_> = plane.iter().map(|value| value.to_bits()).collect();
    let levels: HashSet<_> = raster.levels.iter().collect();
    // The padding may have a level of its own.
    (values.len() <= left + 2 && levels.len().min(plane.len()) > 4 * left).then(|| {
        format!(
            "The picture's {bits} bits were cut to {left} levels, as when a 16-bit file is read as \
             8. Read it with cv2.IMREAD_UNCHANGED."
        )
    })
}

fn orientation(observed: &Observed, intent: &Intent) -> Option<String> {
    if observed.recipe.exif == intent.recipe.exif {
        return None;
    }
    let what_and_fix = match observed.recipe.exif {
        Exif::Ignore => "ignored. Turn it upright first, as with ImageOps.exif_transpose.",
        Exif::Apply => "applied. Read it as stored, as with cv2.IMREAD_IGNORE_ORIENTATION.",
    };
    let tag = intent.picture.exif_tag;
    Some(format!("The picture's EXIF orientation, {tag}, was {what_and_fix}"))
}

fn batch(observed: &Observed, intent: &Intent) -> Option<String> {
    let geometry = observed.trial.geometry;
    let count = geometry.items;
    let items = observed.values.chunks_exact(geometry.item_len()).enumerate();
    let unfilled =
        items.filter(|(item, values)| *item != geometry.item && is_unfilled(values)).count();
    if unfilled > 0 {
        let item_len = text::grouped(geometry.item_len());
        return Some(format!(
            "Of its {count} batch items, {unfilled} were never filled. Copy a picture to each, at \
             item × {item_len} values, or run a smaller batch."
        ));
    }
    let allowed = intent
        .input
        .limits(intent.recipe.layout)
        .into_iter()
        .map(|limits| count.clamp(*limits.batch.start(), *limits.batch.end()))
        .min_by_key(|size| size.abs_diff(count))?;
    // Too small a batch is no mistake, since the `prepare` command saves a batch of one.
    if count <= allowed || !intent.input.is_of_a_model() {
        return None;
    }
    let runs = text::counted(count.div_ceil(allowed), "run");
    Some(format!(
        "It holds {count} pictures, and the model takes at most {allowed} at once. Feed them in \
         {runs}."
    ))
}

/// Memory that was never written holds one value throughout.
pub fn is_unfilled(values: &[f32]) -> bool {
    values.iter().all(|value| value.to_bits() == values[0].to_bits())
}
