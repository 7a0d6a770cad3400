//! `--ad-emit`: the module becomes text or code for the driver, and clang is left nothing to compile.

use crate::llvm::Global;
use adcc::emit::RESULT_VARIABLE;
use adcc::options::{Emit, Settings};
use anyhow::{Context, Result, bail};
use inkwell::module::Module;

/// The module's requests are declared, and not yet met.
fn translate(_module: &Module<'_>, target: Emit, _settings: &Settings) -> Result<Vec<u8>> {
    match target {
        Emit::C | Emit::Xaif => bail!("this value of --ad-emit is not built yet"),
    }
}

pub fn run(module: &Module<'_>, target: Emit, settings: &Settings) -> Result<()> {
    let path = std::env::var_os(RESULT_VARIABLE).context("--ad-emit is for adcc, adcxx and adfc")?;
    std::fs::write(path, translate(module, target, settings)?).context("cannot hand over the result")?;
    Global::all(module).into_iter().for_each(Global::drop_definition);
    Global::all(module).into_iter().for_each(Global::erase);
    Ok(())
}
