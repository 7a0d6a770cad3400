//! The lattice of both analyses: what a value or an object holds, or is wanted for, at which offsets.

use super::{ObjectId, Offsets};
use crate::ir::Real;

/// Something that bytes may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    /// A real that may depend on a marked argument.
    Real(Real),
    /// A pointer into an object.
    Link(ObjectId, Offsets),
    /// What marked memory held on entry, of whatever kind.
    Marked,
    /// What other memory held on entry: constants, and pointers that have no shadow.
    Foreign,
    /// The result of integer arithmetic on what may have been a varying real.
    Scrambled,
}

/// Something that a result needs of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Want {
    /// The derivative of a real.
    Real(Real),
    /// The shadow of a pointer.
    Link,
    /// The shadow of bytes that pass from marked memory to marked memory without ever showing their kind.
    Raw,
}

const FORMATS: usize = Real::Quad as usize + 1;

pub trait Kind: Copy + PartialEq {
    fn width(self) -> u64;

    /// Pieces of one group can be merged.
    fn group(self) -> usize;

    fn contains(self, other: Self) -> bool {
        self == other
    }

    /// How far apart the offsets that it holds lie.
    fn spread(self) -> i64 {
        0
    }

    fn merge(self, _other: Self, _widen: bool) -> Self {
        self
    }
}

impl Kind for Fact {
    fn width(self) -> u64 {
        match self {
            Fact::Real(format) => format.size(),
            Fact::Link(..) => 8,
            _ => 1,
        }
    }

    fn group(self) -> usize {
        match self {
            Fact::Real(format) => format as usize,
            Fact::Marked => FORMATS,
            Fact::Foreign => FORMATS + 1,
            Fact::Scrambled => FORMATS + 2,
            Fact::Link(object, _) => FORMATS + 3 + object.0,
        }
    }

    fn contains(self, other: Fact) -> bool {
        match (self, other) {
            (Fact::Link(one, all), Fact::Link(two, some)) => one == two && all.contains(some),
            _ => self == other,
        }
    }

    fn spread(self) -> i64 {
        if let Fact::Link(_, offsets) = self { offsets.high - offsets.low } else { 0 }
    }

    fn merge(self, other: Fact, widen: bool) -> Fact {
        match (self, other) {
            (Fact::Link(object, old), Fact::Link(_, new)) => {
                Fact::Link(object, if widen { old.widen(new) } else { old.join(new) })
            }
            _ => self,
        }
    }
}

impl Kind for Want {
    fn width(self) -> u64 {
        match self {
            Want::Real(format) => format.size(),
            Want::Link => 8,
            Want::Raw => 1,
        }
    }

    fn group(self) -> usize {
        match self {
            Want::Real(format) => format as usize,
            Want::Link => FORMATS,
            Want::Raw => FORMATS + 1,
        }
    }
}

/// The pieces of a group stay separate up to these counts: at the same offsets, in all, and in all for the pointers to
/// one object. Merging them then widens their bounds or shrinks their strides, which can happen only so often, so the
/// analyses terminate.
const MOST_IN_ONE_PLACE: usize = 3;
const MOST_IN_GROUP: usize = 40;
const MOST_TO_ONE_OBJECT: usize = 10;
const WIDEST_CREEP: i64 = 128;

/// Sorted by group.
#[derive(Clone, Debug, PartialEq)]
pub struct Pieces<K>(Vec<(Offsets, K)>);

impl<K> Default for Pieces<K> {
    fn default() -> Pieces<K> {
        Pieces(Vec::new())
    }
}

impl<K: Kind> Pieces<K> {
    pub const NONE: Pieces<K> = Pieces(Vec::new());

