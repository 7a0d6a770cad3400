//! Which loops are replayed.

use super::calls::{Calls, SweepLoop};
use super::cost;
use super::effects::Deed;
use super::{Opening, ReplayPlan};
use crate::analysis::Overwrites;
use crate::diagnostic::Diagnostic;
use crate::forward::Linear;
use crate::ir::{Block, Function, Map, Note, Op, OrderedMap, OrderedSet, Value};
use crate::reverse::Checkpoints;
use crate::reverse::plan::eager::{Obstacle, carries_state};

/// Each loop that `ad_checkpoint` stands in, and that call.
pub type Annotated = OrderedMap<SweepLoop, Value>;

/// An obstacle, with the function or the line that is to blame.
fn blame(obstacle: Obstacle, at: Value) -> String {
    let callee = at.callee().filter(|callee| !callee.is_ours()).map(|callee| format!("`{}`", callee.source_name()));
    let position = at.frames().into_iter().next().map(|frame| format!("at {}", frame.position));
    let culprit = Vec::from_iter(callee.into_iter().chain(position)).join(" ");
    if culprit.is_empty() { obstacle.to_owned() } else { format!("{obstacle} ({culprit})") }
}

/// A call of `alloca` in the loop whose memory, unlike that of an array of run-time size, outlives its iteration.
fn lasting_alloca(calls: &Calls, place: SweepLoop) -> Option<Value> {
    let (cfg, mut open_scopes) = (&calls.codes[place.0].cfg, Vec::<(Value, usize)>::new());
    let within = OrderedSet::from_iter(calls.blocks(place).iter().flat_map(|block| block.instructions()));
    for (position, &at) in within.iter().enumerate() {
        let encloses = |&(save, end): &(Value, usize)| end > position && cfg.dominates(save.block(), at.block());
        if at.calls("llvm.stacksave.p0") {
            open_scopes.extend(at.users().iter().filter_map(|restore| Some((at, within.get_index_of(restore)?))));
        } else if at.op() == Op::Alloca && !open_scopes.iter().any(encloses) {
            return Some(at);
        }
    }
    None
}

fn check(calls: &Calls, place: SweepLoop) -> Result<(), String> {
    let (cfg, holders) = (&calls.codes[place.0].cfg, calls.holders(&[place]));
    if calls.codes[place.0].sweep.function.note(Note::Threaded).is_some() {
        return Err("it lies in a parallel region".into());
    } else if calls.may_nest(place, place) {
        return Err("it calls its own function again".into());
    } else if holders.get(&0).into_iter().flatten().any(|&block| calls.codes[0].stepwise_loop_of(block).is_some()) {
        return Err("its function is also called in a loop that is reversed eagerly".into());
    } else if let Some(alloca) = lasting_alloca(calls, place) {
        return Err(blame("it takes memory with `alloca`", alloca));
    }
    for at in calls.within(place) {
        let is_caught = at.op() == Op::Invoke && at.successors().iter().all(|&next| cfg.is_live(next));
        let obstacle = match Deed::of(at, calls) {
            Deed::Unrepeatable => "it calls a function that cannot be called again to the same effect",
            Deed::Unseen(obstacle) => obstacle,
            _ if is_caught => "it may throw an exception that is caught",
            _ => continue,
        };
        return Err(blame(obstacle, at));
    }
    let unseen = calls.since(&[place]).into_iter().find(|&at| matches!(Deed::of(at, calls), Deed::Unseen(_)));
    unseen.map_or(Ok(()), |at| Err(blame("a function that may overwrite its inputs is called after it", at)))
}

pub fn annotated(calls: &Calls) -> Result<Annotated, Diagnostic> {
    let marker = calls.codes[0].sweep.function.module().function(crate::runtime::CHECKPOINT);
    let mut loops = Annotated::default();
    for call in marker.map(Function::callers).unwrap_or_default().into_iter().rev() {
        let Some(index) = calls.index_of(call.function()) else { continue };
        let cfg = &calls.codes[index].cfg;
        // A loop that runs once is no loop any more.
        let Some(id) = cfg.is_live(call.block()).then(|| cfg.loop_of(call.block())).flatten() else { continue };
        if !cfg.is_invariant(call.operand(0), id) {
            return Err(Diagnostic::new("`ad_checkpoint` needs a count that its loop does not change").trail([call]));
        }
        loops.insert((index, id), call);
    }
    Ok(loops)
}

fn has_work(calls: &Calls, place: SweepLoop) -> bool {
    calls.blocks(place).iter().any(|&block| calls.codes[place.0].linear_in(block).next().is_some())
}

/// The loops that lie in no other, in the root and in what it calls outside loops.
fn outermost(calls: &Calls) -> Vec<SweepLoop> {
    let (mut spine, mut next, mut loops) = (OrderedSet::from_iter([0]), 0, Vec::new());
    while let Some(&index) = spine.get_index(next) {
        let (code, cfg) = (&calls.codes[index], &calls.codes[index].cfg);
        spine.extend(cfg.live_blocks().filter(|&block| cfg.depth(block) == 0).flat_map(|block| calls.callees(block)));
        loops.extend(cfg.loops().filter(|id| cfg[*id].depth == 1 && !code.eager.contains(id)).map(|id| (index, id)));
        next += 1;
    }
    loops.retain(|&place| has_work(calls, place));
    loops
}

