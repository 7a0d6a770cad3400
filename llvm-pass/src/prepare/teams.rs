//! Turns each parallel region into a plain call of a team function, which every later stage can follow.
//!
//! The front ends pass every shared variable by address. A scalar that the region only reads, and that nothing else
//! knows the address of, is passed by value instead. Its adjoint is then private to each thread, and summed once.

use super::Templates;
use crate::ir::{Builder, Function, Map, Note, Op, Set, Type, Value};
use crate::runtime;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Usage {
    Read,
    Written,
    Escapes,
}

/// Something that a region is given.
struct Capture {
    value: Value,
    /// The call or store that hands it over.
    by: Value,
    /// What stands for it within the region, if that is known.
    inside: Option<Vec<Value>>,
}

enum Argument {
    Single(Capture),
    /// flang passes one record of pointers: its type, and the offset of each.
    Record(Type, Vec<(i64, Capture)>),
}

struct Region {
    call: Value,
    outlined: Function,
    arguments: Vec<Argument>,
}

impl Region {
    fn captures(&self) -> impl Iterator<Item = &Capture> {
        self.arguments.iter().flat_map(|argument| match argument {
            Argument::Single(capture) => vec![capture],
            Argument::Record(_, fields) => fields.iter().map(|(_, capture)| capture).collect(),
        })
    }
}

/// The loads or stores of pointers at constant offsets from an address, if it has no other uses but `call`.
fn fields(record: Value, op: Op, call: Value) -> Option<Vec<(i64, Value)>> {
    let mut found = Vec::new();
    for user in record.users().into_iter().filter(|&user| user != call) {
        if user.op() == Op::Gep {
            let offset = user.constant_offset(call.function().module())?;
            found.extend(fields(user, op, call)?.into_iter().map(|(further, access)| (offset + further, access)));
        } else {
            let moved =
                Some(user).filter(|user| user.op() == op).map(|at| if op == Op::Store { at.operand(0) } else { at })?;
            found.push(Some((0, user)).filter(|_| moved.ty().is_pointer() && moved != record)?);
        }
    }
    Some(found)
}

fn as_record(record: Value, parameter: Value, call: Value) -> Option<Argument> {
    let ty = (record.op() == Op::Alloca).then(|| record.allocated_type())?;
    let (stores, loads) = (fields(record, Op::Store, call)?, fields(parameter, Op::Load, call)?);
    let mut offsets: Set<i64> = Set::default();
    let precedes = |store: Value| std::iter::successors(Some(store), |at| at.next()).any(|at| at == call);
    let is_filled_here =
        stores.iter().all(|&(offset, store)| offset % 8 == 0 && offsets.insert(offset) && precedes(store));
    let capture = |(offset, store): (i64, Value)| {
        let inside = loads.iter().filter(|load| load.0 == offset).map(|load| load.1).collect();
        (offset, Capture { value: store.operand(0), by: store, inside: Some(inside) })
    };
    let is_whole = loads.iter().all(|(offset, _)| offsets.contains(offset));
    (ty.is_struct() && is_filled_here && is_whole)
        .then(|| Argument::Record(ty, stores.into_iter().map(capture).collect()))
}

fn require_size(before: Value, size: Value) {
    runtime::call(&Builder::before(before), "team_require", &[size]);
}

/// The call that starts a region, its outlined function, and the arguments after the two numbers of the thread.
fn start_of_region(call: Value) -> Option<(Value, Function, Vec<Value>)> {
    let module = call.function().module();
    match call.callee()?.name().as_str() {
        "__kmpc_fork_call" => Some((call, call.operand(2).as_function()?, call.arguments().split_off(3))),
        "__kmpc_fork_call_if" => {
            let (builder, outlined) = (Builder::before(call), call.operand(2).as_function()?);
            require_size(call, builder.resize_int(builder.is_zero(call.operand(3)), module.int(32), false));
            Some((call, outlined, call.arguments().split_off(4)))
        }
        "__kmpc_serialized_parallel" => {
            let mut calls = std::iter::successors(call.next(), |at| at.next()).filter(|at| at.is_call());
            let (direct, end) =
                (calls.next()?, calls.next().filter(|end| end.calls("__kmpc_end_serialized_parallel"))?);
            let outlined = direct.callee()?;
            require_size(direct, module.i32(1));
            [call, end].into_iter().for_each(Value::erase);
            Some((direct, outlined, direct.arguments().split_off(2)))
        }
        _ => None,
    }
}

