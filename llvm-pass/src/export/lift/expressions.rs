//! The expression for each instruction. LLVM's integers have no sign, so each operation says how it reads them.

use super::placement::Placement;
use super::variables::Variables;
use crate::export::tree::{Address, Expr, Kind, Operator, Statement, Ty, VariableId};
use crate::ir::{Block, GepStep, Map, Module, Op, Type, Value};
use std::cmp::Ordering;

pub struct Lifter<'a> {
    pub module: Module,
    pub placement: &'a Placement,
    pub variables: Variables,
}

/// The expression for a constant.
pub fn constant(module: Module, value: Value) -> Expr {
    let variables = Variables { list: Vec::new(), ids: Map::default() };
    Lifter { module, placement: &Placement::default(), variables }.value(value)
}

/// The type in which integers of a width are computed with.
fn arithmetic_type(ty: Type, is_signed: bool) -> Ty {
    Ty::Int { bits: ty.int_bits().next_power_of_two().max(32), is_signed }
}

fn is_odd(ty: Type) -> bool {
    ty.int_bits() < 8 || !ty.int_bits().is_power_of_two()
}

/// The low bits of an integer, as a value of the given type is held.
fn narrowed(value: Expr, ty: Type) -> Expr {
    if !is_odd(ty) {
        return if value.ty.size() == Ty::of(ty).size() { value } else { value.convert(Ty::of(ty)) };
    }
    let wide = Ty::Int { bits: 8 * value.ty.size().max(Ty::of(ty).size()).max(4) as u32, is_signed: false };
    let masked = Expr::binary(Operator::BitAnd, value.convert(wide), Expr::int(wide, (1 << ty.int_bits()) - 1));
    match Ty::of(ty) {
        Ty::Bool => Expr::binary(Operator::Unequal, masked, Expr::int(wide, 0)),
        held => masked.convert(held),
    }
}

