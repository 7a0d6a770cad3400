//! The random choices that the writers of both languages make.

use fastrand::Rng;

pub trait Choose {
    fn rng(&mut self) -> &mut Rng;

    fn chance(&mut self, percent: u8) -> bool {
        self.rng().u8(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng().usize(..choices.len())].clone()
    }

    /// Favours the end of a list, where the innermost names of a scope are.
    fn pick_recent<T: Clone>(&mut self, choices: &[T]) -> T {
        let skipped = self.rng().usize(..choices.len());
        self.pick(&choices[skipped..])
    }

    /// The pattern with a new operand for each `@`.
    fn fill(&mut self, pattern: &str, mut operand: impl FnMut(&mut Self) -> String) -> String {
        let mut pieces = pattern.split('@');
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |text, piece| text + &operand(self) + piece)
    }

    /// At least one kind, each with its percentage. A program leaves out most kinds, so that the others meet often.
    fn some_of<Kind: Copy>(&mut self, kinds: &[(u8, Kind)]) -> Vec<Kind> {
        let chosen: Vec<_> = kinds.iter().filter(|(percent, _)| self.chance(*percent)).map(|&(_, kind)| kind).collect();
        if chosen.is_empty() { self.some_of(kinds) } else { chosen }
    }
}

impl Choose for Rng {
    fn rng(&mut self) -> &mut Rng {
        self
    }
}
