//! `ad_at_root` and `ad_at_fixed_point`: a solver's result, differentiated through the equation that it satisfies.
//!
//! The solver runs as a constant. Newton steps follow, whose matrix is that at the solution and counts as constant.
//! They change no value, but each makes one more order of derivatives exact, so there is one for each request around
//! them. The residual in a step is ordinary code, and the linear solve is an array rule in `runtime/models/implicit.c`.

use super::application::{Application, call_part, known, without_const};
use super::marked_array::MarkedArray;
use super::{Entries, position_of};
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, Function, IntTest, Op, Real, Type, Value};
use crate::request::{Array, ArrayRule, Marked, Mode, ORDER, Part, Request, Width, flags};
use crate::runtime;

pub(super) struct Equation<'a> {
    /// Of the solver.
    pub name: String,
    pub position: String,
    pub is_fixed_point: bool,
    pub operands: &'a [Value],
    pub arrays: &'a [Array],
    pub solution: Array,
}

/// The one array of reals that a solver writes.
pub(super) fn solution_among(arrays: impl Iterator<Item = (i64, Option<Real>)>) -> Result<usize, Diagnostic> {
    let written = arrays.enumerate().filter(|(_, (flags, format))| flags & flags::WRITES != 0 && format.is_some());
    match written.collect::<Vec<_>>()[..] {
        [(index, (_, Some(Real::Single | Real::Double)))] => Ok(index),
        _ => Err(Diagnostic::new("the solver must write exactly one array of single or double reals, its solution")
            .help("mark that array as an output, and join several into one")),
    }
}

impl Equation<'_> {
    fn parameters(&self) -> impl Iterator<Item = &Array> {
        self.arrays.iter().filter(|array| array.index != self.solution.index && !array.is(flags::HANDLE))
    }

    /// Packed arguments start with the operands, where each array's is its offset.
    fn header(&self, builder: &Builder) -> Type {
        let is_packed = |index: usize| self.parameters().any(|array| array.index == index);
        let field =
            |(index, operand): (usize, &Value)| if is_packed(index) { builder.module.int(64) } else { operand.ty() };
        builder.module.structure(&self.operands.iter().enumerate().map(field).collect::<Vec<_>>())
    }

    /// Copies the arguments into one block, so that the rule of the linear solve can keep them. Returns it with its size.
    fn pack(&self, builder: &Builder) -> [Value; 2] {
        let (module, header) = (builder.module, self.header(builder));
        let (mut fields, mut end) = (self.operands.to_vec(), module.i64(module.stride_of(header) as i64));
        fields[self.solution.index] = module.pointer().zero();
        for array in self.parameters() {
            fields[array.index] =
                builder.binary(Op::And, builder.binary(Op::Add, end, module.i64(15)), module.i64(-16));
            end = builder.binary(Op::Add, fields[array.index], array.bytes);
        }
        let block = builder.call_named("malloc", module.pointer(), &[end]);
        builder.store(builder.assemble(header, fields.iter().copied()), block);
        for array in self.parameters() {
            builder.copy_bytes(builder.offset(block, fields[array.index]), array.start, array.bytes);
        }
        [block, end]
    }

    /// The derivatives of the residual along the solution: `(packed, x, r, dx, dr)`, forward and reverse.
    fn products(
        &self,
        caller: Function,
        entries: &mut Entries,
        residual: &impl Fn(&Builder, &[Value], Value),
    ) -> [Value; 2] {
        let of_pointers = |count: usize| caller.module().void().function(&vec![caller.module().pointer(); count]);
        let target = caller.sibling("target", of_pointers(3));
        let (builder, [block, x, r]) =
            (Builder::at_end(target.add_block()), [0, 1, 2].map(|at| target.parameters()[at]));
        let header = builder.load(self.header(&builder), block);
        let mut operands: Vec<Value> = (0..header.ty().count()).map(|index| builder.extract(header, index)).collect();
        self.parameters().for_each(|array| operands[array.index] = builder.offset(block, operands[array.index]));
        operands[self.solution.index] = x;
        residual(&builder, &operands, r);
        builder.ret(None);
        [Mode::Forward, Mode::Reverse].map(|mode| {
            let (entry, position) = (entries.add(caller, of_pointers(5)), self.position.clone());
            let marked = [1, 2].map(|index| Marked { index, pointee: self.solution.format }).to_vec();
            Request { mode, width: Width::Scalar, marked, position }.define(entry, target, &entry.parameters());
            *entry
        })
    }

    /// Leaves the builder in a new block. `solve` and `residual` make those calls from the operands.
    pub fn build(
        &self,
        builder: &Builder,
        entries: &mut Entries,
        solve: impl Fn(&Builder, &[(Value, Option<Value>)]),
        residual: impl Fn(&Builder, &[Value], Value),
    ) {
        let (module, caller, x) = (builder.module, builder.block().function(), self.solution);
        let as_constant = |&array: &Array| match array.index == x.index {
            true => Array { flags: flags::WRITES, ..array },
            false => Array { flags: array.flags | flags::CONSTANT, format: None, ..array },
        };
        let arrays: Vec<Array> = self.arrays.iter().map(as_constant).collect();
        ArrayRule::build(builder, &self.name, self.operands, &arrays, &[Part::Primal], |_, at, given| solve(at, given));

        let order = builder.call_named(ORDER, module.int(32), &[module.i32(0)]).make_pure();
        let [preparing, stepping, finishing, done] = [(); 4].map(|()| caller.add_block());
        builder.branch(builder.is_zero(order), done, preparing);
        builder.move_to(preparing);
        let ([block, bytes], r) = (self.pack(builder), builder.call_named("malloc", module.pointer(), &[x.bytes]));
        builder.jump(stepping);

        builder.move_to(stepping);
        let steps = builder.phi(order.ty());
        builder.clear(r, x.bytes);
        residual(builder, self.operands, r);
        let singular = Diagnostic::new(format!("cannot solve for the derivative of what `{}` found", self.name))
            .help("the equation is singular or too ill-conditioned there; with ad_apply, a rule can use your own linear solver");
        let unsolved =
            Diagnostic::new(format!("what `{}` found does not solve the equation, so it has no derivative", self.name))
                .help("let the solver converge, or differentiate its iterations with a plain call");
        let step = if x.format == Some(Real::Single) { "implicit_step_float" } else { "implicit_step_double" };
        let [forward, reverse] = self.products(caller, entries, &residual);
        let errors = [singular, unsolved].map(|error| module.text(&format!("{}\n", error.at(self.position.clone()))));
        let equation = [x.start, r, x.bytes, block, bytes, forward, reverse, module.i32(self.is_fixed_point.into())];
        runtime::call(builder, step, &[&equation[..], &errors].concat());
        let next = builder.binary(Op::Add, steps, module.i32(1));
        steps.add_incoming(module.i32(0), preparing);
        steps.add_incoming(next, stepping);
        builder.branch(builder.compare(IntTest::Below, next, order), stepping, finishing);

        builder.move_to(finishing);
        [block, r].into_iter().for_each(|block| _ = builder.call_named("free", module.void(), &[block]));
        builder.jump(done);
        builder.move_to(done);
    }
}

