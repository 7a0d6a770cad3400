//! Whether what a load read is still there when the reverse sweep runs.
//!
//! A load can be repeated only if nothing that may run after it, up to the end of the request, can write its object.
//! "Don't know" means overwritten: doubt costs tape, never a wrong derivative. A pointer from outside may lead
//! to any marked or exposed memory, unless that is apart.

use super::{Facts, ObjectId, Origin, Shape};
use crate::ir::{Block, Function, LoopId, Map, Note, Op, OrderedMap, OrderedSet, Set, Tag, Value};
use crate::prepare::{Callee, Instance};
use crate::request::{ArrayRule, Part, flags};
use crate::rules::Effect;
use fixedbitset::FixedBitSet;

/// Accesses of different classes never touch the same memory.
pub type Class = usize;

/// Two bits an object: written as a declared real, and written as anything else.
type Written = FixedBitSet;

/// How long the bytes that a load read stay in place.
#[derive(Clone)]
pub struct Lifetime {
    /// To the end of the request, provided that frees of `objects` wait.
    pub lasts: bool,
    /// Whether they were also there when the request began.
    pub is_constant: bool,
    /// The headers of the loops around the load, innermost first, during which nothing writes its objects.
    pub constant_in: Vec<Block>,
    pub objects: Vec<ObjectId>,
}

/// A class of objects that last until the reverse sweep.
#[derive(Default)]
pub struct RootArray {
    /// Whether anything can see them after the request.
    pub is_seen: bool,
    pub objects: OrderedSet<ObjectId>,
    /// What the root does with them, in order.
    pub loads: Vec<Value>,
    pub stores: Vec<Value>,
    /// Where anything else writes them. Linearisation replaces calls, so only their blocks are kept.
    pub other_writes: Vec<Block>,
}

#[derive(Default)]
pub struct Overwrites {
    /// For each load that may be repeated at all.
    pub lifetimes: Map<Value, Lifetime>,
    /// For each load and store: the class of its shadow.
    pub classes: Map<Value, Class>,
    /// For each load and store: a finer class, which holds for the program's own memory and within one function.
    pub local_classes: Map<Value, Class>,
    /// The classes of nothing but variables of calls under the root.
    pub classes_of_frames: Set<Class>,
    pub root_arrays: Vec<RootArray>,
    /// The operands of calls with an array rule whose contents stay as the reverse rule must see them.
    pub lasting_arrays: Set<(Value, usize)>,
    /// The objects that a reverse rule reads in place, so that their frees must wait. Linearisation adds them.
    pub read_by_rules: Set<ObjectId>,
}

struct Writes<'a> {
    facts: &'a Facts<'a>,
    by_block: Map<Block, Written>,
    by_function: Map<Function, Written>,
    /// Objects that unseen code knows, so that it can write them or hand them back as unmarked memory.
    escaped: Set<ObjectId>,
    /// Objects that are gone before the reverse sweep.
    temporary: Set<ObjectId>,
}

fn is_access(at: &Value) -> bool {
    matches!(at.op(), Op::Load | Op::Store)
}

impl Overwrites {
    pub fn new(facts: &Facts) -> Overwrites {
        let (by_block, by_function, escaped, temporary) = Default::default();
        let mut writes = Writes { facts, by_block, by_function, escaped, temporary };
        writes.find_unreliable();
        writes.summarise();
        let (stale, lasting_arrays) = writes.stale_loads();
        let lifetimes = writes.lifetimes(&stale);
        let accesses = Vec::from_iter(facts.program.live_instructions().filter(is_access));
        let classes = writes.classes(&accesses, |it| if writes.is_visible(it) { ObjectId::UNMARKED.0 } else { it.0 });
        let local_classes = facts.program.functions().flat_map(|function| writes.local_classes(function)).collect();
        Overwrites {
            lifetimes,
            classes_of_frames: writes.classes_of_frames(&classes),
            root_arrays: writes.root_arrays(&classes),
            classes,
            local_classes,
            lasting_arrays,
            read_by_rules: Set::default(),
        }
    }
}

