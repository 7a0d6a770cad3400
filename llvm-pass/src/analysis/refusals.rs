//! Finds what cannot be differentiated. Doubt gives a located error here, never a number later.

use super::bodies::{named_symbols, thrown_destructor, written_by};
use super::{Activity, Fact, Facts, ObjectId, Origin, Shape, Want};
use crate::diagnostic::Diagnostic;
use crate::ir::{Map, Op, Set, Value};
use crate::options::Stage;
use crate::prepare::{Callee, Shift};
use crate::request::Mode;
use crate::rules::{Effect, Marker, fortran};

#[derive(Default)]
pub struct Verdict {
    pub errors: Vec<Diagnostic>,
    /// Instructions that may never run, and the error with which the program stops if one does.
    pub stops: Map<Value, Diagnostic>,
    pub undoing: super::Undoing,
}

pub const BIT_ARITHMETIC: &str = "integer arithmetic on the bits of an active real number has no derivative";
pub const RELINKING: &str = "this reverse request cannot change a pointer in marked memory";

pub(super) fn is_active_value(facts: &Facts, value: Value) -> bool {
    let is_number = value.ty().is_real() || facts.size_of(value) >= 4 && !value.ty().is_pointer();
    facts
        .of(value)
        .any(|fact| matches!(fact, Fact::Real(_)) && !value.ty().is_pointer() || (fact == Fact::Marked && is_number))
        || (value.ty().is_real() && facts.varies(value))
}

fn is_active_object(activity: &Activity, object: ObjectId) -> bool {
    let (facts, object) = (activity.facts, activity.facts.stand_in(object));
    let holds_reals = |object| facts.object(object).contents.any(|fact| matches!(fact, Fact::Real(_) | Fact::Marked));
    holds_reals(object)
        || (object == ObjectId::UNMARKED && holds_reals(ObjectId::EXPOSED))
        || activity.holds_wanted_links(object)
}

pub(super) fn reaches_active_memory(activity: &Activity, pointer: Value) -> bool {
    let referents = activity.facts.objects_at(pointer).filter(|_| activity.facts.size_of(pointer) >= 8);
    activity.facts.reachable(referents).into_iter().any(|object| is_active_object(activity, object))
}

pub(super) fn touches_active(activity: &Activity, call: Value) -> bool {
    // Assembly often follows a pointer without saying so.
    let uses_memory = call.may_read() || call.may_write() || call.called_value().as_assembly().is_some();
    let is_active = |argument: Value| {
        is_active_value(activity.facts, argument) || (uses_memory && reaches_active_memory(activity, argument))
    };
    call.arguments().into_iter().any(is_active)
}

/// An active variable that code without a body could use, by name or by calling back into the program.
fn visible_variable(activity: &Activity, call: Value, stage: &Stage) -> Option<Value> {
    let facts = activity.facts;
    let given = facts.reachable(
        call.arguments().into_iter().flat_map(|argument| facts.referents(argument)).map(|(object, _)| object),
    );
    let origins = given.iter().flat_map(|&object| facts.origins(object));
    let callbacks =
        Vec::from_iter(origins.filter_map(|it| if let Origin::Code(code) = it { Some(code) } else { None }));
    // One with no body may be a library's, which has variables of its own.
    let is_named = |global: Value| {
        callbacks
            .iter()
            .any(|&it| if it.is_declaration() { !global.is_local() } else { named_symbols(it).contains(&global) })
    };
    // All unmarked memory is one object, so only a pointer that the request has stored says where a variable leads.
    let leads_to_active = |object: ObjectId| {
        let links = facts.object(object).contents.iter();
        let stored = links.filter_map(|(_, fact)| if let Fact::Link(to, _) = fact { Some(to) } else { None });
        let mut behind = facts.reachable(stored.filter(|&it| it != ObjectId::UNMARKED)).into_iter();
        behind.any(|it| !facts.origin(it).is_unmarked() && is_active_object(activity, it))
    };
    facts.objects().find_map(|object| {
        let Origin::Variable(global) = facts.origin(object) else { return None };
        (is_active_object(activity, object) || (!callbacks.is_empty() && leads_to_active(object) && is_named(global)))
            .then_some(())?;
        let Stage::Link { foreign, .. } = stage else { return Some(global) };
        let users = global.users().into_iter().filter(|user| user.is_instruction()).map(|user| *user.function());
        (!callbacks.is_empty() || users.chain([global]).any(|symbol| foreign.references.contains(&symbol.name())))
            .then_some(global)
    })
}

