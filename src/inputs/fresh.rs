//! Making inputs. In a concrete run each takes the value that the witness has under its name.

use super::input::numbered;
use super::{Input, InputId, InputKind, Inputs};
use crate::effort::{Work, cost};
use crate::machine::{Frame, Intent, Machine};
use crate::memory::{Background, Content, Offsets, Value};
use crate::outcome::{BEFORE, OrEnd, WorldEvent};
use crate::term::{NameId, Term};

/// A longer list of inputs comes from a loop, and the search for a name then ends near its end.
const MOST_SEARCHED: usize = 256;

/// Follows the name of bytes from outside, in that of their count.
pub const SIZE: &str = ":size";

/// The name that the next input with this identity gets.
pub fn next_name(machine: &Machine, id: &InputId) -> NameId {
    let (terms, met) = (machine.terms, machine.state.get::<Inputs>());
    terms.spend(2 * cost::GENERAL_STEP + cost::ITEM * met.list.len().min(MOST_SEARCHED) as Work);
    let mut plain = id.plain_name(terms, machine.image.entry());
    if met.epoch > 0 {
        plain = format!("{plain}\0{}", met.epoch);
    }
    match id {
        InputId::Parameter(_)
        | InputId::Pointee { .. }
        | InputId::Choice(_)
        | InputId::EarlierChoice(_)
        | InputId::Unique(_)
        | InputId::Event(_)
        | InputId::Reading(_)
        | InputId::Change(_)
        | InputId::Derived(_) => {
            return terms.intern_name(&plain);
        }
        InputId::Named(_) if could_name_pointee(machine, &plain) || could_name_event(&plain) => {
            plain = format!("'{plain}'")
        }
        _ => {}
    }
    // A loop may ask for a great many, so the last one's number is read where nothing else can have the next.
    let number = |input: &Input| terms.name(input.name).strip_prefix(&plain)?.strip_prefix('#')?.parse::<usize>().ok();
    if met.reread_from == 0
        && !met.has_numbered_name
        && let Some(last) = met.list.iter().rev().find_map(number)
    {
        return terms.intern_name(&numbered(&plain, last, |_| false));
    }
    // The second of two compared functions is given the first one's inputs again.
    let (first, second) = (met.list.range(0..met.reread_from), met.list.range(met.reread_from..met.list.len()));
    let repeats = second.clone().filter(|input| input.id == *id).count();
    if let Some(same) = first.clone().filter(|input| input.id == *id).nth(repeats) {
        return same.name;
    }
    let is_new = |input: &&Input| first.clone().all(|earlier| earlier.name != input.name);
    let names = || first.clone().chain(second.clone().filter(is_new)).map(|input| &**terms.name(input.name));
    let rests = names().filter_map(|name| name.strip_prefix(&plain));
    let namesakes = rests.filter(|rest| rest.is_empty() || rest.starts_with('#')).count();
    terms.intern_name(&numbered(&plain, namesakes, |wanted| names().any(|name| name == wanted)))
}

/// An object's name follows from its pointer's, so it cannot give way to a name that came first.
fn could_name_pointee(machine: &Machine, name: &str) -> bool {
    let mut roots = machine.state.get::<Inputs>().list.iter().filter(|input| input.maker.is_none());
    (name.starts_with('*') || name.ends_with(BEFORE))
        && (name.contains(":result") || roots.any(|root| name.contains(&**machine.terms.name(root.name))))
}

/// Events are numbered by their occasions, so their names cannot give way either.
fn could_name_event(name: &str) -> bool {
    name.contains(WorldEvent::FAILS)
        || name.contains(WorldEvent::HAPPENS)
        || name.ends_with(SIZE)
        || name.starts_with("register:")
}

pub fn register(machine: &mut Machine, id: InputId, name: NameId, kind: InputKind) {
    // A state that shares its list with another has to copy it.
    let copied = if machine.given().is_some() { 0 } else { machine.state.get::<Inputs>().list.len() };
    machine.terms.spend(cost::TERM * copied as Work);
    let maker = machine.state.frames.last().map(Frame::site);
    let holds_pointers = matches!(kind, InputKind::Object(_));
    machine.state.get_mut::<Inputs>().has_numbered_name |= matches!(&id, InputId::Named(text) | InputId::Unique(text) | InputId::Outside { name: text, .. } if text.contains('#'));
    machine.state.get_mut::<Inputs>().list.push(Input { id, name, kind, holds_pointers, maker, promise: None });
}

