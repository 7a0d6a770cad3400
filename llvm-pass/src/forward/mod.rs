//! Linearisation: gives each active value a *twin*, its tangent or the shadow of its pointer.
//!
//! In forward mode the result is the derivative. In reverse mode it is the input of `reverse`, which runs the
//! tangents' instructions backwards. Only they are linear, so only they need a transpose; slopes and shadow pointers
//! are ordinary values, which the planner stores or recomputes like any others.
//!
//! Twins are added in place and no edge changes, so the analyses stay valid until the signatures change at the end.

mod allocation;
mod applications;
mod arithmetic;
mod copies;
mod dependence;
mod doubts;
mod interleaving;
mod lanes;
mod lookups;
mod memory;
mod other_paths;
mod preaccumulation;
mod probes;
mod relinking;
mod signatures;
mod threads;
mod twins;
mod undoing;

pub use doubts::{Arrivals, raises_doubts, watch_arrivals};
pub use lookups::Storage;
pub use other_paths::{Reports, report_paths};
pub use signatures::Signature;
pub use threads::finish_regions;

use crate::analysis::{Activity, ObjectId, Overwrites, Shape, Verdict};
use crate::diagnostic::{Diagnostic, Remark};
use crate::ir::{Builder, Function, Map, Module, Note, Op, OrderedMap, OrderedSet, Set, Tag, Value};
use crate::options::Inspection;
use crate::prepare::{Callee, Program};
use crate::request::{EXTENT, Mode, SEEDS_TAKEN, Width};
use crate::rules::{DOUBT, Effect, MOVES};
use crate::runtime::{Operation, Plane};
use std::cell::Cell;
use twins::Channel;

pub const PRIMAL_CLASS: i64 = 0;
pub const TAPE_CLASS: i64 = 1;
/// The first class of shadows: those of memory that exists on entry.
pub const EXTERNAL_SHADOWS: i64 = 2;

/// Numbers the places where a module's derivatives push to their tapes.
#[derive(Default)]
pub struct TapeSites(Cell<i64>);

impl TapeSites {
    pub fn fresh(&self, module: Module) -> Value {
        module.i32(self.0.replace(self.0.get() + 1))
    }
}

/// A linear instruction that does not get its meaning from linear operands.
#[derive(Clone, Copy)]
pub enum Linear {
    /// The tangent of a parameter.
    Input,
    /// `part_of` is the width of a real of which this loads only some bytes.
    Load {
        part_of: Option<u64>,
    },
    Store,
    /// A call that is already transposed, and runs in the reverse sweep only.
    Backward,
    /// Stands for the linear part of a call of this sweep. Its arguments are the callee's inputs.
    Call(Function),
    /// An integer that must not turn out to have been a real.
    Integer,
    /// `(tangent, adjoint)`: adds an adjoint that is known in advance.
    Seed,
    /// A call that is made with the adjoint in place of its first argument, and returns the adjoint to go on with.
    Probe,
}

/// A function with its twins.
pub struct Sweep {
    pub function: Function,
    pub signature: Signature,
    /// The rest is for reverse mode. Whatever uses one of these is linear too.
    pub linear: OrderedMap<Value, Linear>,
    /// The tangent that the function returns.
    pub output: Option<Value>,
    /// The instructions that compute slopes.
    pub slopes: Set<Value>,
    /// The indirect calls that are only made for a target which adcc did not compile, where it did compile some.
    pub last_resorts: Set<Value>,
    /// The frees that may have to wait, and what they may free.
    pub frees: Vec<(Value, Vec<ObjectId>)>,
}

pub struct Linearised {
    /// The root comes first.
    pub sweeps: Vec<Sweep>,
    /// The variables whose shadows the hidden table holds, and whether the map must know each.
    pub variables: Vec<(Value, bool)>,
    pub overwrites: Overwrites,
    /// Whether the sweeps ask a mirror for any shadow.
    pub has_lookups: bool,
    /// On the accesses that are slow.
    pub remarks: Vec<Remark>,
}

/// What all functions of a request share.
struct Shared<'a> {
    activity: &'a Activity<'a>,
    program: &'a Program<'a>,
    verdict: &'a Verdict,
    sites: &'a TapeSites,
    width: Width,
    storage: Storage,
    reports: Reports,
    arrivals: Arrivals,
    is_outermost: bool,
    inspection: Option<Inspection>,
    position: &'a str,
    policy: allocation::Policy,
    sharing: crate::analysis::Sharing<'a>,
    signatures: Map<Function, Signature>,
    variables: OrderedSet<Value>,
    twin_sites: Map<Value, Value>,
    overwrites: Overwrites,
    steep: Set<Value>,
    remarks: Vec<Remark>,
}

