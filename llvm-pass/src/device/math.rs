//! The functions of `math.h` on a device: its own instructions, libdevice, OCML, or OpenCL's built-ins.

use super::{Gpu, Libraries};
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, Function, Module, Op, Real, Type, Value};

/// What every back end has as an intrinsic, by its name in C.
const NATIVE: &[(&str, &str)] = &[
    ("sqrt", "sqrt"),
    ("fabs", "fabs"),
    ("floor", "floor"),
    ("ceil", "ceil"),
    ("trunc", "trunc"),
    ("rint", "rint"),
    ("nearbyint", "rint"),
    ("round", "round"),
    ("fma", "fma"),
    ("copysign", "copysign"),
    ("fmin", "minnum"),
    ("fmax", "maxnum"),
];
/// What every device's library has.
const LIBRARY: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1 fdim fmod hypot \
                       ilogb ldexp lgamma log log10 log1p log2 logb nextafter pow powi remainder scalbn sin sinh tan tanh tgamma";
/// What only NVIDIA's has, and the first four of which AMD's has too.
const BESSEL: [&str; 6] = ["j0", "j1", "y0", "y1", "jn", "yn"];

const SPIR_FUNCTION: u32 = 75;

/// Defines what the module calls of complex arithmetic, and of the rest that no device's library has.
pub fn add_missing_functions(module: Module) {
    assert!(module.link_needed(crate::runtime::bitcode(module, "device_library")), "it is valid bitcode");
}

pub fn is_vendor_function(function: Function) -> bool {
    ["__nv_", "__ocml_", "__ockl_"].iter().any(|prefix| function.name().starts_with(prefix))
}

/// The name in C, without its suffix, of an external function on floats or doubles.
fn stem(call: Value) -> Option<String> {
    let name = call.callee().filter(|callee| callee.is_declaration())?.name();
    let format = call.arguments().iter().find_map(|argument| argument.ty().real())?;
    let stem = match name.strip_prefix("llvm.") {
        Some(intrinsic) => intrinsic.split('.').next()?,
        None if format == Real::Single => name.strip_suffix('f')?,
        None => &name,
    };
    matches!(format, Real::Single | Real::Double).then(|| stem.to_owned())
}

fn library_function(instruction: Value) -> Option<String> {
    let stem = if instruction.op() == Op::FRem { "fmod".to_owned() } else { stem(instruction)? };
    LIBRARY.split(' ').chain(BESSEL).any(|name| name == stem).then_some(stem)
}

pub fn is_library_call(call: Value) -> bool {
    library_function(call).is_some()
}

pub fn intrinsic(builder: &Builder, name: &str, arguments: &[Value]) -> Value {
    builder.call(builder.module.intrinsic(&format!("llvm.{name}"), &[arguments[0].ty()]), arguments)
}

/// A device has no `errno`, so these functions only compute.
pub fn make_pure(call: Value) {
    let Some(stem) = stem(call) else { return };
    let (builder, arguments) = (Builder::before(call), call.arguments());
    let intrinsic = |name: &str, arguments: &[Value]| intrinsic(&builder, name, arguments);
    let as_integer = |name: &str| builder.cast(Op::FpToSi, intrinsic(name, &arguments), call.ty());
    let is_intrinsic = call.callee().is_some_and(Function::is_intrinsic);
    match (stem.as_str(), NATIVE.iter().find(|(name, _)| *name == stem)) {
        (_, Some((_, name))) if !is_intrinsic => call.replace(intrinsic(name, &arguments).with_flags(call.flags())),
        ("lround" | "llround", _) => call.replace(as_integer("round")),
        ("lrint" | "llrint", _) => call.replace(as_integer("rint")),
        ("sincos", _) if !is_intrinsic => {
            builder.store(intrinsic("sin", &arguments[..1]), arguments[1]);
            builder.store(intrinsic("cos", &arguments[..1]), arguments[2]);
            call.erase();
        }
        ("sincos" | "modf" | "frexp", _) if is_intrinsic && !arguments[0].ty().is_vector() => {
            let (real, second) = (arguments[0].ty(), call.ty().member(1));
            let (other, suffix) = (builder.slot(second), if real.real() == Some(Real::Single) { "f" } else { "" });
            let pair = match stem.as_str() {
                "sincos" => ["sin", "cos"].map(|name| intrinsic(name, &arguments)),
                _ => [
                    builder.call_named(&format!("{stem}{suffix}"), real, &[arguments[0], other]),
                    builder.load(second, other),
                ],
            };
            call.replace(builder.assemble(call.ty(), pair));
            add_missing_functions(builder.module);
        }
        _ if is_library_call(call) => _ = call.make_pure(),
        _ => {}
    }
}