/// How deep the loops in these blocks nest, across the calls that have something to reverse. A call counts as one.
fn depth(calls: &Calls, index: usize, blocks: &[Block], known: &mut Map<usize, usize>) -> usize {
    let (code, mut deepest) = (&calls.codes[index], 0);
    for &block in blocks {
        let callee =
            |at: Value| if let Some(Linear::Call(callee)) = code.role(at) { calls.index_of(callee) } else { None };
        let mut within = |callee: usize| {
            if known.insert(callee, known.get(&callee).copied().unwrap_or(0)).is_none() {
                let found = depth(calls, callee, &Vec::from_iter(calls.codes[callee].cfg.live_blocks()), known);
                known.insert(callee, found);
            }
            known[&callee].max(1)
        };
        deepest = deepest
            .max(code.cfg.depth(block) + code.linear_in(block).filter_map(callee).map(&mut within).max().unwrap_or(0));
    }
    deepest
}

/// Adds the time loops, and notes why any cannot be replayed.
fn choose_time_loops(calls: &Calls, loops: Vec<SweepLoop>, chosen: &mut Vec<SweepLoop>, plans: &mut [ReplayPlan]) {
    let mut known = Map::default();
    let mut rank = |place: SweepLoop| {
        let code = &calls.codes[place.0];
        let size = calls.blocks(place).iter().flat_map(|&block| code.linear_in(block)).count();
        (carries_state(code, place.1), depth(calls, place.0, calls.blocks(place), &mut known), size)
    };
    let mut ranked = Vec::from_iter(loops.into_iter().map(|place| (rank(place), place)));
    ranked.sort_by_key(|&(rank, _)| std::cmp::Reverse(rank));
    // The first is the likeliest time loop. A spin-up or a second phase is as deep, and carries state too.
    let mut least_depth = None;
    for ((has_state, depth, _), place) in ranked {
        if least_depth.is_some_and(|least| depth < least || !has_state) {
            break;
        }
        if !chosen.iter().any(|&it| it == place || calls.may_nest(place, it) || calls.may_nest(it, place)) {
            if let Err(obstacle) = check(calls, place) {
                plans[place.0].unbounded.push((place.1, obstacle));
                continue;
            }
            chosen.push(place);
        }
        least_depth = Some(depth);
    }
}

/// The annotated loops, or else the time loops, and a plan for each sweep.
pub fn choose(
    calls: &Calls,
    annotated: &Annotated,
    checkpoints: Checkpoints,
    overwrites: Option<&Overwrites>,
) -> Result<(Vec<SweepLoop>, Vec<ReplayPlan>), Diagnostic> {
    let mut plans = Vec::from_iter(calls.codes.iter().map(|_| ReplayPlan::default()));
    let mut chosen = Vec::from_iter(annotated.keys().copied().filter(|&place| has_work(calls, place)));
    for &place in &chosen {
        let holds_other = annotated.keys().any(|&other| other != place && calls.may_nest(place, other));
        let obstacle = if holds_other { Err("a loop in it has checkpoints too".into()) } else { check(calls, place) };
        let error = |obstacle| Diagnostic::new(format!("this loop cannot be checkpointed, because {obstacle}"));
        obstacle.map_err(|obstacle| error(obstacle).trail([annotated[&place]]))?;
    }
    if checkpoints == Checkpoints::WithinBudget {
        choose_time_loops(calls, outermost(calls), &mut chosen, &mut plans);
    } else if let Some(overwrites) = overwrites.filter(|_| checkpoints != Checkpoints::Never && chosen.is_empty()) {
        let may_ask_system = checkpoints == Checkpoints::IfShort;
        let is_faster = |&place: &SweepLoop| {
            let pays = carries_state(&calls.codes[place.0], place.1) && cost::pays(calls, overwrites, place);
            let may_stop = |at: Value| matches!(Deed::of(at, calls), Deed::LastResort);
            pays && check(calls, place).is_ok() && !calls.since(&[place]).into_iter().any(may_stop)
        };
        // Elsewhere the frames would move to the tape, for a gain that is not certain.
        chosen.extend(outermost(calls).into_iter().take_while(|place| place.0 == 0).find(is_faster));
        let opening = if chosen.is_empty() { Opening::IfShort } else { Opening::OnTrial };
        plans.iter_mut().for_each(|plan| (plan.opening, plan.watches_memory) = (opening, may_ask_system));
        if opening == Opening::IfShort && may_ask_system {
            let loops = outermost(calls).into_iter().filter(|&place| cost::may_fill_memory(calls, place));
            choose_time_loops(calls, loops.collect(), &mut chosen, &mut plans);
        }
    }
    chosen.sort();
    Ok((chosen, plans))
}
