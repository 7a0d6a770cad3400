//! Makes the code report its writes, take its heap from the pool, and keep quiet when it is run again.

use super::{answers, frames};
use crate::diagnostic::Diagnostic;
use crate::forward::{Linear, TapeSites};
use crate::ir::{Builder, Evolution, Function, LoopId, Map, Op, OrderedSet, Tag, Value};
use crate::reverse::linear::LinearCode;
use crate::reverse::plan::replay::{Annotated, Calls, Deed, Opening, ReplayPlan, SweepLoop, dense_walk, is_remote};
use crate::rules::Allocator;
use crate::runtime;
use crate::runtime::Operation;

/// Longer gaps would make mostly unwritten bytes part of the state.
const LONGEST_GAP: i64 = 56;

/// The `keep_step` of `runtime/peers.h`, which comes with the models of MPI.
const KEEP_STEP: &str = "__adcc_keep_step";

/// Where to report a store, its first address and its length. A dense loop of stores is reported once, before it.
fn extent(code: &LinearCode, evolution: &Evolution, store: Value, gap: i64) -> (Value, [Value; 2]) {
    let (cfg, module) = (&code.cfg, store.function().module());
    let size = module.i64(module.size_of(store.accessed_type()) as i64);
    // The gaps between links hold adjoints, which no checkpoint may put back.
    let gap = if store.tag(Tag::MemoryClass).is_some() { gap } else { 0 };
    let whole_loop = |id: LoopId| {
        let ((start, step, back_edges), before) =
            (dense_walk(cfg, evolution, store, gap)?, cfg.preheader(id).terminator());
        let (first, back_edges) = (evolution.expand(start, before)?, evolution.expand(back_edges, before)?);
        let builder = Builder::before(before);
        let [span, lead] =
            [step.abs(), step.min(0)].map(|bytes| builder.binary(Op::Mul, back_edges, module.i64(bytes)));
        Some((before, [builder.offset(first, lead), builder.binary(Op::Add, span, size)]))
    };
    let own_loop = cfg.loop_of(store.block()).filter(|id| !code.replayed.contains(id));
    own_loop.and_then(whole_loop).unwrap_or((store, [store.address(), size]))
}

pub fn touch(builder: &Builder, context: Value, range: [Value; 2]) -> Value {
    report(builder, "replay_touch", context, range)
}

fn report(builder: &Builder, name: &str, context: Value, [start, bytes]: [Value; 2]) -> Value {
    runtime::call(builder, name, &[context, start, builder.resize_int(bytes, builder.module.int(64), false)])
}

/// Arguments as words, for a call through the runtime.
fn as_words<const COUNT: usize>(call: Value, skipped: usize) -> [Value; COUNT] {
    let (builder, arguments) = (Builder::before(call), call.arguments());
    let word = |argument: &Value| if argument.ty().is_pointer() { builder.address_bits(*argument) } else { *argument };
    std::array::from_fn(|index| arguments.get(skipped + index).map_or(builder.module.i64(0), word))
}

fn call_instead(call: Value, name: &str, arguments: &[Value]) -> Value {
    let callee = runtime::function(call.function().module(), name);
    let instead = call.similar_call(callee.global_type(), *callee, arguments);
    instead.copy_abi_attributes(*callee);
    call.supersede(instead);
    instead
}

/// Under a replay, the shadows of a block stay with it, and are cleared when its allocation is reversed.
fn pool_shadows(code: &mut LinearCode, block: Value) {
    let (context, number) = (code.hidden_parameters()[0], block.tag(Tag::Allocation));
    let following = if block.op() == Op::Invoke { block.successors()[0] } else { block.block() };
    let with_number = |operation: Operation| {
        Vec::from_iter(
            following
                .instructions()
                .into_iter()
                .filter(|at| at.performs(operation) && number.is_some() && at.tag(Tag::Allocation) == number),
        )
    };
    let (pushes, pops) = (with_number(Operation::Push), with_number(Operation::Pop));
    for ((&push, pop), lane) in pushes.iter().zip(pops).zip(0..) {
        let (builder, bytes) = (Builder::before(push), push.operand(2));
        let lanes = [lane, pushes.len() as i64].map(|number| builder.module.i64(number));
        let shadow = runtime::call(&builder, "pool_shadow", &[context, block, bytes, lanes[0], lanes[1]]);
        let clear = push
            .users()
            .into_iter()
            .find(|user| user.tag(Tag::Allocation) == number)
            .expect("a shadow starts as zeros");
        code.add(runtime::call(&builder, "pool_unshadow", &[context, shadow, bytes]), Some(Linear::Backward));
        clear.erase();
        push.replace(shadow);
        code.erase(pop);
    }
}

