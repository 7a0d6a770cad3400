//! Turns indirect calls into direct ones. A call with few targets tests for each. One with many goes to a *dispatcher*,
//! which looks the address up in a table, and which all calls with those targets share. It is a copy like any other, so
//! its derivative finds the derivative of the target, and the code grows with calls plus targets.
//!
//! Either way an indirect call remains, for the addresses that are not among the targets.

use super::callees::suits;
use super::{Callee, Context, Preparation};
use crate::diagnostic::Checked;
use crate::ir::{Builder, Cfg, Function, Map, Note, OrderedMap, Set, Type, Value};
use crate::runtime;

const MOST_TESTS: usize = 4;

/// A function that an indirect call may reach.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Candidate {
    pub function: Function,
    /// Only its type suggests it.
    pub is_guess: bool,
}

/// What the calls of one dispatcher have in common.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    ty: Type,
    /// For each argument: the struct that it passes by value, and its other attributes that move it.
    passing: Vec<(Option<Type>, [bool; 3])>,
    context: Context,
    targets: Targets,
}

#[derive(PartialEq, Eq, Hash)]
enum Targets {
    Listed(Vec<Candidate>),
    /// All the guesses for calls of this kind.
    OfKind(Kind),
}

/// Beside its type, what decides the guesses for a call.
pub type Kind = Option<i64>;

#[derive(Default)]
pub(super) struct Dispatch {
    /// For each indirect call, the targets that do not get as far as it.
    handled: Map<Value, OrderedMap<Function, Candidate>>,
    dispatchers: Map<Key, Function>,
}

impl Dispatch {
    pub fn has_begun(&self) -> bool {
        !self.handled.is_empty()
    }

    pub fn follow_replacement(&mut self, old: Value, new: Value) {
        let handled = self.handled.remove(&old);
        self.handled.extend(handled.map(|handled| (new, handled)));
    }
}

impl Preparation<'_> {
    /// Lets an indirect call reach the copies of these functions. Says whether any is new to it.
    pub fn add_targets(&mut self, call: Value, candidates: &[Candidate]) -> bool {
        let mut all = self.dispatch.handled.remove(&call).unwrap_or_default();
        let known = all.len();
        for &candidate in candidates.iter().filter(|it| suits(call, it.function)) {
            all.entry(candidate.function).or_insert(candidate);
        }
        let (is_new, context) = (all.len() > known, self.instances[&call.function()]);
        if self.looks_up(call, all.len() - known) {
            self.call_dispatcher(call, Targets::Listed(all.values().copied().collect()), || all);
        } else if !all.is_empty() {
            all.values().skip(known).for_each(|&it| self.bind_target(call.promote(it.function), context, it));
            self.dispatch.handled.insert(call, all);
        }
        is_new
    }

    /// Gives each indirect call its guesses, and so too those in the copies that this brings. A function that has a
    /// copy keeps to that one, guessed or not.
    pub fn add_guesses(
        &mut self,
        kind_of: impl Fn(Value) -> Kind,
        guesses: impl Fn(Value) -> Vec<Candidate>,
    ) -> Checked<()> {
        let (library, mut next, mut known, mut own) = (self.templates.library, 0, Map::default(), Set::default());
        self.shares_guesses = true;
        while let Some((&function, _)) = self.instances.get_index(next) {
            let is_indirect = |at: &Value| at.is_call() && matches!(library.callee(*at), Callee::Indirect);
            let calls = Cfg::new(function).live_instructions().into_iter().filter(is_indirect);
            for call in Vec::from_iter(calls.filter(|_| !own.contains(&function))) {
                let kind = kind_of(call);
                let candidates: &Vec<Candidate> =
                    known.entry((call.call_type(), kind)).or_insert_with(|| guesses(call));
                if self.looks_up(call, candidates.len()) {
                    self.dispatch.handled.remove(&call);
                    let all = || candidates.iter().map(|&it| (it.function, it)).collect();
                    own.insert(self.call_dispatcher(call, Targets::OfKind(kind), all));
                } else {
                    self.add_targets(call, candidates);
                }
            }
            self.complete()?;
            next += 1;
        }
        Ok(())
    }

    fn looks_up(&self, call: Value, targets: usize) -> bool {
        targets > MOST_TESTS && self.templates.target.is_native && !call.call_type().is_variadic()
    }

    fn bind_target(&mut self, direct: Value, context: Context, Candidate { is_guess, .. }: Candidate) {
        if is_guess {
            direct.set_call_note(Note::GuessedCall, "");
        }
        self.bind(direct, Context { is_guessed: context.is_guessed || is_guess, ..context }, false);
    }

    fn call_dispatcher(
        &mut self,
        call: Value,
        targets: Targets,
        all: impl FnOnce() -> OrderedMap<Function, Candidate>,
    ) -> Function {
        let context = self.instances[&call.function()];
        let passing = |index: usize| {
            (call.by_value_argument_type(index), ["sret", "signext", "zeroext"].map(|it| call.argument_has(index, it)))
        };
        let key =
            Key { ty: call.call_type(), passing: (0..call.arguments().len()).map(passing).collect(), context, targets };
        let known = self.dispatch.dispatchers.get(&key).copied();
        let dispatcher = known.unwrap_or_else(|| self.new_dispatcher(call, context, all()));
        self.dispatch.dispatchers.insert(key, dispatcher);
        let arguments = [call.arguments(), vec![call.called_value()]].concat();
        call.supersede(call.similar_call(dispatcher.global_type(), *dispatcher, &arguments));
        dispatcher
    }

    /// It takes the arguments of a call, and then the address.
    fn new_dispatcher(&mut self, model: Value, context: Context, all: OrderedMap<Function, Candidate>) -> Function {
        let (module, ty) = (model.function().module(), model.call_type());
        let parameters = [ty.parameters(), vec![module.pointer()]].concat();
        let dispatcher = model.function().helper("dispatch", ty.result().function(&parameters));
        self.optimised.insert(dispatcher);
        self.add_instance(dispatcher, context);
        let mut arguments = dispatcher.parameters();
        let address = arguments.pop().expect("it was added");

        let builder = Builder::at_end(dispatcher.add_block());
        builder.locate(model);
        let addresses = Vec::from_iter(all.keys().map(|function| **function));
        let table = [module.add_record("adcc.targets", &addresses), module.i64(addresses.len() as i64), address];
        let place = runtime::call(&builder, "place_in_table", &table);
        let cases = Vec::from_iter((0..=addresses.len()).map(|_| dispatcher.add_block()));
        builder.dispatch(place, &cases);
        let mut calls = Vec::new();
        for (case, callee) in cases.into_iter().zip([address].into_iter().chain(addresses)) {
            builder.move_to(case);
            let call = builder.call_as(callee.as_function().map_or(ty, |it| it.global_type()), callee, &arguments);
            call.copy_abi_attributes(model);
            builder.ret(Some(call).filter(|_| !ty.result().is_void()));
            calls.push(call);
        }
        all.values().zip(&calls[1..]).for_each(|(&candidate, &call)| self.bind_target(call, context, candidate));
        self.dispatch.handled.insert(calls[0], all);
        dispatcher
    }
}
