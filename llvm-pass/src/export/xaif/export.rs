//! Writes lifted functions as XAIF.
//!
//! An assignment holds only what a module needs to differentiate. Whatever else moves a derivative is a call, whose
//! arguments are variables or constants, and a choice between reals is an `If`.

use super::vocabulary::*;
use crate::export::lift::{lift, math_function, pointee_of};
use crate::export::tree::{Address, Expr, Kind, Label, Loop, Operator, Statement, Ty, Variable, VariableId};
use crate::ir::{Function, Map, Module, OrderedMap, OrderedSet, Real, Set, Value};
use adcc_xaif::{Element, ExpressionWriter, reference};

/// An edge that still lacks its target: its source, and whether it is the one for a condition that holds.
type Open = (usize, bool);

/// The symbols of the global scope that the functions name.
#[derive(Default)]
struct Globals {
    symbols: OrderedMap<Value, Ty>,
    made_up: OrderedSet<&'static str>,
    /// The functions that the user gave a rule, which a module must not differentiate.
    ruled: Set<Value>,
}

struct Exporter<'a> {
    globals: &'a mut Globals,
    varied: &'a Set<Value>,
    scope: usize,
    variables: Vec<Variable>,
    names: Vec<String>,
    taken: Map<String, usize>,
    result: Option<VariableId>,
    /// The statements of the basic block that is being written.
    pending: Vec<Element>,
    statement_count: usize,
    vertices: Vec<Element>,
    edges: Vec<Element>,
    open: Vec<Open>,
    /// The `Goto`s to each label, to the end and the next iteration of each loop around, and to the exit.
    gotos: Map<Label, Vec<Open>>,
    loops: Vec<[Vec<Open>; 2]>,
    returns: Vec<Open>,
}

fn symbol(name: &str, ty: Ty, is_active: bool) -> Element {
    let symbol =
        Element::new("Symbol").with("symbol_id", name).with("type", class_of(ty)).with("feType", type_name(ty));
    symbol.with("active", is_active && matches!(ty, Ty::Real(_)))
}

fn real_text(value: Value) -> String {
    match (value.as_number().expect("a constant real"), value.extended_bits()) {
        (rounded, Some(bits))
            if rounded.is_finite() && value.ty().number(rounded) != value
                || bits >> 64 & 0x7fff != 0x7fff && !rounded.is_finite() =>
        {
            let (sign, exponent) =
                (if bits >> 79 == 1 { "-" } else { "" }, ((bits >> 64) as i64 & 0x7fff).max(1) - 16383 - 63);
            format!("{sign}0x{:x}p{exponent}", bits as u64)
        }
        (rounded, _) if value.ty().real() == Some(Real::Single) => format!("{:?}", rounded as f32),
        (rounded, _) => format!("{rounded:?}"),
    }
}

/// Whether an expression needs no statement before it.
fn is_simple(expr: &Expr) -> bool {
    let is_plain =
        matches!(expr.kind, Kind::Int(_) | Kind::Variable(_) | Kind::Binary(..) | Kind::Convert(_) | Kind::Not(_));
    is_plain && !matches!(expr.ty, Ty::Real(_)) && expr.children().into_iter().all(is_simple)
}

