//! The truth's classes, and which of the model's each one is: by name before number.

use std::collections::{HashMap, HashSet};

use parking_lot::Mutex;

use crate::postprocess::colours::Colour;
use crate::postprocess::labels::plain_name;
use crate::postprocess::{Builtin, Finding, Labels};
use crate::util::choice::Choice;
use crate::util::{Shared, text};

const MOST_NAMED: usize = 8;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TrueClass {
    pub name: Option<String>,
    pub number: Option<usize>,
    /// The colour that it has in masks.
    pub colour: Option<Colour>,
    /// Whether any annotation has it.
    pub is_used: bool,
}

/// What the truth's numbers are worth.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Numbering {
    /// They are meant as the model's.
    #[default]
    Model,
    /// They are COCO's ids, which a model may count in a row instead.
    Ids,
    /// They are the names of folders that may be no classes at all, such as `shoot/2`.
    Folders { is_given: bool },
}

type Key = (Labels, Option<usize>);

#[derive(Debug, Default)]
pub struct TrueClasses {
    pub all: Vec<TrueClass>,
    numbering: Numbering,
    /// Every picture asks for the same matching.
    last: Mutex<Option<(Key, Shared<ClassMatching>)>>,
}

#[derive(Debug)]
pub struct ClassMatching {
    /// The model's class for each of the truth's.
    classes: Vec<Option<usize>>,
    /// What was left out or assumed.
    pub findings: Vec<Finding>,
}

impl TrueClass {
    /// A class that a file names by a word, which may be its number.
    pub fn named(word: &str) -> Self {
        Self { name: Some(word.to_owned()), number: word.parse().ok(), colour: None, is_used: true }
    }

    /// Its name, unless that is only its number.
    fn word(&self) -> Option<&str> {
        self.name.as_deref().filter(|name| name.parse::<usize>().is_err())
    }

    pub fn title(&self) -> String {
        self.name.clone().unwrap_or_else(|| format!("class {}", self.number.unwrap_or_default()))
    }
}

impl ClassMatching {
    pub fn model_class(&self, true_class: usize) -> Option<usize> {
        *self.classes.get(true_class)?
    }

    /// The place among the truth's classes of one of the model's.
    pub fn true_class(&self, model_class: usize) -> Option<usize> {
        self.classes.iter().position(|&class| class == Some(model_class))
    }
}

impl TrueClasses {
    pub fn new(all: Vec<TrueClass>, numbering: Numbering) -> Self {
        Self { all, numbering, last: Mutex::default() }
    }

    /// `count` is the number of the model's classes, if its shape gives that.
    pub fn matching(&self, labels: &Labels, count: Option<usize>) -> Shared<ClassMatching> {
        let mut last = self.last.lock();
        let key = (labels.clone(), count);
        last.take_if(|(known, _)| *known != key);
        last.get_or_insert_with(|| (key, Shared::new(self.match_with(labels, count)))).1.clone()
    }

    fn match_with(&self, labels: &Labels, count: Option<usize>) -> ClassMatching {
        let mut findings = Vec::new();
        let mut by_name = self.by_name(labels, count);
        if labels.count() == 0
            && let Some((data_set, found)) = self.by_builtin_name(count)
        {
            let message = format!(
                "The model has no labels. It has as many classes as {0}, and the truth has {0}'s \
                 names, so its classes are taken to be in {0}'s order.",
                data_set.label()
            );
            findings.push(Finding::note("truth-assumed", message));
            by_name = found;
        }

        let numbers = self.numbers(count, &by_name);
        let pairs = || by_name.iter().zip(&numbers);
        // A name that is only spelt another way keeps its number, if all the others keep theirs.
        let do_numbers_hold =
            pairs().all(|(named, number)| named.is_none() || number.is_none() || named == number);
        let claimed: HashSet<_> = by_name.iter().flatten().collect();
        let class = |((named, number), own): ((&Option<usize>, &Option<usize>), &TrueClass)| {
            let may_go_by_number = do_numbers_hold || own.word().is_none();
            named.or(number.filter(|number| may_go_by_number && !claimed.contains(number)))
        };
        let classes = Vec::from_iter(pairs().zip(&self.all).map(class));

        let titles_where = |holds: &dyn Fn(usize) -> bool| {
            let chosen =
                (0..self.all.len()).filter(|&place| self.all[place].is_used && holds(place));
            Vec::from_iter(chosen.map(|place| self.all[place].title()))
        };
        let by_number = titles_where(&|place| {
            self.all[place].word().is_some() && by_name[place].is_none() && classes[place].is_some()
        });
        if !by_number.is_empty() {
            let message = format!(
                "No label of the model names {}. They are matched by number, which may be wrong.",
                some_of(&by_number)
            );
            findings.push(Finding::warning("truth-by-number", message));
        }
        let unmatched = titles_where(&|place| classes[place].is_none());
        if !unmatched.is_empty() {
            let message = format!(
                "{} of the truth matched none of the model's, and the scores leave that out: {}.",
                text::counted(unmatched.len(), "class"),
                some_of(&unmatched)
            );
            findings.push(Finding::warning("truth-unmatched", message));
        }
        ClassMatching { classes, findings }
    }

