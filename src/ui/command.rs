//! Everything that a menu, a button or a key can ask for.

use egui::{Button, Context, Id, Key, KeyboardShortcut, Modifiers, Response, RichText, Ui};

use super::theme::{self, palette};
use crate::model::Format;
use crate::session::live::{Keepsake, Loading, Session};

const CTRL: Modifiers = Modifiers::COMMAND;
const CTRL_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);
const PLAIN: Modifiers = Modifiers::NONE;

/// Declares the commands, each as `Name = "Label" [modifiers key, …]`.
macro_rules! commands {
    ($($name:ident = $label:literal [$($modifiers:ident $key:ident),*],)+) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Command { $($name),+ }

        impl Command {
            pub const ALL: &[Self] = &[$(Self::$name),+];

            pub fn label(self) -> &'static str {
                match self { $(Self::$name => $label),+ }
            }

            /// The first is the one that menus show.
            pub fn shortcuts(self) -> &'static [KeyboardShortcut] {
                match self { $(Self::$name => const { &[$(KeyboardShortcut::new($modifiers, Key::$key)),*] }),+ }
            }
        }
    };
}

commands! {
    Open = "Open a model…" [CTRL O],
    Reload = "Reload the model" [CTRL R],
    CloseModel = "Close the model" [CTRL W],
    OpenOnnxTwin = "Carry on with the engine's ONNX file" [],
    AllowHostCode = "Let this engine run its CPU code" [],
    Build = "Build an engine…" [CTRL B],
    Runtimes = "Runtimes and GPUs…" [CTRL Comma],
    Connect = "Connect to another machine…" [],
    Disconnect = "Disconnect" [],
    ShowResult = "Result" [CTRL Num1],
    ShowCompare = "Compare" [CTRL Num2],
    ShowExplain = "Explain" [CTRL Num3],
    ShowTensors = "Tensors" [CTRL Num4],
    ShowCode = "Code" [CTRL Num5],
    ShowModel = "Model" [CTRL Num6],
    OpenTensor = "Open a saved tensor…" [CTRL T],
    ShowTensor = "View it as an output" [],
    CloseTensor = "Close the saved tensor" [],
    SaveCode = "Save the code…" [],
    Pin = "Pin" [PLAIN P],
    FindRecipe = "Find the recipe" [CTRL F],
    CompareAgainst = "Another model…" [],
    OpenTrueMasks = "Open a folder of true masks…" [],
    ClearVariants = "Remove all variants" [],
    SaveSheet = "Save all pictures as a contact sheet…" [],
    SaveCsv = "Save their numbers as CSV…" [],
    SaveJson = "Save their numbers as JSON…" [],
    AddPictures = "Add pictures…" [CTRL I],
    AddFolder = "Add a folder…" [CTRL_SHIFT I],
    AddSamplePhotos = "Add sample photos" [],
    NextPicture = "Next picture" [PLAIN ArrowRight, PLAIN ArrowDown],
    PreviousPicture = "Previous picture" [PLAIN ArrowLeft, PLAIN ArrowUp],
    RemovePicture = "Remove this picture" [PLAIN Delete],
    RemoveAllPictures = "Remove all pictures" [],
    RunAll = "Run all" [CTRL Enter],
    Retry = "Retry" [PLAIN F5],
    Cancel = "Cancel" [CTRL Period],
    OpenLabels = "Open labels…" [],
    OpenRecipe = "Open a recipe…" [],
    SaveRecipe = "Save the recipe…" [],
    ResetRecipe = "Reset the recipe to the guess" [],
    Undo = "Undo" [CTRL Z],
    Redo = "Redo" [CTRL_SHIFT Z, CTRL Y],
    SaveSession = "Save the session…" [CTRL S],
    SaveView = "Save the result as PNG…" [CTRL E],
    SaveMask = "Save the class numbers as PNG…" [],
    SaveOutput = "Save the output as .npy…" [],
    SaveInput = "Save the input as .npy…" [],
    SaveAll = "Save every picture's results…" [CTRL_SHIFT E],
    ZoomIn = "Zoom in" [PLAIN Plus, PLAIN Equals],
    ZoomOut = "Zoom out" [PLAIN Minus],
    ZoomToFit = "Zoom to fit" [PLAIN F],
    SwitchTheme = "Switch between light and dark" [],
    Quit = "Quit" [CTRL Q],
}

impl Command {
    pub fn keepsake(self) -> Option<Keepsake> {
        Some(match self {
            Self::SaveSession => Keepsake::Session,
            Self::SaveView => Keepsake::View,
            Self::SaveMask => Keepsake::Mask,
            Self::SaveOutput => Keepsake::Output,
            Self::SaveInput => Keepsake::Input,
            Self::SaveRecipe => Keepsake::Recipe,
            Self::SaveSheet => Keepsake::ContactSheet,
            Self::SaveCsv => Keepsake::Csv,
            Self::SaveJson => Keepsake::Json,
            _ => return None,
        })
    }

