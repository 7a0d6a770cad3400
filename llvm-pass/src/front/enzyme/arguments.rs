//! Pairs the arguments of a request with the parameters of its function, as they are after the ABI has split structs.

use super::markers::{self, Activity, Marker};
use super::split::Halving;
use crate::diagnostic::Diagnostic;
use crate::front::origins::origin;
use crate::ir::{Function, Type, Value};
use crate::request::{Mode, Width};

/// What is passed for one parameter. The numbers count the arguments of the request.
pub struct Passed {
    pub ty: Type,
    pub activity: Activity,
    pub value: usize,
    /// One for each lane, or just the first if there is a stride.
    pub shadows: Vec<usize>,
    pub stride: Option<usize>,
    pub is_by_reference: bool,
    /// Whether the caller has no use for what it points at, and so may pass null.
    pub is_unneeded: bool,
}

pub struct Reading {
    pub mode: Mode,
    pub width: Width,
    pub function: Function,
    pub parameters: Vec<Passed>,
    pub result: Option<Activity>,
    pub keeps_value: bool,
    pub has_runtime_activity: bool,
    pub halving: Halving,
}

fn function_index(call: Value) -> usize {
    call.hidden_result_type().is_some().into()
}

pub fn function_argument(call: Value) -> Option<Value> {
    call.arguments().get(function_index(call)).copied()
}

/// A type in the words of C.
pub fn describe(ty: Type) -> String {
    match format!("{ty:?}").as_str() {
        "ptr" => "a pointer".to_owned(),
        "x86_fp80" => "`long double`".to_owned(),
        _ if ty.is_int() => format!("an integer of {} bits", ty.int_bits()),
        _ if ty.is_vector() => format!("{} packed numbers", ty.count()),
        name => format!("`{name}`"),
    }
}

/// Integers may have been promoted, and a constant may be narrower than its parameter.
fn fits(argument: Value, ty: Type) -> bool {
    let is_exact = |from: Type| from.int_bits() > ty.int_bits() || argument.as_int().is_some_and(|number| number >= 0);
    match argument.ty() {
        from if from.is_int() && from != ty && ty.is_int() => is_exact(from),
        from if from.is_int() && ty.is_pointer() => argument.is_zero(),
        from => from == ty,
    }
}

/// What the markers before a value say.
#[derive(Default, PartialEq)]
struct Prefix {
    activity: Option<Activity>,
    size_by_reference: Option<i64>,
    stride: Option<usize>,
    is_unneeded: bool,
}

struct Reader {
    call: Value,
    arguments: Vec<Value>,
    next: usize,
    /// Under `enzyme_interleave`: where it stands, and where the next shadow does.
    interleaved: Option<(usize, usize)>,
    is_split: bool,
    reading: Reading,
}

impl Reader {
    fn end(&self) -> usize {
        self.interleaved.map_or(self.arguments.len(), |(marker, _)| marker)
    }

    fn wrong_count(&self, fault: &str) -> Diagnostic {
        let name = self.reading.function.source_name();
        let shadowed = if self.reading.mode == Mode::Forward { "pointer and real number" } else { "pointer" };
        let shadows = match self.reading.width {
            Width::Lanes(count) => format!("{count} shadows"),
            _ => "shadow".to_owned(),
        };
        Diagnostic::new(format!("this request has too {fault} arguments for `{name}`"))
            .help(format!("every {shadowed} is followed by its {shadows}, unless enzyme_const comes before it"))
    }

    fn take(&mut self) -> Result<usize, Diagnostic> {
        self.next += 1;
        if self.next <= self.end() { Ok(self.next - 1) } else { Err(self.wrong_count("few")) }
    }

    fn take_shadow(&mut self) -> Result<usize, Diagnostic> {
        let Some((marker, shadow)) = self.interleaved else { return self.take() };
        self.interleaved = Some((marker, shadow + 1));
        if shadow < self.arguments.len() { Ok(shadow) } else { Err(self.wrong_count("few")) }
    }

    fn take_constant(&mut self, marker: &str) -> Result<i64, Diagnostic> {
        let index = self.take()?;
        let number = origin(self.arguments[index]).as_int();
        number.ok_or_else(|| Diagnostic::new(format!("`{marker}` must be followed by a constant integer")))
    }

