//! Restates parallel regions as the serial code that they are on one thread, which gets every schedule of serial code.
//!
//! That is legal outside any other region, while OpenMP's number of threads is 1, unless the code itself sets a number
//! or asks about its level. The constructs that are not restated work as they do outside a region.

use super::threads::as_addition;
use crate::ir::{Builder, Function, IntTest, Note, Op, Value};
use crate::rules::openmp::{is_idle_alone, needs_region};

/// The one thread has all iterations, and so the last.
fn take_all_iterations(init: Value) {
    let (builder, bound) = (Builder::before(init), init.operand(7).ty());
    let [low, high] = [4, 5].map(|index| builder.load(bound, init.operand(index)));
    builder.store(builder.module.i32(1), init.operand(3));
    builder.store(builder.binary(Op::Add, builder.binary(Op::Sub, high, low), bound.int(1)), init.operand(6));
    init.erase();
}

/// Says whether anything changed.
pub fn serialise(function: Function) -> bool {
    let restate = |at: Value| {
        let name = at.callee().map(|callee| callee.name()).unwrap_or_default();
        if let Some(team) = at.callee().filter(|callee| callee.note(Note::Team).is_some()) {
            at.set_callee(team.call_sites()[0].callee().expect("a team calls its share"));
        } else if name.starts_with("__kmpc_for_static_init_") && at.operand(7).as_int() == Some(1) {
            take_all_iterations(at);
        } else if is_idle_alone(&name) {
            at.erase();
        } else {
            let (builder, (address, term, alignment)) = (Builder::before(at), as_addition(at)?);
            let old = builder.load(term.ty(), address);
            [old, builder.store(builder.binary(Op::FAdd, old, term), address)]
                .iter()
                .for_each(|it| it.set_alignment(alignment));
            at.erase();
        }
        Some(())
    };
    function.instructions().into_iter().filter_map(restate).count() > 0
}

pub fn can_serialise(instruction: Value) -> bool {
    !instruction.callee().is_some_and(|callee| needs_region(&callee.name()))
}

/// Makes a function that calls the serial one of two derivatives where that is legal.
pub fn choose_by_threads(parallel: Function, serial: Function) -> Function {
    let (either, module) = (parallel.helper("either", parallel.global_type()), parallel.module());
    let [entry, alone, together] = [(); 3].map(|()| either.add_block());
    let builder = Builder::at_end(entry);
    let is = |name: &str, number: i64| {
        builder.compare(IntTest::Equal, builder.call_named(name, module.int(32), &[]), module.i32(number))
    };
    builder.branch(builder.binary(Op::And, is("omp_get_max_threads", 1), is("omp_get_level", 0)), alone, together);
    for (block, callee) in [(alone, serial), (together, parallel)] {
        builder.move_to(block);
        builder.ret(Some(builder.call(callee, &either.parameters())).filter(|result| !result.ty().is_void()));
    }
    either
}
