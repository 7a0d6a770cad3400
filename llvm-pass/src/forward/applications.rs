//! The twin of a call with an array rule: a *step*, which gives the rule contiguous shadows and calls it.
//!
//! Forwards, the step replaces the call. In reverse mode the call stays, and the step runs in the reverse sweep, on
//! copies of those arrays that the rule looks at and that may be overwritten by then.
//!
//! In vector mode each lane takes a step of its own. For a sparsity pattern, every output depends on every input.

use super::memory::Place;
use super::{Linear, Lineariser, dependence};
use crate::analysis::{Fact, ObjectId, State};
use crate::ir::{Builder, Function, Note, Op, OrderedSet, Value};
use crate::request::{Array, ArrayRule, Part, Width, flags};
use crate::rules::Asked;
use crate::runtime;
use crate::runtime::{Operation, Plane};

/// In bytes. Anything larger is taken for a workspace.
const LARGEST_STATE: i64 = 4096;

/// Temporaries up to this size go on the stack.
const LARGEST_ON_STACK: u64 = 256;
/// `struct span`, in words, and its member `shadow`.
const SPAN_WORDS: i64 = 5;
const SPAN_SHADOW: i64 = 2;

/// As in `runtime/libraries/library.h`.
const NESTED: i64 = -1;

/// An array of the rule, and where its shadow is if it varies.
type Given = (Array, Option<Place>);

/// Builds the body of a step.
struct Step {
    builder: Builder,
    context: Value,
    temporaries: Vec<Value>,
    /// The operands whose adjoints other threads may be adding to.
    shared: Vec<usize>,
}

impl Step {
    fn zeros(&mut self, bytes: Value) -> Value {
        let (builder, module) = (&self.builder, self.builder.module);
        if let Some(size) = bytes.as_int().filter(|&size| size as u64 <= LARGEST_ON_STACK) {
            let slot = builder.slot(module.int(8).array(size as u64));
            slot.set_alignment(16);
            builder.clear(slot, bytes);
            return slot;
        }
        self.temporaries.push(Operation::ShadowNew.build(builder, &[self.context, bytes]));
        self.temporaries[self.temporaries.len() - 1]
    }

    fn copy(&mut self, from: Value, bytes: Value) -> Value {
        let copy = self.zeros(bytes);
        self.builder.copy_bytes(copy, from, bytes);
        copy
    }

    /// Gives each place that may lie in the map a contiguous shadow. Returns the arguments that put them back.
    fn gather(&self, given: &mut [Given]) -> Option<[Value; 3]> {
        let (builder, module) = (&self.builder, self.builder.module);
        let doubtful = given.iter_mut().filter_map(|(array, place)| Some((array.bytes, place.as_mut()?)));
        let doubtful: Vec<(Value, &mut Place)> = doubtful.filter(|(_, place)| !place.is_none.is_zero()).collect();
        let words = Some(SPAN_WORDS * doubtful.len() as i64).filter(|&words| words > 0)?;
        let spans = builder.slot(module.int(64).array(words as u64));
        let member = |span: i64, word: i64| builder.offset(spans, module.i64(8 * (SPAN_WORDS * span + word)));
        builder.clear(spans, module.i64(8 * words));
        for ((bytes, place), span) in doubtful.iter().zip(0..) {
            builder.store(place.primal, member(span, 0));
            builder.store(builder.select(place.is_none, *bytes, module.i64(0)), member(span, 1));
        }
        let arguments = [self.context, spans, module.i64(doubtful.len() as i64)];
        runtime::call(builder, "gather", &arguments);
        for ((_, place), span) in doubtful.into_iter().zip(0..) {
            let gathered = builder.load(module.pointer(), member(span, SPAN_SHADOW));
            place.shadow = builder.select(place.is_none, gathered, place.shadow);
        }
        Some(arguments)
    }

