//! Noticing a model whose result for one picture depends on the others in its batch.

use super::probes::Probe;
use super::{Inference, Preprocessed, Setup};
use crate::diagnose::{Comparison, Side};
use crate::error::Result;
use crate::postprocess::Finding;
use crate::util::text;
use crate::worker::Cancel;

pub const CODE: &str = "batch-mixing";
/// A smaller relative error may be the rounding of float16.
const LEAST_ERROR: f64 = 0.01;

impl Setup {
    /// Runs two different ones of `pictures` together, and each with a copy of itself. All these
    /// batches have one size, so the same kernels run, and only the company differs.
    pub(super) fn batch_mixing(
        &self,
        pictures: &[&Preprocessed],
        cancel: &Cancel,
    ) -> Result<Option<Finding>> {
        let Some(&first) = pictures.first() else { return Ok(None) };
        let probe = self.preprocessor.preprocess(&Probe::Coffee.picture()?, None)?;
        let is_company = |other: &&Preprocessed| {
            let [own, other] = [first, other].map(|picture| &picture.input.tensor);
            own.shape() == other.shape() && own.bytes() != other.bytes()
        };
        let Some(second) = pictures.iter().copied().chain([&probe]).find(is_company) else {
            return Ok(None);
        };

        let model = self.model()?;
        let run = |pair: [&Preprocessed; 2]| model.infer(&self.preprocessor, &pair, cancel);
        let together = run([first, second])?;
        let first_twice = run([first, first])?;
        let second_twice = run([second, second])?;
        let change = error(&first_twice[0], &together[0])
            .max(error(&second_twice[1], &together[1]))
            .max(error(&second_twice[0], &second_twice[1]));
        if change < LEAST_ERROR {
            return Ok(None);
        }
        // A model that draws random numbers differs from itself too.
        let again = run([first, second])?;
        let noise = error(&together[0], &again[0]).max(error(&together[1], &again[1]));
        let message = format!(
            "A picture's result changes with the other pictures in its batch, by {}. A step works \
             across the batch axis, as a reshape or a softmax on the wrong axis does. Mend the \
             export, or run one picture at a time.",
            if change < 1.0 { text::percent(change) } else { "more than its own size".into() }
        );
        Ok((change > 4.0 * noise).then(|| Finding::warning(CODE, message)))
    }
}

fn error(reference: &Inference, other: &Inference) -> f64 {
    let [reference, other] =
        [reference, other].map(|own| Side { outputs: &own.outputs, prediction: None });
    Comparison::new(reference, other).worst_error()
}
