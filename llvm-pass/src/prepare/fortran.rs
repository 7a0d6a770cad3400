//! Fits the models of flang's runtime to each call, and routes calls to the user's Fortran rules.
//!
//! The models are generic in type and rank, which a descriptor gives at run time. Nearly every descriptor is built
//! from constants just before its call, so inlining first leaves only the loop that the call needs.

use super::callees::Library;
use super::templates::Templates;
use crate::ir::{Builder, Function, Map, Note, Passes, Value};
use crate::runtime::MODEL_PREFIX;
use std::cell::RefCell;

const FOLD: &str = "sroa,early-cse,gvn<no-pre;no-load-pre>,sccp,simplifycfg";
/// Each round can make a descriptor constant that the next one reads.
const FOLD_ROUNDS: usize = 3;

/// Starts the names of the models' functions that walk a derived type, whose description is their first argument.
const BY_TYPE: &str = "by_type_";

/// The arguments of a call that are constants.
type Constants = Vec<(usize, Value)>;

pub struct Fortran {
    /// The wrapper that takes a function's arguments by value, for each function with a partial.
    wrappers: Map<Function, Function>,
    specialised: RefCell<Map<(Function, Constants), Function>>,
}

pub(super) fn is_inline_part(function: Function) -> bool {
    function.note(Note::Runtime).is_some() && function.has_attribute("alwaysinline")
}

/// Inlines the helpers of a model as they are written.
pub(super) fn inline_helpers(function: Function) {
    let is_helper = |call: &Value| call.callee().is_some_and(|f| is_inline_part(f) && !f.is_ours());
    while function.note(Note::Runtime).is_some()
        && function.call_sites().into_iter().filter(is_helper).filter(|call| call.inline()).count() > 0
    {}
}

impl Fortran {
    pub fn new(library: &Library) -> Fortran {
        let is_wrapper =
            |function: &Function| function.note(Note::ByValue).is_some() && library.has_partials(*function);
        let wrapped = |wrapper: Function| Some((wrapper.call_sites().first()?.callee()?, wrapper));
        let wrappers = library.module.functions().into_iter().filter(is_wrapper).filter_map(wrapped).collect();
        Fortran { wrappers, specialised: RefCell::default() }
    }

    fn call_by_value(&self, call: Value) {
        let callee = call.callee().filter(|callee| callee.global_type() == call.call_type());
        let Some(&wrapper) = callee.and_then(|callee| self.wrappers.get(&callee)) else { return };
        let builder = Builder::before(call);
        let read = |(argument, ty): (Value, _)| if argument.ty() == ty { argument } else { builder.load(ty, argument) };
        let arguments: Vec<Value> =
            call.arguments().into_iter().zip(wrapper.global_type().parameters()).map(read).collect();
        call.replace(builder.call(wrapper, &arguments));
    }

    fn specialise_on_type(&self, call: Value) {
        let Some(callee) = call.callee().filter(|f| f.note(Note::Runtime).is_some() && f.name().starts_with(BY_TYPE))
        else {
            return;
        };
        let constants: Constants =
            call.arguments().into_iter().enumerate().filter(|(_, it)| it.is_constant()).collect();
        let make = |(_, constants): &(Function, Constants)| {
            let copy = callee.duplicate();
            copy.set_name("for_one_type");
            constants.iter().for_each(|&(index, constant)| copy.parameters()[index].replace_uses(constant));
            copy
        };
        if call.operand(0).is_constant() {
            call.set_callee(*self.specialised.borrow_mut().entry((callee, constants)).or_insert_with_key(make));
        }
    }

    fn fold(&self, function: Function, passes: &Passes) {
        for _ in 0..FOLD_ROUNDS {
            super::descriptors::fold_headers(function);
            passes.run(function, FOLD);
        }
        function.call_sites().into_iter().for_each(|call| self.specialise_on_type(call));
    }
}

impl Templates<'_> {
    /// Rewrites a fresh, sealed copy.
    pub(super) fn expand_fortran(&self, function: Function) {
        self.closures.fold(function, self.library, &self.passes);
        function.call_sites().into_iter().for_each(|call| self.fortran.call_by_value(call));
        let mut has_models = function.name().starts_with("for_one_type");
        for call in function.call_sites() {
            let is_runtime = call.callee().is_some_and(|callee| callee.name().starts_with("_FortranA"));
            if let Some((model, call)) = is_runtime.then(|| self.body_for(call)).flatten()
                && model.name().starts_with(MODEL_PREFIX)
            {
                super::descriptors::state_shapes(call);
                has_models |= self.inline(call, self.of(model));
            }
        }
        if has_models {
            self.fortran.fold(function, &self.passes);
        }
    }
}
