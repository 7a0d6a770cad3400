//! Gives the true slope where a comparison of active reals is a *tie*: the two are exactly equal.
//!
//! The *special* side of `x == 0` holds one point, so its code says nothing about the slope there. The *general* side,
//! which the points nearby take, does. This stage rewrites the program so that later ones need not know of ties.
//!
//! | Where | What is done | In |
//! | --- | --- | --- |
//! | a kink | kinks of one quantity take the same side, and a lone one half of each | `kinks.rs` |
//! | the general side provably leaves the same values | it runs too, for its slopes | `shortcuts.rs` |
//! | any other tie that decides a result | the run tries both sides when it happens | `decision.rs` |
//! | a loop whose ties can be foreseen | a copy without trials runs if it has none | `scans.rs` |
//!
//! A trial that finds no slope raises a doubt, which stops the program if the tested value moves with the inputs.
//! Values and side effects always stay those of the special side.
//!
//! A tie cannot be tried once a reverse request has spread its sides over two sweeps. So if only a request around that
//! one moves the tested value, both start again, and the inner one settles the ties of all values from outside too.

mod cancellation;
mod choices;
mod comparisons;
mod conditions;
mod convergence;
mod decision;
mod influence;
mod kinks;
mod magnitudes;
mod mending;
mod outline;
mod proof;
mod question;
mod regions;
mod sandbox;
mod scans;
mod shortcuts;
mod singularities;
mod sites;
mod witness;

use crate::analysis::{Activity, Facts, Precision};
use crate::ir::{Block, Builder, Cfg, Function, Map, Op, OrderedMap, Passes, Tag, Value};
use crate::prepare::{Preparation, Program};
use crate::request::{Mode, Request};
use crate::rules::{Marker, ScalarRule};
use choices::Choices;
use comparisons::{Comparison, Tie};
use kinks::Kinks;
use scans::Scan;
use singularities::Singularity;
use std::cell::LazyCell;

pub struct Settings<'a> {
    pub request: &'a Request,
    pub site: &'a crate::request::Site,
    pub precision: &'a Precision,
    pub passes: &'a Passes,
    /// Of the derivatives that must be right: 1, and 1 more for each request around this one.
    pub order: usize,
    pub accepts_ties: bool,
    /// Whether each real has one tangent, which the code may look at.
    pub has_one_tangent: bool,
    /// Whether the requests inside this one have settled the ties that it moves.
    pub is_served: bool,
}

/// The request moves a tie that an inner one has left, and must start again.
pub struct LeftByInner;

impl Settings<'_> {
    /// Whether a doubt may be sent back, by this request or by one around it. It then sees no derivatives cancel.
    fn may_reverse(&self) -> bool {
        self.request.mode == Mode::Reverse || self.order > 1
    }
}

fn operation(value: Value) -> Option<&'static str> {
    value.is_instruction().then(|| ScalarRule::of(value)).flatten().map(|rule| rule.name)
}

/// Whether an instruction can be repeated anywhere that it is known, with the same result.
fn is_pure(value: Value) -> bool {
    let is_arithmetic = || operation(value).is_some() || (value.is_speculatable() && !value.may_read());
    value.is_instruction() && !matches!(value.op(), Op::Phi | Op::Invoke | Op::Alloca) && is_arithmetic()
}

/// Gives a value the slopes of a formula, which may use that value.
fn restate(value: Value, formula: impl FnOnce(&Builder) -> Value) {
    let (builder, users) = (Builder::after(value), value.users());
    let like = Marker::Like.build(&builder, &[value, formula(&builder)]);
    users.into_iter().for_each(|user| user.replace_operand(value, like));
}

/// Makes a block that runs just before an instruction if a condition holds. The builder stands before its jump back.
fn detour(before: Value, condition: Value) -> Builder {
    let (head, aside) = (before.block(), before.function().add_block());
    let rest = before.split_before();
    head.terminator().erase();
    let builder = Builder::at_end(head);
    builder.locate(before);
    builder.branch(condition, aside, rest).expect_rarely();
    builder.move_to(aside);
    builder.move_before(builder.jump(rest));
    builder
}

/// Drops what the phis of copied blocks say of blocks that were not copied.
fn drop_foreign_edges(block: Block) {
    let sources = block.predecessors();
    block.phis().into_iter().for_each(|phi| phi.retain_incoming(|source| sources.contains(&source)));
}

fn ties_of(program: &Program, function: Function, kinks: &Kinks) -> OrderedMap<Value, Tie> {
    let comparisons = program.cfg(function).live_instructions().into_iter().filter_map(Comparison::of);
    let tie = |it: Comparison| {
        Tie::of(program, it)
            .or_else(|| kinks.opposed(it))
            .or_else(|| Tie::after_callers_test(program, it))
            .map(|tie| (it.call, tie))
    };
    comparisons.filter_map(tie).collect()
}

