//! The rules that a program states with `AD_PARTIAL`, `AD_RULE`, `AD_INACTIVE` and `AD_ACCEPT_TIES`.

use super::ScalarRule;
use crate::diagnostic::{Checked, Diagnostic};
use crate::ir::{Frame, Function, Map, Module, Real, Set, Value, declared_parameters, demangle};

/// A parameter as the source declares it.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub declared: String,
    /// Its index in IR, if it is a real or a pointer that could be found there.
    pub index: Option<usize>,
}

impl Parameter {
    pub fn is_real(&self) -> bool {
        ["float", "double", "long double", "_Float16", "__float128"].contains(&self.declared.as_str())
    }

    /// The reals that it is declared to point at or refer to.
    pub fn pointee(&self) -> Option<Real> {
        match self.declared.strip_suffix(['*', '&'])?.trim_end_matches(" const") {
            "float" => Some(Real::Single),
            "double" => Some(Real::Double),
            _ => None,
        }
    }

    fn is_pointer(&self) -> bool {
        self.declared.ends_with(['*', '&']) || self.declared.contains("(*)")
    }

    /// Whether it is `const` at every level.
    fn is_read_only(&self) -> bool {
        let outside_templates = self.declared.rsplit('>').next().unwrap_or_default().replace("&&", "&");
        outside_templates.split_terminator(['*', '&']).all(|level| level.ends_with("const"))
            || self.declared.contains("const (*)")
    }
}

/// The parameters of `function`, whose type is mangled into the name of `marker`.
pub fn source_parameters(function: Function, marker: Function) -> Vec<Parameter> {
    let text = demangle(&marker.name());
    let list = text.split_once("__ad_").and_then(|(_, marker)| marker.split_once("(*)(")).map_or("", |(_, list)| list);
    place_parameters(function, list)
}

/// The parameters that a function's own symbol spells, if it has one list in it.
pub fn mangled_parameters(function: Function) -> Vec<Parameter> {
    let text = demangle(&function.name()).replace("(anonymous namespace)", "");
    match text.split('(').collect::<Vec<_>>()[..] {
        [_, list] => place_parameters(function, list),
        _ => Vec::new(),
    }
}

/// The ABI splits, merges and hides structs, so positions differ in IR. But clang marks scalars `noundef` and the
/// pieces of structs not, which pairs the source's reals and pointers with those of the IR in order.
fn place_parameters(function: Function, list: &str) -> Vec<Parameter> {
    let declared = declared_parameters(list);
    let mut parameters: Vec<Parameter> =
        declared.into_iter().map(|declared| Parameter { declared, index: None }).collect();
    let lowered = function.parameters();
    let mut pair = |width: fn(&Parameter) -> usize, is_kind: fn(Value) -> bool| {
        let all: Vec<usize> = (0..lowered.len()).filter(|&index| is_kind(lowered[index])).collect();
        let scalars: Vec<usize> =
            all.iter().copied().filter(|&index| function.parameter_has(index, "noundef")).collect();
        let count: usize = parameters.iter().map(width).sum();
        let Some(found) = [scalars, all].into_iter().find(|found| found.len() == count) else { return };
        let mut next = 0;
        for parameter in parameters.iter_mut().filter(|parameter| width(parameter) > 0) {
            parameter.index = Some(found[next]);
            next += width(parameter);
        }
    };
    pair(
        |parameter| if parameter.declared == "double complex" { 2 } else { parameter.is_real().into() },
        |value| value.ty().is_real() && !value.ty().is_vector(),
    );
    pair(|parameter| parameter.is_pointer().into(), |value| value.ty().is_pointer() && value.by_value_type().is_none());
    parameters
}

/// The IR index of the real parameter that the user numbered.
pub fn real_parameter(function: Function, parameters: &[Parameter], number: i64) -> Result<usize, Diagnostic> {
    let name = function.source_name();
    let Some(parameter) = usize::try_from(number).ok().and_then(|number| parameters.get(number)) else {
        let count = parameters.len();
        let error = Diagnostic::new(format!("`{name}` has no argument {number}"));
        return Err(error.help(format!("it takes {count}, and they count from 0")));
    };
    if !parameter.is_real() {
        let error =
            format!("argument {number} of `{name}` has type `{}`, which is not a real number", parameter.declared);
        return Err(Diagnostic::new(error).help("for a pointer to reals, use __ad_forward or __ad_reverse with AD_WRT"));
    }
    parameter.index.ok_or_else(|| Diagnostic::new(format!("cannot tell how argument {number} of `{name}` is passed")))
}

#[derive(Default)]
pub struct UserRules {
    /// By operation and IR parameter.
    partials: Map<String, Map<usize, Function>>,
    /// By operation: the pointer parameters that it only reads through.
    inactive: Map<String, Vec<usize>>,
    /// By operation: the function that is differentiated in its place.
    replacements: Map<String, Function>,
    /// By their names in messages, since their code may have been inlined.
    accepting_ties: Set<String>,
}

/// A rule for `exp` also holds where the front end wrote `llvm.exp.f64`.
fn operation(function: Function) -> String {
    let (name, ty) = (function.name(), function.result_type());
    match ScalarRule::stem(&name).filter(|_| function.is_declaration()) {
        Some(stem) => format!("{} {ty:?}", stem.replace("maxnum", "fmax").replace("minnum", "fmin")),
        None => name,
    }
}

