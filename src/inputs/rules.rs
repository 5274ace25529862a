//! What the user has said of the inputs, and what may be guessed of the rest.

use std::sync::Arc;

use super::InputId;
use crate::harness::Harness;
use crate::machine::Machine;
use crate::memory::{ObjectId, Reads};
use crate::outcome::{Assumption, Bound, Footprints};
use crate::program::Program;
use crate::source::description::Role;
use crate::syntax::Expression;

#[derive(Debug, Clone)]
pub struct InputRules {
    pub bindings: Vec<Binding>,
    pub command_line: Option<CommandLine>,
    pub symbolic_stdin: Option<u64>,
    pub max_depth: u32,
    pub max_length: u64,
    /// How many calls may change the objects that the program makes, and its globals.
    pub max_calls: u32,
    /// How many bytes the input of a fuzzer's entry may have.
    pub max_size: u64,
    /// How many arguments `main` may have, if none are declared.
    pub max_arguments: u64,
    /// How often each kind of event may happen on a path.
    pub max_events: u32,
    /// How often threads may depart from the usual schedule. With no bound, the search tries all that can differ.
    pub max_preemptions: Option<u32>,
    pub world: Arc<WorldRules>,
    /// Whether a path may rest on results that no input gives, as long as each fault is confirmed.
    pub may_approximate: bool,
    /// Whether a fault refutes only if nothing that qsym has made up is needed for it.
    pub needs_evidence: bool,
    /// Whether the entry is a test, one of whose calls into the library may be changed.
    pub is_test: bool,
    /// Whether the entry is the program's first call, so that its globals are as they start.
    pub runs_once: bool,
    /// Present in a proof, whose inputs have any size. It keeps the reads of their bytes.
    pub any_size: Option<Reads>,
    /// The bounds that the user has stated. They are part of the question, so no search goes past them.
    pub stated: Vec<Bound>,
    /// Without it nothing is guessed from the source's types and names.
    pub harness: Option<Arc<Harness>>,
    /// Present when two functions are compared.
    pub surroundings: Option<Arc<Surroundings>>,
}

impl InputRules {
    pub fn may_raise(&self, bound: Bound) -> bool {
        !self.stated.contains(&bound)
    }

    /// Whether the note is of a cut that the user did not ask for.
    pub fn is_own_cut(&self, assumption: &Assumption) -> bool {
        // No flag states where an index is cut, or how long a loop waits.
        matches!(assumption, Assumption::IndexWindow(_) | Assumption::Polls(_))
            || assumption.bound().is_some_and(|bound| self.may_raise(bound))
    }

    /// The functions that may have changed the globals which the entry meets.
    pub fn earlier_calls(&self, entry: u32) -> &[u32] {
        self.harness.as_ref().filter(|_| !self.runs_once).map_or(&[], |harness| harness.earlier_calls(entry))
    }

    /// Where the strings and sizes of the calls around the entry's are cut.
    pub fn setup_length(&self) -> u64 {
        self.max_length.div_ceil(2)
    }
}

/// A path with its bytes, or with none for a directory.
pub type GivenEntry = (Vec<u8>, Option<Arc<[u8]>>);

/// What lies outside the program.
#[derive(Debug, Default)]
pub struct WorldRules {
    /// Whether it is an input. Otherwise it holds only what is given, and no call fails.
    pub is_open: bool,
    pub has_failures: bool,
    /// Whether each allocation may fail, tested or not, and however many have.
    pub malloc_may_fail: bool,
    pub habits: Habits,
    /// A directory comes before what it holds.
    pub files: Vec<GivenEntry>,
    /// Each as `NAME=VALUE`.
    pub variables: Vec<Vec<u8>>,
}

/// What the program's own code mentions, and so what it could tell apart.
#[derive(Debug, Clone, Copy, Default)]
pub struct Habits {
    pub reads_errno: bool,
    pub tests_streams: bool,
    pub looks_at_offsets: bool,
    pub lists_variables: bool,
}

const OFFSET_CALLS: [&str; 14] = [
    "ftell", "ftello", "fseek", "fseeko", "fgetpos", "rewind", "lseek", "read", "pread", "mmap", "stat", "fstat",
    "lstat", "fstatat",
];

