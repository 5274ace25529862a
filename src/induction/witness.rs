//! Tries for real the inputs that the invariants fail to rule out.

use super::clauses::{Premises, Role};
use super::houdini::Prover;
use crate::explore::{self, Runner};
use crate::inputs::{self, InputKind, Inputs};
use crate::machine::{Source, State};
use crate::memory::Site;
use crate::outcome::{Ending, Fault, FaultKind};
use crate::solver::Model;
use crate::term::Term;
use crate::{record, world};

/// Runs of few rounds are tried first, as powers of two.
const ROUNDS: [u32; 6] = [4, 10, 17, 20, 24, 28];
const MOST_SHRUNK: usize = 6;

pub type Confirmed = ((FaultKind, Site), record::Fault);

/// The fault that a concrete run has, if it has one that counts within so many steps.
pub fn run(runner: &Runner, source: Source, max_steps: u64, counts: impl Fn(&Fault) -> bool) -> Option<Confirmed> {
    let run = runner.run_on(runner.machine(), source, max_steps);
    match &run.ending {
        // Only exploring finds out whether the program has noticed a failure.
        _ if world::has_failed_call(&run.machine) => None,
        Ending::Fault(fault) if run.machine.checks(fault.kind) && counts(fault) => {
            let inputs = run.inputs();
            if !run.machine.state.get::<Inputs>().list.iter().any(|input| input.id.is_outside() || input.id.is_told()) {
                return Some((fault.key(), record::Fault::new(&run.machine, fault, inputs)));
            }
            // Only a run on given inputs tells what the world has done.
            let again = runner.run_for(&inputs, max_steps);
            Some((fault.key(), explore::simplified(runner, &again, again.confirms(fault)?, again.inputs())))
        }
        _ => None,
    }
}

impl Prover<'_> {
    /// A model with the fewest rounds that it can have, to within [`ROUNDS`], and small inputs. Also that bound.
    fn small_model(&mut self, premises: &Premises, conditions: &[Term], state: &State) -> Option<(Model, u64)> {
        let terms = self.terms;
        let counts = premises.context.iter().filter_map(|&predicate| match self.system.predicates[predicate].role {
            Role::Loop { rounds, .. } => Some(rounds),
            _ => None,
        });
        let (mut conditions, mut model, bound) = ROUNDS.into_iter().find_map(|bits| {
            let few = counts.clone().map(|rounds| terms.ule(rounds, Term::long(1 << bits)));
            let conditions = Vec::from_iter(few.chain(conditions.iter().copied()));
            let model = self.solver.satisfy(terms, &conditions)??;
            Some((conditions, model, 1u64 << bits))
        })?;
        let numbers = state.get::<Inputs>().list.iter().filter_map(|input| match input.kind {
            InputKind::Scalar { value, is_float: false } => Some(value),
            _ => None,
        });
        let most = counts.map(|rounds| model.value(rounds)).max().unwrap_or(0);
        for value in numbers.take(MOST_SHRUNK) {
            for limit in [most + 4, 4 * bound].into_iter().filter(|&limit| limit >> (value.width() - 1) == 0) {
                conditions.push(terms.ule(value, value.like(limit)));
                if let Some(Some(smaller)) = self.solver.satisfy(terms, &conditions) {
                    model = smaller;
                    break;
                }
                conditions.pop();
            }
        }
        Some((model, bound))
    }

    /// `conditions` are those of a query on the premises, which end in the state.
    pub fn try_inputs(
        &mut self,
        runner: &Runner,
        premises: &Premises,
        conditions: &[Term],
        state: &State,
    ) -> Option<Confirmed> {
        let (model, rounds) = self.small_model(premises, conditions, state)?;
        let mut machine = runner.machine();
        *machine.state = state.clone();
        // The run may go past the state, and use a pointer that had yet to get its object there.
        let has_objects = state.get::<Inputs>().list.iter().any(|input| input.pointee().is_some());
        let counts = |fault: &Fault| match fault.kind {
            // A model may have any number where such an object should have a pointer.
            FaultKind::NullDereference if has_objects => false,
            _ => !fault.is_stray() || self.system.hazards.iter().any(|hazard| hazard.fault == Some(fault.key())),
        };
        run(
            runner,
            Source::Invented(&inputs::witness_of(&machine, &model)),
            state.steps.max(64).saturating_mul(16 * rounds) + (1 << 20),
            counts,
        )
    }
}
