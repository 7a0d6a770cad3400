//! Edits a function until every instruction has a counterpart in the tree, or says which has none.
//!
//! Afterwards only scalars are loaded, stored and computed with. Vectors and aggregates are merely assembled, taken
//! apart, reinterpreted and passed.

use crate::diagnostic::Diagnostic;
use crate::ir::{Block, Builder, Cfg, Function, IntTest, Op, OrderedSet, Passes, Real, Type, Value};
use crate::rules::ScalarRule;

/// None of these changes a slope, so they also serve code that is yet to be differentiated.
const CLEAN: &str = "sroa,early-cse<memssa>,instsimplify,adce,simplifycfg<no-speculate-blocks;no-switch-range-to-icmp>";

/// `(bytes)`: stands for an `alloca` whose size is only known at run time.
pub const ALLOCATE: &str = "adcc.allocate";

const HIDDEN_ACCESS: &str = "adcc.access";

/// Intrinsics that tell the optimiser something, and do nothing.
const HINTS: [&str; 10] = [
    "llvm.x86.sse2.pause",
    "llvm.lifetime.",
    "llvm.dbg.",
    "llvm.assume",
    "llvm.experimental.noalias",
    "llvm.invariant.",
    "llvm.fake.use",
    "llvm.sideeffect",
    "llvm.donothing",
    "llvm.prefetch",
];

/// Intrinsics that return their first argument.
const PASS_THROUGH: [&str; 4] = ["llvm.expect", "llvm.arithmetic.fence", "llvm.launder.", "llvm.canonicalize"];

/// The name of the `double` function of libm that a call computes, such as `exp` for `expf` and `llvm.exp.f64`.
pub fn math_function(call: Value) -> Option<String> {
    let callee = call.callee().filter(|callee| callee.is_declaration() && ScalarRule::of(call).is_some())?;
    let is_by_value = call.arguments().iter().all(|argument| !argument.ty().is_pointer());
    let stem = ScalarRule::stem(&callee.name()).filter(|_| is_by_value)?.to_owned();
    Some(match stem.as_str() {
        "maxnum" | "maximumnum" => "fmax".to_owned(),
        "minnum" | "minimumnum" => "fmin".to_owned(),
        _ => stem,
    })
}

fn is_intrinsic(call: Value, prefixes: &[&str]) -> bool {
    call.callee().is_some_and(|callee| prefixes.iter().any(|prefix| callee.name().starts_with(prefix)))
}

/// Clean-ups do not run, but an exception that is caught would change the result.
fn remove_unwinding(function: Function) -> Result<(), Diagnostic> {
    let cfg = Cfg::new(function);
    for invoke in function.instructions().into_iter().filter(|at| at.op() == Op::Invoke) {
        if cfg.is_live(invoke.successors()[1]) {
            return Err(Diagnostic::new("a `catch` of an exception from this call").trail([invoke]));
        }
        invoke.into_call();
    }
    Ok(())
}

fn load(builder: &Builder, ty: Type, address: Value, alignment: u32) -> Value {
    let module = builder.module;
    if ty.is_aggregate() || ty.is_vector() {
        let member = |index: u64| {
            let offset = module.offset_of(ty, index);
            let address = builder.offset(address, module.i64(offset as i64));
            load(builder, ty.member(index), address, aligned_at(alignment, offset))
        };
        return builder.assemble(ty, (0..ty.count()).map(member));
    }
    let loaded = builder.load(ty, address);
    loaded.set_alignment(alignment);
    loaded
}

fn store(builder: &Builder, value: Value, address: Value, alignment: u32) {
    let (ty, module) = (value.ty(), builder.module);
    if !ty.is_aggregate() && !ty.is_vector() {
        return builder.store(value, address).set_alignment(alignment);
    }
    for (index, offset) in (0..ty.count()).map(|index| (index, module.offset_of(ty, index))) {
        let address = builder.offset(address, module.i64(offset as i64));
        store(builder, builder.extract(value, index), address, aligned_at(alignment, offset));
    }
}

fn aligned_at(alignment: u32, offset: u64) -> u32 {
    1 << (u64::from(alignment) | offset).trailing_zeros()
}

fn lanes<'a>(builder: &'a Builder, vector: Value) -> impl Iterator<Item = Value> + 'a {
    (0..vector.ty().count()).map(move |lane| builder.extract(vector, lane))
}

