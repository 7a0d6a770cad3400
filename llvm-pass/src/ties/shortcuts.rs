//! Ties whose special side only saves work: the general side provably leaves the same values, as in
//! `if (x != 0) y += a * x`. At the tie a copy of it runs too, and gives its slopes to the values that stay.
//!
//! The proof knows nothing of NaN, of null pointers or of divisors of 0, so the copy tests for those. This needs no
//! runtime, and so it is all that a device or emitted C gets. There, a formula of the tested value alone needs no proof:
//! the copy tests that it has the same value.

use super::comparisons::Tie;
use super::proof::{Proof, Simple};
use super::regions::blocks_from;
use super::sites::{Site, build_general, slice_of};
use super::{detour, drop_foreign_edges, is_pure, operation, restate};
use crate::analysis::Facts;
use crate::ir::{Block, Builder, FloatTest, Map, Op, OrderedMap, OrderedSet, Value, copy_blocks};
use crate::rules::{Marker, Price, ScalarRule, Term};

/// A longer general side is not worth a second copy.
const LARGEST: usize = 400;

enum Sides {
    Selects(Vec<Value>),
    /// `exits` are where the sides may lead apart from the join.
    Branch {
        branch: Value,
        join: Block,
        exits: OrderedSet<Block>,
    },
}

pub struct Shortcut {
    root: Value,
    tie: Tie,
    /// Which successor or arm is the special one.
    special: usize,
    sides: Sides,
    is_proved: bool,
}

/// Whether the general side may run an instruction at the tie. On a CPU it must not trap or set `errno`.
fn may_run(at: Value, proof: &mut Proof, may_trap: bool) -> bool {
    match (at.op(), ScalarRule::of(at)) {
        (Op::Load, _) => at.is_plain_access(),
        (Op::Store, _) => at.is_plain_access() && at.accessed_type().is_real() && proof.changes_nothing(at),
        (Op::Br | Op::Phi, _) => true,
        (Op::FDiv, _) => proof.simplify(at.operand(1)) != Simple::Number(0.0),
        (_, Some(rule)) if rule.price() != Price::Addition && !may_trap => {
            is_pure(at) && matches!(proof.simplify(at), Simple::Number(number) if number.is_finite())
        }
        _ => is_pure(at),
    }
}

/// Whether nothing varies in these values but what the tie tests, so that they cannot agree with others by chance.
fn is_of_tested_alone(facts: &Facts, tie: &Tie, values: impl IntoIterator<Item = Value>) -> bool {
    let tested = slice_of([tie.tested, tie.against]).1;
    slice_of(values).1.into_iter().all(|leaf| tested.contains(&leaf) || !facts.varies(leaf))
}

impl Shortcut {
    pub fn of(facts: &Facts, site: &Site, ties: &OrderedMap<Value, Tie>) -> Option<Shortcut> {
        let (special, tie, may_trap) =
            (usize::from(!site.holds_at_tie()?), site.ties[0], !facts.program.target.is_native);
        let uses = Vec::from_iter(site.uses().filter(|at| at.operands().any(|it| it == site.root)));
        let (sides, pairs, blocks, from) = match &site.region {
            Some(region) if uses == [region.branch] && region.branch.op() == Op::Br && !region.repeats => {
                let (branch, join) = (region.branch, region.join);
                let (short, long) = (region.side(special), region.side(1 - special));
                let stays = |block: &Block| block.successors().into_iter().all(|it| it == join || short.contains(&it));
                let is_idle = |at: Value| {
                    is_pure(at) || matches!(at.op(), Op::Br | Op::Phi) || !at.may_write() && at.op() == Op::Load
                };
                let is_short = short.iter().all(stays) && short.iter().flat_map(|it| it.instructions()).all(is_idle);
                let mut pairs = Vec::new();
                for phi in join.phis() {
                    let general = region.results(phi, &long);
                    pairs.extend(
                        region
                            .results(phi, &short)
                            .into_iter()
                            .flat_map(|it| general.iter().map(move |&own| [it, own])),
                    );
                }
                let exits = long.iter().flat_map(|it| it.successors()).filter(|it| !long.contains(it)).collect();
                is_short.then_some((Sides::Branch { branch, join, exits }, pairs, long, branch))?
            }
            None if !uses.is_empty() && uses.iter().all(|at| at.op() == Op::Select && at.ty().is_real()) => {
                let pairs = uses.iter().map(|select| [1 + special, 2 - special].map(|index| select.operand(index)));
                (Sides::Selects(uses.clone()), pairs.collect(), OrderedSet::default(), uses[0])
            }
            _ => return None,
        };
        let (mut proof, code) =
            (Proof::new(&tie, from, &blocks), Vec::from_iter(blocks.iter().flat_map(|it| it.instructions())));
        let compares = |at: &Value| matches!(Marker::called_by(*at), Some(Marker::Compare(_)));
        let decides =
            |at: &Value| (ties.contains_key(at) && !may_trap) || at.users().iter().any(|user| user.op() == Op::Br);
        if code.len() > LARGEST
            || code.iter().filter(|at| compares(at)).any(decides)
            || !code.iter().all(|&at| may_run(at, &mut proof, may_trap))
        {
            return None;
        }
        let is_proved = pairs.iter().all(|&[one, other]| proof.are_equal(one, other));
        let is_testable = || may_trap && is_of_tested_alone(facts, &tie, pairs.iter().flatten().copied());
        ((is_proved || is_testable()) && proof.is_sound()).then_some(Shortcut {
            root: site.root,
            tie,
            special,
            sides,
            is_proved,
        })
    }

