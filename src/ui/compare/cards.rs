//! The selected picture by each variant, with linked zoom, pan and pointer.

use egui::{Align, Button, Key, Layout, Popup, Rect, RichText, Ui, vec2};

use super::layer::{Content, Layer};
use super::{close_other_button, verdict};
use crate::app::{Card, Cards, Contrast, Snapshot, Workspace};
use crate::error::Result;
use crate::preprocess::RecipeEdits;
use crate::ui::canvas::{Camera, Wipe, zoom};
use crate::ui::theme::{self, GAP, RADIUS, ROW, palette};
use crate::ui::widgets::{
    failure, icon_button, is_held, last_line, line, menu_entry, menu_of, placeholder, segments,
    spinner, within,
};
use crate::ui::{icons, is_noticeable};
use crate::util::text;

/// In a narrower header the name needs the room, and only the menu can adopt a variant.
const LEAST_WIDTH_TO_ADOPT: f32 = 170.0;
const ADOPTING: &str = "Make it the current recipe";
const HEADER: f32 = 36.0;
const FOOTER: f32 = 56.0;

#[derive(Default)]
pub struct CardsView {
    layer: Layer,
    /// The variant to wipe against its baseline, instead of showing all.
    wiped: Option<usize>,
    wipe: Wipe,
}

impl CardsView {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        workspace: &Workspace,
        snapshot: &Snapshot<Cards>,
        camera: &mut Camera,
        edited_pin: &mut Option<usize>,
    ) {
        if let Some(Err(error)) = &snapshot.current {
            return failure(ui, error, |_| {});
        }
        let Some(cards) = &snapshot.latest else { return placeholder(ui, "", None, spinner) };
        self.wiped.take_if(|wiped| *wiped >= cards.cards.len());
        self.controls(ui, cards);
        if is_noticeable(ui, snapshot.waited) {
            ui.multiply_opacity(theme::OUTDATED_OPACITY);
        }
        verdict::influence(ui, cards.influence.as_ref());
        verdict::models_differ(ui, workspace, cards.error_between_models(), "this picture");
        let all = ui.available_rect_before_wrap();
        let mut bar =
            within(ui, all.with_min_y(all.bottom() - ROW), Layout::right_to_left(Align::Center));
        zoom::controls(&mut bar, camera);
        bar.with_layout(Layout::left_to_right(Align::Center), |ui| {
            if let Some(frame) = cards.picture.source.frame() {
                ui.label(theme::note(format!("Frame {}", frame.number)));
            }
            if self.layer == Layer::Result && cards.best_score().is_none() {
                let meaning = "Amber is far from the reference, which may itself be wrong.";
                line(ui, theme::note(meaning));
            }
            self.layer.key(ui, cards);
        });
        let space = all.with_max_y(all.bottom() - ROW - GAP / 2.0);
        if let Some(position) = self.wiped {
            return self.wipe(ui, space, workspace, cards, position, camera);
        }

        let is_flipped = is_held(ui, Key::R);
        for (position, rect) in cells(space, cards.cards.len()).enumerate() {
            let [mut header, mut body, mut footer] = frame(ui, rect, position);
            // The buttons name pins by number, which holds only for the current lineup.
            if snapshot.current.is_some() {
                actions(&mut header, workspace, cards, position, edited_pin);
            }
            title(&mut header, cards, position);
            let shown = if is_flipped { baseline(cards, position) } else { position };
            match &cards.cards[shown] {
                Ok(card) => {
                    let content = self.layer.of(card);
                    let canvas = content.canvas(&mut body, &canvas_name(cards, position), camera);
                    if let Some(canvas) = &canvas {
                        content.paint(&body, canvas, cards, workspace);
                    }
                    let words = content.words(canvas.and_then(|canvas| canvas.pointed));
                    line(&mut footer, RichText::new(words).small().strong());
                    measure(&mut footer, cards, shown, card);
                }
                Err(error) => failure(&mut body, error, |_| {}),
            }
        }
    }

    fn controls(&mut self, ui: &mut Ui, cards: &Cards) {
        let name_of = |wiped: Option<usize>| match wiped {
            Some(position) => format!("Wipe: {}", cards.lineup.variants[position].label),
            None => "Side by side".to_owned(),
        };
        let layers = Layer::offered(cards);
        if !layers.contains(&self.layer) {
            self.layer = Layer::Result;
        }
        ui.horizontal(|ui| {
            let layout = Layout::left_to_right(Align::Center);
            let size = vec2((ui.available_width() - 120.0).min(88.0 * layers.len() as f32), ROW);
            ui.allocate_ui_with_layout(size, layout, |ui| {
                segments(ui, "Layer", &mut self.layer, &layers)
            });
            ui.allocate_ui_with_layout(vec2(ui.available_width().min(180.0), ROW), layout, |ui| {
                menu_of(ui, "Arrangement", &name_of(self.wiped), |ui| {
                    for wiped in [None].into_iter().chain((1..cards.cards.len()).map(Some)) {
                        menu_entry(ui, &mut self.wiped, wiped, name_of(wiped));
                    }
                });
            });
        });
        ui.add_space(GAP / 2.0);
    }

    fn wipe(
        &mut self,
        ui: &mut Ui,
        rect: Rect,
        workspace: &Workspace,
        cards: &Cards,
        position: usize,
        camera: &mut Camera,
    ) {
        let [mut header, mut body, mut footer] = frame(ui, rect, position);
        title(&mut header, cards, position);
        let sides = [baseline(cards, position), position];
        let [left_card, right_card] = match sides.map(|side| &cards.cards[side]) {
            [Ok(left), Ok(right)] => [left, right],
            [Err(error), _] | [_, Err(error)] => return failure(&mut body, error, |_| {}),
        };
        let contents = [left_card, right_card].map(|card| self.layer.of(card));
        if let Some(canvas) = contents[1].canvas(&mut body, &canvas_name(cards, position), camera) {
            for (content, side) in contents.iter().zip(self.wipe.split(&body, &canvas)) {
                content.paint(&body, &side, cards, workspace);
            }
            let mut names = sides.map(|side| cards.lineup.variants[side].label.as_str());
            if matches!(contents[0], Content::Bare(_)) {
                names[0] = "The picture";
            }
            self.wipe.draw(&canvas, names);
        }
        line(&mut footer, RichText::new(contents[1].words(None)).small().strong());
        measure(&mut footer, cards, position, right_card);
    }
}

