//! Moves that make a sweep cheaper to reverse. LLVM's passes cannot run here, since they would mix linear and
//! ordinary code.

use super::linear::LinearCode;
use crate::forward::Linear;
use crate::ir::{Block, LoopId, Map, Op, Set, Tag, Type, Value};
use crate::rules::{Marker, Price, ScalarRule};

/// What makes two computations the same, also where one calls `cos` and the other `llvm.cos`.
fn identity(value: Value) -> Option<(&'static str, Type, Vec<Value>)> {
    let rule = ScalarRule::of(value).filter(|_| Marker::called_by(value).is_none())?;
    let is_canonical = value.callee().is_none_or(|callee| ScalarRule::stem(&callee.name()) == Some(rule.name));
    (is_canonical && value.op() != Op::Invoke)
        .then(|| (rule.name, value.ty(), value.operands().take(rule.arity).collect()))
}

/// Hoists slopes out of loops, and shares them with each other and with the function's own arithmetic.
fn share_slopes(code: &LinearCode) {
    let (cfg, slopes) = (&code.cfg, &code.sweep.slopes);
    let mut known: Map<_, Vec<Value>> = Map::default();
    for value in cfg.live_instructions().into_iter().filter(|&at| !code.is_linear(at)) {
        let is_slope = slopes.contains(&value);
        // A function of libm may raise an exception where a branch keeps the program from calling it.
        let is_call = ScalarRule::of(value).is_some_and(|rule| rule.price() == Price::Call || rule.name == "sqrt");
        let can_move = is_slope && !(is_call && cfg.is_conditional(value.block()));
        while let Some(id) =
            cfg.loop_of(value.block()).filter(|&id| can_move && value.operands().all(|at| cfg.is_invariant(at, id)))
        {
            value.move_before(cfg.preheader(id).terminator());
        }
        let Some(alike) = identity(value).map(|identity| known.entry(identity).or_default()) else { continue };
        let reaches = |earlier: &Value| {
            cfg.dominates(earlier.block(), value.block())
                && cfg.loop_of(earlier.block()).is_none_or(|id| cfg.contains(id, value.block()))
        };
        match alike.iter().position(reaches) {
            Some(index) if is_slope => value.replace_uses(alike[index]),
            Some(index) if slopes.contains(&alike[index]) && alike[index].block() == value.block() => {
                value.move_before(alike[index]);
                std::mem::replace(&mut alike[index], value).replace_uses(value);
            }
            _ => alike.push(value),
        }
    }
}

/// Moves linear instructions into the one branch that uses them, so that the reverse sweep skips them with it.
/// A load moves only in a loop body that writes no shadow.
fn sink_linear_code(code: &LinearCode) {
    let cfg = &code.cfg;
    let writes = |block: &Block| {
        code.linear_in(*block)
            .any(|at| matches!(code.role(at), Some(Linear::Store | Linear::Backward | Linear::Call(_))))
    };
    let writing: Set<Option<LoopId>> =
        cfg.live_blocks().filter(writes).flat_map(|block| cfg.loops_around(block).map(Some).chain([None])).collect();
    for block in cfg.live_blocks().rev() {
        let level = cfg.loop_of(block);
        for instruction in code.linear_in(block).rev() {
            let can_move = match code.role(instruction) {
                Some(Linear::Load { .. }) => !writing.contains(&level),
                role => role.is_none() && instruction.op() != Op::Phi,
            };
            let sites = instruction.users().into_iter().flat_map(|user| match user.op() {
                Op::Phi => user
                    .incoming()
                    .into_iter()
                    .filter(|&(value, _)| value == instruction)
                    .map(|(_, from)| from)
                    .collect(),
                _ => vec![user.block()],
            });
            let common = sites.reduce(|one, other| cfg.common_dominator(one, other)).filter(|_| can_move);
            let target = std::iter::successors(common, |&at| cfg.dominator(at)).find(|&at| cfg.loop_of(at) == level);
            if let Some(target) =
                target.filter(|&target| code.output != Some(instruction) && !code.post_dominates(target, block))
            {
                instruction.move_before(target.first_ordinary());
            }
        }
    }
}

pub fn tidy(code: &mut LinearCode) {
    share_slopes(code);
    sink_linear_code(code);
}

/// The load of `*p` in `*p += term`, if the store follows before anything else can write there.
fn old_value(code: &LinearCode, store: Value, sum: Value) -> Option<Value> {
    let is_own = code.is_linear(sum) && sum.block() == store.block() && code.has_one_use(sum);
    match code.role(sum).filter(|_| is_own) {
        Some(Linear::Load { part_of: None }) if sum.address() == store.address() && sum.tag(Tag::Shared).is_none() => {
            let mut between = std::iter::successors(sum.next(), |at| at.next()).take_while(|&at| at != store);
            between.all(|at| matches!(code.role(at), None | Some(Linear::Load { .. }))).then_some(sum)
        }
        None if is_own && sum.op() == Op::FAdd => sum.operands().find_map(|term| old_value(code, store, term)),
        _ => None,
    }
}

/// The reverse of `*p += term` only reads the adjoint. This hides that it reads `*p`, which the schedules must know.
pub fn find_additions(code: &mut LinearCode) {
    let is_plain = |at: &Value| {
        matches!(code.role(*at), Some(Linear::Store))
            && [Tag::Adds, Tag::Shared].iter().all(|&tag| at.tag(tag).is_none())
    };
    for store in Vec::from_iter(code.cfg.live_instructions().into_iter().filter(is_plain)) {
        // Other accesses to the element would have to stay in order with this one.
        let is_alone = |old: &Value| {
            old.ty().is_real() && store.address().users().iter().filter(|&&it| code.role(it).is_some()).count() == 2
        };
        if let Some(old) = old_value(code, store, store.operand(0)).filter(is_alone) {
            old.replace_uses(old.ty().zero());
            code.erase(old);
            store.set_tag(Tag::Adds, 1);
        }
    }
}
