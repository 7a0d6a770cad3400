//! Which of the facts a result depends on. A value is active if it both varies and is wanted.
//!
//! Wants flow backwards from the returned value and from marked memory, and only to where `Facts` has something that
//! can meet them. Wanting the contents of memory makes every access to those bytes active, and an active access
//! wants the shadow of its address. So an object has a shadow exactly if some wanted pointer can point at it.

use super::facts::{Referent, constant_length, reals};
use super::pieces::Kind;
use super::shape::moves_addresses;
use super::solver::{Cell, Worklist};
use super::{Fact, Facts, ObjectId, Offsets, Origin, Pieces, Shape, Want, layout};
use crate::ir::{Function, Map, Op, OrderedSet, Real, Set, Type, Value};
use crate::prepare::{Callee, typed_copies};
use crate::request::Mode;
use crate::rules::{DOUBT, Effect};

/// A reverse request that may change pointers in marked memory, and can.
#[derive(Clone, Copy)]
pub struct Relinking {
    /// One of the writes that may.
    pub example: Value,
    /// Whether the function returns a real, or stores one through a marked pointer to reals.
    pub has_plain_result: bool,
}

pub struct Activity<'a> {
    pub facts: &'a Facts<'a>,
    pub mode: Mode,
    values: Map<Value, Pieces<Want>>,
    results: Map<Function, Pieces<Want>>,
    objects: Vec<Pieces<Want>>,
    shadowed: Set<ObjectId>,
    marked_types: Map<ObjectId, Type>,
    typed_copies: Map<Value, Type>,
    /// The request's own objects that marked memory comes to point at. Their contents are results too.
    pub published: OrderedSet<ObjectId>,
    /// Reverse mode: the objects whose links are kept in the map, since they could share bytes with an adjoint.
    apart: Set<ObjectId>,
    pub relinking: Option<Relinking>,
    uses_unmarked_memory: bool,
    pub(super) uses: std::cell::OnceCell<super::integers::Uses>,
}

fn as_want((at, fact): (Offsets, Fact)) -> Option<(Offsets, Want)> {
    match fact {
        Fact::Real(format) => Some((at, Want::Real(format))),
        Fact::Link(..) => Some((at, Want::Link)),
        Fact::Marked => Some((at, Want::Raw)),
        Fact::Foreign | Fact::Scrambled => None,
    }
}

fn derivative_of(value: Value) -> Pieces<Want> {
    reals(value.ty()).map(|(at, format)| (at, Want::Real(format))).collect()
}

