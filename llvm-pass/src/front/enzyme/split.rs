//! `__enzyme_augmentfwd` and `__enzyme_reverse`, as the two halves of a split request.
//!
//! The tape that Enzyme's user holds is a block with the pullback, a key for the request, and then for each argument
//! its shadow, or the place of its `out` gradient. With `enzyme_allocated`, the user's buffer holds its address.

use super::arguments::{Passed, Reading};
use super::late::{self, Late};
use super::markers::Activity;
use super::site::{convert, is_placeholder, pointee, unbox};
use crate::diagnostic::Diagnostic;
use crate::front::split;
use crate::front::{Entries, position_of};
use crate::ir::{Builder, IntTest, Real, Value};
use crate::request::{Marked, Method, Mode, Request, Width};
use crate::runtime;

/// What `__enzyme_augmentsize` gives.
pub const TAPE_BYTES: i64 = 8;
/// Each member of the block has room for any real.
const MEMBER_BYTES: i64 = 16;
const KEY: i64 = 1;
const ARGUMENTS: i64 = 2;

/// What the markers of split mode say. The numbers count the arguments of the request.
#[derive(Default)]
pub struct Halving {
    pub buffer: Option<usize>,
    pub room: Option<i64>,
    pub keeps_tape: bool,
    /// The arguments after the function's own.
    pub rest: Vec<usize>,
}

fn member(builder: &Builder, block: Value, index: i64) -> Value {
    builder.offset(block, builder.module.i64(MEMBER_BYTES * index))
}

/// Beside a pointer's shadow lies one of the first half's own, or else the pointer, if it is in a box.
fn second_word(builder: &Builder, place: Value) -> Value {
    builder.offset(place, builder.module.i64(8))
}

/// The same for both halves of one request.
fn key(builder: &Builder, reading: &Reading) -> Value {
    let activities = reading.parameters.iter().map(|passed| passed.activity as u8);
    let bytes = reading.function.source_name().into_bytes().into_iter().chain(activities);
    builder.module.i64(bytes.fold(0, |key: i64, byte| key.wrapping_mul(1_000_003) ^ i64::from(byte)))
}

fn has_seed(reading: &Reading) -> bool {
    reading.function.result_type().is_real() && reading.result != Some(Activity::Constant)
}

fn check(call: Value, reading: &Reading, rest: &[bool], expected: &str) -> Result<(), Diagnostic> {
    let (function, Halving { buffer, room, .. }) = (reading.function, &reading.halving);
    let is_plain = !function.result_type().is_aggregate() && !function.result_type().is_vector();
    let is_real = reading.halving.rest.iter().map(|&index| call.operand(index).ty());
    let is_real = is_real.map(|ty| (ty.is_real() || ty.is_pointer()).then_some(ty.is_real()));
    let fault = match () {
        () if reading.width != Width::Scalar => "has no `enzyme_width`".to_owned(),
        () if reading.keeps_value => "has no `enzyme_primal_return`: the first half always yields the value".to_owned(),
        () if !is_plain || function.hidden_result_type().is_some() || function.result_type().is_pointer() => {
            "takes a function that returns a number or nothing".to_owned()
        }
        () if buffer.is_some() != room.is_some() || buffer.is_some_and(|it| !call.operand(it).ty().is_pointer()) => {
            "takes `enzyme_allocated, size` and `enzyme_tape, pointer` together".to_owned()
        }
        () if room.is_some_and(|room| room < TAPE_BYTES) => {
            format!("needs {TAPE_BYTES} bytes after `enzyme_allocated`")
        }
        () if !is_real.eq(rest.iter().copied().map(Some)) => format!("takes the function's arguments here, {expected}"),
        () => return Ok(()),
    };
    Err(Diagnostic::new(format!("split mode {fault}")))
}

fn with_members<'a>(
    builder: &'a Builder,
    block: Value,
    reading: &'a Reading,
) -> impl Iterator<Item = (&'a Passed, Value)> {
    reading.parameters.iter().zip(ARGUMENTS..).map(move |(passed, index)| (passed, member(builder, block, index)))
}