    pub fn one(at: Offsets, kind: K) -> Pieces<K> {
        Pieces(vec![(at, kind)])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Offsets, K)> + Clone + '_ {
        self.0.iter().copied()
    }

    pub fn any(&self, test: impl Fn(K) -> bool) -> bool {
        self.iter().any(|(_, kind)| test(kind))
    }

    pub fn has(&self, kind: K) -> bool {
        self.any(|held| held == kind)
    }

    /// Whether this adds anything.
    pub fn add(&mut self, at: Offsets, kind: K) -> bool {
        // Most lists are built in order.
        if self.0.last().is_none_or(|(_, last)| last.group() < kind.group()) {
            self.0.push((at, kind));
            return true;
        }
        let start = self.0.partition_point(|(_, held)| held.group() < kind.group());
        let end = start + self.0[start..].iter().take_while(|(_, held)| held.group() == kind.group()).count();
        let group = &self.0[start..end];
        if group.iter().any(|&(held_at, held)| held_at.contains(at) && held.contains(kind)) {
            return false;
        }
        // Pieces whose offsets are closer than their width say too little to be worth telling apart.
        let is_smeared = |at: Offsets| (1..kind.width() as i64).contains(&at.stride);
        let is_full = group.len() >= if kind.group() > FORMATS + 2 { MOST_TO_ONE_OBJECT } else { MOST_IN_GROUP };
        let is_crowded = group.iter().filter(|&&(held_at, _)| held_at == at).count() >= MOST_IN_ONE_PLACE;
        // A piece that swallows a wide one keeps the count low, and could do so for ever.
        let swallows = |held_at: Offsets, held: K| {
            at.contains(held_at) && kind.contains(held) && held.spread().max(held_at.high - held_at.low) > WIDEST_CREEP
        };
        let merges =
            |held_at: Offsets| is_full || (is_crowded && held_at == at) || (is_smeared(at) && is_smeared(held_at));
        let merged = group.iter().copied().filter(|&(held_at, held)| merges(held_at) || swallows(held_at, held));
        let piece = match merged.reduce(|all, (at, kind)| (all.0.join(at), all.1.merge(kind, false))) {
            Some((old_at, old)) => (old_at.widen(at), old.merge(kind, true)),
            None => (at, kind),
        };
        self.0
            .extract_if(start..end, |&mut (held_at, held)| piece.1.contains(held) && piece.0.contains(held_at))
            .for_each(drop);
        self.0.insert(start, piece);
        true
    }

    pub fn absorb(&mut self, pieces: impl IntoIterator<Item = (Offsets, K)>) -> bool {
        pieces.into_iter().fold(false, |grew, (at, kind)| self.add(at, kind) | grew)
    }

    /// The pieces after a move by `shift`, as far as they then touch the first `bytes`.
    pub fn shifted(&self, shift: Offsets, bytes: Option<u64>) -> impl Iterator<Item = (Offsets, K)> + '_ {
        let last = bytes.map(|bytes| bytes as i64 - 1);
        self.iter().filter_map(move |(at, kind)| Some(((at + shift).within(1 - kind.width() as i64, last)?, kind)))
    }

    /// Whether a piece that passes the test shares a byte with `width` bytes at `at`.
    pub fn meets(&self, at: Offsets, width: u64, test: impl Fn(K) -> bool) -> bool {
        self.iter().any(|(held_at, held)| test(held) && held_at.overlaps(held.width(), at, width))
    }
}

impl<K: Kind> FromIterator<(Offsets, K)> for Pieces<K> {
    fn from_iter<I: IntoIterator<Item = (Offsets, K)>>(pieces: I) -> Pieces<K> {
        let mut all = Pieces::default();
        all.absorb(pieces);
        all
    }
}

impl Pieces<Want> {
    pub fn wants_derivative(&self) -> bool {
        self.any(|want| want != Want::Link)
    }

    /// The format of the reals, if there is exactly one.
    pub fn format(&self) -> Option<Real> {
        let mut formats =
            self.iter().filter_map(|(_, want)| if let Want::Real(format) = want { Some(format) } else { None });
        let first = formats.next()?;
        formats.all(|format| format == first).then_some(first)
    }

    /// Whether a pointer's shadow and a derivative may lie in the same bytes.
    pub fn is_mixed(&self) -> bool {
        self.iter().any(|(at, want)| want == Want::Link && self.meets(at, want.width(), |other| other != Want::Link))
    }
}
