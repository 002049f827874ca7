//! Everything that a menu, a button or a key can ask for.

use egui::text_selection::LabelSelectionState;
use egui::{Button, Context, Event, Id, Key, KeyboardShortcut, Modifiers, Response, RichText, Ui};

use super::theme::{self, palette};
use super::widgets::{bare_icon_button, primary_button};
use crate::app::{Loading, SaveKind, Workspace};
use crate::model::Format;

const CTRL: Modifiers = Modifiers::COMMAND;
const CTRL_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);
const PLAIN: Modifiers = Modifiers::NONE;
const SHIFT: Modifiers = Modifiers::SHIFT;

/// Declares the commands, each as `Name = "Label" [modifiers key, …]` under a line of help.
macro_rules! commands {
    ($(
        #[doc = $help:literal]
        $name:ident = $label:literal [$($modifiers:ident $key:ident),*],
    )+) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Command { $($name),+ }

        impl Command {
            pub const ALL: &[Self] = &[$(Self::$name),+];

            pub fn label(self) -> &'static str {
                match self { $(Self::$name => $label),+ }
            }

            pub fn help(self) -> &'static str {
                match self { $(Self::$name => $help.trim_start()),+ }
            }

            /// The first is the one that menus show.
            pub fn shortcuts(self) -> &'static [KeyboardShortcut] {
                match self {
                    $(Self::$name => const {
                        &[$(KeyboardShortcut::new($modifiers, Key::$key)),*]
                    }),+
                }
            }
        }
    };
}

