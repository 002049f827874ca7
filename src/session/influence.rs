//! Which of the choices in a comparison changes the result most.

use serde::Serialize;

use super::Variant;
use crate::diagnose::ComparisonTotals;
use crate::util::text;

/// Mean disagreements that are nearer than this, to each other or to none, are not told apart.
const NEGLIGIBLE: f64 = 0.02;

/// It goes by the variants that differ from the reference in one choice alone. The change that any
/// other makes cannot be put down to one.
#[derive(Debug, Serialize)]
pub struct Influence {
    /// The control that matters most, by its label. `None` if none matters, or several do equally.
    pub choice: Option<&'static str>,
    pub verdict: String,
    /// The numbers behind the verdict, for each choice in order.
    pub evidence: Vec<String>,
}

/// What one variant makes of one choice.
struct Effect<'a> {
    choice: &'static str,
    variant: &'a Variant,
    totals: &'a ComparisonTotals,
    disagreement: f64,
}

impl Influence {
    /// `None` unless at least two choices were varied alone.
    pub fn of(variants: &[Variant], totals: &[ComparisonTotals]) -> Option<Self> {
        let effects = strongest_effects(variants, totals);
        let [first, _, ..] = &effects[..] else { return None };
        let pictures = match first.totals.compared {
            1 => "this picture".to_owned(),
            count => format!("these {}", text::counted(count, "picture")),
        };
        let leading =
            effects.iter().filter(|own| first.disagreement - own.disagreement < NEGLIGIBLE);
        let leading = Vec::from_iter(leading.map(|effect| effect.choice));
        let (choice, verdict) = match leading[..] {
            _ if first.disagreement < NEGLIGIBLE => (
                None,
                format!(
                    "Changed alone from the reference, none of these choices matters much on {pictures}."
                ),
            ),
            [only] => (
                Some(only),
                format!("Changed alone from the reference, {only} matters most on {pictures}."),
            ),
            _ => (None, format!("{} matter about equally on {pictures}.", text::listed(&leading))),
        };
        Some(Self { choice, verdict, evidence: effects.iter().map(Effect::in_words).collect() })
    }
}

/// Each choice's largest effect, the largest first.
fn strongest_effects<'a>(
    variants: &'a [Variant],
    totals: &'a [ComparisonTotals],
) -> Vec<Effect<'a>> {
    let effect = |(variant, totals): (&'a Variant, &'a ComparisonTotals)| {
        let reference = &variants[0].setup.preprocessor.recipe;
        let differences = variant.setup.preprocessor.recipe.differences_from(reference);
        let choice = match (variant.same_input_as, &differences[..]) {
            (Some(0), _) => "Model",
            (None, &[only]) => only,
            _ => return None,
        };
        Some(Effect { choice, variant, totals, disagreement: totals.disagreement()? })
    };
    let mut effects = Vec::from_iter(variants.iter().zip(totals).filter_map(effect));
    effects.sort_by(|a, b| b.disagreement.total_cmp(&a.disagreement));
    let mut seen = std::collections::HashSet::new();
    effects.retain(|effect| seen.insert(effect.choice));
    effects
}

impl Effect<'_> {
    fn in_words(&self) -> String {
        let numbers = self.totals.result_words().join(", ");
        format!(
            "{} ({}): {numbers}, disagreement {:.2}",
            self.choice, self.variant.label, self.disagreement
        )
    }
}
