//! Forward mode with basic-block preaccumulation, as a transformation of XAIF.
//!
//! Assignments that follow each other form a *run*. Each is split into elementary steps, whose partial derivatives
//! label the edges of one graph. At the end of the run every vertex but its inputs and outputs is eliminated, and one
//! `DerivativePropagator` applies what is left. A call or a write to an array ends a run, since either may touch
//! what the run has read.

use crate::{Element, Expression, ExpressionWriter, Fault, reference, symbol_of};
use adcc_elimination::{Arithmetic, Graph, Vertex};
use std::collections::{BTreeMap, HashMap};

/// A vertex that would take more products than this stays, and gets a derivative of its own.
const MOST_PRODUCTS: usize = 64;

/// A scope and a name.
type Key = (String, String);

fn key_of(variable: &Element) -> Result<Key, Fault> {
    symbol_of(variable.only("SymbolReference")?).map(|(scope, name)| (scope.to_owned(), name.to_owned()))
}

fn renamed(name: &str, variable: &Element) -> Element {
    Element::new(name).holding(variable.children.iter().cloned())
}

fn number(value: f64) -> Element {
    Element::new("Constant").with("type", "real").with("value", value)
}

/// A variable or a constant, with the name of its type.
#[derive(Clone)]
struct Leaf {
    element: Element,
    ty: String,
}

#[derive(Clone)]
struct Partial {
    /// `None` is 1.
    factor: Option<Leaf>,
    /// Whether it can be infinite or NaN where the function is finite, so that a zero must win over it.
    is_singular: bool,
}

/// The statements of a block so far, and the temporaries that they add to a scope.
struct Output<'a> {
    scope: &'a str,
    prefix: &'a str,
    temporaries: Vec<Element>,
    statements: Vec<Element>,
}

impl Output<'_> {
    fn temporary(&mut self, ty: &str, is_active: bool) -> Leaf {
        let name = format!("{}{}", self.prefix, self.temporaries.len() + 1);
        let class = if ty.starts_with('f') {
            "real"
        } else if ty == "bool" {
            ty
        } else {
            "integer"
        };
        let symbol = Element::new("Symbol").with("symbol_id", &name).with("type", class).with("feType", ty);
        self.temporaries.push(symbol.with("active", is_active).with("temp", true));
        Leaf { element: reference(&name, self.scope), ty: ty.to_owned() }
    }

    fn compute(&mut self, ty: &str, root: Element, operands: &[&Leaf]) -> Leaf {
        let result = self.temporary(ty, false);
        let value =
            ExpressionWriter::elementary("AssignmentRHS", root, operands.iter().map(|leaf| leaf.element.clone()));
        let statement =
            Element::new("Assignment").with("statement_id", format!("{}{}", self.prefix, self.temporaries.len()));
        self.statements.push(statement.holding([renamed("AssignmentLHS", &result.element), value]));
        result
    }

    /// Applies an intrinsic in the widest type of its operands.
    fn apply(&mut self, name: &str, operands: &[&Leaf]) -> Leaf {
        let ty = operands.iter().map(|leaf| leaf.ty.as_str()).max().unwrap_or_default().to_owned();
        let intrinsic = Element::new("Intrinsic").with("name", format!("{name}{}", "_scal".repeat(operands.len())));
        // Unless the type is stated, a constant is rounded to that of the other operand.
        self.compute(&ty, intrinsic.with("annotation", &ty), operands)
    }

    /// The partial derivative of `y = name(x...)` along one operand, if the intrinsic is known.
    fn partial(&mut self, name: &str, x: &[&Leaf], y: &Leaf, along: usize) -> Option<Partial> {
        let constant = |value| Leaf { element: number(value), ty: y.ty.clone() };
        let (one, plain) = (constant(1.0), |factor| Some(Partial { factor, is_singular: false }));
        let factor = match (name.trim_end_matches("_scal"), x, along) {
            ("add", [_, _], _) | ("sub", [_, _], 0) | ("convert", [_], _) => return plain(None),
            ("sub", [_, _], _) | ("minus", [_], _) => return plain(Some(constant(-1.0))),
            ("mul", [_, _], _) => return plain(Some(x[1 - along].clone())),
            ("times", [_, _], _) => x[1 - along].clone(),
            ("div", [_, b], 0) => self.apply("div", &[&one, b]),
            ("div", [_, b], _) => {
                let quotient = self.apply("div", &[y, b]);
                self.apply("minus", &[&quotient])
            }
            ("pow", [a, b], 0) => {
                let lower = self.apply("sub", &[b, &one]);
                let power = self.apply("pow", &[a, &lower]);
                self.apply("times", &[b, &power])
            }
            ("pow", [a, _], _) => {
                let logarithm = self.apply("log", &[a]);
                self.apply("times", &[y, &logarithm])
            }
            ("sqrt", [_], _) => self.apply("div", &[&constant(0.5), y]),
            ("exp", [_], _) => y.clone(),
            ("log", [a], _) => self.apply("div", &[&one, a]),
            ("sin", [a], _) => self.apply("cos", &[a]),
            ("cos", [a], _) => {
                let sine = self.apply("sin", &[a]);
                self.apply("minus", &[&sine])
            }
            ("sinh", [a], _) => self.apply("cosh", &[a]),
            ("cosh", [a], _) => self.apply("sinh", &[a]),
            ("abs", [a], _) => self.apply("sign", &[a]),
            ("sign", [_], _) => constant(0.0),
            ("tan", [_], _) => self.one_plus_square(y, &one),
            ("tanh", [a], _) => {
                let cosh = self.apply("cosh", &[a]);
                let inverse = self.apply("div", &[&one, &cosh]);
                self.apply("mul", &[&inverse, &inverse])
            }
            ("atan", [a], _) => {
                let divisor = self.one_plus_square(a, &one);
                self.apply("div", &[&one, &divisor])
            }
            (name @ ("asin" | "acos"), [a], _) => {
                let square = self.one_minus_square(a, &one);
                let root = self.apply("sqrt", &[&square]);
                self.apply("div", &[&constant(if name == "asin" { 1.0 } else { -1.0 }), &root])
            }
            _ => return None,
        };
        Some(Partial { factor: Some(factor), is_singular: true })
    }

    fn one_plus_square(&mut self, x: &Leaf, one: &Leaf) -> Leaf {
        let square = self.apply("mul", &[x, x]);
        self.apply("add", &[one, &square])
    }

    fn one_minus_square(&mut self, x: &Leaf, one: &Leaf) -> Leaf {
        let [below, above] = ["sub", "add"].map(|name| self.apply(name, &[one, x]));
        self.apply("mul", &[&below, &above])
    }
}