    /// A forward rule may read an input after it has written an output, so it gets a copy of one that overlaps any.
    fn set_apart(&mut self, (array, place): &mut Given, outputs: &[Array]) {
        let (builder, module) = (&self.builder, self.builder.module);
        let range = |array: &Array| [array.start, builder.offset(array.start, array.bytes)];
        let is_apart = outputs.iter().map(|output| builder.are_apart(range(array), range(output)));
        let Some(is_apart) = is_apart.reduce(|all, next| builder.binary(Op::And, all, next)) else { return };
        let bytes = builder.select(is_apart, module.i64(0), array.bytes);
        for start in [&mut array.start].into_iter().chain(place.as_mut().map(|place| &mut place.shadow)) {
            let copy = runtime::call(builder, "copy_unless_empty", &[self.context, *start, bytes]);
            self.temporaries.push(copy);
            *start = builder.select(builder.is_zero(copy), *start, copy);
        }
    }

    /// The rule adds to zeros in place of each shared adjoint. Returns those, each with the place that it stands for.
    fn set_aside_shared(&mut self, given: &mut [Given]) -> Vec<(Array, Value, Place)> {
        let mut postponed = Vec::new();
        for (array, place) in given {
            let Some(shared) = place.filter(|_| self.shared.contains(&array.index)) else { continue };
            if array.is(flags::WRITES) {
                let arguments = [self.context, shared.shadow, shared.is_none, array.bytes];
                runtime::call(&self.builder, "window_drain_place", &arguments);
            } else {
                postponed.push((*array, self.zeros(array.bytes), shared));
                *place = None;
            }
        }
        postponed
    }

    fn define(
        mut self,
        callee: Function,
        part: Part,
        mut operands: Vec<Value>,
        mut given: Vec<Given>,
        overlaps: &[[usize; 2]],
    ) {
        let postponed = self.set_aside_shared(&mut given);
        let (gathered, mut shadows) = (self.gather(&mut given), Vec::new());
        for at in 0..given.len() {
            let outputs = overlaps.iter().filter(|[input, _]| *input == at).map(|&[_, output]| given[output].0);
            let outputs: Vec<Array> = outputs.collect();
            self.set_apart(&mut given[at], &outputs);
            let (array, place) = given[at];
            if part == Part::Forward {
                operands[array.index] = if array.is(flags::STATE) { self.zeros(array.bytes) } else { array.start };
            }
            shadows.push(match place {
                _ if array.format.is_none() => continue,
                Some(place) if part == Part::Reverse && array.is_overwritten() => {
                    let seeds = self.copy(place.shadow, array.bytes);
                    self.builder.clear(place.shadow, array.bytes);
                    seeds
                }
                Some(place) => place.shadow,
                None if let Some(&(_, own, _)) = postponed.iter().find(|(shared, ..)| shared.index == array.index) => {
                    own
                }
                None if array.is(flags::OPTIONAL) => array.start.ty().zero(),
                None => self.zeros(array.bytes),
            });
        }
        self.builder.call(callee, &[operands, shadows].concat());
        self.finish(gathered, &postponed);
    }

    fn define_dependence(self, sets: Value, mut given: Vec<Given>) {
        let (gathered, builder, module) = (self.gather(&mut given), &self.builder, self.builder.module);
        let shadows = |flag: i64| {
            given.iter().filter(move |(array, _)| array.is(flag)).filter_map(|&(array, place)| {
                Some([place?.shadow, array.bytes, module.i64(module.stride_of(module.real(array.format?)) as i64)])
            })
        };
        let unite =
            |set, shadow: [Value; 3]| runtime::call(builder, "sets_read", &[&[sets, set][..], &shadow].concat());
        let set = shadows(flags::READS).fold(module.i32(0), unite);
        shadows(flags::WRITES)
            .for_each(|shadow| _ = runtime::call(builder, "sets_write", &[&[set][..], &shadow].concat()));
        self.finish(gathered, &[]);
    }

