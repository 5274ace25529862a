//! What the user may choose for any run. A choice that is left open takes its default here.

use std::num::NonZero;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use clap::ValueEnum;
use indexmap::IndexMap;

use super::given::GivenFiles;
use super::{binding, reach};
use crate::error::Error;
use crate::explore::{Search, Shard};
use crate::firmware::FirmwareRules;
use crate::harness::{FUZZER_ENTRY, Harness};
use crate::inputs::{CommandLine, Habits, InputRules, WorldRules};
use crate::lang::hare;
use crate::load;
use crate::machine::{Checks, Goal, Models, PathLimits, Recording, Rooms, Settings};
use crate::outcome::{Bound, FaultKind, Witness};
use crate::program::Program;
use crate::record::Baseline;
use crate::saved::{GUESSES, TARGET};
use crate::svcomp::Property;
use crate::target::Target;
use crate::threads::{ThreadRules, may_start_threads};

const MAX_STEPS: u64 = 1_000_000_000;
const MAX_BRANCHES: usize = 10_000;
/// What Linux gives a process unless `ulimit -s` says otherwise.
const STACK_SIZE: u64 = 8 << 20;
const DEPTH: u32 = 3;
const LENGTH: u64 = 8;
const CALLS: u32 = 3;
const ARGUMENTS: u64 = 3;
const EVENTS: u32 = 1;
const FUZZER_SIZE: u64 = 64;
/// Each size of a fuzzer's input has a tree of paths of its own, so `--length` can ask for no more.
const MOST_SIZES: u64 = 1 << 16;
pub const LONGEST_INPUT: u64 = 1 << 24;
const MOST_ARGUMENTS: u64 = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum UnknownCalls {
    /// The path ends as a gap
    Gap,
    /// The call returns any value, and may change the data that its arguments lead to
    Havoc,
}

