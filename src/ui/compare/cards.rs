//! The selected picture by each variant, with linked zoom, pan and pointer.

use egui::{Align, Key, Layout, Popup, Rect, RichText, Ui, vec2};

use crate::app::{Card, Compared, Difference, Session};
use crate::postprocess::Content;
use crate::preprocess::Size;
use crate::ui::canvas::{Camera, Canvas, Surface, Wipe};
use crate::ui::result::{brief, readout};
use crate::ui::theme::{self, GAP, RADIUS, ROW, palette};
use crate::ui::widgets::{
    failure, icon_button, line, menu_entry, menu_of, placeholder, segmented, spinner, within,
};
use crate::ui::{icons, is_noticeable};
use crate::util::choice::choice;
use crate::util::text;

const HEADER: f32 = 36.0;
const FOOTER: f32 = 44.0;
/// In a narrower header, only the name's colour marks the reference and the recipe in force.
const ROOM_FOR_ROLES: f32 = 180.0;

choice! {
    Layer {
        /// What the model made of it
        Result = ("result", "Result"),
        /// The picture as the model sees it
        Input = ("input", "Input"),
        /// Where the output differs from the reference's
        OutputDifference = ("output-difference", "Output difference"),
        /// Where the input differs from the reference's
        InputDifference = ("input-difference", "Input difference"),
    }
}

#[derive(Default)]
pub struct Cards {
    layer: Layer,
    /// The variant to wipe against the reference, instead of showing all.
    wiped: Option<usize>,
    wipe: Wipe,
}

