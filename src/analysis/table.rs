//! Compares many pairs of functions, which share one verdict.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::equivalence::{Pair, compare};
use super::options::Options;
use crate::error::Error;
use crate::explore::Observer;
use crate::outcome::Reason;
use crate::program::Program;
use crate::record::{Gap, Location, Report, Verdict};

pub(super) const TIME_PER_FUNCTION: Duration = Duration::from_secs(10);

/// Each pair has budgets of its own.
pub fn compare_each(
    program: &Arc<Program>,
    pairs: &[Pair],
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<Report, Error> {
    let options = &Options { max_time: options.max_time.or(Some(TIME_PER_FUNCTION)), ..options.clone() };
    let mut total = Report::default();
    for (at, &pair) in pairs.iter().enumerate() {
        if options.interrupt.load(Ordering::Relaxed) {
            return Ok(interrupted(program, pair.0, (pairs.len() - at, pairs.len()), total));
        }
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
        total.absorb(report);
    }
    Ok(total)
}

/// One gap stands for all the functions that are left, from `next` on.
pub(super) fn interrupted(program: &Program, next: u32, (left, count): (usize, usize), mut total: Report) -> Report {
    let mut gap = Gap::at(Some(Location::of_function(program, &program.function(next).ir)), &Reason::Interrupted);
    gap.message += &format!(" before the last {left} of {count} functions");
    total.add_gap(gap);
    Report { is_cut_short: true, ..total }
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
