//! The atomic sums of a CUDA kernel that each thread has to itself, once the shape of the launch is known.
//!
//! A sum into `p[c * i + d]`, with `i` the thread's number along x, meets no other if the launch has one dimension and
//! the kernel's other sums go elsewhere. The kernel tests that as it starts, and runs a copy with plain sums if so.

use crate::device::accesses::{Access, Window, Windows, accesses, roots};
use crate::device::exchanges::is_given_to_kernel;
use crate::device::sharing;
use crate::ir::{Builder, Function, IntTest, Op, OrderedMap, Tag, Value};

fn register(name: &str) -> String {
    format!("llvm.nvvm.read.ptx.sreg.{name}")
}

fn narrowest(value: Value) -> Value {
    if matches!(value.op(), Op::ZExt | Op::SExt) { narrowest(value.operand(0)) } else { value }
}

fn reads(value: Value, name: &str) -> bool {
    narrowest(value).calls(&register(name))
}

/// Whether a value is this operation on two that pass the tests, in either order.
fn combines(value: Value, op: Op, one: impl Fn(Value) -> bool, other: impl Fn(Value) -> bool) -> bool {
    let value = narrowest(value);
    value.op() == op && [(0, 1), (1, 0)].into_iter().any(|(a, b)| one(value.operand(a)) && other(value.operand(b)))
}

fn is_block_size_times(value: Value, name: &str) -> bool {
    combines(value, Op::Mul, |factor| reads(factor, name), |factor| reads(factor, "ntid.x"))
}

fn is_thread_number(value: Value) -> bool {
    combines(value, Op::Add, |term| is_block_size_times(term, "ctaid.x"), |term| reads(term, "tid.x"))
}

/// The counter of a loop that starts at the thread's number and steps by the number of threads.
fn is_striding(value: Value) -> bool {
    let steps =
        |next: Value| combines(next, Op::Add, |term| term == value, |term| is_block_size_times(term, "nctaid.x"));
    value.op() == Op::Phi && value.operand_count() == 2 && combines(value, Op::Phi, is_thread_number, steps)
}

/// The sums that go to one parameter.
struct Destination {
    parameter: usize,
    sums: Vec<Value>,
    is_own: bool,
    /// In terms of the thread's number.
    window: Option<Window>,
    is_restricted: bool,
}

/// `None` if some sum could go anywhere.
fn destinations(kernel: Function) -> Option<Vec<Destination>> {
    let mut by_root: OrderedMap<Value, Vec<Access>> = OrderedMap::default();
    for access in accesses(kernel).into_iter().filter(|access| access.instruction.is_atomic_real_add()) {
        roots(access.address).into_iter().for_each(|root| by_root.entry(root).or_default().push(access));
    }
    by_root.retain(|root, _| !crate::rules::gpu::is_shared(*root));
    let is_index = |value: Value| is_thread_number(value) || is_striding(value);
    let (by_thread, by_index) = (Windows::new(kernel, &is_thread_number), Windows::new(kernel, &is_index));
    let describe = |(root, all): (Value, Vec<Access>)| {
        let parameter = kernel.parameters().iter().position(|&at| at == root)?;
        let is_own = by_index.of_all(&all, root).is_some_and(Window::is_own);
        let sums = all.iter().map(|access| access.instruction).filter(|sum| sum.tag(Tag::Sum).is_some()).collect();
        Some(Destination {
            parameter,
            sums,
            is_own,
            window: by_thread.of_all(&all, root),
            is_restricted: kernel.parameter_has(parameter, "noalias"),
        })
    };
    by_root.into_iter().map(describe).collect()
}

fn must_be_tested(one: &Destination, other: &Destination) -> bool {
    one.parameter != other.parameter && !one.is_restricted && !other.is_restricted
}

