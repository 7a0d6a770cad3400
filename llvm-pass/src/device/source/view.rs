//! Makes a module of CUDA or HIP look like one for the host while its requests are met, and restores it afterwards.
//!
//! In this view there is one address space, the vendor's math has its names in C, and a barrier is one call.

use crate::device::spaces::GLOBAL;
use crate::device::{Gpu, math, sharing};
use crate::ir::{Builder, Function, Linkage, Module, Note, Op, Set, Type, Value};
use crate::rules::{ScalarRule, gpu};

const AMDGPU_STACK: u32 = 5;
const NVPTX_BARRIER: &str = "llvm.nvvm.barrier.cta.sync.aligned.all";
const AMDGPU_BARRIER: &str = "llvm.amdgcn.s.barrier";

pub struct View {
    module: Module,
    target: Gpu,
    layout: String,
}

fn move_variable(module: Module, variable: Value, space: u32) {
    let stand_in = module.add_variable("", module.i32(0), space);
    variable.replace_uses(stand_in.cast_constant_pointer(variable.ty()));
    variable.set_type(stand_in.ty());
    stand_in.replace_uses(variable);
    module.erase_global(stand_in);
}

fn move_stack(module: Module, space: u32) {
    let slots = module.functions().into_iter().flat_map(Function::instructions).filter(|at| at.op() == Op::Alloca);
    for slot in slots.collect::<Vec<_>>() {
        let (old, users) = (slot.ty(), slot.users());
        slot.set_type(module.pointer_in(space));
        let cast = Builder::after(slot).cast(Op::AddrSpaceCast, slot, old);
        // A hint about a lifetime must name the variable itself.
        for user in
            users.into_iter().filter(|user| !user.callee().is_some_and(|hint| hint.name().starts_with("llvm.lifetime")))
        {
            if user.op() == Op::AddrSpaceCast && user.ty() == slot.ty() {
                user.replace(slot);
            } else {
                user.replace_operand(slot, cast);
            }
        }
        if !cast.is_used() {
            cast.erase();
        }
    }
}

/// `sinf` for `__nv_fast_sinf` and for `__ocml_native_sin_f32`.
fn name_in_c(vendor: &str) -> Option<String> {
    if let Some(name) = vendor.strip_prefix("__nv_") {
        return Some(name.trim_start_matches("fast_").to_owned());
    }
    let (stem, format) = vendor.strip_prefix("__ocml_")?.trim_start_matches("native_").rsplit_once('_')?;
    [("f32", "f"), ("f64", "")]
        .into_iter()
        .find(|(known, _)| *known == format)
        .map(|(_, suffix)| format!("{stem}{suffix}"))
}

/// Arithmetic in place of a function that C lacks.
fn formula(module: Module, name: &str, ty: Type) -> Option<Function> {
    let build: fn(&Builder, &[Value]) -> Option<Value> = match (name.trim_end_matches('f'), ty.parameters().len()) {
        ("rsqrt", 1) => {
            |builder, x| Some(builder.binary(Op::FDiv, x[0].ty().number(1.0), math::intrinsic(builder, "sqrt", x)))
        }
        ("fdivide", 2) => |builder, x| Some(builder.binary(Op::FDiv, x[0], x[1])),
        ("powi" | "pown", 2) => {
            |builder, x| Some(builder.call(builder.module.intrinsic("llvm.powi", &[x[0].ty(), x[1].ty()]), x))
        }
        ("sincos", 3) => |builder, x| {
            builder.store(math::intrinsic(builder, "sin", &x[..1]), x[1]);
            Some(builder.store(math::intrinsic(builder, "cos", &x[..1]), x[2]))
        },
        ("sincos", 2) => |builder, x| {
            builder.store(math::intrinsic(builder, "cos", &x[..1]), x[1]);
            Some(math::intrinsic(builder, "sin", &x[..1]))
        },
        _ => return None,
    };
    let function = module.add_function(&format!("adcc.{name}"), ty);
    let builder = Builder::at_end(function.add_block());
    builder.ret(build(&builder, &function.parameters()));
    Some(function)
}

fn rename_math(module: Module) {
    for vendor in module.functions() {
        let Some(name) = name_in_c(&vendor.name()) else { continue };
        let has_rule =
            ScalarRule::stem(&name).is_some() && vendor.global_type().parameters().iter().all(|ty| !ty.is_pointer());
        let plain = has_rule.then(|| module.declare(&name, vendor.global_type()));
        let plain = plain.filter(|plain| plain.is_declaration() && plain.global_type() == vendor.global_type());
        let Some(stand_in) = plain.or_else(|| formula(module, &name, vendor.global_type())) else { continue };
        for call in vendor.callers().into_iter().filter(|call| !math::is_vendor_function(call.function())) {
            call.set_callee(stand_in);
            call.set_call_note(Note::Vendor, &vendor.name());
            plain.inspect(|_| _ = call.make_pure());
        }
    }
}

