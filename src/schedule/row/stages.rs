//! How a row begins, and how it ends.

use std::collections::BTreeSet;

use super::state::{Arm, Holding, Row};
use crate::context::Context;
use crate::effort::Work;
use crate::explore::{Halt, Opening, Piece};
use crate::fuzz::Fuzzer;
use crate::induction::{Induction, Proof};
use crate::inputs::{InputRules, Scope, Sizes};
use crate::machine::{Goal, Parked, Recording, Settings};
use crate::outcome::{Gap, Reason};
use crate::schedule::audience::Audience;
use crate::schedule::course::{self, General};
use crate::schedule::deepening;
use crate::schedule::policy::Engine;
use crate::schedule::question::Question;
use crate::schedule::search::{Conditions, root};
use crate::schedule::tally::Tally;
use crate::{record, saved};

impl Row {
    pub fn begin(&mut self, context: &mut Context, audience: &mut Audience) {
        let executable = self.question.executable.clone();
        audience.observer.begin(&executable);
        self.scope = course::full_scope(&executable.image);
        if let Some(inputs) = &self.question.inputs {
            // The one path belongs to the first shard.
            if self.question.plan.shard.is_none_or(|shard| shard.index == 1) {
                let (mut report, marks) = audience.show(&self.question, inputs);
                let faults = std::mem::take(&mut report.faults);
                self.tally.report.absorb(report);
                faults.into_iter().for_each(|fault| audience.add_fault(&self.question, &mut self.tally.report, fault));
                self.cover(&marks, context);
            }
            self.tally.is_partial = true;
            return self.finish(audience);
        }
        if !course::may_generalize(&executable.image, self.scope) || self.question.needs_one_tree {
            self.start(self.scope, context, audience);
        } else {
            self.search_of(Engine::Generalize)
                .frontier
                .add(Piece::new(vec![root(&executable.image, Scope::default())]));
            if self.scope.sizes.is_some() {
                self.start_fuzzing(self.scope, context);
            }
        }
        self.go_on(None, context, audience);
    }

    /// Goes on from the search with made-up objects, or with an input of unknown size.
    pub(super) fn begin_after(
        &mut self,
        general: General,
        parked: Vec<Parked>,
        context: &mut Context,
        audience: &mut Audience,
    ) {
        self.arms.remove(&Engine::Generalize);
        let is_listing = self.needs.listing.is_some();
        match (general.settles(&self.question.executable.image, self.scope), self.scope.calls) {
            (true, None) => self.start(Scope::default(), context, audience),
            (true, Some(calls)) if !is_listing => {
                let sample = root(&self.question.executable.image, Scope { calls: Some(calls.min(1)), ..self.scope });
                self.search_of(Engine::Sample).frontier.add(Piece::new(vec![sample]));
                self.scope = Scope::default();
                self.tally.paths = general.paths;
                self.tally.add_log(general.log, None);
                self.unpark(Engine::Generalize, parked);
            }
            _ => {
                self.general = Some(general);
                self.start(self.scope, context, audience);
            }
        }
        self.tally.is_partial = true;
    }

    /// Sets the engines to work on the inputs within a scope.
    fn start(&mut self, scope: Scope, context: &mut Context, audience: &mut Audience) {
        (self.scope, self.closed_at, self.deepening, self.enumeration) = (scope, None, None, None);
        self.tally.is_partial |= scope != Scope::default();
        self.start_fuzzing(scope, context);
        let executable = self.question.executable.clone();
        let image = &executable.image;
        let Question { plan, models, seeds, wants_paths, needs_one_tree, only_proves, .. } = &self.question;
        let settings = &image.settings;
        // A proof has no paths to show.
        let may_prove = !wants_paths
            && !needs_one_tree
            && settings.limits.unroll.is_none()
            && !settings.room::<InputRules>().is_test;
        if may_prove && plan.guide.is_none() {
            let induction = Induction::new(context, settings, models, scope, plan.stops_at_fault, self.pace.proving());
            self.arms.insert(Engine::Prove, Arm::new(Holding::Prover(Some(Box::new(induction)))));
        }
        if *only_proves {
            return self.tally.log.gaps.extend([Gap { site: course::entry_site(image), reason: Reason::Paths }]);
        }
        let opening =
            plan.shard.map(Opening::Deal).or_else(|| (!seeds.is_empty()).then(|| Opening::Follow(seeds.clone())));
        let first = if *needs_one_tree || self.needs.listing.is_some() { scope } else { scope.narrowest() };
        let beyond = if plan.guide.is_none() { course::starts_beyond(image, scope) } else { Vec::new() };
        let search = self.search_of(Engine::Explore(0));
        search.frontier.add(Piece::new(vec![root(image, first)]));
        search.opening = opening;
        for scope in beyond {
            self.search_of(Engine::beyond(scope)).frontier.add(Piece::new(vec![root(image, scope)]));
        }
        if scope.sizes.is_some() && !self.question.corpus.is_empty() {
            self.start_from_corpus(context, audience);
        }
    }

