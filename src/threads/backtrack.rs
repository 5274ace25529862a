//! The states that a path's reversals call for.
//!
//! All the paths through a node share what has been tried there. So only the turn that has made a node may claim from
//! it, and after that only the scheduler, which takes in the turns in a fixed order.

use std::sync::{Arc, PoisonError};

use super::component::{Threads, has_started, threads_mut};
use super::trace::{Node, Reversal, Step, Trace};
use crate::effort::{Work, cost};
use crate::machine::{Machine, State};

pub struct Backtrack {
    steps: Arc<[Arc<Step>]>,
    reversal: Reversal,
}

impl Backtrack {
    fn node(&self) -> &Arc<Node> {
        self.steps[self.reversal.step as usize - 1].node.as_ref().expect("only such a step is reversed")
    }

    pub fn is_own(&self, machine: &Machine) -> bool {
        machine.search.as_ref().is_some_and(|search| Arc::ptr_eq(search, &self.node().owner))
    }

    /// Two with the same key ask for the same.
    pub fn key(&self) -> (usize, Vec<usize>) {
        (Arc::as_ptr(self.node()).addr(), self.reversal.initials.clone())
    }

    /// The state that runs one of the threads, unless another path has seen to that.
    pub fn claim(&self) -> Option<Box<State>> {
        let (node, Reversal { step, initials }) = (self.node(), &self.reversal);
        let mut covered = node.covered.lock().unwrap_or_else(PoisonError::into_inner);
        initials.iter().all(|own| !covered.contains(own)).then_some(())?;
        let mut state = node.state.clone();
        let threads = state.get_mut::<Threads>();
        threads.trace =
            Trace { steps: self.steps[..*step as usize - 1].into(), node: Some(node.clone()), ..Trace::default() };
        (threads.asleep, threads.answer) = (covered.clone(), Some(initials[0] as u32 + 1));
        covered.push(initials[0]);
        Some(state)
    }
}

/// For a path that has ended, the earliest first.
pub fn take_backtracks(machine: &mut Machine) -> Vec<Backtrack> {
    if !has_started(machine) {
        return Vec::new();
    }
    let Trace { steps, mut reversals, .. } = std::mem::take(&mut threads_mut(machine).trace);
    machine.terms.spend(cost::ITEM * steps.len() as Work + cost::GENERAL_STEP * reversals.len() as Work);
    reversals.sort_by_key(|reversal| reversal.step);
    let steps = Arc::<[Arc<Step>]>::from(steps);
    reversals.into_iter().map(|reversal| Backtrack { steps: steps.clone(), reversal }).collect()
}
