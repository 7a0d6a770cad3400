//! Whether batching pays: rough costs of an instruction with its derivative, for each iteration, alone and in a batch.

use super::LANES;
use super::survey::{Kind, Survey};
use crate::analysis::Activity;
use crate::ir::{LoopId, Op, Value};
use crate::rules::{Price, ScalarRule};

const ASSUMED_TRIPS: f64 = 12.0;
/// The lanes that one instruction of the processor serves.
const SPEED_UP: f64 = 4.0;
const WORTHWHILE_RATIO: f64 = 0.7;
/// An innermost loop that would save less is left to LLVM, which vectorises its reverse.
const LEAST_SAVING: f64 = 20.0;

fn costs(survey: &Survey, activity: &Activity, instruction: Value) -> [f64; 2] {
    let is_active = activity.of(instruction).wants_derivative();
    let is_dense = survey.contiguous.contains(&instruction) || survey.scratch_of(instruction).is_some();
    let price = ScalarRule::of(instruction).map(ScalarRule::price);
    let alone = match (instruction.op(), price) {
        (Op::Gep | Op::Phi | Op::Br | Op::SExt | Op::ZExt | Op::Trunc, _) => 0.0,
        (_, Some(Price::Call)) => 40.0,
        (_, Some(Price::Division)) => 12.0,
        (Op::Store, _) => 3.0,
        _ if is_active => 3.0,
        _ => 1.0,
    };
    let batched = match survey.kind(instruction) {
        // The lanes of its adjoint have to be summed.
        Kind::Uniform if is_active => (alone + 6.0) / LANES as f64,
        Kind::Uniform => alone / LANES as f64,
        Kind::Serial => alone + 1.0,
        Kind::Varying if is_dense => alone / SPEED_UP,
        Kind::Varying if instruction.op() == Op::Load || price == Some(Price::Call) => {
            alone + 1.0 + f64::from(is_active)
        }
        Kind::Varying if instruction.ty().is_real() || instruction.is_call() => alone / SPEED_UP,
        Kind::Varying => alone,
    };
    [alone, batched]
}

/// Whether an inner loop is a plain sum, whose reverse is vector code anyway.
fn is_vectorised_backwards(survey: &Survey, id: LoopId) -> bool {
    let [block] = survey.cfg[id].blocks[..] else { return false };
    let is_cheap = |at: Value| ScalarRule::of(at).is_none_or(|rule| rule.price() == Price::Addition);
    block.instructions().into_iter().all(is_cheap)
}

pub fn pays(survey: &Survey, activity: &Activity) -> bool {
    let (cfg, id) = (survey.cfg, survey.id);
    let [alone, batched] = survey.instructions.iter().fold([0.0; 2], |sums, &instruction| {
        let frequency = ASSUMED_TRIPS.powi((cfg.depth(instruction.block()) - cfg[id].depth) as i32);
        let mut costs = costs(survey, activity, instruction);
        if cfg.loop_of(instruction.block()).is_some_and(|inner| inner != id && is_vectorised_backwards(survey, inner)) {
            costs[0] /= 2.0;
        }
        [0, 1].map(|index| sums[index] + frequency * costs[index])
    });
    let is_active = |&at: &Value| survey.kind(at) == Kind::Varying && activity.of(at).wants_derivative();
    let is_streaming =
        |at: &Value| at.op() != Op::Load || survey.kind(*at) == Kind::Uniform || survey.contiguous.contains(at);
    let llvm_vectorises = cfg[id].blocks.len() == 1
        && survey.serial_part().next().is_none()
        && survey.instructions.iter().all(is_streaming);
    survey.instructions.iter().any(is_active)
        && !llvm_vectorises
        && batched < WORTHWHILE_RATIO * alone
        && alone - batched >= LEAST_SAVING
}
