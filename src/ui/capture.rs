//! The page as it is on the screen, with a caption, for a file or the clipboard.

use std::sync::mpsc::{self, Receiver};

use egui::{Context, Rect};
use image::RgbaImage;

use crate::app::{Request, Workspace};
use crate::error::{Error, Result};
use crate::postprocess::sheet;
use crate::session::Page;

/// The menu that asked for it takes a frame to go.
const FRAMES_TO_WAIT: u8 = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Destination {
    File,
    Clipboard,
    Report,
}

pub struct Capture {
    pub destination: Destination,
    frames_to_wait: u8,
    picture: Option<Receiver<Result<RgbaImage>>>,
}

impl Capture {
    pub fn new(destination: Destination) -> Self {
        Self { destination, frames_to_wait: FRAMES_TO_WAIT, picture: None }
    }

    /// Call this every frame, until it returns the picture of `page`.
    pub fn follow(
        &mut self,
        ctx: &Context,
        workspace: &Workspace,
        page: Rect,
    ) -> Option<Result<RgbaImage>> {
        if let Some(picture) = &self.picture {
            return picture.try_recv().ok();
        }
        ctx.request_repaint();
        workspace.ask(Request::Play(false));
        self.frames_to_wait = self.frames_to_wait.saturating_sub(1);
        // The caption must be true of the result that is on show.
        if self.frames_to_wait > 0 || workspace.pipeline.waited().is_some() {
            return None;
        }
        let (sender, receiver) = mpsc::channel();
        self.picture = Some(receiver);
        let lines = caption(workspace);
        let scale = ctx.pixels_per_point();
        let waker = ctx.clone();
        ctx.request_screenshot(move |screen| {
            let part = screen.region(&page, Some(scale));
            let image = RgbaImage::from_raw(
                part.width() as u32,
                part.height() as u32,
                part.as_raw().to_vec(),
            );
            let image = image.ok_or_else(|| Error::internal("the screenshot is incomplete"));
            _ = sender.send(image.and_then(|image| sheet::captioned(&image, &lines, scale)));
            waker.request_repaint();
        });
        None
    }
}

/// What someone who gets only the picture needs to know of it.
fn caption(workspace: &Workspace) -> Vec<String> {
    let gallery = &workspace.gallery;
    let mut subject = Vec::new();
    if let Some(model) = workspace.model() {
        subject.push(format!("{} on {}", model.source.name(), model.runs_on()));
    }
    if gallery.selected().is_some() {
        subject.push(format!("selected picture: {}", gallery.name(gallery.position()).short));
    }
    let which = if workspace.page == Page::Compare { "Current recipe" } else { "Recipe" };
    let recipe =
        workspace.setup().map(|setup| format!("{which}: {}", setup.preprocessor.recipe.in_words()));
    [subject.join(" · ")].into_iter().chain(recipe).collect()
}
