//! Dialogs over the window. One is open at a time.

mod build;
mod connect;
mod keys;
mod palette;
mod palette_entries;
mod questions;
mod record;
mod runtimes;

use egui::{Context, ViewportCommand};

use self::build::BuildDialog;
use self::connect::ConnectDialog;
use self::palette::Palette;
use self::record::RecordDialog;
use self::runtimes::RuntimesDialog;
use crate::app::{MachineRequest, Workspace};

#[derive(Clone, Copy, PartialEq)]
pub enum Dialog {
    Build,
    Connect,
    Keys,
    Palette,
    Record,
    Runtimes,
}

/// Each dialog keeps what was typed into it, so that a failed try costs no work.
#[derive(Default)]
pub struct Dialogs {
    pub open: Option<Dialog>,
    build: BuildDialog,
    connect: ConnectDialog,
    palette: Palette,
    record: RecordDialog,
    runtimes: RuntimesDialog,
    quitting: Option<Quitting>,
}

#[derive(Clone, Copy, PartialEq)]
enum Quitting {
    Wanted,
    Agreed,
}

impl Dialogs {
    /// Closes the window, after a question if that would cut a save or a build short.
    pub fn quit(&mut self) {
        self.quitting.get_or_insert(Quitting::Wanted);
    }

    fn follow_quitting(&mut self, ctx: &Context, workspace: &Workspace) {
        let unfinished = workspace.unfinished_writing();
        let is_closing = ctx.input(|input| input.viewport().close_requested());
        if is_closing && unfinished.is_some() && self.quitting != Some(Quitting::Agreed) {
            ctx.send_viewport_cmd(ViewportCommand::CancelClose);
            self.quit();
        }
        if self.quitting != Some(Quitting::Wanted) {
            return;
        }
        match unfinished.map_or(Some(true), |unfinished| questions::quit(ctx, unfinished)) {
            Some(true) => {
                self.quitting = Some(Quitting::Agreed);
                ctx.send_viewport_cmd(ViewportCommand::Close);
            }
            Some(false) => self.quitting = None,
            None => {}
        }
    }

    pub fn ui(&mut self, ctx: &Context, workspace: &Workspace) {
        self.follow_quitting(ctx, workspace);
        if let Some(replacement) = &workspace.replacement {
            questions::replace(ctx, workspace, replacement);
        }
        let is_closed = match self.open {
            Some(Dialog::Build) => self.build.ui(ctx, workspace),
            Some(Dialog::Connect) => self.connect.ui(ctx, workspace),
            Some(Dialog::Runtimes) => self.runtimes.ui(ctx, workspace),
            Some(Dialog::Record) => self.record.ui(ctx, workspace),
            Some(Dialog::Keys) => keys::show(ctx),
            Some(Dialog::Palette) => self.palette.ui(ctx, workspace),
            None => false,
        };
        if is_closed {
            self.open = None;
            workspace.ask(MachineRequest::Cancel);
        }
    }
}
