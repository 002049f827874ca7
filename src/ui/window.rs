//! One frame of the window, and what each command does.

use egui::{CentralPanel, Context, Frame, Rect, ThemePreference, Ui, Vec2, ViewportCommand};

use super::activations::ActivationsPage;
use super::canvas::{Camera, textures};
use super::capture::{Capture, Destination};
use super::code::CodePage;
use super::command::Command;
use super::compare::{ComparePage, Scope};
use super::dialogs::{Dialog, Dialogs};
use super::explain::ExplainPage;
use super::files::{FileDialogs, Purpose};
use super::memory::MemoryPage;
use super::model_page::ModelPage;
use super::page;
use super::result::{Arrangement, ResultPage};
use super::side::{self, GalleryList};
use super::speed::SpeedPage;
use super::theme::{self, GAP, palette};
use super::{Launch, banners, incoming, status_bar, top_bar, welcome};
use crate::app::{
    CompareRequest, GalleryRequest, InsideRequest, Jobs, MachineRequest, PendingSave,
    RecordingRequest, Request, SaveKind, Workspace,
};
use crate::postprocess::DecodingEdits;
use crate::preprocess::{PictureSource, RecipeEdits};
use crate::samples::Sample;
use crate::session::{Choices, Page, Theme};

const ZOOM_STEP: f32 = 1.5;

/// The one place that may update the workspace. Everything that it draws only reads that.
pub struct Window {
    workspace: Workspace,
    view: View,
    title: String,
}

/// The state that matters only to how things are shown.
struct View {
    pages: Pages,
    gallery: GalleryList,
    are_contents_folded: bool,
    are_choices_folded: bool,
    capture: Option<Capture>,
    dialogs: Dialogs,
    files: FileDialogs,
}

#[derive(Default)]
struct Pages {
    result: ResultPage,
    compare: ComparePage,
    explain: ExplainPage,
    memory: MemoryPage,
    code: CodePage,
    model: ModelPage,
    activations: ActivationsPage,
    speed: SpeedPage,
}

impl Window {
    pub fn new(ctx: &Context, launch: Launch) -> Self {
        theme::install(ctx);
        let waker = ctx.clone();
        let jobs = Jobs::new(move || waker.request_repaint());
        let mut workspace = Workspace::new(jobs, launch.host, launch.settings_folder);
        workspace.every = launch.every;
        workspace.ask(Request::Open(launch.paths, Box::new(launch.flags)));
        if let Some(path) = launch.truth {
            workspace.ask(Request::OpenTruth(path));
        }
        let view = View {
            pages: Pages::default(),
            gallery: GalleryList::default(),
            are_contents_folded: false,
            are_choices_folded: false,
            capture: None,
            dialogs: Dialogs::default(),
            files: FileDialogs::new(launch.has_desktop_dialogs),
        };
        Self { workspace, view, title: String::new() }
    }

