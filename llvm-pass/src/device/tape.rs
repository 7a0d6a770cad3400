//! Gives a flattened function's requests their memory.
//!
//! Each site gets a stack of its own. A push adds to its size once for each iteration of every loop around it that
//! does not also pop it or end its request. The stacks that fit become local variables: one that holds a single record
//! needs no counter, and ends up in registers. The others of a context share a tape that grows.

use super::accesses::roots;
use super::flatten::{self, is_primitive};
use super::growing::{Growing, Supply, whole_words};
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, Cfg, Function, GepStep, Limits, Op, OrderedMap, Value};
use crate::runtime::Operation;

/// Every thread of a launch has this much, so a GPU with 250,000 of them then needs 16 GB.
const MOST_BYTES: u64 = 64 << 10;

#[derive(Default)]
struct Stack {
    pushes: Vec<Value>,
    pops: Vec<Value>,
}

fn operation(call: Value) -> Option<String> {
    call.callee()
        .filter(|&callee| is_primitive(callee))
        .map(|callee| callee.name().trim_start_matches("__adcc_").to_owned())
}

/// A variable, and an offset in it: a request has a context for each of its lanes.
type Context = (Value, i64);

fn context_of(call: Value) -> Option<Context> {
    let (address, module) = (call.operand(0), call.function().module());
    let (variable, offset) = match address.op() {
        Op::Gep if let [GepStep::Bytes(offset)] = address.gep_steps(module)[..] => (address.operand(0), offset),
        _ => (address, 0),
    };
    (variable.op() == Op::Alloca).then_some((variable, offset))
}

fn bytes_of(call: Value) -> Value {
    *call.arguments().last().expect("the size comes last")
}

struct Measure {
    bytes: u64,
    /// Whether the stack holds one record at most.
    is_single: bool,
    /// For each push, the end of the loop that makes it too long.
    culprits: Vec<Value>,
}

struct Tape {
    function: Function,
    /// By context and site. A shadow block is a site that is never popped.
    stacks: OrderedMap<(Context, Value), Stack>,
    releases: Vec<Value>,
    /// Those whose pages an outer request may read after they end.
    inner_contexts: Vec<Value>,
}

impl Tape {
    fn releases_of(&self, context: Context) -> impl Iterator<Item = Value> + '_ {
        self.releases.iter().copied().filter(move |release| context_of(*release) == Some(context))
    }

    fn measure(&self, context: Context, stack: &Stack, cfg: &Cfg, limits: &Limits) -> Measure {
        let mut measure = Measure { bytes: 0, is_single: stack.pushes.len() == 1, culprits: Vec::new() };
        let ends = Vec::from_iter(stack.pops.iter().copied().chain(self.releases_of(context)));
        for &push in &stack.pushes {
            let [least, most] = limits.bounds_at(bytes_of(push), push);
            let (mut bytes, mut culprit) = (if least < 0 { u64::MAX } else { (most as u64).next_multiple_of(8) }, push);
            for id in cfg.loops_around(push.block()).filter(|&id| !ends.iter().any(|end| cfg.contains(id, end.block())))
            {
                let latches = cfg[id].header.predecessors().into_iter().filter(|&from| cfg.contains(id, from));
                let place = latches.map(|latch| latch.terminator()).find(|end| !end.frames().is_empty());
                culprit = place.filter(|_| bytes <= MOST_BYTES).unwrap_or(culprit);
                bytes = bytes.saturating_mul(limits.most_iterations(cfg[id].header).unwrap_or(u64::MAX));
                measure.is_single = false;
            }
            measure.bytes = measure.bytes.saturating_add(bytes);
            measure.culprits.push(culprit);
        }
        measure
    }

    /// Places the stacks that fit, and returns the others by their contexts.
    fn place_bounded(&self) -> Result<OrderedMap<Context, Growing>, Diagnostic> {
        let (cfg, limits) = (Cfg::new(self.function), Limits::new(self.function));
        let measures = Vec::from_iter(self.stacks.iter().map(|(key, stack)| self.measure(key.0, stack, &cfg, &limits)));
        drop(limits);
        let (mut all, mut room) = (Vec::from_iter(self.stacks.iter().zip(measures)), MOST_BYTES);
        all.sort_by_key(|((_, stack), measure)| (!stack.pops.is_empty(), measure.bytes));
        let mut rest = OrderedMap::<Context, Growing>::default();
        for ((&(context, _), stack), measure) in all {
            if measure.bytes <= room {
                room -= measure.bytes;
                self.place(context, stack, &measure);
            } else if stack.pushes.iter().all(|push| push.performs(Operation::Push)) {
                let releases = self.releases_of(context).collect();
                let growing = rest.entry(context).or_insert(Growing { releases, ..Growing::default() });
                growing.pushes.extend(stack.pushes.iter().copied().zip(measure.culprits));
                growing.pops.extend(&stack.pops);
            } else {
                let error = format!(
                    "the shadows may take more than {MOST_BYTES} bytes here, which is all that a thread of a device has"
                );
                return Err(Diagnostic::new(error)
                    .trail([measure.culprits[0]])
                    .help("mark the array with AD_WRT, or make it smaller"));
            }
        }
        Ok(rest)
    }

    /// A variable that is zeros on entry, and again after each request with this context.
    fn zeroed(&self, builder: &Builder, context: Context, bytes: u64) -> Value {
        let slot = builder.slot(builder.module.int(64).array(bytes.div_ceil(8)));
        slot.set_alignment(16);
        for at in self.releases_of(context).chain(slot.next()) {
            Builder::before(at).clear(slot, builder.module.i64(bytes as i64));
        }
        slot
    }

    fn place(&self, context: Context, stack: &Stack, &Measure { bytes: capacity, is_single, .. }: &Measure) {
        let (start, module) = (Builder::before(self.function.entry().terminator()), self.function.module());
        let (word, memory) = (module.int(64), start.slot(module.int(64).array(capacity / 8)));
        memory.set_alignment(16);
        let top = (!is_single).then(|| self.zeroed(&start, context, 8));
        for &call in stack.pushes.iter().chain(&stack.pops) {
            let (builder, is_pop) = (Builder::before(call), stack.pops.contains(&call));
            let offset = top.map_or(module.i64(0), |top| {
                let bytes = whole_words(&builder, bytes_of(call));
                let old = builder.load(word, top);
                let new = builder.binary(if is_pop { Op::Sub } else { Op::Add }, old, bytes);
                builder.store(new, top);
                if is_pop { new } else { old }
            });
            let record = builder.offset(memory, offset);
            if call.performs(Operation::ShadowNew) {
                builder.clear(record, bytes_of(call));
            }
            call.replace(record);
        }
    }

    /// A local work array that the request was given unmarked gets a twin in place of its pages in the map.
    fn replace_map(&self, lookups: Vec<(Context, Value)>) {
        let mut twins = OrderedMap::default();
        for (context, lookup) in lookups {
            let (plane, address) = (lookup.operand(1), lookup.operand(2));
            let outlives = self.inner_contexts.contains(&context.0);
            let &[variable] = &roots(address)[..] else { continue };
            if outlives || !variable.is_static_alloca() || !plane.is_constant() {
                continue;
            }
            let (builder, bytes) = (Builder::before(lookup), variable.allocated_bytes().expect("it is static"));
            let twin =
                *twins.entry((context, plane, variable)).or_insert_with(|| self.zeroed(&builder, context, bytes));
            lookup.replace(builder.offset(twin, distance(&builder, variable, address)));
        }
    }
}

