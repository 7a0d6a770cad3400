//! Shares the variables of Fortran's modules with a model that gfortran built, which has other names for them.

use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, Function, Linkage, Value, demangle};
use crate::prepare::expand_addresses;
use crate::runtime::Operation;

fn name_in_gfortran(variable: Value) -> Option<String> {
    let symbol = Some(variable).filter(|it| it.is_global_variable() && !it.is_read_only())?.name();
    let (module, name) = symbol.strip_prefix("_QM")?.split_once('E')?;
    let is_plain = |part: &str| !part.contains(|it: char| it.is_ascii_uppercase() || it == '.');
    (is_plain(module) && is_plain(name)).then(|| format!("__{module}_MOD_{name}"))
}

/// Has a function use gfortran's variables wherever the program has those.
pub fn share_variables(function: Function, position: &str) {
    let (module, mut variables) = (function.module(), super::selection::mentions(*function));
    variables.retain(|&it| name_in_gfortran(it).is_some());
    if !variables.is_empty() {
        expand_addresses(function);
    }
    for (own, name) in variables.into_iter().filter_map(|it| Some((it, name_in_gfortran(it)?))) {
        let theirs = module.global(&name).unwrap_or_else(|| module.add_variable(&name, own.global_type().zero(), 0));
        theirs.undefine(Linkage::Optional);
        let users = own.users().into_iter().filter(|at| at.is_instruction() && at.function() == function);
        let (users, builder) = (Vec::from_iter(users), Builder::before(function.entry().first()));
        let address = builder.freeze(theirs);
        if own.global_type().holds_pointers() {
            let error =
                Diagnostic::new(format!("gfortran lays out `{}` in another way than this file", demangle(&own.name())));
            let error = error
                .at(position.to_owned())
                .help("pass allocatables and pointers as arguments, or build the model with flang");
            Operation::StopIf.build(&builder, &[builder.any(address), module.text(&format!("{error}\n"))]);
            continue;
        }
        let chosen = builder.select(builder.is_zero(address), own, address);
        users.into_iter().for_each(|user| user.replace_operand(own, chosen));
    }
}
