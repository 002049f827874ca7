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
use crate::app::{Jobs, Keepsake, Session};
use crate::preprocess::{PictureSource, RecipeEdits};
use crate::samples::Sample;
use crate::session::Theme;
use crate::tensor::Saved;
use crate::util::Shared;

const ZOOM_STEP: f32 = 1.5;

pub struct App {
    session: Session,
    page: Page,
    gallery: GalleryList,
    result: ResultPage,
    compare: ComparePage,
    explain: ExplainPage,
    memory: MemoryPage,
    code: CodePage,
    model_page: ModelPage,
    speed: SpeedPage,
    /// To turn to a tensor when it arrives.
    last_tensor: Option<Shared<Saved>>,
    dialogs: Dialogs,
    files: FileDialogs,
    title: String,
}

impl App {
    pub fn new(ctx: &Context, launch: Launch) -> Self {
        theme::install(ctx);
        let waker = ctx.clone();
        let jobs = Jobs::new(move || waker.request_repaint());
        let mut session = Session::new(jobs, launch.host, launch.settings_folder);
        session.choices = launch.choices;
        session.open(launch.paths);
        let files = FileDialogs::new(launch.has_desktop_dialogs);
        Self {
            session,
            page: Page::default(),
            gallery: GalleryList::default(),
            compare: ComparePage::default(),
            explain: ExplainPage::default(),
            memory: MemoryPage::default(),
            code: CodePage::default(),
            model_page: ModelPage::default(),
            speed: SpeedPage::default(),
            last_tensor: None,
            dialogs: Dialogs::default(),
            result: ResultPage::default(),
            files,
            title: String::new(),
        }
    }

    fn draw(&mut self, ui: &mut Ui) {
        let session = &mut self.session;
        let (is_empty, model) = (session.is_empty(), session.shared_model());
        let tensor = session.theirs.as_ref().map(|theirs| theirs.saved.clone());
        if is_empty {
            self.page = Page::Result;
        } else if tensor.is_some() && tensor != self.last_tensor {
            self.page =
                if session.tensor_on_show().is_some() { Page::Result } else { Page::Explain };
        }
        self.last_tensor = tensor;
        top_bar::show(ui, session, &mut self.page);
        if !is_empty {
            status_bar::show(ui, session);
            side::contents(ui, session, &mut self.gallery);
            self.compare
                .edited_pin
                .take_if(|pin| self.page != Page::Compare || *pin >= session.choices.pins.len());
            if self.page.has_the_choices() {
                side::choices(ui, session, &mut self.files, &mut self.compare.edited_pin);
            }
        }
        CentralPanel::no_frame()
            .frame(Frame::new().fill(palette(ui).backdrop).inner_margin(GAP))
            .show(ui, |ui| {
                banners::show(ui, session);
                match (self.page, &model) {
                    _ if is_empty => welcome::show(ui, session),
                    (Page::Result, _) => self.result.ui(ui, session),
                    (Page::Explain, _) => self.explain.ui(ui, session),
                    (_, None) => page::invite_model(ui),
                    (page, _) if page.needs_a_picture() && session.gallery.selected().is_none() => {
                        page::invite_pictures(ui)
                    }
                    (Page::Compare, Some(_)) => self.compare.ui(ui, session),
                    (Page::Tensors, Some(model)) => self.memory.ui(ui, session, model),
                    (Page::Code, Some(_)) => self.code.ui(ui, session),
                    (Page::Model, Some(model)) => self.model_page.ui(ui, session, model),
                    (Page::Speed, Some(_)) => self.speed.ui(ui, session),
                }
            });
        self.dialogs.ui(ui.ctx(), session);
        self.files.ui(ui.ctx(), session);
        incoming::invite_drop(ui);
    }

