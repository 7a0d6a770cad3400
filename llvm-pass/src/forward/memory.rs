//! The twins of loads and stores: the same access, to the shadow.

use super::twins::{Channel, as_reals};
use super::{EXTERNAL_SHADOWS, Linear, Lineariser};
use crate::analysis::{Origin, Pieces, Want};
use crate::ir::{Builder, IntTest, Module, Op, Tag, Type, Value};
use crate::runtime::{self, Operation, Plane};

/// An address, its shadow, and whether it has none, in which case the map holds it.
#[derive(Clone, Copy)]
pub struct Place {
    pub primal: Value,
    pub shadow: Value,
    pub is_none: Value,
}

impl Place {
    pub fn without_shadow(primal: Value, module: Module) -> Place {
        Place { primal, shadow: primal.ty().zero(), is_none: module.bool(true) }
    }

    pub fn arguments(self) -> [Value; 3] {
        [self.primal, self.shadow, self.is_none]
    }

    pub fn advanced(self, builder: &Builder, bytes: Value) -> Place {
        Place { primal: builder.offset(self.primal, bytes), shadow: builder.offset(self.shadow, bytes), ..self }
    }
}

impl Lineariser<'_, '_> {
    pub(super) fn place(&mut self, address: Value) -> Place {
        let twin = self.twin(address, Channel::Link);
        let certain = (twin.unwrap_or(address.ty().zero()), self.module.bool(twin.is_none()));
        let (shadow, is_none) = self.doubtful.get(&address).copied().unwrap_or(certain);
        Place { primal: address, shadow, is_none }
    }

    /// The shadow, if it may be one that the user gave; else null.
    pub(super) fn marked_shadow(&self, builder: &Builder, place: Place) -> Value {
        let null = place.shadow.ty().zero();
        if self.activity.facts.may_point_to(place.primal, Origin::is_marked) {
            builder.select(place.is_none, null, place.shadow)
        } else {
            null
        }
    }

    /// Whether a place is marked memory.
    pub(super) fn is_users(&self, builder: &Builder, place: Place) -> Value {
        let facts = self.activity.facts;
        if !facts.may_point_to(place.primal, Origin::is_marked) {
            return self.module.bool(false);
        }
        let may_be_own = facts.may_point_to(place.primal, Origin::is_own);
        let is_own = may_be_own.then(|| Operation::Owns.build(builder, &[self.context, place.shadow]));
        builder.not(is_own.map_or(place.is_none, |is_own| builder.binary(Op::Or, place.is_none, is_own)))
    }

    fn lanes_of(&self, builder: &Builder, place: Place, ty: Type) -> Vec<Place> {
        let offset = |lane: u64| self.module.i64((lane * self.module.size_of(ty.lane())) as i64);
        (0..ty.count()).map(|lane| place.advanced(builder, offset(lane))).collect()
    }

    /// Pages of the map are not contiguous, so an access that may go there is made one lane at a time.
    fn parts(&self, builder: &Builder, place: Place, ty: Type, wants: &Pieces<Want>) -> (Type, Vec<Value>) {
        let lanes = if wants.has(Want::Link) { ty } else { as_reals(self.module, ty, wants) };
        if place.is_none.is_zero() || !lanes.is_vector() {
            return (ty, vec![self.look_up(builder, Plane::Values, place)]);
        }
        let places = self.lanes_of(builder, place, lanes).into_iter();
        (lanes, places.map(|lane| self.look_up(builder, Plane::Values, lane)).collect())
    }

    fn describe(&mut self, access: Value, primal: Value, role: Option<Linear>) -> Value {
        // A shadow has the offsets of its primal, but not the alignment.
        access.set_alignment(primal.alignment().min(access.alignment()).min(8));
        if let Some(&class) = self.shared.overwrites.classes.get(&primal) {
            access.set_tag(Tag::MemoryClass, EXTERNAL_SHADOWS + class as i64);
        }
        role.inspect(|_| self.describe_sharing(access, primal));
        role.map_or(access, |role| self.mark(access, role))
    }

    pub(super) fn load(&mut self, load: Value) {
        let (builder, wants) = (Builder::after(load), self.activity.of(load));
        let place = self.place(load.operand(0));
        for channel in self.activity.channels(load) {
            let ty = self.twin_type(load, channel);
            if channel == Channel::Link && self.activity.keeps_links_apart(place.primal) {
                let marked = Place { shadow: self.marked_shadow(&builder, place), ..place };
                let apart = self.located(Plane::Links, place.primal, load);
                let lanes = self.lanes_of(&builder, apart, ty).into_iter().zip(self.lanes_of(&builder, marked, ty));
                let lanes = lanes.map(|(apart, lane)| {
                    let mut address = self.look_up(&builder, Plane::Links, apart);
                    if !marked.shadow.is_zero() {
                        let users = builder.select(builder.is_zero(marked.shadow), marked.shadow, lane.shadow);
                        address = runtime::call(&builder, "link_apart", &[address, users]);
                    }
                    let twin = builder.load(ty.lane(), address);
                    twin.set_alignment(1);
                    twin
                });
                let lanes: Vec<Value> = lanes.collect();
                let twin = if ty.is_vector() { builder.assemble(ty, lanes) } else { lanes[0] };
                self.define(&builder, load, channel, twin);
                continue;
            }
            if channel == Channel::Tangent && load.ty().is_real() {
                self.note_seeds(&builder, load.address(), wants, self.module.i64(self.module.size_of(ty) as i64));
            }
            let part_of = wants
                .format()
                .map(|format| format.size())
                .filter(|&width| width <= 8 && self.module.size_of(ty) < width);
            let role = (channel == Channel::Tangent).then_some(Linear::Load { part_of });
            let place = self.located(Plane::Values, place.primal, load);
            let (ty, addresses) = self.parts(&builder, place, ty, wants);
            let twin = if let [address] = addresses[..] {
                self.describe(builder.load(ty, address), load, role)
            } else {
                builder.assemble(
                    ty,
                    addresses.into_iter().map(|address| self.describe(builder.load(ty.lane(), address), load, role)),
                )
            };
            // A link changes only when its pointer does.
            if let Some(lifetime) =
                self.shared.overwrites.lifetimes.get(&load).filter(|_| channel == Channel::Link).cloned()
            {
                self.shared.overwrites.lifetimes.insert(twin, lifetime);
            }
            let twin = self.probe_arrival(&builder, load, twin);
            self.define(&builder, load, channel, twin);
        }
    }

