//! What the prelude needs for the world outside. `prelude/outside.h` describes each.

use std::sync::Arc;

use super::process::message;
use super::{Arguments, Function, returns, unmodelled};
use crate::inputs::{self, InputId, Notation, Supplied};
use crate::machine::{Intent, Machine, Returned};
use crate::memory::{Background, Chars, Content, Storage, Value};
use crate::outcome::{Ending, OrEnd, WorldEvent};
use crate::program::Fate;
use crate::source::description::Role;
use crate::term::Term;
use crate::world::{self, Luck, transcript};

/// Bytes from outside are made enough to overflow a target of up to this size.
const LARGEST_OVERFLOWED: u64 = 8192;

pub fn find(name: &str) -> Option<Function> {
    Some(match name.strip_prefix("__qsym_")? {
        "habits" => habits,
        "outside_number" => number,
        "outside_string" => string,
        "outside_bytes" => bytes,
        "reveal" => reveal,
        "reveal_far" => |machine, arguments| {
            let wanted = concrete(machine, arguments, 1, 64)?;
            returns(Term::word(inputs::reveal_far(machine, arguments.get(0), wanted)?.into()))
        },
        "outside_size" => |machine, arguments| returns(inputs::supply_size(machine, arguments.get(0))?),
        "outside_digits" => digits,
        "overflowing" => overflowing,
        "happens" => |machine, arguments| {
            let (event, most) = (concrete(machine, arguments, 0, 32)?, arguments.integer(machine, 1, 32)?);
            returns(world::happens(machine, WorldEvent::ALL[event as usize], most)?)
        },
        "fails" => fails,
        "failed" => |machine, _| excuse_if(machine, |fate| fate > Fate::Trusted),
        "lacked" => |machine, _| excuse_if(machine, |fate| fate == Fate::Demanded),
        "idle" => |machine, _| world::idle(machine).map(|()| Returned::Nothing),
        "wait_for_ever" => |machine, _| match world::wait_for_ever(machine)? {},
        "vanish" => vanish,
        "is_own_call" => |machine, _| {
            let program = &machine.image.program;
            let is_own = program.role(&program.function(machine.site().function).ir) != Role::Library;
            returns(Term::word((is_own && world::fate_of_call(machine) > Fate::Trusted).into()))
        },
        "first_name" => first_name,
        "given_file" => given_file,
        "first_environment" => |machine, _| match machine.state.get::<inputs::Inputs>().command_line[..] {
            [_, _, environment] => returns(environment),
            _ => returns(inputs::environment(machine)?),
        },
        _ => return None,
    })
}

pub fn concrete(machine: &mut Machine, arguments: Arguments, position: usize, width: u8) -> OrEnd<u64> {
    let term = arguments.integer(machine, position, width)?;
    machine.concretize(term)
}

fn habits(machine: &mut Machine, _: Arguments) -> OrEnd<Returned> {
    let habits = inputs::rules_of(machine).world.habits;
    // Two compared functions may read the same bytes in different ways.
    let looks_at_offsets = habits.looks_at_offsets || inputs::surroundings_of(machine).is_some();
    let is_open = inputs::is_open_world(machine);
    if !is_open {
        inputs::note_closed_world(machine);
    }
    returns(Term::word(u32::from(is_open) | u32::from(habits.tests_streams) << 1 | u32::from(looks_at_offsets) << 2))
}

/// The name of an input, and whether the transcript tells of it. Only a literal is the same in every run.
fn input_name(machine: &mut Machine, arguments: Arguments) -> OrEnd<(Arc<str>, bool)> {
    let (what, subject) = (message(machine, arguments.get(0))?, arguments.get(1));
    if subject == Value::ZERO {
        return Ok((what.into(), false));
    }
    let object = subject.known_object().and_then(|id| machine.image.globals.get(id.0 as usize));
    let literal =
        if object.is_some_and(|object| object.read_only) { message(machine, subject)? } else { String::new() };
    if literal.is_empty() && inputs::surroundings_of(machine).is_some() && !what.starts_with("type of") {
        return Err(unmodelled(machine, "a comparison on a file or a variable whose name is no literal"));
    }
    Ok((format!("{what} {literal}").trim_end().into(), true))
}

fn number(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let ((name, is_told), usual) = (input_name(machine, arguments)?, arguments.integer(machine, 2, 32)?);
    returns(inputs::outside_number(machine, name, usual.value().unwrap_or(0) as u32, is_told))
}

fn string(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let ((name, is_told), usual) = (input_name(machine, arguments)?, message(machine, arguments.get(2))?);
    returns(inputs::outside_string(machine, name, usual.as_bytes(), is_told)?)
}

fn given_bytes(machine: &mut Machine, path: Value) -> OrEnd<Supplied> {
    let path = world::concrete_string(machine, path, "a path")?;
    let found = inputs::rules_of(machine).world.files.iter().find(|(own, _)| *own == path);
    let bytes = found.and_then(|(_, bytes)| bytes.as_deref()).expect("the library has its path from there");
    let (mut content, size) = (Content::from(Background::Zero), Term::long(bytes.len() as u64));
    content.store_bytes(0, bytes);
    Ok(Supplied { bytes: machine.allocate(Storage::Library, size, content)?, size, is_partial: false })
}

