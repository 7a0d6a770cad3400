//! `--ad-emit=c`, `xaif` and `signatures`: joins the files of a command, and writes them as text in place of linking.

use super::derive::join_modules;
use crate::llvm::{self, Bodies, Global};
use crate::refusal::Refusal;
use adcc::emit::hand_over;
use adcc::linker::command::LinkCommand;
use adcc::linker::inputs::Inputs;
use adcc::options::{Emit, Settings};
use adcc::section::DAMAGED;
use adcc_pass::{FILE_ATTRIBUTE, Stage};
use anyhow::{Context as _, Result, ensure};
use inkwell::attributes::AttributeLoc;
use inkwell::context::Context;
use inkwell::module::Module;
use std::ffi::OsString;

fn number_file(module: &Module<'_>, number: usize) {
    let note = module.get_context().create_string_attribute(FILE_ATTRIBUTE, &number.to_string());
    let functions = module.get_functions().filter(|function| function.count_basic_blocks() > 0);
    functions.for_each(|function| function.add_attribute(AttributeLoc::Function, note));
    let variables = module.get_globals().map(Global::from).filter(|variable| !variable.is_declaration());
    variables.for_each(|variable| variable.add_variable_attribute(&format!("{FILE_ATTRIBUTE}-{number}")));
}

pub fn write(words: &[OsString], target: Emit, settings: &Settings) -> Result<()> {
    let (inputs, context) = (Inputs::open(&LinkCommand::parse(words))?, Context::create());
    let mut modules = Vec::new();
    for record in inputs.objects.iter().flat_map(|object| &object.records) {
        modules.push(llvm::read_bitcode(record.checked_bitcode()?, &context, Bodies::Read).context(DAMAGED)?);
    }
    ensure!(!modules.is_empty(), "--ad-emit needs a source file, or an object that adcc compiled");
    modules.iter().zip(0..).for_each(|(module, number)| number_file(module, number));
    let module = join_modules(modules.into_iter())?;
    let emitted = match target {
        Emit::Signatures => return hand_over(llvm::describe_functions(&module).to_bytes()),
        Emit::C => adcc_pass::emit_c(&module, &settings.for_engine(Stage::Compile)?),
        _ => adcc_pass::emit_xaif(&module),
    };
    let emitted = emitted.map_err(Refusal::from)?;
    emitted.messages.iter().for_each(|line| eprintln!("{line}"));
    hand_over(emitted.text.as_bytes())
}
