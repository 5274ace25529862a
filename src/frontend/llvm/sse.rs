//! The SSE and SSE2 instructions that clang's headers cannot write with plain vectors.

use super::builder::{Builder, Operand, Value, ZERO};
use super::integer::Integer;
use super::item::{Translated, malformed};
use super::types::{Parts, Type};
use super::vector::lanes;

impl<'s> Builder<'_, 's> {
    /// `name` is what follows `llvm.`.
    pub fn sse(&mut self, name: &str, result: &Type, arguments: &[Value<'s>]) -> Translated<Value<'s>> {
        let unknown = || Err(format!("`llvm.{name}`"));
        let Some(own) = name.strip_prefix("x86.sse2.").or_else(|| name.strip_prefix("x86.sse.")) else {
            return unknown();
        };
        let (stem, suffix) = own.split_once('.').unwrap_or((own, ""));
        let parts = match (stem, arguments) {
            ("pause" | "lfence" | "mfence" | "sfence" | "clflush", _) => Vec::new(),
            ("pmovmskb" | "movmsk", [vector]) => self.sign_mask(vector)?.limbs,
            ("min" | "max", [a, b]) => {
                let (mut parts, count) = (a.parts.clone(), if suffix.starts_with('s') { 1 } else { a.parts.len() });
                // The second operand wins a tie, and if either is a NaN.
                for (at, (x, y)) in lanes(a)?.iter().zip(&lanes(b)?).enumerate().take(count) {
                    let is_first = self.compare_floats(if stem == "min" { "olt" } else { "ogt" }, x, y)?;
                    parts[at] = self.choose(&is_first, x, y)?.remove(0);
                }
                parts
            }
            ("psll" | "psrl" | "psra" | "pslli" | "psrli" | "psrai", [vector, count]) => {
                self.shift_lanes(&stem[..4], vector, count)?
            }
            (_, [a, b]) if let Some(Parts::Vector(lane @ Type::Integer(_), _)) = result.parts() => {
                let Some(integers) = self.combine_lanes(stem, &self.integer_lanes(a)?, &self.integer_lanes(b)?)? else {
                    return unknown();
                };
                let width = lane.width()?;
                integers.iter().flat_map(|own| self.resize(own, width, false).limbs).collect()
            }
            _ => return unknown(),
        };
        if parts.len() != if *result == Type::Void { 0 } else { self.classes(result)?.len() } {
            return malformed();
        }
        Ok(Value::new(result.clone(), parts))
    }

    fn integer_lanes(&self, vector: &Value) -> Translated<Vec<Integer>> {
        lanes(vector)?.iter().map(Integer::of).collect()
    }

    fn sign_mask(&mut self, vector: &Value) -> Translated<Integer> {
        let mut mask = Integer::constant(32, 0);
        for (at, lane) in (0..).zip(lanes(vector)?) {
            let bits = self.bits(&lane)?;
            let sign = self.with_constant("lshr", &bits, (bits.width - 1).into())?;
            let sign = self.resize(&sign, 32, false);
            let placed = self.with_constant("shl", &sign, at)?;
            mask = self.arithmetic("or", &mask, &placed)?;
        }
        Ok(mask)
    }

    /// A count of the width or more leaves only zeros, or only the sign.
    fn shift_lanes(&mut self, stem: &str, vector: &Value, count: &Value) -> Translated<Vec<Operand>> {
        let pieces = if count.of.parts().is_some() { self.integer_lanes(count)? } else { vec![Integer::of(count)?] };
        let mut count = Integer::constant(64, 0);
        for (low, piece) in (0..64).step_by(pieces[0].width as usize).zip(&pieces) {
            let piece = self.resize(piece, 64, false);
            let placed = self.with_constant("shl", &piece, low)?;
            count = self.arithmetic("or", &count, &placed)?;
        }
        let mut parts = Vec::new();
        for lane in self.integer_lanes(vector)? {
            let last = Integer::constant(64, (lane.width - 1).into());
            let (distance, fits) = (self.extreme("ult", &count, &last)?, self.compare("ule", &count, &last)?);
            let distance = self.resize(&distance, lane.width, false);
            let opcode = match stem {
                "psll" => "shl",
                "psrl" => "lshr",
                _ => "ashr",
            };
            let moved = self.arithmetic(opcode, &lane, &distance)?;
            parts.extend(if stem == "psra" {
                moved.limbs
            } else {
                self.select(&fits, &moved, &Integer::constant(lane.width, 0))?.limbs
            });
        }
        Ok(parts)
    }

    /// The lanes of the result, which may be too wide; `None` for an unknown instruction.
    fn combine_lanes(&mut self, stem: &str, a: &[Integer], b: &[Integer]) -> Translated<Option<Vec<Integer>>> {
        let is_signed = !matches!(stem, "pavg" | "pmulhu" | "psad");
        let mut widened = |lanes: &[Integer]| Vec::from_iter(lanes.iter().map(|lane| self.resize(lane, 32, is_signed)));
        let (width, a, b) = (a[0].width, widened(a), widened(b));
        if let Some(sign) = stem.strip_prefix("pack") {
            return a
                .iter()
                .chain(&b)
                .map(|lane| self.saturate(lane, width / 2, sign.starts_with('s')))
                .collect::<Translated<_>>()
                .map(Some);
        }
        let mut each = Vec::new();
        for (x, y) in a.iter().zip(&b) {
            each.push(match stem {
                "pmadd" => self.arithmetic("mul", x, y)?,
                "pmulh" | "pmulhu" => {
                    let product = self.arithmetic("mul", x, y)?;
                    self.with_constant("lshr", &product, 16)?
                }
                "pavg" => {
                    let sum = self.arithmetic("add", x, y)?;
                    let rounded = self.with_constant("add", &sum, 1)?;
                    self.with_constant("lshr", &rounded, 1)?
                }
                "psad" => {
                    let (greater, lesser) = (self.extreme("ugt", x, y)?, self.extreme("ult", x, y)?);
                    self.arithmetic("sub", &greater, &lesser)?
                }
                _ => return Ok(None),
            });
        }
        let neighbours = match stem {
            "pmadd" => 2,
            "psad" => 8,
            _ => 1,
        };
        let zero = Integer { width: 32, limbs: vec![ZERO] };
        let sums = each
            .chunks(neighbours)
            .map(|group| group.iter().try_fold(zero.clone(), |sum, own| self.arithmetic("add", &sum, own)));
        sums.collect::<Translated<_>>().map(Some)
    }

    /// With no branch, which would be a path for each lane.
    fn select(&mut self, condition: &Operand, yes: &Integer, no: &Integer) -> Translated<Integer> {
        let mask = self.resize(&Integer { width: 1, limbs: vec![condition.clone()] }, yes.width, true);
        let difference = self.arithmetic("xor", yes, no)?;
        let change = self.arithmetic("and", &difference, &mask)?;
        self.arithmetic("xor", no, &change)
    }

    /// The first if it stands in this relation to the second, and otherwise the second.
    pub fn extreme(&mut self, predicate: &str, a: &Integer, b: &Integer) -> Translated<Integer> {
        let is_first = self.compare(predicate, a, b)?;
        self.select(&is_first, a, b)
    }

    /// The nearest value to a signed one that fits in fewer bits.
    pub fn saturate(&mut self, wide: &Integer, width: u32, is_signed: bool) -> Translated<Integer> {
        let ones = self.resize(&Integer::constant(1, 1), width - u32::from(is_signed), true);
        let most = self.resize(&ones, wide.width, false);
        let least = if is_signed {
            let all = self.resize(&Integer::constant(1, 1), wide.width, true);
            self.arithmetic("xor", &most, &all)?
        } else {
            Integer::constant(wide.width, 0)
        };
        let raised = self.extreme("sgt", wide, &least)?;
        let clamped = self.extreme("slt", &raised, &most)?;
        Ok(self.resize(&clamped, width, false))
    }
}
