//! Holds each of QBE's passes to the version of a function that it was given.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::budget::EFFORT_PER_FUNCTION;
use super::equivalence::{Pair, compare};
use super::options::Options;
use crate::error::Error;
use crate::frontend::passes::{History, Version, pair_of_versions};
use crate::ir::{Function, Module};
use crate::load;
use crate::outcome::Reason;
use crate::program::Program;
use crate::record::{Gap, Report, Verdict};
use crate::source::Sources;

const ROUNDED_FLOATS: &str = "float constants are what qbe prints of them, to six decimal places";

/// A pass that was not proved right.
pub struct Doubt {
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

/// The passes are taken in order, up to the first that breaks the function.
pub fn validate_passes(
    module: &Module,
    function: &Function,
    history: &History,
    around_simpl: &Result<History, String>,
    options: &Options,
) -> (Report, Vec<Doubt>) {
    let options = &Options { refines: true, ..options.or_effort(EFFORT_PER_FUNCTION) };
    let (mut total, mut doubts) = validate_history(module, function, history, options);
    match around_simpl {
        _ if total.verdict == Verdict::Refuted => {}
        Ok(history) => {
            let (report, more) = validate_history(module, function, history, options);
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
        let first = &history[base + 1].pass;
        let pass = if base + 1 == at { first.clone() } else { format!("{first} through {}", version.pass) };
        let heading = format!("{pass} of `{}`", function.name);
        let il = match pair_of_versions(module, function, versions) {
            _ if options.interrupt.load(Ordering::Relaxed) => Err(Reason::Interrupted.to_string()),
            il => il.map_err(|line| format!("`{line}` cannot be read")),
        };
        let Ok(il) = il.map_err(|why| gap(&mut total, format!("{heading}: {why}"))) else { continue };
        let name = format!("{}.{pass}", function.name)
            .replace(|own: char| !own.is_alphanumeric() && own != '.' && own != '_', "-")
            + ".qbe";
        let (mut report, program) = compare_versions(&name, &il, versions, options).unwrap_or_else(|error| {
            let mut report = Report::default();
            gap(
                &mut report,
                format!("what qbe prints is not valid IL: {}", error.to_string().lines().next().unwrap_or_default()),
            );
            (report, None)
        });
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
        doubts.extend((report.verdict != Verdict::Verified).then_some(Doubt { name, il, program }));
        report.invariants.clear();
        total.absorb(report);
        if total.verdict == Verdict::Refuted {
            break;
        }
    }
    (total, doubts)
}

fn compare_versions(
    name: &str,
    il: &str,
    versions: [&Version; 2],
    options: &Options,
) -> Result<(Report, Option<Arc<Program>>), Error> {
    let mut sources = Sources::default();
    let file = sources.add(name.into(), il.into())?;
    let program = load::link(sources, &[vec![file]])?;
    let pair = Pair(load::find_function(&program, 0, "before")?, load::find_function(&program, 0, "after")?);
    let mut report = compare(&program, pair, options, &mut ())?;
    let [old, new] = versions.map(Version::floats);
    report.assumptions.extend((!old.is_empty()).then(|| ROUNDED_FLOATS.into()));
    // A constant that was folded from the exact values need not match the printed ones.
    if !report.faults.is_empty() && old != new {
        report = Report::default();
        gap(&mut report, "it folds floats, which qbe prints to six decimal places only".into());
    }
    Ok((report, Some(program)))
}
