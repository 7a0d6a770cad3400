//! What the bytes that go to marked memory untyped are, by how the program uses them elsewhere.
//!
//! In forward mode, integers go to the shadow as they are, so that the shadow of an object stays a valid object, with the same sizes, keys
//! and flags. A byte that might belong to a constant real is left out, since its tangent is 0.

use super::{Activity, Fact, Facts, Kind, ObjectId, Offsets, Origin, Pieces, Shape, Want, layout};
use crate::ir::{Map, Op, Set, Value};
use crate::request::Mode;
use crate::rules::Effect;
use std::ops::Range;

/// Longer copies are of arrays, and each of their integers would take code of its own.
const LONGEST_COPY: u64 = 256;
/// As a `float` or a `double`, an integer this near to 0 would be subnormal or no number.
const SMALL: Range<i64> = -(1 << 22)..1 << 23;

/// How the program's loads and stores use the bytes of each object.
#[derive(Default)]
pub(super) struct Uses {
    as_integer: Set<(ObjectId, i64)>,
    as_real: Map<ObjectId, Pieces<Want>>,
}

fn is_integer(facts: &Facts, value: Value, seen: &mut Set<Value>) -> bool {
    if !value.is_instruction() || !value.ty().is_int() {
        return value.ty().is_int() && value.as_int().is_some_and(|number| SMALL.contains(&number));
    }
    match Shape::of(facts.program, value) {
        _ if !seen.insert(value) => true,
        Shape::Move(sources) => sources.iter().all(|&(index, _)| is_integer(facts, value.operand(index), seen)),
        Shape::Load => layout::is_declared_integer(value) || facts.size_of(value) < 4,
        Shape::Call(_) | Shape::Opaque(_) => false,
        // This may be a constant real with its sign or exponent changed.
        Shape::Mix(operands) if matches!(value.op(), Op::And | Op::Or | Op::Xor) => {
            operands.into_iter().all(|operand| is_integer(facts, operand, seen))
        }
        _ => true,
    }
}

fn accesses_integer(facts: &Facts, access: Value) -> bool {
    let value = if access.op() == Op::Store { access.operand(0) } else { access };
    let is_narrow = facts.size_of(value) < 4;
    value.ty().is_int()
        && (is_narrow || layout::is_declared_integer(access) || is_integer(facts, value, &mut Set::default()))
}

/// The objects that an address may point into, unless its offset in them is not known.
fn exact_referents(facts: &Facts, address: Value) -> Vec<(ObjectId, i64)> {
    let is_placed = |object| ![ObjectId::UNMARKED, ObjectId::MARKED].contains(&object);
    let exact = facts.referents(address).filter(|&(object, at)| is_placed(object) && at.is_exact());
    exact.map(|(object, at)| (object, at.low)).collect()
}

impl Uses {
    fn new(facts: &Facts) -> Uses {
        let mut uses = Uses::default();
        let is_access = |at: &Value| matches!(at.op(), Op::Load | Op::Store);
        for access in facts.program.live_instructions().filter(is_access) {
            let ty = access.accessed_type();
            if let Some(format) = ty.real() {
                let lanes = Offsets::elements(format.size(), Some(facts.program.module.size_of(ty)));
                for (object, at) in facts.referents(access.address()) {
                    uses.as_real.entry(object).or_default().add(at + lanes, Want::Real(format));
                }
            } else if accesses_integer(facts, access) {
                let bytes = 0..facts.program.module.size_of(ty) as i64;
                for (object, at) in exact_referents(facts, access.address()) {
                    uses.as_integer.extend(bytes.clone().map(|byte| (object, at + byte)));
                }
            }
        }
        uses
    }

    fn shows_integer(&self, referents: &[(ObjectId, i64)], byte: i64) -> bool {
        let is_real = |&(object, at): &(ObjectId, i64)| {
            self.as_real.get(&object).is_some_and(|reals| reals.meets(Offsets::exactly(at + byte), 1, |_| true))
        };
        referents.iter().any(|&(object, at)| self.as_integer.contains(&(object, at + byte)))
            && !referents.iter().any(is_real)
    }
}

