//! The bitcode of `runtime/`, which `build/runtime.rs` compiles once for each processor.

use crate::diagnostic::Diagnostic;
use crate::ir::Module;

/// Each unit's name and bitcode.
type Units = &'static [(&'static str, &'static [u8])];

/// The first is the processor that adcc runs on.
static BY_PROCESSOR: &[(&str, Units)] = include!(concat!(env!("OUT_DIR"), "/units.rs"));

fn units_for(module: Module) -> Option<Units> {
    let triple = module.triple();
    let serves = |processor: &str| module.is_for_device() || triple.split('-').next() == Some(processor);
    BY_PROCESSOR.iter().find(|row| serves(row.0)).map(|row| row.1)
}

pub fn expect_known_processor(module: Module) -> Result<(), Diagnostic> {
    let help = "adcc makes derivatives for x86_64-linux-gnu and aarch64-linux-gnu. For the one that it does not run on, \
                install Debian's g++ for that target, and then build adcc from clean";
    let error = || Diagnostic::new(format!("this adcc cannot make derivatives for {}", module.triple())).help(help);
    units_for(module).map(drop).ok_or_else(error)
}

pub fn bitcode(module: Module, name: &str) -> &'static [u8] {
    let units = units_for(module).expect("other processors are refused");
    units.iter().find(|unit| unit.0 == name).unwrap_or_else(|| panic!("the runtime has no unit {name}")).1
}
