//! One simplified copy of each function, with its small callees inlined, shared by all requests of a module.
//!
//! A template's remaining calls name the original functions.

use super::callees::{Callee, Library};
use super::closures::Closures;
use super::formulas::copy_with_formula;
use super::fortran::{self, Fortran};
use super::rust_libm::copy_with_slopes;
use super::scalars::Scalars;
use super::{bits, evidence, operations, pointees, seal, varargs};
use crate::ir::{Caution, Function, Map, Note, Passes, Set, Target, Value};
use crate::options::Options;
use std::cell::RefCell;

/// Callees up to this many instructions are inlined wherever they are called.
const SMALL: usize = 60;

/// `instcombine` is left out on purpose. It turns moves of reals into moves of integers and hides array types.
const CLEAN: &str = "sroa,early-cse";

#[derive(Clone, Copy)]
pub struct Template {
    pub function: Function,
    pub size: usize,
    pub is_recursive: bool,
}

/// A template as a request has optimised it, without inlining anything.
#[derive(Clone, Copy)]
pub(super) struct Optimised {
    pub function: Function,
    /// The size of the smallest callee that the request had no budget for.
    pub least_left: usize,
}

pub struct Templates<'a> {
    pub library: &'a Library,
    pub passes: Passes,
    keeps_calls: bool,
    pub(super) target: Target,
    pub closures: Closures,
    pub(super) fortran: Fortran,
    pub(super) scalars: Scalars,
    /// `None` while a template is being made.
    made: RefCell<Map<Function, Option<Template>>>,
    /// By template, context, and whether the request catches exceptions.
    pub(super) optimised: RefCell<Map<(Function, super::Context, bool), Optimised>>,
    recursive: RefCell<Set<Function>>,
    fixed_arity: RefCell<Map<Function, Function>>,
}

/// Whether a function is the program's own, and not declared to be inlined.
fn is_ordinary(function: Function) -> bool {
    let is_inline = function.has_attribute("alwaysinline") || (function.is_discardable() && !function.is_local());
    let is_ours = function.name().starts_with("__ad") || function.name().contains('.');
    !(function.is_declaration() || is_inline || is_ours)
}