pub fn reserve_name(machine: &mut Machine, id: InputId) {
    register(machine, id.clone(), next_name(machine, &id), InputKind::Reserved);
}

/// In a concrete run, the size of the next input with this identity, if the witness has one.
pub fn given_size(machine: &Machine, id: &InputId) -> Option<u64> {
    machine.given()?.size(machine.terms.name(next_name(machine, id)))
}

pub fn scalar_term(machine: &Machine, name: NameId, width: u8) -> Term {
    match machine.given() {
        Some(witness) => Term::constant(
            witness.number_near(machine.terms.name(name), machine.state.get::<Inputs>().list.len()),
            width,
        ),
        None => machine.terms.scalar_variable(name, width),
    }
}

/// The one input with this identity, made if the path lacks it.
pub fn single_scalar(machine: &mut Machine, id: InputId, width: u8) -> Term {
    match machine.state.get::<Inputs>().list.iter().find(|input| input.id == id) {
        Some(input) => scalar_term(machine, input.name, width),
        None => add_scalar(machine, id, width, false),
    }
}

pub fn add_scalar(machine: &mut Machine, id: InputId, width: u8, is_float: bool) -> Term {
    let name = next_name(machine, &id);
    let value = scalar_term(machine, name, width);
    register(machine, id, name, InputKind::Scalar { value, is_float });
    value
}

/// A new unconstrained input. This changes the state, so no decision may follow.
pub fn fresh(machine: &mut Machine, name: &str, width: u8, is_float: bool) -> Term {
    machine.forbid_forks();
    add_scalar(machine, InputId::Named(name.into()), width, is_float)
}

/// What an input holds before it is written.
pub fn input_content(machine: &Machine, name: NameId) -> Content {
    let Some(witness) = machine.given() else {
        return Background::Input(name).into();
    };
    if let Some((_, content)) = machine.state.get::<Inputs>().given_bytes.iter().find(|(known, _)| *known == name) {
        return content.clone();
    }
    let (start, bytes) = witness.bytes(machine.terms.name(name));
    let length = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    machine.terms.spend(cost::STATE + cost::ITEM * (witness.0.len() + length + bytes.len() / 16) as Work);
    let mut content = Content::from(Background::Zero);
    content.store_bytes(start as u64, &bytes[..length]);
    content
}

/// A concrete run asks for an input's first content at many accesses, so it is built once.
pub fn keep_given_bytes(machine: &mut Machine, name: NameId) {
    if machine.given().is_some() {
        let content = input_content(machine, name);
        machine.state.get_mut::<Inputs>().given_bytes.push((name, content));
    }
}

/// New unconstrained bytes. This changes the state, so no decision may follow.
pub fn fresh_bytes(machine: &mut Machine, id: InputId, size: Term) -> Content {
    machine.forbid_forks();
    let name = next_name(machine, &id);
    register(machine, id, name, InputKind::Bytes { size });
    input_content(machine, name)
}

pub fn make_symbolic(machine: &mut Machine, address: Value, size: Term, name: &str) -> OrEnd<()> {
    let place = machine.locate_range(address, size, Intent::Write)?;
    let content = fresh_bytes(machine, InputId::Named(name.into()), size);
    match place {
        Some(place) if machine.is_whole_object(place, size) => *machine.content_mut(place.object) = content,
        Some(place) => machine.copy_from(place, (&content, Offsets::exactly(0)), place.most, size, place.most)?,
        None => {}
    }
    Ok(())
}

/// The undefined bits that an instruction uses. They are known by its step, so that it meets the same ones if it runs again.
pub fn garbage(machine: &mut Machine) -> Term {
    single_scalar(machine, InputId::Garbage { step: machine.state.steps, pc: machine.state.top().pc }, 64)
}