fn bytes(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (size, is_partial) =
        (machine.locate(arguments.get(3), 8, Intent::Write)?, machine.locate(arguments.get(4), 1, Intent::Write)?);
    let supplied = match &*message(machine, arguments.get(0))? {
        "stdin" => world::standard_input(machine)?,
        "given" => given_bytes(machine, arguments.get(1))?,
        _ => {
            let (name, _) = input_name(machine, arguments)?;
            inputs::supply(machine, InputId::Outside { name, usual: 0, is_told: true })?
        }
    };
    if transcript::keeps_transcript(machine) {
        let (terms, content) = (machine.terms, &machine.object(machine.start_of(supplied.bytes, 0).object).content);
        let all = (0..supplied.size.raw() as i64).map(|at| content.plain_byte(terms, at).unwrap_or(0)).collect();
        transcript::write_transcript(machine, |transcript| {
            drop(transcript.contents.insert(arguments.get(2).bits, all))
        });
    }
    machine.write(size, 0, 8, supplied.size.into())?;
    machine.write(is_partial, 0, 1, Value::number(supplied.is_partial.into()))?;
    returns(supplied.bytes)
}

fn reveal(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (known, wanted) = (concrete(machine, arguments, 1, 64)?, arguments.integer(machine, 2, 64)?);
    returns(Term::long(inputs::reveal(machine, arguments.get(0), known, wanted)?))
}

fn digits(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (offset, size) = (concrete(machine, arguments, 1, 64)?, concrete(machine, arguments, 3, 64)?);
    let notation =
        [Notation::Signed, Notation::Unsigned, Notation::Float][concrete(machine, arguments, 2, 32)? as usize];
    let number = inputs::supply_number(machine, arguments.get(0), offset, notation, 8 * size as u8)?;
    returns(machine.terms.zext(number, 64))
}

fn overflowing(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let count = arguments.integer(machine, 1, 64)?;
    let room = world::room_at(machine, arguments.get(0))?.and_then(|(_, room)| room.value());
    match room.filter(|&room| room <= LARGEST_OVERFLOWED) {
        Some(room) if machine.decide(machine.terms.ult(Term::long(room), count))? => returns(Term::long(room + 1)),
        _ => returns(Term::long(0)),
    }
}

/// The input's value is the code, if it is one of them. A program that never reads `errno` gets only the first.
pub fn call_fails(machine: &mut Machine, call: &str, codes: &[Term]) -> OrEnd<bool> {
    let Some(input) = world::fails(machine, call)? else { return Ok(false) };
    let (terms, reads_errno) = (machine.terms, inputs::rules_of(machine).world.habits.reads_errno);
    let others = codes.iter().skip(1).filter(|_| reads_errno);
    let code = others.fold(codes[0], |chosen, &code| terms.ite(terms.eq(terms.zext(input, 32), code), code, chosen));
    world::errno_place(machine).map_or(Ok(()), |place| machine.write(place, 0, 4, code.into()))?;
    Ok(true)
}

fn fails(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    if !inputs::rules_of(machine).world.is_open {
        inputs::note_closed_world(machine);
        return returns(Value::ZERO);
    }
    let call = message(machine, arguments.get(0))?;
    let codes = (1..arguments.0.len()).map(|at| arguments.integer(machine, at, 32)).collect::<OrEnd<Vec<_>>>()?;
    returns(Term::word(call_fails(machine, &call, &codes)?.into()))
}

fn excuse_if(machine: &mut Machine, is_failure: fn(Fate) -> bool) -> OrEnd<Returned> {
    if is_failure(world::fate_of_call(machine)) {
        world::worsen_luck(machine, Luck::Failed);
    }
    Ok(Returned::Nothing)
}

fn vanish(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (status, how) = (arguments.integer(machine, 0, 8)?, message(machine, arguments.get(1))?);
    transcript::write_transcript(machine, |transcript| transcript.obstacle = Some(how));
    machine.console.iter_mut().for_each(|console| console.held.clear());
    Err(Box::new(Ending::Exit(status)))
}

/// As `prelude/names.c` declares it. A name with a slash in it can be all that a name without one can, but for another name of a known file.
fn first_name(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (terms, path, rest) = (machine.terms, arguments.get(0), machine.locate(arguments.get(1), 8, Intent::Write)?);
    let mut chars = world::read_string(machine, path, None)?;
    let mut after = Value::ZERO;
    for (index, byte) in chars.bytes.clone().into_iter().enumerate() {
        let is_slash = terms.and(chars.has(terms, index), terms.equals(byte, b'/'.into()));
        let is_plain_input = terms.variable(byte).is_some();
        if is_plain_input {
            machine.note(crate::outcome::Assumption::Environment(
                "a path that is an input leads to a known file only if it is spelled the same",
            ));
        }
        if if is_plain_input { machine.is_certain(is_slash) } else { machine.decide(is_slash)? } {
            (chars, after) =
                (Chars::new(chars.bytes[..index].into()), path.offset_by(terms, Term::long(index as u64 + 1)));
            break;
        }
    }
    machine.write(rest, 0, 8, after)?;
    returns(machine.allocate(Storage::Library, Term::long(chars.bytes.len() as u64 + 1), chars.content(terms))?)
}

fn given_file(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (index, is_directory) =
        (concrete(machine, arguments, 0, 32)?, machine.locate(arguments.get(1), 1, Intent::Write)?);
    let Some((path, bytes)) = inputs::rules_of(machine).world.files.get(index as usize) else {
        return returns(Value::ZERO);
    };
    machine.write(is_directory, 0, 1, Value::number(bytes.is_none().into()))?;
    returns(inputs::fixed_string(machine, path)?)
}
