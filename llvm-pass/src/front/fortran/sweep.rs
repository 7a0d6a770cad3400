//! `call ad_forward(f, arguments...)` and `call ad_reverse(f, arguments...)`, with or without lanes.
//!
//! The caller makes each array contiguous. The entry takes plain addresses and extents, and its target builds the
//! descriptors that the procedure wants, so the engine sees marked memory as it does in C.

use super::actual::{self, Actual, BASE, CHARACTER, ELEMENT_BYTES, Mark};
use super::arguments::{Argument, Arguments};
use super::interface::{Dummy, Passing, dummies_of};
use super::{Procedure, types_of};
use crate::diagnostic::Diagnostic;
use crate::front::{Entries, position_of};
use crate::ir::{Builder, Function, Note, Real, Value};
use crate::request::{EXTENT, Marked, Mode, Request, Width};
use crate::rules::allocatables::{allocatables_of, is_descriptor};
use crate::runtime;

/// Each one adds to the test of every access that might be a second path to marked memory.
const MOST_WATCHED_COMPONENTS: usize = 32;

/// Whether a call with an implicit interface has turned out to reach a procedure that wants descriptors.
pub fn is_miscalled(call: Value, body: Function) -> bool {
    call.call_note(Note::ImplicitCall).is_some()
        && body.parameters().into_iter().any(|parameter| actual::is_used_as_descriptor(parameter, &mut Vec::new()))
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
    sources: Vec<usize>,
    packed: Vec<[Value; 2]>,
    /// The same for the shadows of reverse mode, which are added back.
    taken: Vec<[Value; 2]>,
    /// `None` for a matrix.
    mode: Option<Mode>,
    /// The blocks to free afterwards.
    copies: Vec<Value>,
    /// The allocatables whose shadows follow them, with those.
    followers: Vec<[Value; 2]>,
    before: Vec<Step>,
    after: Vec<Step>,
}

/// What the target does around its call.
enum Step {
    Call(&'static str, Vec<Input>),
    /// To, from, and how many bytes.
    Copy([Input; 3]),
    /// Says how many bytes are marked at an address.
    Extent([Input; 2]),
}

impl Step {
    fn take(&self, builder: &Builder, read: &impl Fn(Input) -> Value) {
        match self {
            Step::Call(name, inputs) => runtime::call(builder, name, &Vec::from_iter(inputs.iter().copied().map(read))),
            &Step::Copy([to, from, bytes]) => builder.copy_bytes(read(to), read(from), read(bytes)),
            Step::Extent(inputs) => {
                let hint = builder.call_named(EXTENT, builder.module.void(), &inputs.map(read));
                // It is erased later, so it must never end a block.
                hint.callee().inspect(|callee| callee.add_attribute("nounwind"));
                hint
            }
        };
    }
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
    fn pack_shadow(&mut self, shadow: Actual) -> Value {
        if self.mode != Some(Mode::Reverse) || shadow.rank() == Some(0) {
            return pack(self.builder, shadow, &mut self.packed);
        }
        let address = runtime::call(self.builder, "argument_take", &[shadow.descriptor]);
        self.taken.push([shadow.descriptor, address]);
        address
    }

    /// Where a section has been copied, its source is marked too, so that a second path to that stops.
    fn add_source(&mut self, actual: Actual) {
        let (builder, variable) = (self.builder, actual.variable());
        let start = runtime::call(builder, "argument_source", &[actual.descriptor]);
        self.sources.push(self.values.len());
        if variable.is_global_variable() && is_descriptor(variable.global_type()) && actual.own_descriptor().is_none() {
            self.add(builder.select(builder.is_zero(start), start, variable), None, None);
        } else {
            let bytes = runtime::call(builder, "argument_span", &[actual.descriptor]);
            let extent = Step::Extent([start, bytes].map(|it| self.share(it)));
            self.before.push(extent);
        }
    }

    /// Adds an operand, and returns its index.
    fn add(&mut self, value: Value, shadow: Option<Actual>, declared: Option<Real>) -> usize {
        if let Some(shadow) = shadow {
            self.marked.push(Marked { index: self.values.len(), pointee: shadow.reals().or(declared) });
            let (builder, first) = (self.builder, self.pack_shadow(shadow));
            let bytes = || runtime::call(builder, "argument_lane_bytes", &[shadow.descriptor]);
            let lanes =
                if self.width == Width::Scalar { vec![first] } else { self.width.strided(builder, first, bytes()) };
            self.shadows.push(self.width.gather(builder, lanes));
        }
        self.values.push(value);
        self.values.len() - 1
    }

