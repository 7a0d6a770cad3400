//! Reads the words of a request, pairs variables with their shadows, and checks them against the procedure.

use super::actual::{Actual, Mark};
use super::interface::{Dummy, Passing, dummies_of};
use super::sweep::located;
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, Function, Value};
use crate::request::Width;
use crate::runtime;

pub enum Argument {
    Procedure(Value),
    /// With its shadow.
    Data(Actual, Option<Actual>),
    /// The inputs or outputs of a request for a matrix.
    Array(Actual, Mark),
}

impl Argument {
    pub fn actual(&self) -> Option<Actual> {
        if let Argument::Data(actual, _) | Argument::Array(actual, _) = self { Some(*actual) } else { None }
    }
}

#[derive(Default)]
pub struct Arguments {
    pub passed: Vec<Argument>,
    pub globals: Vec<(Actual, Actual)>,
}

fn check_pair(value: Actual, shadow: Actual, width: Width) -> Result<(), String> {
    let names = value.type_name().zip(shadow.type_name()).filter(|(value, shadow)| value != shadow);
    let has_lanes = width != Width::Scalar;
    let ranks = value.rank().zip(shadow.rank()).filter(|&(value, shadow)| value + u64::from(has_lanes) != shadow);
    let derived = value.known_derived_type().zip(shadow.known_derived_type());
    match (names, ranks) {
        _ if !value.may_hold_reals() => Err("holds no real numbers, so it has no derivative".to_owned()),
        (Some((value, shadow)), _) => Err(format!("is {value}, but its shadow is {shadow}")),
        (_, Some((value, _))) if has_lanes => {
            Err(format!("needs a shadow of rank {}, whose last dimension counts the lanes", value + 1))
        }
        (_, Some((value, shadow))) => Err(format!("has rank {value}, but its shadow has rank {shadow}")),
        _ if derived.is_some_and(|(value, shadow)| value != shadow) => {
            Err("and its shadow have different derived types".to_owned())
        }
        _ if value.descriptor == shadow.descriptor => Err("is its own shadow".to_owned()),
        _ => Ok(()),
    }
}

impl Arguments {
    /// `given` starts with the procedure. `procedure_at` is the position there of another one, or 0.
    pub fn read(
        builder: &Builder,
        call: Value,
        mut given: Vec<Value>,
        procedure_at: usize,
        width: Width,
        name: &str,
        dummies: &[Dummy],
    ) -> Result<Arguments, Diagnostic> {
        let mut arguments = Arguments::default();
        given.truncate(given.iter().rposition(|argument| !argument.is_zero()).map_or(0, |last| last + 1));
        let mut rest =
            given.into_iter().enumerate().skip(1).map(|(position, argument)| match position == procedure_at {
                true => Argument::Procedure(argument),
                false => Argument::Data(Actual::new(builder, argument), None),
            });
        while let Some(argument) = rest.next() {
            let Some(mark) = (if let Argument::Data(actual, _) = argument { actual.mark() } else { None }) else {
                arguments.passed.push(argument);
                continue;
            };
            if matches!(mark, Mark::OptionalInputs | Mark::Constants | Mark::State) {
                return Err(Diagnostic::new("only a rule takes ad_in_optional, ad_const and ad_saved"));
            }
            let has_shadow = matches!(mark, Mark::Argument | Mark::Global);
            let mut variable = || match rest.next() {
                Some(Argument::Data(actual, _)) if actual.mark().is_none() => Ok(actual),
                _ if !has_shadow => {
                    Err(Diagnostic::new("a mark must be followed by a variable").help("write `ad_in, x`"))
                }
                _ => Err(Diagnostic::new("a mark must be followed by a variable and its shadow")
                    .help("write `ad_wrt, x, dx`")),
            };
            if !has_shadow {
                arguments.passed.push(Argument::Array(variable()?, mark));
                continue;
            }
            let (value, shadow) = (variable()?, variable()?);
            let what = match mark {
                Mark::Global => "the variable after ad_wrt_global".to_owned(),
                _ => format!("argument {} of {name}", arguments.passed.len()),
            };
            check_pair(value, shadow, width).map_err(|fault| Diagnostic::new(format!("{what} {fault}")))?;
            let message = located(call, &format!("{what} and its shadow differ in type, shape or allocation"));
            let pair = [value.descriptor, shadow.descriptor, message, builder.module.i64(width.lanes() as i64)];
            let dummy = dummies.get(arguments.passed.len()).filter(|_| mark == Mark::Argument);
            match width {
                // The procedure may give it another size.
                _ if dummy.is_some_and(|dummy| dummy.passing == Passing::OwnDescriptor) => {
                    runtime::call(builder, "argument_fit", &pair)
                }
                Width::Scalar => runtime::call(builder, "argument_match", &pair[..3]),
                _ => runtime::call(builder, "argument_match_lanes", &pair),
            };
            match mark {
                Mark::Global => arguments.globals.push((value, shadow)),
                _ => arguments.passed.push(Argument::Data(value, Some(shadow))),
            }
        }
        Ok(arguments)
    }

