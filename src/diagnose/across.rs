//! Findings that need the results of several pictures.

use crate::postprocess::{Finding, Postprocessed};
use crate::tensor::Tensor;
use crate::util::text;

const SAMPLED_VALUES: usize = 256;
/// Fewer pictures than this may well share a class by chance.
const PICTURES_TO_DOUBT: usize = 5;

/// Notices a model that gives different pictures the same result. It takes constant memory.
#[derive(Debug, Default)]
pub struct SamenessCheck {
    count: usize,
    first: Option<Fingerprint>,
    /// How many pictures were unlike the first.
    other_pictures: usize,
    has_other_output: bool,
    has_other_class: bool,
    /// How many pictures had no class well above chance.
    undecided: usize,
}

/// A summary of one run's outputs, which is enough to tell it from another run.
#[derive(Debug)]
struct Fingerprint {
    input: Vec<f64>,
    output: Vec<f64>,
    top_class: Option<String>,
}

impl SamenessCheck {
    pub fn add(&mut self, input: &Tensor, output: &Tensor, result: &Postprocessed) {
        let top_class =
            result.prediction.as_ref().ok().and_then(|prediction| prediction.top_class());
        self.count += 1;
        self.undecided += usize::from(top_class.as_ref().is_some_and(|class| class.is_at_chance));
        // The statistics tell apart masks whose few marked cells the samples miss.
        let statistics = [result.stats.min, result.stats.max, result.stats.mean].map(f64::from);
        let fingerprint = Fingerprint {
            input: sampled(input),
            output: [&sampled(output)[..], &statistics].concat(),
            top_class: top_class.map(|class| class.name),
        };
        let Some(first) = &self.first else {
            self.first = Some(fingerprint);
            return;
        };
        self.other_pictures += usize::from(!are_alike(&fingerprint.input, &first.input));
        self.has_other_output |= !are_alike(&fingerprint.output, &first.output);
        self.has_other_class |= fingerprint.top_class != first.top_class;
    }

    pub fn finding(&self) -> Option<Finding> {
        const CODE: &str = "same-answer";
        let pictures = text::counted(self.count, "picture");
        if self.other_pictures >= 2 && !self.has_other_output {
            let message = format!(
                "All {pictures} gave the same output, so the model is not telling them apart. \
                 Check the normalization."
            );
            return Some(Finding::warning(CODE, message));
        }
        if let Some(class) = &self.first.as_ref()?.top_class
            && self.other_pictures + 1 >= PICTURES_TO_DOUBT
            && !self.has_other_class
        {
            let message = format!(
                "All {pictures} came out as {class}. Unless that is right, check the normalization \
                 and the channel order."
            );
            return Some(Finding::note(CODE, message));
        }
        if self.undecided == self.count && self.count >= PICTURES_TO_DOUBT {
            let message = format!(
                "In all {pictures}, no class scores more than chance would give it. Check the \
                 normalization."
            );
            return Some(Finding::note(CODE, message));
        }
        None
    }
}

/// `limit` is the most pictures that the model takes at once.
pub fn batch_limit(limit: Option<usize>, pictures: usize) -> Option<Finding> {
    let limit = limit.filter(|&limit| limit < pictures)?;
    // Pictures of different sizes cannot share a run.
    let at_least = if limit > 1 { "at least " } else { "" };
    let message = format!(
        "The model takes at most {} at once, so these {} need {at_least}{}.",
        text::counted(limit, "picture"),
        text::grouped(pictures),
        text::counted(pictures.div_ceil(limit), "run")
    );
    Some(Finding::note("batch-limit", message))
}

fn sampled(tensor: &Tensor) -> Vec<f64> {
    // An odd step does not stay in one channel or one column.
    let step = (tensor.len() / SAMPLED_VALUES) | 1;
    (0..tensor.len()).step_by(step).map(|offset| tensor.get(offset)).collect()
}

fn are_alike(a: &[f64], b: &[f64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() <= 1e-4 * a.abs().max(b.abs()))
}
