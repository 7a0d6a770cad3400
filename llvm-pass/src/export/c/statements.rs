//! Prints the body of a function. Each variable is declared as late, and as deep, as its uses allow.

use super::expressions::{Meaning, Named, Printer, symbol_of};
use super::names::Names;
use super::signatures::{self, Parameter};
use super::types::Pointer;
use crate::export::lift::is_only_read;
use crate::export::tree::{Expr, Kind, Label, Loop, Operator, Routine, Statement, Ty, VariableId};
use crate::ir::Map;

const WIDEST_LINE: usize = 120;
const COUNTERS: [&str; 6] = ["i", "j", "k", "l", "m", "p"];

/// The place of a statement: for each list around it, its position there and which of its lists is entered next.
type Path = Vec<usize>;

/// For each variable, the path of the first statement of the innermost list that holds all mentions of it, and
/// whether later statements of that list mention it too.
fn homes(statements: &[Statement], path: &mut Path, found: &mut Map<VariableId, (Path, bool)>) {
    for (position, statement) in statements.iter().enumerate() {
        path.push(position);
        let mut mention = |part: &Expr| {
            let Kind::Variable(id) = part.kind else { return };
            let (home, is_used_later) = found.entry(id).or_insert_with(|| (path.clone(), false));
            let common = home.iter().zip(path.iter()).take_while(|(one, other)| one == other).count();
            if common < home.len() {
                home.truncate(common + 1 - common % 2);
                *is_used_later = common % 2 == 0;
            }
        };
        statement.expressions().into_iter().for_each(|root| root.visit(&mut mention));
        for (arm, body) in statement.bodies().into_iter().enumerate() {
            path.push(arm);
            homes(body, path, found);
            path.pop();
        }
        path.pop();
    }
}

/// Breaks a long line at a space outside a string, as far right and within as few parentheses as it can.
fn wrap(line: &str, indent: usize, into: &mut String) {
    let (mut rest, mut margin) = (line, indent);
    while margin + rest.len() > WIDEST_LINE {
        let (mut depth, mut is_quoted, mut is_escaped, mut breaks) = (0, false, false, Vec::new());
        for (at, byte) in rest.bytes().enumerate() {
            is_quoted ^= byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            depth += if is_quoted { 0 } else { i64::from(b"([{".contains(&byte)) - i64::from(b")]}".contains(&byte)) };
            if margin + at > WIDEST_LINE && !breaks.is_empty() {
                break;
            }
            let follows_operator = byte == b' ' && at > 30 && b",+-?:|&".contains(&rest.as_bytes()[at - 1]);
            breaks.extend((follows_operator && !is_quoted).then_some((-depth, at)));
        }
        let Some((_, at)) = breaks.into_iter().max() else { break };
        into.push_str(&format!("{:margin$}{}\n", "", &rest[..at]));
        (rest, margin) = (&rest[at + 1..], indent + 4);
    }
    into.push_str(&format!("{:margin$}{rest}\n", ""));
}

pub struct Body<'a> {
    routine: &'a Routine,
    printer: Printer<'a>,
    names: &'a mut Names,
    /// The variables to declare at each statement, and whether later statements use each.
    declarations: Map<Path, Vec<(VariableId, bool)>>,
    labels: Map<Label, usize>,
    path: Path,
    depth: usize,
    text: String,
}

impl<'a> Body<'a> {
    fn line(&mut self, line: &str) {
        wrap(line, 2 * self.depth.min(20), &mut self.text);
    }

    fn label(&mut self, label: Label) -> String {
        let next = self.labels.len() + 1;
        format!("after{}", self.labels.entry(label).or_insert(next))
    }

    /// Names a variable, and returns its declaration without a value.
    fn introduce(&mut self, id: VariableId, is_counter: bool) -> String {
        let (variable, types) = (&self.routine.variables[id], self.printer.types);
        let counter = COUNTERS.into_iter().find(|name| is_counter && self.names.is_free(name));
        let name = match variable.label.as_deref().or(counter) {
            Some(label) => self.names.fresh(label),
            None => self.names.numbered("t"),
        };
        let pointer = (variable.ty == Ty::Pointer).then(|| {
            types.pointer_to(variable.pointee).with_const(variable.storage.is_none() && is_only_read(&variable.values))
        });
        let aligned = |alignment: u32| if alignment > 16 { format!(" ALIGNED({alignment})") } else { String::new() };
        let (declaration, meaning) = match (pointer, variable.storage) {
            (None, _) => (types.declare(variable.ty, &name), Meaning::Value),
            (Some(to), None) => (to.declare(&name), Meaning::Pointer(to)),
            (Some(to), Some((1, _))) => (format!("{} {name}", to.target), Meaning::Object(to)),
            (Some(to), Some((count, bytes))) => {
                (format!("{} {name}[{count}]{}", to.target, aligned(bytes)), Meaning::Pointer(to))
            }
        };
        self.printer.variables.insert(id, Named { name, meaning });
        declaration
    }