/// Budgets, checks and declarations about inputs. Each field is the command's flag of that name,
/// and has its default while it is `None` or empty.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// Declarations of parameters, such as `n=0..64` or `s=str:8`.
    pub args: Vec<String>,
    /// How many objects deep linked inputs go (default 3).
    pub depth: Option<u32>,
    /// How many elements strings and arrays of undeclared size have (default 8).
    pub length: Option<u64>,
    /// How many calls change the globals, and the objects that the program's own functions make (default 3).
    pub calls: Option<u32>,
    /// Whether the function is the program's first call, so that the globals are as they start.
    pub initial_globals: bool,
    /// Whether to take nothing about the inputs from the source's types and names.
    pub no_guesses: bool,
    /// How many unknown bytes standard input has.
    pub sym_stdin: Option<u64>,
    /// How often a call fails on one path, and how often each other kind of event happens (default 1).
    pub events: Option<u32>,
    /// How often threads may depart from the usual schedule (default: as often as can make a difference).
    pub preemptions: Option<u32>,
    /// Whether the world outside holds only what is given, in place of being an input.
    pub closed_world: bool,
    /// Whether no call fails by bad luck, is cut short or is interrupted.
    pub no_failures: bool,
    /// Variables of the program's environment, each as `NAME=VALUE`.
    pub env: Vec<String>,
    /// A value for every input, which leaves one path.
    pub inputs: Option<Witness>,
    /// The checks to turn off.
    pub allow: Vec<FaultKind>,
    /// The checks to turn on, even if `allow` names them.
    pub deny: Vec<FaultKind>,
    /// Whether each allocation may also fail.
    pub malloc_may_fail: bool,
    /// The bytes that the program's stack holds (default 8 MiB).
    pub stack_size: Option<u64>,
    /// The work for the whole run, of which one unit is about a second of one core (default 600, unless `max_time` is given).
    pub effort: Option<f64>,
    /// The time after which the run is stopped.
    pub max_time: Option<Duration>,
    /// How many paths the run may follow.
    pub max_paths: Option<u64>,
    /// How many faults end the run.
    pub max_faults: Option<NonZero<usize>>,
    /// The bytes that the process may hold (default 2 GiB, or half of the system's cap).
    pub max_memory: Option<u64>,
    /// The work for one query, as the time that it usually takes (default 10 seconds).
    pub solver_timeout: Option<Duration>,
    /// The instructions that one path may run (default 1,000,000,000).
    pub max_steps: Option<u64>,
    /// The conditions on inputs that one path may have (default 10,000).
    pub max_branches: Option<usize>,
    /// The rounds of a loop whose count is symbolic.
    pub unroll: Option<u32>,
    /// The number of threads (default: one for each core).
    pub jobs: Option<u16>,

    /// The handlers that may run wherever interrupts are not masked.
    pub interrupt_handlers: Vec<String>,
    /// All the ranges of fixed addresses that have memory or devices.
    pub memory: Vec<Range<u64>>,

    pub(crate) file: Vec<GivenFiles>,
    pub(crate) sym_args: Vec<u64>,
    pub(crate) unknown_calls: Option<UnknownCalls>,
    pub(crate) property: Option<Property>,
    pub(crate) refines: bool,

    /// Leaves out exploring, to test the proofs.
    pub(crate) induction_only: bool,
    pub(crate) search: Option<Search>,
    pub(crate) random_seed: Option<u64>,
    pub(crate) shard: Option<Shard>,
    pub(crate) z3_only: bool,
    pub(crate) cross_check: bool,
    pub(crate) models: Models,
    pub(crate) no_merge: bool,
    pub(crate) reach: Option<String>,
    pub(crate) seeds: Vec<Witness>,
    /// The inputs that a fuzzer's entry starts from.
    pub(crate) corpus: Arc<[Vec<u8>]>,
    pub(crate) baseline: Arc<Baseline>,
    /// Whether the observer needs all paths to be of one tree.
    pub(crate) is_one_tree: bool,
    /// Whether the paths themselves are wanted, as in a listing.
    pub(crate) wants_paths: bool,
    /// Whether it lists or sums up paths, which are those of a closed world.
    pub(crate) is_listing: bool,
    /// Whether its paths must be a function of the inputs, which those of threads are not.
    pub(crate) is_summary: bool,
    /// As [`InputRules::needs_evidence`].
    pub(crate) evidence: bool,
    /// As [`InputRules::is_test`].
    pub(crate) is_test: bool,
    /// Keeps to the interpreter, so that tests can compare machine code with it.
    pub(crate) no_jit: bool,
    /// Present for a row of a table, which shares it with the others.
    pub(crate) table_harness: Option<Arc<Harness>>,
    /// Raising it ends the run with what is known.
    pub(crate) interrupt: Arc<AtomicBool>,
}