impl Exporter<'_> {
    fn name_next(&mut self) {
        let stem = self.variables[self.names.len()].label.clone().unwrap_or_default();
        let count = self.taken.entry(stem.clone()).and_modify(|count| *count += 1).or_insert(1);
        // No identifier of C or Fortran holds a dot.
        self.names.push(if stem.is_empty() {
            format!("t.{count}")
        } else if *count > 1 {
            format!("{stem}..{count}")
        } else {
            stem
        });
    }

    fn add_variable(&mut self, label: Option<&str>, ty: Ty, pointee: Ty) -> Expr {
        self.variables.push(Variable {
            label: label.map(str::to_owned),
            ty,
            pointee,
            storage: None,
            values: Vec::new(),
        });
        self.name_next();
        Expr::new(ty, Kind::Variable(self.variables.len() - 1))
    }

    fn hold(&mut self, value: &Expr, pointee: Ty) -> Expr {
        let temporary = self.add_variable(None, value.ty, pointee);
        self.assign(&temporary, value);
        temporary
    }

    fn pointee(&mut self, pointer: &Expr) -> Option<Ty> {
        match pointer.kind {
            Kind::Variable(id) => Some(self.variables[id].pointee),
            Kind::Global(global) => Some(*self.globals.symbols.entry(global).or_insert_with(|| pointee_of(&[global]))),
            _ => None,
        }
    }

    fn element_of(&mut self, pointer: &Expr, ty: Ty) -> Element {
        let (address, ty) = (Address::of(pointer), if ty == Ty::Bool { ty } else { ty.with_sign(true) });
        let (base, index) = match address.index(ty.size()) {
            Some(index) if self.pointee(&address.base) == Some(ty) => (address.base, index),
            _ => (self.hold(pointer, ty), Expr::int(Ty::INDEX, 0)),
        };
        let triplet = Element::new("IndexTriplet").holding([self.expression("Index", &index)]);
        let edge = Element::new("VariableReferenceEdge").with("edge_id", 1).with("source", 1).with("target", 2);
        self.leaf(&base).holding([Element::new("ArrayElementReference").with("vertex_id", 2).holding([triplet]), edge])
    }

    /// A reference or a constant with the value of an expression.
    fn leaf(&mut self, expr: &Expr) -> Element {
        let constant = |class, value: String| {
            Element::new("Constant").with("type", class).with("feType", type_name(expr.ty)).with("value", value)
        };
        match &expr.kind {
            Kind::Int(truth) if expr.ty == Ty::Bool => constant("bool", (*truth != 0).to_string()),
            Kind::Int(number) => constant("integer", number.to_string()),
            Kind::Number(value) => constant("real", real_text(*value)),
            Kind::Variable(id) => {
                reference(&self.names[*id], self.scope).with("alias", if expr.ty == Ty::Pointer { 0 } else { 1 })
            }
            Kind::Global(global) => {
                self.pointee(expr);
                if global.name().is_empty() {
                    global.set_name("unnamed");
                }
                reference(&global.name(), GLOBAL_SCOPE)
            }
            Kind::Load { address, .. } => self.element_of(address, expr.ty),
            _ => {
                let held = self.hold(expr, Ty::Void);
                self.leaf(&held)
            }
        }
    }

    fn vertex(&mut self, expr: &Expr, writer: &mut ExpressionWriter) -> usize {
        let mut operands: Vec<Expr> = expr.children().into_iter().cloned().collect();
        let name = match &expr.kind {
            Kind::Binary(operator, _) if let Some((_, name)) = TESTS.iter().find(|row| row.0 == *operator) => {
                (*name).to_owned()
            }
            Kind::Binary(operator, _) if !self.needs_statement(expr) => {
                OPERATORS.iter().find(|row| row.0 == *operator).expect("an operator").1.to_owned()
            }
            Kind::Not(_) => "not".to_owned(),
            Kind::Negate(_) => "minus".to_owned(),
            Kind::Convert(_) => "convert".to_owned(),
            Kind::Choose(_) if !self.needs_statement(expr) => "select".to_owned(),
            Kind::Offset(address) => {
                operands = vec![address.base.clone(), address.index(1).expect("any distance is whole bytes")];
                "offset".to_owned()
            }
            Kind::Call { site, .. } if !self.needs_statement(expr) => {
                operands.remove(0);
                math_function(*site).expect("it is an intrinsic")
            }
            _ => {
                let leaf = self.leaf(expr);
                return writer.add(leaf, &[]);
            }
        };
        let operands: Vec<usize> = operands.iter().map(|operand| self.vertex(operand, writer)).collect();
        let vertex = match name == "not" || TESTS.iter().any(|row| row.1 == name) {
            true => Element::new("BooleanOperation").with("name", name),
            false => Element::new("Intrinsic")
                .with("name", intrinsic(&name, operands.len()))
                .with("rType", class_of(expr.ty))
                .with("annotation", type_name(expr.ty)),
        };
        writer.add(vertex, &operands)
    }

    fn expression(&mut self, name: &str, expr: &Expr) -> Element {
        let mut writer = ExpressionWriter::default();
        self.vertex(expr, &mut writer);
        writer.finish(name)
    }

    fn needs_statement(&self, expr: &Expr) -> bool {
        match &expr.kind {
            Kind::Call { site, .. } => {
                self.globals.ruled.contains(&site.called_value())
                    || math_function(*site).is_none_or(|name| !FUNCTIONS.contains(&name.as_str()))
            }
            Kind::Choose(_) | Kind::Binary(Operator::Remainder, _) => matches!(expr.ty, Ty::Real(_)),
            kind => matches!(kind, Kind::Reinterpret(_)),
        }
    }

    fn statement(&mut self, name: &str) -> Element {
        self.statement_count += 1;
        Element::new(name).with("statement_id", self.statement_count)
    }

    fn assignment(&mut self, name: &str, place: &Expr, value: &Expr) -> Element {
        let (value, place) = (self.expression("AssignmentRHS", value), self.leaf(place));
        self.statement(name).holding([Element { name: "AssignmentLHS".to_owned(), ..place }, value])
    }

    fn call(&mut self, callee: Element, arguments: &[Expr], result: Option<&Expr>) {
        let mut call = self.statement("SubroutineCall").with("formalArgCount", arguments.len() + result.iter().len());
        for (argument, position) in arguments.iter().chain(result).zip(1..) {
            let passed = Element::new("Argument").with("position", position).holding([self.leaf(argument)]);
            call.children.push(if position > arguments.len() { passed.with("annotation", RESULT) } else { passed });
        }
        call.attributes.extend(callee.children[0].attributes.iter().filter(|(key, _)| key != "vertex_id").cloned());
        self.pending.push(call);
    }

    fn call_made_up(&mut self, name: &'static str, arguments: &[Expr], result: Option<&Expr>) {
        self.globals.made_up.insert(name);
        self.call(reference(name, GLOBAL_SCOPE), arguments, result);
    }

    fn call_function(&mut self, callee: &Expr, arguments: &[Expr], result: Option<&Expr>) {
        let callee = if matches!(callee.kind, Kind::Global(_)) { callee.clone() } else { self.hold(callee, Ty::Void) };
        let callee = self.leaf(&callee);
        self.call(callee, arguments, result);
    }

    fn assign(&mut self, place: &Expr, value: &Expr) {
        match &value.kind {
            _ if !self.needs_statement(value) => {
                let statement = self.assignment("Assignment", place, value);
                self.pending.push(statement);
            }
            Kind::Choose(all) => {
                let [then, otherwise] = [1, 2].map(|arm| [Statement::Assign(place.clone(), all[arm].clone())]);
                self.branch(&all[0], &then, &otherwise);
            }
            Kind::Call { callee, arguments, .. } => self.call_function(callee, arguments, Some(place)),
            Kind::Binary(_, both) => self.call_made_up(REMAINDER, &both[..], Some(place)),
            _ => self.call_made_up(REINTERPRET, &[value.children()[0].clone()], Some(place)),
        }
    }

    /// Adds a vertex of the control-flow graph, at which the open edges end.
    fn add_vertex(&mut self, vertex: Element) -> usize {
        self.end_block();
        self.vertices.push(vertex.with("vertex_id", self.vertices.len() + 1));
        self.lead_to(self.vertices.len());
        self.open = vec![(self.vertices.len(), false)];
        self.vertices.len()
    }

    fn lead_to(&mut self, target: usize) {
        for (source, holds) in std::mem::take(&mut self.open) {
            let edge = Element::new("ControlFlowEdge")
                .with("edge_id", self.edges.len() + 1)
                .with("source", source)
                .with("target", target);
            self.edges.push(if holds {
                edge.with("has_condition_value", true).with("condition_value", 1)
            } else {
                edge
            });
        }
    }

    fn end_block(&mut self) {
        if !self.pending.is_empty() {
            let block =
                Element::new("BasicBlock").with("scope_id", self.scope).holding(std::mem::take(&mut self.pending));
            self.add_vertex(block);
        }
    }

    fn take_open(&mut self) -> Vec<Open> {
        self.end_block();
        std::mem::take(&mut self.open)
    }

    fn goto(&mut self) -> Vec<Open> {
        self.add_vertex(Element::new("Goto"));
        self.take_open()
    }

    fn label(&mut self, gotos: Vec<Open>) {
        if !gotos.is_empty() {
            self.end_block();
            self.open.extend(gotos);
            self.add_vertex(Element::new("Label"));
        }
    }

    fn branch(&mut self, condition: &Expr, then: &[Statement], otherwise: &[Statement]) {
        let condition = self.expression("Condition", condition);
        let (test, mut ends) = (self.add_vertex(Element::new("If").holding([condition])), Vec::new());
        for (arm, holds) in [(then, true), (otherwise, false)] {
            self.open = vec![(test, holds)];
            self.list(arm);
            ends.extend(self.take_open());
        }
        self.open = ends;
        self.add_vertex(Element::new("EndBranch"));
    }

    fn repeat(&mut self, each: &Loop) {
        let (always, mut body) = (Expr::int(Ty::Bool, 1), each.body.clone());
        let head: Vec<&Expr> =
            each.counter.iter().flatten().flat_map(Statement::expressions).chain(&each.condition).collect();
        let is_simple = head.into_iter().all(is_simple);
        let condition = self.expression("Condition", each.condition.as_ref().filter(|_| is_simple).unwrap_or(&always));
        let vertex = match &each.counter {
            Some([Statement::Assign(counter, start), Statement::Assign(_, next)]) if is_simple => {
                let [start, next] = [("Initialization", start), ("Update", next)]
                    .map(|(name, value)| self.assignment(name, counter, value));
                Element::new("ForLoop").holding([start, condition, next])
            }
            counter => {
                counter.iter().for_each(|both| self.list(&both[..1]));
                let test = each.condition.clone().filter(|_| !is_simple);
                body.splice(..0, test.map(|test| Statement::If(test.negated(), vec![Statement::Break], Vec::new())));
                Element::new("PreLoop").holding([condition])
            }
        };
        let head = self.add_vertex(vertex);
        self.open = vec![(head, true)];
        self.loops.push(Default::default());
        self.list(&body);
        let [breaks, continues] = self.loops.pop().expect("it was pushed");
        self.label(continues);
        each.counter.iter().filter(|_| !is_simple).for_each(|both| self.list(&both[1..]));
        self.add_vertex(Element::new("EndLoop"));
        self.lead_to(head);
        self.open = vec![(head, false)];
        self.label(breaks);
    }

    fn list(&mut self, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Assign(place, value) => self.assign(place, value),
                Statement::Call(Expr { kind: Kind::Call { callee, arguments, .. }, .. }) => {
                    self.call_function(callee, arguments, None)
                }
                Statement::Call(_) => unreachable!("the statement is a call"),
                Statement::If(condition, then, otherwise) => self.branch(condition, then, otherwise),
                Statement::Loop(each) => self.repeat(each),
                Statement::Break | Statement::Continue => {
                    let (goto, index) = (self.goto(), usize::from(*statement == Statement::Continue));
                    self.loops.last_mut().expect("a loop is open")[index].extend(goto);
                }
                Statement::Goto(label) => {
                    let goto = self.goto();
                    self.gotos.entry(*label).or_default().extend(goto);
                }
                Statement::Label(label) => {
                    let gotos = self.gotos.remove(label).unwrap_or_default();
                    self.label(gotos);
                }
                Statement::Return(_) | Statement::Unreachable => {
                    self.leave(statement);
                    let goto = self.goto();
                    self.returns.extend(goto);
                }
            }
        }
    }

    /// What stands before the jump to the exit.
    fn leave(&mut self, statement: &Statement) {
        match (statement, self.result) {
            (Statement::Return(Some(value)), Some(result)) => {
                self.assign(&Expr::new(value.ty, Kind::Variable(result)), value)
            }
            (Statement::Unreachable, _) => self.call_made_up(UNREACHABLE, &[], None),
            _ => {}
        }
    }

    fn symbols(&self) -> impl Iterator<Item = Element> {
        self.variables.iter().zip(&self.names).map(|(variable, name)| {
            let is_active =
                variable.values.is_empty() || variable.values.iter().any(|value| self.varied.contains(value));
            let is_temporary = variable.label.is_none() && !variable.values.iter().any(|value| value.is_parameter());
            let declared =
                symbol(name, if variable.ty == Ty::Pointer { variable.pointee } else { variable.ty }, is_active);
            let declared = if is_temporary { declared.with("temp", true) } else { declared };
            match variable.storage {
                Some((count, alignment)) => {
                    let bounds = Element::new("DimensionBounds").with("lower", 0).with("upper", count - 1);
                    declared.with("shape", "vector").with("annotation", alignment).holding([bounds])
                }
                None if variable.ty == Ty::Pointer => declared.with("shape", "vector").with("pointer", true),
                None => declared,
            }
        })
    }
}

