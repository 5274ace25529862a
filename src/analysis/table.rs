//! One question asked of many functions, which share one verdict.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::driver::check;
use super::equivalence::{Pair, compare};
use super::options::{Options, SOLVER_TIMEOUT};
use super::relay::Relay;
use crate::error::Error;
use crate::explore::Observer;
use crate::harness::Harness;
use crate::machine::Reason;
use crate::program::Program;
use crate::record::{Gap, Location, Report, Verdict};

const TIME_PER_FUNCTION: Duration = Duration::from_secs(10);
const TIME_PER_TABLE: Duration = Duration::from_secs(100);
/// Less than this goes mostly on starting and stopping.
const SHORTEST_TURN: Duration = Duration::from_millis(50);

/// A function to check. If its options have a time, that is its own, beside the table's.
pub struct Entry {
    pub function: u32,
    pub options: Options,
}

/// The best that is known of one function.
#[derive(Default)]
struct Row {
    report: Option<Report>,
    time: Duration,
    is_final: bool,
}

/// Shares the time of `options` among the entries. A first pass spends a quarter of it, which settles
/// the easy ones, and later passes share the rest among those that are left. No sequence calls `skipped`.
pub fn check_each(
    program: &Arc<Program>,
    entries: &[Entry],
    skipped: Vec<u32>,
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<Report, Error> {
    let (harness, count) = (Harness::new(program, skipped), entries.len() as u32);
    entries.iter().try_for_each(|entry| entry.options.settings(program, entry.function).map(drop))?;
    let mut left = options.max_time.unwrap_or(TIME_PER_TABLE.min(TIME_PER_FUNCTION * count));
    let first_turn = if count > 1 { SHORTEST_TURN.max(left / count / 4) } else { left };
    let (mut relay, mut rows) =
        (Relay::new(observer, &options.baseline), Vec::from_iter(entries.iter().map(|_| Row::default())));
    let (mut total, mut printed, mut open) = (Report::default(), 0, count);
    while open > 0 && !options.interrupt.load(Ordering::Relaxed) {
        let pending = Vec::from_iter((0..rows.len()).filter(|&at| !rows[at].is_final));
        for (later, &at) in (1..=open).rev().zip(&pending).take_while(|_| !options.interrupt.load(Ordering::Relaxed)) {
            let (entry, row, share) = (&entries[at], &mut rows[at], left / later);
            let time =
                entry.options.max_time.unwrap_or(if row.report.is_none() { first_turn.min(share) } else { share });
            row.is_final = row.report.is_some() && time / 2 <= row.time;
            if !row.is_final {
                let started = Instant::now();
                relay.rows = Some(((count - open) as usize, entries.len()));
                row.take_turn(program, entry, time, &harness, &mut relay)?;
                left = left.saturating_sub(if entry.options.max_time.is_none() {
                    started.elapsed()
                } else {
                    Duration::ZERO
                });
            }
            open -= u32::from(row.is_final);
            while let Some(report) = rows.get_mut(printed).filter(|row| row.is_final).and_then(|row| row.report.take())
            {
                relay.row(&report, &report.verdict.to_string());
                total.absorb(report);
                printed += 1;
            }
        }
    }
    for (at, row) in rows.into_iter().enumerate().skip(printed) {
        let Some(report) = row.report else {
            return Ok(interrupted(program, entries[at].function, (entries.len() - at, entries.len()), total));
        };
        relay.row(&report, &report.verdict.to_string());
        total.absorb(report);
    }
    Ok(total)
}

impl Row {
    fn take_turn(
        &mut self,
        program: &Arc<Program>,
        entry: &Entry,
        time: Duration,
        harness: &Arc<Harness>,
        relay: &mut Relay,
    ) -> Result<(), Error> {
        // One hard query must not take the whole turn, and the next function needs room to start.
        let solver_timeout = entry.options.solver_timeout.or(Some(SOLVER_TIMEOUT.min(time / 4).max(SHORTEST_TURN)));
        let max_memory = entry.options.max_memory.or(Some(entry.options.memory() / 4 * 3));
        let options = Options {
            max_time: Some(time),
            solver_timeout,
            max_memory,
            harness: Some(harness.clone()),
            ..entry.options.clone()
        };
        let mut report = check(program, entry.function, &options, relay)?;
        relay.carry_over();
        let wants_time = |gap: &Gap| [Reason::Time, Reason::Solver].iter().any(|reason| gap.reason == reason.code());
        (self.is_final, self.time) = (!report.gaps.iter().any(wants_time), time);
        report.add_faults(self.report.take().map(|earlier| earlier.faults).unwrap_or_default());
        self.report = Some(report);
        Ok(())
    }
}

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
fn interrupted(program: &Program, next: u32, (left, count): (usize, usize), mut total: Report) -> Report {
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
