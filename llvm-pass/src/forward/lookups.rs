//! Finds the shadow of an address that may have none of its own.
//!
//! A mirror is asked once for the pointer that an address is computed from, outside the loops in which that stays the
//! same. The address then has a shadow like any other. The paged map is asked at each access.

use super::Lineariser;
use super::memory::Place;
use crate::analysis::{Facts, Shape};
use crate::diagnostic::line_of;
use crate::ir::{Block, Builder, Op, Value};
use crate::options::Options;
use crate::rules::Effect;
use crate::runtime::{Operation, Plane};

/// Where a request keeps the derivatives of memory that has no shadow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Mirror,
    /// With the reason.
    Pages(&'static str),
}

impl Storage {
    pub fn choose(facts: &Facts, options: &Options, is_outermost: bool, is_split: bool) -> Storage {
        let program = facts.program;
        let ends_request = |at: Value| at.is_call() && matches!(Shape::of(program, at), Shape::Effect(Effect::Release));
        let sanitisers = ["sanitize_address", "sanitize_memory", "sanitize_thread"];
        let is_sanitised = program.functions().any(|function| sanitisers.iter().any(|it| function.has_attribute(it)));
        let obstacles = [
            (options.is_paged, "--ad-paged asks for that"),
            (!program.target.is_native, "this target has no virtual memory that adcc knows"),
            (is_sanitised, "a sanitiser has taken the address space"),
            (is_split, "a program may keep any number of split requests"),
            (!is_outermost || program.live_instructions().any(ends_request), "requests are nested"),
        ];
        obstacles.into_iter().find(|row| row.0).map_or(Storage::Mirror, |row| Storage::Pages(row.1))
    }
}

impl Lineariser<'_, '_> {
    pub(super) fn look_up(&self, builder: &Builder, plane: Plane, place: Place) -> Value {
        if place.is_none.is_zero() {
            return place.shadow;
        }
        let operation = if self.shared.storage == Storage::Mirror { Operation::MirrorAt } else { Operation::Locate };
        operation.build(builder, &[&[self.context, self.module.i32(plane as i64)], &place.arguments()[..]].concat())
    }

    fn place_in(&mut self, plane: Plane, address: Value) -> Place {
        match plane {
            Plane::Values => self.place(address),
            Plane::Links => Place::without_shadow(address, self.module),
        }
    }

    /// The place of an address that an instruction uses. With a mirror, it certainly has a shadow.
    pub(super) fn located(&mut self, plane: Plane, address: Value, access: Value) -> Place {
        let place = self.place_in(plane, address);
        if place.is_none.is_zero() {
            return place;
        }
        (plane == Plane::Values).then(|| self.note_if_slow(address, access));
        if self.shared.storage != Storage::Mirror {
            return place;
        }
        Place { shadow: self.mirrored(plane, address, access.block()), is_none: self.module.bool(false), ..place }
    }

    fn note_if_slow(&mut self, address: Value, access: Value) {
        let (cfg, base) = (self.shared.program.cfg(self.function), address.gep_base());
        let is_unmarked = self.activity.facts.may_point_to(address, |origin| !origin.is_marked());
        let reason = match self.shared.storage {
            Storage::Pages(reason) => format!("at each access, since {reason}"),
            _ if cfg.loop_of(access.block()).is_none_or(|id| cfg.is_invariant(base, id) || !cfg.is_innermost(id)) => {
                return;
            }
            _ if base.op() == Op::Load => "in each iteration, since the loop loads its pointer".to_owned(),
            _ => "in each iteration, since the loop computes its pointer".to_owned(),
        };
        let remark = |line| (line, format!("the shadow of unmarked memory is looked up {reason}"));
        self.shared.remarks.extend(is_unmarked.then(|| line_of(access)).flatten().map(remark));
    }

    fn mirrored(&mut self, plane: Plane, address: Value, block: Block) -> Value {
        let cfg = self.shared.program.cfg(self.function);
        let mut known = self.mirrored.get(&(address, plane)).into_iter().flatten();
        if let Some(&shadow) = known.find(|shadow| cfg.dominates(shadow.block(), block)) {
            return shadow;
        }
        let shadow = if address.is_instruction() && address.op() == Op::Gep {
            let start = self.mirrored(plane, address.operand(0), address.block());
            let moved = Builder::after(address).copy(address);
            moved.set_operand(0, start);
            moved.unbounded()
        } else {
            let place = self.place_in(plane, address);
            let outermost = cfg.loops_around(block).take_while(|&id| cfg.is_invariant(address, id)).last();
            let home = outermost.map_or(block, |id| cfg.preheader(id));
            let latest = [place.is_none, address].into_iter().find(|it| it.is_instruction()).unwrap_or(self.table);
            let after = Some(Builder::after(latest)).filter(|builder| builder.block() == home);
            self.look_up(&after.unwrap_or_else(|| Builder::before(home.first_ordinary())), plane, place)
        };
        self.mirrored.entry((address, plane)).or_default().push(shadow);
        shadow
    }
}