commands! {
    /// Open a TensorRT engine, an ONNX file or a saved session
    Open = "Open a model…" [CTRL O],
    /// Load the model from its file again, and keep the recipe
    Reload = "Reload the model" [CTRL R],
    /// Close it; its choices come back when it is opened again
    CloseModel = "Close the model" [CTRL W],
    /// Open the ONNX file that lies beside the engine
    OpenOnnxFile = "Carry on with the engine's ONNX file" [],
    /// The code runs with your rights, so trust its maker first
    AllowHostCode = "Let this engine run its CPU code" [],
    /// Build a TensorRT engine from this ONNX file
    Build = "Build an engine…" [CTRL B],
    /// See what is installed, test it, and choose what runs models
    Runtimes = "Runtimes and GPUs…" [CTRL Comma],
    /// Run models at the far end of ssh or docker exec
    Connect = "Connect to another machine…" [],
    /// Run models on this machine again
    Disconnect = "Disconnect" [],
    /// Go to the model's result on the picture
    ShowResult = "Result" [CTRL Num1],
    /// Go to recipes or models side by side, with their changes and differences
    ShowCompare = "Compare" [CTRL Num2],
    /// Go to what your own code does differently
    ShowExplain = "Debug" [CTRL Num3],
    /// Go to the file's facts and layers
    ShowModel = "Model" [CTRL Num4],
    /// Go to Python, C++, trtexec or DeepStream for this result
    ShowCode = "Code" [CTRL Num5],
    /// Go to sizes, strides and offsets
    ShowTensors = "Tensors" [CTRL Num6],
    /// Go to the timings
    ShowSpeed = "Speed" [CTRL Num7],
    /// Go to each node's values
    ShowActivations = "Activations" [CTRL Num8],
    /// Look for the node at which NaN or a difference between two models begins
    FindLayer = "Find the layer" [],
    /// Run each node again
    RetryLayers = "Look inside again" [],
    /// Find the few nodes that need float32, by trying them on the open pictures
    MendModel = "Mend it for float16" [],
    /// Save it as an ONNX file in mixed precision
    SaveMended = "Save the mended model…" [],
    /// Show or hide the tensors and the pictures
    FoldContents = "Left panel" [PLAIN OpenBracket],
    /// Show or hide the recipe and the decoding
    FoldChoices = "Right panel" [PLAIN CloseBracket],
    /// Set the picture and the model's input beside the result, or go back
    ToggleSplit = "Split the view" [PLAIN S],
    /// Show every picture's result, or go back
    ToggleGrid = "Grid of results" [PLAIN G],
    /// Open a sample that is fed its colours the wrong way round
    StartLesson = "See a mistake found and mended" [],
    /// Change each choice alone, on all the pictures
    VaryEachChoice = "Which choice matters most?" [],
    /// Time the model anew
    Measure = "Measure again" [],
    /// Open what your own code feeds the engine, or gets from it
    OpenTensor = "Open a saved tensor…" [CTRL T],
    /// Run your own program unchanged, and see what it feeds its engine
    Record = "Record a program…" [],
    /// End the program, and explain what it has done so far
    StopRecording = "Stop the program" [],
    /// Save it as one file, which opens on any machine
    SaveRecording = "Save the recording…" [],
    /// Stop explaining it
    CloseRecording = "Close the recording" [],
    /// Look for the saved tensor in all the open pictures
    FindTensorPicture = "Find its picture" [],
    /// Show the saved tensor in place of the model's output
    ShowTensor = "View it as an output" [],
    /// Replace the defaults here by the choices that made your tensor
    AdoptExplained = "Take my tensor's recipe" [],
    /// See the output beside what a program gets that only reshapes it
    ShowReshaped = "See it reshaped, not transposed" [],
    /// Take back every change to how the output is decoded
    ResetDecoding = "Reset the decoding" [],
    /// Stop explaining it
    CloseTensor = "Close the saved tensor" [],
    /// Save it, with any files that it names
    SaveCode = "Save the code…" [],
    /// Keep this recipe as a variant while you change it
    Pin = "Pin" [PLAIN P],
    /// Try the likely channel orders and normalizations on your pictures
    FindRecipe = "Find the recipe" [CTRL F],
    /// Set the best recipes that the last search found side by side
    ShowCandidates = "Compare the candidates" [],
    /// Run a second model on the same tensors
    CompareAgainst = "Another model…" [],
    /// Score against COCO's JSON, YOLO's data.yaml, or a CSV of names and classes
    OpenTruthFile = "Open a truth…" [],
    /// Score against masks, YOLO's text files or VOC's XML
    OpenTruthFolder = "Open a folder of truth…" [],
    /// Compare the variants only with each other again
    CloseTruth = "Close the truth" [],
    /// Go to the accuracy, IoU or mAP against the truth
    ShowScores = "Scores" [],
    /// Drag a rectangle over the picture, to feed only that part
    DrawRegion = "Draw a region" [PLAIN B],
    /// Play the video, or stop it; frames are skipped if the model is too slow
    Play = "Play or pause" [PLAIN Space],
    /// Write the view, recipes, scores and worst pictures into one HTML file
    SaveReport = "Save a report…" [],
    /// Leave only the current recipe
    ClearVariants = "Remove all variants" [],
    /// Save the comparison's table as one PNG
    SaveSheet = "Save all pictures as a contact sheet…" [],
    /// Save a line for each picture and variant
    SaveCsv = "Save their numbers as CSV…" [],
    /// Save what the compare command prints as JSON
    SaveJson = "Save their numbers as JSON…" [],
    /// They can also be dropped or pasted on the window
    AddPictures = "Add pictures…" [CTRL I],
    /// Add the pictures in a folder and the folders below it
    AddFolder = "Add a folder…" [CTRL_SHIFT I],
    /// Add three photos that are built in
    AddSamplePhotos = "Add sample photos" [],
    /// Select the one below
    NextPicture = "Next picture" [PLAIN ArrowRight, PLAIN ArrowDown],
    /// Select the one above
    PreviousPicture = "Previous picture" [PLAIN ArrowLeft, PLAIN ArrowUp],
    /// Take it off the list; its file stays
    RemovePicture = "Remove this picture" [PLAIN Delete],
    /// Empty the list; their files stay
    RemoveAllPictures = "Remove all pictures" [],
    /// Run every picture with this recipe
    RunAll = "Run all" [CTRL Enter],
    /// Read the picture again, and run it
    Retry = "Retry" [PLAIN F5],
    /// Stop the work that is going on
    Cancel = "Cancel" [CTRL Period],
    /// Name the classes from a list, CSV, JSON or YAML
    OpenLabels = "Open labels…" [],
    /// Give a detector the anchors or strides that its file lacks
    OpenAnchors = "Open anchors or strides…" [],
    /// Open one of yours, or Hugging Face's, timm's, DeepStream's or Ultralytics'
    OpenRecipe = "Open a recipe…" [],
    /// Save it as TOML, for the window or the command line
    SaveRecipe = "Save the recipe…" [],
    /// Take back every change to it
    ResetRecipe = "Reset the recipe" [],
    /// Take back the last change of a choice
    Undo = "Undo" [CTRL Z],
    /// Make it again
    Redo = "Redo" [CTRL_SHIFT Z, CTRL Y],
    /// Save the open files and all choices, for later or for a colleague
    SaveSession = "Save the session…" [CTRL S],
    /// Export this page as it is, zoomed or not, with a caption
    SaveScreen = "Save the view…" [CTRL E],
    /// Export the whole result as a PNG of the picture's own size
    SaveView = "Save the result at full size…" [],
    /// Export it with nothing drawn on it; a mask as grey class numbers
    SaveBarePicture = "Save the mask or image alone…" [],
    /// Export the raw values that the model gave
    SaveOutput = "Save the output as .npy…" [],
    /// Export the very tensor that the model got
    SaveInput = "Save the input as .npy…" [],
    /// Export outputs and views into a folder
    SaveAll = "Save every picture's results…" [CTRL_SHIFT E],
    /// Put it on the clipboard as a table
    CopyText = "Copy the result as text" [CTRL C],
    /// Put this page on the clipboard as it is, zoomed or not, with a caption
    CopyScreen = "Copy the view" [CTRL_SHIFT C],
    /// Put the whole result on the clipboard, at the picture's own size
    CopyPicture = "Copy the result at full size" [],
    /// Far enough in, each cell shows its values
    ZoomIn = "Zoom in" [PLAIN Plus, PLAIN Equals],
    /// Show more of the picture
    ZoomOut = "Zoom out" [PLAIN Minus],
    /// Show all of the picture
    ZoomToFit = "Zoom to fit" [PLAIN F],
    /// Give each of its pixels one of the screen's
    ZoomToActualSize = "Actual size" [PLAIN Num1],
    /// Move the zoomed view
    PanLeft = "Pan left" [SHIFT ArrowLeft],
    /// Move the zoomed view
    PanRight = "Pan right" [SHIFT ArrowRight],
    /// Move the zoomed view
    PanUp = "Pan up" [SHIFT ArrowUp],
    /// Move the zoomed view
    PanDown = "Pan down" [SHIFT ArrowDown],
    /// Search everything that the window can do
    Palette = "Find a command or a value…" [CTRL K, CTRL_SHIFT P],
    /// List the keyboard shortcuts
    Keys = "Keys" [PLAIN Questionmark, PLAIN F1],
    /// Change the theme
    SwitchTheme = "Switch between light and dark" [],
    /// Close the window
    Quit = "Quit" [CTRL Q],
}

