//! What the world has done on the way to a fault, as a person would say it. Each line follows the word "with".

use super::Location;
use super::bits::literal;
use super::readable::readable_text;
use crate::inputs::{self, Input, InputId, InputKind, Inputs};
use crate::machine::Machine;
use crate::outcome::Bits;
use crate::source::description::Role;
use crate::source::{counted, printable};
use crate::world;
use crate::world::transcript::{self, Exchange, FileKind, FoundFile, Transcript};

/// By their numbers on Linux, from 1.
const SIGNALS: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";

/// Whether the story has all that there is to say of the input.
pub fn is_in_story(machine: &Machine, input: &Input) -> bool {
    let is_usual = match (&input.id, &input.kind) {
        (&InputId::Outside { usual, .. }, InputKind::Scalar { value, .. }) => value.is(usual.into()),
        _ => false,
    };
    transcript::keeps_transcript(machine)
        && (input.id.is_told()
            || is_usual
            || input.id.is_lent_string()
            || matches!(input.id, InputId::Stdin | InputId::ArgumentCount | InputId::Change(_)))
}

/// It is empty for a run that has kept no transcript.
pub fn story(machine: &Machine) -> Vec<String> {
    let (transcript, mut lines) = (machine.state.get::<Transcript>(), Vec::new());
    let told = || machine.state.get::<Inputs>().list.iter().filter(|input| is_in_story(machine, input));
    let text = |input: &Input| {
        let bytes = machine.given()?.value(machine.terms.name(input.name))?.to_bytes();
        let end = bytes.iter().position(|&byte| byte == 0 && input.id.is_lent_string());
        Some(readable_text(&bytes[..end.unwrap_or(bytes.len())]))
    };
    let words = Vec::from_iter(
        told()
            .filter(|input| matches!(input.id, InputId::Argument(_)))
            .map(|input| text(input).unwrap_or("\"\"".into())),
    );
    match words.is_empty() {
        true => lines.extend(told().find(|input| input.id == InputId::ArgumentCount).map(|_| "no arguments".into())),
        false => lines.push(format!("the arguments {}", words.join(" "))),
    }
    for input in
        told().filter(|input| matches!(input.id, InputId::Stdin | InputId::OutsideString { is_told: false, .. }))
    {
        lines.extend(text(input).map(|text| format!("{} = {text}", machine.terms.name(input.name))));
    }
    for (name, value) in &transcript.variables {
        let name = printable(&String::from_utf8_lossy(name)).into_owned();
        lines.push(
            value.as_ref().map_or(format!("${name} not set"), |value| format!("${name} = {}", readable_text(value))),
        );
    }
    lines.extend(
        transcript.files.iter().filter_map(|(address, file)| file_line(file, transcript.contents.get(address))),
    );
    if inputs::rules_of(machine).is_test {
        return super::changed::changed_call(machine);
    }
    transcript.exchanges().for_each(|exchange| tell_exchange(machine, transcript, exchange, &mut lines));
    lines.extend(super::happenings::tell_happenings(machine));
    lines
}

fn file_line(file: &FoundFile, bytes: Option<&Vec<u8>>) -> Option<String> {
    let path = literal(&Bits::Bytes(file.path.clone()));
    let content = bytes.map(|bytes| format!(" that holds {}", readable_text(bytes))).unwrap_or_default();
    Some(match &file.kind {
        FileKind::Special(noun) if file.is_standard => format!("a {noun} as {}", String::from_utf8_lossy(&file.path)),
        _ if file.is_standard => return None,
        FileKind::Unknown => return None,
        FileKind::Missing => format!("no file {path}"),
        FileKind::Directory => format!("a directory {path}"),
        FileKind::Link(target) => format!("a link {path} to {}", readable_text(target)),
        FileKind::Regular => format!("a file {path}{content}"),
        FileKind::Special(noun) => format!("a {noun} {path}{content}"),
    })
}

fn tell_exchange(machine: &Machine, transcript: &Transcript, exchange: &Exchange, lines: &mut Vec<String>) {
    let (image, program) = (machine.image, &machine.image.program);
    let function = &program.symbols[exchange.function.0 as usize].name;
    // The system calls of a language's library mean little to its user.
    let call = match (program.role(&program.function(exchange.site.function).ir), &exchange.failure) {
        (Role::Library, Some(failure)) => format!("a call of `{failure}`"),
        (Role::Library, None) => "a system call".into(),
        _ => format!(
            "call {} of `{}` at {}",
            exchange.ordinal,
            printable(function),
            Location::new(image, exchange.site).place()
        ),
    };
    for &signal in &exchange.signals {
        let name =
            SIGNALS.split(' ').nth(signal as usize - 1).map_or(format!("signal {signal}"), |name| format!("SIG{name}"));
        lines.push(format!("{name} during {call}"));
    }
    if let (Some(_), Some((_, errno, _))) = (&exchange.failure, &exchange.after) {
        let why = (errno.bits != 0).then(|| format!(" ({})", world::errno_text(errno.bits as i32)));
        lines.push(format!("a failure of {call}{}", why.unwrap_or_default()));
    }
    lines.extend(exchange.limit.map(|count| format!("only {} for {call}", counted(count, "byte"))));
    for (descriptor, bytes) in
        exchange.feeds.iter().filter_map(|(descriptor, file)| Some((descriptor, transcript.contents.get(file)?)))
    {
        lines.push(format!("{} to read on descriptor {descriptor}, from {call}", readable_text(bytes)));
    }
}
