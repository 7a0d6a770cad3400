//! A loop is run again after its function has returned, and its callers too. So their variables move to the tape.

use crate::forward::{Linear, TapeSites};
use crate::ir::{Builder, LoopId, Op, Type, Value};
use crate::reverse::linear::LinearCode;
use crate::runtime::Operation;

/// Room on the tape that lasts until the reverse sweep is back here.
fn lasting_room(code: &mut LinearCode, builder: &Builder, bytes: Value, alignment: u32, sites: &TapeSites) -> Value {
    let (module, slack) = (builder.module, builder.module.i64(i64::from(alignment) - 1));
    let arguments = [code.hidden_parameters()[0], sites.fresh(module), builder.binary(Op::Add, bytes, slack)];
    let start = Operation::Push.build(builder, &arguments);
    code.add(Operation::Pop.build(builder, &arguments), Some(Linear::Backward));
    let behind = builder.binary(Op::Sub, module.i64(0), builder.address_bits(start));
    builder.offset(start, builder.binary(Op::And, behind, slack))
}

/// A new variable, which the reruns of the sweep's loops can use too.
pub fn new_variable(code: &mut LinearCode, ty: Type, sites: &TapeSites) -> Value {
    let start = Builder::before(code.sweep.function.entry().first());
    if code.is_root || code.replayed.is_empty() {
        return start.slot(ty);
    }
    let (bytes, alignment) = (start.module.i64(start.module.size_of(ty) as i64), start.module.alignment_of(ty));
    lasting_room(code, &start, bytes, alignment, sites)
}

/// A variable for each run of a replayed loop, which lasts until that run is reversed.
pub fn variable_of_loop(code: &mut LinearCode, id: LoopId, ty: Type, sites: &TapeSites) -> Value {
    if code.cfg[id].parent.is_none() {
        return new_variable(code, ty, sites);
    }
    let entering = Builder::before(code.cfg.preheader(id).terminator());
    lasting_room(
        code,
        &entering,
        entering.module.i64(entering.module.size_of(ty) as i64),
        entering.module.alignment_of(ty),
        sites,
    )
}

/// The root's frame stays where it is, apart from the arrays that change its size. What a replayed loop makes itself is
/// gone by the end of each iteration.
pub fn move_to_tape(code: &mut LinearCode, sites: &TapeSites) {
    let outlives_iterations = |at: &Value| code.replayed_loop_of(at.block()).is_none();
    let must_move = |at: &Value| at.op() == Op::Alloca && !(code.is_root && at.is_static_alloca());
    let slots = Vec::from_iter(code.cfg.live_instructions().into_iter().filter(must_move).filter(outlives_iterations));
    for slot in slots {
        let builder = Builder::before(slot);
        let bytes = builder.allocated_bytes(slot);
        slot.replace(lasting_room(code, &builder, bytes, slot.alignment(), sites));
    }
}
