//! Compiles the control-flow graphs and statements of a document to functions.

use super::expressions::{Evaluator, Place, Typed};
use super::first_located;
use super::symbols::{Shape, Symbol, Symbols, ir_type};
use super::vocabulary::{REINTERPRET, REMAINDER, RESULT, UNREACHABLE, type_name};
use crate::export::lift::ALLOCATE;
use crate::export::tree::Ty;
use crate::ir::{Block, Builder, Function, IntTest, Map, Module, Note, Op, Type, Value};
use adcc_xaif::{Element, Fault};

const SIDE_EFFECTS: [&str; 6] = ["ArgumentList", "ModLocal", "Mod", "ReadLocal", "Read", "OnEntry"];

/// The children of a name in the order of their positions, and apart from them the one for the result.
fn arguments<'a>(parent: &'a Element, name: &'a str) -> Result<(Vec<&'a Element>, Option<&'a Element>), Fault> {
    let mut all = parent
        .all(name)
        .map(|child| Ok((child.number::<usize>("position")?, child)))
        .collect::<Result<Vec<_>, Fault>>()?;
    all.sort_by_key(|argument| argument.0);
    if !all.iter().map(|argument| argument.0).eq(1..=all.len()) {
        return Err(parent.fault("the positions of its arguments must count from 1"));
    }
    let result = all.pop_if(|last| last.1.get("annotation") == Some(RESULT));
    Ok((all.into_iter().map(|argument| argument.1).collect(), result.map(|last| last.1)))
}

fn parameters(graph: &Element) -> Result<(Vec<&Element>, Option<&Element>), Fault> {
    graph.all("ArgumentList").next().map_or(Ok((Vec::new(), None)), |list| arguments(list, "ArgumentSymbolReference"))
}

fn function_type(module: Module, graph: &Element, symbols: &Symbols) -> Result<Type, Fault> {
    let (given, result) = parameters(graph)?;
    let type_of = |named: &Element| Ok(ir_type(module, symbols.named_by(named)?.1.whole_type()));
    Ok(result
        .map_or(Ok(module.void()), type_of)?
        .function(&given.into_iter().map(type_of).collect::<Result<Vec<_>, Fault>>()?))
}

struct Importer<'a> {
    evaluator: Evaluator<'a>,
    function: Function,
}

impl<'a> Importer<'a> {
    fn assign(&mut self, statement: &'a Element) -> Result<(), Fault> {
        let (target, value) =
            (statement.only("AssignmentLHS")?, self.evaluator.expression(statement.only("AssignmentRHS")?)?);
        let place = self.evaluator.place(target)?;
        match target.flag("deriv", false)? {
            true => self.evaluator.write_carrier(place, value, statement),
            false => self.evaluator.write(place, value, false, statement),
        }
    }

    fn carrier(&mut self, reference: &'a Element) -> Result<Typed, Fault> {
        let place = self.evaluator.place(reference)?;
        self.evaluator.carrier(place, reference)
    }

    fn propagate(&mut self, step: &'a Element) -> Result<(), Fault> {
        let (name, mut terms) = (step.name.as_str(), Vec::new());
        let target = match name {
            "ZeroDeriv" => step,
            "Sax" | "Saxpy" => step.only("Y")?,
            "SetDeriv" | "SetNegDeriv" | "IncDeriv" | "DecDeriv" => step.only("Tgt")?,
            _ => return Err(step.fault("it is no derivative propagator")),
        };
        let old = self.carrier(target)?;
        terms.extend(["Saxpy", "IncDeriv", "DecDeriv"].contains(&name).then_some(old));
        if name.starts_with("Sax") {
            step.all("AX").next().ok_or_else(|| step.fault("it needs an <AX>"))?;
            for product in step.all("AX") {
                let (source, factor) =
                    (self.carrier(product.only("X")?)?, self.evaluator.expression(product.only("A")?)?);
                terms.push(self.evaluator.scaled(self.evaluator.converted(source, old.ty), factor, product)?);
            }
        } else if name != "ZeroDeriv" {
            let source = self.carrier(step.only("Src")?)?;
            let is_negated = name == "SetNegDeriv" || name == "DecDeriv";
            terms.push(Typed {
                value: if is_negated { self.evaluator.builder.negate(source.value) } else { source.value },
                ..source
            });
        }
        let terms = terms.into_iter().map(|term| self.evaluator.converted(term, old.ty).value);
        let sum = terms.reduce(|sum, term| self.evaluator.builder.binary(Op::FAdd, sum, term));
        let place = self.evaluator.place(target)?;
        self.evaluator.write_carrier(place, Typed { value: sum.unwrap_or(old.value.ty().zero()), ..old }, step)
    }

