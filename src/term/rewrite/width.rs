//! Cutting, extending and joining: a value that is stored as bytes and loaded comes back whole.

use crate::term::{Op, Term, Terms, mask};

impl Terms {
    pub(super) fn rewrite_extract(&self, a: Term, low: u8, width: u8) -> Option<Term> {
        if width == a.width() {
            return Some(a);
        }
        let (op, [x, y, z]) = self.view(a)?;
        let cut = |term: Term| self.extract(term, low, width);
        let high = low + width;
        match op {
            Op::Extract(inner) => Some(self.extract(x, inner + low, width)),
            Op::ZeroExtend | Op::SignExtend if high <= x.width() => Some(cut(x)),
            Op::ZeroExtend | Op::SignExtend if low < x.width() => {
                Some(self.unary(op, self.extract(x, low, x.width() - low), width))
            }
            Op::Concat if high <= y.width() => Some(cut(y)),
            Op::Concat if low >= y.width() => Some(self.extract(x, low - y.width(), width)),
            Op::Concat => {
                let below = y.width() - low;
                Some(self.concat(self.extract(x, 0, width - below), self.extract(y, low, below)))
            }
            Op::Ite if y.is_constant() && z.is_constant() => Some(self.ite(x, cut(y), cut(z))),
            _ if !self.is_shallow(a) => None,
            Op::UDiv if low == 0 && y.value()? <= mask(width) && y.raw() != 0 && self.bounds(x).max <= mask(width) => {
                Some(self.binary(op, cut(x), cut(y)))
            }
            Op::LShr | Op::AShr if y.value()?.checked_add(high.into())? <= a.width().into() => {
                Some(self.extract(x, low + y.raw() as u8, width))
            }
            Op::Shl if y.value()? <= low.into() => Some(self.extract(x, low - y.raw() as u8, width)),
            Op::And | Op::Or | Op::Xor => self.cut_operands(op, x, y, low, width),
            Op::Add | Op::Sub | Op::Mul if low == 0 => self.cut_operands(op, x, y, low, width),
            _ => None,
        }
    }

    /// Cuts both operands instead of the result, if that makes one vanish or undoes extensions.
    fn cut_operands(&self, op: Op, x: Term, y: Term, low: u8, width: u8) -> Option<Term> {
        let (x, y) = (self.extract(x, low, width), self.extract(y, low, width));
        let uncut = |term: Term| !matches!(self.view(term), Some((Op::Extract(_), _)));
        let neutral = |term: Term| term.is(0) || op == Op::And && term.is(mask(width));
        (uncut(x) && uncut(y) || neutral(x) || neutral(y)).then(|| self.binary(op, x, y))
    }

    pub(super) fn rewrite_extend(&self, op: Op, a: Term, width: u8) -> Option<Term> {
        if op == Op::SignExtend && self.bounds(a).signed_min >= 0 {
            return Some(self.zext(a, width));
        }
        match self.view(a)? {
            (inner, [x, ..]) if inner == op => Some(self.unary(op, x, width)),
            (Op::Extract(0), [x, ..]) => {
                let known = self.bounds(x);
                let half = (mask(a.width()) >> 1) as i64;
                match op {
                    Op::ZeroExtend => (known.max <= mask(a.width())).then(|| self.zext(x, width)),
                    _ => (known.signed_min >= !half && known.signed_max <= half).then(|| self.sext(x, width)),
                }
            }
            _ => None,
        }
    }

    pub(super) fn rewrite_concat(&self, high: Term, low: Term) -> Option<Term> {
        let width = high.width() + low.width();
        if high.is(0) {
            return Some(self.zext(low, width));
        }
        // Bytes that were merged one by one are one choice again.
        if let (Some([condition, a, b]), Some([same, x, y])) = (self.under(Op::Ite, high), self.under(Op::Ite, low))
            && condition == same
            && self.is_shallow(high)
        {
            return Some(self.ite(condition, self.concat(a, x), self.concat(b, y)));
        }
        let (Op::Extract(from), [whole, ..]) = self.view(high)? else {
            return None;
        };
        let start = from.checked_sub(low.width())?;
        if self.extract(whole, start, low.width()) != low {
            return None;
        }
        Some(self.extract(whole, start, width))
    }
}
