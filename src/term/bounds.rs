//! What is known of a term's value without a solver: fixed bits and two ranges.

use super::{Op, mask, sign_bit, signed};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bounds {
    /// Bits known to be clear, those above the width included.
    pub zeros: u64,
    pub ones: u64,
    pub min: u64,
    pub max: u64,
    pub signed_min: i64,
    pub signed_max: i64,
}

impl Bounds {
    pub fn exactly(value: u64, width: u8) -> Bounds {
        let number = signed(value, width);
        Bounds { zeros: !value, ones: value, min: value, max: value, signed_min: number, signed_max: number }
    }

    pub fn any(width: u8) -> Bounds {
        let signed_max = (sign_bit(width) - 1) as i64;
        Bounds { zeros: !mask(width), ones: 0, min: 0, max: mask(width), signed_min: !signed_max, signed_max }
    }

    pub fn value(&self) -> Option<u64> {
        (self.min == self.max).then_some(self.min)
    }

    pub fn is_empty(&self) -> bool {
        self.min > self.max || self.signed_min > self.signed_max || self.zeros & self.ones != 0
    }

    /// How many of the lowest bits are fixed: values differ by multiples of two to this power.
    pub fn fixed_low_bits(&self) -> u32 {
        (self.zeros | self.ones).trailing_ones()
    }

    /// The shorter of the two ranges, as the distance from its first value to its last, and its first value.
    pub fn shortest_range(&self) -> (u64, u64) {
        (self.max - self.min, self.min).min((self.signed_max.abs_diff(self.signed_min), self.signed_min as u64))
    }

    /// At least as many as the values that lie within them.
    pub fn most_values(&self) -> u64 {
        let patterns = 1u64.checked_shl((self.zeros | self.ones).count_zeros()).unwrap_or(u64::MAX);
        patterns.min(self.shortest_range().0.saturating_add(1))
    }

    pub fn meet(self, other: Bounds, width: u8) -> Bounds {
        Bounds {
            zeros: self.zeros | other.zeros,
            ones: self.ones | other.ones,
            min: self.min.max(other.min),
            max: self.max.min(other.max),
            signed_min: self.signed_min.max(other.signed_min),
            signed_max: self.signed_max.min(other.signed_max),
        }
        .tightened(width)
    }

    fn join(self, other: Bounds) -> Bounds {
        Bounds {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            signed_min: self.signed_min.min(other.signed_min),
            signed_max: self.signed_max.max(other.signed_max),
        }
    }

    /// Lets each of the three views learn from the others.
    fn tightened(mut self, width: u8) -> Bounds {
        let all = mask(width);
        self.ones &= all;
        self.zeros |= !all;
        self.min = self.min.max(self.ones);
        self.max = self.max.min(!self.zeros);
        if (self.signed_min < 0) == (self.signed_max < 0) {
            self.min = self.min.max(self.signed_min as u64 & all);
            self.max = self.max.min(self.signed_max as u64 & all);
        } else if self.max < self.signed_min as u64 & all {
            self.max = self.max.min(self.signed_max as u64);
        }
        if (self.min ^ self.max) & sign_bit(width) == 0 {
            self.signed_min = self.signed_min.max(signed(self.min, width));
            self.signed_max = self.signed_max.min(signed(self.max, width));
        }
        let varying = u64::MAX.checked_shr((self.min ^ self.max).leading_zeros());
        let common = !varying.unwrap_or(0);
        self.ones |= self.min & common;
        self.zeros |= !self.min & common;
        self
    }

    fn with_bits(self, zeros: u64, ones: u64) -> Bounds {
        Bounds { zeros, ones, ..self }
    }

    /// Narrows to the exact results `low..=high` reduced to `width` bits, if they wrap together.
    fn within(mut self, low: i128, high: i128, width: u8) -> Bounds {
        if low >> width == high >> width {
            self.min = self.min.max(low as u64 & mask(width));
            self.max = self.max.min(high as u64 & mask(width));
        }
        let half = i128::from(sign_bit(width));
        if (low + half) >> width == (high + half) >> width {
            self.signed_min = self.signed_min.max(signed(low as u64, width));
            self.signed_max = self.signed_max.min(signed(high as u64, width));
        }
        self
    }

    pub fn unsigned_range(&self) -> (i128, i128) {
        (self.min.into(), self.max.into())
    }

    pub fn signed_range(&self) -> (i128, i128) {
        (self.signed_min.into(), self.signed_max.into())
    }

    fn truth(holds: bool, fails: bool) -> Bounds {
        if holds || fails { Bounds::exactly(holds.into(), 1) } else { Bounds::any(1) }
    }

    fn sum(op: Op, width: u8, a: Bounds, b: Bounds) -> Bounds {
        let fixed = a.fixed_low_bits().min(b.fixed_low_bits());
        let low = u64::MAX.checked_shr(64 - fixed).unwrap_or(0);
        let bits = op.apply(width, width, a.ones, b.ones, 0);
        let ranges = [(a.unsigned_range(), b.unsigned_range()), (a.signed_range(), b.signed_range())];
        let known = Bounds::any(width).with_bits(!bits & low, bits & low);
        ranges.iter().fold(known, |known, &(a, b)| match op {
            Op::Add => known.within(a.0 + b.0, a.1 + b.1, width),
            _ => known.within(a.0 - b.1, a.1 - b.0, width),
        })
    }

