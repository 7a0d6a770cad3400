//! What external functions do: to memory, and to the world beyond it. One that is not in the table has no derivative.
//!
//! Functions that move reals or pointers about have a model in `runtime/models` instead of an `Effect`.

mod paths;
mod table;

use crate::ir::{Builder, Function, Map, Module, Op, Value};
use crate::runtime::Operation;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocator {
    /// The argument that holds the size, and one that multiplies it.
    size: usize,
    count: Option<usize>,
    /// A request's own block, which may be gone before an outer request reverses.
    pub is_shadow: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Allocate(Allocator),
    /// Releases the block at argument 0.
    Free,
    /// `(to, from, bytes)`
    Copy,
    /// Overwrites the bytes at argument 0 with constants. This argument holds their count.
    Fill(usize),
    /// Returns the address in argument 0.
    Pass,
    /// Writes nothing that the program can read, and returns nothing that has a derivative.
    Inspect,
    /// May also write text or integers through its pointers.
    WriteText,
    /// May also write pointers to a library's own memory.
    WriteObject,
    /// Writes the reals that its format names; the argument that holds the format.
    Scan(usize),
    /// `(context, site, bytes)`: the tape of an inner request.
    Push,
    Pop,
    /// `(context, primal, shadow, bytes)`: an inner request makes a shadow reachable through its map.
    Bind,
    /// `(context)`: an inner request ends.
    Release,
}

impl Allocator {
    pub fn bytes(self, builder: &Builder, call: Value) -> Value {
        let size = call.operand(self.size);
        self.count.map_or(size, |count| builder.binary(Op::Mul, size, call.operand(count)))
    }

    pub fn zeroes(self, call: Value) -> bool {
        self.count.is_some() || call.callee().is_some_and(|callee| callee.name().contains("alloc_zeroed"))
    }

    /// Whether `realloc` accepts the block.
    pub fn is_malloc(self, call: Value) -> bool {
        call.callee().is_some_and(|callee| !callee.name().starts_with('_'))
    }

    pub fn constant_bytes(self, call: Value) -> Option<i64> {
        let count = self.count.map_or(Some(1), |count| call.operand(count).as_int())?;
        call.operand(self.size).as_int()?.checked_mul(count)
    }
}

/// The size that a call of a deallocator is given, if any.
pub fn freed_bytes(free: Value) -> Option<Value> {
    is_listed(&free.callee()?.name(), "_ZdlPvm* _ZdaPvm* _R*").then(|| free.operand(1))
}

/// What a call has to do with state that the program cannot see, which decides whether it can be made again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum World {
    /// It only works on what it is given.
    Private,
    /// It asks a generator or a clock.
    Draws,
    Seeds,
    /// It uses a file, and writes none of the program's memory.
    File,
    /// It reads a file into memory.
    Input,
    /// It is a step of one of Fortran's statements on an external unit.
    Unit,
    AtExit,
    /// It starts or ends the initialisation of a C++ static.
    Guard,
    Lock,
    /// It has state of its own, and writes through its pointers.
    Stateful,
    /// It is part of adcc's runtime or of OpenMP's.
    Runtime,
    Unknown,
}

/// All the memory that a call writes, by the numbers of its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Extent {
    Nothing,
    /// The pointer, which may be null, and a constant count of bytes.
    Bytes(usize, i64),
    /// The pointer and the count of bytes.
    Counted(usize, usize),
    /// The pointer, and two factors of that count.
    Items(usize, usize, usize),
    /// The pointer and the most bytes. The call returns the line that it leaves there, or null.
    Line(usize, usize),
    /// The pointer, which leads into a variable: any bytes of that.
    Variable(usize),
    /// A C++ reference to a number.
    Reference(usize),
    /// A Fortran descriptor.
    Elements(usize),
}

/// The same for one call. A range is a start and a count of bytes.
#[derive(Clone, Copy)]
pub enum Written {
    Range([Value; 2]),
    Line([Value; 2]),
    Elements(Value),
}

/// How bytes, which keep no derivatives, leave the program or come into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    ToFile,
    FromFile,
    /// Later input may come from a part of a file that has been written.
    Seeks,
    /// It makes a real from text.
    Parses,
}

/// How a call orders the accesses of different threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Synchronisation {
    Barrier,
    /// What follows may see what another thread did.
    Acquire,
    /// Another thread may see what came before.
    Release,
    Both,
}

