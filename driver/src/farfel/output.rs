//! Writes each unit as an external subprogram.

use super::blocks::Block;
use super::declarations::{Class, Symbol};
use super::scopes::{Program, SymbolId};
use super::statement::{Kind, Statement};
use super::text;
use super::units::{Form, Item, UnitId};
use super::{Position, Result};

const TEXT_COLUMN: usize = 6;

/// Writes one unit.
pub struct Writer<'a> {
    pub program: &'a Program,
    pub unit: UnitId,
    pub position: Position,
    width: Option<usize>,
    bytes: &'a mut Vec<u8>,
}

fn is_literal(bound: &str) -> bool {
    bound == "*" || bound.parse::<i64>().is_ok()
}

/// The bounds that the taker of an array cannot know, each as a dummy argument and as the actual one.
fn passed_bounds(symbol: &Symbol, name: &str) -> Vec<(String, String)> {
    let dimension = |((lower, upper), k): (&(String, String), usize)| {
        let passed = [("l", lower), ("u", upper)].into_iter().filter(|(_, bound)| !is_literal(bound));
        passed.map(|(side, _)| (format!("{side}{k}${name}"), format!("{side}bound({name},{k})"))).collect::<Vec<_>>()
    };
    symbol.bounds.iter().zip(1..).flat_map(dimension).collect()
}

