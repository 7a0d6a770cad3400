//! The values of a batch, and the instructions that compute them.
//!
//! A value is held in *parts*: one copy if it is uniform, one vector if it is a real or a condition, and otherwise a
//! scalar for each lane, so that addresses stay what the analyses and scalar evolution understand.

use super::LANES;
use super::scratch::Scratch;
use super::survey::{Kind, Survey};
use crate::ir::{Builder, Map, Op, Tag, Type, Value};
use crate::rules::Marker;

pub struct Lanes<'a> {
    survey: &'a Survey<'a>,
    pub builder: &'a Builder,
    /// The lanes' copies of each scratch array.
    copies: &'a [Value],
    parts: Map<Value, Vec<Value>>,
}

fn is_vectorised(ty: Type) -> bool {
    ty.is_real() || (ty.is_int() && ty.int_bits() == 1)
}

impl<'a> Lanes<'a> {
    pub fn new(survey: &'a Survey, builder: &'a Builder, copies: &'a [Value]) -> Lanes<'a> {
        Lanes { survey, builder, copies, parts: Map::default() }
    }

    pub fn define(&mut self, value: Value, parts: Vec<Value>) {
        self.parts.insert(value, parts);
    }

    pub fn parts(&self, value: Value) -> Vec<Value> {
        self.parts.get(&value).cloned().unwrap_or_else(|| vec![value])
    }

    pub fn lane(&self, value: Value, lane: u64) -> Value {
        match self.parts(value)[..] {
            [only] if self.survey.kind(value) == Kind::Uniform => only,
            [vector] if vector.ty().is_vector() => self.builder.extract(vector, lane),
            ref lanes => lanes[lane as usize],
        }
    }

    fn each_lane(&self, value: Value) -> Vec<Value> {
        (0..LANES).map(|lane| self.lane(value, lane)).collect()
    }

    fn splat(&self, value: Value) -> Value {
        let zero = value.ty().vector(LANES).zero();
        self.builder.shuffle(self.builder.insert(zero, value, 0), zero, &[0; LANES as usize])
    }

    pub fn vector(&self, value: Value) -> Value {
        let ty = value.ty().vector(LANES);
        match self.parts(value)[..] {
            [only] if self.survey.kind(value) == Kind::Uniform => self.splat(only),
            [vector] => vector,
            ref lanes => self.builder.assemble(ty, lanes.iter().copied()),
        }
    }

    /// The parts of a value, in the form of another's.
    pub fn parts_like(&self, value: Value, model: Value) -> Vec<Value> {
        match self.survey.kind(model) {
            Kind::Uniform => self.parts(value),
            _ if is_vectorised(model.ty()) => vec![self.vector(value)],
            _ => self.each_lane(value),
        }
    }

    pub fn choose(&self, mask: Value, then: &[Value], otherwise: &[Value]) -> Vec<Value> {
        let condition = |lane: u64| if then.len() == 1 { mask } else { self.builder.extract(mask, lane) };
        (0..)
            .zip(then.iter().zip(otherwise))
            .map(|(lane, (&a, &b))| self.builder.select(condition(lane), a, b))
            .collect()
    }

    /// Makes the phis of a phi's parts, with no edges yet.
    pub fn open_phi(&mut self, phi: Value) {
        let types = match self.survey.kind(phi) {
            Kind::Uniform => vec![phi.ty()],
            _ if is_vectorised(phi.ty()) => vec![phi.ty().vector(LANES)],
            _ => vec![phi.ty(); LANES as usize],
        };
        self.define(phi, types.into_iter().map(|ty| self.builder.phi(ty)).collect());
    }

    /// A scalar copy. Scopes of `restrict` hold within one iteration only.
    pub fn copy(&self, instruction: Value, copy_of: impl FnMut(Value) -> Value) -> Value {
        let copy = self.builder.copy_with(instruction, copy_of);
        ["alias.scope", "noalias"].into_iter().for_each(|name| copy.remove_metadata(name));
        copy
    }

    /// A scalar copy for each lane. Lanes that are off repeat the work of one that is on, if it could do harm.
    fn replicate(&self, instruction: Value, mask: Option<Value>) -> Vec<Value> {
        let mask = mask.filter(|_| self.survey.is_risky(instruction));
        let safe_lanes = |operand: Value| {
            let lanes = self.each_lane(operand);
            let Some(mask) = mask.filter(|_| self.survey.kind(operand) != Kind::Uniform) else { return lanes };
            let pick = |other: Value, lane: u64| {
                self.builder.select(self.builder.extract(mask, lane), lanes[lane as usize], other)
            };
            self.choose(mask, &lanes, &[(1..LANES).fold(lanes[0], pick); LANES as usize])
        };
        let operands: Map<Value, Vec<Value>> = instruction.operands().map(|at| (at, safe_lanes(at))).collect();
        (0..LANES as usize).map(|lane| self.copy(instruction, |operand| operands[&operand][lane])).collect()
    }

    fn dense_address(&self, access: Value) -> Option<Value> {
        let first_lane = |value: Value| self.lane(value, 0);
        match self.survey.scratch.iter().position(|scratch| scratch.accesses.contains(&access)) {
            Some(index) => Some(Scratch::address_in(self.builder, self.copies[index], access, &first_lane)),
            None => self.survey.contiguous.contains(&access).then(|| first_lane(access.address())),
        }
    }

    fn access(&self, access: Value, mask: Option<Value>) -> Option<Value> {
        let (builder, ty) = (self.builder, access.accessed_type());
        let address = (!ty.is_pointer()).then(|| self.dense_address(access))??;
        let aligned = |made: Value| {
            made.set_alignment(access.alignment().min(builder.module.size_of(ty) as u32));
            made
        };
        let load = || aligned(builder.load(ty.vector(LANES), address));
        if access.op() == Op::Load {
            return Some(load());
        }
        let value = self.vector(access.operand(0));
        Some(aligned(builder.store(mask.map_or(value, |mask| builder.select(mask, value, load())), address)))
    }

    /// An operand as a vector. Lanes that are off repeat the first that is on, if they could raise an exception.
    fn operand(&self, instruction: Value, index: usize, mask: Option<Value>) -> Value {
        let (builder, operand) = (self.builder, instruction.operand(index));
        let (vector, is_due) = (self.vector(operand), operand.ty().is_real() && self.survey.is_risky(instruction));
        let Some(mask) = mask.filter(|_| is_due && self.survey.kind(operand) != Kind::Uniform) else { return vector };
        let bits = builder.bitcast(mask, builder.module.int(LANES as u32));
        let first =
            builder.call(builder.module.intrinsic("llvm.cttz", &[bits.ty()]), &[bits, builder.module.bool(true)]);
        builder.select(mask, vector, self.splat(builder.extract_lane(Marker::Stop.build(builder, &[vector]), first)))
    }

    fn call(&self, call: Value, mask: Option<Value>) -> Option<Value> {
        let (builder, name) = (self.builder, call.callee()?.name());
        let vectors = || Vec::from_iter((0..call.arguments().len()).map(|index| self.operand(call, index, mask)));
        if let Some(marker) = Marker::called_by(call) {
            return Some(marker.build(builder, &vectors()));
        }
        let (stem, _) =
            name.rsplit_once('.').filter(|_| call.arguments().iter().all(|argument| argument.ty() == call.ty()))?;
        name.starts_with("llvm.")
            .then(|| builder.call(builder.module.intrinsic(stem, &[call.ty().vector(LANES)]), &vectors()))
    }

    fn as_one_vector(&self, instruction: Value, mask: Option<Value>) -> Option<Value> {
        let (builder, op) = (self.builder, instruction.op());
        let operand = |index: usize| self.operand(instruction, index, mask);
        Some(match op {
            Op::Load | Op::Store => self.access(instruction, mask)?,
            _ if !is_vectorised(instruction.ty()) => return None,
            Op::Call => self.call(instruction, mask)?,
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::And | Op::Or | Op::Xor => {
                builder.binary(op, operand(0), operand(1))
            }
            Op::FpExt | Op::FpTrunc | Op::SiToFp | Op::UiToFp => {
                builder.cast(op, operand(0), instruction.ty().vector(LANES))
            }
            Op::FNeg => builder.negate(operand(0)),
            Op::Freeze => builder.freeze(operand(0)),
            Op::Select => builder.select(operand(0), operand(1), operand(2)),
            _ => return None,
        })
    }

    pub fn compute(&mut self, instruction: Value, mask: Option<Value>) {
        let (builder, ty) = (self.builder, instruction.ty());
        builder.locate(instruction);
        let parts = if self.survey.kind(instruction) == Kind::Uniform {
            vec![self.copy(instruction, |operand| self.lane(operand, 0))]
        } else if let Some(vector) = self.as_one_vector(instruction, mask) {
            let flags = instruction.tag(Tag::SetAsideFlags).filter(|_| vector.is_instruction() && ty.is_real());
            flags.inspect(|&flags| vector.set_tag(Tag::SetAsideFlags, flags));
            let is_whole = is_vectorised(ty) || ty.is_void();
            if is_whole { vec![vector] } else { (0..LANES).map(|lane| builder.extract(vector, lane)).collect() }
        } else if is_vectorised(ty) {
            vec![builder.assemble(ty.vector(LANES), self.replicate(instruction, mask))]
        } else {
            self.replicate(instruction, mask)
        };
        self.define(instruction, parts);
    }
}
