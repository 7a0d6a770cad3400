//! Compiles the references and expressions of a document, and checks their types.
//!
//! A derivative is not a number here. Its *carrier* is a real whose value means nothing and whose derivative, as the
//! engine finds it, is the one meant. Carriers are only ever added and scaled, so the engine's forward mode is the
//! module's own code, and its reverse mode the transpose of that. In memory and in calls a value and its carrier
//! travel as one real: `Marker::Like`.

use super::symbols::{Key, Shape, Symbol, Symbols, ir_type, stated_type};
use super::vocabulary::{FUNCTIONS, GLOBAL_SCOPE, OPERATORS, TESTS, intrinsic, type_name, type_named};
use crate::export::tree::{Operator, Ty};
use crate::ir::{Builder, FloatTest, Function, Map, Op, Real, Relation, Value};
use crate::rules::{Guard, Marker, Term};
use adcc_xaif::{Element, Expression, Fault};
use std::cmp::Ordering;

#[derive(Clone, Copy)]
pub struct Typed {
    pub value: Value,
    pub ty: Ty,
    pub is_carrier: bool,
}

fn plain(value: Value, ty: Ty) -> Typed {
    Typed { value, ty, is_carrier: false }
}

/// What a reference names.
#[derive(Clone, Copy)]
pub enum Place {
    /// A scalar of the function: the slots of its value and of its carrier.
    Scalar {
        ty: Ty,
        value: Value,
        carrier: Value,
        is_active: bool,
    },
    Memory {
        ty: Ty,
        address: Value,
        is_active: bool,
    },
    Address(Value),
}

pub struct Evaluator<'a> {
    pub builder: Builder,
    pub symbols: &'a Symbols<'a>,
    /// The functions that the document defines.
    pub functions: &'a Map<&'a str, Function>,
    pub locals: Map<Key<'a>, Place>,
    /// Whether the function has derivative code. If not, the engine differentiates its values.
    pub is_differentiated: bool,
}

fn is_integer(ty: Ty) -> bool {
    matches!(ty, Ty::Int { .. })
}

fn is_real(ty: Ty) -> bool {
    matches!(ty, Ty::Real(_))
}

/// Digits in the form that LLVM reads: decimal, or hexadecimal as in C.
fn is_numeral(text: &str) -> bool {
    let is_hexadecimal = |digits: &str| {
        let parts = digits.split_once('p');
        parts.is_some_and(|(whole, power)| {
            !whole.starts_with('+') && u64::from_str_radix(whole, 16).is_ok() && power.parse::<i16>().is_ok()
        })
    };
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    unsigned.strip_prefix("0x").is_some_and(is_hexadecimal)
}

impl<'a> Evaluator<'a> {
    /// The slots of a symbol, which start as zeros.
    pub fn local(&mut self, key: Key<'a>, symbol: Symbol) -> Result<Place, Fault> {
        let (builder, module) = (&self.builder, self.builder.module);
        let zeroed = |ty: Ty| {
            let slot = builder.slot(ir_type(module, ty));
            Builder::after(slot).store(ir_type(module, ty).zero(), slot);
            slot
        };
        let place = match symbol.shape {
            _ if let Some(&known) = self.locals.get(&key) => return Ok(known),
            Shape::Subroutine if let Some(function) = self.functions.get(symbol.name) => Place::Address(**function),
            Shape::Subroutine | Shape::Array(..) if key.0 == GLOBAL_SCOPE.to_string() => {
                let global = module
                    .global(symbol.name)
                    .filter(|at| at.as_function().is_some() == (symbol.shape == Shape::Subroutine));
                Place::Address(
                    global.ok_or_else(|| symbol.element.fault(format!("the program has no such `{}`", symbol.name)))?,
                )
            }
            _ if key.0 == GLOBAL_SCOPE.to_string() => {
                return Err(symbol.element.fault("a global variable is a vector that the program has"));
            }
            Shape::Array(_, Some(length)) => {
                let slot = builder.slot(ir_type(module, symbol.ty).array(length));
                let wanted = symbol
                    .element
                    .number::<u32>("annotation")
                    .ok()
                    .filter(|bytes| bytes.is_power_of_two() && *bytes <= 4096);
                slot.set_alignment(slot.alignment().max(wanted.unwrap_or(1)));
                Place::Address(slot)
            }
            Shape::Scalar | Shape::Pointer => {
                let ty = symbol.whole_type();
                Place::Scalar { ty, value: zeroed(ty), carrier: zeroed(ty), is_active: symbol.is_active && is_real(ty) }
            }
            _ => {
                return Err(symbol
                    .element
                    .fault("it has no storage: it is neither an argument nor an array with bounds"));
            }
        };
        self.locals.insert(key, place);
        Ok(place)
    }