fn judge_unknown(activity: &Activity, call: Value, stage: &Stage) -> Option<Diagnostic> {
    let Some(callee) = call.callee() else {
        let error = Diagnostic::new("inline assembly uses an active value, and has no derivative");
        let help = "move it into a function with an AD_PARTIAL rule, or pass it ad_stop(value)";
        let text = call.called_value().as_assembly().map(|(text, _)| text).unwrap_or_default();
        let is_named = |name: String| text.split(|at: char| !at.is_alphanumeric() && at != '_').any(|it| it == name);
        let names_active = active_variables(activity).any(|variable| is_named(variable.name()));
        return (names_active || touches_active(activity, call)).then(|| error.help(help));
    };
    let name = callee.source_name();
    if let Some(error) = super::libraries::judge_unknown(call, stage) {
        return Some(error);
    }
    if callee.is_intrinsic() {
        return touches_active(activity, call)
            .then(|| Diagnostic::new(format!("the operation `{name}` has no derivative")));
    }
    if let Some(intrinsic) = fortran::intrinsic_behind(&callee.name()) {
        let error = Diagnostic::new(format!("Fortran's `{intrinsic}` has no derivative for these arguments"));
        return touches_active(activity, call).then(|| error.help("write it out, or pass it ad_stop(value)"));
    }
    if let Some(construct) = crate::rules::openmp::construct_behind(&callee.name()) {
        let error = Diagnostic::new(format!("OpenMP's `{construct}` has no derivative"));
        let may_touch = activity.facts.program.context_of(call).is_threaded
            || activity.uses_unmarked_memory()
            || touches_active(activity, call)
            || visible_variable(activity, call, &Stage::Compile).is_some();
        return may_touch.then(|| {
            error.help("use `parallel`, `for`, `sections` and `single`, or mark the function with AD_INACTIVE")
        });
    }
    let cause = match callee.is_declaration() {
        true => "no file that adcc compiled for this program defines it",
        false => "it is called with other types than it is defined with",
    };
    let error = if touches_active(activity, call) {
        format!("`{name}` has no derivative: {cause}")
    } else if activity.uses_unmarked_memory() && matches!(stage, Stage::Compile) && call.may_read() {
        format!("`{name}` may use active memory that is not marked, and has no derivative: {cause}")
    } else {
        let variable = visible_variable(activity, call, stage).filter(|_| call.may_read())?.name();
        let variable = crate::ir::demangle(variable.split(".adcc.").next().unwrap_or_default());
        format!("`{name}` may use the active variable `{variable}`, and has no derivative: {cause}")
    };
    let base = crate::ir::base_name(&callee.name()).unwrap_or(name);
    let help = format!(
        "compile its source with adcc, give it a rule with AD_PARTIAL({base}, ...) or AD_RULE, or write AD_INACTIVE({base})"
    );
    Some(Diagnostic::new(error).help(help + " if no derivative flows through it").unless_linked())
}

fn active_variables<'a>(activity: &'a Activity) -> impl Iterator<Item = Value> + 'a {
    let facts = activity.facts;
    let active = facts.objects().filter(|&object| is_active_object(activity, object)).map(|it| facts.origin(it));
    let own = active.filter_map(|origin| if let Origin::Variable(global) = origin { Some(global) } else { None });
    own.chain(facts.site.variables.iter().map(|&(_, variable)| variable))
}

/// An active variable among the symbols that a function names.
pub(super) fn named_variable(activity: &Activity, function: crate::ir::Function) -> Option<Value> {
    let seen = named_symbols(function);
    active_variables(activity).find(|global| seen.contains(global))
}

