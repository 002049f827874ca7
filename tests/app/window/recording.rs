//! Recording a program, and looking through a recording.

use super::driver::Window;
use crate::support::Workdir;

#[test]
fn a_recording_shows_each_run_and_follows_the_recipe() {
    let workdir = Workdir::new();
    let mut window = Window::open(&workdir, "^tests/fixtures/formats/recording-1.recording");
    window.see("the input for coffee.png").see("The channels are BGR").see("What the model gave");
    window
        .click("Run 2")
        .see("the input for rocket.png")
        .click("Channels: BGR")
        .see("made as intended");
    window.click("Save the recording…").pick("copy.recording", "Save here").see("Saved ");
    assert_eq!(workdir.json("explain copy.recording")[0]["runs"].as_array().unwrap().len(), 2);
}

#[test]
fn a_program_is_recorded_until_it_is_stopped() {
    let workdir = Workdir::new();
    let mut window = Window::open(&workdir, "");
    window.click("Record a program…").fill("Command", "sleep 600").click("Record");
    window.click("Stop the program").see("exited with 137, and was not seen to load a model");
}

#[test]
fn a_tensors_picture_is_found_among_the_open_ones() {
    let workdir = Workdir::new();
    workdir.json("prepare ^assets/samples/image/rocket.jpg -o mine.npy");
    let mut window = Window::open(&workdir, "^assets/samples/image ~mine.npy");
    window
        .see("No match")
        .click("Find its picture")
        .see("the input for rocket.jpg, made as intended");
}
