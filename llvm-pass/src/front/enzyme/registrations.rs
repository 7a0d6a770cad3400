//! Restates Enzyme's registrations and attributes as the rules of `ad.h`.
//!
//! A registration is a variable named `__enzyme_KIND...`. The driver turns each attribute into an annotation.

use super::custom_rules::{self, CustomRules};
use super::{PREFIX, results};
use crate::diagnostic::Diagnostic;
use crate::front::{Entries, position_of};
use crate::ir::{Builder, Function, Module, Op, OrderedMap, Real, Value, demangle};
use crate::request::{Marked, Mode, Request, Width};
use crate::rules::{Marker, ScalarRule, UserRules, is_listed};

const PLUMBING: &str =
    "malloc calloc realloc aligned_alloc posix_memalign free _Znw* _Zna* _Zdl* _Zda* mem* __dynamic_cast";

struct Registration {
    /// As the user wrote it.
    name: String,
    /// The name from the word after `enzyme_` on.
    kind: String,
    operands: Vec<Value>,
    file: String,
    line: i64,
}

/// The rules of each function, with its first registration.
type Custom<'a> = OrderedMap<Function, (&'a Registration, CustomRules)>;

/// The addresses in a constant, however it nests them.
fn addresses(constant: Value) -> Vec<Value> {
    if constant.ty().is_aggregate() { constant.operands().flat_map(addresses).collect() } else { vec![constant] }
}

impl Registration {
    /// A variable has no position without `-g`, so that of the function which it names stands in.
    fn of_variable(module: Module, variable: Value) -> Option<Registration> {
        let name = Some(variable.name()).filter(|symbol| symbol.contains(PREFIX)).map(|symbol| demangle(&symbol))?;
        let kind = name.rsplit("::").next()?.split_once(PREFIX)?.1.to_owned();
        let operands = addresses(variable.initializer()?);
        operands.first().filter(|first| first.is_global() && first.as_text().is_none())?;
        let code = operands.iter().filter_map(|operand| operand.as_function()).flat_map(Function::instructions);
        let position = code.flat_map(Value::frames).next().map(|frame| frame.position).unwrap_or_default();
        let (file, line) = match position.rsplitn(3, ':').collect::<Vec<_>>()[..] {
            [_, line, file] => (file.to_owned(), line.parse().ok()?),
            _ => (module.source_file(), 1),
        };
        Some(Registration { name, kind, operands, file, line })
    }

    /// An annotation is `{subject, text, file, line, arguments}`.
    fn of_annotation(annotation: Value) -> Option<Registration> {
        let name = annotation.constant_member(1)?.as_text()?;
        let kind = name.strip_prefix("enzyme_")?.to_owned();
        let arguments = annotation.constant_member(4).filter(|list| list.is_global_variable());
        let mut operands = vec![annotation.constant_member(0)?];
        operands.extend(arguments.and_then(Value::initializer).into_iter().flat_map(addresses));
        let (file, line) = (annotation.constant_member(2)?.as_text()?, annotation.constant_member(3)?.as_int()?);
        Some(Registration { name, kind, operands, file, line })
    }

    fn position(&self) -> String {
        format!("{}:{}:1", self.file, self.line)
    }

    fn error(&self, fault: &str) -> Diagnostic {
        Diagnostic::new(format!("`{}` {fault}", self.name)).at(self.position())
    }

