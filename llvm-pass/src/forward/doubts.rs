//! Finds out whether a tie that is in doubt moves with the inputs. Forward mode has the tangent of its witness.
//! Reverse mode adds the doubt, which is a NaN, to the witness' adjoint, and looks for it in the gradient.

use super::twins::Channel;
use super::{Linear, Lineariser};
use crate::analysis::{Access, Activity, Fact, ObjectId, Origin, accesses_of};
use crate::ir::{Builder, Map, Op, Real, Value};
use crate::request::{EXTENT, Mode, Width};
use crate::rules::DOUBT;
use crate::runtime;
use crate::watch::{Stretch, Stretches};

/// The calls that still lack their context. Those that still lack a shadow come with its pointer.
pub type Arrivals = Map<Value, Option<Value>>;

/// The operand of `tie_watch` that is the shadow.
const SHADOW: usize = 3;

pub fn raises_doubts(activity: &Activity) -> bool {
    let is_raised = |at: Value| at.calls(DOUBT) && activity.of(at.operand(0)).wants_derivative();
    activity.mode == Mode::Reverse && activity.facts.program.live_instructions().any(is_raised)
}

/// Has the function report how far it goes through each marked array, whose length only it knows. The analyses stay
/// valid. A doubt that arrives anywhere else is left in the gradient as a NaN.
pub fn watch_arrivals(activity: &Activity) -> Arrivals {
    let (facts, program, module) = (activity.facts, activity.facts.program, activity.facts.program.module);
    let root = program.functions().nth(facts.site.is_split.into()).expect("a stub has a callee");
    let (mut arrivals, mut stretches, instructions) =
        (Arrivals::default(), Stretches::default(), Vec::from_iter(program.live_instructions()));
    let mut report = |before: Value, name: &str, arguments: &[Value], pointer: Option<Value>| {
        let call = runtime::call(&Builder::before(before), name, &[&[module.pointer().poison()], arguments].concat());
        arrivals.insert(call, pointer);
    };
    let object_of = |pointer: Value| match Vec::from_iter(facts.referents(pointer))[..] {
        [(object, _)] if object != ObjectId::MARKED && facts.origin(object).is_marked() => Some(object),
        _ => None,
    };
    let is_marked_read = |at: &&Value| at.op() == Op::Load && facts.of(**at).any(|fact| fact == Fact::Marked);
    let usual = instructions.iter().filter(is_marked_read).filter_map(|&load| activity.of(load).format()).next();
    let width_at = |pointer: Value| {
        let declared =
            object_of(pointer).and_then(|it| if let Origin::Marked(format) = facts.origin(it) { format } else { None });
        module.i64(module.stride_of(module.real(declared.or(usual).unwrap_or(Real::Double))) as i64)
    };

    let (null, first, mut watched) = (module.pointer().zero(), root.entry().first(), Map::default());
    for (object, pointer) in root.parameters().into_iter().filter_map(|it| Some((object_of(it)?, it))) {
        if watched.insert(object, pointer).is_none() {
            let arguments = [module.i32(object.0 as i64), pointer, null, module.i64(0), width_at(pointer)];
            report(first, "tie_watch", &arguments, Some(pointer));
        }
    }
    for &extent in
        instructions.iter().filter(|at| at.calls(EXTENT) && facts.may_point_to(at.operand(0), Origin::is_marked))
    {
        let start = extent.operand(0);
        report(extent, "tie_watch", &[module.i32(-1), start, null, extent.operand(1), width_at(start)], Some(start));
    }
    let is_wanted = |access: &Access| match activity.mode {
        Mode::Forward => access.writes,
        Mode::Reverse => !access.writes && (access.at.op() != Op::Load || activity.of(access.at).wants_derivative()),
    };
    for access in instructions.iter().flat_map(|&at| accesses_of(facts, at)).filter(is_wanted) {
        let Some(object) = object_of(access.start).filter(|it| watched.contains_key(it)) else { continue };
        let Stretch { before, start, bytes, .. } = stretches.of(program, access, false).unwrap_or_else(|| {
            let bytes = Builder::before(access.at).resize_int(access.bytes, module.int(64), false);
            Stretch { before: access.at, start: access.start, bytes, base: access.start }
        });
        report(before, "tie_reach", &[module.i32(object.0 as i64), start, bytes], None);
    }
    arrivals
}

impl Lineariser<'_, '_> {
    pub(super) fn complete_arrival(&mut self, call: Value) {
        let Some(&pointer) = self.shared.arrivals.get(&call) else { return };
        call.set_operand(0, self.context);
        pointer.and_then(|it| self.twin(it, Channel::Link)).inspect(|&shadow| call.set_operand(SHADOW, shadow));
        // Each lane has its own.
        self.draft.originals.remove(&call);
    }

    pub(super) fn say_whether_it_moves(&mut self, call: Value) {
        let (builder, witness) = (Builder::before(call), call.operand(0));
        let tangent = self.twin_as(&builder, witness, self.tangents(), witness.ty());
        call.replace(builder.not(builder.is_zero(tangent)));
    }

    pub(super) fn follow_doubt(&mut self, call: Value) {
        let (builder, [witness, doubt]) = (Builder::before(call), [0, 1].map(|index| call.operand(index)));
        let Some(tangent) = self.twin(witness, self.tangents()).filter(|it| !it.is_constant()) else { return };
        if self.is_reverse() {
            let ty = self.module.void().function(&[tangent.ty(); 2]);
            self.mark(builder.call_as(ty, self.module.pointer().poison(), &[tangent, doubt]), Linear::Seed);
        } else if self.shared.width != Width::Dependence {
            runtime::call(&builder, "tie_stop_if_moving", &[tangent, doubt]);
        }
    }
}