    pub fn place(&mut self, reference: &'a Element) -> Result<Place, Fault> {
        let (key, symbol) = self.symbols.named_by(reference.only("SymbolReference")?)?;
        let whole = self.local(key, symbol)?;
        if reference.all("ArrayElementReference").next().is_none() {
            return Ok(whole);
        }
        let triplet = reference.only("ArrayElementReference")?.only("IndexTriplet")?;
        if symbol.whole_type() != Ty::Pointer || symbol.shape == Shape::Scalar || symbol.ty == Ty::Void {
            return Err(triplet.fault(format!("`{}` is not an array", symbol.name)));
        } else if triplet.children.len() > 1 {
            return Err(triplet.fault("slices are not supported"));
        }
        let index = self.expression(triplet.only("Index")?)?;
        if !is_integer(index.ty) {
            return Err(triplet.fault(format!("a subscript is an integer, and this is {}", type_name(index.ty))));
        }
        let (builder, module) = (&self.builder, self.builder.module);
        let lower = if let Shape::Array(lower, _) = symbol.shape { lower } else { 0 };
        let index = builder.binary(Op::Sub, self.converted(index, Ty::INDEX).value, module.i64(lower));
        let address = builder.element(ir_type(module, symbol.ty), self.read(whole).value, index);
        Ok(Place::Memory { ty: symbol.ty, address, is_active: symbol.is_active })
    }

    /// A real with the first's value and the second's derivative.
    fn like(&self, value: Value, carrier: Value) -> Value {
        Marker::build_like_once(&self.builder, value, carrier)
    }

    pub fn read(&self, place: Place) -> Typed {
        match place {
            Place::Scalar { ty, value: address, .. } | Place::Memory { ty, address, .. } => {
                plain(self.builder.load(ir_type(self.builder.module, ty), address), ty)
            }
            Place::Address(address) => plain(address, Ty::Pointer),
        }
    }

    pub fn carrier(&self, place: Place, at: &Element) -> Result<Typed, Fault> {
        match place {
            Place::Scalar { ty, carrier: address, is_active: true, .. }
            | Place::Memory { ty, address, is_active: true } => Ok(Typed {
                is_carrier: true,
                ..plain(self.builder.load(ir_type(self.builder.module, ty), address), ty)
            }),
            _ => Err(at.fault("only an active real has a derivative")),
        }
    }

    /// A value together with its derivative, as other functions take it.
    pub fn joined(&self, place: Place) -> Typed {
        let read = self.read(place);
        match place {
            Place::Scalar { carrier, .. } if self.is_differentiated && is_real(read.ty) => {
                plain(self.like(read.value, self.builder.load(read.value.ty(), carrier)), read.ty)
            }
            _ => read,
        }
    }

    /// Converts a value as an assignment may.
    pub fn fitted(&self, given: Typed, ty: Ty, at: &Element) -> Result<Value, Fault> {
        if given.ty == ty || is_integer(given.ty) && (is_integer(ty) || is_real(ty)) || is_real(given.ty) && is_real(ty)
        {
            return Ok(self.converted(given, ty).value);
        }
        Err(at.fault(format!("a value of the type {} stands where {} is needed", type_name(given.ty), type_name(ty))))
    }

    /// Sets a value, and with `is_joined` its derivative too.
    pub fn write(&self, place: Place, given: Typed, is_joined: bool, at: &Element) -> Result<(), Fault> {
        let (Place::Scalar { ty, value: address, is_active, .. } | Place::Memory { ty, address, is_active }) = place
        else {
            return Err(at.fault("an array or a subroutine cannot be assigned to"));
        };
        if given.is_carrier {
            return Err(at.fault("a derivative can only be assigned to a derivative"));
        }
        let mut value = self.fitted(given, ty, at)?;
        match place {
            Place::Scalar { carrier, .. } if is_joined && is_active => _ = self.builder.store(value, carrier),
            Place::Memory { .. } if !is_joined && self.is_differentiated && is_real(ty) => {
                value = self.like(value, if is_active { self.read(place).value } else { value.ty().zero() });
            }
            _ => {}
        }
        self.builder.store(value, address);
        Ok(())
    }

