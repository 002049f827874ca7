//! What each choice rests on. A debugger must not pass off a default as a fact, so the difference
//! is data that both faces can act on.

/// Why a choice has its value. Each holds its reason as a whole sentence.
#[derive(Clone, Debug, PartialEq)]
pub enum Basis {
    /// A shape, the metadata, a file or the user says so.
    Stated(String),
    /// Evidence points to it, and may mislead.
    Inferred(String),
    /// Nothing tells, so it is only the usual value.
    Default(String),
}

impl Basis {
    /// The basis of anything that a flag, a file or a control has set.
    pub fn chosen() -> Self {
        Self::Stated("You chose it.".into())
    }

    pub fn is_default(&self) -> bool {
        matches!(self, Self::Default(_))
    }
}

/// One choice: the value that was worked out for it, and the user's if they gave one.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting<T> {
    pub automatic: T,
    /// What `automatic` rests on.
    pub basis: Basis,
    pub chosen: Option<T>,
}

impl<T: Clone> Setting<T> {
    pub fn new(automatic: T, basis: Basis) -> Self {
        Self { automatic, basis, chosen: None }
    }

    pub fn stated(value: T, reason: impl Into<String>) -> Self {
        Self::new(value, Basis::Stated(reason.into()))
    }

    pub fn inferred(value: T, evidence: impl Into<String>) -> Self {
        Self::new(value, Basis::Inferred(evidence.into()))
    }

    pub fn by_default(value: T, reason: impl Into<String>) -> Self {
        Self::new(value, Basis::Default(reason.into()))
    }

    #[must_use]
    pub fn unless_chosen(self, chosen: Option<T>) -> Self {
        Self { chosen, ..self }
    }

    /// The value that is used.
    pub fn value(&self) -> T {
        self.chosen.as_ref().unwrap_or(&self.automatic).clone()
    }
}
