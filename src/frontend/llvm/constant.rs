//! The values of constants: numbers, and addresses that are known when the program is linked.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Double, Quad, Single, X87DoubleExtended};

use super::item::{Bracket, Clause, Item, Translated, clause, malformed};
use super::lexer::DEEPEST_NESTING;
use super::module::{Definition, Module};
use super::types::Type;

const PLAIN: [&str; 6] = ["true", "false", "null", "undef", "poison", "zeroinitializer"];
const OPERATORS: [&str; 24] = [
    "getelementptr",
    "bitcast",
    "ptrtoint",
    "inttoptr",
    "addrspacecast",
    "trunc",
    "zext",
    "sext",
    "blockaddress",
    "splat",
    "add",
    "sub",
    "mul",
    "and",
    "or",
    "xor",
    "shl",
    "lshr",
    "ashr",
    "sdiv",
    "udiv",
    "urem",
    "icmp",
    "select",
];

/// An operand as it is written.
#[derive(Clone, Copy)]
pub enum Written<'a, 's> {
    Item(&'a Item<'s>),
    /// A NaN and its payload.
    Payload(&'s str, &'a Item<'s>),
    /// An operator, its flags and its operands.
    Expression(&'s str, &'a [Item<'s>], &'a [Clause<'s>]),
}

/// Takes an operand from the front, and the attributes before it.
pub fn take_operand<'a, 's>(items: &mut &'a [Item<'s>]) -> Translated<Written<'a, 's>> {
    loop {
        let (written, rest) = match *items {
            [Item::Word("align"), _, rest @ ..] | [Item::Group(Bracket::Round, _), rest @ ..] => (None, rest),
            [Item::Word(operator), rest @ ..] if OPERATORS.contains(operator) => {
                let flags = rest.iter().take_while(|item| matches!(item, Item::Word(_))).count();
                let (flags, [Item::Group(_, operands), rest @ ..]) = rest.split_at(flags) else { return malformed() };
                (Some(Written::Expression(operator, flags, operands)), rest)
            }
            [Item::Word(word), rest @ ..] if !PLAIN.contains(word) => (None, rest),
            [Item::Number(nan), Item::Group(Bracket::Round, payload), rest @ ..] if nan.ends_with("nan") => {
                (Some(Written::Payload(nan, &clause(payload, 0)?[0])), rest)
            }
            [item, rest @ ..] => (Some(Written::Item(item)), rest),
            [] => return malformed(),
        };
        *items = rest;
        if let Some(written) = written {
            return Ok(written);
        }
    }
}

/// A decimal integer of any length in two's complement, 64 bits at a time from the lowest.
fn integer(text: &str, width: u32) -> Translated<Vec<u64>> {
    let (mut limbs, digits) = (vec![0u64; width.div_ceil(64) as usize], text.trim_start_matches('-'));
    let scale = |limbs: &mut [u64], factor: u128, mut carry: u128| {
        for limb in limbs {
            carry += u128::from(*limb) * factor;
            (*limb, carry) = (carry as u64, carry >> 64);
        }
    };
    for digit in digits.chars() {
        scale(&mut limbs, 10, digit.to_digit(10).map_or_else(malformed, Ok)?.into());
    }
    if digits != text {
        limbs.iter_mut().for_each(|limb| *limb = !*limb);
        scale(&mut limbs, 1, 1);
    }
    limbs[(width as usize - 1) / 64] &= u64::MAX >> (width.wrapping_neg() % 64);
    Ok(limbs)
}

fn float_as<F: Float>(text: &str, payload: Option<u128>) -> Option<u128> {
    let magnitude = match text.trim_start_matches(['+', '-']) {
        "inf" => F::INFINITY,
        "qnan" | "nan" => F::qnan(payload),
        "snan" => F::snan(payload),
        decimal if decimal.len() < 400 && decimal.parse::<f64>().is_ok() => decimal.parse().ok()?,
        _ => return None,
    };
    Some(if text.starts_with('-') { -magnitude } else { magnitude }.to_bits())
}

/// The bits of a float, from any of the forms in which clang writes one.
pub fn float(text: &str, width: u32, payload: Option<u128>) -> Translated<Vec<u64>> {
    let hexadecimal = |digits: &str| u128::from_str_radix(digits, 16).ok();
    let bits = match (text.split_once("0x"), width) {
        (Some(("f", digits)), _) => hexadecimal(digits),
        (Some((_, digits)), 16 | 80) => digits.get(1..).and_then(hexadecimal),
        (Some((_, digits)), 128) => digits.get(1..).and_then(hexadecimal).map(|halves| halves.rotate_left(64)),
        // A float is written as the double of the same value.
        (Some((_, digits)), 32) => hexadecimal(digits).map(|bits| match f64::from_bits(bits as u64) {
            nan if nan.is_nan() => bits >> 63 << 31 | 0xff << 23 | bits >> 29 & 0x7f_ffff,
            value => (value as f32).to_bits().into(),
        }),
        (Some((_, digits)), _) => hexadecimal(digits),
        (None, 32) => float_as::<Single>(text, payload),
        (None, 64) => float_as::<Double>(text, payload),
        (None, 80) => float_as::<X87DoubleExtended>(text, payload),
        (None, 128) => float_as::<Quad>(text, payload),
        (None, _) => None,
    };
    let bits = bits.ok_or_else(|| format!("this constant of {width} bits"))?;
    Ok([bits as u64, (bits >> 64) as u64][..width.div_ceil(64) as usize].to_vec())
}

/// A scalar constant.
pub struct Constant<'s> {
    /// The global whose address is added to the bits.
    pub base: Option<&'s str>,
    pub limbs: Vec<u64>,
}

impl<'s> Module<'s> {
    pub fn constant(&self, of: &Type, written: Written<'_, 's>) -> Translated<Constant<'s>> {
        self.constant_within(of, written, 0)
    }

    /// The constant after a type.
    fn typed_constant(&self, mut items: &[Item<'s>], depth: usize) -> Translated<(Option<&'s str>, u64)> {
        let of = self.types.take(&mut items)?;
        let Constant { base, limbs } = self.constant_within(&of, take_operand(&mut items)?, depth + 1)?;
        let unused = 64u32.saturating_sub(of.width()?);
        Ok((base, ((limbs[0] << unused) as i64 >> unused) as u64))
    }

    fn constant_within(&self, of: &Type, written: Written<'_, 's>, depth: usize) -> Translated<Constant<'s>> {
        let width = of.width()?;
        let plain = |limbs| Constant { base: None, limbs };
        let (base, offset) = match written {
            _ if depth > DEEPEST_NESTING => return malformed(),
            Written::Item(Item::Number(text)) if let Type::Float(_) = of => return float(text, width, None).map(plain),
            Written::Payload(nan, Item::Number(payload)) => {
                return float(nan, width, u128::from_str_radix(payload.trim_start_matches("0x"), 16).ok()).map(plain);
            }
            Written::Item(Item::Number(text)) => return integer(text, width).map(plain),
            Written::Item(Item::Word(word)) => {
                return integer(if *word == "true" { "1" } else { "0" }, width).map(plain);
            }
            _ if width > 64 => return malformed(),
            Written::Item(Item::Global(name)) => {
                match self.globals.get(name).filter(|global| global.definition == Definition::Alias) {
                    // The second clause is a pointer, though before clang 15 it may be written with no type.
                    Some(alias) => self
                        .typed_constant(&[&[Item::Word("ptr")], aliasee(clause(&alias.clauses, 1)?)].concat(), depth)?,
                    None => (Some(*name), 0),
                }
            }
            Written::Expression(operator, _, operands) => self.address(operator, operands, depth)?,
            _ => return malformed(),
        };
        let pointer_bits = self.types.target.pointer_bits().into();
        match base {
            Some(_) if width < pointer_bits => Err("part of an address as a constant".into()),
            Some(_) => Ok(Constant { base, limbs: vec![offset] }),
            None if *of == Type::Pointer => Ok(plain(vec![offset & u64::MAX >> (64 - pointer_bits)])),
            None => Ok(plain(vec![offset & u64::MAX >> (64 - width)])),
        }
    }

    fn address(&self, operator: &str, operands: &[Clause<'s>], depth: usize) -> Translated<(Option<&'s str>, u64)> {
        let operand = |position: usize| self.typed_constant(clause(operands, position)?, depth);
        match (operator, operands) {
            ("bitcast" | "ptrtoint" | "inttoptr" | "addrspacecast" | "trunc" | "sext", _) => operand(0),
            ("blockaddress", [function, label])
                if let (Item::Global(function), Item::Local(label)) = (&function[0], &label[0]) =>
            {
                Ok((None, self.label_address(function, label)))
            }
            ("add" | "sub", _) => match (operator, operand(0)?, operand(1)?) {
                ("add", (base, a), (None, b)) | ("add", (None, a), (base, b)) => Ok((base, a.wrapping_add(b))),
                ("sub", (base, a), (other, b)) if other.is_none() || other == base => {
                    Ok((base.filter(|_| other.is_none()), a.wrapping_sub(b)))
                }
                _ => Err("a constant made of two addresses".into()),
            },
            ("getelementptr", _) => {
                let (whole, (base, mut offset)) = (self.types.of(clause(operands, 0)?)?, operand(1)?);
                let mut of = &whole;
                for position in 2..operands.len() {
                    let (None, index) = operand(position)? else { return malformed() };
                    let step;
                    (step, of) = if position == 2 {
                        (index.wrapping_mul(self.types.size(of)), of)
                    } else {
                        self.types.part(of, index)?
                    };
                    offset = offset.wrapping_add(step);
                }
                Ok((base, offset))
            }
            _ => Err(format!("`{operator}` in a constant")),
        }
    }
}

fn aliasee<'a, 's>(items: &'a [Item<'s>]) -> &'a [Item<'s>] {
    let is_start = |item: &Item| matches!(item, Item::Global(_) | Item::Word("bitcast" | "getelementptr"));
    &items[items.iter().position(is_start).unwrap_or(0)..]
}
