//! The order in which wires are decided: the one that took part in a conflict most lately comes first.

#[derive(Clone, Copy, Default)]
struct Link {
    later: u32,
    earlier: u32,
    rank: i64,
}

/// A ring of wires, from the highest rank to the lowest. Wire 0, the constant, joins its ends.
pub struct Queue {
    links: Vec<Link>,
    clock: i64,
    /// No wire before this one is open.
    cursor: u32,
}

impl Default for Queue {
    fn default() -> Self {
        Queue { links: vec![Link { rank: i64::MIN, ..Link::default() }], clock: 0, cursor: 0 }
    }
}

impl Queue {
    pub fn add(&mut self, wire: usize, is_first: bool) {
        self.links.resize(self.links.len().max(wire + 1), Link::default());
        self.clock += 1;
        let (earlier, later) = if is_first { (0, self.links[0].later) } else { (self.links[0].earlier, 0) };
        self.links[wire] = Link { earlier, later, rank: if is_first { self.clock } else { -self.clock } };
        self.links[earlier as usize].later = wire as u32;
        self.links[later as usize].earlier = wire as u32;
    }

    /// Puts wires that have values first, keeping their order.
    pub fn promote(&mut self, wires: &mut [u32]) {
        wires.sort_unstable_by_key(|&wire| self.links[wire as usize].rank);
        for &wire in &*wires {
            let Link { earlier, later, .. } = self.links[wire as usize];
            self.links[earlier as usize].later = later;
            self.links[later as usize].earlier = earlier;
            if self.cursor == wire {
                self.cursor = later;
            }
            self.add(wire as usize, true);
        }
    }

    #[inline]
    pub fn reopen(&mut self, wire: usize) {
        if self.links[wire].rank > self.links[self.cursor as usize].rank {
            self.cursor = wire as u32;
        }
    }

    /// There must be one.
    pub fn first_open(&mut self, is_open: impl Fn(usize) -> bool) -> usize {
        while !is_open(self.cursor as usize) {
            self.cursor = self.links[self.cursor as usize].later;
        }
        self.cursor as usize
    }
}
