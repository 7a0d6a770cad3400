//! The actual arguments of a request. Each arrives as a descriptor, like that of `runtime/descriptor.h`.

use crate::ir::{Builder, Function, Module, Op, Real, Type, Value};
use crate::rules::allocatables::is_descriptor;

/// The members of a descriptor.
pub const BASE: u32 = 0;
pub const ELEMENT_BYTES: u32 = 1;
pub const RANK: u32 = 3;
pub const TYPE: u32 = 4;
const DIMENSIONS: u32 = 7;

pub const CHARACTER: i64 = 40;
const DERIVED: i64 = 42;
const VERSION: i64 = 20240719;
/// Descriptors may be copied to each other.
const LONGEST_CHAIN: usize = 200;

/// The variables behind `ad_wrt`, `ad_in` and the other marks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Argument,
    Global,
    Inputs,
    Outputs,
    InputsAndOutputs,
    OptionalInputs,
    Constants,
    State,
}

const MARKS: [(&str, Mark); 8] = [
    ("__ad_mark_argument", Mark::Argument),
    ("__ad_mark_global", Mark::Global),
    ("__ad_mark_in", Mark::Inputs),
    ("__ad_mark_out", Mark::Outputs),
    ("__ad_mark_inout", Mark::InputsAndOutputs),
    ("__ad_mark_in_optional", Mark::OptionalInputs),
    ("__ad_mark_const", Mark::Constants),
    ("__ad_mark_saved", Mark::State),
];

/// A type code, the type in Fortran and in flang's signatures, and its reals.
const TYPES: &[(i64, &str, &str, Option<Real>)] = &[
    (7, "integer(1)", "i8", None),
    (8, "integer(2)", "i16", None),
    (9, "integer(4)", "i32", None),
    (10, "integer(8)", "i64", None),
    (27, "real(4)", "f32", Some(Real::Single)),
    (28, "real(8)", "f64", Some(Real::Double)),
    (29, "real(10)", "f80", Some(Real::Extended)),
    (34, "complex(4)", "complex<f32>", Some(Real::Single)),
    (35, "complex(8)", "complex<f64>", Some(Real::Double)),
    (36, "complex(10)", "complex<f80>", Some(Real::Extended)),
    (14, "logical(4)", "!fir.logical<4>", None),
    (CHARACTER, "character", "!fir.char<1", None),
    (DERIVED, "a derived type", "!fir.type<", None),
];

/// The Fortran name of a type in one of flang's signatures.
pub fn type_name_of(spelled: &str) -> Option<&'static str> {
    TYPES.iter().find(|row| spelled.starts_with(row.2)).map(|row| row.1)
}

pub fn reals_named(type_name: &str) -> Option<Real> {
    TYPES.iter().find(|row| row.1 == type_name)?.3
}

/// Unoptimised code still builds descriptors for the marks, so they need an address.
pub fn define_marks(module: Module) {
    for global in module.globals().into_iter().filter(|global| MARKS.iter().any(|(name, _)| global.name() == *name)) {
        global.replace_uses(module.add_record("adcc.mark", &[global.global_type().zero()]));
        module.erase_global(global);
    }
}

/// A descriptor with an addendum. Its dimensions are a member even if there are none.
pub fn descriptor_type(module: Module, rank: u64) -> Type {
    let (pointer, word, byte) = (module.pointer(), module.int(64), module.int(8));
    module.structure(&[pointer, word, module.int(32), byte, byte, byte, byte, word.array(3).array(rank), pointer, word])
}

fn known_scalar(value: Value) -> Option<Value> {
    match value.op() {
        _ if value.is_constant() => Some(value).filter(|value| !value.is_undefined()),
        Op::Alloca if value.is_static_alloca() => Some(value),
        Op::Trunc | Op::SExt | Op::ZExt => known_scalar(value.operand(0)),
        Op::Load => {
            let address = Some(value.operand(0)).filter(|at| at.op() == Op::Gep && at.operand_count() == 3)?;
            let member = address.operand(2).as_int().filter(|_| is_descriptor(address.gep_source_type()))?;
            known_member(address.operand(0), member as u32)
        }
        _ => None,
    }
}

fn known_part(whole: Value, member: u32) -> Option<Value> {
    match whole.op() {
        Op::InsertValue if whole.indices() == [member] => known_scalar(whole.operand(1)),
        Op::InsertValue if whole.indices()[0] == member => None,
        Op::InsertValue => known_part(whole.operand(0), member),
        _ if whole.is_constant() => known_scalar(whole.constant_member(member.into())?),
        _ => None,
    }
}

fn is_copy(user: Value) -> bool {
    user.callee().is_some_and(|callee| callee.name().starts_with("llvm.memcpy"))
}

