//! Finds the sums whose adjoint is known before they are computed, and seeds their terms directly.
//!
//! The returned value has the adjoint 1, and `outputs` knows those of stored results.
//! An operand of a sum has the sum's adjoint, provided that this is its only
//! use on every path from its definition: once, neither never nor twice. Factors that are known by then scale it.
//! A loop that only adds to such sums then carries nothing linear from one iteration to the next.

use super::linear::LinearCode;
use crate::analysis::Overwrites;
use crate::forward::Linear;
use crate::ir::{Block, Builder, Map, Op, OrderedMap, Set, Tag, Value};
use crate::rules::{Marker, Price, ScalarRule};

/// A use is in a block, or on the edge from that block to a phi's.
type Use = (Block, Option<Block>);

fn uses_of(code: &LinearCode, value: Value) -> Vec<Use> {
    let users: Set<Value> = value.users().into_iter().collect();
    let within = |user: Value| -> Vec<Use> {
        let edges =
            || user.incoming().into_iter().filter(|&(at, _)| at == value).map(|(_, from)| (from, Some(user.block())));
        match user.op() {
            Op::Phi => edges().collect::<Set<Use>>().into_iter().collect(),
            _ => user.operands().filter(|&at| at == value).map(|_| (user.block(), None)).collect(),
        }
    };
    users
        .into_iter()
        .flat_map(within)
        .chain(code.exit().filter(|_| code.output == Some(value)).map(|exit| (exit, None)))
        .collect()
}

/// Whether every path from a value's definition to the next, or to the return, passes exactly one use.
fn is_used_once(code: &LinearCode, value: Value) -> bool {
    let (uses, start) = (uses_of(code, value), value.block());
    if uses == [(start, None)] {
        return true;
    }
    let count = |at: Use| uses.iter().filter(|&&other| other == at).count();
    let (mut pending, mut seen) = (vec![(start, 0)], Set::default());
    while let Some((block, before)) = pending.pop() {
        let so_far = before + count((block, None));
        if block.terminator().op() == Op::Ret && so_far != 1 {
            return false;
        }
        for next in block.successors().into_iter().filter(|&next| code.cfg.is_live(next)) {
            match so_far + count((block, Some(next))) {
                1 if next == start => {}
                total if total > 1 || next == start => return false,
                total => pending.extend(seen.insert((next, total)).then_some((next, total))),
            }
        }
    }
    true
}

/// Builds as soon as these values, which all precede one instruction, are known.
fn earliest(code: &LinearCode, values: &[Value]) -> Builder {
    let last = values.iter().copied().filter(|value| value.is_instruction());
    let last = last.reduce(|one, other| if code.cfg.precedes(one, other) { other } else { one });
    last.map_or_else(|| Builder::before(code.sweep.function.entry().first()), Builder::after)
}

/// A slope that no loop changes, computed as early as its ingredients allow.
fn hoisted(code: &LinearCode, overwrites: &Overwrites, slope: Value, depth: usize) -> Option<Value> {
    let is_math = slope.is_call()
        && slope.op() != Op::Invoke
        && ScalarRule::of(slope).is_some()
        && slope.operands().all(|at| at.as_function().is_some() || !at.ty().is_pointer());
    // A load that runs early could fault where the program would have stopped first.
    let is_certain =
        || !code.cfg.is_conditional(slope.block()) && code.cfg.blocks.iter().all(|&it| code.cfg.is_live(it));
    let is_constant = overwrites
        .lifetimes
        .get(&slope)
        .is_some_and(|it| it.is_constant && code.cfg.depth(slope.block()) == 0 && is_certain());
    let is_pure = slope.is_instruction()
        && slope.op() != Op::Phi
        && (is_math || is_constant || slope.is_speculatable() && !slope.may_read());
    // The function's own branch may be what keeps this from raising an exception.
    let is_protected = || {
        let is_cheap = ScalarRule::of(slope).is_none_or(|rule| rule.price() == Price::Addition);
        !is_cheap && slope.tag(Tag::Quiet).is_none() && code.cfg.is_conditional(slope.block())
    };
    if !is_pure || depth == 0 || is_protected() {
        return Some(slope).filter(|slope| !slope.is_instruction() || code.cfg.loop_of(slope.block()).is_none());
    }
    let operands = slope
        .operands()
        .map(|operand| hoisted(code, overwrites, operand, depth - 1))
        .collect::<Option<Vec<Value>>>()?;
    let mut each = operands.iter().copied();
    let copy = earliest(code, &operands).copy_with(slope, |_| each.next().expect("one for each"));
    Some(if is_math { copy.make_pure() } else { copy })
}

/// The adjoint that an instruction passes unchanged or scaled to its linear operands.
fn passed_on(code: &LinearCode, overwrites: &Overwrites, instruction: Value, adjoint: Value) -> Option<Value> {
    let scaled = |build: &dyn Fn(&Builder, Value) -> Value| {
        hoisted(code, overwrites, instruction.operand(1), 8)
            .map(|slope| build(&earliest(code, &[adjoint, slope]), slope))
    };
    match (instruction.op(), Marker::called_by(instruction)) {
        (Op::FAdd | Op::Phi, _) => Some(adjoint),
        (Op::FNeg, _) => Some(earliest(code, &[adjoint]).negate(adjoint)),
        (Op::FpExt | Op::FpTrunc, _) => {
            Some(earliest(code, &[adjoint]).resize_real(adjoint, instruction.operand(0).ty()))
        }
        (Op::FMul, _) => scaled(&|builder, slope| builder.binary(Op::FMul, adjoint, slope)),
        (_, Some(scale @ Marker::Scale(_))) => scaled(&|builder, slope| scale.build(builder, &[adjoint, slope])),
        _ => None,
    }
}

