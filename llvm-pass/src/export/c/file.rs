//! Puts the file together: headers, helpers, types, declarations, variables, the user's functions, and the runtime.

use super::data::Datum;
use super::expressions::{Meaning, Named, Printer, quoted};
use super::names::{self, Names};
use super::portable::HELPER;
use super::statements::Body;
use super::types::Types;
use super::{is_defined, library, signatures};
use crate::diagnostic::Diagnostic;
use crate::export::lift::lift;
use crate::export::tree::Ty;
use crate::ir::{Function, Map, Module, Note, Op, OrderedSet, Real, Set, Value};
use std::collections::BTreeSet;

/// These follow values along paths that cannot be taken, or judge what the user's own compiler has already judged.
const DOUBTFUL_WARNINGS: [&str; 21] = [
    "pragmas",
    "unknown-warning-option",
    "address",
    "alloc-size-larger-than=",
    "array-bounds",
    "builtin-declaration-mismatch",
    "dangling-pointer",
    "format",
    "free-nonheap-object",
    "incompatible-library-redeclaration",
    "maybe-uninitialized",
    "nonnull",
    "psabi",
    "restrict",
    "strict-aliasing",
    "stringop-overflow",
    "stringop-overread",
    "uninitialized",
    "unused-but-set-variable",
    "unused-result",
    "use-after-free",
];

const NO_TRAPS: &str = "/* Lets gcc compute both sides of a choice, which changes no value. */
#if defined __GNUC__ && !defined __clang__
#pragma GCC optimize(\"no-trapping-math\")
#endif";

/// The headers other than those of library functions, each with words that need it.
const HEADERS: [(&str, &str); 5] = [
    ("math.h", "INFINITY NAN fpclassify"),
    ("stdarg.h", "va_list"),
    ("stdbool.h", "bool true false"),
    ("stddef.h", "NULL"),
    ("stdint.h", "int8_t uint8_t int16_t uint16_t int64_t uint64_t uintptr_t INT32_MIN INT64_MIN"),
];

pub struct Contents {
    pub module: Module,
    /// The functions and variables, the exported ones first.
    pub needed: OrderedSet<Value>,
    pub exports: OrderedSet<Function>,
    /// A function that must run before the program does.
    pub start: Option<Function>,
    /// Better names than their own for some that are not exported.
    pub suggestions: Map<Value, String>,
    pub declared: Map<Value, String>,
}

fn is_provided(symbol: Value) -> bool {
    symbol.name().starts_with(HELPER) || !is_defined(symbol) && library::header_of(&symbol.name()).is_some()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
}

/// The lines before the first definition, for a file that goes on with this text.
fn preamble(module: Module, rest: &str, users_names: &Set<String>, borrows_names: bool, uses_memory: bool) -> String {
    let mut used: Set<&str> = words(rest).filter(|&word| !users_names.contains(word)).collect();
    let helpers = library::helpers();
    let helpers: Vec<&str> = helpers
        .iter()
        .filter(|(name, _)| name.split(' ').any(|name| used.contains(name)))
        .map(|helper| &*helper.1)
        .collect();
    used.extend(helpers.iter().flat_map(|text| text.lines()).filter(|line| !line.starts_with("/*")).flat_map(words));
    let mut headers: BTreeSet<&str> = used.iter().filter_map(|word| library::header_of(word)).collect();
    headers
        .extend(HEADERS.iter().filter(|(_, names)| names.split(' ').any(|name| used.contains(name))).map(|row| row.0));

    let source = quoted(module.source_file().as_bytes()).replace('*', "\\052");
    let mut head = vec![format!("/* Derivatives for {source}, written by adcc. */")];
    if borrows_names
        && headers.iter().any(|header| !header.starts_with("std") || ["stdio.h", "stdlib.h"].contains(header))
    {
        head.push(
            "#ifndef _ISOC99_SOURCE\n#define _ISOC99_SOURCE /* The headers declare standard names only. */\n#endif"
                .to_owned(),
        );
    }
    head.extend(headers.iter().map(|header| format!("#include <{header}>")));
    let mut parts = vec![head.join("\n")];
    if uses_memory {
        let ignored = DOUBTFUL_WARNINGS.map(|name| format!("#pragma GCC diagnostic ignored \"-W{name}\"\n")).concat();
        parts.push(format!("/* These warnings would be about paths that never run, or about the source. */\n#ifdef __GNUC__\n{ignored}#endif"));
        parts.push("/* Offsets and sizes are those of the target that this file was written for. */\ntypedef char needs_64_bit_pointers[sizeof(void *) == 8 ? 1 : -1];".to_owned());
    }
    parts.extend((used.contains("for") || used.contains("while")).then(|| NO_TRAPS.to_owned()));
    parts.extend(helpers.into_iter().map(str::to_owned));
    parts.join("\n\n")
}

