//! How alike two pictures are.

use ndarray::{ArrayView2, ArrayView3, Zip, s};

use crate::preprocess::Raster;

/// SSIM's window and its two stabilizing constants, as scikit-image has them.
const WINDOW: usize = 7;
const C1: f64 = 0.01 * 255.0 * 0.01 * 255.0;
const C2: f64 = 0.03 * 255.0 * 0.03 * 255.0;
/// Above this many windows, SSIM is the mean of an even sample of them.
const MOST_WINDOWS: usize = 40_000;

/// `None` if their sizes or channels differ.
pub fn psnr_and_ssim(a: &Raster<u8>, b: &Raster<u8>) -> Option<[f64; 2]> {
    if a.size != b.size || a.channels != b.channels {
        return None;
    }
    let squares = a.levels.iter().zip(&b.levels).map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2));
    let psnr = 10.0 * (255.0 * 255.0 * a.levels.len() as f64 / squares.sum::<f64>()).log10();
    let shape = (a.size.height, a.size.width, a.channels);
    let a = ArrayView3::from_shape(shape, &a.levels).ok()?;
    let b = ArrayView3::from_shape(shape, &b.levels).ok()?;
    Some([psnr, ssim(a, b)])
}

fn ssim(a: ArrayView3<u8>, b: ArrayView3<u8>) -> f64 {
    let (height, width, channels) = a.dim();
    let [rows, columns] = [height, width].map(|side| side.min(WINDOW));
    let across = width - columns + 1;
    let windows = (height - rows + 1) * across * channels;
    let ssim_of = |number: usize| {
        let pixel = number / channels;
        let [x, y] = [pixel % across, pixel / across];
        let window = s![y..y + rows, x..x + columns, number % channels];
        window_ssim(a.slice(window), b.slice(window))
    };
    // One more than a multiple of 12 goes through the channels in turn, however many there are.
    let sampled = (0..windows).step_by(windows / MOST_WINDOWS / 12 * 12 + 1);
    sampled.clone().map(ssim_of).sum::<f64>() / sampled.len() as f64
}

fn window_ssim(a: ArrayView2<u8>, b: ArrayView2<u8>) -> f64 {
    let [sum_a, sum_b, squares, products] = Zip::from(a).and(b).fold([0.0; 4], |sums, &a, &b| {
        let [a, b] = [a, b].map(f64::from);
        [sums[0] + a, sums[1] + b, sums[2] + a * a + b * b, sums[3] + a * b]
    });
    let count = a.len() as f64;
    let degrees_of_freedom = (count - 1.0).max(1.0);
    let [mean_a, mean_b] = [sum_a / count, sum_b / count];
    let means = mean_a * mean_a + mean_b * mean_b;
    let variances = (squares - count * means) / degrees_of_freedom;
    let covariance = (products - count * mean_a * mean_b) / degrees_of_freedom;
    (2.0 * mean_a * mean_b + C1) * (2.0 * covariance + C2) / ((means + C1) * (variances + C2))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::preprocess::Size;

    #[test]
    fn two_flat_images_follow_the_formulas() {
        let [a, b] =
            [100, 110].map(|level| Raster::from_rows(Size::new(9, 8), 3, |_, row| row.fill(level)));
        let [psnr, ssim] = psnr_and_ssim(&a, &b).unwrap();
        assert!((psnr - 20.0 * 25.5_f64.log10()).abs() < 1e-9);
        assert!((ssim - (22_000.0 + 6.5025) / (22_100.0 + 6.5025)).abs() < 1e-9);
    }
}