/// Yields the tape, unless the user has a buffer for it, and the function's value.
pub fn augment(
    builder: &Builder,
    call: Value,
    reading: &Reading,
    entries: &mut Entries,
    late: &Late,
) -> Result<Vec<Value>, Diagnostic> {
    check(call, reading, &[], "and nothing else")?;
    let (module, given, function) = (builder.module, builder.block().function().parameters(), reading.function);
    let members = module.i64(ARGUMENTS + reading.parameters.len() as i64);
    let block = builder.call_named("calloc", module.pointer(), &[members, module.i64(MEMBER_BYTES)]);
    builder.store(key(builder, reading), member(builder, block, KEY));
    let mut operands =
        Vec::from_iter(reading.parameters.iter().map(|passed| convert(builder, given[passed.value], passed)));
    let scratch = super::unneeded::provide(builder, call, reading, &mut operands);
    let target = crate::front::plain_target(call, function);

    let (mut shadows, mut marked, mut own_shadows, plain) = (Vec::new(), Vec::new(), Vec::new(), operands.clone());
    let mut boxed = Vec::new();
    for (index, (passed, place)) in with_members(builder, block, reading).enumerate() {
        let mut mark = Marked { index, pointee: pointee(call, reading, index) };
        let shadow = match passed.shadows.first() {
            _ if late.contains(&(function, index)) && late::is_null(call, reading, index) => {
                let own = late::make(builder, call, entries, target, &plain, mark);
                for &other in &own_shadows {
                    runtime::call(builder, "late_expect_apart", &[own, other, module.text(&position_of(call))]);
                }
                own_shadows.push(builder.store(own, second_word(builder, place)).operand(0));
                runtime::call(builder, "late_address", &[own])
            }
            Some(&shadow) if is_placeholder(passed, call.operand(passed.value), call.operand(shadow)) => continue,
            Some(&shadow) => {
                let shadow = builder.store(convert(builder, given[shadow], passed), place).operand(0);
                if reading.has_runtime_activity && passed.ty.is_pointer() && !late.contains(&(function, index)) {
                    (operands[index], mark.pointee) =
                        (builder.store(operands[index], second_word(builder, place)).address(), None);
                    boxed.push(index);
                }
                if boxed.contains(&index) { place } else { shadow }
            }
            None if passed.activity == Activity::Out => place,
            None => continue,
        };
        shadows.push(shadow);
        marked.push(mark);
    }
    unbox(target, &boxed);
    let request = Request { mode: Mode::Reverse, width: Width::Scalar, marked, position: position_of(call) };
    let value = split::record(&request, builder, entries, target, &[operands, shadows, vec![block]].concat());
    super::unneeded::release(builder, scratch);
    let tape = reading.halving.buffer.map(|buffer| builder.store(block, given[buffer]).set_alignment(1)).is_none();
    Ok(tape.then_some(block).into_iter().chain(Some(value).filter(|value| !value.ty().is_void())).collect())
}

/// Yields the `out` gradients.
pub fn reverse(builder: &Builder, call: Value, reading: &Reading, late: &Late) -> Result<Vec<Value>, Diagnostic> {
    let (module, given, halving) = (builder.module, builder.block().function().parameters(), &reading.halving);
    let rest: Vec<bool> =
        has_seed(reading).then_some(true).into_iter().chain(halving.buffer.is_none().then_some(false)).collect();
    check(call, reading, &rest, "then the seed if it returns a real, then the tape unless `enzyme_tape` gives that")?;
    let block = match halving.buffer {
        Some(buffer) => builder.load(module.pointer(), given[buffer]),
        None => given[halving.rest[rest.len() - 1]],
    };
    let require_same = |recorded: Value, given: Value, fault: &str| {
        let differs = builder.compare(IntTest::Unequal, builder.load(given.ty(), recorded), given);
        let error = Diagnostic::new(format!("this tape was recorded {fault}")).at(position_of(call));
        let holds = builder.resize_int(builder.not(differs), module.int(32), false);
        runtime::call(builder, "argument_require", &[holds, module.text(&format!("{error}\n"))]);
    };
    require_same(member(builder, block, KEY), key(builder, reading), "for another function, or other activities");
    let mut own_shadows = Vec::new();
    for (index, (passed, place)) in with_members(builder, block, reading).enumerate() {
        let Some(&shadow) = passed.shadows.first() else { continue };
        let is_given = !is_placeholder(passed, call.operand(passed.value), call.operand(shadow));
        let shadow = if is_given { convert(builder, given[shadow], passed) } else { module.pointer().zero() };
        let mut expected = shadow;
        if late.contains(&(reading.function, index)) {
            let own = builder.load(module.pointer(), second_word(builder, place));
            runtime::call(builder, "late_take", &[own, shadow]);
            own_shadows.push([own, shadow]);
            expected = builder.select(builder.is_zero(own), shadow, own.ty().zero());
        }
        is_given.then(|| require_same(place, expected, "with other shadows"));
    }
    let (pullback, double) = (builder.load(module.pointer(), block), module.real(Real::Double));
    let seed = if has_seed(reading) { builder.resize_real(given[halving.rest[0]], double) } else { double.zero() };
    Method::PullBack.call(builder, &[pullback, seed]);
    own_shadows.iter().for_each(|pair| _ = runtime::call(builder, "late_give", pair));
    let mut gradients = Vec::new();
    for (passed, place) in with_members(builder, block, reading).filter(|(passed, _)| passed.activity == Activity::Out)
    {
        gradients.extend(super::results::scalars(builder, builder.load(passed.ty, place)));
        builder.store(passed.ty.zero(), place);
    }
    if !halving.keeps_tape {
        Method::Release.call(builder, &[pullback]);
        for block in own_shadows.into_iter().map(|[own, _]| own).chain([block]) {
            builder.call_named("free", module.void(), &[block]);
        }
    }
    Ok(gradients)
}
