//! The functions of Rust's crate `libm`, whose bodies work on the bits of their arguments. Each keeps its value, and has
//! the slopes of the C library's function of that name.

use crate::ir::{Builder, Function, Note, Op, Value};
use crate::rules::rust::name_of;
use crate::rules::{Marker, ScalarRule};

/// The C library's name for one of them. Its generic helpers have that name too, for `double`.
fn namesake(function: Function) -> Option<String> {
    let path = name_of(&function.name())?;
    let name = path.strip_prefix("libm::math::")?.split("::<").next()?.rsplit("::").next()?;
    let stem =
        ScalarRule::stem(name).or_else(|| PAIRS.into_iter().find(|it| name.replace("f_", "_").starts_with(it)))?;
    Some(stem.to_owned())
}

/// These also return a second number.
const PAIRS: [&str; 5] = ["sincos", "modf", "frexp", "remquo", "lgamma_r"];

fn formula(builder: &Builder, stem: &str, value: Value, arguments: &[Value]) -> Option<Value> {
    let (module, real) = (builder.module, arguments.iter().map(|it| it.ty()).find(|ty| ty.is_real())?);
    let in_c = |stem: &str| {
        let call =
            builder.call_named(&format!("{stem}{}", if module.size_of(real) == 4 { "f" } else { "" }), real, arguments);
        ScalarRule::of(call).filter(|rule| rule.operands.len() == arguments.len()).map(|_| call.make_pure())
    };
    if !value.ty().is_struct() {
        return (value.ty() == real).then(|| in_c(stem)).flatten();
    }
    let second = builder.extract(value, 1);
    let pair = match stem {
        "sincos" => [in_c("sin")?, in_c("cos")?],
        "modf" => [arguments[0], second],
        "frexp" => {
            let down = builder.binary(Op::Sub, second.ty().zero(), second);
            [builder.call(module.intrinsic("llvm.ldexp", &[real, down.ty()]), &[arguments[0], down]), second]
        }
        "remquo" => [in_c("remainder")?, second],
        _ => [in_c("lgamma")?, second],
    };
    Some(builder.assemble(value.ty(), pair))
}

/// A fresh copy of such a function.
pub(super) fn copy_with_slopes(original: Function) -> Option<Function> {
    let stem = namesake(original).filter(|_| original.note(Note::HasFormula).is_none())?;
    let (copy, body) = (original.duplicate(), original.duplicate());
    copy.delete_body();
    [copy, body].iter().for_each(|function| function.set_note(Note::HasFormula, ""));
    let (builder, arguments) = (Builder::at_end(copy.add_block()), copy.parameters());
    let fixed = |&it: &Value| if it.ty().is_real() { Marker::Stop.build(&builder, &[it]) } else { it };
    let value = builder.call(body, &Vec::from_iter(arguments.iter().map(fixed)));
    let Some(formula) = formula(&builder, &stem, value, &arguments) else {
        [copy, body].into_iter().for_each(Function::erase_function);
        return None;
    };
    let like = |[value, formula]: [Value; 2]| {
        if value.ty().is_real() { Marker::Like.build(&builder, &[value, formula]) } else { value }
    };
    builder.ret(Some(match value.ty().is_struct() {
        true => builder
            .assemble(value.ty(), [0, 1].map(|index| like([value, formula].map(|it| builder.extract(it, index))))),
        false => like([value, formula]),
    }));
    Some(copy)
}
