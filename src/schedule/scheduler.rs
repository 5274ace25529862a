//! Plans turns for the rows of a table, and takes in their results in an order that no timing can change.
//!
//! The order is that of a pretended machine, on which each turn starts when it is planned and takes the work that is
//! expected of it.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::resume_unwind;
use std::sync::mpsc::Receiver;

use super::audience::Audience;
use super::crew::{Crew, Reply};
use super::policy::{self, MOST_WAITING};
use super::row::{Row, Ticket};
use super::search::Conditions;
use super::{Budget, Question};
use crate::context::Context;
use crate::effort::Work;
use crate::explore::{Observer, Progress};
use crate::outcome::Reason;
use crate::record::Report;
use crate::watchdog::{self, Alarm};

/// A table starts with this many turns at once, since those of different rows have little to learn from each other.
const FIRST_WIDTH: usize = 8;

struct Flight {
    row: usize,
    ticket: Ticket,
    reply: Receiver<Reply>,
}

struct Scheduler<'a> {
    context: &'a mut Context,
    budget: &'a Budget,
    audience: Audience<'a>,
    rows: Vec<Row>,
    crew: Crew,
    /// By the pretended time at which each ends, and then by its number.
    flights: BTreeMap<(Work, u64), Flight>,
    now: Work,
    turns: u64,
    /// The pass of the row that ran last.
    clock: Work,
    /// Of the shared budget.
    spent: Work,
    /// The rows whose turns the watchdog has stopped.
    stopped: BTreeSet<usize>,
    reported: usize,
    /// Of the rows that have been reported.
    earlier: Progress,
}

/// Works on all the questions at once. `each` gets their reports in order, as soon as they and all before them are final.
pub fn answer(
    context: &mut Context,
    questions: Vec<Question>,
    budget: &Budget,
    observer: &mut dyn Observer,
    mut each: impl FnMut(&mut dyn Observer, Report),
) {
    let watchdog = &*budget.watchdog;
    let sharers = questions.iter().filter(|question| question.own_budget.is_none()).count().max(1);
    let needs = observer.needs();
    let row = |question| {
        Row::new(question, needs.clone(), budget.horizon / sharers as Work, budget.is_stated, watchdog.stop())
    };
    let terms = &context.terms();
    let mut scheduler = Scheduler {
        rows: questions.into_iter().map(row).collect(),
        context,
        budget,
        audience: Audience { observer, watchdog, terms },
        crew: Crew::new(budget.threads),
        flights: BTreeMap::new(),
        now: 0,
        turns: 0,
        clock: 0,
        spent: 0,
        stopped: BTreeSet::new(),
        reported: 0,
        earlier: Progress::default(),
    };
    scheduler.rows.iter_mut().for_each(|row| row.begin(scheduler.context, &mut scheduler.audience));
    while scheduler.reported < scheduler.rows.len() {
        while scheduler.plan_turn() {}
        match scheduler.flights.pop_first() {
            Some(((end, _), flight)) => scheduler.land(end, flight),
            None => scheduler.cut_rows(),
        }
        while let Some(row) = scheduler.rows.get_mut(scheduler.reported).filter(|row| row.is_finished()) {
            scheduler.earlier = scheduler.earlier.plus(row.progress());
            each(scheduler.audience.observer, row.take_report());
            scheduler.reported += 1;
        }
    }
}

