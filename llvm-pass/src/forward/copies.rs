//! The twins of `memcpy` and `memset`.
//!
//! Forward mode moves shadow bytes, whatever they are. Reverse mode must move links forwards and add adjoints
//! backwards, so it splits the bytes into lanes, each a progression of values of one kind.

use super::memory::Place;
use super::{Linear, Lineariser};
use crate::analysis::{Fact, Kind, Offsets, Origin, Pieces, Want};
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, IntTest, Module, Op, Real, Value};
use crate::rules::Effect;
use crate::runtime;
use crate::runtime::{Operation, Plane};

const UNKNOWN_LAYOUT: &str = "cannot tell where the reals lie in this untyped copy of active memory";
const MISALIGNED: &str = "cannot tell where the reals lie in this copy of active memory, since some are not aligned";

/// Whether offsets are too vague to say where values of this width lie.
fn is_vague(at: Offsets, width: u64) -> bool {
    !at.is_exact() && at.stride < width as i64
}

/// Lanes of one kind that do not overlap each other.
fn lanes(wants: &Pieces<Want>, kind: Want) -> Vec<Offsets> {
    let mut lanes: Vec<Offsets> = Vec::new();
    for (mut at, _) in wants.iter().filter(|&(_, want)| want == kind) {
        while let Some(index) = lanes.iter().position(|lane| lane.overlaps(kind.width(), at, kind.width())) {
            at = at.join(lanes.swap_remove(index));
        }
        lanes.push(at);
    }
    lanes
}

/// The runtime's name for a format, and the lanes in it. `None` if formats overlap or a real is cut in two.
fn real_lanes(module: Module, wants: &Pieces<Want>, bytes: Option<u64>) -> Option<Vec<(&'static str, Real, Offsets)>> {
    let formats =
        [("pull_float", Real::Single), ("pull_double", Real::Double), ("pull_extended", module.long_double())];
    let all: Vec<_> = formats
        .iter()
        .flat_map(|&(name, format)| lanes(wants, Want::Real(format)).into_iter().map(move |at| (name, format, at)))
        .collect();
    let clashes = all.iter().any(|&(_, format, at)| {
        let is_cut = at.is_exact() && (at.low < 0 || bytes.is_some_and(|bytes| at.low as u64 + format.size() > bytes));
        is_cut
            || all
                .iter()
                .any(|&(_, other, other_at)| other != format && at.overlaps(format.size(), other_at, other.size()))
    });
    let is_listed = |want| !matches!(want, Want::Real(format) if formats.iter().all(|&(_, listed)| listed != format));
    (!clashes && wants.iter().all(|(_, want)| is_listed(want))).then_some(all)
}

fn may_overlap(copy: Value) -> bool {
    copy.callee().is_some_and(|callee| callee.name().contains("memmove"))
}

impl Lineariser<'_, '_> {
    fn runtime(&self, builder: &Builder, name: &str, places: &[Place], rest: &[Value]) -> Value {
        let places = places.iter().flat_map(|place| place.arguments());
        runtime::call(
            builder,
            name,
            &[self.context].into_iter().chain(places).chain(rest.iter().copied()).collect::<Vec<_>>(),
        )
    }

    /// `first, stride, end`. Where the offsets say nothing, values are taken to be aligned in memory.
    fn lane_arguments(&self, builder: &Builder, at: Offsets, width: u64, to: Value, bytes: Value) -> [Value; 3] {
        let (module, natural) = (self.module, width.next_power_of_two() as i64);
        if is_vague(at, width) {
            let misalignment = builder.binary(Op::Sub, module.i64(0), builder.address_bits(to));
            return [builder.binary(Op::And, misalignment, module.i64(natural - 1)), module.i64(natural), bytes];
        }
        let first = at.within(0, None).map_or(at.high + natural, |at| at.low);
        let limit = module.i64(at.high + width as i64);
        let end = if at.is_endless() {
            bytes
        } else {
            builder.select(builder.compare(IntTest::Below, bytes, limit), bytes, limit)
        };
        [module.i64(first), module.i64(at.stride.max(width as i64)), end]
    }

    fn forbid_copied_links(&self, builder: &Builder, copy: Value, is_users: Value, wants: &Pieces<Want>, bytes: Value) {
        let Some(fault) = self.relinking_fault().filter(|_| self.activity.may_relink(copy)) else { return };
        for at in lanes(wants, Want::Link) {
            let lane = self.lane_arguments(builder, at, 8, copy.operand(0), bytes);
            let changes = runtime::call(builder, "links_differ", &[&copy.arguments()[..2], &lane[..]].concat());
            self.stop_if(builder, builder.binary(Op::And, is_users, changes), fault, copy);
        }
    }

