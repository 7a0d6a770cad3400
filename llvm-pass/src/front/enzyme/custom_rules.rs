//! `__enzyme_register_derivative`, `_splitderivative` and `_gradient`, restated as an `AD_RULE` that applies an array rule.
//!
//! Enzyme's rules state no lengths, so each pointer is a handle with a shadow, which the rule may read and write.

use super::arguments::describe;
use super::results;
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, Function, Op, Real, Set, Type, Value};
use crate::request::{Array, ArrayRule, Part, flags};

#[derive(Default)]
pub struct CustomRules {
    /// The forward rule, and the function that must run before it if it takes a tape.
    pub forward: Option<(Function, Option<Function>)>,
    /// The augmented function, and the reverse rule.
    pub reverse: Option<(Function, Function)>,
}

/// Adds the types that are loaded or stored through a pointer, in code that no pass has simplified.
pub(super) fn accessed_types(pointer: Value, seen: &mut Set<Value>, types: &mut Vec<Type>) {
    for user in if seen.insert(pointer) { pointer.users() } else { Vec::new() } {
        let onwards: Vec<Value> = match (user.op(), user.callee()) {
            (Op::Store, _) if user.operand(0) == pointer => {
                let readers = Some(user.operand(1)).filter(|it| it.op() == Op::Alloca).map(Value::users);
                readers.unwrap_or_default().into_iter().filter(|reader| reader.op() == Op::Load).collect()
            }
            (Op::Load | Op::Store, _) => {
                types.push(if user.op() == Op::Load { user.ty() } else { user.operand(0).ty() });
                continue;
            }
            (Op::Gep | Op::Phi | Op::Select, _) => vec![user],
            (_, Some(callee)) => {
                let pairs = user.arguments().into_iter().zip(callee.parameters());
                pairs.filter_map(|(passed, parameter)| (passed == pointer).then_some(parameter)).collect()
            }
            _ => continue,
        };
        onwards.into_iter().for_each(|next| accessed_types(next, seen, types));
    }
}

fn visible_parameters(function: Function) -> Vec<Value> {
    function.parameters().split_off(function.hidden_result_type().is_some().into())
}

fn returned_types(function: Function) -> Vec<Type> {
    let ty = function.hidden_result_type().unwrap_or(function.result_type());
    results::fields(function.module(), ty).into_iter().map(|(_, field)| field).collect()
}

/// Passes as many of the arguments as the callee takes, and returns the scalars of its result.
fn call_flat(builder: &Builder, callee: Function, arguments: &[Value]) -> Vec<Value> {
    let place = callee.hidden_result_type().map(|ty| (ty, builder.slot(ty)));
    let all = place.map(|(_, slot)| slot).into_iter().chain(arguments.iter().copied());
    let call = builder.call(callee, &all.take(callee.parameters().len()).collect::<Vec<_>>());
    call.copy_abi_attributes(*callee);
    place.map_or_else(|| results::scalars(builder, call), |(ty, slot)| results::load_scalars(builder, ty, slot))
}

fn list(types: &[Type]) -> String {
    types.iter().map(|&ty| describe(ty)).collect::<Vec<_>>().join(", ")
}

/// `tape` may follow the `parameters`, and the rule returns one of the `results`.
fn check(rule: Function, parameters: &[Type], tape: &[Type], results: &[&[Type]]) -> Result<(), Diagnostic> {
    let (taken, returned) =
        (visible_parameters(rule).iter().map(|it| it.ty()).collect::<Vec<_>>(), returned_types(rule));
    let fault = if taken != parameters && taken != [parameters, tape].concat() {
        format!("takes ({}), and must take ({})", list(&taken), list(&[parameters, tape].concat()))
    } else if !results.contains(&&returned[..]) {
        format!("returns {{{}}}, and must return {{{}}}", list(&returned), list(results[0]))
    } else {
        return Ok(());
    };
    Err(Diagnostic::new(format!("the rule `{}` {fault}", rule.source_name())))
}

struct Restatement<'a> {
    function: Function,
    rules: &'a CustomRules,
    types: Vec<Type>,
    /// That of the result, if there is one.
    result: Vec<Type>,
}