impl Command {
    pub fn save_kind(self) -> Option<SaveKind> {
        Some(match self {
            Self::SaveSession => SaveKind::Session,
            Self::SaveView => SaveKind::View,
            Self::SaveBarePicture => SaveKind::BarePicture,
            Self::SaveOutput => SaveKind::Output,
            Self::SaveInput => SaveKind::Input,
            Self::SaveRecording => SaveKind::Recording,
            Self::SaveRecipe => SaveKind::Recipe,
            Self::SaveSheet => SaveKind::ContactSheet,
            Self::SaveCsv => SaveKind::Csv,
            Self::SaveJson => SaveKind::Json,
            Self::SaveMended => SaveKind::MendedModel,
            _ => return None,
        })
    }

    pub fn is_available(self, workspace: &Workspace) -> bool {
        let has_model = workspace.model().is_some();
        let has_picture = workspace.gallery.selected().is_some();
        let loading = workspace.loader.loading();
        let choices = workspace.choices();
        match self {
            Self::Reload | Self::CloseModel => has_model || loading.is_some(),
            Self::NextPicture
            | Self::PreviousPicture
            | Self::RemovePicture
            | Self::RemoveAllPictures
            | Self::DrawRegion
            | Self::Retry => has_picture,
            Self::OpenOnnxFile => loading.and_then(Loading::onnx_file).is_some(),
            Self::AllowHostCode => loading.and_then(Loading::untrusted_digest).is_some(),
            Self::Build => {
                workspace.model().is_some_and(|model| model.info().format == Format::Onnx)
            }
            Self::Disconnect => workspace.machine.host.launcher.remote.is_some(),
            Self::CloseTruth => workspace.truth.current().path.is_some(),
            Self::Play => workspace.gallery.video_at(workspace.gallery.position()).is_some(),
            Self::Pin
            | Self::OpenAnchors
            | Self::CompareAgainst
            | Self::ShowScores
            | Self::SaveReport
            | Self::Measure => has_model,
            Self::CopyText | Self::CopyPicture => workspace.current_prediction().is_some(),
            Self::Undo => workspace.choices.can_undo(),
            Self::Redo => workspace.choices.can_redo(),
            Self::SaveSession | Self::SaveScreen | Self::CopyScreen => !workspace.is_empty(),
            Self::ShowTensor | Self::CloseTensor => workspace.user_tensor.is_some(),
            Self::Record => workspace.program.is_none(),
            Self::StopRecording => workspace.program.is_some(),
            Self::CloseRecording => workspace.recording.is_some(),
            Self::FindTensorPicture => {
                workspace.user_tensor.is_some() && workspace.gallery.pictures().len() > 1
            }
            Self::SaveCode => has_model && workspace.current_prediction().is_some(),
            Self::RunAll
            | Self::FindLayer
            | Self::RetryLayers
            | Self::FindRecipe
            | Self::VaryEachChoice
            | Self::ToggleGrid => has_model && has_picture,
            Self::MendModel => {
                workspace.model.as_ref().is_some_and(|open| open.inside.study().is_some())
            }
            Self::ShowCandidates => {
                workspace.comparing().is_some_and(|comparing| comparing.search.ranking().is_some())
            }
            Self::SaveAll => has_model && has_picture && workspace.saving.is_none(),
            Self::AdoptExplained => workspace.explained_choices().is_some(),
            Self::ShowReshaped => has_model && workspace.pipeline.result().is_some(),
            Self::ResetDecoding => choices.decoding != Default::default(),
            Self::ResetRecipe => {
                choices.recipe != Default::default() || choices.profile.or(choices.batch).is_some()
            }
            _ => self.save_kind().is_none_or(|kind| workspace.pending_save(kind).is_some()),
        }
    }