impl Activity<'_> {
    /// What the raw bytes that move between these addresses may be: the reals that the program accesses there, and
    /// pointers if it follows any in marked memory.
    pub(super) fn kinds_in_raw(
        &self,
        wants: &Pieces<Want>,
        addresses: impl Iterator<Item = Value>,
    ) -> Vec<(Offsets, Want)> {
        let (facts, uses) = (self.facts, self.uses.get_or_init(|| Uses::new(self.facts)));
        let raw = Vec::from_iter(wants.iter().filter(|it| it.1 == Want::Raw).map(|it| it.0));
        let used_at = |(object, offsets): (ObjectId, Offsets)| {
            let is_placed = ![ObjectId::UNMARKED, ObjectId::MARKED].contains(&object);
            let lies_in_raw =
                |at: Offsets, real: Want| raw.iter().any(|&raw| (offsets + raw).overlaps(1, at, real.width()));
            let reals = uses.as_real.get(&object).into_iter().flat_map(Pieces::iter);
            Vec::from_iter(reals.filter(|&(at, real)| !is_placed || lies_in_raw(at, real)).map(|it| it.1))
        };
        let mut kinds = Vec::from_iter(addresses.flat_map(|address| facts.referents(address)).flat_map(used_at));
        if kinds.is_empty() && !wants.any(|want| matches!(want, Want::Real(_))) {
            kinds.extend(facts.objects().filter_map(|it| uses.as_real.get(&it)).flat_map(Pieces::iter).map(|it| it.1));
        }
        kinds.extend(self.holds_wanted_links(ObjectId::MARKED).then_some(Want::Link));
        kinds.dedup();
        let within = |raw: Offsets, kind: Want| {
            let words = Offsets::elements(kind.width().next_power_of_two(), None);
            Some((words.within(raw.low, Some(raw.high + 1 - kind.width() as i64))?, kind))
        };
        kinds.into_iter().flat_map(|kind| raw.iter().filter_map(move |&raw| within(raw, kind))).collect()
    }

    /// The runs of integers among the bytes of a store, copy or fill.
    pub fn integers_written(&self, write: Value) -> Vec<Range<i64>> {
        let (facts, (to, bytes), is_store) = (self.facts, self.extent(write), write.op() == Op::Store);
        let is_untyped = !is_store || write.accessed_type().is_int();
        let holds_only_reals = facts.may_point_to(to, |origin| matches!(origin, Origin::Marked(Some(_))));
        let is_due = self.mode == Mode::Forward && is_untyped && !holds_only_reals && self.may_be_result(to);
        let Some(bytes) = bytes.filter(|&bytes| is_due && bytes <= LONGEST_COPY) else { return Vec::new() };

        let from = matches!(Shape::of(facts.program, write), Shape::Effect(Effect::Copy)).then(|| write.operand(1));
        let loaded = Some(write.operand(0)).filter(|value| is_store && value.op() == Op::Load);
        let from = from.or(loaded.map(Value::address));
        let addresses = || [to].into_iter().chain(from);
        let stored = is_store.then(|| facts.of(write.operand(0)).clone());
        let held = stored.or(from.map(|from| facts.read(from, Some(bytes)))).unwrap_or_default();
        let layout_at = |address| layout::at_address(facts.program.module, address, bytes);
        let declared = addresses().filter(|_| !is_store).find_map(layout_at);
        let referents: Vec<_> = addresses().flat_map(|address| exact_referents(facts, address)).collect();
        let is_whole = is_store && accesses_integer(facts, write);
        let is_integer = |&byte: &i64| {
            let at = Offsets::exactly(byte);
            let has_twin = held.meets(at, 1, |fact| matches!(fact, Fact::Real(_) | Fact::Link(..)));
            let is_declared = declared.as_ref().is_some_and(|layout| !layout.meets(at, 1, |_| true));
            let shows_integer = || self.uses.get_or_init(|| Uses::new(facts)).shows_integer(&referents, byte);
            is_whole || !has_twin && (is_declared || shows_integer())
        };
        let integers: Vec<i64> = (0..bytes as i64).filter(is_integer).collect();
        integers.chunk_by(|one, next| one + 1 == *next).map(|run| run[0]..run[0] + run.len() as i64).collect()
    }
}