impl Writes<'_> {
    /// Objects that may overlap any exposed one share the key of unmarked memory.
    fn key(&self, object: ObjectId) -> usize {
        let is_external = matches!(self.facts.origin(object), Origin::Unmarked | Origin::Marked(_));
        let is_shared = (is_external && !self.facts.object(object).is_apart) || self.escaped.contains(&object);
        if is_shared { ObjectId::UNMARKED.0 } else { object.0 }
    }

    /// Whether code outside the request can see an object.
    fn is_visible(&self, object: ObjectId) -> bool {
        let known = self.facts.object(object);
        known.is_exposed || known.is_apart || self.key(object) == ObjectId::UNMARKED.0
    }

    fn mark(&self, written: &mut Written, objects: impl Iterator<Item = ObjectId>, as_real: bool) {
        for object in
            objects.filter(|&object| !matches!(self.facts.origin(object), Origin::Constant(_) | Origin::Code(_)))
        {
            let exposed = self.facts.object(object).is_exposed.then_some(ObjectId::EXPOSED.0);
            exposed
                .into_iter()
                .chain([self.key(object)])
                .for_each(|key| written.grow_and_insert(2 * key + usize::from(as_real)));
        }
    }

    /// The keys under which a write can change an object.
    fn keys_over(&self, object: ObjectId) -> [usize; 2] {
        match self.key(object) {
            key if key == ObjectId::UNMARKED.0 => [key, ObjectId::EXPOSED.0],
            key if self.facts.object(object).is_exposed => [key, ObjectId::UNMARKED.0],
            key => [key; 2],
        }
    }

    fn is_unseen_write(&self, instruction: Value) -> bool {
        match Shape::of(self.facts.program, instruction) {
            Shape::Opaque(Callee::Applied) => false,
            Shape::Opaque(Callee::Indirect) => {
                self.facts.is_open(instruction) || self.facts.miscalled(instruction).next().is_some()
            }
            Shape::Opaque(_) | Shape::Effect(Effect::WriteText | Effect::WriteObject) => instruction.may_write(),
            Shape::Effect(Effect::Inspect) => {
                instruction.callee().is_some_and(|callee| callee.name().starts_with("__cxa_"))
            }
            _ => false,
        }
    }

    fn find_unreliable(&mut self) {
        let facts = self.facts;
        let returns_address = |call: Value| {
            call.ty().is_pointer()
                && matches!(Shape::of(facts.program, call), Shape::Effect(Effect::Inspect) | Shape::Opaque(_))
        };
        let is_ours = |call: Value| call.callee().is_some_and(|callee| callee.is_ours());
        let calls = facts
            .program
            .live_instructions()
            .filter(|&at| at.is_call() && !is_ours(at) && (self.is_unseen_write(at) || returns_address(at)));
        let given: Vec<ObjectId> =
            calls.flat_map(Value::arguments).flat_map(|argument| self.facts.objects_at(argument)).collect();
        let is_writable = |&object: &ObjectId| !matches!(facts.origin(object), Origin::Constant(_) | Origin::Code(_));
        self.escaped = facts.reachable(given).into_iter().filter(is_writable).collect();
        self.temporary = facts.objects().filter(|&object| facts.is_short_lived(object)).collect();
    }

    fn add_writes(&self, instruction: Value, written: &mut Written) {
        match Shape::of(self.facts.program, instruction) {
            Shape::Store if instruction.tag(Tag::Postponed).is_some() => {}
            Shape::Store => {
                let as_real = ["double", "float"].contains(&instruction.accessed_type_name().as_str());
                self.mark(written, self.facts.objects_at(instruction.operand(1)), as_real);
            }
            Shape::Update | Shape::Effect(Effect::Copy | Effect::Fill(_)) => {
                self.mark(written, self.facts.objects_at(instruction.operand(0)), false)
            }
            Shape::Call(callee) => {
                self.by_function.get(&callee).into_iter().for_each(|inner| written.union_with(inner))
            }
            Shape::Opaque(Callee::Applied) => {
                let rule = ArrayRule::of(instruction);
                let arrays = rule.arrays.iter().filter(|array| array.is(flags::WRITES));
                self.mark(written, arrays.flat_map(|array| self.facts.objects_at(array.start)), false);
                let named = rule.part(Part::Primal).map(super::named_symbols).unwrap_or_default();
                let is_named = |&object: &ObjectId| matches!(self.facts.origin(object), Origin::Variable(it) if named.contains(&it));
                let variables = self.facts.objects().filter(is_named).map(|it| self.facts.stand_in(it));
                self.mark(written, self.facts.reachable(variables).into_iter(), false);
            }
            Shape::Effect(Effect::WriteText) => {
                let writable = instruction
                    .arguments()
                    .into_iter()
                    .enumerate()
                    .filter(|&(index, _)| !instruction.only_reads_argument(index));
                writable.for_each(|(_, argument)| self.mark(written, self.facts.objects_at(argument), false));
            }
            _ if instruction.is_call() && self.is_unseen_write(instruction) => {
                // Unseen code may call back into the program, so even private variables can change.
                let is_variable =
                    |&object: &ObjectId| matches!(self.facts.origin(object), Origin::Variable(_) | Origin::Unmarked);
                self.mark(written, self.facts.objects().filter(is_variable), false);
            }
            _ => {}
        }
    }

    fn summarise(&mut self) {
        let program = self.facts.program;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &function in program.instances.keys().rev() {
                let mut all = Written::new();
                for block in program.cfg(function).live_blocks() {
                    let mut written = Written::new();
                    block.instructions().into_iter().for_each(|at| self.add_writes(at, &mut written));
                    all.union_with(&written);
                    self.by_block.insert(block, written);
                }
                let count = all.count_ones(..);
                changed |= self.by_function.insert(function, all).map_or(0, |old| old.count_ones(..)) != count;
            }
        }
    }

    fn in_loop(&self, function: Function, id: LoopId) -> Written {
        let blocks = self.facts.program.cfg(function)[id].blocks.iter();
        blocks.fold(Written::new(), |mut all, block| {
            all.union_with(&self.by_block[block]);
            all
        })
    }

    fn is_hit(&self, load: Value, written: &Written) -> bool {
        let name = load.accessed_type_name();
        let is_no_real = ["int", "long", "short", "any pointer"].contains(&name.as_str()) || name.starts_with("p1 ");
        // A store changes the type of allocated memory, so a workspace may hold integers first and reals later.
        let is_on_heap = || self.facts.may_point_to(load.address(), |origin| matches!(origin, Origin::Heap(_)));
        let is_no_real = is_no_real && (load.accesses_member() || !is_on_heap());
        let is_hit = |key: usize| written.contains(2 * key) || (written.contains(2 * key + 1) && !is_no_real);
        self.facts.objects_at(load.operand(0)).flat_map(|object| self.keys_over(object)).any(is_hit)
    }

    /// Notes whether each array that a reverse rule sees on this side of its call is spared by the later writes.
    fn judge_arrays(&self, call: Value, is_after: bool, later: &Written, lasts: &mut Map<(Value, usize), bool>) {
        if !call.callee().is_some_and(ArrayRule::is_stated_by) {
            return;
        }
        let is_spared = |object: ObjectId| {
            !self.temporary.contains(&object)
                && self.keys_over(object).iter().all(|key| !later.contains(2 * key) && !later.contains(2 * key + 1))
        };
        for array in ArrayRule::of(call).arrays.iter().filter(|array| array.is_seen_after() == is_after) {
            *lasts.entry((call, array.index)).or_insert(true) &= self.facts.objects_at(array.start).all(is_spared);
        }
    }

    /// The loads whose bytes may be written later, and the arrays of rules whose bytes may not.
    fn stale_loads(&self) -> (Set<Value>, Set<(Value, usize)>) {
        let (program, mut stale, mut lasts) = (self.facts.program, Set::default(), Map::default());
        let mut after_return: Map<Function, Written> =
            program.functions().map(|function| (function, Written::new())).collect();
        // Other threads may be anywhere in their region.
        for team in program.functions().filter(|function| function.note(Note::Team).is_some()) {
            after_return.insert(team, self.by_function[&team].clone());
        }
        let mut pending: OrderedSet<Function> = program.instances.keys().rev().copied().collect();
        while let Some(function) = pending.pop() {
            let cfg = program.cfg(function);
            let mut from_start: Map<Block, Written> = Map::default();
            let outermost = cfg.loops().filter(|&id| cfg[id].depth == 1);
            let in_outermost = Map::from_iter(outermost.map(|id| (id, (self.in_loop(function, id), cfg.exits(id)))));
            for block in cfg.live_blocks().rev() {
                let mut later = after_return[&function].clone();
                if let Some(id) = cfg.loops_around(block).last() {
                    let (within, exits) = &in_outermost[&id];
                    later.union_with(within);
                    exits.iter().filter_map(|exit| from_start.get(exit)).for_each(|written| later.union_with(written));
                }
                block
                    .successors()
                    .iter()
                    .filter_map(|next| from_start.get(next))
                    .for_each(|written| later.union_with(written));
                for instruction in block.instructions().into_iter().rev() {
                    if instruction.op() == Op::Load {
                        stale.extend(self.is_hit(instruction, &later).then_some(instruction));
                    } else if let Some(callee) = instruction.callee()
                        && let Some(known) = after_return.get_mut(&callee).filter(|known| !later.is_subset(known))
                    {
                        known.union_with(&later);
                        pending.insert(callee);
                    }
                    self.judge_arrays(instruction, true, &later, &mut lasts);
                    self.add_writes(instruction, &mut later);
                    self.judge_arrays(instruction, false, &later, &mut lasts);
                }
                from_start.insert(block, later);
            }
        }
        (stale, lasts.into_iter().filter_map(|(array, lasts)| lasts.then_some(array)).collect())
    }

    /// What a loop writes, unless it may also end the life of an object or wait for other threads.
    fn in_quiet_loop(&self, function: Function, id: LoopId) -> Option<Written> {
        let program = self.facts.program;
        let ends_objects = |at: Value| match Shape::of(program, at) {
            Shape::Call(_) | Shape::Effect(Effect::Free | Effect::Pop | Effect::Release) => true,
            _ => at.calls("llvm.stackrestore.p0") || super::synchronisation(program, at).is_some(),
        };
        let is_quiet =
            !program.cfg(function)[id].blocks.iter().flat_map(|block| block.instructions()).any(ends_objects);
        is_quiet.then(|| self.in_loop(function, id))
    }

    fn lifetimes(&self, stale: &Set<Value>) -> Map<Value, Lifetime> {
        let mut lifetimes = Map::default();
        for (&function, Instance { cfg, .. }) in &self.facts.program.instances {
            let loops: Map<LoopId, Option<Written>> =
                cfg.loops().map(|id| (id, self.in_quiet_loop(function, id))).collect();
            for load in cfg.live_instructions().into_iter().filter(|at| at.op() == Op::Load && at.is_plain_access()) {
                let mut objects: Vec<ObjectId> = self.facts.objects_at(load.operand(0)).collect();
                let lasts = !stale.contains(&load) && objects.iter().all(|object| !self.temporary.contains(object));
                let tested = cfg.depth(load.block()) - load.tag(Tag::Undisturbed).unwrap_or(0) as usize;
                let spares = |id: &LoopId| {
                    loops[id].as_ref().is_some_and(|written| cfg[*id].depth > tested || !self.is_hit(load, written))
                };
                let constant_in = cfg.loops_around(load.block()).take_while(spares).map(|id| cfg[id].header).collect();
                let is_constant = lasts
                    && objects.iter().all(|&object| self.facts.origin(object).is_old())
                    && !self.is_hit(load, &self.by_function[&self.facts.program.root()]);
                // Any pointer from outside may be the one that frees them.
                objects.extend(objects.iter().any(|&object| self.is_visible(object)).then_some(ObjectId::UNMARKED));
                if !objects.is_empty() {
                    lifetimes.insert(load, Lifetime { lasts, is_constant, constant_in, objects });
                }
            }
        }
        lifetimes
    }

    fn root_arrays(&self, classes: &Map<Value, Class>) -> Vec<RootArray> {
        let (facts, cfg) = (self.facts, self.facts.program.cfg(self.facts.program.root()));
        let is_foreign = |&object: &ObjectId| {
            !matches!(facts.origin(object), Origin::Heap(_) | Origin::Stack(_)) || self.is_visible(object)
        };
        let (seen, instructions) = (facts.reachable(facts.objects().filter(is_foreign)), cfg.live_instructions());
        let mut arrays: OrderedMap<Class, RootArray> = OrderedMap::default();
        for (&access, &class) in instructions.iter().filter_map(|at| Some((at, classes.get(at)?))) {
            let array = arrays.entry(class).or_default();
            array.objects.extend(self.facts.objects_at(access.address()));
            array.loads.extend((access.op() == Op::Load).then_some(access));
        }
        if let Some(visible) = arrays.get_mut(&ObjectId::UNMARKED.0) {
            visible.objects.extend(facts.objects().filter(|&object| self.is_visible(object)));
        }
        arrays.values_mut().for_each(|array| array.is_seen = array.objects.iter().any(|at| seen.contains(at)));
        arrays.retain(|_, array| array.objects.iter().all(|at| !self.temporary.contains(at)));
        let owners: Map<usize, usize> = arrays
            .values()
            .zip(0..)
            .flat_map(|(array, index)| array.objects.iter().map(move |at| (at.0, index)))
            .collect();
        for instruction in instructions {
            let mut written = Written::new();
            self.add_writes(instruction, &mut written);
            let hit: Set<usize> = written.ones().filter_map(|bit| owners.get(&(bit / 2)).copied()).collect();
            for index in hit {
                match instruction.op() {
                    Op::Store => arrays[index].stores.push(instruction),
                    _ => arrays[index].other_writes.push(instruction.block()),
                }
            }
        }
        arrays.into_values().collect()
    }

    fn classes_of_frames(&self, classes: &Map<Value, Class>) -> Set<Class> {
        let is_in_frame = |object: ObjectId| {
            let is_below_root = matches!(self.facts.origin(object), Origin::Stack(slot) if slot.function() != self.facts.program.root());
            is_below_root && !self.is_visible(object)
        };
        let mut found: Set<Class> = classes.values().copied().collect();
        classes
            .iter()
            .filter(|(access, _)| !self.facts.objects_at(access.address()).all(is_in_frame))
            .for_each(|it| _ = found.remove(it.1));
        found
    }

    fn local_classes(&self, function: Function) -> Map<Value, Class> {
        let accesses =
            Vec::from_iter(self.facts.program.cfg(function).live_instructions().into_iter().filter(is_access));
        let mut objects = accesses.iter().flat_map(|access| self.facts.objects_at(access.address()));
        let has_unknown = objects.any(|object| self.key(object) == ObjectId::UNMARKED.0);
        let is_unknown = |object| has_unknown && self.facts.object(object).is_exposed;
        self.classes(&accesses, |object| if is_unknown(object) { ObjectId::UNMARKED.0 } else { self.key(object) })
    }

    /// Objects that one of these accesses can reach share a class, as do those with one key.
    fn classes(&self, accesses: &[Value], key: impl Fn(ObjectId) -> usize) -> Map<Value, Class> {
        let mut forest: Map<Class, Class> = Map::default();
        let root =
            |forest: &Map<Class, Class>, class| std::iter::successors(Some(class), |at| forest.get(at).copied()).last();
        let mut first_keys = Vec::new();
        for &access in accesses {
            let address = access.address();
            let roots: Vec<Class> =
                self.facts.objects_at(address).filter_map(|object| root(&forest, key(object))).collect();
            if let Some(&least) = roots.iter().min() {
                forest.extend(roots.into_iter().filter(|&root| root != least).map(|root| (root, least)));
                first_keys.push((access, least));
            }
        }
        first_keys.into_iter().filter_map(|(access, key)| Some((access, root(&forest, key)?))).collect()
    }
}
