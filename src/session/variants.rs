//! The one list of variants that a comparison runs, in the window and on the command line.

use super::{Choices, Model, Setup};
use crate::error::Result;
use crate::preprocess::{Recipe, RecipeEdits};
use crate::util::Shared;

/// One way to get a result.
#[derive(Clone, PartialEq)]
pub struct Variant {
    /// What scripts know it by, in the words of the flags.
    pub name: String,
    /// What people know it by, in the words of the window's controls.
    pub label: String,
    pub model: Shared<Model>,
    pub setup: Setup,
    /// For the other model, the position of the variant whose tensors it gets.
    pub same_input_as: Option<usize>,
}

impl Variant {
    /// `model` with each of `recipes` in place of the chosen one, the reference first. Then, if
    /// there is one, the `other` model on the tensors of each of those.
    pub fn list(
        model: &Shared<Model>,
        choices: &Choices,
        recipes: &[RecipeEdits],
        other: Option<&Shared<Model>>,
    ) -> Result<Vec<Self>> {
        let setup_for = |recipe: &RecipeEdits| {
            Setup::new(model, &Choices { recipe: recipe.clone(), ..choices.clone() })
        };
        let setups = recipes.iter().map(setup_for).collect::<Result<Vec<_>>>()?;
        let full = Vec::from_iter(setups.iter().map(|setup| &setup.preprocessor.recipe));
        let (names, labels) = if full.len() == 1 {
            let name = match other {
                Some(other) => model.source.name_beside(&other.source),
                None => model.source.name(),
            };
            (vec![name.clone()], vec![name])
        } else {
            (Recipe::names(&full), Recipe::labels(&full))
        };
        let own = |(setup, (name, label))| Self {
            name,
            label,
            model: model.clone(),
            setup,
            same_input_as: None,
        };
        let mut variants: Vec<_> =
            setups.into_iter().zip(names.into_iter().zip(labels)).map(own).collect();
        if let Some(other) = other {
            for position in 0..recipes.len() {
                let mut variant = variants[position].on_other_model(other, position)?;
                if recipes.len() > 1 {
                    variant.name += &format!(", {}", variants[position].name);
                    variant.label += &format!(", {}", variants[position].label);
                }
                variants.push(variant);
            }
        }
        Ok(variants)
    }

    /// The position of the variant that this one, at `position`, is compared with. The reference
    /// has none.
    pub fn baseline(&self, position: usize) -> Option<usize> {
        self.same_input_as.or((position > 0).then_some(0))
    }

    /// What its numbers are measured against, where there is no truth.
    pub fn baseline_name(&self) -> &'static str {
        if self.same_input_as.is_some() { "the first model" } else { "the reference" }
    }

    fn on_other_model(&self, other: &Shared<Model>, position: usize) -> Result<Self> {
        let original = &self.setup.preprocessor;
        let inputs = RecipeEdits { input: original.recipe.input.clone(), ..RecipeEdits::default() };
        let mut setup = Setup::new(other, &Choices { recipe: inputs, ..Choices::default() })?;

        let own = &mut setup.preprocessor;
        let has_same_layout = own.input.declared_layout == original.input.declared_layout;
        // A model that takes only another size cannot get the very tensor, and its name says so.
        let own_size = own.input.fixed_size().filter(|&size| original.recipe.size != Some(size));
        own.basis = original.basis.clone();
        own.batch = original.batch.map(|batch| batch.min(own.input.batch_limit().unwrap_or(batch)));
        own.recipe = Recipe {
            layout: if has_same_layout { original.recipe.layout } else { own.recipe.layout },
            size: own_size.or(original.recipe.size),
            ..original.recipe.clone()
        };
        // An engine has lost the metadata that its ONNX file is decoded by.
        setup.postprocessor = self.setup.postprocessor.clone();
        setup.postprocessor.hints.graph.clone_from(&other.info().graph);

        let is_same_file = other.source == self.model.source;
        let mut name = if is_same_file {
            other.loaded.runtime.clone()
        } else {
            other.source.name_beside(&self.model.source)
        };
        if let Some(size) = own_size {
            name += &format!(" at {size}");
        }
        Ok(Self {
            label: name.clone(),
            name,
            model: other.clone(),
            setup,
            same_input_as: Some(position),
        })
    }
}