fn reduce(builder: &Builder, call: Value, operation: &str) -> Option<Value> {
    let arguments = call.arguments();
    let (&vector, start) = arguments.split_last()?;
    let all = start.iter().copied().chain(lanes(builder, vector));
    let operations =
        [("fadd", Op::FAdd), ("fmul", Op::FMul), ("add", Op::Add), ("mul", Op::Mul), ("and", Op::And), ("or", Op::Or)];
    if let Some((_, op)) = operations.into_iter().chain([("xor", Op::Xor)]).find(|(name, _)| *name == operation) {
        return all.reduce(|sum, lane| builder.binary(op, sum, lane));
    }
    let scalar = operation.strip_prefix('f').map_or(operation.to_owned(), |order| format!("{order}num"));
    let is_known = ["smax", "smin", "umax", "umin", "maxnum", "minnum"].contains(&scalar.as_str());
    let intrinsic = is_known.then(|| builder.module.intrinsic(&format!("llvm.{scalar}"), &[call.ty()]))?;
    all.reduce(|best, lane| builder.call(intrinsic, &[best, lane]))
}

/// An integer as its bits in lanes, or the other way round.
fn cast_mask(builder: &Builder, value: Value, to: Type) -> Value {
    let whole = builder.module.int(builder.module.bits_of(to).int_bits() * to.count() as u32);
    if value.ty().is_vector() && value.ty().lane().is_int() && value.ty().int_bits() == 1 {
        let place = |(lane, at)| builder.binary(Op::Shl, builder.resize_int(lane, whole, false), whole.int(at));
        let bits = lanes(builder, value).zip(0..).map(place).reduce(|all, bit| builder.binary(Op::Or, all, bit));
        return builder.bitcast(bits.expect("a vector has lanes"), to);
    }
    let bits = builder.bitcast(value, whole);
    let lane = |at| builder.resize_int(builder.binary(Op::LShr, bits, whole.int(at as i64)), to.lane(), false);
    builder.assemble(to, (0..to.count()).map(lane))
}

fn insert_deep(builder: &Builder, whole: Value, member: Value, indices: &[u32]) -> Value {
    let Some((&index, deeper)) = indices.split_first() else { return member };
    builder.insert(whole, insert_deep(builder, builder.extract(whole, index.into()), member, deeper), index.into())
}

/// What stands for an instruction that the tree lacks. One with no result stands for itself once it is not needed.
fn restated(at: Value) -> Option<Value> {
    let builder = Builder::before(at);
    let is_compound = |ty: Type| ty.is_aggregate() || ty.is_vector();
    let is_mask = |ty: Type| ty.is_vector() && ty.lane().is_int() && ty.int_bits() == 1;
    let is_lane = |index: Value, lane: u64| builder.compare(IntTest::Equal, index, index.ty().int(lane as i64));
    Some(match at.op() {
        Op::Call if is_intrinsic(at, &HINTS) && at.ty().is_void() => at,
        Op::Call if is_intrinsic(at, &HINTS) => at.ty().zero(),
        Op::Call if is_intrinsic(at, &PASS_THROUGH) => at.operand(0),
        Op::Call if is_intrinsic(at, &["llvm.fmuladd"]) => {
            builder.binary(Op::FAdd, builder.binary(Op::FMul, at.operand(0), at.operand(1)), at.operand(2))
        }
        Op::Call => reduce(&builder, at, at.callee()?.name().strip_prefix("llvm.vector.reduce.")?.split('.').next()?)?,
        Op::Alloca if !at.is_static_alloca() => {
            builder.call_named(ALLOCATE, builder.module.pointer(), &[builder.allocated_bytes(at)])
        }
        Op::Freeze => at.operand(0),
        Op::Load if is_compound(at.ty()) => load(&builder, at.ty(), at.operand(0), at.alignment()),
        Op::Store if is_compound(at.operand(0).ty()) => {
            store(&builder, at.operand(0), at.operand(1), at.alignment());
            at
        }
        Op::BitCast if is_mask(at.ty()) || is_mask(at.operand(0).ty()) => cast_mask(&builder, at.operand(0), at.ty()),
        Op::InsertValue if at.indices().len() > 1 => insert_deep(&builder, at.operand(0), at.operand(1), &at.indices()),
        Op::ExtractElement if !at.operand(1).is_constant() => {
            let choose = |rest, (value, lane)| builder.select(is_lane(at.operand(1), lane), value, rest);
            lanes(&builder, at.operand(0)).zip(0..).fold(at.ty().zero(), choose)
        }
        Op::InsertElement if !at.operand(2).is_constant() => {
            let choose = |(old, lane)| builder.select(is_lane(at.operand(2), lane), at.operand(1), old);
            builder.assemble(at.ty(), lanes(&builder, at.operand(0)).zip(0..).map(choose))
        }
        _ => return None,
    })
}