fn canvas_name(cards: &Cards, position: usize) -> String {
    format!("Canvas of {}", cards.lineup.variants[position].label)
}

/// A card against the truth where that is known, and otherwise against its baseline.
fn measure(ui: &mut Ui, cards: &Cards, position: usize, card: &Card) {
    let (words, is_notable) = match (card.score.as_ref().zip(cards.best_score()), &card.contrast) {
        (Some((score, best)), _) => (format!("vs the truth: {}", score.words), score.is_poor(best)),
        (None, Some(Contrast { comparison, .. })) => {
            // A narrow card has room only for the numbers, and the reference's card is marked.
            let is_narrow = ui.available_width() < LEAST_WIDTH_TO_ADOPT;
            let words = if is_narrow && baseline(cards, position) == 0 {
                comparison.to_string()
            } else {
                format!("vs {}: {comparison}", cards.lineup.variants[position].baseline_name())
            };
            (words, comparison.disagreement() > 0.1)
        }
        (None, None) => ("The reference".to_owned(), false),
    };
    let colour = if is_notable { palette(ui).warning } else { palette(ui).weak };
    last_line(ui, theme::note(words).color(colour));
}

/// Whether a card is nearer the truth than every other.
fn is_best(cards: &Cards, position: usize) -> bool {
    let score_of = |card: &Result<Card>| Some(card.as_ref().ok()?.score.as_ref()?.metric.value);
    let best = cards.best_score();
    score_of(&cards.cards[position]) == best
        && cards.cards.iter().filter(|card| score_of(card) == best).count() == 1
}

/// The position of the card that one is compared with. The reference is its own.
fn baseline(cards: &Cards, position: usize) -> usize {
    cards.lineup.variants[position].baseline(position).unwrap_or(position)
}

/// Arranges the cards so that a photo in each is largest. No card is much taller than it is wide.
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

fn title(ui: &mut Ui, cards: &Cards, position: usize) {
    let roles = [
        (is_best(cards, position), "best here"),
        (position == 0, "reference"),
        (position == cards.lineup.current, "current"),
    ];
    let roles = roles.into_iter().filter_map(|(has_it, role)| has_it.then_some(role));
    let roles = text::joined(roles, " · ");
    let mut name = theme::title(&cards.lineup.variants[position].label);
    let both = format!("{}   {roles}", cards.lineup.variants[position].label);
    let needed = ui.painter().layout_no_wrap(both, theme::body(), palette(ui).text).size().x;
    // In a narrower header, only the name's colour marks the reference and the current recipe.
    if ui.available_width() > needed {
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
    workspace: &Workspace,
    cards: &Cards,
    position: usize,
    edited_pin: &mut Option<usize>,
) {
    let lineup = &cards.lineup;
    let variant = &lineup.variants[position];
    ui.spacing_mut().item_spacing.x = GAP / 2.0;
    if variant.same_input_as.is_some() {
        return close_other_button(ui, workspace);
    }
    let pin = lineup.pins[position];
    let pinned = pin.and_then(|pin| workspace.choices().pins.get(pin));
    let adoptable = pinned.filter(|_| position != lineup.current);
    let adopt = |recipe: &RecipeEdits| {
        let recipe = recipe.clone();
        workspace.choose(move |choices| choices.adopt(&recipe));
    };
    let has_room = ui.available_width() >= LEAST_WIDTH_TO_ADOPT;
    Popup::menu(&icon_button(ui, icons::DOTS_THREE, &format!("Menu of {}", variant.label))).show(
        |ui| {
            let mut entry = |is_enabled, label, help| {
                let is_clicked =
                    ui.add_enabled(is_enabled, Button::new(label)).on_hover_text(help).clicked();
                if is_clicked {
                    ui.close();
                }
                is_clicked
            };
            if let Some(recipe) = adoptable
                && entry(true, "Adopt", ADOPTING)
            {
                adopt(recipe);
            }
            if entry(position > 0, "Make it the reference", "Compare the others with it") {
                workspace.choose(move |choices| choices.reference = pin);
            }
            if entry(true, "Edit", "Change its recipe at the right") {
                *edited_pin = pin;
            }
            if entry(pin.is_some(), "Remove", "Take it out of the comparison")
                && let Some(pin) = pin
            {
                workspace.choose(move |choices| choices.unpin(pin));
                *edited_pin = None;
            }
        },
    );
    if let Some(recipe) = adoptable.filter(|_| has_room) {
        let button = ui
            .button(theme::note("Adopt").strong())
            .accessible_name(format!("Adopt {}", variant.label));
        if button.on_hover_text(ADOPTING).clicked() {
            adopt(recipe);
        }
    }
}
