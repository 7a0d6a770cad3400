//! What the libraries' functions for strings, streams and files do with the bytes that they are given.

use super::effects::{Flow, Row, is_listed};
use crate::ir::{Op, Value, demangle};
use crate::runtime::Operation;

/// Where a call puts what it is given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    /// Into the first thing that it has a pointer to: its object, its result or its buffer.
    First,
    Any,
    File,
}

const CONSOLE: &str = "stdout stderr _ZSt4cout _ZSt4cerr _ZSt4clog";

/// A call of a library, by its demangled name.
pub struct TextCall {
    pub call: Value,
    name: String,
    flow: Option<Flow>,
}

pub fn is_console(stream: Value) -> bool {
    let variable = if stream.op() == Op::Load { stream.address() } else { stream };
    variable.is_global_variable() && is_listed(&variable.name(), CONSOLE)
}

impl TextCall {
    pub fn new(call: Value) -> TextCall {
        let name = call.callee().map(|callee| demangle(&callee.name())).unwrap_or_default();
        TextCall { call, name, flow: Row::of_call(call).and_then(|row| row.flow) }
    }

    fn mentions(&self, parts: &[&str]) -> bool {
        parts.iter().any(|part| self.name.contains(part))
    }

    pub fn is_rusts(&self) -> bool {
        self.call.callee().is_some_and(|callee| callee.name().starts_with("_R"))
    }

    pub fn route(&self, writes_memory: bool) -> Option<Route> {
        let fills_arguments = ["operator>>", "_M_extract", "getline", "::get(", "::copy", "swap", "scanf"];
        if self.flow == Some(Flow::ToFile) {
            let is_to_console = matches!(self.call.operand(0).as_int(), Some(1 | 2)) && self.name.ends_with("write");
            return (!is_to_console && !self.call.arguments().into_iter().any(is_console)).then_some(Route::File);
        }
        let is_any = self.mentions(&fills_arguments) || self.is_rusts();
        writes_memory.then_some(if is_any { Route::Any } else { Route::First })
    }

    pub fn reads_file(&self) -> bool {
        self.flow == Some(Flow::FromFile)
    }

    /// Whether its object is a stream on a file.
    pub fn is_on_file(&self) -> bool {
        self.mentions(&["fstream<", "basic_filebuf<"])
    }

    /// Whether later input may come from a part of a file that has been written.
    pub fn moves_in_file(&self) -> bool {
        let opens = ["::basic_ifstream(", "::basic_fstream(", "::open(", "::seekg("];
        self.flow == Some(Flow::Seeks) || self.mentions(&opens)
    }

    /// Whether it prints reals that it is given by address.
    pub fn prints_by_address(&self) -> bool {
        self.mentions(&["vsprintf", "vsnprintf", "vfprintf", "std::complex<"]) || self.is_rusts()
    }

    /// The arguments that may point at bytes of any kind, not only at text.
    pub fn raw_bytes(&self) -> Vec<Value> {
        let counted = ["char const*, long", "char const*, unsigned long", "char const*, char const*", "char*, char*"];
        let skipped = match self.name.as_str() {
            "fwrite" => 0,
            "write" => 1,
            _ if self.mentions(&counted) => 1,
            _ => return Vec::new(),
        };
        let pointers = self.call.arguments().into_iter().skip(skipped).filter(|argument| argument.ty().is_pointer());
        pointers.take(1).collect()
    }

    pub fn parses_real(&self) -> bool {
        let is_forgotten = |target: &Value| target.users().iter().any(|user| user.performs(Operation::Forget));
        let scans = || self.mentions(&["scanf"]) && self.call.arguments().iter().any(is_forgotten);
        let extracts = self.mentions(&["(float&)", "(double&)", "(long double&)"])
            || (self.mentions(&["operator>>"]) && self.mentions(&["std::complex<"]));
        let is_rusts =
            self.mentions(&["dec2flt", "f32 as core::str::traits::FromStr", "f64 as core::str::traits::FromStr"]);
        self.flow == Some(Flow::Parses) || extracts || is_rusts || scans()
    }

    pub fn reads_bytes(&self) -> bool {
        self.reads_file() && (self.name.ends_with("read") || self.name.ends_with("getc"))
            || self.mentions(&["::read(", "::readsome(", "::sgetn(", "::copy("])
    }
}
