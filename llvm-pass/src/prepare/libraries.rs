//! Finds the models of BLAS, LAPACK and MPI, in `runtime/libraries`, and fits the program's calls to them.
//!
//! Only the link step does, since a program may bring its own source for these routines.

use super::callees::{Callee, Library};
use crate::ir::{Builder, Function, Module, Note, Op, Type, Value};
use crate::runtime::{self, bitcode};

/// Starts the names of the functions that let a rule skip work for values that are 0.
const SHORTCUT: &str = "shortcut_";

pub(super) fn uses_mpi(module: Module) -> bool {
    module.functions().iter().any(|function| matches!(function.name().get(..4), Some("MPI_" | "mpi_")))
}

/// Open MPI's handles are addresses, where MPICH's are integers.
fn is_open_mpi(module: Module) -> bool {
    let has_address_as_handle = |name: &str| {
        let handle = if name.contains("end") || name.contains("ecv") { Some(2) } else { None };
        let types = module.function(&format!("MPI_{name}")).map(|it| it.global_type().parameters()).unwrap_or_default();
        handle.map_or(types.last(), |index| types.get(index)).is_some_and(|ty| ty.is_pointer())
    };
    let routines = "Send Ssend Isend Issend Recv Irecv Sendrecv Sendrecv_replace Barrier Bcast Reduce Allreduce Gather \
        Gatherv Allgather Allgatherv Scatter Scatterv Alltoall Alltoallv";
    module.globals().iter().any(|global| ["ompi_", "mpi_fortran_"].iter().any(|it| global.name().starts_with(it)))
        || routines.split(' ').any(has_address_as_handle)
}

fn units_for(module: Module, name: &str) -> Vec<&'static [u8]> {
    match name.get(..4) {
        Some("MPI_") if is_open_mpi(module) => vec![bitcode!("mpi_10")],
        Some("mpi_") if is_open_mpi(module) => vec![bitcode!("mpi_11")],
        Some("MPI_") => vec![bitcode!("mpi_00")],
        Some("mpi_") => vec![bitcode!("mpi_01")],
        Some("cbla") => vec![bitcode!("blas_01"), bitcode!("blas_11")],
        _ if name.ends_with('_') => vec![bitcode!("blas_00"), bitcode!("blas_10")],
        _ => Vec::new(),
    }
}

pub(super) fn model(module: Module, name: &str) -> Option<Function> {
    let model = runtime::model_among(module, name, units_for(module, name))?;
    // LLVM only knows that two variables have different addresses if it knows their sizes.
    let is_handle = |global: &Value| global.name().starts_with("ompi_") && !global.global_type().is_sized();
    module.globals().into_iter().filter(is_handle).for_each(|handle| module.redeclare(handle, module.int(8)));
    Some(model)
}

/// Programs declare these routines as they please: with or without Fortran's hidden lengths, or a result.
fn fit(call: Value, ty: Type) -> Option<()> {
    let (builder, wanted, mut given) = (Builder::before(call), ty.parameters(), call.arguments());
    let lengths = given.split_off(Some(wanted.len()).filter(|&count| count <= given.len())?);
    let is_handle = |(given, wanted): (&Value, &Type)| given.ty().is_pointer() && *wanted == builder.module.int(64);
    let agrees = given.iter().zip(&wanted).all(|pair| pair.0.ty() == *pair.1 || is_handle(pair));
    let has_result = call.ty() == ty.result() || !call.is_used();
    (agrees && has_result && lengths.iter().all(|length| length.ty().is_int())).then(|| {
        let convert = |pair: (&Value, &Type)| {
            if is_handle(pair) { builder.cast(Op::PtrToInt, *pair.0, *pair.1) } else { *pair.0 }
        };
        let fitted =
            call.similar_call(ty, call.called_value(), &given.iter().zip(&wanted).map(convert).collect::<Vec<_>>());
        if call.is_used() { call.supersede(fitted) } else { call.erase() }
    })
}

/// Rewrites a fresh copy.
pub(super) fn fit_calls(function: Function, library: &Library) {
    for call in function.call_sites() {
        let Some(callee) = call.callee() else { continue };
        if callee.note(Note::Runtime).is_some() && callee.name().starts_with(SHORTCUT) {
            call.replace(function.module().bool(false));
        } else if matches!(library.callee(call), Callee::Unknown | Callee::Inactive(_))
            && !units_for(library.module, &callee.name()).is_empty()
        {
            library.model(callee).and_then(|model| fit(call, model.global_type()));
        }
    }
}
