//! Checks many functions within one budget of time, which goes to those that need it.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::driver::check;
use super::options::{Options, SOLVER_TIMEOUT};
use super::relay::Relay;
use super::table::{TIME_PER_FUNCTION, interrupted};
use crate::error::Error;
use crate::explore::Observer;
use crate::harness::Harness;
use crate::outcome::Reason;
use crate::program::Program;
use crate::record::Report;

const TIME_PER_TABLE: Duration = Duration::from_secs(100);
/// Less than this goes mostly on starting and stopping.
const SHORTEST_TURN: Duration = Duration::from_millis(50);
/// The first passes get one of so many parts of the time that is left, and later ones all of it. The
/// first settles the easy functions. The second keeps paths apart, which finds other faults.
const PARTS: [u32; 2] = [8, 4];

/// A function to check. If its options have a time, that is its own, beside the table's.
pub struct Entry {
    pub function: u32,
    pub options: Options,
}

/// The best that is known of one function.
#[derive(Default)]
struct Row {
    report: Option<Report>,
    /// Of its latest turn.
    time: Duration,
    was_hurried: bool,
    is_final: bool,
}

/// Shares the time of `options` among the entries. No sequence calls a function that is `skipped`.
pub fn check_each(
    program: &Arc<Program>,
    entries: &[Entry],
    skipped: Vec<u32>,
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<Report, Error> {
    let (harness, is_wanted) = (Harness::new(program, skipped), || !options.interrupt.load(Ordering::Relaxed));
    let mut left = options.max_time.unwrap_or(TIME_PER_TABLE.min(TIME_PER_FUNCTION * entries.len() as u32));
    let mut rows = Vec::from_iter(entries.iter().map(|_| Row::default()));
    let (mut relay, mut total, mut printed) = (Relay::new(observer, &options.baseline), Report::default(), 0);
    for pass in 0.. {
        let pending = Vec::from_iter((printed..rows.len()).filter(|&at| !rows[at].is_final));
        if pending.is_empty() || !is_wanted() {
            break;
        }
        let (mut done, parts) = (rows.len() - pending.len(), PARTS.get(pass).filter(|_| entries.len() > 1));
        let longest = parts.map_or(Duration::MAX, |&parts| SHORTEST_TURN.max(left / parts / pending.len() as u32));
        for (sharers, &at) in (1..=pending.len() as u32).rev().zip(&pending).take_while(|_| is_wanted()) {
            let (Entry { function, options: own }, row, started) = (&entries[at], &mut rows[at], Instant::now());
            let time = own.max_time.unwrap_or(longest.min(left / sharers));
            let is_early = parts.is_some() && own.max_time.is_none();
            row.is_final = !row.gains_by(time, is_early);
            if !row.is_final {
                let options = Options {
                    harness: Some(harness.clone()),
                    no_merge: own.no_merge || is_early && pass == 1,
                    ..row.options(own, time, is_early)
                };
                relay.rows = Some((done, entries.len()));
                row.note(check(program, *function, &options, &mut relay)?, &options);
                // Merging may spare it any of these gaps.
                row.is_final &=
                    options.no_merge == own.no_merge || row.report.iter().all(|report| report.gaps.is_empty());
                relay.carry_over();
                left = left.saturating_sub(own.max_time.map_or(started.elapsed(), |_| Duration::ZERO));
            }
            done += usize::from(row.is_final);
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
    fn has_gap(&self, reason: Reason) -> bool {
        self.report.iter().flat_map(|report| &report.gaps).any(|gap| gap.reason == reason.code())
    }

    fn gains_by(&self, time: Duration, is_early: bool) -> bool {
        let lacks_only_effort = self.was_hurried && !self.has_gap(Reason::Time);
        self.report.is_none() || time / 2 > self.time || time >= SHORTEST_TURN && (is_early || lacks_only_effort)
    }

    /// Hard conditions wait until the easy ones have run out, and none may take the whole turn.
    fn options(&self, own: &Options, time: Duration, is_early: bool) -> Options {
        let has_easy_paths =
            if self.report.is_none() { is_early } else { self.was_hurried && self.has_gap(Reason::Time) };
        Options {
            max_time: Some(time),
            is_hurried: has_easy_paths && own.solver_timeout.is_none(),
            solver_timeout: own.solver_timeout.or(Some(SOLVER_TIMEOUT.min(time / 4).max(SHORTEST_TURN))),
            // The next function needs room to start.
            max_memory: own.max_memory.or(Some(own.memory() / 4 * 3)),
            ..own.clone()
        }
    }

    fn note(&mut self, mut report: Report, options: &Options) {
        report.add_faults(self.report.take().map(|earlier| earlier.faults).unwrap_or_default());
        (self.report, self.time, self.was_hurried) =
            (Some(report), options.max_time.unwrap_or_default(), options.is_hurried);
        self.is_final = !self.has_gap(Reason::Time) && !self.has_gap(Reason::Solver);
    }
}