    /// The class with each name for its label, or among its label's synonyms.
    fn by_name(&self, labels: &Labels, count: Option<usize>) -> Vec<Option<usize>> {
        let named = || {
            (0..count.unwrap_or(labels.count()))
                .filter_map(|class| Some((labels.get(class)?, class)))
        };
        let synonyms =
            named().flat_map(|(label, class)| label.split(',').map(move |word| (word, class)));
        let mut classes = HashMap::new();
        for (name, class) in named().chain(synonyms) {
            classes.entry(plain_name(name)).or_insert(class);
        }
        self.all.iter().map(|own| classes.get(&plain_name(own.name.as_ref()?)).copied()).collect()
    }

    /// The matches by a data set's names, if it has as many classes as the model and most match.
    fn by_builtin_name(&self, count: Option<usize>) -> Option<(Builtin, Vec<Option<usize>>)> {
        let data_set = Builtin::with_count(count?)
            .filter(|_| self.numbering != Numbering::Folders { is_given: false })?;
        let found = self.by_name(&Labels::from(data_set).fitted(count, None), count);
        (2 * found.iter().flatten().count() > found.len()).then_some((data_set, found))
    }

    fn numbers(&self, count: Option<usize>, by_name: &[Option<usize>]) -> Vec<Option<usize>> {
        let fits = |number: &usize| count.is_none_or(|count| *number < count);
        let given = Vec::from_iter(self.all.iter().map(|own| own.number.filter(fits)));
        match self.numbering {
            Numbering::Model => given,
            Numbering::Folders { .. } => {
                let are_all_classes =
                    given.iter().zip(by_name).all(|(number, named)| number.or(*named).is_some());
                if are_all_classes && given.len() > 1 { given } else { vec![None; given.len()] }
            }
            Numbering::Ids => {
                // Some tools add a first category that only groups the others.
                let skipped = usize::from(
                    count == self.all.len().checked_sub(1)
                        && self.all.first().is_some_and(|first| !first.is_used),
                );
                let in_a_row = Vec::from_iter(
                    (0..self.all.len()).map(|place| place.checked_sub(skipped).filter(fits)),
                );
                let agreeing = |numbers: &[Option<usize>]| {
                    numbers.iter().zip(by_name).filter(|(a, b)| a.is_some() && a == b).count()
                };
                let has_room_for_ids = count.is_some_and(|count| count > self.all.len())
                    && given.iter().all(Option::is_some);
                if (agreeing(&given), has_room_for_ids) > (agreeing(&in_a_row), false) {
                    given
                } else {
                    in_a_row
                }
            }
        }
    }
}

fn some_of(names: &[String]) -> String {
    let rest = names.len().saturating_sub(MOST_NAMED);
    let named =
        names.iter().take(MOST_NAMED).map(|name| format!("\"{}\"", text::shortened(name, 40)));
    text::listed(&Vec::from_iter(named.chain((rest > 0).then(|| format!("{rest} more")))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(
        truth: &[(&str, usize)],
        numbering: Numbering,
        labels: &str,
        count: usize,
        expected: &[Option<usize>],
        codes: &[&str],
    ) {
        let class = |&(name, number): &(&str, usize)| TrueClass {
            number: Some(number),
            ..TrueClass::named(name)
        };
        let labels = Labels::parse(&labels.replace(' ', "\n"), String::new()).unwrap_or_default();
        let found = TrueClasses::new(truth.iter().map(class).collect(), numbering)
            .matching(&labels, Some(count));
        assert_eq!(found.classes, expected);
        assert_eq!(Vec::from_iter(found.findings.iter().map(|finding| finding.code)), codes);
    }

    #[test]
    fn names_come_before_numbers_and_every_doubt_is_told() {
        use Numbering::{Ids, Model};
        check(&[("Dog", 0), ("cat", 1)], Model, "cat dog", 2, &[Some(1), Some(0)], &[]);
        // The numbers are not the model's, so the name that is left must not go by its own.
        check(
            &[("dog", 0), ("fox", 2)],
            Model,
            "cat dog cow",
            3,
            &[Some(1), None],
            &["truth-unmatched"],
        );
        check(
            &[("cat", 0), ("motorbike", 1)],
            Model,
            "cat motorcycle",
            2,
            &[Some(0), Some(1)],
            &["truth-by-number"],
        );
        check(&[("a", 1), ("b", 5)], Ids, "", 2, &[Some(0), Some(1)], &["truth-by-number"]);
        check(&[("a", 1), ("b", 2)], Ids, "", 3, &[Some(1), Some(2)], &["truth-by-number"]);
        check(&[("cat", 17), ("cup", 47)], Ids, "", 80, &[Some(15), Some(41)], &["truth-assumed"]);
    }
}
