//! Beside a search that is slow, runs every value of the inputs if those are few. The first of the two to end counts.

use super::deepen::is_of_program;
use super::state::{Enumeration, Row};
use crate::effort::Work;
use crate::explore::{Kept, Piece};
use crate::machine::{Goal, Log};
use crate::schedule::audience::Audience;
use crate::schedule::deepening;
use crate::schedule::policy::Engine;
use crate::schedule::search::root;

/// It goes on while what it has left would take no more than so many times what the row has had.
const OUTLOOK: Work = 32;

impl Row {
    pub(super) fn plan_enumeration(&mut self) {
        let image = &self.question.executable.image;
        if self.enumeration.is_none()
            && (self.share.spent >= self.pace.patience || self.arms.contains_key(&Engine::Persist(1)))
            && self.is_open()
            && self.may_deepen()
            && self.question.plan.merge
            && self.question.plan.max_paths.is_none()
            && self.needs.kept != Kept::All
            && self.scope == Default::default()
            && image.settings.goal == Goal::Faults
            && !image.settings.watches
            && !self.arms.contains_key(&Engine::Generalize)
        {
            let piece = Piece::new(vec![root(image, self.scope)]);
            self.search_of(Engine::Enumerate).frontier.add(piece);
            self.enumeration = Some(Enumeration::default());
        }
    }

    /// Whether it is likely to end in a time that the row can afford.
    pub(super) fn is_enumeration_in_reach(&self) -> bool {
        let Some((own, arm)) = self.enumeration.as_ref().zip(self.arms.get(&Engine::Enumerate)) else { return false };
        let left = (arm.share.spent / own.paths.max(1)).saturating_mul(own.values_left.max(0) as Work);
        let most = self.share.spent.saturating_mul(OUTLOOK).min(self.pace.expected.saturating_mul(2));
        !own.has_given_up && left <= most
    }

    pub(super) fn take_values(&mut self, log: Log, paths: u64, values: i64, is_cut: bool, audience: &mut Audience) {
        let is_over = !self.arms[&Engine::Enumerate].has_paths();
        let own = self.enumeration.as_mut().expect("it had a turn");
        own.log.absorb(log);
        (own.paths, own.values_left) = (own.paths + paths, own.values_left + values);
        own.has_given_up |= is_cut
            || !own.log.gaps.iter().all(is_of_program)
            || !deepening::own_cuts(&self.question.executable.image, &own.log).is_empty();
        if is_over && !own.has_given_up {
            let Enumeration { log, paths, .. } = std::mem::take(own);
            self.replace_search(log, paths, audience);
        }
    }
}
