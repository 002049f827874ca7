//! Recipes from other tools' configuration files. Whatever is not applied is listed, never dropped.

pub mod beside;
mod deepstream;
mod hugging_face;
mod mmdeploy;
mod paddle;
mod steps;
#[cfg(test)]
mod tests;
mod timm;
pub mod truth;
mod ultralytics;

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use self::steps::{Followed, Steps};
pub use self::ultralytics::recipe_in_metadata;
use crate::error::{Error, ErrorKind, Result};
use crate::postprocess::Labels;
use crate::preprocess::{Fit, FitRules, Normalize, PerColour, RecipeEdits, Size};
use crate::util::choice::Choice;
use crate::util::{document, files, text, textproto};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Imported {
    pub edits: RecipeEdits,
    /// The tool that wrote it, unless that was enginescope.
    pub tool: Option<&'static str>,
    pub not_applied: Vec<String>,
    /// Why the recipe may not be what the tool does, as a sentence.
    caveat: Option<String>,
    /// The labels that the file holds, or that are in a file which it names.
    pub labels: Option<Labels>,
    labels_file: Option<PathBuf>,
    pub path: PathBuf,
}

impl Imported {
    pub fn load(path: &Path) -> Result<Self> {
        let text = files::read_text(path, "a recipe")?;
        let mut imported = Self::parse(&text).map_err(|reason| {
            Error::new(
                ErrorKind::Format,
                format!("{} cannot be used as a recipe: {reason}.", path.display()),
                "Use a saved recipe, or the preprocessing file of Hugging Face, timm, DeepStream, \
                 Ultralytics, PaddleDetection or MMDeploy.",
            )
        })?;
        path.clone_into(&mut imported.path);
        let folder = path.parent().unwrap_or(path);
        for source in imported.edits.input.values_mut() {
            source.rebase(folder);
        }
        if let Some(file) = &imported.labels_file {
            match Labels::load(&folder.join(file)) {
                Ok(labels) => imported.labels = Some(labels),
                Err(error) => {
                    let reason = error.cause.trim_end_matches('.');
                    imported.not_applied.push(format!("its label file ({reason})"));
                }
            }
        } else if imported.tool.is_some() && Labels::are_inside(&text) {
            imported.labels = Labels::load(path).ok();
        }
        Ok(imported)
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        if let Some(imported) = Self::from_other_tool(text) {
            return imported;
        }
        let is_yaml = || document::parse(text).is_ok_and(|document| document.is_object());
        match RecipeEdits::parse(text) {
            Ok(edits) => Ok(Self { edits, ..Self::default() }),
            Err(why) if RecipeEdits::recognizes(text) || document::is_bracketed(text) => Err(why),
            Err(_) if textproto::recognizes(text) => Err(textproto::parse(text)
                .err()
                .unwrap_or_else(|| "it has no block infer_config".into())),
            Err(_) if is_yaml() => Err("it is YAML, but with no known tool's keys".into()),
            Err(why) => Err(why),
        }
    }

    /// Whether a text is a recipe rather than labels.
    pub fn recognizes(text: &str) -> bool {
        Self::from_other_tool(text).is_some()
            || RecipeEdits::recognizes(text) && !Labels::are_inside(text)
    }

    /// Returns `None` if the text is in no other tool's format.
    fn from_other_tool(text: &str) -> Option<Result<Self, String>> {
        let document = deepstream::as_document(text)
            .or_else(|| textproto::recognizes(text).then(|| textproto::parse(text).ok())?)
            .or_else(|| document::parse(text).ok())?;
        let readers = [
            deepstream::read,
            paddle::read,
            mmdeploy::read,
            timm::read,
            hugging_face::read,
            ultralytics::read,
        ];
        let imported = readers.iter().find_map(|read| read(document.as_object()?))?;
        Some(imported.and_then(|imported| {
            imported.edits.check()?;
            Ok(imported)
        }))
    }

    /// Tells the user which tool's file was used, and which of its keys were not applied.
    pub fn notice(&self) -> Option<String> {
        let mut used =
            format!("The recipe is from {} ({}).", files::name_of(&self.path), self.tool?);
        if let Some(caveat) = &self.caveat {
            used = format!("{used} {caveat}");
        }
        Some(match &self.not_applied[..] {
            [] => used,
            keys => format!("{used} Not applied: {}.", text::joined(keys, ", ")),
        })
    }
}

/// A file's keys, each of which is taken out as it is applied.
struct Keys(Map<String, Value>);

/// Follows one step of a list, given its type and its keys. Returns `None` if the type is unknown.
type StepReader = fn(&str, &mut Keys, &mut Steps) -> Result<Option<Followed>, String>;

impl Keys {
    fn has(&self, key: &str) -> bool {
        self.0.get(key).is_some_and(|value| !value.is_null())
    }

