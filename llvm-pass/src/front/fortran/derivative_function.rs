//! `call ad_differentiate(f, k, d)`: points `d` at a function whose body is a forward request along argument k.

use super::interface::{Dummy, Passing, dummies_of};
use super::{Procedure, types_of};
use crate::diagnostic::Diagnostic;
use crate::front::{Entries, position_of};
use crate::ir::{Builder, Function, Note, Real, Type, Value};
use crate::request::{Marked, Mode, Request, Width};

pub fn real_type(function: Function, dummy: &Dummy) -> Type {
    function.module().real(match dummy.type_name {
        Some("real(4)") => Real::Single,
        Some("real(8)") => Real::Double,
        _ => Real::Extended,
    })
}

/// The dummies of a real function, and the index of the real one that the user numbered.
pub fn real_dummy(function: Function, number: Value) -> Result<(Vec<Dummy>, usize), Diagnostic> {
    let name = function.source_name();
    let dummies = dummies_of(function).ok_or_else(|| {
        Diagnostic::new(format!("`{name}` needs an explicit interface here"))
            .help("put it in a module, or write an interface block")
    })?;
    if !function.result_type().is_real() || function.result_type().is_vector() {
        let error = Diagnostic::new(format!("`{name}` does not return a real number"));
        return Err(error.help("use ad_forward or ad_reverse on a subroutine"));
    }
    let number = number.as_int().ok_or_else(|| Diagnostic::new("the argument number must be a constant"))?;
    let Some(index) = usize::try_from(number).ok().filter(|&index| index < dummies.len()) else {
        let error = Diagnostic::new(format!("`{name}` has no argument {number}"));
        return Err(error.help(format!("it takes {}, and they count from 0", dummies.len())));
    };
    if !dummies[index].is_real_scalar() {
        let error = Diagnostic::new(format!("argument {number} of `{name}` is not a real scalar"));
        return Err(error.help("for an array, use ad_forward or ad_reverse with ad_wrt"));
    }
    Ok((dummies, index))
}

pub fn declare(call: Value, entries: &mut Entries) -> Result<(), Diagnostic> {
    let Procedure { function, host } = Procedure::named_in(call.operand(0), "ad_differentiate")?;
    let (dummies, index) = real_dummy(function, call.operand(1))?;
    let (real, ty) = (real_type(function, &dummies[index]), function.global_type());

    let target = crate::front::plain_target(call, function);

    let derivative = call.function().sibling("derivative", ty);
    derivative.copy_abi_attributes(*function);
    derivative.set_note(Note::FortranSignature, &function.note(Note::FortranSignature).unwrap_or_default());
    let (builder, mut operands) = (Builder::at_end(derivative.add_block()), derivative.parameters());
    let is_by_value = dummies[index].passing == Passing::Value;
    operands.push(if is_by_value { real.number(1.0) } else { builder.slot(real) });
    if !is_by_value {
        builder.store(real.number(1.0), operands[operands.len() - 1]);
    }
    let entry = entries.add(call.function(), ty.result().function(&types_of(&operands)));
    let marked = vec![Marked { index, pointee: real.real().filter(|_| !is_by_value) }];
    Request { mode: Mode::Forward, width: Width::Scalar, marked, position: position_of(call) }.define(
        entry,
        target,
        &entry.parameters(),
    );
    builder.ret(Some(builder.call(entry, &operands)));

    let builder = Builder::before(call);
    let pointer = host.map_or(*derivative, |host| crate::ir::build_closure(&builder, derivative, host));
    builder.store(pointer, call.operand(2));
    call.erase();
    Ok(())
}
