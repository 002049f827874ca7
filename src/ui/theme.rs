//! Every colour, font and measure of the window. The colours of data are in `postprocess::colours`.

use egui::style::{HandleShape, WidgetVisuals};
use egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, FontTweak,
    Margin, RichText, Shadow, Stroke, Style, TextStyle, Ui, vec2,
};

use crate::util::fonts;

/// Spacing keeps to multiples of this, and its half.
pub const GAP: f32 = 8.0;
/// The height of a control.
pub const ROW: f32 = 24.0;
pub const RADIUS: u8 = 6;
pub const PANEL_MARGIN: Margin = Margin::same(12);
/// A result fades to this while a newer one is on its way.
pub const OUTDATED_OPACITY: f32 = 0.4;

const BODY_SIZE: f32 = 13.0;
const SMALL_SIZE: f32 = 11.5;

pub struct Palette {
    /// The colour behind the panes.
    pub backdrop: Color32,
    pub panel: Color32,
    pub popup: Color32,
    pub control: Color32,
    pub hovered: Color32,
    /// The chosen part of a segmented button.
    pub chosen: Color32,
    pub line: Color32,
    pub strong: Color32,
    pub text: Color32,
    pub weak: Color32,
    pub accent: Color32,
    pub on_accent: Color32,
    pub good: Color32,
    pub warning: Color32,
    pub error: Color32,
    /// The colours of a histogram's channels.
    pub red_green_blue: [Color32; 3],
}

const fn hex(rgb: u32) -> Color32 {
    let [_, red, green, blue] = rgb.to_be_bytes();
    Color32::from_rgb(red, green, blue)
}

/// One of the colours of data.
pub fn colour([red, green, blue]: [u8; 3]) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

const DARK: Palette = Palette {
    backdrop: hex(0x11_1214),
    panel: hex(0x1b_1c1f),
    popup: hex(0x24_262a),
    control: hex(0x2a_2c31),
    hovered: hex(0x35_383e),
    chosen: hex(0x4a_4e57),
    line: hex(0x2c_2e33),
    strong: hex(0xf0_f1f3),
    text: hex(0xc5_c8ce),
    weak: hex(0x8e_939c),
    accent: hex(0x6b_a3ff),
    on_accent: hex(0x0a_1426),
    good: hex(0x5c_c48f),
    warning: hex(0xf0_b44c),
    error: hex(0xff_8078),
    red_green_blue: [hex(0xff_6b63), hex(0x52_cc7a), hex(0x62_9dff)],
};

const LIGHT: Palette = Palette {
    backdrop: hex(0xe9_ebee),
    panel: hex(0xfb_fbfc),
    popup: hex(0xff_ffff),
    control: hex(0xe4_e7ec),
    hovered: hex(0xd7_dbe2),
    chosen: hex(0xff_ffff),
    line: hex(0xdc_dfe4),
    strong: hex(0x15_171b),
    text: hex(0x39_3d44),
    weak: hex(0x66_6c76),
    accent: hex(0x21_60d6),
    on_accent: hex(0xff_ffff),
    good: hex(0x1a_7f4e),
    warning: hex(0x9a_6000),
    error: hex(0xc4_2f2a),
    red_green_blue: [hex(0xdc_3a32), hex(0x1c_9a4b), hex(0x2a_6cf0)],
};

/// Marks drawn over pictures, which look the same in either theme.
pub const OVER_PICTURE: Color32 = Color32::WHITE;
pub const UNDER_MARK: Color32 = Color32::from_black_alpha(170);

pub fn palette(ui: &Ui) -> &'static Palette {
    if ui.visuals().dark_mode { &DARK } else { &LIGHT }
}

/// A faint background in the colour of its message.
pub fn wash(ui: &Ui, colour: Color32) -> Color32 {
    palette(ui).panel.lerp_to_gamma(colour, 0.12)
}

pub fn body() -> FontId {
    FontId::proportional(BODY_SIZE)
}

pub fn small() -> FontId {
    FontId::proportional(SMALL_SIZE)
}

pub fn semibold(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("semibold".into()))
}

pub fn title(text: impl Into<String>) -> RichText {
    RichText::new(text).font(semibold(BODY_SIZE)).strong()
}

pub fn note(text: impl Into<String>) -> RichText {
    RichText::new(text).small().weak()
}