impl Templates<'_> {
    fn parameters_of(&self, call: Value, callee: Function) -> Option<Vec<Value>> {
        let is_plain = !callee.is_declaration() && !callee.global_type().is_variadic() && callee != call.function();
        is_plain.then(|| self.unless_recursive(callee))?.map(|template| template.function.parameters())
    }

    fn region(&self, start: Value) -> Option<Region> {
        let (call, outlined, given) = start_of_region(start)?;
        let parameters = self.parameters_of(call, outlined);
        let argument = |(index, value): (usize, Value)| {
            let parameter = parameters.as_ref().map(|parameters| parameters[index + 2]);
            let single = || Argument::Single(Capture { value, by: call, inside: parameter.map(|at| vec![at]) });
            parameter.and_then(|parameter| as_record(value, parameter, call)).unwrap_or_else(single)
        };
        let count = outlined.parameters().len() - 2;
        Some(Region { call, outlined, arguments: given.into_iter().take(count).enumerate().map(argument).collect() })
    }

    fn usage_of_all(&self, addresses: Option<&[Value]>, known: &mut Map<Value, Usage>) -> Usage {
        let each = |all: &[Value]| all.iter().map(|&address| self.usage(address, &[], known)).max();
        addresses.map_or(Some(Usage::Escapes), each).unwrap_or(Usage::Read)
    }

    /// The most that is done with an address.
    fn usage(&self, address: Value, captures: &[&Capture], known: &mut Map<Value, Usage>) -> Usage {
        if let Some(&usage) = known.get(&address) {
            return usage;
        }
        known.insert(address, Usage::Escapes);
        let by = |user: Value| {
            let handed: Vec<_> =
                captures.iter().filter(|capture| (capture.by, capture.value) == (user, address)).collect();
            match user.op() {
                _ if !handed.is_empty() => {
                    handed.iter().map(|capture| self.usage_of_all(capture.inside.as_deref(), known)).max()
                }
                Op::Load => Some(Usage::Read),
                Op::Store | Op::AtomicRmw | Op::CmpXchg => {
                    let is_target = |index: usize| index == usize::from(user.op() == Op::Store);
                    user.operands()
                        .enumerate()
                        .all(|(index, at)| at != address || is_target(index))
                        .then_some(Usage::Written)
                }
                Op::Gep => Some(self.usage(user, &[], known)),
                Op::Call | Op::Invoke => {
                    let super::Callee::Body(body) = self.library.callee(user) else { return None };
                    let pairs = user.arguments().into_iter().zip(self.parameters_of(user, body)?);
                    let inside: Vec<Value> = pairs.filter(|pair| pair.0 == address).map(|pair| pair.1).collect();
                    Some(self.usage_of_all(Some(&inside), known))
                }
                _ => None,
            }
        };
        let usage = address.users().into_iter().map(by).map(|usage| usage.unwrap_or(Usage::Escapes)).max();
        *known.entry(address).insert_entry(usage.unwrap_or(Usage::Read)).get()
    }

    pub(super) fn expand_regions(&self, function: Function) {
        let is_start = |call: &Value| {
            call.callee().is_some_and(|callee| {
                callee.name().starts_with("__kmpc_") && !call.calls("__kmpc_end_serialized_parallel")
            })
        };
        let starts: Vec<Value> = function.call_sites().into_iter().filter(is_start).collect();
        let regions: Vec<Region> = starts.into_iter().filter_map(|call| self.region(call)).collect();
        let (captures, mut known): (Vec<&Capture>, _) =
            (regions.iter().flat_map(Region::captures).collect(), Map::default());
        let mut is_copied = |capture: &&&Capture| {
            let slot = capture.value;
            let is_scalar =
                slot.op() == Op::Alloca && slot.operand(0).as_int() == Some(1) && !slot.allocated_type().is_aggregate();
            is_scalar
                && self.usage_of_all(capture.inside.as_deref(), &mut known) == Usage::Read
                && self.usage(slot, &captures, &mut known) < Usage::Escapes
        };
        let copied: Set<(Value, Value)> =
            captures.iter().filter(|at| is_copied(at)).map(|at| (at.by, at.value)).collect();
        regions.iter().for_each(|region| call_team(region, |capture| copied.contains(&(capture.by, capture.value))));
    }
}

/// Nothing is inlined into a team function, so nothing that is made for the user's code inherits its note.
fn team_of(share: Function) -> Function {
    let team = share.sibling("team", share.global_type());
    team.set_note(Note::Team, "");
    [team, share].into_iter().for_each(|function| function.add_attribute("nounwind"));
    let builder = Builder::at_end(team.add_block());
    builder.call(share, &team.parameters());
    builder.ret(None);
    team
}

fn call_team(region: &Region, is_copied: impl Fn(&Capture) -> bool) {
    let (outside, module) = (Builder::before(region.call), region.outlined.module());
    let pass = |capture: &Capture| match is_copied(capture) {
        true => outside.load(capture.value.allocated_type(), capture.value),
        false => capture.value,
    };
    let passed: Vec<Value> = region.captures().map(pass).collect();
    let ty = module.void().function(&passed.iter().map(|value| value.ty()).collect::<Vec<_>>());
    let share = region.outlined.sibling("share", ty);
    let (inside, mut parameters) = (Builder::at_end(share.add_block()), share.parameters().into_iter());
    let in_slot = |value: Value| {
        let slot = inside.slot(value.ty());
        inside.store(value, slot);
        slot
    };
    let mut receive = |capture: &Capture| {
        let parameter = parameters.next().expect("one for each capture");
        if is_copied(capture) { in_slot(parameter) } else { parameter }
    };
    let thread = inside.call_named("__kmpc_global_thread_num", module.int(32), &[module.pointer().zero()]);
    let mut arguments = vec![in_slot(thread), in_slot(module.i32(0))];
    arguments.extend(region.arguments.iter().map(|argument| match argument {
        Argument::Single(capture) => receive(capture),
        Argument::Record(ty, fields) => {
            let record = inside.slot(*ty);
            fields
                .iter()
                .for_each(|(at, field)| _ = inside.store(receive(field), inside.offset(record, module.i64(*at))));
            record
        }
    }));
    inside.call(region.outlined, &arguments);
    inside.ret(None);
    outside.call(team_of(share), &passed);
    region.call.replace(module.i32(0));
}
