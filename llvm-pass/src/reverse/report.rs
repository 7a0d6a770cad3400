//! Tells the user, by source line, what a plan does.

use super::linear::LinearCode;
use super::plan::replay::Opening;
use super::plan::{Plan, Recipe};
use crate::diagnostic::{Diagnostic, Remark, line_of};
use crate::ir::{LoopId, Op, OrderedMap, Value};

fn position_of(mut instructions: impl Iterator<Item = Value>) -> Option<String> {
    instructions.find_map(|at| at.is_instruction().then(|| at.frames().into_iter().next())?).map(|frame| frame.position)
}

fn describe_loop(code: &LinearCode, plan: &Plan, id: LoopId) -> Option<Remark> {
    let (cfg, module) = (&code.cfg, code.sweep.function.module());
    let is_watched = code.replayed.contains(&id) && plan.replay.opening == Opening::IfShort;
    let schedule = match plan.obstacles.get(&id) {
        _ if code.eager.contains(&id) => "loop is reversed eagerly, an iteration at a time".to_owned(),
        _ if code.replayed.contains(&id) && plan.replay.opening == Opening::OnTrial => {
            "loop is replayed from checkpoints if its state is small and its tape is not".to_owned()
        }
        _ if code.replayed.contains(&id) && plan.replay.opening == Opening::AtOnce => {
            "loop is replayed from checkpoints".to_owned()
        }
        Some(obstacle) => format!("loop is taped, not eager: {obstacle}"),
        None => (plan.loops.contains_key(&cfg[id].header) || is_watched).then(|| "loop is taped".to_owned())?,
    };
    let own = cfg[id].blocks.iter().copied().filter(|&block| cfg.loop_of(block) == Some(id));
    let bytes: u64 = own.flat_map(|block| plan.stored_at(block)).map(|value| module.size_of(value.ty())).sum();
    let unbounded = plan
        .replay
        .unbounded
        .iter()
        .filter(|&&(other, _)| other == id)
        .map(|(_, obstacle)| format!("; not replayed: {obstacle}"))
        .chain(is_watched.then(|| "; it goes on from checkpoints if memory runs short".to_owned()));
    Some((
        position_of(code.cfg.loop_end(id).into_iter())?,
        format!("{schedule}{}; it stores up to {bytes} bytes an iteration", unbounded.collect::<String>()),
    ))
}

pub fn describe(code: &LinearCode, plan: &Plan) -> Vec<Remark> {
    let module = code.sweep.function.module();
    let mut lines: OrderedMap<String, OrderedMap<&str, u64>> = OrderedMap::default();
    let mut count = |value: Value, what, amount| {
        line_of(value).into_iter().for_each(|line| *lines.entry(line).or_default().entry(what).or_default() += amount);
    };
    code.cfg.live_blocks().flat_map(|block| code.linear_in(block)).for_each(|linear| count(linear, "active", 0));
    for (&value, recipe) in &plan.recipes {
        match recipe {
            Recipe::Store => count(value, "bytes stored", module.size_of(value.ty())),
            Recipe::Snapshot { .. } => count(value, "read from a snapshot", 1),
            Recipe::Repeat if plan.logs.iter().any(|log| log.loads.contains(&value)) => {
                count(value, "reloaded after undoing stores", 1)
            }
            Recipe::Repeat if value.op() == Op::Load => count(value, "reloaded", 1),
            Recipe::Repeat if value.ty().is_real() => count(value, "recomputed", 1),
            _ => {}
        }
    }
    let phrase = |(what, amount): (&str, u64)| if amount == 0 { what.to_owned() } else { format!("{amount} {what}") };
    let by_line =
        lines.into_iter().map(|(line, counts)| (line, counts.into_iter().map(phrase).collect::<Vec<_>>().join(", ")));
    code.cfg.loops().filter_map(|id| describe_loop(code, plan, id)).chain(by_line).collect()
}

fn unbounded<'a>(planned: &'a [(LinearCode, Plan)]) -> impl Iterator<Item = (Option<Value>, &'a String)> + 'a {
    let of = |(code, plan): &'a (LinearCode, Plan)| {
        plan.replay.unbounded.iter().map(|(id, obstacle)| (code.cfg.loop_end(*id), obstacle))
    };
    planned.iter().flat_map(of)
}

/// For the time loops that a budget cannot bound. Their tape may still fit in it.
pub fn warnings(planned: &[(LinearCode, Plan)]) -> Vec<Diagnostic> {
    let warning = |(end, obstacle)| {
        Diagnostic::new(format!("--ad-memory cannot bound the tape of this loop, because {obstacle}")).trail(end)
    };
    unbounded(planned).take(1).map(warning).collect()
}

/// What the program says if the tape outgrows the budget, or else the machine.
pub fn tape_overflow(planned: &[(LinearCode, Plan)], has_budget: bool) -> Diagnostic {
    let outermost_taped = |(code, plan): &(LinearCode, Plan)| {
        let taped = code.cfg.loops().filter(|&id| plan.loops.contains_key(&code.cfg[id].header));
        let deepest = taped.max_by_key(|&id| code.cfg[id].depth)?;
        Some(code.cfg.loop_end(code.cfg.loops_around(code.cfg[deepest].header).last()?))
    };
    let replayed = planned.iter().find_map(|(code, _)| Some(code.cfg.loop_end(*code.replayed.first()?)));
    let limit = if has_budget { "--ad-memory allows" } else { "can be allocated" };
    let error = |what: &str, end: Option<Value>| {
        Diagnostic::new(format!("the tape of {what} needs more memory than {limit}")).trail(end)
    };
    match (unbounded(planned).next(), replayed, planned.iter().find_map(outermost_taped)) {
        (Some((end, obstacle)), ..) => {
            error("this loop", end).help(format!("it cannot be checkpointed, because {obstacle}"))
        }
        (None, Some(end), _) => error("one iteration of this loop, with the code around it,", end)
            .help("`ad_checkpoint` in a loop within it gives the checkpoints to that loop"),
        (None, None, Some(end)) => error("this loop", end).help("--ad-memory=SIZE trades time for memory"),
        (None, None, None) => error("this request", None),
    }
}