/// The bytes from a variable to an address in it, without taking addresses as integers where that can be avoided.
pub fn distance(builder: &Builder, variable: Value, address: Value) -> Value {
    let module = builder.module;
    if address.op() != Op::Gep {
        let subtract = || builder.binary(Op::Sub, builder.address_bits(address), builder.address_bits(variable));
        return if address == variable { module.i64(0) } else { subtract() };
    }
    address.gep_steps(module).into_iter().fold(distance(builder, variable, address.operand(0)), |sum, step| {
        let bytes = match step {
            GepStep::Bytes(bytes) => module.i64(bytes),
            GepStep::Scaled { index, size } => {
                builder.binary(Op::Mul, builder.resize_int(index, module.int(64), true), module.i64(size))
            }
        };
        builder.binary(Op::Add, sum, bytes)
    })
}

/// Returns how many tapes grow.
pub fn place(function: Function, supply: Supply) -> Result<usize, Diagnostic> {
    let mut tape = Tape { function, stacks: OrderedMap::default(), releases: Vec::new(), inner_contexts: Vec::new() };
    let (mut lookups, mut idle) = (Vec::new(), Vec::new());
    for (call, name) in function.call_sites().into_iter().filter_map(|call| Some((call, operation(call)?))) {
        match (name.as_str(), call.arguments().first().and_then(|_| context_of(call))) {
            ("push", Some(context)) => tape.stacks.entry((context, call.operand(1))).or_default().pushes.push(call),
            ("pop", Some(context)) => tape.stacks.entry((context, call.operand(1))).or_default().pops.push(call),
            ("shadow_new", Some(context)) => tape.stacks.entry((context, call)).or_default().pushes.push(call),
            ("release", Some(_)) => tape.releases.push(call),
            ("map_at", Some(context)) => lookups.push((context, call)),
            ("hand_over", Some((variable, _))) => {
                tape.inner_contexts.push(variable);
                idle.push(call);
            }
            ("set_budget" | "prefetch_below" | "shadow_free" | "bind" | "mark_misaligned" | "expect_aligned", _) => {
                idle.push(call)
            }
            _ => {}
        }
    }
    let growing = tape.place_bounded()?;
    tape.replace_map(lookups);
    growing.values().enumerate().for_each(|(number, calls)| calls.place(function, supply, number));
    idle.into_iter().chain(tape.releases).for_each(Value::erase);
    if !growing.is_empty() {
        assert!(
            function.module().link_needed(crate::runtime::bitcode(function.module(), "device_tape")),
            "it is valid bitcode"
        );
        flatten::inline_all(function)?;
    }
    Ok(growing.len())
}

/// Refuses what is left of the runtime once the function has been simplified again.
pub fn check(function: Function) -> Result<(), Diagnostic> {
    let left = function.call_sites().into_iter().find(|&call| operation(call).is_some_and(|name| name != "stop"));
    left.map_or(Ok(()), |call| {
        if operation(call).is_some_and(|name| name.starts_with("lock_") || name.starts_with("team_")) {
            let error = Diagnostic::new(
                "on a device, the only atomic operation with a derivative is an addition whose result is not used",
            );
            return Err(error.trail([call]));
        }
        let error =
            Diagnostic::new("this needs a derivative for memory that has no shadow, which a device cannot allocate");
        Err(error
            .trail([call])
            .help("mark each array that holds active values with AD_WRT, or make it a local variable"))
    })
}