    fn declare<'a>(&'a self, entries: &mut Entries, custom: &mut Custom<'a>) -> Result<(), Diagnostic> {
        let is = |kind: &str| self.kind.starts_with(kind);
        if is("inactive") {
            self.operands.iter().try_for_each(|&subject| self.make_inactive(entries.module, subject.resolved()))
        } else if is("nofree") || is("allocation_like") || (is("function_like") && self.names_plumbing()) {
            // Promises that Enzyme needs about code it cannot see through. adcc follows a body, and refuses the want of one.
            Ok(())
        } else if is("function_like") {
            self.borrow_rule(entries)
        } else if is("register_") {
            self.add_custom_rule(custom)
        } else {
            Err(self.error("is not supported"))
        }
    }

    /// Whether it likens a function to one that allocates, frees, copies or casts.
    fn names_plumbing(&self) -> bool {
        self.operands.get(1).and_then(|name| name.as_text()).is_some_and(|name| is_listed(&name, PLUMBING))
    }

    fn add_custom_rule<'a>(&'a self, custom: &mut Custom<'a>) -> Result<(), Diagnostic> {
        let is = |kind: &str| self.kind.starts_with(&format!("register_{kind}"));
        let functions: Option<Vec<Function>> = self.operands.iter().map(|operand| operand.as_function()).collect();
        let functions = functions.ok_or_else(|| self.error("must name only functions"))?;
        let (_, rules) = custom.entry(functions[0]).or_insert_with(|| (self, CustomRules::default()));
        match functions[1..] {
            [rule] if is("derivative") => rules.forward = Some((rule, None)),
            [augmented, rule] if is("splitderivative") => _ = rules.forward.get_or_insert((rule, Some(augmented))),
            [augmented, rule] if is("gradient") => rules.reverse = Some((augmented, rule)),
            _ => {
                let help = "_derivative takes {f, forward}, _splitderivative {f, augmented, forward}, and _gradient {f, augmented, reverse}";
                return Err(self.error("is no registration that adcc knows").help(help));
            }
        }
        Ok(())
    }

    fn make_inactive(&self, module: Module, subject: Value) -> Result<(), Diagnostic> {
        if let Some(function) = subject.as_function() {
            UserRules::record(function, None, &self.file, self.line);
        } else if !subject.is_global_variable() {
            return Err(self.error("must name a function or a whole variable"));
        } else if !subject.is_read_only()
            && results::fields(module, subject.global_type()).iter().any(|(_, field)| field.is_real())
        {
            stop_accesses(subject).map_err(|user| {
                let variable = demangle(&subject.name());
                let error = self.error(&format!("cannot be honoured: the address of `{variable}` is passed on"));
                let error = if user.is_instruction() { error.at(position_of(user)) } else { error };
                error.help("leave it out: a variable is a constant unless a request writes active values to it")
            })?;
        }
        Ok(())
    }

    /// Each partial is a forward request for the function of the C library.
    fn borrow_rule(&self, entries: &mut Entries) -> Result<(), Diagnostic> {
        let (function, model) = match self.operands[..] {
            [function, model] => function.as_function().zip(model.as_text()),
            _ => None,
        }
        .ok_or_else(|| self.error("must name a function, and then a function of the C library in a string"))?;
        let (module, ty) = (entries.module, function.global_type());
        let unlike = || {
            self.error(&format!(
                "names `{model}`, which is no math function with the types of `{}`",
                function.source_name()
            ))
            .help("state its derivative with AD_PARTIAL from <ad.h>")
        };
        let stem = ScalarRule::stem(&model).filter(|_| !model.starts_with("llvm.")).ok_or_else(unlike)?;
        let symbol = match function.result_type().real() {
            Some(Real::Single) => format!("{stem}f"),
            Some(Real::Double) => stem.to_owned(),
            Some(format) if format == function.module().long_double() => format!("{stem}l"),
            _ => return Err(unlike()),
        };
        if symbol == function.name() && function.is_declaration() {
            return Ok(());
        }
        let library = module.declare(&symbol, ty);
        for (index, parameter) in ty.parameters().into_iter().enumerate().filter(|(_, ty)| ty.is_real()) {
            let target = function.sibling("target", ty);
            let builder = Builder::at_end(target.add_block());
            let value = builder.call_as(ty, *library, &target.parameters());
            builder.ret(Some(value));
            ScalarRule::of(value).filter(|rule| rule.arity == ty.parameters().len()).ok_or_else(unlike)?;
            let partial = entries.add(function, ty);
            let operands = [partial.parameters(), vec![parameter.number(1.0)]].concat();
            let marked = vec![Marked { index, pointee: None }];
            Request { mode: Mode::Forward, width: Width::Scalar, marked, position: self.position() }
                .define(partial, target, &operands);
            UserRules::record(function, Some((index, partial)), &self.file, self.line);
        }
        Ok(())
    }
}

/// Lets no derivative into or out of the memory at an address. Fails with a use that it cannot see through.
fn stop_accesses(address: Value) -> Result<(), Value> {
    let calls = |user: Value, prefix: &str| user.callee().is_some_and(|callee| callee.name().starts_with(prefix));
    address.users().into_iter().try_for_each(|user| {
        match user.op() {
            Op::Gep => return stop_accesses(user),
            Op::Load if user.ty().is_real() => {
                let builder = Builder::before(user);
                user.replace(Marker::Stop.build(&builder, &[builder.copy(user)]));
            }
            Op::Store if user.operand(0).ty().is_real() => {
                user.set_operand(0, Marker::Stop.build(&Builder::before(user), &[user.operand(0)]));
            }
            Op::Store if user.operand(0) != address && !user.operand(0).ty().is_aggregate() => {}
            Op::Load | Op::ICmp => {}
            _ if calls(user, "llvm.threadlocal.") => return stop_accesses(user),
            _ if calls(user, "llvm.memset.") || calls(user, "llvm.memcpy.") && user.operand(0) != address => {}
            _ if is_only_listed(user) => {}
            _ => return Err(user),
        }
        Ok(())
    })
}

/// Whether a constant is part of nothing but LLVM's own lists.
fn is_only_listed(user: Value) -> bool {
    match user.is_global() {
        true => user.name().starts_with("llvm."),
        false => user.is_constant() && user.users().into_iter().all(is_only_listed),
    }
}

pub fn declare(entries: &mut Entries) -> Vec<Diagnostic> {
    let (module, mut registrations) = (entries.module, Vec::new());
    for variable in module.globals() {
        if variable.name() == "llvm.global.annotations" {
            let annotations = variable.initializer().into_iter().flat_map(Value::operands);
            registrations.extend(annotations.filter_map(Registration::of_annotation));
        } else if let Some(registration) = Registration::of_variable(module, variable) {
            registrations.push(registration);
            // Several files may use one name, as Enzyme lets none of them reach the linker.
            module.erase_global(variable);
        }
    }
    let mut custom = Custom::default();
    let mut errors: Vec<Diagnostic> =
        registrations.iter().filter_map(|it| it.declare(entries, &mut custom).err()).collect();
    for (function, (first, rules)) in custom {
        match custom_rules::restate(function, &rules) {
            Ok(body) => UserRules::record(function, Some((UserRules::WHOLE_BODY, body)), &first.file, first.line),
            Err(error) => errors.push(error.at(first.position())),
        }
    }
    errors
}
