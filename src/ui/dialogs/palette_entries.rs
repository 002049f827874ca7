//! What the palette can find: commands, and the values of the main choices.

use std::fmt::Display;

use egui::Context;

use crate::app::Workspace;
use crate::postprocess::{Builtin, View};
use crate::preprocess::{Channels, Fit, Normalize, Resizer};
use crate::session::Choices;
use crate::tensor::Layout;
use crate::ui::command::Command;
use crate::util::choice::Choice;

pub struct Entry {
    pub label: String,
    pub help: &'static str,
    /// A value's name in flags and files, which finds it too.
    alias: String,
    pub action: Action,
}

pub enum Action {
    Command(Command),
    Choose(Box<dyn FnOnce(&mut Choices) + Send>),
}

impl Action {
    pub fn is_available(&self, workspace: &Workspace) -> bool {
        match self {
            Self::Command(command) => {
                *command != Command::Palette && command.is_available(workspace)
            }
            Self::Choose(_) => !workspace.is_empty(),
        }
    }

    pub fn perform(self, ctx: &Context, workspace: &Workspace) {
        match self {
            Self::Command(command) => command.send(ctx),
            Self::Choose(change) => workspace.choose(change),
        }
    }
}

/// The entries that have every word: first where the label starts so, then in the label, then in
/// the help.
pub fn matching(typed: &str) -> Vec<Entry> {
    let typed = typed.trim().to_lowercase();
    let has_all = |text: &str| typed.split_whitespace().all(|word| text.contains(word));
    let rank = |entry: &Entry| {
        let label = format!("{} {}", entry.label, entry.alias).to_lowercase();
        let with_help = format!("{label} {}", entry.help.to_lowercase());
        [label.starts_with(&typed), has_all(&label), has_all(&with_help)]
            .iter()
            .position(|&holds| holds)
    };
    let mut found = all();
    found.retain(|entry| rank(entry).is_some());
    found.sort_by_cached_key(rank);
    found
}

fn all() -> Vec<Entry> {
    let command = |&command: &Command| Entry {
        label: command.label().to_owned(),
        help: command.help(),
        alias: String::new(),
        action: Action::Command(command),
    };
    let mut all = Vec::from_iter(Command::ALL.iter().map(command));
    all.extend(values("Normalize", |choices, value: Normalize| {
        let recipe = &mut choices.recipe;
        recipe.normalize = Some(value);
        recipe.mean = None;
        recipe.std = None;
    }));
    all.extend(values("Channels", |choices, value: Channels| {
        choices.recipe.channels = Some(value)
    }));
    all.extend(values("Layout", |choices, value: Layout| choices.recipe.layout = Some(value)));
    all.extend(values("Fit", |choices, value: Fit| choices.recipe.fit = Some(value)));
    all.extend(values("Resizer", |choices, value: Resizer| choices.recipe.resizer = Some(value)));
    all.extend(values("View", |choices, value: View| choices.decoding.common.view = Some(value)));
    all.extend(values("Labels", |choices, value: Builtin| choices.use_labels(value.into())));
    all
}

fn values<C: Choice + Display + Send>(
    control: &str,
    set: fn(&mut Choices, C),
) -> impl Iterator<Item = Entry> {
    C::ALL.iter().map(move |&value| Entry {
        label: format!("{control}: {}", value.label()),
        help: value.help(),
        alias: value.to_string(),
        action: Action::Choose(Box::new(move |choices| set(choices, value))),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(typed: &str) -> Vec<String> {
        matching(typed).into_iter().map(|entry| entry.label).collect()
    }

    #[test]
    fn a_label_comes_before_a_help_that_has_the_same_words() {
        assert_eq!(labels("PYTHON"), ["Code"]);
        assert_eq!(labels("recipe find")[0], "Find the recipe");
        assert_eq!(labels("tensor")[0], "Tensors");
    }

    #[test]
    fn a_value_is_found_by_its_label_and_by_its_flag() {
        assert_eq!(labels("imagenet")[..2], ["Normalize: ImageNet", "Labels: ImageNet"]);
        assert_eq!(labels("signed")[0], "Normalize: −1…1");
    }
}
