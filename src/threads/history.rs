//! The last accesses of each thread to each place.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::clock::{Clock, ThreadId};
use crate::list::List;
use crate::machine::{Access, Intent};
use crate::memory::{ObjectId, Site, Trie};
use crate::term::{Term, Terms};

/// An access is filed under each cell of this many bytes that it meets, unless those are many.
const CELL: i64 = 16;
const MOST_CELLS: i64 = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    pub object: ObjectId,
    pub offset: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Plain,
    Atomic,
    /// By a function such as `pthread_mutex_lock`, to its lock.
    Lock,
    /// By the library to its own state, which it guards itself.
    Library,
}

#[derive(Clone)]
pub struct Touch {
    pub access: Access,
    pub kind: Kind,
    /// The offsets that it may reach.
    pub span: Range<i64>,
}

impl Touch {
    pub fn new(terms: &Terms, access: Access, kind: Kind) -> Touch {
        let (offsets, longest) = (terms.bounds(access.offset), terms.bounds(access.length).max);
        Touch { access, kind, span: offsets.signed_min..offsets.signed_max.saturating_add_unsigned(longest) }
    }

    pub fn at(address: Address, bytes: u8, intent: Intent, kind: Kind) -> Touch {
        let (offset, length) = (Term::long(address.offset as u64), Term::long(bytes.into()));
        let access = Access { object: address.object, guard: Term::TRUE, offset, length, intent };
        Touch { access, kind, span: address.offset..address.offset + i64::from(bytes) }
    }

    pub fn writes(&self) -> bool {
        self.access.intent == Intent::Write
    }

    pub fn may_meet(&self, span: &Range<i64>) -> bool {
        self.span.start < span.end && span.start < self.span.end
    }

    /// The condition under which both happen, and have a byte in common.
    pub fn meets(&self, terms: &Terms, other: &Touch) -> Term {
        let (own, other) = (self.access, other.access);
        let starts_in = |inner: Access, outer: Access| terms.ult(terms.sub(inner.offset, outer.offset), outer.length);
        terms.all([own.guard, other.guard, terms.or(starts_in(own, other), starts_in(other, own))])
    }

    fn cells(&self) -> Option<Range<u64>> {
        let cells = self.span.start / CELL..(self.span.end - 1) / CELL + 1;
        (self.span.start >= 0 && cells.end - cells.start <= MOST_CELLS).then_some(cells.start as u64..cells.end as u64)
    }
}

/// Where a thread is, and the locks that it holds.
#[derive(Clone)]
pub struct Whereabouts {
    /// Innermost first.
    pub stack: Vec<Site>,
    pub held: Vec<Address>,
}

#[derive(Clone)]
pub struct Record {
    pub touch: Touch,
    pub thread: ThreadId,
    /// By its thread's clock.
    pub moment: u32,
    /// Its step in the trace.
    pub step: u32,
    /// Among all the accesses of the path: its own place, and that of the last one here which changed something.
    pub time: u64,
    pub changed_at: u64,
    /// Only a run that is to be reported keeps this.
    pub whereabouts: Option<Arc<Whereabouts>>,
}

/// What threads synchronise through.
#[derive(Clone, Default)]
pub struct Channel {
    /// What has been published there.
    pub clock: Clock,
    /// The steps of the trace that have used it.
    pub steps: List<u32>,
}

#[derive(Clone, Default)]
pub struct Past {
    cells: Trie<Vec<Record>>,
    wide: Arc<Vec<Record>>,
    /// By their offsets.
    pub channels: BTreeMap<i64, Channel>,
    /// For the offset of each atomic variable, its size and its number.
    pub atomics: BTreeMap<i64, (u8, u32)>,
}

impl Past {
    /// Those that may meet the span. One may come more than once.
    pub fn meeting(&self, span: &Range<i64>) -> impl Iterator<Item = &Record> {
        let [first, last] = [span.start, span.end.saturating_sub(1)].map(|offset| (offset.max(0) / CELL) as u64);
        let filed = self.cells.entries(first, last).into_iter().flat_map(|(_, records)| records);
        let span = span.clone();
        filed.chain(&*self.wide).filter(move |record| record.touch.may_meet(&span))
    }

    pub fn all(&self) -> impl Iterator<Item = &Record> {
        self.meeting(&(i64::MIN..i64::MAX))
    }

    /// It takes the place of its thread's earlier one of the same kind and extent.
    pub fn add(&mut self, new: Record) {
        let shape = |own: &Record| {
            let Access { guard, offset, length, intent, .. } = own.touch.access;
            (own.thread, own.touch.kind, intent, offset, length, guard)
        };
        let file = |records: &mut Vec<Record>| match records.iter_mut().rfind(|old| shape(old) == shape(&new)) {
            Some(old) => *old = Record { changed_at: old.changed_at.max(new.changed_at), ..new.clone() },
            None => records.push(new.clone()),
        };
        match new.touch.cells() {
            Some(cells) => cells.for_each(|cell| file(self.cells.get_or_insert(cell, Vec::new))),
            None => file(Arc::make_mut(&mut self.wide)),
        }
    }
}

#[derive(Clone, Default)]
pub struct History {
    objects: Trie<Past>,
    /// How many accesses there have been.
    pub time: u64,
}

impl History {
    pub fn of(&self, object: ObjectId) -> Option<&Past> {
        self.objects.get(object.0.into())
    }

    pub fn of_mut(&mut self, object: ObjectId) -> &mut Past {
        self.objects.get_or_insert(object.0.into(), Past::default)
    }

    pub fn channel(&self, address: Address) -> Option<&Channel> {
        self.of(address.object)?.channels.get(&address.offset)
    }

    pub fn channel_mut(&mut self, address: Address) -> &mut Channel {
        self.of_mut(address.object).channels.entry(address.offset).or_default()
    }

    pub fn forget(&mut self, object: ObjectId) {
        self.objects.set(object.0.into(), None);
    }

    /// What the thread has read after that time, each with its object's past.
    pub fn reads_since(&self, thread: ThreadId, since: u64) -> impl Iterator<Item = (&Past, &Record)> {
        let all =
            self.objects.entries(0, u64::MAX).into_iter().flat_map(|(_, past)| past.all().map(move |own| (past, own)));
        all.filter(move |(_, own)| own.thread == thread && own.time > since && !own.touch.writes())
    }

    /// Whether another thread has changed something that this one had read after that time.
    pub fn is_outdated(&self, thread: ThreadId, since: u64) -> bool {
        self.reads_since(thread, since).any(|(past, read)| {
            past.meeting(&read.touch.span).any(|write| write.thread != thread && write.changed_at > since)
        })
    }
}
