//! What it would mean to the derivative if the two sides of a tie left a value different.
//!
//! `Activity` knows that of the reals that vary. Any other value counts if it leads to one of those, or to a branch.

use super::magnitudes::returns_of;
use super::question::is_question;
use crate::analysis::{Activity, Fact, ObjectId, Offsets, Shape, Want};
use crate::ir::{Block, Function, Map, Module, Op, Real, Set, Type, Value};
use crate::prepare::Program;
use crate::rules::Effect;

const LONGEST_TALLY: usize = 1000;

/// `enum kind`
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Idle = 1,
    /// It counts, and has no slope that a trial could measure.
    Exact,
    Single,
    Double,
    Extended,
}

impl Kind {
    pub fn of(module: Module, format: Option<Real>) -> Kind {
        match format {
            Some(Real::Single) => Kind::Single,
            Some(Real::Double) => Kind::Double,
            Some(format) if format == module.long_double() => Kind::Extended,
            _ => Kind::Exact,
        }
    }
}

pub struct Influence<'a> {
    pub activity: &'a Activity<'a>,
    writes: Map<ObjectId, Vec<Value>>,
    counted: Set<Value>,
    /// The functions with a write that counts, in themselves or in a callee.
    writers: Set<Function>,
    /// A request around this one may want the slope of whatever is left in older memory, tallies apart.
    is_nested: bool,
}

fn is_write(shape: &Shape) -> bool {
    matches!(shape, Shape::Store | Shape::Effect(Effect::Copy | Effect::Fill(_)))
}

/// Whether a write only counts something, as `calls++` does.
fn is_tally(write: Value) -> bool {
    fn adds_to(address: Value, value: Value, known: &mut Map<Value, bool>) -> bool {
        if let Some(&adds) = known.get(&value) {
            return adds;
        }
        known.insert(value, true);
        let adds = match value.op() {
            _ if known.len() > LONGEST_TALLY => false,
            Op::Add => value.operands().any(|it| adds_to(address, it, known)),
            Op::Phi => value.operands().all(|it| adds_to(address, it, known)),
            op => op == Op::Load && value.address() == address,
        };
        known.insert(value, adds);
        adds
    }
    write.op() == Op::Store
        && write.accessed_type().is_int()
        && adds_to(write.address(), write.operand(0), &mut Map::default())
}

/// The branch that only chooses whether this block runs, as for a tally or a temporary's destructor. It counts if
/// something in the block does.
fn guard_of(program: &Program, block: Block) -> Option<Value> {
    let ([head], [join]) = (&block.predecessors()[..], &block.terminator().successors()[..]) else { return None };
    let is_plain = |at: Value| !at.is_call() || !matches!(Shape::of(program, at), Shape::Call(_));
    let is_guard = head.terminator().op() == Op::Br && head.terminator().successors().contains(join);
    (is_guard && block.instructions().into_iter().all(is_plain)).then(|| head.terminator())
}

