//! Global variables: an array of scalars where one will do, and else a struct with its padding written out.

use super::expressions::{Meaning, Printer, quoted};
use super::types::{Pointer, Types};
use crate::diagnostic::Diagnostic;
use crate::export::lift::{constant, storage};
use crate::export::tree::Ty;
use crate::ir::{Module, Value, demangle};

/// C99 promises string literals only up to about this length.
const LONGEST_LITERAL: usize = 4000;
const VALUES_IN_A_LINE: usize = 6;

/// Values of one type, side by side.
struct Run {
    offset: u64,
    ty: Ty,
    values: Vec<Value>,
}

impl Run {
    fn end(&self) -> u64 {
        self.offset + self.values.len() as u64 * self.ty.size() as u64
    }
}

/// Adds the scalars of a constant. Whole aggregates of zeros are left to the padding.
fn flatten(module: Module, value: Value, offset: u64, runs: &mut Vec<Run>) {
    let ty = Ty::of(value.ty());
    match runs.last_mut() {
        _ if let Ty::Record(whole) = ty => {
            for index in (0..whole.count()).filter(|_| !value.is_zero() && !value.is_undefined()) {
                let member = value.constant_member(index).expect("a constant has its members");
                flatten(module, member, offset + module.offset_of(whole, index), runs);
            }
        }
        Some(run) if run.ty == ty && run.end() == offset => run.values.push(value),
        _ => runs.push(Run { offset, ty, values: vec![value] }),
    }
}

pub struct Datum {
    variable: Value,
    runs: Vec<Run>,
    /// For an array or a scalar: the type and the number of its elements.
    elements: Option<(Ty, u64)>,
}

impl Datum {
    /// The message of an error names what stands in the way.
    pub fn new(module: Module, variable: Value, is_defined: bool) -> Result<Datum, Diagnostic> {
        let mut runs = Vec::new();
        let first_value = variable.initializer().filter(|value| is_defined && !value.is_zero());
        first_value.inspect(|&value| flatten(module, value, 0, &mut runs));
        let name = demangle(&variable.name());
        if variable.is_thread_local() {
            return Err(Diagnostic::new(format!("the thread-local variable `{name}`")));
        } else if runs.iter().any(|run| run.offset % run.ty.size() as u64 != 0) {
            return Err(Diagnostic::new(format!("the packed variable `{name}`")));
        }
        let (bytes, usual) =
            (module.stride_of(variable.global_type()), storage(module, variable, variable.global_type(), 1));
        let elements = match &runs[..] {
            [] => Some(usual),
            [run] if run.offset == 0 && run.ty.size() >= usual.0.size() => {
                Some((run.ty, bytes.div_ceil(run.ty.size() as u64)))
            }
            _ => None,
        };
        Ok(Datum { variable, runs, elements })
    }

    /// The string literal that can stand for the variable.
    pub fn literal(&self) -> Option<String> {
        let [Run { offset: 0, ty: Ty::BYTE, values }] = &self.runs[..] else { return None };
        let bytes: Vec<u8> = values.iter().map(|byte| byte.as_int().map(|byte| byte as u8)).collect::<Option<_>>()?;
        let is_whole = self.variable.global_type().is_array() && bytes.len() < LONGEST_LITERAL;
        let is_text = self.variable.is_read_only() && self.variable.is_local() && self.variable.alignment() <= 1;
        (is_whole && is_text).then(|| quoted(bytes.strip_suffix(&[0]).unwrap_or(&bytes)))
    }

    pub fn meaning(&self, types: &Types, name: &str) -> Meaning {
        let is_const = self.variable.is_read_only();
        match self.elements {
            _ if self.literal().is_some() => Meaning::Pointer(types.pointer_to(Ty::BYTE)),
            Some((element, 1)) if !self.variable.global_type().is_array() => {
                Meaning::Object(types.pointer_to(element).with_const(is_const))
            }
            Some((element, _)) => Meaning::Pointer(types.pointer_to(element).with_const(is_const)),
            None => Meaning::Object(Pointer::opaque(&format!("struct {name}_fields")).with_const(is_const)),
        }
    }

    /// The members of the struct, with the values of each.
    fn fields(&self, module: Module) -> Vec<(Ty, u64, &[Value])> {
        let (mut fields, mut end) = (Vec::new(), 0);
        for run in &self.runs {
            fields.extend((run.offset > end).then(|| (Ty::BYTE, run.offset - end, &[][..])));
            fields.push((run.ty, run.values.len() as u64, &run.values[..]));
            end = run.end();
        }
        let bytes = module.stride_of(self.variable.global_type());
        fields.extend((bytes > end).then(|| (Ty::BYTE, bytes - end, &[][..])));
        fields
    }

    /// The declaration, without `static` or `extern`.
    pub fn declaration(&self, printer: &Printer) -> String {
        let (named, types) = (&printer.symbols[&self.variable], printer.types);
        if self.elements.is_none() {
            let field = |(index, (ty, count, _))| format!(" {} m{index}[{count}];", types.pointer_to(ty).target);
            let fields: String = self.fields(printer.module).into_iter().enumerate().map(field).collect();
            types.define(format!("struct {}_fields {{{fields} }};", named.name));
        }
        let natural = self.runs.iter().map(|run| run.ty).chain(self.elements.map(|(ty, _)| ty)).map(Ty::size).max();
        let alignment = self.variable.alignment();
        let is_odd = alignment > 16 || i64::from(alignment.min(8)) > natural.unwrap_or(1) && self.elements.is_none();
        let aligned = if is_odd { format!(" ALIGNED({alignment})") } else { String::new() };
        match (&named.meaning, self.elements) {
            (Meaning::Pointer(to), _) if self.variable.is_declaration() => format!("{} {}[]", to.target, named.name),
            (Meaning::Pointer(to), Some((_, count))) => format!("{} {}[{count}]{aligned}", to.target, named.name),
            (Meaning::Object(to), _) => format!("{} {}{aligned}", to.target, named.name),
            _ => unreachable!("a variable is in memory"),
        }
    }

    /// ` = ...`
    pub fn first_value(&self, printer: &Printer) -> String {
        let scalar =
            |&value: &Value| printer.print(&constant(printer.module, value)).passed_as(&Pointer::opaque("void")).text;
        let list = |values: &[Value]| {
            let lines =
                values.chunks(VALUES_IN_A_LINE).map(|line| line.iter().map(scalar).collect::<Vec<_>>().join(", "));
            format!(
                "{{{}}}",
                if values.is_empty() { "0".to_owned() } else { lines.collect::<Vec<_>>().join(",\n    ") }
            )
        };
        match (&self.runs[..], &printer.symbols[&self.variable].meaning) {
            ([], _) if !self.variable.is_read_only() => String::new(),
            (runs, Meaning::Object(_)) if self.elements.is_some() => {
                format!(" = {}", runs.first().map_or("0".to_owned(), |run| scalar(&run.values[0])))
            }
            (runs, _) if self.elements.is_some() => format!(" = {}", list(runs.first().map_or(&[], |run| &run.values))),
            _ => {
                let fields = self.fields(printer.module).into_iter().map(|(.., values)| list(values));
                format!(" = {{{}}}", fields.collect::<Vec<_>>().join(",\n    "))
            }
        }
    }
}
