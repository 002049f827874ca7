//! Tensors are made with up to three mistakes, and the explanation must name exactly those.

use proptest::prelude::*;

use super::*;
use crate::preprocess::{
    Channels, Encoding, Exif, Fit, Fitting, Normalize, PadAlign, PerColour, Picture, PictureInput,
    PictureSource, Resizer, Size,
};
use crate::samples::Sample;
use crate::tensor::{DType, Layout, Named, Saved};
use crate::util::choice::Choice;

const CODES: [&str; 9] =
    ["size", "fit", "resizer", "channels", "layout", "normalize", "dtype", "orientation", "batch"];

/// Each photo is tagged as turned and is not square, so that every mistake changes the tensor.
fn photo(number: usize) -> Picture {
    let source = PictureSource::Sample(Sample::Image.pictures().nth(number).unwrap());
    Picture { exif_tag: [6, 3, 8][number], ..Picture::decode(&source).unwrap() }
}

fn tensor_by(picture: &Picture, recipe: &Recipe, dtype: DType) -> Tensor {
    let input = PictureInput::free(dtype);
    let fitted = Fitting::new(picture, recipe, &input).apply(picture).unwrap();
    Encoding::new(&fitted, recipe, &input).apply(&fitted).unwrap().tensor
}

fn saved(tensor: Tensor, is_raw_bytes: bool) -> Saved {
    let tensor = if is_raw_bytes { tensor.reinterpreted(DType::Uint8).unwrap() } else { tensor };
    Saved { path: "saved".into(), arrays: vec![Named { name: "x".into(), tensor }], is_raw_bytes }
}

fn explain(
    tensor: Tensor,
    is_raw_bytes: bool,
    picture: &Picture,
    recipe: &Recipe,
) -> Option<Explanation> {
    let intent = Intent { picture, recipe, input: &PictureInput::free(DType::Float32) };
    explain_input(&saved(tensor, is_raw_bytes), &intent)
}

fn intended(choice: usize) -> Recipe {
    let usual = Recipe { size: Some(Size::new(96, 80)), ..Recipe::default() };
    match choice {
        0 => usual,
        1 => Recipe {
            fit: Fit::Crop,
            crop_fraction: 0.875,
            resizer: Resizer::PillowBicubic,
            normalize: Normalize::Imagenet,
            ..usual
        },
        _ => Recipe {
            fit: Fit::Letterbox,
            channels: Channels::Bgr,
            layout: Layout::Nhwc,
            normalize: Normalize::Raw,
            ..usual
        },
    }
}

fn make_mistake(code: &str, way: usize, recipe: &mut Recipe) {
    match (code, way) {
        ("size", _) => {
            recipe.size = Some([Size::new(80, 96), Size::new(64, 64), Size::new(130, 70)][way])
        }
        ("fit", 0) => {
            recipe.fit = Fit::Crop;
            recipe.crop_fraction = 0.8;
        }
        ("fit", 1) => {
            recipe.fit = Fit::Letterbox;
            recipe.pad = 0;
            recipe.pad_align = PadAlign::TopLeft;
        }
        ("fit", _) => {
            recipe.fit = if recipe.fit == Fit::Stretch { Fit::Letterbox } else { Fit::Stretch }
        }
        ("resizer", _) => {
            recipe.resizer =
                [Resizer::OpencvLinear, Resizer::PillowNearest, Resizer::OpencvCubic][way]
        }
        ("channels", 0) => recipe.channels = Channels::Gray,
        ("channels", _) => {
            recipe.channels =
                if recipe.channels == Channels::Rgb { Channels::Bgr } else { Channels::Rgb }
        }
        ("layout", _) => recipe.layout = recipe.layout.other(),
        ("normalize", 0) => {
            recipe.mean = Some(PerColour([0.3, 0.4, 0.2]));
            recipe.std = Some(PerColour([0.15, 0.5, 0.25]));
        }
        ("normalize", _) => recipe.normalize = [Normalize::Signed, Normalize::Caffe][way - 1],
        ("orientation", _) => recipe.exif = Exif::Ignore,
        _ => {}
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 120, ..crate::util::seeded() })]

    #[test]
    fn exactly_the_mistakes_that_were_made_are_named(
        mut mistakes in prop::sample::subsequence(CODES.to_vec(), 0..=3),
        [picture, meant, way] in prop::array::uniform3(0..3_usize),
        is_raw_bytes: bool,
    ) {
        let picture = photo(picture);
        let meant = intended(meant);
        let mut recipe = meant.clone();
        for code in &mistakes {
            make_mistake(code, way, &mut recipe);
        }
        // One channel lies the same in either layout.
        mistakes.retain(|code| *code != "layout" || recipe.channels != Channels::Gray);
        let wrong_type = [DType::Float16, DType::Float64][way % 2];
        let dtype = if mistakes.contains(&"dtype") { wrong_type } else { DType::Float32 };
        let mut tensor = tensor_by(&picture, &recipe, dtype);
        if mistakes.contains(&"batch") {
            let blank = Tensor::zeros(dtype, tensor.shape().to_vec()).unwrap();
            tensor = Tensor::batch_of(&[&tensor, &blank, &blank, &blank][..way + 2]).unwrap();
        }

        let found = explain(tensor, is_raw_bytes, &picture, &meant).expect("a match");
        let codes: Vec<_> = found.differences.iter().map(|difference| difference.code).collect();
        prop_assert_eq!(codes, mistakes, "{:?}", found);
        prop_assert!(found.is_exact(), "{:?}", found);
    }
}