    fn finish(self, gathered: Option<[Value; 3]>, postponed: &[(Array, Value, Place)]) {
        gathered.inspect(|arguments| _ = runtime::call(&self.builder, "scatter", arguments));
        for &(array, own, place) in postponed {
            super::threads::add_shared(&self.builder, self.context, own, place, &array);
        }
        self.temporaries.iter().for_each(|&block| _ = Operation::ShadowFree.build(&self.builder, &[block]));
        self.builder.ret(None);
    }
}

impl Lineariser<'_, '_> {
    /// The pairs of an input and an output that may share memory.
    fn possible_overlaps(&self, arrays: &[Array]) -> Vec<[usize; 2]> {
        let facts = self.activity.facts;
        let is_private = |object: ObjectId| facts.origin(object).is_own() && !facts.object(object).is_exposed;
        let objects =
            |at: usize| facts.referents(arrays[at].start).map(|(object, _)| is_private(object).then_some(object));
        let inputs = (0..arrays.len()).filter(|&at| arrays[at].is(flags::READS) && !arrays[at].is(flags::WRITES));
        let outputs = || (0..arrays.len()).filter(|&at| arrays[at].is_overwritten());
        let pairs = inputs.flat_map(|input| outputs().map(move |output| [input, output]));
        pairs.filter(|&[input, output]| objects(input).any(|one| objects(output).any(|other| one == other))).collect()
    }

    /// Makes the step for these operands, and returns it with its arguments. It begins by restoring `saved` arrays.
    fn step(
        &mut self,
        call: Value,
        part: Part,
        operands: &[Value],
        saved: &[(Array, Value)],
    ) -> (Function, Vec<Value>) {
        let (rule, null) = (ArrayRule::of(call), self.module.pointer().zero());
        let mut given: Vec<Given> = Vec::new();
        for &array in &rule.arrays {
            let mut place =
                self.activity.facts.array_varies(&array).then(|| self.located(Plane::Values, array.start, call));
            // What the step does not use costs no tape.
            place.iter_mut().filter(|place| place.is_none.is_zero()).for_each(|place| place.primal = null);
            let bytes =
                if array.format.is_none() && part == Part::Reverse { array.bytes.ty().zero() } else { array.bytes };
            given.push((Array { start: operands[array.index], bytes, ..array }, place));
        }
        let used = given
            .iter()
            .flat_map(|(array, place)| place.iter().flat_map(|place| place.arguments()).chain([array.bytes]));
        let inputs: OrderedSet<Value> = [self.context]
            .into_iter()
            .chain(operands.iter().copied())
            .chain(used)
            .chain(saved.iter().map(|&(_, copy)| copy))
            .chain((self.shared.width == Width::Dependence).then_some(self.table))
            .filter(|value| !value.is_constant())
            .collect();
        let ty = self.module.void().function(&inputs.iter().map(|input| input.ty()).collect::<Vec<_>>());
        let function = self.function.sibling("step", ty);
        let parameters = function.parameters();
        let inside = |value: Value| inputs.get_index_of(&value).map_or(value, |index| parameters[index]);
        for (array, place) in &mut given {
            (array.start, array.bytes) = (inside(array.start), inside(array.bytes));
            *place = place.map(|place| place.arguments().map(inside)).map(|[primal, shadow, is_none]| Place {
                primal,
                shadow,
                is_none,
            });
        }
        let overlaps = if part == Part::Forward { self.possible_overlaps(&rule.arrays) } else { Vec::new() };
        let is_shared =
            |array: &&Array| part == Part::Reverse && self.shared.sharing.is_shared(self.function, array.start);
        let shared = rule.shadowed().filter(is_shared).map(|array| array.index).collect();
        let step = Step {
            builder: Builder::at_end(function.add_block()),
            context: parameters[0],
            temporaries: Vec::new(),
            shared,
        };
        for &(array, copy) in saved {
            step.builder.copy_bytes(inside(array.start), inside(copy), inside(array.bytes));
        }
        let note = if self.shared.width == Width::Dependence {
            let sets = dependence::sets(&step.builder, inside(self.table));
            step.define_dependence(sets, given);
            Note::MovesSets
        } else {
            let callee = rule.part(part).expect("a missing rule is refused");
            step.define(callee, part, operands.iter().copied().map(inside).collect(), given, &overlaps);
            Note::Repeatable
        };
        // The gaps in an array that is updated in place may belong to other threads, so it cannot be restored.
        let is_contended = |(array, _): &(Array, Value)| {
            array.is(flags::READS) && self.shared.sharing.is_shared(self.function, array.start)
        };
        if !saved.iter().any(is_contended)
            && !rule.has(flags::REMOTE)
            && !rule.shadowed().any(|array| array.is(flags::HANDLE))
            && part != Part::Record
        {
            function.set_note(note, "");
        }
        (function, inputs.into_iter().collect())
    }

