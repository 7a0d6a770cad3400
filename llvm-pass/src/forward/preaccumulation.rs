//! Preaccumulation: multiplies and adds the slopes within a block first, so that derivatives cross fewer edges.
//!
//! The tangents of a block's arithmetic form a graph whose edges carry slopes. Eliminating a vertex costs ordinary
//! arithmetic, once. It pays where each edge is crossed by several lanes, or where the reverse sweep then needs fewer
//! costly values from the tape. Vertices go in Markowitz order, and the best point of that order is kept.
//!
//! Only sums of derivatives are reordered. A guarded slope is never distributed over a sum that the sweep would have
//! formed first, since that sum may be 0 where the slope is infinite. A product of slopes is about the ratio of two
//! values in the block. Real programs have ratios beyond the range of `float`, so it is left out.

use super::signatures::Draft;
use crate::ir::{Block, Builder, Cfg, Map, Op, OrderedMap, OrderedSet, Real, Set, Tag, Value};
use crate::request::{Mode, Width};
use crate::rules::{Guard, Marker, Price, ScalarRule};
use adcc_elimination::{Arithmetic, Graph, Vertex};

/// These keep the work linear in the size of a block: the steps in one graph, and the products for one vertex.
const MOST_STEPS: usize = 300;
const MOST_PRODUCTS: usize = 32;

/// In floating-point operations: a product with its guard, and writing a value to the tape and reading it back.
const GUARDED_PRODUCT: usize = 3;
const TAPED_VALUE: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Factor {
    Number(f64),
    /// An index into `Formulas::list`.
    Formula(usize),
}

#[derive(Clone, Copy)]
struct Label {
    factor: Factor,
    /// Whether a product with it must be 0 if either factor is.
    is_guarded: bool,
    /// Whether such a product needs its guard to raise no exception.
    is_wild: bool,
    /// Whether it comes from a call or a division, which the reverse sweep would rather store than repeat.
    is_costly: bool,
}

impl Label {
    fn number(number: f64) -> Label {
        Label { factor: Factor::Number(number), is_guarded: false, is_wild: false, is_costly: false }
    }

    fn guarded_product(self, builder: &Builder, factors: [Value; 2]) -> Value {
        let product = Marker::Scale(Guard::Either).build(builder, &factors);
        (!self.is_wild).then(|| product.set_tag(Tag::Tame, 1));
        product
    }

