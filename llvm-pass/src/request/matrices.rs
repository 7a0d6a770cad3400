//! Gradients, Jacobians and Hessians in one call, whatever their spelling.
//!
//! The call becomes one of a driver in `runtime/jacobians`. The driver is given *sweeps*: small functions that each
//! make an ordinary request, with the arguments that the caller left in a record. Second derivatives are the Jacobian
//! of a function that makes a reverse request.

use super::site::room_at;
use super::{Entries, Marked, Mode, Request, Width};
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, Function, Op, Real, Type, Value};
use crate::runtime;

/// `LANES` in the runtime.
const LANES: u64 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Matrix {
    Gradient,
    Jacobian,
    Hessian,
    HessianVector,
    SparseJacobian,
    SparseHessian,
    /// The checker, in both modes or in one. It finds one number.
    Check,
    CheckForward,
    CheckReverse,
}

impl Matrix {
    /// In the order of their numbers in `adcc/jacobians.h`, each with its name in the languages.
    pub const ALL: [(Matrix, &str); 9] = [
        (Matrix::Gradient, "gradient"),
        (Matrix::Jacobian, "jacobian"),
        (Matrix::Hessian, "hessian"),
        (Matrix::HessianVector, "hessian_vector"),
        (Matrix::SparseJacobian, "sparse_jacobian"),
        (Matrix::SparseHessian, "sparse_hessian"),
        (Matrix::Check, "check"),
        (Matrix::CheckForward, "check_forward"),
        (Matrix::CheckReverse, "check_reverse"),
    ];

    pub fn is_sparse(self) -> bool {
        matches!(self, Matrix::SparseJacobian | Matrix::SparseHessian)
    }

    pub fn is_jacobian(self) -> bool {
        matches!(self, Matrix::Jacobian | Matrix::SparseJacobian)
    }

    fn is_check(self) -> bool {
        matches!(self, Matrix::Check | Matrix::CheckForward | Matrix::CheckReverse)
    }

    fn driver(self, format: Real) -> String {
        let name = Matrix::ALL[self as usize].1;
        let unit = if self.is_sparse() { "sparse" } else { "dense" };
        format!(
            "{unit}_{}_{}",
            if format == Real::Single { "float" } else { "double" },
            name.trim_start_matches("sparse_")
        )
    }
}

/// The inputs or the outputs.
#[derive(Clone, Copy)]
pub struct Array {
    /// Among the operands.
    pub index: usize,
    pub format: Option<Real>,
    /// Of reals, as an `i64`.
    pub count: Value,
}

/// Memory of the user's that a driver writes or reads.
#[derive(Clone, Copy)]
pub struct Place {
    pub address: Value,
    pub format: Option<Real>,
    /// How many reals it holds, if the language says so.
    pub count: Option<Value>,
}

pub struct Problem {
    pub matrix: Matrix,
    /// The function in the user's words.
    pub name: String,
    pub target: Function,
    pub operands: Vec<Value>,
    pub inputs: Vec<Array>,
    pub outputs: Vec<Array>,
    pub results: Place,
    pub direction: Option<Place>,
    /// Matrices are stored by columns, and indices count from 1.
    pub is_fortran: bool,
    pub position: String,
}

/// Builds the sweeps of a problem that has been checked.
struct Sweeps<'a, 'e> {
    problem: &'a Problem,
    entries: &'a mut Entries<'e>,
    format: Real,
    record: Type,
}

impl Sweeps<'_, '_> {
    fn request(&self, mode: Mode, width: Width, indices: impl IntoIterator<Item = usize>) -> Request {
        let marked = indices.into_iter().map(|index| Marked { index, pointee: Some(self.format) }).collect();
        Request { mode, width, marked, position: self.problem.position.clone() }
    }

    /// Adds the gradient to `gradient`, and stores the value.
    fn build_gradient(&mut self, builder: &Builder, arguments: &[Value], gradient: Value, value: Value) {
        let (problem, real) = (self.problem, builder.module.real(self.format));
        let output = problem.outputs.first().map(|output| output.index);
        let seed = output.map(|_| builder.slot(real));
        seed.inspect(|&seed| _ = builder.store(real.number(1.0), seed));
        let operands: Vec<Value> = arguments.iter().copied().chain([gradient]).chain(seed).collect();
        let request = self.request(Mode::Reverse, Width::Scalar, [problem.inputs[0].index].into_iter().chain(output));
        let result = request.make(builder, self.entries, problem.target, &operands);
        let result = output.map_or(result, |index| builder.load(real, arguments[index]));
        builder.store(builder.resize_real(result, real), value);
    }

