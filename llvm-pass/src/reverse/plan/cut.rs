//! Chooses between storing and recomputing by a minimum cut, weighted by cost and by how often a value is computed.
//!
//! Each value is an edge whose capacity is the cost of storing it. The source feeds it with the cost of recomputing
//! it, its ingredients feed it without limit, and a needed value feeds the sink.

use super::recipes::{Cost, Recipe, Recipes};
use crate::ir::{Op, OrderedMap, Set, Value};
use crate::reverse::linear::LinearCode;
use std::collections::VecDeque;

const UNLIMITED: Cost = Cost::MAX / 4;
const ASSUMED_TRIPS: Cost = 12;
const DEEPEST_WEIGHED: usize = 9;
const SOURCE: usize = 0;
const SINK: usize = 1;

/// Dinic's maximum flow. Edge `e ^ 1` is the reverse of edge `e`.
#[derive(Default)]
struct Network {
    edges_from: Vec<Vec<usize>>,
    heads: Vec<usize>,
    spare: Vec<Cost>,
}

impl Network {
    fn connect(&mut self, from: usize, to: usize, capacity: Cost) {
        for (tail, head, capacity) in [(from, to, capacity), (to, from, 0)] {
            self.edges_from[tail].push(self.heads.len());
            self.heads.push(head);
            self.spare.push(capacity);
        }
    }

    /// The length of the shortest path with spare capacity from the source to each node.
    fn distances(&self) -> Vec<Option<usize>> {
        let (mut distances, mut pending) = (vec![None; self.edges_from.len()], VecDeque::from([(SOURCE, 0)]));
        while let Some((node, distance)) = pending.pop_front() {
            if distances[node].is_none() {
                distances[node] = Some(distance);
                let open = self.edges_from[node].iter().filter(|&&edge| self.spare[edge] > 0);
                pending.extend(open.map(|&edge| (self.heads[edge], distance + 1)));
            }
        }
        distances
    }

    fn push(&mut self, node: usize, limit: Cost, distances: &[Option<usize>], next_edge: &mut [usize]) -> Cost {
        let mut pushed = if node == SINK { limit } else { 0 };
        while let Some(&edge) = self.edges_from[node].get(next_edge[node]).filter(|_| pushed < limit) {
            let (head, wanted) = (self.heads[edge], self.spare[edge].min(limit - pushed));
            let leads_on = wanted > 0 && distances[head] == distances[node].map(|distance| distance + 1);
            let flow = if leads_on { self.push(head, wanted, distances, next_edge) } else { 0 };
            self.spare[edge] -= flow;
            self.spare[edge ^ 1] += flow;
            pushed += flow;
            next_edge[node] += usize::from(pushed < limit);
        }
        pushed
    }

    /// For each node, whether it lies on the source's side of a minimum cut.
    fn cut(mut self) -> Vec<bool> {
        loop {
            let distances = self.distances();
            if distances[SINK].is_none() {
                return distances.iter().map(Option::is_some).collect();
            }
            self.push(SOURCE, UNLIMITED, &distances, &mut vec![0; distances.len()]);
        }
    }
}

/// An address a constant away from another. If both were kept, that distance would be lost, and with it a stencil.
fn is_neighbour(value: Value) -> bool {
    value.op() == Op::Gep && value.operands().skip(1).all(Value::is_constant)
}

/// Every value that the needed ones could be recomputed from, each after its ingredients.
fn candidates(options: &Recipes, needed: &[Value]) -> OrderedMap<Value, Option<(Recipe, Cost)>> {
    let (mut found, mut entered) = (OrderedMap::default(), Set::default());
    let mut pending: Vec<(Value, bool)> = needed.iter().map(|&value| (value, false)).collect();
    while let Some((value, is_ready)) = pending.pop() {
        let recomputing = || options.recomputing(value).filter(|_| options.storing(value).1 > 0 || is_neighbour(value));
        if is_ready {
            found.insert(value, recomputing());
        } else if options.costs_anything(value) && entered.insert(value) {
            pending.push((value, true));
            pending.extend(
                recomputing().into_iter().flat_map(|(recipe, _)| recipe.ingredients(value)).map(|at| (at, false)),
            );
        }
    }
    found
}

/// The recipe of each value that the reverse sweep obtains, each after its ingredients.
pub fn choose(code: &LinearCode, options: &Recipes, needed: impl Iterator<Item = Value>) -> OrderedMap<Value, Recipe> {
    let needed: Vec<Value> = needed.collect();
    let values = candidates(options, &needed);
    let made = |index: usize| 2 + 2 * index;
    let used = |value: &Value| values.get_index_of(value).map(|index| made(index) + 1);
    let mut network = Network { edges_from: vec![Vec::new(); made(values.len())], ..Network::default() };
    for (index, (&value, recomputing)) in values.iter().enumerate() {
        let frequency = ASSUMED_TRIPS.pow(code.cfg.depth(code.birthplace(value)).min(DEEPEST_WEIGHED) as u32);
        network.connect(made(index), made(index) + 1, frequency * options.storing(value).1);
        network.connect(SOURCE, made(index), recomputing.map_or(UNLIMITED, |(_, cost)| frequency * cost));
        for ingredient in
            recomputing.iter().flat_map(|(recipe, _)| recipe.ingredients(value)).filter_map(|at| used(&at))
        {
            network.connect(ingredient, made(index), UNLIMITED);
        }
    }
    needed.iter().filter_map(used).for_each(|node| network.connect(node, SINK, UNLIMITED));
    let is_forward_only = network.cut();

    let (mut wanted, mut chosen) = (Set::from_iter(needed), OrderedMap::default());
    for (index, (&value, recomputing)) in values.iter().enumerate().rev() {
        if wanted.contains(&value) {
            let (recipe, _) =
                recomputing.filter(|_| !is_forward_only[made(index)]).unwrap_or_else(|| options.storing(value));
            wanted.extend(recipe.ingredients(value));
            chosen.insert(value, recipe);
        }
    }
    chosen.reverse();
    chosen
}