    pub(super) fn reserve_on_tape(&mut self, builder: &Builder, bytes: Value) -> Value {
        let arguments = [self.context, self.shared.sites.fresh(self.module), bytes];
        let start = Operation::Push.build(builder, &arguments);
        let pop = self.mark(Operation::Pop.build(builder, &arguments), Linear::Backward);
        self.draft.common.extend([start, pop]);
        start
    }

    /// Where the reverse rule finds the contents of an array.
    fn keep(&mut self, builder: &Builder, call: Value, array: &Array) -> Value {
        let facts = self.activity.facts;
        let lasts = array.is(flags::HANDLE) || self.shared.overwrites.lasting_arrays.contains(&(call, array.index));
        let objects = || facts.referents(array.start).map(|(object, _)| object);
        match array.format {
            None => self.shared.overwrites.read_by_rules.extend(facts.reachable(objects())),
            Some(_) => self.shared.overwrites.read_by_rules.extend(objects().filter(|_| lasts)),
        }
        // A local variable may serve the next call too, and has a length even where the rule gives none.
        let base = Some(array.start.gep_base()).filter(|base| array.is(flags::HANDLE) && base.is_static_alloca());
        if let Some(variable) = base {
            let bytes = self.module.i64(self.module.stride_of(variable.allocated_type()) as i64);
            let (copy, [start, base]) =
                (self.reserve_on_tape(builder, bytes), [array.start, variable].map(|it| builder.address_bits(it)));
            builder.copy_bytes(copy, variable, bytes);
            return builder.offset(copy, builder.binary(Op::Sub, start, base));
        }
        if lasts {
            return array.start;
        }
        let copy = self.reserve_on_tape(builder, array.bytes);
        builder.copy_bytes(copy, array.start, array.bytes);
        copy
    }

    fn apply_in_reverse(&mut self, call: Value, rule: &ArrayRule) {
        let [before, after] = [Builder::before(call), Builder::after(call)];
        let (mut operands, mut recorded) = (rule.operands.clone(), rule.operands.clone());
        for array in &rule.arrays {
            operands[array.index] = if array.is(flags::STATE) {
                recorded[array.index] = self.reserve_on_tape(&before, array.bytes);
                recorded[array.index]
            } else if array.is(flags::KEPT) {
                self.keep(if array.is_seen_after() { &after } else { &before }, call, array)
            } else {
                array.start.ty().zero()
            };
        }
        let (step, arguments) = self.step(call, Part::Reverse, &operands, &[]);
        self.mark(after.call(step, &arguments), Linear::Backward);
        // The rule says nothing of how the state varies, so an outer request must see the code that fills it.
        if rule.part(Part::Record).is_some() {
            let (step, arguments) = self.step(call, Part::Record, &recorded, &[]);
            self.draft.originals.remove(&call);
            call.supersede(call.similar_call(step.global_type(), *step, &arguments));
        } else if let Some(primal) = rule.part(Part::Primal).filter(|_| rule.has(flags::STATE)) {
            self.draft.originals.remove(&call);
            call.supersede(call.similar_call(primal.global_type(), *primal, &recorded));
        }
    }

