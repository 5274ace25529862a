//! What the world has done in a run on given inputs. A report tells it, and a test does the same natively.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::errno::errno;
use crate::machine::{Component, Machine, Passed};
use crate::memory::{Memory, ObjectId, Site, Value};

/// Each answer keeps two versions of the memory.
const MOST_EXCHANGES: usize = 4096;

#[derive(Clone, Default)]
pub struct Transcript {
    /// The calls that have returned, of those that a native run would not make alike by itself.
    finished: Vec<Exchange>,
    /// The calls of the library that are under way, outermost first.
    pending: Vec<Exchange>,
    counts: FxHashMap<ObjectId, u32>,
    /// By the address of the library's record of each, in the order in which the program met them.
    pub files: indexmap::IndexMap<u64, FoundFile>,
    /// What each file, pipe or peer had to read, by the same addresses.
    pub contents: FxHashMap<u64, Vec<u8>>,
    /// The names that were asked for, each with its first value.
    pub variables: indexmap::IndexMap<Vec<u8>, Option<Vec<u8>>>,
    pub uses_paths: bool,
    /// Why no test can do the same. It ends the sentence "there is no test, since the path ...".
    pub obstacle: Option<String>,
}

#[derive(Clone)]
pub struct FoundFile {
    pub path: Vec<u8>,
    pub kind: FileKind,
    /// Whether the world always has it, or the path is only the name of a standard stream.
    pub is_standard: bool,
}

#[derive(Clone, PartialEq)]
pub enum FileKind {
    /// Nothing has depended on whether it exists.
    Unknown,
    Missing,
    Regular,
    Directory,
    Link(Vec<u8>),
    /// Any other, by its noun.
    Special(&'static str),
}

/// One call of the library by the program.
#[derive(Clone)]
pub struct Exchange {
    pub function: ObjectId,
    /// Among the calls of that function, from 1.
    pub ordinal: u32,
    pub site: Site,
    pub arguments: Vec<Value>,
    depth: usize,
    /// If a test must answer it, the memory and `errno` before it has changed anything.
    pub before: Option<(Memory, Value)>,
    /// The same afterwards, and its result.
    pub after: Option<(Memory, Value, Value)>,
    /// What has failed, such as `malloc` or `open`.
    pub failure: Option<Arc<str>>,
    /// The count that a read or a write has been cut to.
    pub limit: Option<u64>,
    pub signals: Vec<u32>,
    /// Whether the run ends in it, because nothing more comes from outside.
    pub waits: bool,
    /// The descriptors that read from outside after it, each with the address of its file.
    pub feeds: Vec<(u32, u64)>,
    /// The descriptor whose stream it returns.
    pub stream: Option<u32>,
    /// The positions of the arguments that are absolute paths.
    pub absolute_paths: Vec<usize>,
}

/// Only a concrete run writes one, and such a run has one path.
impl Component for Transcript {
    fn join(&self, _: &Transcript) -> Option<Transcript> {
        Some(self.clone())
    }

    fn repeats(&self, _: &Transcript) -> bool {
        true
    }

    fn share_with(&self, _: &Transcript) -> Transcript {
        self.clone()
    }
}

impl Exchange {
    fn is_notable(&self) -> bool {
        self.before.is_some()
            || self.waits
            || self.limit.is_some()
            || !(self.signals.is_empty() && self.feeds.is_empty() && self.absolute_paths.is_empty())
    }
}

impl Transcript {
    /// Those that had not returned when the run ended come last.
    pub fn exchanges(&self) -> impl Iterator<Item = &Exchange> {
        self.finished.iter().chain(self.pending.iter().filter(|exchange| exchange.is_notable()))
    }
}

/// `qsym run` needs none.
#[inline]
pub fn keeps_transcript(machine: &Machine) -> bool {
    machine.source.is_given() && machine.console.is_none()
}

pub fn write_transcript(machine: &mut Machine, write: impl FnOnce(&mut Transcript)) {
    if keeps_transcript(machine) {
        write(machine.state.get_mut::<Transcript>());
    }
}

/// The program's own code is about to call this function of the library.
pub fn begin_exchange(machine: &mut Machine, function: ObjectId, arguments: &[Passed]) {
    let (site, depth) = (machine.site(), machine.state.frames.len());
    let transcript = machine.state.get_mut::<Transcript>();
    // `longjmp` may have left some.
    transcript.pending.retain(|exchange| exchange.depth < depth);
    let count = transcript.counts.entry(function).or_default();
    *count += 1;
    transcript.pending.push(Exchange {
        function,
        ordinal: *count,
        site,
        arguments: arguments
            .iter()
            .filter(|argument| !argument.class.is_float())
            .map(|argument| argument.value)
            .collect(),
        depth,
        before: None,
        after: None,
        failure: None,
        limit: None,
        signals: Vec::new(),
        waits: false,
        feeds: Vec::new(),
        stream: None,
        absolute_paths: Vec::new(),
    });
}

/// A call has returned to the innermost frame.
pub fn end_exchange(machine: &mut Machine, result: Value) {
    let depth = machine.state.frames.len();
    let Some(mut exchange) = machine.state.get_mut::<Transcript>().pending.pop_if(|exchange| exchange.depth == depth)
    else {
        return;
    };
    if exchange.is_notable() {
        exchange.after = Some((machine.state.memory.clone(), errno(machine), result));
        machine.state.get_mut::<Transcript>().finished.push(exchange);
    }
}

/// Adds to what is known of the call that is under way.
pub fn note(machine: &mut Machine, note: impl FnOnce(&mut Exchange)) {
    write_transcript(machine, |transcript| match transcript.pending.last_mut() {
        _ if transcript.finished.len() >= MOST_EXCHANGES => {
            transcript.obstacle = Some("asks the world very many things".into())
        }
        Some(exchange) => note(exchange),
        None => {
            transcript.obstacle = Some("needs the world to answer a call that the program does not make itself".into())
        }
    });
}

/// A test must answer the call that is under way, in place of the library.
pub fn answer(machine: &mut Machine) {
    let is_answered = |exchange: &Exchange| exchange.before.is_some();
    if keeps_transcript(machine) && !machine.state.get::<Transcript>().pending.last().is_some_and(is_answered) {
        let before = (machine.state.memory.clone(), errno(machine));
        note(machine, |exchange| exchange.before = Some(before));
    }
}
