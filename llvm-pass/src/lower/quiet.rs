//! Keeps a derivative from raising a floating-point exception, or setting `errno`, where its function does not.
//!
//! Slopes run among the function's own arithmetic, whose exceptions must stay. So a slope at a pole is computed from
//! harmless operands, and then replaced by the infinity that it stands for. A reverse sweep runs after the function,
//! so it simply holds exceptions back.

use super::guards::is_guarded;
use crate::ir::{
    Block, Builder, Cfg, FloatTest, Function, LoopId, Note, Op, OrderedSet, Real, Set, Tag, Target, Value,
};
use crate::rules::{ScalarRule, TURN, Term, reserved_suffix};
use crate::runtime;

/// The value of `Tag::Quiet` that asks for NaN in place of infinity. Even its product with 0 raises nothing.
pub const NAN_AT_POLES: i64 = 2;

/// Makes a step see 1 where its operand is 0, and returns the test. LLVM would see through a plain select.
fn avoid_zero<'a>(builder: &'a Builder, step: Value, index: usize) -> Term<'a> {
    let operand = Term::new(builder, step.operand(index));
    let is_zero = operand.test(FloatTest::Equal, operand.constant(0.0));
    step.set_operand(index, (operand + is_zero.choose(operand.constant(1.0), operand.constant(0.0))).value);
    is_zero
}

fn replace_where(step: Value, test: Term, with: Term) {
    let choice = Builder::after(step).select(test.value, with.value, step);
    step.replace_uses(choice);
    choice.set_operand(2, step);
}

fn sidestep_pole(step: Value, name: &str, infinity: f64) {
    let builder = Builder::before(step);
    let (first, last) = (Term::new(&builder, step.operand(0)), step.operand(step.operand_count().min(2) - 1));
    let last = Term::new(&builder, last);
    match (name, first.value.as_number()) {
        ("fdiv", Some(top)) => {
            let pole = Term::call("copysign", &[last.constant(infinity), last]);
            let pole = if top < 0.0 { -pole } else { pole };
            replace_where(step, avoid_zero(&builder, step, 1), pole);
        }
        ("pow", _) if last.value.as_number().is_none_or(|power| power < 0.0) => {
            let (zero, one) = (last.constant(0.0), last.constant(1.0));
            let base = last.test(FloatTest::Less, zero).choose(first, one);
            let is_pole = base.test(FloatTest::Equal, zero);
            step.set_operand(0, (first + is_pole.choose(one, zero)).value);
            replace_where(step, is_pole, last.constant(infinity));
        }
        ("log", _) => {
            let is_negative = first.test(FloatTest::Less, first.constant(0.0));
            step.set_operand(0, Term::call("fabs", &[first]).value);
            replace_where(step, avoid_zero(&builder, step, 0), first.constant(-infinity));
            replace_where(step, is_negative, first.constant(f64::NAN));
        }
        _ => {}
    }
}

/// Holds exceptions and `errno` from before one instruction to before another.
fn hold_around(scope: &str, start: Value, end: Value) {
    let builder = Builder::before(start);
    let held = builder.slot(builder.module.int(64).array(runtime::HELD_WORDS));
    runtime::call(&builder, &format!("quiet_{scope}_begin"), &[held]);
    runtime::call(&Builder::before(end), &format!("quiet_{scope}_end"), &[held]);
}

/// The special functions overflow and underflow at places that no simple test finds.
fn hold_special_function(call: Value, name: &str) {
    let (builder, format) = (Builder::before(call), call.ty().real().expect("a slope is real"));
    let plain = match name {
        "polygamma" => builder.call(call.callee().expect("it is direct"), &call.arguments()),
        _ => builder.call_named(&format!("{name}{}", reserved_suffix(format)), call.ty(), &call.arguments()),
    };
    hold_around("call", plain, call);
    call.replace(plain);
}

