//! The strip under a video: play and step, and a scrubber that plots each frame's score.

use std::ops::Range;

use egui::{Align, Layout, Pos2, Rect, Sense, Shape, Stroke, Ui, WidgetInfo, pos2, vec2};

use crate::app::{BatchRun, GalleryRequest, Request, Workspace};
use crate::preprocess::video::Timeline;
use crate::ui::command::Command;
use crate::ui::icons;
use crate::ui::theme::{self, GAP, RADIUS, palette};
use crate::ui::widgets::{icon_button, line, within};
use crate::util::text;

pub const HEIGHT: f32 = 52.0;
const WORDS_WIDTH: f32 = 132.0;

/// `frames` are the video's positions in the gallery.
pub fn show(ui: &mut Ui, rect: Rect, workspace: &Workspace, frames: &Range<usize>) {
    ui.painter().rect_filled(rect, RADIUS + 2, palette(ui).panel);
    let mut row = within(ui, rect.shrink(GAP), Layout::left_to_right(Align::Center));
    row.spacing_mut().item_spacing.x = 0.0;
    Command::Play.icon_button(
        &mut row,
        if workspace.playback.is_some() { icons::PAUSE } else { icons::PLAY },
    );
    let position = workspace.gallery.position();
    for (icon, name, to) in [
        (icons::CARET_LEFT, "Previous frame", position.saturating_sub(1)),
        (icons::CARET_RIGHT, "Next frame", position + 1),
    ] {
        if icon_button(&mut row, icon, name).clicked() && frames.contains(&to) {
            workspace.ask(GalleryRequest::Select(to));
        }
    }
    let rest = row.available_rect_before_wrap();
    let (plot, words) = rest.split_left_right_at_x(rest.right() - WORDS_WIDTH);
    let run = workspace.batch_run();
    scrubber(ui, plot.shrink2(vec2(GAP, 0.0)), workspace, frames, run);
    place(&mut within(ui, words, Layout::top_down(Align::Min)), workspace, frames, run);
}

fn scrubber(
    ui: &mut Ui,
    rect: Rect,
    workspace: &Workspace,
    frames: &Range<usize>,
    run: Option<&BatchRun>,
) {
    let palette = palette(ui);
    let position = workspace.gallery.position();
    let last = (frames.len() - 1) as f32;
    let x_of =
        |position: usize| rect.left() + rect.width() * (position - frames.start) as f32 / last;
    let response = ui.interact(rect, ui.scope_id().with("scrubber"), Sense::CLICK | Sense::DRAG);
    response.widget_info(|| WidgetInfo::slider(true, (position - frames.start) as f64, "Frames"));
    if let Some(pointer) = response.interact_pointer_pos() {
        let along = ((pointer.x - rect.left()) / rect.width()).clamp(0.0, 1.0);
        workspace.ask(Request::Play(false));
        workspace.ask(GalleryRequest::Select(frames.start + (along * last).round() as usize));
    }
    response.on_hover_text(
        "The line is each frame's highest confidence, or its largest area. A mark is a frame whose \
         result has little in common with the one before.",
    );

    let painter = ui.painter_at(rect.expand(2.0));
    painter.rect_filled(rect, RADIUS, palette.backdrop);
    if let Some(run) = run {
        let digests = run.digests().lock();
        let known = || {
            frames
                .clone()
                .map_while(|position| Some((position, digests.get(position)?.as_ref().ok())))
        };
        let mut jumps = Vec::from_iter(
            known()
                .filter(|(_, digest)| digest.is_none_or(|own| own.is_jump))
                .map(|(position, _)| x_of(position).round()),
        );
        jumps.dedup();
        for x in jumps {
            painter.vline(x, rect.y_range(), Stroke::new(1.5, palette.warning));
        }
        let plot = rect.shrink2(vec2(0.0, 3.0));
        let point = |(position, score): (usize, f64)| {
            pos2(x_of(position), plot.bottom() - plot.height() * score.clamp(0.0, 1.0) as f32)
        };
        let points = Vec::from_iter(
            known().filter_map(|(position, digest)| Some((position, digest?.score?))).map(point),
        );
        painter.add(Shape::line(lowest_in_each_column(points), Stroke::new(1.5, palette.accent)));
    }
    painter.vline(x_of(position), rect.expand(2.0).y_range(), Stroke::new(2.0, palette.strong));
}

/// A long video has many frames to a point of the screen, and it is the dips that matter.
fn lowest_in_each_column(mut points: Vec<Pos2>) -> Vec<Pos2> {
    points.dedup_by(|next, kept| {
        let is_same_column = next.x.round() == kept.x.round();
        if is_same_column {
            kept.y = kept.y.max(next.y);
        }
        is_same_column
    });
    points
}

fn place(ui: &mut Ui, workspace: &Workspace, frames: &Range<usize>, run: Option<&BatchRun>) {
    ui.spacing_mut().item_spacing.y = 2.0;
    ui.spacing_mut().interact_size.y = 0.0;
    ui.spacing_mut().button_padding = egui::Vec2::ZERO;
    // While it plays, the selected frame is one whose result has not arrived.
    let shown = workspace
        .pipeline
        .result()
        .filter(|_| workspace.playback.is_some())
        .map(|result| &result.input.picture.source);
    if let Some(frame) = shown.or(workspace.gallery.selected()).and_then(|picture| picture.frame())
    {
        let time = Timeline::known(&frame.path)
            .map(|own| format!(" · {:.2} s", own.time_of(frame.number) - own.time_of(0)));
        line(
            ui,
            theme::note(format!(
                "Frame {}{}",
                text::grouped(frame.number),
                time.unwrap_or_default()
            ))
            .strong(),
        );
    }
    match run {
        Some(run) if run.progress()[0] >= frames.end => {
            let digests = run.digests().lock();
            let jumps =
                digests[frames.clone()].iter().flatten().filter(|digest| digest.is_jump).count();
            line(ui, theme::note(text::counted(jumps, "jump")));
        }
        Some(run) if run.ending().is_none() => _ = line(ui, theme::note("Running all frames…")),
        _ if Command::RunAll.is_available(workspace) => {
            let button =
                egui::Button::new(theme::note("Plot all frames").color(palette(ui).accent))
                    .frame(false);
            Command::RunAll.send_if_clicked(&ui.add(button));
        }
        _ => {}
    }
}