impl Cards {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        session: &mut Session,
        camera: &mut Camera,
        edited_pin: &mut Option<usize>,
    ) {
        let picture = &session.comparing.picture;
        if let Some(Err(error)) = picture.current() {
            return failure(ui, error, |_| {});
        }
        let (is_outdated, is_current) =
            (is_noticeable(ui, picture.waited()), picture.current().is_some());
        let Some(compared) = picture.latest().cloned() else {
            return placeholder(ui, "", None, spinner);
        };
        self.wiped.take_if(|wiped| *wiped >= compared.cards.len());
        self.controls(ui, &compared);
        ui.multiply_opacity(if is_outdated { 0.4 } else { 1.0 });
        let space = ui.available_rect_before_wrap();
        if let Some(position) = self.wiped {
            return self.wipe(ui, space, &compared, position, camera);
        }
        let is_flipped = !ui.ctx().text_edit_focused() && ui.input(|input| input.key_down(Key::R));
        for (position, rect) in cells(space, compared.cards.len()).enumerate() {
            let [mut header, mut body, mut footer] = frame(ui, rect, position);
            // Its buttons name pins by number, which holds only for the present lineup.
            if is_current {
                actions(&mut header, session, &compared, position, edited_pin);
            }
            title(&mut header, &compared, position);
            let shown = if is_flipped { 0 } else { position };
            match &compared.cards[shown] {
                Ok(card) => {
                    let canvas = self.canvas(&mut body, &compared, shown, camera);
                    canvas.iter().for_each(|canvas| self.paint(&body, canvas, &compared, card));
                    self.footer(&mut footer, card, canvas.and_then(|canvas| canvas.pointed));
                }
                Err(error) => failure(&mut body, error, |_| {}),
            }
        }
    }

    fn controls(&mut self, ui: &mut Ui, compared: &Compared) {
        let name_of = |wiped: Option<usize>| {
            wiped.map_or("Side by side".into(), |at| {
                format!("Wipe: {}", compared.lineup.variants[at].name)
            })
        };
        ui.horizontal(|ui| {
            let sized = |ui: &mut Ui, width, contents: &mut dyn FnMut(&mut Ui)| {
                ui.allocate_ui_with_layout(
                    vec2(width, ROW),
                    Layout::left_to_right(Align::Center),
                    contents,
                );
            };
            sized(ui, (ui.available_width() - 140.0).min(360.0), &mut |ui| {
                segmented(ui, "Layer", &mut self.layer)
            });
            sized(ui, ui.available_width().min(180.0), &mut |ui| {
                menu_of(ui, "Arrangement", &name_of(self.wiped), |ui| {
                    for wiped in [None].into_iter().chain((1..compared.cards.len()).map(Some)) {
                        menu_entry(ui, &mut self.wiped, wiped, name_of(wiped));
                    }
                });
            });
            line(ui, theme::note("Hold R to flip"))
                .on_hover_text("While R is down, every card shows the reference");
        });
        ui.add_space(GAP / 2.0);
    }

    fn wipe(
        &mut self,
        ui: &mut Ui,
        rect: Rect,
        compared: &Compared,
        position: usize,
        camera: &mut Camera,
    ) {
        let [mut header, mut body, mut footer] = frame(ui, rect, position);
        title(&mut header, compared, position);
        let (Ok(reference), Ok(card)) = (&compared.cards[0], &compared.cards[position]) else {
            return;
        };
        if let Some(canvas) = self.canvas(&mut body, compared, position, camera) {
            let [left, right] = self.wipe.split(&body, &canvas);
            self.paint(&body, &left, compared, reference);
            self.paint(&body, &right, compared, card);
            self.wipe
                .draw(&canvas, [0, position].map(|at| compared.lineup.variants[at].name.as_str()));
        }
        self.footer(&mut footer, card, None);
    }

    /// `None` where the layer is no picture, and has been shown here in words.
    fn canvas(
        &self,
        ui: &mut Ui,
        compared: &Compared,
        position: usize,
        camera: &mut Camera,
    ) -> Option<Canvas> {
        let card = compared.cards[position].as_ref().ok()?;
        let placement = card.outcome.preprocessed.fitted.placement;
        let name = format!("Canvas of {}", compared.lineup.variants[position].name);
        let surface = match self.layer {
            Layer::Result => return brief::canvas(ui, &name, camera, card),
            Layer::Input => Surface::of_input(placement.input, placement),
            _ => {
                let Some(difference) = self.difference(card) else {
                    let why = if position == 0 {
                        "The others are set against this one."
                    } else {
                        "There is no map: it has no cells like the reference's."
                    };
                    placeholder(ui, "", None, |ui| _ = ui.weak(why));
                    return None;
                };
                Surface::of_input(
                    Size::new(difference.grid.width, difference.grid.height),
                    placement,
                )
            }
        };
        Some(Canvas::new(ui, &name, camera, surface))
    }

    fn difference<'a>(&self, card: &'a Card) -> Option<&'a Difference> {
        match self.layer {
            Layer::OutputDifference => card.output_difference.as_ref(),
            Layer::InputDifference => card.input_difference.as_ref(),
            Layer::Result | Layer::Input => None,
        }
    }

    fn paint(&self, ui: &Ui, canvas: &Canvas, compared: &Compared, card: &Card) {
        match self.layer {
            Layer::Input => canvas.picture(ui, &card.seen),
            Layer::Result => brief::paint(ui, canvas, card, &compared.decoded.drawable),
            _ => self
                .difference(card)
                .into_iter()
                .for_each(|difference| canvas.layer(&difference.drawable, 1.0)),
        }
        canvas.annotate(|cell| self.values_at(card, cell));
    }

    fn values_at(&self, card: &Card, cell: [usize; 2]) -> Vec<String> {
        let (outcome, input) = (&card.outcome, &card.outcome.preprocessed.input);
        match (self.layer, outcome.content()) {
            (Layer::Input, _) if cell[0] < input.grid.width && cell[1] < input.grid.height => {
                readout::values_at(&input.tensor, input.grid, cell)
            }
            (Layer::Result, Ok(Content::Mask(mask))) => mask
                .cell_under(cell)
                .map(|cell| outcome.answer.labels.name(mask.class_at(cell).into()))
                .into_iter()
                .collect(),
            (Layer::Result, Ok(Content::Image(image)))
                if cell[0] < image.grid.width && cell[1] < image.grid.height =>
            {
                readout::values_at(&outcome.output().tensor, image.grid, cell)
            }
            _ => Vec::new(),
        }
    }

    fn footer(&self, ui: &mut Ui, card: &Card, pointed: Option<[usize; 2]>) {
        let values = pointed
            .map(|cell| self.values_at(card, cell).join("   "))
            .filter(|values| !values.is_empty());
        let largest = self.difference(card).map(|difference| {
            format!("Black is none, and the brightest {}", text::value(difference.largest.into()))
        });
        line(
            ui,
            RichText::new(
                values.or(largest).unwrap_or_else(|| card.outcome.summary().unwrap_or_default()),
            )
            .small()
            .strong(),
        );
        if let Some(comparison) = &card.comparison {
            let colour = if comparison.disagreement() > 0.1 {
                palette(ui).warning
            } else {
                palette(ui).weak
            };
            line(ui, theme::note(comparison.to_string()).color(colour));
        }
    }
}

