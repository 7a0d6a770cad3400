//! Defines the launchers in the host's module, with the records of `runtime/offload/offload.h`.

use super::arrays::ArrayUse;
use super::{Image, Kernel};
use crate::ir::{Builder, Function, Linkage, Module, Real, Set, Value};

const ENTRY: &str = "__adcc_offload_2";
const PUBLIC: [&str; 6] = ["use", "name", "model", "keep", "fetch", "release"];

/// The kernels of an image that are no offload's.
const HELPERS: u64 = 4;

/// The flags of `struct parameter`.
const COPIED_IN: i64 = 1;
const WRITTEN: i64 = 2;
const WINDOWED: i64 = 4;

pub fn link_runtime_if_used(module: Module) {
    let mut names = PUBLIC.iter().map(|name| format!("ad_device_{name}")).chain([ENTRY.to_owned()]);
    if names.any(|name| module.function(&name).is_some_and(|function| function.is_declaration() && function.is_used()))
    {
        let before: Set<Function> =
            module.functions().into_iter().filter(|function| !function.is_declaration()).collect();
        module.link(crate::runtime::bitcode(module, "offload"), |_| None);
        // It was optimised when adcc was built.
        for added in module.functions().into_iter().filter(|f| !f.is_declaration() && !before.contains(f)) {
            ["noinline", "optnone"].into_iter().for_each(|wish| added.add_attribute(wish));
        }
    }
}

fn variable(module: Module, name: &str, fields: &[Value]) -> Value {
    module.add_variable(&format!("adcc.{name}"), module.constant_fields(fields), 0)
}

pub fn images(module: Module, images: &[Image; 3], uses_doubles: bool) -> Value {
    let null = module.pointer().zero();
    let record = |image: &Image| {
        let (bytes, size, why_missing) = match image {
            Ok(bytes) => (module.add_record("adcc.image", &[module.constant_bytes(bytes)]), bytes.len(), null),
            Err(why) => (null, 0, module.text(why)),
        };
        image.iter().for_each(|_| bytes.set_alignment(16));
        module.constant_fields(&[
            bytes,
            module.i64(size as i64),
            module.i64(uses_doubles.into()),
            why_missing,
            null,
            module.pointer().array(HELPERS).zero(),
        ])
    };
    variable(module, "images", &images.each_ref().map(record))
}

fn describe_array(array: &ArrayUse, number: i64) -> [i64; 8] {
    let flag = |holds: bool, flag: i64| if holds { flag } else { 0 };
    let flags =
        flag(array.is_copied_in, COPIED_IN) | flag(array.is_written, WRITTEN) | flag(array.window.is_some(), WINDOWED);
    let gathered = array.gathered.map_or(0, Real::size) as i64;
    let (stride, first, end) = array.window.map_or((0, 0, 0), |window| (window.stride, window.first, window.last + 1));
    [0, flags, stride, first, end, array.certain_end, number, gathered]
}

/// Each version is a loop for the CPU, and images.
pub fn define_launcher(module: Module, kernel: &Kernel, versions: &[(Function, Value)]) {
    let launcher = module.function(&kernel.launcher).expect("the offload declared it");
    for (on_cpu, _) in versions {
        on_cpu.set_linkage(Linkage::Internal);
        on_cpu.inherit(launcher);
    }
    let (builder, mut given) = (Builder::at_end(launcher.add_block()), launcher.parameters().into_iter());
    let count = given.next().expect("the count comes first");
    let arguments = builder.slot(module.int(64).array(2 * given.len() as u64));
    let (mut arrays, mut parameters) = (kernel.arrays.iter().zip(1..), Vec::new());
    while let Some(value) = given.next() {
        let argument = builder.offset(arguments, module.i64(16 * parameters.len() as i64));
        let array = value.ty().is_pointer().then(|| arrays.next().zip(given.next())).flatten();
        builder.store(module.i64(0), argument);
        builder.store(value, argument);
        builder.store(array.map_or(module.i64(0), |(_, bytes)| bytes), builder.offset(argument, module.i64(8)));
        let scalar = [module.size_of(value.ty()) as i64, 0, 0, 0, 0, 0, 0, 0];
        let fields = array.map_or(scalar, |((array, number), _)| describe_array(array, number));
        parameters.push(module.constant_fields(&fields.map(|field| module.i64(field))));
    }

    let null = module.pointer().zero();
    let stops: Vec<Value> = kernel.stops.iter().map(|message| module.text(message)).collect();
    let version = |index: usize| {
        let (on_cpu, images) = versions.get(index).map_or((null, null), |&(on_cpu, images)| (*on_cpu, images));
        module.constant_fields(&[on_cpu, images, null, null, null])
    };
    let fields = [
        module.text(&kernel.name),
        module.text(&kernel.position),
        module.i64(module.size_of(kernel.body.result_type()) as i64),
        module.i64(i64::MAX >> (64 - kernel.body.parameters()[0].ty().int_bits())),
        module.i64(kernel.has_loops.into()),
        module.i64(parameters.len() as i64),
        module.add_record("adcc.parameters", &parameters),
        if stops.is_empty() { null } else { module.add_record("adcc.stops", &stops) },
        module.i64(kernel.tapes as i64),
        version(0),
        version(1),
        module.i64(0),
    ];
    builder.ret(Some(builder.call_named(
        ENTRY,
        launcher.result_type(),
        &[variable(module, "kernel", &fields), count, arguments],
    )));
}