fn judge_partials(activity: &Activity, call: Value, partials: &Map<usize, crate::ir::Function>) -> Option<Diagnostic> {
    let name = call.callee()?.source_name();
    if let Some(variable) =
        named_variable(activity, call.callee()?).map(|variable| crate::ir::demangle(&variable.name()))
    {
        let error = Diagnostic::new(format!(
            "`{name}` has a rule for its arguments, and also uses the active variable `{variable}`"
        ));
        return Some(error.help("pass the variable as an argument, with a partial of its own"));
    }
    call.arguments().into_iter().enumerate().find_map(|(index, argument)| {
        let is_wanted = activity.of(call).wants_derivative();
        if is_wanted && is_active_value(activity.facts, argument) && !partials.contains_key(&index) {
            let error = Diagnostic::new(format!(
                "argument {index} of `{name}` is active, and its rules have no partial for it"
            ));
            return Some(error.help(format!("add AD_PARTIAL({name}, {index}, ...)")));
        }
        let error = || {
            Diagnostic::new(format!("`{name}` has a rule for real arguments, and is passed a pointer to active memory"))
        };
        (argument.ty().is_pointer() && reaches_active_memory(activity, argument)).then(error)
    })
}

fn judge_inactive(activity: &Activity, call: Value, read_only: &[usize]) -> Option<Diagnostic> {
    let is_writable = |index: usize| !read_only.contains(&index) && !call.only_reads_argument(index);
    let mut arguments = call.arguments().into_iter().enumerate();
    arguments.find(|&(index, argument)| {
        argument.ty().is_pointer() && is_writable(index) && reaches_active_memory(activity, argument)
    })?;
    let name = call.callee()?.source_name();
    let error = Diagnostic::new(format!("`{name}` is inactive and has no body here, but may overwrite active memory"));
    Some(
        error
            .help("declare the parameter as a pointer to const if it only reads, or compile its source with adcc")
            .unless_linked(),
    )
}

fn judge_throw(activity: &Activity, call: Value) -> Option<Diagnostic> {
    let (facts, mut run) = (activity.facts, Vec::from_iter(named_symbols(thrown_destructor(call)?)));
    let bodies =
        |run: &[Value]| Vec::from_iter(run.iter().filter_map(|it| it.as_function()).flat_map(|it| it.instructions()));
    // It may call what the object holds: a virtual destructor, or a closure.
    let indirect = bodies(&run).into_iter().filter(|at| at.is_call() && at.callee().is_none());
    let types = Set::from_iter(indirect.map(Value::call_type));
    for origin in facts.reachable(facts.objects_at(call.operand(0))).into_iter().flat_map(|it| facts.origins(it)) {
        if let Origin::Code(held) = origin
            && types.contains(&held.global_type())
        {
            run.extend(named_symbols(held));
        }
    }
    let writes_reals = |at: Value| {
        written_by(at).is_some_and(|it| it.op() != Op::Alloca) && (at.is_call() || at.operand(0).ty().is_real())
    };
    let is_active =
        reaches_active_memory(activity, call.operand(0)) || active_variables(activity).any(|it| run.contains(&it));
    let error = Diagnostic::new("the destructor of this exception may change active memory, and has no derivative");
    (is_active && bodies(&run).into_iter().any(writes_reals))
        .then(|| error.help("do that in the handler, or in the destructor of a local variable"))
}

/// What is left of an indirect call once it has been tested for its targets.
fn judge_indirect(activity: &Activity, call: Value) -> Option<Diagnostic> {
    if activity.facts.is_open(call) && (activity.facts.is_coarse() || touches_active(activity, call)) {
        let error = Diagnostic::new("this indirect call passes active values to a function that has no derivative");
        return Some(error.help("compile the function's source with adcc, and link the program with adcc"));
    }
    let matters = |target| touches_active(activity, call) || named_variable(activity, target).is_some();
    let error = Diagnostic::new("this calls a function through a pointer of another type, and has no derivative");
    activity.facts.miscalled(call).any(matters).then(|| error.help("give the pointer the function's own type"))
}

