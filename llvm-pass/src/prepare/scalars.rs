//! Gives a request its own copies of the scalars that Fortran passes by address, so that they live in registers and
//! their derivatives need no map.
//!
//! Copying in and out is legal if the request touches no memory but its own and those scalars, and none that it writes
//! overlaps another. Variables of the requesting function are known to be apart. An outermost request tests its
//! addresses at run time, and keeps the general derivative for when they overlap.

use super::callees::Callee;
use super::closures::is_fortran;
use super::templates::Templates;
use crate::ir::{Builder, Function, IntTest, Map, Note, Op, Type, Value};
use crate::request::Request;
use crate::rules::Effect;
use std::cell::RefCell;
use std::rc::Rc;

/// The test at run time is quadratic in this.
const MOST_TESTED: usize = 24;

/// How the one number behind a parameter is used.
#[derive(Clone, Copy)]
struct Scalar {
    ty: Type,
    is_written: bool,
}

/// A function that reaches no memory of its callers' but scalars behind its parameters.
struct Summary {
    scalars: Vec<Option<Scalar>>,
    has_fortran: bool,
}

/// For each argument that is copied, the first argument with the same address.
type Copies = Vec<(usize, usize)>;

#[derive(Default)]
pub struct Scalars {
    summaries: RefCell<Map<Function, Option<Rc<Summary>>>>,
    targets: RefCell<Map<(Function, Copies), Function>>,
}

impl Summary {
    fn access(&mut self, function: Function, address: Value, mut scalar: Scalar) -> Option<()> {
        let base = address.gep_base();
        if base.op() == Op::Alloca || (base.is_global_variable() && base.is_read_only()) {
            return Some(());
        }
        let known = &mut self.scalars[function.parameters().iter().position(|&parameter| parameter == address)?];
        scalar.is_written |= known.is_some_and(|known| known.is_written);
        let is_number = !scalar.ty.is_vector() && (scalar.ty.is_real() || scalar.ty.is_int());
        (known.replace(scalar).is_none_or(|known| known.ty == scalar.ty) && is_number).then_some(())
    }

    fn pass(&mut self, function: Function, callee: &Summary, arguments: &[Value]) -> Option<()> {
        self.has_fortran |= callee.has_fortran;
        let mut used = callee.scalars.iter().zip(arguments).filter_map(|(&scalar, &address)| Some((scalar?, address)));
        used.try_for_each(|(scalar, address)| self.access(function, address, scalar))
    }
}

