//! What a row does about the paths that qsym's own bounds have cut.

use super::state::Row;
use crate::context::Context;
use crate::explore::{Kept, Piece};
use crate::inputs::{InputRules, Scope};
use crate::interp::Executable;
use crate::machine::{Goal, Log, Recording, Settings};
use crate::outcome::{Gap, Reason};
use crate::schedule::audience::Audience;
use crate::schedule::course;
use crate::schedule::deepening::{self, Deepening};
use crate::schedule::policy::{self, Engine};
use crate::schedule::question::Question;
use crate::schedule::search::root;

/// Whether the gap is the program's own doing, and so would be there under any bounds.
pub(super) fn is_of_program(gap: &Gap) -> bool {
    use Reason::*;
    matches!(
        gap.reason,
        Precondition(..)
            | UnknownFunction(_)
            | UnknownData(_)
            | Unmodelled(_)
            | InputFunction
            | Undefined(_)
            | Skipped(_)
    )
}

impl Row {
    /// Whether a bound that the user did not state has cut some path.
    pub(super) fn has_own_cut(&self) -> bool {
        let rules = self.question.executable.image.settings.room::<InputRules>();
        self.tally.log.assumptions.iter().any(|assumption| rules.is_own_cut(assumption))
    }

    fn tries_every_schedule(&self) -> bool {
        let settings = &self.question.executable.image.settings;
        settings.watches && settings.room::<InputRules>().max_preemptions.is_none()
    }

    pub(super) fn may_deepen(&self) -> bool {
        let Question { executable, wants_paths, needs_one_tree, plan, .. } = &self.question;
        executable.image.settings.goal != Goal::Endings && !wants_paths && !needs_one_tree && plan.guide.is_none()
    }

    /// Whether its own search has ended, and it should go on for the sake of its bounds.
    pub(super) fn is_past_bounds(&self) -> bool {
        let Some(closed_at) = self.closed_at.filter(|_| self.has_own_cut() && self.may_deepen()) else { return false };
        // A row that has a fault or another gap has its verdict already.
        let allowed = match (self.tally.report.faults.is_empty(), self.tally.log.gaps.is_empty()) {
            (true, true) => self.pace.past_bounds,
            (true, false) => self.pace.past_bounds.min(policy::PAST_BOUNDS / 4),
            (false, _) => policy::PAST_BOUNDS / 16,
        };
        self.share.spent + self.promised - closed_at < allowed
    }

    /// Starts the levels above the row's own bounds once its search has ended, and those below while that is slow.
    pub(super) fn plan_levels(&mut self, context: &Context) {
        if !self.is_open() && self.closed_at.is_none() {
            self.closed_at = Some(self.share.spent);
        }
        let is_ahead = self.closed_at.is_some();
        let is_due = match &self.deepening {
            Some(deepening) => {
                is_ahead
                    && !deepening.is_ahead
                    && self.arms.get(&Engine::Deepen).is_none_or(|arm| arm.turns_under_way == 0)
            }
            None => {
                is_ahead
                    || self.share.spent >= self.pace.patience
                        && self.needs.kept != Kept::All
                        && (self.has_own_cut() || self.scope != Scope::default() || self.tries_every_schedule())
            }
        };
        if !is_due
            || !self.may_deepen()
            || self.arms.contains_key(&Engine::Generalize)
            || is_ahead && !self.has_own_cut()
        {
            return;
        }
        let image = &self.question.executable.image;
        let mut deepening = Deepening::new(is_ahead);
        let rules = match is_ahead {
            true => deepening.raise(image.settings.room(), &deepening::own_cuts(image, &self.tally.log)),
            false => Some(deepening::lowest(&image.settings)),
        };
        self.arms.remove(&Engine::Deepen);
        self.deepening = Some(deepening);
        self.start_level(rules, context);
    }

    fn start_level(&mut self, rules: Option<InputRules>, context: &Context) {
        let settings = Settings { record: Recording::default(), ..self.question.executable.image.settings.clone() };
        let executable = rules.map(|rules| context.executable(settings.with_room(rules), &self.question.models));
        if let Some(Executable { image, .. }) = executable.as_deref() {
            let scope = if self.scope == Scope::default() { self.scope } else { course::full_scope(image) };
            self.search_of(Engine::Deepen).frontier.add(Piece::new(vec![root(image, scope)]));
        }
        self.deepening.as_mut().expect("it has levels").executable = executable;
    }

    /// Takes in a turn of the level that is under way, and starts the next if that was its last.
    pub(super) fn take_level(
        &mut self,
        log: Log,
        paths: u64,
        was_stopped: bool,
        context: &Context,
        audience: &mut Audience,
    ) {
        let is_over = !self.arms[&Engine::Deepen].has_paths();
        let deepening = self.deepening.as_mut().expect("it had a turn");
        deepening.log.absorb(log);
        deepening.paths += paths;
        let is_known = |gap: &Gap| {
            is_of_program(gap) || self.tally.log.gaps.contains(gap) && !matches!(gap.reason, Reason::Solver)
        };
        if was_stopped || !deepening.log.gaps.iter().all(is_known) {
            deepening.executable = None;
        }
        let Some(executable) = deepening.executable.clone().filter(|_| is_over) else { return };
        let (log, paths) = (std::mem::take(&mut deepening.log), std::mem::take(&mut deepening.paths));
        let cuts = deepening::own_cuts(&executable.image, &log);
        if cuts.is_empty() {
            return self.replace_search(log, paths, audience);
        }
        let rules = deepening.raise(executable.image.settings.room(), &cuts);
        self.tally.log.gaps.extend(log.gaps);
        self.tally
            .log
            .assumptions
            .extend(log.assumptions.into_iter().filter(|assumption| assumption.bound().is_none()));
        deepening.cuts = Some(cuts);
        self.start_level(rules, context);
    }

    /// Another search has followed every path, so it stands for the row's own.
    pub(super) fn replace_search(&mut self, log: Log, paths: u64, audience: &mut Audience) {
        self.call_off(audience);
        (self.deepening, self.general, self.partial_proof) = (None, None, None);
        self.tally.log = Log { instructions: self.tally.log.instructions, ..log };
        (self.tally.paths, self.tally.is_partial) = (paths, true);
    }

    /// Leaves in the log the cuts of the highest search that is complete, and no others.
    pub(super) fn settle_cuts(&mut self, is_complete: bool) {
        let highest = self
            .deepening
            .take()
            .filter(|deepening| deepening.is_ahead || !is_complete)
            .and_then(|deepening| deepening.cuts);
        if highest.is_some() || !is_complete {
            let rules = self.question.executable.image.settings.room::<InputRules>();
            self.tally.log.assumptions.retain(|assumption| !rules.is_own_cut(assumption));
            self.tally.log.assumptions.extend(highest.into_iter().flatten());
        }
    }
}
