//! Finds active values that go into a string, a stream or a file, which keep no derivatives, and may come back.
//!
//! Printing a value is harmless, and so is reading input. Only a way from the one to the other is refused. The ways
//! lead between *holders*, each a whole object.

use super::refusals::{is_active_value, reaches_active_memory, touches_active};
use super::{Activity, Fact, Facts, ObjectId, Shape};
use crate::diagnostic::Diagnostic;
use crate::ir::{Op, Set, Value};
use crate::prepare::Program;
use crate::rules::text::{Route, TextCall, is_console};
use crate::rules::{Effect, fortran};

/// The instructions that may lie between the load of a character and its store.
const LONGEST_CONVERSION: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Object(ObjectId),
    /// All that exists on entry.
    Outside,
    Files,
}

/// How a value left.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Text,
    Bytes,
}

/// Whether a call of a library writes memory, if this is one.
fn library_writes(program: &Program, call: Value) -> Option<bool> {
    match Shape::of(program, call) {
        Shape::Effect(Effect::WriteText | Effect::WriteObject) => Some(true),
        Shape::Effect(Effect::Inspect) => Some(false),
        _ => None,
    }
}

fn is_byte(value: Value) -> bool {
    value.ty().is_int() && value.ty().int_bits() == 8
}

fn pointers(call: Value) -> impl Iterator<Item = Value> {
    call.arguments().into_iter().filter(|argument| argument.ty().is_pointer())
}

/// What a pointer may belong to.
#[derive(Default)]
struct Provenance {
    holders: Set<Holder>,
    /// Whether a string or a stream returned it, as `data()` does.
    is_lent: bool,
}

impl Provenance {
    fn of(facts: &Facts, pointer: Value) -> Provenance {
        let (mut found, mut pending, mut seen) = (Provenance::default(), vec![pointer], Set::default());
        while let Some(at) = pending.pop() {
            if is_console(at) || !seen.insert(at) {
                continue;
            }
            let is_private = |&object: &ObjectId| facts.origin(object).is_own();
            found.holders.extend(facts.referents(at).map(|target| target.0).filter(is_private).map(Holder::Object));
            // An empty string points nowhere, until a library gives it memory unseen.
            let is_unset = at.op() == Op::Load && facts.referents(at).next().is_none();
            if is_unset || facts.may_point_to(at, |origin| origin.is_unmarked() || origin.is_marked()) {
                pending.extend(found.sources(facts.program, at));
            }
        }
        found
    }

    /// The pointers that one into unknown memory is made from.
    fn sources(&mut self, program: &Program, at: Value) -> Vec<Value> {
        if at.is_parameter() && at.function() != program.root() {
            return program.arguments_for(at).into_iter().map(|it| it.1).collect();
        }
        match at.is_instruction().then(|| Shape::of(program, at)) {
            Some(Shape::Address) => vec![at.operand(0)],
            Some(Shape::Move(sources)) => sources.into_iter().map(|(index, _)| at.operand(index)).collect(),
            Some(Shape::Call(callee)) => {
                callee.instructions().into_iter().filter(|it| it.op() == Op::Ret).flat_map(Value::operands).collect()
            }
            Some(Shape::Effect(effect)) => {
                self.is_lent |= effect == Effect::WriteObject;
                pointers(at).take(if TextCall::new(at).is_rusts() { usize::MAX } else { 1 }).collect()
            }
            shape => {
                self.holders.insert(Holder::Outside);
                Vec::from_iter(matches!(shape, Some(Shape::Load)).then(|| at.address()))
            }
        }
    }
}

/// The instructions that may run after one of these.
fn later_than(program: &Program, starts: &[Value]) -> Set<Value> {
    // Only where it began is a function left for any of its callers.
    let (mut pending, mut seen) = (Vec::from_iter(starts.iter().map(|&start| (start, true))), Set::default());
    while let Some((at, may_return)) = pending.pop() {
        let mut next: Vec<(Value, bool)> = match at.next() {
            Some(next) => vec![(next, may_return)],
            None => at.successors().into_iter().map(|block| (block.first(), may_return)).collect(),
        };
        if at.op() == Op::Ret && may_return {
            next.extend(at.function().callers().into_iter().map(|call| (call, true)));
        }
        let callee = at.callee().filter(|callee| program.instances.contains_key(callee));
        next.extend(callee.map(|callee| (callee.entry().first(), false)));
        pending.extend(next.into_iter().filter(|&step| seen.insert(step)));
    }
    seen.into_iter().map(|(at, _)| at).collect()
}

struct Search<'a> {
    activity: &'a Activity<'a>,
    form: Form,
    calls: &'a [(TextCall, bool)],
    tainted: Set<Holder>,
}