    pub fn is_available(self, session: &Session) -> bool {
        let (has_model, has_picture) =
            (session.model().is_some(), session.gallery.selected().is_some());
        match self {
            Self::Reload | Self::CloseModel => has_model || session.loading().is_some(),
            Self::NextPicture
            | Self::PreviousPicture
            | Self::RemovePicture
            | Self::RemoveAllPictures
            | Self::Retry => has_picture,
            Self::OpenOnnxTwin => {
                session.loading().is_some_and(|loading| loading.onnx_twin().is_some())
            }
            Self::AllowHostCode => session.loading().is_some_and(Loading::needs_trust),
            Self::Build => session.model().is_some_and(|model| model.info().format == Format::Onnx),
            Self::Disconnect => session.host.launcher.remote.is_some(),
            Self::Pin | Self::CompareAgainst => has_model,
            Self::Undo => session.history.can_undo(),
            Self::Redo => session.history.can_redo(),
            Self::SaveSession => !session.is_empty(),
            Self::ShowTensor | Self::CloseTensor => session.theirs.is_some(),
            Self::SaveCode => has_model && session.offer(Keepsake::View).is_some(),
            Self::RunAll | Self::FindRecipe => has_model && has_picture,
            Self::SaveAll => has_model && has_picture && session.saving().is_none(),
            Self::ResetRecipe => session.choices.recipe != Default::default(),
            _ => self.keepsake().is_none_or(|keepsake| session.offer(keepsake).is_some()),
        }
    }

    /// Has the app do it at the end of this frame.
    pub fn send(self, ctx: &Context) {
        ctx.data_mut(|data| data.get_temp_mut_or_default::<Vec<Self>>(Id::NULL).push(self));
    }

    pub fn take_sent(ctx: &Context) -> Vec<Self> {
        ctx.data_mut(|data| data.remove_temp(Id::NULL)).unwrap_or_default()
    }

    pub fn send_if_clicked(self, response: &Response) {
        if response.clicked() {
            self.send(&response.ctx);
        }
    }

    /// Sends those whose keys were pressed. Plain keys belong to a control that has the focus.
    pub fn listen(ctx: &Context) {
        let has_focus = ctx.memory(|memory| memory.focused().is_some());
        let mut keys: Vec<_> =
            Self::keys().filter(|(_, key)| !has_focus || key.modifiers.any()).collect();
        keys.retain(|(command, _)| {
            !(ctx.text_edit_focused() && matches!(command, Self::Undo | Self::Redo))
        });
        // egui takes Ctrl+Shift+Z for Ctrl+Z too, so the longer one must go first.
        keys.sort_by_key(|(_, key)| !key.modifiers.shift);
        for (command, key) in keys {
            if ctx.input_mut(|input| input.consume_shortcut(key)) {
                command.send(ctx);
            }
        }
    }

    fn keys() -> impl Iterator<Item = (Self, &'static KeyboardShortcut)> {
        Self::ALL
            .iter()
            .flat_map(|&command| command.shortcuts().iter().map(move |key| (command, key)))
    }

    pub fn keys_text(self, ctx: &Context) -> String {
        self.shortcuts().first().map(|key| ctx.format_shortcut(key)).unwrap_or_default()
    }

    pub fn button(self, ui: &mut Ui) {
        self.send_if_clicked(&ui.button(self.label()));
    }

    /// A button that looks like a link.
    pub fn quiet_button(self, ui: &mut Ui) {
        let text = RichText::new(self.label()).font(theme::small()).color(palette(ui).accent);
        self.send_if_clicked(&ui.add(Button::new(text).frame_when_inactive(false)));
    }

    /// Menu entries, with a line between the groups.
    pub fn menu(ui: &mut Ui, session: &Session, groups: &[&[Self]]) {
        ui.spacing_mut().button_padding.x = theme::GAP;
        for (position, group) in groups.iter().enumerate() {
            if position > 0 {
                ui.separator();
            }
            for command in *group {
                let entry = Button::new(command.label()).shortcut_text(command.keys_text(ui.ctx()));
                let response = ui.add_enabled(command.is_available(session), entry);
                if response.accessible_name(command.label()).clicked() {
                    command.send(ui.ctx());
                    ui.close();
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_commands_share_a_key() {
        let mut seen = std::collections::HashMap::new();
        for (command, key) in Command::keys() {
            assert_eq!(seen.insert(key, command), None, "{command:?}");
        }
    }
}
