//! Turns a file's offloads into kernels for each target, and into loops for the CPU.

use super::arrays::{self, ArrayUse};
use super::spaces::Spaces;
use super::{Gpu, Image, Libraries, embed, flatten, kernels, math, refusals, tape};
use crate::crash::guarded;
use crate::diagnostic::{Checked, Diagnostic};
use crate::front::Offload;
use crate::ir::{Builder, Cfg, Function, IntTest, Module, Op, OrderedSet, OwnedModule, Passes, Real, Type, Value};
use crate::options::Options;

pub(super) struct Kernel {
    /// Flattened. It takes the address of the status last.
    pub body: Function,
    pub name: String,
    pub launcher: String,
    pub position: String,
    pub arrays: Vec<ArrayUse>,
    /// The message for each status from 1.
    pub stops: Vec<String>,
    pub has_loops: bool,
}

/// A copy of the offloaded code, with derivatives of its own that are made for a device.
pub struct Kernels {
    module: OwnedModule,
    kernels: Vec<Kernel>,
}

/// Another function with the same blocks, and these parameters. `adapt` gives the old ones their values.
fn with_parameters(old: Function, types: &[Type], adapt: impl FnOnce(&Builder, &mut Vec<Value>)) -> Function {
    let new = old.module().add_function(&old.name(), old.result_type().function(types));
    let (builder, mut parameters) = (Builder::before(old.entry().first()), new.parameters());
    adapt(&builder, &mut parameters);
    new.take_body(old, &parameters);
    old.erase_function();
    new
}

/// An index that is only ever used as an `int` becomes one, since its windows are otherwise hidden by the wrapping.
fn narrow_index(body: Function, passes: &Passes) -> Result<Function, Diagnostic> {
    flatten::inline_all(body)?;
    passes.run(body, "sroa");
    let (index, narrow) = (body.parameters()[0], body.module().int(32));
    if !index.is_used() || !index.users().iter().all(|user| user.op() == Op::Trunc && user.ty() == narrow) {
        return Ok(body);
    }
    let types = [&[narrow], &body.global_type().parameters()[1..]].concat();
    Ok(with_parameters(body, &types, |builder, new| new[0] = builder.cast(Op::SExt, new[0], index.ty())))
}

/// Makes each call that ends the program a return that leaves a status. Returns the messages.
fn report_stops(body: Function, passes: &Passes) -> Vec<String> {
    let (status, mut messages) = (*body.parameters().last().expect("the status is there"), OrderedSet::default());
    for block in body.blocks() {
        let stop = block.instructions().into_iter().find_map(|call| Some((call, refusals::stop_message(call)?)));
        let Some((call, message)) = stop else { continue };
        call.split_before();
        block.terminator().erase();
        let builder = Builder::at_end(block);
        builder.store(builder.module.i32(messages.insert_full(message).0 as i64 + 1), status);
        builder.ret(Some(body.result_type()).filter(|ty| !ty.is_void()).map(Type::zero));
    }
    passes.run(body, "simplifycfg");
    messages.into_iter().collect()
}

fn prepare(offload: &Offload, name: String, passes: &Passes) -> Result<Kernel, Diagnostic> {
    let module = offload.body.module();
    let types = [offload.body.global_type().parameters(), vec![module.pointer()]].concat();
    let body = narrow_index(with_parameters(offload.body, &types, |_, _| ()), passes)?;
    let (builder, index) = (Builder::before(body.entry().first()), body.parameters()[0]);
    builder.call(module.intrinsic("llvm.assume", &[]), &[builder.compare(IntTest::Less, index.ty().int(-1), index)]);

    flatten::flatten(body, passes)?;
    tape::place(body)?;
    flatten::tidy(body, passes);
    let stops = report_stops(body, passes);
    refusals::check(body)?;
    tape::check(body)?;
    let arrays = arrays::examine(body, &offload.marks)?;
    body.call_sites().into_iter().filter(|call| call.calls("llvm.assume")).for_each(Value::erase);
    passes.run(body, "adce");
    let has_loops = Cfg::new(body).loops().next().is_some();
    Ok(Kernel {
        body,
        name,
        launcher: offload.launcher.clone(),
        position: offload.position.clone(),
        arrays,
        stops,
        has_loops,
    })
}