/// The symbol table and the control-flow graph of a function.
fn function(
    original: Function,
    copy: Function,
    scope: usize,
    globals: &mut Globals,
    varied: &Set<Value>,
) -> [Element; 2] {
    let routine = lift(copy);
    let (names, taken, result, pending, statement_count, vertices, edges, open, gotos, loops, returns) =
        Default::default();
    let variables = routine.variables;
    let mut exporter = Exporter {
        globals,
        varied,
        scope,
        variables,
        names,
        taken,
        result,
        pending,
        statement_count,
        vertices,
        edges,
        open,
        gotos,
        loops,
        returns,
    };
    (0..exporter.variables.len()).for_each(|_| exporter.name_next());
    if !copy.result_type().is_void() {
        exporter.add_variable(Some(RESULT), Ty::of(copy.result_type()), Ty::Void);
        exporter.result = Some(exporter.variables.len() - 1);
    }
    exporter.add_vertex(Element::new("Entry"));
    match routine.body.split_last() {
        Some((last @ Statement::Return(_), before)) => {
            exporter.list(before);
            exporter.leave(last);
        }
        _ => exporter.list(&routine.body),
    }
    let returns = std::mem::take(&mut exporter.returns);
    exporter.label(returns);
    exporter.add_vertex(Element::new("Exit"));

    let argument = |(id, position): (VariableId, usize)| {
        let named = Element::new("ArgumentSymbolReference")
            .with("position", position)
            .with("symbol_id", &exporter.names[id])
            .with("scope_id", scope);
        match exporter.variables[id].ty {
            _ if Some(id) == exporter.result => named.with("intent", "out").with("annotation", RESULT),
            ty => named.with("intent", if ty == Ty::Pointer { "inout" } else { "in" }),
        }
    };
    let arguments = Element::new("ArgumentList")
        .holding((0..copy.parameters().len()).chain(exporter.result).zip(1..).map(argument));
    let table = Element::new("SymbolTable").holding(exporter.symbols());
    let graph = Element::new("ControlFlowGraph")
        .with("vertex_id", scope)
        .with("symbol_id", original.name())
        .with("scope_id", GLOBAL_SCOPE)
        .with("controlflowgraph_scope_id", scope)
        .with("structured", exporter.vertices.iter().all(|vertex| vertex.name != "Goto"));
    [table, graph.holding([arguments]).holding(exporter.vertices).holding(exporter.edges)]
}

