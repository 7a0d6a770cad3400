//! Vertex elimination on a linearised computational graph.
//!
//! An edge carries the partial derivative of its target along its source. Eliminating a vertex joins each of its
//! predecessors to each of its successors by the product of the two labels, and keeps every sum over paths. The
//! Markowitz order always takes the vertex for which that makes the fewest products.

use std::collections::{BTreeMap, BTreeSet};

/// How labels combine.
pub trait Arithmetic {
    type Label: Clone;

    /// The label of a path: `first` is nearer to the inputs.
    fn multiply(&mut self, first: &Self::Label, second: &Self::Label) -> Self::Label;
    fn add(&mut self, one: &Self::Label, other: &Self::Label) -> Self::Label;
}

pub type Vertex = usize;

/// An acyclic graph.
#[derive(Clone)]
pub struct Graph<Label> {
    sources: Vec<BTreeMap<Vertex, Label>>,
    targets: Vec<BTreeSet<Vertex>>,
}

impl<Label> Default for Graph<Label> {
    fn default() -> Self {
        Graph { sources: Vec::new(), targets: Vec::new() }
    }
}

impl<Label: Clone> Graph<Label> {
    pub fn add_vertex(&mut self) -> Vertex {
        self.sources.push(BTreeMap::new());
        self.targets.push(BTreeSet::new());
        self.sources.len() - 1
    }

    /// Adds to the edge that is already there, if one is.
    pub fn add_edge(
        &mut self,
        from: Vertex,
        to: Vertex,
        label: Label,
        arithmetic: &mut impl Arithmetic<Label = Label>,
    ) {
        let sum = self.sources[to].get(&from).map(|old| arithmetic.add(old, &label));
        self.sources[to].insert(from, sum.unwrap_or(label));
        self.targets[from].insert(to);
    }

    /// The edges into a vertex, in the order in which their sources were added.
    pub fn sources(&self, vertex: Vertex) -> impl ExactSizeIterator<Item = (Vertex, &Label)> {
        self.sources[vertex].iter().map(|(&source, label)| (source, label))
    }

    pub fn targets(&self, vertex: Vertex) -> impl ExactSizeIterator<Item = (Vertex, &Label)> {
        self.targets[vertex].iter().map(move |&target| (target, &self.sources[target][&vertex]))
    }

    /// The products that eliminating a vertex takes.
    pub fn markowitz_degree(&self, vertex: Vertex) -> usize {
        self.sources[vertex].len() * self.targets[vertex].len()
    }

    pub fn eliminate(&mut self, vertex: Vertex, arithmetic: &mut impl Arithmetic<Label = Label>) {
        let sources = std::mem::take(&mut self.sources[vertex]);
        sources.keys().for_each(|&source| _ = self.targets[source].remove(&vertex));
        for target in std::mem::take(&mut self.targets[vertex]) {
            let second = self.sources[target].remove(&vertex).expect("both ends know an edge");
            for (&source, first) in &sources {
                let product = arithmetic.multiply(first, &second);
                self.add_edge(source, target, product, arithmetic);
            }
        }
    }

    /// Eliminates the given vertices in Markowitz order, the earliest first among equals. One that is not allowed waits
    /// until its edges change. `observe` sees the graph after each step. Returns the order.
    pub fn eliminate_all<A: Arithmetic<Label = Label>>(
        &mut self,
        vertices: impl IntoIterator<Item = Vertex>,
        is_allowed: impl Fn(&Self, Vertex) -> bool,
        arithmetic: &mut A,
        mut observe: impl FnMut(&Self, &A),
    ) -> Vec<Vertex> {
        let mut degrees: BTreeMap<Vertex, usize> =
            vertices.into_iter().map(|at| (at, self.markowitz_degree(at))).collect();
        let mut queue: BTreeSet<(usize, Vertex)> = degrees.iter().map(|(&at, &degree)| (degree, at)).collect();
        let mut order = Vec::new();
        while let Some((_, vertex)) = queue.pop_first() {
            if !is_allowed(self, vertex) {
                continue;
            }
            degrees.remove(&vertex);
            let neighbours: Vec<Vertex> = self.sources[vertex].keys().chain(&self.targets[vertex]).copied().collect();
            self.eliminate(vertex, arithmetic);
            for neighbour in neighbours {
                if let Some(degree) = degrees.get_mut(&neighbour) {
                    queue.remove(&(*degree, neighbour));
                    *degree = self.markowitz_degree(neighbour);
                    queue.insert((*degree, neighbour));
                }
            }
            order.push(vertex);
            observe(self, arithmetic);
        }
        order
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whole numbers, with a count of the products.
    struct Counting(usize);

    impl Arithmetic for Counting {
        type Label = i64;

        fn multiply(&mut self, first: &i64, second: &i64) -> i64 {
            self.0 += 1;
            first * second
        }

        fn add(&mut self, one: &i64, other: &i64) -> i64 {
            one + other
        }
    }

    /// Two inputs, a chain of three vertices, and three outputs. Forwards takes 10 products, and backwards 12.
    #[test]
    fn the_order_beats_both_sweeps_and_keeps_the_sums_over_paths() {
        let (mut graph, mut counting) = (Graph::default(), Counting(0));
        let [x, y, a, b, c, u, v, w] = [(); 8].map(|()| graph.add_vertex());
        for (from, to, label) in
            [(x, a, 2), (y, a, 3), (a, b, 5), (b, c, 7), (c, u, 1), (c, v, 2), (c, w, 3), (x, w, 4)]
        {
            graph.add_edge(from, to, label, &mut counting);
        }
        assert_eq!(graph.eliminate_all([a, b, c], |_, _| true, &mut counting, |_, _| {}), [b, a, c]);
        assert_eq!(counting.0, 9);
        assert_eq!(graph.sources(w).collect::<Vec<_>>(), [(x, &214), (y, &315)]);
        assert_eq!(graph.sources(u).collect::<Vec<_>>(), [(x, &70), (y, &105)]);
    }
}