fn build_test(builder: &Builder, kernel: Function, own: &[&Destination], all: &[Destination]) -> Value {
    let module = builder.module;
    let read = |name: &str| {
        builder.resize_int(builder.call(module.intrinsic(&register(name), &[]), &[]), module.int(64), false)
    };
    let product = |names: &[&str]| {
        names.iter().map(|name| read(name)).reduce(|a, b| builder.binary(Op::Mul, a, b)).expect("there is one")
    };
    let (threads, rows) = (product(&["ntid.x", "nctaid.x"]), product(&["ntid.y", "ntid.z", "nctaid.y", "nctaid.z"]));
    let range = |target: &Destination| {
        let (window, start) = (target.window.expect("it can be tested"), kernel.parameters()[target.parameter]);
        let last = builder.binary(Op::Mul, builder.binary(Op::Sub, threads, module.i64(1)), module.i64(window.stride));
        [module.i64(window.first), builder.binary(Op::Add, last, module.i64(window.last + 1))]
            .map(|at| builder.offset(start, at))
    };
    let pairs = own
        .iter()
        .flat_map(|&one| all.iter().filter(move |other| must_be_tested(one, other)).map(move |other| (one, other)));
    let shape = [
        builder.compare(IntTest::Equal, rows, module.i64(1)),
        builder.compare(IntTest::Below, threads, module.i64(1 << 31)),
    ];
    let apart = pairs.map(|(one, other)| builder.are_apart(range(one), range(other)));
    shape.into_iter().chain(apart).reduce(|a, b| builder.binary(Op::And, a, b)).expect("there is one")
}

pub fn unshare_own_sums(kernel: Function) {
    let copy = kernel.duplicate();
    copy.set_convention(0);
    let all = destinations(copy).unwrap_or_default();
    let can_be_tested = |one: &Destination| {
        all.iter().all(|other| !must_be_tested(one, other) || one.window.and(other.window).is_some())
    };
    let own: Vec<&Destination> =
        all.iter().filter(|target| target.is_own && !target.sums.is_empty() && can_be_tested(target)).collect();
    if !own.is_empty() {
        own.iter().flat_map(|target| &target.sums).for_each(|&sum| sharing::make_plain(sum));
        copy.adopt_locations();
        let first = kernel.entry().instructions().into_iter().find(|at| at.op() != Op::Alloca).expect("the block ends");
        let slots: Vec<Value> = kernel.entry().instructions().into_iter().filter(|at| at.is_static_alloca()).collect();
        slots.into_iter().for_each(|slot| slot.move_before(first));
        let (atomic, plain) = (first.split_before(), kernel.add_block());
        kernel.entry().terminator().erase();
        let builder = Builder::at_end(kernel.entry());
        builder.branch(build_test(&builder, kernel, &own, &all), plain, atomic);
        builder.move_to(plain);
        kernel.instructions().into_iter().find(|at| !at.frames().is_empty()).inspect(|&at| builder.locate(at));
        let call = builder.call(copy, &kernel.parameters());
        call.copy_abi_attributes(*copy);
        builder.ret(None);
        assert!(call.inline(), "a copy can be inlined");
    }
    copy.erase_function();
}

/// An atomic operation on a thread's own stack is a fault, so a pointer that could lead there is tested.
pub fn guard_sums(function: Function, is_kernel: bool) {
    let is_known = |root: Value| root.is_global() || is_kernel && is_given_to_kernel(root);
    for sum in sharing::atomic_sums(function).into_iter().filter(|sum| sum.tag(Tag::Sum).is_some() && !sum.is_used()) {
        if roots(sum.operand(0)).into_iter().all(is_known) {
            continue;
        }
        let (before, atomic, plain) = (sum.block(), sum.split_before(), function.add_block());
        let after = atomic.instructions()[1].split_before();
        before.terminator().erase();
        let builder = Builder::at_end(before);
        builder.branch(
            builder.call(builder.module.intrinsic("llvm.nvvm.isspacep.local", &[]), &[sum.operand(0)]),
            plain,
            atomic,
        );
        builder.move_to(plain);
        sharing::build_plain(&builder, sum);
        builder.jump(after);
    }
}
