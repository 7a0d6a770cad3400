//! Split mode: a reverse request that records now, and is reversed later, any number of times.
//!
//! Reverse mode already cuts every function but the root in two. So the root is made a stub, and the two halves of
//! its one callee are called from a *pullback*, a block on the heap that holds the context in between.
//!
//! A reverse sweep leaves the tape as it found it, and leaves adjoints only in memory whose first contents the request
//! did not write. Each later sweep begins by clearing those.

use super::entry::Derivative;
use crate::analysis::{Facts, ObjectId, Origin, Overwrites};
use crate::forward::Signature;
use crate::ir::{Builder, Function, Note, Op, Real, Set, Value};
use crate::prepare::{Callee, Program, cleanup_block};
use crate::request::{ArrayRule, Method};
use crate::rules::Effect;
use crate::rules::{TURN, turn_back};
use crate::runtime;
use crate::runtime::Operation;

/// A pullback's members, in words: its two methods, a `struct first_sweep`, and the context. The table of variables'
/// shadows follows, and then the address of each real argument's gradient.
const FIRST_SWEEP: u64 = 2;
const CONTEXT: u64 = FIRST_SWEEP + 3;
const TABLE: u64 = CONTEXT + runtime::CONTEXT_WORDS;

/// Writes the zeros that an allocator promises, so that the reverse sweep takes their adjoints away.
pub fn write_first_contents(program: &Program) {
    for call in program.live_instructions().filter(|at| at.is_call()).collect::<Vec<_>>() {
        if let Callee::Known(Effect::Allocate(allocator)) = program.callee(call)
            && (allocator.is_shadow || allocator.zeroes(call))
        {
            let builder = Builder::after(call);
            builder.clear(
                call,
                builder.select(builder.is_zero(call), builder.module.i64(0), allocator.bytes(&builder, call)),
            );
        }
    }
}

/// Between the halves, the program may change or free all that it can reach.
pub fn expect_changes(facts: &Facts, overwrites: &mut Overwrites) {
    let is_outer = |&object: &ObjectId| facts.origin(object).is_old();
    let given_away = facts.program.live_instructions().filter(|&at| {
        let is_unseen = |callee| matches!(callee, Callee::Unknown | Callee::Indirect | Callee::Inactive(_));
        (at.op() == Op::Ret && at.function() == facts.program.root())
            || (at.is_call() && is_unseen(facts.program.callee(at)))
    });
    let given_away =
        given_away.flat_map(Value::operands).flat_map(|value| facts.referents(value)).map(|(object, _)| object);
    let reachable = facts.reachable(facts.objects().filter(is_outer).chain(given_away));
    let changing: Set<ObjectId> =
        reachable.into_iter().filter(|&it| !matches!(facts.origin(it), Origin::Constant(_))).collect();
    for lifetime in overwrites.lifetimes.values_mut() {
        lifetime.lasts &= !lifetime.objects.iter().any(|object| changing.contains(object));
    }
    overwrites.lasting_arrays.retain(|&(call, index)| {
        !facts.referents(ArrayRule::of(call).operands[index]).any(|(object, _)| changing.contains(&object))
    });
}

fn member(builder: &Builder, pullback: Value, word: u64) -> Value {
    builder.offset(pullback, builder.module.i64(8 * word as i64))
}

/// The halves of the function that the stub calls.
struct Halves<'a> {
    derivative: &'a Derivative<'a>,
    signature: &'a Signature,
    recorder: Function,
    /// A function with nothing to reverse has none.
    reversal: Option<Function>,
}

