//! `call ad_jacobian(J, f, ad_in, x, ad_out, y, arguments...)` and its kin.

use super::actual::{Actual, Mark};
use super::sweep::{Invocation, located};
use crate::diagnostic::Diagnostic;
use crate::front::matrices::{Array, Matrix, Place, Problem};
use crate::front::{Entries, position_of};
use crate::ir::{Builder, Real, Value};
use crate::request::Width;
use crate::runtime;

pub fn declare(call: Value, matrix: Matrix, procedure_at: usize, entries: &mut Entries) -> Result<(), Diagnostic> {
    let (builder, leading) = (Builder::before(call), if matrix == Matrix::HessianVector { 2 } else { 1 });
    let mut invocation =
        Invocation::read(&builder, call, leading, procedure_at, (None, Width::Scalar), !matrix.is_jacobian())?;
    if !invocation.marked.is_empty() {
        return Err(Diagnostic::new("this request takes no shadows").help("write `ad_in, x` and `ad_out, y`"));
    }
    // The descriptor of a dummy argument only shows its type at run time, which must then be the one expected here.
    let expected = invocation.arrays.iter().find_map(|array| array.actual.reals().or(array.declared));
    let expected = expected.unwrap_or(Real::Double);
    let describe = |actual: Actual| {
        let fault = format!("the arrays of this request must all hold real({}), and have a size", expected.size());
        let arguments = [actual.descriptor, builder.module.i64(expected.size() as i64), located(call, &fault)];
        let format = if actual.type_name().is_some() { actual.reals() } else { Some(expected) };
        (format, runtime::call(&builder, "argument_reals", &arguments))
    };
    let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
    for marked in &invocation.arrays {
        let (format, count) = describe(marked.actual);
        let array = Array { index: marked.index, format, count };
        inputs.extend((marked.mark != Mark::Outputs).then_some(array));
        outputs.extend((marked.mark != Mark::Inputs).then_some(array));
    }
    let mut place = |index: usize| {
        let actual = Actual::new(&builder, call.operand(index));
        let (format, count) = describe(actual);
        Place { address: invocation.pack(&builder, actual), format, count: Some(count) }
    };
    let results =
        if matrix.is_sparse() { Place { address: call.operand(0), format: None, count: None } } else { place(0) };
    let direction = (leading == 2).then(|| place(1));
    let rows = if matrix == Matrix::Jacobian { &outputs } else { &inputs };
    if let (Matrix::Jacobian | Matrix::Hessian, [rows], [columns]) = (matrix, &rows[..], &inputs[..]) {
        let message = located(call, "the matrix must have a row for each output, and a column for each input");
        runtime::call(&builder, "argument_shape", &[call.operand(0), rows.count, columns.count, message]);
    }
    let (name, target, operands) = (invocation.name.clone(), invocation.target, invocation.operands.clone());
    let (sources, position) = (invocation.sources.clone(), position_of(call));
    Problem {
        matrix,
        name,
        target,
        operands,
        inputs,
        outputs,
        sources,
        results,
        direction,
        is_fortran: true,
        position,
    }
    .solve(&builder, entries)?;
    invocation.finish(&builder, call);
    call.erase();
    Ok(())
}

/// Leaves the matrix as a new one is.
pub fn declare_free(call: Value) {
    call.replace(runtime::call(&Builder::before(call), "sparse_double_free", &[call.operand(0)]));
}
