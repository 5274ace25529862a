//! The value of a float's text, correctly rounded even when its digits are symbolic.

use std::ffi::CString;

use errno::{Errno, errno, set_errno};

use super::digits::Parsed;
use super::notation::{Symbol, scan};
use crate::libc::call::unmodelled;
use crate::libc::integers::magnitude;
use crate::machine::Machine;
use crate::memory::Value;
use crate::outcome::OrEnd;
use crate::term::{Op, Term, Terms};

/// The most texts whose values are put in a table.
const MOST_TABULATED: u64 = 10_000;

/// Reads at most `count` bytes.
pub fn parse(machine: &mut Machine, start: Value, count: Option<Term>, width: u8) -> OrEnd<Parsed> {
    let (terms, notation) = (machine.terms, scan(machine, start, count)?);
    let symbols = &notation.symbols;
    // A table is far cheaper to decide than a product or a quotient.
    let is_whole = digits(symbols).count() == symbols.len();
    let table = || by_table(terms, symbols, width);
    let (value, out_of_range) = match (by_one_operation(terms, symbols, width), (!is_whole).then(table).flatten()) {
        (_, Some(tabulated)) => tabulated,
        (Some((is_exact, value)), _) if machine.decide(is_exact)? => (value, Term::FALSE),
        _ => table().ok_or_else(|| {
            unmodelled(machine, "reading a float from an input with so many digits or so large an exponent")
        })?,
    };
    // Deciding the sign leaves a whole number as a plain conversion, which the rewriter sees through.
    let value = if machine.decide(notation.negative)? { terms.float_negate(value) } else { value };
    Ok(Parsed { value, matched: Term::long(notation.matched), passed: Term::long(notation.passed), out_of_range })
}

fn digits(symbols: &[Symbol]) -> impl DoubleEndedIterator<Item = (Term, u64)> {
    symbols.iter().filter_map(|symbol| match *symbol {
        Symbol::Digit { value, radix } => Some((value, radix)),
        Symbol::Fixed(_) => None,
    })
}

fn positional(terms: &Terms, digits: impl Iterator<Item = (Term, u64)>, width: u8) -> Term {
    let append = |high: Term, (digit, radix)| terms.add(terms.mul(high, high.like(radix)), terms.zext(digit, width));
    digits.fold(Term::constant(0, width), append)
}

fn split_at<'a>(symbols: &'a [Symbol], letters: &[u8]) -> (&'a [Symbol], &'a [Symbol]) {
    let at = symbols.iter().position(|symbol| matches!(symbol, Symbol::Fixed(byte) if letters.contains(byte)));
    symbols.split_at(at.unwrap_or(symbols.len()))
}

/// Where the digits and the power of ten are both exact as floats, their product or quotient is
/// correctly rounded (Clinger, 1990). Gives the condition for that, and the value.
fn by_one_operation(terms: &Terms, symbols: &[Symbol], width: u8) -> Option<(Term, Term)> {
    let (most_digits, most_power) = if width == 32 { (7, 10) } else { (15, 22) };
    let (mantissa, exponent) = split_at(symbols, b"e");
    let is_decimal = split_at(symbols, b"xn").1.is_empty();
    if !is_decimal || digits(mantissa).count() > most_digits || digits(exponent).count() > 9 {
        return None;
    }
    let (stated, fraction) = (positional(terms, digits(exponent), 32), digits(split_at(mantissa, b".").1).count());
    let stated = if split_at(exponent, b"-").1.is_empty() { stated } else { terms.neg(stated) };
    let power = terms.sub(stated, Term::word(fraction as u32));
    let powers: Vec<_> = (0..=most_power).map(|power| Term::float(10u128.pow(power) as f64, width)).collect();
    let scale = terms.select(&powers, magnitude(terms, power));
    let whole = terms.unary(Op::FFromSigned, positional(terms, digits(mantissa), 64), width);
    let scaled = |op| if power.is(0) { whole } else { terms.binary(op, whole, scale) };
    let value = terms.ite(terms.slt(power, Term::word(0)), scaled(Op::FDiv), scaled(Op::FMul));
    Some((terms.ule(magnitude(terms, power), Term::word(most_power)), value))
}

/// The value and whether it is out of range, by converting every text that the digits can spell.
fn by_table(terms: &Terms, symbols: &[Symbol], width: u8) -> Option<(Term, Term)> {
    let unknown = || digits(symbols).filter(|(digit, _)| !digit.is_constant());
    let count =
        unknown().try_fold(1, |count, (_, radix)| Some(count * radix).filter(|&count| count <= MOST_TABULATED))?;
    let (values, out_of_range): (Vec<_>, Vec<_>) =
        (0..count).map(|index| convert(spelling(symbols, index), width)).unzip();
    let index = positional(terms, unknown().rev(), 16);
    Some((terms.select(&values, index), terms.select(&out_of_range, index)))
}

/// The text whose symbolic digits, least significant first, make this number.
fn spelling(symbols: &[Symbol], mut number: u64) -> Vec<u8> {
    let spell = |symbol: &Symbol| match *symbol {
        Symbol::Fixed(byte) => byte,
        Symbol::Digit { value, radix } => {
            let digit = value.value().unwrap_or(number % radix);
            number /= if value.is_constant() { 1 } else { radix };
            b"0123456789abcdef"[digit as usize]
        }
    };
    symbols.iter().map(spell).collect()
}

fn convert(text: Vec<u8>, width: u8) -> (Term, Term) {
    let text = CString::new(text).expect("a number has no zero byte");
    let (text, end) = (text.as_ptr(), std::ptr::null_mut());
    set_errno(Errno(0));
    // SAFETY: `text` is terminated and outlives the call, and the end pointer may be null.
    let bits = unsafe {
        if width == 32 { libc::strtof(text, end).to_bits().into() } else { libc::strtod(text, end).to_bits() }
    };
    (Term::constant(bits, width), Term::boolean(errno().0 == libc::ERANGE))
}