pub struct Row {
    names: &'static str,
    pub effect: Option<Effect>,
    pub world: World,
    pub flow: Option<Flow>,
    pub order: Option<Synchronisation>,
    extent: Option<Extent>,
    is_output: bool,
}

const fn allocate(size: usize, count: Option<usize>, is_shadow: bool) -> Effect {
    Effect::Allocate(Allocator { size, count, is_shadow })
}

/// For a function whose model calls it.
const fn modelled(world: World, names: &'static str) -> Row {
    Row { names, effect: None, world, flow: None, order: None, extent: None, is_output: false }
}

const fn row(effect: Effect, world: World, names: &'static str) -> Row {
    let extent = if matches!(effect, Effect::Inspect) { Some(Extent::Nothing) } else { None };
    Row { effect: Some(effect), extent, ..modelled(world, names) }
}

impl Row {
    const fn writes(self, extent: Extent) -> Row {
        Row { extent: Some(extent), ..self }
    }

    const fn flows(self, flow: Flow) -> Row {
        Row { flow: Some(flow), ..self }
    }

    const fn orders(self, order: Synchronisation) -> Row {
        Row { order: Some(order), ..self }
    }

    const fn prints(self) -> Row {
        Row { is_output: true, ..self }
    }

    fn named(name: &str) -> Option<&'static Row> {
        /// By whole names, and by prefixes.
        static INDEX: LazyLock<[Map<&str, &Row>; 2]> = LazyLock::new(|| {
            let mut index = [Map::default(), Map::default()];
            for (pattern, row) in table::ROWS.iter().flat_map(|row| row.names.split(' ').map(move |it| (it, row))) {
                let earlier = index[usize::from(pattern.ends_with('*'))].insert(pattern.trim_end_matches('*'), row);
                assert!(earlier.is_none(), "`{pattern}` is in two rows");
            }
            index
        });
        let mut starts = (1..=name.len().min(LONGEST_PREFIX)).rev().filter_map(|length| name.get(..length));
        INDEX[0].get(name).or_else(|| starts.find_map(|start| INDEX[1].get(start))).copied()
    }

    /// For the symbol of a function that a library defines.
    pub fn of_symbol(symbol: &str) -> Option<&'static Row> {
        Row::named(symbol).or_else(|| Row::named(&paths::path_of(symbol)?))
    }

    pub fn of(function: Function) -> Option<&'static Row> {
        let symbol = function.name();
        // A body under a C library's name is the user's own function. Placement new is one too.
        let is_ours = ["__adcc_", "_Fortran", "__clang_call_terminate"].iter().any(|start| symbol.starts_with(start));
        // glibc's headers give these a body, which reads what other functions write to the stream unseen.
        if function.is_declaration() || is_ours || is_listed(&symbol, "feof_unlocked ferror_unlocked") {
            Row::of_symbol(&symbol)
        } else {
            Row::named(&paths::path_of(&symbol)?)
        }
    }

    pub fn of_call(call: Value) -> Option<&'static Row> {
        Row::of(call.callee()?)
    }
}

const LONGEST_PREFIX: usize = 48;

/// Whether a symbol is among names separated by spaces. One that ends in `*` is a prefix.
pub fn is_listed(symbol: &str, names: &str) -> bool {
    names.split(' ').any(|name| name.strip_suffix('*').map_or(name == symbol, |prefix| symbol.starts_with(prefix)))
}

pub fn effect_of(function: Function) -> Option<Effect> {
    Row::of(function)?.effect
}

pub fn world_of(call: Value) -> World {
    Row::of_call(call).map_or(World::Unknown, |row| row.world)
}

/// A call that only prints, and whose result at most goes to another such call.
pub fn is_output(call: Value) -> bool {
    let goes_on =
        |user: Value| if user.op() == Op::Phi { user.users().into_iter().all(is_output) } else { is_output(user) };
    Row::of_call(call).is_some_and(|row| row.is_output) && call.users().into_iter().all(goes_on)
}

/// What a `scanf` does with one argument.
pub struct Assignment {
    /// `None` for text.
    pub bytes: Option<i64>,
    /// Whether it adds to the result, which `%n` does not.
    pub counts: bool,
}