impl Templates<'_> {
    fn summarise_call(&self, call: Value, summary: &mut Summary) -> Option<()> {
        let (function, arguments) = (call.function(), call.arguments());
        if let Some(request) = Request::of(call) {
            let target = self.summary(arguments[0].as_function()?)?;
            for (marked, &shadow) in request.marked.iter().zip(&arguments[1 + target.scalars.len()..]) {
                let ty = target.scalars[marked.index].map_or(arguments[1 + marked.index].ty(), |scalar| scalar.ty);
                if shadow.ty().is_pointer() && !ty.is_pointer() {
                    summary.access(function, shadow, Scalar { ty, is_written: true })?;
                }
            }
            return summary.pass(function, &target, &arguments[1..]);
        }
        let is_local = |argument: &Value| !argument.ty().is_pointer() || argument.gep_base().op() == Op::Alloca;
        match self.library.callee(call) {
            Callee::Body(body) if !body.global_type().is_variadic() => {
                summary.pass(function, &*self.summary(body)?, &arguments)
            }
            Callee::Scalar(_) | Callee::Known(Effect::Inspect | Effect::Copy | Effect::Fill(_)) => {
                (call.calls("llvm.stackrestore.p0") || arguments.iter().all(is_local)).then_some(())
            }
            _ => None,
        }
    }

    fn summarise(&self, original: Function) -> Option<Summary> {
        let function = self.of(original).function;
        let mut summary =
            Summary { scalars: vec![None; function.parameters().len()], has_fortran: is_fortran(original) };
        for at in function.instructions() {
            let mut access = |address: Value, ty: Type, is_written: bool| {
                summary.access(function, address, Scalar { ty, is_written }).filter(|()| at.is_plain_access())
            };
            let is_address = |operand: Value| operand.is_parameter() && operand.ty().is_pointer();
            match at.op() {
                Op::Load => access(at.operand(0), at.ty(), false)?,
                Op::Store if !is_address(at.operand(0)) => access(at.operand(1), at.operand(0).ty(), true)?,
                Op::Call => self.summarise_call(at, &mut summary)?,
                _ if at.may_read() || at.may_write() || at.operands().any(is_address) => return None,
                _ => {}
            }
        }
        Some(summary)
    }

    /// A recursion finds `None`.
    fn summary(&self, original: Function) -> Option<Rc<Summary>> {
        if let Some(known) = self.scalars.summaries.borrow().get(&original) {
            return known.clone();
        }
        self.scalars.summaries.borrow_mut().insert(original, None);
        let summary = self.summarise(original).map(Rc::new);
        self.scalars.summaries.borrow_mut().insert(original, summary.clone());
        summary
    }

    /// Takes the target's arguments and then the scalars' values, and only stores through the scalars' addresses.
    fn target_with_copies(&self, target: Function, copies: &Copies, summary: &Summary) -> Function {
        let scalar = |index: usize| summary.scalars[index].expect("it is copied");
        let make = || {
            let types = target.global_type().parameters().into_iter().chain(copies.iter().map(|it| scalar(it.0).ty));
            let function = target.sibling("copied", target.result_type().function(&types.collect::<Vec<_>>()));
            let (builder, mut arguments) = (Builder::at_end(function.add_block()), function.parameters());
            let values = arguments.split_off(summary.scalars.len());
            for (&(index, first), value) in copies.iter().zip(values) {
                arguments[index] = if index == first { builder.slot(value.ty()) } else { arguments[first] };
                builder.store(value, arguments[index]);
            }
            let result = builder.call(target, &arguments);
            for &(index, _) in copies.iter().filter(|&&(index, _)| scalar(index).is_written) {
                builder.store(builder.load(scalar(index).ty, arguments[index]), function.parameters()[index]);
            }
            builder.ret(Some(result));
            function
        };
        *self.scalars.targets.borrow_mut().entry((target, copies.clone())).or_insert_with(make)
    }

    /// The requests that stand in the place of `call`, which may be among them. An outermost one ends its function.
    pub fn copy_scalars(&self, call: Value, is_outermost: bool) -> Vec<Value> {
        self.with_copies(call, is_outermost).unwrap_or_else(|| vec![call])
    }

    fn with_copies(&self, call: Value, is_outermost: bool) -> Option<Vec<Value>> {
        let (request, target) = (Request::of(call)?, call.operand(0).as_function()?);
        let summary = self.summary(target).filter(|summary| summary.has_fortran)?;
        let mut arguments = call.arguments().split_off(1);
        let shadows = arguments.split_off(summary.scalars.len());
        let used: Vec<(usize, Scalar)> =
            (0..).zip(&summary.scalars).filter_map(|(at, it)| Some((at, (*it)?))).collect();
        let is_marked = |index: usize| request.marked.iter().any(|marked| marked.index == index);
        let mut copies = Copies::new();
        for &(index, scalar) in &used {
            let &(first, like) = used.iter().find(|&&(other, _)| arguments[other] == arguments[index])?;
            let is_apart = arguments[index].op() == Op::Alloca || (arguments[index].is_global() && !scalar.is_written);
            if !(is_apart || is_outermost)
                || first != index && (is_marked(first) || is_marked(index) || like.ty != scalar.ty)
            {
                return None;
            }
            copies.extend((!is_marked(index)).then_some((index, first)));
        }
        let writes_reals = used.iter().any(|&(index, it)| it.is_written && it.ty.is_real() && !is_marked(index));
        if is_outermost && (!writes_reals || used.len() > MOST_TESTED) {
            return None;
        }

        let builder = if is_outermost { branch_if_apart(call, &used, &arguments) } else { Builder::before(call) };
        let scalar = |index: usize| summary.scalars[index].expect("it is copied");
        let values: Vec<Value> = copies.iter().map(|it| builder.load(scalar(it.0).ty, arguments[it.0])).collect();
        // A scalar that stays as it is may be a constant, or shared with other threads.
        let mut results = Vec::new();
        for (&(index, _), &value) in
            copies.iter().zip(&values).filter(|(it, _)| is_outermost && scalar(it.0).is_written)
        {
            results.push((std::mem::replace(&mut arguments[index], builder.slot(value.ty())), index, value));
        }
        let operands =
            [&[*self.target_with_copies(target, &copies, &summary)], &arguments[..], &values, &shadows].concat();
        let ty = call.ty().function(&operands.iter().map(|operand| operand.ty()).collect::<Vec<_>>());
        let copied = builder.call_as(ty, call.called_value(), &operands);
        copied.set_call_note(Note::Request, &call.call_note(Note::Request)?);
        if !is_outermost {
            call.replace(copied);
            return Some(vec![copied]);
        }
        for (address, index, old) in results {
            let new = builder.load(old.ty(), arguments[index]);
            let [old_bits, new_bits] =
                [old, new].map(|it| builder.freeze(builder.bitcast(it, builder.module.bits_of(it.ty()))));
            builder.store(
                new,
                builder.select(builder.compare(IntTest::Equal, old_bits, new_bits), arguments[index], address),
            );
        }
        builder.ret(Some(copied));
        Some(vec![call, copied])
    }
}

/// Returns a builder for the case that all scalars exist, and that the written ones overlap no other.
fn branch_if_apart(call: Value, used: &[(usize, Scalar)], arguments: &[Value]) -> Builder {
    let (head, otherwise) = (call.block(), call.split_before());
    head.terminator().erase();
    let (builder, apart) = (Builder::at_end(head), call.function().add_block());
    let module = builder.module;
    let range = |&(index, scalar): &(usize, Scalar)| {
        [arguments[index], builder.offset(arguments[index], module.i64(module.size_of(scalar.ty) as i64))]
    };
    let mut tests = Vec::new();
    for (count, one) in used.iter().enumerate() {
        let may_clash = |other: &&(usize, Scalar)| {
            (one.1.is_written || other.1.is_written) && arguments[one.0] != arguments[other.0]
        };
        tests.push(builder.any(arguments[one.0]));
        tests.extend(used[..count].iter().filter(may_clash).map(|other| builder.are_apart(range(one), range(other))));
    }
    builder.branch(
        tests.into_iter().fold(module.bool(true), |all, it| builder.binary(Op::And, all, it)),
        apart,
        otherwise,
    );
    builder.move_to(apart);
    builder
}