    /// Has the window do it at the end of this frame.
    pub fn send(self, ctx: &Context) {
        ctx.data_mut(|data| data.get_temp_mut_or_default::<Vec<Self>>(Id::NULL).push(self));
    }

    pub fn take_sent(ctx: &Context) -> Vec<Self> {
        ctx.data_mut(|data| data.remove_temp(Id::NULL)).unwrap_or_default()
    }

    /// Makes a control this command's, tooltip and all.
    pub fn send_if_clicked(self, response: &Response) {
        response.clone().on_hover_ui(|ui| {
            ui.horizontal_wrapped(|ui| {
                ui.label(self.help());
                ui.weak(self.keys_text(ui.ctx()));
            });
        });
        if response.clicked() {
            self.send(&response.ctx);
        }
    }

    /// Sends the commands whose keys were pressed. Plain keys belong to a focused control.
    pub fn listen(ctx: &Context) {
        let has_focus = ctx.memory(|memory| memory.focused().is_some());
        let mut keys: Vec<_> =
            Self::keys().filter(|(_, key)| !has_focus || key.modifiers.command).collect();
        keys.retain(|(command, _)| {
            !(ctx.text_edit_focused() && matches!(command, Self::Undo | Self::Redo))
        });
        // Ctrl+C arrives as an event of its own, which selected text has the first claim to.
        let has_selection = ctx.text_edit_focused()
            || ctx.with_plugin(|labels: &mut LabelSelectionState| labels.has_selection())
                == Some(true);
        if !has_selection && ctx.input(|input| input.events.contains(&Event::Copy)) {
            Self::CopyText.send(ctx);
        }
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
        let text = |key: &KeyboardShortcut| match key.logical_key {
            Key::Comma
            | Key::Period
            | Key::Plus
            | Key::Minus
            | Key::Questionmark
            | Key::OpenBracket
            | Key::CloseBracket => ctx
                .format_shortcut(key)
                .replace(key.logical_key.name(), key.logical_key.symbol_or_name()),
            _ => ctx.format_shortcut(key),
        };
        self.shortcuts().first().map(text).unwrap_or_default()
    }

    pub fn button(self, ui: &mut Ui) {
        self.send_if_clicked(&ui.button(self.label()));
    }

    pub fn icon_button(self, ui: &mut Ui, icon: &str) {
        self.send_if_clicked(&bare_icon_button(ui, icon, self.label()));
    }

    pub fn primary_button(self, ui: &mut Ui) {
        self.send_if_clicked(&primary_button(ui, self.label()));
    }

    /// A button that looks like a link.
    pub fn quiet_button(self, ui: &mut Ui) {
        let text = RichText::new(self.label()).font(theme::small()).color(palette(ui).accent);
        self.send_if_clicked(&ui.add(Button::new(text).frame_when_inactive(false)));
    }

    /// Menu entries, with a line between the groups.
    pub fn menu(ui: &mut Ui, workspace: &Workspace, groups: &[&[Self]]) {
        ui.spacing_mut().button_padding.x = theme::GAP;
        for (position, group) in groups.iter().enumerate() {
            if position > 0 {
                ui.separator();
            }
            for command in *group {
                let entry = Button::new(command.label()).shortcut_text(command.keys_text(ui.ctx()));
                let response = ui.add_enabled(command.is_available(workspace), entry);
                if response.accessible_name(command.label()).on_hover_text(command.help()).clicked()
                {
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
