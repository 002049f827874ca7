//! Each sample is good with its recipe, and visibly bad with a wrong one.

use crate::support::Workdir;

const MISTAKES: [&str; 2] = ["--channels bgr", "--normalize raw"];

fn assert_only_the_true_recipe_is_good(score: fn(&str) -> f64, good: f64, bad: f64) {
    assert!(score("") >= good, "{}", score(""));
    for mistake in MISTAKES {
        assert!(score(mistake) <= bad, "{mistake}: {}", score(mistake));
    }
}

#[test]
fn the_classes_sample_names_its_fruit() {
    let hits = |flags: &str| {
        let lines = Workdir::new().json(&format!("run sample:classes {flags}"));
        let is_named = |line: &&serde_json::Value| {
            line["picture"].as_str().unwrap().contains(line["top"][0]["label"].as_str().unwrap())
        };
        lines.iter().filter(is_named).count() as f64
    };
    assert_only_the_true_recipe_is_good(hits, 5.0, 2.0);
}

#[test]
fn the_mask_sample_finds_its_fruit() {
    let overlap = |flags: &str| {
        let workdir = Workdir::new();
        workdir.json(&format!("run sample:mask --out . {flags}"));
        let mut agreed = 0;
        let mut either = 0;
        for name in ["breakfast", "citrus", "orchard"] {
            let found = workdir.picture(&format!("{name}.mask.png")).into_luma8();
            let truth = workdir.picture(&format!("^assets/samples/truth/{name}.png")).into_luma8();
            for (found, truth) in
                found.iter().zip(truth.iter()).filter(|(a, b)| **a != 0 || **b != 0)
            {
                (agreed, either) = (agreed + u32::from(found == truth), either + 1);
            }
        }
        f64::from(agreed) / f64::from(either)
    };
    assert_only_the_true_recipe_is_good(overlap, 0.95, 0.7);
}

#[test]
fn the_image_sample_restores_its_photo() {
    let psnr = |flags: &str| {
        let workdir = Workdir::new();
        workdir.json(&format!("run sample:image sample:image/chelsea.jpg --out . {flags}"));
        let found = workdir.picture("chelsea.image.png").into_rgb8();
        let truth = workdir.picture("^scripts/samples/photos/chelsea.png").into_rgb8();
        assert_eq!(found.dimensions(), truth.dimensions());
        let squares =
            found.iter().zip(truth.iter()).map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2));
        10.0 * (255.0 * 255.0 * found.len() as f64 / squares.sum::<f64>()).log10()
    };
    assert_only_the_true_recipe_is_good(psnr, 30.0, 15.0);
}
