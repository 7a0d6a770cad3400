//! Sets of byte offsets: arithmetic progressions, possibly without end.

/// Stands for infinity. A bound beyond half of it is kept within one stride of it.
const FAR: i64 = 1 << 48;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Offsets {
    pub low: i64,
    pub high: i64,
    /// 0 for a single offset.
    pub stride: i64,
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

impl Offsets {
    pub const ZERO: Offsets = Offsets { low: 0, high: 0, stride: 0 };
    pub const ANY: Offsets = Offsets { low: -FAR, high: FAR, stride: 1 };

    /// `high - low` must be a multiple of `stride`.
    fn new(low: i64, high: i64, stride: i64) -> Offsets {
        if low > FAR / 4 || high < -FAR / 4 || stride > FAR / 4 {
            return Offsets::ANY;
        }
        if low == high {
            return Offsets { low, high, stride: 0 };
        }
        let low = if low < -FAR / 2 { -FAR + (low + FAR).rem_euclid(stride) } else { low };
        let high = if high > FAR / 2 { FAR - (FAR - high).rem_euclid(stride) } else { high };
        Offsets { low, high, stride }
    }

    pub fn exactly(offset: i64) -> Offsets {
        Offsets::new(offset, offset, 0)
    }

    /// `step * i` for each i from `least` to `most`.
    pub fn multiples(step: i64, least: i64, most: i64) -> Offsets {
        if step == 0 || step.unsigned_abs() > FAR as u64 / 4 {
            return if step == 0 { Offsets::ZERO } else { Offsets::ANY };
        }
        let limit = FAR / step.abs();
        let [first, last] = [least, most].map(|index| index.clamp(-limit, limit) * step);
        Offsets::new(first.min(last), first.max(last), step.abs())
    }

    /// The starts of the elements in `bytes`, or in any number of bytes.
    pub fn elements(size: u64, bytes: Option<u64>) -> Offsets {
        Offsets::multiples(size as i64, 0, bytes.map_or(i64::MAX, |bytes| (bytes / size).max(1) as i64 - 1))
    }

    pub fn is_exact(self) -> bool {
        self.stride == 0
    }

    pub fn is_endless(self) -> bool {
        self.high > FAR / 2
    }

    pub fn contains(self, other: Offsets) -> bool {
        let on_grid = |offset: i64| offset == 0 || (self.stride != 0 && offset % self.stride == 0);
        self.low <= other.low && other.high <= self.high && on_grid(other.low - self.low) && on_grid(other.stride)
    }

    pub fn join(self, other: Offsets) -> Offsets {
        let stride = gcd(gcd(self.stride, other.stride), self.low - other.low);
        Offsets::new(self.low.min(other.low), self.high.max(other.high), stride)
    }

    /// A join that gives up on a bound which keeps moving.
    pub fn widen(self, other: Offsets) -> Offsets {
        let joined = self.join(other);
        let beyond = |moved: bool| if moved { FAR / joined.stride * joined.stride } else { 0 };
        Offsets::new(
            joined.low - beyond(other.low < self.low),
            joined.high + beyond(other.high > self.high),
            joined.stride,
        )
    }

    /// The members from `least` to `most`.
    pub fn within(self, least: i64, most: Option<i64>) -> Option<Offsets> {
        let step = self.stride.max(1);
        let low = if self.low < least { least + (self.low - least).rem_euclid(step) } else { self.low };
        let high =
            most.filter(|&most| self.high > most).map_or(self.high, |most| most - (most - self.high).rem_euclid(step));
        (low <= high).then(|| Offsets::new(low, high, self.stride))
    }

    /// Whether `width` bytes at one of these offsets can share a byte with `other_width` bytes at one of the others.
    pub fn overlaps(self, width: u64, other: Offsets, other_width: u64) -> bool {
        (self - other).within(1 - width as i64, Some(other_width as i64 - 1)).is_some()
    }
}

impl std::ops::Add for Offsets {
    type Output = Offsets;

    fn add(self, other: Offsets) -> Offsets {
        Offsets::new(self.low + other.low, self.high + other.high, gcd(self.stride, other.stride))
    }
}

impl std::ops::Neg for Offsets {
    type Output = Offsets;

    fn neg(self) -> Offsets {
        Offsets::new(-self.high, -self.low, self.stride)
    }
}

impl std::ops::Sub for Offsets {
    type Output = Offsets;

    fn sub(self, other: Offsets) -> Offsets {
        self + -other
    }
}

impl std::fmt::Debug for Offsets {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let bound = |offset: i64| if offset.abs() > FAR / 2 { String::new() } else { offset.to_string() };
        match self.stride {
            0 => write!(f, "{}", self.low),
            stride => {
                write!(f, "{}..{} ({} mod {stride})", bound(self.low), bound(self.high), self.low.rem_euclid(stride))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn members(set: Offsets) -> Vec<i64> {
        (-40..=40).filter(|&offset| set.contains(Offsets::exactly(offset))).collect()
    }

    fn samples() -> impl Iterator<Item = Offsets> {
        let bounds = [(0, 0), (0, 2), (-1, 1), (0, i64::MAX), (i64::MIN, i64::MAX)];
        let grids = [1, 4, -6]
            .into_iter()
            .flat_map(move |step| bounds.map(|(least, most)| Offsets::multiples(step, least, most)));
        grids.flat_map(|grid| [0, 3, -8].map(|shift| grid + Offsets::exactly(shift)))
    }

    #[test]
    fn operations_lose_no_member() {
        for (a, b) in samples().flat_map(|a| samples().map(move |b| (a, b))) {
            for (x, y) in members(a).into_iter().flat_map(|x| members(b).into_iter().map(move |y| (x, y))) {
                let has = |set: Offsets, offset| set.contains(Offsets::exactly(offset));
                assert!(has(a + b, x + y) && has(a - b, x - y), "{a:?} and {b:?}");
                assert!([a.join(b), a.widen(b)].iter().all(|&both| has(both, x) && has(both, y)), "{a:?} and {b:?}");
                assert!(a.overlaps(4, b, 2) || x + 4 <= y || y + 2 <= x, "{a:?} and {b:?}");
            }
        }
    }

    #[test]
    fn clipping_is_exact() {
        for set in samples() {
            let expected: Vec<i64> = members(set).into_iter().filter(|offset| (-3..=9).contains(offset)).collect();
            assert_eq!(set.within(-3, Some(9)).map(members).unwrap_or_default(), expected);
        }
    }
}
