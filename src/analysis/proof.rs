//! When a run turns to induction, and what it takes from that.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use super::stage::Stages;
use crate::explore::{Explored, Interlude, Kept, Observer, Plan, explore, safe_threads};
use crate::induction::{Attempt, attempt};
use crate::interp::Executable;
use crate::machine::{Goal, InputRules, PathLimits, Reason, Recording, Settings, Witness};

/// Most runs that end at all have ended by now.
const PATIENCE: Duration = Duration::from_secs(1);
const MOST_TIME: Duration = Duration::from_secs(10);
/// With its watchdogs, an attempt takes the address space of so many workers.
const THREADS: usize = 4;
/// Z3 and the unfolding both recurse.
const STACK_BYTES: usize = 64 << 20;

/// A proof has no paths to list, to deal out or to count.
fn applies(stages: &Stages) -> bool {
    let needs = stages.observer.needs();
    matches!(stages.image().settings.goal, Goal::Faults | Goal::Difference(_))
        && stages.plan.merge
        && safe_threads() >= THREADS
        && stages.options.unroll.is_none()
        && !stages.needs_one_tree()
        && needs.listing.is_none()
        && needs.kept != Kept::All
}

fn is_endless(reason: &Reason) -> bool {
    matches!(reason, Reason::Steps | Reason::Decisions | Reason::CallDepth | Reason::TooComplex | Reason::Solver)
}

/// Explores, and makes one attempt at a proof if that takes long or gives up on long paths.
pub fn explore_or_prove(stages: &mut Stages, executable: &Arc<Executable>) -> Explored {
    if !applies(stages) {
        return explore(executable, stages.plan.clone(), &stages.watchdog, &mut stages.observer);
    }
    let own = &executable.image.settings;
    let settings = Settings {
        inputs: InputRules { probes: false, ..own.inputs.clone() },
        record: Recording { locals: true, output: own.goal != Goal::Faults, ..Recording::default() },
        limits: PathLimits { max_decisions: usize::MAX, ..own.limits },
        ..own.clone()
    };
    let (program, options, stops_at_fault) =
        (stages.image().program.clone(), stages.options.clone(), stages.plan.stops_at_fault);
    let (watchdog, limits, made) = (stages.watchdog.clone(), stages.plan.solver.clone(), Arc::new(OnceLock::new()));
    let result = made.clone();
    let prove = Arc::new(move |known: &[Witness]| {
        let run = || {
            let unfolded = options.executable(
                &program,
                Settings {
                    goal: Goal::Faults,
                    inputs: InputRules { settles_garbage: false, ..settings.inputs.clone() },
                    ..settings.clone()
                },
            );
            let confirming = options.executable(&program, settings.clone());
            let watchdog = watchdog.part(|left| MOST_TIME.min(left * 2 / 3));
            attempt([&unfolded, &confirming], known, stops_at_fault, &limits, &watchdog)
        };
        let found = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run);
            thread.map(|own| own.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).unwrap_or_default()
        });
        let is_enough = found.proof.is_some() || stops_at_fault && !found.faults.is_empty();
        result.get_or_init(|| Mutex::new(found));
        is_enough
    });
    let after = stages.watchdog.left().map_or(PATIENCE, |left| PATIENCE.min(left / 10));
    let plan = Plan {
        interlude: Some(Interlude { after, bytes: stages.options.memory() / 8, run: prove.clone() }),
        ..stages.plan.clone()
    };
    let plan = if stages.options.induction_only { Plan { max_paths: Some(0), interlude: None, ..plan } } else { plan };
    let mut found = explore(executable, plan, &stages.watchdog, &mut stages.observer);
    let is_open = found.report.faults.is_empty() || !stops_at_fault;
    if made.get().is_none()
        && is_open
        && (stages.options.induction_only || found.gaps.iter().any(|gap| is_endless(&gap.reason)))
    {
        prove(&Vec::from_iter(found.report.faults.iter().map(|fault| fault.inputs.clone())));
    }
    let Some(Attempt { faults, proof }) =
        made.get().map(|own| std::mem::take(&mut *own.lock().expect("it has one user")))
    else {
        return found;
    };
    let mut trial = stages.nothing_found();
    trial.report.add_faults(faults);
    if let Some(proof) = proof {
        found.report.forget_gaps();
        (found.gaps, found.cut_by) = Default::default();
        (found.report.invariants, found.report.paths, found.assumptions) =
            (proof.invariants, proof.paths, proof.assumptions);
        (found.footprints, found.is_proved) = (proof.footprints, true);
    }
    stages.adopt(&trial, &mut found);
    found
}