fn pool(code: &mut LinearCode, call: Value, allocator: Allocator, sites: &TapeSites) {
    pool_shadows(code, call);
    let (builder, module) = (Builder::before(call), call.function().module());
    let site = builder.resize_int(sites.fresh(module), module.int(64), false);
    let how = [site, allocator.bytes(&builder, call), module.bool(allocator.zeroes(call)), call.called_value()];
    call_instead(call, "pool_take", &[&code.hidden_parameters()[..1], &how, &as_words::<3>(call, 0)].concat());
}

fn bracket(
    code: &mut LinearCode,
    id: LoopId,
    asked: Option<Value>,
    is_in_step: bool,
    plan: &mut ReplayPlan,
    sites: &TapeSites,
) {
    let ty = code.sweep.function.module().int(64).array(runtime::STEPS_WORDS);
    let steps = frames::variable_of_loop(code, id, ty, sites);
    let (cfg, context) = (&code.cfg, code.hidden_parameters()[0]);
    let (entering, header) = (Builder::before(cfg.preheader(id).terminator()), cfg[id].header);
    let module = entering.module;
    let error =
        Diagnostic::new("--ad-memory is too small for two copies of the memory that this loop writes, and its input");
    let complaint = module.text(&format!("{}\n", error.trail(cfg.loop_end(id))));
    let at_least_one =
        |count: Value| entering.call(module.intrinsic("llvm.smax", &[count.ty()]), &[count, count.ty().int(1)]);
    let asked = asked.map_or(module.i64(0), |count| entering.resize_int(at_least_one(count), module.int(64), false));
    let keep_step = module.function(KEEP_STEP).filter(|_| is_in_step).map_or(module.pointer().zero(), |it| *it);
    entering.store(ty.zero(), steps);
    if plan.opening != Opening::IfShort {
        let is_on_trial = module.bool(plan.opening == Opening::OnTrial);
        runtime::call(&entering, "replay_open", &[context, steps, asked, keep_step, is_on_trial, complaint]);
    }
    let stepping = Builder::before(header.first_ordinary());
    if plan.watches_memory {
        plan.first_run_only.insert(runtime::call(&stepping, "replay_open_if_short", &[context, steps]));
    }
    let step = runtime::call(&stepping, "replay_step", &[context, steps]);
    plan.first_run_only.insert(step);
    plan.steps.insert(id, step);
    runtime::call(&Builder::before(code.exit_of(id).first_ordinary()), "replay_close", &[context, steps]);
}

impl ReplayPlan {
    /// Makes the ordinary phis of each replayed loop's header part of its state. Planning adds such phis whenever it
    /// expands a count or an address that follows the loop.
    pub fn carry_phis(&mut self, code: &mut LinearCode, sites: &TapeSites) {
        for id in code.replayed.clone() {
            let (header, carried) = (code.cfg[id].header, self.carried.entry(id).or_default());
            let is_new = |&phi: &Value| !code.is_linear(phi) && carried.iter().all(|known| known.0 != phi);
            for phi in Vec::from_iter(header.phis().into_iter().filter(is_new)) {
                let (step, slot) = (self.steps[&id], frames::new_variable(code, phi.ty(), sites));
                let (builder, bytes) = (Builder::before(step), header.function().module().size_of(phi.ty()));
                let arguments = [step.arguments(), vec![slot, builder.module.i64(bytes as i64)]].concat();
                self.first_run_only
                    .extend([builder.store(phi, slot), runtime::call(&builder, "replay_carry", &arguments)]);
                carried.push((phi, slot));
            }
        }
    }
}