impl Writer<'_> {
    pub fn labelled(&mut self, label: Option<u32>, text: &str) {
        let Position { file, line, column } = &self.position;
        let room = self.width.map_or(usize::MAX, |width| width.saturating_sub(TEXT_COLUMN).max(1));
        let text = [vec![b' '; (column - 1).saturating_sub(TEXT_COLUMN)], text::decode(text)].concat();
        for (index, piece) in text.chunks(room).enumerate() {
            let label = label.map(|label| label.to_string()).unwrap_or_default();
            let start = if index == 0 { format!("{label:6}") } else { "     &".to_owned() };
            self.bytes.extend([format!("#line {line} \"{file}\"\n{start}").as_bytes(), piece, b"\n"].concat());
        }
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        self.labelled(None, text.as_ref());
    }

    pub fn respell(&self, text: &str) -> String {
        self.program.respell(text, self.unit, self.unit)
    }

    fn statement(&mut self, statement: &Statement) {
        self.position = statement.position.clone();
        let text = match &statement.kind {
            Kind::Declaration(keyword) if keyword == "implicit" => format!("implicit {}", statement.text),
            Kind::Declaration(keyword) => {
                // The host's declarations of a nested function were for that function.
                let is_nested = |entity: &&str| {
                    let id = text::name(entity).and_then(|(name, _)| self.program.find(self.unit, name));
                    id.is_some_and(|id| matches!(self.program.symbol(&id).class, Class::Nested(_)))
                };
                let entities: Vec<&str> =
                    text::split(&statement.text, ',').into_iter().filter(|it| !is_nested(it)).collect();
                if entities.is_empty() && !statement.text.is_empty() {
                    return;
                }
                self.respell(&format!("{keyword} {}", entities.join(",")))
            }
            _ => self.respell(&statement.text),
        };
        self.labelled(statement.label, &text);
    }

    /// What `taker` takes from its hosts, as its dummy arguments, or else as the actual ones of this unit.
    pub fn shared_arguments(&self, taker: UnitId) -> Vec<String> {
        let arguments = |id: &SymbolId| {
            let name = self.program.name_in(self.unit, id);
            let bounds = passed_bounds(self.program.symbol(id), &name).into_iter();
            bounds
                .map(|(dummy, actual)| if taker == self.unit { dummy } else { actual })
                .chain([name])
                .collect::<Vec<_>>()
        };
        self.program.shared[taker].iter().flat_map(arguments).collect()
    }

    fn declare_procedure(&mut self, id: &SymbolId, name: &str) {
        let symbol = self.program.symbol(id);
        if symbol.class == Class::Intrinsic {
            return self.line(format!("intrinsic {name}"));
        }
        // An undeclared name may be that of an intrinsic, which a declaration would hide.
        let is_external = symbol.is_dummy || symbol.class == Class::External;
        if is_external {
            self.line(format!("external {name}"));
        }
        if symbol.declared_type.is_some() || (is_external && symbol.is_function) {
            self.line(format!("{} {name}", self.program.type_of(id)));
        }
    }

    /// Declares a dummy argument that stands for a symbol. An array gets these bounds.
    fn declare_dummy(&mut self, id: &SymbolId, name: &str, bounds: &str) {
        let (symbol, ty) = (self.program.symbol(id), self.program.type_of(id));
        if !matches!(symbol.class, Class::Variable | Class::Result) {
            return self.declare_procedure(id, name);
        }
        let ty = if ty.starts_with("character") { "character*(*)" } else { &ty };
        self.line(if symbol.bounds.is_empty() { format!("{ty} {name}") } else { format!("{ty} {name}({bounds})") });
    }

    fn declare_from_hosts(&mut self) {
        let (program, unit) = (self.program, self.unit);
        let implicit = &program.declared[unit].implicit;
        let rules: Vec<String> = implicit.letters.iter().map(|(letter, ty)| format!("{ty}({letter})")).collect();
        if implicit.is_none || !rules.is_empty() {
            self.line(format!("implicit {}", if rules.is_empty() { "none".to_owned() } else { rules.join(",") }));
        }
        let mut parameters = Vec::new();
        for id in program.mentioned[unit].iter().filter(|id| id.0 != unit && !program.symbol(id).is_dummy) {
            match &program.symbol(id).class {
                Class::Parameter(place, value) => parameters.push((id.0, place, id, value)),
                Class::External | Class::Intrinsic | Class::Called => {
                    self.declare_procedure(id, &program.name_in(unit, id))
                }
                _ => {}
            }
        }
        parameters.sort();
        for (owner, _, id, value) in parameters {
            let [ty, value] = [&program.type_of(id), value].map(|text| program.respell(text, owner, unit));
            self.line(format!("{ty},parameter::{}={value}", program.name_in(unit, id)));
        }
        for id in &program.shared[unit] {
            let (symbol, name) = (program.symbol(id), program.name_in(unit, id));
            passed_bounds(symbol, &name).into_iter().for_each(|(bound, _)| self.line(format!("integer {bound}")));
            let bound =
                |bound: &String, side, k| if is_literal(bound) { bound.clone() } else { format!("{side}{k}${name}") };
            let dimension =
                |((lower, upper), k): (&(_, _), usize)| format!("{}:{}", bound(lower, "l", k), bound(upper, "u", k));
            self.declare_dummy(id, &name, &symbol.bounds.iter().zip(1..).map(dimension).collect::<Vec<_>>().join(","));
        }
    }

    /// Spells out what only the statements of inner units would tell.
    fn complete_declarations(&mut self) {
        let (program, unit) = (self.program, self.unit);
        for (name, symbol) in &program.declared[unit].symbols {
            let id = (unit, name.clone());
            if symbol.is_dummy && symbol.class == Class::Called {
                self.line(format!("external {name}"));
            }
            let is_shared = program.shared.iter().any(|shared| shared.contains(&id));
            let is_untyped = symbol.declared_type.is_none() && (symbol.class == Class::Variable || symbol.is_function);
            let is_typed_by_host = program.units[unit].is_statement_function && symbol.is_dummy;
            if (is_shared && is_untyped && !program.declared[unit].implicit.is_none) || is_typed_by_host {
                self.declare_type(&id, name);
            }
        }
    }

    fn declare_type(&mut self, id: &SymbolId, name: &str) {
        self.line(format!("{} {name}", self.respell(&self.program.type_of(id))));
    }

    /// The internal procedure that stands for a nested subprogram here.
    fn stand_in(&mut self, nested: UnitId) {
        let (program, unit) = (self.program, &self.program.units[nested]);
        let (Some(header), Some(host)) = (unit.header(), unit.host) else { return };
        self.position = unit.position.clone();
        let (name, external) =
            (program.name_in(self.unit, &(host, header.name.clone())), program.external_name(nested));
        let numbered = || header.dummies.iter().zip(1..);
        let spell = |label: fn(usize) -> String| {
            numbered().map(move |(dummy, k)| if dummy == "*" { label(k) } else { format!("a${k}") })
        };
        let dummies = spell(|_| "*".to_owned()).collect::<Vec<_>>().join(",");
        let arguments = spell(|k| format!("*{k}")).chain(self.shared_arguments(nested)).collect::<Vec<_>>().join(",");
        let result = (header.keyword == "function").then(|| program.type_of(&(nested, header.name.clone())));
        self.line(format!(
            "recursive {} {name}({dummies}){}",
            header.keyword,
            result.as_ref().map_or("", |_| "result(r$)")
        ));
        for (dummy, k) in numbered().filter(|(dummy, _)| *dummy != "*") {
            self.declare_dummy(&(nested, dummy.clone()), &format!("a${k}"), "*");
        }
        if let Some(ty) = &result {
            self.line(if nested == self.unit { format!("{ty} r$") } else { format!("{ty} r$,{external}") });
        }
        self.line(format!("{} {external}({arguments})", result.map_or("call", |_| "r$=")));
        for ((_, k), number) in numbered().filter(|(dummy, _)| *dummy == "*").zip(1..) {
            self.line("return");
            self.labelled(Some(k as u32), &format!("return {number}"));
        }
        self.line(format!("end {}", header.keyword));
    }

    fn write_header(&mut self, own_block: Option<&Block>) {
        let (program, id) = (self.program, self.unit);
        let (name, shared) = (program.external_name(id), self.shared_arguments(id));
        let Form::Subprogram(header) = &program.units[id].form else {
            let dummies = [own_block.map(Block::dummies).unwrap_or_default(), shared].concat();
            return self.line(format!("recursive subroutine {name}({})", dummies.join(",")));
        };
        let dummies = [header.dummies.clone(), shared].concat().join(",");
        let result = (id, header.name.clone());
        self.line(match header.keyword {
            "subroutine" => format!("recursive subroutine {name}({dummies})"),
            "function" => format!("recursive function {name}({dummies})result({})", program.name_in(id, &result)),
            keyword => format!("{keyword} {name}"),
        });
    }

    /// Declares the result of a function, unless a statement of its own does.
    fn declare_result(&mut self) {
        let (program, unit) = (self.program, &self.program.units[self.unit]);
        let Some(header) = unit.header().filter(|header| header.keyword == "function") else { return };
        let id = (self.unit, header.name.clone());
        let is_declared = unit.declarations.iter().any(|it| {
            text::mentions(&it.text).iter().any(|it| it.name == header.name)
                && it.kind != Kind::Declaration("implicit".to_owned())
        });
        if !is_declared
            && (program.symbol(&id).declared_type.is_some() || !program.declared[self.unit].implicit.is_none)
        {
            self.declare_type(&id, &program.name_in(self.unit, &id));
        }
    }

    fn write_unit(&mut self) -> Result<()> {
        let (program, id) = (self.program, self.unit);
        let unit = &program.units[id];
        let own_block = unit.header().is_none().then(|| Block::new(program, id)).transpose()?;
        let blocks = program.blocks_in(id).map(|block| Block::new(program, block)).collect::<Result<Vec<_>>>()?;
        self.write_header(own_block.as_ref());
        if unit.host.is_some() {
            self.declare_from_hosts();
        }
        let is_in_table = |it: &&Statement| unit.host.is_some() && it.kind == Kind::Declaration("implicit".to_owned());
        unit.declarations.iter().filter(|it| !is_in_table(it)).for_each(|statement| self.statement(statement));
        self.position = unit.position.clone();
        self.declare_result();
        self.complete_declarations();
        own_block.iter().for_each(|block| block.declare_inside(self));
        let owner = program.subprogram_of(id);
        let inherited =
            program.units[owner].data_and_formats.iter().filter(|it| owner == id || it.kind == Kind::Format);
        inherited.for_each(|statement| self.statement(statement));

        own_block.iter().for_each(|block| block.enter(self));
        for item in &unit.body {
            match item {
                Item::Statement(statement) => self.statement(statement),
                Item::Block(inner) => {
                    blocks.iter().filter(|block| block.id == *inner).for_each(|block| block.request(self))
                }
            }
        }
        own_block.iter().for_each(|block| block.leave(self));
        if program.named_by(id).next().is_some() || blocks.iter().any(Block::has_aliases) {
            self.line("contains");
        }
        program.named_by(id).for_each(|nested| self.stand_in(nested));
        blocks.iter().for_each(|block| block.define_helpers(self));
        self.line("end");
        Ok(())
    }
}

pub fn write(program: &Program, width: Option<usize>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for (id, unit) in program.units.iter().enumerate() {
        Writer { program, unit: id, position: unit.position.clone(), width, bytes: &mut bytes }.write_unit()?;
    }
    Ok(bytes)
}
