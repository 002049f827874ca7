//! Each way in which the recipe that was found differs from the intended one, and what to change.

use super::constants::{reversed, undivided};
use super::trial::Trial;
use super::{Difference, Intent};
use crate::preprocess::{Channels, Exif, Fit, PerColour, Recipe, Size};
use crate::tensor::{Layout, Tensor};
use crate::util::choice::Choice;
use crate::util::text;

pub struct Found<'a> {
    pub recipe: &'a Recipe,
    pub trial: &'a Trial,
    pub tensor: &'a Tensor,
    pub values: &'a [f32],
    pub is_bare: bool,
    /// The level of each colour there.
    pub padding: Option<&'a [f64]>,
}

type Check = fn(&Found, &Intent) -> Option<String>;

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

pub fn differences(found: &Found, intent: &Intent) -> Vec<Difference> {
    let made =
        |(code, check): (_, Check)| Some(Difference { code, message: check(found, intent)? });
    CHECKS.into_iter().filter_map(made).collect()
}

fn was_never_resized(found: &Found, intent: &Intent) -> bool {
    let placement = found.trial.fitted.placement;
    has_another_size(found, intent)
        && placement.input == placement.source()
        && placement.scaled == placement.input
}

fn has_another_size(found: &Found, intent: &Intent) -> bool {
    (found.recipe.size, found.recipe.multiple) != (intent.recipe.size, intent.recipe.multiple)
}

fn size(found: &Found, intent: &Intent) -> Option<String> {
    let (own, meant) = (found.trial.geometry.size(), intent.size());
    let values = |size: Size, channels: Channels| text::grouped(size.pixels() * channels.count());
    has_another_size(found, intent).then(|| {
        if own == Size::new(meant.height, meant.width) {
            format!(
                "Width and height are swapped: it is {own}, not {meant}. Pillow and OpenCV take a size as (width, height), but shapes list the height first."
            )
        } else if was_never_resized(found, intent) {
            format!(
                "The picture was never resized. At its own {own} it has {} values, and the input, at {meant}, takes {}. Resize it first.",
                values(own, found.recipe.channels),
                values(meant, intent.recipe.channels)
            )
        } else {
            format!("It is {own}, not {meant}. Resize it to {meant}.")
        }
    })
}

fn fit(found: &Found, intent: &Intent) -> Option<String> {
    let words = |recipe: &Recipe| match recipe.fit {
        Fit::Stretch => "stretched".to_owned(),
        Fit::Crop if recipe.crop_fraction == 1.0 => "cropped to the centre".to_owned(),
        Fit::Crop => format!("cropped to the central {} of its short side", recipe.crop_fraction),
        Fit::Letterbox => format!(
            "letterboxed ({}, on level {})",
            recipe.pad_align.label().to_lowercase(),
            recipe.pad
        ),
    };
    let (own, meant) = (words(found.recipe), words(intent.recipe));
    let is_coloured = |levels: &&[f64]| levels.iter().any(|level| (level - levels[0]).abs() > 2.0);
    if let Some(levels) = found.padding.filter(is_coloured) {
        let levels = text::joined(levels.iter().map(|level| level.round()), ", ");
        return Some(format!(
            "The padding has the levels {levels}, as it does when it is added after normalizing. The picture should be {meant} before that."
        ));
    }
    (own != meant && !was_never_resized(found, intent))
        .then(|| format!("The picture was {own}. It should be {meant}."))
}

fn resizer(found: &Found, intent: &Intent) -> Option<String> {
    let (own, meant) = (found.recipe.resizer, intent.recipe.resizer);
    (own != meant).then(|| {
        format!(
            "It was resized as by {} ({}). Use {} ({}).",
            own.label(),
            own.help(),
            meant.label(),
            meant.help()
        )
    })
}

fn channels(found: &Found, intent: &Intent) -> Option<String> {
    let (own, meant) = (found.recipe, intent.recipe);
    let order = (own.channels != meant.channels).then(|| {
        let change = match (own.channels, meant.channels) {
            (Channels::Bgr, Channels::Rgb) => {
                "OpenCV reads blue first: convert with cv2.COLOR_BGR2RGB.".into()
            }
            (Channels::Rgb, Channels::Bgr) => "Reverse them, as with pixels[..., ::-1].".into(),
            _ => format!("Convert the picture to {}.", meant.channels.label()),
        };
        format!(
            "The channels are {}, not {}. {change}",
            own.channels.label(),
            meant.channels.label()
        )
    });
    order.or_else(|| {
        (own.alpha != meant.alpha).then(|| {
            format!(
                "Transparency was handled as `{}` does. {} instead.",
                own.alpha,
                meant.alpha.help()
            )
        })
    })
}

