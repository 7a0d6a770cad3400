//! An immutable index of a function's control flow: order, dominators and loops.

use super::shim::adcc_flow;
use super::{Block, Builder, Function, Map, Op, Set, Value, copy_blocks};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(usize);

pub struct Loop {
    pub header: Block,
    pub parent: Option<LoopId>,
    pub depth: usize,
    /// In order, those of inner loops included.
    pub blocks: Vec<Block>,
}

struct Node {
    position: usize,
    dominator: Option<Block>,
    /// The positions of the block's subtree in a preorder of the dominator tree.
    subtree: std::ops::Range<usize>,
    innermost: Option<LoopId>,
    returns: bool,
}

pub struct Cfg {
    /// The reachable blocks, each after its predecessors except along back edges.
    pub blocks: Vec<Block>,
    nodes: Map<Block, Node>,
    loops: Vec<Loop>,
}

fn reverse_postorder(entry: Block) -> Vec<Block> {
    let (mut order, mut seen) = (Vec::new(), Set::from_iter([entry]));
    let mut stack = vec![(entry, entry.successors())];
    while let Some((block, successors)) = stack.last_mut() {
        match successors.pop() {
            Some(next) if seen.insert(next) => stack.push((next, next.successors())),
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// The blocks from which the function can still return.
fn returning(blocks: &[Block]) -> Set<Block> {
    let mut pending: Vec<Block> = blocks.iter().copied().filter(|block| block.terminator().op() == Op::Ret).collect();
    let mut found = Set::from_iter(pending.iter().copied());
    while let Some(block) = pending.pop() {
        pending.extend(block.predecessors().into_iter().filter(|&before| found.insert(before)));
    }
    found
}

impl Cfg {
    pub fn new(function: Function) -> Cfg {
        let blocks = reverse_postorder(function.entry());
        let mut flow = vec![[std::ptr::null_mut::<llvm_sys::LLVMBasicBlock>(); 3]; blocks.len()];
        unsafe { adcc_flow(function.0.0, blocks.as_ptr().cast(), blocks.len(), flow.as_mut_ptr().cast()) };
        let returns = returning(&blocks);
        let mut cfg = Cfg { blocks: blocks.clone(), nodes: Map::default(), loops: Vec::new() };
        for (position, &block) in blocks.iter().enumerate() {
            let [dominator, header, outer_header] = flow[position].map(|raw| (!raw.is_null()).then_some(Block(raw)));
            let innermost = if header == Some(block) {
                Some(cfg.add_loop(block, outer_header.and_then(|outer| cfg.loop_of(outer))))
            } else {
                header.and_then(|header| cfg.loop_of(header))
            };
            cfg.nodes.insert(
                block,
                Node { position, dominator, subtree: 0..1, innermost, returns: returns.contains(&block) },
            );
            for id in cfg.loops_around(block).collect::<Vec<_>>() {
                cfg.loops[id.0].blocks.push(block);
            }
        }
        cfg.number_dominator_tree();
        cfg
    }

    fn add_loop(&mut self, header: Block, parent: Option<LoopId>) -> LoopId {
        let depth = parent.map_or(1, |parent| self[parent].depth + 1);
        self.loops.push(Loop { header, parent, depth, blocks: Vec::new() });
        LoopId(self.loops.len() - 1)
    }

    fn number_dominator_tree(&mut self) {
        let parent = |position: usize| self.nodes[&self.blocks[position]].dominator.map(|up| self.position(up));
        let parents: Vec<Option<usize>> = (0..self.blocks.len()).map(parent).collect();
        let mut sizes = vec![1; parents.len()];
        for (position, parent) in parents.iter().enumerate().rev() {
            parent.inspect(|&parent| sizes[parent] += sizes[position]);
        }
        let mut next_free = vec![0; parents.len()];
        for (position, parent) in parents.into_iter().enumerate() {
            let start = parent.map_or(0, |parent| next_free[parent]);
            parent.inspect(|&parent| next_free[parent] += sizes[position]);
            next_free[position] = start + 1;
            self.nodes.get_mut(&self.blocks[position]).expect("a known block").subtree = start..start + sizes[position];
        }
    }

    pub fn position(&self, block: Block) -> usize {
        self.nodes[&block].position
    }

    /// Whether the function can return from here. Other blocks are dead ends: they abort, throw or never run.
    pub fn is_live(&self, block: Block) -> bool {
        self.nodes.get(&block).is_some_and(|node| node.returns)
    }

    pub fn live_blocks(&self) -> impl DoubleEndedIterator<Item = Block> + '_ {
        self.blocks.iter().copied().filter(|&block| self.is_live(block))
    }

    pub fn live_instructions(&self) -> Vec<Value> {
        self.live_blocks().flat_map(Block::instructions).collect()
    }

    pub fn dominator(&self, block: Block) -> Option<Block> {
        self.nodes[&block].dominator
    }

    pub fn dominates(&self, above: Block, below: Block) -> bool {
        self.nodes[&above].subtree.contains(&self.nodes[&below].subtree.start)
    }

    /// Whether a value is computed before an instruction, on every path.
    pub fn precedes(&self, value: Value, at: Value) -> bool {
        match value.is_instruction().then(|| value.block()) {
            Some(block) if block == at.block() => {
                std::iter::successors(value.next(), |it| it.next()).any(|it| it == at)
            }
            Some(block) => {
                [block, at.block()].iter().all(|it| self.nodes.contains_key(it)) && self.dominates(block, at.block())
            }
            None => true,
        }
    }

    /// Whether an iteration of a block's loop, or else a call of its function, may pass it by.
    pub fn is_conditional(&self, block: Block) -> bool {
        let end = self.loop_of(block).map(|id| self.latch(id)).or_else(|| self.live_blocks().next_back());
        end.is_none_or(|end| !self.dominates(block, end))
    }

    /// Whether a cycle has more than one entry.
    pub fn is_irreducible(&self) -> bool {
        let enters_cycle =
            |from: Block, to: Block| self.position(to) <= self.position(from) && !self.dominates(to, from);
        self.live_blocks().any(|from| from.successors().into_iter().any(|to| enters_cycle(from, to)))
    }

    pub fn common_dominator(&self, mut first: Block, second: Block) -> Block {
        while !self.dominates(first, second) {
            first = self.dominator(first).expect("the entry dominates every block");
        }
        first
    }

    /// The loops that can end normally, outer ones first.
    pub fn loops(&self) -> impl DoubleEndedIterator<Item = LoopId> + '_ {
        (0..self.loops.len()).map(LoopId).filter(|&id| self.is_live(self[id].header))
    }

    pub fn loop_of(&self, block: Block) -> Option<LoopId> {
        self.nodes.get(&block)?.innermost
    }

    /// Innermost first.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = LoopId> + '_ {
        std::iter::successors(self.loop_of(block), |&id| self[id].parent)
    }

    pub fn depth(&self, block: Block) -> usize {
        self.loop_of(block).map_or(0, |id| self[id].depth)
    }

    pub fn contains(&self, id: LoopId, block: Block) -> bool {
        self.loops_around(block).any(|around| around == id)
    }

    pub fn is_innermost(&self, id: LoopId) -> bool {
        self[id].blocks.iter().all(|&block| self.loop_of(block) == Some(id))
    }

    /// Whether a value is computed outside a loop.
    pub fn is_invariant(&self, value: Value, id: LoopId) -> bool {
        !value.is_instruction() || !self.contains(id, value.block())
    }

    pub fn preheader(&self, id: LoopId) -> Block {
        self.dominator(self[id].header).expect("a header is not the entry")
    }

    pub fn latch(&self, id: LoopId) -> Block {
        let sources = self[id].header.predecessors();
        sources.into_iter().find(|&source| self.contains(id, source)).expect("a loop has a back edge")
    }

    /// An instruction that stands for a loop in messages.
    pub fn loop_end(&self, id: LoopId) -> Option<Value> {
        self[id].blocks.iter().rev().map(|block| block.terminator()).find(|end| !end.frames().is_empty())
    }

    /// The live blocks that a loop leaves to. One, after the latch, in the normal form of reverse mode.
    pub fn exits(&self, id: LoopId) -> Vec<Block> {
        let targets = self[id].blocks.iter().flat_map(|block| block.successors());
        let outside: super::OrderedSet<Block> =
            targets.filter(|&to| self.is_live(to) && !self.contains(id, to)).collect();
        outside.into_iter().collect()
    }
}

impl std::ops::Index<LoopId> for Cfg {
    type Output = Loop;

    fn index(&self, id: LoopId) -> &Loop {
        &self.loops[id.0]
    }
}

/// Copies a loop in loop-closed form, and runs the copy in its place if a condition holds. Returns the copy of each value.
pub fn version_loop(cfg: &Cfg, id: LoopId, condition: Value) -> Map<Value, Value> {
    let (Loop { header, blocks, .. }, mut copies) = (&cfg[id], Map::default());
    let entering =
        header.predecessors().into_iter().find(|it| !blocks.contains(it)).expect("it is entered").terminator();
    copy_blocks(blocks, header.function(), &mut copies, |_| true);
    let copy_of = |value: Value| copies.get(&value).copied().unwrap_or(value);
    let block_of = |block: Block| copy_of(block.as_value()).as_block().expect("a block's copy is a block");
    for &block in blocks {
        for phi in block.successors().into_iter().filter(|next| !blocks.contains(next)).flat_map(Block::phis) {
            phi.add_incoming(copy_of(phi.incoming_from(block)), block_of(block));
        }
    }
    Builder::before(entering).branch(condition, block_of(*header), *header);
    entering.erase();
    copies
}
