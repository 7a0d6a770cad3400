//! `call ad_apply(f, forward, reverse, arguments...)`, `ad_at_root` and their kin become the calls that `ad.h` makes.
//!
//! The caller makes each array contiguous. A rule takes its address and its layout, from which each of its parts
//! builds the descriptors that the user's procedure wants.

use super::actual::{self, Actual, BASE, CHARACTER, Mark};
use super::arguments::check_actuals;
use super::interface::{Passing, dummies_of};
use super::sweep::located;
use super::{Procedure, types_of};
use crate::diagnostic::Diagnostic;
use crate::front::implicit::{Equation, solution_among};
use crate::front::{Entries, position_of};
use crate::ir::{Builder, Function, IntTest, Op, Value};
use crate::request::{Array, ArrayRule, Part, flags};
use crate::runtime;

/// What the procedures after the first are.
#[derive(Clone, Copy)]
pub enum Form {
    Rules(&'static [Part]),
    Solution { is_fixed_point: bool },
}

struct Argument {
    actual: Actual,
    rank: u64,
    is_text: bool,
    array: Array,
}

fn flags_of(mark: Option<Mark>, actual: Actual) -> Result<i64, Diagnostic> {
    let is_variable = actual.known(BASE).is_none_or(|base| !base.is_global_variable() || !base.is_read_only());
    let flags = match mark {
        // A status code needs no mark.
        None if !actual.may_hold_reals() && actual.rank() == Some(0) && is_variable => flags::READS | flags::WRITES,
        None | Some(Mark::Inputs) => flags::READS,
        Some(Mark::OptionalInputs) => flags::READS | flags::OPTIONAL,
        Some(Mark::Outputs) => flags::WRITES,
        Some(Mark::InputsAndOutputs) => flags::READS | flags::WRITES,
        Some(Mark::Constants) => flags::READS | flags::CONSTANT,
        Some(Mark::State) => flags::STATE | flags::CONSTANT,
        Some(Mark::Argument | Mark::Global) => {
            return Err(Diagnostic::new("a rule takes no shadows").help("write `ad_in, x` and `ad_out, y`"));
        }
    };
    if mark.is_some() && flags & flags::CONSTANT == 0 && actual.may_hold_reals() && actual.reals().is_none() {
        return Err(Diagnostic::new("a rule has no shadow for a derived type").help("pass its arrays one by one"));
    }
    let of_derived = if actual.reals().is_none() { flags::POINTERS } else { 0 };
    Ok(flags | if actual.may_hold_reals() { of_derived } else { flags::CONSTANT })
}

/// The arguments, with no addresses or lengths yet: code that reads a descriptor hides what is known of it.
fn read(builder: &Builder, call: Value, first: usize) -> Result<Vec<Argument>, Diagnostic> {
    let (null, mut given) = (builder.module.pointer().zero(), call.arguments().split_off(first));
    given.truncate(given.iter().rposition(|argument| !argument.is_zero()).map_or(0, |last| last + 1));
    let (mut rest, mut arguments) = (given.into_iter().map(|it| Actual::new(builder, it)), Vec::new());
    while let Some(next) = rest.next() {
        let actual = if next.mark().is_some() { rest.next().filter(|it| it.mark().is_none()) } else { Some(next) };
        let actual = actual.ok_or_else(|| Diagnostic::new("a mark must be followed by a variable"))?;
        let rank = actual.rank().filter(|_| !actual.may_be_absent());
        let rank =
            rank.ok_or_else(|| Diagnostic::new("a rule cannot pass an argument that is optional or of assumed rank"))?;
        let (flags, is_text) = (flags_of(next.mark(), actual)?, actual.type_code() == Some(CHARACTER));
        let format = actual.reals().filter(|_| next.mark().is_some() && flags & flags::CONSTANT == 0);
        let index = arguments.last().map_or(0, |last: &Argument| last.layout().end);
        arguments.push(Argument {
            actual,
            rank,
            is_text,
            array: Array { index, start: null, bytes: null, flags, format },
        });
    }
    Ok(arguments)
}

impl Argument {
    /// The operands that hold what `Actual::layout` gives. They follow its address.
    fn layout(&self) -> std::ops::Range<usize> {
        self.array.index + 1..self.array.index + 4 + self.rank as usize
    }

