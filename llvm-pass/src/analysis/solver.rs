//! The worklist that both analyses run on. It ends because their lattice, `Pieces`, has finite height.

use super::ObjectId;
use crate::ir::{Function, Map, OrderedSet, Value};
use crate::prepare::Program;
use fixedbitset::FixedBitSet;

/// What the visit of an instruction can depend on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cell {
    Value(Value),
    Object(ObjectId),
    Result(Function),
}

pub struct Worklist {
    order: OrderedSet<Value>,
    pending: FixedBitSet,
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
        let (next, bits) = (self.current + 1, usize::BITS as usize);
        let words = self.pending.as_slice().iter().enumerate().skip(next / bits);
        let mut due = words
            .map(|(at, &word)| (at, if at == next / bits { word >> (next % bits) << (next % bits) } else { word }));
        let onward = due.find(|&(_, word)| word != 0).map(|(at, word)| at * bits + word.trailing_zeros() as usize);
        self.current = onward.or_else(|| self.pending.minimum())?;
        self.pending.remove(self.current);
        Some(self.order[self.current])
    }

    /// Has the current instruction visited again when the cell grows.
    pub fn watch(&mut self, cell: Cell) {
        self.watchers.entry(cell).or_default().insert(self.current);
    }

    pub fn grew(&mut self, cell: Cell) {
        self.pending.extend(self.watchers.get(&cell).into_iter().flatten().copied());
    }

    pub fn revisit(&mut self, instruction: Value) {
        self.pending.extend(self.order.get_index_of(&instruction));
    }
}