    /// A fuzzer that is at work already goes on.
    fn start_fuzzing(&mut self, scope: Scope, context: &Context) {
        let Question { executable, plan, models, only_proves, .. } = &self.question;
        let settings = &executable.image.settings;
        if settings.goal == Goal::Faults && !only_proves {
            self.arms.entry(Engine::Fuzz).or_insert_with(|| {
                let quiet = Settings { record: Recording::default(), ..settings.clone() };
                let fuzzer = Fuzzer::new(context.executable(quiet, models), scope, plan.random_seed);
                Arm::new(Holding::Fuzzer(Box::new(fuzzer)))
            });
        }
    }

    /// Runs each file, and then explores the paths that turn off theirs.
    fn start_from_corpus(&mut self, context: &mut Context, audience: &mut Audience) {
        let executable = self.question.executable.clone();
        let corpus = self.question.corpus.clone();
        let seeds = Vec::from_iter(corpus.iter().map(|bytes| saved::fuzzer_witness(executable.image.entry(), bytes)));
        for seed in &seeds {
            if audience.watchdog.alarm().is_none() {
                let (report, marks) = audience.show(&self.question, seed);
                report
                    .faults
                    .into_iter()
                    .for_each(|fault| audience.add_fault(&self.question, &mut self.tally.report, fault));
                self.cover(&marks, context);
            }
        }
        self.fuzzer().into_iter().for_each(|fuzzer| fuzzer.add_seeds(seeds.iter().cloned()));
        let sizes = BTreeSet::from_iter(corpus.iter().map(|bytes| bytes.len() as u64));
        let roots = sizes
            .into_iter()
            .map(|size| root(&executable.image, Scope { sizes: Some(Sizes::Exactly(size)), ..Scope::default() }));
        let search = self.search_of(Engine::Corpus);
        search.frontier.add(Piece::new(roots.collect()));
        search.opening = Some(Opening::Follow(seeds));
    }

    /// Takes in a fault that the observer has not seen the path of.
    pub(super) fn adopt(&mut self, fault: record::Fault, context: &mut Context, audience: &mut Audience) {
        if self.tally.report.faults.iter().any(|known| known.is_same(&fault)) {
            return;
        }
        // Running it again gives this path all that the others get, such as a reproducer.
        let (mut shown, marks) = audience.show(&self.question, &fault.inputs);
        let trace =
            shown.faults.pop().filter(|again| again.is_same(&fault)).map(|again| again.trace).unwrap_or_default();
        audience.add_fault(&self.question, &mut self.tally.report, record::Fault { trace, ..fault });
        self.cover(&marks, context);
        self.tally.report.paths += 1;
        self.tally.is_partial = true;
    }

    fn has_work_left(&self) -> bool {
        let conditions = Conditions { room: 0, is_short_of_memory: false };
        self.is_open()
            || self.turns_under_way() > 0
            || self.arms.iter().any(|(&engine, arm)| self.has_turn(arm, conditions) && self.is_due(engine, arm))
    }

    /// Ends the row if a turn has brought it to an end, and starts its next stage if it has one.
    pub(super) fn go_on(&mut self, halt: Option<Halt>, context: &mut Context, audience: &mut Audience) {
        let Question { baseline, own_budget, .. } = &self.question;
        let new_faults = self.tally.report.faults.iter().filter(|fault| !baseline.holds(fault)).count();
        // Faults are shown in the order of their paths, so one may wait for long.
        let faults = new_faults.max(if baseline.is_empty() { self.tally.met.len() } else { 0 });
        let spent_budget =
            own_budget.as_ref().filter(|(most, _)| self.share.spent >= *most && self.turns_under_way() == 0).cloned();
        let has_waited =
            |&mut (_, since): &mut (Proof, Work)| self.share.spent - since > self.pace.past_bounds.saturating_mul(2);
        let is_stuck = !self.has_work_left() && self.tally.is_stuck();
        let is_open = self.is_open();
        if let Some((proof, _)) = self.partial_proof.take_if(|proof| is_stuck || is_open && has_waited(proof)) {
            self.accept(proof, audience);
        }
        if halt.is_none() && !self.arms.is_empty() {
            self.plan_levels(context);
            self.plan_enumeration();
        }
        let Question { plan, max_faults, .. } = &self.question;
        if halt == Some(Halt::Paths) {
            self.cut(Reason::Paths, context, audience);
        } else if halt == Some(Halt::Fault) || plan.stops_at_fault && !self.tally.report.faults.is_empty() {
            self.tally.is_partial = true;
            self.settle_cuts(false);
            self.call_off(audience);
            self.conclude(context, audience);
        } else if !self.has_work_left() {
            self.settle_cuts(true);
            self.call_off(audience);
            if !self.start_again(context, audience) {
                self.conclude(context, audience);
            }
        } else if max_faults.is_some_and(|most| faults >= most.get()) {
            self.cut(Reason::Faults, context, audience);
        } else if let Some((_, reason)) = spent_budget {
            self.cut(reason, context, audience);
        }
    }

