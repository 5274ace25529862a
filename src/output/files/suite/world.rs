//! The statements that give a test the world of its path: files, variables, and the answers to some calls.

use std::collections::BTreeSet;
use std::ops::Range;

use super::cells::{Cell, cells, changed_spans};
use super::literal::{self, plus};
use crate::machine::Machine;
use crate::memory::{Memory, Object, ObjectId, Storage, Value};
use crate::world::transcript::{Exchange, FileKind, Transcript};

/// No more of an object is copied or compared than this.
const LARGEST: u64 = 1 << 16;
/// A failed call of these still has its effect.
const CLOSERS: [&str; 2] = ["close", "fclose"];

/// These reach past the test's folder. A run that has gone on past its fault ends at such a call.
const HOST_CALLS: &str =
    "system popen fork vfork daemon execl execlp execv execvp execve kill killpg socket bind connect accept accept4
    getaddrinfo gethostbyname chroot sethostname clock_settime setpriority";

#[derive(Default)]
pub struct WorldScript {
    pub lines: Vec<String>,
    /// The functions of the library whose calls the test must see first.
    pub intercepted: BTreeSet<String>,
}

/// The error is as for [`super::case::Case::new`].
pub fn script(machine: &Machine) -> Result<WorldScript, String> {
    let (transcript, mut script) = (machine.state.get::<Transcript>(), WorldScript::default());
    if let Some(obstacle) = &transcript.obstacle {
        return Err(obstacle.clone());
    }
    for (name, value) in transcript.variables.iter().map(|(name, value)| (literal::string(name), value)) {
        script.lines.push(value.as_ref().map_or(format!("UNSET_VARIABLE({name});"), |value| {
            format!("SET_VARIABLE({name}, {});", literal::bytes(value))
        }));
    }
    script.lines.extend(transcript.uses_paths.then(|| "ENTER_EMPTY_FOLDER();".into()));
    for (address, file) in transcript.files.iter().filter(|(_, file)| !file.is_standard && transcript.uses_paths) {
        let path = literal::string(&file.path);
        script.lines.extend(match &file.kind {
            FileKind::Unknown | FileKind::Missing => None,
            FileKind::Directory => Some(format!("MAKE_DIRECTORY({path});")),
            FileKind::Link(target) => Some(format!("MAKE_LINK({path}, {});", literal::string(target))),
            FileKind::Regular | FileKind::Special(_) => {
                Some(format!("MAKE_FILE({path}, {});", content(transcript, address)))
            }
        });
    }
    let mut writer = Writer { machine, lines: &mut script.lines, objects: 0 };
    for exchange in transcript.exchanges() {
        let function = &*machine.image.program.symbols[exchange.function.0 as usize].name;
        if function != literal::identifier(function, 0) {
            return Err("depends on the system calls of another language".into());
        }
        writer.exchange(transcript, function, exchange)?;
        script.intercepted.insert(function.into());
    }
    for function in
        HOST_CALLS.split_whitespace().filter(|name| machine.image.program.mentions(machine.settings().entry, name))
    {
        script.lines.push(format!("ONLY_ANSWERED({function});"));
        script.intercepted.insert(function.into());
    }
    script.lines.extend((!script.intercepted.is_empty()).then(|| "ANSWER_CALLS();".into()));
    Ok(script)
}

fn content(transcript: &Transcript, file: &u64) -> String {
    literal::bytes(transcript.contents.get(file).map_or(&[], |bytes| bytes))
}

struct Writer<'a, 'm> {
    machine: &'a Machine<'m>,
    lines: &'a mut Vec<String>,
    /// How many it has declared.
    objects: usize,
}

