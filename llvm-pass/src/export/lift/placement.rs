//! Says which instructions are written within the expression that uses them, and which get a statement.
//!
//! An instruction with one use moves down to it, within its block and past no write if it reads memory. An address,
//! and what is as cheap, is written out at each use.

use super::math_function;
use crate::ir::{Block, Cfg, Map, Op, Set, Value};

/// The operations that one expression may hold.
const HEAVIEST: usize = 12;
const HEAVIEST_REPEATED: usize = 4;

#[derive(Default)]
pub struct Placement {
    inlined: Set<Value>,
}

/// The block in which a user needs a value.
fn site(user: Value, value: Value) -> Block {
    let from = || user.incoming().into_iter().find(|&(incoming, _)| incoming == value).expect("it is a user").1;
    if user.op() == Op::Phi { from() } else { user.block() }
}

fn has_effect(at: Value) -> bool {
    at.may_write() || at.op() == Op::Call && math_function(at).is_none() && (at.may_read() || at.may_unwind())
}

fn is_repeatable(at: Value) -> bool {
    let is_index = |user: Value| user.op() == Op::Gep || user.op() == Op::SExt;
    let feeds_phi = || at.users().iter().any(|user| user.op() == Op::Phi);
    match at.op() {
        Op::Gep => at.label().is_none() && !feeds_phi(),
        Op::SExt | Op::ExtractValue | Op::ExtractElement => at.label().is_none(),
        Op::ZExt => at.is_non_negative(),
        Op::Add | Op::Mul | Op::Shl => {
            at.operand(1).is_constant() && at.label().is_none() && at.users().into_iter().all(is_index)
        }
        _ => false,
    }
}

/// Whether the expression for a user would mention an operand more than once.
fn needs_variable(at: Value, user: Value) -> bool {
    let is_insertion = |value: Value| matches!(value.op(), Op::InsertValue | Op::InsertElement);
    // These predicates are two comparisons in C: ordered and unequal, and their relatives.
    let is_double_test = user.op() == Op::FCmp && [6, 7, 8, 9].contains(&user.float_predicate());
    is_double_test || user.op() == Op::Switch || is_insertion(user) && user.operand(0) == at && !is_insertion(at)
}

fn weight(at: Value) -> usize {
    usize::from(!matches!(at.op(), Op::Load | Op::SExt | Op::ZExt | Op::InsertValue | Op::InsertElement))
}

impl Placement {
    pub fn new(cfg: &Cfg) -> Placement {
        let (mut inlined, mut repeated, mut weights) = (Set::default(), Set::default(), Map::default());
        for at in cfg.blocks.iter().flat_map(|block| block.instructions()) {
            if matches!(at.op(), Op::Phi | Op::Alloca) || at.ty().is_void() {
                continue;
            }
            let sum = |among: &Set<Value>| -> usize {
                weight(at)
                    + at.operands().filter(|operand| among.contains(operand)).map(|at| weights[&at]).sum::<usize>()
            };
            let is_only_use = |user: Value| {
                let is_returned = user.op() == Op::Ret && at.next() == Some(user);
                let is_plain = at.label().is_none() || user.op() == Op::Phi || is_returned;
                site(user, at) == at.block()
                    && is_plain
                    && !needs_variable(at, user)
                    && (is_returned || !has_effect(at))
            };
            let users = at.users();
            if matches!(users[..], [user] if is_only_use(user)) && sum(&inlined) <= HEAVIEST {
                weights.insert(at, sum(&inlined));
            } else if is_repeatable(at) && sum(&repeated) <= HEAVIEST_REPEATED && !users.is_empty() {
                weights.insert(at, sum(&repeated));
                // What a repeated expression is made of is repeated too, or else a variable.
                for operand in at.operands() {
                    Placement::make_repeatable(operand, &mut inlined, &mut repeated);
                }
                repeated.insert(at);
            } else {
                continue;
            }
            inlined.insert(at);
        }
        let mut placement = Placement { inlined };
        cfg.blocks.iter().for_each(|&block| placement.keep_loads_before_writes(block, &repeated));
        placement
    }

    fn make_repeatable(operand: Value, inlined: &mut Set<Value>, repeated: &mut Set<Value>) {
        if !inlined.contains(&operand) || repeated.contains(&operand) {
            return;
        }
        if is_repeatable(operand) {
            operand.operands().for_each(|inner| Placement::make_repeatable(inner, inlined, repeated));
            repeated.insert(operand);
        } else {
            inlined.remove(&operand);
        }
    }

    fn keep_loads_before_writes(&mut self, block: Block, repeated: &Set<Value>) {
        // For each instruction, how many effects of the block follow the statement that it is part of.
        let (mut later_effects, mut effects) = (Map::default(), 0);
        for at in block.instructions().into_iter().rev() {
            let is_moved = self.inlined.contains(&at) && !repeated.contains(&at);
            let user = is_moved.then(|| at.users()[0]);
            let mut at_statement = user.map_or(effects + usize::from(has_effect(at)), |user| {
                later_effects.get(&user).copied().filter(|_| user.op() != Op::Phi).unwrap_or(0)
            });
            if at.op() == Op::Load && at_statement != effects {
                self.inlined.remove(&at);
                at_statement = effects + usize::from(has_effect(at));
            }
            effects += usize::from(has_effect(at));
            later_effects.insert(at, if is_moved && has_effect(at) { effects } else { at_statement });
        }
    }

    pub fn is_inlined(&self, value: Value) -> bool {
        self.inlined.contains(&value)
    }

    /// Adds the values with a variable that the expression for this one reads.
    pub fn leaves(&self, value: Value, found: &mut Vec<Value>) {
        if self.is_inlined(value) {
            value.operands().for_each(|operand| self.leaves(operand, found));
        } else if value.is_instruction() || value.is_parameter() {
            found.push(value);
        }
    }
}
