//! `--ad-emit`: the module becomes text or code for the driver, or a record for the link step to join with others.
//! clang is left nothing to compile.

use crate::llvm::{self, Global};
use adcc::emit::hand_over;
use adcc::options::{Emit, Settings};
use adcc::section::{self, Record};
use adcc_pass::Outcome;
use adcc_pass::device::Gpu;
use anyhow::{Result, bail};
use inkwell::module::Module;

/// The module's requests are declared, and not yet met.
fn translate(module: &Module<'_>, target: Emit, settings: &Settings) -> Result<Vec<u8>> {
    let kernels_for = |target| super::device::emit(module, target, &settings.own_options()?);
    match target {
        Emit::Ptx => kernels_for(Gpu::Ptx),
        Emit::Amdgpu => kernels_for(Gpu::Amdgpu),
        Emit::Spirv => kernels_for(Gpu::Spirv),
        Emit::C | Emit::Xaif | Emit::Signatures => bail!("the link step writes this form"),
    }
}

pub fn run(module: &Module<'_>, target: Emit, settings: &Settings) -> Result<()> {
    let bitcode = module.write_bitcode_to_memory();
    if !target.joins_files() {
        hand_over(&translate(module, target, settings)?)?;
    }
    Global::all(module).into_iter().for_each(Global::drop_definition);
    Global::all(module).into_iter().for_each(Global::erase);
    let record = Record { settings: settings.clone(), outcome: Outcome::default(), bitcode: bitcode.as_slice() };
    llvm::add_excluded_section(module, "adcc.record", section::NAME, &record.encode().1);
    Ok(())
}