impl Arithmetic for Output<'_> {
    type Label = Partial;

    fn multiply(&mut self, first: &Partial, second: &Partial) -> Partial {
        let is_singular = first.is_singular || second.is_singular;
        let factor = match (&first.factor, &second.factor) {
            (Some(one), Some(other)) => Some(self.apply(if is_singular { "times" } else { "mul" }, &[one, other])),
            (one, other) => one.clone().or(other.clone()),
        };
        Partial { factor, is_singular }
    }

    fn add(&mut self, one: &Partial, other: &Partial) -> Partial {
        let ty = one.factor.as_ref().or(other.factor.as_ref()).map_or("f32", |leaf| &leaf.ty);
        let unit = Leaf { element: number(1.0), ty: ty.to_owned() };
        let sum = self.apply("add", &[one, other].map(|term| term.factor.as_ref().unwrap_or(&unit)));
        Partial { factor: Some(sum), is_singular: one.is_singular || other.is_singular }
    }
}

/// A sum of derivatives may be 0 where a partial is infinite, so such a partial is not distributed over the sum.
fn may_eliminate(graph: &Graph<Partial>, vertex: Vertex) -> bool {
    let is_singular = |(_, partial): (Vertex, &Partial)| partial.is_singular;
    let splits_tangent = graph.sources(vertex).len() > 1 && graph.targets(vertex).any(is_singular);
    let splits_adjoint = graph.targets(vertex).len() > 1 && graph.sources(vertex).any(is_singular);
    !splits_tangent && !splits_adjoint && graph.markowitz_degree(vertex) <= MOST_PRODUCTS
}

#[derive(Default)]
struct Run {
    graph: Graph<Partial>,
    /// For each vertex its type, and for an input the variable that holds its derivative.
    vertices: Vec<(String, Option<Element>)>,
    /// The vertex that each scalar holds, or `None` for a constant.
    current: HashMap<Key, Option<Vertex>>,
    /// The scalars that were set, and how many reads saw a value that this run gave them.
    written: BTreeMap<Key, usize>,
}

impl Run {
    fn add_vertex(&mut self, ty: &str, input: Option<Element>) -> Vertex {
        self.vertices.push((ty.to_owned(), input));
        self.graph.add_vertex()
    }
}

struct Transformer<'a> {
    symbols: &'a HashMap<Key, Element>,
    /// How often each symbol is read anywhere in the function.
    reads: HashMap<Key, usize>,
    output: Output<'a>,
    run: Run,
}

fn type_of(element: &Element, attribute: &str, class: &str) -> String {
    let default = match element.get(class).unwrap_or("real") {
        "real" | "double" => "f64",
        "bool" => "bool",
        _ => "i64",
    };
    element.get(attribute).filter(|ty| !ty.is_empty()).unwrap_or(default).to_owned()
}

