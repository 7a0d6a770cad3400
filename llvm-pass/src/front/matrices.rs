//! Gradients, Jacobians and Hessians in one call, and checks of them, whatever their spelling.
//!
//! The call becomes one of a driver in `runtime/jacobians`. The driver is given *sweeps*: small functions that each
//! make an ordinary request, with the arguments that the caller left in a record. Second derivatives are the Jacobian
//! of a function that makes a reverse request. Each sweep is of a copy of the target that reports to the driver.

use super::Entries;
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, Function, Note, Op, Real, Type, Value};
use crate::request::{Marked, Mode, Request, Role, Width, room_at};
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
        let (name, real) = (Matrix::ALL[self as usize].1, if format == Real::Single { "float" } else { "double" });
        match name.strip_prefix("sparse_") {
            Some(name) => format!("sparse_{real}_{name}"),
            None if self.is_check() => format!("checker_{real}_check"),
            None => format!("dense_{real}_{name}"),
        }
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

#[derive(Clone)]
pub struct Problem {
    pub matrix: Matrix,
    /// The function in the user's words.
    pub name: String,
    pub target: Function,
    pub operands: Vec<Value>,
    pub inputs: Vec<Array>,
    pub outputs: Vec<Array>,
    /// The operands that tell where those arrays were copied from. They are marked, and have no shadows.
    pub sources: Vec<usize>,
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

    fn marked(&self) -> Vec<usize> {
        let arrays = self.problem.inputs.iter().chain(&self.problem.outputs).map(|array| array.index);
        arrays.chain(self.problem.sources.iter().copied()).collect()
    }

    /// One for each marked operand, from those of the inputs and the outputs.
    fn shadows(&self, given: [Value; 2]) -> Vec<Value> {
        let absent = vec![self.entries.module.pointer().zero(); self.problem.sources.len()];
        [&given[..1 + self.problem.outputs.len()], &absent].concat()
    }

    /// Turns the seeds in `shadows` into adjoints, and stores the value.
    fn build_gradient(
        &mut self,
        builder: &Builder,
        role: Role,
        arguments: &[Value],
        shadows: [Value; 2],
        value: Value,
    ) {
        let (problem, real) = (self.problem, builder.module.real(self.format));
        let operands = [arguments, &self.shadows(shadows)].concat();
        let request = self.request(Mode::Reverse, Width::Scalar, self.marked());
        let result = request.make(builder, self.entries, role.given_to(problem.target), &operands);
        let result = problem.outputs.first().map_or(result, |output| builder.load(real, arguments[output.index]));
        builder.store(builder.resize_real(result, real), value);
    }

    /// A function of the operands, the watch, and the `value`, `at_x` and `at_y` of the runtime's type `sweep`.
    fn gradient_function(&mut self, role: Role) -> Function {
        let module = self.entries.module;
        let added = [module.pointer(), module.pointer(), module.int(64), module.int(64)];
        let types: Vec<Type> = self.record.members().chain(added).collect();
        let function = self.problem.target.sibling("gradient", module.void().function(&types));
        let (builder, parameters) = (Builder::at_end(function.add_block()), function.parameters());
        let &[ref arguments @ .., value, at_x, at_y] = &parameters[..] else { unreachable!("they were added") };
        let shadows = [at_x, at_y].map(|at| builder.element(module.real(self.format), value, at));
        self.build_gradient(&builder, role, arguments, shadows, value);
        builder.ret(None);
        function
    }

    /// `build` is given the members of the record and the watch, and the other parameters of the runtime's type `sweep`.
    fn sweep(&mut self, build: impl FnOnce(&mut Self, &Builder, Vec<Value>, [Value; 8])) -> Value {
        let module = self.entries.module;
        let (pointer, word) = (module.pointer(), module.int(64));
        let types = [pointer, pointer, pointer, pointer, word, pointer, pointer, pointer, word, word];
        let function = self.problem.target.sibling("driven", module.void().function(&types));
        let (builder, parameters) = (Builder::at_end(function.add_block()), function.parameters());
        let member = |(ty, index)| {
            builder.load(ty, builder.offset(parameters[0], module.i64(module.offset_of(self.record, index) as i64)))
        };
        let arguments = self.record.members().zip(0..).map(member).chain([parameters[1]]).collect();
        build(self, &builder, arguments, std::array::from_fn(|index| parameters[2 + index]));
        builder.ret(None);
        *function
    }

    /// A sweep of the target, or of the function for its gradient.
    fn sweep_of(&mut self, gradient: Option<Function>, role: Role, mode: Mode, width: Width) -> Value {
        self.sweep(|this, builder, mut operands, [dx, dy, stride, extra, value, dvalue, at_x, at_y]| {
            let bytes = builder.binary(Op::Mul, stride, builder.module.i64(this.format.size() as i64));
            let (mut marked, mut shadows) = (this.marked(), this.shadows([dx, dy]));
            if gradient.is_some() {
                marked.push(operands.len());
                shadows.push(dvalue);
                operands.extend([value, at_x, at_y]);
            }
            operands
                .extend(shadows.into_iter().map(|first| width.gather(builder, width.strided(builder, first, bytes))));
            operands.extend((width != Width::Scalar).then_some(extra));
            let target = gradient.unwrap_or_else(|| role.given_to(this.problem.target));
            target.set_note(Note::Outermost, "");
            this.request(mode, width, marked).make(builder, this.entries, target, &operands);
        })
    }

