//! The worklist that both analyses run on. It ends because their lattice, `Pieces`, has finite height.

use super::ObjectId;
use crate::ir::{Function, Map, OrderedSet, Value};
use crate::prepare::Program;
use std::collections::BTreeSet;

/// What the visit of an instruction can depend on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cell {
    Value(Value),
    Object(ObjectId),
    Result(Function),
}

pub struct Worklist {
    order: OrderedSet<Value>,
    pending: BTreeSet<usize>,
    current: usize,
    watchers: Map<Cell, OrderedSet<usize>>,
}

impl Worklist {
    /// Starts with every live instruction.
    pub fn new(program: &Program, backward: bool) -> Worklist {
        let mut order: OrderedSet<Value> = program.live_instructions().collect();
        if backward {
            order.reverse();
        }
        Worklist { pending: (0..order.len()).collect(), order, current: 0, watchers: Map::default() }
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }

    /// Goes round in sweeps, so that changes gather before an instruction is visited again.
    pub fn pop(&mut self) -> Option<Value> {
        self.current = *self.pending.range(self.current + 1..).next().or(self.pending.first())?;
        self.pending.remove(&self.current);
        Some(self.order[self.current])
    }

    /// Has the current instruction visited again when the cell grows.
    pub fn watch(&mut self, cell: Cell) {
        self.watchers.entry(cell).or_default().insert(self.current);
    }

    pub fn grew(&mut self, cell: Cell) {
        self.pending.extend(self.watchers.get(&cell).into_iter().flatten());
    }

    pub fn revisit(&mut self, instruction: Value) {
        self.pending.extend(self.order.get_index_of(&instruction));
    }
}
