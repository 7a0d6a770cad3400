//! Gives the part of a tape that has no bound to `runtime/offload/device_tape.c`, which grows it as it runs.

use super::kernels::{THREAD, THREADS};
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, Function, Op, Value};

/// `enum supply`
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Supply {
    /// A buffer that an offload's last parameter points at.
    Arena,
    /// CUDA's `malloc`.
    Heap,
    None,
}

impl Supply {
    /// The bytes among the thread's own variables.
    fn first_chunk(self) -> u64 {
        [0, 4 << 10, 32 << 10][self as usize]
    }

    fn remedy(self) -> &'static str {
        match self {
            Supply::Arena => {
                "raise ADCC_MEMORY, which is 4G by default, offload fewer indices at once, or use forward mode"
            }
            _ => "raise cudaLimitMallocHeapSize with cudaDeviceSetLimit before the first launch, or use forward mode",
        }
    }
}

/// The calls of one context.
#[derive(Default)]
pub struct Growing {
    /// Each with the loop that it is blamed on.
    pub pushes: Vec<(Value, Value)>,
    pub pops: Vec<Value>,
    pub releases: Vec<Value>,
}

pub fn whole_words(builder: &Builder, bytes: Value) -> Value {
    builder.binary(Op::And, builder.binary(Op::Add, bytes, builder.module.i64(7)), builder.module.i64(-8))
}

fn stop_unless(holds: Value, before: Value, error: Diagnostic) {
    let (block, going_on) = (before.block(), before.split_before());
    block.terminator().erase();
    let (builder, stopping) = (Builder::at_end(block), block.function().add_block());
    builder.locate(before);
    builder.branch(holds, going_on, stopping);
    builder.move_to(stopping);
    builder.call_named("__adcc_stop", builder.module.void(), &[builder.module.text(&format!("{error}\n"))]);
    builder.unreachable();
}

impl Growing {
    /// This is the tape with the given number among the function's.
    pub fn place(&self, function: Function, supply: Supply, number: usize) {
        let first = function.entry().instructions().into_iter().find(|at| at.op() != Op::Alloca).expect("it ends");
        let (start, module) = (Builder::before(first), function.module());
        let (word, bytes) = (module.int(64), supply.first_chunk());
        let (home, own) = match supply {
            Supply::Arena => {
                let [thread, threads] = [THREAD, THREADS].map(|name| start.call_named(name, word, &[]).make_pure());
                let row = start.binary(Op::Mul, threads, module.i64(number as i64));
                (*function.parameters().last().expect("the status is there"), start.binary(Op::Add, row, thread))
            }
            _ => (start.slot(word.array(bytes / 8)), module.i64(0)),
        };
        let leading = [module.i32(supply as i64), home, start.slot(word.array(3))];
        let call = |builder: &Builder, name: &str, result, rest: &[Value]| {
            builder.call_named(&format!("adcc_tape_{name}"), result, &[&leading, rest].concat())
        };
        let begin = |builder: &Builder| call(builder, "begin", module.void(), &[own, module.i64(bytes as i64)]);
        begin(&start);
        for builder in self.releases.iter().map(|&release| Builder::before(release)) {
            builder.call_named("adcc_tape_end", module.void(), &leading[..2]);
            begin(&builder);
        }
        let size = |at: Value| whole_words(&Builder::before(at), at.operand(2));
        for &(push, culprit) in &self.pushes {
            let bytes = size(push);
            let has_room = call(&Builder::before(push), "reserve", module.int(1), &[bytes]);
            let error = Diagnostic::new("the device has no more memory for the tape of this loop").trail([culprit]);
            stop_unless(has_room, push, error.help(supply.remedy()));
            push.replace(call(&Builder::before(push), "push", module.pointer(), &[bytes]));
        }
        self.pops
            .iter()
            .for_each(|&pop| pop.replace(call(&Builder::before(pop), "pop", module.pointer(), &[size(pop)])));
    }
}