/// Linearises one function.
struct Lineariser<'a, 's> {
    shared: &'s mut Shared<'a>,
    activity: &'a Activity<'a>,
    module: Module,
    function: Function,
    context: Value,
    table: Value,
    twins: Map<(Value, Channel), Value>,
    /// For a pointer that may lack a shadow: the twin that holds if it has one, and whether it has none.
    doubtful: Map<Value, (Value, Value)>,
    /// The shadows that a mirror has given for an address, in different blocks.
    mirrored: Map<(Value, Plane), Vec<Value>>,
    /// The twin of a real as the integer that its pieces are cut from.
    cut: Map<Value, Value>,
    draft: signatures::Draft,
}

impl Lineariser<'_, '_> {
    fn is_reverse(&self) -> bool {
        self.activity.mode == Mode::Reverse
    }

    fn message(&self, error: Diagnostic, at: Value) -> Value {
        self.module.text(&format!("{}\n", error.trail(self.shared.program.trail(at))))
    }

    fn stop_if(&self, builder: &Builder, condition: Value, error: &str, at: Value) {
        if !condition.is_zero() {
            Operation::StopIf.build(builder, &[condition, self.message(Diagnostic::new(error), at)]);
        }
    }

    fn mark(&mut self, instruction: Value, role: Linear) -> Value {
        if self.is_reverse() {
            self.draft.linear.insert(instruction, role);
        }
        instruction
    }

    fn visit_effect(&mut self, call: Value, effect: Effect) {
        match effect {
            Effect::Allocate(allocator) => self.shadow_heap(call, allocator),
            Effect::Free => self.free_shadow(call),
            Effect::Copy | Effect::Fill(_) => self.copy_or_fill(call, effect),
            Effect::Push | Effect::Pop => self.shadow_tape(call, effect),
            Effect::Bind | Effect::Release => self.follow_inner_request(call, effect),
            _ if call.calls(DOUBT) => self.follow_doubt(call),
            _ => {}
        }
    }

    fn visit(&mut self, instruction: Value) {
        if let Some(error) = self.shared.verdict.stops.get(&instruction) {
            let next = if instruction.op() == Op::Phi { instruction.block().first_ordinary() } else { instruction };
            Operation::StopIf
                .build(&Builder::before(next), &[self.module.bool(true), self.module.text(&format!("{error}\n"))]);
        }
        if matches!(instruction.op(), Op::Load | Op::Store) {
            instruction.set_tag(Tag::MemoryClass, PRIMAL_CLASS);
        }
        // An outer request may have marked the same memory.
        if (instruction.calls(EXTENT) && self.shared.is_outermost) || instruction.calls(SEEDS_TAKEN) {
            self.take_seeds(instruction);
            self.draft.originals.remove(&instruction);
            return instruction.erase();
        }
        if instruction.calls(MOVES) {
            self.draft.originals.remove(&instruction);
            return self.say_whether_it_moves(instruction);
        }
        if let Some(answer) = self.answer_model(instruction) {
            self.draft.originals.remove(&instruction);
            return instruction.replace(answer);
        }
        self.complete_report(instruction);
        self.complete_arrival(instruction);
        self.prepare_undoing(instruction);
        self.synchronise(instruction);
        let is_wanted = !self.activity.of(instruction).is_empty();
        match Shape::of(self.shared.program, instruction) {
            Shape::Move(sources) if is_wanted => self.move_twins(instruction, &sources),
            Shape::Mix(operands) if is_wanted => self.mix(instruction, &operands),
            Shape::Arithmetic(operands) if is_wanted => self.arithmetic(instruction, &operands),
            Shape::Opaque(Callee::Partials(partials)) if is_wanted => self.user_rule(instruction, partials),
            Shape::Opaque(Callee::Applied) => self.apply(instruction),
            Shape::Opaque(Callee::Indirect) => {
                let has_targets =
                    self.shared.program.library.callable_by(instruction).iter().any(|it| !it.is_declaration());
                // The models of Fortran provide for final procedures wherever a type only shows at run time. In merged
                // memory, a callback that is never set looks like one from outside.
                let is_last_resort = has_targets
                    || self.activity.facts.is_coarse()
                    || instruction.call_note(Note::Runtime).is_some()
                    || !self.activity.facts.is_open(instruction);
                self.draft.last_resorts.extend(is_last_resort.then_some(instruction));
            }
            Shape::Address if is_wanted => self.address(instruction),
            Shape::Load if is_wanted => self.load(instruction),
            Shape::Store => self.store(instruction),
            Shape::Alloca => self.shadow_stack(instruction),
            Shape::Call(callee) => self.call(instruction, callee),
            Shape::Return => self.ret(instruction),
            Shape::Effect(effect) => self.visit_effect(instruction, effect),
            _ => {}
        }
    }
}

