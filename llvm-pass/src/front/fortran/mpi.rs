//! Gives meaning to the procedures of the module `mpi_f08`, as `adfc` writes it.
//!
//! A handle is laid out as the integer in it, so each routine is that of `mpif.h`, but for its optional last argument.

use super::sweep::located;
use super::types_of;
use crate::ir::{Builder, IntTest, Module, Op, Value};
use crate::runtime;

const PREFIX: &str = "adcc_mpi_";
const SCATTERED: &str = "the buffer of an MPI routine that does not block must be contiguous";

fn rewrite(call: Value, kind: &str, routine: &str) {
    let (builder, mut arguments) = (Builder::before(call), call.arguments());
    let (module, integer) = (builder.module, builder.module.int(32));
    if let Some(test) = [("equal", IntTest::Equal), ("unequal", IntTest::Unequal)].iter().find(|it| it.0 == kind) {
        let [one, other] = [0, 1].map(|index| builder.load(integer, arguments[index]));
        return call.replace(builder.cast(Op::ZExt, builder.compare(test.1, one, other), call.ty()));
    }
    // The lengths of texts follow `ierror`.
    let Some(error) = arguments.iter().rposition(|it| it.ty().is_pointer()).filter(|_| kind != "sync") else {
        return call.erase();
    };
    arguments[error] = builder.select(builder.is_zero(arguments[error]), builder.slot(integer), arguments[error]);
    let Ok(described) = kind.parse::<u32>() else {
        builder.store(builder.load(integer, builder.offset(arguments[0], module.i64(8))), arguments[1]);
        builder.store(integer.zero(), arguments[error]);
        return call.erase();
    };
    for index in (0..error).filter(|index| described >> index & 1 == 1) {
        arguments[index] =
            runtime::call(&builder, "argument_contiguous", &[arguments[index], located(call, SCATTERED)]);
    }
    let plain = module.declare(&format!("mpi_{routine}"), module.void().function(&types_of(&arguments)));
    call.replace(builder.call_as(call.call_type(), *plain, &arguments));
}

pub(super) fn use_plain_routines(module: Module) {
    for function in module.functions().into_iter().filter(|function| function.is_declaration()) {
        let name = function.name();
        let Some((kind, routine)) = name.strip_prefix(PREFIX).and_then(|rest| rest.split_once('_')) else { continue };
        function.callers().into_iter().for_each(|call| rewrite(call, kind, routine));
    }
}