fn layout(found: &Found, intent: &Intent) -> Option<String> {
    let (own, meant) = (found.recipe.layout, intent.recipe.layout);
    let axes = if meant == Layout::Nchw { "2, 0, 1" } else { "1, 2, 0" };
    if found.trial.geometry.is_transposed {
        return Some("Rows and columns are swapped, as by transpose(2, 1, 0) or loops in the wrong order. Write the picture row by row.".into());
    }
    (own != meant).then(|| {
        format!(
            "The values are in {} order, and the input is {}. A reshape keeps that order: use transpose({axes}), and copy the result with np.ascontiguousarray.",
            own.label(),
            meant.label()
        )
    })
}

fn normalize(found: &Found, intent: &Intent) -> Option<String> {
    let full_scale = found.trial.fitted.pixels.full_scale().into();
    let (own, meant) = (found.recipe.constants(full_scale), intent.recipe.constants(full_scale));
    let words = |recipe: &Recipe| {
        let listed = |PerColour(numbers)| text::joined(numbers.map(|number| number as f32), ", ");
        let (mean, std) = recipe.constants(full_scale);
        let formula = format!("(level / {full_scale} − [{}]) / [{}]", listed(mean), listed(std));
        match recipe.normalize.label() {
            _ if recipe.mean.or(recipe.std).is_some() => formula,
            range if range.contains('…') => range.to_owned(),
            name => format!("{name}'s: {formula}"),
        }
    };
    let changed = |change: fn(PerColour) -> PerColour| own == (change(meant.0), change(meant.1));
    (own != meant).then(|| match () {
        () if changed(reversed) => "Red's mean and deviation were applied to blue, and blue's to red. Normalize on the other side of the channel swap.".into(),
        () if changed(undivided) => format!("The levels were never divided by 255. The normalization should be {}.", words(intent.recipe)),
        () => format!("The normalization is {}. It should be {}.", words(found.recipe), words(intent.recipe)),
    })
}

fn dtype(found: &Found, intent: &Intent) -> Option<String> {
    let (own, meant) = (found.tensor.dtype(), intent.input.tensor.dtype);
    let what = if found.is_bare { "The bytes are" } else { "The values are" };
    (own != meant).then(|| {
        format!("{what} {own}, {} each, and the input is {meant}, {} each. Convert them with astype(np.{meant}).", text::counted(own.size(), "byte"), meant.size())
    })
}

fn orientation(found: &Found, intent: &Intent) -> Option<String> {
    let tag = intent.picture.exif_tag;
    (found.recipe.exif != intent.recipe.exif).then(|| match found.recipe.exif {
        Exif::Ignore => format!("The picture's EXIF orientation, {tag}, was ignored. Turn it upright first, as with ImageOps.exif_transpose."),
        Exif::Apply => format!("The picture's EXIF orientation, {tag}, was applied. Read it as stored, as with cv2.IMREAD_IGNORE_ORIENTATION."),
    })
}

fn batch(found: &Found, intent: &Intent) -> Option<String> {
    let geometry = found.trial.geometry;
    let items = found.values.chunks_exact(geometry.item_len()).enumerate();
    let unfilled =
        items.filter(|(item, values)| *item != geometry.item && is_unfilled(values)).count();
    let count = geometry.items;
    if unfilled > 0 {
        return Some(format!(
            "Of its {count} batch items, {unfilled} were never filled. Copy a picture to each, at item × {} values, or run a smaller batch.",
            text::grouped(geometry.item_len())
        ));
    }
    let limits = intent.input.limits(intent.recipe.layout).into_iter().map(|limits| limits.batch);
    let nearest = limits
        .map(|batch| count.clamp(*batch.start(), *batch.end()))
        .min_by_key(|size| size.abs_diff(count))?;
    // A batch of one stands for any, since that is what `prepare` saves.
    (count > nearest && intent.input.is_of_a_model()).then(|| {
        format!("It holds {count} pictures, and the model takes at most {nearest} at once. Feed them in {}.", text::counted(count.div_ceil(nearest), "run"))
    })
}

pub fn is_unfilled(values: &[f32]) -> bool {
    values.iter().all(|value| value.to_bits() == values[0].to_bits())
}
