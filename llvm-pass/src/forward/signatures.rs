//! Twins across calls. A sweep takes its function's parameters, the context, the table of variables' shadows and the
//! parameters' twins, and returns the result with its twin. In reverse mode those twins are links alone.

use super::twins::Channel;
use super::{Linear, Lineariser, Shared, Sweep};
use crate::analysis::{Activity, ObjectId};
use crate::ir::{Builder, Cfg, Function, Map, Op, OrderedMap, Set, Type, Value};
use crate::request::Width;

#[derive(Clone)]
pub struct Signature {
    /// The function to call. In reverse mode the emitter redirects its calls to the recording half.
    pub callee: Function,
    /// How many parameters the original has.
    pub arity: usize,
    /// The parameters that have a twin among the sweep's parameters.
    pub twins: Vec<usize>,
    pub returns_twin: bool,
    /// Reverse mode: the parameters that have an adjoint, and the type of the result's adjoint.
    pub inputs: Vec<(usize, Type)>,
    pub output: Option<Type>,
    /// For the root: whether the lanes of its arguments' shadows lie side by side.
    pub is_interleaved: bool,
}

impl Signature {
    pub(super) fn new(activity: &Activity, function: Function, width: Width) -> Signature {
        let (module, parameters, result) = (function.module(), function.parameters(), function.result_type());
        let with = |channel: Channel| {
            parameters.iter().enumerate().filter(move |&(_, &value)| activity.channels(value).contains(&channel))
        };
        let twins: Vec<usize> = with(Channel::Link).map(|(index, _)| index).collect();
        let inputs = with(Channel::Tangent)
            .map(|(index, &value)| (index, Channel::Tangent.twin_type(module, value.ty(), activity.of(value))));
        let returned = Channel::of(activity.of_result(function), activity.mode);
        let returns_twin = returned.contains(&Channel::Link);
        let output = returned
            .contains(&Channel::Tangent)
            .then(|| Channel::Tangent.twin_type(module, result, activity.of_result(function)));

        let mut types = function.global_type().parameters();
        types.extend(
            [module.pointer(); 2].into_iter().chain(twins.iter().map(|&index| width.of(parameters[index].ty()))),
        );
        let callee = function.sibling(
            "sweep",
            if returns_twin { module.structure(&[result, width.of(result)]) } else { result }.function(&types),
        );
        Signature {
            callee,
            arity: parameters.len(),
            twins,
            returns_twin,
            inputs: inputs.collect(),
            output,
            is_interleaved: false,
        }
    }

    /// The root's result has the seed 1 in each lane, which only a vector can be given.
    pub(super) fn widen_adjoints(&mut self, count: u64, is_root: bool) {
        self.inputs.iter_mut().for_each(|(_, ty)| *ty = ty.array(count));
        self.output = self.output.map(|ty| if is_root { ty.vector(count) } else { ty.array(count) });
    }
}

/// A call that still has its original's signature.
pub(super) struct Call {
    pub call: Value,
    pub callee: Function,
    pub added: Vec<Value>,
    pub twin: Option<Value>,
}

/// A linearised function that still has its original's signature.
pub struct Draft {
    pub function: Function,
    /// The instructions that it had before.
    pub originals: Set<Value>,
    /// Uses of the context, and shadow pointers, that serve all lanes at once.
    pub common: Set<Value>,
    /// The loads and stores through those pointers.
    pub interleaved: Set<Value>,
    /// Placeholders for the added parameters.
    pub added: Vec<Value>,
    pub(super) calls: Vec<Call>,
    pub returned: Option<(Value, Value)>,
    pub output: Option<Value>,
    pub linear: OrderedMap<Value, Linear>,
    pub slopes: Set<Value>,
    /// The sums and products that make the tangents of arithmetic.
    pub steps: Set<Value>,
    /// The tangents between the two factors of a slope, which must not be multiplied together.
    pub halfway: Set<Value>,
    pub frees: Vec<(Value, Vec<ObjectId>)>,
    pub last_resorts: Set<Value>,
}

fn placeholder(builder: &Builder, ty: Type) -> Value {
    builder.freeze(ty.poison())
}

impl<'a, 's> Lineariser<'a, 's> {
    pub(super) fn new(shared: &'s mut Shared<'a>, function: Function) -> Self {
        let (activity, module, signature) = (shared.activity, function.module(), shared.signatures[&function].clone());
        let (builder, parameters) = (Builder::before(function.entry().first()), function.parameters());
        let originals = function.instructions().into_iter().collect();
        let types =
            [module.pointer(); 2].into_iter().chain(signature.twins.iter().map(|&index| parameters[index].ty()));
        let added: Vec<Value> = types.map(|ty| placeholder(&builder, ty)).collect();
        let (calls, returned, output, linear, slopes, frees) = Default::default();
        let draft = Draft {
            function,
            originals,
            common: Set::default(),
            interleaved: Set::default(),
            added: added.clone(),
            calls,
            returned,
            output,
            linear,
            slopes,
            steps: Set::default(),
            halfway: Set::default(),
            frees,
            last_resorts: Set::default(),
        };
        let (twins, doubtful, mirrored, cut) = Default::default();
        let (context, table) = (added[0], added[1]);
        let mut this =
            Lineariser { shared, activity, module, function, context, table, twins, doubtful, mirrored, cut, draft };
        for (&index, &twin) in signature.twins.iter().zip(&added[2..]) {
            this.define(&builder, parameters[index], Channel::Link, twin);
        }
        for &(index, ty) in &signature.inputs {
            let input = this.mark(placeholder(&builder, ty), Linear::Input);
            this.define(&builder, parameters[index], Channel::Tangent, input);
        }
        this
    }

