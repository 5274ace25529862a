//! How the prelude adds to the transcript of a run. `prelude/outside.h` describes each.

use super::{Arguments, Function};
use crate::machine::{Machine, Returned};
use crate::memory::Value;
use crate::outcome::OrEnd;
use crate::world::transcript::{self, FileKind, FoundFile};

pub fn find(name: &str) -> Option<Function> {
    Some(match name.strip_prefix("__qsym_")? {
        "answered" => |machine, arguments| record(machine, arguments, |machine, _| transcript::answer(machine)),
        "limited" => |machine, arguments| record(machine, arguments, limited),
        "signalled" => |machine, arguments| record(machine, arguments, signalled),
        "fed" => |machine, arguments| record(machine, arguments, fed),
        "path_used" => |machine, arguments| record(machine, arguments, path_used),
        "found_file" => |machine, arguments| record(machine, arguments, found_file),
        "found_variable" => |machine, arguments| record(machine, arguments, found_variable),
        _ => return None,
    })
}

/// Every value is concrete in a run that keeps a transcript.
fn record(machine: &mut Machine, arguments: Arguments, write: fn(&mut Machine, Arguments)) -> OrEnd<Returned> {
    if transcript::keeps_transcript(machine) {
        write(machine, arguments);
    }
    Ok(Returned::Nothing)
}

/// Reads without a check, so that an input does not grow. `None` for a null pointer.
fn string_at(machine: &Machine, pointer: Value) -> Option<Vec<u8>> {
    let object = machine.state.memory.get(&machine.image.globals, pointer.origin().as_object()?)?;
    let offsets = pointer.bits.wrapping_sub(object.base) as i64..;
    Some(offsets.map_while(|at| object.content.plain_byte(machine.terms, at).filter(|&byte| byte != 0)).collect())
}

fn limited(machine: &mut Machine, arguments: Arguments) {
    transcript::note(machine, |exchange| exchange.limit = Some(arguments.get(0).bits));
}

fn signalled(machine: &mut Machine, arguments: Arguments) {
    transcript::note(machine, |exchange| exchange.signals.push(arguments.get(0).bits as u32));
}

fn fed(machine: &mut Machine, arguments: Arguments) {
    let feed = (arguments.get(0).bits as u32, arguments.get(1).bits);
    transcript::note(machine, |exchange| {
        exchange.feeds.extend((!exchange.feeds.contains(&feed)).then_some(feed));
        exchange.stream = (arguments.get(2) != Value::ZERO).then_some(feed.0);
    });
}

fn path_used(machine: &mut Machine, arguments: Arguments) {
    let (path, mut is_confined) = (arguments.get(0), arguments.get(1).bits as u8 == 0);
    if string_at(machine, path).is_some_and(|path| path.starts_with(b"/")) {
        transcript::note(machine, |exchange| {
            let positions =
                Vec::from_iter((0..exchange.arguments.len()).filter(|&at| exchange.arguments[at].bits == path.bits));
            is_confined &= !positions.is_empty();
            exchange.absolute_paths.retain(|known| !positions.contains(known));
            exchange.absolute_paths.extend(positions);
        });
    }
    transcript::write_transcript(machine, |transcript| {
        transcript.uses_paths = true;
        if !is_confined {
            transcript.obstacle = Some("uses a file outside the folder that a test has".into());
        }
    });
}

fn found_file(machine: &mut Machine, arguments: Arguments) {
    let (name, text) = (string_at(machine, arguments.get(2)).unwrap_or_default(), string_at(machine, arguments.get(4)));
    let kind = match (arguments.get(3).bits as u32 >> 12, text) {
        (0, None) => FileKind::Unknown,
        (0, Some(_)) => FileKind::Missing,
        (0o10, _) => FileKind::Regular,
        (0o04, _) => FileKind::Directory,
        (0o12, target) => FileKind::Link(target.unwrap_or_default()),
        (0o01, _) => FileKind::Special("pipe"),
        (0o02, _) => FileKind::Special("terminal"),
        (0o14, _) => FileKind::Special("socket"),
        _ => FileKind::Special("disk"),
    };
    transcript::write_transcript(machine, |transcript| {
        let path = match transcript.files.get(&arguments.get(1).bits).map(|directory| &directory.path[..]) {
            None | Some(b".") => name,
            Some(b"/") => [b"/", &name[..]].concat(),
            Some(directory) => [directory, b"/", &name].concat(),
        };
        // A file keeps the path that it had when the program started.
        let found = FoundFile { path, kind: FileKind::Unknown, is_standard: arguments.get(1) == Value::ZERO };
        transcript.files.entry(arguments.get(0).bits).or_insert(found).kind = kind;
    });
}

fn found_variable(machine: &mut Machine, arguments: Arguments) {
    let (name, value) =
        (string_at(machine, arguments.get(0)).unwrap_or_default(), string_at(machine, arguments.get(1)));
    transcript::write_transcript(machine, |transcript| _ = transcript.variables.entry(name).or_insert(value));
}