fn restate(function: Function) {
    for at in function.instructions() {
        restated(at).inspect(|other| at.replace(other.label_after("", at)));
    }
}

/// Splits operations on vectors, but not the phis that only pass them from one call to another.
fn scalarise(function: Function, passes: &Passes) {
    let is_call_result =
        |value: Value| value.op() == Op::Call && value.callee().is_some_and(|callee| !callee.is_intrinsic());
    let mut pending: Vec<Value> =
        function.instructions().into_iter().filter(|&at| at.ty().is_vector() && is_call_result(at)).collect();
    let mut kept = OrderedSet::default();
    while let Some(value) = pending.pop() {
        pending.extend(value.users().into_iter().filter(|&user| user.op() == Op::Phi && kept.insert(user)));
    }
    // The scalariser sees them as slots that only calls touch.
    let (module, hidden) = (function.module(), kept.into_iter().map(hide).collect::<Vec<_>>());
    passes.run(function, "scalarizer<load-store>");
    for call in hidden.into_iter().flatten() {
        let builder = Builder::before(call);
        call.replace(match call.arguments()[..] {
            [slot, value] => builder.store(value, slot),
            _ => builder.load(call.ty(), call.operand(0)),
        });
    }
    module.function(HIDDEN_ACCESS).into_iter().for_each(Function::erase_function);
    passes.run(function, "mem2reg");
}

/// Replaces a phi by a slot, and returns the calls that stand for its stores and its load.
fn hide(phi: Value) -> Vec<Value> {
    let builder = Builder::before(phi.block().first_ordinary());
    let slot = builder.slot(phi.ty()).label_after("", phi);
    let store = |(value, from): (Value, Block)| {
        Builder::before(from.terminator()).call_named(HIDDEN_ACCESS, builder.module.void(), &[slot, value])
    };
    let mut calls: Vec<Value> = phi.incoming().into_iter().map(store).collect();
    calls.push(builder.call_named(HIDDEN_ACCESS, phi.ty(), &[slot]));
    phi.replace(calls[calls.len() - 1]);
    calls
}

fn is_expressible(ty: Type) -> bool {
    match ty.real() {
        _ if ty.is_aggregate() || ty.is_vector() => ty.members().all(is_expressible),
        Some(format) => matches!(format, Real::Single | Real::Double | Real::Extended),
        None => !ty.is_int() || ty.int_bits() <= 128,
    }
}

fn obstacle(at: Value) -> Option<String> {
    let moves = matches!(at.op(), Op::ExtractElement | Op::InsertElement | Op::BitCast | Op::Phi | Op::Select)
        || matches!(at.op(), Op::Ret | Op::ExtractValue | Op::InsertValue);
    let is_vector = |value: Value| value.ty().is_vector();
    let odd_type = at.operands().chain([at]).map(Value::ty).find(|&ty| !is_expressible(ty));
    Some(match at.op() {
        Op::Call | Op::CallBr if at.called_value().as_assembly().is_some() => "inline assembly".to_owned(),
        Op::IndirectBr => "a computed `goto`".to_owned(),
        _ if at.is_atomic() => "an atomic operation".to_owned(),
        _ if let Some(ty) = odd_type => format!("the type `{ty:?}`"),
        Op::Other | Op::VaArg | Op::AddrSpaceCast | Op::LandingPad | Op::Resume => "this operation".to_owned(),
        op if op != Op::Call && !moves && at.operands().chain([at]).any(is_vector) => {
            "this vector operation".to_owned()
        }
        _ => return None,
    })
}

/// An error's message names what stands in the way, for the caller to complete.
pub fn simplify(function: Function, passes: &Passes) -> Result<(), Diagnostic> {
    remove_unwinding(function)?;
    if function.module().function("__errno_location").is_none() {
        function
            .call_sites()
            .into_iter()
            .filter(|&call| math_function(call).is_some())
            .for_each(|call| _ = call.make_pure());
    }
    passes.run(function, "lower-constant-intrinsics,sroa");
    scalarise(function, passes);
    restate(function);
    passes.run(function, CLEAN);
    // Promoting memory can make new vectors.
    scalarise(function, passes);
    restate(function);
    passes.run(function, "instsimplify,adce");
    if Cfg::new(function).is_irreducible() {
        passes.run(function, "lower-switch,fix-irreducible");
    }
    passes.run(function, "loop-simplify");
    super::counted::test_at_top(function, passes);
    let refuse = |at: Value| Some(Diagnostic::new(obstacle(at)?).trail([at]));
    function.instructions().into_iter().find_map(refuse).map_or(Ok(()), Err)
}
