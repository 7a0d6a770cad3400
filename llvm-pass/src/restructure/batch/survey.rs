//! Finds how each value of a loop differs between its iterations, and whether they can run side by side.

use super::scratch::Scratch;
use crate::analysis::Shape;
use crate::ir::{
    Block, Caution, Cfg, Evolution, LoopId, Map, Op, OrderedMap, OrderedSet, Real, Scev, Set, Type, Value,
};
use crate::restructure::Input;
use crate::rules::Marker;

/// The code is copied once for each lane at worst.
const MOST_INSTRUCTIONS: usize = 800;

type Outcome<T> = Result<T, &'static str>;

fn require(holds: bool, obstacle: &'static str) -> Outcome<()> {
    if holds { Ok(()) } else { Err(obstacle) }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// The same in every iteration.
    #[default]
    Uniform,
    Varying,
    /// Depends on earlier iterations.
    Serial,
}

/// A branch that lanes may take differently.
pub struct Fork {
    /// The blocks that run under a mask, in order.
    pub arms: Vec<Block>,
    pub join: Block,
}

pub struct Survey<'a> {
    pub cfg: &'a Cfg,
    pub id: LoopId,
    pub instructions: Vec<Value>,
    /// The header's phis that advance by a step, with that step, and its other phis.
    pub inductions: Vec<(Value, Scev)>,
    pub carried: Vec<Value>,
    pub forks: OrderedMap<Block, Fork>,
    pub masked: Set<Block>,
    /// The accesses whose lanes lie next to each other.
    pub contiguous: Set<Value>,
    pub scratch: Vec<Scratch>,
    /// The block at whose end the serial part runs.
    pub serial_home: Block,
    kinds: Map<Value, Kind>,
    caution: Caution,
}

/// Hints that hold for one iteration only, and are left out of a batch.
pub fn is_hint(instruction: Value) -> bool {
    instruction.calls("llvm.assume") || instruction.calls("llvm.experimental.noalias.scope.decl")
}

fn fits_lane(ty: Type) -> bool {
    let is_number = matches!(ty.real(), Some(Real::Single | Real::Double)) || (ty.is_int() && ty.int_bits() <= 64);
    ty.is_void() || ty.is_pointer() || (is_number && !ty.is_vector())
}

fn is_simple(input: &Input, instruction: Value) -> bool {
    let is_number = |argument: &Value| !argument.ty().is_pointer();
    match (instruction.op(), Marker::called_by(instruction)) {
        (_, Some(marker)) => marker != Marker::Require,
        (Op::Call, _) => match Shape::of(input.activity.facts.program, instruction) {
            Shape::Arithmetic(_) => instruction.arguments().iter().all(is_number),
            Shape::Mix(_) | Shape::Effect(_) => instruction.is_speculatable() && !instruction.may_read(),
            _ => false,
        },
        (Op::Load | Op::Store, _) => {
            instruction.is_plain_access() && input.overwrites.classes.contains_key(&instruction)
        }
        (Op::Br | Op::Phi | Op::UDiv | Op::SDiv | Op::URem | Op::SRem, _) => true,
        // The analysis knows what is done with the bits of a real by the shape of the code.
        (Op::BitCast, _) => false,
        _ => instruction.is_speculatable(),
    }
}

