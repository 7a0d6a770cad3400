//! Vector mode: gives each twin a copy for each of k lanes, and leaves the function and its slopes single.
//!
//! This rewrites the linearised code, so it serves both modes. A lane has shadows and a map of its own, exactly as a
//! single sweep does, unless `interleaving` has found better. All lanes share one tape.
//!
//! Arithmetic on derivatives is done on vectors of all lanes; the
//! rest is repeated. Between functions the lanes travel as an array, since the ABI of a vector depends on the target.

use super::signatures::{Draft, Signature};
use super::{Linear, interleaving};
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, Map, Note, Op, OrderedMap, Real, Set, Type, Value};
use crate::rules::{Effect, Marker, effect_of};
use crate::runtime;
use crate::runtime::Operation;

/// The parts of the runtime that use the tape, the list of blocks or a replay, which the first lane's context holds for all.
const IN_FIRST_CONTEXT: [Operation; 7] = {
    use Operation::*;
    [Push, Pop, ShadowNew, Owns, MoveLinks, MoveLinksApart, ExpectAligned]
};

/// Whether a call does nothing but its work on twins, so that each lane can make it again.
fn is_repeatable(call: Value) -> bool {
    let manages_memory = |callee| matches!(effect_of(callee), Some(Effect::Allocate(_) | Effect::Free));
    call.callee().filter(|_| call.op() == Op::Call).is_some_and(|callee| {
        callee.is_intrinsic()
            || callee.note(Note::Repeatable).is_some()
            || callee.note(Note::Runtime).is_some()
            || Marker::of(callee).is_some()
            || manages_memory(callee)
    })
}

pub(super) fn fits_vectors(ty: Type) -> bool {
    !ty.is_vector() && matches!(ty.real(), Some(Real::Single | Real::Double))
}

struct Widener<'a> {
    count: u64,
    roles: &'a OrderedMap<Value, Linear>,
    context: Value,
    interleaved: Set<Value>,
    /// The calls of other sweeps, and the linear parts of those.
    sweeps: Set<Value>,
    linear_calls: Vec<(Value, Value)>,
    /// What differs between lanes. The scalar instructions stay in place until the end.
    twins: Set<Value>,
    /// A twin is made in one of these two forms, and converted when the other is first needed.
    apart: Map<Value, Vec<Value>>,
    packed: Map<Value, Value>,
}

