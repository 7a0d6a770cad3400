//! A sweep as reverse mode sees it: which instructions are linear, and the order in which blocks are undone.

use crate::forward::{Linear, Sweep};
use crate::ir::{Block, Cfg, LoopId, Map, OrderedSet, Set, Value};

pub struct LinearCode<'a> {
    pub sweep: &'a Sweep,
    /// The root records and reverses in one frame, so what it computes outside loops needs no tape.
    pub is_root: bool,
    pub cfg: Cfg,
    /// The tangent that is returned, unless `sums` has seeded its terms.
    pub output: Option<Value>,
    /// The loops whose iterations are reversed as soon as they have run, outer ones first.
    pub eager: OrderedSet<LoopId>,
    /// The loops that are reversed from checkpoints, in order.
    pub replayed: OrderedSet<LoopId>,
    linear: Set<Value>,
    roles: Map<Value, Linear>,
    /// With back edges cut and dead ends left out.
    post_dominators: Map<Block, Block>,
}

impl<'a> LinearCode<'a> {
    pub fn new(sweep: &'a Sweep, is_root: bool) -> LinearCode<'a> {
        let mut pending: Vec<Value> = sweep.linear.keys().copied().collect();
        let mut linear = Set::from_iter(pending.iter().copied());
        while let Some(value) = pending.pop() {
            pending.extend(value.users().into_iter().filter(|&user| linear.insert(user)));
        }
        let mut code = LinearCode {
            sweep,
            is_root,
            cfg: Cfg::new(sweep.function),
            output: sweep.output,
            eager: OrderedSet::default(),
            replayed: OrderedSet::default(),
            linear,
            roles: sweep.linear.clone().into_iter().collect(),
            post_dominators: Map::default(),
        };
        for block in code.cfg.live_blocks().rev().collect::<Vec<_>>() {
            let is_onward =
                |&next: &Block| code.cfg.is_live(next) && code.cfg.position(next) > code.cfg.position(block);
            let common = block
                .successors()
                .into_iter()
                .filter(is_onward)
                .reduce(|one, other| code.common_post_dominator(one, other));
            code.post_dominators.extend(common.map(|common| (block, common)));
        }
        code
    }

    /// Being returned is a use that the IR does not show.
    pub fn has_one_use(&self, value: Value) -> bool {
        value.users().len() == 1 && self.output != Some(value)
    }

    pub fn is_linear(&self, value: Value) -> bool {
        self.linear.contains(&value)
    }

    pub fn role(&self, instruction: Value) -> Option<Linear> {
        self.roles.get(&instruction).copied()
    }

    /// Declares a new instruction linear.
    pub fn add(&mut self, instruction: Value, role: Option<Linear>) {
        self.linear.extend(instruction.is_instruction().then_some(instruction));
        self.roles.extend(role.map(|role| (instruction, role)));
    }

    pub fn replace(&mut self, instruction: Value, with: Value) {
        self.linear.remove(&instruction);
        self.add(with, None);
        self.output = self.output.map(|output| if output == instruction { with } else { output });
        instruction.replace(with);
    }

    pub fn erase(&mut self, instruction: Value) {
        self.linear.remove(&instruction);
        self.roles.remove(&instruction);
        instruction.erase();
    }

    /// The loops whose iterations are reversed apart from the code around them.
    pub fn stepwise(&self) -> impl Iterator<Item = LoopId> + '_ {
        self.eager.iter().chain(&self.replayed).copied()
    }

    pub fn is_stepwise(&self, id: LoopId) -> bool {
        self.eager.contains(&id) || self.replayed.contains(&id)
    }

    pub fn replayed_loop_of(&self, block: Block) -> Option<LoopId> {
        self.cfg.loops_around(block).find(|id| self.replayed.contains(id))
    }

    pub fn stepwise_loop_of(&self, block: Block) -> Option<LoopId> {
        self.cfg.loops_around(block).find(|&id| self.is_stepwise(id))
    }

    /// Whether a block is reversed before it runs again and in the same frame, so that its values need no tape.
    pub fn is_reversed_in_place(&self, block: Block) -> bool {
        self.cfg.loop_of(block).map_or(self.is_root, |id| self.eager.contains(&id))
    }

    pub fn linear_in(&self, block: Block) -> impl DoubleEndedIterator<Item = Value> + '_ {
        block.instructions().into_iter().filter(|&at| self.is_linear(at))
    }

    /// The context and the table, which the reverse sweep is given too.
    pub fn hidden_parameters(&self) -> [Value; 2] {
        let parameters = self.sweep.function.parameters();
        [0, 1].map(|index| parameters[self.sweep.signature.arity + index])
    }

    /// The block of the `ret`.
    pub fn exit(&self) -> Option<Block> {
        self.cfg.live_blocks().next_back()
    }

    pub fn exit_of(&self, id: LoopId) -> Block {
        self.post_dominators[&self.cfg.latch(id)]
    }

    pub fn common_post_dominator(&self, mut one: Block, mut other: Block) -> Block {
        while one != other {
            let earlier = if self.cfg.position(one) < self.cfg.position(other) { &mut one } else { &mut other };
            *earlier = self.post_dominators[earlier];
        }
        one
    }

    pub fn post_dominates(&self, later: Block, earlier: Block) -> bool {
        self.common_post_dominator(later, earlier) == later
    }

    /// The blocks that lead here in the same iteration, each once.
    pub fn predecessors(&self, block: Block) -> Vec<Block> {
        let is_earlier =
            |&before: &Block| self.cfg.is_live(before) && self.cfg.position(before) < self.cfg.position(block);
        let mut predecessors: Vec<Block> = block.predecessors().into_iter().filter(is_earlier).collect();
        predecessors.sort_by_key(|&before| self.cfg.position(before));
        predecessors.dedup();
        predecessors
    }

    /// The block from which a value is known.
    pub fn birthplace(&self, value: Value) -> Block {
        match value.op() {
            _ if value.is_parameter() => self.sweep.function.entry(),
            crate::ir::Op::Invoke => value.successors()[0],
            _ => value.block(),
        }
    }
}
