//! The loops around a body: one for a thread of a device, and one for a piece of the range on the CPU.
//!
//! A body here takes the index, its arguments, and last the address of the status.

use super::arrays::ArrayUse;
use super::math::call_built_in;
use super::spaces::GLOBAL;
use super::{Gpu, gathering, sharing};
use crate::ir::{Builder, FloatTest, Function, IntTest, Linkage, Module, Op, Real, Type, Value};

/// A GPU needs several loads in flight from each thread to reach the bandwidth of its memory.
const UNROLLED: i64 = 4;
const LARGEST_UNROLLED_BODY: usize = 150;

/// Runs `each` for `first`, `first + step`, ... below `end`. Takes and returns the values that go round, the index first.
pub fn repeat(
    builder: &Builder,
    start: Vec<Value>,
    end: Value,
    step: Value,
    each: impl Fn(&[Value]) -> Vec<Value>,
) -> Vec<Value> {
    let before = builder.block();
    let [header, inside, after] = [(); 3].map(|()| before.function().add_block());
    builder.jump(header);
    builder.move_to(header);
    let phis: Vec<Value> = start.iter().map(|value| builder.phi(value.ty())).collect();
    builder.branch(builder.compare(IntTest::Less, phis[0], end), inside, after);
    builder.move_to(inside);
    let carried = each(&phis);
    let next = builder.binary(Op::Add, phis[0], step).without_signed_wrap();
    for ((phi, first), next) in phis.iter().zip(start).zip([next].into_iter().chain(carried)) {
        phi.add_incoming(first, before);
        phi.add_incoming(next, inside);
    }
    builder.jump(header);
    builder.move_to(after);
    phis
}

fn call_body(builder: &Builder, body: Function, index: Value, arguments: &[Value]) -> Value {
    builder.call(body, &[&[builder.resize_int(index, body.parameters()[0].ty(), true)], arguments].concat())
}

fn inline_body(body: Function) {
    body.callers().into_iter().for_each(|call| assert!(call.inline(), "a body can be inlined"));
}

/// The parameters that the user's arguments fill.
pub fn own_parameters(body: Function) -> Vec<Type> {
    let types = body.global_type().parameters();
    types[1..types.len() - 1].to_vec()
}

/// `on_cpu` of `struct kernel`. It sums in double precision, in any order.
pub fn for_cpu(body: Function, name: &str, arrays: &[ArrayUse]) -> Function {
    gathering::make_plain_for_cpu(body, arrays);
    let (module, word) = (body.module(), body.module().int(64));
    let double = module.real(Real::Double);
    let function = module.add_function(name, double.function(&[word, word, module.pointer(), module.pointer()]));
    let (builder, parameters) = (Builder::at_end(function.add_block()), function.parameters());
    let load = |(ty, index): (Type, i64)| builder.load(ty, builder.offset(parameters[2], module.i64(16 * index)));
    let arguments: Vec<Value> = own_parameters(body).into_iter().zip(0..).map(load).chain([parameters[3]]).collect();
    let ends = repeat(&builder, vec![parameters[0], double.zero()], parameters[1], module.i64(1), |now| {
        let term = call_body(&builder, body, now[0], &arguments);
        vec![if term.ty().is_void() {
            now[1]
        } else {
            builder.loose(Op::FAdd, now[1], builder.resize_real(term, double))
        }]
    });
    builder.ret(Some(ends[1]));
    inline_body(body);
    // Each thread of the CPU has an arena of its own.
    answer_position(function, module.i64(0), module.i64(1));
    function
}

/// The number of this thread, and of all threads.
fn position_in_launch(builder: &Builder, target: Gpu) -> (Value, Value) {
    let (module, word) = (builder.module, builder.module.int(64));
    let wide = |value: Value| builder.resize_int(value, word, false);
    let read = |name: &str| builder.call(module.intrinsic(name, &[]), &[]);
    let number = |block: Value, size: Value, thread: Value| {
        builder.binary(Op::Add, builder.binary(Op::Mul, block, size), thread)
    };
    match target {
        Gpu::Ptx => {
            let [thread, size, block, blocks] =
                ["tid", "ntid", "ctaid", "nctaid"].map(|name| wide(read(&format!("llvm.nvvm.read.ptx.sreg.{name}.x"))));
            (number(block, size, thread), builder.binary(Op::Mul, blocks, size))
        }
        Gpu::Amdgpu => {
            // `workgroup_size_x` and `grid_size_x` of HSA's dispatch packet.
            let packet = read("llvm.amdgcn.dispatch.ptr");
            let field = |offset: i64, bits: u32| {
                wide(builder.load(module.int(bits), builder.offset(packet, module.i64(offset))))
            };
            let [block, thread] = ["workgroup", "workitem"].map(|name| wide(read(&format!("llvm.amdgcn.{name}.id.x"))));
            (number(block, field(4, 16), thread), field(12, 32))
        }
        Gpu::Spirv => {
            let ask = |symbol: &str| call_built_in(builder, symbol, word, &[module.i32(0)]);
            (ask("_Z13get_global_idj"), ask("_Z15get_global_sizej"))
        }
    }
}

