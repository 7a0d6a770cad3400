//! Decides how the reverse sweep retraces a sweep, and how it gets each ordinary value that it reads.
//!
//! The plan is plain data, and planning changes no IR. `equip` adds to a sweep what a decision here needs.

mod cut;
mod eager;
mod polynomial;
mod recipes;
pub mod replay;
mod snapshots;
pub mod tape;
mod undo;

pub use recipes::Recipe;
pub use snapshots::{Member, Snapshot};
pub use undo::UndoLog;

use super::Checkpoints;
use super::linear::LinearCode;
use super::route::{Back, LoopPlan};
use crate::analysis::Overwrites;
use crate::diagnostic::Diagnostic;
use crate::forward::{Linear, TapeSites};
use crate::ir::{Block, Evolution, LoopId, Map, Op, OrderedMap, Set, Value};
use crate::options::Planning;
use recipes::Recipes;
use replay::ReplayPlan;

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
    pub tape: tape::Layout,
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

/// The schedules of a request's loops. The eager ones are marked in each sweep.
pub struct Schedules {
    pub replayed: Vec<replay::SweepLoop>,
    pub annotated: replay::Annotated,
    /// For each sweep.
    pub obstacles: Vec<OrderedMap<LoopId, eager::Obstacle>>,
    pub replays: Vec<ReplayPlan>,
}

/// Decides which loops are eager or replayed. The root is the first of `codes`.
pub fn schedule(
    codes: &mut [LinearCode],
    overwrites: &Overwrites,
    choice: Planning,
    checkpoints: Checkpoints,
) -> Result<Schedules, Diagnostic> {
    let (is_clever, calls) = (choice == Planning::Auto, replay::Calls::new(codes));
    let annotated = if checkpoints == Checkpoints::Never { OrderedMap::default() } else { replay::annotated(&calls)? };
    let readers = eager::readers(codes, overwrites);
    let leading = calls.holders(&Vec::from_iter(annotated.keys().copied())).into_values().flatten().collect();
    let of = |code: &mut LinearCode| {
        if is_clever { eager::schedule(code, overwrites, &readers, &leading) } else { Default::default() }
    };
    let obstacles = Vec::from_iter(codes.iter_mut().map(of));
    let (replayed, replays) =
        replay::choose(&replay::Calls::new(codes), &annotated, checkpoints, is_clever.then_some(overwrites))?;
    Ok(Schedules { replayed, annotated, obstacles, replays })
}

/// The ordinary values that are needed, and where.
type Needed = Vec<(Value, Block)>;

/// Before `finish`, a plan has its route and its schedules, and no recipes.
impl Plan {
    pub fn start(
        (route, loops): (OrderedMap<Block, Back>, OrderedMap<Block, LoopPlan>),
        obstacles: OrderedMap<LoopId, eager::Obstacle>,
        replay: ReplayPlan,
    ) -> Plan {
        let (tape_only, logs, recipes, obtained, tape) = Default::default();
        Plan { route, loops, obstacles, replay, tape_only, logs, recipes, obtained, tape }
    }

    /// `copied` has the recipes of the loads that a snapshot or a log serves.
    fn choose(
        &self,
        code: &LinearCode,
        overwrites: &Overwrites,
        copied: &Map<Value, Recipe>,
        choice: Planning,
    ) -> (OrderedMap<Value, Recipe>, Needed) {
        let options = Recipes::new(code, overwrites, &self.loops, copied, choice);
        let mut needed = needs(code, &self.route, &self.loops);
        for &id in &code.replayed {
            needed.extend(self.replay.inputs(code, &self.loops, id).into_iter().map(|input| (input, code.exit_of(id))));
        }
        needed.retain(|&(value, _)| options.costs_anything(value));
        (cut::choose(code, &options, needed.iter().map(|&(value, _)| value)), needed)
    }

    /// The snapshots and logs to take. A first choice, as if all were at hand, shows which are used.
    pub fn wanted_copies(
        &self,
        code: &LinearCode,
        overwrites: &Overwrites,
        evolution: &Evolution,
        may_undo: bool,
        may_redo: bool,
    ) -> (Vec<Snapshot>, Vec<UndoLog>) {
        let mut snapshots = snapshots::candidates(code, overwrites, evolution, &self.loops);
        let mut logs =
            if may_undo { undo::candidates(code, overwrites, &self.route, &snapshots, may_redo) } else { Vec::new() };
        if !snapshots.is_empty() || !logs.is_empty() {
            let nothing = code.sweep.function.module().i64(0);
            let copied = |load| (load, Recipe::Snapshot { copy: nothing, origin: nothing });
            let imagined = snapshots.iter().flat_map(Snapshot::loads).map(copied);
            let imagined = imagined.chain(logs.iter().flat_map(UndoLog::recipes)).collect();
            let (recipes, _) = self.choose(code, overwrites, &imagined, Planning::Auto);
            logs.retain(|log| log.loads.iter().any(|load| matches!(recipes.get(load), Some(Recipe::Repeat))));
            snapshots
                .retain(|copy| copy.loads().any(|load| matches!(recipes.get(&load), Some(Recipe::Snapshot { .. }))));
        }
        (snapshots, logs)
    }

    pub fn finish(
        &mut self,
        code: &LinearCode,
        overwrites: &Overwrites,
        copied: &Map<Value, Recipe>,
        choice: Planning,
        sites: &TapeSites,
    ) {
        let (recipes, needed) = self.choose(code, overwrites, copied, choice);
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
        (self.recipes, self.obtained) = (recipes, obtained);
        self.tape = tape::Layout::new(code, self, sites);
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
