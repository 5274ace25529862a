//! Holds each of QBE's passes to the version of a function that it was given.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::budget::EFFORT_PER_FUNCTION;
use super::equivalence::{Pair, compare};
use super::options::Options;
use crate::error::Error;
use crate::frontend::passes::{Histories, History, Version, histories, pair_of_versions};
use crate::ir::{Function, Module};
use crate::load;
use crate::outcome::Reason;
use crate::program::Program;
use crate::record::{Gap, Report, Verdict};
use crate::source::{FileId, Sources};
use crate::watchdog::Cutoff;

const ROUNDED_FLOATS: &str = "float constants are what qbe prints of them, to six decimal places";

/// A pass that was not proved right.
pub struct Doubt {
    /// As the report names it, which may be as the first and the last of several.
    pub pass: String,
    /// A name for a file that holds `il`.
    pub name: String,
    /// The function as `$before` and `$after`.
    pub il: String,
    /// What the report's faults refer to.
    pub program: Option<Arc<Program>>,
}

fn gap(report: &mut Report, message: String) {
    report.add_gap(Gap { up_to: None, reason: "pass".into(), message, location: None });
}

/// How QBE did on one function.
pub struct Validated {
    pub report: Report,
    pub doubts: Vec<Doubt>,
    /// QBE's last words, if it failed on this function.
    pub failure: Option<String>,
}

/// `each` hears of the functions in their order. With `only`, the passes of other names are taken on trust.
pub fn validate_file(
    sources: &Sources,
    file: FileId,
    module: &Module,
    only: Option<&str>,
    options: &Options,
    cutoff: &Cutoff,
    mut each: impl FnMut(Validated) -> Result<(), Error>,
) -> Result<(), Error> {
    let Histories { functions, failure, around_simpl } = histories(sources, file, module, cutoff)?;
    for (at, function) in module.functions.iter().enumerate() {
        let (mut report, doubts) = match functions.get(at) {
            Some(history) => validate_passes(module, function, history, &around_simpl[at], only, options),
            None => (Report::of(function), Vec::new()),
        };
        let failure = failure.clone().filter(|_| at + 1 >= functions.len());
        if failure.is_some() || functions.get(at).is_none_or(|own| own.len() < 2) {
            let why = failure.as_deref().unwrap_or("it printed no passes");
            let message = format!("qbe did not get through `{}`: {why}", function.name);
            report.add_gap(Gap { up_to: None, reason: "qbe-failed".into(), message, location: None });
        }
        each(Validated { report, doubts, failure })?;
    }
    Ok(())
}

/// The passes are taken in order, up to the first that breaks the function.
fn validate_passes(
    module: &Module,
    function: &Function,
    history: &History,
    around_simpl: &Result<History, String>,
    only: Option<&str>,
    options: &Options,
) -> (Report, Vec<Doubt>) {
    let options = &Options { refines: true, ..options.or_effort(EFFORT_PER_FUNCTION) };
    let (mut total, mut doubts) = validate_history(module, function, history, only, options);
    match around_simpl {
        _ if total.verdict == Verdict::Refuted => {}
        Ok(history) => {
            let (report, more) = validate_history(module, function, history, only, options);
            total.absorb(report);
            doubts.extend(more);
        }
        Err(why) => gap(&mut total, format!("simpl of `{}`: {why}", function.name)),
    }
    (total, doubts)
}