/// A sum and its rounding error, after one more term: Knuth's two-sum.
fn add_exactly(builder: &Builder, sum: &[Value], term: Value) -> Vec<Value> {
    let [add, subtract] =
        [Op::FAdd, Op::FSub].map(|op| move |left: Value, right: Value| builder.binary(op, left, right));
    let total = add(sum[0], term);
    let arrived = subtract(total, sum[0]);
    vec![total, add(sum[1], add(subtract(sum[0], subtract(total, arrived)), subtract(term, arrived)))]
}

/// `(begin, end, partials, status, arguments...)`. Thread t takes `begin + t` and then every index a launch further,
/// and adds its sum and that sum's error to `partials[2 t]` and `partials[2 t + 1]`.
fn define_kernel(
    module: Module,
    name: &str,
    own: &[Type],
    real: Type,
    each: impl FnOnce(&Builder, &[Value], &[Value]) -> Vec<Value>,
) -> Function {
    let (word, mut types) = (module.int(64), vec![module.int(64), module.int(64), module.pointer(), module.pointer()]);
    types.extend(own.iter().flat_map(|&ty| [ty].into_iter().chain(ty.is_pointer().then_some(word))));
    let kernel = module.add_function(name, module.void().function(&types));
    let (builder, parameters) = (Builder::at_end(kernel.add_block()), kernel.parameters());
    let [thread, threads] = [THREAD, THREADS].map(|name| builder.call_named(name, word, &[]).make_pure());
    let mut rest = parameters[4..].iter().copied();
    let mut take = || rest.next().expect("there is a parameter");
    let mut arguments: Vec<Value> =
        own.iter().map(|ty| if ty.is_pointer() { builder.offset(take(), take()) } else { take() }).collect();
    arguments.push(parameters[3]);

    let sum = each(&builder, &[builder.binary(Op::Add, parameters[0], thread), parameters[1], threads], &arguments);
    if !real.is_void() {
        let places = pair_at(&builder, real, parameters[2], thread);
        let old = places.map(|place| builder.load(real, place));
        let new = add_exactly(&builder, &[old[0], builder.binary(Op::FAdd, old[1], sum[1])], sum[0]);
        new.into_iter().zip(places).for_each(|(value, place)| _ = builder.store(value, place));
    }
    builder.ret(None);
    kernel
}

/// Stand for `position_in_launch` until the target is known.
pub const THREAD: &str = "adcc.thread";
pub const THREADS: &str = "adcc.threads";

fn pair_at(builder: &Builder, real: Type, pairs: Value, index: Value) -> [Value; 2] {
    let first = builder.element(real, pairs, builder.binary(Op::Shl, index, builder.module.i64(1)));
    [first, builder.element(real, first, builder.module.i64(1))]
}

pub fn for_device(body: Function, name: &str, arrays: &[ArrayUse]) -> Function {
    let (module, real) = (body.module(), body.result_type());
    let is_small = body.size() <= LARGEST_UNROLLED_BODY && body.blocks().len() == 1;
    let kernel = define_kernel(module, name, &own_parameters(body), real, |builder, range, arguments| {
        let mut arguments = arguments.to_vec();
        let gathered = gathering::begin(builder, &mut arguments, arrays);
        let steps = |count: i64| builder.binary(Op::Mul, range[2], module.i64(count));
        let mut now: Vec<Value> =
            [range[0]].into_iter().chain((0..2).filter(|_| real.is_real()).map(|_| real.zero())).collect();
        for count in is_small.then_some(UNROLLED).into_iter().chain([1]) {
            now = repeat(builder, now, builder.binary(Op::Sub, range[1], steps(count - 1)), steps(count), |now| {
                let term =
                    |ahead: i64| call_body(builder, body, builder.binary(Op::Add, now[0], steps(ahead)), &arguments);
                let terms: Vec<Value> = (0..count).map(term).collect();
                terms
                    .into_iter()
                    .filter(|_| real.is_real())
                    .fold(now[1..].to_vec(), |sum, term| add_exactly(builder, &sum, term))
            });
        }
        gathered.iter().for_each(|sums| sums.end(builder));
        now.split_off(1)
    });
    inline_body(body);
    sharing::unshare_local_sums(kernel);
    kernel
}