impl<'a> Survey<'a> {
    pub fn new(input: &Input, cfg: &'a Cfg, evolution: &Evolution, id: LoopId) -> Outcome<Survey<'a>> {
        let (header, before) = (cfg[id].header, cfg.preheader(id).terminator());
        let is_known = |expression: &Scev| evolution.can_expand(*expression, before);
        let all = cfg[id].blocks.iter().flat_map(|block| block.instructions()).filter(|&at| !is_hint(at));
        let instructions: Vec<Value> = all.take(MOST_INSTRUCTIONS + 1).collect();
        require(instructions.len() <= MOST_INSTRUCTIONS, "it is too large")?;
        require(instructions.iter().all(|&at| is_simple(input, at)), "it calls a function, or moves raw bytes")?;
        let stays = |block: Block, inner: LoopId| block.successors().iter().all(|&next| cfg.contains(inner, next));
        let ends_at_latch = |&block: &Block| {
            let inner = cfg.loop_of(block).expect("it is in the loop");
            stays(block, inner) != (block == cfg.latch(inner))
        };
        require(cfg[id].blocks.iter().all(ends_at_latch), "it, or a loop in it, can be left early")?;
        let is_counted = evolution.back_edges(header).filter(is_known).is_some();
        require(is_counted && cfg.exits(id).len() == 1, "its trip count is not known in advance")?;

        let (inductions, carried, forks, masked, contiguous, scratch, kinds) = Default::default();
        let serial_home = cfg.latch(id);
        let mut survey = Survey {
            cfg,
            id,
            instructions,
            inductions,
            carried,
            forks,
            masked,
            contiguous,
            scratch,
            serial_home,
            kinds,
            caution: input.caution,
        };
        for phi in header.phis() {
            let advance =
                (!phi.ty().is_real() && fits_lane(phi.ty())).then(|| evolution.affine(evolution.of(phi), header));
            let step = advance.flatten().map(|(_, step)| step).filter(is_known);
            step.map_or_else(|| survey.carried.push(phi), |step| survey.inductions.push((phi, step)));
            survey.kinds.insert(phi, if step.is_some() { Kind::Varying } else { Kind::Serial });
        }
        let own_elements = survey.divide_memory(input, evolution)?;
        survey.propagate()?;
        while survey.keep_order(&own_elements) {
            survey.propagate()?;
        }
        survey.check()?;
        survey.place_serial_part()?;
        Ok(survey)
    }

    pub fn kind(&self, value: Value) -> Kind {
        self.kinds.get(&value).copied().unwrap_or_default()
    }

    /// Whether an instruction could fault or raise an exception in a lane that is off.
    pub fn is_risky(&self, instruction: Value) -> bool {
        !instruction.is_speculatable() || self.caution.risky_operand(instruction).is_some()
    }

    pub fn scratch_of(&self, access: Value) -> Option<&Scratch> {
        self.scratch.iter().find(|scratch| scratch.accesses.contains(&access))
    }

    fn raise(&mut self, value: Value, kind: Kind) -> bool {
        let rises = kind > self.kind(value);
        self.kinds.extend(rises.then_some((value, kind)));
        rises
    }

    fn runs_once(&self, block: Block) -> bool {
        self.cfg.loop_of(block) == Some(self.id) && self.cfg.dominates(block, self.cfg.latch(self.id))
    }

    fn is_contiguous(&self, evolution: &Evolution, access: Value) -> Option<bool> {
        let (cfg, mut address) = (self.cfg, evolution.of(access.address()));
        for inner in cfg.loops_around(access.block()).take_while(|&inner| inner != self.id) {
            let same_step = |&(_, step): &(Scev, Scev)| evolution.can_expand(step, cfg.preheader(self.id).terminator());
            address =
                evolution.affine(address, cfg[inner].header).filter(same_step).map_or(address, |(start, _)| start);
        }
        let step = evolution.affine(address, cfg[self.id].header)?.1.as_int()?;
        Some(
            step == access.function().module().size_of(access.accessed_type()) as i64
                && !self.masked.contains(&access.block()),
        )
    }

    /// Returns the groups of accesses in which each iteration has one element to itself.
    fn divide_memory(&mut self, input: &Input, evolution: &Evolution) -> Outcome<Vec<Vec<Value>>> {
        let mut by_class: OrderedMap<_, Vec<Value>> = OrderedMap::default();
        for &access in self.instructions.iter().filter(|at| matches!(at.op(), Op::Load | Op::Store)) {
            by_class.entry(input.overwrites.classes[&access]).or_default().push(access);
        }
        let all: Vec<Value> = by_class.values().flatten().copied().collect();
        by_class.retain(|_, accesses| accesses.iter().any(|access| access.op() == Op::Store));
        by_class.values().flatten().for_each(|&access| _ = self.raise(access, Kind::Varying));
        self.propagate()?;
        self.contiguous =
            all.into_iter().filter(|&access| self.is_contiguous(evolution, access) == Some(true)).collect();
        let mut own_elements = Vec::new();
        for accesses in by_class.into_values() {
            let is_own_element = |&access: &Value| {
                self.contiguous.contains(&access)
                    && self.cfg.loop_of(access.block()) == Some(self.id)
                    && !access.accessed_type().is_pointer()
                    && evolution.of(access.address()) == evolution.of(accesses[0].address())
            };
            match Scratch::new(self, input.activity.facts, &accesses) {
                Some(scratch) => self.scratch.push(scratch),
                None if accesses.iter().all(is_own_element) => own_elements.push(accesses),
                None => accesses.iter().for_each(|&access| _ = self.raise(access, Kind::Serial)),
            }
        }
        Ok(own_elements)
    }

    /// The serial part runs last, so what follows a serial access to an element must wait with it.
    fn keep_order(&mut self, own_elements: &[Vec<Value>]) -> bool {
        let is_early = |access: &&Value| self.kind(**access) != Kind::Serial;
        let late = Vec::from_iter(own_elements.iter().flat_map(|group| group.iter().skip_while(is_early)).copied());
        late.into_iter().fold(false, |changed, access| self.raise(access, Kind::Serial) | changed)
    }

    fn fork_at(&self, fork: Block) -> Outcome<Fork> {
        let (cfg, mut arms) = (self.cfg, Vec::new());
        require(
            cfg.loop_of(fork).is_none_or(|id| cfg.latch(id) != fork),
            "a loop in it runs longer in some iterations",
        )?;
        let mut frontier: OrderedSet<Block> = fork.successors().into_iter().collect();
        while frontier.len() > 1 {
            let arm = *frontier.iter().min_by_key(|&&block| cfg.position(block)).expect("there are several");
            let is_inside = cfg.loop_of(arm) == cfg.loop_of(fork) && cfg.dominates(fork, arm);
            require(is_inside, "only some iterations enter a loop in it, or its branches are tangled")?;
            frontier.swap_remove(&arm);
            frontier.extend(arm.successors());
            arms.push(arm);
        }
        Ok(Fork { arms, join: frontier[0] })
    }

    fn propagate(&mut self) -> Outcome<()> {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for instruction in self.instructions.clone() {
                let block = instruction.block();
                if instruction.op() == Op::Phi && block == self.cfg[self.id].header {
                    continue;
                }
                let kind = instruction.operands().map(|operand| self.kind(operand)).max().unwrap_or_default();
                if instruction.op() != Op::Br {
                    changed |= self.raise(instruction, kind);
                } else if kind != Kind::Uniform && block != self.cfg.latch(self.id) && self.raise(instruction, kind) {
                    require(kind == Kind::Varying, "it branches on what earlier iterations left")?;
                    if !self.masked.contains(&block) {
                        let fork = self.fork_at(block)?;
                        let phis = fork.arms.iter().chain([&fork.join]).flat_map(|block| block.phis());
                        phis.for_each(|phi| changed |= self.raise(phi, Kind::Varying));
                        self.masked.extend(&fork.arms);
                        self.forks.insert(block, fork);
                    }
                }
            }
        }
        self.forks.retain(|fork, _| !self.masked.contains(fork));
        Ok(())
    }