impl Scheduler<'_> {
    fn shares_budget(&self, row: usize) -> bool {
        self.rows[row].question.own_budget.is_none()
    }

    /// Sends the turn that has the best claim. False if none may start now.
    fn plan_turn(&mut self) -> bool {
        let watchdog = self.audience.watchdog;
        let open = || (self.reported..self.rows.len()).filter(|&row| !self.rows[row].is_finished());
        let all_spent = self.rows.iter().map(|row| row.share.spent).sum();
        if self.flights.len() >= policy::width(all_spent).max(FIRST_WIDTH) || watchdog.alarm().is_some() {
            return false;
        }
        let promised: Work = self
            .flights
            .values()
            .filter(|flight| self.shares_budget(flight.row))
            .map(|flight| flight.ticket.expected)
            .sum();
        let left = self.budget.effort.saturating_sub(self.spent);
        let room = MOST_WAITING / open().count().max(1);
        let is_short_of_memory = watchdog.is_short_of_memory();
        let conditions = |row: &Row| Conditions { room: room.saturating_sub(row.waiting_states()), is_short_of_memory };
        let bidders = open().filter(|&row| promised < left || !self.shares_budget(row));
        let Some(((_, engine), row)) = bidders
            .filter_map(|row| Some((self.rows[row].bid(self.clock, conditions(&self.rows[row]))?, row)))
            .min_by_key(|&((pass, _), _)| pass)
        else {
            return false;
        };
        if !self.crew.hire(self.flights.len() + 1) {
            watchdog.raise(Alarm::Memory);
            return false;
        }
        let conditions = conditions(&self.rows[row]);
        let (ticket, job) =
            self.rows[row].plan(engine, &mut self.clock, left.saturating_sub(promised), conditions, self.context);
        self.turns += 1;
        self.flights
            .insert((self.now + ticket.expected, self.turns), Flight { row, ticket, reply: self.crew.send(job) });
        true
    }

    fn progress(&self) -> Progress {
        let finished = self.rows.iter().filter(|row| row.is_finished()).count();
        let sum = self.rows[self.reported..].iter().fold(self.earlier, |sum, row| sum.plus(row.progress()));
        Progress { rows: (self.rows.len() > 1).then_some((finished, self.rows.len())), ..sum }
    }

    /// Waits for a turn, and takes in its results.
    fn land(&mut self, end: Work, Flight { row, ticket, reply }: Flight) {
        self.now = end;
        let charge = |work: Work| if self.shares_budget(row) { work } else { 0 };
        if !self.rows[row].awaits(&ticket) {
            // How far it got before it was called off depends on timing.
            self.spent += charge(ticket.expected.min(policy::LONGEST_TURN));
            return;
        }
        let progress = self.progress();
        let shares_budget = self.shares_budget(row);
        let mut show_progress = || {
            self.audience.observer.progress(progress);
            false
        };
        show_progress();
        let done = watchdog::wait(&reply, show_progress)
            .expect("the crew replies")
            .unwrap_or_else(|panic| resume_unwind(panic));
        self.spent += if shares_budget { done.work } else { 0 };
        let alarm = self.audience.watchdog.alarm();
        self.stopped.extend((done.was_stopped && alarm.is_some()).then_some(row));
        let row = &mut self.rows[row];
        let spent_budget = row.question.own_budget.as_ref().map_or(Reason::Effort, |(_, reason)| reason.clone());
        row.commit(ticket, done, alarm.map_or(spent_budget, Reason::from), self.context, &mut self.audience);
    }

    /// Comes when no turn is under way and none may start.
    fn cut_rows(&mut self) {
        let alarm = self.audience.watchdog.alarm();
        let open = |rows: &[Row]| Vec::from_iter((0..rows.len()).filter(|&row| !rows[row].is_finished()));
        // The rows that were running when memory ran out may have held it, and the others may then go on.
        if alarm == Some(Alarm::Memory) && !self.stopped.is_empty() {
            for row in std::mem::take(&mut self.stopped) {
                if !self.rows[row].is_finished() {
                    self.rows[row].cut(Reason::Memory, self.context, &mut self.audience);
                }
            }
            if open(&self.rows).is_empty() || self.audience.watchdog.recover_memory() {
                return;
            }
        }
        for row in open(&self.rows) {
            self.rows[row].cut(alarm.map_or(Reason::Effort, Reason::from), self.context, &mut self.audience);
        }
    }
}
