//! Which of a row's engines has the next turn, and what that turn is given.

use std::mem::discriminant;

use super::state::{Arm, Holding, Row};
use crate::context::Context;
use crate::effort::Work;
use crate::explore::{Kept, Loan};
use crate::machine::Parking;
use crate::schedule::job::{Job, Task};
use crate::schedule::policy::{
    self, Engine, FUZZER_ENTRY_WEIGHT, LONGEST_TURN, ROW_WEIGHTS, SHORTEST_TURN, USER_WEIGHT,
};
use crate::schedule::search::Conditions;
use crate::solver::Limits;

/// Weights are multiplied by this, so that they can be divided.
const WEIGHT_UNIT: Work = 64;

/// What the scheduler keeps of a turn that is under way.
pub struct Ticket {
    pub(super) engine: Engine,
    pub(super) loan: Option<Loan>,
    pub(super) epoch: u32,
    /// The weights by which the arm and the row were charged in advance.
    pub(super) weights: [Work; 2],
    pub expected: Work,
}

impl Row {
    /// The arms of one engine share its weight.
    fn weight_of(&self, engine: Engine, arm: &Arm) -> Work {
        let has_paid = match &arm.holding {
            Holding::Prover(Some(induction)) => induction.is_fresh(),
            _ => arm.share.has_paid(),
        };
        let is_sibling =
            |(other, arm): &(&Engine, &Arm)| discriminant(*other) == discriminant(&engine) && arm.has_paths();
        let siblings = self.arms.iter().filter(is_sibling).count().max(1) as Work;
        let favour = if engine == Engine::Fuzz && self.scope.sizes.is_some() { FUZZER_ENTRY_WEIGHT } else { 1 };
        (engine.claim().weights[usize::from(!has_paid)] * favour * WEIGHT_UNIT).div_ceil(siblings)
    }

    fn weight(&self) -> Work {
        let is_about_to_end = self.closed_at.is_some_and(|closed_at| self.share.spent < closed_at + 4 * LONGEST_TURN);
        let image = &self.question.executable.image;
        let is_user = image.program.user_of(image.entry().span.file).is_some();
        ROW_WEIGHTS[usize::from(!self.share.has_paid() && !is_about_to_end)] * if is_user { USER_WEIGHT } else { 1 }
    }

    fn allowance(&self, engine: Engine, arm: &Arm) -> Work {
        match engine {
            Engine::Generalize => LONGEST_TURN,
            // Each of its paths should have a turn before any has a second.
            Engine::Beyond(_) => SHORTEST_TURN,
            _ => arm.share.spent.max(self.pace.patience / 16).clamp(SHORTEST_TURN, LONGEST_TURN),
        }
    }

    /// A turn ends only between queries, so it may take far more than it is allowed.
    fn expected_work(&self, engine: Engine, arm: &Arm) -> Work {
        let least = match engine {
            Engine::Persist(times) => self.pace.query_before_parking(times).unwrap_or(self.pace.hardest_query) / 2,
            _ => self.allowance(engine, arm),
        };
        least.max(arm.latest_work)
    }