impl Widener<'_> {
    fn lanes(&mut self, value: Value) -> Vec<Value> {
        if !self.twins.contains(&value) {
            return vec![value; self.count as usize];
        }
        let unpack = || {
            let builder = Builder::after(value);
            (0..self.count).map(|lane| builder.extract(self.packed[&value], lane)).collect()
        };
        self.apart.entry(value).or_insert_with(unpack).clone()
    }

    fn vector(&mut self, builder: &Builder, value: Value) -> Value {
        let ty = value.ty().vector(self.count);
        if !self.twins.contains(&value) {
            return builder.shuffle(builder.insert(ty.poison(), value, 0), ty.poison(), &vec![0; self.count as usize]);
        }
        let pack = || Builder::after(value).assemble(ty, self.apart[&value].iter().copied());
        *self.packed.entry(value).or_insert_with(pack)
    }

    fn array(&mut self, builder: &Builder, value: Value) -> Value {
        builder.assemble(value.ty().array(self.count), self.lanes(value))
    }

    fn receive(&mut self, twin: Value, array: Value) {
        let builder = Builder::before(twin);
        self.apart.insert(twin, (0..self.count).map(|lane| builder.extract(array, lane)).collect());
    }

    /// A placeholder for the array of a twin that comes from another function.
    fn stand_in(&mut self, twin: Value) -> Value {
        let array = Builder::before(twin).freeze(twin.ty().array(self.count).poison());
        self.receive(twin, array);
        array
    }

    /// The lanes' contexts and tables lie side by side.
    fn spread(&mut self, first: Value, bytes: u64) {
        let builder = Builder::after(first);
        let lanes = (0..self.count).map(|lane| builder.offset(first, builder.module.i64((lane * bytes) as i64)));
        self.apart.insert(first, lanes.collect());
    }

    fn in_vectors(&mut self, twin: Value) -> Option<Value> {
        let (builder, op, ty) = (Builder::before(twin), twin.op(), twin.ty().vector(self.count));
        let mut operand = |index: usize| self.vector(&builder, twin.operand(index));
        Some(match op {
            Op::Phi => builder.phi(ty),
            Op::FAdd | Op::FMul => builder.binary(op, operand(0), operand(1)).with_flags(twin.flags()),
            Op::FNeg => builder.negate(operand(0)),
            Op::FpExt | Op::FpTrunc if fits_vectors(twin.operand(0).ty()) => builder.resize_real(operand(0), ty),
            Op::Select => builder.select(twin.operand(0), operand(1), operand(2)),
            _ => Marker::called_by(twin)?.build(&builder, &[operand(0), operand(1)]),
        })
    }

    fn repeat(&mut self, twin: Value) -> Vec<Value> {
        let builder = Builder::before(twin);
        if twin.op() == Op::Phi {
            return (0..self.count).map(|_| builder.phi(twin.ty())).collect();
        }
        let mut operands: Vec<Vec<Value>> = twin.operands().map(|operand| self.lanes(operand)).collect();
        if twin.operation().is_some_and(|it| IN_FIRST_CONTEXT.contains(&it)) && twin.operand(0) == self.context {
            operands[0].fill(self.context);
        }
        let mut copies: Vec<Value> = (0..self.count).map(|_| builder.copy(twin)).collect();
        // A tape gives back the last lane first.
        if twin.performs(Operation::Pop) && !self.roles.contains_key(&twin) {
            copies.reverse();
        }
        for (index, lanes) in operands.into_iter().enumerate() {
            copies.iter().zip(lanes).for_each(|(copy, operand)| copy.set_operand(index, operand));
        }
        copies
    }

    /// Returns the instructions that take over the twin's role.
    fn widen(&mut self, twin: Value) -> Result<Vec<Value>, Diagnostic> {
        match self.roles.get(&twin) {
            Some(Linear::Input) => return Ok(vec![self.stand_in(twin)]),
            Some(Linear::Call(_)) => {
                let builder = Builder::before(twin);
                let inputs: Vec<Value> = twin.arguments().into_iter().map(|at| self.array(&builder, at)).collect();
                let result = if twin.ty().is_void() { twin.ty() } else { twin.ty().array(self.count) };
                let ty = result.function(&inputs.iter().map(|input| input.ty()).collect::<Vec<_>>());
                // Reverse mode wants nothing between this and an invoke, so the lanes are taken apart after it.
                let sweep = std::iter::successors(twin.next(), |at| at.next()).find(|at| self.sweeps.contains(at));
                let sweep = sweep.expect("it stands before its call");
                let call = builder.call_as(ty, twin.called_value(), &inputs);
                self.linear_calls.push((call, sweep));
                if !result.is_void() {
                    let next = if sweep.op() == Op::Invoke {
                        Some(sweep.successors()[0].first_ordinary())
                    } else {
                        sweep.next()
                    };
                    twin.move_before(next.expect("a terminator follows"));
                    self.receive(twin, call);
                }
                return Ok(vec![call]);
            }
            Some(Linear::Seed) => return Ok(self.repeat(twin)),
            _ if self.interleaved.contains(&twin) => {
                let builder = Builder::before(twin);
                let stored = (twin.op() == Op::Store).then(|| self.vector(&builder, twin.operand(0)));
                let ty = stored.map_or_else(|| twin.ty().vector(self.count), Value::ty);
                self.packed.insert(twin, interleaving::access(&builder, twin, ty, stored));
                return Ok(vec![self.packed[&twin]]);
            }
            _ if twin.is_call() && !is_repeatable(twin) => return Err(refusal(twin)),
            _ => {}
        }
        let chooses_by_lane = twin.op() == Op::Select && self.twins.contains(&twin.operand(0));
        if let Some(vector) = (fits_vectors(twin.ty()) && !chooses_by_lane).then(|| self.in_vectors(twin)).flatten() {
            self.packed.insert(twin, vector);
            return Ok(vec![vector]);
        }
        let copies = self.repeat(twin);
        self.apart.insert(twin, copies.clone());
        Ok(copies)
    }

    fn complete_phi(&mut self, phi: Value) {
        let mut vectors = Map::default();
        for (value, source) in phi.incoming() {
            if fits_vectors(phi.ty()) {
                let at_end = Builder::before(source.terminator());
                let incoming = *vectors.entry(source).or_insert_with(|| self.vector(&at_end, value));
                self.packed[&phi].add_incoming(incoming, source);
            } else {
                self.lanes(phi).into_iter().zip(self.lanes(value)).for_each(|(lane, at)| lane.add_incoming(at, source));
            }
        }
    }
}

