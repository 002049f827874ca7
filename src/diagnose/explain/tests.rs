//! Tensors are made with up to three mistakes, and the explanation must name exactly those.

use proptest::prelude::*;

use super::*;
use crate::preprocess::{
    Channels, Encoding, Exif, Fit, Fitting, Normalize, PadAlign, PerColour, Picture, PictureInput,
    PictureSource, Resizer, Size,
};
use crate::samples::Sample;
use crate::tensor::{DType, Layout, Named, Saved};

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
        prop_assert!(found.is_exact, "{:?}", found);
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
                explain(tensor.clone(), is_raw_bytes, &photo(0), &meant).is_none(),
                "{tensor:?}"
            );
        }
    }
}
