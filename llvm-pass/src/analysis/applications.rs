//! What a call with an array rule reads and writes: its arrays, and nothing else that has a derivative.
//!
//! Each output may depend on each input. A rule that runs uses the shadows of all its arrays that vary.

use super::named_symbols;
use super::refusals::{named_variable, reaches_active_memory};
use super::solver::{Cell, Worklist};
use super::{Activity, Fact, Facts, ObjectId, Offsets, Origin, Pieces, Shape, Want};
use crate::diagnostic::Diagnostic;
use crate::ir::{Function, Op, Real, Set, Value, demangle};
use crate::request::{Array, ArrayRule, Mode, Part, flags};
use crate::rules::Effect;

impl Facts<'_> {
    fn elements(&self, array: &Array, format: Real) -> Offsets {
        let module = self.program.module;
        Offsets::elements(module.stride_of(module.real(format)), array.known_bytes())
    }

    pub fn array_varies(&self, array: &Array) -> bool {
        let varies =
            |fact| matches!(fact, Fact::Marked | Fact::Scrambled) || Some(fact) == array.format.map(Fact::Real);
        array.format.is_some()
            && (self.may_point_to(array.start, Origin::is_marked)
                || self.read(array.start, array.known_bytes()).any(varies))
    }

    fn outputs_vary(&self, call: Value, rule: &ArrayRule) -> bool {
        let has_varying_input = || rule.shadowed().any(|array| array.is(flags::READS) && self.array_varies(array));
        !self.program.context_of(call).is_inactive && (rule.has(flags::REMOTE) || has_varying_input())
    }

    pub(super) fn visit_application(&mut self, call: Value, work: &mut Worklist) {
        let rule = ArrayRule::of(call);
        rule.shadowed().for_each(|array| self.watch(array.start, work));
        let varies = self.outputs_vary(call, &rule);
        for array in rule.arrays.iter().filter(|array| array.is(flags::WRITES)) {
            let written = match array.format {
                Some(format) if varies => Pieces::one(self.elements(array, format), Fact::Real(format)),
                None if !array.is(flags::CONSTANT) => {
                    Pieces::one(Offsets::elements(1, array.known_bytes()), Fact::Foreign)
                }
                _ => continue,
            };
            self.write(call, array.start, &written, work);
        }
    }
}

impl Activity<'_> {
    /// Whether a result depends on what a call writes to an array.
    pub fn wants_output(&self, array: &Array) -> bool {
        let is_wanted = |(object, offsets): (ObjectId, Offsets)| {
            let wants = |object, offsets: Offsets| {
                self.of_object(object).shifted(-offsets, array.known_bytes()).any(|(_, want)| want != Want::Link)
            };
            self.facts.origin(object).is_marked()
                || wants(object, offsets)
                || (self.facts.object(object).is_exposed && wants(ObjectId::EXPOSED, Offsets::ZERO))
        };
        array.is(flags::WRITES) && array.format.is_some() && self.referents(array.start).into_iter().any(is_wanted)
    }

    pub fn runs_rule(&self, call: Value, rule: &ArrayRule) -> bool {
        self.facts.outputs_vary(call, rule)
            && (rule.has(flags::REMOTE) || rule.shadowed().any(|array| self.wants_output(array)))
    }

    pub(super) fn visit_application(&mut self, call: Value, work: &mut Worklist) {
        let (facts, rule) = (self.facts, ArrayRule::of(call));
        let written =
            rule.shadowed().filter(|array| array.is(flags::WRITES)).flat_map(|array| facts.referents(array.start));
        written
            .map(|(object, _)| object)
            .chain([ObjectId::EXPOSED])
            .for_each(|object| work.watch(Cell::Object(object)));
        let runs = self.runs_rule(call, &rule);
        for (array, format) in rule.arrays.iter().filter_map(|array| Some((array, array.format?))) {
            if runs && facts.array_varies(array) {
                let all = [(facts.elements(array, format), Want::Real(format))].into_iter();
                let wants = self.met_by(all, &facts.read(array.start, array.known_bytes()));
                self.want_memory(array.start, &wants, work);
            } else if self.wants_output(array) {
                self.want_shadow(array.start, work);
            }
        }
    }
}

