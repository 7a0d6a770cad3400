//! The derivative checker, whatever its spelling: a call of `runtime/checker.c`, with a sweep for each mode.

use super::matrices::{Matrix, Problem, store_record};
use super::{Entries, Marked, Mode, Request, Width};
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, Function, Real, Value};
use crate::runtime;

/// A function of the operands and an address, where it stores the target's result.
fn storing_result(target: Function, format: Real) -> Function {
    let module = target.module();
    let types = [target.global_type().parameters(), vec![module.pointer()]].concat();
    let function = target.sibling("stored", module.void().function(&types));
    let (builder, mut arguments) = (Builder::at_end(function.add_block()), function.parameters());
    let place = arguments.pop().expect("it was added");
    builder.store(builder.resize_real(builder.call(target, &arguments), module.real(format)), place);
    builder.ret(None);
    function
}

/// Builds the call, which returns the error as a `double`.
pub(super) fn build(
    problem: &Problem,
    format: Real,
    builder: &Builder,
    entries: &mut Entries,
) -> Result<Value, Diagnostic> {
    if problem.is_fortran && problem.results.format.is_none() {
        return Err(Diagnostic::new("the first argument of a check is the real that gets its error"));
    }
    let (module, x, null) = (builder.module, problem.inputs[0], builder.module.pointer().zero());
    let (mut target, mut operands) = (problem.target, problem.operands.clone());
    let (y, m) = problem.outputs.first().map_or((operands.len(), module.i64(1)), |y| (y.index, y.count));
    if problem.outputs.is_empty() {
        target = storing_result(target, format);
        operands.push(builder.slot(module.real(format)));
        builder.store(module.real(format).zero(), operands[y]);
    }
    let record = store_record(builder, &operands);
    let mut sweep = |mode: Option<Mode>| {
        let function = target.sibling("checked", module.void().function(&[module.pointer(); 3]));
        let (builder, parameters) = (Builder::at_end(function.add_block()), function.parameters());
        let all = builder.load(record.allocated_type(), parameters[0]);
        let arguments: Vec<Value> = (0..all.ty().count()).map(|index| builder.extract(all, index)).collect();
        let mut marked = [x.index, y].map(|index| Marked { index, pointee: Some(format) }).to_vec();
        marked.dedup();
        let operands = [&arguments[..], &parameters[1..=marked.len()]].concat();
        match mode {
            Some(mode) => Request { mode, width: Width::Scalar, marked, position: problem.position.clone() }
                .make(&builder, entries, target, &operands),
            None => builder.call(target, &arguments),
        };
        builder.ret(None);
        *function
    };
    let mut fields = vec![module.text(&problem.position), module.text(&problem.name), record, sweep(None)];
    for (mode, other) in [(Mode::Forward, Matrix::CheckReverse), (Mode::Reverse, Matrix::CheckForward)] {
        fields.push(if problem.matrix == other { null } else { sweep(Some(mode)) });
    }
    fields.extend([operands[x.index], operands[y], x.count, m]);
    fields.extend([format == Real::Single, problem.is_fortran].map(|holds| module.i64(holds.into())));
    let error = runtime::call(builder, "checker", &[store_record(builder, &fields)]);
    if let Some(format) = problem.results.format {
        builder.store(builder.resize_real(error, module.real(format)), problem.results.address);
    }
    Ok(error)
}
