//! Lowers the calls of team functions to OpenMP's runtime, and atomic additions to the processor's.

use crate::ir::{Builder, Function, Module, Note, Real, Value};
use crate::rules::openmp::AtomicAdd;
use crate::runtime;

/// Each real in a value that lies at an address, with its own address.
pub(super) fn lanes(builder: &Builder, address: Value, value: Value) -> Vec<(Value, Value)> {
    let (ty, module) = (value.ty(), builder.module);
    if !ty.is_vector() && !ty.is_aggregate() {
        return vec![(address, value)];
    }
    let member = |index: u64| {
        let offset = module.i64(module.offset_of(ty, index) as i64);
        lanes(builder, builder.offset(address, offset), builder.extract(value, index))
    };
    (0..ty.count()).flat_map(member).collect()
}

/// Whether the processor can add each real of an `AtomicAdd` in one step.
pub(super) fn is_native(addition: Value) -> bool {
    let format = addition.operand(1).ty().real().filter(|format| [Real::Single, Real::Double].contains(format));
    format.is_some_and(|format| u64::from(AtomicAdd::alignment(addition)) >= format.size())
}

fn add_atomically(builder: &Builder, address: Value, term: Value, is_native: bool) {
    for (address, term) in lanes(builder, address, term) {
        if is_native {
            builder.atomic_add(address, term);
            continue;
        }
        runtime::call(builder, "lock_acquire", &[]);
        let old = builder.load(term.ty(), address);
        // Adjoints of unknown format are only ever merged with zero.
        let op = if term.ty().is_real() { crate::ir::Op::FAdd } else { crate::ir::Op::Or };
        [old, builder.store(builder.binary(op, old, term), address)].into_iter().for_each(|at| at.set_alignment(1));
        runtime::call(builder, "lock_release", &[]);
    }
}

/// The arguments travel in a record, which ends with the sum of the results.
fn fork(team: Function) {
    let (module, result) = (team.module(), Some(team.result_type()).filter(|ty| !ty.is_void()));
    let count = team.parameters().len() as u64;
    let ty = module.structure(&team.global_type().parameters().into_iter().chain(result).collect::<Vec<_>>());
    let callers = team.callers();
    team.remove_note(Note::Team);
    let start = team.sibling("start", module.void().function(&[module.pointer()]));
    let (builder, record) = (Builder::at_end(start.add_block()), start.parameters()[0]);
    let arguments: Vec<Value> =
        (0..count).map(|index| builder.load(ty.member(index), builder.member_address(record, ty, index))).collect();
    let results = builder.call(team, &arguments);
    for (address, term) in
        result.map(|_| lanes(&builder, builder.member_address(record, ty, count), results)).unwrap_or_default()
    {
        add_atomically(&builder, address, term, matches!(term.ty().real(), Some(Real::Single | Real::Double)));
    }
    builder.ret(None);

    for call in callers {
        let builder = Builder::before(call);
        let record = builder.slot(ty);
        for (value, index) in call.arguments().into_iter().chain(result.map(|ty| ty.zero())).zip(0..) {
            builder.store(value, builder.member_address(record, ty, index));
        }
        runtime::call(&builder, "team_fork", &[*start, record]);
        call.replace(result.map_or(record, |sum| builder.load(sum, builder.member_address(record, ty, count))));
    }
}

pub fn lower_teams(module: Module) {
    for function in module.functions().into_iter().filter(|function| function.is_used()) {
        if function.note(Note::Team).is_some() {
            fork(function);
        } else if AtomicAdd::is(function) {
            for call in function.callers() {
                add_atomically(&Builder::before(call), call.operand(0), call.operand(1), is_native(call));
                call.erase();
            }
        }
    }
}