    /// A function of the operands and an array, which gets the gradient and then the value.
    fn gradient_function(&mut self) -> Function {
        let module = self.entries.module;
        let types: Vec<Type> = self.record.members().chain([module.pointer()]).collect();
        let function = self.problem.target.sibling("gradient", module.void().function(&types));
        let (builder, parameters) = (Builder::at_end(function.add_block()), function.parameters());
        let [arguments @ .., count, gradient] = &parameters[..] else { unreachable!("the record ends in the count") };
        self.build_gradient(
            &builder,
            arguments,
            *gradient,
            builder.element(module.real(self.format), *gradient, *count),
        );
        builder.ret(None);
        function
    }

    /// `build` is given the members of the record, and the other parameters of the runtime's type `sweep`.
    fn sweep(&mut self, build: impl FnOnce(&mut Self, &Builder, Vec<Value>, &[Value])) -> Value {
        let module = self.entries.module;
        let (pointer, word) = (module.pointer(), module.int(64));
        let ty = module.void().function(&[pointer, pointer, pointer, pointer, word, pointer]);
        let function = self.problem.target.sibling("driven", ty);
        let (builder, parameters) = (Builder::at_end(function.add_block()), function.parameters());
        let member = |(ty, index)| {
            builder.load(ty, builder.offset(parameters[0], module.i64(module.offset_of(self.record, index) as i64)))
        };
        let members = self.record.members().zip(0..).map(member).collect();
        build(self, &builder, members, &parameters[1..]);
        builder.ret(None);
        *function
    }

    /// A sweep of the target, or of the function for its gradient.
    fn sweep_of(&mut self, gradient: Option<Function>, mode: Mode, width: Width) -> Value {
        self.sweep(|this, builder, mut operands, given| {
            let &[y, dx, dy, stride, extra] = given else { unreachable!("a sweep has these parameters") };
            let (problem, last) = (this.problem, operands.len());
            let output = problem.outputs.first().map(|output| output.index);
            let bytes = builder.binary(Op::Mul, stride, builder.module.i64(this.format.size() as i64));
            let lanes = |first| width.gather(builder, width.strided(builder, first, bytes));
            match gradient {
                Some(_) => operands.push(y),
                None => operands.truncate(last - 1),
            }
            let mut marked = vec![problem.inputs[0].index];
            marked.extend(gradient.map(|_| last).or(output));
            operands.extend([lanes(dx), lanes(dy)]);
            // An unmarked output would send every unmarked load through the map.
            if let Some(index) = output.filter(|_| gradient.is_some()) {
                let real = builder.module.real(this.format);
                let slots = builder.slot(real.array(width.lanes()));
                let slots = width.strided(builder, slots, builder.module.i64(this.format.size() as i64));
                slots.iter().for_each(|&slot| _ = builder.store(real.zero(), slot));
                marked.push(index);
                operands.push(width.gather(builder, slots));
            }
            operands.extend((width != Width::Scalar).then_some(extra));
            this.request(mode, width, marked).make(
                builder,
                this.entries,
                gradient.unwrap_or(problem.target),
                &operands,
            );
        })
    }

    /// The forward, reverse and dependence sweeps that the driver may run.
    fn all(&mut self) -> [Option<Value>; 3] {
        let (problem, lanes) = (self.problem, Width::Lanes(LANES));
        if problem.matrix == Matrix::Gradient {
            let sweep = self.sweep(|this, builder, members, given| {
                this.build_gradient(builder, &members[..members.len() - 1], given[1], given[2])
            });
            return [None, Some(sweep), None];
        }
        let gradient = (!problem.matrix.is_jacobian()).then(|| self.gradient_function());
        let sweeps = |array: &Array| array.count.as_int().map(|count| (count as u64).div_ceil(LANES));
        // Where the counts show which mode the runtime's `cost_of` will choose, the other need not be compiled.
        let by_columns = match (problem.matrix, sweeps(&problem.inputs[0]), problem.outputs.first().and_then(sweeps)) {
            _ if gradient.is_some() => Some(true),
            (Matrix::Jacobian, Some(0..=2), _) => Some(true),
            (Matrix::Jacobian, Some(forward), Some(reverse)) => Some(forward <= 2 * reverse),
            _ => None,
        };
        let width = if problem.matrix == Matrix::HessianVector { Width::Scalar } else { lanes };
        [
            (by_columns != Some(false)).then(|| self.sweep_of(gradient, Mode::Forward, width)),
            (by_columns != Some(true)).then(|| self.sweep_of(None, Mode::Reverse, lanes)),
            problem.matrix.is_sparse().then(|| self.sweep_of(gradient, Mode::Forward, Width::Dependence)),
        ]
    }
}