fn validate_history(
    module: &Module,
    function: &Function,
    history: &History,
    only: Option<&str>,
    options: &Options,
) -> (Report, Vec<Doubt>) {
    let (mut total, mut doubts) = (Report::of(function), Vec::new());
    let mut base = 0;
    for (at, version) in history.iter().enumerate().skip(1) {
        let versions = [&history[base], version];
        if base + 1 < at && !version.is_scheduled || history[base].lines == version.lines {
            base += usize::from(base + 1 == at);
            continue;
        }
        let last = history[at..].iter().find(|own| own.is_scheduled).unwrap_or(version);
        if only.is_some_and(|only| !only.ends_with(&last.pass)) {
            base = at;
            continue;
        }
        let first = &history[base + 1].pass;
        let pass = if base + 1 == at { first.clone() } else { format!("{first} through {}", version.pass) };
        let heading = format!("{pass} of `{}`", function.name);
        let widened = versions.map(Version::with_words_widened);
        let versions = [0, 1].map(|side| widened[side].as_ref().unwrap_or(versions[side]));
        let il = match pair_of_versions(module, function, versions) {
            _ if options.interrupt.load(Ordering::Relaxed) => Err(Reason::Interrupted.to_string()),
            il => il.map_err(|line| format!("`{line}` cannot be read")),
        };
        let Ok(il) = il.map_err(|why| gap(&mut total, format!("{heading}: {why}"))) else { continue };
        let name = format!("{}.{pass}", function.name)
            .replace(|own: char| !own.is_alphanumeric() && own != '.' && own != '_', "-")
            + ".qbe";
        let (mut report, program) = judge(module, function, &name, &il, versions, options).unwrap_or_else(|error| {
            let mut report = Report::default();
            gap(
                &mut report,
                format!("what qbe prints is not valid IL: {}", error.to_string().lines().next().unwrap_or_default()),
            );
            (report, None)
        });
        if report.verdict == Verdict::Verified && matches!(widened, [None, Some(_)]) {
            gap(&mut report, "it leaves a word where a long is needed".into());
        }
        // It may not be a program yet, and is then judged by what the next passes make of it.
        if report.verdict != Verdict::Verified && history[at..].iter().position(|own| own.is_scheduled) > Some(0) {
            continue;
        }
        base = at;
        report.gaps.iter_mut().for_each(|gap| gap.message.insert_str(0, &format!("{heading}: ")));
        for fault in &mut report.faults {
            (fault.entry, fault.message) =
                (function.name.to_string(), format!("{pass} breaks `{}`: {}", function.name, fault.message));
        }
        doubts.extend((report.verdict != Verdict::Verified).then_some(Doubt { pass, name, il, program }));
        report.invariants.clear();
        total.absorb(report);
        if total.verdict == Verdict::Refuted {
            break;
        }
    }
    (total, doubts)
}

/// Keeps only a difference that the pass is to blame for.
fn judge(
    module: &Module,
    function: &Function,
    name: &str,
    il: &str,
    versions: [&Version; 2],
    options: &Options,
) -> Result<(Report, Option<Arc<Program>>), Error> {
    let (mut report, program) = compare_versions(name, il, options)?;
    let [old, new] = versions.map(Version::floats);
    report.assumptions.extend((!old.is_empty()).then(|| ROUNDED_FLOATS.into()));
    let Some(fault) = report.faults.first() else { return Ok((report, Some(program))) };
    let differs_from_itself = || {
        let other = pair_of_versions(module, function, [versions[0], &versions[0].with_other_choices()]);
        let options = Options { inputs: Some(fault.inputs.clone()), ..options.clone() };
        let compared = other.map_err(Error::new).and_then(|il| compare_versions(name, &il, &options));
        compared.is_ok_and(|(report, _)| report.verdict == Verdict::Refuted)
    };
    let excuse = match old != new {
        true => Some("it folds floats that qbe prints to six decimal places only"),
        false => differs_from_itself()
            .then_some("what the function does depends on the addresses of its slots, or on the bits of a NaN"),
    };
    if let Some(excuse) = excuse {
        report = Report::default();
        gap(&mut report, excuse.into());
    }
    Ok((report, Some(program)))
}

fn compare_versions(name: &str, il: &str, options: &Options) -> Result<(Report, Arc<Program>), Error> {
    let mut sources = Sources::default();
    let file = sources.add(name.into(), il.into())?;
    let program = load::link(sources, &[vec![file]])?;
    let pair = Pair(load::find_function(&program, 0, "before")?, load::find_function(&program, 0, "after")?);
    Ok((compare(&program, pair, options, &mut ())?, program))
}
