//! A sequence without its past, for a proof about any number of calls.

use std::sync::Arc;

use super::record::{Standing, Task};
use super::{Held, Purpose, Sequence, Step};
use crate::machine::Machine;
use crate::memory::Value;

/// All that decides how a sequence goes on, apart from the values that the caller holds.
#[derive(Clone, PartialEq)]
pub struct Plot {
    step: Option<Step>,
    agenda: Vec<Task>,
    held: Vec<Holding>,
    has_made_objects: bool,
}

#[derive(Clone, PartialEq)]
struct Holding {
    kind: Arc<str>,
    block: Option<(u64, bool)>,
    is_owned: bool,
    standing: Standing,
    /// Which words of a struct were set when the entry was called, since it must leave those set.
    was_set: Vec<bool>,
}

/// So many bytes at the start of a struct are told apart by whether they are set.
const LONGEST_TOLD: u64 = 1024;

impl Sequence {
    /// What the caller could still use or free.
    pub fn roots(&self) -> Vec<Value> {
        self.held.iter().map(|held| held.value).chain(self.results.clone()).collect()
    }

    /// The values that later calls may be given.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.held.iter_mut().map(|held| &mut held.value).chain(&mut self.entry_result)
    }

    /// Drops the calls that are over and the objects that no later one takes. Gives the values that the caller lets go.
    pub fn forget_past(&mut self, is_in_call: bool) -> Vec<Value> {
        self.steps.drain(..self.steps.len() - usize::from(is_in_call));
        self.steps.iter_mut().for_each(|step| step.operands.clear());
        (self.changes, self.choices, self.earlier_steps) = (0, 0, self.earlier_steps.map(|_| 0));
        let mut places = Vec::new();
        let mut steps = Vec::from_iter(&mut self.steps);
        for task in &mut self.agenda {
            match task {
                Task::Call(step) => steps.push(step),
                Task::Change(held) => places.push(held),
                Task::Earlier => {}
            }
        }
        places.extend(steps.into_iter().flat_map(|step| step.subjects.iter_mut().flatten().chain(&mut step.makes)));
        let is_kept =
            |at: &usize| self.held[*at].standing != Standing::Spare || places.iter().any(|place| **place == *at);
        let kept = Vec::from_iter((0..self.held.len()).filter(is_kept));
        places.into_iter().for_each(|place| *place = kept.partition_point(|&at| at < *place));
        let mut let_go = std::mem::take(&mut self.results);
        for (at, held) in std::mem::take(&mut self.held).into_iter().enumerate() {
            if kept.contains(&at) { self.held.push(held) } else { let_go.push(held.value) }
        }
        let_go
    }

    pub fn plot(&self, machine: &Machine) -> Plot {
        let step = self.steps.last().cloned();
        let before = self.before.as_ref().filter(|_| step.as_ref().is_some_and(|step| step.purpose == Purpose::Entry));
        let was_set = |held: &Held| {
            let content = &before?.get(&machine.image.globals, held.value.origin().as_object()?)?.content;
            let is_set = |at: u64| content.load(machine.terms, at, 1).is_ok_and(Value::is_defined);
            Some((0..held.block?.0.min(LONGEST_TOLD)).map(is_set).collect())
        };
        let holding = |held: &Held| Holding {
            kind: held.subject.kind.clone(),
            block: held.block,
            is_owned: held.is_owned,
            standing: held.standing,
            was_set: was_set(held).unwrap_or_default(),
        };
        let held = self.held.iter().map(holding).collect();
        Plot { step, agenda: self.agenda.clone(), held, has_made_objects: self.earlier_steps.is_some() }
    }
}