    fn product(width: u8, a: Bounds, b: Bounds) -> Bounds {
        let zeros = (a.zeros.trailing_ones() + b.zeros.trailing_ones()).min(64);
        let low = u64::MAX.checked_shr(64 - zeros).unwrap_or(0);
        let mut known = Bounds::any(width).with_bits(low, 0);
        if let Some(high) = a.max.checked_mul(b.max) {
            known = known.within((a.min * b.min).into(), high.into(), width);
        }
        let (a, b) = (a.signed_range(), b.signed_range());
        let mut corners = [a.0 * b.0, a.0 * b.1, a.1 * b.0, a.1 * b.1];
        corners.sort_unstable();
        known.within(corners[0], corners[3], width)
    }

    pub(super) fn lookup(entries: &[u64], index: Bounds, width: u8) -> Bounds {
        let clamp = |index: u64| index.min(entries.len() as u64 - 1) as usize;
        let reachable = entries[clamp(index.min)..=clamp(index.max.max(index.min))].iter();
        let each = reachable.map(|&entry| Bounds::exactly(entry, width));
        each.reduce(Bounds::join).unwrap_or(Bounds::any(width)).tightened(width)
    }

    pub(super) fn derive(op: Op, width: u8, from: u8, [a, b, c]: [Bounds; 3]) -> Bounds {
        let any = Bounds::any(width);
        let range = |(low, high): (i128, i128)| any.within(low, high, width);
        let shift = b.value().filter(|&count| count < u64::from(width));
        match op {
            Op::Not => range((!i128::from(a.max), !i128::from(a.min))).with_bits(a.ones, a.zeros),
            Op::Add | Op::Sub => Bounds::sum(op, width, a, b),
            Op::Mul => Bounds::product(width, a, b),
            Op::UDiv if b.min > 0 => range(((a.min / b.max.max(1)).into(), (a.max / b.min).into())),
            Op::URem if b.min > 0 => range((0, a.max.min(b.max.wrapping_sub(1)).into())),
            Op::URem => range((0, a.max.into())),
            Op::SDiv if b.signed_min > 0 => {
                let (low, high) = a.signed_range();
                let least = i128::from(b.signed_min);
                range(((low / least).min(0), (high / least).max(0)))
            }
            Op::SRem if b.signed_min > 0 => {
                let (low, high) = a.signed_range();
                let most = i128::from(b.signed_max) - 1;
                range((low.min(0).max(-most), high.max(0).min(most)))
            }
            Op::And => range((0, a.max.min(b.max).into())).with_bits(a.zeros | b.zeros, a.ones & b.ones),
            Op::Or => Bounds { min: a.min.max(b.min), ..any }.with_bits(a.zeros & b.zeros, a.ones | b.ones),
            Op::Xor => any.with_bits(a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros),
            Op::Shl => match shift {
                Some(count) => Bounds::product(width, a, Bounds::exactly(1 << count, width))
                    .with_bits(!(!a.zeros << count), a.ones << count),
                None if b.max < u64::from(width.min(60)) => {
                    range((i128::from(a.min) << b.min.min(60), i128::from(a.max) << b.max))
                }
                None => any,
            },
            Op::LShr => match shift {
                Some(count) => range(((a.min >> count).into(), (a.max >> count).into()))
                    .with_bits(!(!a.zeros >> count), a.ones >> count),
                None => range((0, a.max.into())),
            },
            Op::AShr => match shift {
                Some(count) => range(((a.signed_min >> count).into(), (a.signed_max >> count).into()))
                    .with_bits((signed(a.zeros, width) >> count) as u64, (signed(a.ones, width) >> count) as u64),
                None => range((a.signed_min.min(0).into(), a.signed_max.max(0).into())),
            },
            Op::Eq => Bounds::truth(a.value().is_some() && a.value() == b.value(), a.meet(b, from).is_empty()),
            Op::ULt => Bounds::truth(a.max < b.min, a.min >= b.max),
            Op::SLt => Bounds::truth(a.signed_max < b.signed_min, a.signed_min >= b.signed_max),
            Op::Ite => match a.value() {
                Some(0) => c,
                Some(_) => b,
                None => b.join(c),
            },
            Op::Extract(low) => range(((a.min >> low).into(), (a.max >> low).into()))
                .within((a.signed_min >> low).into(), (a.signed_max >> low).into(), width)
                .with_bits(a.zeros >> low, a.ones >> low),
            Op::ZeroExtend => range(a.unsigned_range()).with_bits(a.zeros, a.ones),
            Op::SignExtend => {
                range(a.signed_range()).with_bits(signed(a.zeros, from) as u64, signed(a.ones, from) as u64)
            }
            Op::Concat => {
                let join = |high: u64, low: u64| high << (width - from) | low & mask(width - from);
                range((join(a.min, b.min).into(), join(a.max, b.max).into()))
                    .with_bits(join(a.zeros, b.zeros), join(a.ones, b.ones))
            }
            _ => any,
        }
        .tightened(width)
    }
}