    pub fn write_carrier(&self, place: Place, given: Typed, at: &Element) -> Result<(), Fault> {
        let ty = self.carrier(place, at)?.ty;
        if !given.is_carrier && !given.value.is_zero() {
            return Err(at.fault("a derivative must be a sum of derivatives, each times a value"));
        }
        let carrier = self.fitted(given, ty, at)?;
        match place {
            Place::Memory { address, .. } => self.builder.store(self.like(self.read(place).value, carrier), address),
            Place::Scalar { carrier: slot, .. } => self.builder.store(carrier, slot),
            Place::Address(_) => unreachable!("it has a carrier"),
        };
        Ok(())
    }

    /// A derivative times a value, which is 0 if either is.
    pub fn scaled(&self, carrier: Typed, factor: Typed, at: &Element) -> Result<Typed, Fault> {
        if factor.is_carrier {
            return Err(at.fault("a product of derivatives is not linear"));
        }
        let factor = self.fitted(factor, carrier.ty, at)?;
        let value = match factor.as_number().filter(|number| number.is_finite() && *number != 0.0) {
            Some(_) => self.builder.binary(Op::FMul, carrier.value, factor),
            None => Marker::Scale(Guard::Either)
                .build(&self.builder, &[carrier.value, self.like(factor, factor.ty().zero())]),
        };
        Ok(Typed { value, ..carrier })
    }

    pub fn converted(&self, given: Typed, ty: Ty) -> Typed {
        let (builder, to, is_signed) =
            (&self.builder, ir_type(self.builder.module, ty), matches!(given.ty, Ty::Int { is_signed: true, .. }));
        let value = match (given.ty, ty) {
            (from, to) if from == to => given.value,
            (Ty::Real(_), Ty::Real(_)) => builder.resize_real(given.value, to),
            (Ty::Real(_), _) => builder.cast(if ty.is_unsigned() { Op::FpToUi } else { Op::FpToSi }, given.value, to),
            (_, Ty::Real(_)) => builder.cast(if is_signed { Op::SiToFp } else { Op::UiToFp }, given.value, to),
            (Ty::Pointer, _) => builder.cast(Op::PtrToInt, given.value, to),
            (_, Ty::Pointer) => builder.cast(Op::IntToPtr, given.value, to),
            _ => builder.resize_int(given.value, to, is_signed),
        };
        Typed { value, ty, ..given }
    }

    pub fn constant(&self, element: &Element) -> Result<Typed, Fault> {
        let (ty, text) = (stated_type(element, "feType", "type")?, element.require("value")?.trim());
        let made = ir_type(self.builder.module, ty);
        let value = match ty {
            Ty::Bool => self.builder.module.bool(element.flag("value", false)?),
            Ty::Pointer if text == "0" => made.zero(),
            Ty::Int { bits, .. } => {
                let number = Some(element.number::<i128>("value")?)
                    .filter(|number| (-1 << (bits - 1)..1 << bits).contains(number));
                made.wide_int(number.ok_or_else(|| element.fault(format!("{text} does not fit {}", type_name(ty))))?)
            }
            Ty::Real(_) if is_numeral(text) => made.decimal(text),
            Ty::Real(Real::Single) => made.number(element.number::<f32>("value")?.into()),
            Ty::Real(_) => made.number(element.number("value")?),
            _ => return Err(element.fault("there are no constants of this type")),
        };
        Ok(plain(value, ty))
    }

    /// Brings numbers to one type: the widest real among them, or else the widest integer.
    fn balanced(&self, operands: &[Typed], at: &Element) -> Result<Vec<Typed>, Fault> {
        if let Some(odd) = operands.iter().find(|operand| !is_real(operand.ty) && !is_integer(operand.ty)) {
            return Err(at.fault(format!("its operands are numbers, and one is {}", type_name(odd.ty))));
        }
        // A real constant takes the format of the other operands, unless the operation states its own.
        let rank = |operand: &&Typed| {
            (
                is_real(operand.ty),
                !is_real(operand.ty) || !operand.value.is_constant(),
                operand.ty.size(),
                operand.ty.is_unsigned(),
            )
        };
        let widest = operands.iter().max_by_key(rank).map_or(Ty::Void, |operand| operand.ty);
        let stated = at
            .get("annotation")
            .and_then(type_named)
            .filter(|&ty| at.name == "Intrinsic" && (is_real(ty) || is_integer(ty) && !is_real(widest)));
        Ok(operands.iter().map(|&operand| self.converted(operand, stated.unwrap_or(widest))).collect())
    }

