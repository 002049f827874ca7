//! Each rule of `layout_faults` is shown a small window with its fault, so that none can go blind
//! unnoticed.

use egui::{
    Align2, Color32, DragValue, FontData, FontDefinitions, FontFamily, FontId, Grid, Label, Panel,
    Rect, Ui, pos2, vec2,
};
use egui_kittest::Harness;

use super::layout_faults::Screen;

fn faults_of(contents: impl Fn(&mut Ui)) -> String {
    let font = FontData::from_static(include_bytes!("../../../assets/fonts/Inter-Regular.otf"));
    let mut fonts = FontDefinitions::empty();
    fonts.font_data.insert("regular".into(), font.into());
    fonts.families.insert(FontFamily::Proportional, vec!["regular".into()]);
    let mut harness = Harness::builder()
        .with_size([400.0, 300.0])
        .with_context_setup(|ctx| ctx.set_fonts(fonts))
        .build_ui(|ui| contents(ui));
    harness.run_steps(3);
    Screen::of(&harness).faults().join("\n")
}

#[track_caller]
fn check(expected: &str, contents: impl Fn(&mut Ui)) {
    let faults = faults_of(contents);
    assert!(faults.contains(expected), "{expected:?} is not among the faults: {faults}");
}

fn narrow_column(ui: &mut Ui, width: f32, label: Label) {
    ui.allocate_ui(vec2(width, 100.0), |ui| ui.add(label));
}

fn paint_text(painter: &egui::Painter, left: f32, text: &str) {
    painter.text(pos2(left, 20.0), Align2::LEFT_TOP, text, FontId::default(), Color32::WHITE);
}

#[test]
fn number_fields_that_outgrow_their_panel_are_faults() {
    check("reaches outside", |ui| {
        Panel::right("side").exact_size(120.0).show(ui, |ui| {
            ui.horizontal(|ui| {
                for name in ["R", "G", "B"] {
                    ui.add(DragValue::new(&mut 0.003922).fixed_decimals(6)).accessible_name(name);
                }
            });
        });
    });
}

#[test]
fn a_control_that_leaves_its_card_is_a_fault() {
    check("outside its card", |ui| {
        let card = Rect::from_min_size(ui.cursor().min, vec2(100.0, 100.0));
        ui.painter().rect_filled(card, 0.0, Color32::GRAY);
        ui.add(egui::Button::new("Wide").min_size(vec2(140.0, 20.0)));
    });
}

#[test]
fn a_shape_that_is_elided_is_a_fault() {
    check("which cuts off", |ui| {
        Grid::new("profile").min_col_width(0.0).show(ui, |ui| {
            ui.label("min");
            ui.add(Label::new("1×3×224×224").truncate());
            ui.end_row();
        });
    });
}

#[test]
fn a_number_that_is_broken_or_clipped_is_a_fault() {
    check("cuts off 1234567890", |ui| narrow_column(ui, 40.0, Label::new("1234567890").wrap()));
    check("is clipped", |ui| {
        let clip = Rect::from_min_size(pos2(20.0, 0.0), vec2(30.0, 100.0));
        paint_text(&ui.painter_at(clip), 20.0, "1234567890");
    });
}

#[test]
fn text_over_other_text_or_over_an_edge_is_a_fault() {
    check("is printed over", |ui| {
        paint_text(ui.painter(), 20.0, "0.125 ms");
        paint_text(ui.painter(), 50.0, "0.250 ms");
    });
    check("crosses an edge", |ui| {
        let card = Rect::from_min_size(pos2(10.0, 10.0), vec2(40.0, 100.0));
        ui.painter().rect_filled(card, 0.0, Color32::GRAY);
        paint_text(ui.painter(), 20.0, "1234567890");
    });
}

#[test]
fn shortened_words_and_contents_that_scroll_are_no_faults() {
    let faults = faults_of(|ui| {
        narrow_column(ui, 120.0, Label::new("52.7% drilling platform, offshore").truncate());
        narrow_column(ui, 60.0, Label::new("resnet18_fp16.engine").truncate());
        narrow_column(ui, 60.0, Label::new("1 × 3 × 224 × 224").wrap());
        egui::ScrollArea::both().show(ui, |ui| {
            for _ in 0..40 {
                ui.add(Label::new("1234 ".repeat(40)).extend());
            }
        });
    });
    assert_eq!(faults, "");
}