fn judge_array(activity: &Activity, call: Value, rule: &ArrayRule, array: &Array) -> Option<Diagnostic> {
    let facts = activity.facts;
    let fault = |fault: &str| Diagnostic::new(format!("argument {} of `{}` {fault}", array.index, rule.name));
    if facts.program.context_of(call).is_inactive {
        let is_updated = array.is(flags::READS) && activity.wants_output(array) && facts.array_varies(array);
        return is_updated.then(|| fault("is active memory, which an inactive function updates in place"));
    }
    let is_unmarked = array.format.is_none() && !array.is(flags::CONSTANT | flags::WRITES);
    if is_unmarked && reaches_active_memory(activity, array.start) {
        let help = "mark it as an input, or with AD_CONST or `ad_const` if no derivative flows through it";
        return Some(fault("may reach active memory, and has no shadow in the rule").help(help));
    }
    if !array.is(flags::HANDLE) || !activity.runs_rule(call, rule) {
        return None;
    }
    let is_other = |fact| matches!(fact, Fact::Real(held) if Some(held) != array.format);
    if array.format.is_some() && facts.read(array.start, Some(1)).any(is_other) {
        return Some(fault("holds reals of another type than its rule uses"));
    }
    // Linearisation copies a whole local variable, and a rule that has the shadow of a block expects it to stay.
    let is_passing = |origin| match origin {
        Origin::Stack(_) | Origin::Tape(_) => !array.start.gep_base().is_static_alloca(),
        origin => matches!(origin, Origin::Heap(_)) && array.format.is_none(),
    };
    (activity.mode == Mode::Reverse && array.is(flags::KEPT) && facts.may_point_to(array.start, is_passing)).then(
        || {
            fault("points at memory that may change before the reverse rule reads it")
                .help("give its length in a call of ad_apply, so that a copy can be kept")
        },
    )
}

/// A variable that the reverse rule loads by name, and that may have changed by the time it runs.
fn changing_variable(facts: &Facts, rule: &ArrayRule) -> Option<Value> {
    let code =
        rule.arrays.iter().flat_map(|array| facts.referents(array.start)).flat_map(|(object, _)| facts.origins(object));
    let called = code.filter_map(|origin| if let Origin::Code(function) = origin { Some(function) } else { None });
    let named: Set<Value> = rule.part(Part::Reverse).into_iter().chain(called).flat_map(named_symbols).collect();
    // One that the rules write themselves, such as a count of calls or a stack, is theirs to keep right.
    let is_written_by_rules = |variable: Value| {
        let stores = |user: Value| user.op() == Op::Store && user.operand(1).gep_base() == variable;
        named.iter().filter_map(|symbol| symbol.as_function()).flat_map(Function::instructions).any(stores)
    };
    let written = facts.program.live_instructions().filter_map(|at| match Shape::of(facts.program, at) {
        Shape::Store => Some(at.operand(1)),
        Shape::Effect(Effect::Copy | Effect::Fill(_)) => Some(at.operand(0)),
        _ => None,
    });
    let objects = Set::from_iter(written.flat_map(|address| facts.referents(address)).map(|(object, _)| object));
    let is_written = |&object: &ObjectId| objects.contains(&facts.stand_in(object));
    facts.objects().filter(is_written).find_map(|object| match facts.origin(object) {
        Origin::Variable(variable) if named.contains(&variable) && !is_written_by_rules(variable) => Some(variable),
        _ => None,
    })
}

pub(super) fn judge(activity: &Activity, call: Value) -> Option<Diagnostic> {
    let rule = ArrayRule::of(call);
    let (name, part) = (&rule.name, if activity.mode == Mode::Forward { Part::Forward } else { Part::Reverse });
    if activity.runs_rule(call, &rule) && rule.part(part).is_none() {
        let error = Diagnostic::new(format!("`{name}` has no {} rule, and this request needs one", part.name()));
        return Some(error.help("add it to the call of ad_apply, or register it"));
    }
    let is_inactive = activity.facts.program.context_of(call).is_inactive;
    if let Some(variable) = named_variable(activity, call.callee()?).filter(|_| !is_inactive) {
        let variable = demangle(&variable.name());
        let error = format!("`{name}` has a rule for its arguments, and also uses the active variable `{variable}`");
        return Some(Diagnostic::new(error).help("pass the variable as an argument"));
    }
    let is_reversed = part == Part::Reverse && activity.runs_rule(call, &rule);
    if let Some(variable) = is_reversed.then(|| changing_variable(activity.facts, &rule)).flatten() {
        let variable = demangle(&variable.name());
        let error = format!("this request changes `{variable}`, which the reverse sweep of this call reads later");
        return Some(Diagnostic::new(error).help("pass the variable as an argument"));
    }
    rule.arrays.iter().find_map(|array| judge_array(activity, call, &rule, array))
}
