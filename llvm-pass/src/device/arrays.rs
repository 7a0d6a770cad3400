//! How an offloaded function uses each of its arrays, which decides what the runtime copies, and when.

use super::accesses::{Access, Window, Windows, accesses, escapes, roots};
use super::sharing;
use crate::diagnostic::Diagnostic;
use crate::ir::{Function, Op, Real, Type, Value};
use crate::request::flags;

#[derive(Clone, Copy)]
pub struct ArrayUse {
    pub is_copied_in: bool,
    pub is_written: bool,
    pub window: Option<Window>,
    /// The end of the bytes that every index touches, from the start of its stride, or 0.
    pub certain_end: i64,
    /// The format of its reals, if the indices only add to it, and may all add to the same ones.
    pub gathered: Option<Real>,
}

fn is_unknown(root: Value) -> bool {
    root.is_instruction() && root.op() != Op::Alloca
}

/// A pointer that comes from an array or an integer is one of the host's. One that the function stored itself is not.
fn check_pointers(function: Function, arrays: &[Value], all: &[Access]) -> Result<(), Diagnostic> {
    let variables = function.instructions().into_iter().filter(|at| at.op() == Op::Alloca);
    let mut own = function.parameters().into_iter().chain(variables).chain(function.module().globals());
    let stores_pointers = own.any(|root| root.ty().is_pointer() && escapes(root));
    let is_foreign = |root: &Value| match root.op() {
        Op::Load if roots(root.operand(0)).iter().any(|from| arrays.contains(from)) => true,
        _ => is_unknown(*root) && !stores_pointers,
    };
    let Some(access) = all.iter().find(|access| roots(access.address).iter().any(is_foreign)) else { return Ok(()) };
    let error = Diagnostic::new("a device cannot follow this pointer, which leads to the host's memory");
    Err(error
        .trail([access.instruction])
        .help("pass each array as an argument of its own, and link its elements by index"))
}

/// Whether these windows leave no byte of a stride out.
fn cover(whole: Window, mut parts: Vec<Window>) -> bool {
    parts.sort_by_key(|part| part.first);
    let end = parts.iter().fold(whole.first, |end, part| if part.first <= end { end.max(part.last + 1) } else { end });
    end == whole.last + 1 && end - whole.first >= whole.stride
}

fn only_adds(all: &[Access], real: Type) -> bool {
    let adds = |sum: Value| sum.is_atomic_real_add() && !sum.is_used() && sum.ty() == real && !real.is_vector();
    matches!(real.real(), Some(Real::Single | Real::Double))
        && all.iter().all(|access| adds(access.instruction) && roots(access.address).len() == 1)
}

/// Also makes the sums plain that only one index adds to.
pub fn examine(body: Function, marks: &[i64]) -> Result<Vec<ArrayUse>, Diagnostic> {
    let (all, index) = (accesses(body), body.parameters()[0]);
    let arrays = Vec::from_iter(body.parameters().into_iter().filter(|it| it.ty().is_pointer()).take(marks.len()));
    check_pointers(body, &arrays, &all)?;
    let is_index = |value: Value| value == index;
    let (windows, mut uses, mut unshared) = (Windows::new(body, &is_index), Vec::new(), Vec::new());
    for (array, &mark) in arrays.into_iter().zip(marks) {
        let direct: Vec<Access> = all.iter().copied().filter(|access| roots(access.address).contains(&array)).collect();
        let is_lost = escapes(array) && all.iter().any(|access| roots(access.address).into_iter().any(is_unknown));
        let write = direct.iter().find(|access| access.writes);
        if let Some(write) = write.filter(|write| mark & flags::WRITES == 0 && roots(write.address).len() == 1) {
            let error = Diagnostic::new("this writes to an array that is marked AD_IN").trail([write.instruction]);
            return Err(error.help("mark it AD_INOUT; a reverse request writes to its shadows"));
        }
        let window = if direct.is_empty() {
            Some(Window { stride: 0, first: 0, last: -1 })
        } else {
            windows.of_all(&direct, array)
        };
        let window = window.filter(|_| !is_lost);
        if let Some(early) = direct.iter().find(|it| windows.certain(it, array).is_some_and(|part| part.first < 0)) {
            let error = Diagnostic::new("for the first index, this lies before the start of a marked array");
            return Err(error.trail([early.instruction]).help("mark the array from the first element that is used"));
        }
        let certain: Vec<Window> = direct.iter().filter_map(|access| windows.certain(access, array)).collect();
        let is_read = is_lost || direct.iter().any(|access| access.reads);
        let certain_end = certain.iter().map(|part| part.last + 1).max().filter(|_| window.is_some()).unwrap_or(0);
        let is_overwritten = window.map_or(mark & flags::READS == 0, |window| cover(window, certain));
        if window.is_some_and(Window::is_own) {
            unshared.extend(direct.iter().map(|access| access.instruction).filter(|at| at.is_atomic_real_add()));
        }
        let is_written = mark & flags::WRITES != 0 && (is_lost || write.is_some());
        let is_common = !is_lost && window.is_none_or(|window| window.stride == 0);
        let gathered = write
            .map(|sum| sum.instruction.ty())
            .filter(|&real| is_common && only_adds(&direct, real))
            .and_then(Type::real);
        uses.push(ArrayUse { is_copied_in: is_read || !is_overwritten, is_written, window, certain_end, gathered });
    }
    drop(windows);
    unshared.into_iter().for_each(sharing::make_plain);
    Ok(uses)
}