    pub(super) fn call(&mut self, call: Value, callee: Function) {
        let (builder, signature, arguments) =
            (Builder::before(call), self.shared.signatures[&callee].clone(), call.arguments());
        let mut added = vec![self.context, self.table];
        added.extend(
            signature
                .twins
                .iter()
                .map(|&index| self.twin_as(&builder, arguments[index], Channel::Link, arguments[index].ty())),
        );
        let after = Builder::after(call);
        let twin = signature.returns_twin.then(|| placeholder(&after, call.ty()));
        twin.inspect(|&twin| self.define(&after, call, Channel::Link, twin));
        self.draft.calls.push(Call { call, callee, added, twin });
        if self.is_reverse() {
            let inputs: Vec<Value> = signature
                .inputs
                .iter()
                .map(|&(index, ty)| self.twin_as(&builder, arguments[index], Channel::Tangent, ty))
                .collect();
            let ty = signature
                .output
                .unwrap_or(self.module.void())
                .function(&inputs.iter().map(|input| input.ty()).collect::<Vec<_>>());
            let tangent =
                self.mark(builder.call_as(ty, self.module.pointer().poison(), &inputs), Linear::Call(signature.callee));
            if signature.output.is_some() {
                self.define(&after, call, Channel::Tangent, tangent);
            }
        }
    }

    pub(super) fn ret(&mut self, ret: Value) {
        self.expect_seeds_in_place(ret);
        let (builder, signature) = (Builder::before(ret), self.shared.signatures[&self.function].clone());
        if signature.returns_twin {
            self.draft.returned =
                Some((ret, self.twin_as(&builder, ret.operand(0), Channel::Link, ret.operand(0).ty())));
        }
        self.draft.output = signature.output.map(|ty| self.twin_as(&builder, ret.operand(0), Channel::Tangent, ty));
    }
}

impl Draft {
    /// The twins that are passed or returned, which no instruction uses yet.
    pub fn held_twins(&mut self) -> impl Iterator<Item = &mut Value> {
        let passed = self.calls.iter_mut().flat_map(|call| &mut call.added);
        passed.chain(self.returned.as_mut().map(|returned| &mut returned.1)).chain(&mut self.output)
    }

    /// The placeholders for twins that come from a caller or a callee.
    pub fn received(&self) -> impl Iterator<Item = Value> + '_ {
        self.added[2..].iter().copied().chain(self.calls.iter().filter_map(|call| call.twin))
    }

    /// Erases twins whose uses in the code have gone over to others.
    pub fn retire(&mut self, replaced: Map<Value, Value>) {
        let passed = self.calls.iter_mut().flat_map(|call| &mut call.added);
        for twin in passed.chain(self.returned.as_mut().map(|(_, twin)| twin)) {
            *twin = replaced.get(twin).copied().unwrap_or(*twin);
        }
        replaced.into_keys().for_each(Value::erase);
    }

    /// The instructions that depend on the direction or the seed, each after its operands except along back edges.
    pub fn twins(&self) -> Vec<Value> {
        let instructions: Vec<Value> = Cfg::new(self.function).blocks.iter().flat_map(|at| at.instructions()).collect();
        let starts_twin =
            |at: &Value| matches!(at.op(), Op::Phi | Op::Alloca) || (at.is_call() && at.ty().is_pointer());
        let mut pending: Vec<Value> =
            instructions.iter().copied().filter(|at| !self.originals.contains(at)).filter(starts_twin).collect();
        pending.extend(self.added[..2].iter().chain(self.linear.keys()).chain(&self.interleaved));
        pending.extend(self.received());
        pending.retain(|at| !self.common.contains(at));
        let mut twins: Set<Value> = pending.iter().copied().collect();
        while let Some(twin) = pending.pop() {
            pending.extend(twin.users().into_iter().filter(|&user| !self.common.contains(&user) && twins.insert(user)));
        }
        instructions.into_iter().filter(|at| twins.contains(at)).collect()
    }

    pub fn finish(self, signatures: &Map<Function, Signature>) -> Sweep {
        let signature = signatures[&self.function].clone();
        if let Some((ret, twin)) = self.returned {
            let builder = Builder::before(ret);
            builder.ret(Some(builder.assemble(signature.callee.result_type(), [ret.operand(0), twin])));
            ret.erase();
        }
        let mut replaced = Vec::new();
        for Call { call, callee, added, twin } in self.calls {
            let callee = signatures[&callee].callee;
            let new = call.similar_call(callee.global_type(), *callee, &[call.arguments(), added].concat());
            let value = twin.map_or(new, |twin| {
                let builder = Builder::after(new);
                replaced.push((twin, builder.extract(new, 1)));
                builder.extract(new, 0)
            });
            call.supersede(value);
        }
        replaced.into_iter().for_each(|(placeholder, twin)| placeholder.replace(twin));
        let parameters = signature.callee.parameters();
        signature.callee.take_body(self.function, &parameters);
        self.added
            .into_iter()
            .zip(&parameters[signature.arity..])
            .for_each(|(placeholder, &parameter)| placeholder.replace(parameter));
        Sweep {
            function: signature.callee,
            signature,
            linear: self.linear,
            output: self.output,
            slopes: self.slopes,
            frees: self.frees,
            last_resorts: self.last_resorts,
        }
    }
}
