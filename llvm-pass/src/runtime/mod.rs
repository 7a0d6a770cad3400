//! Brings the parts of `runtime/` that generated code calls into the module.

pub mod libraries;
mod operations;

pub use operations::Operation;

use crate::ir::{Builder, Function, Linkage, Module, Note, Set, Value};

macro_rules! bitcode {
    ($name:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".bc")).as_slice()
    };
}
pub(crate) use bitcode;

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
fn link(module: Module, units: &[&[u8]]) {
    link_respelt(module, units, |_| None);
}

/// The same, with new names for some of their functions.
fn link_respelt(module: Module, units: &[&[u8]], respell: impl Fn(&str) -> Option<String>) {
    let defined = || module.functions().into_iter().filter(|function| !function.is_declaration());
    // All the objects of a program share those that are weak.
    let is_private = |function: &Function| !function.is_replaceable();
    // The new units may call the old.
    let is_part = |function: &Function| function.note(Note::Runtime).is_some() && function.name().starts_with(PREFIX);
    defined().filter(is_part).filter(is_private).for_each(|part| part.set_linkage(Linkage::External));
    let before: Set<Function> = defined().filter(|function| !is_part(function)).collect();
    units.iter().for_each(|unit| module.link(unit, &respell));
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
const CORE: &[&[u8]] =
    &[bitcode!("context"), bitcode!("shadows"), bitcode!("replay"), bitcode!("journal"), bitcode!("budget")];

/// How the names of some functions start, their units, and whether those call the core.
type Extra = (&'static [&'static str], &'static [&'static [u8]], bool);
const EXTRAS: &[Extra] = &[
    (&["answer"], &[bitcode!("answers")], true),
    (&["argument"], &[bitcode!("arguments")], false),
    (&["checker_double"], &[bitcode!("checker_double")], false),
    (&["checker_float"], &[bitcode!("checker_float")], false),
    (&["dense_double"], &[bitcode!("dense_double")], false),
    (&["dense_float"], &[bitcode!("dense_float")], false),
    (&["implicit"], &[bitcode!("implicit")], false),
    (&["late_"], &[bitcode!("late_shadows")], false),
    (&["lock_"], &[bitcode!("lock")], false),
    (&["marks_"], &[bitcode!("marks")], true),
    (&["mirror_"], &[bitcode!("mirrors")], true),
    (&["place_in_table"], &[bitcode!("dispatch")], false),
    (&["polygammaf128"], &[bitcode!("polygamma_quad")], false),
    (&["polygamma"], &[bitcode!("polygamma")], false),
    (&["pool_"], &[bitcode!("pool")], true),
    (&["quiet_"], &[bitcode!("quiet")], false),
    (&["rehears"], &[bitcode!("rehearsal")], false),
    (&["sets_"], &[bitcode!("index_sets")], false),
    (&["sparse_double"], &[bitcode!("sparse_double")], false),
    (&["sparse_float"], &[bitcode!("sparse_float")], false),
    (&["tie_stop_", "tie_expect_", "tie_watch", "tie_reach"], &[bitcode!("arrivals")], true),
    (&["tie_"], &[bitcode!("trial")], false),
    (&["undone_"], &[bitcode!("undone")], true),
    (&["watch_", "save_"], &[bitcode!("watch")], false),
    (&["team_", "window"], &[bitcode!("team"), bitcode!("windows")], true),
];

/// A function of the runtime, by its name without the prefix.
pub fn function(module: Module, name: &str) -> Function {
    let symbol = format!("{PREFIX}{name}");
    if module.function(&symbol).is_none() && module.is_for_device() && name.starts_with("polygamma") {
        link(module, &[bitcode!("polygamma_device")]);
    } else if module.function(&symbol).is_none() {
        let extra = EXTRAS.iter().find(|extra| extra.0.iter().any(|start| name.starts_with(start)));
        if extra.is_some_and(|extra| extra.2) {
            function(module, "release");
        }
        link(module, extra.map_or(CORE, |extra| extra.1));
    }
    module.function(&symbol).unwrap_or_else(|| panic!("the runtime has no {symbol}"))
}

pub fn link_try_if_used(module: Module) {
    if ["ad_try", "adcc_try_"]
        .iter()
        .filter_map(|name| module.function(name))
        .any(|it| it.is_declaration() && it.is_used())
    {
        module.link(bitcode!("try"), |_| None);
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
    call.copy_abi_attributes(*callee, 0);
    call
}

/// Whether a call takes room on the tape of the function's own request, and not on that of one inside it.
pub fn is_own_push(call: Value) -> bool {
    call.performs(Operation::Push) && call.operand(0).gep_base().is_parameter()
}

/// The plain body that stands in for a library function.
pub fn model(module: Module, name: &str) -> Option<Function> {
    let units = match name.starts_with("_Fortran") {
        true => vec![bitcode!("fortran_memory"), bitcode!("fortran_intrinsics")],
        false if name.starts_with("__kmpc_") => vec![bitcode!("openmp")],
        false => vec![bitcode!("libc"), bitcode!("complex"), bitcode!("libstdcxx")],
    };
    model_among(module, name, units)
}

pub fn model_among(module: Module, name: &str, units: Vec<&[u8]>) -> Option<Function> {
    let symbol = format!("{MODEL_PREFIX}{name}");
    let holds_model = |unit: &&[u8]| unit.windows(symbol.len()).any(|window| window == symbol.as_bytes());
    if module.function(&symbol).is_none() {
        let unit = units.into_iter().find(holds_model)?;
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