/// The kernel that sums an array of partials, and leaves it as zeros.
pub fn fold(module: Module, real: Type) -> Function {
    let name = if real.real() == Some(Real::Single) { "adcc_fold_float" } else { "adcc_fold_double" };
    define_kernel(module, name, &[module.pointer()], real, |builder, range, arguments| {
        let mut ends = repeat(builder, vec![range[0], real.zero(), real.zero()], range[1], range[2], |now| {
            let places = pair_at(builder, real, arguments[0], now[0]);
            let [sum, error] = places.map(|place| (builder.load(real, place), builder.store(real.zero(), place)).0);
            add_exactly(builder, &[now[1], builder.binary(Op::FAdd, now[2], error)], sum)
        });
        ends.split_off(1)
    })
}

/// The kernels around a twin from `widening`: one zeroes its doubles, and one adds them to the floats.
pub fn wide_helpers(module: Module) -> [Function; 2] {
    let [single, double] = [Real::Single, Real::Double].map(|format| module.real(format));
    let define = |name: &str, arrays: usize, each: &dyn Fn(&Builder, &[Value], Value)| {
        define_kernel(module, name, &vec![module.pointer(); arrays], module.void(), |builder, range, arguments| {
            repeat(builder, vec![range[0]], range[1], range[2], |now| (each(builder, arguments, now[0]), Vec::new()).1)
        })
    };
    let add = |builder: &Builder, arrays: &[Value], index: Value| {
        let (sum, place) = (
            builder.load(double, builder.element(double, arrays[0], index)),
            builder.element(single, arrays[1], index),
        );
        let old = builder.load(single, place);
        let new = builder.resize_real(builder.binary(Op::FAdd, builder.resize_real(old, double), sum), single);
        // A zero may stand for something other than a real.
        builder
            .store(builder.select(builder.compare_reals(FloatTest::Equal as u32, sum, double.zero()), old, new), place);
    };
    let clear = |builder: &Builder, arrays: &[Value], index: Value| {
        _ = builder.store(double.zero(), builder.element(double, arrays[0], index))
    };
    [define("adcc_clear_wide", 1, &clear), define("adcc_add_wide", 2, &add)]
}

/// Makes a kernel one of the target's. Its pointer parameters become global ones, which its body has yet to follow.
pub fn for_target(generic: Function, target: Gpu) -> Function {
    let (module, name) = (generic.module(), generic.name());
    let global = module.pointer_in(if target == Gpu::Ptx { 0 } else { GLOBAL });
    generic
        .parameters()
        .into_iter()
        .filter(|parameter| parameter.ty().is_pointer())
        .for_each(|pointer| pointer.set_type(global));
    generic.set_name("");
    let types: Vec<Type> = generic.parameters().iter().map(|parameter| parameter.ty()).collect();
    let kernel = module.add_function(&name, module.void().function(&types));
    kernel.take_body(generic, &kernel.parameters());
    generic.erase_function();
    kernel.set_linkage(Linkage::External);
    kernel.set_convention(target.kernel_convention());
    kernel.add_attribute("nounwind");
    if target == Gpu::Amdgpu {
        kernel.set_text_attribute("amdgpu-flat-work-group-size", "1,256");
    }
    kernel
}

pub fn number_threads(kernel: Function, target: Gpu) {
    let (thread, threads) = position_in_launch(&Builder::before(kernel.entry().first()), target);
    answer_position(kernel, thread, threads);
}

fn answer_position(kernel: Function, thread: Value, threads: Value) {
    for call in kernel.call_sites() {
        match call.callee().map(|callee| callee.name()).as_deref() {
            Some(THREAD) => call.replace(thread),
            Some(THREADS) => call.replace(threads),
            _ => {}
        }
    }
}
