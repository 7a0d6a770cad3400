//! Meets the requests in the device's side of a CUDA or HIP file.

mod blocks;
mod launch;
mod limits;
mod view;

use super::growing::Supply;
use super::{Gpu, Libraries, exchanges, flatten, math, refusals, sharing, tape};
use crate::crash::guarded;
use crate::derive;
use crate::diagnostic::{Checked, Diagnostic};
use crate::ir::{Builder, Function, Linkage, Module, Passes, Set, Tag};
use crate::options::{Options, Outcome};
use crate::request::Request;
use crate::rules::gpu;
use crate::runtime::Operation;
use view::View;

/// CUDA prints the message, as it does that of a failed assertion. HIP only stops.
fn trap_at_stops(function: Function, target: Gpu) {
    for stop in function.call_sites().into_iter().filter(|call| call.performs(Operation::Stop)) {
        let (builder, module) = (Builder::before(stop), function.module());
        if target == Gpu::Ptx {
            let (message, nothing) = (module.text(&refusals::stop_message(stop).unwrap_or_default()), module.text(""));
            builder.call_named(
                "__assertfail",
                module.void(),
                &[message, nothing, module.i32(0), nothing, module.i64(1)],
            );
        }
        stop.replace(builder.call(module.intrinsic("llvm.trap", &[]), &[]));
    }
}

fn finish_entry(entry: Function, target: Gpu, passes: &Passes) -> Result<(), Diagnostic> {
    flatten::flatten(entry, passes)?;
    blocks::check_synchronisation(entry)?;
    blocks::share_clearing(entry, target);
    tape::place(entry, if target == Gpu::Ptx { Supply::Heap } else { Supply::None })?;
    flatten::tidy(entry, passes);
    tape::check(entry)?;
    trap_at_stops(entry, target);
    sharing::atomic_sums(entry).into_iter().for_each(|sum| sum.set_tag(Tag::Sum, 1));
    entry.adopt_locations();
    if entry.name().starts_with("__adcc_request_") {
        entry.set_linkage(Linkage::Internal);
    }
    Ok(())
}

/// Only a kernel shows what a request's shadows are, so each that makes one is flattened too.
fn finish_kernels(module: Module, target: Gpu, entries: &[Function], passes: &Passes) {
    let with_sums: Set<Function> =
        entries.iter().copied().filter(|&entry| !sharing::atomic_sums(entry).is_empty()).collect();
    let is_kernel =
        |function: Function| function.convention() == target.kernel_convention() && !function.is_declaration();
    let has_sums = |kernel: Function| {
        gpu::calls_under(kernel).iter().any(|call| call.callee().is_some_and(|f| with_sums.contains(&f)))
    };
    for kernel in module.functions().into_iter().filter(|&function| is_kernel(function) && has_sums(function)) {
        // One that recurses keeps its calls, and their atomic sums.
        if flatten::flatten(kernel, passes).is_ok() && target == Gpu::Ptx {
            launch::unshare_own_sums(kernel);
            exchanges::exchange_in_one_step(kernel, passes);
        }
    }
    // AMDGPU's back end guards sums itself.
    let functions = module.functions().into_iter().filter(|_| target == Gpu::Ptx);
    functions.for_each(|function| launch::guard_sums(function, is_kernel(function)));
}

fn meet(module: Module, target: Gpu, options: &Options, libraries: Libraries) -> Checked<Outcome> {
    let position = |entry: Function| Some((entry, Request::in_entry(entry)?.1.position));
    let requests: Vec<(Function, String)> = super::entries_of(module).into_iter().filter_map(position).collect();
    if requests.is_empty() {
        return derive::meet_requests(module, options, module.target());
    }
    let is_kernel = |function: &Function| function.convention() == target.kernel_convention();
    let position_in = |kernel: Function| {
        Some((kernel, &requests.iter().find(|it| limits::functions_under(kernel).contains(&it.0))?.1))
    };
    let kernels = Vec::from_iter(module.functions().into_iter().filter(is_kernel).filter_map(position_in));
    kernels.iter().filter(|_| target == Gpu::Ptx).for_each(|&(kernel, _)| limits::bound_registers(kernel));
    let view = View::enter(module, target);
    let outcome = super::meet_in_one_file(module, options)?;
    view.restore_math();
    let passes = Passes::default();
    let fault = |(entry, position): &(Function, String)| {
        finish_entry(*entry, target, &passes)
            .err()
            .map(|error| error.step(position.clone(), "the derivative is requested here"))
    };
    let errors: Vec<Diagnostic> = requests.iter().filter_map(fault).collect();
    if !errors.is_empty() {
        return Err(errors);
    }
    finish_kernels(module, target, &requests.iter().map(|request| request.0).collect::<Vec<_>>(), &passes);
    kernels.iter().try_for_each(|&(kernel, position)| {
        limits::check_memory(kernel, target).map_err(|it| it.at(position.clone()))
    })?;
    view.leave();
    module
        .globals()
        .into_iter()
        .filter(|it| it.name().starts_with("__adcc_") && !it.is_declaration())
        .for_each(|it| it.set_linkage(Linkage::Internal));
    module.erase_unreachable();
    math::use_library(module, target, libraries)
        .map_err(|error| error.step(requests[0].1.clone(), "this file makes a request here"))?;
    module
        .functions()
        .iter()
        .filter(|f| !f.is_declaration())
        .for_each(|f| f.verify().unwrap_or_else(|fault| panic!("it made invalid code: {fault}")));
    Ok(outcome)
}

/// Takes the place of `meet_requests` for a module of the target's.
pub fn meet_requests(
    module: &inkwell::module::Module<'_>,
    target: Gpu,
    options: &Options,
    libraries: Libraries,
) -> Result<Outcome, Vec<Diagnostic>> {
    let module = Module::from(module);
    guarded(move || meet(module, target, options, libraries))
}
