//! The constants that ties choose, as in `u = x != 0 ? sin(x) : 0`.
//!
//! Such a constant stands for something that moves with what the tie tests. So a later tie of it moves too.

use super::comparisons::Tie;
use super::sites::{Site, slice_of};
use crate::ir::{Cfg, Map, Op, Value};

/// For each phi or select: its tie, and what follows that is part of that tie's trial.
#[derive(Default)]
pub struct Choices(Map<Value, (Tie, Vec<Value>)>);

impl Choices {
    pub fn add(&mut self, site: &Site, is_tried: bool) {
        let own = Vec::from_iter(site.lead.iter().chain(&site.tail).copied());
        let is_choice = |at: &&Value| at.op() == Op::Phi || (at.op() == Op::Select && at.operand(0) == site.root);
        for &choice in own.iter().filter(is_choice).filter(|at| at.operands().any(|it| it.as_number().is_some())) {
            self.0.insert(choice, (site.ties[0], if is_tried { own.clone() } else { Vec::new() }));
        }
    }

    /// The earlier ties whose constants one may test, apart from those whose trials take it in.
    pub fn behind(&self, cfg: &Cfg, tie: &Tie) -> Vec<Tie> {
        let call = tie.comparison.call;
        let found = slice_of([tie.tested, tie.against]).0.into_iter().filter_map(|value| self.0.get(&value));
        let is_apart = |(earlier, tried): &&(Tie, Vec<Value>)| {
            !tried.contains(&call) && !earlier.tested.ty().is_vector() && cfg.precedes(earlier.comparison.call, call)
        };
        found.filter(is_apart).map(|it| it.0).collect()
    }
}
