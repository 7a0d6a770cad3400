//! Decides how the reverse sweep retraces a sweep, and how it gets each ordinary value that it reads.
//!
//! The plan is plain data. Planning adds counters, selectors and snapshots to the sweep, and removes nothing.

mod cut;
mod recipes;
mod route;
mod snapshots;

pub use recipes::Recipe;
pub use route::{Back, LoopPlan, Schedule};

use super::linear::LinearCode;
use crate::analysis::Overwrites;
use crate::forward::Sites;
use crate::ir::{Block, Map, Op, OrderedMap, Value};
use recipes::Recipes;

#[derive(Debug)]
pub struct Plan {
    /// Where the reverse sweep goes after each block that it visits.
    pub route: OrderedMap<Block, Back>,
    /// By header.
    pub loops: OrderedMap<Block, LoopPlan>,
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
        for instruction in code.linear_in(block) {
            let first = usize::from(instruction.op() == Op::Store);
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

impl Plan {
    pub fn new(code: &mut LinearCode, overwrites: &Overwrites, choice: crate::Plan, sites: &Sites) -> Plan {
        let (route, loops) = route::find(code);
        let mut options = Recipes::new(code, overwrites, &loops, choice);
        let mut needed = needs(code, &route, &loops);
        needed.retain(|&(value, _)| options.costs_anything(value));
        if choice == crate::Plan::Auto {
            snapshots::take(code, overwrites, &mut options, &needed, sites);
        }
        let recipes = cut::choose(code, &options, needed.iter().map(|&(value, _)| value));

        let mut uses: Map<Value, Vec<Block>> = Map::default();
        needed.into_iter().for_each(|(value, block)| uses.entry(value).or_default().push(block));
        let mut obtained: Map<Block, Vec<Value>> = Map::default();
        for (&value, recipe) in recipes.iter().rev() {
            for home in homes(code, value, &uses.remove(&value).unwrap_or_default()) {
                obtained.entry(home).or_default().push(value);
                recipe
                    .ingredients(value)
                    .into_iter()
                    .for_each(|ingredient| uses.entry(ingredient).or_default().push(home));
            }
        }
        Plan { route, loops, recipes, obtained }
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
