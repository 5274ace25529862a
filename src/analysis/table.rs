//! Checks many functions, or compares many pairs of them, for one verdict.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::budget::{EFFORT_PER_FUNCTION, EFFORT_PER_TABLE, work_of};
use super::driver;
use super::equivalence::{Pair, compare};
use super::options::Options;
use crate::context::Context;
use crate::effort::{self, Work};
use crate::error::Error;
use crate::explore::{Observer, Shard};
use crate::harness::Harness;
use crate::outcome::Reason;
use crate::program::Program;
use crate::record::{Gap, Location, Report, Verdict};
use crate::schedule::{self, Budget, Question};
use crate::watchdog::Stopwatch;

/// A function's own `max-time` is taken as the work that this many cores do in it.
const USUAL_CORES: Work = 2;

/// A function to check. If its options have an effort or a time, that is its own, beside the table's.
pub struct Entry {
    pub function: u32,
    pub options: Options,
}

impl Entry {
    fn own_budget(&self) -> Option<(Work, Reason)> {
        let time = self.options.max_time.map(|time| (effort::work_in(time).saturating_mul(USUAL_CORES), Reason::Time));
        self.options.effort.map(|effort| (work_of(effort), Reason::Effort)).into_iter().chain(time).min()
    }
}

/// Whether a shard has the row at this position. Neighbours tend to cost alike, so they are dealt out in turn.
pub fn is_in_shard(position: usize, shard: Option<Shard>) -> bool {
    shard.is_none_or(|shard| position % shard.count as usize + 1 == shard.index as usize)
}

/// Shares the budget of `options` among the entries, or those of its shard. No sequence calls a function that is `skipped`.
pub fn check_each(
    program: &Arc<Program>,
    entries: &[Entry],
    skipped: Vec<u32>,
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<Report, Error> {
    let stopwatch = Stopwatch::start();
    let harness = Harness::new(program, skipped);
    let mut context = Context::new(program);
    let mut questions = Vec::new();
    let mut shapes = Vec::new();
    let mut labels = Vec::new();
    let mut max_time = options.max_time;
    for (position, entry) in entries.iter().enumerate() {
        let row = Options { table_harness: Some(harness.clone()), shard: None, ..entry.options.clone() };
        let question = driver::question(&context, row.settings(program, entry.function)?, &row, observer);
        shapes.extend(options.shard.map(|_| driver::shape(&question, &row)));
        if is_in_shard(position, options.shard) {
            questions.push(Question { own_budget: entry.own_budget(), ..question });
            labels.push((program.title(entry.function), row.saved_words(program)));
            max_time = max_time.map(|time| time.saturating_add(row.max_time.unwrap_or_default()));
        }
    }
    let usual = EFFORT_PER_TABLE.min(EFFORT_PER_FUNCTION * questions.len() as f64);
    let is_stated = options.effort.is_some() || max_time.is_some();
    let budget = Budget { is_stated, ..Options { max_time, ..options.or_effort(usual) }.budget() };
    let mut total = Report::default();
    let mut labels = labels.into_iter();
    schedule::answer(&mut context, questions, &budget, observer, |observer, mut report| {
        let (title, words) = labels.next().expect("each row has its label");
        (report.function, report.options) = (Some(title.into()), words);
        observer.row(&report, &report.verdict.to_string());
        total.absorb(report);
    });
    total.note_time(stopwatch.read());
    Ok(Report { shard: options.shard.map(|shard| driver::stamp(program, shard, &shapes)), ..total })
}

/// Each pair has budgets of its own.
pub fn compare_each(
    program: &Arc<Program>,
    pairs: &[Pair],
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<Report, Error> {
    let options = &options.or_effort(EFFORT_PER_FUNCTION);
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
        up_to: None,
        message: "the two take or return different types, so they were not compared".into(),
        location: Some(Location::of_function(program, function)),
    });
    report
}
