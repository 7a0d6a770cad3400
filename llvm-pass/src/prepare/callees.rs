//! Says what a call calls, by the user's rules first, then the built-in ones, then the bodies in the module.

use crate::ir::{Frame, Function, Map, Module, Note, Op, OrderedMap, Set, Type, Value};
use crate::options::Stage;
use crate::request::ArrayRule;
use crate::rules::{Effect, Marker, ScalarRule, UserRules, effect_of, may_be_programs_own};
use crate::runtime;
use std::cell::RefCell;
use std::collections::BTreeSet;

#[derive(Clone, Copy)]
pub enum Callee<'a> {
    /// A function whose body is differentiated.
    Body(Function),
    Scalar(&'static ScalarRule),
    /// The user's partial for each parameter that has one.
    Partials(&'a Map<usize, Function>),
    /// An inactive function with no body, and the parameters that it only reads through.
    Inactive(&'a [usize]),
    Known(Effect),
    /// A call with an `ArrayRule`.
    Applied,
    Indirect,
    /// Inline assembly, or a function with no body and no rule.
    Unknown,
}

pub struct Library {
    pub module: Module,
    rules: UserRules,
    /// The functions that a pointer of unknown origin may point at, by type.
    pub address_taken: OrderedMap<Type, Vec<Function>>,
    /// The variables that such a pointer may point into.
    pub exposed: Set<Value>,
    /// Whether a function that has no body now will never have one.
    is_linked: bool,
    pub is_open_mpi: bool,
    /// What the program defines in code that has no bitcode.
    foreign_definitions: BTreeSet<String>,
    /// The names that were taken for the C library's, and that another file could still define.
    pub assumed: RefCell<BTreeSet<String>>,
    effects: RefCell<Map<String, Option<Effect>>>,
    models: RefCell<Map<String, Option<Function>>>,
}

/// Whether a use lets the program keep an address.
fn captures(user: Value, address: Value) -> bool {
    let through = |derived: Value| derived.users().into_iter().any(|user| captures(user, derived));
    match user.op() {
        Op::Load | Op::ICmp => false,
        Op::Store => user.operand(0) == address,
        Op::Gep => through(user),
        Op::Call | Op::Invoke => match user.callee().filter(|callee| callee.is_intrinsic()) {
            Some(_) => user.arguments().contains(&address) && through(user),
            None => user.arguments().contains(&address) && crate::request::Request::of(user).is_none(),
        },
        _ if user.is_global_variable() => !user.name().starts_with("llvm.") && !user.name().contains("__ad_rule_"),
        _ if user.is_alias() || (user.is_constant() && !user.is_global()) => through(user),
        _ => user.as_function().is_none(),
    }
}

/// Whether an indirect call has the type of a function, apart from a result that it does not take.
pub fn suits(call: Value, target: Function) -> bool {
    let (declared, called) = (target.global_type(), call.call_type());
    let drops_result = || called.result().is_void() && !called.is_variadic() && !declared.is_variadic();
    declared == called || (drops_result() && declared.parameters() == called.parameters())
}

fn is_captured(symbol: Value) -> bool {
    symbol.users().into_iter().any(|user| captures(user, symbol))
}

impl Library {
    pub fn new(module: Module, rules: UserRules, stage: &Stage) -> Library {
        let is_private = |global: Value| global.is_local() || global.has_global_attribute("adcc-local");
        let has_regions = module.function("__kmpc_fork_call").is_some();
        let mut address_taken = OrderedMap::<_, Vec<_>>::default();
        for function in module.functions().into_iter().filter(|function| is_captured(**function)) {
            address_taken.entry(function.global_type()).or_default().push(function);
        }
        Library {
            module,
            rules,
            address_taken,
            exposed: module
                .globals()
                .into_iter()
                .filter(|&global| {
                    !is_private(global) || is_captured(global) || (has_regions && global.is_thread_local())
                })
                .collect(),
            is_linked: matches!(stage, Stage::Link { .. }),
            is_open_mpi: matches!(stage, Stage::Link { foreign, .. } if super::libraries::is_open_mpi(module, foreign)),
            foreign_definitions: match stage {
                Stage::Link { foreign, .. } => foreign.definitions.clone(),
                Stage::Compile => BTreeSet::new(),
            },
            assumed: RefCell::default(),
            effects: RefCell::default(),
            models: RefCell::default(),
        }
    }

    pub fn is_inactive(&self, function: Function) -> bool {
        self.rules.inactive(function).is_some() || function.note(Note::Inactive).is_some()
    }

    /// The functions of a call's type whose address is taken.
    pub fn callable_by(&self, call: Value) -> &[Function] {
        self.address_taken.get(&call.call_type()).map_or(&[], Vec::as_slice)
    }

    pub fn has_partials(&self, function: Function) -> bool {
        self.rules.partials(function).is_some()
    }

    pub fn accepts_ties(&self, frame: &Frame) -> bool {
        self.rules.accepts_ties(frame)
    }

    pub fn replacement(&self, function: Function) -> Option<Function> {
        self.rules.replacement(function)
    }

    fn effect(&self, function: Function) -> Option<Effect> {
        *self.effects.borrow_mut().entry(function.name()).or_insert_with(|| effect_of(function))
    }

    pub(super) fn model(&self, function: Function) -> Option<Function> {
        let name = Some(function).filter(|function| function.is_declaration() && !function.is_intrinsic())?.name();
        let link = || {
            let of_library =
                || self.is_linked.then(|| super::libraries::model(self.module, &name, self.is_open_mpi))?;
            let model = runtime::model(self.module, &name).or_else(of_library)?;
            let faults = crate::front::declare_applications(self.module);
            assert!(faults.is_empty(), "a model's rule is malformed: {}", faults[0]);
            Some(model)
        };
        *self.models.borrow_mut().entry(name.clone()).or_insert_with(link)
    }

    pub fn callee(&self, call: Value) -> Callee<'_> {
        let Some(function) = call.callee() else {
            return match call.called_value().as_assembly() {
                Some((text, _)) if text.trim().is_empty() && call.ty().is_void() => Callee::Known(Effect::WriteText),
                Some(_) => Callee::Unknown,
                None => Callee::Indirect,
            };
        };
        if call.call_note(Note::ConstantCall).is_some() {
            return Callee::Known(Effect::WriteText);
        }
        if ArrayRule::is_stated_by(function) {
            return Callee::Applied;
        }
        if let Some(body) = self.replacement(function).filter(|_| call.call_note(Note::OriginalCall).is_none()) {
            return if body.is_declaration() || body.global_type() != call.call_type() {
                Callee::Unknown
            } else {
                Callee::Body(body)
            };
        }
        if let Some(partials) = self.rules.partials(function) {
            return Callee::Partials(partials);
        }
        let name = function.name();
        let is_builtin = || {
            ["no-builtins", &format!("no-builtin-{name}")].iter().all(|it| call.function().text_attribute(it).is_none())
        };
        if !function.is_declaration() || !may_be_programs_own(&name, is_builtin) {
            return self.by_body_or_name(call, function);
        } else if self.foreign_definitions.contains(&name) {
            return self.rules.inactive(function).map_or(Callee::Unknown, Callee::Inactive);
        }
        let callee = self.by_body_or_name(call, function);
        if !self.is_linked && !matches!(callee, Callee::Unknown | Callee::Inactive(_)) {
            self.assumed.borrow_mut().insert(name);
        }
        callee
    }

    fn by_body_or_name(&self, call: Value, function: Function) -> Callee<'_> {
        let body = if function.is_declaration() { self.model(function) } else { Some(function) };
        let body = body.filter(|&body| !crate::front::fortran::is_miscalled(call, body));
        let fits = |body: &Function| {
            let (declared, called) = (body.global_type(), call.call_type());
            declared == called || (declared.result() == called.result() && declared.parameters() == called.parameters())
        };
        match self.rules.inactive(function) {
            Some(read_only) => return body.filter(fits).map_or(Callee::Inactive(read_only), Callee::Body),
            None if matches!(Marker::of(function), Some(Marker::Compare(_))) => return Callee::Known(Effect::Inspect),
            None => {}
        }
        let known = ScalarRule::of(call).map(Callee::Scalar).or_else(|| self.effect(function).map(Callee::Known));
        known.or(body.filter(fits).map(Callee::Body)).unwrap_or(Callee::Unknown)
    }
}