    fn argument(&mut self, argument: &'a Element) -> Result<Typed, Fault> {
        if argument.all("Constant").next().is_some() {
            return self.evaluator.constant(argument.only("Constant")?);
        }
        let place = self.evaluator.place(argument.only("VariableReference")?)?;
        Ok(self.evaluator.joined(place))
    }

    /// The subroutines that stand for an instruction.
    fn call_made_up(&self, name: &str, given: &[Typed], result: Ty) -> Option<Value> {
        let (builder, module) = (&self.evaluator.builder, self.function.module());
        let is_number = |ty: Ty| matches!(ty, Ty::Int { .. } | Ty::Real(_));
        let bits = |ty: Ty| module.size_of(ir_type(module, ty));
        match (name, given) {
            (REINTERPRET, [only]) if is_number(only.ty) && is_number(result) && bits(only.ty) == bits(result) => {
                Some(builder.bitcast(only.value, ir_type(module, result)))
            }
            (REMAINDER, [left, right]) if matches!(result, Ty::Real(_)) && [left.ty, right.ty] == [result; 2] => {
                Some(builder.binary(Op::FRem, left.value, right.value))
            }
            (ALLOCATE, [bytes]) if matches!(bytes.ty, Ty::Int { .. }) && result == Ty::Pointer => {
                let block = builder.slots(module.int(8), bytes.value);
                block.set_alignment(16);
                Some(block)
            }
            _ => None,
        }
    }

    fn call_function(&mut self, statement: &'a Element, mut given: Vec<Typed>, result: Ty) -> Result<Typed, Fault> {
        let (key, symbol) = self.evaluator.symbols.named_by(statement)?;
        if [REINTERPRET, REMAINDER, ALLOCATE].contains(&symbol.name) {
            let value = self
                .call_made_up(symbol.name, &given, result)
                .ok_or_else(|| statement.fault("its arguments have the wrong types"))?;
            return Ok(Typed { value, ty: result, is_carrier: false });
        } else if !matches!(symbol.shape, Shape::Subroutine | Shape::Pointer) {
            return Err(statement.fault(format!("`{}` is not a subroutine", symbol.name)));
        }
        let place = self.evaluator.local(key, symbol)?;
        let (callee, evaluator) = (self.evaluator.read(place).value, &self.evaluator);
        let guessed = || {
            ir_type(evaluator.builder.module, result)
                .function(&given.iter().map(|at| at.value.ty()).collect::<Vec<_>>())
        };
        let ty = callee.as_function().map_or_else(guessed, |function| function.global_type());
        let wanted = ty.parameters();
        if given.len() < wanted.len() || given.len() > wanted.len() && !ty.is_variadic() {
            return Err(statement.fault(format!(
                "`{}` takes {} arguments, and is given {}",
                symbol.name,
                wanted.len(),
                given.len()
            )));
        }
        let is_scalar = |ty: Type| ty.is_void() || ir_type(evaluator.builder.module, Ty::of(ty)) == ty;
        if !wanted.iter().copied().chain([ty.result()]).all(is_scalar) || result != Ty::Void && ty.result().is_void() {
            return Err(statement.fault(format!("`{}` does not take and return these types", symbol.name)));
        }
        for (argument, wanted) in given.iter_mut().zip(wanted) {
            argument.value = evaluator.fitted(*argument, Ty::of(wanted), statement)?;
        }
        let call =
            evaluator.builder.call_as(ty, callee, &given.iter().map(|argument| argument.value).collect::<Vec<_>>());
        if let Some(function) = callee.as_function() {
            call.set_callee(function);
            call.copy_abi_attributes(*function);
        }
        Ok(Typed { value: call, ty: Ty::of(call.ty()), is_carrier: false })
    }

    fn call(&mut self, statement: &'a Element) -> Result<(), Fault> {
        if statement.get("symbol_id") == Some(UNREACHABLE) {
            self.evaluator.builder.unreachable();
            self.evaluator.builder.move_to(self.function.add_block());
            return Ok(());
        }
        let (given, result) = arguments(statement, "Argument")?;
        let given = given.into_iter().map(|argument| self.argument(argument)).collect::<Result<Vec<_>, _>>()?;
        let place = result.map(|result| self.evaluator.place(result.only("VariableReference")?)).transpose()?;
        let returned = self.call_function(statement, given, place.map_or(Ty::Void, Place::ty))?;
        place.map_or(Ok(()), |place| self.evaluator.write(place, returned, true, statement))
    }

