//! Takes in the results of a turn.

use super::plan::Ticket;
use super::state::{Holding, News, Row};
use crate::context::Context;
use crate::explore::{Explored, Finding, Halt, Loan};
use crate::fuzz::Harvest;
use crate::induction::{Induction, Proof};
use crate::outcome::Reason;
use crate::record;
use crate::schedule::audience::Audience;
use crate::schedule::course::General;
use crate::schedule::job::{Done, Product};
use crate::schedule::policy::{ENDLESS_PATH, Engine};
use crate::threads::Backtrack;

impl Row {
    /// `stopped_by` is why a turn that was stopped would have been.
    pub fn commit(
        &mut self,
        ticket: Ticket,
        done: Done,
        stopped_by: Reason,
        context: &mut Context,
        audience: &mut Audience,
    ) {
        let Ticket { engine, loan, weights, expected, .. } = ticket;
        let Done { product, work, cost, lessons, was_stopped } = done;
        context.knowledge.learn(lessons);
        self.tally.report.stats.cost.get_or_insert_default().absorb(cost);
        self.promised -= expected;
        self.arms.get_mut(&engine).expect("it had a turn").turns_under_way -= 1;
        if let (Engine::Deepen, Some(deepening)) = (engine, &mut self.deepening) {
            deepening.work += work;
        }
        let faults_before = self.tally.report.faults.len();
        let mut halt = None;
        let mut news = match product {
            Product::Explored(explored) => {
                halt = explored.halt.filter(|&halt| halt != Halt::Values);
                let loan = loan.expect("it was lent");
                self.take_paths(engine, loan, *explored, was_stopped.then_some(stopped_by), context, audience)
            }
            Product::Fuzzed(harvest) => self.take_harvest(harvest, context, audience),
            Product::Proved(induction) => self.take_attempt(induction, context, audience),
        };
        if self.tally.report.faults.len() > faults_before {
            news = news.max(News::ToRow);
        }
        self.share.settle(expected, work, weights[1], news == News::ToRun);
        if let Some(arm) = self.arms.get_mut(&engine) {
            arm.share.settle(expected, work, weights[0], news > News::Nothing);
            arm.latest_work = work;
        }
        self.go_on(halt, context, audience);
    }

    fn take_paths(
        &mut self,
        engine: Engine,
        loan: Loan,
        explored: Explored,
        stopped_by: Option<Reason>,
        context: &mut Context,
        audience: &mut Audience,
    ) -> News {
        let Explored {
            mut frontier,
            backtracks,
            paths,
            mut log,
            faults,
            parked,
            marks,
            passed,
            longest_path,
            values,
            halt,
            ..
        } = explored;
        // A path past the bounds must not take a schedule away from the search that it has left.
        if !matches!(engine, Engine::Beyond(_)) {
            frontier.add_in_depth(backtracks.iter().filter_map(Backtrack::claim).collect(), &self.tally.met);
        }
        let search = self.search_of(engine);
        search.frontier.take_back(loan, frontier);
        let brief = search.brief.clone();
        let is_shown = engine.counts() || engine == Engine::Sample;
        let findings = if is_shown { search.frontier.take_ready() } else { search.frontier.take_all() };
        let is_whole = search.frontier.pieces() == 0 && stopped_by.is_none();
        if engine == Engine::Generalize {
            let faults = findings.into_iter().filter_map(fault_of).collect();
            self.begin_after(General { log, paths, faults, is_whole }, parked, context, audience);
            return News::Nothing;
        }
        let news = self.cover(&marks, context);
        // Another turn may have reached the same code meanwhile.
        let discoveries = Vec::from_iter(log.discoveries.drain(..).filter(|_| news > News::Nothing));
        discoveries.iter().for_each(|inputs| audience.discover(&self.question, inputs));
        self.fuzzer().into_iter().for_each(|fuzzer| fuzzer.add_seeds(discoveries.iter().cloned()));
        if !is_shown {
            findings.into_iter().filter_map(fault_of).for_each(|fault| self.adopt(fault, context, audience));
        } else if !audience.pass_on(&self.question, &brief, &mut self.tally.report, findings) {
            self.note_dropped_paths(audience);
        }
        if engine.counts() {
            self.counted.extend(passed.into_iter().map(|mark| mark as usize));
            self.has_endless_path |= longest_path >= ENDLESS_PATH;
            self.tally.paths += paths;
            self.tally.met.extend(faults);
            self.tally.add_log(log, stopped_by.as_ref());
        } else if engine == Engine::Deepen {
            self.take_level(log, paths, stopped_by.is_some(), context, audience);
        } else if engine == Engine::Enumerate {
            self.take_values(log, paths, values, stopped_by.is_some() || halt.is_some(), audience);
        }
        self.unpark(engine, parked);
        news
    }

    fn take_harvest(&mut self, mut harvest: Harvest, context: &mut Context, audience: &mut Audience) -> News {
        let faults = std::mem::take(&mut harvest.faults);
        let mut news = News::Nothing;
        for entry in self.fuzzer().expect("it had a turn").take_in(harvest) {
            news = news.max(News::ToEngine);
            // An input that reaches new code is shown as a path, so that coverage and tests have it.
            if !self.question.wants_paths && entry.counts.iter().any(|&(mark, _)| !self.covered.contains(mark as usize))
            {
                let (_, marks) = audience.show(&self.question, &entry.genome.inputs);
                news = news.max(self.cover(&marks, context));
            }
        }
        faults.into_iter().for_each(|fault| self.adopt(fault, context, audience));
        news
    }

    pub(super) fn accept(&mut self, proof: Proof, audience: &mut Audience) {
        self.call_off(audience);
        (self.deepening, self.general, self.partial_proof) = (None, None, None);
        self.tally.accept(proof);
    }

    fn take_attempt(&mut self, mut induction: Box<Induction>, context: &mut Context, audience: &mut Audience) -> News {
        let faults = Vec::from_iter(induction.faults().cloned());
        let aims = std::mem::take(&mut induction.aims);
        self.fuzzer().into_iter().for_each(|fuzzer| fuzzer.aim_at(&aims));
        match induction.proof.take() {
            Some(proof) if proof.gaps.is_empty() => self.accept(proof, audience),
            proof => {
                // Exploring may yet get to the end of every path, which shows what such a proof does not.
                let since = self.partial_proof.as_ref().map_or(self.share.spent, |&(_, since)| since);
                self.partial_proof = proof.map(|proof| (proof, since)).or(self.partial_proof.take());
                self.arms.get_mut(&Engine::Prove).expect("it had a turn").holding = Holding::Prover(Some(induction))
            }
        }
        // A proof leaves out these faults, so none may be lost.
        faults.into_iter().for_each(|fault| self.adopt(fault, context, audience));
        News::Nothing
    }
}

fn fault_of(finding: Finding) -> Option<record::Fault> {
    if let Finding::Fault(fault) = finding { Some(*fault) } else { None }
}
