//! One inner tensor for one picture.

use super::execution::{Cpu, Execution, Rounding};
use super::feeds::Feed;
use super::{LayerSearch, LayerStudy, Method};
use crate::error::{Error, ErrorKind, Result};
use crate::preprocess::Fitted;
use crate::tensor::Tensor;
use crate::util::Shared;

pub struct Activation {
    pub name: String,
    pub tensor: Tensor,
    /// The picture as the model got it.
    pub input: Shared<Fitted>,
    /// Weights and attention scores can have a picture's proportions, but not its places.
    pub may_have_places: bool,
}

impl LayerSearch<'_> {
    /// Runs the study's worst picture as far as the tensor, which costs less than holding them all.
    pub fn activation(&self, study: &LayerStudy, name: &str) -> Result<Activation> {
        let Feed { inputs, fitted: input, .. } = study.feeds.of(&study.traced.worst)?;
        let may_have_places = self.graph.is_activation(name) && !self.graph.is_attention(name);
        if let Some(tensor) = self.graph.stored_tensor(name)? {
            return Ok(Activation { name: name.into(), tensor, input, may_have_places });
        }
        let cpu = Cpu::start(self.host, self.cancel)?;
        let is_as_written = matches!(study.method, Method::Ranges | Method::File(_));
        let rounding = if is_as_written { Rounding::AsWritten } else { Rounding::Never };
        let mut execution = Execution::new(self.graph, &cpu, rounding, &inputs);
        while let Some(outputs) = execution.step()? {
            if let Some(found) = outputs.into_iter().find(|output| output.name == name) {
                return Ok(Activation {
                    name: found.name,
                    tensor: found.tensor,
                    input,
                    may_have_places,
                });
            }
        }
        Err(Error::new(
            ErrorKind::Choice,
            format!("\"{name}\" is not a tensor of a numeric type that enginescope reads."),
            "Choose a node after it.",
        ))
    }
}