    fn check(&self) -> Outcome<()> {
        for &instruction in self.instructions.iter().filter(|&&at| self.kind(at) == Kind::Varying && at.op() != Op::Br)
        {
            let is_value = |operand: &Value| operand.as_function().is_none();
            let fits = instruction.operands().filter(is_value).chain([instruction]).all(|value| fits_lane(value.ty()));
            require(fits, "it computes with vectors, structs or wide numbers")?;
        }
        let is_sound = |scratch: &Scratch| scratch.accesses.iter().all(|&access| self.kind(access) == Kind::Varying);
        require(self.scratch.iter().all(is_sound), "an iteration uses what earlier ones left")?;
        let is_masked_store = |at: &Value| at.op() == Op::Store && self.masked.contains(&at.block());
        let may_be_blended = |store: &Value| self.scratch_of(*store).is_some();
        require(
            self.instructions.iter().filter(|at| is_masked_store(at)).all(may_be_blended),
            "only some iterations store",
        )?;
        require(
            self.scratch.iter().all(|scratch| scratch.can_be_rehearsed(self)),
            "its use of work arrays depends on data",
        )
    }

    pub fn serial_part(&self) -> impl Iterator<Item = Value> + '_ {
        self.instructions.iter().copied().filter(|&at| self.kind(at) == Kind::Serial && at.op() != Op::Phi)
    }

    /// What a carried value is once the serial part has run.
    pub fn successor(&self, carried: Value) -> Value {
        let next = carried.incoming_from(self.cfg.latch(self.id));
        if self.runs_once(self.serial_home) { next } else { next.incoming_from(self.serial_home) }
    }

    /// The serial part must run once in each iteration, or be one conditional block that updates the carried values.
    fn place_serial_part(&mut self) -> Outcome<()> {
        const OBSTACLE: &str = "an iteration uses what earlier ones left, other than to add to it once";
        let (cfg, id) = (self.cfg, self.id);
        let is_merge =
            |at: &Value| at.op() == Op::Phi && self.kind(*at) == Kind::Serial && at.block() != cfg[id].header;
        let merges: Vec<Value> = self.instructions.iter().copied().filter(is_merge).collect();
        let first = self.serial_part().next();
        let Some(home) = first.map(Value::block).filter(|_| !merges.is_empty()) else {
            return require(merges.is_empty() && self.serial_part().all(|at| self.runs_once(at.block())), OBSTACLE);
        };
        let is_updated = |&carried: &Value| {
            let next = carried.incoming_from(cfg.latch(id));
            merges.contains(&next)
                && home.successors() == [next.block()]
                && next.incoming().iter().all(|&(value, from)| from == home || value == carried)
        };
        let is_pure = |at: Value| at.block() == home && !self.is_risky(at) && !at.may_read();
        let is_update = merges.len() == self.carried.len() && self.carried.iter().all(is_updated);
        let is_level = cfg.loop_of(home) == Some(id) && !self.runs_once(home);
        require(is_update && is_level && self.serial_part().all(is_pure), OBSTACLE)?;
        self.serial_home = home;
        Ok(())
    }
}
