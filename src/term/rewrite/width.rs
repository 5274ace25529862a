//! Cutting, extending and joining: a value that is stored as bytes and loaded comes back whole.

use crate::term::rule::{Rewrite, rule};
use crate::term::{Op, Term, Terms, mask};

impl Terms {
    pub(super) fn rewrite_extract(&self, a: Term, low: u8, width: u8) -> Rewrite {
        let (op, [x, y, z]) = self.view(a)?;
        let cut = |term: Term| self.extract(term, low, width);
        let high = low + width;
        match op {
            _ if width == a.width() => rule("extract_all", a),
            Op::Extract(inner) => rule("extract_extract", self.extract(x, inner + low, width)),
            Op::ZeroExtend | Op::SignExtend if high <= x.width() => rule("extract_below_extension", cut(x)),
            Op::ZeroExtend | Op::SignExtend if low < x.width() => {
                rule("extract_across_extension", self.unary(op, self.extract(x, low, x.width() - low), width))
            }
            Op::Concat if high <= y.width() => rule("extract_low_part", cut(y)),
            Op::Concat if low >= y.width() => rule("extract_high_part", self.extract(x, low - y.width(), width)),
            Op::Concat => {
                let below = y.width() - low;
                rule("extract_both_parts", self.concat(self.extract(x, 0, width - below), self.extract(y, low, below)))
            }
            Op::Ite if y.is_constant() && z.is_constant() => rule("extract_ite", self.ite(x, cut(y), cut(z))),
            _ if !self.is_shallow(a) => None,
            Op::UDiv if low == 0 && y.value()? <= mask(width) && y.raw() != 0 && self.bounds(x).max <= mask(width) => {
                rule("extract_udiv", self.binary(op, cut(x), cut(y)))
            }
            Op::LShr | Op::AShr if y.value()?.checked_add(high.into())? <= a.width().into() => {
                rule("extract_right_shift", self.extract(x, low + y.raw() as u8, width))
            }
            Op::Shl if y.value()? <= low.into() => {
                rule("extract_left_shift", self.extract(x, low - y.raw() as u8, width))
            }
            Op::And | Op::Or | Op::Xor => self.cut_operands(op, x, y, low, width),
            Op::Add | Op::Sub | Op::Mul if low == 0 => self.cut_operands(op, x, y, low, width),
            _ => None,
        }
    }

    /// Cuts both operands instead of the result, if that makes one vanish or undoes extensions.
    fn cut_operands(&self, op: Op, x: Term, y: Term, low: u8, width: u8) -> Rewrite {
        let (x, y) = (self.extract(x, low, width), self.extract(y, low, width));
        let uncut = |term: Term| !matches!(self.view(term), Some((Op::Extract(_), _)));
        let neutral = |term: Term| term.is(0) || op == Op::And && term.is(mask(width));
        (uncut(x) && uncut(y) || neutral(x) || neutral(y)).then(|| rule("extract_operands", self.binary(op, x, y)))?
    }

    pub(super) fn rewrite_extend(&self, op: Op, a: Term, width: u8) -> Rewrite {
        if op == Op::SignExtend && self.bounds(a).signed_min >= 0 {
            return rule("sext_unsigned", self.zext(a, width));
        }
        let (inner, [x, ..]) = self.view(a)?;
        let (known, half) = (self.bounds(x), (mask(a.width()) >> 1) as i64);
        match (op, inner) {
            _ if inner == op => rule("extend_twice", self.unary(op, x, width)),
            (Op::ZeroExtend, Op::Extract(0)) if known.max <= mask(a.width()) => rule("zext_cut", self.zext(x, width)),
            (Op::SignExtend, Op::Extract(0)) if known.signed_min >= !half && known.signed_max <= half => {
                rule("sext_cut", self.sext(x, width))
            }
            _ => None,
        }
    }

    pub(super) fn rewrite_concat(&self, high: Term, low: Term) -> Rewrite {
        let width = high.width() + low.width();
        if high.is(0) {
            return rule("concat_zero", self.zext(low, width));
        }
        // Bytes that were merged one by one are one choice again.
        if let (Some([condition, a, b]), Some([same, x, y])) = (self.under(Op::Ite, high), self.under(Op::Ite, low))
            && condition == same
            && self.is_shallow(high)
        {
            return rule("concat_ite", self.ite(condition, self.concat(a, x), self.concat(b, y)));
        }
        let (Op::Extract(from), [whole, ..]) = self.view(high)? else { return None };
        let start = from.checked_sub(low.width())?;
        let adjoins = self.extract(whole, start, low.width()) == low;
        adjoins.then(|| rule("concat_adjacent", self.extract(whole, start, width)))?
    }
}
