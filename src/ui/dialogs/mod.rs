//! Dialogs over the window. One is open at a time.

mod build;
mod connect;
mod keys;
mod palette;
mod runtimes;

use egui::Context;

use self::build::BuildDialog;
use self::connect::ConnectDialog;
use self::palette::Palette;
use self::runtimes::RuntimesDialog;
use crate::app::{MachineRequest, Workspace};

#[derive(Clone, Copy, PartialEq)]
pub enum Dialog {
    Build,
    Connect,
    Keys,
    Palette,
    Runtimes,
}

/// Each dialog keeps what was typed into it, so that a failed try costs no work.
#[derive(Default)]
pub struct Dialogs {
    pub open: Option<Dialog>,
    build: BuildDialog,
    connect: ConnectDialog,
    palette: Palette,
    runtimes: RuntimesDialog,
}

impl Dialogs {
    pub fn ui(&mut self, ctx: &Context, workspace: &Workspace) {
        let is_closed = match self.open {
            Some(Dialog::Build) => self.build.ui(ctx, workspace),
            Some(Dialog::Connect) => self.connect.ui(ctx, workspace),
            Some(Dialog::Runtimes) => self.runtimes.ui(ctx, workspace),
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
