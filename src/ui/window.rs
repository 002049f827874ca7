//! One frame of the window, and what each command does.

use egui::{CentralPanel, Context, Frame, ThemePreference, Ui, Vec2, ViewportCommand};

use super::canvas::{Camera, textures};
use super::code::CodePage;
use super::command::Command;
use super::compare::ComparePage;
use super::dialogs::{Dialog, Dialogs};
use super::explain::ExplainPage;
use super::files::{FileDialogs, Purpose};
use super::memory::MemoryPage;
use super::model_page::ModelPage;
use super::page::{self, Page};
use super::result::ResultPage;
use super::side::{self, GalleryList};
use super::speed::SpeedPage;
use super::theme::{self, GAP, palette};
use super::{Launch, banners, incoming, status_bar, top_bar, welcome};
use crate::app::{
    CompareRequest, GalleryRequest, Jobs, MachineRequest, Request, SaveKind, Workspace,
};
use crate::postprocess::DecodingEdits;
use crate::preprocess::{PictureSource, RecipeEdits};
use crate::samples::Sample;
use crate::session::Theme;
use crate::tensor::Saved;
use crate::util::Shared;

const ZOOM_STEP: f32 = 1.5;

/// The one place that may update the workspace. Everything that it draws only reads that.
pub struct Window {
    workspace: Workspace,
    view: View,
    title: String,
}

/// The state that matters only to how things are shown.
struct View {
    page: Page,
    pages: Pages,
    gallery: GalleryList,
    /// The user's tensor as of the last frame, to turn to a new one when it arrives.
    last_tensor: Option<Shared<Saved>>,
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
    speed: SpeedPage,
}

impl Window {
    pub fn new(ctx: &Context, launch: Launch) -> Self {
        theme::install(ctx);
        let waker = ctx.clone();
        let jobs = Jobs::new(move || waker.request_repaint());
        let workspace = Workspace::new(jobs, launch.host, launch.settings_folder);
        workspace.ask(Request::Open(launch.paths, Box::new(launch.flags)));
        let view = View {
            page: Page::default(),
            pages: Pages::default(),
            gallery: GalleryList::default(),
            last_tensor: None,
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
        self.turn_page(workspace);
        top_bar::show(ui, workspace, &mut self.page);
        if !workspace.is_empty() {
            status_bar::show(ui, workspace);
            side::contents(ui, workspace, &mut self.gallery);
            let edited_pin = &mut self.pages.compare.edited_pin;
            edited_pin.take_if(|pin| {
                self.page != Page::Compare || *pin >= workspace.choices().pins.len()
            });
            if self.page.has_the_choices() {
                side::choices(ui, workspace, &mut self.files, edited_pin);
            }
        }
        let frame = Frame::new().fill(palette(ui).backdrop).inner_margin(GAP);
        CentralPanel::no_frame().frame(frame).show(ui, |ui| {
            banners::show(ui, workspace);
            self.pages.show(ui, self.page, workspace);
        });
        self.dialogs.ui(ui.ctx(), workspace);
        self.files.ui(ui.ctx(), workspace);
        incoming::invite_drop(ui);
    }

    /// Goes to the page that shows a tensor when one arrives, and to the first when all is closed.
    fn turn_page(&mut self, workspace: &Workspace) {
        let tensor = workspace.user_tensor.as_ref().map(|tensor| tensor.saved.clone());
        if workspace.is_empty() {
            self.page = Page::Result;
        } else if tensor.is_some() && tensor != self.last_tensor {
            self.page =
                if workspace.tensor_on_show().is_some() { Page::Result } else { Page::Explain };
        }
        self.last_tensor = tensor;
    }

    fn perform(&mut self, ctx: &Context, workspace: &Workspace, command: Command) {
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

            Command::ShowResult => self.page = Page::Result,
            Command::ShowCompare => self.page = Page::Compare,
            Command::ShowExplain => self.page = Page::Explain,
            Command::ShowTensors => self.page = Page::Tensors,
            Command::ShowCode => self.page = Page::Code,
            Command::ShowModel => self.page = Page::Model,
            Command::ShowSpeed => self.page = Page::Speed,
            Command::Measure => {
                self.page = Page::Speed;
                workspace.ask(Request::Measure);
            }

            Command::Pin => workspace.choose(|choices| choices.pin(choices.recipe.clone())),
            Command::FindRecipe => {
                self.page = Page::Compare;
                workspace.ask(CompareRequest::FindRecipe);
            }
            Command::ShowCandidates => {
                self.page = Page::Compare;
                workspace.ask(CompareRequest::ShowRanking);
            }
            Command::CompareAgainst => self.files.ask(workspace, Purpose::OtherModel),
            Command::OpenTrueMasks => self.files.ask(workspace, Purpose::TrueMasks),
            Command::CloseTrueMasks => workspace.ask(CompareRequest::UseTruth(Default::default())),
            Command::ClearVariants => {
                workspace.ask(CompareRequest::CloseOther);
                workspace.choose(|choices| {
                    choices.pins.clear();
                    choices.reference = None;
                });
            }

            Command::OpenTensor => self.files.ask(workspace, Purpose::Tensor),
            Command::CloseTensor => workspace.ask(Request::CloseTensor),
            Command::ShowTensor => {
                self.page = Page::Result;
                workspace.ask(Request::ShowTensor(true));
            }
            Command::AdoptExplained => {
                if let Some(edits) = workspace.explained_choices() {
                    workspace.choose(move |choices| choices.recipe = choices.recipe.with(&edits));
                }
            }
            Command::ShowReshaped => {
                self.page = Page::Tensors;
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
            Command::NextPicture => workspace.ask(GalleryRequest::Step(1)),
            Command::PreviousPicture => workspace.ask(GalleryRequest::Step(-1)),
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
            | Command::SaveRecipe
            | Command::SaveSheet
            | Command::SaveCsv
            | Command::SaveJson => self.save(workspace, command.save_kind()),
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
            Command::SwitchTheme => {
                let theme =
                    if ctx.theme() == egui::Theme::Dark { Theme::Light } else { Theme::Dark };
                workspace
                    .ask(Request::ChangeSettings(Box::new(move |settings| settings.theme = theme)));
            }
            Command::Quit => self.dialogs.quit(),
        }
    }

    fn save(&mut self, workspace: &Workspace, kind: Option<SaveKind>) {
        if let Some(save) = kind.and_then(|kind| workspace.pending_save(kind)) {
            self.files.ask(workspace, Purpose::Save(save));
        }
    }
}

impl Pages {
    fn show(&mut self, ui: &mut Ui, page: Page, workspace: &Workspace) {
        let lacks_a_picture = page.needs_a_picture() && workspace.gallery.selected().is_none();
        match (page, &workspace.model) {
            _ if workspace.is_empty() => welcome::show(ui, workspace),
            (Page::Result, _) => self.result.ui(ui, workspace),
            (Page::Explain, _) => self.explain.ui(ui, workspace),
            (_, None) => page::invite_model(ui),
            _ if lacks_a_picture => page::invite_pictures(ui),
            (Page::Compare, Some(open)) => self.compare.ui(ui, workspace, open),
            (Page::Tensors, Some(open)) => self.memory.ui(ui, workspace, open),
            (Page::Code, Some(open)) => self.code.ui(ui, workspace, open),
            (Page::Model, Some(open)) => self.model.ui(ui, open),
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
    }
}