impl Restatement<'_> {
    fn tape_of(&self, augmented: Function) -> Vec<Type> {
        let mut returned = returned_types(augmented);
        returned.truncate(returned.len().saturating_sub(self.result.len()));
        returned
    }

    fn check(&self) -> Result<(), Diagnostic> {
        let doubled = |has_shadow: fn(Type) -> bool| -> Vec<Type> {
            self.types.iter().flat_map(|&ty| vec![ty; 1 + usize::from(has_shadow(ty))]).collect()
        };
        let (in_reverse, reals) = (doubled(Type::is_pointer), |types: &[Type]| -> Vec<Type> {
            types.iter().copied().filter(|ty| ty.is_real()).collect()
        });
        let (seed, first) = (reals(&self.result), self.rules.forward.and_then(|(_, first)| first));
        for augmented in first.into_iter().chain(self.rules.reverse.map(|(augmented, _)| augmented)) {
            // Without a pointer to write through, the function itself can give the value that a first half leaves out.
            let whole = [self.tape_of(augmented), self.result.clone()].concat();
            check(augmented, &in_reverse, &[], &[&whole, if in_reverse == self.types { &[] } else { &whole }])?;
        }
        if let Some((rule, _)) = self.rules.forward {
            let tape = first.map(|first| self.tape_of(first)).unwrap_or_default();
            let both = [&self.result[..], &seed].concat();
            check(rule, &doubled(|ty| ty.is_pointer() || ty.is_real()), &tape, &[&both, &seed])?;
        }
        self.rules.reverse.map_or(Ok(()), |(augmented, rule)| {
            check(rule, &[in_reverse, seed].concat(), &self.tape_of(augmented), &[&reals(&self.types)])
        })
    }

    /// The reals behind a pointer parameter, as the function and its rules access them.
    fn format_behind(&self, index: usize) -> Result<Option<Real>, Diagnostic> {
        let before = |has_shadow: fn(&&Type) -> bool| index + self.types[..index].iter().filter(has_shadow).count();
        let forward = self.rules.forward.map(|(rule, _)| (rule, before(|ty| ty.is_pointer() || ty.is_real())));
        let reverse = self.rules.reverse.map(|(_, rule)| (rule, before(|ty| ty.is_pointer())));
        let in_rules =
            forward.into_iter().chain(reverse).flat_map(|(rule, at)| visible_parameters(rule)[at..at + 2].to_vec());
        let mut types = Vec::new();
        for pointer in in_rules.chain([self.function.parameters()[index]]) {
            accessed_types(pointer, &mut Set::default(), &mut types);
        }
        let mut formats: Vec<Real> = types.iter().filter_map(|ty| ty.real()).collect();
        formats.dedup();
        if formats.len() > 1 || types.iter().any(|ty| ty.is_pointer() || ty.is_aggregate()) {
            let error =
                format!("argument {index} of `{}` points at more than reals of one type", self.function.source_name());
            return Err(Diagnostic::new(error)
                .help("state the rule with ad_apply from <ad.h>, which takes each array by itself"));
        }
        Ok(if types.is_empty() { Some(Real::Double) } else { formats.pop() })
    }

    /// The operands are the parameters, the result if there is one, and the tape.
    fn define_part(&self, builder: &Builder, part: Part, operands: &[(Value, Option<Value>)]) {
        let (module, tape) = (builder.module, operands[operands.len() - 1].0);
        let result = self.result.first().map(|&ty| (ty, operands[self.types.len()]));
        let arguments = |has_shadow: fn(Type) -> bool| -> Vec<Value> {
            let pass = |(&ty, &(operand, shadow)): (&Type, &(Value, Option<Value>))| {
                let both = [operand, shadow.unwrap_or(operand)].into_iter().take(1 + usize::from(has_shadow(ty)));
                both.map(move |it| if ty.is_real() { builder.load(ty, it) } else { it })
            };
            self.types.iter().zip(operands).flat_map(pass).collect()
        };
        // Stores the value that a call returns last, and leaves the rest.
        let run = |callee: Function, has_shadow: fn(Type) -> bool| {
            let mut returned = call_flat(builder, callee, &arguments(has_shadow));
            if returned.is_empty() && result.is_some() {
                returned = call_flat(builder, self.function, &arguments(|_| false));
            }
            result.inspect(|&(_, (place, _))| _ = builder.store(returned.pop().expect("it is checked"), place));
            returned
        };
        match (part, self.rules.forward, self.rules.reverse) {
            (Part::Forward, Some((rule, first)), _) => {
                let tape = first.map(|first| run(first, Type::is_pointer)).unwrap_or_default();
                let mut returned =
                    call_flat(builder, rule, &[arguments(|ty| ty.is_pointer() || ty.is_real()), tape].concat());
                let Some((_, (place, shadow))) = result else { return };
                shadow.inspect(|&shadow| _ = builder.store(returned.pop().expect("it is checked"), shadow));
                match returned.pop() {
                    Some(value) => drop(builder.store(value, place)),
                    None if first.is_none() => drop(run(self.function, |_| false)),
                    None => {}
                }
            }
            (Part::Record, _, Some((augmented, _))) => {
                let ty = module.structure(&self.tape_of(augmented));
                results::store_scalars(builder, ty, &run(augmented, Type::is_pointer), tape);
            }
            (Part::Reverse, _, Some((augmented, rule))) => {
                let seed = result.and_then(|(ty, (_, shadow))| Some(builder.load(ty, shadow?)));
                let tape = results::load_scalars(builder, module.structure(&self.tape_of(augmented)), tape);
                let gradients =
                    call_flat(builder, rule, &[arguments(Type::is_pointer), Vec::from_iter(seed), tape].concat());
                let places =
                    self.types.iter().zip(operands).filter_map(|(ty, (_, shadow))| shadow.filter(|_| ty.is_real()));
                for (place, gradient) in places.zip(gradients) {
                    builder.store(builder.binary(Op::FAdd, builder.load(gradient.ty(), place), gradient), place);
                }
            }
            _ => drop(run(self.function, |_| false)),
        }
    }
}

