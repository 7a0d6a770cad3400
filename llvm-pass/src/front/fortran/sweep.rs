//! `call ad_forward(f, arguments...)` and `call ad_reverse(f, arguments...)`, with or without lanes.
//!
//! The caller makes each array contiguous. The entry takes plain addresses and extents, and its target builds the
//! descriptors that the procedure wants, so the engine sees marked memory as it does in C.

use super::actual::{self, Actual, BASE, CHARACTER, ELEMENT_BYTES, Mark};
use super::interface::{Dummy, Passing, dummies_of};
use super::{Procedure, types_of};
use crate::diagnostic::Diagnostic;
use crate::front::{Entries, position_of};
use crate::ir::{Builder, Function, Note, Real, Value};
use crate::request::{Marked, Mode, Request, Width};
use crate::runtime;

/// Whether such a call has turned out to reach a procedure that wants descriptors.
pub fn is_miscalled(call: Value, body: Function) -> bool {
    call.call_note(Note::ImplicitCall).is_some()
        && body.parameters().into_iter().any(|parameter| actual::is_used_as_descriptor(parameter, &mut Vec::new()))
}

enum Argument {
    Procedure(Value),
    /// With its shadow.
    Data(Actual, Option<Actual>),
    /// The inputs or outputs of a request for a matrix.
    Array(Actual, Mark),
}

#[derive(Default)]
struct Arguments {
    passed: Vec<Argument>,
    globals: Vec<(Actual, Actual)>,
}

fn check_pair(value: Actual, shadow: Actual, width: Width) -> Result<(), String> {
    let names = value.type_name().zip(shadow.type_name()).filter(|(value, shadow)| value != shadow);
    let has_lanes = width != Width::Scalar;
    let ranks = value.rank().zip(shadow.rank()).filter(|&(value, shadow)| value + u64::from(has_lanes) != shadow);
    let derived = value.known_derived_type().zip(shadow.known_derived_type());
    match (names, ranks) {
        _ if !value.may_hold_reals() => Err("holds no real numbers, so it has no derivative".to_owned()),
        (Some((value, shadow)), _) => Err(format!("is {value}, but its shadow is {shadow}")),
        (_, Some((value, _))) if has_lanes => {
            Err(format!("needs a shadow of rank {}, whose last dimension counts the lanes", value + 1))
        }
        (_, Some((value, shadow))) => Err(format!("has rank {value}, but its shadow has rank {shadow}")),
        _ if derived.is_some_and(|(value, shadow)| value != shadow) => {
            Err("and its shadow have different derived types".to_owned())
        }
        _ if value.descriptor == shadow.descriptor => Err("is its own shadow".to_owned()),
        _ => Ok(()),
    }
}

impl Arguments {
    /// `given` starts with the procedure. `procedure_at` is the position there of another one, or 0.
    fn read(
        builder: &Builder,
        call: Value,
        mut given: Vec<Value>,
        procedure_at: usize,
        width: Width,
        name: &str,
    ) -> Result<Arguments, Diagnostic> {
        let mut arguments = Arguments::default();
        given.truncate(given.iter().rposition(|argument| !argument.is_zero()).map_or(0, |last| last + 1));
        let mut rest =
            given.into_iter().enumerate().skip(1).map(|(position, argument)| match position == procedure_at {
                true => Argument::Procedure(argument),
                false => Argument::Data(Actual::new(builder, argument), None),
            });
        while let Some(argument) = rest.next() {
            let Some(mark) = (if let Argument::Data(actual, _) = argument { actual.mark() } else { None }) else {
                arguments.passed.push(argument);
                continue;
            };
            if matches!(mark, Mark::OptionalInputs | Mark::Constants | Mark::State) {
                return Err(Diagnostic::new("only a rule takes ad_in_optional, ad_const and ad_saved"));
            }
            let has_shadow = matches!(mark, Mark::Argument | Mark::Global);
            let mut variable = || match rest.next() {
                Some(Argument::Data(actual, _)) if actual.mark().is_none() => Ok(actual),
                _ if !has_shadow => {
                    Err(Diagnostic::new("a mark must be followed by a variable").help("write `ad_in, x`"))
                }
                _ => Err(Diagnostic::new("a mark must be followed by a variable and its shadow")
                    .help("write `ad_wrt, x, dx`")),
            };
            if !has_shadow {
                arguments.passed.push(Argument::Array(variable()?, mark));
                continue;
            }
            let (value, shadow) = (variable()?, variable()?);
            let what = match mark {
                Mark::Global => "the variable after ad_wrt_global".to_owned(),
                _ => format!("argument {} of {name}", arguments.passed.len()),
            };
            check_pair(value, shadow, width).map_err(|fault| Diagnostic::new(format!("{what} {fault}")))?;
            let message = located(call, &format!("{what} and its shadow differ in type, shape or allocation"));
            let pair = [value.descriptor, shadow.descriptor, message, builder.module.i64(width.lanes() as i64)];
            match width {
                Width::Scalar => runtime::call(builder, "argument_match", &pair[..3]),
                _ => runtime::call(builder, "argument_match_lanes", &pair),
            };
            match mark {
                Mark::Global => arguments.globals.push((value, shadow)),
                _ => arguments.passed.push(Argument::Data(value, Some(shadow))),
            }
        }
        Ok(arguments)
    }

