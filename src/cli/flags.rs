//! The flags that set [`Options`].

use std::num::NonZero;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

use crate::analysis::{GivenFiles, LONGEST_INPUT, Options, UnknownCalls};
use crate::explore::{Search, Shard};
use crate::outcome::{FaultKind, Witness};
use crate::svcomp::Property;

const MOST_JOBS: i64 = 1024;

fn flag(id: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(id).long(id.replace('_', "-")).value_name(value).help(help)
}

fn switch(id: &'static str) -> Arg {
    Arg::new(id).long(id.replace('_', "-")).action(ArgAction::SetTrue)
}

#[rustfmt::skip]
fn flags() -> [(&'static str, Vec<Arg>); 5] {
    let (number, size) = (|| value_parser!(u64), || value_parser!(u64).range(..=LONGEST_INPUT));
    let kinds = |arg: Arg| arg.value_parser(value_parser!(FaultKind)).value_delimiter(',').action(ArgAction::Append);
    [
        ("Inputs", vec![
            flag("args", "NAME=VALUE", r#"Declare a parameter, by name or position: n=5, n=0..64, s=str:8, s='"text"', p=buf:64, p=buf:n, a=b+1"#)
                .long("arg").action(ArgAction::Append),
            flag("depth", "N", "Follow linked inputs to N objects (default: 3, then raised)").value_parser(value_parser!(u32).range(1..=64)),
            flag("length", "N", "Give strings and arrays of undeclared size up to N elements (default: 8, or 64 for a fuzzer's input, then raised)").value_parser(size()),
            flag("calls", "N", "Change globals and the program's objects by up to N of its own calls (default: 3, then raised)").value_parser(value_parser!(u32).range(..=64)),
            switch("initial_globals").help("Start the globals with their initial values, as for `main`"),
            switch("no_guesses").help("Take nothing about the inputs from the source's types and names"),
            switch("evidence").help("List apart the faults that need a made-up struct, an odd argument or an odd order of calls, and make one finding of each cause"),
            flag("sym_args", "MIN", "Give `main` from MIN to MAX arguments of up to LENGTH bytes")
                .value_names(["MIN", "MAX", "LENGTH"]).value_parser(number()),
            flag("sym_stdin", "N", "Give standard input exactly N unknown bytes").value_parser(size()),
            flag("events", "N", "Let N calls fail on a path, and N of each other event happen, such as a signal or a connection (default: 1, then raised)")
                .value_parser(value_parser!(u32).range(..=64)),
            flag("preemptions", "N", "Try only the schedules of threads that depart from the usual one at most N times (default: all)")
                .value_parser(value_parser!(u32)),
            switch("no_failures").help("Let no call fail by bad luck, be cut short or be interrupted"),
            switch("closed_world").help("Give the program no input, file or variable but those named here, and let no call fail"),
            flag("file", "PATH", "Copy a file or a folder into the program's world")
                .value_parser(|path: &str| GivenFiles::read(Path::new(path), Path::new(""))).action(ArgAction::Append),
            flag("env", "NAME=VALUE", "Set a variable of the program's environment").value_parser(parse_variable).action(ArgAction::Append),
            flag("inputs", "JSON", "Fix every input, by the `inputs` object of a JSON report or a file that holds it")
                .value_parser(parse_inputs),
        ]),
        ("Firmware", vec![
            flag("interrupt_handlers", "FUNCTION", "Let this handler run wherever interrupts are not masked").long("interrupt").action(ArgAction::Append),
            flag("memory", "RANGE", "There is memory or a device at START..END or START+SIZE, and none outside the ranges given")
                .value_parser(parse_range).action(ArgAction::Append),
        ]),
        ("Checks", vec![
            kinds(flag("allow", "KIND", "Turn a check off")),
            kinds(flag("deny", "KIND", "Turn a check on; this wins over --allow")).hide_possible_values(true),
            flag("property", "NAME", "Check only SV-COMP's unreach-call, valid-memsafety or no-overflow, or what a .prp file states")
                .value_parser(value_parser!(Property)),
            switch("malloc_may_fail").help("Let each allocation fail, even one that the program does not test"),
            flag("stack_size", "SIZE", "The bytes that the program's stack holds (default 8M)").value_parser(parse_size),
            flag("unknown_calls", "HOW", "What a call with no body and no model does").value_parser(value_parser!(UnknownCalls)),
        ]),
        ("Budgets", vec![
            flag("effort", "N", "Stop after this much work, where 1 is about a second of one core (default 600; for --all, 20 a function and 200 at most)")
                .value_parser(parse_effort),
            flag("max_time", "TIME", "Stop after this long; without --effort, use all of that time").value_parser(parse_time),
            flag("max_paths", "N", "Stop after N paths").value_parser(number()),
            flag("max_faults", "N", "Stop once N faults are confirmed").value_parser(value_parser!(NonZero<usize>)),
            flag("max_memory", "SIZE", "Stop when the process has this much memory (default 2G, or half of the system's cap)")
                .value_parser(parse_size),
            flag("solver_timeout", "TIME", "Give up one query after the work that usually takes this long (default 10s)").value_parser(parse_time),
            flag("max_steps", "N", "Give up a path after N instructions (default 1000000000)").value_parser(number()),
            flag("max_branches", "N", "Give up a path after N conditions on inputs (default 10000; 1000 when listing)")
                .value_parser(value_parser!(usize)),
            flag("unroll", "N", "Give up a loop whose count is symbolic after N rounds").value_parser(value_parser!(u32)),
        ]),
        ("Search", vec![
            flag("jobs", "N", "Use N threads (default: one a core)").short('j').value_parser(value_parser!(u16).range(1..=MOST_JOBS)),
            flag("search", "ORDER", "The order of exploration").value_parser(value_parser!(Search)),
            flag("random_seed", "N", "The seed of `--search random` and of mutated inputs").value_parser(number()),
            flag("shard", "I/N", "Explore part I of N, or check that part of a table; `qsym combine` joins the reports").value_parser(value_parser!(Shard)),
            switch("induction_only").hide(true),
            switch("no_jit").hide(true),
            switch("z3_only").hide(true),
            switch("cross_check").hide(true),
        ]),
    ]
}

fn parse_variable(text: &str) -> Result<String, &'static str> {
    let is_valid = text.find('=').is_some_and(|at| at > 0) && !text.contains('\0');
    is_valid.then(|| text.into()).ok_or("expected NAME=VALUE")
}

fn parse_range(text: &str) -> Result<Range<u64>, &'static str> {
    let number = |word: &str| match word.trim().strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(&digits.replace('_', ""), 16).ok(),
        None => parse_size(word.trim()).ok(),
    };
    let range = || match text.split_once("..") {
        Some((start, end)) => Some(number(start)?..number(end)?),
        None => text
            .split_once('+')
            .and_then(|(start, size)| Some(number(start)?..number(start)?.checked_add(number(size)?)?)),
    };
    range().filter(|range| !range.is_empty()).ok_or("expected a range such as 0x20000000+64K or 0x40000000..0x60000000")
}

