//! Runs LLVM's function passes.
//!
//! They assume that arithmetic cannot trap, and would move a division out of the branch that protects it. So while they
//! run, an operand of such an instruction can be made to pass through a call that does not move.

use super::shim::*;
use super::{Builder, Function, Op, Value};

/// Which arithmetic must run only where the program runs it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caution {
    #[default]
    None,
    /// What has poles or a limited domain.
    Singular,
    /// Also what can overflow, as a masked fill value does.
    All,
}

/// The intrinsics on reals that raise no exception.
const HARMLESS: &str = "fabs copysign minnum maxnum minimum maximum minimumnum maximumnum floor ceil trunc round \
    roundeven rint nearbyint arithmetic canonicalize";

impl Caution {
    /// The operand that decides whether an instruction raises an exception, if that is to be avoided.
    pub fn risky_operand(self, instruction: Value) -> Option<usize> {
        let varying = |indices: &[usize]| indices.iter().copied().find(|&at| !instruction.operand(at).is_constant());
        let (least, operand) = match instruction.op() {
            Op::FDiv | Op::FRem if !instruction.operand(1).is_constant() => (Caution::Singular, Some(1)),
            Op::FpToSi | Op::FpToUi => (Caution::Singular, varying(&[0])),
            Op::FMul | Op::FDiv => (Caution::All, varying(&[0, 1])),
            Op::FpTrunc => (Caution::All, varying(&[0])),
            Op::Call if instruction.ty().is_real() => {
                let name = instruction.callee()?.name();
                let stem = name.strip_prefix("llvm.")?.split('.').next()?;
                let is_harmless = HARMLESS.split(' ').any(|harmless| harmless == stem);
                let is_varying = |argument: &Value| argument.ty().is_real() && !argument.is_constant();
                let operand = instruction.arguments().iter().position(is_varying).filter(|_| !is_harmless);
                (if stem.starts_with("fm") { Caution::All } else { Caution::Singular }, operand)
            }
            _ => return None,
        };
        operand.filter(|_| self >= least)
    }
}

pub struct Passes {
    raw: Opaque,
    pub caution: Caution,
}

impl Default for Passes {
    fn default() -> Passes {
        Passes::new(Caution::None)
    }
}

const PIN: &str = "adcc.here.";

impl Passes {
    pub fn new(caution: Caution) -> Passes {
        Passes { raw: unsafe { adcc_passes_new() }, caution }
    }

    /// Says whether anything needed it.
    fn pin(&self, function: Function) -> bool {
        let conditional = function.blocks().into_iter().skip(1).flat_map(|block| block.instructions());
        let risky = Vec::from_iter(conditional.filter_map(|at| Some((at, self.caution.risky_operand(at)?))));
        for &(instruction, index) in &risky {
            let (operand, ty) = (instruction.operand(index), instruction.operand(index).ty());
            let pin = Builder::before(instruction).call_named(&format!("{PIN}{ty:?}"), ty, &[operand]);
            instruction.set_operand(index, pin.make_pure());
        }
        !risky.is_empty()
    }

    pub fn run(&self, function: Function, pipeline: &str) {
        let speculates = pipeline.contains("simplifycfg") || pipeline.contains("licm");
        let is_pinned = speculates && self.caution != Caution::None && self.pin(function);
        let parsed = unsafe { adcc_passes_run(self.raw, function.0.0, pipeline.as_ptr().cast(), pipeline.len()) };
        assert!(parsed, "LLVM does not know the pipeline {pipeline}");
        let is_pin = |call: &Value| call.callee().is_some_and(|callee| callee.name().starts_with(PIN));
        let calls = if is_pinned { function.call_sites() } else { Vec::new() };
        calls.into_iter().filter(is_pin).for_each(|pin| pin.replace(pin.operand(0)));
    }
}

impl Drop for Passes {
    fn drop(&mut self) {
        unsafe { adcc_passes_free(self.raw) }
    }
}