    fn check(&self, dummies: &[Dummy], name: &str, is_external: bool) -> Result<(), Diagnostic> {
        let (wanted, given) = (dummies.len(), self.passed.len());
        if given > wanted || dummies[given..].iter().any(|dummy| !dummy.is_optional) {
            let error = Diagnostic::new(format!("{name} takes {wanted} arguments, and this request passes {given}"));
            return Err(error.help("`ad_wrt, x, dx` counts as one"));
        }
        for (index, (argument, dummy)) in self.passed.iter().zip(dummies).enumerate() {
            let fault = |fault: &str| Err(Diagnostic::new(format!("argument {index} of {name} {fault}")));
            let actual = match argument {
                _ if dummy.passing == Passing::OwnDescriptor => {
                    return fault("is allocatable or a pointer, which a request cannot pass")
                        .map_err(|error| error.help("put it in a derived type, or declare it with assumed shape"));
                }
                Argument::Data(actual, _) | Argument::Array(actual, _) if dummy.passing != Passing::Procedure => actual,
                Argument::Procedure(_) if dummy.passing == Passing::Procedure || is_external => continue,
                _ => return fault("is a procedure on one side of this call only"),
            };
            // FORTRAN 77 programs pass work arrays under any type, and elements for arrays.
            let is_lax = is_external && dummy.passing == Passing::Address;
            let is_marked = matches!(argument, Argument::Data(_, Some(_)) | Argument::Array(..));
            if let Some((wanted, given)) = dummy.type_name.zip(actual.type_name()).filter(|_| is_marked || !is_lax)
                && wanted != given
            {
                return fault(&format!("must be {wanted}, not {given}"));
            }
            if let Some((wanted, given)) = dummy.rank.zip(actual.rank())
                && wanted != given
                && (dummy.passing == Passing::Descriptor || (wanted == 0 && !is_lax && dummy.passing != Passing::Text))
            {
                return fault(&format!("must have rank {wanted}, not {given}"));
            }
        }
        Ok(())
    }
}

pub(super) fn located(call: Value, message: &str) -> Value {
    call.function().module().text(&format!("{}: error: {message}\n", position_of(call)))
}

/// An argument after `ad_in`, `ad_out` or `ad_inout`.
pub(super) struct MarkedArray {
    /// Among the operands.
    pub index: usize,
    pub actual: Actual,
    pub mark: Mark,
    /// The reals of its dummy argument.
    pub declared: Option<Real>,
}

/// What the caller hands to the entry.
struct Operands<'a> {
    builder: &'a Builder,
    width: Width,
    values: Vec<Value>,
    marked: Vec<Marked>,
    shadows: Vec<Value>,
    arrays: Vec<MarkedArray>,
    packed: Vec<[Value; 2]>,
}