/// Adds `runtime/offload/cuda_rules.c`, whose records must find the functions that libdevice has left in the module.
fn add_cuda_rules(module: Module) {
    let before = Set::from_iter(module.functions());
    let vendors = Vec::from_iter(before.iter().filter(|&&it| math::is_vendor_function(it) && it.is_local()));
    vendors.iter().for_each(|vendor| vendor.set_linkage(Linkage::External));
    module.link(crate::runtime::bitcode(module, "cuda_rules"), |_| None);
    vendors.iter().for_each(|vendor| vendor.set_linkage(Linkage::Internal));
    let added = module.functions().into_iter().filter(|it| !before.contains(it) && !it.is_declaration());
    added.for_each(|function| function.add_attribute("convergent"));
    assert!(crate::front::declare_applications(module).is_empty(), "the rules are well formed");
}

fn join_barriers(module: Module) {
    let is_of_block = |call: &Value| call.arguments().into_iter().all(Value::is_zero);
    let calls = [NVPTX_BARRIER, AMDGPU_BARRIER]
        .into_iter()
        .filter_map(|name| module.function(name))
        .flat_map(Function::callers);
    for call in calls.filter(is_of_block).collect::<Vec<_>>() {
        let is_beside =
            |fence: &Value| fence.is_block_fence() && (fence.next() == Some(call) || call.next() == Some(*fence));
        call.block()
            .instructions()
            .into_iter()
            .filter(is_beside)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(Value::erase);
        call.replace(gpu::barrier(&Builder::before(call)));
    }
}

/// A request for a `__global__` function calls it, which only a copy with the ordinary convention allows.
fn call_kernels_plainly(module: Module, target: Gpu) {
    for kernel in
        module.functions().into_iter().filter(|f| f.convention() == target.kernel_convention() && !f.is_declaration())
    {
        for call in kernel.callers() {
            // AMDGPU passes a kernel global pointers, which it only stores in its variables.
            let copy = kernel.duplicate();
            let is_stored = |pointer: &Value| {
                pointer.ty().is_pointer() && pointer.users().iter().all(|user| user.op() == Op::Store)
            };
            copy.parameters().into_iter().filter(is_stored).for_each(|pointer| pointer.set_type(module.pointer()));
            let types: Vec<Type> = copy.parameters().iter().map(|parameter| parameter.ty()).collect();
            let plain = module.add_function(&copy.name(), module.void().function(&types));
            plain.inherit(copy);
            plain.copy_abi_attributes(*copy);
            plain.take_body(copy, &plain.parameters());
            copy.erase_function();
            call.set_operand(call.operand_count() - 1, *plain);
            call.set_convention(0);
        }
    }
}

impl View {
    pub fn enter(module: Module, target: Gpu) -> View {
        let is_flat = |part: &&str| !part.starts_with(['A', 'G']);
        let layout = module.exchange_layout(|layout| layout.split('-').filter(is_flat).collect::<Vec<_>>().join("-"));
        if target == Gpu::Amdgpu {
            // LLVM's verifier would not let AMDGPU have its stack there.
            module.set_triple(Gpu::Ptx.triple());
            move_stack(module, 0);
        }
        for variable in
            module.globals().into_iter().filter(|it| it.ty().address_space() != 0 && !it.name().starts_with("llvm."))
        {
            variable.set_variable_note(gpu::SPACE, &variable.ty().address_space().to_string());
            move_variable(module, variable, 0);
        }
        (target == Gpu::Ptx).then(|| add_cuda_rules(module));
        rename_math(module);
        join_barriers(module);
        // `atomicAdd` orders nothing, though clang's CUDA headers ask that it does.
        module.functions().into_iter().flat_map(sharing::atomic_sums).for_each(Value::relax);
        call_kernels_plainly(module, target);
        View { module, target, layout }
    }

    /// Comes first, since simplifying would take these calls for the C library's.
    pub fn restore_math(&self) {
        for call in self.module.functions().into_iter().flat_map(Function::call_sites) {
            let vendor = call.call_note(Note::Vendor).and_then(|name| self.module.function(&name));
            vendor.filter(|vendor| vendor.global_type() == call.call_type()).inspect(|&vendor| call.set_callee(vendor));
        }
    }

    pub fn leave(self) {
        let View { module, target, layout } = self;
        for call in module.function(gpu::BARRIER).map_or(Vec::new(), Function::callers) {
            let builder = Builder::before(call);
            if target == Gpu::Ptx {
                builder.call(module.intrinsic(NVPTX_BARRIER, &[]), &[module.i32(0)]);
            } else {
                builder.block_fence();
                builder.call(module.intrinsic(AMDGPU_BARRIER, &[]), &[]);
                builder.block_fence();
            }
            call.erase();
        }
        for variable in module.globals() {
            // AMDGPU has no variables in the space of the runtime's tables.
            let is_table = target == Gpu::Amdgpu && variable.is_read_only() && variable.ty().address_space() == 0;
            let space = variable.variable_note(gpu::SPACE).and_then(|space| space.parse().ok());
            space.or(is_table.then_some(GLOBAL)).inspect(|&space| move_variable(module, variable, space));
        }
        if target == Gpu::Amdgpu {
            module.set_triple(target.triple());
            move_stack(module, AMDGPU_STACK);
        }
        module.exchange_layout(|_| layout);
    }
}