#[test]
fn no_resizer_passes_for_another_crop() {
    for (sample, side) in Sample::Classes.pictures().zip([64, 96, 128, 160, 224]) {
        let picture = Picture::decode(&PictureSource::Sample(sample)).unwrap();
        let size = Some(Size::new(side, side));
        let meant = Recipe { size, fit: Fit::Crop, crop_fraction: 1.0, ..Recipe::default() };
        for &resizer in Resizer::ALL.iter().filter(|&&resizer| resizer != meant.resizer) {
            let recipe = Recipe { resizer, channels: Channels::Bgr, ..meant.clone() };
            let tensor = tensor_by(&picture, &recipe, DType::Float32);
            let found = explain(tensor, false, &picture, &meant).expect("a match");
            let codes = Vec::from_iter(found.differences.iter().map(|own| own.code));
            assert_eq!(codes, ["resizer", "channels"], "{resizer} at {side}");
            assert!(found.is_exact(), "{resizer} at {side}");
        }
    }
}

#[test]
fn a_slip_in_integers_does_not_hide_another_normalization() {
    let picture = photo(0);
    let by = |normalize| Recipe { normalize, ..intended(0) };
    let levels = tensor_by(&picture, &by(Normalize::Raw), DType::Float32);
    let slips: [fn(u8) -> f32; 3] = [
        |level| level.wrapping_sub(128).into(),
        |level| level.saturating_sub(128).into(),
        |level| f32::from(level / 16 * 16) - 128.0,
    ];
    for slip in slips {
        for (divisor, has_other_normalization) in [(128.0, false), (1.0, true), (255.0, true)] {
            let mut tensor = levels.clone();
            for value in tensor.values_mut::<f32>() {
                *value = slip(value.round() as u8) / divisor;
            }
            let found = explain(tensor, false, &picture, &by(Normalize::Signed)).expect("a match");
            let codes = Vec::from_iter(found.differences.iter().map(|own| own.code));
            assert_eq!(codes.len(), 1 + usize::from(has_other_normalization), "{found:?}");
            assert_eq!(codes.contains(&"normalize"), has_other_normalization, "{found:?}");
        }
    }
}

#[test]
fn the_error_left_by_a_slip_in_integers_is_of_the_saved_values() {
    let picture = photo(0);
    let meant = Recipe { normalize: Normalize::Raw, ..intended(0) };
    let mut tensor = tensor_by(&picture, &meant, DType::Float32);
    for value in tensor.values_mut::<f32>() {
        *value = (value.round() as u8).wrapping_sub(128).into();
    }
    let error_of = |tensor| explain(tensor, false, &picture, &meant).expect("a match").max_error;
    assert_eq!(error_of(tensor.clone()), 0.0);
    tensor.values_mut::<f32>()[4000] += 0.25;
    assert_eq!(error_of(tensor), 0.25);
}