    /// Whether the engine should work at this stage of the row, if it has something to do.
    pub(super) fn is_due(&self, engine: Engine, arm: &Arm) -> bool {
        let is_slow = self.share.spent >= self.pace.patience;
        let question = &self.question;
        // One hard query may take more than all the values do.
        if matches!(engine, Engine::Persist(_)) && self.is_enumeration_in_reach() {
            return false;
        }
        if engine.counts() {
            // A short run takes its bounds in order, which gives the plainest witnesses.
            return is_slow || !self.arms.range(..engine).any(|(_, earlier)| earlier.has_paths());
        }
        if engine == Engine::Deepen && self.deepening.as_ref().is_none_or(|deepening| deepening.executable.is_none()) {
            return false;
        }
        if engine == Engine::Enumerate {
            return self.is_open() && self.is_enumeration_in_reach();
        }
        if self.is_open() {
            if engine == Engine::Prove && self.needs.kept == Kept::All {
                return false;
            }
            let is_wanted = match engine {
                Engine::Prove => is_slow || self.has_endless_path,
                // The one turn that may settle all sizes at once waits only for the first of these.
                Engine::Fuzz if self.arms.contains_key(&Engine::Generalize) => {
                    arm.share.spent == 0 && arm.turns_under_way == 0
                }
                // A fuzzer's entry has paths without end, and its shallow faults are quickest found by chance.
                Engine::Fuzz => (is_slow || self.scope.sizes.is_some()) && !self.is_enumeration_in_reach(),
                _ => is_slow,
            };
            return engine == Engine::Generalize || is_wanted && !question.wants_paths && !question.needs_one_tree;
        }
        let has_met_bound =
            self.arms.keys().any(|engine| matches!(engine, Engine::Beyond(_))) || !question.corpus.is_empty();
        let is_brief = |engine: Engine, arm: &Arm| arm.share.spent < self.pace.afterwards(engine);
        let goes_on = self.is_past_bounds();
        match engine {
            Engine::Fuzz => {
                goes_on
                    || is_brief(engine, arm)
                        && (has_met_bound || self.tally.is_stuck() && !question.wants_paths)
                        && arm.share.has_paid()
            }
            // A proof ends the row, and says nothing of the shorter strings that the first of these searches tries.
            Engine::Prove
                if self
                    .arms
                    .get(&Engine::Beyond(0))
                    .is_some_and(|near| near.has_paths() && is_brief(Engine::Beyond(0), near)) =>
            {
                false
            }
            Engine::Prove => goes_on || self.tally.is_stuck() || question.only_proves,
            Engine::Sample => is_brief(engine, arm),
            _ => goes_on || is_brief(engine, arm),
        }
    }

    pub(super) fn has_turn(&self, arm: &Arm, conditions: Conditions) -> bool {
        match &arm.holding {
            Holding::Search(search) => search.has_turn(conditions),
            Holding::Fuzzer(_) => arm.turns_under_way == 0 || self.is_open(),
            Holding::Prover(induction) => induction.as_ref().is_some_and(|induction| !induction.is_over()),
        }
    }

    /// The engine with the best claim, and the row's own pass after its turn. `clock` is that of the table.
    pub fn bid(&self, clock: Work, conditions: Conditions) -> Option<(Work, Engine)> {
        let has_work =
            self.question.own_budget.as_ref().is_none_or(|&(most, _)| self.share.spent + self.promised < most);
        if !has_work || self.turns_under_way() >= policy::width(self.share.spent) {
            return None;
        }
        // Exploring keeps its share even while it has no piece to lend, since the threads may be fewer than the turns.
        let has_claim = |engine: Engine, arm: &Arm| {
            self.has_turn(arm, conditions) || matches!(engine, Engine::Explore(_)) && arm.has_paths()
        };
        let due = self.arms.iter().filter(|&(&engine, arm)| has_claim(engine, arm) && self.is_due(engine, arm));
        let pass = |&(&engine, arm): &(&Engine, &Arm)| {
            arm.share.pass_after(self.clock, self.expected_work(engine, arm), self.weight_of(engine, arm))
        };
        let may_go = |&(engine, arm): &(&Engine, &Arm)| self.has_turn(arm, conditions).then_some(*engine);
        let best = due.clone().min_by_key(pass)?;
        let engine =
            may_go(&best).or_else(|| due.filter(|(engine, _)| engine.counts()).find_map(|other| may_go(&other)))?;
        Some((self.share.pass_after(clock, self.expected_work(engine, &self.arms[&engine]), self.weight()), engine))
    }