/// The function that is differentiated in place of one with these rules.
pub fn restate(function: Function, rules: &CustomRules) -> Result<Function, Diagnostic> {
    let (module, name, ty) = (function.module(), function.source_name(), function.global_type());
    let is_plain = |ty: Type| !ty.is_aggregate() && !ty.is_vector();
    let takes_scalars = function.parameters().iter().all(|it| is_plain(it.ty()) && it.by_value_type().is_none());
    if !takes_scalars
        || ty.is_variadic()
        || !is_plain(ty.result())
        || ty.result().is_pointer()
        || function.hidden_result_type().is_some()
    {
        return Err(Diagnostic::new(format!(
            "`{name}` must take only numbers and pointers, and return a number or nothing"
        )));
    }
    let this = Restatement { function, rules, types: ty.parameters(), result: returned_types(function) };
    this.check()?;

    let like = rules.forward.map(|(rule, _)| rule).or(rules.reverse.map(|(_, rule)| rule)).expect("there is a rule");
    let body = module.add_function(&format!("{}.restated", function.name()), ty);
    body.inherit(like);
    let (builder, mut operands, mut arrays) = (Builder::at_end(body.add_block()), body.parameters(), Vec::new());
    for (index, start) in body.parameters().into_iter().enumerate() {
        if start.ty().is_real() {
            arrays.push(Array::of_one(&builder, index, start.ty(), flags::READS));
            operands[index] = arrays[arrays.len() - 1].start;
            builder.store(start, operands[index]);
        } else if start.ty().is_pointer() {
            let flags = flags::HANDLE | flags::READS | flags::WRITES;
            arrays.push(Array { index, start, bytes: module.i64(0), flags, format: this.format_behind(index)? });
        }
    }
    let result = this.result.first().map(|&ty| Array::of_one(&builder, operands.len(), ty, flags::WRITES));
    operands.extend(result.map(|result| result.start).into_iter().chain([module.pointer().zero()]));
    let tape = module.structure(&rules.reverse.map(|(augmented, _)| this.tape_of(augmented)).unwrap_or_default());
    let (index, bytes) = (operands.len() - 1, module.i64(module.stride_of(tape) as i64));
    let state = Array { index, start: operands[index], bytes, flags: flags::STATE | flags::CONSTANT, format: None };
    arrays.extend(result.into_iter().chain([state]));
    let mut parts = vec![Part::Primal];
    parts.extend(rules.forward.map(|_| Part::Forward));
    parts.extend(rules.reverse.into_iter().flat_map(|_| [Part::Record, Part::Reverse]));
    ArrayRule::build(&builder, &name, &operands, &arrays, &parts, |part, builder, given| {
        this.define_part(builder, part, given)
    });
    builder.ret(result.map(|result| builder.load(ty.result(), result.start)));
    Ok(body)
}
