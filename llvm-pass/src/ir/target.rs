//! All that depends on the processor and the system, apart from the formulas of its intrinsics in `prepare/x86.rs`
//! and `prepare/neon.rs`, and from `runtime/processor.h`.

use super::shim::adcc_has_features;
use super::{Function, Module, Real, c_string};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Processor {
    X86_64,
    AArch64,
    /// A GPU, or a CPU that the engine knows nothing special of.
    Other,
}

#[derive(Clone, Copy)]
pub struct Target {
    processor: Processor,
    /// Whether generated code may use what the processor and glibc offer beyond C99.
    pub is_native: bool,
}

/// A `va_list` with no register left, so that each argument comes from memory.
#[derive(Clone, Copy)]
pub struct SpentList {
    pub bytes: i64,
    /// The offsets of its pointers.
    pub pointers: &'static [i64],
    /// The offset and the value of each of its counts.
    pub counts: [(i64, i64); 2],
}

impl Module {
    pub fn target(self) -> Target {
        let triple = self.triple();
        let processor = match triple.split('-').next() {
            Some("x86_64") => Processor::X86_64,
            Some("aarch64") => Processor::AArch64,
            _ => Processor::Other,
        };
        Target { processor, is_native: processor != Processor::Other && triple.ends_with("linux-gnu") }
    }

    pub fn long_double(self) -> Real {
        if self.target().processor == Processor::AArch64 { Real::Quad } else { Real::Extended }
    }

    /// The format that the headers mean by 1, 2 or 3.
    pub fn coded_real(self, code: i64) -> Option<Real> {
        [Real::Single, Real::Double, self.long_double()].get(usize::try_from(code - 1).ok()?).copied()
    }
}

impl Target {
    /// For code that goes on to become C source or a kernel.
    pub fn portable(self) -> Target {
        Target { is_native: false, ..self }
    }

    pub fn spent_list(self) -> Option<SpentList> {
        match self.processor {
            Processor::X86_64 => Some(SpentList { bytes: 24, pointers: &[8, 16], counts: [(0, 48), (4, 176)] }),
            Processor::AArch64 => Some(SpentList { bytes: 32, pointers: &[0, 8, 16], counts: [(24, 0), (28, 0)] }),
            Processor::Other => None,
        }
    }

    /// Whether the function and the record can be read back from a trampoline's code.
    pub fn has_known_trampolines(self) -> bool {
        self.processor == Processor::X86_64
    }

    /// Of the addresses that Linux gives a program.
    pub fn address_bits(self) -> u32 {
        if self.processor == Processor::AArch64 { 48 } else { 47 }
    }

    pub fn trampoline_bytes(self) -> u64 {
        if self.processor == Processor::AArch64 { 36 } else { 32 }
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
            || (self.processor != Processor::Other
                && unsafe { adcc_has_features(caller.0.0, c_string(&unlisted).as_ptr()) })
    }
}
