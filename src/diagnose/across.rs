//! Findings about many pictures' runs together.

use super::Finding;
use crate::postprocess::{Answer, Content};
use crate::tensor::Tensor;
use crate::util::text;

const SAMPLED_VALUES: usize = 256;
/// Fewer pictures than this may well share a class by chance.
const PICTURES_TO_DOUBT: usize = 5;

/// Watches results go by, in constant memory.
#[derive(Debug, Default)]
pub struct Answers {
    count: usize,
    first: Option<Glimpse>,
    /// How many pictures were unlike the first.
    other_pictures: usize,
    has_other_output: bool,
    has_other_class: bool,
    /// How many had no class well above chance.
    undecided: usize,
}

#[derive(Debug)]
struct Glimpse {
    input: Vec<f64>,
    output: Vec<f64>,
    best_class: Option<String>,
}

impl Answers {
    pub fn add(&mut self, input: &Tensor, output: &Tensor, answer: &Answer) {
        let best_class = match &answer.content {
            Ok(Content::Classes(classes)) if classes.count > 1 => {
                Some(answer.labels.name(classes.top[0].index))
            }
            _ => None,
        };
        self.undecided += usize::from(matches!(&answer.content, Ok(Content::Classes(classes))
    if classes.count > 1 && (classes.top[0].score * classes.count as f32 - 1.0).abs() < 0.05));
        // The summary tells apart masks whose few marked cells the samples miss.
        let summary = [answer.stats.min, answer.stats.max, answer.stats.mean].map(f64::from);
        let glimpse = Glimpse {
            input: sampled(input),
            output: [&sampled(output)[..], &summary].concat(),
            best_class,
        };
        self.count += 1;
        let Some(first) = &self.first else { return self.first = Some(glimpse) };
        self.other_pictures += usize::from(!are_alike(&glimpse.input, &first.input));
        self.has_other_output |= !are_alike(&glimpse.output, &first.output);
        self.has_other_class |= glimpse.best_class != first.best_class;
    }

    pub fn sameness(&self) -> Option<Finding> {
        let pictures = text::counted(self.count, "picture");
        match self.first.as_ref().and_then(|first| first.best_class.as_ref()) {
            _ if self.other_pictures >= 2 && !self.has_other_output => Some(Finding::warning(
                "same-answer",
                format!(
                    "All {pictures} gave the same output, so the model is not telling them apart. Check the normalization."
                ),
            )),
            Some(class)
                if self.other_pictures + 1 >= PICTURES_TO_DOUBT && !self.has_other_class =>
            {
                Some(Finding::note(
                    "same-answer",
                    format!(
                        "All {pictures} came out as {class}. Unless that is right, check the normalization and the channel order."
                    ),
                ))
            }
            _ if self.undecided == self.count && self.count >= PICTURES_TO_DOUBT => {
                Some(Finding::note(
                    "same-answer",
                    format!(
                        "In all {pictures}, no class scores more than chance would give it. Check the normalization."
                    ),
                ))
            }
            _ => None,
        }
    }
}

/// `limit` is the most pictures that the model takes at once.
pub fn batch_limit(limit: Option<usize>, pictures: usize) -> Option<Finding> {
    limit.filter(|&limit| limit < pictures).map(|limit| {
        let (at_once, runs) =
            (text::counted(limit, "picture"), text::counted(pictures.div_ceil(limit), "run"));
        Finding::note(
            "batch-limit",
            format!(
                "The model takes at most {at_once} at once, so these {} need {runs}.",
                text::grouped(pictures)
            ),
        )
    })
}

fn sampled(tensor: &Tensor) -> Vec<f64> {
    // An odd step does not stay in one channel or one column.
    (0..tensor.len())
        .step_by((tensor.len() / SAMPLED_VALUES) | 1)
        .map(|offset| tensor.get(offset))
        .collect()
}

fn are_alike(a: &[f64], b: &[f64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() <= 1e-4 * a.abs().max(b.abs()))
}