/// The address of contiguous memory that stands for an argument. `packed` notes what has to be copied back.
fn pack(builder: &Builder, actual: Actual, packed: &mut Vec<[Value; 2]>) -> Value {
    if actual.rank() == Some(0) {
        return actual.member(builder, BASE);
    }
    let address = runtime::call(builder, "argument_pack", &[actual.descriptor]);
    packed.push([actual.descriptor, address]);
    address
}

impl Operands<'_> {
    /// Adds an operand, and returns its index.
    fn add(&mut self, value: Value, shadow: Option<Actual>) -> usize {
        if let Some(shadow) = shadow {
            self.marked.push(Marked { index: self.values.len(), pointee: shadow.reals() });
            let (builder, first) = (self.builder, pack(self.builder, shadow, &mut self.packed));
            let bytes = || runtime::call(builder, "argument_lane_bytes", &[shadow.descriptor]);
            let lanes =
                if self.width == Width::Scalar { vec![first] } else { self.width.strided(builder, first, bytes()) };
            self.shadows.push(self.width.gather(builder, lanes));
        }
        self.values.push(value);
        self.values.len() - 1
    }

    fn share(&mut self, value: Value) -> Input {
        if value.is_constant() { Input::Constant(value) } else { Input::Parameter(self.add(value, None)) }
    }
}

/// A value of the caller's, as the target knows it.
#[derive(Clone, Copy)]
enum Input {
    Constant(Value),
    Parameter(usize),
}

/// An argument, as the target gets it.
struct Passed {
    passing: Passing,
    base: Input,
    /// The length of a text, or what a descriptor needs.
    layout: Vec<Input>,
    may_be_absent: bool,
}

fn pass(operands: &mut Operands, argument: &Argument, dummy: Option<&Dummy>) -> Result<Passed, Diagnostic> {
    let (actual, shadow) = match *argument {
        Argument::Data(actual, shadow) => (actual, shadow),
        Argument::Array(actual, _) => (actual, None),
        Argument::Procedure(value) => {
            let base = operands.share(value);
            return Ok(Passed { passing: Passing::Procedure, base, layout: Vec::new(), may_be_absent: false });
        }
    };
    let implicit = if actual.type_code() == Some(CHARACTER) { Passing::Text } else { Passing::Address };
    let passing = dummy.map_or(implicit, |dummy| dummy.passing);
    let layout = match passing {
        Passing::Text => vec![actual.member(operands.builder, ELEMENT_BYTES)],
        Passing::Descriptor => {
            let rank = actual.rank().ok_or_else(|| Diagnostic::new("a request cannot pass an assumed-rank array"))?;
            actual.layout(operands.builder, rank)
        }
        _ => Vec::new(),
    };
    let packed = pack(operands.builder, actual, &mut operands.packed);
    let base = match *argument {
        Argument::Data(_, None) => operands.share(packed),
        _ => Input::Parameter(operands.add(packed, shadow)),
    };
    if let Argument::Array(_, mark) = *argument {
        let declared = dummy.and_then(|dummy| actual::reals_named(dummy.type_name?));
        operands.arrays.push(MarkedArray { index: operands.values.len() - 1, actual, mark, declared });
    }
    let layout = layout.into_iter().map(|value| operands.share(value)).collect();
    let may_be_absent = actual.may_be_absent() && dummy.is_some_and(|dummy| dummy.is_optional);
    Ok(Passed { passing, base, layout, may_be_absent })
}

/// The arguments of the target's call. `declared` is the procedure, if its interface is explicit.
fn build_arguments(
    builder: &Builder,
    passed: &[Passed],
    declared: Option<Function>,
    read: &impl Fn(Input) -> Value,
) -> Vec<Value> {
    let (mut arguments, mut lengths) = (Vec::new(), Vec::new());
    let types = declared.map(|function| function.global_type().parameters()).unwrap_or_default();
    for passed in passed {
        let (base, layout) = (read(passed.base), passed.layout.iter().copied().map(read).collect::<Vec<_>>());
        arguments.push(match passed.passing {
            Passing::Descriptor if passed.may_be_absent => {
                builder.select(builder.is_zero(base), base.ty().zero(), actual::describe(builder, base, &layout))
            }
            Passing::Descriptor => actual::describe(builder, base, &layout),
            Passing::Value => builder.load(types[arguments.len()], base),
            _ => base,
        });
        lengths.extend((passed.passing == Passing::Text).then(|| layout[0]));
    }
    for absent in declared.and_then(dummies_of).unwrap_or_default().into_iter().skip(passed.len()) {
        arguments.push(builder.module.pointer().zero());
        lengths.extend((absent.passing == Passing::Text).then(|| builder.module.i64(0)));
    }
    [arguments, lengths].concat()
}