/// A sum that LLVM made unconditional, `c ? sum + term : sum`, uses the sum twice. This is `sum + (c ? term : 0)`.
fn unconditional_sum(code: &mut LinearCode, select: Value) -> Option<()> {
    let is_sum_of =
        |sum: Value, base: Value| sum.op() == Op::FAdd && code.has_one_use(sum) && sum.operands().any(|at| at == base);
    let side = (1..3).find(|&side| is_sum_of(select.operand(side), select.operand(3 - side)))?;
    let (builder, sum, base) = (Builder::before(select), select.operand(side), select.operand(3 - side));
    let (term, zero) = (sum.operand(usize::from(sum.operand(0) == base)), select.ty().zero());
    let chosen =
        builder.select(select.operand(0), if side == 1 { term } else { zero }, if side == 1 { zero } else { term });
    let total = builder.loose(Op::FAdd, base, chosen);
    code.replace(select, total);
    code.replace(sum, zero);
    code.add(chosen, None);
    Some(())
}

/// The values with a known adjoint. Those that pass it on to their operands also have what they pass on.
fn find(
    code: &LinearCode,
    overwrites: &Overwrites,
    output: Option<Value>,
    seeds: &[Value],
) -> OrderedMap<Value, (Value, Option<Value>)> {
    let mut known: OrderedMap<_, _> = seeds.iter().map(|&it| (it, (it.operand(1), Some(it.operand(1))))).collect();
    let mut pending: Vec<(Value, Value)> = seeds.iter().map(|seed| (seed.operand(0), seed.operand(1))).collect();
    pending.extend(output.map(|output| (output, output.ty().number(1.0))));
    while let Some((value, adjoint)) = pending.pop() {
        if code.is_linear(value)
            && !known.contains_key(&value)
            && code.cfg.precedes(adjoint, value)
            && is_used_once(code, value)
        {
            let passed = passed_on(code, overwrites, value, adjoint).filter(|_| code.role(value).is_none());
            known.insert(value, (adjoint, passed));
            pending
                .extend(passed.into_iter().flat_map(|passed| value.operands().map(move |operand| (operand, passed))));
        }
    }
    loop {
        let is_fed = |value: Value, adjoint: Value| {
            value.users().iter().all(|user| known.get(user).is_some_and(|entry| entry.1 == Some(adjoint)))
        };
        // A term of a phi is seeded at the end of its block, which must then lead nowhere else.
        let is_seedable = |(term, from): (Value, Block)| {
            known.contains_key(&term) || !code.is_linear(term) || from.successors().len() == 1
        };
        let holds = |value: Value, adjoint| {
            is_fed(value, adjoint) && (value.op() != Op::Phi || value.incoming().into_iter().all(is_seedable))
        };
        let failed: Set<Value> =
            known.iter().filter(|&(&value, &(adjoint, _))| !holds(value, adjoint)).map(|(&value, _)| value).collect();
        if failed.is_empty() {
            return known;
        }
        known.retain(|value, _| !failed.contains(value));
    }
}

/// Adds a known adjoint to that of a tangent.
pub fn seed(code: &mut LinearCode, builder: &Builder, tangent: Value, adjoint: Value) -> Value {
    let ty = builder.module.void().function(&[tangent.ty(); 2]);
    let seed = builder.call_as(ty, builder.module.pointer().poison(), &[tangent, adjoint]);
    code.add(seed, Some(Linear::Seed));
    seed
}

pub fn seed_terms(code: &mut LinearCode, overwrites: &Overwrites, seeds: &[Value]) {
    for select in code.cfg.live_instructions() {
        if code.is_linear(select) && select.op() == Op::Select && select.ty().is_real() {
            unconditional_sum(code, select);
        }
    }
    if code.cfg.loops().next().is_none() {
        return;
    }
    let output = code.output.filter(|output| output.ty().is_real());
    let known = find(code, overwrites, output, seeds);
    if !known.keys().any(|value| value.op() == Op::Phi && code.cfg.loop_of(value.block()).is_some()) {
        return;
    }
    let passing: Map<Value, Value> = known.iter().filter_map(|(&value, &(_, passed))| Some((value, passed?))).collect();
    for (&value, &(adjoint, passed)) in &known {
        let terms = match passed {
            None => vec![(value, adjoint, Builder::after(value))],
            Some(passed) if value.op() == Op::Phi => {
                let edges = value.incoming().into_iter().filter(|(term, _)| !known.contains_key(term));
                edges.map(|(term, from)| (term, passed, Builder::before(from.terminator()))).collect()
            }
            Some(passed) => value
                .operands()
                .filter(|term| !known.contains_key(term))
                .map(|term| (term, passed, Builder::before(value)))
                .collect(),
        };
        for (term, adjoint, builder) in terms {
            if code.is_linear(term) {
                seed(code, &builder, term, adjoint);
            }
        }
    }
    seeds.iter().for_each(|&seed| code.erase(seed));
    passing.into_keys().filter(|it| !seeds.contains(it)).for_each(|value| code.replace(value, value.ty().zero()));
    code.output = code.output.filter(|_| output.is_none_or(|output| !known.contains_key(&output)));
}