    fn share(&mut self, value: Value) -> Input {
        if value.is_constant() { Input::Constant(value) } else { Input::Parameter(self.add(value, None, None)) }
    }

    fn mark_descriptor(&mut self, descriptor: Value, shadow: Value) -> Input {
        self.marked.push(Marked { index: self.values.len(), pointee: None });
        self.shadows.push(shadow);
        Input::Parameter(self.add(descriptor, None, None))
    }

    /// Marks a module's allocatable under its name too, by a descriptor of the shadow that was added last.
    fn mark_name(&mut self, actual: Actual) {
        let is_whole = |own: &Value| own.is_global_variable() && is_descriptor(own.global_type());
        let Some(variable) = actual.own_descriptor().filter(is_whole) else { return };
        let (builder, ty) = (self.builder, variable.global_type());
        if let (Width::Scalar, Some(&base)) = (self.width, self.shadows.last()) {
            let (shadow, bytes) = (builder.slot(ty), builder.module.i64(builder.module.size_of(ty) as i64));
            runtime::call(builder, "argument_describe", &[shadow, variable, bytes, base]);
            self.mark_descriptor(variable, shadow);
        }
    }

    /// An allocatable or pointer argument. Its descriptor is marked if the shadow is to follow it, or its elements may
    /// hold addresses.
    fn pass_own(
        &mut self,
        call: Value,
        actual: Actual,
        shadow: Option<Actual>,
        dummy: &Dummy,
    ) -> Result<Input, Diagnostic> {
        let (builder, own) = (self.builder, actual.own_descriptor().expect("that was checked"));
        let declared = dummy.type_name.and_then(actual::reals_named);
        let is_followed = dummy.is_allocatable && self.mode == Some(Mode::Forward);
        let twin = shadow.and_then(Actual::own_descriptor).filter(|_| self.width == Width::Scalar);
        let twin = twin.filter(|_| is_followed || declared.is_none());
        let message =
            located(call, "an allocatable or pointer argument takes a variable that is so too, with a shadow like it");
        let is_allocatable = builder.module.bool(dummy.is_allocatable);
        runtime::call(builder, "argument_own", &[own, twin.unwrap_or(own), is_allocatable, message]);
        match (shadow, twin) {
            (None, _) => Ok(self.share(own)),
            (_, Some(twin)) => {
                self.followers.extend(is_followed.then_some([own, twin]));
                Ok(self.mark_descriptor(own, twin))
            }
            (Some(shadow), None) if declared.is_some() => Ok(self.pass_elements(call, actual, shadow, declared)),
            _ => Err(Diagnostic::new(
                "an allocatable or pointer of a derived type needs a shadow that is so too, with no lanes",
            )),
        }
    }

    /// A marked copy stands for the elements of an allocatable or a pointer, on entry and on exit.
    fn pass_elements(&mut self, call: Value, actual: Actual, shadow: Actual, declared: Option<Real>) -> Input {
        let (builder, own) = (self.builder, actual.own_descriptor().expect("that was checked"));
        let lanes = builder.module.i64(self.width.lanes() as i64);
        let room = runtime::call(builder, "argument_room", &[shadow.descriptor, lanes]);
        let copy = runtime::call(builder, "argument_copy_with_room", &[actual.descriptor, room]);
        let message =
            located(call, "an allocatable or pointer argument comes back with a shape that its shadow has no room for");
        let (own, is_forward) = (self.share(own), builder.module.bool(self.mode == Some(Mode::Forward)));
        let (marked, room) = (Input::Parameter(self.add(copy, Some(shadow), declared)), self.share(room));
        let rank = actual.member(builder, actual::RANK);
        let form = self.share(runtime::call(builder, "argument_form", &[shadow.descriptor, rank]));
        self.copies.push(copy);
        self.before.push(Step::Call("argument_put", vec![own, marked]));
        self.after.push(Step::Call(
            "argument_get",
            vec![own, marked, room, form, Input::Constant(is_forward), Input::Constant(message)],
        ));
        own
    }

