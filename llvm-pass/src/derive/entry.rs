//! The function that a request calls: it sets up the context, runs the root sweep, and hands back the results.

use crate::diagnostic::Diagnostic;
use crate::forward::Signature;
use crate::ir::{Builder, Function, IntTest, Op, Real, Value, demangle};
use crate::options::Inspection;
use crate::prepare::cleanup_block;
use crate::request::{Mode, Request, Width};
use crate::rules::gpu;
use crate::rules::openmp::AtomicAdd;
use crate::runtime;
use crate::runtime::{Operation, Plane, tallies};

pub struct Derivative<'a> {
    pub request: &'a Request,
    /// The root sweep, or in reverse mode the function that records and reverses it.
    pub body: Function,
    pub signature: &'a Signature,
    pub variables: &'a [(Value, bool)],
    pub marked_variables: &'a [(usize, Value)],
    /// The parts of other variables that are used by name.
    pub named_bytes: Vec<(Value, std::ops::Range<i64>)>,
    /// Reverse mode: the bytes that the tape may take, or 0, and the error if it cannot grow.
    pub budget: Option<(u64, Diagnostic)>,
    pub is_native: bool,
    pub is_mirrored: bool,
    pub may_unwind: bool,
    /// Whether the doubt of a tie, or a NaN that is being traced, may arrive in a result.
    pub has_doubts: bool,
    pub inspection: Option<Inspection>,
}

/// Whether anything but passing it on is done with a parameter.
fn is_needed(parameter: Value, seen: &mut crate::ir::Set<Value>) -> bool {
    let uses = |user: Value, seen: &mut crate::ir::Set<Value>| match user.callee().filter(|callee| !callee.is_ours()) {
        Some(callee) => user
            .arguments()
            .into_iter()
            .zip(callee.parameters())
            .any(|(passed, next)| passed == parameter && is_needed(next, seen)),
        None => true,
    };
    seen.insert(parameter) && parameter.users().into_iter().any(|user| uses(user, seen))
}

fn address_of(builder: &Builder, variable: Value) -> Value {
    let in_thread =
        || builder.call(builder.module.intrinsic("llvm.threadlocal.address", &[variable.ty()]), &[variable]);
    if variable.is_thread_local() { in_thread() } else { variable }
}

