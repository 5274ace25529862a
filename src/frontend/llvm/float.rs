//! Floats. QBE has no `long double`, so one is kept as its bits and worked on by the built-in library.

use super::builder::{Builder, Operand, Value, ZERO, class};
use super::constant::float;
use super::integer::Integer;
use super::item::{Translated, malformed};
use super::types::Type;
use crate::ir::Class::{Double, Long, Single, Word};
use crate::ir::Rule;

fn unsupported<T>(width: u32) -> Translated<T> {
    Err(format!("arithmetic on a float of {width} bits"))
}

impl<'s> Builder<'_, 's> {
    /// The same bits as an integer.
    pub fn bits(&mut self, value: &Value) -> Translated<Integer> {
        let mut bits = Integer::of(value)?;
        if class(&value.of).is_float() && !matches!(bits.limbs[0], Operand::Bits(_)) {
            bits.limbs[0] = self.unary(bits.class(), "cast", value.only()?);
        }
        Ok(bits)
    }

    pub fn with_type(&mut self, bits: Integer, of: &Type) -> Translated<Value<'s>> {
        match class(of) {
            _ if bits.width != of.width()? => malformed(),
            class if class.is_float() => Ok(Value::new(of.clone(), vec![self.unary(class, "cast", &bits.limbs[0])])),
            _ => Ok(Value::new(of.clone(), bits.limbs)),
        }
    }

    /// Applies `and`, `or` or `xor` to the sign alone.
    pub fn change_sign(&mut self, opcode: &str, value: &Value) -> Translated<Value<'s>> {
        let mut bits = self.bits(value)?;
        let (class, top, sign) = (bits.class(), bits.limbs.len() - 1, 1 << ((bits.width - 1) % 64));
        bits.limbs[top] =
            self.with_bits(class, opcode, &bits.limbs[top], if opcode == "and" { sign - 1 } else { sign });
        self.with_type(bits, &value.of)
    }

    fn extended_float(&mut self, width: u32, operation: &str, operands: &[&Value]) -> Translated<Vec<Operand>> {
        self.call_for_pair(
            &format!("__qsym_{}_{operation}", if width == 80 { "x87" } else { "quad" }),
            &Vec::from_iter(operands.iter().flat_map(|operand| &operand.parts)),
        )
    }

    pub fn float_arithmetic(&mut self, opcode: &str, a: &Value<'s>, b: &Value<'s>) -> Translated<Value<'s>> {
        let parts = match (a.of.width()?, &opcode[1..]) {
            (width @ (80 | 128), name) => self.extended_float(width, name, &[a, b])?,
            (32 | 64, "rem") => return self.call_maths("fmod", &a.of, &[a.clone(), b.clone()]),
            (32 | 64, name) => vec![self.binary(class(&a.of), name, a.only()?, b.only()?)],
            (width, _) => return unsupported(width),
        };
        Ok(Value::new(a.of.clone(), parts))
    }

    pub fn compare_floats(&mut self, predicate: &str, a: &Value, b: &Value) -> Translated<Operand> {
        // A predicate that holds for a NaN is the negation of one that does not.
        let opposites = [
            ("une", "oeq"),
            ("ueq", "one"),
            ("ult", "oge"),
            ("ule", "ogt"),
            ("ugt", "ole"),
            ("uge", "olt"),
            ("uno", "ord"),
        ];
        let opposite = opposites.into_iter().find(|(own, _)| *own == predicate).map(|(_, opposite)| opposite);
        let (test, outcomes) = match opposite.unwrap_or(predicate) {
            "olt" => ("lt", 1),
            "oeq" => ("eq", 2),
            "ole" => ("le", 3),
            "ogt" => ("gt", 4),
            "one" => ("", 5),
            "oge" => ("ge", 6),
            "ord" => ("o", 7),
            _ => return malformed(),
        };
        let holds = match (a.of.width()?, class(&a.of).letter()) {
            (width @ (80 | 128), _) => {
                let outcome = self.extended_float(width, "compare", &[a, b])?;
                let wanted = self.with_bits(Long, "and", &outcome[0], outcomes);
                self.binary(Word, "cnel", &wanted, &ZERO)
            }
            (32 | 64, _) if test.is_empty() => {
                let (less, greater) = (self.compare_floats("olt", a, b)?, self.compare_floats("ogt", a, b)?);
                self.binary(Word, "or", &less, &greater)
            }
            (32 | 64, letter) => self.binary(Word, &format!("c{test}{letter}"), a.only()?, b.only()?),
            (width, _) => return unsupported(width),
        };
        Ok(self.with_bits(Word, "xor", &holds, opposite.is_some().into()))
    }

    pub fn resize_float(&mut self, value: &Value, to: &Type) -> Translated<Value<'s>> {
        let parts = match (value.of.width()?, to.width()?) {
            (32, 64) => vec![self.unary(Double, "exts", value.only()?)],
            (64, 32) => vec![self.unary(Single, "truncd", value.only()?)],
            (from @ (32 | 64), width @ (80 | 128)) => {
                let bits = self.bits(value)?;
                let bits = self.resize(&bits, 64, false).value();
                self.extended_float(width, &format!("from{from}"), &[&bits])?
            }
            (from @ (80 | 128), width @ (32 | 64)) => {
                let limbs = self.extended_float(from, &format!("to{width}"), &[value])?;
                let bits = self.resize(&Integer { width: 128, limbs }, width, false);
                return self.with_type(bits, to);
            }
            (from, to) => return unsupported(if matches!(from, 32 | 64 | 80) { to } else { from }),
        };
        Ok(Value::new(to.clone(), parts))
    }

    pub fn integer_to_float(&mut self, integer: &Integer, signed: bool, to: &Type) -> Translated<Value<'s>> {
        let sign = if signed { 's' } else { 'u' };
        let parts = match (integer.width, to.width()?) {
            (..=64, 32 | 64) => {
                let whole = self.resize(integer, integer.class().bits().into(), signed);
                vec![self.unary(class(to), &format!("{sign}{}tof", whole.class().letter()), &whole.limbs[0])]
            }
            (..=128, width @ (80 | 128)) => {
                let whole = self.resize(integer, 128, signed).value();
                self.extended_float(width, &format!("from_{sign}"), &[&whole])?
            }
            (..=128, width @ (32 | 64)) => {
                let name =
                    format!("__float{}ti{}f", if signed { "" } else { "un" }, if width == 32 { 's' } else { 'd' });
                let whole = self.resize(integer, 128, signed).value();
                return self.call_library(&name, to, &[whole]);
            }
            (_, width) => return unsupported(width),
        };
        Ok(Value::new(to.clone(), parts))
    }

    pub fn float_to_integer(&mut self, value: &Value<'s>, signed: bool, width: u32) -> Translated<Integer> {
        let (from, sign) = (value.of.width()?, if signed { 's' } else { 'u' });
        self.checking(|own| own.check_conversion(value, signed, width))?;
        let whole = match (from, width) {
            (32 | 64, ..=64) => {
                let (to, opcode) =
                    (if width <= 32 { Word } else { Long }, format!("{}to{sign}i", class(&value.of).letter()));
                Integer { width: to.bits().into(), limbs: vec![self.unary(to, &opcode, value.only()?)] }
            }
            (32 | 64, ..=128) => {
                let name = format!("__fix{}{}fti", if signed { "" } else { "uns" }, if from == 32 { 's' } else { 'd' });
                Integer::of(&self.call_library(&name, &Type::Integer(128), std::slice::from_ref(value))?)?
            }
            (80 | 128, ..=128) => {
                Integer { width: 128, limbs: self.extended_float(from, &format!("to_{sign}"), &[value])? }
            }
            _ => return unsupported(from),
        };
        Ok(self.resize(&whole, width, false))
    }

    /// The whole part must fit, so the value may be anything above the least integer less one.
    fn check_conversion(&mut self, value: &Value, signed: bool, width: u32) -> Translated<()> {
        let (from, magnitude) = (value.of.width()?, (width - u32::from(signed)).min(128));
        let digits = match from {
            32 => 24,
            64 => 53,
            80 => 64,
            _ => 113,
        };
        let greatest = u128::MAX.checked_shr(128 - magnitude).unwrap_or(0);
        let power =
            greatest.checked_add(1).map_or("340282366920938463463374607431768211456".into(), |power| power.to_string());
        let lower = match signed {
            false => ("ogt", "-1".into()),
            true if magnitude < digits => ("ogt", format!("-{}", greatest + 2)),
            true => ("oge", format!("-{power}")),
        };
        let mut fits = Vec::new();
        for (predicate, bound) in [lower, ("olt", power)] {
            let bound =
                Value::new(value.of.clone(), float(&bound, from, None)?.into_iter().map(Operand::Bits).collect());
            fits.push(self.compare_floats(predicate, value, &bound)?);
        }
        let fits = self.binary(Word, "and", &fits[0], &fits[1]);
        self.require(Rule::Conversion, &fits);
        Ok(())
    }
}
