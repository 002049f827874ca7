use std::time::Duration;

use super::{Inference, Preprocessed};
use crate::diagnose::{self, Finding, Side};
use crate::error::Result;
use crate::postprocess::{Answer, Content, Postprocessor};
use crate::tensor::Named;
use crate::util::{Shared, text, timed};

/// One picture's whole way through a model.
#[derive(Debug)]
pub struct Outcome {
    pub preprocessed: Shared<Preprocessed>,
    pub inference: Shared<Inference>,
    pub answer: Answer,
    pub findings: Vec<Finding>,
    pub read_time: Duration,
}

impl Outcome {
    pub fn read(
        preprocessed: Shared<Preprocessed>,
        inference: Shared<Inference>,
        postprocessor: &Postprocessor,
    ) -> Result<Self> {
        let (outputs, input) = (&inference.outputs, &preprocessed.input);
        let (answer, read_time) =
            timed(|| Answer::read(outputs, postprocessor, input, &preprocessed.fitted.placement));
        let answer = answer?;
        let findings = diagnose::findings(input, outputs, &answer);
        Ok(Self { preprocessed, inference, answer, findings, read_time })
    }

    /// The output that was read.
    pub fn output(&self) -> &Named {
        &self.inference.outputs[self.answer.output]
    }

    /// How long each stage after decoding took, of those that this backend has.
    pub fn stage_times(&self) -> impl Iterator<Item = (&'static str, Duration)> {
        let timings = self.inference.timings;
        let stages = [
            ("resize", Some(self.preprocessed.resize_time)),
            ("normalize", Some(self.preprocessed.normalize_time)),
            ("upload", timings.upload),
            ("infer", Some(timings.infer)),
            ("download", timings.download),
            ("read", Some(self.read_time)),
        ];
        stages.into_iter().filter_map(|(stage, time)| Some((stage, time?)))
    }

    pub fn time(&self) -> Duration {
        self.stage_times().map(|(_, time)| time).sum()
    }

    /// One that reads the same model's other results as this one was read.
    pub fn postprocessor_like(&self, postprocessor: &Postprocessor) -> Postprocessor {
        postprocessor.pinned_to(&self.answer, &self.output().name, &self.inference.outputs, true)
    }

    pub fn side(&self) -> Side<'_> {
        Side { outputs: &self.inference.outputs, answer: &self.answer }
    }

    pub fn content(&self) -> Result<&Content> {
        self.answer.content.as_ref().map_err(Clone::clone)
    }

    /// The result with tabs between its columns, to paste into a message or a spreadsheet.
    pub fn to_table(&self) -> Result<String> {
        let (labels, stats) = (&self.answer.labels, self.answer.stats);
        let class = |index: usize, score: f32| {
            format!(
                "{index}\t{}\t{score:.4}",
                text::as_cell(&text::shortened(labels.get(index).unwrap_or_default(), usize::MAX))
            )
        };
        let (header, rows): (_, Vec<_>) = match self.content()? {
            Content::Classes(classes) => (
                "index\tlabel\tscore",
                classes.top.iter().map(|top| class(top.index, top.score)).collect(),
            ),
            Content::Mask(mask) => (
                "index\tlabel\tshare",
                mask.shares.iter().map(|&(index, share)| class(index, share as f32)).collect(),
            ),
            Content::Boxes(boxes) => (
                "index\tlabel\tscore\tleft\ttop\tright\tbottom",
                boxes
                    .found
                    .iter()
                    .map(|found| {
                        format!(
                            "{}\t{}",
                            class(found.index, found.score),
                            text::joined(found.xyxy.map(f32::round), "\t")
                        )
                    })
                    .collect(),
            ),
            Content::Image(_) | Content::Tensor(_) => (
                "tensor\tmin\tmean\tmax",
                vec![format!(
                    "{:?}\t{}\t{}\t{}",
                    self.output().tensor,
                    stats.min,
                    stats.mean,
                    stats.max
                )],
            ),
        };
        Ok(format!("{header}\n{}\n", rows.join("\n")))
    }

    /// The result in a few words.
    pub fn summary(&self) -> Result<String> {
        let share_of =
            |class, share| format!("{} {}", text::percent(share), self.answer.labels.name(class));
        Ok(match self.content()? {
            Content::Classes(classes) => {
                share_of(classes.top[0].index, classes.top[0].score.into())
            }
            Content::Mask(mask) => match mask.shares.iter().find(|&&(class, _)| class != 0) {
                Some(&(class, share)) => share_of(class, share),
                None => "Nothing found".to_owned(),
            },
            Content::Boxes(boxes) => match &boxes.found[..] {
                [] => "Nothing found".to_owned(),
                [only] => share_of(only.index, only.score.into()),
                [best, rest @ ..] => {
                    format!("{} and {} more", share_of(best.index, best.score.into()), rest.len())
                }
            },
            Content::Image(image) => format!("{} image", image.pixels.size),
            Content::Tensor(_) => format!("{} tensor", text::shape(self.output().tensor.shape())),
        })
    }
}