    /// Reads up to the next value.
    fn read_markers(&mut self) -> Result<Prefix, Diagnostic> {
        let mut prefix = Prefix::default();
        while let Some(name) = self.arguments[self.next..self.end()].first().copied().and_then(markers::behind) {
            self.next += 1;
            prefix.is_unneeded |= name.starts_with("enzyme_dupnoneed");
            match markers::named(&name) {
                Some(Marker::Argument(given)) if prefix.activity.is_none() => prefix.activity = Some(given),
                Some(Marker::Strided) if prefix.activity.is_none() => {
                    (prefix.activity, prefix.stride) = (Some(Activity::Duplicated), Some(self.take()?))
                }
                Some(Marker::Result(given)) => self.reading.result = Some(given),
                Some(Marker::KeepValue(keeps)) => self.reading.keeps_value = keeps,
                Some(Marker::ByReference) => prefix.size_by_reference = Some(self.take_constant(&name)?),
                Some(Marker::Width) => _ = self.take()?,
                Some(Marker::Room) if self.is_split => self.reading.halving.room = Some(self.take_constant(&name)?),
                Some(Marker::Buffer) if self.is_split => self.reading.halving.buffer = Some(self.take()?),
                Some(Marker::KeepTape) if self.is_split => self.reading.halving.keeps_tape = true,
                Some(Marker::Room | Marker::Buffer | Marker::KeepTape) => {
                    return Err(Diagnostic::new(format!(
                        "`{name}` belongs to __enzyme_augmentfwd and __enzyme_reverse"
                    )));
                }
                Some(Marker::Redundant) => {}
                Some(Marker::RuntimeActivity) => self.reading.has_runtime_activity = true,
                Some(_) => return Err(Diagnostic::new(format!("`{name}` stands where a value must"))),
                None => {
                    let error = Diagnostic::new(format!("`{name}` is not a marker that adcc knows"));
                    return Err(error.help("to pass a variable of this name, copy it into an expression: add 0"));
                }
            }
        }
        Ok(prefix)
    }

    fn default_activity(&self, ty: Type) -> Activity {
        match self.reading.parameters.last() {
            Some(previous) if self.interleaved.is_some() => previous.activity,
            _ if ty.is_real() && self.reading.mode == Mode::Reverse => Activity::Out,
            _ if ty.is_real() || ty.is_pointer() => Activity::Duplicated,
            _ => Activity::Constant,
        }
    }

    fn check_type(&self, index: usize, parameter: Value, is_by_reference: bool) -> Result<(), String> {
        let (argument, module) = (self.arguments[index], self.reading.function.module());
        let ty = if is_by_reference { module.pointer() } else { parameter.ty() };
        let size = |copied: Option<Type>| copied.map(|ty| module.size_of(ty));
        let copied = size(self.call.by_value_argument_type(index));
        match markers::behind(argument) {
            Some(name) => Err(format!("lacks a value or a shadow where `{name}` stands")),
            None if copied.is_some() && copied != size(parameter.by_value_type()) => {
                Err("is given a struct by value that is not of its type".to_owned())
            }
            None if fits(argument, ty) => Ok(()),
            None => Err(format!("is {}, but is given {}", describe(ty), describe(argument.ty()))),
        }
    }

    fn check_activity(&self, passed: &Passed, index: usize) -> Result<(), String> {
        let (ty, mode, function) = (passed.ty, self.reading.mode, self.reading.function);
        // clang marks scalars `noundef`, and the pieces of a struct not. flang marks nothing, and splits nothing.
        let is_whole = |argument: usize| self.call.argument_has(argument, "noundef");
        let is_piece = |argument: usize| is_whole(function_index(self.call)) && !is_whole(argument);
        let continues = index + 1 < function.parameters().len() && !function.parameter_has(index + 1, "noundef");
        let fault = match (passed.activity, passed.shadows.first().copied()) {
            _ if passed.stride.is_some_and(|stride| !self.arguments[stride].ty().is_int()) => {
                "is marked `enzyme_dupv`, which must be followed by a stride in bytes"
            }
            _ if passed.stride.is_some() && !ty.is_pointer() && !passed.is_by_reference => {
                "is marked `enzyme_dupv`, but is no pointer"
            }
            (Activity::Out, _) if mode == Mode::Forward => "is marked `enzyme_out`, which forward mode does not have",
            (Activity::Out, _) if !ty.is_real() => "is marked `enzyme_out`, but is no real number passed by value",
            (_, None) => return Ok(()),
            _ if ty.is_real() && mode == Mode::Reverse => {
                "is a real number passed by value, so in reverse mode it takes `enzyme_out` and no shadow"
            }
            _ if ty.is_int() && ty.int_bits() >= 64 => "is an integer, or a struct passed as one, and takes no shadow",
            (_, Some(shadow)) if mode == Mode::Reverse && self.call.by_value_argument_type(shadow).is_some() => {
                "has its shadow passed by value, which would lose the gradient; pass the shadow's address"
            }
            (_, Some(shadow))
                if shadow == passed.value + 1 && continues && is_piece(passed.value) && is_piece(shadow) =>
            {
                "is half of a struct, whose other half would be read as its shadow; pass the struct by pointer"
            }
            _ => return Ok(()),
        };
        Err(fault.to_owned())
    }

