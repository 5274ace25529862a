//! Z3 runs on threads of its own. Each has a new context, so no answer depends on what other turns have asked,
//! and each can be left behind, since Z3 does not always stop when it is told to.

use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use z3::{Context, Model, Params, SatResult, Solver, StatisticsValue};

use crate::effort::{Work, cost};
use crate::solver::layer::Found;
use crate::solver::limits::Meter;
use crate::watchdog;

/// Z3 recurses on the depth of a term.
const STACK_BYTES: usize = 64 << 20;
/// On some products Z3 does not count its steps. It is taken to hang once it needs this many times as long as they should.
const HANGING: u32 = 8;
const LEAST_WAIT: Duration = Duration::from_secs(2);

/// The steps that Z3 may still take for one query.
pub struct Steps {
    left: u32,
}

impl Steps {
    /// Checks the solver's assertions within `most` of the steps. `read` takes the values from a model.
    pub fn check(&mut self, solver: &Solver, most: u32, read: impl FnOnce(Model) -> Option<Vec<u64>>) -> Option<Found> {
        let count = || match solver.get_statistics().value("rlimit count") {
            Some(StatisticsValue::UInt(count)) => count,
            Some(StatisticsValue::Double(count)) => count as u64 as u32,
            None => 0,
        };
        // To Z3, a limit of zero is none.
        let limit = Some(self.left.min(most)).filter(|&limit| limit > 0)?;
        let mut params = Params::new();
        params.set_u32("rlimit", limit);
        params.set_bool("ctrl_c", false);
        solver.set_params(&params);
        let before = count();
        let result = solver.check();
        self.left -= if result == SatResult::Unknown { limit } else { count().wrapping_sub(before).min(limit) };
        match result {
            SatResult::Unsat => Some(Found::Contradiction),
            SatResult::Unknown => None,
            SatResult::Sat => read(solver.get_model()?).map(Found::Model),
        }
    }
}

type Request<S> = Box<dyn FnOnce(&mut S) + Send>;

/// The address of the thread's context, for as long as that lives.
#[derive(Clone, Default)]
struct Handle(Arc<Mutex<Option<RawContext>>>);

struct RawContext(z3_sys::Z3_context);

// SAFETY: it is only given to `Z3_interrupt`, which is meant to be called from another thread.
unsafe impl Send for RawContext {}

impl Handle {
    fn set(&self, context: Option<RawContext>) {
        *self.0.lock().expect("no panic under this lock") = context;
    }

    fn interrupt(&self) {
        if let Some(RawContext(context)) = &*self.0.lock().expect("no panic under this lock") {
            // SAFETY: the thread clears the handle, under this lock, before its context is dropped.
            unsafe { z3_sys::Z3_interrupt(*context) };
        }
    }
}

/// Clears the handle when the thread ends, even by a panic.
struct Lease(Handle);

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.set(None);
    }
}

/// A thread that keeps an `S` between queries. It is started by the first of them.
pub struct Thread<S> {
    running: Option<(Sender<Request<S>>, Handle)>,
    /// Whether a query was left behind.
    pub has_hung: bool,
}

impl<S> Default for Thread<S> {
    fn default() -> Self {
        Thread { running: None, has_hung: false }
    }
}

impl<S: Default + 'static> Thread<S> {
    fn start() -> Option<(Sender<Request<S>>, Handle)> {
        let (sender, requests) = mpsc::channel::<Request<S>>();
        let handle = Handle::default();
        let lease = Lease(handle.clone());
        let serve = move || {
            lease.0.set(Some(RawContext(Context::thread_local().get_z3_context())));
            let mut kept = S::default();
            requests.into_iter().for_each(|request| request(&mut kept));
            drop(lease);
        };
        thread::Builder::new().stack_size(STACK_BYTES).spawn(serve).ok()?;
        Some((sender, handle))
    }

    /// Runs a query with at most so many steps, and counts those that it took.
    pub fn ask(
        &mut self,
        most: u32,
        meter: &Meter,
        solve: impl FnOnce(&mut S, &mut Steps) -> Option<Found> + Send + 'static,
    ) -> Option<Found> {
        if self.running.is_none() {
            meter.spend(1, cost::Z3_CONTEXT)?;
            self.running = Self::start();
        }
        let allowed = meter.left()?.div_ceil(cost::Z3_STEP).min(most.into()) as u32;
        let (requests, handle) = self.running.take()?;
        let (sender, replies) = mpsc::channel();
        let request = move |kept: &mut S| {
            let mut steps = Steps { left: allowed };
            let found = solve(kept, &mut steps);
            sender.send((found, allowed - steps.left)).ok();
        };
        requests.send(Box::new(request)).ok()?;
        let patience = LEAST_WAIT.max(Duration::from_nanos(cost::Z3_STEP * Work::from(allowed)) * HANGING);
        let Some((found, steps)) = watchdog::wait_at_most(&replies, patience, || meter.stop.is_raised()) else {
            // After an interrupt Z3 can answer wrongly, so this context is never asked again.
            handle.interrupt();
            self.has_hung = true;
            meter.spend(allowed as usize, cost::Z3_STEP);
            return None;
        };
        self.running = Some((requests, handle));
        meter.spend(steps as usize, cost::Z3_STEP)?;
        found
    }
}