/// In the branch that protects a division, LLVM would drop the test for 0, and might then move it out of the loop.
fn leave_loops(step: Value, cfg: &Cfg) {
    let is_fixed = |&id: &LoopId| step.operands().all(|operand| cfg.is_invariant(operand, id));
    if let Some(outermost) = cfg.loops_around(step.block()).take_while(is_fixed).last() {
        step.move_before(cfg.preheader(outermost).terminator());
    }
}

pub fn quieten_slopes(function: Function, target: Target) {
    let cfg = Cfg::new(function);
    for step in function.instructions() {
        let (Some(tag), Some(rule)) = (step.tag(Tag::Quiet), ScalarRule::of(step)) else { continue };
        step.remove_tag(Tag::Quiet);
        if step.op() == Op::FDiv && step.operand(0).as_number().is_some() {
            leave_loops(step, &cfg);
        }
        match rule.name {
            _ if function.module().is_for_device() => {}
            "j0" | "j1" | "jn" | "y0" | "y1" | "yn" | "polygamma" if target.is_native => {
                hold_special_function(step, rule.name)
            }
            name => sidestep_pole(step, name, if tag == NAN_AT_POLES { f64::NAN } else { f64::INFINITY }),
        }
    }
}

/// LLVM may put a division and some products in one vector, do both in every lane, and pick the results. That divides
/// by tangents, which are often 0. Behind an exact identity, a division shares a vector only with other divisions.
pub fn keep_divisions_apart(function: Function) {
    // LLVM 22 crashes on this identity for a pair of floats.
    let is_exposed = |at: &Value| {
        at.op() == Op::FDiv && at.ty() == function.module().real(Real::Double) && at.tag(Tag::SetAsideFlags).is_none()
    };
    for division in function.instructions().into_iter().filter(is_exposed) {
        let identity = function.module().intrinsic("llvm.canonicalize", &[division.ty()]);
        let quotient = Builder::after(division).call(identity, &[division]);
        division.replace_uses(quotient);
        quotient.set_operand(0, division);
    }
}

/// Returns the instructions that follow the turn.
fn hold_reverse_sweep(turn: Value) -> Vec<Value> {
    let (function, cfg) = (turn.function(), Cfg::new(turn.function()));
    let ends = function.instructions().into_iter().filter(|at| at.op() == Op::Ret);
    ends.for_each(|end| hold_around("sweep", turn, end));
    let is_later =
        |block: &Block| *block != turn.block() && cfg.is_live(turn.block()) && cfg.dominates(turn.block(), *block);
    let later = cfg.live_blocks().filter(is_later).flat_map(Block::instructions);
    std::iter::successors(turn.next(), |at| at.next()).chain(later).collect()
}

/// Also tags the products that only run while exceptions are held.
pub fn hold_reverse_sweeps(functions: &OrderedSet<Function>, is_due: impl Fn(Function) -> bool) {
    let mut held = Set::default();
    for turn in functions.iter().flat_map(|function| function.call_sites()).filter(|call| call.calls(TURN)) {
        held.extend(if is_due(turn.function()) { hold_reverse_sweep(turn) } else { Vec::new() });
        turn.erase();
    }
    // Another thread has exceptions of its own.
    let is_entered = |function: &&Function| {
        function.note(Note::Team).is_some()
            || function.users().iter().any(|it| !it.is_instruction() || !functions.contains(&it.function()))
    };
    let (mut open, mut next) = (OrderedSet::from_iter(functions.iter().filter(is_entered).copied()), 0);
    while let Some(function) = open.get_index(next) {
        let named = function.instructions().into_iter().filter(|at| !held.contains(at)).flat_map(Value::operands);
        open.extend(Vec::from_iter(named.filter_map(Value::as_function)));
        next += 1;
    }
    let calls = functions.iter().flat_map(|function| function.call_sites()).filter(|&call| is_guarded(call));
    calls.filter(|it| held.contains(it) || !open.contains(&it.function())).for_each(|it| it.set_tag(Tag::Tame, 1));
}
