//! All that depends on the processor and the system, apart from the formulas of its intrinsics in `prepare/x86.rs`.

use super::shim::adcc_has_features;
use super::{Function, Module, c_string};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Processor {
    X86_64,
    /// A GPU, or a CPU that the engine knows nothing special of.
    Other,
}

#[derive(Clone, Copy)]
pub struct Target {
    processor: Processor,
    /// Whether generated code may use what the processor and glibc offer beyond C99.
    pub is_native: bool,
}

impl Module {
    pub fn target(self) -> Target {
        let triple = self.triple();
        let processor = if triple.starts_with("x86_64") { Processor::X86_64 } else { Processor::Other };
        Target { processor, is_native: processor == Processor::X86_64 && triple.ends_with("linux-gnu") }
    }
}

impl Target {
    /// For code that goes on to become C source or a kernel.
    pub fn portable(self) -> Target {
        Target { is_native: false, ..self }
    }

    /// Whether `prepare/varargs.rs` knows its `va_list`.
    pub fn has_known_varargs(self) -> bool {
        self.processor == Processor::X86_64
    }

    /// Whether the function and the record can be read back from a trampoline's code.
    pub fn has_known_trampolines(self) -> bool {
        self.processor == Processor::X86_64
    }

    pub fn trampoline_bytes(self) -> u64 {
        32
    }

    /// Whether the costs of `restructure/batch` hold for it.
    pub fn gains_from_batches(self) -> bool {
        self.processor == Processor::X86_64
    }

    /// The bytes of a vector register, as the planner counts them.
    pub fn register_bytes(self) -> u64 {
        32
    }

    /// Whether one function is compiled for every feature of the processor that another is.
    pub fn can_inline(self, caller: Function, callee: Function) -> bool {
        let [present, needed] = [caller, callee].map(|it| it.text_attribute("target-features").unwrap_or_default());
        if present == needed {
            return true;
        }
        let is_unlisted = |feature: &&str| feature.starts_with('+') && present.split(',').all(|has| has != *feature);
        let unlisted = Vec::from_iter(needed.split(',').filter(is_unlisted)).join(",");
        unlisted.is_empty()
            || (self.processor == Processor::X86_64
                && unsafe { adcc_has_features(caller.0.0, c_string(&unlisted).as_ptr()) })
    }
}