    fn apply_forwards(&mut self, call: Value, rule: &ArrayRule) {
        let (before, after) = (Builder::before(call), Builder::after(call));
        // A forward rule also computes the values, so each lane must find them as the first did.
        let is_saved =
            |array: &&Array| self.shared.width.lanes() > 1 && array.is(flags::WRITES) && !array.is(flags::STATE);
        let save = |array: Array| {
            (array, runtime::call(&before, "copy_unless_empty", &[self.context, array.start, array.bytes]))
        };
        // To put back only a part of its state would be worse than none.
        let state =
            rule.part(Part::Forward).filter(|_| self.shared.width.lanes() > 1).and_then(|it| State::of(it).whole());
        let is_small = |all: &Vec<[Value; 2]>| all.iter().filter_map(|it| it[1].as_int()).sum::<i64>() <= LARGEST_STATE;
        let as_array =
            |[start, bytes]: [Value; 2]| Array { index: 0, start, bytes, flags: flags::WRITES, format: None };
        let variables = state.filter(is_small).into_iter().flatten().map(as_array);
        let saved: Vec<(Array, Value)> =
            rule.arrays.iter().filter(is_saved).copied().chain(variables).map(save).collect();
        for &(_, copy) in &saved {
            self.draft.common.insert(copy);
            Operation::ShadowFree.build(&after, &[copy]);
        }
        let (step, arguments) = self.step(call, Part::Forward, &rule.operands, &saved);
        if self.shared.width == Width::Dependence {
            before.call(step, &arguments);
        } else {
            self.draft.originals.remove(&call);
            call.supersede(call.similar_call(step.global_type(), *step, &arguments));
        }
    }

    /// A request for which a model's memory is constant leaves the question to any request around it.
    pub(super) fn answer_model(&mut self, call: Value) -> Option<Value> {
        let (facts, module) = (self.activity.facts, self.module);
        match call.is_call().then(|| Asked::by(call))?? {
            Asked::Tangents => {
                let varies = facts.read(call.operand(0), None).any(|fact| matches!(fact, Fact::Real(_) | Fact::Marked));
                let lanes = if self.is_reverse() { 1 } else { self.shared.width.lanes() as i64 };
                let is_active = varies && !facts.program.context_of(call).is_inactive;
                is_active.then(|| module.i32(if self.shared.is_outermost { lanes } else { NESTED }))
            }
            Asked::Keepsakes if self.shared.is_outermost => {
                let builder = Builder::before(call);
                Some(builder.address_bits(builder.offset(self.context, module.i64(8 * runtime::KEEPSAKES_WORD))))
            }
            _ => None,
        }
    }

    pub(super) fn apply(&mut self, call: Value) {
        let rule = ArrayRule::of(call);
        for array in rule.shadowed().filter(|array| array.is(flags::HANDLE) && self.activity.runs_rule(call, &rule)) {
            let (builder, is_none) = (Builder::before(call), self.place(array.start).is_none);
            let error =
                format!("the rule of `{}` needs a shadow for argument {}, which has none here", rule.name, array.index);
            self.stop_if(&builder, builder.binary(Op::And, is_none, builder.any(array.start)), &error, call);
        }
        if !self.activity.runs_rule(call, &rule) {
            for array in rule.shadowed().filter(|array| array.is_overwritten() && self.activity.wants_output(array)) {
                let place = self.located(Plane::Values, array.start, call);
                let arguments = [&[self.context], &place.arguments()[..], &[array.bytes]].concat();
                self.mark(Operation::Clear.build(&Builder::before(call), &arguments), Linear::Backward);
                self.drain(&Builder::before(call), place, array.bytes);
            }
        } else if self.is_reverse() {
            self.apply_in_reverse(call, &rule);
        } else {
            self.apply_forwards(call, &rule);
        }
    }
}