impl<'a> Influence<'a> {
    pub fn new(activity: &'a Activity<'a>, is_nested: bool) -> Influence<'a> {
        let (facts, program) = (activity.facts, activity.facts.program);
        let (mut writes, mut pending) = (Map::<ObjectId, Vec<Value>>::default(), Vec::new());
        let ends = program.live_instructions().filter(|at| at.op() == Op::Br);
        let guards = Map::from_iter(ends.filter_map(|end| Some((end.block(), guard_of(program, end.block())?))));
        let guarding = Set::from_iter(guards.values().copied());
        for at in program.live_instructions() {
            let counts = match Shape::of(program, at) {
                shape if is_write(&shape) => {
                    facts.referents(activity.extent(at).0).for_each(|it| writes.entry(it.0).or_default().push(at));
                    let is_left = || facts.referents(activity.extent(at).0).any(|it| facts.origin(it.0).is_old());
                    activity.of_write(at).wants_derivative() || (is_nested && is_left() && !is_tally(at))
                }
                Shape::Return => at.function() == program.root() && !at.function().result_type().is_int(),
                Shape::Opaque(_) | Shape::Update => true,
                _ if guarding.contains(&at) || (at.op() == Op::Br && guards.contains_key(&at.block())) => false,
                _ => matches!(at.op(), Op::Br | Op::Switch) || activity.of(at).wants_derivative(),
            };
            pending.extend(counts.then_some(at));
        }
        let (mut counted, mut reached) = (Set::default(), Set::default());
        while let Some(at) = pending.pop() {
            // An inner request's trial is given all that its sides use, whether that counts or not.
            if !(at.is_parameter() || at.is_instruction()) || is_question(at) || !counted.insert(at) {
                continue;
            } else if at.is_parameter() {
                pending.extend(program.arguments_for(at).into_iter().map(|it| it.1));
                continue;
            }
            let blocks = if at.op() == Op::Phi { at.block().predecessors() } else { vec![at.block()] };
            pending.extend(blocks.iter().filter_map(|block| guards.get(block)));
            let read = match Shape::of(program, at) {
                Shape::Call(callee) => {
                    pending.extend(returns_of(callee));
                    continue;
                }
                Shape::Load | Shape::Effect(Effect::Copy) | Shape::Opaque(_) => at.operands().collect(),
                _ => Vec::new(),
            };
            let objects = read.into_iter().flat_map(|address| facts.referents(address));
            let fresh = objects.filter(|it| reached.insert(it.0)).filter_map(|it| writes.get(&it.0));
            pending.extend(fresh.flatten().copied().chain(at.operands()));
        }
        let mut influence = Influence { activity, writes, counted, writers: Set::default(), is_nested };
        let mut writing = Vec::from_iter(program.live_instructions().filter(|&at| influence.has_effect(at)));
        while let Some(function) = writing.pop().map(Value::function) {
            if influence.writers.insert(function) {
                writing.extend(function.callers());
            }
        }
        influence
    }

    pub fn writes_to(&self, object: ObjectId) -> &[Value] {
        self.writes.get(&object).map_or(&[], Vec::as_slice)
    }

    pub fn counts(&self, value: Value) -> bool {
        self.counted.contains(&value)
    }

    /// Whether an instruction may change memory that counts.
    pub fn has_effect(&self, at: Value) -> bool {
        match Shape::of(self.activity.facts.program, at) {
            Shape::Call(callee) => self.writers.contains(&callee),
            shape if is_write(&shape) => self.of_write(at) != Kind::Idle,
            shape => matches!(shape, Shape::Opaque(_) | Shape::Update) && at.may_write(),
        }
    }

    /// For the part of a value that has this type, at this offset.
    pub fn of_part(&self, value: Value, offset: u64, ty: Type) -> Kind {
        let (facts, at) = (self.activity.facts, Offsets::exactly(offset as i64));
        let width = facts.program.module.size_of(ty);
        let is_wanted = self.activity.of(value).meets(at, width, |want| want != Want::Link);
        let is_spurned = ty.is_real() && facts.of(value).meets(at, width, |fact| matches!(fact, Fact::Real(_)));
        if is_wanted || (self.counts(value) && (self.is_nested || !is_spurned)) {
            Kind::of(self.activity.facts.program.module, ty.real())
        } else {
            Kind::Idle
        }
    }

    pub fn of_write(&self, write: Value) -> Kind {
        let (wants, (address, bytes)) = (self.activity.of_write(write), self.activity.extent(write));
        let stored = (write.op() == Op::Store).then(|| write.operand(0).ty());
        let format = || {
            let real = |(_, fact)| if let Fact::Real(format) = fact { Some(format) } else { None };
            self.activity.facts.read(address, bytes).iter().find_map(real)
        };
        match stored.filter(|ty| ty.is_real()) {
            Some(ty) if wants.wants_derivative() || (self.counts(write) && (self.is_nested || format().is_none())) => {
                Kind::of(self.activity.facts.program.module, ty.real())
            }
            None if wants.wants_derivative() => Kind::of(self.activity.facts.program.module, wants.format()),
            // A copy must see reals disturbed as loads do.
            None if self.counts(write) => {
                Kind::of(self.activity.facts.program.module, format().filter(|_| stored.is_none()))
            }
            _ => Kind::Idle,
        }
    }
}