/// Damages planar values of 96×80, where a level is `level`. Returns the codes that would be true
/// of it.
fn damage(
    values: &mut [f32],
    kind: usize,
    random: &mut fastrand::Rng,
    level: f32,
) -> &'static [&'static str] {
    let width = 96;
    let cells = 96 * 80;
    let start = random.usize(..values.len() - 600);
    let stretch = start..random.usize(start + 500..values.len());
    let low = values.iter().copied().fold(f32::MAX, f32::min);
    let strength = 15.0 + 40.0 * random.f32();
    let mut noise = || level * strength * (2.0 * random.f32() - 1.0);
    match kind {
        0 => values[stretch].fill(low - level * strength),
        1 => values[stretch].iter_mut().for_each(|own| *own = low + level * 128.0 + noise()),
        2 => values[start] += level * strength,
        3 => values[stretch].fill(f32::NAN),
        4 => values.iter_mut().for_each(|own| *own += noise()),
        5 => values[cells..2 * cells].iter_mut().for_each(|own| *own += noise()),
        6 => values
            .chunks_mut(width)
            .for_each(|row| row[start % 60..][..20].fill(low + level * 300.0)),
        7 => values
            .chunks_mut(width)
            .step_by(2 + start % 5)
            .for_each(|row| row.fill(low - level * strength)),
        8 => values.chunks_mut(width).for_each(<[f32]>::reverse),
        9 => values.iter_mut().for_each(|own| *own = low + (*own - low).powi(2) / (255.0 * level)),
        10 => values.chunks_mut(width).enumerate().for_each(|(y, row)| row.rotate_left(y % 80 / 2)),
        _ => values.iter_mut().for_each(|own| *own = own.min(low + level * (60.0 + strength))),
    }
    match kind {
        0..=2 | 5 => &["incomplete"],
        3 => &["non-finite"],
        8 => &["flip"],
        11 => &["arithmetic"],
        _ => &[],
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 72, max_shrink_iters: 8, ..crate::util::seeded() })]

    #[test]
    fn no_damaged_tensor_gets_a_false_cause_or_an_all_clear(
        kind in 0..12_usize,
        picture in 0..3_usize,
        meant in 0..2_usize,
        seed: u64,
    ) {
        let picture = photo(picture);
        let meant = intended(meant);
        let level = 1.0 / 255.0 / meant.constants(255.0).1.0[0] as f32;
        let mut tensor = tensor_by(&picture, &meant, DType::Float32);
        let mut random = fastrand::Rng::with_seed(seed);
        let true_codes = damage(tensor.values_mut(), kind, &mut random, level);

        let found = explain(tensor, false, &picture, &meant).expect("it has the input's length");
        let codes = Vec::from_iter(found.differences.iter().map(|own| own.code));
        prop_assert!(codes.iter().all(|code| true_codes.contains(code)), "{:?}", found);
        prop_assert!(!found.is_match() || !codes.is_empty(), "{:?}", found);
        prop_assert!(!codes.is_empty() || found.remark.is_some(), "{:?}", found);
    }
}

#[test]
fn a_picture_that_was_never_resized_is_known_by_as_much_as_fits_the_input() {
    let picture = photo(0);
    let meant = intended(0);
    for layout in [Layout::Nchw, Layout::Nhwc] {
        let meant = Recipe { layout, ..meant.clone() };
        let whole = tensor_by(&picture, &Recipe { size: None, ..meant.clone() }, DType::Float32);
        let found =
            explain(padded_item(&whole, 0, vec![3 * 96 * 80]).unwrap(), true, &picture, &meant)
                .unwrap();
        assert!(
            matches!(&found.differences[..], [only] if only.message.contains("never resized")),
            "{found:?}"
        );
    }
}

#[test]
fn unusual_constants_come_back_in_their_own_digits() {
    let picture = photo(0);
    let meant = intended(0);
    let mean = Some(PerColour([0.41, 0.372, 0.05]));
    let std = Some(PerColour([0.31, 0.197, 0.6]));
    let recipe = Recipe { mean, std, channels: Channels::Bgr, ..meant.clone() };
    assert_eq!(
        explain(tensor_by(&picture, &recipe, DType::Float32), false, &picture, &meant)
            .unwrap()
            .recipe,
        recipe
    );
}

#[test]
fn another_picture_a_blank_and_noise_are_no_match() {
    let meant = intended(0);
    let noise: Vec<f32> =
        (0..96 * 80 * 3_u32).map(|at| at.wrapping_mul(2_654_435_761).swap_bytes() as f32).collect();
    for tensor in [
        tensor_by(&photo(1), &meant, DType::Float32),
        Tensor::zeros(DType::Float32, vec![1, 3, 80, 96]).unwrap(),
        Tensor::from_values(vec![1, 3, 80, 96], &noise).unwrap(),
        Tensor::from_values(vec![7], &[f32::NAN; 7]).unwrap(),
    ] {
        for is_raw_bytes in [false, true] {
            assert!(
                explain(tensor.clone(), is_raw_bytes, &photo(0), &meant)
                    .is_none_or(|own| !own.is_match()),
                "{tensor:?}"
            );
        }
    }
}
