//! The calls that a run can leave out when it repeats an earlier one.

use crate::ir::{Op, Value, demangle};

const C_OUTPUT: &str =
    "printf fprintf dprintf __printf_chk __fprintf_chk puts fputs putchar putc fputc fwrite fflush perror";
/// Prefixes of names, demangled.
const OTHER_OUTPUT: &str = "_FortranAioBeginExternalListOutput _FortranAioBeginExternalFormattedOutput \
    _FortranAioBeginUnformattedOutput _FortranAioOutput _FortranAioEndIoStatement _FortranAioSetAdvance \
    std::basic_ostream< std::ostream";

/// A call that only prints, and whose result at most goes to another such call.
pub fn is_output(call: Value) -> bool {
    let name = call.callee().map(|callee| demangle(&callee.name())).unwrap_or_default();
    let prints =
        C_OUTPUT.split(' ').any(|known| name == known) || OTHER_OUTPUT.split(' ').any(|known| name.starts_with(known));
    let goes_on =
        |user: Value| if user.op() == Op::Phi { user.users().into_iter().all(is_output) } else { is_output(user) };
    prints && call.users().into_iter().all(goes_on)
}