    fn statement(&mut self, statement: &'a Element) -> Result<(), Fault> {
        match statement.name.as_str() {
            "Assignment" => self.assign(statement),
            "SubroutineCall" => self.call(statement),
            "DerivativePropagator" => statement.children.iter().try_for_each(|step| self.propagate(step)),
            "Marker" => Ok(()),
            _ => Err(statement.fault("it is not supported in a basic block")),
        }
    }

    /// Ends a vertex with a condition. Each edge has the value for which it is taken, or none if it is the default.
    fn branch(&mut self, vertex: &'a Element, edges: &[(Option<i64>, Block)]) -> Result<(), Fault> {
        let condition = self.evaluator.expression(vertex.only("Condition")?)?;
        let is_test = vertex.name != "Branch";
        if is_test && condition.ty != Ty::Bool || !matches!(condition.ty, Ty::Bool | Ty::Int { .. }) {
            return Err(vertex.fault(format!("its condition has the type {}", type_name(condition.ty))));
        }
        let mut cases = edges.to_vec();
        cases.sort_by_key(|&(value, _)| std::cmp::Reverse(value));
        let is_complete = cases.last().is_some_and(|last| last.0.is_none() || last.0 == Some(0) && is_test);
        let is_binary = cases.len() == 2 && matches!(cases[0].0, Some(0 | 1));
        if !is_complete || is_test && !is_binary || cases.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return Err(vertex.fault("it needs one edge for each value of its condition, and one for the rest"));
        }
        let (builder, tested) = (&self.evaluator.builder, self.evaluator.converted(condition, Ty::INDEX).value);
        let default = cases.pop().expect("it is complete").1;
        for (value, target) in cases {
            let next = self.function.add_block();
            let is_true = condition.ty == Ty::Bool && value == Some(1);
            let matches = if is_true {
                condition.value
            } else {
                builder.compare(IntTest::Equal, tested, builder.module.i64(value.unwrap_or(0)))
            };
            builder.branch(matches, target, next);
            builder.move_to(next);
        }
        builder.jump(default);
        Ok(())
    }

    fn parameter(&mut self, named: &'a Element) -> Result<Place, Fault> {
        let (key, symbol) = self.evaluator.symbols.named_by(named)?;
        let shape = if symbol.shape == Shape::Scalar { Shape::Scalar } else { Shape::Pointer };
        if self.evaluator.locals.contains_key(&key) || named.flag("deriv", false)? {
            return Err(named.fault("each argument is a symbol of its own, and its derivative travels with it"));
        }
        self.evaluator.local(key, Symbol { shape, ..symbol })
    }

    fn define(&mut self, graph: &'a Element) -> Result<(), Fault> {
        let (given, result) = parameters(graph)?;
        for (named, value) in given.into_iter().zip(self.function.parameters()) {
            let place = self.parameter(named)?;
            self.evaluator.write(place, Typed { value, ty: place.ty(), is_carrier: false }, true, named)?;
        }
        let result = result.map(|named| self.parameter(named)).transpose()?;

        // Each vertex has a block, and a `ForLoop` a second one for the edge from its end.
        let is_vertex =
            |child: &&Element| child.name != "ControlFlowEdge" && !SIDE_EFFECTS.contains(&child.name.as_str());
        let mut blocks: Map<&str, (&Element, Block, Block)> = Map::default();
        for vertex in graph.children.iter().filter(is_vertex) {
            let start = self.function.add_block();
            let again = if vertex.name == "ForLoop" { self.function.add_block() } else { start };
            if blocks.insert(vertex.vertex_id(), (vertex, start, again)).is_some() {
                return Err(vertex.fault(format!("another vertex has the `vertex_id` \"{}\"", vertex.vertex_id())));
            }
        }
        let mut edges: Map<&str, Vec<(Option<i64>, Block)>> = Map::default();
        for edge in graph.all("ControlFlowEdge") {
            let end = |key| {
                blocks
                    .get(edge.require(key)?)
                    .ok_or_else(|| edge.fault(format!("its `{key}` is no vertex of this graph")))
            };
            let (source, &(_, start, again)) = (end("source")?.0, end("target")?);
            let value = edge.get("condition_value").map_or(Ok(1), |_| edge.number("condition_value"))?;
            let value = edge.flag("has_condition_value", false)?.then_some(value);
            edges
                .entry(source.vertex_id())
                .or_default()
                .push((value, if source.name == "EndLoop" { again } else { start }));
        }
        self.evaluator.builder.jump(blocks[graph.only("Entry")?.vertex_id()].1);
        graph.only("Exit")?;

        for vertex in graph.children.iter().filter(is_vertex) {
            let ((_, start, again), edges) =
                (blocks[vertex.vertex_id()], edges.remove(vertex.vertex_id()).unwrap_or_default());
            self.evaluator.builder.move_to(start);
            match (vertex.name.as_str(), &edges[..]) {
                ("Exit", []) => _ = self.evaluator.builder.ret(result.map(|place| self.evaluator.joined(place).value)),
                ("If" | "Branch" | "PreLoop" | "PostLoop", _) => self.branch(vertex, &edges)?,
                ("ForLoop", _) => {
                    let test = self.function.add_block();
                    for (block, name) in [(start, "Initialization"), (again, "Update")] {
                        self.evaluator.builder.move_to(block);
                        vertex.all(name).try_for_each(|statement| self.assign(statement))?;
                        self.evaluator.builder.jump(test);
                    }
                    self.evaluator.builder.move_to(test);
                    self.branch(vertex, &edges)?;
                }
                ("Entry" | "BasicBlock" | "EndBranch" | "EndLoop" | "Goto" | "Label", &[(_, next)]) => {
                    match vertex.children.first().filter(|_| vertex.name != "BasicBlock") {
                        Some(stray) => return Err(stray.fault("statements stand in a <BasicBlock>")),
                        None => vertex.children.iter().try_for_each(|statement| self.statement(statement))?,
                    }
                    self.evaluator.builder.jump(next);
                }
                (_, edges) => {
                    return Err(vertex.fault(format!(
                        "it is no vertex of a control-flow graph that {} edges can leave",
                        edges.len()
                    )));
                }
            }
        }
        self.function.verify().map_err(|fault| {
            graph.fault(format!("it makes invalid code: {}", fault.lines().next().unwrap_or_default()))
        })
    }
}