impl Options {
    /// Settings that record nothing.
    pub(crate) fn settings(&self, program: &Arc<Program>, entry: u32) -> Result<Settings, Error> {
        let inputs = InputRules {
            bindings: binding::resolve(program, &program.function(entry).ir, &self.args)?,
            command_line: if self.is_test {
                Some(CommandLine::Fixed(vec![b"test".into()], Vec::new()))
            } else {
                self.command_line()?
            },
            needs_evidence: self.evidence,
            is_test: self.is_test,
            symbolic_stdin: self.sym_stdin,
            max_depth: self.depth.unwrap_or(DEPTH),
            max_length: self.length.unwrap_or(LENGTH).min(LONGEST_INPUT),
            max_calls: self.calls.unwrap_or(CALLS),
            max_size: self.length.unwrap_or(FUZZER_SIZE).min(MOST_SIZES),
            max_arguments: ARGUMENTS,
            may_approximate: !self.is_listing,
            max_events: self.events.unwrap_or(EVENTS),
            max_preemptions: self.preemptions,
            world: Arc::new(self.world_rules(program, entry)),
            any_size: None,
            runs_once: self.initial_globals || self.wants_paths || self.reach.is_some(),
            stated: [
                self.length.map(|_| Bound::Length),
                self.depth.map(|_| Bound::Depth),
                self.calls.map(|_| Bound::Calls),
                self.events.map(|_| Bound::Events),
                self.preemptions.map(|_| Bound::Preemptions),
            ]
            .into_iter()
            .flatten()
            .collect(),
            harness: (!self.no_guesses)
                .then(|| self.table_harness.clone().unwrap_or_else(|| Harness::new(program, Vec::new()))),
            surroundings: None,
        };
        // In a search for a target, a fault only ends its path.
        let (goal, allowed) = match &self.reach {
            Some(target) => (reach::find_target(program, entry, target)?, self.allowed(FaultKind::value_variants())),
            None => (Goal::Faults, self.allowed(&[])),
        };
        let havoc = self.unknown_calls == Some(UnknownCalls::Havoc);
        let checks = Checks {
            allowed,

            havoc,
            trusts_assertions: self.table_harness.is_some(),
            // Hare's types have no unset values, and its runtime owns the exit handlers.
            checks_caller: goal == Goal::Faults && !hare::is_written_in_hare(program, entry),
            ignores_rules: self.property.is_some(),
            doubts_misuse: self.property.is_some(),
            accepts_hangs: self.property.is_some(),
            settles_garbage: self.property.is_some() && !self.deny.contains(&FaultKind::Uninitialized),
        };
        let limits = PathLimits {
            max_decisions: self.max_branches.unwrap_or(MAX_BRANCHES),
            max_steps: self.max_steps.unwrap_or(MAX_STEPS),
            unroll: self.unroll,
            stack_size: match checks.allowed.contains(&FaultKind::StackOverflow) {
                true => u64::MAX,
                false => self.stack_size.unwrap_or(STACK_SIZE),
            },
        };
        let handlers = self.handlers(program, entry)?;
        let firmware = FirmwareRules::new(program, entry, &self.memory, &handlers);
        let harness = inputs.harness.as_ref();
        let watches = !self.is_summary
            && may_start_threads(program, || {
                harness.map_or(vec![entry], |harness| Vec::from_iter(harness.calls_around(entry)))
            });
        let settings = Settings {
            entry,
            goal,
            rooms: Rooms::default(),
            checks,
            limits,
            forks_on_lengths: !self.no_merge,
            keeps_writes_whole: false,
            compiles: !self.no_jit && !watches,
            pauses: !handlers.is_empty(),
            watches,
            record: Recording::default(),
        };
        let settings = firmware.into_iter().fold(settings.with_room(inputs), Settings::with_room);
        Ok(if watches { settings.with_room(ThreadRules::new(program)) } else { settings })
    }

    fn handlers(&self, program: &Program, entry: u32) -> Result<Vec<u32>, Error> {
        let find = |name: &String| load::find_function(program, program.unit_of(entry), name);
        let mut handlers = self.interrupt_handlers.iter().map(find).collect::<Result<Vec<u32>, Error>>()?;
        handlers.retain(|&handler| program.is_linked_with(handler, entry));
        handlers.sort_unstable();
        handlers.dedup();
        Ok(handlers)
    }

    fn world_rules(&self, program: &Program, entry: u32) -> WorldRules {
        let is_open = !self.closed_world && !self.is_listing && !self.is_test;
        let name = |variable: &str| variable.split('=').next().map(str::to_owned);
        let variables = IndexMap::<_, _>::from_iter(self.env.iter().map(|own| (name(own), own.clone().into_bytes())));
        WorldRules {
            is_open,
            // SV-COMP's rules say that each allocation succeeds.
            has_failures: is_open && !self.no_failures && self.property.is_none(),
            malloc_may_fail: self.malloc_may_fail,
            habits: Habits::of(program, entry),
            files: self.file.iter().flat_map(|given| given.entries.iter().cloned()).collect(),
            variables: variables.into_values().collect(),
        }
    }

