//! Makes the code report its writes, take its heap from the pool, and keep quiet when it is run again.

use super::effects::Deed;
use super::{ReplayPlan, blocks_since, reached_from};
use crate::diagnostic::Diagnostic;
use crate::forward::{ALLOCATION, Linear, MEMORY_CLASS, Sites};
use crate::ir::{Builder, Cfg, Evolution, Function, LoopId, Map, Op, OrderedMap, OrderedSet, Scev, Set, Value};
use crate::request::{ArrayRule, flags};
use crate::reverse::linear::LinearCode;
use crate::rules::Allocator;
use crate::runtime;

/// Longer gaps would make mostly unwritten bytes part of the state.
const LONGEST_GAP: i64 = 56;

/// The first address, the step and the back edges of a loop of stores that leaves gaps of at most `gap` bytes.
pub fn dense_walk(cfg: &Cfg, evolution: &Evolution, store: Value, gap: i64) -> Option<(Scev, i64, Scev)> {
    let id = cfg.loop_of(store.block())?;
    let (header, size) = (cfg[id].header, store.function().module().size_of(store.accessed_type()) as i64);
    let can_abort = cfg[id].blocks.iter().flat_map(|block| block.successors()).any(|next| !cfg.is_live(next));
    let ((start, step), back_edges) =
        (evolution.affine(evolution.of(store.address()), header)?, evolution.back_edges(header)?);
    let is_known =
        [start, back_edges].into_iter().all(|part| evolution.can_expand(part, cfg.preheader(id).terminator()));
    let is_regular = is_known && !can_abort && cfg.dominates(store.block(), cfg.latch(id));
    step.as_int().filter(|step| is_regular && step.abs() <= size + gap).map(|step| (start, step, back_edges))
}

/// The `keep_step` of `runtime/peers.h`, which comes with the models of MPI.
const KEEP_STEP: &str = "__adcc_keep_step";

