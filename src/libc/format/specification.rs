//! The syntax of one conversion of `printf`.

use crate::target::Target;
#[derive(Clone, Copy)]
pub enum Count {
    Fixed(u32),
    /// `*`, or `*2$` with its position.
    Argument(Option<usize>),
}

pub struct Specification<'a> {
    /// From the `%` to the letter.
    pub text: &'a [u8],
    /// Of the value, from zero, where the format states it as in `%2$d`.
    pub position: Option<usize>,
    flags: &'a [u8],
    pub width: Count,
    pub precision: Option<Count>,
    /// The width of the argument.
    pub bits: u8,
    pub letter: u8,
}

fn take_while<'a>(rest: &mut &'a [u8], wanted: &[u8]) -> &'a [u8] {
    let (taken, after) = rest.split_at(rest.iter().take_while(|byte| wanted.contains(byte)).count());
    *rest = after;
    taken
}

fn count(rest: &mut &[u8]) -> Count {
    if let Some(after) = rest.strip_prefix(b"*") {
        *rest = after;
        return Count::Argument(position(rest));
    }
    Count::Fixed(number(rest))
}

fn number(rest: &mut &[u8]) -> u32 {
    let digits = take_while(rest, b"0123456789").iter().map(|digit| u32::from(digit - b'0'));
    digits.fold(0u32, |number, digit| number.saturating_mul(10).saturating_add(digit)).min(i32::MAX as u32)
}

fn position(rest: &mut &[u8]) -> Option<usize> {
    let mut after = *rest;
    let position = number(&mut after).checked_sub(1)?;
    *rest = after.strip_prefix(b"$")?;
    Some(position as usize)
}

impl<'a> Specification<'a> {
    /// Reads from the `%` that starts `format`. An error is the text that is not understood.
    pub fn parse(format: &'a [u8], target: Target) -> Result<Specification<'a>, &'a [u8]> {
        let mut rest = &format[1..];
        let position = position(&mut rest);
        let (flags, width) = (take_while(&mut rest, b"-+ #0'"), count(&mut rest));
        let precision = rest.strip_prefix(b".").map(|after| {
            rest = after;
            count(&mut rest)
        });
        let size = take_while(&mut rest, b"hlqLjzZt");
        let letter = *rest.first().ok_or(format)?;
        let text = &format[..=format.len() - rest.len()];
        let is_integer = b"diouxXbBn".contains(&letter);
        let bits = match size {
            b"" if is_integer || b"fFeEgGaAcspCSm%".contains(&letter) => 32,
            b"l" if b"cs".contains(&letter) => 32,
            b"l" if b"fFeEgGaA".contains(&letter) => 64,
            b"L" if b"fFeEgG".contains(&letter) => target.facts().long_double_bits as u8,
            b"hh" if is_integer => 8,
            b"h" if is_integer => 16,
            b"l" | b"z" | b"Z" | b"t" if is_integer => target.pointer_bits(),
            b"ll" | b"q" | b"L" | b"j" if is_integer => 64,
            _ => return Err(text),
        };
        // `%ls` and `%lc` are other spellings of these.
        let letter = if size == b"l" && b"cs".contains(&letter) { letter.to_ascii_uppercase() } else { letter };
        Ok(Specification { text, position, flags, width, precision, bits, letter })
    }

    pub fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    /// What stands before a number that is not negative.
    pub fn positive_sign(&self) -> Option<u8> {
        [b'+', b' '].into_iter().find(|&flag| self.has(flag))
    }
}
