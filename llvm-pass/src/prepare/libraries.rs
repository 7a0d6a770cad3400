//! Fits the program's calls of BLAS, LAPACK, FFTW and MPI to their models.
//!
//! Only the link step does, since a program may bring its own source for these routines.

use super::callees::{Callee, Library};
use crate::ir::{Builder, Function, IntTest, Module, Note, Op, Type, Value};
use crate::options::Foreign;
use crate::request::Request;
use crate::rules::Asked;
use crate::runtime::libraries;

/// Starts the names of the functions that let a rule skip work for values that are 0.
const SHORTCUT: &str = "shortcut_";

fn is_mpi(name: &str) -> bool {
    matches!(name.get(..4), Some("MPI_" | "mpi_"))
}

pub(super) fn uses_mpi(module: Module) -> bool {
    module.functions().iter().any(|function| is_mpi(&function.name()))
}

/// A shared library may be linked without MPI. Open MPI's handles are addresses, where MPICH's are integers.
pub(super) fn is_open_mpi(module: Module, foreign: &Foreign) -> bool {
    let has_address_as_handle = |name: &str| {
        let handle = if name.contains("end") || name.contains("ecv") { Some(2) } else { None };
        let types = module.function(&format!("MPI_{name}")).map(|it| it.global_type().parameters()).unwrap_or_default();
        handle.map_or(types.last(), |index| types.get(index)).is_some_and(|ty| ty.is_pointer())
    };
    let routines = "Send Ssend Isend Issend Recv Irecv Sendrecv Sendrecv_replace Barrier Bcast Reduce Allreduce Gather \
        Gatherv Allgather Allgatherv Scatter Scatterv Alltoall Alltoallv";
    foreign.has_open_mpi
        || module
            .globals()
            .iter()
            .any(|global| ["ompi_", "mpi_fortran_"].iter().any(|it| global.name().starts_with(it)))
        || routines.split(' ').any(has_address_as_handle)
}

pub(super) fn model(module: Module, name: &str, is_open_mpi: bool) -> Option<Function> {
    let model = libraries::model(module, name, is_open_mpi)?;
    // LLVM only knows that two variables have different addresses if it knows their sizes.
    let is_handle = |global: &Value| global.name().starts_with("ompi_") && !global.global_type().is_sized();
    module.globals().into_iter().filter(is_handle).for_each(|handle| module.redeclare(handle, module.int(8)));
    Some(model)
}

/// Programs declare these routines as they please: with or without Fortran's hidden lengths, or a result, and with integers
/// of either width. A model may take a handle or an address as a word.
fn fit(call: Value, ty: Type) -> Option<()> {
    let (builder, wanted, mut given) = (Builder::before(call), ty.parameters(), call.arguments());
    let lengths = given.split_off(Some(wanted.len()).filter(|&count| count <= given.len())?);
    let converts = |from: Type, to: Type| {
        from == to || (from.is_int() && to.is_int()) || (from.is_pointer() && to == builder.module.int(64))
    };
    let agrees = given.iter().zip(&wanted).all(|(given, &wanted)| converts(given.ty(), wanted));
    let has_result = !call.is_used() || call.ty() == ty.result() || converts(ty.result(), call.ty());
    (agrees && has_result && lengths.iter().all(|length| length.ty().is_int())).then(|| {
        let convert = |value: Value, to: Type| match value.ty() {
            from if from == to => value,
            from if from.is_pointer() => builder.cast(Op::PtrToInt, value, to),
            _ => builder.resize_int(value, to, true),
        };
        let arguments = Vec::from_iter(given.iter().zip(&wanted).map(|(&given, &wanted)| convert(given, wanted)));
        // No routine throws.
        let fitted = builder.call_as(ty, call.called_value(), &arguments);
        call.replace(if call.is_used() { convert(fitted, call.ty()) } else { fitted });
    })
}

/// Where a model has read an address from a library's own memory, that is the marked argument which it equals.
pub fn recognise_arguments(root: Function, request: &Request) {
    let marked = request.marked.iter().map(|marked| root.parameters()[marked.index]).filter(|it| it.ty().is_pointer());
    for call in root.call_sites().into_iter().filter(|&call| Asked::by(call) == Some(Asked::Marked)) {
        let (builder, address) = (Builder::before(call), call.operand(0));
        // LLVM would take the two for one.
        let hidden = |pointer: Value| builder.freeze(builder.address_bits(pointer));
        let choose = |other: Value, argument: Value| {
            builder.select(builder.compare(IntTest::Equal, hidden(argument), hidden(address)), argument, other)
        };
        call.replace(marked.clone().fold(address, choose));
    }
}

/// Rewrites a fresh copy.
pub(super) fn fit_calls(function: Function, library: &Library) {
    for call in function.call_sites() {
        let Some(callee) = call.callee() else { continue };
        if callee.note(Note::Runtime).is_some() && callee.name().starts_with(SHORTCUT) {
            call.replace(function.module().bool(false));
        } else if matches!(library.callee(call), Callee::Unknown | Callee::Inactive(_))
            && libraries::has_model(&callee.name())
        {
            library.model(callee).and_then(|model| fit(call, model.global_type()));
        }
    }
}