impl Search<'_> {
    fn holders(&self, pointers: impl Iterator<Item = Value>) -> Vec<Holder> {
        pointers.flat_map(|pointer| Provenance::of(self.activity.facts, pointer).holders).collect()
    }

    fn holds_active_bytes(&self, pointer: Value) -> bool {
        let facts = self.activity.facts;
        facts.read(pointer, None).any(|fact| matches!(fact, Fact::Real(_) | Fact::Marked))
            && !Provenance::of(facts, pointer).is_lent
    }

    fn takes_active_value(&self, text: &TextCall) -> bool {
        let (facts, mut arguments) = (self.activity.facts, text.call.arguments().into_iter());
        match self.form {
            _ if facts.program.context_of(text.call).is_inactive => false,
            Form::Text => arguments.any(|argument| match argument.ty().is_pointer() {
                true => text.prints_by_address() && reaches_active_memory(self.activity, argument),
                false => argument.ty().is_real() && is_active_value(facts, argument),
            }),
            Form::Bytes => {
                let is_piece = |it: Value| it.ty().is_int() && facts.of(it).any(|fact| matches!(fact, Fact::Real(_)));
                arguments.any(is_piece) || text.raw_bytes().into_iter().any(|bytes| self.holds_active_bytes(bytes))
            }
        }
    }

    fn destinations(&self, (text, writes): &(TextCall, bool)) -> Vec<Holder> {
        match text.route(*writes) {
            Some(Route::File) => vec![Holder::Files],
            // A formatter only points at what it writes to.
            Some(_) if text.is_rusts() => {
                let facts = self.activity.facts;
                let behind = facts.reachable(pointers(text.call).flat_map(|it| facts.objects_at(it))).into_iter();
                let own = behind.filter(|&object| facts.origin(object).is_own()).map(Holder::Object);
                own.chain(self.holders(pointers(text.call))).collect()
            }
            Some(route) => self.holders(pointers(text.call).take(if route == Route::First { 1 } else { usize::MAX })),
            None => Vec::new(),
        }
    }

    fn is_fed(&self, text: &TextCall, revisits_files: bool) -> bool {
        let is_from_file = revisits_files && (text.reads_file() || text.is_on_file());
        // A `FILE` holds nothing itself.
        let given = if text.reads_file() { Vec::new() } else { self.holders(pointers(text.call)) };
        given.iter().chain(is_from_file.then_some(&Holder::Files)).any(|holder| self.tainted.contains(holder))
    }

    /// Taints what active values go to, and returns the instructions that put them there.
    fn find_exits(&mut self) -> Vec<Value> {
        let (facts, mut exits) = (self.activity.facts, Vec::new());
        for call in self.calls {
            let destinations = if self.takes_active_value(&call.0) { self.destinations(call) } else { Vec::new() };
            exits.extend((!destinations.is_empty()).then_some(call.0.call));
            self.tainted.extend(destinations);
        }
        let is_lent = |address: Value| address.gep_base().is_call() && Provenance::of(facts, address).is_lent;
        for write in facts.program.live_instructions().filter(|_| self.form == Form::Bytes) {
            let address = match Shape::of(facts.program, write) {
                Shape::Store if is_active_value(facts, write.operand(0)) => write.address(),
                Shape::Effect(Effect::Copy) if self.holds_active_bytes(write.operand(1)) => write.operand(0),
                _ => continue,
            };
            if is_lent(address) {
                exits.push(write);
                self.tainted.extend(self.holders([address].into_iter()));
            }
        }
        exits
    }

    fn is_inside_tainted(&self, pointer: Value) -> bool {
        let provenance = Provenance::of(self.activity.facts, pointer);
        provenance.is_lent && !provenance.holders.is_disjoint(&self.tainted)
    }

    /// Where the program's own code takes something out of a holder, or keeps a pointer into one.
    fn taken_by(&self, at: Value) -> Option<Value> {
        let is_moved_on = || at.users().iter().any(|user| matches!(user.op(), Op::Store | Op::BitCast));
        match Shape::of(self.activity.facts.program, at) {
            Shape::Load if at.ty().is_real() || is_moved_on() => Some(at.address()),
            Shape::Store if at.operand(0).ty().is_pointer() => Some(at.operand(0)),
            Shape::Effect(Effect::Copy) => Some(at.operand(1)),
            _ => None,
        }
    }

    /// Whether the program computes a value from a character of a tainted holder.
    fn comes_from_text(&self, value: Value, revisits_files: bool, depth: usize) -> bool {
        let is_tainted = |holder: &Holder| self.tainted.contains(holder);
        let is_character = match value.op() {
            _ if !value.is_instruction() || depth == 0 => return false,
            Op::Load => is_byte(value) && self.holders([value.address()].into_iter()).iter().any(is_tainted),
            _ => revisits_files && is_tainted(&Holder::Files) && value.is_call() && TextCall::new(value).reads_file(),
        };
        is_character || value.operands().any(|it| self.comes_from_text(it, revisits_files, depth - 1))
    }

    fn spread(&mut self, later: &[Value], revisits_files: bool) {
        let mut known = 0;
        while std::mem::replace(&mut known, self.tainted.len()) < self.tainted.len() {
            for call in self.calls {
                if self.is_fed(&call.0, revisits_files) {
                    self.tainted.extend(
                        self.destinations(call).into_iter().chain(call.0.is_on_file().then_some(Holder::Files)),
                    );
                }
            }
            for &at in later.iter().filter(|at| at.op() != Op::Load) {
                let writes_text = self.form == Form::Text && at.op() == Op::Store && is_byte(at.operand(0));
                if writes_text && self.comes_from_text(at.operand(0), revisits_files, LONGEST_CONVERSION) {
                    self.tainted.extend(self.holders([at.address()].into_iter()));
                }
                let Some(taken) = self.taken_by(at) else { continue };
                if at.op() == Op::Store && self.is_inside_tainted(taken) {
                    self.tainted.insert(Holder::Outside);
                } else if at.is_call() && self.holders([taken].into_iter()).iter().any(|it| self.tainted.contains(it)) {
                    self.tainted.extend(self.holders([at.operand(0)].into_iter()));
                }
            }
        }
    }

    /// An instruction by which an active value may come back.
    fn find_return(mut self) -> Option<Value> {
        let program = self.activity.facts.program;
        let exits = Some(self.find_exits()).filter(|exits| !exits.is_empty())?;
        let is_later = later_than(program, &exits);
        let is_due = |at: &Value| is_later.contains(at) && !program.context_of(*at).is_inactive;
        let later: Vec<Value> = program.live_instructions().filter(is_due).collect();
        let calls = self.calls.iter().map(|call| &call.0).filter(|text| is_later.contains(&text.call));
        let revisits_files = calls.clone().any(TextCall::moves_in_file);
        self.spread(&later, revisits_files);
        let yields = |text: &&TextCall| if self.form == Form::Text { text.parses_real() } else { text.reads_bytes() };
        let mut reads = calls.filter(yields).filter(|text| is_due(&text.call) && self.is_fed(text, revisits_files));
        let takes =
            |&at: &Value| self.form == Form::Bytes && self.taken_by(at).is_some_and(|it| self.is_inside_tainted(it));
        reads.next().map(|text| text.call).or_else(|| later.iter().copied().find(takes))
    }
}