/// All memory may overlap, which is the alias set 0. No scalar overlaps anything, which is 1. The sets of definitions
/// and uses are left unknown.
fn unanalysed_maps() -> [Element; 3] {
    let memory = Element::new("AliasRange").with("from_virtual_address", 1).with("to_virtual_address", 1);
    let sets = [Element::new("AliasSet").with("key", 0).holding([memory]), Element::new("AliasSet").with("key", 1)];
    let unknown = |name| Element::new(name).holding([Element::new("StmtIdSet").with("key", 0)]);
    [Element::new("AliasSetMap").holding(sets), unknown("DUUDSetMap"), unknown("DOSetMap")]
}

/// `copies` maps each function to its simplified copy.
pub fn program(
    module: Module,
    copies: &OrderedMap<Function, Function>,
    varied: &Set<Value>,
    ruled: Set<Value>,
) -> Element {
    let mut globals = Globals {
        symbols: copies.keys().map(|function| (**function, Ty::Void)).collect(),
        ruled,
        ..Globals::default()
    };
    let scope_of = |function: Function| copies.get_index_of(&function).map(|index| GLOBAL_SCOPE + 1 + index);
    let edge = |name, id: usize, source: usize, target: usize| {
        Element::new(name).with("edge_id", id).with("source", source).with("target", target)
    };
    let scope = |id: usize, table| Element::new("Scope").with("vertex_id", id).holding([table]);
    let (mut scopes, mut nesting, mut graphs, mut calls) = (Vec::new(), Vec::new(), Vec::new(), OrderedSet::default());
    for ((&original, &copy), id) in copies.iter().zip(GLOBAL_SCOPE + 1..) {
        let [table, graph] = function(original, copy, id, &mut globals, varied);
        scopes.push(scope(id, table));
        nesting.push(edge("ScopeEdge", id, id, GLOBAL_SCOPE));
        graphs.push(graph);
        calls.extend(copy.call_sites().into_iter().filter_map(|call| Some((id, scope_of(call.callee()?)?))));
    }
    let subroutine =
        |name: &str| Element::new("Symbol").with("symbol_id", name).with("kind", "subroutine").with("type", "void");
    let global = |(global, &pointee): (&Value, &Ty)| match global.as_function() {
        Some(function) => subroutine(&function.name()).with("annotation", function.source_name()),
        None => symbol(&global.name(), pointee, !global.is_read_only()).with("shape", "vector"),
    };
    let table = Element::new("SymbolTable")
        .holding(globals.symbols.iter().map(global))
        .holding(globals.made_up.into_iter().map(subroutine));
    let hierarchy =
        Element::new("ScopeHierarchy").holding([scope(GLOBAL_SCOPE, table)]).holding(scopes).holding(nesting);
    let calls = calls.into_iter().zip(1..).map(|((caller, callee), id)| edge("CallGraphEdge", id, caller, callee));
    let root = Element::new("CallGraph").with("program_name", module.source_file()).with("prefix", "xaif.");
    root.holding([hierarchy]).holding(unanalysed_maps()).holding(graphs).holding(calls)
}
