//! Reading C strings without a fork for each byte.

use crate::effort::{Work, cost};
use crate::inputs;
use crate::machine::{Intent, Machine};
use crate::memory::{Chars, Object, ObjectId, Origin, Value};
use crate::outcome::{Ending, Fault, FaultKind, Limit, OrEnd, Reason};
use crate::source::counted;
use crate::term::Term;

/// The most bytes of a string whose end depends on inputs.
const LONGEST_SYMBOLIC: u64 = 1 << 14;
const LONGEST_IN_PROOF: u64 = 300;
/// The most bytes that one call reads one by one, during which no budget is looked at.
const LONGEST: u64 = 1 << 24;
/// A count up to this is followed in full, even through an input of undeclared size.
const SHORT_COUNT: u64 = 256;
/// A longer string has the rest of its length as a term.
const MOST_FORKED: u64 = 64;

const TOO_LITTLE_ROOM: &str = "a buffer with room for";

/// A string whose object has been found.
#[derive(Clone, Copy)]
pub struct Text {
    start: Value,
    /// For an input of undeclared size, which would never end, the length it is taken to stay within.
    limit: Option<u64>,
}

impl Text {
    pub fn is_endless(self) -> bool {
        self.limit.is_some()
    }

    /// For a reader that something else will stop.
    pub fn unlimited(self) -> Text {
        Text { limit: None, ..self }
    }

    /// Lets an input be at least this long.
    pub fn reaching(self, length: u64) -> Text {
        Text { limit: self.limit.map(|limit| limit.max(length)), ..self }
    }
}

/// Checks that the first byte can be read. Every C function reads at least that.
pub fn text_at(machine: &mut Machine, pointer: Value) -> OrEnd<Text> {
    Ok(counted_text(machine, pointer, None)?.expect("a read that happens has a place"))
}

/// As [`text_at`], when at most `count` bytes are read; `None` if that is certainly none.
pub fn counted_text(machine: &mut Machine, pointer: Value, count: Option<Term>) -> OrEnd<Option<Text>> {
    let is_read = count.map_or(Term::TRUE, |count| machine.terms.nonzero(count));
    let Some(place) = machine.locate_if(is_read, pointer, Term::long(1), Intent::Read)? else {
        return Ok(None);
    };
    let is_endless = machine.object(place.object).size.is_none()
        && count.is_none_or(|count| machine.bounds(count).max > SHORT_COUNT);
    let limit = is_endless.then(|| inputs::longest_walk(machine, place.object));
    Ok(Some(Text { start: pointer.with_origin(Origin::object(place.object)), limit }))
}

/// The byte at `index`, which C reads only where `guard` holds; `None` if that is nowhere.
pub fn text_byte(machine: &mut Machine, text: Text, index: u64, guard: Term) -> OrEnd<Option<Term>> {
    let terms = machine.terms;
    if guard == Term::FALSE || !guard.is_constant() && has_ended(machine, text, index, guard)? {
        return Ok(None);
    }
    terms.spend(cost::NODE);
    if index > LONGEST {
        return Err(machine.gap(Reason::Limit(Limit::StringLength)));
    }
    if let Some(byte) = plain_byte(machine, text, index) {
        return Ok(Some(byte));
    }
    let address = text.start.offset_by(terms, Term::long(index));
    let Some(place) = machine.locate_if(guard, address, Term::long(1), Intent::Read)? else {
        return Ok(None);
    };
    let byte = machine.read(place, 0, 1)?.rearranged(terms, 8, |bits| terms.where_holds(guard, bits));
    match byte.is_defined() {
        true => Ok(Some(byte.term(terms, 8))),
        false => Ok(Some(machine.defined_if(guard, byte, 8, "the content of a string")?)
            .filter(|_| !machine.is_certain(terms.not(guard)))),
    }
}

/// Takes the byte at `index` not to be read if it is past the text's limit, and says whether it has.
pub fn stops_at_limit(machine: &mut Machine, text: Text, index: u64, is_read: Term) -> OrEnd<bool> {
    match text.limit.filter(|&limit| index > limit) {
        Some(limit) => inputs::presume_short(machine, machine.terms.not(is_read), limit),
        None => Ok(false),
    }
}