fn propagator(steps: impl IntoIterator<Item = Element>) -> Element {
    Element::new("DerivativePropagator").holding(steps)
}

impl Transformer<'_> {
    /// The type of what a reference names, and whether that is a real with a derivative.
    fn describe(&self, variable: &Element) -> Result<(String, bool), Fault> {
        let symbol =
            self.symbols.get(&key_of(variable)?).ok_or_else(|| variable.fault("its symbol is not declared"))?;
        if symbol.get("shape").is_some_and(|shape| shape != "scalar")
            && variable.all("ArrayElementReference").next().is_none()
        {
            return Ok(("ptr".to_owned(), false));
        }
        let ty = type_of(symbol, "feType", "type");
        let is_active = ty.starts_with('f') && symbol.flag("active", true)?;
        Ok((ty, is_active))
    }

    /// Copies an input's derivative, since the variable or its subscript may change before the run ends.
    fn input(&mut self, variable: &Element, ty: &str) -> Vertex {
        let copy = self.output.temporary(ty, true).element;
        let step = Element::new("SetDeriv").holding([renamed("Tgt", &copy), renamed("Src", variable)]);
        self.output.statements.push(propagator([step]));
        self.run.add_vertex(ty, Some(copy))
    }

    fn read(&mut self, variable: &Element) -> Result<(Leaf, Option<Vertex>), Fault> {
        let ((ty, is_active), key) = (self.describe(variable)?, key_of(variable)?);
        let vertex = match self.run.current.get(&key) {
            _ if !is_active => None,
            _ if variable.children.len() > 1 => Some(self.input(variable, &ty)),
            Some(&known) => {
                self.run.written.entry(key).and_modify(|reads| *reads += 1);
                known
            }
            None => {
                let vertex = Some(self.input(variable, &ty));
                *self.run.current.entry(key).or_insert(vertex)
            }
        };
        let is_address = ty == "ptr";
        Ok((
            if is_address {
                Leaf { element: variable.clone(), ty }
            } else {
                self.output.compute(&ty, variable.clone(), &[])
            },
            vertex,
        ))
    }

    fn operate(
        &mut self,
        operation: &Element,
        operands: &[&(Leaf, Option<Vertex>)],
    ) -> Result<(Leaf, Option<Vertex>), Fault> {
        let ty = if operation.name == "BooleanOperation" {
            "bool".to_owned()
        } else {
            type_of(operation, "annotation", "rType")
        };
        let leaves: Vec<&Leaf> = operands.iter().map(|operand| &operand.0).collect();
        let (result, mut vertex) = (self.output.compute(&ty, operation.clone(), &leaves), None);
        for (along, source) in operands.iter().enumerate().filter_map(|(along, operand)| Some((along, operand.1?))) {
            if ty.starts_with('f') {
                let name = operation.require("name")?;
                let partial = self.output.partial(name, &leaves, &result, along);
                let partial =
                    partial.ok_or_else(|| operation.fault(format!("the derivative of `{name}` is not known")))?;
                let target = *vertex.get_or_insert_with(|| self.run.add_vertex(&ty, None));
                self.run.graph.add_edge(source, target, partial, &mut self.output);
            }
        }
        Ok((result, vertex))
    }

    fn assign(&mut self, statement: Element) -> Result<(), Fault> {
        let place = statement.only("AssignmentLHS")?;
        if !self.describe(place)?.1 {
            self.output.statements.push(statement);
            return Ok(());
        }
        let mut steps: Vec<(Leaf, Option<Vertex>)> = Vec::new();
        for (vertex, operands) in Expression::read(statement.only("AssignmentRHS")?)?.vertices {
            steps.push(match vertex.name.as_str() {
                "Constant" => (Leaf { element: vertex.clone(), ty: type_of(vertex, "feType", "type") }, None),
                "VariableReference" => self.read(vertex)?,
                _ => self.operate(vertex, &operands.iter().map(|&at| &steps[at]).collect::<Vec<_>>())?,
            });
        }
        let (result, vertex) = steps.pop().expect("an expression has a root");
        let value = ExpressionWriter::elementary("AssignmentRHS", result.element, []);
        self.output.statements.push(Element { children: vec![place.clone(), value], ..statement.clone() });
        if place.children.len() > 1 {
            self.end_run(Some((place.clone(), vertex)));
        } else {
            self.run.current.insert(key_of(place)?, vertex);
            self.run.written.entry(key_of(place)?).or_default();
        }
        Ok(())
    }

    /// Eliminates, and propagates to the scalars that are read elsewhere and to one element of an array.
    fn end_run(&mut self, element: Option<(Element, Option<Vertex>)>) {
        let mut run = std::mem::take(&mut self.run);
        let is_live = |(key, own_reads): &(&Key, &usize)| self.reads.get(*key).is_some_and(|reads| reads > *own_reads);
        let scalars = run.written.iter().filter(is_live).map(|(key, _)| (reference(&key.1, &key.0), run.current[key]));
        let (mut outputs, inner) = (HashMap::new(), run.vertices.len());
        for (variable, vertex) in scalars.chain(element).collect::<Vec<_>>() {
            let output = run.graph.add_vertex();
            vertex.inspect(|&at| {
                run.graph.add_edge(at, output, Partial { factor: None, is_singular: false }, &mut self.output)
            });
            outputs.insert(output, variable);
        }
        let is_inner = |vertex: &Vertex| run.vertices[*vertex].1.is_none();
        run.graph.eliminate_all((0..inner).filter(is_inner), may_eliminate, &mut self.output, |_, _| {});

        let mut steps = Vec::new();
        for vertex in 0..inner + outputs.len() {
            let term = |(source, partial): (Vertex, &Partial)| {
                let factor = partial.factor.as_ref().map_or(number(1.0), |leaf| leaf.element.clone());
                let holder = run.vertices[source].1.as_ref().expect("a source was propagated to before");
                Element::new("AX").holding([ExpressionWriter::elementary("A", factor, []), renamed("X", holder)])
            };
            let terms: Vec<Element> = run.graph.sources(vertex).map(term).collect();
            match (outputs.get(&vertex), terms.is_empty()) {
                (Some(variable), true) => steps.push(renamed("ZeroDeriv", variable)),
                (Some(variable), false) => {
                    steps.push(Element::new("Sax").holding(terms).holding([renamed("Y", variable)]))
                }
                (None, true) => {}
                (None, false) => {
                    let holder = self.output.temporary(&run.vertices[vertex].0, true).element;
                    steps.push(Element::new("Sax").holding(terms).holding([renamed("Y", &holder)]));
                    run.vertices[vertex].1 = Some(holder);
                }
            }
        }
        self.output.statements.extend((!steps.is_empty()).then(|| propagator(steps)));
    }

    fn block(&mut self, block: &mut Element) -> Result<(), Fault> {
        for statement in std::mem::take(&mut block.children) {
            match statement.name.as_str() {
                "Assignment" => self.assign(statement)?,
                "DerivativePropagator" => return Err(statement.fault("this function is already differentiated")),
                _ => {
                    self.end_run(None);
                    self.output.statements.push(statement);
                }
            }
        }
        self.end_run(None);
        block.children = std::mem::take(&mut self.output.statements);
        Ok(())
    }
}

