//! Decides how the reverse sweep retraces a sweep, and how it gets each ordinary value that it reads.
//!
//! The plan is plain data. Planning adds counters, selectors and snapshots to the sweep, and removes nothing.

mod cut;
mod eager;
mod polynomial;
mod recipes;
mod replay;
mod route;
mod snapshots;
mod undo;

pub use recipes::Recipe;
pub use route::{Back, LoopPlan};

use super::Checkpoints;
use super::linear::LinearCode;
use crate::analysis::Overwrites;
use crate::diagnostic::Diagnostic;
use crate::forward::{Linear, Sites};
use crate::ir::{Block, Evolution, LoopId, Map, Op, OrderedMap, Set, Value};
use recipes::Recipes;
use replay::ReplayPlan;

#[derive(Debug)]
pub struct Plan {
    /// Where the reverse sweep goes after each block that it visits.
    pub route: OrderedMap<Block, Back>,
    /// The taped loops, by header.
    pub loops: OrderedMap<Block, LoopPlan>,
    /// Why a loop is taped rather than eager.
    pub obstacles: OrderedMap<LoopId, eager::Obstacle>,
    pub replay: ReplayPlan,
    /// The instructions that copy arrays to the tape, which a run without a tape leaves out.
    pub tape_only: Set<Value>,
    pub logs: Vec<undo::UndoLog>,
    pub recipes: OrderedMap<Value, Recipe>,
    /// The values that the reverse sweep obtains on reaching a block. Stored ones are recorded at that block's end.
    pub obtained: Map<Block, Vec<Value>>,
}

/// The ordinary values that the transposes and the route read, and where.
fn needs(
    code: &LinearCode,
    route: &OrderedMap<Block, Back>,
    loops: &OrderedMap<Block, LoopPlan>,
) -> Vec<(Value, Block)> {
    let mut needs = Vec::new();
    for (&block, back) in route {
        // What else comes into a linear phi is a zero, which need not even exist on the other paths.
        for instruction in code.linear_in(block).filter(|at| at.op() != Op::Phi) {
            let first = usize::from(matches!(code.role(instruction), Some(Linear::Store)));
            needs.extend(instruction.operands().skip(first).filter(|&at| !code.is_linear(at)).map(|at| (at, block)));
        }
        match *back {
            Back::Join { selector, .. } => needs.push((selector, block)),
            Back::Loop { header } => needs.push((loops[&header].back_edges, block)),
            _ => {}
        }
    }
    needs
}

/// Where to obtain a value for these uses: as late in the reverse sweep as serves several, outside the loops that it
/// does not change in, and only where the forward sweep did compute it.
fn homes(code: &LinearCode, value: Value, uses: &[Block]) -> Vec<Block> {
    let (cfg, birthplace) = (&code.cfg, code.birthplace(value));
    let mut homes: Vec<Block> = Vec::new();
    for &site in uses {
        let left = cfg.loops_around(site).take_while(|&id| !cfg.contains(id, birthplace)).last();
        let mut home = left.map_or(site, |id| code.exit_of(id));
        while let Some(index) =
            homes.iter().position(|&other| cfg.dominates(birthplace, code.common_post_dominator(other, home)))
        {
            home = code.common_post_dominator(homes.swap_remove(index), home);
        }
        homes.push(home);
    }
    homes
}

/// The schedules of a sweep's loops.
pub struct Schedules {
    obstacles: OrderedMap<LoopId, eager::Obstacle>,
    replay: ReplayPlan,
    may_undo: bool,
}

/// Decides which loops are eager or replayed. The root is the first of `codes`. Returns each sweep's schedules, and the
/// frees that a replay has taken over.
pub fn schedule(
    codes: &mut [LinearCode],
    overwrites: &Overwrites,
    choice: crate::Plan,
    checkpoints: Checkpoints,
    sites: &Sites,
) -> Result<(Vec<Schedules>, Set<Value>), Diagnostic> {
    let is_clever = choice == crate::Plan::Auto;
    let calls = replay::Calls::new(codes);
    let annotated = if checkpoints == Checkpoints::Never { OrderedMap::default() } else { replay::annotated(&calls)? };
    let leading = calls.holders(&Vec::from_iter(annotated.keys().copied())).into_values().flatten().collect();
    let of = |code: &mut LinearCode| is_clever.then(|| eager::schedule(code, overwrites, &leading)).unwrap_or_default();
    let obstacles = Vec::from_iter(codes.iter_mut().map(of));
    let (chosen, mut plans) =
        replay::choose(&replay::Calls::new(codes), &annotated, checkpoints, is_clever.then_some(overwrites))?;
    let frees = replay::instrument(codes, &chosen, &annotated, &mut plans, sites);
    let with_plan = |(obstacles, replay)| Schedules { obstacles, replay, may_undo: false };
    let mut schedules = Vec::from_iter(obstacles.into_iter().zip(plans).map(with_plan));
    schedules[0].may_undo = is_clever && checkpoints != Checkpoints::Never && chosen.is_empty();
    Ok((schedules, frees))
}

