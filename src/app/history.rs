//! Undo and redo.

const MOST_STEPS: usize = 200;

#[derive(Default)]
pub struct History<T> {
    past: Vec<T>,
    /// As it was at the last checkpoint.
    present: T,
    future: Vec<T>,
}

impl<T: Clone + PartialEq> History<T> {
    pub fn starting_at(present: T) -> Self {
        Self { past: Vec::new(), present, future: Vec::new() }
    }

    /// Makes one step of all that has changed since the last call.
    pub fn checkpoint(&mut self, now: &T) {
        if *now != self.present {
            self.past.push(std::mem::replace(&mut self.present, now.clone()));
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

    pub fn undo(&mut self, now: &mut T) {
        self.checkpoint(now);
        self.future
            .extend(self.past.pop().map(|earlier| std::mem::replace(&mut self.present, earlier)));
        now.clone_from(&self.present);
    }

    pub fn redo(&mut self, now: &mut T) {
        self.checkpoint(now);
        self.past
            .extend(self.future.pop().map(|later| std::mem::replace(&mut self.present, later)));
        now.clone_from(&self.present);
    }
}
