//! What a card shows of its variant, and the key to that.

use egui::Ui;

use crate::app::{Card, Cards, Difference, DrawnBase, DrawnChanges, Workspace};
use crate::postprocess::readout;
use crate::ui::canvas::{Camera, Canvas, Surface};
use crate::ui::result::{card, change_key, colour_scale, scene, sources};
use crate::ui::theme;
use crate::ui::widgets::{line, placeholder};
use crate::util::choice::{Choice, choice};
use crate::util::text;

choice! {
    Layer {
        /// What the model made of it
        Result = ("result", "Result"),
        /// What was lost, gained or altered against the reference
        Changes = ("changes", "Changes"),
        /// Hits, misses and false alarms
        Truth = ("truth", "Truth"),
        /// The picture as the model gets it
        Input = ("input", "Input"),
        /// Where the output differs from the reference's
        OutputDifference = ("output-difference", "Output difference"),
        /// Where the input differs from the reference's
        InputDifference = ("input-difference", "Input difference"),
    }
}

/// One layer of one card.
#[derive(Clone, Copy)]
pub enum Content<'a> {
    Result(&'a Card),
    Input(&'a Card),
    /// The picture alone, for a card whose own colours would pass for those of the key.
    Bare(&'a Card),
    Changes(&'a Card, &'a DrawnChanges),
    Difference(&'a Card, &'a Difference),
    /// The card and its baseline have cells that do not correspond.
    NoMap(&'a Card),
}

impl Layer {
    /// Returns the layers that any of the cards has.
    pub fn offered(cards: &Cards) -> Vec<Self> {
        let has_it = |layer: &Self| match layer {
            Self::Changes => cards.contrasts().any(|contrast| contrast.changes.is_some()),
            Self::Truth => cards.cards.iter().flatten().any(|card| card.against_truth.is_some()),
            Self::OutputDifference => cards.contrasts().any(|contrast| contrast.outputs.is_some()),
            Self::Result | Self::Input | Self::InputDifference => true,
        };
        Self::ALL.iter().copied().filter(has_it).collect()
    }

    /// The reference differs from nothing, so it shows what the others are set against.
    pub fn of(self, card: &Card) -> Content<'_> {
        match (self, &card.contrast) {
            (Self::Input, _) | (Self::InputDifference, None) => Content::Input(card),
            (Self::Changes, None) => Content::Bare(card),
            (Self::Truth, _) => card
                .against_truth
                .as_ref()
                .map_or(Content::Bare(card), |changes| Content::Changes(card, changes)),
            (Self::Result, _) | (_, None) => Content::Result(card),
            (Self::Changes, Some(contrast)) => contrast
                .changes
                .as_ref()
                .map_or(Content::NoMap(card), |changes| Content::Changes(card, changes)),
            (Self::OutputDifference, Some(contrast)) => {
                Content::of_map(card, contrast.outputs.as_ref())
            }
            (Self::InputDifference, Some(contrast)) => {
                Content::of_map(card, contrast.inputs.as_ref())
            }
        }
    }

    /// What the colours mean, in a row.
    pub fn key(self, ui: &mut Ui, cards: &Cards) {
        for card in cards.cards.iter().flatten() {
            match self.of(card) {
                Content::Changes(_, changes) => {
                    return change_key::show(ui, changes);
                }
                Content::Difference(_, difference) => {
                    colour_scale::bar(ui, Difference::COLOURS, difference.brightest);
                    let meaning = "One scale for all cards, by the cube root: the largest \
                                   difference among a cell's channels";
                    line(ui, theme::note(meaning));
                    return;
                }
                Content::Result(_) | Content::Input(_) | Content::Bare(_) | Content::NoMap(_) => {}
            }
        }
        line(ui, theme::note("Hold R to flip to the reference"));
    }
}

impl<'a> Content<'a> {
    fn of_map(card: &'a Card, difference: Option<&'a Difference>) -> Self {
        difference.map_or(Self::NoMap(card), |difference| Self::Difference(card, difference))
    }

    /// `None` where it is no picture, and has been shown here in words.
    pub fn canvas(self, ui: &mut Ui, name: &str, camera: &mut Camera) -> Option<Canvas> {
        let placement = |card: &Card| card.outcome.preprocessed.fitted.placement;
        let surface = match self {
            Self::Result(card) => return card::canvas(ui, name, camera, card),
            Self::Input(card) => Surface::of_input(placement(card).input, placement(card)),
            Self::Bare(card) => Surface::of_picture(placement(card).picture),
            Self::Changes(card, changes) => scene::surface(&changes.scene, placement(card)),
            Self::Difference(card, difference) => {
                Surface::of_input(difference.cells, placement(card))
            }
            Self::NoMap(_) => {
                let why = "No map: their cells show different parts of the picture.";
                placeholder(ui, "", None, |ui| _ = ui.weak(why));
                return None;
            }
        };
        Some(Canvas::new(ui, name, camera, surface))
    }

    pub fn paint(self, ui: &Ui, canvas: &Canvas, cards: &Cards, workspace: &Workspace) {
        let (picture, style) = (&cards.picture.drawable, workspace.overlay_style);
        let mut shows_picture = true;
        match self {
            Self::Result(card) => {
                if let Some(scene) = &card.drawing.scene {
                    scene::paint(ui, canvas, scene, picture, style, None);
                    shows_picture = matches!(scene.base, DrawnBase::Picture);
                }
            }
            Self::Changes(_, changes) => {
                scene::paint_changes(ui, canvas, &changes.scene, picture, style)
            }
            Self::Input(card) => canvas.picture(ui, &card.input),
            Self::Difference(_, difference) => canvas.layer(&difference.drawable, 1.0),
            Self::Bare(_) => canvas.picture(ui, picture),
            Self::NoMap(_) => {}
        }
        if let Self::Result(card) | Self::Changes(card, _) | Self::Bare(card) = self
            && shows_picture
        {
            sources::mark_crop(canvas, &card.outcome.preprocessed.fitted.placement);
        }
        canvas.annotate(|cell| self.values_at(cell));
    }

    /// The first line under the card.
    pub fn words(self, pointed: Option<[usize; 2]>) -> String {
        let under_pointer = pointed.and_then(|cell| match self {
            Self::Result(card) | Self::Changes(card, _) => {
                card.outcome.prediction().ok()?.readout(cell)
            }
            _ => Some(self.values_at(cell).join("   ")).filter(|values| !values.is_empty()),
        });
        under_pointer.unwrap_or_else(|| match self {
            Self::Changes(_, changes) => changes.words.clone(),
            Self::Difference(_, difference) => {
                format!("Largest difference {}", text::value(difference.largest.into()))
            }
            Self::Input(card) => {
                let [low, high] =
                    card.outcome.preprocessed.input.possible.map(|end| text::value(end.into()));
                format!("Black is {low}, and white {high}")
            }
            Self::Bare(_) => "The picture alone".to_owned(),
            Self::Result(card) | Self::NoMap(card) => card.outcome.brief().unwrap_or_default(),
        })
    }

    fn values_at(self, cell: [usize; 2]) -> Vec<String> {
        match self {
            Self::Input(card) => {
                let input = &card.outcome.preprocessed.input;
                readout::values_at(&input.tensor, input.grid, cell)
            }
            Self::Result(card) | Self::Changes(card, _) => {
                card.outcome.prediction().map(|own| own.values_at(cell)).unwrap_or_default()
            }
            Self::Difference(_, difference) => {
                Vec::from_iter(difference.at(cell).map(|own| text::value(own.into())))
            }
            Self::Bare(_) | Self::NoMap(_) => Vec::new(),
        }
    }
}