/// The arrangement that makes cards of a photo's proportions largest. None is much taller than wide.
fn cells(space: Rect, count: usize) -> impl Iterator<Item = Rect> {
    let size_with = move |columns: usize| {
        (space.size() + vec2(GAP, GAP)) / vec2(columns as f32, count.div_ceil(columns) as f32)
    };
    let room = |columns: &usize| {
        (size_with(*columns).x / 4.0).min((size_with(*columns).y - HEADER - FOOTER) / 3.0) as i32
    };
    let columns = (1..=count).max_by_key(room).unwrap_or(1);
    let size = size_with(columns)
        .min(vec2(f32::INFINITY, size_with(columns).x + HEADER + FOOTER + 2.0 * ROW));
    (0..count).map(move |at| {
        let place = vec2((at % columns) as f32, (at / columns) as f32);
        Rect::from_min_size(space.min + place * size, size - vec2(GAP, GAP))
    })
}

/// A card's header, from right to left, its body and its footer.
fn frame(ui: &mut Ui, rect: Rect, position: usize) -> [Ui; 3] {
    ui.painter().rect_filled(rect, RADIUS + 2, palette(ui).panel);
    let (header, rest) =
        rect.shrink2(vec2(1.5 * GAP, 0.0)).split_top_bottom_at_y(rect.top() + HEADER);
    let (body, footer) = rest.split_top_bottom_at_y(rest.bottom() - FOOTER);
    let body = ui.new_child(egui::UiBuilder::new().id_salt(position).max_rect(body));
    [
        within(ui, header, Layout::right_to_left(Align::Center)),
        body,
        within(ui, footer.with_min_y(footer.top() + 6.0), Layout::top_down(Align::Min)),
    ]
}

fn title(ui: &mut Ui, compared: &Compared, position: usize) {
    let roles = [(position == 0, "reference"), (position == compared.lineup.current, "in force")];
    let roles = roles.into_iter().filter_map(|(has_it, role)| has_it.then_some(role));
    let roles = text::joined(roles, " · ");
    let mut name = theme::title(&compared.lineup.variants[position].name);
    if ui.available_width() > ROOM_FOR_ROLES {
        ui.label(theme::note(&roles).color(palette(ui).accent));
    } else if !roles.is_empty() {
        name = name.color(palette(ui).accent);
    }
    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
        let name = line(ui, name);
        if !roles.is_empty() {
            name.on_hover_text(roles);
        }
    });
}

fn actions(
    ui: &mut Ui,
    session: &mut Session,
    compared: &Compared,
    position: usize,
    edited_pin: &mut Option<usize>,
) {
    let (lineup, variant) = (&compared.lineup, &compared.lineup.variants[position]);
    let pin = lineup.pins[position].filter(|&pin| pin < session.choices.pins.len());
    ui.spacing_mut().item_spacing.x = GAP / 2.0;
    if variant.twin_of.is_some() {
        session
            .comparing
            .against
            .take_if(|_| icon_button(ui, icons::X, "Stop comparing with this model").clicked());
        return;
    }
    Popup::menu(&icon_button(ui, icons::DOTS_THREE, &format!("Menu of {}", variant.name))).show(
        |ui| {
            let mut entry = |is_enabled, label, help| {
                let is_clicked = ui
                    .add_enabled(is_enabled, egui::Button::new(label))
                    .on_hover_text(help)
                    .clicked();
                is_clicked.then(|| ui.close()).is_some()
            };
            if entry(position > 0, "Make it the reference", "Set the others against it") {
                session.choices.reference = pin;
            }
            if entry(true, "Edit", "Change its recipe at the right") {
                *edited_pin = pin;
            }
            if let (true, Some(pin)) =
                (entry(pin.is_some(), "Remove", "Take it out of the comparison"), pin)
            {
                session.unpin(pin);
                *edited_pin = None;
            }
        },
    );
    if let Some(pin) = pin.filter(|_| position != lineup.current)
        && ui
            .button(theme::note("Adopt").strong())
            .accessible_name(format!("Adopt {}", variant.name))
            .on_hover_text("Make it the recipe in force")
            .clicked()
    {
        session.adopt_pin(pin);
    }
}
