//! How types are spelled.
//!
//! IR may read as one type what it wrote as another, which C forbids. So only one type, and `char`, reaches memory
//! under its own name. Every other does so as `any_NAME`, which tells the compiler to expect that.

use super::lanes;
use super::library::spelling;
use crate::export::tree::Ty;
use crate::ir::{OrderedSet, Real, Type};
use std::cell::RefCell;

/// The type of a pointer in C.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pointer {
    /// What it points at, with any `const`.
    pub target: String,
    /// `Void` unless indexing it gives values of this type.
    pub element: Ty,
}

impl Pointer {
    pub fn opaque(target: &str) -> Pointer {
        Pointer { target: target.to_owned(), element: Ty::Void }
    }

    pub fn is_const(&self) -> bool {
        self.target.starts_with("const ") && !self.target.ends_with('*')
    }

    pub fn with_const(self, is_const: bool) -> Pointer {
        if is_const && !self.is_const() { Pointer { target: format!("const {}", self.target), ..self } } else { self }
    }

    /// Whether C converts this pointer to another without a cast.
    pub fn converts_to(&self, to: &Pointer) -> bool {
        let [from_bare, to_bare] = [self, to].map(|pointer| &pointer.target[if pointer.is_const() { 6 } else { 0 }..]);
        (to.is_const() || !self.is_const()) && (from_bare == to_bare || from_bare == "void" || to_bare == "void")
    }

    pub fn declare(&self, name: &str) -> String {
        format!("{}{}*{name}", self.target, if self.target.ends_with('*') { "" } else { " " })
    }
}

pub struct Types {
    /// The one real type that reaches memory under its own name.
    pub plain: Real,
    records: RefCell<OrderedSet<Type>>,
    /// The other definitions that the file needs.
    definitions: RefCell<OrderedSet<String>>,
}

impl Types {
    pub fn new(plain: Real) -> Types {
        Types { plain, records: RefCell::default(), definitions: RefCell::default() }
    }

    pub fn define(&self, definition: String) {
        self.definitions.borrow_mut().insert(definition);
    }

    pub fn name(&self, ty: Ty) -> String {
        let sign = if ty.is_unsigned() { "u" } else { "" };
        match ty {
            Ty::Void => "void".to_owned(),
            Ty::Bool => "bool".to_owned(),
            Ty::Int { bits: 32, is_signed } => if is_signed { "int" } else { "unsigned" }.to_owned(),
            Ty::Int { bits: 128, .. } => format!("{sign}int128"),
            Ty::Int { bits, .. } => format!("{sign}int{bits}_t"),
            Ty::Real(format) => spelling(format).0.to_owned(),
            Ty::Pointer => "void *".to_owned(),
            Ty::Record(vector) if let Some(name) = lanes::type_name(vector) => name.to_owned(),
            Ty::Record(record) => {
                let known = self.records.borrow().get_index_of(&record);
                let name = format!(
                    "struct values{}",
                    known.unwrap_or_else(|| self.records.borrow_mut().insert_full(record).0) + 1
                );
                if known.is_none() {
                    let member = |(ty, index)| format!(" {};", self.declare(Ty::of(ty), &format!("m{index}")));
                    let members: String = record.members().zip(0u64..).map(member).collect();
                    self.define(format!("{name} {{{} }};", if members.is_empty() { " char none;" } else { &members }));
                }
                name
            }
        }
    }

    pub fn declare(&self, ty: Ty, name: &str) -> String {
        format!("{}{}{name}", self.name(ty), if ty == Ty::Pointer { "" } else { " " })
    }

    /// A pointer to values of a type.
    pub fn pointer_to(&self, element: Ty) -> Pointer {
        let element = if element == Ty::Bool { Ty::BYTE } else { element.with_sign(true) };
        let target = match element {
            Ty::BYTE => "char".to_owned(),
            _ if element == Ty::Void || element == Ty::Real(self.plain) => self.name(element),
            _ => {
                let bare =
                    if element == Ty::Pointer { "pointer".to_owned() } else { self.name(element).replace(' ', "_") };
                let alias = format!("any_{}", bare.trim_end_matches("_t"));
                self.define(format!("typedef {} MAY_ALIAS;", self.declare(element, &alias)));
                alias
            }
        };
        Pointer { target, element }
    }

    /// The struct that stands for an argument of which the callee gets a copy.
    pub fn by_value(&self, bytes: u64, alignment: u32) -> String {
        let (element, size) = if alignment > 8 {
            ("long double", 16)
        } else if bytes.is_multiple_of(8) {
            ("int64_t", 8)
        } else {
            ("char", 1)
        };
        let name = format!("any_{bytes}_bytes{}", if alignment > 8 { "_aligned" } else { "" });
        self.define(format!(
            "typedef struct MAY_ALIAS {{ {element} words[{}]; }} {name};",
            bytes.div_ceil(size).max(1)
        ));
        name
    }

    pub fn definitions(&self) -> Vec<String> {
        self.definitions.borrow().iter().cloned().collect()
    }
}
