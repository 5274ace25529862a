//! What the user may choose for any run. A choice that is left open takes its default here.

use std::num::NonZero;
use std::time::Duration;

use clap::ValueEnum;

use super::binding;
use crate::error::Error;
use crate::explore::{self, Plan, Search, Shard};
use crate::machine::{FaultKind, Models, Settings, SymbolicArguments, Witness};
use crate::program::Program;

const MAX_TIME: Duration = Duration::from_secs(300);
const SOLVER_TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_TIME: Duration = Duration::from_secs(1 << 30);
const MAX_MEMORY: u64 = 2 << 30;
const MAX_STEPS: u64 = 1_000_000_000;
const MAX_BRANCHES: usize = 10_000;
const DEPTH: u32 = 3;
const LENGTH: u64 = 8;
const MOST_JOBS: i64 = 1024;
const LONGEST_INPUT: u64 = 1 << 24;
const MOST_ARGUMENTS: u64 = 100;

const INPUTS: &str = "Inputs";
const CHECKS: &str = "Checks";
const BUDGETS: &str = "Budgets";
const SEARCH: &str = "Search";

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum UnknownCalls {
    /// The path ends as a gap
    Gap,
    /// The call returns any value and changes nothing
    Havoc,
}

/// Budgets, checks and declarations about inputs. Each field is the command's flag of that name,
/// and has its default while it is `None` or empty.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct Options {
    /// Declare a parameter, by name or position: n=5, n=0..64, s=str:8, s='"text"', p=buf:64, p=buf:n, a=b+1
    #[arg(long = "arg", value_name = "NAME=VALUE", help_heading = INPUTS)]
    pub args: Vec<String>,
    /// Follow linked inputs to N objects (default 3)
    #[arg(long, value_name = "N", help_heading = INPUTS, value_parser = clap::value_parser!(u32).range(1..=64))]
    pub depth: Option<u32>,
    /// Give strings and arrays of undeclared size up to N elements (default 8)
    #[arg(long, value_name = "N", help_heading = INPUTS, value_parser = clap::value_parser!(u64).range(..=LONGEST_INPUT))]
    pub length: Option<u64>,
    /// Give `main` from MIN to MAX arguments of up to LENGTH bytes
    #[arg(long, num_args = 3, value_names = ["MIN", "MAX", "LENGTH"], help_heading = INPUTS, action = clap::ArgAction::Set)]
    pub(crate) sym_args: Vec<u64>,
    /// Give standard input N unknown bytes
    #[arg(long, value_name = "N", help_heading = INPUTS, value_parser = clap::value_parser!(u64).range(..=LONGEST_INPUT))]
    pub sym_stdin: Option<u64>,
    /// Fix every input, as the `inputs` object of a JSON report does
    #[arg(long, value_name = "JSON", help_heading = INPUTS, value_parser = |text: &str| serde_json::from_str::<Witness>(text))]
    pub inputs: Option<Witness>,

    /// Turn a check off
    #[arg(long, value_name = "KIND", help_heading = CHECKS, value_delimiter = ',')]
    pub allow: Vec<FaultKind>,
    /// Turn a check on; this wins over --allow
    #[arg(long, value_name = "KIND", help_heading = CHECKS, value_delimiter = ',', hide_possible_values = true)]
    pub deny: Vec<FaultKind>,
    /// Let each allocation also fail
    #[arg(long, help_heading = CHECKS)]
    pub malloc_may_fail: bool,
    /// What a call with no body and no model does
    #[arg(long, value_name = "HOW", help_heading = CHECKS)]
    pub(crate) unknown_calls: Option<UnknownCalls>,

    /// Stop after this long (default 5m; 10s a function in a table)
    #[arg(long, value_name = "TIME", help_heading = BUDGETS, value_parser = parse_time)]
    pub max_time: Option<Duration>,
    /// Stop after N paths
    #[arg(long, value_name = "N", help_heading = BUDGETS)]
    pub max_paths: Option<u64>,
    /// Stop when the process has this much memory (default 2G, or half of the system's cap)
    #[arg(long, value_name = "SIZE", help_heading = BUDGETS, value_parser = parse_bytes)]
    pub max_memory: Option<u64>,
    /// Give up one query after this long (default 10s)
    #[arg(long, value_name = "TIME", help_heading = BUDGETS, value_parser = parse_time)]
    pub solver_timeout: Option<Duration>,
    /// Give up a path after N instructions (default 1000000000)
    #[arg(long, value_name = "N", help_heading = BUDGETS)]
    pub max_steps: Option<u64>,
    /// Give up a path after N conditions on inputs (default 10000; 1000 when listing)
    #[arg(long, value_name = "N", help_heading = BUDGETS)]
    pub max_branches: Option<usize>,
    /// Give up a loop whose count is symbolic after N rounds
    #[arg(long, value_name = "N", help_heading = BUDGETS)]
    pub unroll: Option<u32>,

    /// Use N threads (default: one a core)
    #[arg(short, long, value_name = "N", help_heading = SEARCH, value_parser = clap::value_parser!(u16).range(1..=MOST_JOBS))]
    pub jobs: Option<u16>,
    /// The order of exploration
    #[arg(long, value_name = "ORDER", help_heading = SEARCH)]
    pub(crate) search: Option<Search>,
    /// The seed of `--search random`
    #[arg(long, value_name = "N", help_heading = SEARCH)]
    pub(crate) random_seed: Option<u64>,
    /// Explore part I of N; `qsym combine` joins the reports
    #[arg(long, value_name = "I/N", help_heading = SEARCH)]
    pub(crate) shard: Option<Shard>,
    #[arg(long, hide = true)]
    pub(crate) z3_only: bool,
    #[arg(skip)]
    pub(crate) models: Models,
}

