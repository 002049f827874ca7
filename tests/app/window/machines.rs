//! Engines that cannot run here, other machines, runtimes and the Model page.

use egui::{Key, Modifiers};

use super::driver::Window;
use crate::bad_input::engine_header;
use crate::remote::{Ssh, elsewhere};
use crate::runtimes::environment;
use crate::support::Workdir;

#[test]
fn an_engine_that_cannot_run_offers_its_onnx_file_and_the_recipe_carries_over() {
    let workdir = Workdir::new();
    workdir.write("fruit.onnx_b1_gpu0_fp16.engine", engine_header(28));
    workdir.write("fruit.onnx", workdir.read("^assets/samples/classes.onnx"));
    let mut window = Window::open(
        &workdir,
        "~fruit.onnx_b1_gpu0_fp16.engine sample:classes/apple.jpg --channels bgr",
    );
    window
        .see("did not load")
        .click("Carry on with fruit.onnx")
        .see("blueberry 0.")
        .see_no("did not load");
}

#[test]
fn the_connect_dialog_explains_a_failure_and_then_opens_a_model_on_the_far_side() {
    let workdir = Workdir::new();
    let mut window = Window::open(&workdir, "");
    window
        .click("Connect to another machine…")
        .fill("Command", "exit 255")
        .click("Connect")
        .see("No worker answered");
    window
        .fill("Command", &elsewhere(&workdir))
        .fill("Model on that machine", "fruit.onnx")
        .click("Connect");
    window.see("CPU · remote").drop_files("^assets/samples/classes/plum.jpg").see("plum 0.").rest();

    // The command is offered again, but never run unasked.
    Window::open(&workdir, "")
        .see("On this machine")
        .click("Connect to another machine…")
        .see("echo Welcome");
}

#[test]
#[ignore = "needs sshd"]
fn a_cut_link_is_a_message_with_reconnect() {
    let workdir = Workdir::new();
    let ssh = Ssh::start(&workdir);
    let mut window =
        Window::open(&workdir, "^assets/samples/classes.onnx sample:classes/apple.jpg");
    window
        .click("Runtime")
        .click("Connect to another machine…")
        .fill("Command", &ssh.command)
        .click("Connect");
    window.see("· remote").see("apple 0.").rest();
    ssh.cut();
    window
        .click("Channels: BGR")
        .see("connection to the worker was lost")
        .click("Reconnect")
        .see("blueberry 0.");
}

#[test]
fn the_model_page_has_the_files_facts_and_a_searchable_table() {
    let workdir = Workdir::new();
    let mut window = Window::open(&workdir, "^tests/fixtures/brightness.onnx");
    window.click("Page: Model").see("ai.onnx 17").see("\n2 of 2\n").see("\nplanes\n");
    window.fill("Search the layers", "conv").see("\n1 of 2\n").see_no("\nplanes\n");
}

#[test]
#[ignore = "needs Python"]
fn a_folder_added_in_the_window_gives_a_runtime_to_test_and_to_choose() {
    let workdir = Workdir::new();
    let mut window = Window::open(&workdir, "sample:classes");
    window.see("apple 0.").press(Modifiers::COMMAND, Key::Comma);
    window
        .fill("New folder", environment().to_str().unwrap())
        .click("Add the folder")
        .see("libonnxruntime.so");
    window.click("Self-test").see("Passed").click("Done").see_no("Built-in · CPU").see("apple 0.");
    window.press(Modifiers::COMMAND, Key::Comma).click("Built-in").see("Built-in · CPU");
}

#[test]
#[ignore = "needs NVIDIA's libraries"]
fn an_engine_is_built_from_the_profile_editor() {
    let workdir = Workdir::new();
    workdir.write("fruit.onnx", workdir.read("^assets/samples/classes.onnx"));
    let mut window = Window::open(&workdir, "~fruit.onnx --tensorrt %rtx-1.6");
    window.click("Page: Model").click("Build an engine…").see("TensorRT-RTX 1");
    window.fill("Profile 0: image max", "8x4x96x96").see("axis 1, which is fixed at 3");
    window.fill("Profile 0: image max", "8x3x96x96").click("Build").see("fruit.engine is ready");
    assert!(workdir.read("fruit.engine").starts_with(b"vtrt"));
}
