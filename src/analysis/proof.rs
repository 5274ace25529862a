//! When a run turns to induction, and what it takes from that.

use std::panic::resume_unwind;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use super::options::Options;
use super::stage::Stages;
use crate::explore::{Explored, Findings, Interlude, Kept, Observer, Watchdog, explore};
use crate::induction::{Attempt, Proof, attempt};
use crate::inputs::InputRules;
use crate::interp::Executable;
use crate::machine::{Checks, Goal, PathLimits, Recording, Settings};
use crate::outcome::{Reason, Witness};
use crate::solver::Limits;

/// Most proofs that are found at all take less.
const USUAL_TIME: Duration = Duration::from_secs(3);
const MOST_TIME: Duration = Duration::from_secs(10);
/// Z3 does not always stop when told to, so an attempt that overruns by this much is left behind.
const GRACE: Duration = Duration::from_millis(300);
/// Z3 and the unfolding both recurse.
const STACK_BYTES: usize = 64 << 20;

struct Induction {
    executable: Arc<Executable>,
    options: Options,
    stops_at_fault: bool,
    limits: Limits,
    watchdog: Arc<Watchdog>,
    due: Instant,
    made: OnceLock<Attempt>,
}

impl Induction {
    fn attempt(&self, known: &[Witness]) -> Attempt {
        let (program, own) = (&self.executable.image.program, &self.executable.image.settings);
        let settings = Settings {
            record: Recording { locals: true, output: own.goal != Goal::Faults, ..Recording::default() },
            limits: PathLimits { max_decisions: usize::MAX, ..own.limits },
            ..own.clone()
        }
        .with_room(InputRules { probes: false, ..own.room::<InputRules>().clone() });
        let checks = Checks { settles_garbage: false, ..settings.checks.clone() };
        let unfolded = self.options.executable(program, Settings { goal: Goal::Faults, checks, ..settings.clone() });
        let confirming = self.options.executable(program, settings);
        let watchdog = self.watchdog.part(|left| MOST_TIME.min(USUAL_TIME + left / 20).min(left * 2 / 3));
        let (known, stops_at_fault, limits) = (known.to_vec(), self.stops_at_fault, self.limits.clone());
        let (own, (sender, receiver)) = (watchdog.clone(), mpsc::channel());
        let run = move || drop(sender.send(attempt([&unfolded, &confirming], &known, stops_at_fault, &limits, &own)));
        let Ok(thread) = thread::Builder::new().stack_size(STACK_BYTES).spawn(run) else { return Attempt::default() };
        loop {
            let is_overdue = watchdog.spent().is_some();
            match receiver.recv_timeout(GRACE) {
                Ok(made) => return made,
                Err(RecvTimeoutError::Disconnected) => resume_unwind(thread.join().expect_err("it has sent nothing")),
                Err(RecvTimeoutError::Timeout) if is_overdue => return Attempt::default(),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }
}

impl Interlude for Induction {
    fn is_due(&self, bytes: u64) -> bool {
        self.made.get().is_none() && (Instant::now() >= self.due || bytes > self.options.memory() / 8)
    }

    fn run(&self, known: &[Witness]) -> Findings {
        let Attempt { faults, proof } = self.made.get_or_init(|| self.attempt(known));
        let new = faults.iter().map(|fault| &fault.inputs).filter(|&inputs| !known.contains(inputs));
        Findings { inputs: new.cloned().collect(), is_enough: proof.is_some() }
    }
}

fn is_endless(reason: &Reason) -> bool {
    matches!(reason, Reason::Steps | Reason::Decisions | Reason::CallDepth | Reason::Solver)
        || matches!(reason, Reason::Limit(limit) if limit.is_of_terms())
}

/// Explores, and makes one attempt at a proof if that takes long or gives up on long paths.
pub fn explore_or_prove(stages: &mut Stages, executable: &Arc<Executable>) -> Explored {
    let (mut plan, options, watchdog) = (stages.plan.clone(), stages.options, stages.watchdog.clone());
    let has_goal = matches!(executable.image.settings.goal, Goal::Faults | Goal::Endings);
    // A proof has no paths to show.
    if !has_goal || !stages.may_pause() || options.unroll.is_some() || stages.observer.needs().kept == Kept::All {
        return explore(executable, plan, &watchdog, &mut stages.observer);
    }
    let induction = Arc::new(Induction {
        executable: executable.clone(),
        options: options.clone(),
        stops_at_fault: plan.stops_at_fault,
        limits: plan.solver.clone(),
        due: Instant::now() + stages.patience(),
        watchdog: watchdog.clone(),
        made: OnceLock::new(),
    });
    match options.induction_only {
        true => (plan.max_paths, plan.interludes) = (Some(0), Vec::new()),
        false => plan.interludes.push(induction.clone()),
    }
    let mut found = explore(executable, plan, &watchdog, &mut stages.observer);
    let is_open = found.report.faults.is_empty() || !stages.plan.stops_at_fault;
    let is_stuck = options.induction_only || found.gaps.iter().any(|gap| is_endless(&gap.reason));
    if induction.made.get().is_none() && is_open && is_stuck {
        induction.run(&Vec::from_iter(found.report.faults.iter().map(|fault| fault.inputs.clone())));
    }
    let Some(Attempt { faults, proof }) = induction.made.get() else { return found };
    if let Some(Proof { invariants, assumptions, footprints, paths }) = proof.clone() {
        found.report.forget_gaps();
        (found.gaps, found.cut_by, found.is_proved) = (Default::default(), None, true);
        (found.report.invariants, found.report.paths) = (invariants, paths);
        (found.assumptions, found.footprints) = (assumptions, footprints);
    }
    // A proof leaves out these faults, so none may be lost, even if there was no time to show it.
    let mut trial = stages.nothing_found();
    trial.report.add_faults(faults.clone());
    stages.adopt(&trial, &mut found);
    found
}
