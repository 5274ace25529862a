//! The bytes of standard input, of a file or from a peer. Their count is an input, which a path learns only as far as it
//! reads. Each answer has a path of its own, so that positions stay concrete.

use triomphe::Arc;

use super::any_size::{new_array, new_number};
use super::component::{length_cut, presume_short, scope_of};
use super::fresh::{SIZE, given_size, input_content, next_name, register, reserve_name, single_scalar};
use super::input::{Notation, Supply};
use super::outside::note_closed_world;
use super::rules::{has_any_size, is_open_world, rules_of};
use super::{InputId, InputKind, Inputs};
use crate::machine::{Machine, REACH};
use crate::memory::{Background, Storage, Value};
use crate::outcome::{Bound, Ending, OrEnd};
use crate::solver::Model;
use crate::term::{NameId, Term, signed};

/// What the program can read.
pub struct Supplied {
    pub bytes: Value,
    /// How many are known to be there.
    pub size: Term,
    /// Whether there may be more.
    pub is_partial: bool,
}

/// No decision may follow.
pub fn supply(machine: &mut Machine, id: InputId) -> OrEnd<Supplied> {
    let (terms, name, given) = (machine.terms, next_name(machine, &id), given_size(machine, &id));
    if given.is_none() && !is_open_world(machine) {
        note_closed_world(machine);
        reserve_name(machine, id);
        let bytes = machine.allocate(Storage::Library, Term::long(0), Background::Zero.into())?;
        return Ok(Supplied { bytes, size: Term::long(0), is_partial: false });
    }
    if has_any_size(machine) {
        let (size, array) = (new_number(machine, "size", 64), new_array(machine, "bytes", 1));
        machine.assume(terms.ule(size, Term::long(machine.space().largest_object)))?;
        let bytes = machine.allocate(Storage::Library, size, Background::Unknown(Arc::new(array)).into())?;
        return Ok(Supplied { bytes, size, is_partial: false });
    }
    let known = machine.given().map(|_| given.unwrap_or(0));
    if machine.source.is_invented()
        && !rules_of(machine).may_raise(Bound::Length)
        && known > Some(rules_of(machine).max_length)
    {
        return Err(Box::new(Ending::Excluded));
    }
    let unknown = || terms.scalar_variable(terms.intern_name(&format!("{}{SIZE}", terms.name(name))), 32);
    let size = known.map_or_else(|| terms.zext(unknown(), 64), Term::long);
    let bytes =
        machine.allocate(Storage::Library, Term::long(known.unwrap_or(REACH as u64)), input_content(machine, name))?;
    let object = bytes.origin().as_object().expect("it was just allocated");
    register(
        machine,
        id,
        name,
        InputKind::Supply(Box::new(Supply { object, size, reach: known.unwrap_or(0), numbers: Vec::new() })),
    );
    Ok(Supplied { bytes, size: Term::long(known.unwrap_or(0)), is_partial: known.is_none() })
}

/// The position of its input, and the count of its bytes.
fn find(machine: &Machine, bytes: Value) -> (usize, Term) {
    let mut inputs = machine.state.get::<Inputs>().list.iter().enumerate().rev();
    let found = inputs.find_map(|(at, input)| match &input.kind {
        InputKind::Supply(supply) if Some(supply.object) == bytes.origin().as_object() => Some((at, supply.size)),
        _ => None,
    });
    found.expect("only such bytes are partial")
}

fn change(machine: &mut Machine, position: usize, change: impl FnOnce(&mut Supply)) {
    if let InputKind::Supply(supply) = &mut machine.state.get_mut::<Inputs>().list[position].kind {
        change(supply);
    }
}

fn widen(machine: &mut Machine, position: usize, reach: u64) {
    change(machine, position, |supply| supply.reach = supply.reach.max(reach));
}

/// Follows each value of the term on a path of its own, the greatest first. Halving lets the search spread early.
pub fn each_of(machine: &mut Machine, term: Term, mut low: u64, mut high: u64) -> OrEnd<u64> {
    while low < high {
        let middle = low.midpoint(high);
        match machine.decide(machine.terms.ult(term.like(middle), term))? {
            true => low = middle + 1,
            false => high = middle,
        }
    }
    Ok(low)
}

/// Cuts the part of the path on which there are more bytes than the bound, and gives that.
fn cut(machine: &mut Machine, size: Term, limit: u64) -> OrEnd<()> {
    if presume_short(machine, machine.terms.ule(size, Term::long(limit)), limit)? {
        return Ok(());
    }
    machine.note(length_cut(machine, limit, 1));
    Err(Box::new(Ending::Excluded))
}

