//! What a call with an array rule reads and writes: its arrays, and nothing else that has a derivative.
//!
//! Each output may depend on each input. A rule that runs uses the shadows of all its arrays that vary.

use super::refusals::{named_variable, reaches_active_memory};
use super::solver::{Cell, Worklist};
use super::{Activity, Fact, Facts, ObjectId, Offsets, Origin, Pieces, Want};
use crate::diagnostic::Diagnostic;
use crate::ir::{Real, Value, demangle};
use crate::request::{Array, ArrayRule, Mode, Part, flags};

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
            self.write(array.start, &written, work);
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
        array.is(flags::WRITES) && array.format.is_some() && self.targets(array.start).into_iter().any(is_wanted)
    }

    pub fn runs_rule(&self, call: Value, rule: &ArrayRule) -> bool {
        self.facts.outputs_vary(call, rule)
            && (rule.has(flags::REMOTE) || rule.shadowed().any(|array| self.wants_output(array)))
    }

    pub(super) fn visit_application(&mut self, call: Value, work: &mut Worklist) {
        let (facts, rule) = (self.facts, ArrayRule::of(call));
        let written =
            rule.shadowed().filter(|array| array.is(flags::WRITES)).flat_map(|array| facts.targets(array.start));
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
    let is_passing = |origin| matches!(origin, Origin::Stack(_) | Origin::Heap(_) | Origin::Tape(_));
    let is_read_later = activity.mode == Mode::Reverse && array.is(flags::KEPT) && activity.runs_rule(call, rule);
    (array.is(flags::HANDLE) && is_read_later && facts.may_point_to(array.start, is_passing)).then(|| {
        fault("points at memory that may change before the reverse rule reads it")
            .help("give its length with AD_CONST, so that a copy can be kept")
    })
}

pub(super) fn judge(activity: &Activity, call: Value) -> Option<Diagnostic> {
    let rule = ArrayRule::of(call);
    let (name, part) = (&rule.name, if activity.mode == Mode::Forward { Part::Forward } else { Part::Reverse });
    if activity.runs_rule(call, &rule) && rule.part(part).is_none() {
        let error = Diagnostic::new(format!("`{name}` has no {} rule, and this request needs one", part.name()));
        return Some(error.help("add it to the call of ad_apply"));
    }
    let is_inactive = activity.facts.program.context_of(call).is_inactive;
    if let Some(variable) = named_variable(activity, call.callee()?).filter(|_| !is_inactive) {
        let variable = demangle(&variable.name());
        let error = format!("`{name}` has a rule for its arguments, and also uses the active variable `{variable}`");
        return Some(Diagnostic::new(error).help("pass the variable as an argument"));
    }
    rule.arrays.iter().find_map(|array| judge_array(activity, call, &rule, array))
}
