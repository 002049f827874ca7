//! The window. Each frame is drawn from a [`crate::app::Workspace`], and never waits for it.

mod activations;
mod banners;
mod canvas;
mod capture;
mod code;
mod command;
mod compare;
mod dialogs;
mod explain;
mod files;
mod icons;
mod incoming;
mod lesson;
mod memory;
mod model_page;
mod page;
mod prose;
mod remedies;
mod result;
mod side;
mod speed;
mod status_bar;
mod theme;
mod top_bar;
mod under_test;
mod welcome;
mod widgets;
mod window;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

pub use self::under_test::window_under_test;
use self::window::Window;
use crate::error::{Error, ErrorKind, Result};
use crate::session::{Choices, Host};

/// A shorter wait is not shown, since a spinner would only flash.
const NOTICEABLE: Duration = Duration::from_millis(150);

/// What the window starts with.
pub struct Launch {
    pub paths: Vec<PathBuf>,
    pub truth: Option<PathBuf>,
    pub every: Option<NonZeroUsize>,
    /// The choices of the command line.
    pub flags: Choices,
    pub host: Host,
    pub settings_folder: Option<PathBuf>,
    pub has_desktop_dialogs: bool,
}

pub fn run(launch: Launch) -> Result<()> {
    let viewport = egui::ViewportBuilder::default()
        .with_app_id("enginescope")
        .with_icon(
            eframe::icon_data::from_png_bytes(include_bytes!("../../assets/icon.png"))
                .unwrap_or_default(),
        )
        .with_inner_size([1360.0, 840.0])
        .with_min_inner_size([1080.0, 600.0])
        .with_drag_and_drop(true);
    let event_loop_builder = Some(Box::new(prefer_x11) as _);
    // The tests' snapshots bring wgpu into a development build, and eframe would then prefer it.
    let renderer = eframe::Renderer::Glow;
    let options =
        eframe::NativeOptions { viewport, event_loop_builder, renderer, ..Default::default() };
    let create: eframe::AppCreator =
        Box::new(|creation| Ok(Box::new(Window::new(&creation.egui_ctx, launch))));
    eframe::run_native("enginescope", options, create).map_err(|error| {
        Error::new(
            ErrorKind::Runtime,
            format!("The window cannot open: {error}."),
            "It needs a display and OpenGL. The commands need neither: see enginescope --help.",
        )
    })
}

/// winit delivers no dropped files on Wayland.
#[cfg_attr(windows, expect(unused_variables))]
fn prefer_x11(builder: &mut eframe::EventLoopBuilder<eframe::UserEvent>) {
    #[cfg(target_os = "linux")]
    if std::env::var_os("DISPLAY").is_some_and(|display| !display.is_empty()) {
        winit::platform::x11::EventLoopBuilderExtX11::with_x11(builder);
    }
}

/// Whether a wait has been long enough to show. If not yet, the window is redrawn when it has.
fn is_noticeable(ui: &egui::Ui, waited: Option<Duration>) -> bool {
    let Some(waited) = waited else { return false };
    let left = NOTICEABLE.saturating_sub(waited);
    ui.ctx().request_repaint_after(left);
    left.is_zero()
}
