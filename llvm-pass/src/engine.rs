//! Takes one request through every stage.

use crate::analysis::{Activity, Facts, Origin, judge};
use crate::diagnostic::{Checked, Diagnostic};
use crate::entry::Derivative;
use crate::forward::{Sites, linearise};
use crate::ir::{Function, Map, Type, Value};
use crate::prepare::{Callee, Preparation, Program, Templates};
use crate::request::{Mode, Request};
use crate::{Options, reverse};
use std::cell::RefCell;

/// How deep requests may nest. The code can triple with each level.
const DEEPEST_NESTING: usize = 16;

/// A request, its target, and the arguments that are known functions.
type Key = (Request, Function, Vec<(usize, Value)>);

#[derive(Clone, Copy)]
struct Met {
    function: Function,
    is_provisional: bool,
}

pub struct Engine<'a> {
    options: &'a Options,
    pub templates: &'a Templates<'a>,
    sites: Sites,
    /// `None` while a request is being met.
    met: RefCell<Map<Key, Option<Checked<Met>>>>,
}

/// The targets that each indirect call may have, and whether only their type says so.
fn indirect_targets(program: &Program, request: &Request) -> Vec<(Value, Function, bool)> {
    let is_indirect = |call: &Value| call.is_call() && matches!(program.callee(*call), Callee::Indirect);
    let calls: Vec<Value> = program.live_instructions().filter(is_indirect).collect();
    if calls.is_empty() {
        return Vec::new();
    }
    let (facts, mut targets) = (Facts::new(program, request), Vec::new());
    for call in calls {
        let origins = facts.targets(call.called_value()).map(|(object, _)| facts.origin(object));
        targets.extend(
            origins.filter_map(
                |origin| if let Origin::Code(target) = origin { Some((call, target, false)) } else { None },
            ),
        );
        targets.extend(
            program.library.address_taken.iter().filter(|_| facts.is_open(call)).map(|&target| (call, target, true)),
        );
    }
    targets
}

impl<'a> Engine<'a> {
    pub fn new(options: &'a Options, templates: &'a Templates<'a>) -> Engine<'a> {
        Engine { options, templates, sites: Sites::default(), met: RefCell::default() }
    }

    /// Replaces a request by a call of its derivative. Says whether other files could still change that.
    pub fn meet(&self, call: Value) -> Checked<bool> {
        let request = Request::of(call).expect("the call is a request");
        let (target, operands) =
            (call.operand(0).as_function().expect("a request names its target"), call.arguments().split_off(1));
        let is_known = |(_, operand): &(usize, Value)| operand.as_function().is_some();
        let key = (request.clone(), target, operands.iter().copied().enumerate().filter(is_known).collect::<Vec<_>>());
        let depth = self.met.borrow().values().filter(|met| met.is_none()).count();
        let known = self.met.borrow().get(&key).cloned();
        let met = match known {
            Some(Some(met)) => met,
            None if depth < DEEPEST_NESTING => {
                self.met.borrow_mut().insert(key.clone(), None);
                let ty = call.ty().function(&operands.iter().map(|operand| operand.ty()).collect::<Vec<_>>());
                let located =
                    |error: Diagnostic| error.step(request.position.clone(), "the derivative is requested here");
                let met = self.derive(&key, ty).map_err(|errors| errors.into_iter().map(located).collect());
                self.met.borrow_mut().insert(key, Some(met.clone()));
                met
            }
            _ => {
                let error =
                    Diagnostic::new(format!("requests nest without end here, or more than {DEEPEST_NESTING} deep"));
                Err(error.at(request.position).help("the order of a derivative must be known at compile time").into())
            }
        }?;
        call.supersede(call.similar_call(met.function.global_type(), *met.function, &operands));
        Ok(met.is_provisional)
    }

    fn derive(&self, (request, target, known): &Key, ty: Type) -> Checked<Met> {
        let is_provisional = std::cell::Cell::new(false);
        let meet_inner = |call: Value| self.meet(call).map(|inner| is_provisional.set(is_provisional.get() | inner));
        let mut preparation = Preparation::new(self.templates, &meet_inner, *target, known);
        loop {
            preparation.complete()?;
            let targets = indirect_targets(&preparation.program(), request);
            if !targets
                .into_iter()
                .fold(false, |changed, (call, target, is_guess)| preparation.promote(call, target, is_guess) | changed)
            {
                break;
            }
        }
        let program = preparation.finish(request.mode)?;
        let facts = Facts::new(&program, request);
        let activity = Activity::new(&facts, request.mode);
        let verdict = judge(&activity, &self.options.stage);
        if !verdict.errors.is_empty() {
            return Err(verdict.errors);
        }
        let calls = || program.functions().flat_map(Function::call_sites);
        let is_open = calls().any(|call| matches!(program.callee(call), Callee::Indirect) && facts.is_open(call));
        let may_unwind = calls().any(|call| {
            call.may_unwind() && call.callee().is_none_or(|callee| !program.instances.contains_key(&callee))
        });

        let linearised = linearise(&activity, &verdict, &self.sites);
        let (signature, variables) = (linearised.sweeps[0].signature.clone(), linearised.variables.clone());
        let body = match request.mode {
            Mode::Forward => signature.callee,
            Mode::Reverse => reverse::transpose(linearised, self.options.plan, &self.sites, &self.templates.passes),
        };
        body.set_note(crate::lower::ROOT, "");
        let function = body.sibling("request", ty);
        Derivative { request, body, signature: &signature, variables: &variables, may_unwind }.define(function);
        Ok(Met { function, is_provisional: is_provisional.get() || is_open || self.templates.used_weak_body() })
    }
}