    /// The general side's result, if it is the same.
    fn formula(&self, builder: &Builder, special: Value, general: Value) -> Value {
        let [special, general] = [special, general].map(|it| Term::new(builder, it));
        let size = |it| Term::call("fabs", &[it]);
        let agrees = match self.is_proved {
            true => general.test(FloatTest::Equal, special),
            false => (1e-6 * size(special)).test(FloatTest::AtLeast, size(general - special)),
        };
        agrees.choose(general, special).value
    }

    fn keep_values(&self, builder: &Builder, special: Value, general: Value) -> Value {
        match special.ty().is_real() {
            true => Marker::Like.build(builder, &[special, self.formula(builder, special, general)]),
            false => special,
        }
    }

    /// Makes a copied instruction of the general side harmless. `leave_if` ends that side just before it.
    fn defuse(&self, at: Value, mut leave_if: impl FnMut(Value)) {
        let builder = Builder::before(at);
        if matches!(at.op(), Op::Load | Op::Store) && at.address().gep_base().op() != Op::Alloca {
            leave_if(builder.is_zero(at.address().gep_base()));
        } else if operation(at) == Some("fdiv") {
            let divisor = Term::new(&builder, at.operand(1));
            leave_if(builder.any(divisor.test(FloatTest::Equal, divisor.constant(0.0)).value));
        }
        if at.op() == Op::Store {
            let builder = Builder::before(at);
            let old = builder.load(at.accessed_type(), at.address());
            old.set_alignment(at.alignment());
            at.set_operand(0, self.keep_values(&builder, old, at.operand(0)));
        }
    }

    /// Copies one side to run from the end of a block. Returns a block after it, and what it gives the phis of the join.
    fn copy_side(&self, index: usize, from: Block) -> (Block, Vec<Value>) {
        let Sides::Branch { branch, join, ref exits } = self.sides else { unreachable!("a select has no blocks") };
        let (function, start) = (branch.function(), branch.successors()[index]);
        let is_inside = |it: Block| it != join && !exits.contains(&it);
        let (side, after) = (Vec::from_iter(blocks_from(start, is_inside)), function.add_block());
        let left = function.add_block();
        let mut copies =
            Map::from_iter(side.iter().flat_map(|it| it.successors()).map(|it| (it.as_value(), left.as_value())));
        copies.extend([(branch.block().as_value(), from.as_value()), (join.as_value(), after.as_value())]);
        copy_blocks(&side, function, &mut copies, |_| true);
        let copy = |value: Value| copies.get(&value).copied().unwrap_or(value);
        let copy_of_block = |block: Block| copy(block.as_value()).as_block().expect("it is a block");
        Builder::at_end(from).jump(copy_of_block(start));
        Builder::at_end(left).jump(after);
        side.iter().for_each(|&block| drop_foreign_edges(copy_of_block(block)));
        let gather = |phi: Value| {
            let made = Builder::at_end(after).phi(phi.ty());
            let is_own = |source: &Block| side.contains(source) || (*source == branch.block() && start == join);
            let incoming = phi.incoming().into_iter().filter(|it| is_own(&it.1));
            incoming.for_each(|(value, source)| made.add_incoming(copy(value), copy_of_block(source)));
            made.add_incoming(if phi.ty().is_real() { phi.ty().number(f64::NAN) } else { phi.ty().poison() }, left);
            made
        };
        let results = join.phis().into_iter().map(gather).collect();
        for at in side.iter().filter(|_| index != self.special).flat_map(|block| block.instructions()).map(copy) {
            self.defuse(at, |is_unsafe| detour(at, is_unsafe).block().terminator().set_successor(0, left));
        }
        (after, results)
    }

    pub fn take_general_side(&self) {
        match &self.sides {
            Sides::Selects(selects) => selects.iter().for_each(|&select| {
                restate(select, |builder| {
                    let is_tied = build_general(self.root, &[self.tie], select)[1];
                    builder.select(is_tied, self.formula(builder, select, select.operand(2 - self.special)), select)
                })
            }),
            &Sides::Branch { branch, join, .. } => {
                let aside = detour(branch, build_general(self.root, &[self.tie], branch)[1]).block();
                aside.terminator().erase();
                let (between, general) = self.copy_side(1 - self.special, aside);
                let (after, special) = self.copy_side(self.special, between);
                let builder = Builder::at_end(after);
                builder.locate(branch);
                for ((phi, special), general) in join.phis().into_iter().zip(special).zip(general) {
                    phi.add_incoming(self.keep_values(&builder, special, general), after);
                }
                builder.jump(join);
            }
        }
    }
}
