//! Integers of any width. One of more than 64 bits is several longs, the lowest first.

use super::builder::{Builder, Operand, Value, ZERO};
use super::item::{Translated, malformed};
use super::types::Type;
use crate::ir::Class::{self, Long, Word};
use crate::ir::Rule;

#[derive(Clone)]
pub struct Integer {
    pub width: u32,
    pub limbs: Vec<Operand>,
}

impl Integer {
    /// The bits of a scalar that is kept in words or longs.
    pub fn of(value: &Value) -> Translated<Integer> {
        Ok(Integer { width: value.of.width()?, limbs: value.parts.clone() })
    }

    pub fn constant(width: u32, low: u64) -> Integer {
        let mut limbs = vec![ZERO; width.div_ceil(64) as usize];
        limbs[0] = Operand::Bits(low & u64::MAX >> 64u32.saturating_sub(width));
        Integer { width, limbs }
    }

    pub fn value<'s>(self) -> Value<'s> {
        Value::new(Type::Integer(self.width), self.limbs)
    }

    pub fn class(&self) -> Class {
        if self.width <= 32 { Word } else { Long }
    }

    /// The bits of the last limb's class that lie above the width.
    fn spare(&self) -> u32 {
        self.width.wrapping_neg() % u32::from(self.class().bits())
    }

    fn with(&self, limbs: Vec<Operand>) -> Integer {
        Integer { width: self.width, limbs }
    }
}

impl Builder<'_, '_> {
    /// Clears the bits above the width, or fills them with the sign.
    pub fn extended(&mut self, mut integer: Integer, signed: bool) -> Integer {
        let (class, spare) = (integer.class(), integer.spare());
        let (top, used) = (integer.limbs.pop().expect("a width is not zero"), u32::from(class.bits()) - spare);
        integer.limbs.push(match (&top, used, signed) {
            _ if spare == 0 => top,
            (&Operand::Bits(bits), _, true) => Operand::Bits(((bits << (64 - used)) as i64 >> (64 - used)) as u64),
            (&Operand::Bits(bits), _, false) => Operand::Bits(bits & u64::MAX >> (64 - used)),
            (_, 8, _) => self.unary(class, if signed { "extsb" } else { "extub" }, &top),
            (_, 16, _) => self.unary(class, if signed { "extsh" } else { "extuh" }, &top),
            (_, _, false) => self.with_bits(class, "and", &top, u64::MAX >> (64 - used)),
            (_, _, true) => {
                let raised = self.with_bits(class, "shl", &top, spare.into());
                self.with_bits(class, "sar", &raised, spare.into())
            }
        });
        integer
    }

    pub fn resize(&mut self, from: &Integer, width: u32, signed: bool) -> Integer {
        let (grows, count) = (width > from.width, width.div_ceil(64) as usize);
        let mut limbs = if grows && signed { self.extended(from.clone(), true).limbs } else { from.limbs.clone() };
        limbs[0] = match (&limbs[0], from.class(), width <= 32) {
            (&Operand::Bits(bits), Word, false) => {
                Operand::Bits(if signed { bits as i32 as u64 } else { (bits as u32).into() })
            }
            (&Operand::Bits(bits), Long, true) => Operand::Bits((bits as u32).into()),
            (low, Word, false) => self.unary(Long, if signed { "extsw" } else { "extuw" }, low),
            (low, Long, true) => self.unary(Word, "copy", low),
            (low, ..) => low.clone(),
        };
        let fill =
            if signed && count > limbs.len() { self.with_bits(Long, "sar", &limbs[limbs.len() - 1], 63) } else { ZERO };
        limbs.resize(count, fill);
        let resized = Integer { width, limbs };
        if width < from.width || grows && signed { self.extended(resized, false) } else { resized }
    }

    /// An operation of LLVM's on two integers of one width. It wraps.
    pub fn arithmetic(&mut self, opcode: &str, a: &Integer, b: &Integer) -> Translated<Integer> {
        let (class, is_wide) = (a.class(), a.limbs.len() > 1);
        let limbs = match opcode {
            _ if a.width != b.width => return malformed(),
            "and" | "or" | "xor" => {
                return Ok(
                    a.with(a.limbs.iter().zip(&b.limbs).map(|(a, b)| self.binary(class, opcode, a, b)).collect())
                );
            }
            "add" | "sub" => self.carried(opcode, class, &a.limbs, &b.limbs),
            "mul" => self.product(class, &a.limbs, &b.limbs),
            "shl" | "lshr" | "ashr" if is_wide => self.wide_shift(opcode, a, &b.limbs[0]),
            "shl" => vec![self.binary(class, "shl", &a.limbs[0], &b.limbs[0])],
            "lshr" => return Ok(a.with(vec![self.binary(class, "shr", &a.limbs[0], &b.limbs[0])])),
            "ashr" => {
                let signed = self.extended(a.clone(), true);
                vec![self.binary(class, "sar", &signed.limbs[0], &b.limbs[0])]
            }
            "udiv" | "urem" | "sdiv" | "srem" => self.divide(opcode, a, b)?,
            _ => return Err(format!("the instruction `{opcode}`")),
        };
        Ok(self.extended(a.with(limbs), false))
    }

