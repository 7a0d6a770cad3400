//! Gives an innermost loop a copy without guards.
//!
//! One test before the loop, that a fixed derivative is not zero or that a fixed slope is finite, stands for the guards of
//! all their products. A product with no fixed factor must only go into sums, which are tested after the loop. If one is
//! NaN, a third copy finds the sums again. It stores nothing, so what it loads must be memory that the loop leaves alone.

use super::{has_nan, has_nans, is_guarded, is_tame, make_plain, passes_nans};
use crate::ir::{
    Block, Builder, Cfg, FloatTest, Function, LoopId, Map, Op, OrderedSet, Passes, Set, Tag, Value, block_of,
    copy_blocks, version_loop,
};
use crate::lower::loops::end_of_sum;
use crate::rules::openmp::AtomicAdd;
use crate::rules::{Guard, Marker, Term};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Hazard {
    Zero(Value),
    NotFinite(Value),
}

fn hazards(cfg: &Cfg, id: LoopId, product: Value) -> Option<Vec<Hazard>> {
    let fixed = |index: usize| {
        let mut negations =
            std::iter::successors(Some(product.operand(index)), |at| (at.op() == Op::FNeg).then(|| at.operand(0)));
        negations.find(|&factor| cfg.is_invariant(factor, id))
    };
    match (Marker::called_by(product)?, fixed(0), fixed(1)) {
        (Marker::Scale(Guard::Derivative), Some(derivative), _) => Some(vec![Hazard::Zero(derivative)]),
        (Marker::Scale(Guard::Derivative), _, Some(slope)) => Some(vec![Hazard::NotFinite(slope)]),
        (_, derivative, slope) => {
            derivative.or(slope).map(|factor| vec![Hazard::Zero(factor), Hazard::NotFinite(factor)])
        }
    }
}

fn is_met(builder: &Builder, hazard: Hazard) -> Value {
    let lanes = match hazard {
        Hazard::Zero(factor) => builder.is_zero(factor),
        Hazard::NotFinite(factor) => {
            let size = Term::call("fabs", &[Term::new(builder, factor)]).value;
            builder.compare_reals(FloatTest::EqualOrUnordered as u32, size, size.ty().number(f64::INFINITY))
        }
    };
    if lanes.ty().is_vector() { builder.any(lanes) } else { lanes }
}

/// The ends of the sums that some products go into, if that is all they do and the sums can be found again.
fn sums_of(body: Block, products: &[Value]) -> Option<Vec<Value>> {
    let ends = Vec::from_iter(body.phis().into_iter().filter_map(|phi| end_of_sum(phi, body)));
    let (mut reached, mut next) = (OrderedSet::from_iter(products.iter().copied()), 0);
    while let Some(&value) = reached.get_index(next) {
        let users = if ends.contains(&value) { Vec::new() } else { value.users() };
        users
            .iter()
            .all(|&user| user.block() == body && passes_nans(user))
            .then(|| reached.extend(users.iter().copied()))?;
        next += 1;
    }
    let sums = Vec::from_iter(ends.into_iter().filter(|end| reached.contains(end)));
    let writes = body.instructions().into_iter().filter(|at| at.may_write());
    let class_of =
        |at: Value| at.tag(Tag::MemoryClass).filter(|_| at.tag(Tag::Shared).is_none() && at.op() != Op::Call);
    let written = writes.map(class_of).collect::<Option<Set<i64>>>()?;
    let (mut needed, mut next) = (OrderedSet::from_iter(sums.iter().copied().chain([body.terminator()])), 0);
    while let Some(&value) = needed.get_index(next) {
        (!value.may_read() || class_of(value).is_some_and(|class| !written.contains(&class))).then_some(())?;
        needed.extend(value.operands().filter(|it| it.is_instruction() && it.block() == body));
        next += 1;
    }
    (!sums.is_empty() && products.iter().all(|&product| is_tame(product)) && has_nans(body.function())).then_some(sums)
}

