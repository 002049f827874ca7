//! A recording as a whole: what to say if it has no run, and its JSON.

use serde_json::{Value, json};

use super::{Port, RecordedModel, Recording, ReviewedRun, Run, Seen};
use crate::diagnose::Difference;
use crate::model::Axis;
use crate::tensor::DType;
use crate::util::text;

impl Recording {
    /// How the program ended, and if no run was seen, the likely reason.
    pub fn sentence(&self) -> String {
        let ending = format!("The program exited with {}", self.status);
        if !self.runs.is_empty() {
            return format!(
                "{ending}. The recording has {}.",
                text::counted(self.runs.len(), "run")
            );
        }
        let Some(model) = self.models.last() else {
            let reason = if self.status == 0 {
                "It may link TensorRT statically, find it by dlsym, build its engine without \
                 deserializing one, use ONNX Runtime from another language than Python or under \
                 `python -I`, or run in a container or on a server."
            } else {
                "It probably failed before that: see its own output."
            };
            return format!("{ending}, and was not seen to load a model. {reason}");
        };
        format!("{ending}. It loaded {}, but no run was seen. {}", model.name(), model.shapes())
    }

    /// For a program that failed before it ran its model: the picture's size beside the input's.
    pub fn unfed_picture(&self) -> Option<Difference> {
        let model = self.models.last().filter(|_| self.runs.is_empty())?;
        let place = self.last_picture?;
        let preprocessor = self.intended(model).ok()?;
        let own = self.picture(place).ok()?.size();
        let wanted = preprocessor.input.fixed_size()?;
        let [values, room] = [own, wanted].map(|size| {
            text::grouped(size.pixels().saturating_mul(preprocessor.recipe.channels.count()))
        });
        let message = format!(
            "The last picture that it opened, {}, is {own} and has {values} values. The input, at \
             {wanted}, takes {room}. If the program failed on those numbers, the picture was never \
             resized.",
            self.picture_name(place)
        );
        (own != wanted).then(|| Difference::new("size", message))
    }

    /// `model.engine on TensorRT 10.7.0: float32 1×3×224×224 to float32 1×1000`
    pub fn describe(&self, run: &Run) -> String {
        let model = self.model_of(run);
        let shapes = |all: &[Seen]| {
            text::listed(&Vec::from_iter(all.iter().map(|own| shape_of(own.dtype, &own.shape))))
        };
        let outputs =
            run.outputs.as_deref().map(|own| format!(" to {}", shapes(own))).unwrap_or_default();
        format!("{} on {}: {}{outputs}", model.name(), model.runtime, shapes(&run.inputs))
    }

    pub fn to_json(&self, reviews: &[ReviewedRun]) -> Value {
        let tensors = |all: &[Seen]| {
            Value::from_iter(all.iter().map(|own| tensor_json(&own.name, own.dtype, &own.shape)))
        };
        let ports = |all: &[Port]| {
            Value::from_iter(all.iter().map(|own| tensor_json(&own.name, own.dtype, &own.shape)))
        };
        let of_run = |(run, reviewed): (&Run, &ReviewedRun)| {
            let model = self.model_of(run);
            let explanation = reviewed
                .explained
                .as_ref()
                .filter(|_| reviewed.is_match)
                .map(|own| &own.explanation);
            json!({
                "model": model.path,
                "runtime": model.runtime,
                "picture": self.picture_path(run),
                "inputs": tensors(&run.inputs),
                "outputs": tensors(run.outputs.as_deref().unwrap_or_default()),
                "differences": reviewed.differences,
                "matched": reviewed.is_match,
                "recipe": explanation.map(|own| &own.recipe),
                "message": reviewed.verdict,
            })
        };
        let of_model = |model: &RecordedModel| {
            json!({
                "model": model.path,
                "runtime": model.runtime,
                "inputs": ports(&model.inputs),
                "outputs": ports(&model.outputs),
            })
        };
        json!({
            "status": self.status,
            "runs": Value::from_iter(self.runs.iter().zip(reviews).map(of_run)),
            "models": Value::from_iter(self.models.iter().map(of_model)),
            "differences": Vec::from_iter(self.unfed_picture()),
            "message": self.sentence(),
            "notes": self.notes,
        })
    }
}

impl RecordedModel {
    fn shapes(&self) -> String {
        let listed = |all: &[Port]| {
            text::listed(&Vec::from_iter(
                all.iter()
                    .map(|own| format!("\"{}\" as {}", own.name, shape_of(own.dtype, &own.shape))),
            ))
        };
        format!("It takes {}, and gives {}.", listed(&self.inputs), listed(&self.outputs))
    }
}

fn tensor_json(name: &str, dtype: DType, shape: &[i64]) -> Value {
    json!({"name": name, "dtype": dtype, "shape": shape})
}

fn shape_of(dtype: DType, shape: &[i64]) -> String {
    let axes = Vec::from_iter(shape.iter().copied().map(Axis::from_signed));
    format!("{dtype} {}", text::shape(&axes))
}