/// Units and descriptors are only numbers, so any binary or Fortran input may read any output.
fn reads_back_file(activity: &Activity) -> Option<Value> {
    let program = activity.facts.program;
    let find = |names: &[&str]| {
        Vec::from_iter(program.live_instructions().filter(|call| names.iter().any(|name| call.calls(name))))
    };
    let (reads, writes) = match fortran::may_revisit_output(|names| !find(names).is_empty()) {
        true => (fortran::REAL_INPUT, fortran::REAL_OUTPUT),
        false => Default::default(),
    };
    let read = *find(&[&["fread", "read"], reads].concat()).first()?;
    let is_active = |write: &Value| !program.context_of(*write).is_inactive && touches_active(activity, *write);
    find(&[&["fwrite", "write"], writes].concat()).iter().any(is_active).then_some(read)
}

pub(super) fn judge(activity: &Activity) -> Option<(Value, Diagnostic)> {
    let program = activity.facts.program;
    let is_foreign = |call: &Value| call.callee().is_some_and(|callee| !callee.is_intrinsic() && !callee.is_ours());
    let calls = program.live_instructions().filter(is_foreign);
    let calls = Vec::from_iter(calls.filter_map(|call| Some((TextCall::new(call), library_writes(program, call)?))));
    let search = |form| Search { activity, form, calls: &calls, tainted: Set::default() }.find_return();
    let (read, medium) = match reads_back_file(activity) {
        Some(read) => (read, "a file"),
        None if calls.is_empty() => return None,
        None => ([Form::Text, Form::Bytes].into_iter().find_map(search)?, "a string, a stream or a file"),
    };
    let error = format!("this may read back active values that were written to {medium}, which keeps no derivatives");
    let help =
        "keep the values in variables, or write ad_stop(value), or write them in a function marked with AD_INACTIVE";
    Some((read, Diagnostic::new(error).help(help)))
}
