//! Reads the markers of `adcc/jacobians.h`: requests with lanes, and requests for whole matrices.

use super::header::{POINTER, Pair, is_marker, target_for};
use super::marked_array::MarkedArray;
use super::matrices::{Array, Matrix, Place, Problem};
use super::origins::origin;
use super::{Entries, derivative_function, position_of};
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, Function, IntTest, Op, Value};
use crate::request::{Marked, Mode, Request, Width, flags, room_at};
use crate::runtime;

pub(super) const REQUEST: &str = "__ad_wide";
pub(super) const MARK: &str = "__ad_lanes";

/// The codes for what a place for results holds, after those of the reals.
const NOWHERE: i64 = 4;
const SPARSE: i64 = 5;

/// `__ad_wide(f, kind, lanes, value, code, results, room, code, direction, room)(arguments...)`
struct Call {
    marker: Value,
    call: Value,
    callee: Option<Function>,
    name: String,
}

/// Refuses an array that is seen to end before its last lane.
fn check_room(builder: &Builder, array: Value, bytes: Value, width: Width) -> Result<(), String> {
    let (room, lanes) = (room_at(builder.module, array), width.lanes());
    match bytes.as_int().and_then(|bytes| room.checked_div(bytes as u64)) {
        Some(held) if room > 0 && held < lanes => Err(format!("has room for {held} of the {lanes} lanes")),
        _ => Ok(()),
    }
}

/// What `AD_WRT` would be in each lane of `__ad_lanes(code, code, x, first, stride, is_stored, count)`.
fn pairs_of(builder: &Builder, marker: Value, mode: Mode, width: Width) -> Result<Vec<Pair>, String> {
    let (module, [value, first, stride]) = (builder.module, [2, 3, 4].map(|index| marker.operand(index)));
    let [value_code, code, is_stored] = [0, 1, 5].map(|index| marker.operand(index).as_int().unwrap_or(0));
    let real = module.coded_real(code).map(|format| module.real(format));
    if value_code > 0 && code < POINTER && (value_code >= POINTER || real.is_none()) {
        return Err(
            "needs an array of shadows, one for each lane, such as `double dx[k][n]` or `double *dx[k]`".to_owned()
        );
    }
    check_room(builder, first, stride, width).map_err(|fault| format!("has shadows in an array that {fault}"))?;
    // An unknown count is -1, and so passes.
    let is_short = builder.compare(IntTest::Below, marker.operand(6), module.i64(width.lanes() as i64));
    let fault = "has fewer shadows than the request has lanes";
    if is_short == module.bool(true) {
        return Err(fault.to_owned());
    } else if !is_short.is_zero() {
        let message = module.text(&format!("{}: error: an argument {fault}\n", position_of(marker)));
        runtime::call(
            builder,
            "argument_require",
            &[builder.resize_int(builder.not(is_short), module.int(32), false), message],
        );
    }
    let pair = |address: Value| {
        let (shadow, shadow_code) = match real {
            Some(_) if mode == Mode::Reverse => (address, code + POINTER),
            Some(real) => (builder.load(real, address), code),
            None if is_stored != 0 => (builder.load(module.pointer(), address), code),
            None => (address, code),
        };
        let pair = Pair { marker, value, shadow, value_code, shadow_code };
        pair.check(mode).map(|()| pair).map_err(str::to_owned)
    };
    width.strided(builder, first, stride).into_iter().map(pair).collect()
}

impl Call {
    fn place(&self, code_at: usize) -> (i64, Place) {
        let code = self.marker.operand(code_at).as_int().unwrap_or(0);
        let format = self.marker.function().module().coded_real(code);
        let count = Some(self.marker.operand(code_at + 2)).filter(|count| count.as_int() != Some(-1));
        (code, Place { address: self.marker.operand(code_at + 1), format, count })
    }

    fn target(&self, operands: &mut Vec<Value>) -> Function {
        operands.extend(self.callee.is_none().then(|| self.marker.operand(0)));
        target_for(self.call, self.callee, &operands.iter().map(|operand| operand.ty()).collect::<Vec<_>>())
    }

    fn store_slopes(&self, builder: &Builder, slopes: Value, width: Width) -> Result<(), String> {
        let (code, place) = self.place(4);
        if code == NOWHERE && origin(place.address).is_zero() {
            return Ok(());
        }
        let real = place.format.map(|format| builder.module.real(format)).filter(|&real| real == self.call.ty());
        let real = real.ok_or_else(|| format!("must hold the reals that {} returns, or be null", self.name))?;
        let bytes = builder.module.i64(builder.module.stride_of(real) as i64);
        check_room(builder, place.address, bytes, width)?;
        for (address, lane) in width.strided(builder, place.address, bytes).into_iter().zip(0..) {
            builder.store(builder.extract(slopes, lane), address);
        }
        Ok(())
    }