    /// Returns `None` if the key is absent or null, and an error if `read` rejects its value.
    fn take<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(&Value) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let Some(value) = self.0.shift_remove(key).filter(|value| !value.is_null()) else {
            return Ok(None);
        };
        read(&value).map(Some).ok_or_else(|| format!("{key} cannot be {value}"))
    }

    fn require<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(&Value) -> Option<T>,
    ) -> Result<T, String> {
        self.take(key, read)?.ok_or_else(|| format!("{key} is missing"))
    }

    fn mark_unless(&mut self, key: &str, followed: Followed) {
        if let Err(reason) = followed {
            self.mark_not_applied(key, reason);
        }
    }

    /// Follows a list of steps, each of which is a map with a `type`.
    fn follow(
        mut self,
        tool: &'static str,
        list: &[Value],
        mut steps: Steps,
        read: StepReader,
    ) -> Result<Imported, String> {
        let mut unknown = Vec::new();
        for step in list {
            let mut own = Self(step.as_object().cloned().unwrap_or_default());
            let name = own.require("type", text_of).map_err(|why| format!("a step's {why}"))?;
            match read(&name, &mut own, &mut steps).map_err(|why| format!("in {name}, {why}"))? {
                Some(followed) => {
                    self.mark_unless(&name, followed);
                    // A switch that is off asks for nothing.
                    let rest = own.0.into_iter().filter(|(_, value)| *value != false);
                    self.0.extend(rest.map(|(key, value)| (format!("{name}.{key}"), value)));
                }
                None => unknown.push(name),
            }
        }
        let mut imported = self.finish_steps(tool, steps);
        if !unknown.is_empty() {
            // An unknown step may be the one that fits the picture.
            imported.edits.fit.take_if(|fit| *fit == Fit::Stretch);
            let unknown = text::joined(unknown, ", ");
            imported.caveat = Some(format!("It lacks the steps that are not known: {unknown}."));
        }
        Ok(imported)
    }

    fn finish_steps(mut self, tool: &'static str, steps: Steps) -> Imported {
        let (edits, padding) = steps.finish();
        self.mark_unless("the padding's value", padding);
        self.finish(tool, edits)
    }

    /// Lists a key that was taken, but that a recipe cannot follow, as not applied.
    fn mark_not_applied(&mut self, key: &str, reason: &str) {
        self.0.insert(format!("{key} ({reason})"), Value::Bool(true));
    }

    fn finish(self, tool: &'static str, edits: RecipeEdits) -> Imported {
        let not_applied =
            self.0.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, _)| key).collect();
        Imported { edits, tool: Some(tool), not_applied, ..Imported::default() }
    }
}

/// Reads a number, a list of them, or text with `;` or `,` between them.
fn numbers(value: &Value) -> Option<Vec<f64>> {
    let numbers: Option<Vec<f64>> = match value {
        Value::Array(items) => items.iter().map(number).collect(),
        Value::String(text) => text
            .split([';', ','])
            .filter(|part| !part.trim().is_empty())
            .map(|part| part.trim().parse().ok())
            .collect(),
        other => other.as_f64().map(|number| vec![number]),
    };
    numbers.filter(|numbers| numbers.iter().all(|number| number.is_finite()))
}

fn number(value: &Value) -> Option<f64> {
    <[f64; 1]>::try_from(numbers(value)?).ok().map(|[number]| number)
}

fn text_of(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

/// Reads a length in pixels.
fn side(value: &Value) -> Option<usize> {
    let range = 1.0..=FitRules::LONGEST_EDGE as f64;
    number(value)
        .filter(|side| side.fract() == 0.0 && range.contains(side))
        .map(|side| side as usize)
}

/// Reads `crop_pct`, the share of the resized picture that is kept. Above 1, it is padded.
fn crop_share(value: &Value) -> Option<f64> {
    number(value).filter(|share| (0.01..=2.0).contains(share))
}

fn per_colour(value: &Value) -> Option<[f64; 3]> {
    number(value).map(|all| [all; 3]).or_else(|| numbers(value)?.try_into().ok())
}

fn size(height: f64, width: f64) -> Option<Size> {
    format!("{width}x{height}").parse().ok()
}

/// Reads one number for a square, or height and then width.
fn height_and_width(value: &Value) -> Option<Size> {
    match numbers(value)?[..] {
        [side] => size(side, side),
        [height, width] => size(height, width),
        _ => None,
    }
}

impl RecipeEdits {
    /// Sets a preset if the constants match one. Both constants are on the 0…1 scale.
    fn set_normalization(&mut self, mean: [f64; 3], std: [f64; 3]) {
        let is_near = |PerColour(named): PerColour, found: [f64; 3]| {
            named.iter().zip(found).all(|(a, b)| (a - b).abs() <= 2e-6 * a.abs())
        };
        let named = Normalize::ALL.iter().copied().find(|named| {
            let (named_mean, named_std) = named.mean_and_std(255.0);
            is_near(named_mean, mean) && is_near(named_std, std)
        });
        self.normalize = named.or(Some(Normalize::Unit));
        self.mean = named.is_none().then_some(PerColour(mean));
        self.std = named.is_none().then_some(PerColour(std));
    }
}
