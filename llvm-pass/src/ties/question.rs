//! The function through which a site asks `runtime/ties/trial.c` what to do. To the analyses it is a call that only reads.

use super::influence::Kind;
use super::outline::Side;
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, Function, Note, Real, Type, Value};
use crate::runtime;

const NAME: &str = "__adcc_tie_question";

/// `enum verdict`, which is 0 if there is nothing to do.
pub const TAKE_GENERAL: i64 = 1;
/// `MOST_LEAVES`
const MOST_LEAVES: usize = 24;
/// For all places together. A site with more gets no slopes added.
const MOST_SLOPES: usize = 96;

/// `enum leniency`
pub enum Leniency {
    Never,
    IfLong,
    IfLongOrJump,
    Always,
}

/// A value that the sides may leave different, and that the site can put right.
#[derive(Clone, Copy)]
pub struct Place {
    pub ty: Type,
    pub kind: Kind,
    /// Of an output, in the side's record. A place without one is in the program's memory.
    pub offset: Option<Value>,
}

impl Place {
    fn takes_slopes(self) -> bool {
        self.kind != Kind::Idle && !self.ty.is_vector()
    }
}

pub struct Question<'a> {
    pub error: Diagnostic,
    pub side: Option<&'a Side>,
    pub places: &'a [Place],
    pub order: usize,
    pub is_single: bool,
    pub has_long_double: bool,
    pub ends_loop: bool,
}

/// The members of an answer: a verdict, a doubt, and one for each place.
pub const VERDICT: u64 = 0;
pub const DOUBT: u64 = 1;
pub const FIRST_PLACE: u64 = 2;
/// The members of a place.
pub const SPECIAL_VALUE: u64 = 0;
pub const NEEDS_MENDING: u64 = 1;
pub const SLOPES: u64 = 2;

pub fn is_question(at: Value) -> bool {
    at.callee().is_some_and(|callee| callee.name().starts_with(NAME))
}

impl Question<'_> {
    /// The reals along which slopes may be added. They would not serve an outer request.
    pub fn leaves(&self) -> &[Value] {
        let leaves = self.side.map_or(&[][..], |side| &side.leaves);
        let slopes = leaves.len() * self.places.iter().filter(|place| place.takes_slopes()).count();
        let fits = leaves.len() <= MOST_LEAVES && (1..=MOST_SLOPES).contains(&slopes);
        if self.order == 1 && fits && leaves.iter().all(|leaf| !leaf.ty().is_vector()) { leaves } else { &[] }
    }

    /// A `struct tie`.
    fn describe(&self, builder: &Builder) -> Value {
        let module = builder.module;
        let [before, after] = self.error.around_gap(module);
        let run = self.side.map_or(module.pointer().zero(), |side| *side.function);
        let numbers = [
            self.order as i64,
            self.leaves().len() as i64,
            self.is_single.into(),
            self.has_long_double.into(),
            self.ends_loop.into(),
        ];
        let state = module.int(64).array(5).zero();
        let fields = [before, after, run].into_iter().chain(numbers.map(|it| module.i32(it)));
        module.add_variable("adcc.tie", module.constant_fields(&Vec::from_iter(fields.chain([state]))), 0)
    }

    /// It takes the first four members of a `struct question`, the side's inputs, and the address of each place in memory.
    pub fn define(&self, like: Function) -> Function {
        let (module, inputs) = (like.module(), Vec::from_iter(self.side.iter().flat_map(|side| &side.inputs)));
        let (number, real, pointer, word) =
            (module.int(32), module.real(Real::Double), module.pointer(), module.int(64));
        let (head, answer) = ([number, number, real, real], [number, real]);
        let addresses = self.places.iter().filter(|place| place.offset.is_none()).map(|_| pointer);
        let parameters = Vec::from_iter(head.into_iter().chain(inputs.iter().map(|it| it.0.ty())).chain(addresses));
        let slopes = |place: &Place| real.array(if place.takes_slopes() { self.leaves().len() as u64 } else { 0 });
        let mendings =
            Vec::from_iter(self.places.iter().map(|it| module.structure(&[it.ty, module.int(1), slopes(it)])));
        let result = module.structure(&[&answer, &mendings[..]].concat());
        let function = module.add_function(NAME, result.function(&parameters));
        function.inherit(like);
        function.remove_note(Note::Team);
        function.limit_effects(true);
        ["noinline", "cold", "disable_sanitizer_instrumentation"].into_iter().for_each(|it| function.add_attribute(it));

        let (builder, mut given) = (Builder::at_end(function.add_block()), function.parameters());
        let mut addresses = given.split_off(head.len() + inputs.len()).into_iter();
        let cleared = |ty: Type| builder.clear(builder.slot(ty), module.i64(module.size_of(ty) as i64)).operand(0);
        let record = cleared(module.int(128).array(self.side.map_or(0, |side| side.record.bytes) / 16));
        for (value, (_, &offset)) in given.split_off(head.len()).into_iter().zip(inputs) {
            builder.store(value, builder.offset(record, offset)).set_alignment(1);
        }
        let (entry, answered) = (module.structure(&[pointer, word, pointer, pointer]), cleared(result));
        let table = builder.slot(entry.array(self.places.len() as u64));
        let mut needs = Vec::new();
        for ((place, &ty), index) in self.places.iter().zip(&mendings).zip(0..) {
            let address =
                place.offset.map(|it| builder.offset(record, it)).or_else(|| addresses.next()).expect("it is given");
            let (mending, row) = (
                builder.member_address(answered, result, FIRST_PLACE + index),
                builder.element(entry, table, module.i64(index as i64)),
            );
            let slopes =
                if slopes(place).count() > 0 { builder.member_address(mending, ty, SLOPES) } else { pointer.zero() };
            let fields = [
                address,
                module.i64(module.size_of(place.ty) as i64),
                builder.member_address(mending, ty, SPECIAL_VALUE),
                slopes,
            ];
            builder.store(builder.assemble(entry, fields), row);
            needs.push((row, builder.member_address(mending, ty, NEEDS_MENDING)));
        }
        given.extend([record, table, module.i64(self.places.len() as i64)]);
        let question = module.structure(&Vec::from_iter(given.iter().map(|it| it.ty())));
        let asked = builder.store(builder.assemble(question, given), builder.slot(question)).address();
        runtime::call(&builder, "tie_decide", &[self.describe(&builder), asked, answered]);
        needs.into_iter().for_each(|(row, need)| _ = builder.store(builder.any(builder.load(pointer, row)), need));
        builder.ret(Some(builder.load(result, answered)));
        function
    }
}
