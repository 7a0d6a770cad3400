//! Prints expressions, with the parentheses and casts that C or `-Wall` needs and no others.

use super::lanes;
use super::library::{self, CALLBACKS, spelling};
use super::signatures::{self, Parameter};
use super::types::{Pointer, Types};
use crate::export::tree::{Address, Expr, Kind, Operator, Ty, VariableId};
use crate::ir::{Map, Module, Real, Value};

/// How tightly the outermost operator binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Choice,
    Or,
    And,
    Bits,
    Comparison,
    Shift,
    Sum,
    Product,
    Prefix,
    Atom,
}

#[derive(Clone)]
pub struct Code {
    pub text: String,
    level: Level,
    pointer: Option<Pointer>,
    /// Has the right value, but in a smaller type.
    is_narrow: bool,
}

impl Code {
    fn new(text: String, level: Level) -> Code {
        Code { text, level, pointer: None, is_narrow: false }
    }

    fn pointing(self, pointer: Pointer) -> Code {
        Code { pointer: Some(pointer), ..self }
    }

    fn within(&self, level: Level) -> String {
        if self.level < level { format!("({})", self.text) } else { self.text.clone() }
    }

    fn cast(&self, ty: &str) -> Code {
        Code::new(format!("({ty}){}", self.within(Level::Prefix)), Level::Prefix)
    }

    fn cast_pointer(self, to: &Pointer) -> Code {
        if self.pointer.as_ref() == Some(to) { self } else { self.cast(&to.declare("")).pointing(to.clone()) }
    }

    /// For a context that converts what it can.
    pub fn passed_as(self, to: &Pointer) -> Code {
        if self.pointer.as_ref().is_none_or(|from| from.converts_to(to)) { self } else { self.cast_pointer(to) }
    }
}

/// What a variable's or a symbol's name stands for.
#[derive(Clone)]
pub enum Meaning {
    Value,
    Pointer(Pointer),
    /// One value in memory, which IR knows by its address.
    Object(Pointer),
    Function(Vec<Parameter>),
}

#[derive(Clone)]
pub struct Named {
    pub name: String,
    pub meaning: Meaning,
}

pub struct Printer<'a> {
    pub module: Module,
    pub types: &'a Types,
    pub symbols: &'a Map<Value, Named>,
    pub variables: Map<VariableId, Named>,
    /// The last named parameter, for `va_start`.
    pub last_parameter: String,
}

/// Octal escapes have a fixed length, so no text can end one early, close the string or form a trigraph.
pub fn quoted(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b'\n' => "\\n".to_owned(),
        b'"' | b'\\' | b'?' => format!("\\{}", byte as char),
        b' '..=b'~' => (byte as char).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}

fn is_vector(ty: Ty) -> bool {
    matches!(ty, Ty::Record(record) if lanes::type_name(record).is_some())
}

fn signed(text: String) -> Code {
    let level = if text.starts_with('-') { Level::Prefix } else { Level::Atom };
    Code::new(text, level)
}

fn number(value: Value, format: Real) -> Code {
    let (rounded, suffix) = (value.as_number().expect("a constant real"), spelling(format).1.replace('l', "L"));
    let sign = if rounded.is_sign_negative() { "-" } else { "" };
    match value.extended_bits() {
        Some(bits)
            if (bits >> 64) & 0x7fff != 0x7fff
                && (value.ty().number(rounded) != value || rounded.fract() != 0.0 || rounded.abs() > 1e15) =>
        {
            signed(format!("{sign}0x{:x}p{}L", bits as u64, ((bits >> 64) as i64 & 0x7fff).max(1) - 16383 - 63))
        }
        _ if rounded.is_finite() && format == Real::Single => signed(format!("{:?}f", rounded as f32)),
        _ if rounded.is_finite() => signed(format!("{rounded:?}{suffix}")),
        _ => signed(format!("{sign}{}", if rounded.is_nan() { "NAN" } else { "INFINITY" })).cast(spelling(format).0),
    }
}

pub fn symbol_of(operator: Operator) -> (&'static str, bool) {
    let (symbol, level) = syntax(operator);
    (symbol, level != Level::Comparison && level > Level::And)
}

fn syntax(operator: Operator) -> (&'static str, Level) {
    use Operator::*;
    match operator {
        Add => ("+", Level::Sum),
        Subtract => ("-", Level::Sum),
        Multiply => ("*", Level::Product),
        Divide => ("/", Level::Product),
        Remainder => ("%", Level::Product),
        ShiftLeft => ("<<", Level::Shift),
        ShiftRight => (">>", Level::Shift),
        BitAnd => ("&", Level::Bits),
        BitOr => ("|", Level::Bits),
        BitXor => ("^", Level::Bits),
        Equal => ("==", Level::Comparison),
        Unequal => ("!=", Level::Comparison),
        Less => ("<", Level::Comparison),
        AtMost => ("<=", Level::Comparison),
        Greater => (">", Level::Comparison),
        AtLeast => (">=", Level::Comparison),
        And => ("&&", Level::And),
        Or => ("||", Level::Or),
    }
}

