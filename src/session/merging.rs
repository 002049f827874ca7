//! Bringing one window's changes into the choices that another has saved.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Choices;

impl Choices {
    /// These choices, with each change that led from `before` to `after`.
    #[must_use]
    pub fn with_changes(self, before: &Self, after: &Self) -> Self {
        if self == *before {
            return after.clone();
        }
        let reference_of = |choices: &Self| choices.pins.get(choices.reference?).cloned();
        let reference = whole(reference_of(&self), &reference_of(before), &reference_of(after));
        let mut pins = self.pins;
        pins.retain(|pin| after.pins.contains(pin) || !before.pins.contains(pin));
        for pin in &after.pins {
            if !before.pins.contains(pin) && !pins.contains(pin) {
                pins.push(pin.clone());
            }
        }
        Self {
            profile: whole(self.profile, &before.profile, &after.profile),
            batch: whole(self.batch, &before.batch, &after.batch),
            reference: pins.iter().position(|pin| Some(pin) == reference.as_ref()),
            recipe: by_field(&self.recipe, &before.recipe, &after.recipe),
            decoding: by_field(&self.decoding, &before.decoding, &after.decoding),
            other_decodings: by_field(
                &self.other_decodings,
                &before.other_decodings,
                &after.other_decodings,
            ),
            pins,
            labels: whole(self.labels, &before.labels, &after.labels),
        }
    }
}

fn whole<T: Clone + PartialEq>(saved: T, before: &T, after: &T) -> T {
    if before == after { saved } else { after.clone() }
}

/// Fields that cannot be merged through their saved form are taken as they are `after`.
fn by_field<T: Clone + Serialize + DeserializeOwned>(saved: &T, before: &T, after: &T) -> T {
    let merged = || {
        let [saved, before, after] = [saved, before, after].map(serde_json::to_value);
        serde_json::from_value(merged_values(saved?, &before?, &after?))
    };
    merged().unwrap_or_else(|_| after.clone())
}

fn merged_values(saved: Value, before: &Value, after: &Value) -> Value {
    let (Value::Object(fields), Value::Object(changed)) = (&saved, after) else {
        return whole(saved, before, after);
    };
    let merged =
        |key: &String| (key.clone(), merged_values(saved[key].clone(), &before[key], &after[key]));
    fields.keys().chain(changed.keys()).map(merged).filter(|(_, value)| !value.is_null()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_windows_changes_are_kept_and_so_are_its_removals() {
        let choices = |text: &str| toml::from_str::<Choices>(text).unwrap();
        let before = choices("recipe = { pad = 0 }\nvariants = [{ pad = 1 }, { pad = 2 }]");
        let theirs = choices(
            "recipe = { pad = 0, channels = 'bgr' }\nreading = { top = 3 }\nreference = 2\n\
             variants = [{ pad = 1 }, { pad = 2 }, { pad = 3 }]",
        );
        let ours = choices(
            "recipe = { fit = 'crop' }\nreading = { threshold = 0.5 }\n\
             variants = [{ pad = 2 }, { pad = 4 }]",
        );
        let both = choices(
            "recipe = { fit = 'crop', channels = 'bgr' }\nreading = { top = 3, threshold = 0.5 }\n\
             reference = 1\nvariants = [{ pad = 2 }, { pad = 3 }, { pad = 4 }]",
        );
        assert_eq!(theirs.with_changes(&before, &ours), both);
    }
}
