//! Keeps trials out of hot loops. Where a loop's ties can be foreseen, a scan looks for them before it, and if there are
//! none a copy of the loop runs that has no trials, and so can run in vectors and batches.

use super::is_pure;
use crate::analysis::{Facts, ObjectId, accesses_of};
use crate::ir::{
    Block, Builder, Cfg, Function, LoopId, Map, Note, Op, OrderedMap, OrderedSet, Set, Value, version_loop,
};

const LARGEST_LOOP: usize = 800;

/// For a site: whether it is at its tie, and a narrower condition for a trial.
pub type Conditions = [Value; 2];

pub struct Scan {
    header: Block,
    /// Whether the loop has a tie.
    result: Value,
    ties: Vec<Value>,
}

/// The instructions of a loop that some values need, if they can all run ahead of the rest of it.
fn slice(facts: &Facts, id: LoopId, values: Vec<Value>, written: &Set<ObjectId>) -> Option<Set<Value>> {
    let (cfg, mut pending, mut slice) = (facts.program.cfg(values[0].function()), values, Set::default());
    while let Some(at) = pending.pop() {
        if cfg.is_invariant(at, id) || !slice.insert(at) {
            continue;
        }
        let can_run_ahead = match at.op() {
            Op::Phi => at.block() == cfg[id].header,
            Op::Load => at.is_plain_access() && facts.referents(at.address()).all(|it| !written.contains(&it.0)),
            _ => is_pure(at) && at.is_speculatable(),
        };
        let runs_once = cfg.loop_of(at.block()) == Some(id) && cfg.dominates(at.block(), cfg.latch(id));
        (can_run_ahead && runs_once).then(|| pending.extend(at.operands()))?;
    }
    Some(slice)
}

/// Makes a function of a slice, which runs the whole loop and says whether any of the conditions held. Builds its call.
fn build_scan(cfg: &Cfg, id: LoopId, slice: &Set<Value>, conditions: &[Value]) -> Value {
    let (header, end, like) = (cfg[id].header, cfg.latch(id).terminator(), cfg[id].header.function());
    let code = Vec::from_iter(cfg[id].blocks.iter().flat_map(|it| it.instructions()).filter(|at| slice.contains(at)));
    let is_given = |it: &Value| (it.is_instruction() || it.is_parameter()) && !slice.contains(it);
    let used = code.iter().flat_map(|at| at.operands()).chain(conditions.iter().copied()).chain(end.branch_condition());
    let (given, module) = (Vec::from_iter(OrderedSet::from_iter(used.filter(is_given))), like.module());
    let scan =
        module.add_function("__adcc_tie_scan", module.int(1).function(&Vec::from_iter(given.iter().map(|it| it.ty()))));
    scan.inherit(like);
    scan.remove_note(Note::Team);
    scan.limit_effects(true);

    let ([entry, body, exit], mut copies) =
        ([(); 3].map(|()| scan.add_block()), Map::from_iter(given.iter().copied().zip(scan.parameters())));
    Builder::at_end(entry).jump(body);
    let builder = Builder::at_end(body);
    let found = builder.phi(module.int(1));
    for &at in &code {
        let copy = if at.op() == Op::Phi {
            builder.phi(at.ty())
        } else {
            builder.copy_with(at, |it| copies.get(&it).copied().unwrap_or(it))
        };
        copy.drop_metadata();
        copies.insert(at, copy);
    }
    let copy = |value: Value| copies.get(&value).copied().unwrap_or(value);
    for phi in header.phis().into_iter().filter(|phi| slice.contains(phi)) {
        copy(phi).add_incoming(copy(phi.incoming_from(cfg.preheader(id))), entry);
        copy(phi).add_incoming(copy(phi.incoming_from(end.block())), body);
    }
    let any = conditions.iter().fold(found, |any, &next| builder.binary(Op::Or, any, copy(next)));
    found.add_incoming(module.bool(false), entry);
    found.add_incoming(any, body);
    let [first, second] = [0, 1].map(|index| if end.successors()[index] == header { body } else { exit });
    builder.branch(copy(end.operand(0)), first, second);
    Builder::at_end(exit).ret(Some(any));
    Builder::before(cfg.preheader(id).terminator()).call(scan, &given)
}

fn plan_loop(facts: &Facts, function: Function, id: LoopId, sites: &[Conditions]) -> Option<Scan> {
    let (cfg, latch) = (facts.program.cfg(function), facts.program.cfg(function).latch(id));
    let code = Vec::from_iter(cfg[id].blocks.iter().flat_map(|block| block.instructions()).take(LARGEST_LOOP + 1));
    let stays = |block: &Block| *block == latch || block.successors().into_iter().all(|next| cfg.contains(id, next));
    let is_plain = |at: &Value| !at.is_call() || is_pure(*at) || at.callee().is_some_and(Function::is_intrinsic);
    let goes_on = latch.terminator().branch_condition()?;
    (code.len() <= LARGEST_LOOP && cfg[id].blocks.iter().all(stays) && code.iter().all(is_plain)).then_some(())?;
    let writes = code.iter().flat_map(|&at| accesses_of(facts, at)).filter(|access| access.writes);
    let written = Set::from_iter(writes.flat_map(|access| facts.referents(access.start)).map(|it| it.0));
    let result = [1, 0].into_iter().find_map(|which| {
        let conditions = Vec::from_iter(sites.iter().map(|site| site[which]));
        let slice = slice(facts, id, [&[sites[0][0], goes_on], &conditions[..]].concat(), &written)?;
        Some(build_scan(cfg, id, &slice, &conditions))
    })?;
    Some(Scan { header: cfg[id].header, result, ties: sites.iter().map(|site| site[0]).collect() })
}

/// Builds the scans of the innermost loops around some sites.
pub fn plan(facts: &Facts, sites: &[Conditions]) -> Vec<Scan> {
    let (mut by_loop, mut outer) = (OrderedMap::<_, Vec<Conditions>>::default(), Set::default());
    for &site in sites.iter().filter(|site| site[0].is_instruction()) {
        let function = site[0].function();
        let mut around = facts.program.cfg(function).loops_around(site[0].block()).map(|id| (function, id));
        around.next().inspect(|&innermost| by_loop.entry(innermost).or_default().push(site));
        outer.extend(around);
    }
    by_loop.retain(|key, _| !outer.contains(key));
    by_loop.into_iter().filter_map(|((function, id), sites)| plan_loop(facts, function, id, &sites)).collect()
}

impl Scan {
    /// The loop must be complete and in loop-closed form. Its blocks may have been split since it was planned.
    pub fn add_plain_loop(&self, cfg: &Cfg) {
        let id = cfg.loop_of(self.header).expect("it is a header");
        let copies = version_loop(cfg, id, Builder::before(cfg.preheader(id).terminator()).not(self.result));
        self.ties.iter().for_each(|tie| copies[tie].replace_uses(tie.ty().zero()));
    }

    pub fn function(&self) -> Function {
        self.header.function()
    }
}