fn has_ended(machine: &mut Machine, text: Text, index: u64, guard: Term) -> OrEnd<bool> {
    if stops_at_limit(machine, text, index, guard)? {
        return Ok(true);
    }
    if index > LONGEST_SYMBOLIC || index > LONGEST_IN_PROOF && inputs::has_any_size(machine) {
        return Err(machine.gap(Reason::Limit(Limit::SymbolicString)));
    }
    Ok(index.is_power_of_two() && index >= 32 && machine.is_certain(machine.terms.not(guard)))
}

/// `None` if the text's bytes must each take the general path.
#[inline]
fn plain_object<'m>(machine: &'m Machine, text: Text) -> Option<&'m Object> {
    let object = machine.state.memory.get(&machine.image.globals, text.start.known_object()?)?;
    (object.read_only || !machine.settings().watches).then_some(object)
}

/// A byte that is plainly in bounds and defined.
#[inline]
fn plain_byte(machine: &Machine, text: Text, index: u64) -> Option<Term> {
    let object = plain_object(machine, text)?;
    let address = Value::number(text.start.bits.wrapping_add(index)).in_member_of(text.start);
    let offset = object.plain_offset_of(machine.terms, address, 1)?;
    let byte = object.content.load_quickly(machine.terms, offset, 1)?;
    byte.is_defined().then(|| byte.term(machine.terms, 8))
}

/// The text's first bytes, as far as they are plainly in bounds and are numbers.
#[inline]
pub fn plain_bytes<'m>(machine: &'m Machine, text: Text) -> impl Iterator<Item = u8> + 'm {
    let range =
        plain_object(machine, text).and_then(|object| Some((object, object.plain_range(machine.terms, text.start)?)));
    range
        .into_iter()
        .flat_map(|(object, range)| object.content.numbers(range.start).take(range.count().min(LONGEST as usize)))
}

/// The bytes before the first that is not accepted, and at most `count`. Each is given to
/// `accepts` after the condition under which it is read at all.
pub fn read_while(
    machine: &mut Machine,
    text: Text,
    count: Option<Term>,
    accepts: impl FnMut(Term, Term) -> Term,
) -> OrEnd<Chars> {
    read_on(machine, text, count, Vec::new(), accepts)
}

/// As [`read_while`], after some bytes that were accepted.
fn read_on(
    machine: &mut Machine,
    text: Text,
    count: Option<Term>,
    mut bytes: Vec<Term>,
    mut accepts: impl FnMut(Term, Term) -> Term,
) -> OrEnd<Chars> {
    let terms = machine.terms;
    let most = count.map_or(u64::MAX, |count| machine.bounds(count).max);
    let (mut ends, mut going) = (Vec::new(), Term::TRUE);
    let forks = machine.settings().forks_on_lengths && !text.is_endless();
    for index in bytes.len() as u64..most {
        let within = count.map_or(Term::TRUE, |count| terms.ult(Term::long(index), count));
        let is_read = terms.and(going, within);
        let Some(byte) = text_byte(machine, text, index, is_read)? else { break };
        let mut accepted = accepts(is_read, byte);
        if forks && is_read == Term::TRUE && index < MOST_FORKED {
            accepted = Term::boolean(machine.decide(accepted)?);
        }
        going = terms.and(is_read, accepted);
        if going == Term::FALSE {
            break;
        }
        bytes.push(byte);
        ends.extend(Some((index, terms.and(within, accepted))).filter(|(_, goes_on)| *goes_on != Term::TRUE));
    }
    let longest = Term::long(bytes.len() as u64);
    let length = ends.iter().rfold(longest, |longer, &(index, goes_on)| terms.ite(goes_on, longer, Term::long(index)));
    Ok(Chars { bytes, length })
}

/// The bytes before the terminator, and at most `count`.
pub fn read_string(machine: &mut Machine, pointer: Value, count: Option<Term>) -> OrEnd<Chars> {
    read_long_string(machine, pointer, count, 0)
}