    /// A marked copy stands for a global variable, which takes its value on entry and gives it back on exit.
    fn pass_global(&mut self, call: Value, variable: Actual, shadow: Actual) {
        let message = located(call, "ad_wrt_global takes a contiguous real or complex variable of known size");
        let bytes = runtime::call(self.builder, "argument_bytes", &[variable.descriptor, message]);
        if variable.own_descriptor().is_some() {
            self.pass_elements(call, variable, shadow, variable.reals());
            return;
        }
        let copy = runtime::call(self.builder, "argument_copy", &[variable.descriptor]);
        self.copies.push(copy);
        let copy = Input::Parameter(self.add(copy, Some(shadow), variable.reals()));
        let [variable, bytes] = [variable.member(self.builder, BASE), bytes].map(|value| self.share(value));
        self.before.push(Step::Copy([variable, copy, bytes]));
        self.after.push(Step::Copy([copy, variable, bytes]));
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

fn pass(
    operands: &mut Operands,
    call: Value,
    argument: &Argument,
    dummy: Option<&Dummy>,
) -> Result<Passed, Diagnostic> {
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
    let declared = dummy.and_then(|dummy| actual::reals_named(dummy.type_name?));
    if let Some(dummy) = dummy.filter(|_| passing == Passing::OwnDescriptor) {
        let base = operands.pass_own(call, actual, shadow, dummy)?;
        return Ok(Passed { passing, base, layout: Vec::new(), may_be_absent: false });
    }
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
        _ => Input::Parameter(operands.add(packed, shadow, declared)),
    };
    if let Argument::Array(_, mark) = *argument {
        operands.arrays.push(MarkedArray { index: operands.values.len() - 1, actual, mark, declared });
    }
    if shadow.is_some() {
        let bytes = runtime::call(operands.builder, "argument_extent", &[actual.descriptor]);
        let extent = Step::Extent([base, operands.share(bytes)]);
        operands.before.push(extent);
        let description = actual.known_derived_type().filter(|it| it.is_global_variable() && actual.rank() == Some(0));
        let components = description.and_then(Value::initializer).and_then(allocatables_of).map(|it| it.1);
        for component in components.into_iter().flatten().take(MOST_WATCHED_COMPONENTS) {
            let offset = Input::Constant(operands.builder.module.i64(component.offset));
            operands.before.push(Step::Call("argument_announce", vec![base, offset]));
        }
        operands.mark_name(actual);
    }
    if (shadow.is_some() || matches!(argument, Argument::Array(..))) && actual.rank() != Some(0) {
        operands.add_source(actual);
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
    /// The operands that are marked only to be kept clear of. They have no shadows.
    pub sources: Vec<usize>,
    packed: Vec<[Value; 2]>,
    taken: Vec<[Value; 2]>,
    copies: Vec<Value>,
    followers: Vec<[Value; 2]>,
}

impl Invocation {
    /// The procedure follows `leading` other arguments. It may be a real function if `takes_function`. A request for a
    /// matrix has no mode.
    pub fn read(
        builder: &Builder,
        call: Value,
        leading: usize,
        procedure_at: usize,
        (mode, width): (Option<Mode>, Width),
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
        let dummies = function.and_then(dummies_of);
        let (words, known) = (call.arguments().split_off(leading), dummies.as_deref().unwrap_or_default());
        let arguments = Arguments::read(builder, call, words, procedure_at, width, &name, known)?;
        let declared = function.filter(|_| dummies.is_some());
        if let Some(dummies) = &dummies {
            arguments.check(dummies, &name, declared.is_some_and(|function| !function.name().starts_with("_Q")))?;
        }

        let (values, marked, shadows, arrays, sources, packed, taken, copies, followers, before, after) =
            Default::default();
        let mut operands = Operands {
            builder,
            width,
            values,
            marked,
            shadows,
            arrays,
            sources,
            packed,
            taken,
            mode,
            copies,
            followers,
            before,
            after,
        };
        let callee = operands.share(function.map_or(given, |function| *function));
        let host = procedure.and_then(|procedure| procedure.host).map(|host| operands.share(host));
        let dummy = |index: usize| dummies.as_ref().map(|dummies| &dummies[index]);
        let passed = arguments
            .passed
            .iter()
            .enumerate()
            .map(|(index, argument)| pass(&mut operands, call, argument, dummy(index)));
        let passed = passed.collect::<Result<Vec<_>, _>>()?;
        arguments.globals.iter().for_each(|&(variable, shadow)| operands.pass_global(call, variable, shadow));

        let target =
            call.function().sibling("target", real.unwrap_or(module.void()).function(&types_of(&operands.values)));
        let overlaps = |(argument, passed): (&Argument, &Passed)| match passed.base {
            Input::Parameter(index) if arguments.may_overlap(argument.actual()?, call.function()) => {
                Some(index.to_string())
            }
            _ => None,
        };
        target.set_note(
            Note::Overlapping,
            &Vec::from_iter(arguments.passed.iter().zip(&passed).filter_map(overlaps)).join(","),
        );
        let inner = Builder::at_end(target.add_block());
        let read = |input: Input| match input {
            Input::Constant(value) => value,
            Input::Parameter(index) => target.parameters()[index],
        };
        operands.before.iter().for_each(|step| step.take(&inner, &read));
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
            Some(function) => made.copy_abi_attributes(*function),
            None => made.set_call_note(Note::ImplicitCall, ""),
        }
        operands.after.iter().for_each(|step| step.take(&inner, &read));
        inner.ret(real.map(|_| made));
        let Operands { values, marked, shadows, arrays, sources, packed, taken, copies, followers, .. } = operands;
        Ok(Invocation {
            name,
            target,
            operands: values,
            marked,
            shadows,
            arrays,
            sources,
            packed,
            taken,
            copies,
            followers,
        })
    }

    /// The request for one sweep, and its operands.
    fn request(&self, builder: &Builder, call: Value, mode: Mode, width: Width) -> (Request, Vec<Value>) {
        let sources = self.sources.iter().map(|&index| Marked { index, pointee: Some(Real::Double) });
        let marked = self.marked.iter().copied().chain(sources).collect();
        let absent = vec![width.of(builder.module.pointer()).zero(); self.sources.len()];
        (
            Request { mode, width, marked, position: position_of(call) },
            [&self.operands[..], &self.shadows, &absent].concat(),
        )
    }

    pub fn pack(&mut self, builder: &Builder, actual: Actual) -> Value {
        pack(builder, actual, &mut self.packed)
    }

    /// Copies back what was made contiguous.
    pub fn finish(&self, builder: &Builder, call: Value) {
        self.packed.iter().for_each(|pair| _ = runtime::call(builder, "argument_unpack", pair));
        for &[shadow, copy] in &self.taken {
            let message = located(call, "the shadows of sections of a derived type overlap, and are not contiguous");
            runtime::call(builder, "argument_add_back", &[shadow, copy, message]);
        }
        self.followers.iter().for_each(|pair| _ = runtime::call(builder, "argument_follow", pair));
        self.copies.iter().for_each(|&copy| _ = builder.call_named("free", builder.module.void(), &[copy]));
    }
}

/// `call ad_record(p, f, arguments...)`. The reverse sweep will use the shadows in place.
pub fn declare_record(call: Value, procedure_at: usize, entries: &mut Entries) -> Result<(), Diagnostic> {
    let (builder, width) = (Builder::before(call), Width::Scalar);
    let invocation = Invocation::read(&builder, call, 1, procedure_at, (Some(Mode::Reverse), width), false)?;
    if !invocation.arrays.is_empty() {
        return Err(Diagnostic::new("ad_record pairs each marked variable with a shadow").help("write `ad_wrt, x, dx`"));
    }
    let message = located(call, "a shadow in ad_record must be contiguous, since it is used later");
    for &[descriptor, _] in &invocation.taken {
        runtime::call(&builder, "argument_in_place", &[descriptor, message]);
    }
    let (request, mut operands) = invocation.request(&builder, call, Mode::Reverse, width);
    operands.push(call.operand(0));
    runtime::call(&builder, "argument_release", &[call.operand(0)]);
    crate::front::split::record(&request, &builder, entries, invocation.target, &operands);
    invocation.finish(&builder, call);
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
    let invocation = Invocation::read(
        &builder,
        call,
        usize::from(width != Width::Scalar),
        procedure_at,
        (Some(mode), width),
        false,
    )?;
    if !invocation.arrays.is_empty() {
        return Err(
            Diagnostic::new("this request pairs each marked variable with a shadow").help("write `ad_wrt, x, dx`")
        );
    }
    let (request, operands) = invocation.request(&builder, call, mode, width);
    request.make(&builder, entries, invocation.target, &operands);
    invocation.finish(&builder, call);
    call.erase();
    Ok(())
}