    fn copy_links(
        &mut self,
        builder: &Builder,
        copy: Value,
        [to, from]: [Place; 2],
        detour: Option<Place>,
        wants: &Pieces<Want>,
        mut bytes: Value,
    ) {
        let (module, is_users) = (self.module, self.is_users(builder, to));
        if !is_users.is_zero() && self.relinking_fault().is_some() {
            self.forbid_copied_links(builder, copy, is_users, wants, bytes);
            bytes = builder.select(is_users, module.i64(0), bytes);
        }
        if self.activity.keeps_links_apart(to.primal) || self.activity.keeps_links_apart(from.primal) {
            let [to_links, from_links] = [to, from].map(|it| self.located(Plane::Links, it.primal, copy).arguments());
            let rest = [self.marked_shadow(builder, from), bytes, is_users];
            Operation::MoveLinksApart.build(builder, &[&[self.context; 2][..], &to_links, &from_links, &rest].concat());
            return;
        }
        let to = self.located(Plane::Values, to.primal, copy);
        for [into, out_of] in detour.map_or(vec![[to, from]], |detour| vec![[detour, from], [to, detour]]) {
            for at in lanes(wants, Want::Link) {
                let lane = self.lane_arguments(builder, at, 8, to.primal, bytes);
                let arguments = [&[self.context; 2][..], &into.arguments(), &out_of.arguments(), &lane].concat();
                Operation::MoveLinks.build(builder, &arguments);
            }
        }
    }

    /// Where all that is wanted is of one kind, the bytes in between can move along, unless they are the user's.
    fn in_few_lanes(&self, write: Value, wants: Pieces<Want>) -> Pieces<Want> {
        let joined = wants.iter().map(Some).reduce(|all, next| {
            all.zip(next).filter(|(all, next)| all.1 == next.1).map(|(all, next)| (all.0.join(next.0), all.1))
        });
        let is_own = !self.activity.facts.may_point_to(write.operand(0), Origin::is_marked);
        joined
            .flatten()
            .filter(|&(at, want)| is_own && at.stride >= want.width() as i64)
            .map_or(wants, |(at, want)| Pieces::one(at, want))
    }

    /// Memory that was marked through a pointer to reals is laid out as those.
    fn may_copy_unknown_kinds(&self, copy: Value) -> bool {
        let (facts, source) = (self.activity.facts, copy.operand(1));
        facts.may_point_to(source, |origin| !matches!(origin, Origin::Marked(Some(_))))
            && facts.read(source, self.activity.extent(copy).1).has(Fact::Marked)
    }

    /// Merged memory wants every format everywhere, but a copy of a marked array brings only one.
    fn in_format_of_source(&self, copy: Value, wants: Pieces<Want>) -> Pieces<Want> {
        let (facts, source, length) = (self.activity.facts, copy.operand(1), self.activity.extent(copy).1);
        let held = facts.read(source, length);
        let is_held = |want| !matches!(want, Want::Real(format) if !held.has(Fact::Real(format)));
        let is_of_marked = !facts.may_point_to(source, |origin| !matches!(origin, Origin::Marked(Some(_))));
        let is_due = is_of_marked && facts.is_coarse() && real_lanes(self.module, &wants, length).is_none();
        if is_due { wants.iter().filter(|&(_, want)| is_held(want)).collect() } else { wants }
    }

    fn pull_adjoints(
        &mut self,
        builder: &Builder,
        write: Value,
        to: Place,
        from: Option<Place>,
        wants: &Pieces<Want>,
        bytes: Value,
    ) {
        let length = self.activity.extent(write).1;
        // Raw bytes of the user's shadow may be links, which must stay.
        let is_raw =
            wants.has(Want::Raw) && (wants.has(Want::Link) || from.is_some() && self.may_copy_unknown_kinds(write));
        let lanes = real_lanes(self.module, wants, length).filter(|_| !is_raw);
        let expects_aligned = lanes.iter().flatten().any(|&(_, format, at)| is_vague(at, format.size()));
        let (lanes, mut steps) = (lanes.filter(|_| from.is_some() || !expects_aligned), Vec::new());
        // The reverse sweep makes these calls last to first.
        if !is_raw && (wants.has(Want::Raw) && lanes.is_some() || lanes.is_none() && from.is_none()) {
            steps.push(self.runtime(builder, "clear", &[to], &[bytes]));
        }
        match (lanes, from) {
            (Some(lanes), _) => {
                let nowhere =
                    Place { primal: to.primal, shadow: to.primal.ty().zero(), is_none: self.module.bool(false) };
                for (name, format, at) in lanes {
                    let lane = self.lane_arguments(builder, at, format.size(), to.primal, bytes);
                    let rest =
                        [&lane[..], &[self.module.bool(may_overlap(write)), self.module.bool(from.is_some())]].concat();
                    let is_shared = from.is_some_and(|from| self.shared.sharing.is_shared(self.function, from.primal));
                    let name = &format!("{name}{}", if is_shared { "_shared" } else { "" });
                    steps.push(self.runtime(builder, name, &[to, from.unwrap_or(nowhere)], &rest));
                }
                if expects_aligned {
                    let error = Diagnostic::new(MISALIGNED).help("copy the reals by assignment");
                    let arguments = [&[self.context; 2][..], &to.arguments(), &[bytes, self.message(error, write)]];
                    steps.push(Operation::ExpectAligned.build(builder, &arguments.concat()));
                }
            }
            (None, None) if !is_raw => {}
            (None, from) => {
                let error = Diagnostic::new(UNKNOWN_LAYOUT)
                    .help("copy the reals by assignment, or mark them through a pointer to their type");
                let format = wants.format().filter(|format| matches!(format, Real::Single | Real::Double));
                let [width, adds] =
                    [self.module.i64(format.map_or(0, Real::size) as i64), self.module.bool(from.is_some())];
                let hull = wants
                    .iter()
                    .filter(|it| it.1 != Want::Link)
                    .map(|(at, want)| at + Offsets::elements(1, Some(want.width())));
                let hull = hull.reduce(Offsets::join).and_then(|hull| hull.within(0, None)).unwrap_or(Offsets::ZERO);
                let [first, _, end] = self.lane_arguments(builder, hull, 1, to.primal, bytes);
                let rest = [first, end, width, adds, self.message(error, write)];
                steps.push(self.runtime(builder, "pull_bytes", &[to, from.unwrap_or(to)], &rest));
            }
        }
        steps.into_iter().for_each(|step| _ = self.mark(step, Linear::Backward));
        self.drain(builder, to, bytes);
        from.inspect(|&from| self.expect_atomics(builder, from));
    }