    /// What the engine may park, and the most work for a query that it does not.
    fn query_rules(&self, engine: Engine, conditions: Conditions) -> (Parking, Work) {
        let pace = &self.pace;
        let keeps_optional = self.question.plan.guide.is_none();
        let parking = Parking { room: conditions.room, keeps_optional, ..Parking::default() };
        match engine {
            Engine::Deepen | Engine::Enumerate => (Parking::default(), pace.usual_query.min(policy::PAST_BOUNDS / 4)),
            _ if !engine.counts() => {
                (Parking { room: usize::MAX, ..parking }, pace.hardest_query.min(LONGEST_TURN / 2))
            }
            // These paths must come in the order of one tree.
            _ if self.question.needs_one_tree || self.needs.listing.is_some() || !keeps_optional => {
                (Parking { room: 0, ..parking }, pace.hardest_query)
            }
            Engine::Persist(times) => match pace.query_before_parking(times) {
                Some(work) => (Parking { query_work: Some(work), ..parking }, pace.usual_query.max(work)),
                None => (parking, pace.hardest_query),
            },
            _ => (Parking { query_work: pace.query_before_parking(0), ..parking }, pace.usual_query),
        }
    }

    /// Makes the turn that [`Row::bid`] has named. `left` is what the table has yet to spend.
    pub fn plan(
        &mut self,
        engine: Engine,
        clock: &mut Work,
        left: Work,
        conditions: Conditions,
        context: &Context,
    ) -> (Ticket, Job) {
        let arm = &self.arms[&engine];
        let expected = self.expected_work(engine, arm);
        let allowance = self.allowance(engine, arm);
        let weights = [self.weight_of(engine, arm), self.weight()];
        let (parking, query_work) = self.query_rules(engine, conditions);
        let left = self.question.own_budget.as_ref().map_or(left, |&(most, _)| most.saturating_sub(self.share.spent));
        let mut limits = Limits {
            query_work,
            total_work: left.max(allowance),
            stop: self.stop.clone(),
            ..self.question.limits.clone()
        };
        let mut executable = self.question.executable.clone();
        let mut loan = None;
        let arm = self.arms.get_mut(&engine).expect("it has bid");
        let task = match &mut arm.holding {
            Holding::Search(search) => {
                let (lent, mut turn) =
                    search.lend(allowance, parking, self.tally.paths, policy::width(self.share.spent), conditions);
                loan = Some(lent);
                if let Engine::Beyond(_) = engine {
                    turn.most_kept = Some(conditions.room.max(policy::STATES_PER_PIECE));
                }
                if engine == Engine::Deepen {
                    executable =
                        self.deepening.as_ref().and_then(|deepening| deepening.executable.clone()).expect("it is due");
                } else if !engine.counts() && engine != Engine::Enumerate {
                    limits.total_work = limits.total_work.min(engine.claim().afterwards);
                }
                Task::Explore(turn)
            }
            Holding::Fuzzer(fuzzer) => {
                executable = fuzzer.executable.clone();
                Task::Fuzz(fuzzer.turn(allowance))
            }
            Holding::Prover(induction) => {
                let mut induction = induction.take().expect("it has bid");
                induction.hear_of(&self.tally.report.faults);
                limits.query_work = self.pace.hardest_query;
                let spent_past_bounds =
                    self.closed_at.filter(|_| !self.tally.is_stuck()).map(|closed_at| self.share.spent - closed_at);
                limits.total_work = spent_past_bounds.map_or(limits.total_work, |spent| {
                    limits.total_work.min(self.pace.past_bounds.saturating_sub(spent).max(allowance))
                });
                Task::Prove(induction)
            }
        };
        arm.turns_under_way += 1;
        self.clock = self.clock.max(arm.share.pass);
        arm.share.pass = arm.share.pass_after(self.clock, expected, weights[0]);
        *clock = self.share.pass.max(*clock);
        self.share.pass = self.share.pass_after(*clock, expected, weights[1]);
        self.promised += expected;
        let job = Job { task, executable, limits, covered: self.covered.clone(), knowledge: context.knowledge.clone() };
        (Ticket { engine, loan, epoch: self.epoch, weights, expected }, job)
    }

    /// Whether the row still wants the results of this turn.
    pub fn awaits(&self, ticket: &Ticket) -> bool {
        ticket.epoch == self.epoch
    }
}