    fn test(&self, at: &Element, operands: &[Typed]) -> Result<Value, Fault> {
        let (builder, name) = (&self.builder, at.require("name")?);
        let are = |ty: Ty| operands.iter().all(|operand| operand.ty == ty);
        let operator = TESTS.iter().find(|row| row.1 == name).map(|row| row.0);
        let (order, is_negated, real_test) = match (operator, operands) {
            _ if operands.iter().any(|operand| operand.is_carrier) => {
                return Err(at.fault("a derivative cannot be tested"));
            }
            (None, [only]) if name == "not" && are(Ty::Bool) => return Ok(builder.not(only.value)),
            (None, [left, right]) if name == "xor" && are(Ty::Bool) => {
                return Ok(builder.binary(Op::Xor, left.value, right.value));
            }
            (Some(Operator::And), [left, right]) if are(Ty::Bool) => {
                return Ok(builder.select(left.value, right.value, builder.module.bool(false)));
            }
            (Some(Operator::Or), [left, right]) if are(Ty::Bool) => {
                return Ok(builder.select(left.value, builder.module.bool(true), right.value));
            }
            (Some(Operator::Equal), [_, _]) => (Ordering::Equal, false, 1),
            (Some(Operator::Unequal), [_, _]) => (Ordering::Equal, true, 14),
            (Some(Operator::Greater), [_, _]) => (Ordering::Greater, false, 2),
            (Some(Operator::AtLeast), [_, _]) => (Ordering::Less, true, 3),
            (Some(Operator::Less), [_, _]) => (Ordering::Less, false, 4),
            (Some(Operator::AtMost), [_, _]) => (Ordering::Greater, true, 5),
            _ => return Err(at.fault(format!("there is no `{name}` with operands of this number and type"))),
        };
        let is_identity = order == Ordering::Equal && (are(Ty::Pointer) || are(Ty::Bool));
        let both = if is_identity { operands.to_vec() } else { self.balanced(operands, at)? };
        Ok(match both[0].ty {
            Ty::Real(_) => builder.compare_reals(real_test, both[0].value, both[1].value),
            ty => builder.relate(
                Relation { order, is_negated, is_signed: !ty.is_unsigned() },
                both[0].value,
                both[1].value,
            ),
        })
    }

    fn arithmetic(&self, operator: Operator, left: Typed, right: Typed) -> Option<Value> {
        let (builder, is_signed) = (&self.builder, !left.ty.is_unsigned());
        let either = |signed, unsigned| if is_signed { signed } else { unsigned };
        let (real, integer) = match operator {
            Operator::Add => (Some(Op::FAdd), Op::Add),
            Operator::Subtract => (Some(Op::FSub), Op::Sub),
            Operator::Multiply => (Some(Op::FMul), Op::Mul),
            Operator::Divide => (Some(Op::FDiv), either(Op::SDiv, Op::UDiv)),
            Operator::Remainder => (None, either(Op::SRem, Op::URem)),
            Operator::ShiftLeft => (None, Op::Shl),
            Operator::ShiftRight => (None, either(Op::AShr, Op::LShr)),
            Operator::BitAnd => (None, Op::And),
            Operator::BitOr => (None, Op::Or),
            _ => (None, Op::Xor),
        };
        let result = builder.binary(if is_real(left.ty) { real? } else { integer }, left.value, right.value);
        Some(if is_signed && matches!(result.op(), Op::Add | Op::Sub | Op::Mul) {
            result.without_signed_wrap()
        } else {
            result
        })
    }

    /// An intrinsic with a derivative among its operands.
    fn linear(&self, at: &Element, name: &str, operands: &[Typed]) -> Result<Typed, Fault> {
        let is_term = |operand: &Typed| operand.is_carrier || operand.value.is_zero();
        let carried = |value, like: Typed| Ok(Typed { value, ty: like.ty, is_carrier: true });
        match (name, &self.balanced(operands, at)?[..]) {
            ("add_scal_scal", &[left, right]) if operands.iter().all(is_term) => {
                carried(self.builder.binary(Op::FAdd, left.value, right.value), left)
            }
            ("sub_scal_scal", &[left, right]) if operands.iter().all(is_term) => {
                carried(self.builder.binary(Op::FSub, left.value, right.value), left)
            }
            ("minus_scal", &[only]) => carried(self.builder.negate(only.value), only),
            ("convert_scal", &[only]) if is_real(stated_type(at, "annotation", "rType")?) => Ok(only),
            ("mul_scal_scal" | "times_scal_scal", &[left, right]) if left.is_carrier => self.scaled(left, right, at),
            ("mul_scal_scal" | "times_scal_scal", &[left, right]) => self.scaled(right, left, at),
            ("div_scal_scal", &[left, right]) if !right.is_carrier => self.scaled(
                left,
                plain(self.builder.binary(Op::FDiv, right.value.ty().number(1.0), right.value), right.ty),
                at,
            ),
            _ => Err(at.fault(format!("this `{name}` is not linear in the derivatives"))),
        }
    }