impl<'a> Templates<'a> {
    pub fn new(library: &'a Library, options: &Options, target: Target) -> Templates<'a> {
        let (scalars, made, optimised, recursive, fixed_arity) = Default::default();
        let (closures, fortran) = (Closures::new(library), Fortran::new(library));
        let passes = Passes::new(match options.is_debug_build {
            _ if library.module.is_for_device() => Caution::None,
            true => Caution::All,
            false => Caution::Singular,
        });
        let keeps_calls = options.skips_inlining;
        Templates {
            library,
            passes,
            keeps_calls,
            target,
            closures,
            fortran,
            scalars,
            made,
            optimised,
            recursive,
            fixed_arity,
        }
    }

    /// Whether a body was copied that the linker could replace with another.
    pub fn used_weak_body(&self) -> bool {
        self.made.borrow().keys().any(|original| original.is_replaceable() && !original.is_entry())
    }

    /// The original whose body stands for a call, and the call, which is a new one if it was variadic.
    pub(super) fn body_for(&self, call: Value) -> Option<(Function, Value)> {
        let Callee::Body(body) = self.library.callee(call) else { return None };
        if !body.global_type().is_variadic() {
            return Some((body, call));
        }
        let is_inactive = self.library.is_inactive(body);
        let list = self.target.spent_list()?;
        let fixed = *self.fixed_arity.borrow_mut().entry(body).or_insert_with(|| varargs::with_buffer(body, list));
        if is_inactive {
            fixed.set_note(Note::Inactive, "");
        }
        Some((fixed, varargs::pack_arguments(call, fixed)))
    }

    pub(super) fn of(&self, original: Function) -> Template {
        self.unless_recursive(original).expect("no template is in the making")
    }

    pub(super) fn unless_recursive(&self, original: Function) -> Option<Template> {
        if let Some(&known) = self.made.borrow().get(&original) {
            if known.is_none() {
                self.recursive.borrow_mut().insert(original);
            }
            return known;
        }
        self.made.borrow_mut().insert(original, None);
        if !original.is_compiled_elsewhere() {
            seal::number_labels(original);
        }
        let function = copy_with_formula(original).or_else(|| copy_with_slopes(original));
        let function = function.unwrap_or_else(|| original.duplicate());
        fortran::inline_helpers(function);
        seal::seal(function, original);
        for call in function.call_sites() {
            if call.callee().and_then(|callee| self.library.replacement(callee)) == Some(original) {
                call.set_call_note(Note::OriginalCall, "");
            }
        }
        super::libraries::fit_calls(function, self.library);
        evidence::note_struct_types(function);
        bits::note_reals(function);
        varargs::expand_copies(function);
        self.passes.run(function, "sroa");
        pointees::note_pointees(function);
        self.expand_fortran(function);
        self.expand_regions(function);
        self.loop_tail_calls(function, original);
        let changed = self.inline_callees(function);
        self.passes.run(function, CLEAN);
        if original.note(Note::Runtime).is_none() {
            super::hidden_tests::show(function);
        }
        self.passes.run(function, if changed { "simplifycfg,sroa,early-cse" } else { "simplifycfg" });
        super::iterators::simplify(function, &self.passes);
        let template =
            Template { function, size: function.size(), is_recursive: self.recursive.borrow().contains(&original) };
        self.made.borrow_mut().insert(original, Some(template));
        Some(template)
    }

    /// Code for several processors is written as one body that must be inlined into a wrapper for each. Only there may
    /// its own callees be inlined, which are single instructions of that processor.
    fn inline_callees(&self, function: Function) -> bool {
        let (mut changed, mut has_new_callees) = (false, false);
        for (body, call) in function.call_sites().into_iter().filter_map(|call| self.body_for(call)) {
            let gains_features = !self.target.can_inline(body, function);
            let must_be_inlined = gains_features && body.has_attribute("alwaysinline");
            let template = self.unless_recursive(body).filter(|template| template.size <= SMALL || must_be_inlined);
            if template.is_some_and(|template| self.inline(call, template)) {
                (changed, has_new_callees) = (true, has_new_callees || gains_features);
            }
        }
        if has_new_callees {
            self.inline_callees(function);
        }
        changed
    }

    /// A recursion that runs in constant stack must have a derivative that does.
    fn loop_tail_calls(&self, copy: Function, original: Function) {
        let calls = |callee: Function| copy.call_sites().into_iter().filter(move |call| call.callee() == Some(callee));
        if calls(original).next().is_some() && !original.global_type().is_variadic() {
            calls(original).for_each(|call| call.set_callee(copy));
            self.passes.run(copy, "simplifycfg,tailcallelim");
            calls(copy).for_each(|call| call.set_callee(original));
            copy.call_sites().into_iter().for_each(Value::make_inlinable);
        }
    }

    /// Inlines a template, unless it must keep its own frame.
    pub(super) fn inline(&self, call: Value, template: Template) -> bool {
        let Some(original) = call.callee() else { return false };
        let is_team = [original, call.function()].iter().any(|function| function.note(Note::Team).is_some());
        if template.is_recursive
            || is_team
            || (self.keeps_calls && is_ordinary(original))
            || self.library.is_inactive(original)
            || !self.target.can_inline(call.function(), original)
        {
            return false;
        }
        call.set_callee(template.function);
        let inlined = call.inline();
        if !inlined {
            call.set_callee(original);
        }
        inlined
    }

    /// The rewrites that need the whole of an inlined expression in view.
    pub(super) fn restate(&self, function: Function) {
        operations::restate_operations(function, self.library);
        super::stop_at_roundings(function);
        bits::rewrite_bit_operations(function);
    }
}
