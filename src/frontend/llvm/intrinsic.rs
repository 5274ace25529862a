//! The functions whose names start with `llvm.`, which clang writes for builtins.

use super::builder::{Builder, Operand, Value, ZERO};
use super::integer::Integer;
use super::item::{Translated, malformed};
use super::types::{Parts, Type};
use crate::ir::Class::{Long, Word};
use crate::ir::Rule;

const IGNORED: [&str; 8] =
    ["va_end", "prefetch", "donothing", "sideeffect", "experimental", "var", "clear_cache", "fake"];
const MATHS: [&str; 31] = [
    "sqrt",
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "atan2",
    "sinh",
    "cosh",
    "tanh",
    "pow",
    "exp",
    "exp2",
    "log",
    "log2",
    "log10",
    "fma",
    "floor",
    "ceil",
    "trunc",
    "rint",
    "nearbyint",
    "round",
    "roundeven",
    "lround",
    "llround",
    "lrint",
    "llrint",
    "ldexp",
    "exp10",
];

impl<'s> Builder<'_, 's> {
    /// `name` is what follows `llvm.`.
    pub fn intrinsic(&mut self, name: &str, result: &Type, arguments: &[Value<'s>]) -> Translated<Value<'s>> {
        let (stem, rest) = name.split_once('.').unwrap_or((name, ""));
        let argument = |position: usize| arguments.get(position).map_or_else(malformed, Ok);
        let constant = |bits: u64| Ok(Value::new(result.clone(), Integer::constant(result.width()?, bits).limbs));
        match stem {
            "experimental" if !rest.starts_with("noalias") => return Err(format!("`llvm.{name}`")),
            _ if IGNORED.contains(&stem) => {}
            "memcpy" | "memmove" | "memset" => self.fill_or_copy(stem, arguments)?,
            "va_start" => self.line(format_args!("vastart {}", argument(0)?.only()?)),
            "va_copy" => {
                let size = Operand::Bits(self.module.types.target.facts().list.size);
                self.copy(argument(0)?.only()?, argument(1)?.only()?, &size)
            }
            "trap" | "debugtrap" | "ubsantrap" => self.line(format_args!("call $abort()")),
            "assume" => self.require(Rule::Reachable, argument(0)?.only()?),
            "expect" | "threadlocal" | "annotation" | "ptr" => return argument(0).cloned(),
            "stacksave" => return Ok(Value::new(result.clone(), vec![self.assigned(Rule::StackSave, &ZERO, 0)])),
            "stackrestore" => self.check(Rule::StackRestore, Long, argument(0)?.only()?, &ZERO),
            "powi" if *result == Type::Float(32) => return self.call_library("__powisf2", result, arguments),
            "powi" if *result == Type::Float(64) => return self.call_library("__powidf2", result, arguments),
            "is" if rest.starts_with("constant") => return constant(0),
            "objectsize" => return constant(if argument(1)?.parts == [ZERO] { u64::MAX } else { 0 }),
            "flt" | "get" if rest.starts_with("round") => return constant(1),
            "arm" | "aarch64" => return self.arm_intrinsic(rest, result, arguments),
            "x86" => return self.sse(name, result, arguments),
            _ if let Some(Parts::Vector(lane, _)) = result.parts()
                && arguments.first().is_some_and(|own| own.of == *result) =>
            {
                // A flag, as `abs` has, goes to every lane.
                let (vectors, flags) = arguments.split_at(arguments.iter().take_while(|own| own.of == *result).count());
                return self.each_lane(vectors, None, |own, lanes| own.intrinsic(name, lane, &[lanes, flags].concat()));
            }
            _ if result.parts().is_some() && !rest.starts_with("with.overflow") => {
                return Err(format!("`llvm.{name}`"));
            }
            "is" if rest.starts_with("fpclass") => return self.classify(argument(0)?, argument(1)?.only()?),
            "fabs" => return self.change_sign("and", argument(0)?),
            "copysign" => {
                let (magnitude, signed) = (self.change_sign("and", argument(0)?)?, self.bits(argument(1)?)?);
                let (magnitude, sign) =
                    (self.bits(&magnitude)?, self.with_constant("lshr", &signed, (signed.width - 1).into())?);
                let sign = self.with_constant("shl", &sign, (signed.width - 1).into())?;
                let bits = self.arithmetic("or", &magnitude, &sign)?;
                return self.with_type(bits, result);
            }
            "fmuladd" => {
                let product = self.float_arithmetic("fmul", argument(0)?, argument(1)?)?;
                return self.float_arithmetic("fadd", &product, argument(2)?);
            }
            "minnum" | "maxnum" => return self.call_maths(&format!("f{}", &stem[..3]), result, arguments),
            _ if MATHS.contains(&stem) => return self.call_maths(stem, result, arguments),
            _ => {
                let is_integer = |value: &Value| matches!(value.of, Type::Integer(_) | Type::Pointer);
                let integers: Vec<Integer> =
                    arguments.iter().take_while(|value| is_integer(value)).flat_map(Integer::of).collect();
                return Ok(Value::new(result.clone(), self.integer_intrinsic(name, &integers)?));
            }
        }
        Ok(Value::new(Type::Void, Vec::new()))
    }

    fn fill_or_copy(&mut self, name: &str, arguments: &[Value<'s>]) -> Translated<()> {
        let [target, source, size, ..] = arguments else { return malformed() };
        let size = self.resize(&Integer::of(size)?, 64, false).value();
        let arguments = [target.clone(), source.clone(), size];
        match &arguments[2].parts[0] {
            // This may be an assignment, which is an access to one element.
            size @ &Operand::Bits(bytes @ 1..) if name == "memcpy" => {
                self.check_apart([target, source], bytes)?;
                self.copy(target.only()?, source.only()?, size);
            }
            _ => drop(self.call_library(name, &Type::Void, &arguments)?),
        }
        Ok(())
    }

    pub fn integer_intrinsic(&mut self, name: &str, arguments: &[Integer]) -> Translated<Vec<Operand>> {
        let (stem, rest) = name.split_once('.').unwrap_or((name, ""));
        let result = match (stem, arguments) {
            ("sadd" | "ssub" | "smul" | "uadd" | "usub" | "umul", [a, b]) if rest.starts_with("with.overflow") => {
                let (wrapped, overflows) = self.overflowing(&stem[1..], stem.starts_with('s'), a, b)?;
                return Ok([wrapped.limbs, vec![overflows]].concat());
            }
            ("sadd" | "ssub" | "uadd" | "usub", [a, b]) if rest.starts_with("sat") => {
                let is_signed = stem.starts_with('s');
                let [x, y] = [a, b].map(|operand| self.resize(operand, a.width + 2, is_signed));
                let exact = self.arithmetic(&stem[1..], &x, &y)?;
                self.saturate(&exact, a.width, is_signed)?
            }
            ("ptrmask", [a, mask]) => self.arithmetic("and", a, mask)?,
            ("smax" | "smin" | "umax" | "umin", [a, b]) => {
                self.extreme(&stem.replace("max", "gt").replace("min", "lt"), a, b)?
            }
            ("abs", [a, least_is_undefined]) => {
                let sign = self.with_constant("ashr", a, (a.width - 1).into())?;
                let flipped = self.arithmetic("xor", a, &sign)?;
                self.check_arithmetic("sub", least_is_undefined.limbs != [ZERO], &flipped, &sign)?;
                self.arithmetic("sub", &flipped, &sign)?
            }
            ("bswap", [a]) => self.reversed(a, 8)?,
            ("bitreverse", [a]) => self.reversed(a, 1)?,
            ("ctpop", [a]) => self.count_ones(a)?,
            ("ctlz" | "cttz", [a, zero_is_undefined]) => {
                if zero_is_undefined.limbs != [ZERO] {
                    let has_bits = self.checking(|own| own.compare("ne", a, &Integer::constant(a.width, 0)))?;
                    self.require(Rule::HasBits, &has_bits);
                }
                // Each bit that is set covers all beyond it, which leaves just the zeros to count.
                let mut covered = a.clone();
                for step in 0..a.width.next_power_of_two().ilog2() {
                    let moved = self.with_constant(if stem == "ctlz" { "lshr" } else { "shl" }, &covered, 1 << step)?;
                    covered = self.arithmetic("or", &covered, &moved)?;
                }
                let ones = self.count_ones(&covered)?;
                self.arithmetic("sub", &Integer::constant(a.width, a.width.into()), &ones)?
            }
            ("fshl" | "fshr", [high, low, count]) => {
                let (width, count) = (high.width, self.with_constant("urem", count, high.width.into())?);
                let [high, low, count] = [high, low, &count].map(|operand| self.resize(operand, 2 * width, false));
                let raised = self.with_constant("shl", &high, width.into())?;
                let both = self.arithmetic("or", &raised, &low)?;
                let moved = self.arithmetic(if stem == "fshl" { "shl" } else { "lshr" }, &both, &count)?;
                let half = self.with_constant("lshr", &moved, if stem == "fshl" { width.into() } else { 0 })?;
                self.resize(&half, width, false)
            }
            _ => return Err(format!("`llvm.{name}`")),
        };
        Ok(result.limbs)
    }

    /// The groups of so many bits in the other order.
    fn reversed(&mut self, a: &Integer, group: u32) -> Translated<Integer> {
        let mut result = Integer::constant(a.width, 0);
        for low in (0..a.width / group).map(|number| number * group) {
            let moved = self.with_constant("lshr", a, low.into())?;
            let bits = self.with_constant("and", &moved, (1 << group) - 1)?;
            let placed = self.with_constant("shl", &bits, (a.width - group - low).into())?;
            result = self.arithmetic("or", &result, &placed)?;
        }
        Ok(result)
    }

    fn count_ones(&mut self, a: &Integer) -> Translated<Integer> {
        let (class, mut total) = (a.class(), ZERO);
        for limb in &a.limbs {
            let mut sums = limb.clone();
            for step in (0..class.bits().ilog2()).map(|step| 1 << step) {
                let mask = (u64::MAX / ((1 << step) + 1)) >> (64 - class.bits());
                let high = self.with_bits(class, "shr", &sums, step);
                let [low, high] = [&sums, &high].map(|half| self.with_bits(class, "and", half, mask));
                sums = self.binary(class, "add", &low, &high);
            }
            total = self.binary(class, "add", &total, &sums);
        }
        let mut count = Integer::constant(a.width, 0);
        count.limbs[0] = total;
        Ok(count)
    }

    /// `llvm.is.fpclass`. Each class is a range of magnitudes, and but for a NaN it has a sign.
    fn classify(&mut self, value: &Value, classes: &Operand) -> Translated<Value<'s>> {
        let (Operand::Bits(classes), width) = (classes, value.of.width()?) else { return malformed() };
        let (normal, infinity, quiet): (u128, u128, u128) = match width {
            32 => (1 << 23, 0xff << 23, 1 << 22),
            64 => (1 << 52, 0x7ff << 52, 1 << 51),
            80 => (1 << 64, 0x7fff << 64 | 1 << 63, 1 << 62),
            128 => (1 << 112, 0x7fff << 112, 1 << 111),
            _ => return Err(format!("the class of a float of {width} bits")),
        };
        let (bits, sign) = (self.bits(value)?, 1 << (width - 1));
        let magnitudes = [0..1, 1..normal, normal..infinity, infinity..infinity + 1];
        let nans = [infinity + 1..infinity + quiet, infinity + quiet..sign];
        let positive = (6..).zip(magnitudes.clone()).chain((0..).zip(nans.clone()));
        let negative = (2..6)
            .rev()
            .zip(magnitudes)
            .chain((0..).zip(nans))
            .map(|(bit, range)| (bit, sign + range.start..u128::wrapping_add(sign, range.end)));
        let constant = |bits: u128| Integer {
            width,
            limbs: [bits as u64, (bits >> 64) as u64].map(Operand::Bits)[..width.div_ceil(64) as usize].into(),
        };
        let mut holds = ZERO;
        for (_, range) in positive.chain(negative).filter(|(bit, _)| classes >> bit & 1 == 1) {
            let above = self.arithmetic("sub", &bits, &constant(range.start))?;
            let is_within = self.compare("ult", &above, &constant(range.end.wrapping_sub(range.start)))?;
            holds = self.binary(Word, "or", &holds, &is_within);
        }
        Ok(Value::new(Type::Integer(1), vec![holds]))
    }
}
