//! Joining pictures and their extra inputs into the tensors of one run.

use super::{Preprocessed, Preprocessor};
use crate::error::{Error, Result};
use crate::model::ModelInfo;
use crate::tensor::{Named, Tensor};
use crate::util::Shared;

/// Every input's tensor for some pictures, with the least batch and the first profile that take
/// them.
pub struct Bound {
    pub inputs: Vec<Named>,
    pub batch: usize,
    pub profile: usize,
}

impl Bound {
    pub fn new(
        model: &ModelInfo,
        preprocessor: &Preprocessor,
        items: &[&Preprocessed],
        extra_inputs: &[Vec<Shared<Named>>],
    ) -> Result<Self> {
        let like = &items[0].input;
        let profiles = preprocessor.input.profiles_for(like.tensor.shape(), like.written)?;
        let roomy = profiles.iter().filter(|limits| *limits.batch.end() >= items.len());
        let mut choices: Vec<_> =
            roomy.map(|limits| (items.len().max(*limits.batch.start()), limits.profile)).collect();
        choices.sort_unstable();

        let mut refusal = None;
        for (batch, profile) in choices {
            // A real picture pads the batch, because zeros can turn into NaN inside a model.
            let members = || (0..batch).map(|member| member.min(items.len() - 1));
            let joined = |name: &str, tensors: Vec<&Tensor>, is_batched: bool| {
                let tensor =
                    if is_batched { Tensor::batch_of(&tensors)? } else { tensors[0].clone() };
                Ok::<_, Error>(Named { name: name.to_owned(), tensor })
            };
            let pictures = members().map(|member| &items[member].input.tensor).collect();
            let mut inputs = vec![joined(
                &preprocessor.input.tensor.name,
                pictures,
                preprocessor.input.has_batch_axis(),
            )?];
            for (position, input) in preprocessor.extra_inputs.iter().enumerate() {
                let tensors: Vec<_> =
                    members().map(|member| &extra_inputs[member][position].tensor).collect();
                let is_batched = input.follows_batch && tensors[0].shape()[0] == 1;
                inputs.push(joined(&input.tensor.name, tensors, is_batched)?);
            }
            match inputs[1..].iter().try_for_each(|input| model.check_fit(input, profile)) {
                Ok(()) => return Ok(Self { inputs, batch, profile }),
                Err(error) => _ = refusal.get_or_insert(error),
            }
        }
        Err(refusal.unwrap_or_else(|| Error::internal("a batch over the limit")))
    }
}
