//! The differentiation engine: an LLVM module in, a module or diagnostics out.

#![deny(unsafe_code)]

mod analysis;
pub mod device;
mod diagnostic;
mod engine;
mod entries;
mod entry;
mod forward;
mod ir;
mod lower;
mod prepare;
mod pullback;
mod request;
mod restructure;
mod reverse;
mod rules;
mod runtime;
mod targets;
mod watch;
mod workarounds;

pub use diagnostic::Diagnostic;
pub use ir::source_name;
pub use rules::rust::needs_rust_body;
pub use rules::{SCALAR_RULES, ScalarRule};
pub use targets::Emitted;

use diagnostic::Checked;
use inkwell::values::AnyValue;
use ir::Module;
use std::collections::{BTreeSet, HashSet};
use std::sync::Mutex;

/// The function attribute that marks the entry of a request.
pub const ENTRY_ATTRIBUTE: &str = "adcc-entry";

/// The function attribute with the types of a Fortran procedure's arguments, as flang spells them, one a line.
pub const FORTRAN_SIGNATURE: &str = "adcc-fortran-signature";

/// How the reverse sweep gets the values that it reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Plan {
    /// Weigh storing against recomputing.
    #[default]
    Auto,
    /// Store every value: the reference that other plans must agree with.
    StoreAll,
}

/// How much of the program the module holds.
#[derive(Clone, Debug, Default)]
pub enum Stage {
    /// One source file. A request that needs a body from elsewhere waits for the link.
    #[default]
    Compile,
    /// Every body that will ever be known.
    Link {
        /// The entries to define.
        entries: HashSet<String>,
        foreign: Foreign,
    },
}

/// The symbols of the program's code that has no bitcode.
#[derive(Clone, Debug, Default, Hash)]
pub struct Foreign {
    pub references: BTreeSet<String>,
    /// Without those of the C library.
    pub definitions: BTreeSet<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub plan: Plan,
    pub stage: Stage,
    /// Whether to leave the slopes of each block as they are, whatever preaccumulation would save.
    pub skips_preaccumulation: bool,
    /// Whether to leave the calls of the program's functions as they are.
    pub skips_inlining: bool,
    /// Whether to start from the analysis' lowest precision, to which only a very tangled program would bring it.
    pub merges_objects: bool,
    /// Whether the function is compiled without optimisation, and so runs no arithmetic that its branches skip.
    pub is_debug_build: bool,
    /// Whether to describe each reverse plan.
    pub report: bool,
    /// The bytes that the tape and the checkpoints of one request may take.
    pub memory: Option<u64>,
}

/// The entries that the link step has to define.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Left as declarations, for want of a body.
    pub deferred: Vec<String>,
    /// Defined weakly from this file alone; other files may add targets to their indirect calls.
    pub provisional: Vec<String>,
    /// Defined weakly, and right unless another file of the program defines one of `assumed`.
    pub tentative: Vec<String>,
    /// The names that were taken for the C library's.
    pub assumed: Vec<String>,
    /// The lines of the report.
    pub report: Vec<String>,
}

/// Recursion follows the program's calls and expressions, which can be very deep.
const STACK_BYTES: usize = 1 << 30;

/// How every message starts that blames adcc and not the program. The tests know a crash by it.
pub const BUG: &str = "this is a bug in adcc";

fn bug(what: &str) -> Diagnostic {
    let summary = what.lines().next().unwrap_or_default();
    Diagnostic::new(format!("{BUG}: {summary}")).help("please report it, with the source that shows it")
}

static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

fn last_panic() -> Diagnostic {
    bug(&LAST_PANIC.lock().map(|last| last.clone()).unwrap_or_default())
}

