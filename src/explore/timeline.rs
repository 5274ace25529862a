//! Puts what turns find back into depth-first order, whichever order they find it in.
//!
//! Each stack of states writes to a segment of its own. When a stack is cut, the lower part would
//! have run next, so its segment goes directly after.

use rustc_hash::FxHashMap;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SegmentId(u64);

struct Segment<T> {
    items: Vec<T>,
    is_closed: bool,
    previous: Option<SegmentId>,
    next: Option<SegmentId>,
}

pub struct Timeline<T> {
    segments: FxHashMap<SegmentId, Segment<T>>,
    /// The first segment that is still open, whose items are ready at once.
    head: Option<SegmentId>,
    tail: Option<SegmentId>,
    last_id: u64,
    ready: Vec<T>,
    held: usize,
}

impl<T> Default for Timeline<T> {
    fn default() -> Timeline<T> {
        Timeline { segments: FxHashMap::default(), head: None, tail: None, last_id: 0, ready: Vec::new(), held: 0 }
    }
}

impl<T> Timeline<T> {
    pub fn head(&self) -> Option<SegmentId> {
        self.head
    }

    /// The numbers of items that can be taken, and that wait for earlier ones.
    pub fn backlog(&self) -> (usize, usize) {
        (self.ready.len(), self.held)
    }

    fn segment(&mut self, id: SegmentId) -> &mut Segment<T> {
        self.segments.get_mut(&id).expect("links lead to segments")
    }

    pub fn append(&mut self, id: SegmentId, items: &mut Vec<T>) {
        if self.head == Some(id) {
            self.ready.append(items);
        } else {
            self.held += items.len();
            self.segment(id).items.append(items);
        }
    }

    pub fn open_after(&mut self, earlier: SegmentId) -> SegmentId {
        self.open(Some(earlier))
    }

    pub fn open_last(&mut self) -> SegmentId {
        self.open(self.tail)
    }

    /// `previous` is `None` only if there is no segment.
    fn open(&mut self, previous: Option<SegmentId>) -> SegmentId {
        self.last_id += 1;
        let id = SegmentId(self.last_id);
        let next = match previous {
            Some(previous) => self.segment(previous).next.replace(id),
            None => self.head.replace(id),
        };
        match next {
            Some(next) => self.segment(next).previous = Some(id),
            None => self.tail = Some(id),
        }
        self.segments.insert(id, Segment { items: Vec::new(), is_closed: false, previous, next });
        id
    }

    pub fn close(&mut self, id: SegmentId) {
        self.segment(id).is_closed = true;
        if self.segment(id).items.is_empty() {
            self.unlink(id);
        }
        while let Some(head) = self.head {
            let mut items = std::mem::take(&mut self.segment(head).items);
            self.held -= items.len();
            self.ready.append(&mut items);
            if !self.segment(head).is_closed {
                break;
            }
            self.unlink(head);
        }
    }

    fn unlink(&mut self, id: SegmentId) {
        let Segment { previous, next, .. } = self.segments.remove(&id).expect("a segment is unlinked once");
        match previous {
            Some(previous) => self.segment(previous).next = next,
            None => self.head = next,
        }
        match next {
            Some(next) => self.segment(next).previous = previous,
            None => self.tail = previous,
        }
    }

    pub fn take_ready(&mut self) -> Vec<T> {
        std::mem::take(&mut self.ready)
    }

    /// Each segment in order, with the items that it held back.
    pub fn take_held(&mut self) -> Vec<(SegmentId, Vec<T>)> {
        let order = Vec::from_iter(std::iter::successors(self.head, |id| self.segments[id].next));
        self.held = 0;
        order.into_iter().map(|id| (id, std::mem::take(&mut self.segment(id).items))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_come_out_in_order_however_the_work_is_cut_and_interleaved() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut timeline = Timeline::default();
            let first = timeline.open_last();
            let (mut open, mut taken) = (vec![(first, 0..100)], Vec::new());
            while !open.is_empty() {
                let (id, mut range) = open.swap_remove(random.usize(..open.len()));
                timeline.append(id, &mut range.by_ref().take(random.usize(..3)).collect());
                if range.is_empty() {
                    timeline.close(id);
                } else {
                    let cut = random.u32(range.start..=range.end);
                    open.extend([(id, range.start..cut), (timeline.open_after(id), cut..range.end)]);
                }
                taken.extend(timeline.take_ready());
            }
            assert_eq!(taken, (0..100).collect::<Vec<_>>());
            assert!(timeline.segments.is_empty());
        }
    }
}
