//! Files and pictures that are dropped or pasted on the window.

use std::path::PathBuf;

use egui::{Align2, Context, Event, Id, LayerId, Order, Stroke, StrokeKind, Ui};
use image::RgbaImage;

use super::theme::{self, GAP, RADIUS, palette};
use crate::app::{GalleryRequest, Request, Workspace};

pub fn receive(ctx: &Context, workspace: &Workspace) {
    let dropped: Vec<PathBuf> = ctx
        .input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect());
    if !dropped.is_empty() {
        workspace.ask(Request::open(dropped));
    }
    if ctx.text_edit_focused() {
        return;
    }
    for event in ctx.input(|input| input.events.clone()) {
        match event {
            Event::Paste(text) => match paths_in(&text) {
                Some(paths) => workspace.ask(Request::open(paths)),
                None => workspace
                    .ask(Request::Announce("The clipboard holds no picture and no path.".into())),
            },
            Event::PasteImage(image) => {
                let levels =
                    image.pixels().iter().flat_map(egui::Color32::to_srgba_unmultiplied).collect();
                if let Some(image) =
                    RgbaImage::from_raw(image.width() as u32, image.height() as u32, levels)
                {
                    workspace.ask(GalleryRequest::Paste(image));
                }
            }
            _ => {}
        }
    }
}

/// On Windows the third slash is no part of the path, which starts with a drive.
const FILE_ADDRESS: &str = if cfg!(windows) { "file:///" } else { "file://" };

/// Absolute paths or `file://` addresses, one a line, as file managers copy them.
fn paths_in(text: &str) -> Option<Vec<PathBuf>> {
    let path_in = |line: &str| match line.strip_prefix(FILE_ADDRESS) {
        Some(address) => {
            Some(percent_encoding::percent_decode_str(address).decode_utf8().ok()?.as_ref().into())
        }
        None => {
            Some(PathBuf::from(line.trim_matches(['"', '\'']))).filter(|path| path.is_absolute())
        }
    };
    let paths: Vec<_> = text.lines().map(str::trim).filter_map(path_in).collect();
    (!paths.is_empty()).then_some(paths)
}

/// Shows that the window will take what is being dragged over it.
pub fn invite_drop(ui: &Ui) {
    if ui.input(|input| input.raw.hovered_files.is_empty()) {
        return;
    }
    let rect = ui.ctx().content_rect();
    let palette = palette(ui);
    let painter = ui.ctx().layer_painter(LayerId::new(Order::Foreground, Id::unique("drop")));
    painter.rect_filled(rect, 0.0, palette.backdrop.gamma_multiply(0.88));
    painter.rect_stroke(
        rect.shrink(2.0 * GAP),
        2 * RADIUS,
        Stroke::new(2.0, palette.accent),
        StrokeKind::Inside,
    );
    let text = "Drop a model, pictures, a folder, labels, a recipe or a saved tensor";
    painter.text(rect.center(), Align2::CENTER_CENTER, text, theme::semibold(20.0), palette.strong);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copied_files_are_found_and_other_text_is_not() {
        let paths = paths_in("copy\nfile:///photos/a%20cat.png\r\n'/photos/b.png'\n").unwrap();
        assert_eq!(paths, ["/photos/a cat.png", "/photos/b.png"].map(PathBuf::from));
        assert_eq!(paths_in("import tensorrt"), None);
    }
}
