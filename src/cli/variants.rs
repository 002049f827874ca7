//! The flags that set recipes and models side by side.

use std::path::PathBuf;

use super::flags::{self, HostFlags};
use super::output::Failure;
use crate::backend::{Backend, BackendOptions};
use crate::error::Result;
use crate::model::ModelSource;
use crate::preprocess::{RecipeEdits, Variation};
use crate::session::{Choices, Host, Variant};
use crate::worker::Cancel;

const MOST_VARIANTS: usize = 256;

#[derive(clap::Args)]
pub struct VariantFlags {
    /// Values to try for one field of the recipe; the first is the reference. May be repeated
    /// [default for compare: channels=rgb,bgr]
    #[arg(long, value_name = "KEY=A,B")]
    vary: Vec<Variation>,
    /// Another model, or the same again, to run on the same tensors
    #[arg(long, value_name = "MODEL")]
    pub against: Option<ModelSource>,
    /// What runs that model [default: auto]
    #[arg(long, value_name = "BACKEND", requires = "against")]
    against_backend: Option<Backend>,
    /// The TensorRT for that model [default: as --tensorrt]
    #[arg(long, value_name = "PATH", requires = "against")]
    against_tensorrt: Option<PathBuf>,
}

impl VariantFlags {
    pub fn are_given(&self) -> bool {
        !self.vary.is_empty() || self.against.is_some()
    }

    /// Each recipe with each combination of the values to try.
    pub fn varied(&self, mut recipes: Vec<RecipeEdits>) -> Result<Vec<RecipeEdits>, Failure> {
        for variation in &self.vary {
            recipes = variation.applied_to(&recipes);
            if recipes.len() > MOST_VARIANTS {
                return Err(Failure::Usage(format!(
                    "that makes more than {MOST_VARIANTS} variants"
                )));
            }
        }
        Ok(recipes)
    }

    /// Opens the models.
    pub fn open(
        &self,
        model: &ModelSource,
        host: &HostFlags,
        choices: &Choices,
        recipes: &[RecipeEdits],
        cancel: &Cancel,
    ) -> Result<Vec<Variant>> {
        let host = host.host()?;
        let model = flags::open(&host, model, cancel)?;
        let mut other = None;
        if let Some(source) = &self.against {
            let options = BackendOptions {
                backend: self.against_backend.unwrap_or_default(),
                tensorrt: self.against_tensorrt.clone().or(host.options.tensorrt.clone()),
                ..host.options
            };
            other = Some(flags::open(&Host { launcher: host.launcher, options }, source, cancel)?);
        }
        let variants = Variant::list(&model, choices, recipes, other.as_ref())?;
        flags::note_unused(&Vec::from_iter(
            variants.iter().map(|own| &own.setup.preprocessor.recipe),
        ));
        Ok(variants)
    }
}
