//! How alike two class maps, or two images, are.

use std::collections::BTreeMap;

use crate::postprocess::Mask;
use crate::preprocess::Raster;

/// As scikit-image has them.
const WINDOW: usize = 7;
const STEADIERS: [f64; 2] = [0.01 * 255.0 * 0.01 * 255.0, 0.03 * 255.0 * 0.03 * 255.0];
/// Above this many windows, SSIM is the mean of an even sample of them.
const MOST_WINDOWS: usize = 40_000;

/// Over the classes that either has, and the pixels that both have a class for.
pub fn mean_iou(a: &[u16], b: &[u16]) -> f64 {
    let mut counts = BTreeMap::<u16, [usize; 2]>::new();
    for (&a, &b) in a.iter().zip(b).filter(|&(&a, &b)| a != Mask::NO_CLASS && b != Mask::NO_CLASS) {
        let [shared, either] = counts.entry(a).or_default();
        (*shared, *either) = (*shared + usize::from(a == b), *either + 1);
        counts.entry(b).or_default()[1] += usize::from(a != b);
    }
    counts.values().map(|&[shared, either]| shared as f64 / either as f64).sum::<f64>()
        / counts.len().max(1) as f64
}

/// `None` if their sizes or channels differ.
pub fn psnr_and_ssim(a: &Raster<u8>, b: &Raster<u8>) -> Option<[f64; 2]> {
    ((a.size, a.channels) == (b.size, b.channels)).then(|| {
        let squares =
            a.levels.iter().zip(&b.levels).map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2));
        [10.0 * (255.0 * 255.0 * a.levels.len() as f64 / squares.sum::<f64>()).log10(), ssim(a, b)]
    })
}

fn ssim(a: &Raster<u8>, b: &Raster<u8>) -> f64 {
    let window = a.size.map(|side| side.min(WINDOW));
    let (across, down) = (a.size.width - window.width + 1, a.size.height - window.height + 1);
    let count = window.pixels() as f64;
    let at = |place: usize| {
        let (channel, x, y) =
            (place % a.channels, place / a.channels % across, place / a.channels / across);
        let pixels =
            (0..window.pixels()).map(|cell| [x + cell % window.width, y + cell / window.width]);
        let [sum_a, sum_b, squares, products] = pixels.fold([0.0; 4], |sums, pixel| {
            let (a, b) = (f64::from(a.pixel(pixel)[channel]), f64::from(b.pixel(pixel)[channel]));
            [sums[0] + a, sums[1] + b, sums[2] + a * a + b * b, sums[3] + a * b]
        });
        let (mean_a, mean_b, unbiased) = (sum_a / count, sum_b / count, (count - 1.0).max(1.0));
        let means = mean_a * mean_a + mean_b * mean_b;
        let (variances, covariance) =
            ((squares - count * means) / unbiased, (products - count * mean_a * mean_b) / unbiased);
        (2.0 * mean_a * mean_b + STEADIERS[0]) * (2.0 * covariance + STEADIERS[1])
            / ((means + STEADIERS[0]) * (variances + STEADIERS[1]))
    };
    let places = across * down * a.channels;
    // One more than a multiple of 12 goes through the channels in turn, however many there are.
    let sampled = (0..places).step_by(places / MOST_WINDOWS / 12 * 12 + 1);
    sampled.clone().map(at).sum::<f64>() / sampled.len() as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::preprocess::Size;

    #[test]
    fn iou_is_the_mean_over_classes_where_both_looked() {
        assert_eq!(
            mean_iou(&[0, 0, 1, 1, 2], &[0, 1, 1, 1, Mask::NO_CLASS]),
            (1.0 / 2.0 + 2.0 / 3.0) / 2.0
        );
    }

    #[test]
    fn two_flat_images_follow_the_formulas() {
        let [a, b] = [100, 110].map(|level| Raster::filled(Size::new(9, 8), 3, level));
        let [psnr, ssim] = psnr_and_ssim(&a, &b).unwrap();
        assert!((psnr - 20.0 * 25.5_f64.log10()).abs() < 1e-9);
        assert!((ssim - (22_000.0 + 6.5025) / (22_100.0 + 6.5025)).abs() < 1e-9);
    }
}