/// Says whether the function may have a tie, and then puts it in the form that `sites` expects.
fn prepare(program: &Program, function: Function, settings: &Settings) -> bool {
    conditions::choose_values_for_addresses(function);
    let ties = ties_of(program, function, &Kinks::new(program.cfg(function)));
    let has_roots = settings.order > 1
        && function.instructions().into_iter().any(|at| Singularity::of_length(program, at).is_some());
    if !ties.is_empty() {
        conditions::straighten(function, settings.passes);
        settings.passes.run(function, "mergereturn,loop-simplify,lcssa");
    }
    let is_singular = |at: Value| Singularity::of_model(at).or_else(|| Singularity::of_fraction(at)).is_some();
    !ties.is_empty() || has_roots || function.instructions().into_iter().any(is_singular)
}

fn settle_ties(
    program: &Program,
    functions: &[Function],
    kinks: &Map<Function, Kinks>,
    settings: &Settings,
) -> Result<Vec<Scan>, LeftByInner> {
    let facts = Facts::new(program, settings.request, settings.site, settings.precision, false);
    let activity = LazyCell::new(|| Activity::new(&facts, settings.request.mode));
    let influence = LazyCell::new(|| influence::Influence::new(&activity, settings.order > 1));
    let (mut proved, mut tried, mut singular, mut active) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut earlier = Map::default();
    for &function in functions {
        let mut ties = ties_of(program, function, &kinks[&function]);
        for (call, _) in ties.extract_if(.., |_, tie| !tie.may_move(&facts)) {
            if settings.order > 1 && settings.request.mode == Mode::Reverse {
                call.set_tag(Tag::Unmoved, 1);
            }
        }
        let mut choices = Choices::default();
        for site in if ties.is_empty() { Vec::new() } else { sites::find(&influence, function, &ties) } {
            if !site.needs_settling(&influence, settings.order) {
                choices.add(&site, false);
                continue;
            }
            if !settings.is_served && site.ties.iter().any(|tie| tie.comparison.call.tag(Tag::Unmoved).is_some()) {
                return Err(LeftByInner);
            }
            let shortcut = shortcuts::Shortcut::of(&facts, &site, &ties);
            choices.add(&site, shortcut.is_none());
            match shortcut {
                Some(shortcut) => proved.push(shortcut),
                None => tried.extend((!site.root.ty().is_vector()).then_some(site)),
            }
        }
        earlier.extend(ties.values().map(|tie| (tie.comparison.call, choices.behind(program.cfg(function), tie))));
        singular.extend(ties.values().filter_map(Singularity::of_divisor));
        active.extend(ties.into_keys());
    }
    let lengths =
        program.live_instructions().filter(|_| settings.order > 1).filter_map(|at| Singularity::of_length(program, at));
    singular.extend(lengths.chain(program.live_instructions().filter_map(Singularity::of_fraction)));
    singular.retain(|it| activity.of(it.value).wants_derivative());
    singular.extend(program.live_instructions().filter_map(Singularity::of_model).filter(|it| facts.varies(it.value)));
    let is_due = program.target.is_native && !(tried.is_empty() && singular.is_empty());
    let scans = if is_due {
        decision::decide_when_running(&influence, &tried, &singular, earlier, settings)
    } else {
        Vec::new()
    };
    proved.iter().rev().for_each(shortcuts::Shortcut::take_general_side);
    active.into_iter().for_each(comparisons::settle);
    Ok(scans)
}

pub fn settle(preparation: &Preparation, settings: &Settings) -> Result<(), LeftByInner> {
    let program = preparation.program();
    let is_live = |function: &Function| !program.instances[function].context.is_inactive;
    let functions = Vec::from_iter(program.functions().filter(is_live));
    decision::complete_errors(&program, settings);
    let tied = Vec::from_iter(functions.iter().copied().filter(|&function| prepare(&program, function, settings)));
    tied.iter().for_each(|&function| preparation.unbind_dead_ends(function));
    let program = if tied.is_empty() { program } else { preparation.program() };
    let kinks = Map::from_iter(functions.iter().map(|&function| (function, Kinks::new(program.cfg(function)))));
    let scans = if tied.is_empty() { Vec::new() } else { settle_ties(&program, &tied, &kinks, settings)? };
    functions.iter().for_each(|function| kinks[function].restate(settings.order > 1));
    for function in tied {
        settings.passes.run(function, "unreachableblockelim,mem2reg");
        let own = Vec::from_iter(scans.iter().filter(|scan| scan.function() == function));
        if !own.is_empty() {
            settings.passes.run(function, "lcssa");
            own.iter().for_each(|scan| scan.add_plain_loop(&Cfg::new(function)));
        }
        settings.passes.run(
            function,
            if own.is_empty() { "instsimplify,adce" } else { "sccp,simplifycfg,instsimplify,adce,simplifycfg" },
        );
    }
    Ok(())
}