    /// Whether the procedure is seen to have another way to an argument. Programs use those, though Fortran forbids it.
    pub fn may_overlap(&self, actual: Actual, caller: Function) -> bool {
        let variable = actual.variable();
        let is_elsewhere = |user: Value| !user.is_instruction() || user.function() != caller;
        let is_named =
            variable.is_global_variable() && (!variable.is_local() || variable.users().into_iter().any(is_elsewhere));
        is_named || self.passed.iter().filter_map(Argument::actual).filter(|it| it.variable() == variable).count() > 1
    }

    pub fn check(&self, dummies: &[Dummy], name: &str, is_external: bool) -> Result<(), Diagnostic> {
        let (wanted, given) = (dummies.len(), self.passed.len());
        if given > wanted || dummies[given..].iter().any(|dummy| !dummy.is_optional) {
            let error = Diagnostic::new(format!("{name} takes {wanted} arguments, and this request passes {given}"));
            return Err(error.help("`ad_wrt, x, dx` counts as one"));
        }
        for (index, (argument, dummy)) in self.passed.iter().zip(dummies).enumerate() {
            let fault = |fault: &str| Err(Diagnostic::new(format!("argument {index} of {name} {fault}")));
            let actual = match argument {
                _ if dummy.passing == Passing::ProcedurePointer => {
                    return fault("is a procedure pointer, which a request cannot pass");
                }
                Argument::Data(actual, _)
                    if dummy.passing == Passing::OwnDescriptor && actual.own_descriptor().is_some() =>
                {
                    actual
                }
                _ if dummy.passing == Passing::OwnDescriptor => {
                    return fault(
                        "is allocatable or a pointer, and takes a whole variable that is too, alone or after ad_wrt",
                    );
                }
                Argument::Data(actual, _) | Argument::Array(actual, _) if dummy.passing != Passing::Procedure => actual,
                Argument::Procedure(_) if dummy.passing == Passing::Procedure || is_external => continue,
                _ => return fault("is a procedure on one side of this call only"),
            };
            // FORTRAN 77 programs pass work arrays under any type, and elements for arrays.
            let is_lax = is_external && dummy.passing == Passing::Address;
            let is_marked = matches!(argument, Argument::Data(_, Some(_)) | Argument::Array(..));
            if let Some((wanted, given)) = dummy.type_name.zip(actual.type_name()).filter(|_| is_marked || !is_lax)
                && wanted != given
            {
                return fault(&format!("must be {wanted}, not {given}"));
            }
            if let Some((wanted, given)) = dummy.rank.zip(actual.rank())
                && wanted != given
                && (matches!(dummy.passing, Passing::Descriptor | Passing::OwnDescriptor)
                    || (wanted == 0 && !is_lax && dummy.passing != Passing::Text))
            {
                return fault(&format!("must have rank {wanted}, not {given}"));
            }
        }
        Ok(())
    }
}

/// Whether a procedure can be called with these arguments, if its interface is explicit.
pub(super) fn check_actuals(procedure: Function, actuals: &[Actual]) -> Result<(), Diagnostic> {
    let passed = actuals.iter().map(|&actual| Argument::Data(actual, None)).collect();
    let (arguments, name) = (Arguments { passed, globals: Vec::new() }, format!("`{}`", procedure.source_name()));
    dummies_of(procedure).map_or(Ok(()), |dummies| arguments.check(&dummies, &name, false))
}