/// Leads the fast copy of a loop out through a test of its sums.
fn test_sums(body: Block, [preheader, exit]: [Block; 2], fast_copies: &Map<Value, Value>, sums: &[Value]) {
    let (fast, tested, mut copies) = (block_of(fast_copies, body), body.function().add_block(), Map::default());
    copies.insert(preheader.as_value(), tested.as_value());
    copy_blocks(&[body], body.function(), &mut copies, |at| !at.may_write());
    let (again, builder) = (block_of(&copies, body), Builder::at_end(tested));
    fast.redirect(exit, tested);
    for phi in exit.phis() {
        let (value, index) = (phi.incoming_from(body), phi.incoming().iter().position(|it| it.1 == fast));
        phi.set_incoming_block(index.expect("it leads here"), tested);
        phi.add_incoming(if sums.contains(&value) { copies[&value] } else { phi.incoming_from(tested) }, again);
    }
    builder
        .branch(has_nan(&builder, &Vec::from_iter(sums.iter().map(|sum| fast_copies[sum]))), again, exit)
        .expect_rarely();
    make_rare(again);
}

fn make_rare(body: Block) {
    body.terminator().set_tag(Tag::Rare, 1);
    body.hint_loop(false);
}

fn unguard(cfg: &Cfg, id: LoopId) -> Option<()> {
    let (&[body], &[exit], preheader) = (&cfg[id].blocks[..], &cfg.exits(id)[..], cfg.preheader(id)) else {
        return None;
    };
    let products: Vec<Value> = body.instructions().into_iter().filter(|&at| is_guarded(at)).collect();
    let unforeseen = Vec::from_iter(products.iter().copied().filter(|&product| hazards(cfg, id, product).is_none()));
    let sums = if unforeseen.is_empty() { products.first().map(|_| Vec::new())? } else { sums_of(body, &unforeseen)? };
    let all = OrderedSet::from_iter(products.iter().filter_map(|&product| hazards(cfg, id, product)).flatten());
    let builder = Builder::before(preheader.terminator());
    let tests = all.iter().map(|&hazard| is_met(&builder, hazard));
    // A slope may be undefined where nothing depends on it.
    let needs_guards =
        builder.freeze(tests.fold(builder.module.bool(false), |any, next| builder.binary(Op::Or, any, next)));
    let copies = version_loop(cfg, id, builder.not(needs_guards));
    if !sums.is_empty() {
        test_sums(body, [preheader, exit], &copies, &sums);
    }
    products.iter().for_each(|product| _ = make_plain(copies[product]));
    let factors = OrderedSet::from_iter(all.iter().map(|&(Hazard::Zero(it) | Hazard::NotFinite(it))| it));
    match factors
        .first()
        .filter(|&&it| factors.len() == 1 && sums.is_empty() && all.contains(&Hazard::Zero(it)) && !it.ty().is_vector())
    {
        Some(&factor) => skip_at_zero(cfg, id, factor, &products, all.len() == 1),
        None if all.iter().all(|hazard| matches!(hazard, Hazard::NotFinite(_))) => make_rare(body),
        None => {}
    }
    Some(())
}

/// Where the one fixed factor is 0, so are all products. LLVM then finds that the loop adds nothing.
fn skip_at_zero(cfg: &Cfg, id: LoopId, factor: Value, products: &[Value], is_only_hazard: bool) {
    let (body, mut idle) = (cfg[id].header, products.to_vec());
    if !is_only_hazard {
        let (entering, preheader) = (Builder::at_end(body.function().add_block()), cfg.preheader(id));
        preheader.redirect(body, entering.block());
        body.phis()
            .into_iter()
            .for_each(|phi| phi.set_incoming_block(usize::from(phi.incoming()[0].1 == body), entering.block()));
        entering.move_before(entering.jump(body));
        let copies = version_loop(cfg, id, entering.freeze(entering.is_zero(factor)));
        idle = products.iter().map(|product| copies[product]).collect();
        make_rare(body);
    }
    idle.into_iter().for_each(|product| product.replace(product.ty().zero()));
}

pub fn unguard_loops(function: Function, passes: &Passes) {
    if function.call_sites().into_iter().any(is_guarded) {
        passes.run(function, "simplifycfg,instsimplify,loop-simplify,lcssa");
        let cfg = Cfg::new(function);
        cfg.loops().for_each(|id| _ = unguard(&cfg, id));
        passes.run(function, "instsimplify");
        let adds_nothing =
            |call: &Value| call.callee().is_some_and(AtomicAdd::is) && call.operand(1).as_number() == Some(0.0);
        function.call_sites().into_iter().filter(adds_nothing).for_each(Value::erase);
    }
}