impl Habits {
    pub fn of(program: &Program, entry: u32) -> Habits {
        let mentions = |names: &[&str]| names.iter().any(|name| program.mentions(entry, name));
        // To miss such a call in another function gives only a gap, so the entry's own code is enough.
        let is_own = |id: &ObjectId| !program.symbols[id.0 as usize].built_in;
        let reached = program.reachable_from([program.function(entry).symbol]).into_iter().filter(is_own);
        let mut called = reached.flat_map(|id| program.references(id)).filter(|id| !is_own(id));
        Habits {
            reads_errno: mentions(&["__errno_location", "rt.syscall1"]),
            tests_streams: mentions(&["ferror", "feof", "ferror_unlocked", "feof_unlocked"]),
            looks_at_offsets: called
                .any(|id| OFFSET_CALLS.contains(&program.symbols[id.0 as usize].name.trim_end_matches("64"))),
            lists_variables: mentions(&["environ"]),
        }
    }
}

/// The `argv` of `main`.
#[derive(Debug, Clone)]
pub enum CommandLine {
    /// The words, and the inputs of a saved test that they were made from.
    Fixed(Vec<Vec<u8>>, Vec<InputId>),
    /// Between `least` and `most` strings of up to `length` bytes.
    Symbolic { least: u32, most: u32, length: u64 },
}

/// What the user declared about one parameter of the entry function.
#[derive(Debug, Clone)]
pub struct Binding {
    pub parameter: usize,
    /// Parameters are named by position.
    pub shape: Shape<usize>,
    /// As it was typed.
    pub text: String,
}

pub type Shape<Name> = crate::syntax::Shape<Expression<Name>>;

#[derive(Debug, Clone, Default)]
pub struct Surroundings {
    /// The globals that other code may change.
    pub variables: Vec<ObjectId>,
    /// Whether none has run yet.
    pub is_fresh: bool,
    /// What each parameter reached while it had an object of its own. Parameters may overlap there.
    pub footprints: Footprints,
}

pub fn rules_of<'a>(machine: &Machine<'a>) -> &'a InputRules {
    machine.settings().room()
}

pub fn harness_of<'a>(machine: &Machine<'a>) -> Option<&'a Harness> {
    rules_of(machine).harness.as_deref()
}

pub fn surroundings_of<'a>(machine: &Machine<'a>) -> Option<&'a Surroundings> {
    rules_of(machine).surroundings.as_deref()
}

pub fn is_fuzzer_entry(machine: &Machine) -> bool {
    harness_of(machine).is_some_and(|harness| harness.is_fuzzer_entry(machine.settings().entry))
}

pub fn has_any_size(machine: &Machine) -> bool {
    rules_of(machine).any_size.is_some()
}

/// Whether the world is an input here. A language's library starts up in a closed one, since it is not what is checked.
pub fn is_open_world(machine: &Machine) -> bool {
    rules_of(machine).world.is_open && !is_library_starting(machine)
}

pub fn is_library_starting(machine: &Machine) -> bool {
    let (program, frames) = (&machine.image.program, &machine.state.frames);
    frames.first().is_some_and(|frame| frame.pc == 0)
        && frames
            .iter()
            .rfind(|frame| frame.interrupts)
            .is_some_and(|frame| program.role(&program.function(frame.function).ir) == Role::Library)
}

/// The globals of the running side that other code may have changed.
pub fn own_variables<'a>(machine: &Machine<'a>) -> impl Iterator<Item = ObjectId> + use<'a> {
    let (program, unit) = (&machine.image.program, machine.running_unit());
    let all = surroundings_of(machine).into_iter().flat_map(|surroundings| surroundings.variables.iter().copied());
    all.filter(move |id| program.symbols[id.0 as usize].unit == unit)
}

/// The globals that each call of a function with no body changes, whatever it is passed.
pub fn exported_variables<'a>(machine: &Machine<'a>) -> impl Iterator<Item = ObjectId> + use<'a> {
    let program = &machine.image.program;
    own_variables(machine).filter(|&id| program.is_exported(id))
}
