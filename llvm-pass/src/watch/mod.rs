//! Makes the runs that a driver of matrices needs into one call of the function.
//!
//! The target of such a request takes the driver's `struct watch` as its last parameter, and the prepared code reports
//! to it, before any derivative is added:
//! 1. how far it goes through the marked pointers, so that the driver can make their shadows as large;
//! 2. what it writes and frees of the memory that was there before, so that each run can start as the first did;
//! 3. its calls of generators, clocks and files. Only the first run makes those, and the others get the same answers.
//!
//! The first run is a survey, which has no derivatives. A function with effects that cannot be seen must not run once
//! more for that. Its sweeps then check that they stay within their shadows, and the driver checks that they agree.

mod calls;
mod memory;
mod once;
mod slice;
mod stretches;

pub use stretches::{Stretch, Stretches};

use crate::analysis::{Facts, Precision};
use crate::ir::{Builder, Function, Map, Note, OrderedSet, Passes, Type, Value};
use crate::prepare::Preparation;
use crate::request::{Request, Role, Site};
use crate::runtime;
use calls::{Act, Acts};

/// Each report of a write, and the same under a name that lets a request see what it copies.
const REVEALED: [[&str; 2]; 2] = [["watch_write", "save_contents"], ["watch_write_elements", "save_elements"]];

/// To the user's requests, saving memory and putting it back are copies like any others.
pub fn reveal_writes(target: Function, derivative: Function) {
    let (mut reached, mut next) = (OrderedSet::from_iter(target.note(Note::Outermost).map(|_| derivative)), 0);
    while let Some(&function) = reached.get_index(next) {
        for call in function.call_sites() {
            match REVEALED.iter().find(|[hidden, _]| call.calls(&format!("__adcc_{hidden}"))) {
                Some([_, plain]) => call.set_callee(runtime::function(target.module(), plain)),
                None => reached.extend(call.callee().filter(|callee| !callee.is_declaration())),
            }
        }
        next += 1;
    }
}

/// The calls that report to the watch. They get it once all are known.
#[derive(Default)]
struct Reports(Vec<Value>);

impl Reports {
    fn add(&mut self, builder: &Builder, name: &str, arguments: &[Value]) -> Value {
        let call = runtime::call(builder, name, &[&[builder.module.pointer().poison()], arguments].concat());
        self.0.push(call);
        call
    }

    fn connect(self, preparation: &mut Preparation, root: Function) {
        if self.0.iter().any(|call| call.function() != root) {
            preparation.pass_last_parameter_down();
        }
        let mut watches = Map::default();
        for call in self.0 {
            let function = call.function();
            call.set_operand(
                0,
                *watches.entry(function).or_insert_with(|| function.parameters().pop().expect("it has one")),
            );
        }
    }
}

pub struct Watched {
    root: Function,
    doubts: i64,
    /// Where the cause of the doubts is.
    position: String,
    /// Whether the bodies in other files could change what is reported.
    pub is_provisional: bool,
}

impl Watched {
    /// The function that stands for a survey's request. `ty` is the request's.
    pub fn survey(&self, ty: Type) -> Function {
        let (function, arity) = (self.root.sibling("survey", ty), self.root.parameters().len());
        let (builder, arguments) = (Builder::at_end(function.add_block()), &function.parameters()[..arity]);
        match self.doubts {
            0 => builder.call(self.root, arguments),
            doubts => runtime::call(
                &builder,
                "watch_doubt",
                &[arguments[arity - 1], builder.module.i32(doubts), builder.module.text(&self.position)],
            ),
        };
        builder.ret(Some(ty.result()).filter(|ty| !ty.is_void()).map(Type::zero));
        reveal_writes(self.root, function);
        function
    }
}

/// The survey and the sweeps of one driver have the same code, so they come to the same doubts.
pub fn instrument(
    preparation: &mut Preparation,
    passes: &Passes,
    role: Role,
    request: &Request,
    site: &Site,
    precision: &Precision,
) -> Watched {
    preparation.program().functions().for_each(|function| passes.run(function, "loop-simplify"));
    let (program, mut reports) = (preparation.program(), Reports::default());
    let (facts, root) = (Facts::new(&program, request, site, precision, false), program.root());
    let acts = Acts::new(&facts);
    let frame = acts.doubted.and_then(|at| program.trail(at).flat_map(Value::frames).next());
    let position = frame.map_or_else(|| request.position.clone(), |frame| frame.position);
    let watched = Watched { root, doubts: acts.doubts, position, is_provisional: acts.is_provisional };
    let is_only_run = acts.doubts != 0 && role != Role::Any;
    if is_only_run && role == Role::Survey {
        return watched;
    }
    let unneeded = if role == Role::Survey { slice::unneeded(&facts, &acts) } else { OrderedSet::default() };
    let mut memory = memory::Memory::new(&facts, &acts, &mut reports);
    if role == Role::Survey || acts.doubts != 0 {
        memory.report_reach(request);
    }
    let is_recorded = role != Role::Last && acts.doubts & calls::UNRECORDED == 0;
    if is_recorded {
        memory.report_changes(&unneeded);
    } else {
        drop(memory);
    }
    unneeded.into_iter().for_each(|at| at.replace(if at.ty().is_void() { at } else { at.ty().zero() }));
    for (&call, &act) in acts.all.iter().filter(|_| !is_only_run) {
        match act {
            Act::Once(answer) if acts.skips(call) => once::restrict(call, answer, &mut reports),
            Act::Guard(change) if is_recorded => once::pause(call, change, &mut reports),
            _ => {}
        }
    }
    reports.connect(preparation, root);
    if role == Role::Survey {
        preparation.program().functions().for_each(|function| passes.run(function, "unreachableblockelim,adce"));
    }
    watched
}
