//! What can be told of a function that runs as it was compiled, such as one with a rule, from code that no pass has simplified.

use crate::ir::{Function, Note, Op, OrderedSet, Value};
use crate::rules::text::is_console;
use crate::rules::{Effect, World, effect_of, world_of};

/// The symbols that a function's body names, or that of a function which it names.
pub fn named_symbols(function: Function) -> OrderedSet<Value> {
    let (mut seen, mut next) = (OrderedSet::from_iter([*function]), 0);
    while let Some(&symbol) = seen.get_index(next) {
        let body = symbol.as_function().map(|function| function.instructions()).unwrap_or_default();
        seen.extend(
            body.into_iter().flat_map(Value::operands).map(Value::gep_base).filter(|operand| operand.is_global()),
        );
        next += 1;
    }
    seen
}

/// The pointer that the address of a store, a copy or a fill is computed from.
pub(super) fn written_by(at: Value) -> Option<Value> {
    let address = match at.callee().and_then(effect_of) {
        Some(Effect::Copy | Effect::Fill(_)) => Some(at.operand(0)),
        _ => (at.op() == Op::Store).then(|| at.address()),
    };
    address.map(Value::gep_base)
}

/// The destructor of an exception, if the program has its body. The C++ library calls it unseen.
pub fn thrown_destructor(call: Value) -> Option<Function> {
    call.calls("__cxa_throw").then(|| call.operand(2).resolved().as_function())?.filter(|it| !it.is_declaration())
}

/// What a function changes apart from its arguments.
#[derive(Default)]
pub struct State {
    /// The start and the size of each variable that it assigns, or whose address it passes on.
    pub variables: Vec<[Value; 2]>,
    /// Whether it also changes what cannot be put back: a generator, a file, a thread's variable, or memory behind a global.
    pub has_more: bool,
    /// Whether it uses a variable that holds pointers, behind which there may be more.
    pub leads_on: bool,
}

impl State {
    /// The variables, if those are certainly all.
    pub fn whole(self) -> Option<Vec<[Value; 2]>> {
        (!self.has_more && !self.leads_on).then_some(self.variables)
    }

    pub fn of(function: Function) -> State {
        let (named, module) = (named_symbols(function), function.module());
        let own = named.iter().filter_map(|it| it.as_function()).filter(|it| it.note(Note::Runtime).is_none());
        let (mut variables, mut has_more) = (OrderedSet::default(), false);
        let is_variable = |it: &Value| it.is_global_variable() && !it.is_read_only() && !it.is_thread_local();
        for at in own.flat_map(Function::instructions) {
            has_more |= matches!(world_of(at), World::Draws | World::Seeds | World::Input);
            let is_passed_on = |&(index, _): &(usize, Value)| match at.op() {
                Op::Load | Op::Gep | Op::ICmp => false,
                op => op != Op::Store || index == 0,
            };
            let passed = at.operands().enumerate().filter(is_passed_on).map(|it| it.1.gep_base());
            variables.extend(passed.filter(|it| is_variable(it) && !it.global_type().holds_pointers()));
            match written_by(at) {
                Some(base) if is_variable(&base) => _ = variables.insert(base),
                Some(base) if base.op() == Op::Load => has_more |= base.address().gep_base().is_global_variable(),
                Some(base) => has_more |= base.is_global_variable() || base.calls("llvm.threadlocal.address.p0"),
                None => {}
            }
        }
        // C++ initialises a guarded variable once, so a rerun must find it as it is.
        let guarded =
            OrderedSet::from_iter(named.iter().filter_map(|it| Some(format!("_Z{}", it.name().strip_prefix("_ZGV")?))));
        variables.retain(|it| !guarded.contains(&it.name()) && !it.name().starts_with("_ZGV"));
        let leads_on = named.iter().any(|it| {
            (it.is_global_variable() && it.is_thread_local())
                || (is_variable(it) && it.global_type().holds_pointers() && !is_console(*it))
        });
        let whole = |variable: Value| [variable, module.i64(module.size_of(variable.global_type()) as i64)];
        State { variables: variables.into_iter().map(whole).collect(), has_more, leads_on }
    }
}
