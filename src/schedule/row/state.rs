//! What a row keeps between turns.

use std::collections::BTreeMap;
use std::sync::Arc;

use fixedbitset::FixedBitSet;

use crate::context::Context;
use crate::effort::Work;
use crate::explore::{self, Brief, Needs, Plan, Progress};
use crate::fuzz::Fuzzer;
use crate::induction::{Induction, Proof};
use crate::inputs::Scope;
use crate::machine::Log;
use crate::memory::Site;
use crate::outcome::Bound;
use crate::record::Report;
use crate::schedule::course::General;
use crate::schedule::deepening::Deepening;
use crate::schedule::policy::{Engine, Pace, Share};
use crate::schedule::question::Question;
use crate::schedule::search::Search;
use crate::schedule::tally::Tally;
use crate::watchdog::Stop;

pub enum Holding {
    Search(Box<Search>),
    Fuzzer(Box<Fuzzer>),
    /// `None` while a turn has it.
    Prover(Option<Box<Induction>>),
}

/// One engine's part in a row.
pub struct Arm {
    pub holding: Holding,
    pub share: Share,
    pub turns_under_way: usize,
    /// What its latest turn took.
    pub latest_work: Work,
}

/// What the search over all values has met so far.
#[derive(Default)]
pub struct Enumeration {
    pub log: Log,
    pub paths: u64,
    /// How many values its waiting states stand for, at most.
    pub values_left: i64,
    pub has_given_up: bool,
}

pub struct Row {
    pub question: Question,
    pub(super) needs: Needs,
    pub(super) pace: Pace,
    /// That of the verdict.
    pub(super) scope: Scope,
    pub(super) general: Option<General>,
    pub(super) deepening: Option<Deepening>,
    pub(super) enumeration: Option<Enumeration>,
    /// What it had spent when its own search ended.
    pub(super) closed_at: Option<Work>,
    /// A proof that does not show the program to end, and what the row had spent when it first had one.
    pub(super) partial_proof: Option<(Proof, Work)>,
    pub(super) arms: BTreeMap<Engine, Arm>,
    /// The pass of the arm that ran last.
    pub(super) clock: Work,
    pub share: Share,
    pub(super) tally: Tally,
    pub(super) covered: Arc<FixedBitSet>,
    /// The marks that paths of the verdict have passed. Another engine may have been there first.
    pub(super) counted: FixedBitSet,
    /// How many paths have met a bound at each place, by how far they would go on.
    pub(super) parked_at: BTreeMap<(Site, Bound, u32), u32>,
    /// Ends the turns that are under way.
    pub(super) stop: Stop,
    /// A turn that was planned in an earlier epoch has been called off.
    pub(super) epoch: u32,
    /// The work that its turns under way are expected to take.
    pub(super) promised: Work,
    pub(super) has_endless_path: bool,
    pub(super) is_finished: bool,
}

impl Arm {
    pub fn new(holding: Holding) -> Arm {
        Arm { holding, share: Share::default(), turns_under_way: 0, latest_work: 0 }
    }

    pub fn search(&self) -> Option<&Search> {
        if let Holding::Search(search) = &self.holding { Some(search) } else { None }
    }

    /// Whether it has paths that wait or are being run.
    pub fn has_paths(&self) -> bool {
        self.search().is_some_and(|search| self.turns_under_way > 0 || search.frontier.pieces() > 0)
    }
}

impl Row {
    /// `expected` is the work that the row can expect, and `is_stated` says whether the user chose it.
    pub fn new(question: Question, needs: Needs, expected: Work, is_stated: bool, stop: Stop) -> Row {
        let image = &question.executable.image;
        let expected = question.own_budget.as_ref().map_or(expected, |&(work, _)| work);
        Row {
            needs,
            pace: Pace::new(expected, is_stated || question.own_budget.is_some(), question.query_work),
            scope: Scope::default(),
            general: None,
            deepening: None,
            enumeration: None,
            closed_at: None,
            partial_proof: None,
            arms: BTreeMap::new(),
            clock: 0,
            share: Share::default(),
            tally: Tally { report: Report::of(image.entry()), ..Tally::default() },
            covered: Arc::new(FixedBitSet::with_capacity(image.program.marks as usize)),
            counted: FixedBitSet::with_capacity(image.program.marks as usize),
            parked_at: BTreeMap::new(),
            stop,
            epoch: 0,
            promised: 0,
            has_endless_path: false,
            is_finished: false,
            question,
        }
    }

    pub fn is_finished(&self) -> bool {
        self.is_finished
    }

    /// Only for a row that has finished.
    pub fn take_report(&mut self) -> Report {
        std::mem::take(&mut self.tally.report)
    }

    pub fn progress(&self) -> Progress {
        let Tally { report, paths, log, met, .. } = &self.tally;
        Progress {
            paths: report.paths + paths,
            faults: report.faults.len().max(met.len()),
            instructions: report.stats.instructions + log.instructions,
            rows: None,
        }
    }

    pub fn waiting_states(&self) -> usize {
        self.arms.values().filter_map(Arm::search).map(|search| search.frontier.states()).sum()
    }

    pub(super) fn turns_under_way(&self) -> usize {
        self.arms.values().map(|arm| arm.turns_under_way).sum()
    }

    /// Whether paths are left that the verdict needs.
    pub(super) fn is_open(&self) -> bool {
        self.arms.iter().any(|(engine, arm)| (engine.counts() || *engine == Engine::Generalize) && arm.has_paths())
    }

    /// The engine's search, which is made if it has none.
    pub(super) fn search_of(&mut self, engine: Engine) -> &mut Search {
        let question = &self.question;
        let new = || {
            let quiet = Plan { merge: true, stops_at_fault: question.plan.stops_at_fault, ..Plan::default() };
            let (plan, needs) = match engine {
                Engine::Generalize => (Plan { stops_at_fault: false, ..quiet }, Needs::default()),
                Engine::Deepen => (Plan { merge: question.plan.merge, ..quiet }, Needs::default()),
                Engine::Enumerate => {
                    (Plan { search: explore::Search::Dfs, merge: false, fixes_inputs: true, ..quiet }, Needs::default())
                }
                // The longest input is at the end of the first path, and merging would only delay that.
                Engine::Beyond(_) => (Plan { search: explore::Search::Dfs, merge: false, ..quiet }, Needs::default()),
                _ => (question.plan.clone(), self.needs.clone()),
            };
            Arm::new(Holding::Search(Box::new(Search::new(Brief::new(&question.executable.image, plan, needs)))))
        };
        match &mut self.arms.entry(engine).or_insert_with(new).holding {
            Holding::Search(search) => search,
            _ => unreachable!("{engine:?} does not explore"),
        }
    }

    pub(super) fn fuzzer(&mut self) -> Option<&mut Fuzzer> {
        if let Holding::Fuzzer(fuzzer) = &mut self.arms.get_mut(&Engine::Fuzz)?.holding { Some(fuzzer) } else { None }
    }

    /// Adds marks to the row's coverage and the run's. Says whether any was new to each.
    pub(super) fn cover(&mut self, marks: &[u32], context: &mut Context) -> News {
        let mut news = News::Nothing;
        for &mark in marks {
            if !self.covered.contains(mark as usize) {
                Arc::make_mut(&mut self.covered).insert(mark as usize);
                news = news.max(if context.covered.put(mark as usize) { News::ToRow } else { News::ToRun });
            }
        }
        news
    }
}

/// To whom a turn has brought something new.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum News {
    Nothing,
    ToEngine,
    ToRow,
    ToRun,
}
