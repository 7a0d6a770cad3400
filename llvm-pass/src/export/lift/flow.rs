//! Nests the blocks of a reducible function, following its dominator tree.
//!
//! A block with one way in stands in the branch that leads to it. One with several follows the statement of its
//! dominator, or of the loops around that, under a label. Every other edge is a `goto` or a `continue` at first.

use super::expressions::Lifter;
use crate::export::tree::{Expr, Label, Loop, Operator, Statement};
use crate::ir::{Block, Cfg, LoopId, Map, Op, OrderedMap, Set, Value};

struct Structurer<'a, 'l> {
    cfg: &'a Cfg,
    lifter: &'a mut Lifter<'l>,
    /// The blocks that follow the statements of a block, and those that follow the loop that it heads.
    after_block: Map<Block, Vec<Block>>,
    after_loop: Map<Block, Vec<Block>>,
    labelled: Set<Block>,
    /// The headers of the loops that are being written.
    open: Vec<Block>,
}

/// The exit that ends a loop in the ordinary way.
fn main_exit(cfg: &Cfg, id: LoopId) -> Option<Block> {
    let tests = [cfg[id].header, cfg.latch(id)].into_iter().chain(cfg[id].blocks.iter().copied());
    let mut exits = tests.flat_map(Block::successors).filter(|&to| !cfg.contains(id, to));
    exits.find(|&to| cfg.is_live(to))
}

impl Structurer<'_, '_> {
    fn place(&mut self, block: Block, dominator: Block) {
        let cfg = self.cfg;
        let left = cfg.loops_around(dominator).take_while(|&id| !cfg.contains(id, block)).last();
        let sources: Set<Block> =
            block.predecessors().into_iter().filter(|&from| cfg.position(from) < cfg.position(block)).collect();
        if sources.len() > 1 || left.is_some_and(|id| main_exit(cfg, id) == Some(block)) {
            self.labelled.insert(block);
            let list = left.map_or((&mut self.after_block, dominator), |id| (&mut self.after_loop, cfg[id].header));
            list.0.entry(list.1).or_default().push(block);
        }
    }

    /// The label at the end of a loop's body.
    fn next_iteration(&self, header: Block) -> Label {
        self.cfg.blocks.len() + self.cfg.position(header)
    }

    fn edge(&mut self, from: Block, to: Block) -> Vec<Statement> {
        let mut statements = self.lifter.copies(from, to);
        if self.open.contains(&to) {
            statements.push(Statement::Goto(self.next_iteration(to)));
        } else if self.labelled.contains(&to) {
            statements.push(Statement::Goto(self.cfg.position(to)));
        } else {
            self.tree(to, &mut statements);
        }
        statements
    }

    fn switch(&mut self, end: Value) -> Vec<Statement> {
        let (block, default) = (end.block(), end.successors()[0]);
        let mut tests: OrderedMap<Block, Vec<Expr>> = OrderedMap::default();
        for (case, to) in end.cases().into_iter().filter(|&(_, to)| to != default) {
            let test = Expr::binary(Operator::Equal, self.lifter.plain(end.operand(0)), self.lifter.plain(case));
            tests.entry(to).or_default().push(test);
        }
        let mut rest = self.edge(block, default);
        for (to, tests) in tests.into_iter().rev() {
            let any = tests.into_iter().reduce(|any, test| Expr::binary(Operator::Or, any, test));
            rest = vec![Statement::If(any.expect("a case leads there"), self.edge(block, to), rest)];
        }
        rest
    }

    fn block(&mut self, block: Block, into: &mut Vec<Statement>) {
        into.extend(self.lifter.statements(block));
        let end = block.terminator();
        match (end.op(), end.branch_condition()) {
            (Op::Ret, _) => into.push(Statement::Return(end.operands().next().map(|result| self.lifter.plain(result)))),
            (Op::Switch, _) => into.extend(self.switch(end)),
            (Op::Br, Some(condition)) if end.successors()[0] != end.successors()[1] => {
                let [then, otherwise] = [0, 1].map(|index| self.edge(block, end.successors()[index]));
                into.push(Statement::If(self.lifter.value(condition), then, otherwise));
            }
            (Op::Br, _) => into.extend(self.edge(block, end.successors()[0])),
            _ => into.push(Statement::Unreachable),
        }
        let later = self.after_block.remove(&block);
        self.follow(later, into);
    }

    fn follow(&mut self, blocks: Option<Vec<Block>>, into: &mut Vec<Statement>) {
        for block in blocks.into_iter().flatten() {
            into.push(Statement::Label(self.cfg.position(block)));
            self.tree(block, into);
        }
    }

    /// Writes a block and all that it dominates.
    fn tree(&mut self, block: Block, into: &mut Vec<Statement>) {
        let Some(id) = self.cfg.loop_of(block).filter(|&id| self.cfg[id].header == block) else {
            return self.block(block, into);
        };
        let mut body = Vec::new();
        self.open.push(block);
        self.block(block, &mut body);
        self.open.pop();
        body.push(Statement::Label(self.next_iteration(block)));
        let blocks = self.cfg[id].blocks.iter().filter(|_| self.cfg.is_innermost(id));
        let accesses: Vec<Value> =
            blocks.flat_map(|at| at.instructions()).filter(|at| at.may_read() || at.may_write()).collect();
        let is_parallel = !accesses.is_empty() && accesses.into_iter().all(Value::is_parallel_access);
        into.push(Statement::Loop(Box::new(Loop { body, is_parallel, ..Loop::default() })));
        let later = self.after_loop.remove(&block);
        self.follow(later, into);
    }
}

pub fn structure(cfg: &Cfg, lifter: &mut Lifter) -> Vec<Statement> {
    let (after_block, after_loop, labelled, open) = Default::default();
    let mut structurer = Structurer { cfg, lifter, after_block, after_loop, labelled, open };
    for &block in &cfg.blocks {
        cfg.dominator(block).inspect(|&dominator| structurer.place(block, dominator));
    }
    let mut body = Vec::new();
    structurer.tree(cfg.blocks[0], &mut body);
    body
}