/// A member of a temporary descriptor, if it is a constant or the address of a local variable.
fn known_member(descriptor: Value, member: u32) -> Option<Value> {
    let only_reads = |user: &Value| match user.op() {
        Op::Gep => user.users().iter().all(|user| user.op() == Op::Load),
        Op::Call if is_copy(*user) => user.operand(0) != descriptor,
        Op::Call => user.callee().is_some_and(|f| super::is_marker(f) || f.name().starts_with("__adcc_argument")),
        op => matches!(op, Op::Load | Op::Phi | Op::Select | Op::ICmp),
    };
    let descriptor = Some(descriptor).filter(|descriptor| descriptor.op() == Op::Alloca)?;
    match descriptor.users().into_iter().filter(|user| !only_reads(user)).collect::<Vec<_>>()[..] {
        [store] if store.op() == Op::Store => known_part(store.operand(0), member),
        [copy] if is_copy(copy) => known_member(copy.operand(1), member),
        _ => None,
    }
}

/// The descriptor that an argument has when it is present.
fn when_present(argument: Value) -> Value {
    let choices: Vec<Value> = match argument.op() {
        Op::Phi => argument.operands().collect(),
        Op::Select => argument.operands().skip(1).collect(),
        _ => return argument,
    };
    match choices.into_iter().filter(|choice| !choice.is_zero()).collect::<Vec<_>>()[..] {
        [present] => when_present(present),
        _ => argument,
    }
}

#[derive(Clone, Copy)]
pub struct Actual {
    /// Where it may be absent, this is all zeros then.
    pub descriptor: Value,
    present: Value,
}

impl Actual {
    pub fn new(builder: &Builder, argument: Value) -> Actual {
        let present = when_present(argument);
        if argument.op() == Op::Alloca {
            return Actual { descriptor: argument, present };
        }
        let ty = descriptor_type(builder.module, 15);
        let absent = builder.slot(ty);
        builder.clear(absent, builder.module.i64(builder.module.size_of(ty) as i64));
        Actual { descriptor: builder.select(builder.is_zero(argument), absent, argument), present }
    }

    pub fn may_be_absent(self) -> bool {
        self.descriptor != self.present
    }

    pub fn known(self, member: u32) -> Option<Value> {
        known_member(self.present, member)
    }

    /// What its address is made from, step by step, by way of any descriptors.
    fn sources(self) -> impl Iterator<Item = Value> {
        let source = |&at: &Value| match at.op() {
            Op::Gep | Op::Load => Some(at.operand(0)),
            Op::InsertValue => Some(at.operand(usize::from(at.indices() == [BASE]))),
            // The descriptor of a static array is a constant.
            _ if at.is_constant() && is_descriptor(at.ty()) => at.constant_member(BASE.into()),
            Op::Alloca if is_descriptor(at.allocated_type()) => {
                let written = |user: Value| match user.op() {
                    Op::Store if user.address() == at => Some(user.operand(0)),
                    _ => (is_copy(user) && user.operand(0) == at).then(|| user.operand(1)),
                };
                Vec::from_iter(at.users().into_iter().filter_map(written))
                    .try_into()
                    .ok()
                    .map(|[only]: [Value; 1]| only)
            }
            _ => None,
        };
        std::iter::successors(Some(self.present), source).take(LONGEST_CHAIN)
    }

    /// The variable or the dummy argument that it lies in.
    pub fn variable(self) -> Value {
        self.sources().last().unwrap_or(self.present)
    }

    /// The descriptor that belongs to an allocatable or a pointer. flang copies it, and makes the argument of the copy.
    pub fn own_descriptor(self) -> Option<Value> {
        let mut sources = self.sources().skip(1).skip_while(|at| at.op() == Op::InsertValue);
        let [load, member, copy, own] = [(); 4].map(|()| sources.next());
        let is_whole = load?.op() == Op::Load && member?.op() == Op::Gep && copy?.op() == Op::Alloca;
        own.filter(|own| is_whole && self.may_be_absent() && own.ty().is_pointer())
    }

    pub fn mark(self) -> Option<Mark> {
        let name = self.known(BASE)?.name();
        MARKS.iter().find(|(symbol, _)| *symbol == name).map(|&(_, mark)| mark)
    }

    pub fn rank(self) -> Option<u64> {
        let from_type = || {
            let ty = (self.present.op() == Op::Alloca).then(|| self.present.allocated_type())?;
            let dimensions = (ty.count() > DIMENSIONS.into()).then(|| ty.member(DIMENSIONS.into()));
            Some(dimensions.filter(|member| member.is_array()).map_or(0, Type::count)).filter(|&rank| rank < 15)
        };
        self.known(RANK).and_then(Value::as_int).map(|rank| rank as u64).or_else(from_type)
    }