impl Printer<'_> {
    fn integer(&self, number: i128, ty: Ty) -> Code {
        let suffix = if ty.is_unsigned() { "u" } else { "" };
        match ty {
            Ty::Bool => Code::new((number != 0).to_string(), Level::Atom),
            Ty::Pointer => Code::new("NULL".to_owned(), Level::Atom).pointing(Pointer::opaque("void")),
            Ty::Record(_) => self.record(ty, "0"),
            _ if number.unsigned_abs() < 1 << 31 => {
                Code { is_narrow: ty.size() != 4, ..signed(format!("{number}{suffix}")) }
            }
            Ty::Int { bits: 128, .. } => {
                let halves = format!("(uint128){:#x}u << 64 | {:#x}u", (number >> 64) as u64, number as u64);
                Code::new(halves, Level::Bits).cast(&self.types.name(ty))
            }
            Ty::Int { bits, is_signed: true } if number == -1 << (bits - 1) => {
                Code::new(format!("INT{bits}_MIN"), Level::Atom)
            }
            _ if ty.is_unsigned() => {
                Code { is_narrow: ty.size() == 8 && number < 1 << 32, ..signed(format!("{number:#x}u")) }
            }
            _ => signed(number.to_string()),
        }
    }

    fn record(&self, ty: Ty, members: &str) -> Code {
        let name = self.types.name(ty);
        Code::new(
            if is_vector(ty) { format!("FOUR({name}, {members})") } else { format!("(({name}){{{members}}})") },
            Level::Atom,
        )
    }

    fn named(&self, Named { name, meaning }: &Named) -> Code {
        let code = Code::new(name.clone(), Level::Atom);
        match meaning {
            Meaning::Value => code,
            Meaning::Pointer(pointer) => code.pointing(pointer.clone()),
            Meaning::Object(pointer) => Code::new(format!("&{name}"), Level::Prefix).pointing(pointer.clone()),
            Meaning::Function(_) => code.cast("uintptr_t").cast_pointer(&Pointer::opaque("void")),
        }
    }

    fn name_behind(&self, expr: &Expr) -> Option<&Named> {
        match &expr.kind {
            Kind::Variable(id) => self.variables.get(id),
            Kind::Global(symbol) => self.symbols.get(symbol),
            _ => None,
        }
    }

    /// In the very type of the expression.
    fn exact(&self, expr: &Expr) -> Code {
        let code = self.print(expr);
        if code.is_narrow { code.cast(&self.types.name(expr.ty)) } else { code }
    }

    /// For an assignment, an argument or a result, which convert numbers by themselves.
    pub fn assigned(&self, expr: &Expr) -> Code {
        let is_integer = |ty: Ty| matches!(ty, Ty::Int { .. });
        match &expr.kind {
            Kind::Convert(inner)
                if is_integer(inner.ty) && is_integer(expr.ty) && inner.ty.size() <= expr.ty.size() =>
            {
                self.print(inner)
            }
            Kind::Int(number) if expr.ty.is_unsigned() && (0..1 << 31).contains(number) => signed(number.to_string()),
            _ => self.print(expr),
        }
    }

    fn pointer_to(&self, element: Ty, like: &Code) -> Pointer {
        self.types.pointer_to(element).with_const(like.pointer.as_ref().is_some_and(Pointer::is_const))
    }

    fn offset(&self, address: &Address) -> Code {
        let base = self.print(&address.base);
        let own = base.pointer.as_ref().map(|pointer| pointer.element).filter(|&element| element != Ty::Void);
        let element = own.filter(|element| address.index(element.size()).is_some()).unwrap_or(Ty::BYTE);
        let (pointer, index) = (self.pointer_to(element, &base), address.index(element.size()).expect("it divides"));
        let (symbol, index) = if let Kind::Negate(inner) = index.kind { ("-", *inner) } else { ("+", index) };
        let text = format!(
            "{} {symbol} {}",
            base.cast_pointer(&pointer).within(Level::Sum),
            self.print(&index).within(Level::Product)
        );
        Code::new(text, Level::Sum).pointing(pointer)
    }

    /// The place that a load reads, or that a store writes.
    pub fn place(&self, pointer: &Expr, ty: Ty, is_volatile: bool, is_written: bool) -> Code {
        let (address, wanted) = (Address::of(pointer), self.types.pointer_to(ty));
        let (base, index) = match address.index(ty.size()) {
            Some(index) => (&address.base, index),
            None => (pointer, Expr::int(Ty::INDEX, 0)),
        };
        let mut code = self.print(base);
        let is_direct = !is_volatile
            && code
                .pointer
                .as_ref()
                .is_some_and(|from| from.element == wanted.element && !(is_written && from.is_const()));
        match (self.name_behind(base), &index.kind) {
            (Some(Named { name, meaning: Meaning::Object(_) }), Kind::Int(0)) if is_direct => {
                return Code::new(name.clone(), Level::Atom);
            }
            _ if is_volatile => code = code.cast(&format!("volatile {} *", wanted.target)),
            _ if !is_direct => {
                code = code.clone().cast_pointer(&if is_written { wanted } else { self.pointer_to(ty, &code) })
            }
            _ => {}
        }
        match index.kind {
            Kind::Int(0) if !is_direct => Code::new(format!("*{}", code.within(Level::Prefix)), Level::Prefix),
            _ => Code::new(format!("{}[{}]", code.within(Level::Atom), self.print(&index).text), Level::Atom),
        }
    }

    fn binary(&self, operator: Operator, [left, right]: &[Expr; 2]) -> Code {
        let (symbol, level) = syntax(operator);
        let (mut first, mut second) = (self.print(left), self.print(right));
        if let (Operator::Remainder, Ty::Real(format)) = (operator, left.ty) {
            return Code::new(format!("fmod{}({}, {})", spelling(format).1, first.text, second.text), Level::Atom);
        }
        let is_tested = level == Level::Comparison && !left.ty.is_unsigned();
        if first.is_narrow && (level == Level::Shift || second.is_narrow && !is_tested) {
            first = self.exact(left);
        }
        if first
            .pointer
            .as_ref()
            .zip(second.pointer.as_ref())
            .is_some_and(|(one, other)| !one.converts_to(other) && !other.converts_to(one))
        {
            second = second.cast("const void *");
        }
        // gcc asks for parentheses wherever people tend to misread the order.
        let (before, after) = match level {
            Level::Sum => (Level::Sum, Level::Product),
            Level::Product => (Level::Product, Level::Prefix),
            Level::Comparison if left.ty == Ty::Bool => (Level::Atom, Level::Atom),
            Level::Comparison => (Level::Sum, Level::Sum),
            Level::And | Level::Or => (if first.level == level { level } else { Level::Comparison }, Level::Comparison),
            _ => (Level::Prefix, Level::Prefix),
        };
        Code::new(format!("{} {symbol} {}", first.within(before), second.within(after)), level)
    }

    fn choose(&self, [condition, then, otherwise]: &[Expr; 3]) -> Code {
        let (first, mut second) = (self.print(then), self.print(otherwise));
        let mut pointer = first.pointer.clone().filter(|_| then.kind != Kind::Int(0)).or(second.pointer.clone());
        if let Some(common) = pointer.as_mut().filter(|_| then.kind != Kind::Int(0) && otherwise.kind != Kind::Int(0)) {
            second = second.cast_pointer(common);
        }
        let [condition, then, otherwise] = [&self.print(condition), &first, &second].map(|code| code.within(Level::Or));
        let is_narrow = first.is_narrow && second.is_narrow;
        Code { pointer, is_narrow, ..Code::new(format!("{condition} ? {then} : {otherwise}"), Level::Choice) }
    }

    fn convert(&self, inner: &Expr, to: Ty) -> Code {
        let code = self.print(inner);
        match (inner.ty, to) {
            (_, Ty::Pointer) => code.cast("uintptr_t").cast_pointer(&Pointer::opaque("void")),
            (Ty::Int { bits, is_signed }, Ty::Int { bits: wide, is_signed: true })
                if bits < wide && (is_signed || bits < 32) =>
            {
                Code { is_narrow: wide > 32, ..code }
            }
            _ => code.cast(&self.types.name(to)),
        }
    }

    fn argument(&self, argument: &Expr, parameter: &Parameter) -> String {
        match parameter {
            Parameter::Value(_) => self.assigned(argument).text,
            Parameter::Pointer(pointer) => self.print(argument).passed_as(pointer).text,
            Parameter::Copied(ty) => format!("*{}", self.print(argument).cast(&format!("const {ty} *")).text),
        }
    }

    /// The headers' own prototypes take any pointer as a `void *`, and text as it is.
    fn library_argument(&self, name: &str, index: usize, argument: &Expr) -> String {
        let code = self.print(argument);
        let takes_any =
            name.starts_with("mem") && index > 0 || ["memset", "memcpy", "memmove", "free", "realloc"].contains(&name);
        let is_fit = |from: &Pointer| {
            from.target == "void" || takes_any && (index > 0 || !from.is_const()) || code.text.starts_with('"')
        };
        match CALLBACKS.iter().find(|row| (row.0, row.1) == (name, index)) {
            Some((.., ty)) => code.cast("uintptr_t").cast(ty).text,
            None if code.pointer.as_ref().is_some_and(|from| !is_fit(from)) => code.cast("void *").text,
            None => self.assigned(argument).text,
        }
    }

    fn call(&self, callee: &Expr, arguments: &[Expr], site: Value, ty: Ty) -> Code {
        let (passed, fixed) = (signatures::of_call(site, self.types), site.call_type().parameters().len());
        let fits = site.callee().is_some_and(|callee| callee.global_type() == site.call_type());
        let (name, parameters) = match self.name_behind(callee).filter(|_| fits) {
            Some(Named { name, meaning: Meaning::Function(parameters) }) => (name.clone(), &parameters[..]),
            _ => {
                let types = passed[..fixed].iter().map(|parameter| parameter.declare("", self.types));
                let pointer =
                    self.types.declare(ty, &format!("(*){}", signatures::list(types, site.call_type().is_variadic())));
                (self.print(callee).cast("uintptr_t").cast(&pointer).within(Level::Atom), &passed[..fixed])
            }
        };
        if ["LOAD4", "STORE4"].contains(&name.as_str()) {
            let arguments: Vec<String> = arguments.iter().map(|argument| self.print(argument).text).collect();
            return Code::new(format!("{name}({})", arguments.join(", ")), Level::Atom);
        }
        let is_library = library::header_of(&name).is_some();
        let argument = |(index, argument): (usize, &Expr)| match parameters.get(index) {
            None if !matches!(passed[index], Parameter::Copied(_)) => self.exact(argument).text,
            _ if is_library => self.library_argument(&name, index, argument),
            parameter => self.argument(argument, parameter.unwrap_or(&passed[index])),
        };
        let mut arguments: Vec<String> = arguments.iter().enumerate().map(argument).collect();
        arguments.extend((name == "START_ARGUMENTS").then(|| self.last_parameter.clone()));
        let code = Code::new(format!("{name}({})", arguments.join(", ")), Level::Atom);
        match ty {
            _ if !site.is_used() => code,
            Ty::Pointer if is_library && !name.ends_with("alloc") => code.cast_pointer(&Pointer::opaque("void")),
            Ty::Pointer => code.pointing(Pointer::opaque("void")),
            Ty::INDEX if is_library => code.cast("int64_t"),
            _ => code,
        }
    }

    pub fn print(&self, expr: &Expr) -> Code {
        let typed = |code: Code| if expr.ty == Ty::Pointer { code.pointing(Pointer::opaque("void")) } else { code };
        match &expr.kind {
            Kind::Int(number) => self.integer(*number, expr.ty),
            Kind::Number(value) => number(*value, value.ty().real().expect("a constant real")),
            Kind::Variable(_) | Kind::Global(_) => self.named(self.name_behind(expr).expect("it is declared")),
            Kind::Offset(address) => self.offset(address),
            Kind::Load { address, is_volatile } => {
                let place = self.place(address, expr.ty, *is_volatile, false);
                if expr.ty.size() == 1 { place.cast(&self.types.name(expr.ty)) } else { typed(place) }
            }
            Kind::Negate(inner) => {
                let inner = self.exact(inner);
                Code::new(
                    format!("-{}", inner.within(if inner.text.starts_with('-') { Level::Atom } else { Level::Prefix })),
                    Level::Prefix,
                )
            }
            Kind::Not(inner) => Code::new(format!("!{}", self.print(inner).within(Level::Prefix)), Level::Prefix),
            Kind::Binary(operator, both) => self.binary(*operator, both),
            Kind::Choose(all) => self.choose(all),
            Kind::Convert(inner) => self.convert(inner, expr.ty),
            Kind::Reinterpret(inner) => {
                let [from, to] = [inner.ty, expr.ty].map(|ty| self.types.name(ty));
                typed(Code::new(format!("REINTERPRET({from}, {to}, {})", self.print(inner).text), Level::Atom))
            }
            Kind::Member(whole, index) if is_vector(whole.ty) => {
                Code::new(format!("LANE({}, {index})", self.print(whole).text), Level::Atom)
            }
            Kind::Member(whole, index) => {
                typed(Code::new(format!("{}.m{index}", self.print(whole).within(Level::Atom)), Level::Atom))
            }
            Kind::Record(members) => {
                let member = |member| self.print(member).passed_as(&Pointer::opaque("void")).text;
                let members: Vec<String> = members.iter().map(member).collect();
                self.record(expr.ty, &members.join(", "))
            }
            Kind::Call { callee, arguments, site } => self.call(callee, arguments, *site, expr.ty),
        }
    }
}
