//! Code for GPUs: the kernels of `__ad_offload`, and requests in CUDA and HIP source.
//!
//! Requests are met as on the host, apart from adding to shadows atomically. The result is then flattened into one
//! function, where the tape becomes local variables and the sums that no other thread can reach become plain again.

mod accesses;
mod arrays;
mod embed;
mod exchanges;
mod flatten;
mod gathering;
mod growing;
mod kernels;
mod math;
mod offload;
mod refusals;
mod sharing;
mod source;
mod spaces;
mod tape;
mod widening;

pub(crate) use embed::link_runtime_if_used;
pub use offload::{Kernels, Sums};
pub use source::meet_requests;

use crate::derive;
use crate::diagnostic::Checked;
use crate::ir::{Function, Module};
use crate::options::{Options, Outcome, Stage};
use offload::Kernel;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gpu {
    Ptx,
    Amdgpu,
    Spirv,
}

/// Reads the bitcode files of a target's math library, or says what is missing and how to get it.
pub type Libraries<'a> = &'a (dyn Fn(Gpu) -> Result<Vec<Vec<u8>>, String> + Sync);

/// The compiled kernels of a file, or why there are none.
pub type Image = Result<Vec<u8>, String>;

impl Gpu {
    /// In the order of the runtime's back ends.
    pub const ALL: [Gpu; 3] = [Gpu::Ptx, Gpu::Amdgpu, Gpu::Spirv];

    /// The target of a module of CUDA or HIP.
    pub fn of(module: &inkwell::module::Module<'_>) -> Option<Gpu> {
        let triple = Module::from(module).triple();
        [Gpu::Ptx, Gpu::Amdgpu].into_iter().find(|target| target.triple() == triple)
    }

    pub fn name(self) -> &'static str {
        ["CUDA", "HIP", "OpenCL"][self as usize]
    }

    pub fn triple(self) -> &'static str {
        ["nvptx64-nvidia-cuda", "amdgcn-amd-amdhsa", "spirv64v1.0-unknown-unknown"][self as usize]
    }

    /// LLVM's number for the calling convention.
    fn kernel_convention(self) -> u32 {
        [71, 91, 76][self as usize]
    }
}

fn entries_of(module: Module) -> Vec<Function> {
    module.functions().into_iter().filter(|function| function.is_entry()).collect()
}

/// Takes the module for the whole program. Device code has no checkpoints.
fn meet_in_one_file(module: Module, options: &Options) -> Checked<Outcome> {
    let entries = entries_of(module).into_iter().map(|entry| entry.name()).collect();
    let stage = Stage::Link { entries, foreign: Default::default() };
    derive::meet_requests(module, &Options { stage, memory: None, ..options.clone() }, module.target().portable())
}