fn parse_effort(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|effort: &f64| effort.is_finite() && *effort > 0.0).ok_or("expected a number above zero")
}

/// A bare number is seconds.
fn parse_inputs(text: &str) -> Result<Witness, String> {
    let json = match text.trim_start().starts_with('{') {
        true => text.into(),
        false => crate::frontend::read(text.as_ref()).map_err(|error| error.to_string().replacen("error: ", "", 1))?,
    };
    serde_json::from_slice(json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&json)).map_err(|error| error.to_string())
}

pub fn parse_time(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.map_or_else(|| humantime::parse_duration(text), Ok).map_err(|error| error.to_string())
}

/// A flag has the name of its field. Those with one value come first, then lists, then switches.
macro_rules! with_fields {
    ($action:ident) => {
        $action!(
            depth length calls events preemptions sym_stdin inputs unknown_calls effort max_time max_paths max_faults max_memory stack_size solver_timeout max_steps
            max_branches unroll jobs search random_seed shard property;
            args sym_args allow deny file env interrupt_handlers memory;
            no_guesses evidence initial_globals no_failures closed_world malloc_may_fail induction_only no_jit z3_only cross_check
        )
    };
}

impl clap::Args for Options {
    fn augment_args(command: Command) -> Command {
        let headed =
            |(heading, flags): (&'static str, Vec<Arg>)| flags.into_iter().map(move |flag| flag.help_heading(heading));
        command.args(flags().into_iter().flat_map(headed))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Options::augment_args(command)
    }
}

impl clap::FromArgMatches for Options {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Options, clap::Error> {
        let mut options = Options::default();
        options.update_from_arg_matches(matches).map(|()| options)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        macro_rules! read {
            ($($single:ident)*; $($list:ident)*; $($switch:ident)*) => {
                $(self.$single = matches.get_one(stringify!($single)).cloned().or(self.$single.take());)*
                $(matches.get_many(stringify!($list)).into_iter().for_each(|values| self.$list = values.cloned().collect());)*
                $(self.$switch |= matches.get_flag(stringify!($switch));)*
            };
        }
        with_fields!(read);
        Ok(())
    }
}

/// The options, with what they leave open taken from `general`. Lists are joined.
pub fn refine(general: &Options, mut own: Options) -> Options {
    let mut general = general.clone();
    general.deny.retain(|kind| !own.allow.contains(kind));
    general.sym_args.retain(|_| own.sym_args.is_empty());
    macro_rules! fill {
        ($($single:ident)*; $($list:ident)*; $($switch:ident)*) => {
            $(own.$single = own.$single.or(general.$single);)*
            $(own.$list = [general.$list, own.$list].concat();)*
            $(own.$switch |= general.$switch;)*
        };
    }
    with_fields!(fill);
    own
}

fn parse_size(text: &str) -> Result<u64, parse_size::Error> {
    parse_size::Config::new().with_binary().parse_size(text)
}