    fn declare_lanes(&self, builder: &Builder, mode: Mode, entries: &mut Entries) -> Result<Value, Diagnostic> {
        let width = Width::counted(origin(self.marker.operand(2)).as_int(), "the count of lanes")?;
        let (mut operands, mut shadows, mut marked, mut marks) = (self.call.arguments(), vec![], vec![], vec![]);
        for (index, operand) in operands.iter_mut().enumerate() {
            let fail = |fault: String| Diagnostic::new(format!("argument {index} of {} {fault}", self.name));
            let mark = if matches!(operand.op(), Op::FpExt | Op::FpTrunc) { operand.operand(0) } else { *operand };
            if Pair::behind(mark).is_some() {
                return Err(fail("is marked with AD_WRT, which has one shadow".to_owned()).help("use AD_LANES"));
            }
            if !mark.callee().is_some_and(|callee| is_marker(callee, MARK)) {
                continue;
            }
            let pairs = pairs_of(builder, mark, mode, width).map_err(fail)?;
            let (values, lanes): (Vec<Value>, _) = pairs.iter().map(|pair| pair.operands(builder, mode)).unzip();
            *operand = values[0];
            shadows.push(width.gather(builder, lanes));
            marked.push(Marked { index, pointee: pairs[0].pointee() });
            marks.push(mark);
        }
        let target = self.target(&mut operands);
        operands.extend(shadows);
        let result =
            Request { mode, width, marked, position: position_of(self.call) }.make(builder, entries, target, &operands);
        marks.into_iter().for_each(|mark| mark.replace(mark.ty().poison()));
        if mode == Mode::Forward {
            self.store_slopes(builder, result, width)
                .map_err(|fault| Diagnostic::new(format!("the array for the slopes {fault}")))?;
        }
        Ok(result)
    }

    fn declare_matrix(&self, builder: &Builder, matrix: Matrix, entries: &mut Entries) -> Result<Value, Diagnostic> {
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for (index, argument) in self.call.arguments().into_iter().enumerate() {
            let Some(array) = MarkedArray::behind(argument) else { continue };
            let marked = Array { index, format: array.format, count: array.reals(builder) };
            inputs.extend((array.flags & (flags::READS | flags::CONSTANT) == flags::READS).then_some(marked));
            outputs.extend((array.flags & flags::WRITES != 0).then_some(marked));
            array.retire();
        }
        let (code, results) = self.place(4);
        if matrix.is_sparse() && code != SPARSE {
            return Err(Diagnostic::new("a sparse matrix must be given as the address of a `struct ad_sparse`"));
        }
        let mut operands = self.call.arguments();
        let problem = Problem {
            matrix,
            name: self.name.clone(),
            target: self.target(&mut operands),
            operands,
            inputs,
            outputs,
            sources: Vec::new(),
            results,
            direction: (matrix == Matrix::HessianVector).then(|| self.place(7).1),
            is_fortran: false,
            position: position_of(self.call),
        };
        let value = problem.solve(builder, entries)?;
        if !matrix.is_jacobian() {
            builder.store(value, self.marker.operand(3));
        }
        Ok(value)
    }
}

pub(super) fn declare(marker: Value, entries: &mut Entries) -> Result<(), Diagnostic> {
    let callee = derivative_function::known_function(marker.operand(0));
    let name = callee.map_or("the function".to_owned(), |callee| format!("`{}`", callee.source_name()));
    let call = marker.users().into_iter().find(|user| user.is_call() && user.called_value() == marker);
    let call = call.ok_or_else(|| Diagnostic::new("cannot follow this request to its arguments"))?;
    if call.ty().is_aggregate() || call.ty().is_vector() {
        let error = Diagnostic::new(format!("{name} returns several numbers, and a request returns one"));
        return Err(error.help("write the results through a marked pointer"));
    }
    let (builder, this, kind) =
        (Builder::before(call), Call { marker, call, callee, name }, marker.operand(1).as_int());
    let made = match kind.unwrap_or(0) {
        0 => this.declare_lanes(&builder, Mode::Forward, entries),
        1 => this.declare_lanes(&builder, Mode::Reverse, entries),
        kind => this.declare_matrix(&builder, Matrix::ALL[kind as usize - 2].0, entries),
    }?;
    // The exceptions of the function go where they went.
    let pad = (call.op() == Op::Invoke).then(|| call.successors()[1]);
    let made = pad.map_or(made, |pad| made.into_invoke(pad));
    for phi in pad.into_iter().flat_map(|pad| pad.phis()) {
        phi.add_incoming(phi.incoming_from(call.block()), made.block());
    }
    call.replace(if made.ty() == call.ty() || call.ty().is_void() { made } else { call.ty().zero() });
    marker.replace(marker.operand(0));
    Ok(())
}