    /// Finds its address and its length, and returns its operands.
    fn pack(&mut self, builder: &Builder, call: Value) -> Vec<Value> {
        let (module, layout) = (builder.module, self.actual.layout(builder, self.rank));
        if let Some(&last) = layout[3..].last() {
            let is_sized = builder.compare(IntTest::Unequal, last, module.i64(-1));
            let message = located(call, "a rule needs the length of an assumed-size array: pass a section of it");
            runtime::call(builder, "argument_require", &[builder.resize_int(is_sized, module.int(32), false), message]);
        }
        self.array.bytes = layout[3..].iter().fold(layout[0], |bytes, &extent| builder.binary(Op::Mul, bytes, extent));
        self.array.start = match self.rank {
            _ if self.array.is(flags::STATE) => self.array.start,
            0 => self.actual.member(builder, BASE),
            _ => runtime::call(builder, "argument_pack", &[self.actual.descriptor]),
        };
        [vec![self.array.start], layout].concat()
    }
}

/// Each address is described like the argument that it is paired with.
fn call_procedure(builder: &Builder, procedure: Function, operands: &[Value], given: &[(&Argument, Value)]) {
    let (dummies, types) = (dummies_of(procedure), procedure.global_type().parameters());
    let (mut values, mut lengths) = (Vec::new(), Vec::new());
    for (index, &(argument, address)) in given.iter().enumerate() {
        let layout = &operands[argument.layout()];
        let implicit = if argument.is_text { Passing::Text } else { Passing::Address };
        let passing = dummies.as_ref().map_or(implicit, |dummies| dummies[index].passing);
        values.push(match passing {
            Passing::Descriptor => {
                builder.select(builder.is_zero(address), address, actual::describe(builder, address, layout))
            }
            Passing::Value => builder.load(types[index], address),
            _ => address,
        });
        lengths.extend((passing == Passing::Text).then(|| layout[0]));
    }
    for absent in dummies.iter().flatten().skip(given.len()) {
        values.push(builder.module.pointer().zero());
        lengths.extend((absent.passing == Passing::Text).then(|| builder.module.i64(0)));
    }
    values.extend(lengths);
    builder.call_as(builder.module.void().function(&types_of(&values)), *procedure, &values);
}

fn subroutine(value: Value) -> Result<Function, Diagnostic> {
    let Procedure { function, host } = Procedure::named_in(value, "a rule")?;
    let fault = match () {
        () if host.is_some() => "shares variables with its host, so it cannot be part of a rule",
        () if !function.result_type().is_void() => "is a function, and a rule takes subroutines",
        () => return Ok(function),
    };
    Err(Diagnostic::new(format!("`{}` {fault}", function.source_name())))
}

pub fn declare(call: Value, form: Form, entries: &mut Entries) -> Result<(), Diagnostic> {
    let (builder, count) = (Builder::before(call), if let Form::Rules(parts) = form { parts.len() } else { 2 });
    let procedures = call.operands().take(count).map(subroutine).collect::<Result<Vec<_>, _>>()?;
    let mut arguments = read(&builder, call, count)?;
    let solution = match form {
        Form::Rules(_) => None,
        Form::Solution { .. } if arguments.iter().any(|it| it.array.is(flags::STATE)) => {
            return Err(Diagnostic::new("a solver has no use for ad_saved"));
        }
        Form::Solution { .. } => Some(solution_among(arguments.iter().map(|it| (it.array.flags, it.array.format)))?),
    };
    for (at, &procedure) in procedures.iter().enumerate() {
        let copies =
            |argument: &Argument| 1 + usize::from(at > 0 && solution.is_none() && argument.array.format.is_some());
        let all = arguments.iter().flat_map(|argument| vec![argument.actual; copies(argument)]);
        let help = match solution {
            Some(_) => "the second subroutine takes the arguments of the first, and then an array for its values",
            None => "a mark is no argument; both rules take a shadow after each marked real argument",
        };
        let all: Vec<Actual> =
            all.chain(solution.filter(|_| at > 0).map(|solution| arguments[solution].actual)).collect();
        check_actuals(procedure, &all).map_err(|error| error.help(help))?;
    }

    let operands: Vec<Value> = arguments.iter_mut().flat_map(|argument| argument.pack(&builder, call)).collect();
    let all: Vec<Value> =
        operands.iter().copied().chain(arguments.iter().map(|argument| argument.array.bytes)).collect();
    let site = call.function().sibling("site", builder.module.void().function(&types_of(&all)));
    let inner = Builder::at_end(site.add_block());
    let parameters = site.parameters();
    let (given, lengths) = parameters.split_at(operands.len());
    let within = |(it, &bytes): (&Argument, &Value)| Array { start: given[it.array.index], bytes, ..it.array };
    let (arrays, name): (Vec<Array>, _) =
        (arguments.iter().zip(lengths).map(within).collect(), procedures[0].source_name());
    let call_with_shadows = |procedure: Function, builder: &Builder, pairs: &[(Value, Option<Value>)]| {
        let addresses = |it: &Argument| [pairs[it.array.index].0].into_iter().chain(pairs[it.array.index].1);
        let given: Vec<_> = arguments.iter().flat_map(|it| addresses(it).map(move |address| (it, address))).collect();
        call_procedure(builder, procedure, &pairs.iter().map(|pair| pair.0).collect::<Vec<_>>(), &given);
    };
    match form {
        Form::Rules(parts) => drop(ArrayRule::build(&inner, &name, given, &arrays, parts, |part, builder, pairs| {
            call_with_shadows(procedures[parts.iter().take_while(|&&other| other != part).count()], builder, pairs)
        })),
        Form::Solution { is_fixed_point } => {
            let x = &arguments[solution.expect("there is one")];
            let residual = |builder: &Builder, operands: &[Value], r: Value| {
                let given = arguments.iter().map(|it| (it, operands[it.array.index])).chain([(x, r)]);
                call_procedure(builder, procedures[1], operands, &given.collect::<Vec<_>>());
            };
            let solution = *arrays.iter().find(|array| array.index == x.array.index).expect("it is among them");
            Equation { name, position: position_of(call), is_fixed_point, operands: given, arrays: &arrays, solution }
                .build(&inner, entries, |builder, pairs| call_with_shadows(procedures[0], builder, pairs), residual);
        }
    }
    inner.ret(None);
    builder.call(site, &all);

    for Argument { actual, array, .. } in arguments.iter().filter(|it| it.rank > 0) {
        if array.is(flags::WRITES) {
            runtime::call(&builder, "argument_unpack", &[actual.descriptor, array.start]);
        } else if array.is(flags::READS) {
            runtime::call(&builder, "argument_discard", &[actual.descriptor, array.start]);
        }
    }
    call.erase();
    Ok(())
}