    fn follow_theme_and_title(&mut self, ctx: &Context) {
        ctx.set_theme(match self.workspace.settings.theme {
            Theme::System => ThemePreference::System,
            Theme::Light => ThemePreference::Light,
            Theme::Dark => ThemePreference::Dark,
        });
        let model = self.workspace.model().map(|model| format!("{} – ", model.source.name()));
        let title = format!("{}enginescope", model.unwrap_or_default());
        if title != self.title {
            ctx.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

impl eframe::App for Window {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let ctx = ui.ctx().clone();
        if ctx.memory(|memory| memory.top_modal_layer().is_none()) {
            incoming::receive(&ctx, &self.workspace);
            Command::listen(&ctx);
        }
        self.workspace.update();
        self.view.draw(ui, &self.workspace);
        for command in Command::take_sent(&ctx) {
            if command.is_available(&self.workspace) {
                self.view.perform(&ctx, &self.workspace, command);
                ctx.request_repaint();
            }
        }
        // What was asked for in this frame starts now, and not in the next.
        self.workspace.update();
        // A whole drag is one step to undo.
        if !ctx.input(|input| input.pointer.any_down()) {
            self.workspace.choices.checkpoint();
        }
        if self.workspace.playback.is_some() {
            ctx.request_repaint();
        }
        self.follow_theme_and_title(&ctx);
        textures::end_frame(&ctx);
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        for error in self.workspace.finish() {
            eprintln!("error: {error}");
        }
    }
}

impl View {
    fn draw(&mut self, ui: &mut Ui, workspace: &Workspace) {
        top_bar::show(ui, workspace);
        if !workspace.is_empty() {
            status_bar::show(ui, workspace);
            if !self.are_contents_folded {
                side::contents(ui, workspace, &mut self.gallery);
            }
            let edited_pin = &mut self.pages.compare.edited_pin;
            edited_pin.take_if(|pin| {
                workspace.page != Page::Compare || *pin >= workspace.choices().pins.len()
            });
            self.are_choices_folded &= edited_pin.is_none();
            if page::has_the_choices(workspace.page) && !self.are_choices_folded {
                side::choices(ui, workspace, &mut self.files, edited_pin);
            }
        }
        let frame = Frame::new().fill(palette(ui).backdrop).inner_margin(GAP);
        let page = ui.available_rect_before_wrap();
        CentralPanel::no_frame().frame(frame).show(ui, |ui| {
            banners::show(ui, workspace);
            page::sections(ui, workspace);
            self.pages.show(ui, workspace);
        });
        self.follow_capture(ui.ctx(), workspace, page);
        self.dialogs.ui(ui.ctx(), workspace);
        self.files.ui(ui.ctx(), workspace);
        incoming::invite_drop(ui);
    }

    fn follow_capture(&mut self, ctx: &Context, workspace: &Workspace, page: Rect) {
        let Some(capture) = &mut self.capture else { return };
        let Some(picture) = capture.follow(ctx, workspace, page) else { return };
        match (picture, capture.destination) {
            (Ok(picture), Destination::Clipboard) => {
                ctx.copy_image(textures::colour_image(&picture));
                workspace.ask(Request::Announce("Copied the view.".into()));
            }
            (Ok(picture), Destination::File) => {
                let stem = workspace.gallery.selected().map_or("view".into(), PictureSource::stem);
                let save = PendingSave::picture(format!("{stem}.{}.png", workspace.page), picture);
                self.files.ask(workspace, Purpose::Save(save));
            }
            (Ok(picture), Destination::Report) => {
                match workspace.model.as_ref().map(|open| workspace.pending_handout(open, picture))
                {
                    Some(Ok(save)) => self.files.ask(workspace, Purpose::Save(save)),
                    Some(Err(error)) => workspace.ask(Request::Report(error)),
                    None => {}
                }
            }
            (Err(error), _) => workspace.ask(Request::Report(error)),
        }
        self.capture = None;
    }

    fn perform(&mut self, ctx: &Context, workspace: &Workspace, command: Command) {
        let turn_to = |page| workspace.ask(Request::TurnTo(page));
        match command {
            Command::Open => self.files.ask(workspace, Purpose::Model),
            Command::Reload => workspace.ask(Request::Reload),
            Command::CloseModel => workspace.ask(Request::CloseModel),
            Command::OpenOnnxFile => workspace.ask(Request::OpenOnnxFile),
            Command::AllowHostCode => workspace.ask(Request::AllowHostCode),
            Command::Build => self.dialogs.open = Some(Dialog::Build),
            Command::Runtimes => self.dialogs.open = Some(Dialog::Runtimes),
            Command::Connect => self.dialogs.open = Some(Dialog::Connect),
            Command::Disconnect => workspace.ask(MachineRequest::Disconnect),
            Command::Palette => self.dialogs.open = Some(Dialog::Palette),
            Command::Keys => self.dialogs.open = Some(Dialog::Keys),

            Command::ShowResult => turn_to(Page::Result),
            Command::ShowCompare => turn_to(Page::Compare),
            Command::ShowExplain => turn_to(Page::Explain),
            Command::ShowTensors => turn_to(Page::Tensors),
            Command::ShowCode => turn_to(Page::Code),
            Command::ShowModel => turn_to(Page::Layers),
            Command::ShowSpeed => turn_to(Page::Speed),
            Command::ShowActivations => turn_to(Page::Activations),
            Command::FindLayer => {
                turn_to(Page::Activations);
                workspace.ask(InsideRequest::FindLayer);
            }
            Command::RetryLayers => workspace.ask(InsideRequest::Run),
            Command::MendModel => {
                turn_to(Page::Activations);
                workspace.ask(InsideRequest::Mend);
            }
            Command::Measure => {
                turn_to(Page::Speed);
                workspace.ask(Request::Measure);
            }

            Command::FoldContents => self.are_contents_folded ^= true,
            Command::FoldChoices => {
                self.are_choices_folded ^= true;
                self.pages.compare.edited_pin = None;
            }
            Command::ToggleSplit => self.toggle(workspace, Arrangement::Split),
            Command::ToggleGrid => self.toggle(workspace, Arrangement::Grid),
            Command::StartLesson => workspace.ask(Request::StartLesson),

            Command::VaryEachChoice => {
                turn_to(Page::Compare);
                self.pages.compare.vary_each_choice(workspace);
            }
            Command::Pin => workspace.choose(Choices::pin_current),
            Command::FindRecipe => {
                turn_to(Page::Compare);
                workspace.ask(CompareRequest::FindRecipe);
            }
            Command::ShowCandidates => {
                turn_to(Page::Compare);
                workspace.ask(CompareRequest::ShowRanking);
            }
            Command::CompareAgainst => self.files.ask(workspace, Purpose::OtherModel),
            Command::OpenTruthFile => self.files.ask(workspace, Purpose::TruthFile),
            Command::OpenTruthFolder => self.files.ask(workspace, Purpose::TruthFolder),
            Command::CloseTruth => workspace.ask(Request::UseTruth(Box::default())),
            Command::ShowScores => {
                turn_to(Page::Compare);
                self.pages.compare.scope = Scope::Scores;
            }
            Command::DrawRegion => {
                turn_to(Page::Result);
                self.pages.result.is_drawing_region ^= true;
            }
            Command::Play => workspace.ask(Request::Play(workspace.playback.is_none())),
            Command::SaveReport => self.capture = Some(Capture::new(Destination::Report)),
            Command::ClearVariants => {
                workspace.ask(CompareRequest::CloseOther);
                workspace.choose(|choices| {
                    choices.pins.clear();
                    choices.reference = None;
                });
            }

            Command::OpenTensor => self.files.ask(workspace, Purpose::Tensor),
            Command::Record => self.dialogs.open = Some(Dialog::Record),
            Command::StopRecording => workspace.ask(RecordingRequest::Stop),
            Command::CloseRecording => workspace.ask(RecordingRequest::Close),
            Command::FindTensorPicture => workspace.ask(Request::FindTensorPicture),
            Command::CloseTensor => workspace.ask(Request::CloseTensor),
            Command::ShowTensor => {
                turn_to(Page::Result);
                workspace.ask(Request::ShowTensor(true));
            }
            Command::AdoptExplained => {
                if let Some(edits) = workspace.explained_choices() {
                    workspace.choose(move |choices| choices.recipe = choices.recipe.with(&edits));
                }
            }
            Command::ShowReshaped => {
                turn_to(Page::Tensors);
                if let Some(result) = workspace.pipeline.result() {
                    self.pages.memory.show_reshaped(&result.outcome.output().name);
                }
            }

            Command::AddPictures => self.files.ask(workspace, Purpose::Pictures),
            Command::AddFolder => self.files.ask(workspace, Purpose::PictureFolder),
            Command::AddSamplePhotos => {
                let photos = Sample::Image.pictures().map(PictureSource::Sample);
                workspace.ask(GalleryRequest::Add(photos.collect()));
            }
            Command::NextPicture => workspace.ask(Request::Step(1)),
            Command::PreviousPicture => workspace.ask(Request::Step(-1)),
            Command::RemovePicture => workspace.ask(GalleryRequest::RemoveSelected),
            Command::RemoveAllPictures => workspace.ask(GalleryRequest::RemoveAll),
            Command::RunAll => workspace.ask(Request::RunAll),
            Command::Retry => workspace.ask(Request::Retry),
            Command::Cancel => workspace.ask(Request::Cancel),

            Command::OpenAnchors => self.files.ask(workspace, Purpose::Anchors),
            Command::OpenLabels => self.files.ask(workspace, Purpose::Labels),
            Command::OpenRecipe => self.files.ask(workspace, Purpose::Recipe),
            Command::ResetRecipe => workspace.choose(|choices| {
                choices.recipe = RecipeEdits::default();
                choices.profile = None;
                choices.batch = None;
            }),
            Command::ResetDecoding => {
                workspace.choose(|choices| choices.decoding = DecodingEdits::default())
            }
            Command::Undo => workspace.ask(Request::Undo),
            Command::Redo => workspace.ask(Request::Redo),

            Command::SaveCode => self.save(workspace, Some(SaveKind::Code(self.pages.code.target))),
            Command::SaveSession
            | Command::SaveView
            | Command::SaveBarePicture
            | Command::SaveOutput
            | Command::SaveInput
            | Command::SaveRecording
            | Command::SaveRecipe
            | Command::SaveSheet
            | Command::SaveMended
            | Command::SaveCsv
            | Command::SaveJson => self.save(workspace, command.save_kind()),
            Command::SaveScreen => self.capture = Some(Capture::new(Destination::File)),
            Command::CopyScreen => self.capture = Some(Capture::new(Destination::Clipboard)),
            Command::SaveAll => self.files.ask(workspace, Purpose::SaveAll),
            Command::CopyText => {
                if let Some(Ok(drawing)) =
                    workspace.current_prediction().map(|result| &result.drawing)
                {
                    ctx.copy_text(drawing.table.to_tabbed());
                    workspace.ask(Request::Announce("Copied the result as text.".into()));
                }
            }
            Command::CopyPicture => {
                let ctx = ctx.clone();
                workspace.ask(Request::CopyView(Box::new(move |view| {
                    ctx.copy_image(textures::colour_image(&view))
                })));
            }

            Command::PanLeft => self.pages.steer(|camera| camera.pan(Vec2::LEFT)),
            Command::PanRight => self.pages.steer(|camera| camera.pan(Vec2::RIGHT)),
            Command::PanUp => self.pages.steer(|camera| camera.pan(Vec2::UP)),
            Command::PanDown => self.pages.steer(|camera| camera.pan(Vec2::DOWN)),
            Command::ZoomIn => self.pages.steer(|camera| camera.zoom_by(ZOOM_STEP)),
            Command::ZoomOut => self.pages.steer(|camera| camera.zoom_by(1.0 / ZOOM_STEP)),
            Command::ZoomToFit => self.pages.steer(|camera| *camera = Camera::default()),
            Command::ZoomToActualSize => self.pages.steer(Camera::zoom_to_actual_size),
            Command::SwitchTheme => {
                let theme =
                    if ctx.theme() == egui::Theme::Dark { Theme::Light } else { Theme::Dark };
                workspace
                    .ask(Request::ChangeSettings(Box::new(move |settings| settings.theme = theme)));
            }
            Command::Quit => self.dialogs.quit(),
        }
    }

    fn toggle(&mut self, workspace: &Workspace, wanted: Arrangement) {
        let arrangement = &mut self.pages.result.arrangement;
        let is_on_show = workspace.page == Page::Result && *arrangement == wanted;
        *arrangement = if is_on_show { Arrangement::Single } else { wanted };
        workspace.ask(Request::TurnTo(Page::Result));
    }

    fn save(&mut self, workspace: &Workspace, kind: Option<SaveKind>) {
        if let Some(save) = kind.and_then(|kind| workspace.pending_save(kind)) {
            self.files.ask(workspace, Purpose::Save(save));
        }
    }
}

impl Pages {
    fn show(&mut self, ui: &mut Ui, workspace: &Workspace) {
        let page = workspace.page;
        let lacks_a_picture = page::needs_a_picture(page) && workspace.gallery.selected().is_none();
        match (page, &workspace.model) {
            _ if workspace.is_empty() => welcome::show(ui, workspace),
            (Page::Result, _) => self.result.ui(ui, workspace),
            (Page::Explain, _) => self.explain.ui(ui, workspace),
            (_, None) => page::invite_model(ui),
            _ if lacks_a_picture => page::invite_pictures(ui),
            (Page::Compare, Some(open)) => self.compare.ui(ui, workspace, open),
            (Page::Tensors, Some(open)) => self.memory.ui(ui, workspace, open),
            (Page::Code, Some(open)) => self.code.ui(ui, workspace, open),
            (Page::Layers, Some(open)) => self.model.ui(ui, open),
            (Page::Activations, Some(open)) => self.activations.ui(ui, workspace, open),
            (Page::Speed, Some(open)) => self.speed.ui(ui, workspace, open),
        }
    }

    /// Moves every page's camera.
    fn steer(&mut self, change: impl Fn(&mut Camera)) {
        change(&mut self.result.camera);
        change(&mut self.result.unlinked_camera);
        change(&mut self.compare.camera);
        change(&mut self.explain.camera);
        change(&mut self.memory.camera);
        change(&mut self.activations.viewer.camera);
    }
}
