//! Makes private copies of the code that a request reaches, simplifies them, and puts them in a normal form.
//!
//! This happens at every `-O` level, so one program has one derivative. The analyses are not context-sensitive; they
//! get their precision from the inlining and cloning done here.

mod bits;
mod callees;
mod checks;
mod closures;
mod descriptors;
mod dispatch;
mod evidence;
mod formulas;
mod fortran;
mod hidden_tests;
mod instances;
mod iterators;
mod libraries;
mod masked;
mod neon;
mod normal_form;
mod operations;
mod parameters;
mod pointees;
mod rounding;
mod rust;
mod rust_libm;
mod scalars;
mod seal;
mod serial;
mod stretches;
mod teams;
mod templates;
mod temporaries;
mod threads;
mod time_loops;
mod unwinding;
mod varargs;
mod x86;

pub use callees::{Callee, Library, suits};
pub use dispatch::Candidate;
pub use instances::{Context, Preparation};
pub use libraries::recognise_arguments;
pub use normal_form::{expand_addresses, own_normal_edge};
pub use pointees::typed_copies;
pub use rounding::{Shift, stop_at_roundings};
pub use serial::{can_serialise, choose_by_threads};
pub use templates::Templates;
pub use threads::restate_threads;
pub use unwinding::cleanup_block;

use crate::ir::{Cfg, Function, Map, Module, Note, OrderedMap, Target, Value};

/// The private copies for one request. Each has one `ret`, no unreachable block, and reducible loops with a preheader
/// and one latch, in loop-closed form. In reverse mode a loop is also left only at its latch, dead ends aside.
///
/// Dead ends, the blocks that cannot reach the `ret`, still call the original functions and are not differentiated.
pub struct Program<'a> {
    pub module: Module,
    pub target: Target,
    pub library: &'a Library,
    /// The root comes first, and every other function after one of its callers.
    pub instances: OrderedMap<Function, Instance>,
    /// For each function but the root, a call in the first of its callers.
    first_calls: std::cell::OnceCell<Map<Function, Value>>,
}

pub struct Instance {
    pub context: Context,
    pub cfg: Cfg,
}

impl<'a> Program<'a> {
    pub fn root(&self) -> Function {
        *self.instances.keys().next().expect("there is a root")
    }

    pub fn functions(&self) -> impl Iterator<Item = Function> + '_ {
        self.instances.keys().copied()
    }

    pub fn cfg(&self, function: Function) -> &Cfg {
        &self.instances[&function].cfg
    }

    pub fn context_of(&self, instruction: Value) -> Context {
        let mut context = self.instances[&instruction.function()].context;
        context.is_guessed |= instruction.is_call() && instruction.call_note(Note::GuessedCall).is_some();
        context
    }

    /// Each call of a parameter's function, with what it passes.
    pub fn arguments_for(&self, parameter: Value) -> Vec<(Value, Value)> {
        let function = parameter.function();
        let index = function.parameters().iter().position(|&it| it == parameter).expect("it is one of them");
        let calls = function.callers().into_iter().filter(|call| self.instances.contains_key(&call.function()));
        calls.map(|call| (call, call.operand(index))).collect()
    }

    pub fn live_instructions(&self) -> impl Iterator<Item = Value> + '_ {
        self.instances.values().flat_map(|instance| instance.cfg.live_instructions())
    }

    pub fn indirect_calls(&self) -> Vec<Value> {
        self.live_instructions().filter(|&at| at.is_call() && matches!(self.callee(at), Callee::Indirect)).collect()
    }

    pub fn callee(&self, call: Value) -> Callee<'a> {
        match call.callee() {
            Some(callee) if self.instances.contains_key(&callee) => Callee::Body(callee),
            _ => self.library.callee(call),
        }
    }

    /// An instruction, then a chain of calls from its function out to the root.
    pub fn trail(&self, instruction: Value) -> impl Iterator<Item = Value> + '_ {
        let rank = |function: Function| self.instances.get_index_of(&function);
        let first_call = |function: Function| {
            let is_earlier = |call: &Value| rank(call.function()).is_some() && rank(call.function()) < rank(function);
            Some((
                function,
                function.callers().into_iter().filter(is_earlier).min_by_key(|call| rank(call.function()))?,
            ))
        };
        let first_calls = self.first_calls.get_or_init(|| self.functions().filter_map(first_call).collect());
        std::iter::successors(Some(instruction), |at| first_calls.get(&at.function()).copied())
    }
}