    fn read_parameter(&mut self, index: usize, parameter: Value) -> Result<(), Diagnostic> {
        let (ty, function) = (parameter.ty(), self.reading.function);
        let Prefix { activity, size_by_reference: size, stride, is_unneeded } = self.read_markers()?;
        let activity = activity.unwrap_or_else(|| self.default_activity(ty));
        let value = self.take()?;
        let lanes = if stride.is_some() { 1 } else { self.reading.width.lanes() };
        let shadows = (0..lanes).filter(|_| activity == Activity::Duplicated).map(|_| self.take_shadow());
        let passed = Passed {
            ty,
            activity,
            value,
            shadows: shadows.collect::<Result<_, _>>()?,
            stride,
            is_by_reference: size.is_some(),
            is_unneeded,
        };

        let number = self.reading.parameters.len();
        let fail =
            |fault: String| Diagnostic::new(format!("argument {number} of `{}` {fault}", function.source_name()));
        if size.is_some_and(|size| size < function.module().size_of(ty) as i64) {
            return Err(fail("is larger than the size after `enzyme_byref`".to_owned()));
        }
        self.check_activity(&passed, index).map_err(fail)?;
        for argument in [value].into_iter().chain(passed.shadows.iter().copied()) {
            let is_promoted = ty.is_real() && self.arguments[argument].ty().is_real();
            let help = match is_promoted {
                true => "`...` turns a float into a double: declare the request with the types of its arguments",
                false => "arguments are not converted, and each pointer takes a shadow unless it is enzyme_const",
            };
            self.check_type(argument, parameter, passed.is_by_reference).map_err(|fault| fail(fault).help(help))?;
        }
        self.reading.parameters.push(passed);
        Ok(())
    }
}

fn is_marker(argument: Value, marker: Marker) -> bool {
    markers::behind(argument).and_then(|name| markers::named(&name)) == Some(marker)
}

/// `enzyme_width` may stand anywhere, and holds for all arguments.
fn width(arguments: &[Value]) -> Result<Width, Diagnostic> {
    let given = arguments.windows(2).filter(|pair| is_marker(pair[0], Marker::Width));
    match given.map(|pair| origin(pair[1]).as_int()).collect::<Vec<_>>()[..] {
        [] | [Some(1)] => Ok(Width::Scalar),
        [count] => Width::counted(count, "`enzyme_width`"),
        _ => Err(Diagnostic::new("`enzyme_width` is given twice")),
    }
}

pub fn read(call: Value, mode: Mode, is_split: bool) -> Result<Reading, Diagnostic> {
    let function = function_argument(call).and_then(|argument| origin(argument).as_function()).ok_or_else(|| {
        Diagnostic::new("the first argument of this request must be a function that is known at compile time")
            .help("for a pointer that is chosen at run time, use __ad_forward or __ad_reverse from <ad.h>")
    })?;
    if function.global_type().is_variadic() {
        let error = Diagnostic::new(format!("`{}` takes a variable number of arguments", function.source_name()));
        return Err(error.help("differentiate a function with fixed parameters that calls it"));
    }
    let arguments = call.arguments();
    let is_interleave = |&argument: &Value| is_marker(argument, Marker::Interleave);
    let interleaved = arguments.iter().position(is_interleave).map(|marker| (marker, marker + 1));
    let (width, (parameters, result, keeps_value, has_runtime_activity, halving)) =
        (width(&arguments)?, Default::default());
    let reading = Reading { mode, width, function, parameters, result, keeps_value, has_runtime_activity, halving };
    let mut reader = Reader { call, arguments, next: function_index(call) + 1, interleaved, is_split, reading };
    for (index, parameter) in function.parameters().into_iter().enumerate().skip(function_index(*function)) {
        reader.read_parameter(index, parameter)?;
    }
    while is_split && reader.read_markers()? == Prefix::default() && reader.next < reader.end() {
        let index = reader.take()?;
        reader.reading.halving.rest.push(index);
    }
    let has_shadows_left = reader.interleaved.is_some_and(|(_, shadow)| shadow < reader.arguments.len());
    if reader.read_markers()? != Prefix::default() || reader.next < reader.end() || has_shadows_left {
        return Err(reader.wrong_count("many"));
    }
    Ok(reader.reading)
}