/// A bare number is seconds.
fn parse_time(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.map_or_else(|| humantime::parse_duration(text), Ok).map_err(|error| error.to_string())
}

fn parse_bytes(text: &str) -> Result<u64, parse_size::Error> {
    parse_size::Config::new().with_binary().parse_size(text)
}

impl Options {
    /// Settings that merge paths and record nothing.
    pub(crate) fn settings(&self, program: &Program, entry: u32) -> Result<Settings, Error> {
        Ok(Settings {
            entry,
            bindings: binding::resolve(&program.function(entry).ir, &self.args)?,
            symbolic_arguments: self.symbolic_arguments()?,
            symbolic_stdin: self.sym_stdin,
            unchecked: self.unchecked(&[]),
            malloc_may_fail: self.malloc_may_fail,
            havoc: self.unknown_calls == Some(UnknownCalls::Havoc),
            max_depth: self.depth.unwrap_or(DEPTH),
            max_length: self.length.unwrap_or(LENGTH).min(LONGEST_INPUT),
            probes: self.length.is_none(),
            max_decisions: self.max_branches.unwrap_or(MAX_BRANCHES),
            max_steps: self.max_steps.unwrap_or(MAX_STEPS),
            unroll: self.unroll,
            models: self.models.clone(),
            merge: true,
            ..Settings::default()
        })
    }

    /// The checks that are off, where a command leaves `also` off by default.
    pub(crate) fn unchecked(&self, also: &[FaultKind]) -> Vec<FaultKind> {
        let kinds = [FaultKind::Halt].iter().chain(also).chain(&self.allow);
        kinds.copied().filter(|kind| !self.deny.contains(kind)).collect()
    }

    fn symbolic_arguments(&self) -> Result<Option<SymbolicArguments>, Error> {
        match self.sym_args[..] {
            [] => Ok(None),
            [least, most, length] if least <= most && most <= MOST_ARGUMENTS && length <= LONGEST_INPUT => {
                Ok(Some(SymbolicArguments { least: least as u32, most: most as u32, length }))
            }
            _ => Err(Error::new(format!(
                "--sym-args needs MIN <= MAX <= {MOST_ARGUMENTS}, and a LENGTH of at most {LONGEST_INPUT}"
            ))),
        }
    }

    pub(crate) fn plan(&self) -> Plan {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get).min(explore::safe_threads());
        Plan {
            jobs: self.jobs.map_or_else(cores, usize::from),
            max_time: Some(self.max_time.unwrap_or(MAX_TIME).min(LONGEST_TIME)),
            max_paths: self.max_paths,
            max_memory: self.max_memory.unwrap_or_else(|| MAX_MEMORY.min(explore::safe_bytes())),
            query_time: self.solver_timeout.unwrap_or(SOLVER_TIMEOUT).min(LONGEST_TIME),
            z3_only: self.z3_only,
            search: self.search.unwrap_or_default(),
            random_seed: self.random_seed.unwrap_or(0),
            guide: None,
            shard: self.shard,
            seeds: Vec::new(),
            given: self.inputs.clone(),
            stops_at_fault: false,
            interrupt: Default::default(),
        }
    }

    /// What a saved test must carry to run as it did. Its inputs tell the sizes of the rest.
    pub(crate) fn saved_words(&self) -> Vec<String> {
        let declarations = self.args.iter().map(|text| format!("--arg={text}"));
        let is_kept = |word: &String| crate::saved::FLAGS.iter().any(|flag| word.starts_with(flag));
        declarations.chain(self.words().into_iter().filter(is_kept)).collect()
    }

    /// The flags, other than `--arg`, that change what the program does on given inputs.
    pub(crate) fn words(&self) -> Vec<String> {
        let mut words: Vec<String> = self.allow.iter().map(|kind| format!("--allow={kind}")).collect();
        words.extend(self.deny.iter().map(|kind| format!("--deny={kind}")));
        words.extend(self.malloc_may_fail.then(|| "--malloc-may-fail".into()));
        words.extend((self.unknown_calls == Some(UnknownCalls::Havoc)).then(|| "--unknown-calls=havoc".into()));
        words.extend(self.depth.map(|depth| format!("--depth={depth}")));
        words.extend(self.length.map(|length| format!("--length={length}")));
        words.extend(self.max_steps.map(|steps| format!("--max-steps={steps}")));
        words.extend(self.sym_stdin.map(|size| format!("--sym-stdin={size}")));
        words.extend(self.sym_args.first().map(|_| "--sym-args".into()));
        words.extend(self.sym_args.iter().map(u64::to_string));
        words
    }
}
