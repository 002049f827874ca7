//! Scores, video, regions and the report.

use egui::{Event, Key, Modifiers, PointerButton};

use super::driver::Window;
use crate::score::{MEANS, colour_folders};
use crate::support::Workdir;
use crate::video::workdir_with_video;

#[test]
fn a_dropped_table_is_scored_and_a_class_filters_the_pictures() {
    let workdir = colour_folders(1);
    workdir.write("t.csv", "red0.png,red\nodd.png,red\ngreen0.png,green");
    let mut window = Window::open(&workdir, &format!("{MEANS} ~set ~names.txt"));
    window.see("red").drop_files("~t.csv").click("Page: Compare").click("Scope: Scores");
    window.see("3 of 4 pictures are scored").see("0.667").see("Scored: green0.png");
    window.click("red taken for blue").see_no("Scored: red0.png").see("Scored: odd.png");
    window.click("List all pictures").click("Class: green").see_no("Scored: odd.png");
}

#[test]
fn a_pinned_recipes_picture_is_shown_by_that_recipe() {
    let workdir = colour_folders(1);
    let mut window = Window::open(&workdir, &format!("{MEANS} ~set ~names.txt"));
    window.see("red").click("Page: Compare").click("Pin").click("Channels: BGR");
    window.click("Scope: Scores").see("Scored: red0.png").click("Scored: red0.png");
    assert!(window.see("Layer: Result").is_chosen("Scope: This picture"));
    window.click("Scope: Scores").see("Scores of BGR").click("Scores of BGR");
    window.click("Scored: red0.png").see("Against the truth, wrong");
}

#[test]
fn a_dragged_region_is_fed_and_can_be_typed() {
    let workdir = Workdir::new();
    workdir.paint("halves.png", [200, 100], |x, _| if x < 100 { [204, 0, 0] } else { [0, 102, 0] });
    let mut window = Window::open(&workdir, &format!("{MEANS} ~halves.png"));
    window.see("class 0: 0.40").press(Modifiers::NONE, Key::B);
    let centre = window.rect_of("The region").center();
    for (offset, pressed) in [(30.0, true), (90.0, false)] {
        let pos = centre + egui::Vec2::splat(offset);
        window.point_at(pos.into()).step();
        let (button, modifiers) = (PointerButton::Primary, Modifiers::NONE);
        window.event(Event::PointerButton { pos, button, pressed, modifiers }).step();
    }
    window.see("class 1: 0.40").set("Region's left", 0.0).see("class 0: 0.80");
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_video_is_stepped_through_and_played_to_its_end() {
    let workdir = workdir_with_video("-c:v png clip.mov");
    let mut window = Window::open(&workdir, &format!("{MEANS} ~clip.mov"));
    window.see("Frame 0").see("\n0.35\nclass 2").click("Next frame").see("Frame 1 · 0.04 s");
    // The last frame's red is 218 of 255.
    window.press(Modifiers::NONE, Key::Space).see("Frame 99").see("\n0.85\nclass 0");
}
