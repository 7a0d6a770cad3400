//! Brings the parts of `runtime/` that generated code calls into the module.

pub mod libraries;
mod operations;
pub mod tallies;
mod units;

pub use operations::Operation;
pub use units::{bitcode, expect_known_processor};

use crate::ir::{Builder, Function, Linkage, Module, Note, Set, Value};

/// The size of `struct context`, in words.
pub const CONTEXT_WORDS: u64 = 30;
/// The word of the context that holds its `keepsakes`.
pub const KEEPSAKES_WORD: i64 = 29;
/// The size of `struct steps`.
pub const STEPS_WORDS: u64 = 3;
/// The size of `struct held`.
pub const HELD_WORDS: u64 = 5;
/// Starts the name of every function of the runtime.
const PREFIX: &str = "__adcc_";
pub const MODEL_PREFIX: &str = "__adcc_model_";
/// What `ad_checkpoint` calls.
pub const CHECKPOINT: &str = "__ad_checkpoint";

/// Reports a write in a request that only replays once memory runs short.
pub const RARE_TOUCH: &str = "__adcc_replay_touch_rarely";

/// `enum plane`
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Plane {
    Values,
    Links,
}

/// Links the units, and makes what they define private to the module.
fn link(module: Module, units: &[&str]) {
    link_respelt(module, units, |_| None);
}

/// The same, with new names for some of their functions.
fn link_respelt(module: Module, units: &[&str], respell: impl Fn(&str) -> Option<String>) {
    let defined = || module.functions().into_iter().filter(|function| !function.is_declaration());
    // All the objects of a program share those that are weak.
    let is_private = |function: &Function| !function.is_replaceable();
    // The new units may call the old.
    let is_part = |function: &Function| function.note(Note::Runtime).is_some() && function.name().starts_with(PREFIX);
    defined().filter(is_part).filter(is_private).for_each(|part| part.set_linkage(Linkage::External));
    let before: Set<Function> = defined().filter(|function| !is_part(function)).collect();
    units.iter().for_each(|unit| module.link(bitcode(module, unit), &respell));
    defined().filter(|function| !before.contains(function)).for_each(|function| {
        is_private(&function).then(|| function.set_linkage(Linkage::Internal));
        function.set_note(Note::Runtime, "");
        function
            .call_sites()
            .into_iter()
            .filter(|it| it.callee().is_none())
            .for_each(|it| it.set_call_note(Note::Runtime, ""));
    });
}

/// Every other function lies in these.
const CORE: &[&str] = &["context", "shadows", "replay", "journal", "budget"];

/// How the names of some functions start, their units, and a function of the unit that those call.
type Extra = (&'static [&'static str], &'static [&'static str], Option<&'static str>);
const IN_CORE: Option<&str> = Some("release");
const EXTRAS: &[Extra] = &[
    (&["answer"], &["answers"], IN_CORE),
    (&["argument"], &["arguments"], None),
    (&["blame_"], &["blame"], Some("tie_watch")),
    (&["checker_double"], &["checker_double"], None),
    (&["checker_float"], &["checker_float"], None),
    (&["dense_double"], &["dense_double"], None),
    (&["dense_float"], &["dense_float"], None),
    (&["expect_stack"], &["stack"], None),
    (&["implicit"], &["implicit"], None),
    (&["late_"], &["late_shadows"], None),
    (&["lock_"], &["lock"], None),
    (&["marks_"], &["marks"], IN_CORE),
    (&["mirror_"], &["mirrors"], IN_CORE),
    (&["place_in_table"], &["dispatch"], None),
    (&["polygammaf128"], &["polygamma_quad"], None),
    (&["polygamma"], &["polygamma"], None),
    (&["pool_"], &["pool"], IN_CORE),
    (&["quiet_"], &["quiet"], None),
    (&["rehears"], &["rehearsal"], None),
    (&["samples_"], &["samples"], None),
    (&["sets_"], &["index_sets"], None),
    (&["sparse_double"], &["sparse_double"], None),
    (&["sparse_float"], &["sparse_float"], None),
    (&["tally_"], &["tallies"], None),
    (&["tie_stop_", "tie_expect_", "tie_watch", "tie_reach"], &["arrivals"], IN_CORE),
    (&["tie_"], &["trial"], None),
    (&["undone_"], &["undone"], IN_CORE),
    (&["watch_", "save_"], &["watch"], None),
    (&["team_", "window"], &["team", "windows"], IN_CORE),
];

/// A function of the runtime, by its name without the prefix.
pub fn function(module: Module, name: &str) -> Function {
    let symbol = format!("{PREFIX}{name}");
    if module.function(&symbol).is_none() && module.is_for_device() && name.starts_with("polygamma") {
        link(module, &["polygamma_device"]);
    } else if module.function(&symbol).is_none() {
        let extra = EXTRAS.iter().find(|extra| extra.0.iter().any(|start| name.starts_with(start)));
        extra.and_then(|extra| extra.2).map(|needed| function(module, needed));
        link(module, extra.map_or(CORE, |extra| extra.1));
    }
    module.function(&symbol).unwrap_or_else(|| panic!("the runtime has no {symbol}"))
}

pub fn link_try_if_used(module: Module) {
    if expect_known_processor(module).is_ok()
        && ["ad_try", "adcc_try_"]
            .iter()
            .filter_map(|name| module.function(name))
            .any(|it| it.is_declaration() && it.is_used())
    {
        module.link(bitcode(module, "try"), |_| None);
    }
}

/// For code that stands alone, in which no error is caught.
pub fn drop_catching(module: Module) {
    let is_hook = |function: &Function| function.is_declaration() && function.name().starts_with("__adcc_stop_");
    module.functions().into_iter().filter(is_hook).for_each(|hook| hook.replace_uses(hook.ty().zero()));
}

pub fn call(builder: &Builder, name: &str, arguments: &[Value]) -> Value {
    let callee = function(builder.module, name);
    let call = builder.call(callee, arguments);
    call.copy_abi_attributes(*callee);
    call
}

/// Whether a call takes room on the tape of the function's own request, and not on that of one inside it.
pub fn is_own_push(call: Value) -> bool {
    call.performs(Operation::Push) && call.operand(0).gep_base().is_parameter()
}

/// The plain body that stands in for a library function.
pub fn model(module: Module, name: &str) -> Option<Function> {
    let units: &[&str] = match name.starts_with("_Fortran") {
        true => &["fortran_memory", "fortran_intrinsics"],
        false if name.starts_with("__kmpc_") => &["openmp"],
        false => &["libc", "complex", "libstdcxx"],
    };
    model_among(module, name, units)
}

pub fn model_among(module: Module, name: &str, units: &[&str]) -> Option<Function> {
    let symbol = format!("{MODEL_PREFIX}{name}");
    let holds_model =
        |unit: &&str| bitcode(module, unit).windows(symbol.len()).any(|window| window == symbol.as_bytes());
    if module.function(&symbol).is_none() {
        let unit = units.iter().copied().find(holds_model)?;
        // A longer name may have matched, in a unit that is already here.
        if module.functions().iter().any(|function| function.name().starts_with(&symbol)) {
            return None;
        }
        link(module, &[unit]);
    }
    module.function(&symbol)
}

impl Function {
    /// Whether this is a function of the runtime, a model or a marker, and not the program's.
    pub fn is_ours(self) -> bool {
        self.name().starts_with(PREFIX)
    }
}