impl Plan {
    pub fn new(
        code: &mut LinearCode,
        Schedules { obstacles, mut replay, may_undo }: Schedules,
        overwrites: &Overwrites,
        choice: crate::Plan,
        sites: &Sites,
    ) -> Plan {
        let (is_clever, evolution) = (choice == crate::Plan::Auto, Evolution::new(code.sweep.function));
        let mut tape_only = Set::default();
        let (route, loops) = route::find(code, &evolution);
        let mut choose = |code: &mut LinearCode, snapshots: &Map<Value, Recipe>| {
            replay.carry_phis(code, sites);
            let options = Recipes::new(code, overwrites, &loops, snapshots, choice);
            let mut needed = needs(code, &route, &loops);
            for &id in &code.replayed {
                needed.extend(replay.inputs(code, &loops, id).into_iter().map(|input| (input, code.exit_of(id))));
            }
            needed.retain(|&(value, _)| options.costs_anything(value));
            (cut::choose(code, &options, needed.iter().map(|&(value, _)| value)), needed)
        };

        // A first choice, as if every snapshot and log were at hand, shows which of them to take.
        let mut offered =
            if is_clever { snapshots::candidates(code, overwrites, &evolution, &loops) } else { Vec::new() };
        let mut logs = if may_undo { undo::candidates(code, overwrites, &route, &offered) } else { Vec::new() };
        let repeated = |logs: &[undo::UndoLog]| {
            Map::from_iter(logs.iter().flat_map(|log| &log.loads).map(|&load| (load, Recipe::Repeat)))
        };
        let nothing = code.sweep.function.module().i64(0);
        let imagined = offered
            .iter()
            .flat_map(|snapshot| snapshot.loads())
            .map(|load| (load, Recipe::Snapshot { copy: nothing, origin: nothing }));
        let (mut recipes, mut needed) = choose(code, &imagined.chain(repeated(&logs)).collect());
        if !offered.is_empty() || !logs.is_empty() {
            logs.retain(|log| log.loads.iter().any(|load| matches!(recipes.get(load), Some(Recipe::Repeat))));
            offered.retain(|copy| copy.loads().any(|load| matches!(recipes.get(&load), Some(Recipe::Snapshot { .. }))));
            let mut taken = repeated(&logs);
            for snapshot in offered {
                if let Some((recipe, calls)) = snapshot.take(code, &evolution, sites) {
                    taken.extend(snapshot.loads().map(|load| (load, recipe)));
                    tape_only.extend(calls);
                }
            }
            logs.iter().for_each(|log| log.keep(code));
            (recipes, needed) = choose(code, &taken);
        }

        let mut uses: Map<Value, Vec<Block>> = Map::default();
        needed.into_iter().for_each(|(value, block)| uses.entry(value).or_default().push(block));
        let mut obtained: Map<Block, Vec<Value>> = Map::default();
        for (&value, recipe) in recipes.iter().rev().filter(|(_, recipe)| !matches!(recipe, Recipe::Keep)) {
            for home in homes(code, value, &uses.remove(&value).unwrap_or_default()) {
                obtained.entry(home).or_default().push(value);
                recipe
                    .ingredients(value)
                    .into_iter()
                    .for_each(|ingredient| uses.entry(ingredient).or_default().push(home));
            }
        }
        Plan { route, loops, obstacles, replay, tape_only, logs, recipes, obtained }
    }

    /// The loads that the reverse sweep repeats.
    pub fn reloads(&self) -> impl Iterator<Item = Value> + '_ {
        self.recipes
            .iter()
            .filter(|(value, recipe)| value.op() == Op::Load && matches!(recipe, Recipe::Repeat))
            .map(|(&value, _)| value)
    }

    pub fn stored_at(&self, block: Block) -> impl Iterator<Item = Value> + '_ {
        self.obtained
            .get(&block)
            .into_iter()
            .flatten()
            .copied()
            .filter(|value| matches!(self.recipes[value], Recipe::Store))
    }
}
