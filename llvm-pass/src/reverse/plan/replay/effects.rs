//! What an ordinary instruction means to a replay.

use super::calls::Calls;
use crate::analysis::{State, named_symbols};
use crate::ir::{Function, Op, Value};
use crate::request::{ArrayRule, Part, flags};
use crate::reverse::plan::eager::Obstacle;
use crate::rules::{Allocator, Effect, Row, ScalarRule, World, effect_of, has_known_writes, is_output, world_of};
use crate::runtime::Operation;

/// What the runtime does here is repeatable, and it reports the links that it writes.
const RUNTIME: &str = "__adcc_stop __adcc_locate __adcc_owns __adcc_link __adcc_move_links __adcc_rehears \
    __adcc_mirror_at __adcc_marks_ __adcc_note_seeds __adcc_expect_seeds __adcc_place_in_table \
    __adcc_blame_ __adcc_watch_ llvm.assume llvm.experimental.noalias.scope.decl llvm.stacksave llvm.stackrestore llvm.prefetch llvm.va_";

pub enum Deed {
    Harmless,
    Store,
    /// Of these ranges: each a start and a number of bytes.
    Writes(Vec<[Value; 2]>),
    Output,
    /// Gives something that a rerun must be given too, and writes what the table of effects says.
    Answer(World),
    /// Does the same again, and writes what the table says.
    Repeatable,
    /// What is left of an indirect call once its targets are tested for.
    LastResort,
    Allocation(Allocator),
    Free,
    /// Writes nothing that the program reads, but cannot be done again.
    Unrepeatable,
    /// May write where nobody sees it.
    Unseen(Obstacle),
}

/// The arrays that a call with a rule writes, and the variables that the program's own body for it does.
fn writes_of_rule(call: Value) -> Option<Vec<[Value; 2]>> {
    let rule = ArrayRule::of(call);
    let state = Some(rule.part(Part::Primal).map(State::of).unwrap_or_default()).filter(|it| !it.has_more)?;
    let arrays = rule.arrays.iter().filter(|array| array.is(flags::WRITES));
    let ranges = arrays.map(|array| (!array.is(flags::HANDLE)).then_some([array.start, array.bytes]));
    ranges.chain(state.variables.into_iter().map(Some)).collect()
}

/// The same for a function of numbers that has partials, or is one, if all that it calls can be seen.
fn writes_of_partial(call: Value, callee: Function) -> Option<Vec<[Value; 2]>> {
    let is_seen = |it: Function| {
        !it.is_declaration()
            || ScalarRule::stem(&it.name()).is_some()
            || Row::of(it).is_some_and(|it| it.world == World::Private)
            || it.is_intrinsic()
    };
    let functions = Vec::from_iter(named_symbols(callee).into_iter().filter_map(Value::as_function));
    let is_indirect = |at: Value| at.callee().is_none();
    let is_plain = !call.arguments().iter().any(|it| it.ty().is_pointer())
        && functions.iter().all(|&it| is_seen(it) && !it.call_sites().into_iter().any(is_indirect));
    is_plain.then(|| State::of(callee).whole())?
}

impl Deed {
    pub fn of(instruction: Value, calls: &Calls) -> Deed {
        const UNKNOWN: Deed = Deed::Unseen("it calls a function that has effects which cannot be seen");
        let world = world_of(instruction);
        let is_answer = matches!(world, World::Draws | World::Seeds | World::File | World::Input | World::Unit);
        let callee = match (instruction.op(), instruction.callee()) {
            (Op::Store, _) if instruction.is_plain_access() => return Deed::Store,
            (Op::Store | Op::AtomicRmw | Op::CmpXchg, _) => return Deed::Unseen("it writes volatile or atomic memory"),
            (Op::Load, _) => return Deed::Harmless,
            _ if !(instruction.may_write() || is_answer) || ScalarRule::of(instruction).is_some() => {
                return Deed::Harmless;
            }
            (_, Some(callee)) => callee,
            (_, None) => {
                let sweep = calls.index_of(instruction.function()).map(|index| calls.codes[index].sweep);
                return if sweep.is_some_and(|it| it.last_resorts.contains(&instruction)) {
                    Deed::LastResort
                } else {
                    UNKNOWN
                };
            }
        };
        let (name, operand) = (callee.name(), |index: usize| instruction.operand(index));
        match effect_of(callee) {
            _ if calls.index_of(callee).is_some()
                || name == crate::runtime::CHECKPOINT
                || RUNTIME.split(' ').any(|known| name.starts_with(known)) =>
            {
                Deed::Harmless
            }
            _ if ArrayRule::is_stated_by(callee) => writes_of_rule(instruction).map_or(
                Deed::Unseen("it applies a function with a rule, whose state cannot be put back"),
                Deed::Writes,
            ),
            _ if is_output(instruction) => Deed::Output,
            Some(Effect::Copy | Effect::Fill(_)) if operand(0).performs(Operation::Push) => Deed::Harmless,
            Some(Effect::Copy) => Deed::Writes(vec![[operand(0), operand(2)]]),
            Some(Effect::Fill(length)) => Deed::Writes(vec![[operand(0), operand(length)]]),
            Some(Effect::Allocate(how)) if !how.is_shadow => Deed::Allocation(how),
            Some(Effect::Free) if !name.starts_with("__adcc_") => Deed::Free,
            _ if crate::runtime::is_own_push(instruction) => Deed::Harmless,
            _ if has_known_writes(instruction) && world == World::Private => Deed::Repeatable,
            _ if has_known_writes(instruction) && is_answer => Deed::Answer(world),
            Some(Effect::Inspect) => Deed::Unrepeatable,
            _ if name.starts_with("__adcc_") => Deed::Unseen("it makes a request that needs memory of its own"),
            _ => writes_of_partial(instruction, callee).map_or(UNKNOWN, Deed::Writes),
        }
    }
}

/// Whether a call involves other processes.
pub fn is_remote(at: Value) -> bool {
    at.callee().is_some_and(ArrayRule::is_stated_by) && ArrayRule::of(at).has(flags::REMOTE)
}
