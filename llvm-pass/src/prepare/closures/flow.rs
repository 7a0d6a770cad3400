//! Which procedures and host records each parameter of the program may receive.
//!
//! This only proposes: what it finds is tested at run time, and what it misses stops the program with an error.

use super::{Library, accesses, is_host};
use crate::ir::{ADJUST_TRAMPOLINE, Function, INIT_TRAMPOLINE, Map, Op, OrderedMap, OrderedSet, Value, closure_behind};
use crate::request::Request;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    Function(Function),
    Closure(Function),
    Host(Value),
}

#[derive(Default)]
pub struct Flow {
    values: OrderedMap<Value, OrderedSet<Source>>,
    /// By host record and offset: the value that is stored there.
    members: Map<(Value, i64), Value>,
    grew: bool,
}

impl Flow {
    pub fn new(library: &Library) -> Flow {
        let mut flow = Flow::default();
        let Some(adjust) = library.module.function(ADJUST_TRAMPOLINE) else { return flow };
        for closure in adjust.callers() {
            closure_behind(closure).inspect(|&(function, _)| flow.add(closure, Source::Closure(function)));
        }
        library.address_taken.values().flatten().for_each(|&function| flow.add(*function, Source::Function(function)));
        let defined = library.module.functions().into_iter().filter(|function| !function.is_declaration());
        for record in defined.flat_map(|function| function.entry().instructions()).filter(|&at| is_host(at)) {
            flow.add(record, Source::Host(record));
            let stores = accesses(record, 0).into_iter().filter(|(access, _)| access.op() == Op::Store);
            flow.members.extend(stores.map(|(store, offset)| ((record, offset), store.operand(0))));
        }
        while std::mem::take(&mut flow.grew) {
            for (value, sources) in flow.values.clone() {
                sources.into_iter().for_each(|source| flow.spread(value, source));
            }
        }
        flow
    }

    pub fn of(&self, value: Value) -> Vec<Source> {
        self.values.get(&value).into_iter().flatten().copied().collect()
    }

    pub fn of_member(&self, record: Value, offset: i64) -> Vec<Source> {
        self.members.get(&(record, offset)).map(|&stored| self.of(stored)).unwrap_or_default()
    }

    fn add(&mut self, value: Value, source: Source) {
        self.grew |= self.values.entry(value).or_default().insert(source);
    }

    /// Each argument of a call, with a parameter that may receive it.
    fn receivers(&self, call: Value) -> Vec<(Value, Value)> {
        let (arguments, last) = (call.arguments(), |function: Function| function.parameters().pop());
        if call.calls(INIT_TRAMPOLINE) {
            return arguments[1].as_function().and_then(last).map(|host| (arguments[2], host)).into_iter().collect();
        }
        let skipped = usize::from(Request::of(call).is_some());
        let called = if skipped == 1 { arguments[0] } else { call.called_value() };
        let callees = self.of(called).into_iter().filter_map(|source| match source {
            Source::Function(function) | Source::Closure(function) => Some(function),
            Source::Host(_) => None,
        });
        let pairs = |callee: Function| arguments[skipped..].iter().copied().zip(callee.parameters());
        callees.chain(called.as_function()).flat_map(pairs).collect()
    }

    fn spread(&mut self, value: Value, source: Source) {
        for user in value.users() {
            if matches!(user.op(), Op::Phi | Op::Select) {
                self.add(user, source);
            } else if user.is_call() {
                let receivers = self.receivers(user).into_iter().filter(|&(argument, _)| argument == value);
                receivers.for_each(|(_, parameter)| self.add(parameter, source));
            }
        }
        if let Source::Host(record) = source {
            for (load, offset) in accesses(value, 0).into_iter().filter(|(access, _)| access.op() == Op::Load) {
                self.of_member(record, offset).into_iter().for_each(|held| self.add(load, held));
            }
        }
    }
}
