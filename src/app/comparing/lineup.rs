//! The window's pins as a list of variants.

use crate::error::Result;
use crate::session::{Choices, Model, Preprocessor, Variant};
use crate::util::Shared;

pub struct Lineup {
    /// The reference comes first.
    pub variants: Vec<Variant>,
    /// Where each variant is among the pinned recipes, if it is one.
    pub pins: Vec<Option<usize>>,
    /// The position of the variant that has the current recipe.
    pub current: usize,
}

impl Lineup {
    /// Pins that come to the same recipe are shown once.
    pub(super) fn new(
        model: &Shared<Model>,
        choices: &Choices,
        other: Option<&Shared<Model>>,
    ) -> Result<Self> {
        let current = Preprocessor::new(model.info(), choices)?;
        let reference = choices.reference.filter(|&pin| pin < choices.pins.len());
        let order =
            reference.map(Some).into_iter().chain([None]).chain((0..choices.pins.len()).map(Some));

        let mut pins = Vec::new();
        let mut edits = Vec::new();
        let mut recipes = Vec::new();
        for pin in order {
            let own =
                choices.with_current_inputs(pin.map_or(&choices.recipe, |pin| &choices.pins[pin]));
            let recipe = current.guess.recipe.with(&own);
            if !recipes.contains(&recipe) {
                pins.push(pin);
                edits.push(own);
                recipes.push(recipe);
            }
        }
        let variants = Variant::list(model, choices, &edits, other)?;
        pins.resize(variants.len(), None);
        let current = recipes.iter().position(|recipe| *recipe == current.recipe).unwrap_or(0);
        Ok(Self { variants, pins, current })
    }
}
