//! A value with undo and redo.

const MOST_STEPS: usize = 200;

#[derive(Default)]
pub struct History<T> {
    current: T,
    /// The value as it was at the last checkpoint.
    checkpoint: T,
    past: Vec<T>,
    future: Vec<T>,
}

impl<T: Clone + PartialEq> History<T> {
    pub(super) fn starting_at(value: T) -> Self {
        Self { current: value.clone(), checkpoint: value, past: Vec::new(), future: Vec::new() }
    }

    pub fn current(&self) -> &T {
        &self.current
    }

    pub(super) fn current_mut(&mut self) -> &mut T {
        &mut self.current
    }

    /// Makes one step of all that has changed since the last call.
    pub fn checkpoint(&mut self) {
        if self.current != self.checkpoint {
            self.past.push(std::mem::replace(&mut self.checkpoint, self.current.clone()));
            self.past.drain(..self.past.len().saturating_sub(MOST_STEPS));
            self.future.clear();
        }
    }

    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    pub(super) fn undo(&mut self) {
        self.checkpoint();
        if let Some(earlier) = self.past.pop() {
            self.future.push(std::mem::replace(&mut self.current, earlier));
            self.checkpoint.clone_from(&self.current);
        }
    }

    pub(super) fn redo(&mut self) {
        self.checkpoint();
        if let Some(later) = self.future.pop() {
            self.past.push(std::mem::replace(&mut self.current, later));
            self.checkpoint.clone_from(&self.current);
        }
    }
}
