//! Puts conditions in the form in which their ties can be followed: as logic on values, and not as small branches.

use super::comparisons::Comparison;
use super::is_pure;
use crate::ir::{Block, Builder, Caution, Function, Op, Passes, Value};

const LONGEST_OPERAND: usize = 12;

/// Runs the second operand of an `&&` or `||` whatever the first is, if that can do no harm.
fn flatten(head: Block) -> Option<()> {
    let (branch, sides) = (head.terminator(), head.successors());
    let condition = branch.branch_condition()?;
    let aside = (0..2).find(|&it| sides[it].successors() == [sides[1 - it]] && sides[it].predecessors() == [head])?;
    let (join, mut code) = (sides[1 - aside], sides[aside].instructions());
    code.pop();
    let is_harmless = |&at: &Value| is_pure(at) && at.is_speculatable() && Caution::All.risky_operand(at).is_none();
    let [phi] = join.phis()[..] else { return None };
    (phi.ty() == condition.ty() && code.len() <= LONGEST_OPERAND && code.iter().all(is_harmless)).then_some(())?;
    code.into_iter().for_each(|at| at.move_before(branch));
    let mut arms = [phi.incoming_from(head); 2];
    arms[aside] = phi.incoming_from(sides[aside]);
    (arms[0] != arms[1]).then_some(())?;
    let either = Builder::before(branch).select(condition, arms[0], arms[1]);
    let edges = phi.incoming().into_iter().enumerate().filter(|(_, (_, from))| [head, sides[aside]].contains(from));
    edges.for_each(|(index, _)| phi.set_operand(index, either));
    Some(())
}

/// Whether an instruction combines the outcomes of comparisons, as truth values or as small numbers.
pub fn is_logic(at: Value) -> bool {
    use Op::*;
    let combines = match at.op() {
        Select => at.ty().lane() == at.operand(0).ty().lane() || at.operands().skip(1).all(Value::is_constant),
        Add | Sub => at.operands().all(is_logic),
        op => matches!(op, And | Or | Xor | ZExt | SExt | Trunc | ICmp | Freeze),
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

pub fn straighten(function: Function, passes: &Passes) {
    while function.blocks().into_iter().filter_map(flatten).count() > 0 {
        passes.run(function, "simplifycfg");
    }
    let feeds_phi = |at: Value| Comparison::of(at).is_some() && at.users().into_iter().any(|user| user.op() == Op::Phi);
    if function.call_sites().into_iter().any(feeds_phi) {
        passes.run(function, "jump-threading");
    }
    function.blocks().into_iter().for_each(|block| sink_logic(block.terminator()));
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
