//! Turns a fault of the engine itself into a report.

use crate::diagnostic::{Checked, Diagnostic};
use std::sync::Mutex;

/// Recursion follows the program's calls and expressions, which can be very deep.
const STACK_BYTES: usize = 1 << 30;

/// How every message starts that blames adcc and not the program. The tests know a crash by it.
pub const BUG: &str = "this is a bug in adcc";

pub fn bug(what: &str) -> Diagnostic {
    let summary = what.lines().next().unwrap_or_default();
    Diagnostic::new(format!("{BUG}: {summary}")).help("please report it, with the source that shows it")
}

static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

pub fn last_panic() -> Diagnostic {
    bug(&LAST_PANIC.lock().map(|last| last.clone()).unwrap_or_default())
}

/// Runs a piece of the engine, and turns a panic into a report.
pub fn guarded<T: Send>(work: impl FnOnce() -> Checked<T> + Send) -> Checked<T> {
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

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_is_reported_as_a_bug() {
        let errors = super::guarded::<()>(|| panic!("planted")).expect_err("it panics");
        assert!(errors[0].to_string().contains(&format!("{}: planted", super::BUG)));
    }
}