pub fn scanned(call: Value, format: usize) -> Option<Vec<Assignment>> {
    let format = call.operand(format).as_text().filter(|format| !format.contains(['$', '[']))?.replace("%%", "");
    let assignment = |conversion: &str| {
        let rest = conversion.trim_start_matches(|c: char| c.is_ascii_digit() || c == '\'');
        let (length, letter) = rest.split_at(rest.find(|c| !"hlLqjzt".contains(c)).unwrap_or(0));
        let is_real = letter.starts_with(|c| "aefgAEFG".contains(c));
        let bytes = match length {
            "L" | "ll" | "q" if is_real => call.function().module().long_double().size() as i64,
            "" => 4,
            "h" => 2,
            "hh" => 1,
            _ => 8,
        };
        let is_number = is_real || letter.starts_with(|c| "diouxXn".contains(c));
        Assignment { bytes: is_number.then_some(bytes), counts: !letter.starts_with('n') }
    };
    Some(format.split('%').skip(1).filter(|conversion| !conversion.starts_with('*')).map(assignment).collect())
}

/// The start and the size of the variable that an address lies in. One that outlives its frame has moved to the tape.
fn variable_around(address: Value, module: Module) -> Option<[Value; 2]> {
    let start = address.gep_base();
    let bytes = match start.op() {
        Op::Alloca => start.allocated_bytes()?,
        _ if start.is_global_variable() => module.stride_of(start.global_type()),
        _ => return start.performs(Operation::Push).then(|| [start, start.operand(2)]),
    };
    (bytes > 0).then(|| [start, module.i64(bytes as i64)])
}

/// The extents of a call, if they are all known.
fn extents_of(call: Value) -> Option<Vec<Extent>> {
    let row = Row::of_call(call)?;
    let extents = match (row.effect, row.extent) {
        (Some(Effect::Scan(format)), _) => {
            let assignments = scanned(call, format)?.into_iter().zip(format + 1..call.arguments().len());
            return assignments.map(|(it, index)| Some(Extent::Bytes(index, it.bytes?))).collect();
        }
        (_, Some(Extent::Nothing)) => Vec::new(),
        (_, Some(Extent::Reference(index))) => {
            vec![Extent::Bytes(
                index,
                paths::referent_bytes(&call.callee()?.name(), call.function().module().long_double())?,
            )]
        }
        (_, Some(Extent::Variable(index))) => {
            variable_around(*call.arguments().get(index)?, call.function().module())?;
            vec![Extent::Variable(index)]
        }
        (_, extent) => vec![extent?],
    };
    // Nothing keeps a program from declaring a function with fewer parameters.
    let last_argument = |extent: &Extent| match *extent {
        Extent::Bytes(last, _) | Extent::Counted(_, last) | Extent::Items(.., last) | Extent::Line(_, last) => last,
        Extent::Elements(last) | Extent::Reference(last) | Extent::Variable(last) => last,
        Extent::Nothing => 0,
    };
    extents.iter().all(|extent| last_argument(extent) < call.arguments().len()).then_some(extents)
}

pub fn has_known_writes(call: Value) -> bool {
    extents_of(call).is_some()
}

/// All that a call writes, if that is known. The builder computes counts.
pub fn written_by(call: Value, builder: &Builder) -> Option<Vec<Written>> {
    let count = |index: usize| builder.resize_int(call.operand(index), builder.module.int(64), false);
    let written = |extent| match extent {
        Extent::Bytes(start, bytes) => Some(Written::Range([call.operand(start), builder.module.i64(bytes)])),
        Extent::Counted(start, bytes) => Some(Written::Range([call.operand(start), count(bytes)])),
        Extent::Items(start, size, items) => {
            Some(Written::Range([call.operand(start), builder.binary(Op::Mul, count(size), count(items))]))
        }
        Extent::Line(start, bytes) => Some(Written::Line([call.operand(start), count(bytes)])),
        Extent::Variable(address) => variable_around(call.operand(address), builder.module).map(Written::Range),
        Extent::Elements(array) => Some(Written::Elements(call.operand(array))),
        Extent::Nothing | Extent::Reference(_) => None,
    };
    Some(extents_of(call)?.into_iter().filter_map(written).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_finds_its_own_row() {
        for row in table::ROWS {
            for name in row.names.split(' ').map(|name| name.replace('*', "~")) {
                assert!(Row::named(&name).is_some_and(|found| found.names == row.names), "{name}");
            }
        }
    }
}