/// Where to report a store, its first address and its length. A dense loop of stores is reported once, before it.
fn extent(code: &LinearCode, evolution: &Evolution, store: Value, gap: i64) -> (Value, [Value; 2]) {
    let (cfg, module) = (&code.cfg, store.function().module());
    let size = module.i64(module.size_of(store.accessed_type()) as i64);
    // The gaps between links hold adjoints, which no checkpoint may put back.
    let gap = if store.tag(MEMORY_CLASS).is_some() { gap } else { 0 };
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

fn touch(builder: &Builder, context: Value, [start, bytes]: [Value; 2]) -> Value {
    runtime::call(builder, "replay_touch", &[context, start, builder.resize_int(bytes, builder.module.int(64), false)])
}

/// Calls a function that does nothing in place of this one, on every run but the first.
fn silence(call: Value, context: Value) {
    let (builder, silent) = (Builder::before(call), call.function().sibling("silent", call.call_type()));
    Builder::at_end(silent.add_block()).ret(Some(call.ty()).filter(|ty| !ty.is_void()).map(|ty| ty.zero()));
    let is_rerunning = runtime::call(&builder, "replay_is_rerunning", &[context]);
    call.set_operand(call.operand_count() - 1, builder.select(is_rerunning, *silent, call.called_value()));
}

/// Arguments as words, for a call through the runtime.
fn as_words<const COUNT: usize>(call: Value, skipped: usize) -> [Value; COUNT] {
    let (builder, arguments) = (Builder::before(call), call.arguments());
    let word = |argument: &Value| if argument.ty().is_pointer() { builder.address_bits(*argument) } else { *argument };
    std::array::from_fn(|index| arguments.get(skipped + index).map_or(builder.module.i64(0), word))
}

fn call_instead(call: Value, name: &str, arguments: &[Value]) {
    let callee = runtime::function(call.function().module(), name);
    let instead = call.similar_call(callee.global_type(), *callee, arguments);
    instead.copy_abi_attributes(*callee, 0);
    call.supersede(instead);
}

/// The shadows of a block stay with it, and are cleared when its allocation is reversed.
fn pool_shadows(code: &mut LinearCode, block: Value) {
    let (context, number) = (code.hidden_parameters()[0], block.tag(ALLOCATION));
    let following = if block.op() == Op::Invoke { block.successors()[0] } else { block.block() };
    let with_number = |name: &str| {
        Vec::from_iter(
            following
                .instructions()
                .into_iter()
                .filter(|at| at.calls(name) && number.is_some() && at.tag(ALLOCATION) == number),
        )
    };
    let (pushes, pops) = (with_number("__adcc_push"), with_number("__adcc_pop"));
    for ((&push, pop), lane) in pushes.iter().zip(pops).zip(0..) {
        let (builder, bytes) = (Builder::before(push), push.operand(2));
        let lanes = [lane, pushes.len() as i64].map(|number| builder.module.i64(number));
        let shadow = runtime::call(&builder, "pool_shadow", &[context, block, bytes, lanes[0], lanes[1]]);
        let clear =
            push.users().into_iter().find(|user| user.tag(ALLOCATION) == number).expect("a shadow starts as zeros");
        push.replace(shadow);
        code.add(clear, Some(Linear::Backward));
        code.erase(pop);
    }
}

fn pool(code: &mut LinearCode, call: Value, allocator: Allocator, sites: &Sites) {
    pool_shadows(code, call);
    let (builder, module) = (Builder::before(call), call.function().module());
    let site = builder.resize_int(sites.fresh(module), module.int(64), false);
    let how = [site, allocator.bytes(&builder, call), module.bool(allocator.zeroes(call)), call.called_value()];
    call_instead(call, "pool_take", &[&code.hidden_parameters()[..1], &how, &as_words::<3>(call, 0)].concat());
}

fn bracket(root: &LinearCode, id: LoopId, asked: Option<Value>, is_in_step: bool, plan: &mut ReplayPlan) {
    let (cfg, context) = (&root.cfg, root.hidden_parameters()[0]);
    let (entering, header) = (Builder::before(cfg.preheader(id).terminator()), cfg[id].header);
    let module = entering.module;
    let error = Diagnostic::new("--ad-memory is too small for two copies of the memory that this loop writes");
    let complaint = module.text(&format!("{}\n", error.trail(cfg.loop_end(id))));
    let at_least_one =
        |count: Value| entering.call(module.intrinsic("llvm.smax", &[count.ty()]), &[count, count.ty().int(1)]);
    let asked = asked.map_or(module.i64(0), |count| entering.resize_int(at_least_one(count), module.int(64), false));
    let keep_step = module.function(KEEP_STEP).filter(|_| is_in_step).map_or(module.pointer().zero(), |it| *it);
    runtime::call(&entering, "replay_open", &[context, asked, keep_step, module.bool(plan.is_tentative), complaint]);
    plan.first_run_only.insert(runtime::call(&Builder::before(header.first_ordinary()), "replay_step", &[context]));
    runtime::call(&Builder::before(root.exit_of(id).first_ordinary()), "replay_close", &[context]);
}

impl ReplayPlan {
    /// Makes the ordinary phis of each replayed loop's header part of its state. Planning adds such phis whenever it
    /// expands a count or an address that follows the loop.
    pub fn carry_phis(&mut self, root: &LinearCode) {
        for &id in &root.replayed {
            let (header, carried) = (root.cfg[id].header, self.carried.entry(id).or_default());
            let is_new = |&phi: &Value| !root.is_linear(phi) && carried.iter().all(|known| known.0 != phi);
            for phi in Vec::from_iter(header.phis().into_iter().filter(is_new)) {
                let entering = Builder::before(root.cfg.preheader(id).terminator());
                let (slot, module) = (entering.slot(phi.ty()), entering.module);
                touch(&entering, root.hidden_parameters()[0], [slot, module.i64(module.size_of(phi.ty()) as i64)]);
                self.first_run_only.insert(Builder::before(header.first_ordinary()).store(phi, slot));
                carried.push((phi, slot));
            }
        }
    }
}

/// Returns the plan, and the frees that it took care of.
pub fn instrument(
    codes: &mut [LinearCode],
    annotated: &OrderedMap<LoopId, Value>,
    mut plan: ReplayPlan,
    sites: &Sites,
) -> (ReplayPlan, Set<Value>) {
    let (mut frees, replayed) = (Set::default(), codes[0].replayed.clone());
    let Some(&first) = replayed.first() else { return (plan, frees) };
    let indices: Map<Function, usize> =
        codes.iter().zip(0..).map(|(code, index)| (code.sweep.function, index)).collect();
    let sweeps: Set<Function> = indices.keys().copied().collect();
    let within = |id: LoopId| reached_from(codes, codes[0].cfg[id].blocks.iter().copied());
    let is_remote =
        |&at: &Value| at.callee().is_some_and(ArrayRule::is_stated_by) && ArrayRule::of(at).has(flags::REMOTE);
    let rerun: OrderedSet<Value> = replayed.iter().flat_map(|&id| within(id)).collect();
    let is_in_step = rerun.iter().any(is_remote);
    let since = reached_from(codes, blocks_since(&codes[0], first));
    let deeds: Vec<(Value, Deed)> = since
        .into_iter()
        .map(|at| (at, Deed::of(at, &sweeps)))
        .filter(|(_, deed)| !matches!(deed, Deed::Harmless))
        .collect();

    let mut evolutions: Map<Function, Evolution> = Map::default();
    for (instruction, deed) in &deeds {
        let (function, code) = (instruction.function(), &codes[indices[&instruction.function()]]);
        let writes = match deed {
            Deed::Store if code.is_root || instruction.address().gep_base().op() != Op::Alloca => {
                let evolution = evolutions.entry(function).or_insert_with(|| Evolution::new(function));
                vec![extent(code, evolution, *instruction, if plan.is_tentative { 0 } else { LONGEST_GAP })]
            }
            Deed::Writes(ranges) => ranges.iter().map(|&range| (*instruction, range)).collect(),
            _ => Vec::new(),
        };
        let reports = writes
            .into_iter()
            .map(|(before, range)| touch(&Builder::before(before), code.hidden_parameters()[0], range));
        plan.first_run_only.extend(reports);
    }
    drop(evolutions);
    for (call, deed) in deeds {
        let code = &mut codes[indices[&call.function()]];
        let context = code.hidden_parameters()[0];
        match deed {
            Deed::Output if rerun.contains(&call) => silence(call, context),
            Deed::Allocation(allocator) if rerun.contains(&call) => pool(code, call, allocator, sites),
            Deed::Free => {
                frees.insert(call);
                call_instead(
                    call,
                    "pool_give",
                    &[&[context, call.called_value(), call.operand(0)], &as_words::<2>(call, 1)[..]].concat(),
                );
            }
            _ => {}
        }
    }
    for &id in &replayed {
        bracket(&codes[0], id, annotated.get(&id).map(|call| call.operand(0)), is_in_step, &mut plan);
    }
    (plan, frees)
}
