//! One conversion as runs of text. Signs, digits and padding all have lengths that are terms, so a
//! symbolic value takes the same route as a concrete one and nothing forks.

use super::float::{self, Float};
use super::specification::{Count, Specification};
use super::variadic::Variadic;
use super::wide;
use crate::libc::call::{each_value, unmodelled};
use crate::libc::integers::magnitude;
use crate::libc::run::{Run, total_length};
use crate::libc::strings::least;
use crate::libc::{any_length, errno};
use crate::machine::Machine;
use crate::memory::Chars;
use crate::outcome::{Limit, OrEnd, Reason};
use crate::term::{Term, Terms, signed};
use crate::world;

const NO_PRECISION: Term = Term::long(u64::MAX);

#[derive(Clone, Copy)]
pub struct Needs {
    /// Whether the bytes of the text are stored, which a symbolic float cannot give.
    pub spelling: bool,
    /// How long a string of undeclared size must be able to be.
    pub reach: u64,
    /// Whether the text is of wide characters.
    pub is_wide: bool,
}

/// What is padded to the width. Zeros go between the prefix and the body.
struct Field {
    prefix: Vec<Run>,
    body: Vec<Run>,
    takes_zeros: Term,
}

impl Field {
    fn plain(run: Run) -> Field {
        Field { prefix: Vec::new(), body: vec![run], takes_zeros: Term::FALSE }
    }
}

/// `None` if the locale has no way to write a character.
pub fn convert(
    machine: &mut Machine,
    specification: &Specification,
    values: &mut Variadic,
    needs: Needs,
) -> OrEnd<Option<Vec<Run>>> {
    let terms = machine.terms;
    let mut count = |count| match count {
        Count::Fixed(count) => Ok(Term::long(count.into())),
        Count::Argument(position) => {
            values.seek(position);
            values.integer(machine, 32).map(|count| terms.sext(count, 64))
        }
    };
    // A negative precision is as good as none.
    let (width, precision) = (count(specification.width)?, specification.precision.map_or(Ok(NO_PRECISION), count)?);
    values.seek(specification.position);
    let field = match specification.letter {
        b'%' => return Ok(Some(vec![Run::Literal(b"%".into())])),
        b'm' => {
            Field::plain(Run::Literal(errno::error_text(machine, world::errno(machine).term(terms, 32))?.into_bytes()))
        }
        b'C' | b'S' => {
            let count = Some(precision).filter(|&count| count != NO_PRECISION);
            let chars = match specification.letter {
                b'C' => Chars::new(vec![values.integer(machine, 32)?]),
                _ => values.pointer(machine).and_then(|string| wide::read_wide_string(machine, string, count))?,
            };
            if count.is_some() && !needs.is_wide && !wide::is_ascii(machine, &chars)? {
                return Err(unmodelled(machine, "a precision for wide characters outside ASCII"));
            }
            let Some(body) =
                (if needs.is_wide { Some(vec![Run::Text(chars)]) } else { wide::encode(machine, &chars)? })
            else {
                return Ok(None);
            };
            Field { prefix: Vec::new(), body, takes_zeros: Term::FALSE }
        }
        b'c' => Field::plain(Run::Text(Chars::new(vec![values.integer(machine, 8)?]))),
        b's' => {
            let (string, count) = (values.pointer(machine)?, Some(precision).filter(|&count| count != NO_PRECISION));
            // What is only printed needs no bytes in a proof.
            let chars = match !needs.spelling && !needs.is_wide && any_length::has_any_length(machine, string, count)? {
                true => Chars { bytes: Vec::new(), length: any_length::length(machine, string, count)? },
                false => world::read_long_string(machine, string, count, needs.reach)?,
            };
            values.strings.push((string, least(machine, terms.plus(chars.length, 1), precision)));
            let Some(chars) = (if needs.is_wide { wide::decode(machine, &chars)? } else { Some(chars) }) else {
                return Ok(None);
            };
            Field::plain(Run::Text(chars))
        }
        b'p' => pointer(terms, terms.zext(values.integer(machine, machine.target().pointer_bits())?, 64)),
        _ if specification.bits == 128 => return Err(unmodelled(machine, "printing a `long double` of 128 bits")),
        b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
            let value =
                if specification.bits == 80 { values.long_double(machine)? } else { vec![values.double(machine)?] };
            if !(needs.spelling
                || value.iter().all(|part| part.is_constant()) && precision.is_constant()
                || machine.is_result_used(*machine.state.top()))
            {
                return Ok(Some(vec![Run::Unspelt(
                    specification.text.escape_ascii().to_string(),
                    [value, vec![width, precision]].concat(),
                )]));
            }
            float(machine, specification, &value, precision)?
        }
        _ => {
            let value = values.integer(machine, specification.bits)?;
            integer(machine, specification, value, precision)
        }
    };
    Ok(Some(pad(machine, specification, field, width)))
}

fn is_negative(terms: &Terms, number: Term) -> Term {
    terms.slt(number, number.like(0))
}

fn only_if(terms: &Terms, condition: Term, length: Term) -> Term {
    terms.ite(condition, length, Term::long(0))
}