fn limit_for(machine: &Machine, known: u64) -> u64 {
    rules_of(machine).max_length.max(scope_of(machine).length).max(known)
}

/// How many bytes there are, up to `wanted`. The first `known` are there.
pub fn reveal(machine: &mut Machine, bytes: Value, known: u64, wanted: Term) -> OrEnd<u64> {
    let (terms, (position, size), limit) = (machine.terms, find(machine, bytes), limit_for(machine, known));
    let wanted = match wanted.value() {
        Some(wanted) => wanted,
        None => each_of(machine, wanted, known, limit + 1)?,
    };
    let most = wanted.min(limit);
    let count = match machine.decide(terms.ule(Term::long(most), size))? {
        true if wanted > limit => cut(machine, size, limit).map(|()| limit)?,
        true => wanted,
        false => each_of(machine, size, known, most - 1)?,
    };
    widen(machine, position, count);
    Ok(count)
}

/// Whether there are so many bytes, whatever the bound is.
pub fn reveal_far(machine: &mut Machine, bytes: Value, wanted: u64) -> OrEnd<bool> {
    let (position, size) = find(machine, bytes);
    let are_there = machine.decide(machine.terms.ule(Term::long(wanted), size))?;
    widen(machine, position, if are_there { wanted } else { 0 });
    Ok(are_there)
}

pub fn supply_size(machine: &mut Machine, bytes: Value) -> OrEnd<Term> {
    let (position, size) = find(machine, bytes);
    let least = machine.bounds(size).min;
    let limit = limit_for(machine, least);
    cut(machine, size, limit)?;
    widen(machine, position, limit);
    Ok(size)
}

/// Makes the byte at the offset stand for the text of any number, which no digit may follow.
pub fn supply_number(machine: &mut Machine, bytes: Value, offset: u64, notation: Notation, width: u8) -> OrEnd<Term> {
    let (terms, (position, _)) = (machine.terms, find(machine, bytes));
    let name = machine.state.get::<Inputs>().list[position].name;
    let number =
        single_scalar(machine, InputId::Derived(format!("number at {offset} of {}", terms.name(name)).into()), width);
    machine.assume(terms.not(terms.between(terms.byte_variable(name, offset as i64 + 1), b'0'.into(), b'9'.into())))?;
    if notation == Notation::Float {
        let plain_nan = Term::float(f64::NAN, width);
        machine.assume(terms.or(terms.not(terms.is_nan(number)), terms.eq(terms.float_abs(number), plain_nan)))?;
    }
    change(machine, position, |supply| supply.numbers.push((offset, number, notation)));
    Ok(number)
}

/// How many bytes a witness needs. Two compared functions may each have read some.
pub fn supply_extent(machine: &Machine, name: NameId, model: &Model) -> u64 {
    let supplies = machine.state.get::<Inputs>().list.iter().filter(|input| input.name == name);
    let extent = |kind: &InputKind| match kind {
        InputKind::Supply(supply) => model.evaluate(machine.terms, supply.size).min(supply.reach),
        _ => 0,
    };
    supplies.map(|input| extent(&input.kind)).max().unwrap_or(0)
}

/// Puts the text of each number in the place of the byte that stands for it.
pub fn spell_numbers(machine: &Machine, supply: &Supply, model: &Model, bytes: &mut Vec<u8>) {
    for &(offset, number, notation) in supply.numbers.iter().rev() {
        let (at, bits) = (offset as usize, model.evaluate(machine.terms, number));
        let text = match notation {
            Notation::Signed => signed(bits, number.width()).to_string(),
            Notation::Unsigned => bits.to_string(),
            Notation::Float => float_text(number.like(bits), bytes.get(at + 1).is_none_or(u8::is_ascii_whitespace)),
        };
        let space = if at == 0 { "" } else { " " };
        bytes.splice(at..=at, format!("{space}{text}").into_bytes());
    }
}

/// With an exponent, nothing but a digit can be taken for more of it.
fn float_text(constant: Term, is_apart: bool) -> String {
    let value = constant.float_value().expect("it is a constant");
    let sign = if constant.raw() >> (constant.width() - 1) == 1 { "-" } else { "" };
    match constant.width() {
        _ if value.is_nan() => format!("{sign}nan"),
        _ if value.is_infinite() => format!("{sign}infinity"),
        32 if is_apart => format!("{:?}", value as f32),
        32 => format!("{:e}", value as f32),
        _ if is_apart => format!("{value:?}"),
        _ => format!("{value:e}"),
    }
}
