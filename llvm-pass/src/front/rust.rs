//! Reads the markers and the rules of the crate `ad`, as rustc left them.

use super::derivative_function::known_function;
use super::{Entries, position_of};
use crate::diagnostic::{Checked, Diagnostic};
use crate::ir::{Builder, Function, Module, Real, Value, demangle};
use crate::request::{Marked, Mode, Request, Width};
use crate::rules::UserRules;

const REALS: Option<Real> = Some(Real::Double);

/// Each marker takes a target, its arguments and their shadows. The first argument is a closure.
const MARKERS: [(&str, Mode, &[Marked]); 3] = [
    ("__adcc_rust_slope", Mode::Forward, &[Marked { index: 1, pointee: None }]),
    ("__adcc_rust_reverse", Mode::Reverse, &[Marked { index: 1, pointee: REALS }]),
    ("__adcc_rust_forward", Mode::Forward, &[Marked { index: 1, pointee: REALS }, Marked { index: 3, pointee: REALS }]),
];

/// The crate's functions are made anew for each closure, so their callers lead to the user's request.
fn users_position(mut call: Value) -> String {
    let users_frame = |call: Value| call.frames().into_iter().next();
    for _ in 0..16 {
        match (users_frame(call), call.function().callers().pop()) {
            (Some(frame), _) => return frame.position,
            (None, Some(caller)) => call = caller,
            (None, None) => break,
        }
    }
    position_of(call)
}

fn declare(call: Value, mode: Mode, marked: &[Marked], entries: &mut Entries) -> Result<(), Diagnostic> {
    let position = users_position(call);
    let unknown = || Diagnostic::new("this version of the crate `ad` does not fit this adcc").at(position.clone());
    let original = known_function(call.operand(0)).ok_or_else(unknown)?;
    let operands = call.arguments().split_off(1);
    let types: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
    let target = original.sibling("target", original.global_type());
    let builder = Builder::at_end(target.add_block());
    builder.ret(Some(builder.call(original, &target.parameters())));
    let entry = entries.add(call.function(), call.ty().function(&types));
    Request { mode, marked: marked.to_vec(), position, width: Width::Scalar }.define(
        entry,
        target,
        &entry.parameters(),
    );
    call.supersede(call.similar_call(entry.global_type(), *entry, &operands));
    Ok(())
}

/// Each crate that uses an inline or generic function has a copy, whose symbol ends in the name of that crate.
fn copies_of(function: Function) -> Vec<Function> {
    let name = function.name();
    let symbol = name.split('.').next().unwrap_or_default();
    let mut stems = symbol.match_indices(['B', 'C']).map(|(end, _)| &symbol[..end]);
    let stem = stems.find(|stem| demangle(stem) == demangle(symbol)).unwrap_or(symbol);
    let is_copy = |other: &str| match symbol.starts_with("_R") {
        true => other.starts_with(stem),
        false => other.split('.').next() == Some(symbol),
    };
    function.module().functions().into_iter().filter(|other| is_copy(&other.name())).collect()
}

fn restate_rule(rule: Value) -> Option<()> {
    let field = |index| rule.initializer()?.constant_member(index);
    let (function, partial, position) = (field(0)?.as_function()?, field(1)?.as_function()?, field(2)?.as_text()?);
    let (file, line) = position.rsplit_once(':')?;
    // rustc writes an integer as its bytes, the lowest first.
    let index = field(3)?.constant_member(0)?.as_int()?;
    let index = if index == -2 { Some(UserRules::ACCEPTS_TIES) } else { usize::try_from(index).ok() };
    for copy in copies_of(function) {
        UserRules::record(copy, index.map(|index| (index, partial)), file, line.parse().ok()?);
    }
    Some(())
}

pub fn declare_requests(module: Module, unit: &str) -> Checked<()> {
    let mut entries = Entries { module, unit: &format!("{unit}r"), count: 0 };
    for rule in module.globals().into_iter().filter(|global| global.name().contains("__ADCC_RUST_RULE")) {
        restate_rule(rule).ok_or_else(|| Diagnostic::new("this version of the crate `ad` does not fit this adcc"))?;
    }
    for (name, mode, marked) in MARKERS {
        let calls = module.function(name).map(Function::callers).unwrap_or_default();
        calls.into_iter().try_for_each(|call| declare(call, mode, marked, &mut entries))?;
    }
    Ok(())
}
