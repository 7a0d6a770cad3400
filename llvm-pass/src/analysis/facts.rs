//! What each value and object may hold: varying reals, and pointers into which objects.
//!
//! An inclusion-based analysis, field-sensitive but not flow- or context-sensitive. It assumes that address arithmetic
//! stays within its object. Memory that exists on entry may all overlap, but for what `entry.rs` sets apart. So what is
//! stored to any unmarked memory or exposed variable can be loaded from all unmarked memory.

use super::shape::{aligns, moves_addresses};
use super::solver::{Cell, Worklist};
use super::{Fact, ObjectId, Offsets, Origin, Pieces, Precision, Shape, layout};
use crate::ir::{Evolution, Function, GepStep, Map, Op, OrderedMap, Tag, Type, Value};
use crate::prepare::{Callee, Program};
use crate::request::{Marked, Request, Site};
use crate::rules::Effect;
use crate::rules::allocatables::allocatables_in;

/// Starts the names of the models' variables that hold no pointer when a request begins.
const STARTS_EMPTY: &str = "__adcc_own_";

const STEPS_A_VISIT: usize = 8;
/// How often a solution is thrown away for one that knows from the start what is merged.
const FRESH_STARTS: usize = 2;

pub struct Object {
    pub size: Option<u64>,
    pub is_exposed: bool,
    /// An argument that overlaps nothing else.
    pub is_apart: bool,
    /// Where it holds the addresses of allocatables, and none from outside. For unmarked memory: anywhere, or nowhere.
    pub(super) descriptors: Vec<Offsets>,
    /// Into unmarked memory. Nothing points into it then.
    pub is_merged: bool,
    pub contents: Pieces<Fact>,
}

/// An object, and the offsets in it that an address may have.
pub type Referent = (ObjectId, Offsets);

pub struct Facts<'a> {
    pub program: &'a Program<'a>,
    pub site: &'a Site,
    pub precision: &'a Precision,
    pub(super) values: Map<Value, Pieces<Fact>>,
    pub(super) results: Map<Function, Pieces<Fact>>,
    pub(super) objects: OrderedMap<(Origin, usize), Object>,
    /// What each `getelementptr` adds.
    advances: Map<Value, Offsets>,
    pub(super) steps: std::cell::Cell<usize>,
    pub(super) is_coarse: bool,
    /// No marked argument is a pointer to anything but reals.
    pub(super) marks_only_reals: bool,
    /// Whether the memory that exists on entry is several objects.
    cuts_entry: bool,
    pub(super) keepers: super::members::Keepers,
}

/// The values that an index can have, times `size`.
fn index_offsets(evolution: &Evolution, index: Value, size: i64) -> Offsets {
    if !index.ty().is_int() || index.ty().int_bits() > 64 {
        return Offsets::multiples(size, i64::MIN, i64::MAX);
    }
    let factor = (index.op() == Op::Mul).then(|| index.operands().find_map(Value::as_int)).flatten();
    let [least, most, power_of_two] = evolution.bounds(index);
    let factor =
        factor.filter(|factor| (1..1 << 20).contains(factor) && factor % power_of_two == 0).unwrap_or(power_of_two);
    Offsets::multiples(size.saturating_mul(factor), least.div_euclid(factor), most.div_euclid(factor))
}

/// Whether an address is only ever dereferenced, rather than being the end of a range.
fn is_only_accessed(address: Value) -> bool {
    address.users().into_iter().all(|user| match user.op() {
        Op::Load => true,
        Op::Store => user.operand(0) != address,
        Op::Gep => user.operand_count() > 2 && user.operand(1).is_zero() && is_only_accessed(user),
        _ => false,
    })
}

pub(super) fn reals(ty: Type) -> impl Iterator<Item = (Offsets, crate::ir::Real)> {
    ty.real().map(|format| (Offsets::multiples(format.size() as i64, 0, ty.count() as i64 - 1), format)).into_iter()
}

fn varying_reals(ty: Type) -> Pieces<Fact> {
    reals(ty).map(|(at, format)| (at, Fact::Real(format))).collect()
}