impl Contents {
    fn is_private(&self, symbol: Value) -> bool {
        match symbol.as_function() {
            _ if !is_defined(symbol) => false,
            Some(function) => !self.exports.contains(&function),
            None => {
                symbol.is_local()
                    || symbol.is_read_only() && symbol.is_discardable()
                    || symbol.name().starts_with("__adcc_")
            }
        }
    }

    /// Whether the file must spell a symbol as it is, and takes it from no header.
    fn is_users(&self, symbol: Value) -> bool {
        !self.is_private(symbol) && !is_provided(symbol)
    }

    fn functions(&self) -> impl Iterator<Item = Function> + '_ {
        self.needed.iter().filter_map(|symbol| symbol.as_function())
    }

    fn accesses(&self) -> Vec<Ty> {
        let defined = self.functions().filter(|function| is_defined(**function));
        let accessed = |at: Value| match at.op() {
            Op::Load => Some(Ty::of(at.ty())),
            Op::Store => Some(Ty::of(at.operand(0).ty())),
            _ => None,
        };
        defined.flat_map(Function::instructions).filter_map(accessed).collect()
    }

    fn name_symbols(
        &self,
        types: &Types,
        data: &Map<Value, Datum>,
        names: &mut Names,
    ) -> Result<Map<Value, Named>, Diagnostic> {
        library::helpers().iter().flat_map(|(all, _)| all.split(' ')).for_each(|name| names.reserve(name));
        let (private, public): (Vec<Value>, Vec<Value>) =
            self.needed.iter().partition(|&&symbol| self.is_private(symbol));
        let mut symbols = Map::default();
        for symbol in public.into_iter().chain(private) {
            let own = symbol.name();
            let is_taken = self.module.function(&format!("{HELPER}{own}")).is_some_and(|it| self.needed.contains(&*it));
            let name = match data.get(&symbol).and_then(Datum::literal) {
                Some(literal) => literal,
                None if self.is_private(symbol) => {
                    names.fresh(self.suggestions.get(&symbol).unwrap_or(&names::suggestion(symbol)))
                }
                None if names::is_identifier(own.trim_start_matches(HELPER)) && !is_taken => {
                    own.trim_start_matches(HELPER).to_owned()
                }
                None => return Err(Diagnostic::new(format!("the external name `{own}`"))),
            };
            names.reserve(&name);
            let meaning = match symbol.as_function() {
                Some(function) => Meaning::Function(signatures::of_function(function, &self.declared, types)),
                None if is_provided(symbol) => {
                    Meaning::Object(super::types::Pointer { target: "FILE *".to_owned(), element: Ty::Pointer })
                }
                None => data[&symbol].meaning(types, &name),
            };
            symbols.insert(symbol, Named { name, meaning });
        }
        Ok(symbols)
    }

    /// The message of an error names what stands in the way.
    pub fn write(&self) -> Result<String, Diagnostic> {
        self.exports.iter().try_for_each(|&function| signatures::check_export(function))?;
        let accesses = self.accesses();
        let count = |format: &Real| accesses.iter().filter(|&&ty| ty == Ty::Real(*format)).count();
        let types = Types::new([Real::Single, Real::Double].into_iter().max_by_key(count).expect("there are two"));
        let variables = || self.needed.iter().copied().filter(|symbol| symbol.as_function().is_none());
        let datum = |variable| Ok((variable, Datum::new(self.module, variable, is_defined(variable))?));
        let data = variables().map(datum).collect::<Result<Map<_, _>, Diagnostic>>()?;
        let mut names = Names::default();
        let symbols = self.name_symbols(&types, &data, &mut names)?;
        let printer = || Printer {
            module: self.module,
            types: &types,
            symbols: &symbols,
            variables: Map::default(),
            last_parameter: String::new(),
        };

        let (mut prototypes, mut own, mut of_runtime) = (Vec::new(), Vec::new(), Vec::new());
        for function in self.functions().filter(|function| !is_provided(**function)) {
            let Named { name, meaning: Meaning::Function(parameters) } = &symbols[&*function] else {
                unreachable!("a function")
            };
            let is_runtime = function.note(Note::Runtime).is_some();
            let class = match (self.is_private(*function), is_runtime) {
                (false, _) => "",
                _ if self.start == Some(function) => "static AT_START ",
                (true, false) => "static ",
                (true, true) if function.has_attribute("noinline") => "static OUTLINED ",
                (true, true) => "static inline ",
            };
            let head = format!("{class}{}", types.declare(Ty::of(function.result_type()), name));
            if function.is_used() && name != "main" {
                let list = parameters.iter().map(|parameter| parameter.declare("", &types));
                prototypes.push(format!("{head}{};", signatures::list(list, function.global_type().is_variadic())));
            }
            if is_defined(*function) {
                let (list, body) = Body::write(&lift(function), printer(), &mut names);
                if is_runtime { &mut of_runtime } else { &mut own }.push(format!("{head}{list} {{\n{body}}}"));
            }
        }

        let (mut declarations, mut definitions) = (Vec::new(), Vec::new());
        for variable in variables().filter(|variable| !is_provided(*variable) && data[variable].literal().is_none()) {
            let (datum, is_private) = (&data[&variable], self.is_private(variable));
            let declaration = datum.declaration(&printer());
            // The first value of one variable may be the address of a later one.
            if !is_defined(variable)
                || variable.users().iter().any(|user| !user.is_instruction() && user.op() != Op::Gep)
                || variable
                    .users()
                    .iter()
                    .any(|user| user.is_constant_expression() && user.users().iter().any(|user| !user.is_instruction()))
            {
                let shared = if variable.is_optional() { "extern SHARED" } else { "extern" };
                declarations.push(format!("{} {declaration};", if is_private { "static" } else { shared }));
            }
            if is_defined(variable) {
                definitions.push(format!(
                    "{} {declaration}{};",
                    if is_private { "static" } else { "SHARED" },
                    datum.first_value(&printer())
                ));
            }
        }

        if let Some(first) = of_runtime.first_mut() {
            first.insert_str(
                0,
                "/* The rest is adcc's runtime: the tape, and the shadows of memory that has none of its own. */\n\n",
            );
        }
        let lists = [types.definitions(), prototypes, declarations, definitions].map(|lines| lines.join("\n"));
        let rest: Vec<String> =
            lists.into_iter().filter(|list| !list.is_empty()).chain(own).chain(of_runtime).collect();
        let rest = rest.join("\n\n");
        let users_names = Set::from_iter(self.needed.iter().filter(|&&it| self.is_users(it)).map(|it| it.name()));
        let is_plain = |function: Function| self.exports.contains(&function) || is_provided(*function);
        let borrows_names = !self.functions().all(is_plain) || !data.is_empty();
        let is_foreign = |function: Function| !is_defined(*function) && !is_provided(*function);
        let has_storage = rest.contains("any_")
            || rest.contains("double4")
            || self.functions().any(is_foreign)
            || !data.is_empty()
            || words(&rest).any(|word| ["malloc", "memset", "memcpy", "free"].contains(&word));
        Ok(format!(
            "{}\n\n{rest}\n",
            preamble(self.module, &rest, &users_names, borrows_names, has_storage || self.has_stack_arrays())
        ))
    }

    fn has_stack_arrays(&self) -> bool {
        let defined = self.functions().filter(|function| is_defined(**function));
        defined.flat_map(|function| function.entry().instructions()).any(|at| at.op() == Op::Alloca)
    }
}
