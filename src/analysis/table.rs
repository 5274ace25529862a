//! One question asked of many functions. Each has budgets of its own, and they share one verdict.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::driver::check;
use super::equivalence::{Pair, compare};
use super::options::Options;
use crate::error::Error;
use crate::explore::Observer;
use crate::machine::Reason;
use crate::program::Program;
use crate::record::{Gap, Location, Report, Verdict};

const TIME_PER_FUNCTION: Duration = Duration::from_secs(10);

pub fn check_each(
    program: &Arc<Program>,
    entries: &[u32],
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<Report, Error> {
    rows(program, entries, options, |row, options| {
        let report = check(program, entries[row], options, observer)?;
        observer.row(&report, &report.verdict.to_string());
        Ok(report)
    })
}

pub fn compare_each(
    program: &Arc<Program>,
    pairs: &[Pair],
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<Report, Error> {
    rows(program, &Vec::from_iter(pairs.iter().map(|pair| pair.0)), options, |row, options| {
        let pair = pairs[row];
        let report = match pair.have_one_signature(program) {
            true => compare(program, pair, options, observer)?,
            false => incomparable(program, pair),
        };
        let word = match report.verdict {
            Verdict::Verified if pair.are_identical(program) => "identical",
            Verdict::Verified => "equivalent",
            Verdict::Incomplete => "incomplete",
            Verdict::Refuted => "different",
        };
        observer.row(&report, word);
        Ok(report)
    })
}

/// After an interrupt, one gap stands for all the functions that are left.
fn rows(
    program: &Program,
    entries: &[u32],
    options: &Options,
    mut ask: impl FnMut(usize, &Options) -> Result<Report, Error>,
) -> Result<Report, Error> {
    let options = Options { max_time: options.max_time.or(Some(TIME_PER_FUNCTION)), ..options.clone() };
    let mut total = Report::default();
    for (row, &entry) in entries.iter().enumerate() {
        if options.interrupt.load(Ordering::Relaxed) {
            let mut gap =
                Gap::at(Some(Location::of_function(program, &program.function(entry).ir)), &Reason::Interrupted);
            gap.message += &format!(" before the last {} of {} functions", entries.len() - row, entries.len());
            total.add_gap(gap);
            return Ok(Report { is_cut_short: true, ..total });
        }
        total.absorb(ask(row, &options)?);
    }
    Ok(total)
}

fn incomparable(program: &Program, pair: Pair) -> Report {
    let function = &program.function(pair.1).ir;
    let mut report = Report::of(function);
    report.add_gap(Gap {
        reason: "signature".into(),
        message: "the two take or return different types, so they were not compared".into(),
        location: Some(Location::of_function(program, function)),
    });
    report
}
