//! Turns the abstract operations into plain IR, once no request can need them again.

mod chains;
mod guards;
mod loops;
mod partition;
mod quiet;
mod runtime_calls;
mod stack;
mod tape_profile;
mod teams;
mod touches;
mod windows;

pub use partition::partition;

use crate::ir::{Builder, Cfg, Flags, Function, Module, Note, OrderedSet, Passes, Set, Tag, Target, Value};
use crate::options::{Inspection, Options, Planning, Stage};
use crate::rules::{DOUBT, Marker, rust};
use crate::runtime::Operation;

/// Replaces the markers that mean nothing without a request, anywhere in the module.
pub fn lower_markers(module: Module) {
    let hints = [crate::runtime::CHECKPOINT, crate::request::EXTENT, crate::request::SEEDS_TAKEN]
        .map(|name| module.function(name));
    hints.into_iter().flatten().flat_map(Function::callers).for_each(Value::erase);
    let asides = rust::ASIDE.into_iter().filter_map(|name| module.function(name));
    asides.flat_map(Function::callers).for_each(rust::make_plain_call);
    for function in module.functions() {
        let marker = Marker::of(function);
        let is_bare = Operation::of(function) == Some(Operation::Forget) || function.name() == crate::request::ORDER;
        for call in if marker.is_some() || is_bare { function.callers() } else { Vec::new() } {
            match marker {
                Some(Marker::Compare(test)) => {
                    call.replace(Builder::before(call).compare_reals(test, call.operand(0), call.operand(1)))
                }
                _ => call.replace(call.operand(0)),
            }
        }
    }
}

/// Tells LLVM that primal memory, the tape and the shadows of unrelated objects are all apart.
fn separate_memory(function: Function) {
    let accesses = function.instructions().into_iter().filter_map(|at| Some((at, at.tag(Tag::MemoryClass)?)));
    function.module().separate(&Vec::from_iter(accesses));
}

fn has_loops(function: Function) -> bool {
    Cfg::new(function).loops().next().is_some()
}

/// Scopes hold within one request, so LLVM must not interleave two requests that have any.
fn keep_requests_apart(generated: &[Function]) {
    let mut scoped: OrderedSet<Function> = generated.iter().copied().filter(|&function| has_loops(function)).collect();
    let (all, mut next) = (Set::from_iter(generated.iter().copied()), 0);
    while let Some(&function) = scoped.get_index(next) {
        match function.note(Note::Root) {
            Some(_) => function.add_attribute("noinline"),
            None => {
                scoped.extend(function.callers().into_iter().map(Value::function).filter(|caller| all.contains(caller)))
            }
        }
        next += 1;
    }
}

/// Inlining a call splits its block, and a variable that is then outside the entry is no longer part of the frame.
fn put_variables_first(function: Function) {
    let rest = Vec::from_iter(function.entry().instructions().into_iter().skip_while(|at| at.is_static_alloca()));
    rest.iter().filter(|at| at.is_static_alloca()).for_each(|variable| variable.move_before(rest[0]));
}

fn lower_function(function: Function, choice: Planning, target: Target, passes: &Passes) {
    // LLVM's passes would crash on invalid code.
    function.adopt_locations();
    function.verify().unwrap_or_else(|fault| panic!("it made invalid code: {fault}"));
    function.call_sites().into_iter().filter(|call| call.calls(DOUBT)).for_each(Value::erase);
    passes.run(function, "instsimplify,adce");
    if choice == Planning::Auto && has_loops(function) {
        touches::spare_loops(function, passes);
        guards::unguard_loops(function, passes);
    }
    if choice == Planning::Auto && target.is_native && !function.has_attribute("cold") {
        let careful =
            guards::unguard_stretches(function, function.note(Note::Root).is_some() && has_loops(function), passes);
        careful.iter().for_each(|&function| lower_function(function, choice, target, passes));
        (!careful.is_empty()).then(|| function.adopt_locations());
    }
    guards::lower_products(function);
    quiet::quieten_slopes(function, target);
    windows::privatise(function, passes);
    if has_loops(function) && !function.module().is_for_device() {
        if choice == Planning::Auto {
            chains::shorten_sums(function);
            loops::streamline(function, passes);
        }
        crate::ir::workarounds::keep_last_values(function);
        separate_memory(function);
    }
    if target.is_native {
        quiet::keep_divisions_apart(function);
        runtime_calls::economise(function, passes);
    }
    put_variables_first(function);
    for instruction in function.instructions() {
        // The number of a site is for outer requests, and an edit anywhere would change it.
        if matches!(instruction.operation(), Some(Operation::Push | Operation::Pop)) {
            instruction.set_operand(1, function.module().i32(0));
        }
        instruction.tag(Tag::SetAsideFlags).inspect(|&flags| _ = instruction.with_flags(Flags(flags as u32)));
        Tag::UNTIL_LOWERED.into_iter().for_each(|tag| instruction.remove_tag(tag));
    }
}

