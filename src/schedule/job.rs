//! One turn of any engine, as a thread takes it.

use std::collections::BTreeMap;
use std::sync::Arc;

use fixedbitset::FixedBitSet;

use crate::effort::{Work, cost};
use crate::explore::{self, Explored, Runner};
use crate::fuzz::{self, Harvest};
use crate::induction::Induction;
use crate::interp::Executable;
use crate::record::{Cost, FuzzingCost};
use crate::solver::{Knowledge, Lessons, Limits, Solver};
use crate::term::Terms;
use crate::watchdog::Stopwatch;

pub enum Task {
    Explore(explore::Turn),
    Fuzz(fuzz::Turn),
    Prove(Box<Induction>),
}

pub struct Job {
    pub task: Task,
    pub executable: Arc<Executable>,
    pub limits: Limits,
    /// The marks that its entry had reached when it was planned.
    pub covered: Arc<FixedBitSet>,
    pub knowledge: Knowledge,
}

pub enum Product {
    Explored(Box<Explored>),
    Fuzzed(Harvest),
    Proved(Box<Induction>),
}

pub struct Done {
    pub product: Product,
    pub work: Work,
    pub cost: Cost,
    pub lessons: Lessons,
    /// Whether the watchdog, or the limit on its whole work, ended it in the middle.
    pub was_stopped: bool,
}

impl Job {
    pub fn run(self) -> Done {
        let Job { task, executable, limits, covered, knowledge } = self;
        let stopwatch = Stopwatch::start();
        let terms = &Terms::new(executable.image.arena.clone());
        let was_in_time = !limits.stop.is_raised();
        let runner = Runner { executable: &executable, terms, limits };
        let mut cost = Cost::default();
        let only_mutates = matches!(&task, Task::Fuzz(turn) if !turn.solves && turn.stretching.is_none());
        let (product, lessons) = match task {
            Task::Explore(turn) => {
                let mut explored = turn.take(&runner, &covered, knowledge);
                cost.count(&explored.statistics, &explored.merges);
                let lessons = std::mem::take(&mut explored.lessons);
                (Product::Explored(Box::new(explored)), lessons)
            }
            Task::Fuzz(turn) => (Product::Fuzzed(turn.take(&runner, &covered)), Lessons::default()),
            Task::Prove(mut induction) => {
                let mut solver = Solver::new(runner.limits.clone());
                solver.consult(knowledge);
                if was_in_time {
                    induction.advance(terms, &mut solver);
                }
                cost.count(solver.statistics(), &BTreeMap::new());
                (Product::Proved(induction), solver.take_lessons())
            }
        };
        // Even a turn that finds nothing to do has been planned, sent and handed in.
        let work = terms.work() + 100 * cost::STATE;
        cost.absorb(Cost::new(stopwatch.read(), work));
        if let (&Product::Fuzzed(Harvest { runs, .. }), true) = (&product, only_mutates) {
            cost.fuzzing = Some(FuzzingCost { runs, seconds: cost.seconds, effort: cost.effort });
        }
        Done { product, work, cost, lessons, was_stopped: was_in_time && runner.limits.are_spent(terms) }
    }
}