fn symbol(target: Gpu, stem: &str, types: &[Type]) -> Option<String> {
    let is_single = types.iter().any(|ty| ty.real() == Some(Real::Single));
    let standard = match stem {
        "powi" => "pown",
        "scalbn" => "ldexp",
        _ => stem,
    };
    let letter = |ty: &Type| {
        if ty.is_int() {
            'i'
        } else if is_single {
            'f'
        } else {
            'd'
        }
    };
    match target {
        Gpu::Ptx => Some(format!("__nv_{stem}{}", if is_single { "f" } else { "" })),
        Gpu::Amdgpu if !BESSEL[4..].contains(&stem) => {
            Some(format!("__ocml_{standard}_f{}", if is_single { 32 } else { 64 }))
        }
        Gpu::Spirv if !BESSEL.contains(&stem) => {
            Some(format!("_Z{}{standard}{}", standard.len(), types.iter().map(letter).collect::<String>()))
        }
        _ => None,
    }
}

/// Calls a built-in of OpenCL by its mangled name.
pub fn call_built_in(builder: &Builder, symbol: &str, result: Type, arguments: &[Value]) -> Value {
    let call = builder.call_named(symbol, result, arguments).make_pure();
    [call, call.called_value()].into_iter().for_each(|value| value.set_convention(SPIR_FUNCTION));
    call
}

fn call_library(builder: &Builder, target: Gpu, symbol: &str, result: Type, arguments: &[Value]) -> Value {
    if result.is_vector() {
        let lane = |index: u64| {
            let part =
                |&argument: &Value| if argument.ty().is_vector() { builder.extract(argument, index) } else { argument };
            call_library(builder, target, symbol, result.lane(), &arguments.iter().map(part).collect::<Vec<_>>())
        };
        return builder.assemble(result, (0..result.count()).map(lane).collect::<Vec<_>>());
    }
    match target {
        Gpu::Spirv => call_built_in(builder, symbol, result, arguments),
        _ => builder.call_named(symbol, result, arguments),
    }
}

/// Sends the module's calls of the C library, and the intrinsics that would become such, to the target's library.
pub fn use_library(module: Module, target: Gpu, libraries: Libraries) -> Result<(), Diagnostic> {
    let mut first_missing = None;
    for instruction in
        module.functions().into_iter().filter(|&f| !is_vendor_function(f)).flat_map(Function::instructions)
    {
        let Some(stem) = library_function(instruction) else { continue };
        let arguments = if instruction.is_call() { instruction.arguments() } else { instruction.operands().collect() };
        let types: Vec<Type> = arguments.iter().map(|argument| argument.ty().lane()).collect();
        let lacks = || Diagnostic::new(format!("{} has no `{stem}`", target.name())).trail([instruction]);
        let symbol = symbol(target, &stem, &types).ok_or_else(lacks)?;
        let call = call_library(&Builder::before(instruction), target, &symbol, instruction.ty(), &arguments);
        instruction.replace(call);
        if module.function(&symbol).is_some_and(|function| function.is_declaration()) {
            first_missing.get_or_insert((stem, call));
        }
    }
    // A slope may call one of the vendor's functions that the program does not.
    let unlinked = module.functions().into_iter().filter(|f| f.is_declaration() && f.name().starts_with("__nv_"));
    let by_rule = || unlinked.flat_map(Function::callers).next().map(|call| (call.called_value().name(), call));
    let Some((stem, call)) = first_missing.or_else(by_rule).filter(|_| target != Gpu::Spirv) else { return Ok(()) };
    let failure = |why: String| Diagnostic::new(format!("`{stem}` needs {why}")).trail([call]);
    let is_read = libraries(target).map_err(failure)?.iter().all(|library| module.link_needed(library));
    if is_read {
        Ok(())
    } else {
        Err(failure(format!("the math library for {}, which LLVM cannot read", target.name())))
    }
}