    pub fn with_constant(&mut self, opcode: &str, a: &Integer, constant: u64) -> Translated<Integer> {
        self.arithmetic(opcode, a, &Integer::constant(a.width, constant))
    }

    fn carried(&mut self, opcode: &str, class: Class, a: &[Operand], b: &[Operand]) -> Vec<Operand> {
        let (mut limbs, mut carry) = (Vec::new(), ZERO);
        for (a_limb, b_limb) in a.iter().zip(b) {
            let partial = self.binary(class, opcode, a_limb, b_limb);
            let whole = self.binary(class, opcode, &partial, &carry);
            if limbs.len() + 1 < a.len() {
                let orders = if opcode == "add" {
                    [(&partial, b_limb), (&whole, &carry)]
                } else {
                    [(a_limb, b_limb), (&partial, &carry)]
                };
                let [first, second] = orders.map(|(less, more)| self.binary(Long, "cultl", less, more));
                carry = self.binary(Long, "or", &first, &second);
            }
            limbs.push(whole);
        }
        limbs
    }

    fn product(&mut self, class: Class, a: &[Operand], b: &[Operand]) -> Vec<Operand> {
        let mut sum = vec![ZERO; a.len()];
        for (i, a_limb) in a.iter().enumerate() {
            for (at, b_limb) in (i..a.len()).zip(b) {
                let mut term = vec![ZERO; a.len()];
                term[at] = self.binary(class, "mul", a_limb, b_limb);
                if let Some(next) = term.get_mut(at + 1) {
                    *next = self.high_product(a_limb, b_limb);
                }
                sum = self.carried("add", class, &term, &sum);
            }
        }
        sum
    }

    /// The upper 64 bits of an unsigned product, from the products of its halves.
    fn high_product(&mut self, a: &Operand, b: &Operand) -> Operand {
        let halves = |own: &mut Self, whole: &Operand| match *whole {
            Operand::Bits(bits) => [Operand::Bits(bits & 0xffff_ffff), Operand::Bits(bits >> 32)],
            _ => [own.with_bits(Long, "and", whole, 0xffff_ffff), own.with_bits(Long, "shr", whole, 32)],
        };
        let multiply_add = |own: &mut Self, a: &Operand, b: &Operand, addend: &Operand| {
            let product = own.binary(Long, "mul", a, b);
            own.binary(Long, "add", &product, addend)
        };
        let ([a_low, a_high], [b_low, b_high]) = (halves(self, a), halves(self, b));
        let low = self.binary(Long, "mul", &a_low, &b_low);
        let carry = self.with_bits(Long, "shr", &low, 32);
        let first = multiply_add(self, &a_high, &b_low, &carry);
        let [first_low, first_high] = halves(self, &first);
        let second = multiply_add(self, &a_low, &b_high, &first_low);
        let carry = self.with_bits(Long, "shr", &second, 32);
        let high = multiply_add(self, &a_high, &b_high, &first_high);
        self.binary(Long, "add", &high, &carry)
    }

    /// A count that is not constant is taken a bit at a time, with no branch.
    fn wide_shift(&mut self, opcode: &str, a: &Integer, count: &Operand) -> Vec<Operand> {
        let mut limbs = if opcode == "ashr" { self.extended(a.clone(), true).limbs } else { a.limbs.clone() };
        let fill = if opcode == "ashr" { self.with_bits(Long, "sar", &limbs[limbs.len() - 1], 63) } else { ZERO };
        let direction = if opcode == "shl" { -1 } else { 1 };
        if let Operand::Bits(count) = *count {
            return self.window(&limbs, &fill, direction * count.min(a.width.into()) as i64);
        }
        for bit in 0..a.width.next_power_of_two().ilog2() {
            let raised = self.with_bits(Long, "shl", count, (63 - bit).into());
            let (mask, shifted) =
                (self.with_bits(Long, "sar", &raised, 63), self.window(&limbs, &fill, direction << bit));
            let others = self.with_bits(Long, "xor", &mask, u64::MAX);
            for (limb, shifted) in limbs.iter_mut().zip(shifted) {
                let (kept, taken) =
                    (self.binary(Long, "and", limb, &others), self.binary(Long, "and", &shifted, &mask));
                *limb = self.binary(Long, "or", &kept, &taken);
            }
        }
        limbs
    }

