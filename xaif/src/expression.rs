//! Expression graphs. A vertex may have several users, so they are kept as lists and never unfolded.

use crate::{Element, Fault};
use std::collections::HashMap;

pub struct Expression<'a> {
    /// Each vertex with the positions of its operands, which come before it. The root is the last.
    pub vertices: Vec<(&'a Element, Vec<usize>)>,
}

impl<'a> Expression<'a> {
    /// Reads the vertices and edges in an element such as `AssignmentRHS`.
    pub fn read(parent: &'a Element) -> Result<Expression<'a>, Fault> {
        let vertices: Vec<&Element> = parent.children.iter().filter(|child| child.name != "ExpressionEdge").collect();
        let mut ids = HashMap::new();
        for (index, vertex) in vertices.iter().enumerate() {
            if ids.insert(vertex.vertex_id(), index).is_some() {
                return Err(vertex.fault(format!("another vertex has the `vertex_id` \"{}\"", vertex.vertex_id())));
            }
        }
        let (mut operands, mut users) =
            (vec![Vec::<(i64, usize)>::new(); vertices.len()], vec![Vec::new(); vertices.len()]);
        for edge in parent.all("ExpressionEdge") {
            let end = |key| {
                ids.get(edge.require(key)?)
                    .copied()
                    .ok_or_else(|| edge.fault(format!("its `{key}` is no vertex of this expression")))
            };
            let (source, target) = (end("source")?, end("target")?);
            operands[target].push((edge.number("position")?, source));
            users[source].push(target);
        }
        if users.iter().filter(|users| users.is_empty()).count() != 1 {
            return Err(parent.fault("an expression needs exactly one vertex that no edge leaves"));
        }

        let mut missing: Vec<usize> = operands.iter().map(Vec::len).collect();
        let mut ready: Vec<usize> = (0..vertices.len()).rev().filter(|&index| missing[index] == 0).collect();
        let (mut positions, mut sorted) = (vec![0; vertices.len()], Vec::new());
        while let Some(index) = ready.pop() {
            operands[index].sort_unstable();
            if !operands[index].iter().map(|operand| operand.0).eq(1..=operands[index].len() as i64) {
                return Err(vertices[index].fault("the positions of its edges must count from 1"));
            }
            positions[index] = sorted.len();
            sorted.push((vertices[index], operands[index].iter().map(|&(_, source)| positions[source]).collect()));
            for &user in &users[index] {
                missing[user] -= 1;
                ready.extend((missing[user] == 0).then_some(user));
            }
        }
        if sorted.len() < vertices.len() {
            Err(parent.fault("its edges form a cycle"))
        } else {
            Ok(Expression { vertices: sorted })
        }
    }
}

#[derive(Default)]
pub struct ExpressionWriter {
    vertices: Vec<Element>,
    edges: Vec<Element>,
}

impl ExpressionWriter {
    /// Returns the identifier of the vertex.
    pub fn add(&mut self, vertex: Element, operands: &[usize]) -> usize {
        let id = self.vertices.len() + 1;
        self.vertices.push(vertex.with("vertex_id", id));
        for (source, position) in operands.iter().zip(1..) {
            let edge = Element::new("ExpressionEdge").with("edge_id", self.edges.len() + 1);
            self.edges.push(edge.with("source", source).with("target", id).with("position", position));
        }
        id
    }

    pub fn finish(self, name: &str) -> Element {
        Element::new(name).holding(self.vertices).holding(self.edges)
    }

    /// An expression of one operation on leaves, or of one leaf.
    pub fn elementary(name: &str, root: Element, leaves: impl IntoIterator<Item = Element>) -> Element {
        let mut writer = ExpressionWriter::default();
        let operands: Vec<usize> = leaves.into_iter().map(|leaf| writer.add(leaf, &[])).collect();
        writer.add(root, &operands);
        writer.finish(name)
    }
}

/// A `VariableReference` to the whole of a symbol.
pub fn reference(symbol: &str, scope: impl ToString) -> Element {
    let inner = Element::new("SymbolReference").with("vertex_id", 1).with("symbol_id", symbol).with("scope_id", scope);
    Element::new("VariableReference").holding([inner])
}

/// The scope and the name of the symbol that an element's attributes name.
pub fn symbol_of(element: &Element) -> Result<(&str, &str), Fault> {
    Ok((element.require("scope_id")?, element.require("symbol_id")?))
}
