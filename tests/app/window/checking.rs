//! Checking the recipe on the Result page, asked and unasked.

use egui::{Key, Modifiers};

use super::driver::Window;
use crate::find::workdir_with_swatches;
use crate::support::{Workdir, eventually};

const MEANS: &str = "^tests/fixtures/means_of_four.onnx";

/// Waits for words that only a check brings, and asks for none. A busy machine can make one run
/// look too slow for that, so it looks at other pictures meanwhile.
#[track_caller]
fn see_unasked(window: &mut Window, words: &str) {
    let mut keys = [Key::ArrowRight, Key::ArrowLeft].into_iter().cycle();
    let is_seen = eventually(|| {
        if window.step().text().contains("\nCheck it\n") {
            window.press(Modifiers::NONE, keys.next().unwrap()).await_result();
        }
        window.text().contains(words)
    });
    assert!(is_seen, "{}", window.text());
}

/// Waits for the result of a check, and clicks for it if it is too slow to run unasked.
#[track_caller]
fn check(window: &mut Window, words: &str) {
    window.await_result();
    window.until("a check", |window| {
        let text = window.text();
        ["\nCheck it\n", "Checking…", words].iter().any(|words| text.contains(words))
    });
    window.click_if_there("Check it").see_at_leisure(words);
}

#[test]
fn evidence_settles_only_the_parts_that_it_tells_apart() {
    let workdir = workdir_with_swatches(4);
    let mut window = Window::open(&workdir, &format!("{MEANS} ~swatches ~names.txt"));
    see_unasked(
        &mut window,
        "Checked: the channel order. Unverified: the normalization (0…1) and the fit",
    );
    assert!(!window.text().contains("No findings.") && window.is_chosen("Channels: RGB"));

    window
        .click("Channels: BGR")
        .see("Other recipes do better.")
        .see_no("Checked:")
        .see_no("Use it");
    window
        .click("Compare the candidates")
        .see("No winner")
        .see("Menu of RGB, −1…1")
        .see_no("Adopt the best");
}

#[test]
fn a_recipe_that_is_confirmed_is_no_longer_unverified_until_the_pictures_change() {
    let workdir = workdir_with_swatches(4);
    let line = format!("{MEANS} ~swatches ~names.txt --normalize unit --fit stretch");
    let mut window = Window::open(&workdir, &line);
    see_unasked(&mut window, "Checked: the channel order.");
    window
        .see("Nothing confirms the normalization and the fit that you chose.")
        .see_no("Unverified");

    workdir.write("unrelated.txt", "one\ntwo\nthree");
    window.drop_files("unrelated.txt").see("Unverified: the channel order").see_no("No findings.");
}

#[test]
fn labels_in_another_order_are_a_finding() {
    let workdir = workdir_with_swatches(4);
    workdir.write("rotated.txt", "green\nblue\nred");
    let mut window = Window::open(&workdir, &format!("{MEANS} ~swatches ~rotated.txt"));
    check(&mut window, "red comes out as green");
    window.see("Unverified: the channel order").see_no("do better");
}

#[test]
fn one_picture_is_said_to_prove_little() {
    let workdir = workdir_with_swatches(1);
    let mut window = Window::open(&workdir, &format!("{MEANS} ~swatches/red"));
    window.click("Details");
    check(&mut window, "6 crops and mirror images of 1 picture");
    window.see("That proves little").see("Unverified: the channel order");
}

#[test]
#[ignore = "needs the test data"]
fn five_photos_give_resnet_no_winner() {
    let workdir = Workdir::new();
    let mut window = Window::open(&workdir, "@models/resnet18.onnx @photos");
    window.click("Page: Compare").click("Find the recipe").see_at_leisure("Scores are");
    window.see("No winner").see_no("Adopt the best");
}

#[test]
#[ignore = "needs the test data"]
fn resnet_and_labelled_folders_get_names_and_a_checked_recipe_in_three_clicks() {
    let workdir = Workdir::new();
    let mut window = Window::open(&workdir, "@models/resnet18.onnx @labelled");
    window.click("Use ImageNet's names").see_no("\nclass ");
    check(&mut window, "does better");
    window.click("Use it").see("Checked: the channel order");
    assert!(window.is_chosen("Channels: RGB") && window.is_chosen("Normalize: ImageNet"));
}
