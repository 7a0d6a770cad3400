//! Copies an array to the tape once, where a loop nest would otherwise store each of its values many times.
//!
//! Legal if nothing writes or frees the array while the nest runs: the copy, made at the nest's exit, then holds what
//! every load saw. The copied range is the hull of the addresses that were really read, gathered as the nest runs, and
//! all of them derive from one base pointer, so it lies within one object. The rest of this file judges only whether
//! the hull is dense and read often enough to pay.

use super::LoopPlan;
use super::polynomial::Polynomial;
use crate::analysis::Overwrites;
use crate::forward::PRIMAL_CLASS;
use crate::ir::{Block, Evolution, Map, OrderedMap, Scev, Tag, Value};
use crate::reverse::linear::LinearCode;

/// The gaps, in bytes, that still count as dense.
const NEAR: i64 = 64;

/// A load whose address advances by a constant in its own loop.
pub struct Member {
    pub load: Value,
    pub own_loop: LoopPlan,
    pub start: Scev,
    pub step: i64,
    address: Polynomial,
    /// The strides of the loops of the nest.
    strides: Vec<Polynomial>,
    /// Whether a loop of the nest reads the same addresses again.
    is_reread: bool,
}

/// Loads that one copy serves.
pub struct Snapshot {
    pub header: Block,
    pub base: Value,
    pub members: Vec<Member>,
}

fn is_near(distance: &Polynomial) -> bool {
    distance.as_int().is_some_and(|bytes| bytes.abs() <= NEAR)
}

/// A load, with the outermost loop over which its addresses stay dense and its memory constant.
fn nest_of(
    code: &LinearCode,
    evolution: &Evolution,
    loops: &OrderedMap<Block, LoopPlan>,
    load: Value,
    constant_in: &[Block],
) -> Option<Snapshot> {
    let cfg = &code.cfg;
    let own_loop = loops
        .get(constant_in.first()?)
        .filter(|own| own.is_counted && cfg.dominates(load.block(), cfg.latch(own.id)))?
        .clone();
    let (start, step) = evolution.affine(evolution.of(load.operand(0)), constant_in[0])?;
    let size = load.function().module().size_of(load.ty()) as i64;
    let (base, step) = (evolution.pointer_base(start)?, step.as_int().filter(|step| step.abs() <= size.max(NEAR / 2))?);
    let address = Polynomial::of(cfg, load.operand(0));
    let mut member = Member { load, own_loop, start, step, address, strides: Vec::new(), is_reread: false };
    let (mut header, mut extent) = (constant_in[0], Polynomial::constant(step));
    for each in
        constant_in.iter().map_while(|header| loops.get(header)).take_while(|each| cfg.is_invariant(base, each.id))
    {
        let Some(stride) = member.address.stride(cfg, cfg[each.id].header) else { break };
        if stride.as_int() == Some(0) {
            member.is_reread = true;
        } else if [1, -1].into_iter().any(|sign| is_near(&stride.clone().plus(&extent, sign))) {
            extent = stride.times(&Polynomial::of(cfg, each.back_edges).plus(&Polynomial::constant(1), 1));
            member.strides.push(stride);
        } else if member.strides.len() == 1 && stride.as_int().is_some_and(|bytes| bytes.abs() == step.abs()) {
            // A window slides along the array.
            (member.is_reread, header) = (true, cfg[each.id].header);
            break;
        } else {
            break;
        }
        header = cfg[each.id].header;
    }
    cfg.is_invariant(base, member.own_loop.id).then_some(Snapshot { header, base, members: vec![member] })
}

impl Member {
    /// Whether two loads read nearly the same addresses, at most a few iterations apart.
    fn neighbours(&self, other: &Member) -> bool {
        let distance = self.address.clone().plus(&other.address, -1);
        let within_steps = |stride: &Polynomial| (-4..=4).any(|steps| is_near(&distance.clone().plus(stride, steps)));
        is_near(&distance) || self.strides.iter().any(within_steps)
    }
}

impl Snapshot {
    pub fn loads(&self) -> impl Iterator<Item = Value> + '_ {
        self.members.iter().map(|member| member.load)
    }

    fn pays(&self) -> bool {
        let module = self.members[0].load.function().module();
        let loaded: u64 = self.loads().map(|load| module.size_of(load.ty())).sum();
        self.members.iter().any(|member| member.is_reread) || loaded > self.members[0].step.unsigned_abs()
    }
}

/// The copies that would hold fewer bytes than the loads that they serve.
pub fn candidates(
    code: &LinearCode,
    overwrites: &Overwrites,
    evolution: &Evolution,
    loops: &OrderedMap<Block, LoopPlan>,
) -> Vec<Snapshot> {
    let (mut snapshots, mut by_nest) = (Vec::<Snapshot>::new(), Map::<_, Vec<usize>>::default());
    for load in code.cfg.live_instructions() {
        let lifetime = overwrites
            .lifetimes
            .get(&load)
            .filter(|lifetime| !lifetime.lasts && load.tag(Tag::MemoryClass) == Some(PRIMAL_CLASS));
        let Some(mut new) = lifetime.and_then(|lifetime| nest_of(code, evolution, loops, load, &lifetime.constant_in))
        else {
            continue;
        };
        let known = by_nest.entry((new.header, new.base)).or_default();
        match known.iter().find(|&&index| snapshots[index].members[0].neighbours(&new.members[0])) {
            Some(&index) => snapshots[index].members.append(&mut new.members),
            None => {
                known.push(snapshots.len());
                snapshots.push(new);
            }
        }
    }
    snapshots.retain(Snapshot::pays);
    snapshots
}