/// Whether the bits came straight from a real or go straight to one, so that they are no integer.
fn is_certainly_bit_arithmetic(instruction: Value) -> bool {
    let is_from_real = |operand: Value| operand.op() == Op::BitCast && operand.operand(0).ty().is_real();
    let is_to_real = |user: Value| user.op() == Op::BitCast && user.ty().is_real();
    instruction.operands().any(is_from_real) || instruction.users().into_iter().any(is_to_real)
}

/// Whether an instruction runs in every request, and can only be applied to marked memory.
fn certainly_relinks(activity: &Activity, instruction: Value, address: Value) -> bool {
    let (facts, program) = (activity.facts, activity.facts.program);
    let cfg = program.cfg(instruction.function());
    let runs = instruction.function() == program.root()
        && cfg
            .live_blocks()
            .all(|block| block.terminator().op() != Op::Ret || cfg.dominates(instruction.block(), block));
    let is_marked =
        facts.may_point_to(address, Origin::is_marked) && !facts.may_point_to(address, |origin| !origin.is_marked());
    activity.mode == Mode::Reverse && activity.relinking.is_none() && runs && is_marked
}

fn judge_instruction(activity: &Activity, instruction: Value, stage: &Stage) -> Option<Diagnostic> {
    let (facts, wants) = (activity.facts, activity.of(instruction));
    let is_inactive = facts.program.context_of(instruction).is_inactive;
    let refuse = |condition: bool, message: &str| condition.then(|| Diagnostic::new(message));
    match Shape::of(facts.program, instruction) {
        Shape::Opaque(Callee::Unknown) if is_inactive && instruction.callee().is_some() => {
            judge_inactive(activity, instruction, &[])
        }
        Shape::Opaque(Callee::Unknown) if !is_inactive => judge_unknown(activity, instruction, stage),
        Shape::Opaque(Callee::Partials(partials)) if !is_inactive => judge_partials(activity, instruction, partials),
        Shape::Opaque(Callee::Applied) => super::applications::judge(activity, instruction),
        Shape::Opaque(Callee::Inactive(read_only)) => judge_inactive(activity, instruction, read_only),
        Shape::Mix(operands) if instruction.op() == Op::Xor && wants.has(Want::Link) => {
            let is_address = |operand: &Value| activity.of(*operand).has(Want::Link);
            refuse(
                operands.iter().all(is_address),
                "pointers to active memory are combined by `xor`, which loses their shadows",
            )
        }
        Shape::Mix(_) => refuse(wants.wants_derivative() && is_certainly_bit_arithmetic(instruction), BIT_ARITHMETIC),
        Shape::Arithmetic(_) if Marker::called_by(instruction) == Some(Marker::Require) => {
            refuse(wants.wants_derivative() && instruction.operand(1).as_int() == Some(-1), BIT_ARITHMETIC)
        }
        Shape::Arithmetic(operands) => {
            let is_misread = |operand: Value| {
                operand.op() == Op::BitCast && !facts.varies(operand) && is_active_value(facts, operand)
            };
            refuse(
                operands.into_iter().any(|(_, operand)| is_misread(operand)),
                "an active real number is read in another format",
            )
        }
        Shape::Update => {
            let stored = instruction.operand(instruction.operand_count() - 1);
            let is_active = is_active_value(facts, stored) && stored.ty().is_real()
                || (instruction.op() == Op::CmpXchg && is_active_value(facts, stored));
            let moves_pointer = stored.ty().is_pointer() && reaches_active_memory(activity, stored);
            // A count of references is too narrow for a pointer, and is never read as a real.
            let is_cast = instruction.users().iter().any(|user| user.op() == Op::BitCast);
            let is_active = is_active || (!wants.is_empty() && (facts.size_of(stored) >= 8 || is_cast));
            let updates_real = instruction.ty().is_real() && reaches_active_memory(activity, instruction.operand(0));
            refuse(
                is_active || moves_pointer || updates_real,
                "an atomic update of active memory cannot be differentiated",
            )
        }
        Shape::Store => {
            let (stored, is_new) = (instruction.operand(0), |origin| matches!(origin, Origin::Heap(_)));
            let is_only_new = facts.may_point_to(stored, is_new) && !facts.may_point_to(stored, |it| !is_new(it));
            // Unmarked memory is one object, so a real that is read from it has the facts of its pointers too.
            let is_only_new = is_only_new && !stored.ty().is_real();
            refuse(is_only_new && certainly_relinks(activity, instruction, instruction.operand(1)), RELINKING)
        }
        Shape::Effect(Effect::Inspect) => judge_throw(activity, instruction),
        Shape::Effect(Effect::Copy) if is_inactive => {
            let written = activity.of_write(instruction);
            refuse(
                written.has(Want::Link) && written.wants_derivative(),
                "an inactive function copies both pointers and active reals at once",
            )
        }
        _ => None,
    }
}