    /// The operations that a product with it takes.
    fn cost(self) -> usize {
        match self.factor {
            Factor::Number(number) => usize::from(number.abs() != 1.0),
            Factor::Formula(_) => {
                if self.is_guarded {
                    GUARDED_PRODUCT
                } else {
                    1
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Formula {
    Slope(Value),
    Product(Label, Label),
    Sum(Label, Label),
}

/// The labels so far, which only become instructions if they are used.
#[derive(Clone, Default)]
struct Formulas {
    list: Vec<Formula>,
    cost: usize,
}

impl Formulas {
    fn combine(&mut self, formula: Formula, [one, other]: [&Label; 2], cost: usize) -> Label {
        self.list.push(formula);
        self.cost += cost;
        let factor = Factor::Formula(self.list.len() - 1);
        Label {
            factor,
            is_guarded: one.is_guarded || other.is_guarded,
            is_wild: one.is_wild || other.is_wild,
            is_costly: one.is_costly || other.is_costly,
        }
    }
}

/// Whether arithmetic on two constants can be done now, in any format.
fn is_exact(result: f64) -> bool {
    f64::from(result as f32) == result && result.is_finite()
}

impl Arithmetic for Formulas {
    type Label = Label;

    fn multiply(&mut self, first: &Label, second: &Label) -> Label {
        match (first.factor, second.factor) {
            (Factor::Number(1.0), _) => *second,
            (_, Factor::Number(1.0)) => *first,
            (Factor::Number(one), Factor::Number(other)) if is_exact(one * other) => Label::number(one * other),
            (Factor::Number(_), _) => self.combine(Formula::Product(*second, *first), [first, second], first.cost()),
            (_, Factor::Number(_)) => self.combine(Formula::Product(*first, *second), [first, second], second.cost()),
            _ => self.combine(Formula::Product(*first, *second), [first, second], first.cost().max(second.cost())),
        }
    }

    fn add(&mut self, one: &Label, other: &Label) -> Label {
        match (one.factor, other.factor) {
            (Factor::Number(one), Factor::Number(other)) if is_exact(one + other) => Label::number(one + other),
            _ => self.combine(Formula::Sum(*one, *other), [one, other], 1),
        }
    }
}

/// The tangents that a step adds, each with its slope if it has one.
fn terms(step: Value) -> Vec<(Value, Option<Value>)> {
    match step.op() {
        Op::FAdd => vec![(step.operand(0), None), (step.operand(1), None)],
        Op::FNeg => vec![(step.operand(0), Some(step.ty().number(-1.0)))],
        _ => vec![(step.operand(0), Some(step.operand(1)))],
    }
}

/// Adds the calls and divisions of its block that a slope is a cheap function of. Says whether there are any.
fn costly_sources(slope: Value, block: Block, found: &mut Set<Value>, known: &mut Map<Value, bool>) -> bool {
    if let Some(&is_costly) = known.get(&slope) {
        return is_costly;
    }
    let is_here = slope.is_instruction() && slope.block() == block;
    let is_costly = match is_here.then(|| ScalarRule::of(slope)).flatten().map(ScalarRule::price) {
        Some(Price::Addition) => {
            slope.operands().fold(false, |any, operand| costly_sources(operand, block, found, known) | any)
        }
        Some(_) => found.insert(slope),
        None => false,
    };
    *known.entry(slope).or_insert(is_costly)
}

/// Steps that are connected, in their order.
struct Component {
    graph: Graph<Label>,
    formulas: Formulas,
    /// The tangent at each vertex. The steps come last.
    tangents: OrderedSet<Value>,
    first_step: Vertex,
    /// The costly values that the slopes come from.
    sources: usize,
}

impl Component {
    fn new(steps: &[Value]) -> Component {
        let own: Set<Value> = steps.iter().copied().collect();
        let inputs =
            steps.iter().flat_map(|&step| terms(step)).map(|term| term.0).filter(|tangent| !own.contains(tangent));
        let mut tangents: OrderedSet<Value> = inputs.collect();
        let (first_step, mut graph, mut formulas) = (tangents.len(), Graph::default(), Formulas::default());
        tangents.extend(steps);
        tangents.iter().for_each(|_| _ = graph.add_vertex());
        let (mut sources, mut known) = (Set::default(), Map::default());
        for (&step, vertex) in steps.iter().zip(first_step..) {
            for (tangent, slope) in terms(step) {
                let label = match slope.map_or(Some(1.0), |slope| {
                    slope.as_number().filter(|&number| step.ty().number(number) == slope && number.is_finite())
                }) {
                    Some(number) => Label::number(number),
                    None => {
                        let slope = slope.expect("only a slope can vary");
                        formulas.list.push(Formula::Slope(slope));
                        let is_guarded = Marker::called_by(step) == Some(Marker::Scale(Guard::Either));
                        let is_costly = costly_sources(slope, step.block(), &mut sources, &mut known);
                        let is_wild = is_guarded && step.tag(Tag::Tame).is_none();
                        Label { factor: Factor::Formula(formulas.list.len() - 1), is_guarded, is_wild, is_costly }
                    }
                };
                graph.add_edge(tangents.get_index_of(&tangent).expect("it has a vertex"), vertex, label, &mut formulas);
            }
        }
        Component { graph, formulas, tangents, first_step, sources: sources.len() }
    }

    fn steps(&self) -> std::ops::Range<Vertex> {
        self.first_step..self.tangents.len()
    }
}

struct Preaccumulator<'a> {
    draft: &'a mut Draft,
    mode: Mode,
    lanes: usize,
    /// The steps whose tangents the draft holds outside the IR.
    held: Set<Value>,
}

impl Preaccumulator<'_> {
    /// The operations for one lane, and the costly values that the reverse sweep would store.
    fn measure(component: &Component, graph: &Graph<Label>) -> (usize, usize) {
        let edges = || component.steps().flat_map(|vertex| graph.sources(vertex).enumerate());
        let operations = edges().map(|(index, (_, label))| label.cost() + usize::from(index > 0)).sum();
        let costly = |(_, (_, label)): (usize, (Vertex, &Label))| match label.factor {
            Factor::Formula(index) if label.is_costly => Some(index),
            _ => None,
        };
        (operations, edges().filter_map(costly).collect::<Set<usize>>().len().min(component.sources))
    }

    /// The vertices to eliminate, in order.
    fn choose(&self, component: &Component, is_taped: bool) -> Vec<Vertex> {
        let is_inner = |vertex: &Vertex| {
            let step = component.tangents[*vertex];
            let is_own =
                |user: &Value| component.tangents.get_index_of(user).is_some_and(|user| user >= component.first_step);
            let stays = self.held.contains(&step) || self.draft.halfway.contains(&step);
            step.is_used() && !stays && step.users().iter().all(is_own)
        };
        let is_allowed = |graph: &Graph<Label>, vertex: Vertex| {
            let keeps_zeros = match self.mode {
                Mode::Forward => {
                    graph.sources(vertex).len() < 2 || !graph.targets(vertex).any(|(_, label)| label.is_guarded)
                }
                Mode::Reverse => {
                    graph.targets(vertex).len() < 2 || !graph.sources(vertex).any(|(_, label)| label.is_guarded)
                }
            };
            keeps_zeros && graph.markowitz_degree(vertex) <= MOST_PRODUCTS
        };
        // Two lanes share an instruction on any processor.
        let (instructions, before) = (self.lanes.div_ceil(2), Self::measure(component, &component.graph));
        let cost = |graph: &Graph<Label>, formulas: &Formulas| {
            let (operations, stored) = Self::measure(component, graph);
            let saves_tape = is_taped && stored < before.1;
            let total = instructions * operations + formulas.cost + if is_taped { TAPED_VALUE * stored } else { 0 };
            if instructions > 1 || saves_tape { total } else { usize::MAX }
        };
        let (mut graph, mut formulas) = (component.graph.clone(), component.formulas.clone());
        let mut costs =
            vec![instructions * before.0 + formulas.cost + if is_taped { TAPED_VALUE * before.1 } else { 0 }];
        let mut order =
            graph.eliminate_all(component.steps().filter(is_inner), is_allowed, &mut formulas, |graph, formulas| {
                costs.push(cost(graph, formulas))
            });
        order.truncate((0..costs.len()).min_by_key(|&count| costs[count]).unwrap_or(0));
        order
    }

    fn build(
        &mut self,
        builder: &Builder,
        label: Label,
        like: Value,
        formulas: &Formulas,
        built: &mut Map<usize, Value>,
    ) -> Value {
        let index = match label.factor {
            Factor::Number(number) => return like.ty().number(number),
            Factor::Formula(index) if built.contains_key(&index) => return built[&index],
            Factor::Formula(index) => index,
        };
        let mut operands = |both: [Label; 2]| both.map(|label| self.build(builder, label, like, formulas, built));
        let value = match formulas.list[index] {
            Formula::Slope(slope) => return slope,
            Formula::Sum(one, other) => {
                let [one, other] = operands([one, other]);
                builder.binary(Op::FAdd, one, other)
            }
            Formula::Product(one, other) => {
                let factors = operands([one, other]);
                match label.is_guarded
                    && factors[1].as_number().is_none_or(|number| number == 0.0 || !number.is_finite())
                {
                    true => label.guarded_product(builder, factors),
                    false => builder.binary(Op::FMul, factors[0], factors[1]),
                }
            }
        };
        self.draft.slopes.extend(value.is_instruction().then_some(value));
        *built.entry(index).or_insert(value)
    }

    fn rewrite(&mut self, mut component: Component, order: &[Vertex]) {
        order.iter().for_each(|&vertex| component.graph.eliminate(vertex, &mut component.formulas));
        let (mut tangents, mut built): (Vec<Value>, _) = (component.tangents.iter().copied().collect(), Map::default());
        for vertex in component.steps().filter(|vertex| !order.contains(vertex)) {
            let (step, mut sum) = (tangents[vertex], None);
            let builder = Builder::before(step);
            for (source, &label) in component.graph.sources(vertex) {
                let slope = self.build(&builder, label, step, &component.formulas, &mut built);
                let term = match slope.as_number().filter(|number| number.is_finite()) {
                    Some(1.0) => tangents[source],
                    Some(-1.0) => builder.negate(tangents[source]),
                    Some(number) if number != 0.0 => builder.loose(Op::FMul, tangents[source], slope),
                    _ if label.is_guarded || slope.is_constant() => {
                        label.guarded_product(&builder, [tangents[source], slope])
                    }
                    _ if self.mode == Mode::Reverse => {
                        Marker::Scale(Guard::Derivative).build(&builder, &[tangents[source], slope])
                    }
                    _ => builder.loose(Op::FMul, tangents[source], slope),
                };
                sum = Some(sum.map_or(term, |sum| builder.loose(Op::FAdd, sum, term)));
            }
            tangents[vertex] = sum.expect("a step has a term").label_after("", step);
            step.replace_uses(tangents[vertex]);
            if self.draft.halfway.remove(&step) {
                self.draft.halfway.insert(tangents[vertex]);
            }
            if self.held.remove(&step) {
                self.held.insert(tangents[vertex]);
                self.draft.held_twins().filter(|twin| **twin == step).for_each(|twin| *twin = tangents[vertex]);
            }
        }
        component.steps().rev().for_each(|vertex| component.tangents[vertex].erase());
    }
}

/// Splits the steps of a block into those that are connected.
fn components(steps: &[Value]) -> Vec<Vec<Value>> {
    let mut groups: OrderedMap<Value, Vec<usize>> = OrderedMap::default();
    let mut leaders: Map<Value, Value> = Map::default();
    for (position, &step) in steps.iter().enumerate() {
        let mut members = vec![position];
        for leader in terms(step).into_iter().filter_map(|(tangent, _)| leaders.get(&tangent)) {
            members.extend(groups.swap_remove(leader).into_iter().flatten());
        }
        leaders.extend(members.iter().map(|&member| (steps[member], step)));
        groups.insert(step, members);
    }
    let in_order = |mut members: Vec<usize>| {
        members.sort_unstable();
        members.into_iter().map(|member| steps[member]).collect()
    };
    groups.into_values().map(in_order).collect()
}

pub(super) fn preaccumulate(draft: &mut Draft, cfg: &Cfg, mode: Mode, width: Width, is_root: bool) {
    let lanes = match width {
        Width::Lanes(count) => count as usize,
        Width::Scalar if mode == Mode::Reverse => 1,
        _ => return,
    };
    let (steps, held) = (std::mem::take(&mut draft.steps), draft.held_twins().map(|twin| *twin).collect());
    // New instructions may come to lie where erased steps did, so all are found first.
    let is_step = |at: &Value| steps.contains(at) && at.ty().real() >= Some(Real::Double);
    let of_block = |block: Block| (block, block.instructions().into_iter().filter(is_step).collect::<Vec<_>>());
    let blocks: Vec<(Block, Vec<Value>)> = cfg.live_blocks().map(of_block).collect();
    let mut preaccumulator = Preaccumulator { draft, mode, lanes, held };
    for (block, steps) in blocks {
        let is_taped = mode == Mode::Reverse && (!is_root || cfg.loop_of(block).is_some());
        for steps in steps.chunks(MOST_STEPS).filter(|_| is_taped || lanes > 2).flat_map(components) {
            let component = Component::new(&steps);
            let order = if lanes > 2 || component.sources > 1 {
                preaccumulator.choose(&component, is_taped)
            } else {
                Vec::new()
            };
            if !order.is_empty() {
                preaccumulator.rewrite(component, &order);
            }
        }
    }
}