impl Derivative<'_> {
    /// The table that holds each lane's shadows of variables. The sets of a request for dependence lie before it.
    pub fn shadow_variables(
        &self,
        builder: &Builder,
        contexts: &[Value],
        shadow_of: impl Fn(usize) -> Option<Value>,
        sets: Option<Value>,
    ) -> Value {
        let (module, mut entries) = (builder.module, Vec::from_iter(sets));
        for (&context, lane) in contexts.iter().zip(0..) {
            for &(variable, is_bound) in self.variables {
                let bytes = module.i64(module.stride_of(variable.global_type()) as i64);
                let marked = self.marked_variables.iter().find(|&&(_, marked)| marked == variable);
                let given = marked.and_then(|&(index, _)| shadow_of(index));
                let given = given.map(|shadows| self.request.width.lane(builder, shadows, lane));
                let in_mirror = || {
                    let place = [address_of(builder, variable), module.pointer().zero(), module.bool(true)];
                    Operation::MirrorAt
                        .build(builder, &[&[context, module.i32(Plane::Values as i64)], &place[..]].concat())
                };
                let shadow = given
                    .or_else(|| gpu::shadow_for_block(builder, variable, self.body))
                    .or_else(|| (is_bound && self.is_mirrored).then(in_mirror))
                    .unwrap_or_else(|| Operation::ShadowNew.build(builder, &[contexts[0], bytes]));
                entries.push(shadow);
                if is_bound && given.is_none() && !self.is_mirrored {
                    Operation::Bind.build(builder, &[context, address_of(builder, variable), shadow, bytes]);
                }
            }
        }
        let table = builder.slot(module.pointer().array(entries.len() as u64));
        for (entry, index) in entries.into_iter().zip(0..) {
            builder.store(entry, builder.element(module.pointer(), table, module.i64(index)));
        }
        builder.offset(table, module.i64(8 * i64::from(sets.is_some())))
    }

    /// Tells a driver that asks how the lanes lie, and returns. Leaves the builder where it did not ask.
    fn answer_driver(&self, builder: &Builder, answer: Value) {
        let entry = builder.block().function();
        let [asked, running] = [(); 2].map(|()| entry.add_block());
        builder.branch(builder.is_zero(answer), running, asked);
        builder.move_to(asked);
        builder.store(builder.module.i32(self.signature.is_interleaved.into()), answer);
        builder.ret(Some(entry.result_type()).filter(|ty| !ty.is_void()).map(|ty| ty.zero()));
        builder.move_to(running);
    }

    /// Through its name, such a part of a variable would count as a constant.
    pub fn refuse_overlaps(&self, builder: &Builder, arguments: &[Value]) {
        let pointers = self
            .request
            .marked
            .iter()
            .map(|marked| arguments[marked.index])
            .filter(|argument| argument.ty().is_pointer());
        for (pointer, (variable, bytes)) in
            pointers.flat_map(|pointer| self.named_bytes.iter().map(move |named| (pointer, named)))
        {
            let start = builder.offset(address_of(builder, *variable), builder.module.i64(bytes.start));
            let offset = builder.binary(Op::Sub, builder.address_bits(pointer), builder.address_bits(start));
            let error = Diagnostic::new(format!(
                "a marked argument lies in `{}`, which the function also uses by name",
                demangle(&variable.name())
            ));
            let error = error
                .at(self.request.position.clone())
                .help("mark the variable itself, with a variable of the same size as its shadow");
            let overlaps = builder.compare(IntTest::Below, offset, builder.module.i64(bytes.end - bytes.start));
            Operation::StopIf.build(builder, &[overlaps, builder.module.text(&format!("{error}\n"))]);
        }
    }

    /// Stops if the doubt of a tie has arrived at a marked real, or in a marked array.
    pub fn expect_no_doubts(&self, builder: &Builder, contexts: &[Value], adjoints: &[Value]) {
        for &adjoint in adjoints.iter().filter(|it| self.has_doubts && it.ty().is_real() && !it.ty().is_vector()) {
            let adjoint = builder.resize_real(adjoint, builder.module.real(Real::Double));
            runtime::call(builder, "tie_expect_none", &[adjoint]);
            (self.inspection == Some(Inspection::Nan)).then(|| runtime::call(builder, "blame_result", &[adjoint]));
        }
        for &context in contexts.iter().filter(|_| self.has_doubts) {
            runtime::call(builder, "tie_expect_none_watched", &[context]);
        }
    }

    pub fn begin_inspection(&self, builder: &Builder) {
        let module = builder.module;
        let count_run = || {
            let runs = tallies::tally(module, "runs", [tallies::request_frame(&self.request.position)]);
            tallies::count(builder, runs, module.i64(1));
        };
        match self.inspection {
            Some(Inspection::Nan) => _ = runtime::call(builder, "blame_begin", &[]),
            Some(Inspection::Profile) => _ = (runtime::call(builder, "samples_begin", &[]), count_run()),
            Some(Inspection::Rounding) => count_run(),
            None => {}
        }
    }

    /// `entry` takes the arguments, then the shadows.
    pub fn define(&self, entry: Function) {
        let (builder, module, signature) = (Builder::at_end(entry.add_block()), entry.module(), self.signature);
        let mut arguments = entry.parameters();
        let shadows = arguments.split_off(signature.arity);
        let shadow_of =
            |index: usize| self.request.marked.iter().position(|marked| marked.index == index).map(|at| shadows[at]);

        if let (Width::Lanes(_), Some(&answer)) = (self.request.width, shadows.get(self.request.marked.len())) {
            self.answer_driver(&builder, answer);
        }
        self.refuse_overlaps(&builder, &arguments);
        self.begin_inspection(&builder);
        let has_context =
            !self.variables.is_empty() || is_needed(self.body.parameters()[signature.arity], &mut Default::default());
        let (width, bytes) = (self.request.width, |lanes: u64| module.i64((8 * runtime::CONTEXT_WORDS * lanes) as i64));
        let context = builder.slot(module.int(64).array(runtime::CONTEXT_WORDS * width.lanes()));
        builder.clear(context, bytes(width.lanes()));
        let contexts: Vec<Value> = (0..width.lanes()).map(|lane| builder.offset(context, bytes(lane))).collect();
        if let Some((bytes, error)) = self.budget.as_ref().filter(|_| has_context) {
            runtime::call(
                &builder,
                "set_budget",
                &[context, module.i64(*bytes as i64), module.text(&format!("{error}\n"))],
            );
            (*bytes > 0 && self.is_native).then(|| runtime::call(&builder, "heed_asked_budget", &[context]));
        }
        let twins: Vec<Value> = signature
            .twins
            .iter()
            .map(|&index| shadow_of(index).unwrap_or(width.of(arguments[index].ty()).zero()))
            .collect();
        let sets = shadows.last().copied().filter(|_| width == Width::Dependence);
        arguments
            .extend([context, self.shadow_variables(&builder, &contexts, shadow_of, sets)].into_iter().chain(twins));
        let results = builder.call(self.body, &arguments);

        let result = Some(entry.result_type()).filter(|ty| !ty.is_void()).map(|ty| match self.request.mode {
            Mode::Reverse => builder.extract(results, 0),
            Mode::Forward if signature.returns_twin => builder.extract(results, 1),
            Mode::Forward => ty.zero(),
        });
        let tangents = result.filter(|_| self.request.mode == Mode::Forward && self.has_doubts);
        let tangents = tangents.into_iter().flat_map(|all| (0..width.lanes()).map(move |lane| (all, lane)));
        let mut adjoints = Vec::from_iter(tangents.map(|(all, lane)| width.lane(&builder, all, lane)));
        for (&(index, _), position) in signature.inputs.iter().zip(u64::from(result.is_some())..) {
            let Some(gradients) = shadow_of(index) else { continue };
            for lane in 0..width.lanes() {
                let [gradient, adjoint] =
                    [gradients, builder.extract(results, position)].map(|all| width.lane(&builder, all, lane));
                adjoints.push(adjoint);
                if module.is_for_device() {
                    AtomicAdd::build(&builder, gradient, adjoint, module.alignment_of(adjoint.ty()));
                } else {
                    builder.store(builder.binary(Op::FAdd, builder.load(adjoint.ty(), gradient), adjoint), gradient);
                }
            }
        }
        self.expect_no_doubts(&builder, &contexts, &adjoints);
        let ret = builder.ret(result);
        gpu::enclose(results, self.body);
        if has_context {
            let pad = self.may_unwind.then(|| cleanup_block(entry));
            pad.inspect(|&pad| _ = results.into_invoke(pad));
            for end in pad.map(|pad| pad.terminator()).into_iter().chain([ret]) {
                for &context in &contexts {
                    Operation::Release.build(&Builder::before(end), &[context]);
                    self.is_mirrored.then(|| runtime::call(&Builder::before(end), "mirror_release", &[context]));
                }
            }
        }
    }
}