impl Halves<'_> {
    fn gradient(&self, builder: &Builder, pullback: Value, input: u64) -> Value {
        member(builder, pullback, TABLE + self.derivative.variables.len() as u64 + input)
    }

    fn pull_back(&self) -> Function {
        let (module, signature) = (self.recorder.module(), self.signature);
        let function =
            self.recorder.sibling("pull_back", module.void().function(&[module.pointer(), module.real(Real::Double)]));
        let (builder, [pullback, seed]) =
            (Builder::at_end(function.add_block()), [0, 1].map(|at| function.parameters()[at]));
        let [first_sweep, context, table] = [FIRST_SWEEP, CONTEXT, TABLE].map(|word| member(&builder, pullback, word));
        turn_back(&builder);
        let is_later = runtime::call(&builder, "rewind", &[context, first_sweep]);
        for (&(variable, _), index) in self.derivative.variables.iter().zip(0..) {
            if self.derivative.marked_variables.iter().all(|&(_, marked)| marked != variable) {
                let bytes = builder.select(
                    is_later,
                    module.i64(module.stride_of(variable.global_type()) as i64),
                    module.i64(0),
                );
                builder.clear(builder.load(module.pointer(), member(&builder, table, index)), bytes);
            }
        }
        if let Some(reversal) = self.reversal {
            let seed = signature.output.map(|ty| builder.resize_real(seed, ty));
            let adjoints = builder.call(reversal, &[context, table].into_iter().chain(seed).collect::<Vec<_>>());
            for (&(_, ty), input) in signature.inputs.iter().zip(0..) {
                let gradient = builder.load(module.pointer(), self.gradient(&builder, pullback, input));
                builder.store(
                    builder.binary(Op::FAdd, builder.load(ty, gradient), builder.extract(adjoints, input)),
                    gradient,
                );
            }
            let adjoints = Vec::from_iter((0..signature.inputs.len() as u64).map(|it| builder.extract(adjoints, it)));
            self.derivative.expect_no_doubts(&builder, &[context], &adjoints);
        }
        builder.ret(None);
        function
    }

    fn release(&self) -> Function {
        let module = self.recorder.module();
        let function = self.recorder.sibling("release", module.void().function(&[module.pointer()]));
        let (builder, pullback) = (Builder::at_end(function.add_block()), function.parameters()[0]);
        Operation::Release.build(&builder, &[member(&builder, pullback, CONTEXT)]);
        builder.call_named("free", module.void(), &[pullback]);
        builder.ret(None);
        function
    }
}

/// Like `Derivative::define`. `signature` is that of the stub's callee.
pub fn define(derivative: &Derivative, signature: &Signature, entry: Function) {
    let (builder, module) = (Builder::at_end(entry.add_block()), entry.module());
    let mut called =
        derivative.body.call_sites().into_iter().filter(|call| !call.calls(TURN)).filter_map(Value::callee);
    let halves =
        Halves { derivative, signature, recorder: called.next().expect("the stub calls it"), reversal: called.next() };
    [halves.recorder].into_iter().chain(halves.reversal).for_each(|half| half.set_note(Note::Root, ""));
    let mut arguments = entry.parameters();
    let (place, shadows) = (arguments.pop().expect("the address comes last"), arguments.split_off(signature.arity));
    let shadow_of =
        |index: usize| derivative.request.marked.iter().position(|marked| marked.index == index).map(|at| shadows[at]);

    derivative.refuse_overlaps(&builder, &arguments);
    derivative.begin_inspection(&builder);
    builder.store(module.pointer().zero(), place);
    let words = TABLE + (derivative.variables.len() + signature.inputs.len()) as u64;
    let pullback = builder.call_named("calloc", module.pointer(), &[module.i64(words as i64), module.i64(8)]);
    let (budget, complaint) = derivative.budget.as_ref().expect("reverse mode has one");
    let complaint = module.text(&format!("{complaint}\n"));
    Operation::StopIf.build(&builder, &[builder.is_zero(pullback), complaint]);
    let ([context, table], release) = ([CONTEXT, TABLE].map(|word| member(&builder, pullback, word)), halves.release());
    runtime::call(&builder, "begin_record", &[context, pullback, *release]);
    runtime::call(&builder, "set_budget", &[context, module.i64(*budget as i64), complaint]);
    builder.store(*halves.pull_back(), Method::PullBack.address(&builder, pullback));
    builder.store(*release, Method::Release.address(&builder, pullback));
    let variables = derivative.shadow_variables(&builder, &[context], shadow_of, None);
    builder.copy_bytes(table, variables, module.i64(8 * derivative.variables.len() as i64));
    for (&(index, _), input) in signature.inputs.iter().zip(0..) {
        builder.store(shadow_of(index).expect("only marked reals vary"), halves.gradient(&builder, pullback, input));
    }

    let twins: Vec<Value> =
        signature.twins.iter().map(|&index| shadow_of(index).unwrap_or(arguments[index].ty().zero())).collect();
    let result = builder.call(halves.recorder, &[arguments, vec![context, table], twins].concat());
    runtime::call(&builder, "end_record", &[pullback]);
    builder.store(pullback, place);
    builder.ret(Some(result));
    if derivative.may_unwind {
        let pad = cleanup_block(entry);
        result.into_invoke(pad);
        runtime::call(&Builder::before(pad.terminator()), "end_record", &[pullback]);
        Builder::before(pad.terminator()).call(release, &[pullback]);
    }
}