fn literal_if(terms: &Terms, condition: Term, text: &[u8]) -> Run {
    let bytes = text.iter().map(|&byte| Term::byte(byte)).collect();
    Run::Text(Chars { bytes, length: only_if(terms, condition, Term::long(text.len() as u64)) })
}

/// How far a length falls short of the one wanted, which may be negative.
fn shortfall(machine: &mut Machine, length: Term, wanted: Term) -> Term {
    let (terms, most) = (machine.terms, machine.bounds(wanted).signed_max.max(0) as u64);
    // The mask changes no value. It shows that the result is small, which the difference's range does not.
    let small = Term::long((most + 1).next_power_of_two() - 1);
    only_if(terms, terms.slt(length, wanted), terms.and(terms.sub(wanted, length), small))
}

fn pad(machine: &mut Machine, specification: &Specification, field: Field, width: Term) -> Vec<Run> {
    let terms = machine.terms;
    let length = terms.add(total_length(terms, &field.prefix), total_length(terms, &field.body));
    let missing = shortfall(machine, length, magnitude(terms, width));
    let after = terms.or(Term::boolean(specification.has(b'-')), is_negative(terms, width));
    let within = terms.all([Term::boolean(specification.has(b'0')), field.takes_zeros, terms.not(after)]);
    let before = terms.not(terms.or(after, within));
    let padding = |byte, condition| vec![Run::Repeated(byte, only_if(terms, condition, missing))];
    let parts = [padding(b' ', before), field.prefix, padding(b'0', within), field.body, padding(b' ', after)];
    parts.into_iter().flatten().collect()
}

fn sign(terms: &Terms, specification: &Specification, negative: Term) -> Vec<Run> {
    let positive = specification.positive_sign().map(|sign| literal_if(terms, terms.not(negative), &[sign]));
    [literal_if(terms, negative, b"-")].into_iter().chain(positive).collect()
}

/// Zero has no digits; the precision gives it its one.
fn digits(terms: &Terms, number: Term, letter: u8) -> Run {
    let radix = match letter.to_ascii_lowercase() {
        b'b' => 2,
        b'o' => 8,
        b'x' => 16,
        _ => 10,
    };
    let most = terms.bounds(number).max;
    let powers = std::iter::successors(Some(1u64), |power| power.checked_mul(radix)).take_while(|&power| power <= most);
    let count = (1..).zip(powers).fold(Term::long(0), |fewer, (count, power)| {
        terms.ite(terms.ult(number, number.like(power)), fewer, Term::long(count))
    });
    Run::Digits { number, radix, upper: letter == b'X', count }
}

fn integer(machine: &mut Machine, specification: &Specification, value: Term, precision: Term) -> Field {
    let (terms, letter, alternative) = (machine.terms, specification.letter, specification.has(b'#'));
    let (prefix, number) = match letter {
        b'd' | b'i' => (sign(terms, specification, is_negative(terms, value)), magnitude(terms, value)),
        b'x' | b'X' | b'b' | b'B' if alternative => {
            (vec![literal_if(terms, terms.nonzero(value), &[b'0', letter])], value)
        }
        _ => (Vec::new(), value),
    };
    let (digits, unstated) = (digits(terms, number, letter), is_negative(terms, precision));
    let mut zeros = shortfall(machine, digits.length(), terms.ite(unstated, Term::long(1), precision));
    if letter == b'o' && alternative {
        zeros = terms.ite(terms.nonzero(zeros), zeros, Term::long(1));
    }
    Field { prefix, body: vec![Run::Repeated(b'0', zeros), digits], takes_zeros: unstated }
}

fn pointer(terms: &Terms, address: Term) -> Field {
    let is_null = terms.equals(address, 0);
    let prefix = vec![literal_if(terms, is_null, b"(nil)"), literal_if(terms, terms.not(is_null), b"0x")];
    Field { prefix, body: vec![digits(terms, address, b'x')], takes_zeros: terms.not(is_null) }
}

fn float(machine: &mut Machine, specification: &Specification, parts: &[Term], precision: Term) -> OrEnd<Field> {
    let what = || format!("the text of `{}` for a value that depends on an input", specification.text.escape_ascii());
    let value = match (each_value(machine, parts[0], what)?, parts.get(1)) {
        (bits, None) => Float::Double(f64::from_bits(bits)),
        (significand, Some(&top)) => Float::Extended(significand, each_value(machine, top, what)? as u16),
    };
    let precision = usize::try_from(signed(each_value(machine, precision, what)?, 64)).ok();
    if precision > Some(float::MOST_DIGITS) {
        return Err(machine.gap(Reason::Limit(Limit::Precision)));
    }
    let letter = specification.letter;
    let mut text = float::unsigned_text(value, letter.to_ascii_lowercase(), precision, specification.has(b'#'));
    if letter.is_ascii_uppercase() {
        text.make_ascii_uppercase();
    }
    let (radix, body) = text.split_at(if letter.eq_ignore_ascii_case(&b'a') && value.word().is_none() { 2 } else { 0 });
    let mut prefix = sign(machine.terms, specification, Term::boolean(value.is_negative()));
    prefix.push(Run::Literal(radix.into()));
    Ok(Field { prefix, body: vec![Run::Literal(body.into())], takes_zeros: Term::boolean(value.word().is_none()) })
}