    pub(super) fn copy_or_fill(&mut self, write: Value, effect: Effect) {
        self.mirror_integers(write);
        let wants = self.activity.of_write(write);
        if wants.is_empty() {
            return;
        }
        let (builder, to) = (Builder::before(write), self.place(write.operand(0)));
        let length = write.operand(if let Effect::Fill(index) = effect { index } else { 2 });
        let bytes = builder.resize_int(length, self.module.int(64), false);
        if !self.is_reverse() {
            if effect == Effect::Copy && self.relinking_fault().is_some() {
                self.forbid_copied_links(&builder, write, self.is_users(&builder, to), &wants, bytes);
            }
            let (to, from) = (self.located(Plane::Values, to.primal, write), self.source(write, effect, &wants));
            let from = from.map(|(from, _)| self.located(Plane::Values, from.primal, write));
            match from {
                Some(from) => self.runtime(&builder, "move", &[to, from], &[bytes]),
                None => self.runtime(&builder, "clear", &[to], &[bytes]),
            };
            return;
        }
        self.note_seeds(&builder, to.primal, &wants, bytes);
        // Marked memory of no declared type may have another layout than the write's other targets.
        let users = self.activity.of_write_to(write, Origin::is_marked);
        if users == wants || !self.activity.facts.may_point_to(to.primal, |origin| origin == Origin::Marked(None)) {
            return self.reverse_write(&builder, write, effect, to, wants, bytes);
        }
        let (is_users, zero) = (self.is_users(&builder, to), self.module.i64(0));
        let others = self.activity.of_write_to(write, |origin| !origin.is_marked());
        self.reverse_write(&builder, write, effect, to, users, builder.select(is_users, bytes, zero));
        self.reverse_write(&builder, write, effect, to, others, builder.select(is_users, zero, bytes));
    }

    /// Where a copy reads, and what is wanted there, if anything is.
    fn source(&mut self, write: Value, effect: Effect, wants: &Pieces<Want>) -> Option<(Place, Pieces<Want>)> {
        let taken = (effect == Effect::Copy).then(|| self.activity.of_source(write, wants))?;
        (!taken.is_empty()).then(|| (self.place(write.operand(1)), taken))
    }

    fn reverse_write(
        &mut self,
        builder: &Builder,
        write: Value,
        effect: Effect,
        to: Place,
        wants: Pieces<Want>,
        bytes: Value,
    ) {
        let (from, taken) = self.source(write, effect, &wants).unzip();
        let wants = if from.is_some() { self.in_format_of_source(write, wants) } else { wants };
        let wants = self.in_few_lanes(write, wants);
        // Lanes are moved one after the other, which an overlap would notice.
        let needs_detour = from.is_some() && may_overlap(write) && wants.iter().count() > 1;
        let detour = needs_detour.then(|| Place {
            shadow: self.shadow_on_tape(builder, bytes),
            is_none: self.module.bool(false),
            ..to
        });
        if wants.has(Want::Link) && effect == Effect::Copy {
            let from = from.unwrap_or(Place::without_shadow(write.operand(1), self.module));
            self.copy_links(builder, write, [to, from], detour, &wants, bytes);
        }
        if wants.wants_derivative() {
            let from = from.filter(|_| taken.is_some_and(|taken| taken.wants_derivative()));
            let mut located = |place: Place| self.located(Plane::Values, place.primal, write);
            let (to, from) = (located(to), from.map(located));
            if let Some(detour) = detour {
                self.pull_adjoints(builder, write, detour, from, &wants, bytes);
            }
            self.pull_adjoints(builder, write, to, from.map(|from| detour.unwrap_or(from)), &wants, bytes);
        }
    }
}