fn report_writes(codes: &[LinearCode], deeds: &[(usize, Value, Deed)], plans: &mut [ReplayPlan]) {
    let (mut evolutions, gap) =
        (Map::<Function, Evolution>::default(), if plans[0].records_first_run() { 0 } else { LONGEST_GAP });
    for (index, instruction, deed) in deeds {
        let (function, code) = (instruction.function(), &codes[*index]);
        let writes = match deed {
            Deed::Store if code.is_root || instruction.address().gep_base().op() != Op::Alloca => {
                let evolution = evolutions.entry(function).or_insert_with(|| Evolution::new(function));
                vec![extent(code, evolution, *instruction, gap)]
            }
            Deed::Writes(ranges) => ranges.iter().map(|&range| (*instruction, range)).collect(),
            _ => Vec::new(),
        };
        let name = if plans[0].opening == Opening::IfShort { "replay_touch_rarely" } else { "replay_touch" };
        let report = |(before, range)| report(&Builder::before(before), name, code.hidden_parameters()[0], range);
        plans[*index].first_run_only.extend(writes.into_iter().map(report));
    }
}

fn stop_under_replay(call: Value, context: Value) {
    let error =
        Diagnostic::new("this calls a function that adcc did not compile, after a loop with checkpoints has begun");
    let error = error
        .help("compile its source with adcc, and link the program with adcc; or raise the budget with ADCC_MEMORY")
        .trail([call]);
    let builder = Builder::before(call);
    let has_begun = runtime::call(&builder, "replay_has_begun", &[context]);
    Operation::StopIf.build(&builder, &[has_begun, builder.module.text(&format!("{error}\n"))]);
}

/// Marks the chosen loops. Returns what stands for each free that it took care of.
pub fn instrument(
    codes: &mut [LinearCode],
    chosen: &[SweepLoop],
    annotated: &Annotated,
    plans: &mut [ReplayPlan],
    sites: &TapeSites,
) -> Map<Value, Value> {
    let mut frees = Map::default();
    if chosen.is_empty() {
        return frees;
    }
    chosen.iter().for_each(|&(index, id)| _ = codes[index].replayed.insert(id));
    for index in Calls::new(codes).holders(chosen).into_keys() {
        frames::move_to_tape(&mut codes[index], sites);
        plans[index].is_holder = true;
    }
    let calls = Calls::new(codes);
    let rerun: OrderedSet<Value> = chosen.iter().flat_map(|&place| calls.within(place)).collect();
    let is_in_step = rerun.iter().copied().any(is_remote);
    let judged = |at: Value| Some((calls.index_of(at.function())?, at, Deed::of(at, &calls)));
    let mut deeds = Vec::from_iter(calls.since(chosen).into_iter().filter_map(judged));
    deeds.retain(|(.., deed)| !matches!(deed, Deed::Harmless));

    report_writes(codes, &deeds, plans);
    for (index, call, deed) in deeds {
        let code = &mut codes[index];
        let context = code.hidden_parameters()[0];
        match deed {
            Deed::Output if rerun.contains(&call) => answers::silence(call, context),
            Deed::Answer(world) if rerun.contains(&call) => answers::answer_again(call, world, context),
            Deed::Answer(_) | Deed::Repeatable => drop(answers::announce(&Builder::before(call), call, context)),
            Deed::LastResort => stop_under_replay(call, context),
            Deed::Allocation(allocator) if rerun.contains(&call) => pool(code, call, allocator, sites),
            Deed::Free => {
                let is_read_later = call.function().module().bool(false);
                let arguments =
                    [&[context, call.called_value(), call.operand(0)], &as_words::<2>(call, 1)[..], &[is_read_later]];
                frees.insert(call, call_instead(call, "pool_give", &arguments.concat()));
            }
            _ => {}
        }
    }
    for &(index, id) in chosen {
        let asked = annotated.get(&(index, id)).map(|call| call.operand(0));
        bracket(&mut codes[index], id, asked, is_in_step, &mut plans[index], sites);
    }
    let start = Builder::before(codes[0].sweep.function.entry().first());
    runtime::call(&start, "replay_from_here", &codes[0].hidden_parameters()[..1]);
    frees
}