    /// Reverse mode leaves the links in the user's shadow as they are.
    fn store_link(&mut self, builder: &Builder, store: Value, place: Place, twin: Value) {
        let (is_apart, is_users) = (self.activity.keeps_links_apart(place.primal), self.is_users(builder, place));
        self.relink(builder, store, place, is_users, twin);
        let plane = if is_apart { Plane::Links } else { Plane::Values };
        let place = self.located(plane, place.primal, store);
        for (place, lane) in self.lanes_of(builder, place, twin.ty()).into_iter().zip(0..) {
            let link = if twin.ty().is_vector() { builder.extract(twin, lane) } else { twin };
            let mut address = self.look_up(builder, plane, place);
            if !is_users.is_zero() {
                address = builder.select(is_users, builder.slot(link.ty()), address);
            }
            builder.store(link, address).set_alignment(1);
        }
    }

    /// Whether a word of a shadow looks like an address. As an adjoint it would be subnormal.
    fn holds_link(&self, builder: &Builder, place: Place) -> Value {
        let word = self.module.int(64);
        let held = builder.load(word, builder.select(place.is_none, builder.slot(word), place.shadow));
        held.set_alignment(1);
        builder.compare(
            IntTest::Below,
            builder.binary(Op::Sub, builder.freeze(held), word.int(1 << 32)),
            word.int(1 << self.module.target().address_bits()),
        )
    }

    /// Comes after the write, and so after its twin.
    pub(super) fn mirror_integers(&mut self, write: Value) {
        for run in self.activity.integers_written(write) {
            let (builder, ty) = (Builder::after(write), self.module.int(8 * (run.end - run.start) as u32));
            let place = self.place(self.activity.extent(write).0).advanced(&builder, self.module.i64(run.start));
            let value = builder.load(ty, place.primal);
            let store = builder.store(value, builder.select(place.is_none, builder.slot(ty), place.shadow));
            [value, store].into_iter().for_each(|access| access.set_alignment(1));
        }
    }

    pub(super) fn store(&mut self, store: Value) {
        let (builder, value, wants) = (Builder::before(store), store.operand(0), self.activity.of_write(store));
        self.mirror_integers(store);
        // A container that grows in marked memory shares with its shadow what it points to and does not own.
        if wants.is_empty() && value.ty().is_pointer() && self.shared.policy.mirrors_sizes(self.activity, store) {
            let place = self.place(store.operand(1));
            let address = builder.select(place.is_none, builder.slot(value.ty()), place.shadow);
            builder.store(value, address).set_alignment(1);
        }
        for channel in Channel::of(&wants, self.activity.mode) {
            let (mut place, ty) = (self.place(store.operand(1)), channel.twin_type(self.module, value.ty(), &wants));
            if channel == Channel::Link && self.is_reverse() {
                let twin = self.twin_as(&builder, value, channel, ty);
                self.store_link(&builder, store, place, twin);
                continue;
            }
            if let Some(fault) =
                self.relinking_fault().filter(|_| channel == Channel::Link && self.activity.may_relink(store))
            {
                self.forbid_relinking(&builder, store, place, self.is_users(&builder, place), fault);
            }
            self.note_seeds(&builder, store.address(), &wants, self.module.i64(self.module.size_of(value.ty()) as i64));
            // The reverse would clear a link or an integer in the user's shadow, so the map takes the blow.
            let may_harm = self.is_reverse() && !self.activity.of_write_to(store, Origin::is_marked).wants_derivative();
            match may_harm.then(|| self.is_users(&builder, place)).filter(|is_users| !is_users.is_zero()) {
                Some(is_users) => place.is_none = builder.binary(Op::Or, place.is_none, is_users),
                None if self.is_reverse()
                    && wants.has(Want::Raw)
                    && wants.has(Want::Link)
                    && value.ty() == self.module.int(64) =>
                {
                    place.is_none = builder.binary(Op::Or, place.is_none, self.holds_link(&builder, place))
                }
                None => place = self.located(Plane::Values, place.primal, store),
            }
            let (ty, addresses) = self.parts(&builder, place, ty, &wants);
            let twin = self.twin_as(&builder, value, channel, ty);
            let twin = self.probe_arrival(&builder, store, twin);
            for (lane, &address) in addresses.iter().enumerate() {
                let part = if addresses.len() == 1 { twin } else { builder.extract(twin, lane as u64) };
                self.describe(builder.store(part, address), store, Some(Linear::Store));
            }
        }
    }
}