fn refusal(at: Value) -> Diagnostic {
    Diagnostic::new("this operation has a derivative for one direction at a time, but none in vector mode")
        .trail([at])
        .help("make one request for each direction or seed")
}

/// Widens one function. `variables` is the length of the table. Returns each instruction that was replaced, which is
/// erased by now, with those that replace it.
pub(super) fn widen(
    draft: &mut Draft,
    signature: &Signature,
    count: u64,
    variables: u64,
) -> Result<Map<Value, Vec<Value>>, Diagnostic> {
    let (twins, [context, table]) = (draft.twins(), [draft.added[0], draft.added[1]]);
    if let Some(&shared) = twins.iter().find(|twin| draft.originals.contains(twin)) {
        return Err(refusal(shared));
    }
    let (roles, apart, packed) = (std::mem::take(&mut draft.linear), Map::default(), Map::default());
    let interleaved = std::mem::take(&mut draft.interleaved);
    let (sweeps, linear_calls) = (draft.calls.iter().map(|call| call.call).collect(), Vec::new());
    let mut this = Widener {
        count,
        roles: &roles,
        context,
        interleaved,
        sweeps,
        linear_calls,
        twins: twins.iter().copied().collect(),
        apart,
        packed,
    };
    this.spread(context, 8 * runtime::CONTEXT_WORDS);
    this.spread(table, 8 * variables);
    let received = draft.added[2..].iter_mut().chain(draft.calls.iter_mut().filter_map(|call| call.twin.as_mut()));
    let mut single = Vec::new();
    for twin in received {
        single.extend(draft.common.contains(twin).then_some(*twin));
        *twin = this.stand_in(*twin);
    }

    let mut replaced = Map::default();
    for &twin in &twins {
        if !this.apart.contains_key(&twin) {
            replaced.insert(twin, this.widen(twin)?);
        }
    }
    twins.iter().filter(|twin| twin.op() == Op::Phi).for_each(|&phi| this.complete_phi(phi));
    for call in &mut draft.calls {
        call.added[2..].iter_mut().for_each(|twin| *twin = this.array(&Builder::before(call.call), *twin));
    }
    this.linear_calls.iter().for_each(|&(linear, sweep)| linear.move_before(sweep));
    if let Some((ret, twin)) = &mut draft.returned {
        *twin = this.array(&Builder::before(*ret), *twin);
    }
    let ret = draft.function.blocks().into_iter().map(|block| block.terminator()).find(|end| end.op() == Op::Ret);
    if let Some((output, exit)) = draft.output.zip(ret.map(Builder::before)) {
        let is_vector = signature.output.is_some_and(Type::is_vector);
        draft.output = Some(if is_vector { this.vector(&exit, output) } else { this.array(&exit, output) });
    }
    for (twin, &role) in &roles {
        draft.linear.extend(replaced.get(twin).map_or(&[*twin][..], Vec::as_slice).iter().map(|&made| (made, role)));
    }

    single.into_iter().for_each(|pointer| pointer.replace(this.apart[&pointer][0]));
    let spent: Vec<Value> = twins.into_iter().filter(|twin| ![context, table].contains(twin)).collect();
    spent.iter().filter(|twin| !twin.ty().is_void()).for_each(|twin| twin.replace_uses(twin.ty().poison()));
    spent.iter().for_each(|twin| _ = draft.slopes.remove(twin));
    spent.into_iter().for_each(Value::erase);
    Ok(replaced)
}