/// Erases the functions made for requests that nothing of the program reaches, and returns the others.
fn sweep_unused(module: Module, originals: &Set<Function>) -> Vec<Function> {
    let made: Vec<Function> = module.functions().into_iter().filter(|function| !originals.contains(function)).collect();
    let is_used_by_program = |function: &Function| {
        function.users().iter().any(|user| {
            !user.is_instruction() && user.as_function().is_none_or(|user| originals.contains(&user))
                || user.is_instruction() && originals.contains(&user.function())
        })
    };
    let mut live: OrderedSet<Function> = made.iter().copied().filter(is_used_by_program).collect();
    let mut next = 0;
    while let Some(&function) = live.get_index(next) {
        let mentioned = function
            .instructions()
            .into_iter()
            .flat_map(Value::operands)
            .filter_map(Value::as_function)
            .chain(function.personality());
        live.extend(mentioned.filter(|function| !originals.contains(function)).collect::<Vec<_>>());
        next += 1;
    }
    let dead: Vec<Function> = made.into_iter().filter(|function| !live.contains(function)).collect();
    dead.iter().for_each(|function| function.delete_body());
    dead.into_iter().filter(|function| !function.is_used()).for_each(Function::erase_function);
    live.into_iter().filter(|function| !function.is_declaration()).collect()
}

/// Leaves `step.reverse` of `step.4.6.sweep.reverse`, for debuggers and profilers. LLVM numbers namesakes again.
pub fn name_readably(function: Function) {
    let name = function.name();
    let name = name.strip_suffix(".sweep").map_or(name.clone(), |name| format!("{name}.forward"));
    let is_telling = |word: &&str| *word != "sweep" && word.parse::<u64>().is_err();
    function.set_name(&Vec::from_iter(name.split('.').filter(is_telling)).join("."));
}

/// Finishes the functions that were made for requests, and returns them.
pub fn lower(
    module: Module,
    originals: &Set<Function>,
    options: &Options,
    target: Target,
    passes: &Passes,
) -> Vec<Function> {
    let choice = options.plan;
    // Lowering calls parts of the runtime that nothing has called so far.
    let parts = module.functions().into_iter().filter(|function| function.note(Note::Runtime).is_some());
    let mut generated = sweep_unused(module, &originals.iter().copied().chain(parts).collect());
    generated.retain(|&function| function.note(Note::Runtime).is_none());
    let own: OrderedSet<Function> = generated.iter().copied().collect();
    let is_on_host = target.is_native && !module.is_for_device();
    is_on_host.then(|| stack::test_for_room(&own));
    // No message needs locations any more, and they slow down every pass.
    if matches!(options.stage, Stage::Link { .. }) && target.is_native {
        generated.iter().for_each(|function| function.settle_locations());
    }
    keep_requests_apart(&generated);
    // Holding exceptions would cost more than the sweep of a formula, whose guards keep it quiet.
    let calls_own = |it: Function| it.call_sites().into_iter().filter_map(Value::callee).any(|it| own.contains(&it));
    quiet::hold_reverse_sweeps(&own, |it| target.is_native && (has_loops(it) || calls_own(it)));
    let is_small = |function: &&Function| {
        choice == Planning::Auto && function.note(Note::Root).is_some() && !has_loops(**function)
    };
    let careful: Vec<Function> = generated.iter().filter(is_small).filter_map(|&it| guards::drop_guards(it)).collect();
    generated.extend(careful);
    generated.iter().for_each(|&function| lower_function(function, choice, target, passes));
    if is_on_host && options.inspection == Some(Inspection::Profile) {
        generated.iter().for_each(|&function| tape_profile::count_pushes(function));
    }
    teams::lower_teams(module);
    lower_markers(module);
    sweep_unused(module, originals)
}