pub fn install(ctx: &Context) {
    ctx.set_fonts(font_definitions());
    ctx.style_mut_of(egui::Theme::Dark, |style| dress(style, &DARK));
    ctx.style_mut_of(egui::Theme::Light, |style| dress(style, &LIGHT));
}

fn font_definitions() -> FontDefinitions {
    let icons = FontData::from_static(include_bytes!("../../assets/fonts/Phosphor.ttf"))
        .tweak(FontTweak { scale: 1.15, y_offset_factor: 0.11, ..FontTweak::default() });
    let mut fonts = FontDefinitions::empty();
    fonts.font_data.extend([
        ("regular".into(), FontData::from_static(fonts::REGULAR).into()),
        ("semibold".into(), FontData::from_static(fonts::SEMIBOLD).into()),
        (
            "mono".into(),
            FontData::from_static(include_bytes!("../../assets/fonts/JetBrainsMono-Regular.ttf"))
                .into(),
        ),
        ("icons".into(), icons.into()),
    ]);
    for (family, face) in [
        (FontFamily::Proportional, "regular"),
        (FontFamily::Monospace, "mono"),
        (semibold(BODY_SIZE).family, "semibold"),
    ] {
        fonts.families.insert(family, vec![face.into(), "regular".into(), "icons".into()]);
    }
    fonts
}

fn dress(style: &mut Style, palette: &Palette) {
    style.text_styles.extend([
        (TextStyle::Small, small()),
        (TextStyle::Body, body()),
        (TextStyle::Button, body()),
        (TextStyle::Monospace, FontId::monospace(12.0)),
        (TextStyle::Heading, semibold(17.0)),
    ]);
    style.interaction.selectable_labels = false;
    style.interaction.tooltip_delay = 0.4;

    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(GAP, GAP / 2.0);
    spacing.button_padding = vec2(GAP, GAP / 2.0);
    spacing.interact_size = vec2(ROW, ROW);
    spacing.menu_margin = Margin::same(6);
    spacing.window_margin = Margin::same(20);
    spacing.slider_rail_height = 4.0;
    spacing.icon_width = 16.0;
    spacing.icon_spacing = GAP;
    spacing.tooltip_width = 360.0;
    spacing.combo_height = 320.0;

    let visuals = &mut style.visuals;
    let widget = |fill, text| WidgetVisuals {
        bg_fill: fill,
        weak_bg_fill: fill,
        bg_stroke: Stroke::NONE,
        corner_radius: RADIUS.into(),
        fg_stroke: Stroke::new(1.5, text),
        expansion: 0.0,
    };
    visuals.widgets.noninteractive = WidgetVisuals {
        bg_stroke: Stroke::new(1.0, palette.line),
        ..widget(palette.panel, palette.text)
    };
    visuals.widgets.inactive = widget(palette.control, palette.text);
    visuals.widgets.hovered = widget(palette.hovered, palette.strong);
    visuals.widgets.active = widget(palette.hovered, palette.strong);
    visuals.widgets.open = widget(palette.hovered, palette.strong);
    visuals.selection.bg_fill = palette.panel.lerp_to_gamma(palette.accent, 0.25);
    visuals.selection.stroke = Stroke::new(1.0, palette.strong);
    visuals.text_cursor.stroke.color = palette.accent;
    visuals.weak_text_color = Some(palette.weak);
    visuals.hyperlink_color = palette.accent;
    visuals.warn_fg_color = palette.warning;
    visuals.error_fg_color = palette.error;
    visuals.panel_fill = palette.panel;
    visuals.faint_bg_color = palette.panel.lerp_to_gamma(palette.control, 0.4);
    visuals.extreme_bg_color = palette.backdrop;
    visuals.text_edit_bg_color = Some(palette.control);
    visuals.window_fill = palette.popup;
    visuals.window_stroke = Stroke::new(1.0, palette.line);
    visuals.window_corner_radius = CornerRadius::same(2 * RADIUS);
    visuals.menu_corner_radius = CornerRadius::same(RADIUS + 2);
    visuals.popup_shadow =
        Shadow { offset: [0, 4], blur: 16, spread: 0, color: Color32::from_black_alpha(48) };
    visuals.window_shadow = visuals.popup_shadow;
    visuals.slider_trailing_fill = true;
    visuals.handle_shape = HandleShape::Circle;
}