    /// The survey, and the forward, reverse and dependence sweeps that the driver may run.
    fn all(&mut self) -> [Option<Value>; 4] {
        let (problem, lanes) = (self.problem, Width::Lanes(LANES));
        let survey = Some(self.sweep_of(None, Role::Survey, Mode::Forward, Width::Scalar));
        if problem.matrix.is_check() {
            let [forward, reverse] = [(Mode::Forward, Matrix::CheckReverse), (Mode::Reverse, Matrix::CheckForward)]
                .map(|(mode, other)| {
                    (problem.matrix != other).then(|| self.sweep_of(None, Role::Last, mode, Width::Scalar))
                });
            let count = problem.operands.len();
            let plain = self.sweep(|_, builder, arguments, _| _ = builder.call(problem.target, &arguments[..count]));
            return [survey, forward, reverse, Some(plain)];
        }
        if problem.matrix == Matrix::Gradient {
            let sweep = self.sweep(|this, builder, arguments, [dx, dy, _, _, value, ..]| {
                this.build_gradient(builder, Role::Last, &arguments, [dx, dy], value)
            });
            return [survey, None, Some(sweep), None];
        }
        let (role, width) =
            if problem.matrix == Matrix::HessianVector { (Role::Last, Width::Scalar) } else { (Role::Any, lanes) };
        let gradient = (!problem.matrix.is_jacobian()).then(|| self.gradient_function(role));
        let sweeps = |array: &Array| array.count.as_int().map(|count| (count as u64).div_ceil(LANES));
        // Where the counts show which mode the runtime's `cost_of` will choose, the other need not be compiled.
        let by_columns = match (problem.matrix, sweeps(&problem.inputs[0]), problem.outputs.first().and_then(sweeps)) {
            _ if gradient.is_some() => Some(true),
            (Matrix::Jacobian, Some(0..=2), _) => Some(true),
            (Matrix::Jacobian, Some(forward), Some(reverse)) => Some(forward <= 2 * reverse),
            _ => None,
        };
        [
            survey,
            (by_columns != Some(false)).then(|| self.sweep_of(gradient, role, Mode::Forward, width)),
            (by_columns != Some(true)).then(|| self.sweep_of(None, role, Mode::Reverse, lanes)),
            problem.matrix.is_sparse().then(|| self.sweep_of(gradient, role, Mode::Forward, Width::Dependence)),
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
        if self.matrix.is_check() && self.is_fortran && self.results.format.is_none() {
            return Err(Diagnostic::new("the first argument of a check is the real that gets its error"));
        }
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

    /// Builds the call of the driver, which returns a `double`: the function's value, or a check's error.
    pub(super) fn solve(&self, builder: &Builder, entries: &mut Entries) -> Result<Value, Diagnostic> {
        let (module, format) = (builder.module, self.check()?);
        if self.matrix.is_check() && self.outputs.is_empty() {
            return self.with_result_as_output(builder, format).solve(builder, entries);
        }
        let (x, y, null) = (self.inputs[0], self.outputs.first(), module.pointer().zero());
        let record = store_record(builder, &self.operands);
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
        let mut arguments = vec![store_record(builder, &fields)];
        arguments.extend(self.matrix.is_check().then(|| module.text(&self.name)));
        let value = runtime::call(builder, &self.matrix.driver(format), &arguments);
        if let Some(format) = self.results.format.filter(|_| self.matrix.is_check()) {
            builder.store(builder.resize_real(value, module.real(format)), self.results.address);
        }
        Ok(value)
    }

    /// The same for a function that stores the target's result through one more operand.
    fn with_result_as_output(&self, builder: &Builder, format: Real) -> Problem {
        let (module, real) = (builder.module, builder.module.real(format));
        let types = [self.target.global_type().parameters(), vec![module.pointer()]].concat();
        let target = self.target.sibling("stored", module.void().function(&types));
        let (inside, mut arguments) = (Builder::at_end(target.add_block()), target.parameters());
        let place = arguments.pop().expect("it was added");
        inside.store(inside.resize_real(inside.call(self.target, &arguments), real), place);
        inside.ret(None);

        let output = builder.slot(real);
        builder.store(real.zero(), output);
        let outputs = vec![Array { index: self.operands.len(), format: Some(format), count: module.i64(1) }];
        Problem { target, operands: [&self.operands[..], &[output]].concat(), outputs, ..self.clone() }
    }
}

fn store_record(builder: &Builder, fields: &[Value]) -> Value {
    let module = builder.module;
    let ty = module.structure(&fields.iter().map(|field| field.ty()).collect::<Vec<_>>());
    let record = builder.slot(ty);
    for (&field, index) in fields.iter().zip(0..) {
        builder.store(field, builder.member_address(record, ty, index));
    }
    record
}
