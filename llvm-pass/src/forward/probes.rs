//! For `--ad-inspect`: has the runtime see each derivative at each operation.
//!
//! A probe is a call that takes a derivative and gives one back. It is its own transpose, so in forward mode it sees the
//! tangent at its place, and in reverse mode the adjoint.

use super::twins::Channel;
use super::{Linear, Lineariser};
use crate::analysis::ObjectId;
use crate::diagnostic::{Diagnostic, GAP};
use crate::ir::{Builder, Op, Real, Value};
use crate::options::Inspection;
use crate::rules::ScalarRule;
use crate::runtime::{self, tallies};

const SHOWN_OPERANDS: usize = 3;
/// These choose an operand or change its sign or exponent, and so do not round.
const EXACT: [&str; 9] = ["fneg", "fabs", "copysign", "fmin", "fmax", "fmod", "ldexp", "like", "same"];

/// For each lane of an operation, what `__adcc_blame_derivative` takes after the cause.
pub(super) type Suspect = Vec<Vec<Value>>;

fn lanes(builder: &Builder, value: Value) -> Vec<Value> {
    let lane = |lane| if value.ty().is_vector() { builder.extract(value, lane) } else { value };
    (0..value.ty().count()).map(lane).collect()
}

/// Every real fits this one, apart from x86's `__float128`.
fn widened(builder: &Builder, number: Value) -> Value {
    let ty = builder.module.real(builder.module.long_double());
    if number.ty().is_real() { builder.resize_real(number, ty) } else { builder.cast(Op::SiToFp, number, ty) }
}

/// A format for `printf`.
fn spelling(operation: Value, arity: usize) -> String {
    let name = ScalarRule::of(operation).map(|rule| rule.name.to_owned());
    let name = name.or_else(|| Some(operation.callee()?.source_name().replace('%', "%%")));
    match name.as_deref() {
        Some("fadd") => "%Lg + %Lg".to_owned(),
        Some("fsub") => "%Lg - %Lg".to_owned(),
        Some("fmul" | "product") => "%Lg * %Lg".to_owned(),
        Some("fdiv") => "%Lg / %Lg".to_owned(),
        Some("fma") => "%Lg * %Lg + %Lg".to_owned(),
        Some("fneg") => "-(%Lg)".to_owned(),
        Some("like" | "same") | None => "the conversion of %Lg".to_owned(),
        Some(name) => format!("{name}({})", vec!["%Lg"; arity].join(", ")),
    }
}

impl Lineariser<'_, '_> {
    fn inspects(&self, inspection: Inspection, value: Value) -> bool {
        let fits = value.ty().real().is_some_and(|format| format <= self.module.long_double());
        self.shared.inspection == Some(inspection) && fits
    }

    /// `details` has the further arguments for each lane.
    fn probe(&mut self, builder: &Builder, name: &str, derivative: Value, details: &[Vec<Value>]) -> Value {
        if derivative.is_constant() {
            return derivative;
        }
        let mut probed = Vec::new();
        for (lane, details) in lanes(builder, derivative).into_iter().zip(details) {
            let call = runtime::call(builder, name, &[&[widened(builder, lane)], &details[..]].concat());
            probed.push(builder.resize_real(self.mark(call, Linear::Probe), lane.ty()));
        }
        if derivative.ty().is_vector() { builder.assemble(derivative.ty(), probed) } else { probed[0] }
    }

    /// Has the runtime look at the values of an operation. Empty unless NaNs are traced.
    pub(super) fn suspect(&self, builder: &Builder, operation: Value) -> Suspect {
        if !self.inspects(Inspection::Nan, operation) {
            return Vec::new();
        }
        let given = if operation.is_call() { operation.arguments() } else { operation.operands().collect() };
        let is_number = |it: &Value| it.ty().is_real() || it.ty().lane().is_int();
        let operands = Vec::from_iter(given.into_iter().filter(is_number).take(SHOWN_OPERANDS));
        let [before, after] = Diagnostic::new(GAP).trail(self.shared.program.trail(operation)).around_gap(self.module);
        let texts = [before, self.module.text(&spelling(operation, operands.len())), after];
        let place = self.module.add_record("adcc.place", &texts);

        let values = Vec::from_iter([operation].into_iter().chain(operands).map(|value| lanes(builder, value)));
        let of_lane = |lane: usize| {
            let mut details = vec![place];
            details.extend(values.iter().map(|lanes| widened(builder, lanes[lane % lanes.len()])));
            details.resize(2 + SHOWN_OPERANDS, details[1].ty().zero());
            [vec![runtime::call(builder, "blame_value", &details)], details].concat()
        };
        (0..values[0].len()).map(of_lane).collect()
    }

    fn blame(&mut self, builder: &Builder, suspect: &Suspect, derivative: Value, is_arriving: bool) -> Value {
        if suspect.is_empty() {
            return derivative;
        }
        let cause = self.module.i32(is_arriving.into());
        let details = Vec::from_iter(suspect.iter().map(|details| [&[cause], &details[..]].concat()));
        self.probe(builder, "blame_derivative", derivative, &details)
    }

    pub(super) fn probe_operand(&mut self, builder: &Builder, suspect: &Suspect, tangent: Value) -> Value {
        self.blame(builder, suspect, tangent, !self.is_reverse())
    }

    pub(super) fn probe_result(
        &mut self,
        builder: &Builder,
        operation: Value,
        suspect: &Suspect,
        tangent: Value,
    ) -> Value {
        let name = ScalarRule::of(operation).map(|rule| rule.name);
        let is_exact = operation.op() == Op::FpExt || name.is_some_and(|name| EXACT.contains(&name));
        if is_exact || !self.inspects(Inspection::Rounding, operation) {
            return self.blame(builder, suspect, tangent, self.is_reverse());
        }
        let frames = self.shared.program.trail(operation).flat_map(Value::frames);
        let tally =
            tallies::tally(self.module, "rounding", frames.chain([tallies::request_frame(self.shared.position)]));
        let (double, bits) = (self.module.real(Real::Double), operation.ty().real().map_or(0, Real::fraction_bits));
        let half_unit = double.number(0.5f64.powi(bits as i32 + 1));
        // Unless the processor fuses the two, the product is rounded too.
        let product =
            (name == Some("fma")).then(|| builder.binary(Op::FMul, operation.operand(0), operation.operand(1)));
        product.into_iter().chain([operation]).fold(tangent, |tangent, rounded| {
            let details = lanes(builder, rounded)
                .into_iter()
                .map(|lane| vec![tally, builder.resize_real(lane, double), half_unit]);
            self.probe(builder, "tally_rounding", tangent, &Vec::from_iter(details))
        })
    }

    /// For a derivative on its way into the shadow of an access. `doubts` sees to the arrays that are arguments.
    pub(super) fn probe_arrival(&mut self, builder: &Builder, access: Value, derivative: Value) -> Value {
        let (facts, address) = (self.activity.facts, access.address());
        let is_result = (access.op() == Op::Load) == self.is_reverse() && !facts.site.is_driven;
        if !is_result
            || !self.inspects(Inspection::Nan, derivative)
            || facts.referents(address).any(|(object, _)| object != ObjectId::MARKED)
        {
            return derivative;
        }
        let Some(shadow) = self.twin(address, Channel::Link) else { return derivative };
        let width = self.module.stride_of(derivative.ty().lane()) as i64;
        let details = |lane| vec![self.context, address, shadow, self.module.i64(lane * width), self.module.i64(width)];
        let details = Vec::from_iter((0..derivative.ty().count() as i64).map(details));
        self.probe(builder, "blame_arrival", derivative, &details)
    }
}