impl Writer<'_, '_> {
    fn object<'o>(&'o self, memory: &'o Memory, pointer: Value) -> Option<(ObjectId, &'o Object)> {
        let id = pointer.origin().as_object()?;
        memory
            .get(&self.machine.image.globals, id)
            .filter(|object| object.released.is_none())
            .map(|object| (id, object))
    }

    /// Natively the library has its own, which are laid out otherwise.
    fn is_librarys(&self, id: ObjectId, object: &Object) -> bool {
        object.storage == Storage::Library
            || self.machine.image.program.symbol(id).is_some_and(|symbol| symbol.built_in)
    }

    fn exchange(&mut self, transcript: &Transcript, function: &str, exchange: &Exchange) -> Result<(), String> {
        let mut actions = Vec::from_iter(exchange.signals.iter().map(|signal| format!("RAISES({signal})")));
        actions.extend(
            exchange
                .feeds
                .iter()
                .map(|(descriptor, file)| format!("FEEDS({descriptor}, {})", content(transcript, file))),
        );
        match (&exchange.before, &exchange.after) {
            (Some((before, old_errno)), Some((after, errno, result))) => {
                self.stores(exchange, [before, after], &mut actions)?;
                actions.extend(self.stream_error(function, exchange, [before, after]));
                actions
                    .extend((exchange.failure.is_some() && CLOSERS.contains(&function)).then(|| "STILL_RUNS()".into()));
                actions.extend(
                    (errno != old_errno || exchange.failure.is_some()).then(|| format!("SETS_ERRNO({})", errno.bits)),
                );
                actions.push(self.result(exchange, [before, after], *result)?);
            }
            _ => {
                actions.extend(exchange.waits.then(|| "WAITS_FOR_EVER()".into()));
                actions.extend(exchange.limit.map(|count| format!("TAKES_ONLY({count})")));
                actions.extend(exchange.absolute_paths.iter().map(|position| format!("HAS_PATH({position})")));
            }
        }
        actions.insert(0, format!("ON_CALL({function}, {})", exchange.ordinal));
        self.lines.push(actions.join(", ") + ";");
        Ok(())
    }

    /// What makes `ferror` tell of a call that has failed.
    fn stream_error(&self, function: &str, exchange: &Exchange, memories: [&Memory; 2]) -> Option<String> {
        let has_failed = |memory: &Memory, stream: Value| {
            let (_, object) = self.object(memory, stream).filter(|&(id, object)| self.is_librarys(id, object))?;
            let offset = stream.bits.wrapping_sub(object.base) + crate::libc::STREAM_FAILED;
            object.content.plain_byte(self.machine.terms, offset as i64)
        };
        let is_set = |&stream: &Value| matches!(memories.map(|memory| has_failed(memory, stream)), [Some(0), Some(1)]);
        match function.rsplit('_').find(|part| *part != "unlocked")? {
            _ if exchange.failure.is_none() && exchange.signals.is_empty() => None,
            "getchar" | "gets" | "scanf" | "vscanf" => Some("SETS_ERROR_OF(stdin)".into()),
            "putchar" | "puts" | "printf" | "vprintf" => Some("SETS_ERROR_OF(stdout)".into()),
            _ => exchange.arguments.iter().position(is_set).map(|position| format!("SETS_ERROR({position})")),
        }
    }

    fn result(&mut self, exchange: &Exchange, [before, after]: [&Memory; 2], result: Value) -> Result<String, String> {
        if let Some(descriptor) = exchange.stream {
            return Ok(format!("RETURNS_STREAM({descriptor})"));
        }
        let Some((id, object)) = self.object(after, result) else {
            let bits = if result.is_defined() { result.bits } else { 0 };
            return Ok(format!("RETURNS({})", literal::integer(bits, 64)));
        };
        let is_programs = !self.is_librarys(id, object) && self.object(before, result).is_some();
        match exchange
            .arguments
            .iter()
            .position(|argument| argument.origin().as_object() == Some(id))
            .filter(|_| is_programs)
        {
            Some(position) => Ok(format!(
                "RETURNS_ARGUMENT({position}, {})",
                result.bits.wrapping_sub(exchange.arguments[position].bits) as i64
            )),
            None => Ok(format!("RETURNS({})", self.copy(after, result, &mut Vec::new())?)),
        }
    }

    /// What the call has changed in the objects of its arguments.
    fn stores(
        &mut self,
        exchange: &Exchange,
        [before, after]: [&Memory; 2],
        actions: &mut Vec<String>,
    ) -> Result<(), String> {
        let terms = self.machine.terms;
        for (position, &argument) in exchange.arguments.iter().enumerate().take(6) {
            let (Some((id, old)), Some((_, new))) = (self.object(before, argument), self.object(after, argument))
            else {
                continue;
            };
            let is_first = exchange.arguments[..position].iter().all(|earlier| earlier.origin() != argument.origin());
            if self.is_librarys(id, new) || !is_first {
                continue;
            }
            let (start, size) =
                (argument.bits.wrapping_sub(new.base) as i64, new.size.map_or(LARGEST, |size| size.raw()));
            let spans = changed_spans(terms, &new.content, &old.content, 0..size as i64).into_iter();
            let differs =
                |at: &i64| new.content.load(terms, *at as u64, 1).ok() != old.content.load(terms, *at as u64, 1).ok();
            // Bytes around the change may be others natively.
            let trimmed = |mut span: Range<i64>| Some(span.clone().find(differs)?..span.rfind(differs)? + 1);
            let found =
                Vec::from_iter(spans.filter_map(trimmed).flat_map(|span| cells(terms, &new.content, span, |_| false)));
            for (offset, cell) in found {
                actions.push(match cell {
                    Cell::Bytes(bytes) => format!("STORES({position}, {}, {})", offset - start, literal::bytes(&bytes)),
                    Cell::Pointer(pointer) => format!(
                        "STORES_POINTER({position}, {}, {})",
                        offset - start,
                        self.copy(after, pointer, &mut Vec::new())?
                    ),
                });
            }
        }
        Ok(())
    }

    /// Builds what the library has handed out, and gives an expression for the pointer.
    fn copy(&mut self, memory: &Memory, pointer: Value, made: &mut Vec<(ObjectId, String)>) -> Result<String, String> {
        let is_programs = |&(id, object): &(ObjectId, &Object)| {
            object.storage == Storage::Stack || object.storage == Storage::Global && !self.is_librarys(id, object)
        };
        let (id, object) = self
            .object(memory, pointer)
            .filter(|found| !is_programs(found))
            .ok_or("is handed an address that a test cannot name")?;
        let (terms, offset) = (self.machine.terms, pointer.bits.wrapping_sub(object.base) as i64);
        if let Some((_, name)) = made.iter().find(|(known, _)| *known == id) {
            return Ok(plus(name, offset));
        }
        let string_size =
            || (offset..).find(|&at| object.content.plain_byte(terms, at).unwrap_or(0) == 0).unwrap_or(0) + 1;
        let size = object
            .size
            .map(|size| size.raw())
            .filter(|&size| size <= LARGEST)
            .map_or_else(string_size, |size| size as i64);
        let parts = cells(terms, &object.content, 0..size, |_| false);
        let mut bytes = vec![0; size as usize];
        for (at, cell) in &parts {
            if let Cell::Bytes(run) = cell {
                bytes[*at as usize..][..run.len()].copy_from_slice(run);
            }
        }
        self.objects += 1;
        let name = format!("answer{}", self.objects);
        self.lines.push(format!("unsigned char *{name} = OBJECT({size}, {});", literal::leading_bytes(&bytes)));
        made.push((id, name.clone()));
        for (at, cell) in parts {
            if let Cell::Pointer(inner) = cell {
                let inner = self.copy(memory, inner, made)?;
                self.lines.push(format!("PUT_POINTER({}, {inner});", plus(&name, at)));
            }
        }
        Ok(plus(&name, offset))
    }
}