fn declare(application: Application, entries: &mut Entries) -> Result<(), Diagnostic> {
    let Application { marker, call, function, ref declared } = application;
    let (residual, marks) = (known(marker.operand(1))?, call.arguments().into_iter().map(MarkedArray::behind));
    let marks: Vec<(i64, Option<Real>)> =
        marks.map(|mark| mark.map_or((0, None), |it| (it.flags, it.format))).collect();
    let solution = solution_among(marks.iter().copied())?;
    let expected: Vec<&String> = declared[0].iter().chain([&declared[0][solution]]).collect();
    if !expected.iter().map(|it| without_const(it)).eq(declared[1].iter().map(|it| without_const(it))) {
        let (residual, solver) = (residual.source_name(), function.source_name());
        let error = format!(
            "`{residual}` needs the parameters of `{solver}`, and then a `{}` for its values",
            declared[0][solution]
        );
        return Err(Diagnostic::new(error));
    }
    let has_no_length = |&(index, argument): &(usize, Value)| {
        let is_data = argument.ty().is_pointer() && !argument.is_zero() && !declared[0][index].contains("(*)(");
        is_data && marks[index].0 & (flags::READS | flags::WRITES) == 0
    };
    if let Some((index, _)) = call.arguments().into_iter().enumerate().find(has_no_length) {
        let error = Diagnostic::new(format!(
            "argument {index} of `{}` must be copied for the derivative",
            function.source_name()
        ));
        return Err(error.help("give its length with AD_IN or AD_CONST"));
    }
    let (position, is_fixed_point) = (position_of(call), !marker.operand(2).is_zero());
    application.replace(|builder, operands, arrays| {
        let solution = *arrays.iter().find(|array| array.index == solution).expect("it is marked");
        let evaluate = |builder: &Builder, operands: &[Value], r: Value| {
            let given = operands[..declared[0].len()].iter().chain([&r]).zip(residual.global_type().parameters());
            let read = |(&operand, ty): (&Value, Type)| if ty.is_real() { builder.load(ty, operand) } else { operand };
            builder.call(residual, &given.map(read).collect::<Vec<_>>()).copy_abi_attributes(*residual);
        };
        let solve = |builder: &Builder, operands: &_| call_part(builder, Part::Primal, function, function, operands);
        Equation { name: function.source_name(), position, is_fixed_point, operands, arrays, solution }
            .build(builder, entries, solve, evaluate);
    });
    Ok(())
}

pub(super) fn declare_equations(entries: &mut Entries) -> Vec<Diagnostic> {
    Application::each(entries.module, "__ad_at_solution", |application| declare(application, entries))
}