fn take_kernels(host: Module, options: &Options) -> Checked<Kernels> {
    let module = host.copy_for_device();
    Offload::all(host).into_iter().for_each(|offload| offload.body.erase_function());
    let offloads = Offload::all(*module);
    let bodies: Vec<Function> = offloads.iter().map(|offload| offload.body).collect();
    module.keep_only(&bodies, true);

    super::meet_in_one_file(*module, options)?;
    module.keep_only(&bodies, false);
    math::add_missing_functions(*module);

    let (passes, mut kernels, mut errors) = (Passes::default(), Vec::<Kernel>::new(), Vec::new());
    for offload in &offloads {
        let mut names =
            [offload.name.clone()].into_iter().chain((2..).map(|number| format!("{}_{number}", offload.name)));
        let name = names.find(|name| kernels.iter().all(|kernel| kernel.name != *name)).expect("some name is free");
        match prepare(offload, name, &passes) {
            Ok(kernel) => kernels.push(kernel),
            Err(error) => errors.push(error.step(offload.position.clone(), "the function is offloaded here")),
        }
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    module.keep_only(&kernels.iter().map(|kernel| kernel.body).collect::<Vec<_>>(), false);
    Ok(Kernels { module, kernels })
}

impl Kernels {
    /// Takes the offloaded code out of a module whose requests are declared and not yet met.
    pub fn take(module: &inkwell::module::Module<'_>, options: &Options) -> Result<Option<Kernels>, Vec<Diagnostic>> {
        let host = Module::from(module);
        if Offload::all(host).is_empty() { Ok(None) } else { guarded(move || take_kernels(host, options).map(Some)) }
    }

    /// A module with only what `wrap` makes of each body.
    fn wrapped(&self, wrap: impl Fn(Function, &Kernel) -> Function) -> (OwnedModule, Vec<Function>) {
        let module = self.module.copy_for_device();
        let wrap = |kernel: &Kernel| wrap(module.function(&kernel.body.name()).expect("it was copied"), kernel);
        let functions: Vec<Function> = self.kernels.iter().map(wrap).collect();
        module.keep_only(&functions, false);
        (module, functions)
    }

    fn for_target(&self, target: Gpu, libraries: Libraries) -> Result<Vec<u8>, Diagnostic> {
        let (module, mut functions) =
            self.wrapped(|body, kernel| kernels::for_device(body, &kernel.name, &kernel.arrays));
        let reals: OrderedSet<Type> =
            self.kernels.iter().map(|kernel| kernel.body.result_type()).filter(|ty| ty.is_real()).collect();
        functions.extend(reals.into_iter().map(|real| kernels::fold(*module, real)));
        let spaces = match target {
            Gpu::Ptx => None,
            Gpu::Amdgpu => Some(Spaces { private: 5, constant: 4, generic: 0 }),
            Gpu::Spirv => Some(Spaces { private: 0, constant: 2, generic: 4 }),
        };
        let passes = Passes::default();
        functions.iter().for_each(|&function| passes.run(function, "sroa,early-cse,simplifycfg"));
        let functions: Vec<Function> =
            functions.into_iter().map(|function| kernels::for_target(function, target)).collect();
        spaces.inspect(|spaces| spaces.assign(*module, &functions));
        functions.iter().for_each(|&function| kernels::number_threads(function, target));
        module.retarget(target.triple());
        let used = math::use_library(*module, target, libraries);
        used.map_err(|error| error.step(self.kernels[0].position.clone(), "this file offloads code here"))?;
        module.strip_locations();
        module.erase_unreachable();
        functions
            .iter()
            .for_each(|kernel| kernel.verify().unwrap_or_else(|fault| panic!("it made invalid code: {fault}")));
        Ok(module.bitcode())
    }

    /// The bitcode of all kernels, for the target's back end.
    pub fn bitcode(&self, target: Gpu, libraries: Libraries) -> Result<Vec<u8>, Vec<Diagnostic>> {
        guarded(|| Ok(self.for_target(target, libraries)?))
    }

    /// Defines the launchers, once the module's own requests are met. `images` are in the order of `Gpu::ALL`.
    pub fn embed(&self, module: &inkwell::module::Module<'_>, images: &[Image; 3]) -> Result<(), Vec<Diagnostic>> {
        let host = Module::from(module);
        guarded(move || {
            let on_cpu = |kernel: &Kernel| format!("{}.cpu", kernel.launcher);
            let (loops, _) = self.wrapped(|body, kernel| kernels::for_cpu(body, &on_cpu(kernel), &kernel.arrays));
            loops.strip_locations();
            host.link(&loops.bitcode(), |_| None);
            let mut values = self
                .kernels
                .iter()
                .flat_map(|kernel| kernel.body.instructions())
                .flat_map(|at| at.operands().chain([at]));
            let images = embed::images(host, images, values.any(|value| value.ty().real() == Some(Real::Double)));
            for kernel in &self.kernels {
                embed::define_launcher(host, kernel, host.function(&on_cpu(kernel)).expect("it was linked"), images);
            }
            Ok(())
        })
    }
}
