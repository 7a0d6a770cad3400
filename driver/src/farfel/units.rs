//! Arranges statements into subprograms and blocks, and checks that control respects the blocks.

use super::statement::{Header, Kind, Mode, Statement};
use super::text;
use super::{Position, Result};

/// An index into the list of a file's units, in which a host comes before what it holds.
pub type UnitId = usize;

pub enum Item {
    Statement(Statement),
    Block(UnitId),
}

pub enum Form {
    Subprogram(Header),
    Block { mode: Mode, open: Statement, close: Box<Statement> },
}

pub struct Unit {
    pub position: Position,
    pub form: Form,
    pub host: Option<UnitId>,
    pub declarations: Vec<Statement>,
    /// A subprogram holds the DATA and FORMAT statements of its blocks too.
    pub data_and_formats: Vec<Statement>,
    pub body: Vec<Item>,
    /// Its body is a statement function's, and its names have the types that they have in the host.
    pub is_statement_function: bool,
}

impl Unit {
    pub fn new(position: Position, form: Form, host: Option<UnitId>) -> Unit {
        let (declarations, data_and_formats, body) = Default::default();
        Unit { position, form, host, declarations, data_and_formats, body, is_statement_function: false }
    }

    pub fn header(&self) -> Option<&Header> {
        if let Form::Subprogram(header) = &self.form { Some(header) } else { None }
    }

    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.body.iter().filter_map(|item| if let Item::Statement(statement) = item { Some(statement) } else { None })
    }
}

enum Construct {
    Do(Option<u32>),
    If,
    Block(UnitId, Mode),
}

struct Arranger {
    units: Vec<Unit>,
    rest: std::iter::Peekable<std::vec::IntoIter<Statement>>,
}

/// The body of one subprogram, while it is read.
struct Body {
    owner: UnitId,
    open: Vec<Construct>,
    labels: Vec<(u32, UnitId)>,
    jumps: Vec<(Statement, UnitId)>,
}

impl Body {
    fn current(&self) -> UnitId {
        let block = |construct: &Construct| if let Construct::Block(id, _) = construct { Some(*id) } else { None };
        self.open.iter().rev().find_map(block).unwrap_or(self.owner)
    }

    fn check_jumps(&self) -> Result<()> {
        let assigned = |variable: &str| {
            let assigns =
                |(it, _): &&(Statement, _)| it.text.contains("assign") && it.text.ends_with(&format!("to{variable}"));
            self.jumps.iter().filter(assigns).flat_map(|(it, _)| it.jumps.clone()).collect::<Vec<_>>()
        };
        for (statement, from) in &self.jumps {
            let variable = statement.text.split_once("goto").and_then(|(_, rest)| text::name(rest));
            for target in
                [statement.jumps.clone(), variable.map(|(name, _)| assigned(name)).unwrap_or_default()].concat()
            {
                if let Some((_, to)) = self.labels.iter().find(|(label, to)| *label == target && to != from) {
                    let way = if to > from { "into" } else { "out of" };
                    return statement
                        .position
                        .error(format!("the jump to label {target} goes {way} a derivative block"));
                }
            }
        }
        Ok(())
    }

    /// Ends the loops that end on this statement.
    fn end_loops(&mut self, statement: &Statement) -> Result<()> {
        let ends_here =
            |it: &Construct| matches!(it, Construct::Do(label) if label.is_some() && *label == statement.label);
        while self.open.pop_if(|construct| ends_here(construct)).is_some() {}
        match self.open.iter().any(ends_here) {
            true => statement.position.error("a DO loop ends here, inside a block or an IF that it holds"),
            false => Ok(()),
        }
    }

    fn follow(&mut self, statement: &Statement) -> Result<()> {
        let (is_in_block, error) = (self.current() != self.owner, |message: &str| statement.position.error(message));
        let nearest_loop_or_block = self.open.iter().rfind(|construct| !matches!(construct, Construct::If));
        match (&statement.kind, self.open.last()) {
            (Kind::Return, _) if is_in_block => return error("RETURN cannot leave a derivative block"),
            (Kind::Entry, _) if is_in_block => return error("ENTRY cannot stand inside a derivative block"),
            (Kind::LoopJump, _) if matches!(nearest_loop_or_block, Some(Construct::Block(..))) => {
                return error("this statement jumps out of a derivative block");
            }
            (Kind::Do(label), _) => self.open.push(Construct::Do(*label)),
            (Kind::IfThen, _) => self.open.push(Construct::If),
            (Kind::Else, Some(Construct::If)) | (Kind::EndDo, Some(Construct::Do(Some(_)))) => {}
            (Kind::EndIf, Some(Construct::If)) | (Kind::EndDo, Some(Construct::Do(None))) => _ = self.open.pop(),
            (Kind::Else | Kind::EndIf | Kind::EndDo, _) => {
                return error("this statement does not belong to the innermost open DO, IF or derivative block");
            }
            _ => {}
        }
        Ok(())
    }
}

impl Arranger {
    fn add(&mut self, unit: Unit) -> UnitId {
        self.units.push(unit);
        self.units.len() - 1
    }

