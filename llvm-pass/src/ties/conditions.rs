//! Puts conditions in the form in which their ties can be followed: as logic on values, and not as small branches.

use super::comparisons::Comparison;
use super::is_pure;
use crate::ir::{Block, Builder, Caution, Function, Op, Passes, Value};

const LONGEST_OPERAND: usize = 12;
const LONGEST_CHOICE: usize = 8;

/// The code of a block that only computes the second operand of an `&&` or `||`, if it can do no harm to run it anyway.
fn second_operand(head: Block, block: Block) -> Option<Vec<Value>> {
    let is_harmless = |&at: &Value| is_pure(at) && at.is_speculatable() && Caution::All.risky_operand(at).is_none();
    let mut code = (block.predecessors() == [head]).then(|| block.instructions())?;
    code.pop();
    (code.len() <= LONGEST_OPERAND && code.iter().all(is_harmless)).then_some(code)
}

/// Makes one branch of two equalities that share a side.
fn join_branches(head: Block) -> Option<()> {
    let equality = |block: Block| {
        let is_equality =
            |&it: &Value| Comparison::of(it).is_some_and(Comparison::is_equality) || it.op() == Op::Select;
        block.terminator().branch_condition().filter(is_equality)
    };
    let (branch, sides, first) = (head.terminator(), head.successors(), equality(head)?);
    let aside = (0..2)
        .find(|&it| sides[it].successors().contains(&sides[1 - it]) && second_operand(head, sides[it]).is_some())?;
    let (next, shared, second) = (sides[aside], sides[1 - aside], equality(sides[aside])?);
    shared.phis().iter().all(|phi| phi.incoming_from(head) == phi.incoming_from(next)).then_some(())?;
    let (builder, to_shared) = (Builder::before(next.terminator()), next.successors()[0] == shared);
    let mut arms = [builder.module.bool(to_shared); 2];
    arms[aside] = second;
    next.terminator().set_operand(0, builder.select(first, arms[0], arms[1]));
    shared.phis().into_iter().for_each(|phi| phi.retain_incoming(|from| from != head));
    Builder::before(branch).jump(next);
    branch.erase();
    Some(())
}

/// Makes a select of an `&&` or `||` that gives a value.
fn flatten(head: Block) -> Option<()> {
    let (branch, sides) = (head.terminator(), head.successors());
    let condition = branch.branch_condition()?;
    let aside = (0..2).find(|&it| sides[it].successors() == [sides[1 - it]])?;
    let code = second_operand(head, sides[aside])?;
    let [phi] = sides[1 - aside].phis()[..] else { return None };
    (phi.ty() == condition.ty()).then_some(())?;
    code.into_iter().for_each(|at| at.move_before(branch));
    let mut arms = [phi.incoming_from(head); 2];
    arms[aside] = phi.incoming_from(sides[aside]);
    (arms[0] != arms[1]).then_some(())?;
    let either = Builder::before(branch).select(condition, arms[0], arms[1]);
    let edges = phi.incoming().into_iter().enumerate().filter(|(_, (_, from))| [head, sides[aside]].contains(from));
    edges.for_each(|(index, _)| phi.set_operand(index, either));
    Some(())
}

/// Whether an integer is one of a few constants, as the result of a three-way comparison is.
fn is_code(value: Value, depth: usize) -> bool {
    match value.op() {
        _ if value.is_constant() => true,
        Op::ZExt | Op::SExt => value.operand(0).ty().lane().int_bits() == 1,
        Op::Select => depth > 0 && value.operands().skip(1).all(|arm| is_code(arm, depth - 1)),
        _ => {
            value.callee().is_some_and(|it| ["llvm.scmp.", "llvm.ucmp."].iter().any(|name| it.name().starts_with(name)))
        }
    }
}

/// Whether an instruction combines the outcomes of comparisons, as truth values or as small numbers.
pub fn is_logic(at: Value) -> bool {
    use Op::*;
    let combines = match at.op() {
        Select => {
            at.ty().lane() == at.operand(0).ty().lane() || at.operands().skip(1).all(|arm| is_code(arm, LONGEST_CHOICE))
        }
        Add | Sub => at.operands().all(is_logic),
        op => matches!(op, And | Or | Xor | ZExt | SExt | Trunc | ICmp),
    };
    at.is_instruction() && at.ty().lane().is_int() && combines
}

/// Puts the logic of a branch just before it, after any other use of the same comparisons.
fn sink_logic(user: Value) {
    let is_own =
        |it: &Value| is_logic(*it) && it.op() != Op::ICmp && it.users() == [user] && it.block() == user.block();
    for operand in user.operands().filter(is_own) {
        operand.move_before(user);
        sink_logic(operand);
    }
}

/// Has a flag that goes into a phi used by an instruction first, where a site can start.
fn pass_flags_on(phi: Value) {
    fn is_flag(value: Value, depth: usize) -> bool {
        Comparison::of(value).is_some()
            || (depth > 0 && is_logic(value) && value.operands().any(|it| is_flag(it, depth - 1)))
    }
    for (index, (flag, source)) in phi.incoming().into_iter().enumerate() {
        if source.successors().len() == 1 && is_flag(flag, 6) {
            phi.set_operand(index, Builder::before(source.terminator()).freeze(flag));
        }
    }
}

pub fn straighten(function: Function, passes: &Passes) {
    while function.blocks().into_iter().filter_map(|block| flatten(block).or_else(|| join_branches(block))).count() > 0
    {
        passes.run(function, "simplifycfg");
    }
    let feeds_phi = |at: Value| Comparison::of(at).is_some() && at.users().into_iter().any(|user| user.op() == Op::Phi);
    // clang leaves a scope with variables through a number that says where to go on.
    let is_destination = |phi: Value| {
        let is_tested = |user: &Value| matches!(user.op(), Op::ICmp | Op::Switch) && user.block() == phi.block();
        phi.operands().all(|it| it.as_int().is_some()) && phi.users().iter().all(is_tested)
    };
    if function.call_sites().into_iter().any(feeds_phi)
        || function.blocks().into_iter().flat_map(Block::phis).any(is_destination)
    {
        passes.run(function, "jump-threading");
    }
    function.blocks().into_iter().for_each(|block| sink_logic(block.terminator()));
    function.blocks().into_iter().flat_map(Block::phis).for_each(pass_flags_on);
}

/// `std::max` chooses between two addresses. Makes it choose between the values that it has compared.
pub fn choose_values_for_addresses(function: Function) {
    let rewrite = |load: Value| {
        let choice = Some(load.operand(0)).filter(|it| it.is_instruction() && it.op() == Op::Select)?;
        let test = Comparison::of(choice.operand(0))?;
        let is_current = |earlier: Value| {
            std::iter::successors(Some(earlier), |at| at.next().filter(|next| !next.may_write())).any(|at| at == load)
        };
        let value_at = |index: usize| {
            let is_from =
                |it: &Value| it.op() == Op::Load && it.address() == choice.operand(index) && it.ty() == load.ty();
            [test.left, test.right].into_iter().find(is_from).filter(|&it| is_current(it))
        };
        let (then, otherwise) = (value_at(1)?, value_at(2)?);
        load.replace(Builder::before(load).select(test.call, then, otherwise));
        (!choice.is_used()).then(|| choice.erase())
    };
    let loads =
        Vec::from_iter(function.instructions().into_iter().filter(|at| at.op() == Op::Load && at.is_plain_access()));
    loads.into_iter().for_each(|load| _ = rewrite(load));
}