/// As [`read_string`], but an input of undeclared size may be `reach` bytes long.
pub fn read_long_string(machine: &mut Machine, pointer: Value, count: Option<Term>, reach: u64) -> OrEnd<Chars> {
    let terms = machine.terms;
    let Some(text) = counted_text(machine, pointer, count)? else { return Ok(Chars::new(Vec::new())) };
    let certain = count.map_or(usize::MAX, |count| terms.bounds(count).min as usize);
    let bytes = Vec::from_iter(plain_bytes(machine, text).take(certain).take_while(|&byte| byte != 0).map(Term::byte));
    terms.spend(cost::CELL * bytes.len() as Work);
    read_on(machine, text.reaching(reach), count, bytes, |_, byte| terms.nonzero(byte))
}

/// A string that has to be concrete, such as a format or a name; `what` says which, for a gap.
pub fn concrete_string(machine: &mut Machine, pointer: Value, what: &str) -> OrEnd<Vec<u8>> {
    let (text, mut bytes) = (text_at(machine, pointer)?, Vec::new());
    require_fixed(machine, pointer, what)?;
    while let Some(byte) = text_byte(machine, text, bytes.len() as u64, Term::TRUE)? {
        match concrete_character(machine, byte, what)? {
            0 => break,
            byte => bytes.push(byte as u8),
        }
    }
    Ok(bytes)
}

fn depends(machine: &Machine, what: &str) -> Box<Ending> {
    machine.gap(Reason::Unmodelled(format!("{what} that depends on an input")))
}

/// A caller passes a format that fits its other arguments, which invented bytes do not.
pub fn require_fixed(machine: &Machine, pointer: Value, what: &str) -> OrEnd<()> {
    if machine.source.is_invented() && inputs::is_undeclared(machine, pointer) {
        Err(depends(machine, what))
    } else {
        Ok(())
    }
}

/// A choice among a few literals is followed; a string that is itself an input is not.
pub fn concrete_character(machine: &mut Machine, character: Term, what: &str) -> OrEnd<u64> {
    if !character.is_constant() {
        let known = machine.bounds(character);
        if known.value().is_none() && (machine.terms.variable(character).is_some() || known.max > 0x7f) {
            return Err(depends(machine, what));
        }
    }
    machine.concretize(character)
}

/// The live object that an address is in, and how many bytes may be used from there. An input with no end has any number.
pub fn room_at(machine: &mut Machine, address: Value) -> OrEnd<Option<(ObjectId, Term)>> {
    let terms = machine.terms;
    let known = machine.chosen_origin(address)?.as_object().or_else(|| inputs::object_of_input(machine, address));
    let Some(id) = known.filter(|&id| address.is_defined() && machine.death(id, Term::long(0)).is_none()) else {
        return Ok(None);
    };
    let offset = machine.offset_in(id, address.term(terms, 64));
    let in_object = inputs::end_of(machine, id).map_or(Term::long(u64::MAX), |end| terms.sub(end, offset));
    let room = address.member(terms).map_or(in_object, |member| {
        let left = terms.sub(member.size(terms), member.distance_to(terms, offset));
        terms.ite(terms.and(terms.nonzero(member.size(terms)), terms.ult(left, in_object)), left, in_object)
    });
    Ok(Some((id, room)))
}

/// Checks a size that a library function is told, of which it may use less.
pub fn check_room(machine: &mut Machine, address: Value, size: Term) -> OrEnd<()> {
    let Some((id, room)) = room_at(machine, address)? else { return Ok(()) };
    machine.require(machine.terms.ule(size, room), |machine| {
        let [size, room] = [size, room].map(|term| term.value().unwrap_or(0));
        let message = format!("{TOO_LITTLE_ROOM} {} is said to have {size}", counted(room, "byte"));
        machine.fault(FaultKind::OutOfBounds, message).about(id)
    })
}

/// Whether the fault is one of [`check_room`].
pub fn is_only_said_to_overflow(fault: &Fault) -> bool {
    fault.message.starts_with(TOO_LITTLE_ROOM)
}