impl Shared<'_> {
    /// Turns the tangents of one function into what the request carries.
    fn widen(&mut self, draft: &mut signatures::Draft) -> Result<(), Diagnostic> {
        let (variables, function) = (self.variables.len() as u64, draft.function);
        match self.width {
            Width::Scalar => {}
            Width::Dependence => dependence::follow(draft)?,
            Width::Lanes(count) => {
                let signature = self.signatures.get_mut(&function).expect("each function has one");
                signature.widen_adjoints(count, function == self.program.root());
                let lifetimes = &mut self.overwrites.lifetimes;
                for (twin, lanes) in lanes::widen(draft, signature, count, variables)? {
                    let Some(lifetime) = lifetimes.remove(&twin) else { continue };
                    lifetimes.extend(lanes.into_iter().map(|lane| (lane, lifetime.clone())));
                }
            }
        }
        Ok(())
    }
}

/// How a request is to be linearised.
pub struct Settings<'a> {
    pub width: Width,
    pub storage: Storage,
    pub reports: Reports,
    pub arrivals: Arrivals,
    pub preaccumulates: bool,
    pub is_outermost: bool,
    pub inspection: Option<Inspection>,
    /// The request's.
    pub position: &'a str,
}

pub fn linearise(
    activity: &Activity,
    overwrites: Overwrites,
    verdict: &Verdict,
    sites: &TapeSites,
    Settings { width, storage, reports, arrivals, preaccumulates, is_outermost, inspection, position }: Settings,
) -> Result<Linearised, Diagnostic> {
    let program = activity.facts.program;
    let mut shared = Shared {
        activity,
        program,
        verdict,
        sites,
        width,
        storage,
        reports,
        arrivals,
        is_outermost,
        inspection,
        position,
        policy: allocation::Policy::new(activity),
        sharing: crate::analysis::Sharing::new(activity.facts),
        signatures: program.functions().map(|function| (function, Signature::new(activity, function, width))).collect(),
        variables: OrderedSet::default(),
        twin_sites: Map::default(),
        overwrites,
        remarks: Vec::new(),
        steep: crate::analysis::near_steep_slopes(activity),
    };
    let mut drafts = Vec::new();
    for function in program.functions() {
        let instructions = program.cfg(function).live_instructions();
        let mut lineariser = Lineariser::new(&mut shared, function);
        instructions.first().inspect(|&&first| lineariser.begin_region(first));
        let phis = Vec::from_iter(instructions.iter().copied().filter(|at| at.op() == Op::Phi));
        instructions.into_iter().for_each(|instruction| lineariser.visit(instruction));
        phis.into_iter().for_each(|phi| lineariser.complete_phi(phi));
        let mut draft = lineariser.draft;
        if preaccumulates {
            let is_root = function == program.root();
            preaccumulation::preaccumulate(&mut draft, program.cfg(function), activity.mode, width, is_root);
        }
        drafts.push(draft);
    }
    if let Width::Lanes(count) = width {
        let root = shared.signatures.get_mut(&program.root()).expect("each function has one");
        root.is_interleaved = interleaving::interleave(&mut drafts, count, activity.facts.site.is_driven);
    }
    drafts.iter_mut().try_for_each(|draft| shared.widen(draft))?;
    let is_bound = |variable: &Value| activity.uses_unmarked_memory() && program.library.exposed.contains(variable);
    let looks_up =
        |draft: &signatures::Draft| draft.function.call_sites().iter().any(|it| it.performs(Operation::MirrorAt));
    Ok(Linearised {
        has_lookups: drafts.iter().any(looks_up),
        variables: shared.variables.iter().map(|variable| (*variable, is_bound(variable))).collect(),
        sweeps: drafts.into_iter().map(|draft| draft.finish(&shared.signatures)).collect(),
        overwrites: shared.overwrites,
        remarks: shared.remarks,
    })
}