fn has_derivative_code(graph: &Element) -> bool {
    let mut found = false;
    graph.visit(&mut |element| {
        found |= element.name == "DerivativePropagator" || element.flag("deriv", false).unwrap_or(false)
    });
    found
}

/// Returns the twin of each exported function. Other graphs of the document become new functions, unless the
/// program has a function of their name: a stored document may hold more than is picked now.
pub fn program(module: Module, program: &Element, exported: &[Function]) -> Result<Map<Function, Function>, Fault> {
    let known = ["ScopeHierarchy", "AliasSetMap", "DUUDSetMap", "DOSetMap", "CallGraphEdge", "ControlFlowGraph"];
    if let Some(other) = program.children.iter().find(|child| !known.contains(&child.name.as_str())) {
        return Err(other.fault("it is not supported in a call graph"));
    }
    let (symbols, mut twins, mut functions, mut graphs) =
        (Symbols::read(program)?, Map::default(), Map::default(), Vec::new());
    for graph in program.all("ControlFlowGraph") {
        let (name, ty) = (symbols.named_by(graph)?.1.name, function_type(module, graph, &symbols)?);
        let original = module.function(name).filter(|_| !functions.contains_key(name));
        let (function, model) = match original {
            Some(original) if !exported.contains(&original) => continue,
            Some(original)
                if (original.global_type().parameters(), original.result_type()) != (ty.parameters(), ty.result()) =>
            {
                return Err(graph.fault(format!("its arguments are not those of `{}`", original.source_name())));
            }
            Some(original) => (original.duplicate(), original),
            None => (exported[0].sibling("xaif", ty), exported[0]),
        };
        if original
            .map_or_else(|| functions.insert(name, function), |original| twins.insert(original, function))
            .is_some()
        {
            return Err(graph.fault(format!("`{name}` already has a control-flow graph")));
        }
        graphs.push((graph, function, first_located(model)));
    }
    if let Some(missing) = exported.iter().find(|function| !twins.contains_key(function)) {
        return Err(program.fault(format!("it has no <ControlFlowGraph> for `{}`", missing.name())));
    }
    for (graph, function, location) in graphs {
        function.delete_body();
        function.forget_promises();
        function.set_note(Note::FromXaif, "");
        let builder = Builder::at_end(function.add_block());
        location.inspect(|&at| builder.locate(at));
        // Slots go before this, wherever the builder then is.
        builder.freeze(module.bool(false));
        let is_differentiated = has_derivative_code(graph);
        let evaluator =
            Evaluator { builder, symbols: &symbols, functions: &functions, locals: Map::default(), is_differentiated };
        Importer { evaluator, function }.define(graph)?;
    }
    Ok(twins)
}