impl<'a> Activity<'a> {
    pub fn new(facts: &'a Facts<'a>, mode: Mode) -> Activity<'a> {
        let (values, results, shadowed, published, apart) = Default::default();
        let objects = facts.objects().map(|_| Pieces::NONE).collect();
        let mut activity = Activity {
            facts,
            mode,
            values,
            results,
            objects,
            shadowed,
            marked_types: layout::of_marked_arguments(facts),
            typed_copies: if facts.marks_only_reals { Map::default() } else { typed_copies(facts.program) },
            published,
            apart,
            relinking: None,
            uses_unmarked_memory: false,
            uses: Default::default(),
        };
        if mode == Mode::Forward {
            activity.published = facts.reachable([ObjectId::MARKED]);
            activity.published.retain(|&object| facts.origin(object).is_own());
        }
        for &object in &activity.published {
            activity.objects[object.0] = facts.object(object).contents.iter().filter_map(as_want).collect();
        }
        let root = facts.program.root();
        let result = layout::of_type(facts.program.module, root.result_type());
        activity.results.insert(root, result.iter().filter(|&(_, want)| want != Want::Link).collect());
        let mut work = Worklist::new(facts.program, true);
        while let Some(instruction) = work.pop() {
            activity.visit(instruction, &mut work);
        }
        let is_used = |object: ObjectId| facts.origin(object).is_unmarked() && !activity.objects[object.0].is_empty();
        activity.uses_unmarked_memory = facts.objects().any(is_used);
        if mode == Mode::Reverse {
            activity.relinking = activity.find_relinking();
            activity.set_links_apart();
        }
        activity
    }

    pub fn of(&self, value: Value) -> &Pieces<Want> {
        self.values.get(&value).unwrap_or(const { &Pieces::NONE })
    }

    /// What the callers of a function want of its result.
    pub fn of_result(&self, function: Function) -> &Pieces<Want> {
        self.results.get(&function).unwrap_or(const { &Pieces::NONE })
    }

    pub(super) fn of_object(&self, object: ObjectId) -> &Pieces<Want> {
        &self.objects[object.0]
    }

    pub fn is_shadowed(&self, object: ObjectId) -> bool {
        self.shadowed.contains(&object)
    }

    /// Whether an address can come without a shadow, so that the map must be asked.
    pub fn may_lack_shadow(&self, address: Value) -> bool {
        let has_shadow =
            |object| object != ObjectId::MARKED && (self.is_shadowed(object) || self.facts.origin(object).is_marked());
        self.facts.referents(address).any(|(object, _)| !has_shadow(object))
    }

    pub fn keeps_links_apart(&self, address: Value) -> bool {
        self.facts.referents(address).any(|(object, _)| self.apart.contains(&object))
    }

    /// Whether all that an address can point at is marked, or ends up reachable from marked memory.
    pub fn is_result(&self, address: Value) -> bool {
        self.facts
            .referents(address)
            .all(|(object, _)| self.facts.origin(object).is_marked() || self.published.contains(&object))
    }

    pub(super) fn may_be_result(&self, address: Value) -> bool {
        let is_result = |object| self.facts.origin(object).is_marked() || self.published.contains(&object);
        self.facts.referents(address).any(|(object, _)| is_result(object))
    }

    pub fn holds_wanted_links(&self, object: ObjectId) -> bool {
        self.objects[object.0].has(Want::Link)
    }

    /// Whether unmarked memory takes part in the derivative.
    pub fn uses_unmarked_memory(&self) -> bool {
        self.uses_unmarked_memory
    }

    /// The wants that these facts can meet.
    pub fn met_by(&self, wants: impl Iterator<Item = (Offsets, Want)>, facts: &Pieces<Fact>) -> Pieces<Want> {
        let can_meet = |want: Want, fact: Fact| match (want, fact) {
            (_, Fact::Marked) | (Want::Real(_), Fact::Scrambled) => true,
            (Want::Real(wanted), Fact::Real(held)) => wanted == held,
            (Want::Link, Fact::Link(object, _)) => {
                self.facts.origin(object).is_own() || self.facts.origin(object).is_marked()
            }
            _ => false,
        };
        wants.filter(|&(at, want)| facts.meets(at, want.width(), |fact| can_meet(want, fact))).collect()
    }

    fn want(&mut self, value: Value, wants: impl Iterator<Item = (Offsets, Want)>, work: &mut Worklist) {
        let wants = self.met_by(wants, self.facts.of(value));
        if wants.is_empty() || !self.values.entry(value).or_default().absorb(wants.iter()) {
            return;
        }
        work.revisit(value);
        work.grew(Cell::Value(value));
        let is_source = value.is_constant() || value.op() == Op::Alloca || self.is_allocation(value);
        if is_source && wants.has(Want::Link) {
            for (object, _) in self.facts.referents(value) {
                if self.facts.origin(object).is_own() && self.shadowed.insert(object) {
                    work.grew(Cell::Object(object));
                }
            }
        }
    }

    fn is_allocation(&self, value: Value) -> bool {
        let effect = value.is_call().then(|| self.facts.program.callee(value));
        matches!(effect, Some(Callee::Known(Effect::Allocate(_) | Effect::Push | Effect::Pop)))
    }

    pub(super) fn want_shadow(&mut self, address: Value, work: &mut Worklist) {
        self.want(address, [(Offsets::ZERO, Want::Link)].into_iter(), work);
    }

    pub(super) fn referents(&self, address: Value) -> Vec<Referent> {
        self.facts.referents(address).filter_map(|referent| self.facts.accessible(referent)).collect()
    }

    /// Records that a load or a copy wants these bytes of memory.
    pub(super) fn want_memory(&mut self, address: Value, wants: &Pieces<Want>, work: &mut Worklist) {
        for (object, offsets) in self.referents(address) {
            let (facts, origin) = (self.facts, self.facts.origin(object));
            if origin.is_marked()
                && wants.has(Want::Link)
                && self.objects[ObjectId::MARKED.0].add(Offsets::ANY, Want::Link)
            {
                work.grew(Cell::Object(ObjectId::MARKED));
            }
            let anywhere = || self.met_by(wants.iter(), &facts.read_referent((object, offsets), None));
            let mut growth: Vec<(ObjectId, Pieces<Want>)> = Vec::new();
            if origin.is_own() || origin == Origin::Given {
                growth.push((object, wants.shifted(offsets, facts.object(object).size).collect()));
            }
            if origin == Origin::Unmarked || facts.object(object).is_exposed {
                let anywhere: Pieces<Want> = anywhere().iter().map(|(_, want)| (Offsets::ANY, want)).collect();
                growth.extend((origin == Origin::Unmarked).then(|| (ObjectId::EXPOSED, anywhere.clone())));
                growth.push((ObjectId::UNMARKED, anywhere));
            }
            for (object, wants) in growth {
                if self.objects[object.0].absorb(wants.iter()) {
                    work.grew(Cell::Object(object));
                }
            }
        }
        self.want_shadow(address, work);
    }

    /// Every real in marked memory is a result. This says where a write puts them.
    fn wants_of_marked(
        &self,
        write: Value,
        (object, offsets): Referent,
        pointee: Option<Real>,
        bytes: Option<u64>,
    ) -> Pieces<Want> {
        let (facts, module) = (self.facts, self.facts.program.module);
        let stored = (write.op() == Op::Store).then(|| write.operand(0));
        let source = (stored.is_none() && write.operand(1).ty().is_pointer()).then(|| write.operand(1));
        let held = stored
            .map(|value| facts.of(value).clone())
            .or(source.map(|from| facts.read(from, bytes)))
            .unwrap_or_default();
        let has_reals = held.any(|fact| matches!(fact, Fact::Real(_)));
        if let Some(value) = stored {
            if !value.ty().lane().is_int() {
                return layout::of_type(module, value.ty());
            }
            let is_computed = !matches!(Shape::of(facts.program, value), Shape::Move(_) | Shape::Load | Shape::Call(_));
            let is_integer = layout::is_declared_integer(write) || (value.is_instruction() && is_computed);
            if pointee.is_none() && is_integer && !has_reals {
                return Pieces::NONE;
            }
        }
        let elements = self.typed_copies.get(&write).map(|ty| layout::of_type(module, ty.array(0)));
        if let Some(elements) = elements.filter(|elements| !elements.has(Want::Raw)) {
            return elements.shifted(Offsets::ZERO, bytes).collect();
        }
        if let Some(format) = pointee {
            return Pieces::one(Offsets::elements(module.stride_of(module.real(format)), bytes), Want::Real(format));
        }
        let addresses = [write.operand(0)].into_iter().chain(source).filter(|_| stored.is_none());
        let locally = bytes
            .and_then(|bytes| addresses.into_iter().find_map(|address| layout::at_address(module, address, bytes)));
        let covers = |ty: &&Type| {
            module.size_of(**ty) == 0
                || ty.is_array()
                || bytes.is_some_and(|bytes| offsets.high + bytes as i64 <= module.size_of(**ty) as i64)
        };
        let whole = || Some(layout::of_type(module, *self.marked_types.get(&object).filter(covers)?));
        let declared = locally.or_else(|| Some(whole()?.shifted(-offsets, bytes).collect()));
        let seen = held.iter().filter_map(as_want);
        let declared = declared.unwrap_or_else(|| Pieces::one(Offsets::elements(1, bytes), Want::Raw));
        let is_news = |&(at, want): &(Offsets, Want)| {
            want != Want::Raw && !declared.meets(at, want.width(), |it| it != Want::Raw)
        };
        let mut wants: Pieces<Want> = declared.iter().chain(seen.filter(is_news)).collect();
        if self.mode == Mode::Reverse && wants.has(Want::Raw) {
            let from = source.or(stored.filter(|it| it.op() == Op::Load).map(Value::address));
            wants.absorb(self.kinds_in_raw(&wants, [self.extent(write).0].into_iter().chain(from)));
        }
        wants
    }

    /// The address that a store, copy or fill writes to, and how many bytes.
    pub fn extent(&self, write: Value) -> (Value, Option<u64>) {
        match Shape::of(self.facts.program, write) {
            Shape::Effect(Effect::Fill(length)) => (write.operand(0), constant_length(write.operand(length))),
            Shape::Effect(_) => (write.operand(0), constant_length(write.operand(2))),
            _ => (write.operand(1), Some(self.facts.size_of(write.operand(0)))),
        }
    }

    /// What is wanted of the bytes that a store, copy or fill writes.
    pub fn of_write(&self, write: Value) -> Pieces<Want> {
        self.of_write_to(write, |_| true)
    }

    /// The same for some of its referents. The user's shadows must get no more than marked memory wants.
    pub fn of_write_to(&self, write: Value, is_meant: fn(Origin) -> bool) -> Pieces<Want> {
        let (address, bytes) = self.extent(write);
        let mut wants = Pieces::default();
        for (object, offsets) in self.referents(address).into_iter().filter(|it| is_meant(self.facts.origin(it.0))) {
            match self.facts.origin(object) {
                Origin::Marked(pointee) => {
                    wants.absorb(self.wants_of_marked(write, (object, offsets), pointee, bytes).iter())
                }
                _ => wants.absorb(self.objects[object.0].shifted(-offsets, bytes)),
            };
            if self.facts.object(object).is_exposed {
                wants.absorb(self.objects[ObjectId::EXPOSED.0].shifted(Offsets::ZERO, bytes));
            }
        }
        wants
    }

    /// Whether a write moves a pointer if it goes to marked memory.
    pub fn may_relink(&self, write: Value) -> bool {
        self.of_write_to(write, Origin::is_marked).has(Want::Link)
    }

    /// What a copy wants of its source.
    pub fn of_source(&self, copy: Value, written: &Pieces<Want>) -> Pieces<Want> {
        let wants = self.met_by(written.iter(), &self.facts.read(copy.operand(1), self.extent(copy).1));
        let is_inactive = self.facts.program.context_of(copy).is_inactive;
        wants.iter().filter(|&(_, want)| !is_inactive || want == Want::Link).collect()
    }

    fn visit_write(&mut self, write: Value, work: &mut Worklist) -> Pieces<Want> {
        let address = self.extent(write).0;
        self.referents(address).into_iter().for_each(|(object, _)| work.watch(Cell::Object(object)));
        [ObjectId::EXPOSED, ObjectId::MARKED].into_iter().for_each(|object| work.watch(Cell::Object(object)));
        let wants = self.of_write(write);
        // In forward mode the integers of marked memory go to its shadow too.
        if !wants.is_empty() || (self.mode == Mode::Forward && self.may_be_result(address)) {
            self.want_shadow(address, work);
        }
        wants
    }

    fn visit_effect(&mut self, call: Value, effect: Effect, work: &mut Worklist) {
        match effect {
            Effect::Fill(_) => drop(self.visit_write(call, work)),
            Effect::Copy => {
                let written = self.visit_write(call, work);
                let wants = self.of_source(call, &written);
                if !wants.is_empty() {
                    self.want_memory(call.operand(1), &wants, work);
                }
            }
            _ if call.calls(crate::request::EXTENT) => self.want_shadow(call.operand(0), work),
            _ if call.calls(DOUBT) => self.want(call.operand(0), derivative_of(call.operand(0)).iter(), work),
            Effect::Free | Effect::Bind => {
                let address = call.operand(if effect == Effect::Free { 0 } else { 2 });
                let objects: Vec<ObjectId> = self.facts.objects_at(address).collect();
                objects.iter().for_each(|&object| work.watch(Cell::Object(object)));
                let is_followed = self.mode == Mode::Forward || effect == Effect::Bind;
                if objects
                    .iter()
                    .any(|&object| (is_followed && self.is_shadowed(object)) || self.facts.origin(object).is_marked())
                {
                    self.want_shadow(address, work);
                }
            }
            _ => {}
        }
    }

    fn visit(&mut self, instruction: Value, work: &mut Worklist) {
        let wants = self.of(instruction).clone();
        match Shape::of(self.facts.program, instruction) {
            Shape::Move(sources) => {
                for (index, shift) in sources {
                    let operand = instruction.operand(index);
                    self.want(operand, wants.shifted(-shift, Some(self.facts.size_of(operand))), work);
                }
            }
            Shape::Mix(operands) => {
                for operand in operands {
                    if wants.has(Want::Link) && moves_addresses(instruction) {
                        self.want_shadow(operand, work);
                    }
                    // Forward mode tests at run time that the operands are integers after all.
                    let is_integer = operand.op() == Op::Load && layout::is_declared_integer(operand);
                    if wants.wants_derivative() && self.mode == Mode::Forward && !is_integer {
                        let format = wants.iter().find(|(_, want)| matches!(want, Want::Real(_))).map(|it| it.1);
                        let held = self.facts.of(operand).iter().filter_map(|(at, fact)| match fact {
                            // The test falls to the first of a chain of such operations.
                            Fact::Scrambled => Some((at, format?)),
                            _ => as_want((at, fact)).filter(|&(_, want)| want != Want::Link),
                        });
                        self.want(operand, held, work);
                    }
                }
            }
            Shape::Arithmetic(operands) if wants.wants_derivative() => {
                operands.into_iter().for_each(|(_, operand)| self.want(operand, derivative_of(operand).iter(), work));
            }
            Shape::Opaque(Callee::Partials(_)) if wants.wants_derivative() => {
                instruction
                    .arguments()
                    .into_iter()
                    .for_each(|argument| self.want(argument, derivative_of(argument).iter(), work));
            }
            Shape::Opaque(Callee::Applied) => self.visit_application(instruction, work),
            Shape::Address if wants.has(Want::Link) => self.want_shadow(instruction.operand(0), work),
            Shape::Load | Shape::Update if !wants.is_empty() => self.want_memory(instruction.operand(0), &wants, work),
            Shape::Store => {
                let written = self.visit_write(instruction, work);
                self.want(instruction.operand(0), written.iter(), work);
            }
            Shape::Call(callee) => {
                if self.results.entry(callee).or_default().absorb(wants.iter()) {
                    work.grew(Cell::Result(callee));
                }
                for (parameter, argument) in callee.parameters().into_iter().zip(instruction.arguments()) {
                    work.watch(Cell::Value(parameter));
                    self.want(argument, self.of(parameter).clone().iter(), work);
                }
            }
            Shape::Return => {
                work.watch(Cell::Result(instruction.function()));
                let wants = self.of_result(instruction.function()).clone();
                instruction.operands().for_each(|value| self.want(value, wants.iter(), work));
            }
            Shape::Effect(effect) => self.visit_effect(instruction, effect, work),
            _ => {}
        }
    }

    /// A rule follows the links in the user's shadow itself, and the seeds of a split request come later.
    fn find_relinking(&self) -> Option<Relinking> {
        let (facts, program) = (self.facts, self.facts.program);
        if facts.marks_only_reals || facts.site.is_split || program.module.is_for_device() || facts.has_handles() {
            return None;
        }
        let is_write = |at: &Value| matches!(Shape::of(program, *at), Shape::Store | Shape::Effect(Effect::Copy));
        let example = program.live_instructions().filter(is_write).find(|&write| self.may_relink(write))?;
        let is_plain =
            |write| facts.may_point_to(self.extent(write).0, |origin| matches!(origin, Origin::Marked(Some(_))));
        let returns_real = facts.results.get(&program.root()).is_some_and(|held| !held.is_empty())
            && program.root().result_type().is_real();
        let has_plain_result = returns_real || program.live_instructions().filter(is_write).any(is_plain);
        Some(Relinking { example, has_plain_result })
    }

    /// An access that moves links finds them in one way, so its objects must all keep them in that way.
    fn set_links_apart(&mut self) {
        let facts = self.facts;
        let unmarked_has_links =
            [ObjectId::UNMARKED, ObjectId::EXPOSED].iter().any(|object| self.objects[object.0].has(Want::Link));
        self.apart.extend(unmarked_has_links.then_some(ObjectId::UNMARKED));
        self.apart.extend(facts.objects().filter(|&object| {
            let is_given = facts.origin(object) == Origin::Given && self.objects[object.0].has(Want::Link);
            let is_relinked = self.relinking.is_some() && facts.origin(object) == Origin::Marked(None);
            is_given
                || is_relinked
                || self.objects[object.0].is_mixed()
                || (unmarked_has_links && facts.object(object).is_exposed)
        }));
        let mut groups: Vec<Vec<ObjectId>> = Vec::new();
        for access in facts.program.live_instructions() {
            let (wants, addresses) = match Shape::of(facts.program, access) {
                Shape::Load => (self.of(access).clone(), vec![access.operand(0)]),
                Shape::Store => (self.of_write(access), vec![access.operand(1)]),
                Shape::Effect(Effect::Copy) => (self.of_write(access), vec![access.operand(0), access.operand(1)]),
                Shape::Effect(Effect::Fill(_)) => (self.of_write(access), vec![access.operand(0)]),
                _ => continue,
            };
            if wants.has(Want::Link) {
                let objects = addresses.iter().flat_map(|&address| facts.referents(address)).map(|(object, _)| object);
                let is_written = |&object: &ObjectId| facts.origin(object).is_own() || self.apart.contains(&object);
                groups.push(objects.filter(is_written).collect());
                if wants.is_mixed() {
                    self.apart.extend(&groups[groups.len() - 1]);
                }
            }
        }
        let mut known = 0;
        while known < self.apart.len() {
            known = self.apart.len();
            for group in &groups {
                if group.iter().any(|object| self.apart.contains(object)) {
                    self.apart.extend(group);
                }
            }
        }
    }
}