fn jumps_non_locally(call: Value) -> Option<Diagnostic> {
    let name = call.callee()?.name();
    let is_jump =
        ["setjmp", "longjmp", "swapcontext"].iter().any(|jump| name.contains(jump)) && call.callee()?.is_declaration();
    is_jump.then(|| Diagnostic::new("setjmp and longjmp cannot be differentiated").help("return an error code instead"))
}

/// A rounding whose two halves lie apart cannot be told from plain sums with the same constant.
fn rounds_out_of_sight(activity: &Activity) -> Option<(Value, Diagnostic)> {
    let active = activity.facts.program.live_instructions().filter(|&at| activity.of(at).wants_derivative());
    let shifts: Vec<(Value, Shift)> = active.filter_map(|at| Some((at, Shift::of(at)?))).collect();
    let is_body = |call: Value| matches!(Shape::of(activity.facts.program, call), Shape::Call(_));
    let leaves = |sum: Value| sum.users().into_iter().any(|at| matches!(at.op(), Op::Store | Op::Ret) || is_body(at));
    let arrives = |it: Value| it.is_parameter() || (it.is_instruction() && (it.op() == Op::Load || is_body(it)));
    let is_undone = |&(sum, shift): &(Value, Shift)| {
        leaves(sum) && shifts.iter().any(|&(other, back)| back.undoes(shift) && other.operands().any(arrives))
    };
    let error = Diagnostic::new("cannot tell whether this sum with a large power of two is meant to round");
    Some((
        shifts.iter().copied().find(is_undone)?.0,
        error.help("if it is, put ad_stop around it, or call `nearbyint`"),
    ))
}

pub fn judge(activity: &Activity, stage: &Stage) -> Verdict {
    let program = activity.facts.program;
    let jumps = program
        .functions()
        .flat_map(|function| function.call_sites())
        .filter_map(|call| Some((call, jumps_non_locally(call)?)));
    let faults = program.live_instructions().filter_map(|at| Some((at, judge_instruction(activity, at, stage)?)));
    let mut verdict = Verdict::default();
    for (instruction, error) in
        jumps.chain(faults).chain(super::round_trips::judge(activity)).chain(rounds_out_of_sight(activity))
    {
        let error = error.trail(program.trail(instruction));
        // Without full precision a fault may be one of blur, in code that never runs with anything active.
        let can_wait = error.awaits_link && matches!(stage, Stage::Compile);
        let may_be_blur = !(activity.facts.precision.is_full() || can_wait);
        if program.context_of(instruction).is_guessed || (may_be_blur && jumps_non_locally(instruction).is_none()) {
            verdict.stops.insert(instruction, error);
        } else if !verdict.errors.contains(&error) {
            verdict.errors.push(error);
        }
    }
    let refusals =
        program.live_instructions().filter_map(|at| Some((at, super::libraries::refusal_in_model(activity, at)?)));
    verdict.stops.extend(refusals.map(|(call, error)| (call, error.trail(program.trail(call)))));
    for call in program.indirect_calls() {
        if let Some(error) = judge_indirect(activity, call) {
            verdict.stops.insert(call, error.trail(program.trail(call)));
        }
    }
    verdict
}
