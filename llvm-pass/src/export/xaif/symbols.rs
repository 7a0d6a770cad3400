//! The symbols of a document that is being imported.

use super::vocabulary::type_named;
use crate::export::tree::Ty;
use crate::ir::{Map, Module, Real, Type};
use adcc_xaif::{Element, Fault, symbol_of};

/// The elements that one array on the stack may have.
const LONGEST_ARRAY: i64 = 1 << 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Scalar,
    Pointer,
    /// Its first index, and its length if that is known.
    Array(i64, Option<u64>),
    Subroutine,
}

#[derive(Clone, Copy)]
pub struct Symbol<'a> {
    pub element: &'a Element,
    pub name: &'a str,
    /// Of the symbol itself if it is a scalar, and else of its elements.
    pub ty: Ty,
    pub shape: Shape,
    pub is_active: bool,
}

/// The type that an element states in a `feType` or the like, or else in the schema's own words.
pub fn stated_type(element: &Element, exact: &str, class: &str) -> Result<Ty, Fault> {
    match (element.get(exact).and_then(type_named), element.get(class).unwrap_or("real")) {
        (Some(ty @ Ty::Real(_)), "real" | "double") | (Some(ty @ Ty::Int { .. }), "integer") => Ok(ty),
        (Some(ty @ Ty::Bool), "bool")
        | (Some(ty @ (Ty::Pointer | Ty::Void)), "opaque")
        | (Some(ty @ Ty::Pointer), "integer") => Ok(ty),
        (Some(_), class) => Err(element.fault(format!("its `{exact}` is not of the type \"{class}\""))),
        (None, "real" | "double") => Ok(Ty::Real(Real::Double)),
        (None, "integer") => Ok(Ty::INDEX),
        (None, "bool") => Ok(Ty::Bool),
        (None, "void") => Ok(Ty::Void),
        (None, other) => Err(element.fault(format!("the type \"{other}\" is not supported"))),
    }
}

pub fn ir_type(module: Module, ty: Ty) -> Type {
    match ty {
        Ty::Bool => module.int(1),
        Ty::Int { bits, .. } => module.int(bits),
        Ty::Real(format) => module.real(format),
        Ty::Pointer => module.pointer(),
        Ty::Void | Ty::Record(_) => module.void(),
    }
}

impl<'a> Symbol<'a> {
    fn read(element: &'a Element) -> Result<Symbol<'a>, Fault> {
        let (name, kind) = (element.require("symbol_id")?, element.get("kind").unwrap_or("variable"));
        let shape = match (element.get("shape").unwrap_or("scalar"), element.all("DimensionBounds").next()) {
            _ if kind == "subroutine" => Shape::Subroutine,
            ("scalar", _) => Shape::Scalar,
            ("vector", _) if kind == "pointer" || element.flag("pointer", false)? => Shape::Pointer,
            ("vector", None) => Shape::Array(0, None),
            ("vector", Some(bounds)) => {
                let (lower, upper) = (bounds.number::<i32>("lower")?.into(), bounds.number::<i64>("upper")?);
                let length = Some(upper.saturating_sub(lower)).filter(|span| (0..LONGEST_ARRAY).contains(span));
                Shape::Array(
                    lower,
                    Some(1 + length.ok_or_else(|| bounds.fault("an array has from 1 to 2^32 elements"))? as u64),
                )
            }
            (other, _) => {
                return Err(element.fault(format!("the shape \"{other}\" is not supported; a vector can stand for it")));
            }
        };
        let ty = if shape == Shape::Subroutine { Ty::Void } else { stated_type(element, "feType", "type")? };
        if ty == Ty::Void && matches!(shape, Shape::Scalar | Shape::Array(_, Some(_))) {
            return Err(element.fault("a variable needs a type"));
        }
        Ok(Symbol { element, name, ty, shape, is_active: element.flag("active", true)? && matches!(ty, Ty::Real(_)) })
    }

    /// The type of a reference to the whole symbol.
    pub fn whole_type(&self) -> Ty {
        if self.shape == Shape::Scalar { self.ty } else { Ty::Pointer }
    }
}

/// A scope and a name.
pub type Key<'a> = (&'a str, &'a str);

pub struct Symbols<'a>(Map<Key<'a>, Symbol<'a>>);

impl<'a> Symbols<'a> {
    pub fn read(program: &'a Element) -> Result<Symbols<'a>, Fault> {
        let mut symbols = Map::default();
        for scope in program.only("ScopeHierarchy")?.all("Scope") {
            for element in scope.all("SymbolTable").flat_map(|table| table.all("Symbol")) {
                let symbol = Symbol::read(element)?;
                if symbols.insert((scope.vertex_id(), symbol.name), symbol).is_some() {
                    return Err(element.fault(format!("its scope already has a symbol `{}`", symbol.name)));
                }
            }
        }
        Ok(Symbols(symbols))
    }

    /// The symbol that an element's attributes name.
    pub fn named_by(&self, element: &'a Element) -> Result<(Key<'a>, Symbol<'a>), Fault> {
        let key = symbol_of(element)?;
        let missing = || element.fault(format!("the scope {} has no symbol `{}`", key.0, key.1));
        Ok((key, *self.0.get(&key).ok_or_else(missing)?))
    }
}
