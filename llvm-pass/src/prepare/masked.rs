//! Restates masked loads and stores, gathers and scatters as one access for each lane that takes part.

use super::operations::lanes;
use crate::ir::{Builder, IntTest, Op, Value};

/// Where the lanes lie.
#[derive(Clone, Copy)]
enum Places {
    Adjacent(Value),
    /// Those that take part follow each other.
    Packed(Value),
    /// A base, the indices and the bytes that they count.
    Indexed([Value; 3]),
    Each(Value),
}

/// The lanes of a mask, which x86 may keep in their signs, or in the bits of an integer.
pub(super) fn mask_lanes(builder: &Builder, mask: Value) -> Vec<Value> {
    let (module, ty) = (builder.module, mask.ty());
    if !ty.is_vector() {
        return lanes(builder, builder.bitcast(mask, module.int(1).vector(ty.int_bits().into())));
    }
    let bits = builder.bitcast(mask, module.bits_of(ty));
    lanes(
        builder,
        if bits.ty().lane().int_bits() == 1 { bits } else { builder.compare(IntTest::Less, bits, bits.ty().zero()) },
    )
}

/// `vector` is what is stored, or what a load leaves in the other lanes.
fn expand(call: Value, places: Places, mask: Value, vector: Value) {
    let (builder, lane_type) = (Builder::before(call), vector.ty().lane());
    let (module, mask) = (builder.module, mask_lanes(&builder, mask));
    let count = match places {
        Places::Indexed([_, indices, _]) => indices.ty().count().min(vector.ty().count()),
        _ => vector.ty().count(),
    };
    let (rest, mut taken) = (call.split_before(), module.i64(0));
    let head = rest.predecessors()[0];
    head.terminator().erase();
    builder.move_to(head);
    let mut result =
        (count..vector.ty().count()).fold(vector, |rest, lane| builder.insert(rest, lane_type.zero(), lane));
    for (lane, takes_part) in (0..count).zip(mask) {
        let (before, accessing, next) = (builder.block(), call.function().add_block(), call.function().add_block());
        builder.branch(takes_part, accessing, next);
        builder.move_to(accessing);
        let address = match places {
            Places::Adjacent(start) => builder.element(lane_type, start, module.i64(lane as i64)),
            Places::Packed(start) => builder.element(lane_type, start, taken),
            Places::Each(addresses) => builder.extract(addresses, lane),
            Places::Indexed([base, indices, scale]) => {
                let [index, scale] =
                    [builder.extract(indices, lane), scale].map(|it| builder.resize_int(it, module.int(64), true));
                builder.offset(base, builder.binary(Op::Mul, index, scale))
            }
        };
        let is_store = call.ty().is_void();
        let access = if is_store {
            builder.store(builder.extract(vector, lane), address)
        } else {
            builder.load(lane_type, address)
        };
        builder.jump(next);
        builder.move_to(next);
        if !is_store {
            let value = builder.phi(lane_type);
            value.add_incoming(access, accessing);
            builder.move_before(before.terminator());
            value.add_incoming(builder.extract(vector, lane), before);
            builder.move_to(next);
            result = builder.insert(result, value, lane);
        }
        taken = builder.binary(Op::Add, taken, builder.resize_int(takes_part, taken.ty(), false));
    }
    builder.jump(rest);
    call.replace(result);
}

/// `name` is that of an intrinsic. Says whether it is one of these.
pub(super) fn restate_access(call: Value, name: &str) -> bool {
    let (words, at) = (Vec::from_iter(name.split('.')), |index: usize| call.operand(index));
    let is = |start: &str| words.iter().any(|word| word.starts_with(start)) && !name.contains("pf.");
    let (places, mask, vector) = match words[1..] {
        ["masked", "load", ..] => (Places::Adjacent(at(0)), at(1), at(2)),
        ["masked", "store", ..] => (Places::Adjacent(at(1)), at(2), at(0)),
        ["masked", "expandload", ..] => (Places::Packed(at(0)), at(1), at(2)),
        ["masked", "compressstore", ..] => (Places::Packed(at(1)), at(2), at(0)),
        ["masked", "gather", ..] => (Places::Each(at(0)), at(1), at(2)),
        ["masked", "scatter", ..] => (Places::Each(at(1)), at(2), at(0)),
        ["x86", _, "maskload", ..] => (Places::Adjacent(at(0)), at(1), call.ty().zero()),
        ["x86", _, "maskstore", ..] => (Places::Adjacent(at(0)), at(1), at(2)),
        ["x86", ..] if is("gather") => (Places::Indexed([at(1), at(2), at(4)]), at(3), at(0)),
        ["x86", ..] if is("scatter") => (Places::Indexed([at(0), at(2), at(4)]), at(1), at(3)),
        _ => return false,
    };
    expand(call, places, mask, vector);
    true
}

/// The crate pulp loads or stores a run of 32-bit lanes by a jump into a table of routines, with `(routine, address)` and
/// perhaps the vector. The same routine on constants shows which lanes those are.
pub(super) fn restate_jump(call: Value) -> Option<()> {
    let (builder, address, stored) = (Builder::before(call), call.operand(1), call.arguments().get(2).copied());
    let loaded = call.ty().is_struct().then(|| call.ty().members().position(|ty| ty.is_vector())).flatten()? as u64;
    let (module, ty) = (builder.module, call.ty().member(loaded));
    let words = module.int(32).vector(module.size_of(ty) / 4);
    let [probe, staged] = [if stored.is_some() { 0 } else { -1 }, 0]
        .map(|bits| builder.store(words.int(bits), builder.slot(words)).address());
    let ones = builder.bitcast(words.int(-1), ty);
    let probed = builder.copy_with(call, |it| {
        if it == address {
            probe
        } else if Some(it) == stored {
            ones
        } else {
            it
        }
    });
    let touched = if stored.is_some() {
        builder.load(words, probe)
    } else {
        builder.bitcast(builder.extract(probed, loaded), words)
    };
    let lanes =
        builder.bitcast(builder.compare(IntTest::Less, touched, words.zero()), module.int(words.count() as u32));
    let lanes = builder.resize_int(lanes, module.int(64), false);
    let count = |name: &str, more: &[Value]| {
        let found = builder.call(module.intrinsic(name, &[lanes.ty()]), &[&[lanes], more].concat());
        builder.binary(Op::Mul, builder.binary(Op::And, found, module.i64(63)), module.i64(4))
    };
    let (start, bytes) = (count("llvm.cttz", &[module.bool(false)]), count("llvm.ctpop", &[]));
    let [outer, inner] = [address, staged].map(|it| builder.offset(it, start));
    if let Some(stored) = stored {
        builder.store(stored, staged);
        builder.copy_bytes(outer, inner, bytes);
    } else {
        builder.copy_bytes(inner, outer, bytes);
    }
    call.replace(builder.insert(call.ty().zero(), builder.load(ty, staged), loaded));
    Some(())
}