/// Runs a piece of the engine, and turns a panic into a report.
fn guarded<T: Send>(work: impl FnOnce() -> Checked<T> + Send) -> Checked<T> {
    let outer_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|at| format!(" (in {} at line {})", at.file(), at.line())).unwrap_or_default();
        LAST_PANIC
            .lock()
            .into_iter()
            .for_each(|mut last| *last = format!("{}{place}", panic.payload_as_str().unwrap_or_default()));
    }));
    let result = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        thread
            .map_err(|error| Diagnostic::new(format!("cannot start a thread: {error}")))?
            .join()
            .unwrap_or_else(|_| Err(last_panic().into()))
    });
    std::panic::set_hook(outer_hook);
    result
}

/// Turns each request into a call of an entry function. `unit` makes the entries' names unique in the program.
pub fn declare_requests(module: &inkwell::module::Module<'_>, unit: &str) -> Result<(), Vec<Diagnostic>> {
    let is_flangs = module
        .get_global_metadata("llvm.ident")
        .iter()
        .any(|name| name.print_to_string().to_string().contains("flang"));
    let module = Module::from(module);
    guarded(move || {
        if is_flangs {
            workarounds::drop_unsigned_promises(module);
        }
        let declared = request::fortran::declare_requests(module, unit).and(request::declare_requests(module, unit));
        let declared = declared.and(request::rust::declare_requests(module, unit));
        declared.inspect(|()| request::note_sites(module))
    })
}

/// Gives the entries their derivatives and removes every marker.
pub fn meet_requests(module: &inkwell::module::Module<'_>, options: &Options) -> Result<Outcome, Vec<Diagnostic>> {
    let module = Module::from(module);
    guarded(move || {
        let originals = HashSet::<_>::from_iter(module.functions().into_iter().map(|function| function.name()));
        let outcome = entries::meet_requests(module, options, lower::Host::of(module))?;
        let is_made =
            |function: &ir::Function| !originals.contains(&function.name()) && function.note(runtime::PART).is_none();
        let made = module.functions().into_iter().filter(|function| !function.is_declaration()).filter(is_made);
        t("partition", || lower::partition(&Vec::from_iter(made)));
 tt();
        Ok(outcome)
    })
}

/// Meets the declared requests, and writes the functions that reach them as C99. The module is of no use afterwards.
pub fn emit_c(module: &inkwell::module::Module<'_>, options: &Options) -> Result<Emitted, Vec<Diagnostic>> {
    let module = Module::from(module);
    guarded(move || targets::c::emit(module, options))
}

/// Writes the functions under the declared requests as XAIF.
pub fn emit_xaif(module: &inkwell::module::Module<'_>) -> Result<Emitted, Vec<Diagnostic>> {
    let module = Module::from(module);
    guarded(move || targets::xaif::emit(module))
}

/// Makes the declared requests use what a transformation of XAIF makes of the functions with these names, or of all
/// that they call. Returns warnings.
pub fn transform_xaif(
    module: &inkwell::module::Module<'_>,
    names: &[String],
    transformation: targets::xaif::Transformation,
) -> Result<Vec<String>, Vec<Diagnostic>> {
    let module = Module::from(module);
    guarded(move || targets::xaif::transform(module, names, transformation))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_is_reported_as_a_bug() {
        let errors = super::guarded::<()>(|| panic!("planted")).expect_err("it panics");
        assert!(errors[0].to_string().contains(&format!("{}: planted", super::BUG)));
    }
}

pub(crate) struct T(&'static str, std::time::Instant);
static TT: Mutex<std::collections::BTreeMap<&'static str, f64>> = Mutex::new(std::collections::BTreeMap::new());
pub(crate) fn t<R>(name: &'static str, f: impl FnOnce() -> R) -> R { let _t = T(name, std::time::Instant::now()); f() }
impl Drop for T { fn drop(&mut self) { *TT.lock().unwrap().entry(self.0).or_default() += self.1.elapsed().as_secs_f64(); } }
pub(crate) fn tt() { if std::env::var_os("STEPS").is_some() { for (k, v) in TT.lock().unwrap().iter().filter(|it| *it.1 > 0.02) { eprintln!("T {k} {v:.2}"); } } }