/// The call of the procedure that a request names, as a function of plain operands.
pub(super) struct Invocation {
    pub name: String,
    pub target: Function,
    pub operands: Vec<Value>,
    pub marked: Vec<Marked>,
    pub shadows: Vec<Value>,
    pub arrays: Vec<MarkedArray>,
    packed: Vec<[Value; 2]>,
    copies: Vec<Value>,
}

impl Invocation {
    /// The procedure follows `leading` other arguments. It may be a real function if `takes_function`.
    pub fn read(
        builder: &Builder,
        call: Value,
        leading: usize,
        procedure_at: usize,
        width: Width,
        takes_function: bool,
    ) -> Result<Invocation, Diagnostic> {
        let (module, given) = (builder.module, call.operand(leading));
        let procedure = Procedure::behind(given);
        let function = procedure.map(|procedure| procedure.function);
        let name = function.map_or("the procedure".to_owned(), |function| format!("`{}`", function.source_name()));
        let real = function.map(Function::result_type).filter(|ty| takes_function && ty.is_real());
        if function.is_some_and(|function| {
            real.is_none() && !function.result_type().is_void() && !function.result_type().is_int()
        }) {
            let error = Diagnostic::new(format!("{name} is a function, and this request takes a subroutine"));
            return Err(error.help("use ad_differentiate, or a subroutine that stores the result in an argument"));
        }
        let arguments =
            Arguments::read(builder, call, call.arguments().split_off(leading), procedure_at, width, &name)?;
        let dummies = function.and_then(dummies_of);
        let declared = function.filter(|_| dummies.is_some());
        if let Some(dummies) = &dummies {
            arguments.check(dummies, &name, declared.is_some_and(|function| !function.name().starts_with("_Q")))?;
        }

        let (values, marked, shadows, arrays, packed) = Default::default();
        let mut operands = Operands { builder, width, values, marked, shadows, arrays, packed };
        let callee = operands.share(function.map_or(given, |function| *function));
        let host = procedure.and_then(|procedure| procedure.host).map(|host| operands.share(host));
        let dummy = |index: usize| dummies.as_ref().map(|dummies| &dummies[index]);
        let passed =
            arguments.passed.iter().enumerate().map(|(index, argument)| pass(&mut operands, argument, dummy(index)));
        let passed = passed.collect::<Result<Vec<_>, _>>()?;
        // A marked copy stands for a global variable, which takes its value on entry and gives it back on exit.
        let (mut globals, mut copies) = (Vec::new(), Vec::new());
        for &(variable, shadow) in &arguments.globals {
            let message = located(call, "ad_wrt_global takes a contiguous real or complex variable of known size");
            let bytes = runtime::call(builder, "argument_bytes", &[variable.descriptor, message]);
            let copy = runtime::call(builder, "argument_copy", &[variable.descriptor]);
            copies.push(copy);
            let copy = Input::Parameter(operands.add(copy, Some(shadow)));
            globals.push([operands.share(variable.member(builder, BASE)), copy, operands.share(bytes)]);
        }

        let target =
            call.function().sibling("target", real.unwrap_or(module.void()).function(&types_of(&operands.values)));
        let inner = Builder::at_end(target.add_block());
        let read = |input: Input| match input {
            Input::Constant(value) => value,
            Input::Parameter(index) => target.parameters()[index],
        };
        let globals: Vec<[Value; 3]> = globals.into_iter().map(|inputs| inputs.map(read)).collect();
        globals.iter().for_each(|&[variable, copy, bytes]| _ = inner.copy_bytes(variable, copy, bytes, false));
        let mut values = build_arguments(&inner, &passed, declared, &read);
        values.extend(host.map(read));
        let ty = declared.map_or(target.result_type(), Function::result_type).function(&types_of(&values));
        if declared.is_some_and(|function| function.global_type() != ty) {
            return Err(Diagnostic::new(format!("{name} takes an argument by value that a request cannot pass")));
        }
        let made = inner.call_as(ty, read(callee), &values);
        if function.is_none() {
            made.copy_location(call);
        }
        match declared {
            Some(function) => made.copy_abi_attributes(*function, 0),
            None => made.set_call_note(Note::ImplicitCall, ""),
        }
        globals.iter().for_each(|&[variable, copy, bytes]| _ = inner.copy_bytes(copy, variable, bytes, false));
        inner.ret(real.map(|_| made));
        let Operands { values, marked, shadows, arrays, packed, .. } = operands;
        Ok(Invocation { name, target, operands: values, marked, shadows, arrays, packed, copies })
    }

