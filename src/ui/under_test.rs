use std::ffi::OsString;
use std::path::Path;

use super::{Launch, Window};

/// The window that `program arguments…` would open. For this package's own tests only: it is no
/// part of the public interface.
pub fn window_under_test(
    ctx: &egui::Context,
    program: &Path,
    settings_folder: &Path,
    arguments: &[OsString],
) -> Option<Box<dyn eframe::App>> {
    let command_line = [program.into()].into_iter().chain(arguments.iter().cloned());
    let mut launch = crate::cli::window::launch_for(command_line)?;
    program.clone_into(&mut launch.host.launcher.program);
    let settings_folder = Some(settings_folder.to_owned());
    Some(Box::new(Window::new(
        ctx,
        Launch { settings_folder, has_desktop_dialogs: false, ..launch },
    )))
}