    /// The checks that are off, where a command leaves `also` off by default.
    pub(crate) fn allowed(&self, also: &[FaultKind]) -> Vec<FaultKind> {
        let kinds = [FaultKind::Halt].iter().chain(also).chain(&self.allow).copied();
        let kinds = kinds.chain(self.property.into_iter().flat_map(Property::allowed));
        kinds.filter(|kind| !self.deny.contains(kind)).collect()
    }

    pub(super) fn all_models(&self) -> Models {
        let mut models = self.models.clone();
        self.property.iter().for_each(|property| property.add_models(&mut models));
        models
    }

    fn command_line(&self) -> Result<Option<CommandLine>, Error> {
        match self.sym_args[..] {
            [] => Ok(None),
            [least, most, length] if least <= most && most <= MOST_ARGUMENTS && length <= LONGEST_INPUT => {
                Ok(Some(CommandLine::Symbolic { least: least as u32, most: most as u32, length }))
            }
            _ => Err(Error::new(format!(
                "--sym-args needs MIN <= MAX <= {MOST_ARGUMENTS}, and a LENGTH of at most {LONGEST_INPUT}"
            ))),
        }
    }

    /// What a saved test must carry to run as it did. Its inputs tell the sizes of the rest.
    pub(crate) fn saved_words(&self, program: &Program) -> Vec<String> {
        let has_types = program.sources.descriptions().any(|description| !description.signatures.is_empty());
        let is_fuzzed = || program.own_functions(0).any(|(_, function)| &*function.ir.name == FUZZER_ENTRY);
        let guesses = (!self.no_guesses && (has_types || is_fuzzed())).then(|| GUESSES.into());
        let declarations = self.args.iter().map(|text| format!("--arg={text}"));
        let target = (program.target != Target::HOST).then(|| format!("{TARGET}{}", program.target_name()));
        let is_kept = |word: &String| crate::saved::FLAGS.iter().any(|flag| word.starts_with(flag));
        declarations.chain(self.words().into_iter().filter(is_kept)).chain(guesses).chain(target).collect()
    }

    /// The flags, other than `--arg`, that change what the program does on given inputs.
    pub(crate) fn words(&self) -> Vec<String> {
        let mut words: Vec<String> = self.allow.iter().map(|kind| format!("--allow={kind}")).collect();
        words.extend(self.deny.iter().map(|kind| format!("--deny={kind}")));
        words.extend(self.malloc_may_fail.then(|| "--malloc-may-fail".into()));
        words.extend((self.unknown_calls == Some(UnknownCalls::Havoc)).then(|| "--unknown-calls=havoc".into()));
        words.extend(self.property.map(|property| format!("--property={property}")));
        words.extend(self.closed_world.then(|| "--closed-world".into()));
        words.extend(self.no_failures.then(|| "--no-failures".into()));
        words.extend(self.env.iter().map(|variable| format!("--env={variable}")));
        words.extend(self.file.iter().map(|given| format!("--file={}", given.path.display())));
        words.extend(self.interrupt_handlers.iter().map(|name| format!("--interrupt={name}")));
        words.extend(self.memory.iter().map(|range| format!("--memory={:#x}..{:#x}", range.start, range.end)));
        words.extend(self.refines.then(|| "--refines".into()));
        words.extend(self.initial_globals.then(|| "--initial-globals".into()));
        words.extend(self.no_guesses.then(|| "--no-guesses".into()));
        words.extend(self.depth.map(|depth| format!("--depth={depth}")));
        words.extend(self.length.map(|length| format!("--length={length}")));
        words.extend(self.stack_size.map(|size| format!("--stack-size={size}")));
        words.extend(self.max_steps.map(|steps| format!("--max-steps={steps}")));
        words.extend(self.sym_stdin.map(|size| format!("--sym-stdin={size}")));
        words.extend(self.sym_args.first().map(|_| "--sym-args".into()));
        words.extend(self.sym_args.iter().map(u64::to_string));
        words.extend(self.reach.iter().map(|target| format!("--reach={target}")));
        words
    }
}