impl<'a> Facts<'a> {
    pub fn new(
        program: &'a Program<'a>,
        request: &Request,
        site: &'a Site,
        precision: &'a Precision,
        cuts_entry: bool,
    ) -> Facts<'a> {
        let (mut merged, mut fresh_starts) = (Vec::new(), 0..FRESH_STARTS);
        loop {
            let (mut facts, mut work) =
                Facts::start(program, request, site, precision, cuts_entry && precision.is_full());
            facts.merge_all(&merged, &mut work);
            let allowance = facts.budget(request, work.len());
            let is_solved = facts.solve(&mut work, allowance);
            if !is_solved {
                facts.give_way(&mut work);
            }
            // What an object was taken to hold before it was merged would blur all that it reached.
            let known = std::mem::replace(&mut merged, facts.merged_origins()).len();
            if is_solved && (merged.len() == known || fresh_starts.next().is_none()) {
                facts.forget_merged();
                return facts;
            }
        }
    }

    /// The facts with nothing merged, unless they take more than a budget, or more than two with the steps that earlier
    /// rounds have `spent`. If they do, precision is lowered.
    pub(super) fn exact(
        program: &'a Program<'a>,
        request: &Request,
        site: &'a Site,
        precision: &'a Precision,
        spent: usize,
    ) -> Option<Facts<'a>> {
        let (mut facts, mut work) =
            precision.is_full().then(|| Facts::start(program, request, site, precision, false))?;
        let budget = facts.budget(request, work.len());
        let allowance = budget.min((2 * budget).saturating_sub(spent));
        let is_solved = facts.solve(&mut work, allowance);
        if !is_solved {
            precision.lower();
        }
        is_solved.then_some(facts)
    }

    /// Says whether so many steps were enough.
    fn solve(&mut self, work: &mut Worklist, allowance: usize) -> bool {
        while self.steps.get() < allowance {
            let Some(instruction) = work.pop() else { return true };
            self.spend(STEPS_A_VISIT);
            self.visit(instruction, work);
        }
        false
    }

    fn start(
        program: &'a Program<'a>,
        request: &Request,
        site: &'a Site,
        precision: &'a Precision,
        cuts_entry: bool,
    ) -> (Self, Worklist) {
        let (values, results, objects, advances, steps, is_coarse, keepers) = Default::default();
        let is_untyped = |it: &Marked| it.pointee.is_none() && program.root().parameters()[it.index].ty().is_pointer();
        let is_named = |variable: Value| {
            variable
                .users()
                .into_iter()
                .any(|user| !user.is_instruction() || program.instances.contains_key(&user.function()))
        };
        let is_used = |it: &&Marked| {
            let mut variables = site.variables.iter().filter(|variable| variable.0 == it.index);
            program.root().parameters()[it.index].is_used() || variables.any(|variable| is_named(variable.1))
        };
        let marks_only_reals = !request.marked.iter().filter(is_used).any(is_untyped);
        let mut facts = Facts {
            program,
            site,
            precision,
            values,
            results,
            objects,
            advances,
            steps,
            is_coarse,
            marks_only_reals,
            cuts_entry,
            keepers,
        };
        facts.cuts_entry &= !facts.has_handles();
        for (origin, number) in [(Origin::Unmarked, 0), (Origin::Marked(None), 0), (Origin::Unmarked, 1)] {
            facts.object_for(origin, number);
        }
        facts.objects[ObjectId::UNMARKED.0].descriptors.push(Offsets::ANY);
        program.functions().for_each(|function| facts.measure_addresses(function));
        for (index, parameter) in program.root().parameters().into_iter().enumerate() {
            let is_apart = facts.cuts_entry && site.apart.contains(&index);
            let held = match request.marked.iter().find(|marked| marked.index == index) {
                Some(marked) if parameter.ty().is_pointer() => {
                    let object = facts.object_for(Origin::Marked(marked.pointee), index + 1);
                    facts.objects[object.0].is_apart = is_apart;
                    Pieces::one(Offsets::ZERO, Fact::Link(object, Offsets::ZERO))
                }
                Some(_) => varying_reals(parameter.ty()),
                None if site.all_may_vary && parameter.ty().is_real() => varying_reals(parameter.ty()),
                None if is_apart => {
                    let object = facts.new_given();
                    facts.objects[object.0].is_apart = true;
                    // It may point into the middle of an array.
                    Pieces::one(Offsets::ZERO, Fact::Link(object, Offsets::elements(1, None)))
                }
                None => facts.foreign(parameter.ty()),
            };
            facts.values.insert(parameter, held);
        }
        (facts, Worklist::new(program, false))
    }

    fn measure_addresses(&mut self, function: Function) {
        let (evolution, module) = (Evolution::new(function), self.program.module);
        for gep in self.program.cfg(function).live_instructions().into_iter().filter(|at| at.op() == Op::Gep) {
            let offsets = gep.gep_steps(module).into_iter().fold(Offsets::ZERO, |sum, step| match step {
                GepStep::Bytes(bytes) => sum + Offsets::exactly(bytes),
                GepStep::Scaled { index, size } => sum + index_offsets(&evolution, index, size),
            });
            let last = gep.tag(Tag::Extent).map(|extent| extent - i64::from(is_only_accessed(gep)));
            self.advances.insert(gep, last.and_then(|last| offsets.within(0, Some(last))).unwrap_or(offsets));
        }
    }

    pub fn of(&self, value: Value) -> &Pieces<Fact> {
        self.values.get(&value).unwrap_or(const { &Pieces::NONE })
    }

    pub fn objects(&self) -> impl Iterator<Item = ObjectId> + use<> {
        (0..self.objects.len()).map(ObjectId)
    }

    pub fn object(&self, id: ObjectId) -> &Object {
        &self.objects[id.0]
    }

    pub fn origin(&self, id: ObjectId) -> Origin {
        self.objects.get_index(id.0).expect("a known object").0.0
    }

    pub fn size_of(&self, value: Value) -> u64 {
        self.program.module.size_of(value.ty())
    }

    /// Where an address may point.
    pub fn referents(&self, address: Value) -> impl Iterator<Item = Referent> + '_ {
        self.of(address).iter().map(|piece| self.as_merged(piece)).filter_map(|(at, fact)| match fact {
            Fact::Link(object, offsets) if at.within(0, None).is_some() => Some((object, offsets)),
            Fact::Marked => Some((ObjectId::MARKED, Offsets::ZERO)),
            Fact::Foreign => Some((ObjectId::UNMARKED, Offsets::ZERO)),
            _ => None,
        })
    }

    pub fn objects_at(&self, address: Value) -> impl Iterator<Item = ObjectId> {
        self.referents(address).map(|(object, _)| object)
    }

    pub fn may_point_to(&self, address: Value, test: impl Fn(Origin) -> bool) -> bool {
        self.referents(address).any(|(object, _)| test(self.origin(object)))
    }

    /// The part of a referent that lies within its object.
    pub(super) fn accessible(&self, (object, offsets): Referent) -> Option<Referent> {
        match self.origin(object) {
            Origin::Unmarked | Origin::Marked(_) => Some((object, offsets)),
            _ => Some((object, offsets.within(0, self.object(object).size.map(|size| size as i64 - 1))?)),
        }
    }

    /// The objects whose contents a load from this one can see, at unknown offsets.
    fn aliases(&self, object: ObjectId) -> &'static [ObjectId] {
        match self.origin(object) {
            Origin::Unmarked => &[ObjectId::UNMARKED, ObjectId::EXPOSED],
            Origin::Marked(_) => &[ObjectId::MARKED],
            _ if self.object(object).is_exposed => &[ObjectId::UNMARKED],
            _ => &[],
        }
    }

    /// What the `bytes` at a referent may hold.
    pub fn read_referent(&self, (object, offsets): Referent, bytes: Option<u64>) -> Pieces<Fact> {
        let mut held: Pieces<Fact> = self.object(object).contents.shifted(-offsets, bytes).collect();
        self.spend(self.object(object).contents.len() / 4 + 2 * held.len());
        for &alias in self.aliases(object).iter().filter(|&&alias| alias != object) {
            held.absorb(self.object(alias).contents.shifted(Offsets::ZERO, bytes));
            self.spend(2 * self.object(alias).contents.len());
        }
        if object != ObjectId::UNMARKED && self.starts_descriptor((object, offsets)) {
            let rest = |(at, fact): (Offsets, Fact)| {
                Some((if fact == Fact::Foreign { at.within(8, None)? } else { at }, fact))
            };
            return held.iter().filter_map(rest).collect();
        }
        held
    }

    pub fn read(&self, address: Value, bytes: Option<u64>) -> Pieces<Fact> {
        self.read_each(address, |referent| self.read_referent(referent, bytes))
    }

    fn read_each(&self, address: Value, read: impl Fn(Referent) -> Pieces<Fact>) -> Pieces<Fact> {
        let mut held = Pieces::default();
        for referent in self.referents(address).filter_map(|referent| self.accessible(referent)) {
            held.absorb(read(referent).iter());
        }
        held
    }

    pub(super) fn watch(&self, address: Value, work: &mut Worklist) {
        for (object, _) in self.referents(address) {
            self.aliases(object).iter().chain([&object]).for_each(|&seen| work.watch(Cell::Object(seen)));
        }
    }

    pub(super) fn write(&mut self, write: Value, address: Value, pieces: &Pieces<Fact>, work: &mut Worklist) {
        let referents: Vec<Referent> =
            self.referents(address).filter_map(|referent| self.accessible(referent)).collect();
        self.spend(referents.len() * pieces.len());
        if referents.iter().any(|&(object, _)| self.is_reached_unmarked(object)) {
            self.note_keeper(Some(write), pieces, work);
        }
        for (object, offsets) in referents {
            if self.overwrite_descriptors((object, offsets), pieces) {
                work.grew(Cell::Object(object));
            }
            let (origin, size, is_exposed) =
                (self.origin(object), self.object(object).size, self.object(object).is_exposed);
            let mut store = |object: ObjectId, pieces: &mut dyn Iterator<Item = (Offsets, Fact)>| {
                if self.objects[object.0].contents.absorb(pieces) {
                    work.grew(Cell::Object(object));
                }
            };
            let mut anywhere = pieces.iter().map(|(_, fact)| (Offsets::ANY, fact));
            match origin {
                Origin::Unmarked => store(ObjectId::UNMARKED, &mut anywhere),
                Origin::Marked(_) => {
                    store(ObjectId::MARKED, &mut anywhere.filter(|(_, fact)| matches!(fact, Fact::Link(..))))
                }
                Origin::Constant(_) | Origin::Code(_) => {}
                _ => {
                    store(object, &mut pieces.shifted(offsets, size));
                    if is_exposed {
                        store(ObjectId::EXPOSED, &mut anywhere);
                    }
                }
            }
        }
    }

    pub(super) fn object_for(&mut self, origin: Origin, number: usize) -> ObjectId {
        if let Some(index) = self.objects.get_index_of(&(origin, number)) {
            return ObjectId(index);
        }
        let module = self.program.module;
        let size = match origin {
            Origin::Variable(global) | Origin::Constant(global) => {
                Some(module.stride_of(global.global_type())).filter(|&size| size > 0)
            }
            Origin::Stack(slot) => slot.allocated_bytes(),
            Origin::Heap(call) => match self.program.callee(call) {
                Callee::Known(Effect::Allocate(allocator)) => allocator.constant_bytes(call).map(|bytes| bytes as u64),
                _ => None,
            },
            _ => None,
        };
        let on_entry = match origin {
            Origin::Marked(pointee) => pointee.is_none().then_some(Fact::Marked),
            Origin::Variable(global) if global.name().starts_with(STARTS_EMPTY) => None,
            Origin::Unmarked | Origin::Given | Origin::Variable(_) => Some(Fact::Foreign),
            Origin::Constant(global) => global.initializer().is_none().then_some(Fact::Foreign),
            _ => None,
        };
        let is_exposed = matches!(origin, Origin::Variable(global) if self.program.library.exposed.contains(&global));
        let mut contents: Pieces<Fact> = on_entry.into_iter().map(|fact| (Offsets::ANY, fact)).collect();
        if let Origin::Marked(Some(format)) = origin {
            contents.add(
                Offsets::multiples(module.stride_of(module.real(format)) as i64, i64::MIN, i64::MAX),
                Fact::Real(format),
            );
        }
        let object = Object { size, is_exposed, is_apart: false, descriptors: Vec::new(), is_merged: false, contents };
        let id = ObjectId(self.objects.insert_full((origin, number), object).0);
        match origin {
            Origin::Constant(global) if let Some(first) = global.initializer() => {
                self.objects[id.0].contents = self.of_constant(first, true)
            }
            Origin::Variable(global)
                if self.cuts_entry
                    && let Some(first) = module.first_value(global) =>
            {
                self.add_allocatables(id, Offsets::ZERO, allocatables_in(module, first), 0)
            }
            _ => {}
        }
        id
    }

    /// A pointer in constant data has no shadow, even if the variable that it points at has.
    fn of_constant(&mut self, constant: Value, is_data: bool) -> Pieces<Fact> {
        let (module, constant) = (self.program.module, constant.resolved());
        let link = |object| Pieces::one(Offsets::ZERO, Fact::Link(object, Offsets::ZERO));
        if let Some(function) = constant.as_function() {
            return if function.is_intrinsic() {
                Pieces::NONE
            } else {
                link(self.object_for(Origin::Code(function), 0))
            };
        }
        if let Some(&(index, _)) = self.site.variables.iter().find(|&&(_, variable)| variable == constant && !is_data) {
            return self.of(self.program.root().parameters()[index]).clone();
        }
        if constant.is_global_variable() && constant.is_read_only() {
            return link(self.object_for(Origin::Constant(constant), 0));
        }
        if constant.is_global_variable() && !is_data && module.stride_of(constant.global_type()) > 0 {
            return link(self.object_for(Origin::Variable(constant), 0));
        }
        if constant.op() == Op::Gep
            && let Some(offsets) = constant.constant_offset(module)
        {
            let advance = |(at, fact)| match fact {
                Fact::Link(object, _) => (at, Fact::Link(object, Offsets::exactly(offsets))),
                other => (at, other),
            };
            return self.of_constant(constant.operand(0), is_data).iter().map(advance).collect();
        }
        // No memory lies in the first page, so an address there only marks a container as empty.
        if constant.op() == Op::IntToPtr && constant.operand(0).as_int().is_some_and(|at| (0..4096).contains(&at)) {
            return Pieces::NONE;
        }
        if constant.is_global() || constant.is_constant_expression() {
            return self.foreign(constant.ty());
        }
        let mut held = Pieces::default();
        for (index, member) in constant.operands().enumerate().filter(|_| !constant.ty().is_pointer()) {
            let offset = Offsets::exactly(module.offset_of(constant.ty(), index as u64) as i64);
            held.absorb(self.of_constant(member, true).shifted(offset, None));
        }
        held
    }

    /// A value from outside, which may be or hold a pointer.
    fn foreign(&self, ty: Type) -> Pieces<Fact> {
        let bytes = self.program.module.size_of(ty);
        if ty.is_real() || bytes < 8 {
            Pieces::NONE
        } else {
            Pieces::one(Offsets::elements(1, Some(bytes)), Fact::Foreign)
        }
    }

    fn grow(&mut self, value: Value, pieces: Pieces<Fact>, work: &mut Worklist) {
        self.spend(2 * pieces.len());
        let pieces = self.without_crowd(pieces, work);
        if !pieces.is_empty() && self.values.entry(value).or_default().absorb(pieces.iter()) {
            value.users().into_iter().for_each(|user| work.revisit(user));
            if !self.precision.is_full() {
                let held = self.without_crowd(self.of(value).clone(), work);
                self.values.insert(value, held);
            }
        }
    }

    /// Whether a real operand may vary.
    pub fn varies(&self, value: Value) -> bool {
        self.of(value).any(|fact| {
            matches!(fact, Fact::Marked | Fact::Scrambled) || Some(fact) == value.ty().real().map(Fact::Real)
        })
    }

    fn varying(&self, instruction: Value, mut operands: impl Iterator<Item = Value>) -> Pieces<Fact> {
        let varies = operands.any(|operand| operand.ty().is_real() && self.varies(operand));
        if varies { varying_reals(instruction.ty()) } else { Pieces::NONE }
    }

    fn moved_links(&self, address: Value, by: Offsets) -> impl Iterator<Item = (Offsets, Fact)> + '_ {
        let is_placeless = |object| [ObjectId::UNMARKED, ObjectId::MARKED].contains(&object);
        let moved = move |(object, offsets): Referent| {
            Fact::Link(object, if is_placeless(object) { Offsets::ZERO } else { offsets + by })
        };
        let is_data = |&(object, _): &Referent| !matches!(self.origin(object), Origin::Code(_));
        self.referents(address).filter(is_data).map(move |referent| (Offsets::ZERO, moved(referent)))
    }

    fn mixed(&self, instruction: Value, operands: &[Value]) -> Pieces<Fact> {
        let mut held = Pieces::default();
        if operands
            .iter()
            .any(|&operand| self.of(operand).any(|fact| matches!(fact, Fact::Real(_) | Fact::Marked | Fact::Scrambled)))
        {
            held.add(Offsets::elements(1, Some(self.size_of(instruction))), Fact::Scrambled);
        }
        if moves_addresses(instruction) {
            let constant = operands[1].as_int().filter(|_| instruction.op() == Op::Add);
            operands.iter().for_each(|&operand| {
                _ = held.absorb(self.moved_links(operand, constant.map_or(Offsets::ANY, Offsets::exactly)))
            });
        }
        held
    }

    fn new_object(&mut self, origin: Origin) -> Pieces<Fact> {
        Pieces::one(Offsets::ZERO, Fact::Link(self.object_for(origin, 0), Offsets::ZERO))
    }

    /// Code that cannot be seen may leave pointers of its own wherever it can write.
    fn write_foreign(&mut self, call: Value, is_bounded: bool, work: &mut Worklist) {
        for (index, argument) in call.arguments().into_iter().enumerate() {
            if argument.ty().is_pointer() && !call.only_reads_argument(index) {
                let bytes = call.dereferenceable_bytes(index).filter(|_| is_bounded);
                self.write(call, argument, &Pieces::one(Offsets::elements(1, bytes), Fact::Foreign), work);
            }
        }
    }

    fn visit_effect(&mut self, call: Value, effect: Effect, work: &mut Worklist) -> Pieces<Fact> {
        match effect {
            Effect::Allocate(_) => return self.new_object(Origin::Heap(call)),
            Effect::Push | Effect::Pop => return self.new_object(Origin::Tape(call.operand(1).as_int().unwrap_or(0))),
            Effect::Copy => {
                self.watch(call.operand(1), work);
                let copied = self.read(call.operand(1), constant_length(call.operand(2)));
                let copied = self.without_crowd(self.in_context(call, copied), work);
                self.write(call, call.operand(0), &copied, work);
            }
            Effect::Bind => {
                let referents: Vec<Referent> = self.referents(call.operand(2)).collect();
                for (object, _) in referents {
                    work.watch(Cell::Object(object));
                    if !std::mem::replace(&mut self.objects[object.0].is_exposed, true) {
                        work.grew(Cell::Object(object));
                    }
                }
                let held = self.read(call.operand(2), None);
                self.write(call, call.operand(2), &held, work);
            }
            Effect::WriteObject => self.write_foreign(call, true, work),
            _ => {}
        }
        self.foreign(call.ty())
    }

    fn loaded(&self, load: Value) -> Pieces<Fact> {
        let (address, ty) = (load.operand(0), load.ty());
        let held = self.read_each(address, |referent| self.read_member(load, referent));
        if self.site.all_may_vary && ty.is_real() && held.has(Fact::Foreign) {
            return varying_reals(ty);
        }
        let is_blurred = |(object, _)| self.aliases(object).contains(&ObjectId::UNMARKED);
        // Such a real is known for what it is, and so are the bytes wherever it is stored.
        let is_plain_real =
            self.marks_only_reals && !ty.is_vector() && ty.real().is_some_and(|format| held.has(Fact::Real(format)));
        let marked_bytes = if is_plain_real || (held.has(Fact::Marked) && layout::is_declared_integer(load)) {
            Fact::Foreign
        } else if ty.is_pointer() && self.marks_only_reals {
            // A real that went into unmarked memory must not make each pointer there one to memory of unknown layout.
            if self.referents(address).all(is_blurred) {
                Fact::Foreign
            } else {
                Fact::Link(ObjectId::MARKED, Offsets::ZERO)
            }
        } else {
            Fact::Marked
        };
        let facts = held.iter().map(|(at, fact)| (at, if fact == Fact::Marked { marked_bytes } else { fact }));
        // Nobody assembles a pointer from narrow integers.
        let is_no_pointer = ty.is_real() || (self.size_of(load) < 8 && layout::is_declared_integer(load));
        facts.filter(|&(_, fact)| fact != Fact::Foreign || !is_no_pointer).collect()
    }

    fn in_context(&self, instruction: Value, pieces: Pieces<Fact>) -> Pieces<Fact> {
        let is_constant = self.program.context_of(instruction).is_inactive || instruction.tag(Tag::Pristine).is_some();
        if is_constant { constant(pieces, instruction.ty()) } else { pieces }
    }

    fn visit(&mut self, instruction: Value, work: &mut Worklist) {
        for operand in instruction.operands().filter(|operand| operand.is_constant()) {
            let is_callee = instruction.callee().is_some() && instruction.called_value() == operand;
            if (operand.is_global() || operand.operand_count() > 0) && !self.values.contains_key(&operand) && !is_callee
            {
                let held = self.of_constant(operand, false);
                self.values.insert(operand, held);
            }
        }
        let size = self.size_of(instruction);
        let held = match Shape::of(self.program, instruction) {
            Shape::Move(sources) => {
                let moved = sources
                    .iter()
                    .flat_map(|&(index, shift)| self.of(instruction.operand(index)).shifted(shift, Some(size)));
                let aligned = self.moved_links(instruction.operand(0), Offsets::ANY).filter(|_| aligns(instruction));
                moved.chain(aligned).collect()
            }
            Shape::Mix(operands) => self.mixed(instruction, &operands),
            Shape::Arithmetic(operands) => self.varying(instruction, operands.into_iter().map(|(_, operand)| operand)),
            Shape::Opaque(Callee::Partials(_)) => self.varying(instruction, instruction.operands()),
            Shape::Opaque(Callee::Applied) => return self.visit_application(instruction, work),
            Shape::Address => self
                .moved_links(instruction.operand(0), self.advances.get(&instruction).copied().unwrap_or(Offsets::ANY))
                .collect(),
            Shape::Load | Shape::Update => {
                self.watch(instruction.operand(0), work);
                self.loaded(instruction)
            }
            Shape::Store => {
                return self.write(instruction, instruction.operand(1), &self.of(instruction.operand(0)).clone(), work);
            }
            Shape::Alloca => self.new_object(Origin::Stack(instruction)),
            Shape::Call(callee) => {
                let is_inactive = self.program.instances[&callee].context.is_inactive;
                for (parameter, argument) in callee.parameters().into_iter().zip(instruction.arguments()) {
                    let passed = self.of(argument).clone();
                    self.grow(parameter, if is_inactive { constant(passed, argument.ty()) } else { passed }, work);
                }
                work.watch(Cell::Result(callee));
                self.results.get(&callee).cloned().unwrap_or_default()
            }
            Shape::Return => {
                let (function, returned) = (instruction.function(), instruction.operands().next());
                let held = returned.map(|value| self.of(value).clone()).unwrap_or_default();
                if self.results.entry(function).or_default().absorb(held.iter()) {
                    work.grew(Cell::Result(function));
                }
                return;
            }
            Shape::Effect(effect) => self.visit_effect(instruction, effect, work),
            Shape::Opaque(callee) => {
                if matches!(callee, Callee::Indirect) && !self.is_open(instruction) {
                    // Merging a referent opens the call.
                    self.watch(instruction.called_value(), work);
                    return;
                }
                self.write_foreign(instruction, false, work);
                self.foreign(instruction.ty())
            }
            Shape::Inert if instruction.op() == Op::LandingPad => self.foreign(instruction.ty()),
            Shape::Inert => return,
        };
        self.grow(instruction, self.in_context(instruction, held), work);
    }

    /// For each exposed variable that is used by name: the bytes in which a marked argument would overlap that use.
    /// An array counts whole, since the argument's length is not known.
    pub fn named_bytes(&self) -> Vec<(Value, std::ops::Range<i64>)> {
        let addresses = self.program.live_instructions().flat_map(|at| match Shape::of(self.program, at) {
            Shape::Load | Shape::Effect(Effect::Fill(_)) => vec![at.operand(0)],
            Shape::Store => vec![at.operand(1)],
            Shape::Effect(Effect::Copy) => vec![at.operand(0), at.operand(1)],
            _ => Vec::new(),
        });
        let used =
            addresses.flat_map(|address| self.referents(address)).filter_map(|referent| self.accessible(referent));
        let ranges = used.filter(|&(object, _)| self.object(object).is_exposed).filter_map(|(object, offsets)| {
            let (Origin::Variable(variable), size) = (self.origin(object), self.object(object).size?) else {
                return None;
            };
            let is_array =
                variable.global_type().is_array() && variable.global_type().element() != self.program.module.int(8);
            Some((variable, if is_array { 0..size as i64 } else { offsets.low..offsets.high + 1 }))
        });
        ranges.collect::<crate::ir::OrderedSet<_>>().into_iter().collect()
    }

    /// Whether an indirect call can reach a function that the request never takes the address of.
    pub fn is_open(&self, call: Value) -> bool {
        self.referents(call.called_value()).any(|(object, _)| [ObjectId::UNMARKED, ObjectId::MARKED].contains(&object))
    }

    /// The objects that can be reached from these by following pointers, themselves included.
    pub fn reachable(&self, from: impl IntoIterator<Item = ObjectId>) -> crate::ir::OrderedSet<ObjectId> {
        let mut found: crate::ir::OrderedSet<ObjectId> = from.into_iter().collect();
        let mut next = 0;
        while let Some(&object) = found.get_index(next) {
            for holder in self.aliases(object).iter().chain([&object]) {
                found.extend(self.object(*holder).contents.iter().filter_map(|(_, fact)| match fact {
                    Fact::Link(referent, _) => Some(referent),
                    Fact::Marked => Some(ObjectId::MARKED),
                    _ => None,
                }));
            }
            next += 1;
        }
        found
    }
}

pub fn constant_length(bytes: Value) -> Option<u64> {
    bytes.as_int().and_then(|bytes| u64::try_from(bytes).ok())
}

/// Nothing varies in an inactive function, though it may still pass pointers on.
fn constant(pieces: Pieces<Fact>, ty: Type) -> Pieces<Fact> {
    let keep = |(at, fact): (Offsets, Fact)| match fact {
        Fact::Real(_) | Fact::Scrambled => None,
        Fact::Marked => ty.is_pointer().then_some((Offsets::ZERO, Fact::Link(ObjectId::MARKED, Offsets::ZERO))),
        _ => Some((at, fact)),
    };
    pieces.iter().filter_map(keep).collect()
}