    /// As many limbs again, from a bit that may lie below the first. `fill` lies above the last.
    fn window(&mut self, limbs: &[Operand], fill: &Operand, start: i64) -> Vec<Operand> {
        let limb = |at: i64| usize::try_from(at).map_or(&ZERO, |at| limbs.get(at).unwrap_or(fill));
        let (first, bits) = (start.div_euclid(64), start.rem_euclid(64) as u64);
        let take = |at: i64| {
            let low = self.with_bits(Long, "shr", limb(at), bits);
            let high = if bits == 0 { ZERO } else { self.with_bits(Long, "shl", limb(at + 1), 64 - bits) };
            self.binary(Long, "or", &low, &high)
        };
        (first..first + limbs.len() as i64).map(take).collect()
    }

    fn divide(&mut self, opcode: &str, a: &Integer, b: &Integer) -> Translated<Vec<Operand>> {
        let (signed, class) = (opcode.starts_with('s'), a.class());
        let [a, b] = [a, b].map(|operand| if signed { self.extended(operand.clone(), true) } else { operand.clone() });
        let name = opcode.trim_start_matches('s');
        match (&a.limbs[..], &b.limbs[..]) {
            ([a], [b]) => Ok(vec![self.binary(class, name, a, b)]),
            // These are the helpers that any C compiler's runtime has.
            ([a, b], [c, d]) => self.call_for_pair(&format!("__{}ti3", name.replace("rem", "mod")), &[a, b, c, d]),
            _ => Err("a division of more than 128 bits".into()),
        }
    }

    /// A word that is 0 or 1.
    pub fn compare(&mut self, predicate: &str, a: &Integer, b: &Integer) -> Translated<Operand> {
        if a.width != b.width
            || !["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"].contains(&predicate)
        {
            return malformed();
        }
        let (signed, class) = (predicate.starts_with('s'), a.class().letter());
        let [a, b] = [a, b].map(|operand| if signed { self.extended(operand.clone(), true) } else { operand.clone() });
        let mut lower = None;
        for (at, (a_limb, b_limb)) in a.limbs.iter().zip(&b.limbs).enumerate() {
            let own = if at + 1 < a.limbs.len() { predicate.replacen('s', "u", 1) } else { predicate.into() };
            let test = |builder: &mut Self, predicate: &str| {
                builder.binary(Word, &format!("c{predicate}{class}"), a_limb, b_limb)
            };
            lower = Some(match (lower, predicate) {
                (None, _) => test(self, &own),
                (Some(lower), "eq" | "ne") => {
                    let here = test(self, predicate);
                    self.binary(Word, if predicate == "eq" { "and" } else { "or" }, &here, &lower)
                }
                (Some(lower), _) => {
                    let (decides, ties) = (test(self, &format!("{}t", &own[..2])), test(self, "eq"));
                    let inherits = self.binary(Word, "and", &ties, &lower);
                    self.binary(Word, "or", &decides, &inherits)
                }
            });
        }
        lower.map_or_else(malformed, Ok)
    }

    /// The wrapped result of `add`, `sub` or `mul`, and a word that says whether it is not the true one.
    pub fn overflowing(
        &mut self,
        opcode: &str,
        signed: bool,
        a: &Integer,
        b: &Integer,
    ) -> Translated<(Integer, Operand)> {
        let width = if opcode == "mul" { 2 * a.width } else { a.width + 1 }.next_multiple_of(32);
        let [wide_a, wide_b] = [a, b].map(|operand| self.resize(operand, width, signed));
        let exact = self.arithmetic(opcode, &wide_a, &wide_b)?;
        let wrapped = self.resize(&exact, a.width, false);
        let again = self.resize(&wrapped, width, signed);
        Ok((wrapped, self.compare("ne", &again, &exact)?))
    }

    /// Checks what C demands of an operation; `is_signed` says that it must not overflow.
    pub fn check_arithmetic(&mut self, opcode: &str, is_signed: bool, a: &Integer, b: &Integer) -> Translated<()> {
        self.checking(|own| {
            let is_short = matches!(b.limbs[0], Operand::Bits(count) if count < a.width.into());
            if matches!(opcode, "shl" | "lshr" | "ashr") && !is_short {
                own.check(Rule::ShiftCount, b.class(), &b.limbs[0], &Operand::Bits(a.width.into()));
            }
            match opcode {
                _ if !is_signed => {}
                "add" | "sub" | "mul" if matches!(a.width, 32 | 64) => {
                    let rule = if opcode == "add" {
                        Rule::Sum
                    } else if opcode == "sub" {
                        Rule::Difference
                    } else {
                        Rule::Product
                    };
                    own.check(rule, a.class(), &a.limbs[0], &b.limbs[0]);
                }
                "shl" => {
                    let shifted = own.arithmetic("shl", a, b)?;
                    let back = own.arithmetic("ashr", &shifted, b)?;
                    let fits = own.compare("eq", &back, a)?;
                    own.require(Rule::Fits, &fits);
                }
                _ => {
                    let overflows = own.overflowing(opcode, true, a, b)?.1;
                    let fits = own.with_bits(Word, "xor", &overflows, 1);
                    own.require(Rule::Fits, &fits);
                }
            }
            Ok(())
        })
    }
}