impl Lifter<'_> {
    pub fn variable(&self, id: VariableId) -> Expr {
        Expr::new(self.variables.list[id].ty, Kind::Variable(id))
    }

    pub fn value(&self, value: Value) -> Expr {
        let ty = Ty::of(value.ty());
        match value.as_wide_int() {
            _ if self.placement.is_inlined(value) || value.is_constant_expression() => self.computed(value),
            _ if !value.is_constant() => self.variable(self.variables.ids[&value]),
            _ if value.is_alias() => self.value(value.resolved()),
            _ if value.is_global() => Expr::new(ty, Kind::Global(value)),
            Some(number) if is_odd(value.ty()) => Expr::int(ty, number & ((1 << value.ty().int_bits()) - 1)),
            Some(number) => Expr::int(ty, number),
            None if matches!(ty, Ty::Real(_)) => {
                Expr::new(ty, Kind::Number(if value.is_undefined() { value.ty().zero() } else { value }))
            }
            None if value.is_zero() || value.is_undefined() => Expr::int(ty, 0),
            None => Expr::new(ty, Kind::Record(self.members(value))),
        }
    }

    /// A value in the type that stands for LLVM's, whatever sign it was computed with.
    pub fn plain(&self, value: Value) -> Expr {
        self.value(value).convert(Ty::of(value.ty()))
    }

    /// An integer in the type of its arithmetic.
    fn extended(&self, value: Value, is_signed: bool) -> Expr {
        let (ty, to) = (value.ty(), arithmetic_type(value.ty(), is_signed));
        if !is_signed || !is_odd(ty) {
            return self.value(value).convert(Ty::of(ty).with_sign(is_signed)).convert(to);
        }
        let (unsigned, spare) = (self.extended(value, false), i128::from(8 * to.size() - i64::from(ty.int_bits())));
        let raised = Expr::binary(Operator::ShiftLeft, unsigned, Expr::int(to.with_sign(false), spare));
        Expr::binary(Operator::ShiftRight, raised.convert(to), Expr::int(to, spare))
    }

    fn members(&self, whole: Value) -> Vec<Expr> {
        if matches!(whole.op(), Op::InsertValue | Op::InsertElement) && self.placement.is_inlined(whole) {
            return self.inserted(whole);
        }
        (0..whole.ty().count()).map(|index| self.member(whole, index)).collect()
    }

    fn member(&self, whole: Value, index: u64) -> Expr {
        match whole.is_constant().then(|| whole.constant_member(index)).flatten() {
            Some(member) => self.plain(member),
            None => Expr::new(Ty::of(whole.ty().member(index)), Kind::Member(self.value(whole).into(), index)),
        }
    }

    fn inserted(&self, at: Value) -> Vec<Expr> {
        let index =
            if at.op() == Op::InsertValue { at.indices()[0].into() } else { at.operand(2).as_int().unwrap_or(0) };
        let mut members = self.members(at.operand(0));
        members.get_mut(index as usize).into_iter().for_each(|member| *member = self.plain(at.operand(1)));
        members
    }

    /// Adds an index to an address. A constant part or factor of the index joins those of the address.
    fn add_index(&self, address: &mut Address, index: Value, scale: i64) {
        let is_open = self.placement.is_inlined(index) && index.ty().int_bits() == 64 && index.operand_count() == 2;
        let small =
            is_open.then(|| index.operand(1).as_int()).flatten().filter(|number| number.unsigned_abs() < 1 << 20);
        match (index.op(), small.filter(|_| scale.unsigned_abs() < 1 << 20)) {
            (Op::Mul, Some(factor)) => self.add_index(address, index.operand(0), scale * factor),
            (Op::Shl, Some(bits @ 0..20)) => self.add_index(address, index.operand(0), scale << bits),
            (Op::Add, Some(number)) => {
                address.bytes = address.bytes.wrapping_add(number * scale);
                self.add_index(address, index.operand(0), scale)
            }
            _ if scale == 0 => {}
            _ => address.terms.push((self.extended(index, true).convert(Ty::INDEX), scale)),
        }
    }

    fn offset(&self, at: Value) -> Kind {
        let mut address = Address::of(&self.value(at.operand(0)));
        for step in at.gep_steps(self.module) {
            match step {
                GepStep::Bytes(bytes) => address.bytes = address.bytes.wrapping_add(bytes),
                GepStep::Scaled { index, size } => self.add_index(&mut address, index, size),
            }
        }
        Kind::Offset(address.into())
    }

    /// Whether an operation that does not care about signs is best written unsigned.
    fn prefers_unsigned(&self, operands: [Value; 2]) -> bool {
        let is_unsigned = |value: Value| match self.variables.ids.get(&value) {
            Some(&id) => self.variables.list[id].ty.is_unsigned(),
            None => matches!(value.op(), Op::PtrToInt | Op::LShr),
        };
        operands.into_iter().any(is_unsigned)
    }

    fn integer_arithmetic(&self, at: Value) -> Expr {
        use Operator::*;
        let [left, right] = [at.operand(0), at.operand(1)];
        let bits = at.ty().int_bits();
        let is_exact = || at.is_instruction() && at.has_no_signed_wrap() && bits > 1;
        // A 64-bit count that takes a small step is never near the end of its range.
        let is_small_step = bits == 64 && right.as_int().is_some_and(|step| step.unsigned_abs() < 1 << 16);
        let is_signed = !self.prefers_unsigned([left, right]);
        let (operator, is_signed) = match at.op() {
            Op::Add => (Add, is_signed && (is_exact() || is_small_step)),
            Op::Sub => (Subtract, is_signed && (is_exact() || is_small_step)),
            Op::Mul => (Multiply, is_signed && is_exact()),
            Op::SDiv | Op::UDiv => (Divide, at.op() == Op::SDiv),
            Op::SRem | Op::URem => (Remainder, at.op() == Op::SRem),
            Op::AShr | Op::LShr => (ShiftRight, at.op() == Op::AShr),
            Op::Shl => (ShiftLeft, false),
            Op::And => (BitAnd, is_signed),
            Op::Or => (if at.is_disjoint_or() { Add } else { BitOr }, is_signed),
            _ => (BitXor, is_signed),
        };
        let result = match (operator, right.as_int()) {
            (ShiftLeft, Some(count @ 0..16)) if is_exact() => {
                Expr::binary(Multiply, Expr::int(arithmetic_type(at.ty(), true), 1 << count), self.extended(left, true))
            }
            (Add, Some(step)) if (-(1 << 16)..0).contains(&step) => {
                let left = self.extended(left, is_signed);
                Expr::binary(Subtract, left.clone(), Expr::int(left.ty, (-step).into()))
            }
            _ => Expr::binary(operator, self.extended(left, is_signed), self.extended(right, is_signed)),
        };
        narrowed(result, at.ty())
    }

    fn compare_integers(&self, at: Value) -> Expr {
        let (relation, operands) = (at.relation(), [at.operand(0), at.operand(1)]);
        let is_equality = relation.order == Ordering::Equal;
        let is_signed = if is_equality { !self.prefers_unsigned(operands) } else { relation.is_signed };
        let [left, right] = operands.map(|operand| match Ty::of(operand.ty()) {
            Ty::Pointer | Ty::Bool if is_equality => self.value(operand),
            Ty::Pointer => self.value(operand).convert(Ty::INDEX.with_sign(is_signed)),
            _ => self.extended(operand, is_signed && !(is_equality && is_odd(operand.ty()))),
        });
        let operator = match relation.order {
            Ordering::Equal => Operator::Equal,
            Ordering::Less => Operator::Less,
            Ordering::Greater => Operator::Greater,
        };
        let test = Expr::binary(operator, left, right);
        if relation.is_negated { test.negated() } else { test }
    }

    /// The predicates from 8 on are the opposites of those before, in reverse order.
    pub fn compare_reals(&self, predicate: u32, [left, right]: [Value; 2]) -> Expr {
        use Operator::*;
        let test = |operator, left, right| Expr::binary(operator, self.value(left), self.value(right));
        match predicate {
            0 => Expr::int(Ty::Bool, 0),
            1..=5 => test([Equal, Greater, AtLeast, Less, AtMost][predicate as usize - 1], left, right),
            6 => Expr::binary(Or, test(Less, left, right), test(Greater, left, right)),
            7 if left == right || right.as_number().is_some_and(|number| !number.is_nan()) => test(Equal, left, left),
            7 => Expr::binary(And, test(Equal, left, left), test(Equal, right, right)),
            _ => self.compare_reals(15 - predicate, [left, right]).negated(),
        }
    }

    fn real_arithmetic(&self, at: Value) -> Expr {
        let [left, right] = [at.operand(0), at.operand(1)].map(|operand| self.value(operand));
        let two = || self.value(at.ty().number(2.0));
        match (at.op(), &left.kind, &right.kind) {
            (Op::FAdd, _, Kind::Negate(inner)) => Expr::binary(Operator::Subtract, left, (**inner).clone()),
            (Op::FAdd, Kind::Negate(inner), _) => Expr::binary(Operator::Subtract, right, (**inner).clone()),
            (Op::FAdd, ..) if left == right => Expr::binary(Operator::Multiply, two(), left),
            (Op::FAdd, ..) => Expr::binary(Operator::Add, left, right),
            (Op::FSub, ..) => Expr::binary(Operator::Subtract, left, right),
            (Op::FMul, _, Kind::Number(_)) => Expr::binary(Operator::Multiply, right, left),
            (Op::FMul, ..) => Expr::binary(Operator::Multiply, left, right),
            (Op::FDiv, ..) => Expr::binary(Operator::Divide, left, right),
            _ => Expr::binary(Operator::Remainder, left, right),
        }
    }

    fn choose(&self, at: Value) -> Expr {
        let [condition, then, otherwise] = [0, 1, 2].map(|index| self.plain(at.operand(index)));
        match (at.ty().is_int() && at.ty().int_bits() == 1, &then.kind, &otherwise.kind) {
            (true, _, Kind::Int(0)) => Expr::binary(Operator::And, condition, then),
            (true, Kind::Int(1), _) => Expr::binary(Operator::Or, condition, otherwise),
            _ => Expr::new(then.ty, Kind::Choose(Box::new([condition, then, otherwise]))),
        }
    }

    fn place(&self, access: Value, address: Value, ty: Type) -> Expr {
        Expr::new(Ty::of(ty), Kind::Load { address: self.value(address).into(), is_volatile: access.is_volatile() })
    }

    /// The expression that computes an instruction or a constant expression.
    pub fn computed(&self, at: Value) -> Expr {
        let (ty, first) = (Ty::of(at.ty()), || self.value(at.operand(0)));
        let kind = match at.op() {
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem => return self.real_arithmetic(at),
            Op::And if ty == Ty::Bool => return Expr::binary(Operator::And, first(), self.value(at.operand(1))),
            Op::Or if ty == Ty::Bool => return Expr::binary(Operator::Or, first(), self.value(at.operand(1))),
            Op::Xor if ty == Ty::Bool && at.operand(1).as_int() == Some(-1) => return first().negated(),
            Op::ICmp => return self.compare_integers(at),
            Op::FCmp => return self.compare_reals(at.float_predicate(), [at.operand(0), at.operand(1)]),
            Op::Select => return self.choose(at),
            Op::Load => return self.place(at, at.operand(0), at.ty()),
            Op::Trunc => return narrowed(first(), at.ty()),
            Op::PtrToInt => return narrowed(first().convert(Ty::INDEX.with_sign(false)), at.ty()),
            Op::FpToSi | Op::FpToUi => {
                return narrowed(first().convert(arithmetic_type(at.ty(), at.op() == Op::FpToSi)), at.ty());
            }
            Op::FpExt | Op::FpTrunc => return first().convert(ty),
            Op::SExt if is_odd(at.ty()) => return narrowed(self.extended(at.operand(0), true), at.ty()),
            Op::SExt | Op::SiToFp => return self.extended(at.operand(0), true).convert(ty),
            Op::ZExt | Op::UiToFp => {
                return self.extended(at.operand(0), at.is_non_negative() && !is_odd(at.operand(0).ty())).convert(ty);
            }
            Op::IntToPtr => return self.extended(at.operand(0), false).convert(Ty::INDEX.with_sign(false)).convert(ty),
            Op::ExtractElement => return self.member(at.operand(0), at.operand(1).as_int().unwrap_or(0) as u64),
            Op::ExtractValue => {
                let indices = at.indices();
                let inner = |whole: Expr, &index: &u32| {
                    let Ty::Record(ty) = whole.ty else { unreachable!("only a record has members") };
                    Expr::new(Ty::of(ty.member(index.into())), Kind::Member(whole.into(), index.into()))
                };
                return indices[1..].iter().fold(self.member(at.operand(0), indices[0].into()), inner);
            }
            Op::BitCast if at.ty().is_int() && is_odd(at.ty()) => {
                return narrowed(Expr::new(ty, Kind::Reinterpret(first().into())), at.ty());
            }
            Op::BitCast => Kind::Reinterpret(self.plain(at.operand(0)).into()),
            Op::FNeg => Kind::Negate(first().into()),
            Op::Gep => self.offset(at),
            Op::InsertValue | Op::InsertElement => Kind::Record(self.inserted(at)),
            Op::Call => {
                let arguments = at.arguments().into_iter().map(|argument| self.plain(argument)).collect();
                Kind::Call { callee: self.value(at.called_value()).into(), arguments, site: at }
            }
            _ => return self.integer_arithmetic(at),
        };
        Expr::new(ty, kind)
    }

    fn assign(&self, id: VariableId, value: Expr) -> Statement {
        let variable = self.variable(id);
        let value = value.convert(variable.ty);
        Statement::Assign(variable, value)
    }

    /// The statements of a block, without its terminator.
    pub fn statements(&self, block: Block) -> Vec<Statement> {
        let statement = |at: Value| match (at.op(), self.variables.ids.get(&at)) {
            _ if self.placement.is_inlined(at) || at == block.terminator() => None,
            (Op::Phi | Op::Alloca, _) => None,
            (Op::Store, _) => {
                let stored = self.plain(at.operand(0));
                Some(Statement::Assign(self.place(at, at.operand(1), at.operand(0).ty()), stored))
            }
            (_, Some(&id)) => Some(self.assign(id, self.computed(at))),
            (Op::Call, None) => Some(Statement::Call(self.computed(at))),
            _ => None,
        };
        block.instructions().into_iter().filter_map(statement).collect()
    }

    /// Sets the phis of a block all at once. The counter of a loop comes last if it can.
    pub fn copies(&mut self, from: Block, to: Block) -> Vec<Statement> {
        let mut tested = Vec::new();
        to.terminator().branch_condition().inspect(|&condition| self.placement.leaves(condition, &mut tested));
        let mut phis = to.phis();
        phis.sort_by_key(|phi| tested.contains(phi));
        let copy = |phi: Value| Some((*self.variables.ids.get(&phi)?, self.value(phi.incoming_from(from))));
        let mut pending: Vec<(VariableId, Expr)> = phis.into_iter().filter_map(copy).collect();
        pending.retain(|(id, value)| value.kind != Kind::Variable(*id));
        let mut statements = Vec::new();
        while !pending.is_empty() {
            let is_unread = |id: VariableId| pending.iter().all(|(other, value)| *other == id || !value.reads(id));
            if let Some(free) = pending.iter().position(|&(id, _)| is_unread(id)) {
                let (id, value) = pending.remove(free);
                statements.push(self.assign(id, value));
                continue;
            }
            let reads_others =
                |(id, value): &(VariableId, Expr)| pending.iter().any(|other| other.0 != *id && value.reads(other.0));
            let index = pending.iter().position(reads_others).expect("the copies form a cycle");
            let spare = self.variables.add_like(pending[index].0);
            let value = std::mem::replace(&mut pending[index].1, self.variable(spare));
            statements.push(self.assign(spare, value));
        }
        statements
    }
}