impl Problem {
    /// The format of all its reals.
    fn check(&self) -> Result<Real, Diagnostic> {
        let [input, output] = if self.is_fortran { ["ad_in", "ad_out"] } else { ["AD_IN", "AD_OUT"] };
        let (name, returns_real) = (&self.name, self.target.result_type().is_real());
        let refuse = |message: String, help: &str| Err(Diagnostic::new(message).help(help));
        let ([x], [] | [_]) = (&self.inputs[..], &self.outputs[..]) else {
            return refuse(
                format!("this request takes one argument marked with {input}, and at most one with {output}"),
                "differentiate a function that takes all inputs in one array, and all outputs in another",
            );
        };
        let Some(format @ (Real::Single | Real::Double)) = x.format else {
            return Err(Diagnostic::new("the inputs must be reals of single or double precision"));
        };
        let takes_many = self.matrix.is_jacobian() || self.matrix.is_check();
        let places = (!self.matrix.is_sparse() && !self.matrix.is_check())
            .then_some(self.results)
            .into_iter()
            .chain(self.direction);
        match self.outputs.first() {
            Some(y) if y.format != x.format => Err(Diagnostic::new("the outputs must be reals of the inputs' type")),
            _ if places.map(|place| place.format).any(|other| other != x.format) => {
                Err(Diagnostic::new("the arrays before the function must hold reals of the inputs' type"))
            }
            Some(y) if !takes_many && (y.index == x.index || y.count.as_int().is_some_and(|m| m != 1)) => {
                refuse("a gradient or a Hessian takes one output, not several".to_owned(), "ask for the Jacobian")
            }
            Some(_) if returns_real => refuse(
                format!("{name} returns a real number, and also has outputs marked with {output}"),
                "differentiate a function that has one or the other",
            ),
            None if self.matrix.is_jacobian() => refuse(
                format!("a Jacobian needs outputs that are marked with {output}"),
                "for the result of a function, ask for the gradient",
            ),
            None if !returns_real || self.target.result_type().is_vector() => {
                refuse(format!("{name} returns no real number"), &format!("mark its one output with {output}"))
            }
            _ => Ok(format),
        }
    }

    /// Builds the call of the driver, which returns the function's value as a `double`.
    pub(super) fn solve(&self, builder: &Builder, entries: &mut Entries) -> Result<Value, Diagnostic> {
        let (module, format) = (builder.module, self.check()?);
        if self.matrix.is_check() {
            return super::check::build(self, format, builder, entries);
        }
        let (x, y, null) = (self.inputs[0], self.outputs.first(), module.pointer().zero());
        let record = store_record(builder, &[&self.operands[..], &[x.count]].concat());
        let sweeps = Sweeps { problem: self, entries, format, record: record.allocated_type() }.all();
        let room = |place: Option<Place>| {
            let in_variable =
                |place: Place| Some(room_at(module, place.address) / format.size()).filter(|&room| room > 0);
            place.and_then(|place| place.count.or(in_variable(place).map(|room| module.i64(room as i64))))
        };
        let mut fields = vec![module.text(&self.position), record];
        fields.extend(sweeps.map(|sweep| sweep.unwrap_or(null)));
        fields.extend([self.operands[x.index], y.map_or(null, |y| self.operands[y.index])]);
        fields.extend([x.count, y.map_or(module.i64(0), |y| y.count)]);
        fields.extend([self.results.address, self.direction.map_or(null, |place| place.address)]);
        fields.extend([Some(self.results), self.direction].map(|place| room(place).unwrap_or(module.i64(-1))));
        fields.push(module.i64(self.is_fortran.into()));
        Ok(runtime::call(builder, &self.matrix.driver(format), &[store_record(builder, &fields)]))
    }
}

pub(super) fn store_record(builder: &Builder, fields: &[Value]) -> Value {
    let module = builder.module;
    let ty = module.structure(&fields.iter().map(|field| field.ty()).collect::<Vec<_>>());
    let record = builder.slot(ty);
    for (&field, index) in fields.iter().zip(0..) {
        builder.store(field, builder.offset(record, module.i64(module.offset_of(ty, index) as i64)));
    }
    record
}