    /// Starts a second search, if what the first has found calls for one.
    fn start_again(&mut self, context: &mut Context, audience: &mut Audience) -> bool {
        let executable = self.question.executable.clone();
        let Tally { report, paths, log, .. } = &mut self.tally;
        if self.scope.calls.is_some() && *paths == 0 && log.gaps.is_empty() && self.general.take().is_some() {
            // No object could be made, so made-up ones are all that there is.
            log.assumptions.clear();
        } else if let Some(settings) = course::with_overlaps(&executable.image, &log.footprints)
            .filter(|_| report.faults.is_empty() && !report.is_cut_short)
        {
            // The second search takes the paths of the first too. A proof for it must not take away the gaps of the first.
            let assumptions = std::mem::take(&mut log.assumptions);
            self.tally.close(&executable.image);
            self.tally.earlier_assumptions = assumptions;
            self.tally.report.paths = 0;
            self.tally.report.invariants.clear();
            self.question.executable = context.executable(settings, &self.question.models);
        } else {
            return false;
        }
        self.start(Scope::default(), context, audience);
        true
    }

    /// Ends the turns that are under way, shows the findings that were waiting, and drops the engines.
    pub(super) fn call_off(&mut self, audience: &mut Audience) {
        std::mem::replace(&mut self.stop, audience.watchdog.stop()).raise();
        self.epoch += 1;
        self.promised = 0;
        self.parked_at.clear();
        for arm in std::mem::take(&mut self.arms).into_values() {
            if let Holding::Search(mut search) = arm.holding
                && !audience.pass_on(&self.question, &search.brief, &mut self.tally.report, search.frontier.take_all())
            {
                self.note_dropped_paths(audience);
            }
        }
    }

    pub(super) fn note_dropped_paths(&mut self, audience: &Audience) {
        let reason = audience.watchdog.alarm().map_or(Reason::Memory, Reason::from);
        self.tally.cut(reason, course::entry_site(&self.question.executable.image));
    }

    /// Ends the row while it has work left, which becomes a gap.
    pub fn cut(&mut self, reason: Reason, context: &mut Context, audience: &mut Audience) {
        let is_open = self.is_open();
        if let Some((proof, _)) = self.partial_proof.take().filter(|_| is_open && reason != Reason::Interrupted) {
            self.accept(proof, audience);
            return self.conclude(context, audience);
        }
        let image = &self.question.executable.image;
        let mut searches = self.arms.iter().filter(|(engine, _)| engine.counts()).filter_map(|(_, arm)| arm.search());
        let next = searches.find_map(|search| search.frontier.next_state());
        let site = next.map_or(course::entry_site(image), |state| state.site(image));
        // The gap for a bound says all that is left out, once the row's own search has ended.
        let is_complete = !self.is_open() && self.has_own_cut() && !self.tally.report.is_cut_short;
        if !is_complete || reason == Reason::Interrupted {
            self.tally.cut(reason, site);
        }
        self.settle_cuts(is_complete);
        self.call_off(audience);
        self.conclude(context, audience);
    }

    /// Adds what the verdict rests on besides the paths.
    fn conclude(&mut self, context: &mut Context, audience: &mut Audience) {
        let executable = self.question.executable.clone();
        let image = &executable.image;
        if let Some(general) = self.general.take() {
            self.tally.log.gaps.extend(general.gaps(image, &self.counted));
            general.faults.into_iter().for_each(|fault| self.adopt(fault, context, audience));
        }
        let Tally { report, paths, log, .. } = &mut self.tally;
        log.assumptions.extend(course::initial_globals(image));
        // A guide drops only what cannot matter, and a shard's part may be empty.
        let is_whole = self.question.plan.shard.is_none() && self.question.plan.guide.is_none();
        if is_whole
            && *paths + report.paths == 0
            && log.gaps.is_empty()
            && report.gaps.is_empty()
            && report.invariants.is_empty()
            && deepening::own_cuts(image, log).is_empty()
        {
            log.gaps.insert(Gap { site: course::entry_site(image), reason: Reason::Vacuous });
        }
        self.tally.is_partial |= !is_whole;
        self.finish(audience);
    }

    fn finish(&mut self, audience: &mut Audience) {
        let image = &self.question.executable.image;
        self.tally.close(image);
        let report = &mut self.tally.report;
        report.stats.cost.get_or_insert_default().peak_bytes = audience.watchdog.peak_bytes();
        report.note_front_ends(&image.program, image.entry());
        audience.observer.end(image, &self.covered, !self.tally.is_partial && report.gaps.is_empty());
        report.excuse(&self.question.baseline);
        self.is_finished = true;
    }
}