fn count_reads(function: &Element) -> HashMap<Key, usize> {
    let mut reads = HashMap::new();
    function.visit(&mut |element| {
        let named = match element.name.as_str() {
            "VariableReference" => element.all("SymbolReference").next(),
            name => (name == "ArgumentSymbolReference").then_some(element),
        };
        if let Some((scope, name)) = named.and_then(|named| symbol_of(named).ok()) {
            *reads.entry((scope.to_owned(), name.to_owned())).or_default() += 1;
        }
    });
    reads
}

/// Adds derivative propagators to every function of a `CallGraph`.
pub fn differentiate(mut program: Element) -> Result<Element, Fault> {
    let mut symbols = HashMap::new();
    for scope in program.only("ScopeHierarchy")?.all("Scope") {
        for symbol in scope.all("SymbolTable").flat_map(|table| table.all("Symbol")) {
            symbols.insert((scope.vertex_id().to_owned(), symbol.require("symbol_id")?.to_owned()), symbol.clone());
        }
    }
    let prefix = format!("{}forward_", program.get("prefix").unwrap_or("xaif_"));
    let mut added: HashMap<String, Vec<Element>> = HashMap::new();
    for function in program.children.iter_mut().filter(|child| child.name == "ControlFlowGraph") {
        let scope = function.require("controlflowgraph_scope_id")?.to_owned();
        let output = Output {
            scope: &scope,
            prefix: &prefix,
            temporaries: added.remove(&scope).unwrap_or_default(),
            statements: Vec::new(),
        };
        let mut transformer =
            Transformer { symbols: &symbols, reads: count_reads(function), output, run: Run::default() };
        function
            .children
            .iter_mut()
            .filter(|child| child.name == "BasicBlock")
            .try_for_each(|block| transformer.block(block))?;
        let temporaries = transformer.output.temporaries;
        added.insert(scope, temporaries);
    }
    let scopes =
        program.children.iter_mut().filter(|child| child.name == "ScopeHierarchy").flat_map(|all| &mut all.children);
    for scope in scopes.filter(|scope| scope.name == "Scope") {
        let temporaries = added.remove(scope.vertex_id()).into_iter().flatten();
        scope.children.first_mut().into_iter().zip([temporaries]).for_each(|(table, new)| table.children.extend(new));
    }
    Ok(program)
}