    fn intrinsic(&self, at: &Element, operands: &[Typed]) -> Result<Typed, Fault> {
        let (builder, name) = (&self.builder, at.require("name")?);
        let unknown = || at.fault(format!("there is no `{name}` with operands of this number and type"));
        match (name, operands) {
            _ if operands.iter().any(|operand| operand.is_carrier) => return self.linear(at, name, operands),
            ("convert_scal", &[only]) => {
                let ty = stated_type(at, "annotation", "rType")?;
                let is_address = |one: Ty, other: Ty| one == Ty::Pointer && !is_integer(other);
                let is_possible =
                    ![Ty::Void, Ty::Bool].contains(&ty) && !is_address(ty, only.ty) && !is_address(only.ty, ty);
                return is_possible.then(|| self.converted(only, ty)).ok_or_else(unknown);
            }
            ("offset_scal_scal", &[base, bytes]) if base.ty == Ty::Pointer && is_integer(bytes.ty) => {
                return Ok(plain(builder.offset(base.value, self.converted(bytes, Ty::INDEX).value), Ty::Pointer));
            }
            ("select_scal_scal_scal", &[condition, then, otherwise]) if condition.ty == Ty::Bool => {
                let both = if then.ty == otherwise.ty {
                    vec![then, otherwise]
                } else {
                    self.balanced(&[then, otherwise], at)?
                };
                return Ok(plain(builder.select(condition.value, both[0].value, both[1].value), both[0].ty));
            }
            _ => {}
        }
        let operands = self.balanced(operands, at)?;
        let (stem, first) = (name.trim_end_matches("_scal"), *operands.first().ok_or_else(unknown)?);
        let terms: Vec<Term> = operands.iter().map(|operand| Term::new(builder, operand.value)).collect();
        let function =
            FUNCTIONS.into_iter().find(|&function| intrinsic(function, 1 + usize::from(function == "pow")) == name);
        let value = match (stem, &operands[..], is_real(first.ty)) {
            _ if name != intrinsic(stem, operands.len()) => None,
            (_, &[left, right], _) if let Some(row) = OPERATORS.iter().find(|row| row.1 == stem) => {
                self.arithmetic(row.0, left, right)
            }
            ("minus", [_], true) => Some(builder.negate(first.value)),
            ("minus", [_], false) => Some(builder.binary(Op::Sub, first.value.ty().zero(), first.value)),
            ("times", [_, _], true) => {
                Some(Marker::Scale(Guard::Either).build(builder, &[terms[0].value, terms[1].value]))
            }
            ("sign", [_], true) => {
                let step = |test: FloatTest| {
                    builder.cast(
                        Op::UiToFp,
                        Marker::settled(test as u32).build(builder, &[first.value, first.value.ty().zero()]),
                        first.value.ty(),
                    )
                };
                Some(builder.binary(Op::FSub, step(FloatTest::Greater), step(FloatTest::Less)))
            }
            (.., true) => function.map(|function| Term::call(function, &terms).value),
            _ => None,
        };
        Ok(plain(value.ok_or_else(unknown)?, first.ty))
    }

    pub fn expression(&mut self, parent: &'a Element) -> Result<Typed, Fault> {
        let mut values: Vec<Typed> = Vec::new();
        for (vertex, operands) in Expression::read(parent)?.vertices {
            let operands: Vec<Typed> = operands.into_iter().map(|index| values[index]).collect();
            values.push(match vertex.name.as_str() {
                "Constant" | "VariableReference" if !operands.is_empty() => {
                    return Err(vertex.fault("it takes no operands"));
                }
                "Constant" => self.constant(vertex)?,
                "VariableReference" => {
                    let place = self.place(vertex)?;
                    if vertex.flag("deriv", false)? { self.carrier(place, vertex)? } else { self.read(place) }
                }
                "BooleanOperation" => plain(self.test(vertex, &operands)?, Ty::Bool),
                "Intrinsic" => self.intrinsic(vertex, &operands)?,
                _ => return Err(vertex.fault("it is not supported in an expression")),
            });
        }
        Ok(values.pop().expect("an expression has a root"))
    }
}

impl Place {
    pub fn ty(self) -> Ty {
        match self {
            Place::Scalar { ty, .. } | Place::Memory { ty, .. } => ty,
            Place::Address(_) => Ty::Pointer,
        }
    }
}
