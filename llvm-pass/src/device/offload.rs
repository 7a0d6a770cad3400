//! Turns a file's offloads into kernels for each target, and into loops for the CPU.

use super::arrays::{self, ArrayUse};
use super::growing::Supply;
use super::spaces::Spaces;
use super::{Gpu, Image, Libraries, embed, exchanges, flatten, kernels, math, refusals, tape, widening};
use crate::crash::guarded;
use crate::diagnostic::{Checked, Diagnostic};
use crate::front::Offload;
use crate::ir::{Builder, Cfg, Function, IntTest, Module, Op, OrderedSet, OwnedModule, Passes, Real, Type, Value};
use crate::options::{Options, Stage};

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
    /// How many tapes each thread may grow.
    pub tapes: usize,
}

/// How a set of kernels makes the sums of floats that its indices share.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sums {
    AsWritten,
    InDoubles,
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
    let tapes = tape::place(body, Supply::Arena)?;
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
        tapes,
    })
}

fn is_wanted(offload: &Offload, options: &Options) -> bool {
    !matches!(&options.stage, Stage::Link { entries, .. } if !entries.contains(&offload.launcher))
}

fn make_kernels(host: Module, options: &Options) -> Checked<Kernels> {
    let module = host.copy_for_device();
    let offloads = Vec::from_iter(Offload::all(*module).into_iter().filter(|offload| is_wanted(offload, options)));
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
    /// Ends the name of the offloaded code, which starts with that of its launcher.
    pub const BODY: &str = ".body";

    /// Copies the offloaded code from a module whose requests are declared and not yet met.
    pub fn of(module: &inkwell::module::Module<'_>, options: &Options) -> Result<Option<Kernels>, Vec<Diagnostic>> {
        let host = Module::from(module);
        let has_any = Offload::all(host).iter().any(|offload| is_wanted(offload, options));
        if has_any { guarded(move || make_kernels(host, options).map(Some)) } else { Ok(None) }
    }

    /// Removes that code from the module, and returns the names of its launchers.
    pub fn erase_sources(module: &inkwell::module::Module<'_>) -> Vec<String> {
        let erase = |offload: Offload| (offload.body.erase_function(), offload.launcher).1;
        Offload::all(Module::from(module)).into_iter().map(erase).collect()
    }

    fn with(&self, sums: Sums) -> impl Iterator<Item = &Kernel> {
        self.kernels.iter().filter(move |it| sums == Sums::AsWritten || it.arrays.iter().any(widening::is_widened))
    }

    /// The sets of kernels that a program needs.
    fn sets(&self) -> impl Iterator<Item = Sums> {
        [Sums::AsWritten, Sums::InDoubles].into_iter().filter(|&sums| self.with(sums).next().is_some())
    }

    /// A module with only what `wrap` makes of each body.
    fn wrapped(
        &self,
        sums: Sums,
        wrap: impl Fn(Function, &Kernel, &[ArrayUse]) -> Function,
    ) -> (OwnedModule, Vec<Function>) {
        let module = self.module.copy_for_device();
        let wrap = |kernel: &Kernel| {
            let body = module.function(&kernel.body.name()).expect("it was copied");
            wrap(
                body,
                kernel,
                &if sums == Sums::InDoubles { widening::widen(body, &kernel.arrays) } else { kernel.arrays.clone() },
            )
        };
        let functions: Vec<Function> = self.with(sums).map(wrap).collect();
        module.keep_only(&functions, false);
        (module, functions)
    }

    fn for_target(&self, target: Gpu, sums: Sums, libraries: Libraries) -> Result<Vec<u8>, Diagnostic> {
        let (module, mut functions) =
            self.wrapped(sums, |body, kernel, arrays| kernels::for_device(body, &kernel.name, arrays));
        let reals: OrderedSet<Type> =
            self.with(sums).map(|kernel| kernel.body.result_type()).filter(|ty| ty.is_real()).collect();
        functions.extend(reals.into_iter().map(|real| kernels::fold(*module, real)));
        functions.extend((sums == Sums::InDoubles).then(|| kernels::wide_helpers(*module)).into_iter().flatten());
        let spaces = match target {
            Gpu::Ptx => None,
            Gpu::Amdgpu => Some(Spaces { private: 5, constant: 4, generic: 0 }),
            Gpu::Spirv => Some(Spaces { private: 0, constant: 2, generic: 4 }),
        };
        let passes = Passes::default();
        functions.iter().for_each(|&function| passes.run(function, "sroa,early-cse,simplifycfg"));
        functions.iter().filter(|_| target == Gpu::Ptx).for_each(|&it| exchanges::exchange_in_one_step(it, &passes));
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
    pub fn bitcode(&self, target: Gpu, sums: Sums, libraries: Libraries) -> Result<Vec<u8>, Vec<Diagnostic>> {
        guarded(|| Ok(self.for_target(target, sums, libraries)?))
    }

    /// Defines the launchers, once the module's own requests are met. `compile` is asked for each set and target.
    pub fn embed(
        &self,
        module: &inkwell::module::Module<'_>,
        compile: &dyn Fn(Gpu, Sums) -> Image,
    ) -> Result<(), Vec<Diagnostic>> {
        let host = Module::from(module);
        let sets = Vec::from_iter(self.sets().map(|sums| (sums, Gpu::ALL.map(|target| compile(target, sums)))));
        guarded(move || {
            let on_cpu = |kernel: &Kernel, sums: Sums| format!("{}.cpu{}", kernel.launcher, sums as usize);
            let mut values = self
                .kernels
                .iter()
                .flat_map(|kernel| kernel.body.instructions())
                .flat_map(|at| at.operands().chain([at]));
            let uses_doubles = values.any(|value| value.ty().real() == Some(Real::Double));
            let embed_set = |(sums, images): &(Sums, [Image; 3])| {
                let (loops, _) =
                    self.wrapped(*sums, |body, kernel, arrays| kernels::for_cpu(body, &on_cpu(kernel, *sums), arrays));
                loops.strip_locations();
                host.link(&loops.bitcode(), |_| None);
                (*sums, embed::images(host, images, uses_doubles || *sums == Sums::InDoubles))
            };
            let sets = Vec::from_iter(sets.iter().map(embed_set));
            for kernel in &self.kernels {
                let version = |&(sums, images): &(Sums, Value)| Some((host.function(&on_cpu(kernel, sums))?, images));
                embed::define_launcher(host, kernel, &Vec::from_iter(sets.iter().filter_map(version)));
            }
            Ok(())
        })
    }
}