impl UserRules {
    /// Stands in the record of an `AD_RULE` for the number of an argument.
    pub const WHOLE_BODY: usize = -0x7fff_ffff_isize as usize;
    /// The same for `AD_ACCEPT_TIES`.
    pub const ACCEPTS_TIES: usize = -0x7fff_fffe_isize as usize;

    /// The globals that hold a `struct __ad_rule`.
    pub fn records(module: Module) -> Vec<Value> {
        let is_record = |global: &Value| global.name().contains("__ad_rule_") && global.initializer().is_some();
        module.globals().into_iter().filter(is_record).collect()
    }

    /// Writes the record of a partial, or of an inactive function. It has no signature, and numbers IR parameters.
    pub fn record(function: Function, partial: Option<(usize, Function)>, file: &str, line: i64) {
        let (module, null) = (function.module(), function.ty().zero());
        let (index, partial) = partial.map_or((0, null), |(index, partial)| (index as i64, *partial));
        let fields = [*function, partial, null, module.i32(index), module.i32(line), module.text(file)];
        module.add_record("__ad_rule_restated", &fields);
    }

    pub fn read(module: Module) -> Checked<UserRules> {
        let mut rules = UserRules::default();
        let errors: Vec<Diagnostic> =
            UserRules::records(module).into_iter().filter_map(|record| rules.add(record).err()).collect();
        if errors.is_empty() { Ok(rules) } else { Err(errors) }
    }

    fn add(&mut self, record: Value) -> Result<(), Diagnostic> {
        let field =
            |index| record.initializer().and_then(|fields| fields.constant_member(index)).expect("ad.h wrote it");
        let position = format!("{}:{}:1", field(5).as_text().unwrap_or_default(), field(4).as_int().unwrap_or(0));
        let fail = |error: Diagnostic| error.at(position.clone());
        let function = field(0).as_function().ok_or_else(|| fail(Diagnostic::new("a rule must name a function")))?;
        let (name, signature) = (function.source_name(), field(2).as_function());
        let parameters = signature.map_or_else(|| mangled_parameters(function), |it| source_parameters(function, it));
        let Some(partial) = field(1).as_function() else {
            let read_only = parameters.iter().filter(|parameter| parameter.is_read_only());
            self.inactive.entry(operation(function)).or_default().extend(read_only.filter_map(|read| read.index));
            return Ok(());
        };
        let number = field(3).as_int().unwrap_or(-1);
        if number as usize == UserRules::WHOLE_BODY {
            return self.replace(function, partial).map_err(fail);
        } else if number as usize == UserRules::ACCEPTS_TIES {
            let code = if function.is_declaration() { Vec::new() } else { function.instructions() };
            self.accepting_ties.extend(code.into_iter().find_map(|at| at.frames().pop()).map(|frame| frame.function));
            return Ok(());
        }
        let index = match signature {
            Some(_) => real_parameter(function, &parameters, number).map_err(fail)?,
            None => number as usize,
        };
        if !function.result_type().is_real() || function.result_type().is_vector() {
            return Err(fail(Diagnostic::new(format!("`{name}` does not return a real number, so it has no partial"))));
        }
        if partial.global_type() != function.global_type() {
            let error = format!("`{}` must have the same signature as `{name}`", partial.source_name());
            return Err(fail(Diagnostic::new(error)));
        }
        match self.partials.entry(operation(function)).or_default().insert(index, partial) {
            // A header's static function is a different copy in each file.
            Some(other) if other.source_name() != partial.source_name() => {
                let (first, second) = (other.source_name(), partial.source_name());
                Err(fail(Diagnostic::new(format!("this partial of `{name}` is both `{first}` and `{second}`"))))
            }
            _ => Ok(()),
        }
    }

    fn replace(&mut self, function: Function, body: Function) -> Result<(), Diagnostic> {
        let (name, rule) = (function.source_name(), body.source_name());
        let fault = match self.replacements.insert(operation(function), body).map(Function::source_name) {
            _ if body.global_type() != function.global_type() && !function.is_declaration() => {
                format!("`{rule}` must have the same signature as `{name}`")
            }
            _ if body == function => format!("`{name}` cannot be its own rule"),
            Some(other) if other != rule => format!("the rule of `{name}` is both `{other}` and `{rule}`"),
            _ => return Ok(()),
        };
        Err(Diagnostic::new(fault))
    }

    pub fn replacement(&self, function: Function) -> Option<Function> {
        if self.replacements.is_empty() { None } else { self.replacements.get(&operation(function)).copied() }
    }

    pub fn accepts_ties(&self, frame: &Frame) -> bool {
        self.accepting_ties.contains(&frame.function)
    }

    pub fn partials(&self, function: Function) -> Option<&Map<usize, Function>> {
        if self.partials.is_empty() { None } else { self.partials.get(&operation(function)) }
    }

    /// For an inactive function, the parameters that it only reads through.
    pub fn inactive(&self, function: Function) -> Option<&[usize]> {
        if self.inactive.is_empty() { None } else { self.inactive.get(&operation(function)).map(Vec::as_slice) }
    }
}
