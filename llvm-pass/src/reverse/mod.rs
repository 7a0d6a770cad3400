//! Reverse mode: the transpose of linearised code. `plan` decides, `equip` adds what that needs, and `emit` obeys.

mod emit;
mod equip;
mod linear;
mod outputs;
mod plan;
mod report;
mod route;
mod sums;
mod tidy;

pub use outputs::find_last_stores;

use crate::analysis::{ObjectId, Overwrites};
use crate::diagnostic::{Diagnostic, Remark};
use crate::forward::{Linear, Linearised, Sweep, TapeSites};
use crate::ir::{Builder, Evolution, Function, Map, Passes, Set, Value};
use crate::options::{Options, Planning};
use crate::runtime::Operation;
use linear::LinearCode;
use plan::Schedules;

/// The sweeps that have nothing to reverse, even in their callees.
fn passive_sweeps(sweeps: &[Sweep]) -> Set<Function> {
    let mut passive: Set<Function> = sweeps.iter().map(|sweep| sweep.function).collect();
    let mut known = usize::MAX;
    while passive.len() < known {
        known = passive.len();
        for sweep in sweeps.iter().rev() {
            let is_idle = |role: &Linear| matches!(role, Linear::Call(callee) if passive.contains(callee));
            if sweep.signature.output.is_some() || !sweep.linear.values().all(is_idle) {
                passive.remove(&sweep.function);
            }
        }
    }
    passive
}

/// Lets a block that the reverse sweep reads outlive its `free`.
fn defer_free(free: Value, context: Value) {
    let (builder, arguments) = (Builder::before(free), free.arguments());
    let is_size = |argument: &&Value| argument.ty() == builder.module.int(64);
    let size = |index: usize| arguments.get(index).filter(is_size).copied().unwrap_or(builder.module.i64(0));
    free.replace(Operation::Defer.build(&builder, &[context, free.called_value(), arguments[0], size(1), size(2)]));
}

fn reloaded_objects<'a>(plan: &'a plan::Plan, overwrites: &'a Overwrites) -> impl Iterator<Item = ObjectId> + 'a {
    let reloaded = plan.reloads().flat_map(|load| &overwrites.lifetimes[&load].objects);
    reloaded.chain(plan.logs.iter().flat_map(|log| &log.objects)).copied()
}

/// Which loops may be reversed from checkpoints.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checkpoints {
    Never,
    /// And any where that is faster.
    Annotated,
    /// Also the time loops, once memory runs short.
    IfShort,
    WithinBudget,
}

pub struct Transposed {
    /// Takes the root sweep's parameters, records and reverses. Returns the result, if there is one, and the adjoints
    /// of the root's inputs.
    pub function: Function,
    /// Empty unless a report is asked for.
    pub remarks: Vec<Remark>,
    pub warnings: Vec<Diagnostic>,
    pub tape_overflow: Diagnostic,
}

pub fn transpose(
    linearised: Linearised,
    options: &Options,
    checkpoints: Checkpoints,
    sites: &TapeSites,
    passes: &Passes,
) -> Result<Transposed, Diagnostic> {
    let choice = options.plan;
    let Linearised { mut sweeps, overwrites, .. } = linearised;
    let passive = passive_sweeps(&sweeps);
    for sweep in &mut sweeps {
        for (call, _) in
            sweep.linear.extract_if(.., |_, role| matches!(role, Linear::Call(callee) if passive.contains(callee)))
        {
            call.erase();
        }
    }
    let root = sweeps[0].function;
    let mut codes: Vec<LinearCode> =
        sweeps.iter().map(|sweep| LinearCode::new(sweep, sweep.function == root)).collect();
    if choice == Planning::Auto {
        let seeds = outputs::take_seeds(&mut codes[0]);
        sums::seed_terms(&mut codes[0], &overwrites, &seeds);
    }
    let is_reversed = |code: &LinearCode| code.is_root || !passive.contains(&code.sweep.function);
    codes.iter_mut().filter(|code| is_reversed(code)).for_each(tidy::tidy);
    let Schedules { replayed, annotated, obstacles, mut replays } =
        plan::schedule(&mut codes, &overwrites, choice, checkpoints)?;
    let pooled_frees = equip::for_replay(&mut codes, &replayed, &annotated, &mut replays, sites);
    let mut planned: Vec<(LinearCode, plan::Plan)> = Vec::new();
    for ((mut code, obstacles), replay) in
        codes.into_iter().zip(obstacles).zip(replays).filter(|it| is_reversed(&it.0.0))
    {
        if choice == Planning::Auto {
            tidy::find_additions(&mut code);
        }
        let evolution = Evolution::new(code.sweep.function);
        let mut plan = plan::Plan::start(route::find(&code, &evolution), obstacles, replay);
        plan.replay.carry_phis(&mut code, sites);
        let mostly_taped = replayed.is_empty() || plan.replay.opening == plan::replay::Opening::IfShort;
        let may_undo = code.is_root && checkpoints != Checkpoints::Never && mostly_taped;
        let may_redo = checkpoints != Checkpoints::WithinBudget;
        let wanted =
            (choice == Planning::Auto).then(|| plan.wanted_copies(&code, &overwrites, &evolution, may_undo, may_redo));
        let copied = equip::with_copies(
            &mut code,
            &mut plan,
            wanted.unwrap_or_default(),
            !replayed.is_empty(),
            &evolution,
            sites,
        );
        plan.finish(&code, &overwrites, &copied, choice, sites);
        planned.push((code, plan));
    }

    let mut reloaded = overwrites.read_by_rules.clone();
    reloaded.extend(outputs::postpones_any(root).then_some(ObjectId::UNMARKED));
    reloaded.extend(planned.iter().flat_map(|(_, plan)| reloaded_objects(plan, &overwrites)));
    for sweep in &sweeps {
        let is_read_later = |objects: &[ObjectId]| objects.iter().any(|object| reloaded.contains(object));
        for (free, _) in sweep.frees.iter().filter(|(_, objects)| is_read_later(objects)) {
            match pooled_frees.get(free) {
                Some(give) => give.set_operand(give.arguments().len() - 1, root.module().bool(true)),
                None => defer_free(*free, sweep.function.parameters()[sweep.signature.arity]),
            }
        }
    }

    let reversals: Map<Function, Function> =
        planned.iter().map(|(code, _)| (code.sweep.function, emit::declare(code))).collect();
    for (code, plan) in &planned {
        emit::define(code, plan, &reversals)
            .into_iter()
            .for_each(|function| passes.run(function, "mem2reg,instsimplify"));
    }
    outputs::postpone(reversals[&root]);
    let reported = planned.iter().filter(|_| options.report);
    Ok(Transposed {
        function: reversals[&root],
        remarks: reported.flat_map(|(code, plan)| report::describe(code, plan)).collect(),
        warnings: if checkpoints == Checkpoints::WithinBudget { report::warnings(&planned) } else { Vec::new() },
        tape_overflow: report::tape_overflow(&planned, checkpoints == Checkpoints::WithinBudget),
    })
}