    pub fn pack(&mut self, builder: &Builder, actual: Actual) -> Value {
        pack(builder, actual, &mut self.packed)
    }

    /// Copies back what was made contiguous.
    pub fn finish(&self, builder: &Builder) {
        self.packed.iter().for_each(|pair| _ = runtime::call(builder, "argument_unpack", pair));
        self.copies.iter().for_each(|&copy| _ = builder.call_named("free", builder.module.void(), &[copy]));
    }
}

/// Whether a procedure can be called with these arguments, if its interface is explicit.
pub(super) fn check_actuals(procedure: Function, actuals: &[Actual]) -> Result<(), Diagnostic> {
    let passed = actuals.iter().map(|&actual| Argument::Data(actual, None)).collect();
    let (arguments, name) = (Arguments { passed, globals: Vec::new() }, format!("`{}`", procedure.source_name()));
    dummies_of(procedure).map_or(Ok(()), |dummies| arguments.check(&dummies, &name, false))
}

/// `call ad_record(p, f, arguments...)`. The reverse sweep will use the shadows in place.
pub fn declare_record(call: Value, procedure_at: usize, entries: &mut Entries) -> Result<(), Diagnostic> {
    let (builder, width) = (Builder::before(call), Width::Scalar);
    let invocation = Invocation::read(&builder, call, 1, procedure_at, width, false)?;
    if !invocation.arrays.is_empty() {
        return Err(Diagnostic::new("ad_record pairs each marked variable with a shadow").help("write `ad_wrt, x, dx`"));
    }
    let message = located(call, "a shadow in ad_record must be contiguous, since it is used later");
    for &[descriptor, _] in invocation.packed.iter().filter(|[_, address]| invocation.shadows.contains(address)) {
        runtime::call(&builder, "argument_in_place", &[descriptor, message]);
    }
    let request =
        Request { mode: Mode::Reverse, width, marked: invocation.marked.clone(), position: position_of(call) };
    let operands = [&invocation.operands[..], &invocation.shadows, &[call.operand(0)]].concat();
    runtime::call(&builder, "argument_release", &[call.operand(0)]);
    crate::front::split::record(&request, &builder, entries, invocation.target, &operands);
    invocation.finish(&builder);
    call.erase();
    Ok(())
}

pub fn declare(
    call: Value,
    mode: Mode,
    width: Width,
    procedure_at: usize,
    entries: &mut Entries,
) -> Result<(), Diagnostic> {
    let builder = Builder::before(call);
    let invocation = Invocation::read(&builder, call, usize::from(width != Width::Scalar), procedure_at, width, false)?;
    if !invocation.arrays.is_empty() {
        return Err(
            Diagnostic::new("this request pairs each marked variable with a shadow").help("write `ad_wrt, x, dx`")
        );
    }
    let request = Request { mode, width, marked: invocation.marked.clone(), position: position_of(call) };
    request.make(&builder, entries, invocation.target, &[&invocation.operands[..], &invocation.shadows].concat());
    invocation.finish(&builder);
    call.erase();
    Ok(())
}