    pub fn type_code(self) -> Option<i64> {
        let of_variable = || {
            let variable = self.own_descriptor().filter(|own| own.is_global_variable())?;
            // A polymorphic variable starts with its declared type, which is no number.
            variable
                .initializer()?
                .constant_member(TYPE.into())
                .filter(|code| code.as_int().is_some_and(|it| (0..DERIVED).contains(&it)))
        };
        self.known(TYPE).or_else(of_variable)?.as_int()
    }

    pub fn type_name(self) -> Option<&'static str> {
        TYPES.iter().find(|row| Some(row.0) == self.type_code()).map(|row| row.1)
    }

    pub fn reals(self) -> Option<Real> {
        TYPES.iter().find(|row| Some(row.0) == self.type_code())?.3
    }

    pub fn may_hold_reals(self) -> bool {
        self.reals().is_some() || self.type_code().is_none_or(|code| code == DERIVED || code < 0)
    }

    /// The constant that describes its derived type.
    pub fn known_derived_type(self) -> Option<Value> {
        self.known(DIMENSIONS + u32::from(self.rank()? > 0))
    }

    fn at(self, builder: &Builder, rank: u64, member: u32) -> (Type, Value) {
        let ty = descriptor_type(builder.module, rank);
        let offset = builder.module.offset_of(ty, member.into());
        (ty.member(member.into()), builder.offset(self.descriptor, builder.module.i64(offset as i64)))
    }

    pub fn member(self, builder: &Builder, member: u32) -> Value {
        let (ty, address) = self.at(builder, 0, member);
        let known = self.known(member).filter(|_| member != BASE || !self.may_be_absent());
        match known.and_then(Value::as_int) {
            Some(number) if ty.is_int() => ty.int(number),
            _ => known.unwrap_or_else(|| builder.load(ty, address)),
        }
    }

    /// What `describe` needs besides the base address: the element's size, its type twice, then the extents.
    pub fn layout(self, builder: &Builder, rank: u64) -> Vec<Value> {
        let (module, word) = (builder.module, builder.module.int(64));
        let (ty, address) = self.at(builder, rank, DIMENSIONS + 1);
        let derived = self.known_derived_type().unwrap_or_else(|| builder.load(ty, address));
        let (_, dimensions) = self.at(builder, rank, DIMENSIONS);
        let extent = |k: u64| builder.load(word, builder.element(word, dimensions, module.i64(3 * k as i64 + 1)));
        let header = [self.member(builder, ELEMENT_BYTES), self.member(builder, TYPE), derived];
        header.into_iter().chain((0..rank).map(extent)).collect()
    }
}

/// A new descriptor of contiguous memory.
pub fn describe(builder: &Builder, base: Value, layout: &[Value]) -> Value {
    let (module, byte, extents) = (builder.module, builder.module.int(8), &layout[3..]);
    let ty = descriptor_type(module, extents.len() as u64);
    let mut stride = layout[0];
    let dimension = |&extent: &Value| {
        let dimension = builder.assemble(module.int(64).array(3), [module.i64(1), extent, stride]);
        stride = builder.binary(Op::Mul, stride, extent);
        dimension
    };
    let dimensions: Vec<Value> = extents.iter().map(dimension).collect();
    let dimensions = builder.assemble(ty.member(DIMENSIONS.into()), dimensions);
    let (rank, plain, has_addendum) = (byte.int(extents.len() as i64), byte.zero(), byte.int(1));
    let members = [
        base,
        layout[0],
        module.i32(VERSION),
        rank,
        layout[1],
        plain,
        has_addendum,
        dimensions,
        layout[2],
        module.i64(0),
    ];
    let slot = builder.slot(ty);
    builder.store(builder.assemble(ty, members), slot);
    slot
}

/// Whether a body treats what a parameter points at as a descriptor.
pub fn is_used_as_descriptor(parameter: Value, seen: &mut Vec<Value>) -> bool {
    if seen.contains(&parameter) {
        return false;
    }
    seen.push(parameter);
    let holds_descriptor = |value: Value| value.op() == Op::Alloca && is_descriptor(value.allocated_type());
    parameter.users().into_iter().any(|user| match (user.op(), user.callee()) {
        (Op::Gep, _) => is_descriptor(user.gep_source_type()),
        (Op::Select | Op::Phi, _) => is_used_as_descriptor(user, seen),
        (_, Some(callee)) if callee.is_intrinsic() => user.arguments().into_iter().any(holds_descriptor),
        (_, Some(callee)) if callee.is_declaration() => {
            callee.name().starts_with("_FortranA") && !callee.name().starts_with("_FortranAio") && !is_for_text(callee)
        }
        (_, Some(callee)) => (user.arguments().into_iter().zip(callee.parameters()))
            .any(|(passed, next)| passed == parameter && is_used_as_descriptor(next, seen)),
        _ => false,
    })
}

fn is_for_text(function: Function) -> bool {
    function.name().ends_with('1') || function.name().ends_with("Text")
}