    fn value_for(&self, place: &Expr, value: &Expr) -> String {
        let code = self.printer.assigned(value);
        match &place.kind {
            Kind::Variable(id) if let Meaning::Pointer(to) = &self.printer.variables[id].meaning => {
                code.passed_as(to).text
            }
            _ => code.passed_as(&Pointer::opaque("void")).text,
        }
    }

    fn assignment(&self, place: &Expr, value: &Expr) -> String {
        let target = match &place.kind {
            Kind::Load { address, is_volatile } => self.printer.place(address, place.ty, *is_volatile, true).text,
            _ => self.printer.print(place).text,
        };
        let Kind::Binary(operator, both) = &value.kind else {
            return format!("{target} = {}", self.value_for(place, value));
        };
        let (symbol, has_short_form) = symbol_of(*operator);
        let is_symmetric = matches!(operator, Operator::Add | Operator::Multiply);
        let other = if both[0] == *place {
            Some(&both[1])
        } else {
            Some(&both[0]).filter(|_| is_symmetric && both[1] == *place)
        };
        match other.filter(|_| has_short_form && *operator != Operator::Remainder) {
            Some(Expr { kind: Kind::Int(1), .. }) if "+-".contains(symbol) && !target.starts_with('*') => {
                format!("{target}{symbol}{symbol}")
            }
            Some(other) => format!("{target} {symbol}= {}", self.printer.print(other).text),
            None => format!("{target} = {}", self.value_for(place, value)),
        }
    }

    /// An assignment, which declares its variable if that is `new`.
    fn start(&mut self, statement: &Statement, new: Option<VariableId>, is_counter: bool) -> String {
        let Statement::Assign(place, value) = statement else { unreachable!("a counter is assigned") };
        match new {
            Some(id) => format!("{} = {}", self.introduce(id, is_counter), self.value_for(place, value)),
            None => self.assignment(place, value),
        }
    }

    /// Writes `head {`, the list, and leaves the brace open.
    fn nested(&mut self, head: &str, arm: usize, body: &[Statement]) {
        self.line(&format!("{head} {{"));
        self.path.push(arm);
        self.depth += 1;
        self.list(body);
        self.depth -= 1;
        self.path.pop();
    }

    fn branch(&mut self, head: &str, condition: &Expr, then: &[Statement], otherwise: &[Statement]) {
        let head = format!("{head}if ({})", self.printer.print(condition).text);
        if let ([jump], [], true) = (then, otherwise, head.starts_with("if"))
            && let Some(jump) = self.jump(jump)
        {
            return self.line(&format!("{head} {jump}"));
        }
        self.nested(&head, 0, then);
        let inner: Path = [&self.path[..], &[1, 0]].concat();
        match otherwise {
            [] => self.line("}"),
            [Statement::If(condition, then, otherwise)] if !self.declarations.contains_key(&inner) => {
                let outer = std::mem::replace(&mut self.path, inner);
                self.branch("} else ", condition, then, otherwise);
                self.path = outer;
            }
            _ => {
                self.nested("} else", 1, otherwise);
                self.line("}");
            }
        }
    }

    fn jump(&mut self, statement: &Statement) -> Option<String> {
        Some(match statement {
            Statement::Break => "break;".to_owned(),
            Statement::Continue => "continue;".to_owned(),
            Statement::Goto(label) => format!("goto {};", self.label(*label)),
            Statement::Return(None) => "return;".to_owned(),
            _ => return None,
        })
    }

    fn repeat(&mut self, each: &Loop, new: Option<VariableId>) {
        let start = each.counter.as_ref().map(|[start, _]| self.start(start, new, true));
        let condition = each.condition.as_ref().map(|condition| self.printer.print(condition).text);
        let head = match (start.zip(each.counter.as_ref()), condition) {
            (Some((start, [_, step])), Some(condition)) => {
                format!("for ({start}; {condition}; {})", self.start(step, None, true))
            }
            (_, Some(condition)) => format!("while ({condition})"),
            (_, None) => "for (;;)".to_owned(),
        };
        if each.is_parallel && each.condition.is_some() {
            self.line("INDEPENDENT");
        }
        self.nested(&head, 0, &each.body);
        self.line("}");
        new.inspect(|id| self.names.release(&self.printer.variables[id].name));
    }

