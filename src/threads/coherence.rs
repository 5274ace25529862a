//! The order of the writes to each atomic variable, and which of them C11 lets a load give.
//!
//! A load gives only what has been written already, as in RC11, so no value comes out of thin air.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::clock::{Clock, ThreadId};
use crate::list::List;
use crate::memory::{Trie, Value};

#[derive(Clone)]
pub struct Write {
    /// Counts the variable's writes in the order of time.
    pub id: u32,
    pub value: Value,
    pub thread: ThreadId,
    pub step: u32,
    /// The first moment at which each thread has written or read it.
    pub seen: Vec<(ThreadId, u32)>,
    /// What comes before a load that acquires it.
    pub published: Clock,
    /// Whether it has read the write before it, so that none may come between.
    pub is_update: bool,
}

#[derive(Clone, Default)]
pub struct Variable {
    /// In their order of modification. Memory holds the last.
    pub writes: Vec<Arc<Write>>,
    pub next_id: u32,
    /// A thread's later writes are part of the sequence that its last release has begun.
    pub released_by: BTreeMap<ThreadId, Clock>,
    pub has_stale_read: bool,
}

impl Variable {
    pub fn position(&self, id: u32) -> usize {
        self.writes.iter().rposition(|write| write.id == id).expect("a write that was used is kept")
    }

    /// The position of the last write that something before this clock has seen.
    pub fn floor(&self, clock: &Clock) -> usize {
        let is_seen = |write: &Arc<Write>| write.seen.iter().any(|&(thread, moment)| clock.has(thread, moment));
        self.writes.iter().rposition(is_seen).unwrap_or(0)
    }

    pub fn is_gap_before(&self, position: usize) -> bool {
        self.writes.get(position).is_none_or(|write| !write.is_update)
    }
}

/// An atomic access or a fence.
#[derive(Clone)]
pub struct Event {
    pub thread: ThreadId,
    /// Its thread's clock without what it acquires, and with that.
    pub before: Clock,
    pub after: Clock,
    pub is_sequential: bool,
    pub access: Option<Use>,
}

#[derive(Clone, Copy)]
pub struct Use {
    pub variable: u32,
    /// The write that it is, or that it reads.
    pub write: u32,
    pub writes: bool,
}

impl Event {
    pub fn moment(&self) -> u32 {
        self.after.get(self.thread)
    }

    fn happens_before(&self, other: &Event) -> bool {
        other.after.has(self.thread, self.moment())
    }

    /// Whether it does that with no help from its own release or the other's acquire.
    fn strongly_precedes(&self, other: &Event) -> bool {
        other.before.get(self.thread) > self.moment()
    }
}

#[derive(Clone, Default)]
pub struct Coherence {
    pub variables: Trie<Variable>,
    pub count: u32,
    pub events: List<Event>,
    pub has_weak_access: bool,
}

impl Coherence {
    pub fn variable(&self, number: u32) -> &Variable {
        self.variables.get(number.into()).expect("it has been made")
    }

    pub fn variable_mut(&mut self, number: u32) -> &mut Variable {
        self.variables.get_or_insert(number.into(), Variable::default)
    }

    /// Whether the sequentially consistent events still have one order, if this one is added. It reads the write at
    /// `position`, or goes in before that.
    pub fn has_total_order(&self, new: &Event, position: usize) -> bool {
        // A read lies just after its write, and the new write just before the one whose place it takes.
        let rank = |own: Use, position: usize| 4 * position + if own.writes { 2 } else { 3 };
        let old = self.events.iter().map(|event| {
            (event, event.access.map(|own| (own.variable, rank(own, self.variable(own.variable).position(own.write)))))
        });
        let place = new.access.map(|own| (own.variable, rank(own, position) - usize::from(own.writes)));
        let all = Vec::from_iter(old.chain([(new, place)]));
        // A fence stands for the accesses after it at the start of an edge, and for those before it at the end.
        let ends = |&(event, own): &(&Event, Option<(u32, usize)>)| {
            let (mut least, mut greatest) = (BTreeMap::from_iter(own), BTreeMap::from_iter(own));
            for (other, (variable, rank)) in
                all.iter().filter(|_| own.is_none()).filter_map(|&(other, place)| Some((other, place?)))
            {
                if event.happens_before(other) {
                    least.entry(variable).and_modify(|known| *known = rank.min(*known)).or_insert(rank);
                } else if other.happens_before(event) {
                    greatest.entry(variable).and_modify(|known| *known = rank.max(*known)).or_insert(rank);
                }
            }
            (least, greatest)
        };
        let mut left = Vec::from_iter(all.iter().filter(|own| own.0.is_sequential).map(|own| (own.0, ends(own))));
        // The oldest come last, and most often have nothing before them.
        while let Some(first) = (0..left.len()).rev().find(|&candidate| {
            let (event, (_, greatest)) = &left[candidate];
            left.iter().all(|(other, (least, _))| {
                let is_earlier =
                    |(variable, rank): (&u32, &usize)| greatest.get(variable).is_some_and(|own| rank < own);
                std::ptr::eq(*other, *event) || !other.strongly_precedes(event) && !least.iter().any(is_earlier)
            })
        }) {
            left.remove(first);
        }
        left.is_empty()
    }
}