    /// Whether the first assignment of a subprogram defines a function, since its target is no array.
    fn statement_function(&self, statement: &Statement, id: UnitId) -> Option<Header> {
        let (name, rest) = text::name(text::sides(&statement.text).filter(|_| statement.kind == Kind::Assignment)?.0)?;
        let dummies = text::split(text::group(rest).filter(|(_, rest)| rest.is_empty())?.0, ',');
        let declares_array = |declaration: &Statement| {
            let entities = text::split(&declaration.text, ',').into_iter().flat_map(|entity| text::split(entity, '/'));
            entities.filter_map(text::name).any(|(declared, rest)| declared == name && rest.starts_with('('))
        };
        let mut scopes = std::iter::successors(Some(id), |&id| self.units[id].host);
        let is_array = scopes.any(|id| self.units[id].declarations.iter().any(declares_array));
        (!is_array && dummies.iter().all(|dummy| text::is_name(dummy))).then(|| Header {
            keyword: "function",
            name: name.to_owned(),
            ty: None,
            dummies: dummies.into_iter().map(str::to_owned).collect(),
        })
    }

    fn read_declarations(&mut self, id: UnitId) -> Result<()> {
        while let Some(statement) = self.rest.peek().cloned() {
            match (&statement.kind, self.statement_function(&statement, id)) {
                (Kind::Header(header), _) if ["function", "subroutine"].contains(&header.keyword) => {
                    self.read_subprogram(Some(id))?;
                    continue;
                }
                (Kind::Declaration(_), _) => self.units[id].declarations.push(statement),
                (Kind::Data | Kind::Format, _) => self.units[id].data_and_formats.push(statement),
                (Kind::Entry, _) => self.units[id].body.push(Item::Statement(statement)),
                (_, Some(header)) => {
                    let value = text::sides(&statement.text).map_or("", |(_, value)| value);
                    let text = format!("{}={value}", header.name);
                    let mut unit = Unit::new(statement.position.clone(), Form::Subprogram(header), Some(id));
                    unit.body.push(Item::Statement(Statement { text, label: None, ..statement }));
                    self.add(Unit { is_statement_function: true, ..unit });
                }
                _ => break,
            }
            self.rest.next();
        }
        Ok(())
    }

    fn close_block(&mut self, body: &mut Body, statement: &Statement, closed: Mode) -> Result<()> {
        let (word, error) = (closed.keyword(), |message: String| statement.position.error(message));
        match body.open.pop() {
            Some(Construct::Block(id, mode)) if mode != closed => {
                let line = self.units[id].position.line;
                error(format!("END {word} closes the {} block of line {line}", mode.keyword()))
            }
            Some(Construct::Block(id, _)) => {
                if let Form::Block { close, .. } = &mut self.units[id].form {
                    **close = statement.clone();
                }
                Ok(())
            }
            Some(_) => error(format!("END {word} stands inside a DO loop or an IF that began in or without its block")),
            None => error(format!("END {word} has no {word} before it")),
        }
    }

    fn read_subprogram(&mut self, host: Option<UnitId>) -> Result<()> {
        let position = self.rest.peek().expect("a statement is left").position.clone();
        let header = match self.rest.next_if(|first| matches!(first.kind, Kind::Header(_))).map(|first| first.kind) {
            Some(Kind::Header(header)) => header,
            _ => Header { keyword: "program", name: "MAIN$".to_owned(), ty: None, dummies: Vec::new() },
        };
        let owner = self.add(Unit::new(position.clone(), Form::Subprogram(header), host));
        self.read_declarations(owner)?;
        let mut body = Body { owner, open: Vec::new(), labels: Vec::new(), jumps: Vec::new() };
        loop {
            let (next, current) = (self.rest.next(), body.current());
            if current != owner && next.as_ref().is_none_or(|statement| statement.kind == Kind::End) {
                return self.units[current].position.error("this derivative block is never closed");
            }
            let Some(statement) = next else { return position.error("this program unit has no END") };
            body.labels
                .extend(statement.label.filter(|_| statement.kind != Kind::Format).map(|label| (label, current)));
            body.follow(&statement)?;
            match statement.kind {
                Kind::Header(_) | Kind::Declaration(_) => {
                    return statement
                        .position
                        .error("declarations and nested subprograms come before the first executable statement");
                }
                Kind::Entry if host.is_some() => {
                    return statement.position.error("a nested subprogram cannot have an ENTRY");
                }
                Kind::Data | Kind::Format => self.units[owner].data_and_formats.push(statement.clone()),
                Kind::Open(mode) => {
                    let form = Form::Block { mode, open: statement.clone(), close: Box::new(statement.clone()) };
                    let id = self.add(Unit::new(statement.position.clone(), form, Some(current)));
                    self.units[current].body.push(Item::Block(id));
                    body.open.push(Construct::Block(id, mode));
                }
                Kind::Close(mode) => self.close_block(&mut body, &statement, mode)?,
                Kind::End => {
                    let last = Statement { text: "continue".to_owned(), ..statement };
                    self.units[owner].body.extend(last.label.is_some().then_some(Item::Statement(last)));
                    return body.check_jumps();
                }
                _ => self.units[current].body.push(Item::Statement(statement.clone())),
            }
            body.end_loops(&statement)?;
            if !statement.jumps.is_empty() || statement.text.contains("goto") {
                body.jumps.push((statement, current));
            }
        }
    }
}

pub fn arrange(statements: Vec<Statement>) -> Result<Vec<Unit>> {
    let mut arranger = Arranger { units: Vec::new(), rest: statements.into_iter().peekable() };
    while arranger.rest.peek().is_some() {
        arranger.read_subprogram(None)?;
    }
    Ok(arranger.units)
}