    fn statement(&mut self, statement: &Statement, new: Option<VariableId>) {
        let line = match statement {
            Statement::Assign(..) => format!("{};", self.start(statement, new, false)),
            Statement::Call(call) => {
                let text = self.printer.print(call).text;
                // gcc folds or expands such a call, and then warns of the value that is left.
                let name = text.split('(').next().unwrap_or_default();
                let leaves_value = name == "LOAD4" || super::library::header_of(name) == Some("math.h");
                format!("{}{text};", if leaves_value { "(void)" } else { "" })
            }
            Statement::If(condition, then, otherwise) => return self.branch("", condition, then, otherwise),
            Statement::Loop(each) => return self.repeat(each, new),
            Statement::Label(label) => format!("{}:;", self.label(*label)),
            Statement::Return(Some(result)) => {
                format!("return {};", self.printer.assigned(result).passed_as(&Pointer::opaque("void")).text)
            }
            Statement::Unreachable if self.text.ends_with(" abort();\n") => return,
            other => self.jump(other).unwrap_or_else(|| "abort();".to_owned()),
        };
        self.line(&line);
    }

    fn list(&mut self, statements: &[Statement]) {
        let mut declared = Vec::new();
        for (position, statement) in statements.iter().enumerate() {
            self.path.push(position);
            let mut new = None;
            for (id, is_used_later) in self.declarations.remove(&self.path).unwrap_or_default() {
                let sets = |first: &Statement| matches!(first, Statement::Assign(place, value) if place.kind == Kind::Variable(id) && !value.reads(id));
                match statement {
                    Statement::Loop(each)
                        if !is_used_later && each.counter.as_ref().is_some_and(|[start, _]| sets(start)) =>
                    {
                        new = Some(id);
                        continue;
                    }
                    _ if sets(statement) => new = Some(id),
                    _ => self.declare(id),
                }
                declared.push(id);
            }
            self.statement(statement, new);
            self.path.pop();
        }
        declared.iter().for_each(|id| self.names.release(&self.printer.variables[id].name));
    }

    /// Declares a variable that gets its value later.
    fn declare(&mut self, id: VariableId) {
        let (declaration, variable) = (self.introduce(id, false), &self.routine.variables[id]);
        let value = match variable.ty {
            _ if variable.storage.is_some() => "",
            Ty::Record(_) => " = {0}",
            Ty::Pointer => " = NULL",
            _ => " = 0",
        };
        self.line(&format!("{declaration}{value};"));
    }

    /// Returns the list of parameters, and the statements.
    pub fn write(routine: &'a Routine, printer: Printer<'a>, names: &'a mut Names) -> (String, String) {
        let Meaning::Function(parameters) = &printer.symbols[&*routine.function].meaning else {
            unreachable!("a function")
        };
        let mut found = Map::default();
        homes(&routine.body, &mut Vec::new(), &mut found);
        let mut declarations: Map<Path, Vec<(VariableId, bool)>> = Map::default();
        for (id, variable) in routine.variables.iter().enumerate().skip(parameters.len()) {
            // Memory may be reached through a pointer long after its name was last used.
            let home =
                found.remove(&id).map(|home| if variable.storage.is_some() { (vec![home.0[0]], true) } else { home });
            home.into_iter()
                .for_each(|(path, is_used_later)| declarations.entry(path).or_default().push((id, is_used_later)));
        }
        names.restart();
        let (labels, path, text) = Default::default();
        let mut body = Body { routine, printer, names, declarations, labels, path, depth: 1, text };

        let mut declared = Vec::new();
        for (id, parameter) in parameters.iter().enumerate() {
            let label = routine.variables[id].label.as_deref();
            let name = label.map(|label| body.names.fresh(label)).unwrap_or_else(|| body.names.numbered("a"));
            let meaning = match parameter {
                Parameter::Value(_) => Meaning::Value,
                Parameter::Pointer(pointer) => Meaning::Pointer(pointer.clone()),
                Parameter::Copied(ty) => Meaning::Object(Pointer::opaque(ty)),
            };
            declared.push(parameter.declare(&name, body.printer.types));
            if !found.contains_key(&id) {
                body.line(&format!("(void){name};"));
            }
            body.printer.last_parameter = name.clone();
            body.printer.variables.insert(id, Named { name, meaning });
        }
        body.list(routine.body.strip_suffix(&[Statement::Return(None)]).unwrap_or(&routine.body));
        (0..parameters.len()).for_each(|id| body.names.release(&body.printer.variables[&id].name));
        (signatures::list(declared, routine.function.global_type().is_variadic()), body.text)
    }
}
