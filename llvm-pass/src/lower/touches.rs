//! Until memory runs short, no replay listens to a loop's reports of its writes. Gives an innermost loop that makes such
//! reports a copy without them.

use crate::ir::{Builder, Cfg, Function, LoopId, Passes, Value, version_loop};
use crate::runtime::{self, RARE_TOUCH};

const LARGEST_COPIED: usize = 400;

fn spare_loop(cfg: &Cfg, id: LoopId) -> Option<()> {
    let code = Vec::from_iter(cfg[id].blocks.iter().flat_map(|block| block.instructions()));
    let touches = Vec::from_iter(code.iter().copied().filter(|at| at.calls(RARE_TOUCH)));
    let context = touches.first().map(|touch| touch.operand(0)).filter(|&it| cfg.is_invariant(it, id))?;
    let may_begin = |at: &Value| at.is_call() && at.may_write() && !at.callee().is_some_and(|it| it.is_declaration());
    let is_quiet = code.iter().filter(|at| may_begin(at)).all(|at| touches.contains(at) || at.operation().is_some());
    (is_quiet && code.len() <= LARGEST_COPIED).then_some(())?;
    let builder = Builder::before(cfg.preheader(id).terminator());
    let copies = version_loop(cfg, id, builder.not(runtime::call(&builder, "replay_has_begun", &[context])));
    touches.iter().for_each(|touch| copies[touch].erase());
    cfg.latch(id).hint_loop(false);
    Some(())
}

pub fn spare_loops(function: Function, passes: &Passes) {
    if function.call_sites().iter().any(|call| call.calls(RARE_TOUCH)) {
        passes.run(function, "loop-simplify,lcssa");
        let cfg = Cfg::new(function);
        cfg.loops().filter(|&id| cfg.is_innermost(id)).for_each(|id| _ = spare_loop(&cfg, id));
    }
}