    fn perform(&mut self, ctx: &Context, command: Command) {
        let session = &mut self.session;
        match command {
            Command::Open => self.files.ask(session, Purpose::Model),
            Command::Reload => session.reload(),
            Command::CloseModel => session.close_model(),
            Command::OpenOnnxTwin => session.open_onnx_twin(),
            Command::AllowHostCode => session.trust_loading_model(),
            Command::Build => self.dialogs.open = Some(Dialog::Build),
            Command::Runtimes => self.dialogs.open = Some(Dialog::Runtimes),
            Command::Connect => self.dialogs.open = Some(Dialog::Connect),
            Command::Disconnect => session.disconnect(),
            Command::ShowResult => self.page = Page::Result,
            Command::ShowCompare => self.page = Page::Compare,
            Command::Pin => session.pin(session.choices.recipe.clone()),
            Command::FindRecipe => {
                self.page = Page::Compare;
                session.find_recipe();
            }
            Command::CompareAgainst => self.files.ask(session, Purpose::OtherModel),
            Command::OpenTrueMasks => self.files.ask(session, Purpose::TrueMasks),
            Command::ClearVariants => {
                (session.choices.pins, session.choices.reference, session.comparing.against) =
                    (Vec::new(), None, None)
            }
            Command::ShowExplain => self.page = Page::Explain,
            Command::ShowTensors => self.page = Page::Tensors,
            Command::ShowCode => self.page = Page::Code,
            Command::ShowModel => self.page = Page::Model,
            Command::ShowSpeed => self.page = Page::Speed,
            Command::Measure => {
                self.page = Page::Speed;
                session.start_timing();
            }
            Command::Palette => self.dialogs.open = Some(Dialog::Palette),
            Command::Keys => self.dialogs.open = Some(Dialog::Keys),
            Command::OpenTensor => self.files.ask(session, Purpose::Tensor),
            Command::AdoptExplained => {
                session.choices.recipe =
                    session.choices.recipe.with(&session.their_choices().unwrap_or_default())
            }
            Command::ShowReshaped => {
                session
                    .pipeline
                    .shown()
                    .inspect(|shown| self.memory.show_reshaped(&shown.outcome.output().name));
                self.page = Page::Tensors;
            }
            Command::ResetDecoding => session.choices.decoding = Default::default(),
            Command::CloseTensor => session.theirs = None,
            Command::ShowTensor => {
                session.theirs.iter_mut().for_each(|theirs| theirs.is_on_show = true);
                self.page = Page::Result;
            }
            Command::SaveCode => {
                if let Some(offer) = session.offer(Keepsake::Code(self.code.target)) {
                    self.files.ask(session, Purpose::Save(offer));
                }
            }
            Command::AddPictures => self.files.ask(session, Purpose::Pictures),
            Command::AddFolder => self.files.ask(session, Purpose::PictureFolder),
            Command::AddSamplePhotos => {
                session.gallery.add(Sample::Image.pictures().map(PictureSource::Sample).collect())
            }
            Command::NextPicture => session.gallery.step(1),
            Command::PreviousPicture => session.gallery.step(-1),
            Command::RemovePicture => {
                let selected = session.gallery.selected().cloned();
                session.gallery.retain(|picture| Some(picture) != selected.as_ref());
            }
            Command::RemoveAllPictures => session.gallery.retain(|_| false),
            Command::RunAll => session.run_all(),
            Command::Retry => session.retry(),
            Command::Cancel => session.cancel(),
            Command::OpenLabels => self.files.ask(session, Purpose::Labels),
            Command::OpenRecipe => self.files.ask(session, Purpose::Recipe),
            Command::ResetRecipe => session.choices.recipe = RecipeEdits::default(),
            Command::Undo => session.history.undo(&mut session.choices),
            Command::Redo => session.history.redo(&mut session.choices),
            Command::SaveSession
            | Command::SaveView
            | Command::SaveMask
            | Command::SaveOutput
            | Command::SaveInput
            | Command::SaveRecipe
            | Command::SaveSheet
            | Command::SaveCsv
            | Command::SaveJson => {
                if let Some(offer) = command.keepsake().and_then(|keepsake| session.offer(keepsake))
                {
                    self.files.ask(session, Purpose::Save(offer));
                }
            }
            Command::SaveAll => self.files.ask(session, Purpose::SaveAll),
            Command::CopyText => {
                session
                    .pipeline
                    .shown()
                    .and_then(|shown| shown.outcome.to_table().ok())
                    .into_iter()
                    .for_each(|table| ctx.copy_text(table));
                session.announce("Copied the result as text.".into());
            }
            Command::CopyPicture => {
                let ctx = ctx.clone();
                session.copy_view(move |view| ctx.copy_image(textures::colour_image(&view)));
            }
            Command::PanLeft => self.cameras().for_each(|camera| camera.pan(Vec2::LEFT)),
            Command::PanRight => self.cameras().for_each(|camera| camera.pan(Vec2::RIGHT)),
            Command::PanUp => self.cameras().for_each(|camera| camera.pan(Vec2::UP)),
            Command::PanDown => self.cameras().for_each(|camera| camera.pan(Vec2::DOWN)),
            Command::ZoomIn => self.cameras().for_each(|camera| camera.zoom_by(ZOOM_STEP)),
            Command::ZoomOut => self.cameras().for_each(|camera| camera.zoom_by(1.0 / ZOOM_STEP)),
            Command::ZoomToFit => self.cameras().for_each(|camera| *camera = Camera::default()),
            Command::SwitchTheme => {
                let theme =
                    if ctx.theme() == egui::Theme::Dark { Theme::Light } else { Theme::Dark };
                session.change_settings(move |settings| settings.theme = theme);
            }
            Command::Quit => ctx.send_viewport_cmd(ViewportCommand::Close),
        }
    }

    fn cameras(&mut self) -> impl Iterator<Item = &mut Camera> {
        let Self { result, compare, explain, memory, .. } = self;
        [
            &mut result.camera,
            &mut result.tensor_camera,
            &mut compare.camera,
            &mut explain.camera,
            &mut memory.camera,
        ]
        .into_iter()
    }

    fn dress_window(&mut self, ctx: &Context) {
        ctx.set_theme(match self.session.settings().theme {
            Theme::System => ThemePreference::System,
            Theme::Light => ThemePreference::Light,
            Theme::Dark => ThemePreference::Dark,
        });
        let model = self.session.model().map(|model| format!("{} – ", model.source.name()));
        let title = format!("{}enginescope", model.unwrap_or_default());
        if title != self.title {
            ctx.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let ctx = ui.ctx().clone();
        if ctx.memory(|memory| memory.top_modal_layer().is_none()) {
            incoming::receive(&ctx, &mut self.session);
            Command::listen(&ctx);
        }
        self.session.update();
        self.draw(ui);
        for command in Command::take_sent(&ctx) {
            if command.is_available(&self.session) {
                self.perform(&ctx, command);
                ctx.request_repaint();
            }
        }
        // A whole drag is one step to undo.
        if !ctx.input(|input| input.pointer.any_down()) {
            self.session.history.checkpoint(&self.session.choices);
        }
        // Again, so that what was changed in this frame starts now and not in the next.
        self.session.update();
        self.dress_window(&ctx);
        textures::end_frame(&ctx);
    }
}

impl Drop for App {
    fn drop(&mut self) {
        if let Err(error) = self.session.finish() {
            eprintln!("error: {error}");
        }
    }
}
