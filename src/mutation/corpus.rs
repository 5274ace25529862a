//! The inputs that are worth changing further: each took some branch more or less often than any before.

use fastrand::Rng;

use crate::machine::Comparison;
use crate::outcome::Witness;

const MOST_ENTRIES: usize = 4096;
const RECENT: usize = 8;

pub struct Entry {
    pub inputs: Witness,
    /// Some of those that its run found unequal.
    pub comparisons: Vec<Comparison>,
    /// Whether it, or an input that it came from, got past a checksum by a repair.
    pub needs_repairs: bool,
}

/// What the runs so far have done at one mark.
#[derive(Clone, Copy, Default)]
struct Record {
    /// A bit for each power of two that a run's count has been near.
    sizes: u32,
    most: u32,
    /// The entry that has that count.
    holder: usize,
}

#[derive(Default)]
pub struct Corpus {
    entries: Vec<Entry>,
    records: Vec<Record>,
    covered: Vec<u32>,
    added: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum News {
    None,
    Count,
    Branch,
}

impl Corpus {
    /// Takes in a run's count for each mark. If that is news, the run must be added next.
    pub fn weigh(&mut self, counts: impl Iterator<Item = (u32, u32)>) -> News {
        let mut news = News::None;
        for (mark, count) in counts {
            self.records.resize(self.records.len().max(mark as usize + 1), Record::default());
            let (record, size) = (&mut self.records[mark as usize], 1 << count.ilog2());
            if record.sizes == 0 {
                news = News::Branch;
                self.covered.push(mark);
            }
            // A buffer overflows after many rounds, so each step towards more of them is kept.
            if count > record.most + record.most / 32 {
                (record.most, record.holder, news) = (count, self.added % MOST_ENTRIES, news.max(News::Count));
            }
            news = news.max(if record.sizes & size == 0 { News::Count } else { News::None });
            record.sizes |= size;
        }
        news
    }

    pub fn add(&mut self, entry: Entry) {
        match self.entries.get_mut(self.added % MOST_ENTRIES) {
            Some(oldest) => *oldest = entry,
            None => self.entries.push(entry),
        }
        self.added += 1;
    }

    pub fn added(&self) -> usize {
        self.added
    }

    pub fn pick(&self, random: &mut Rng) -> Option<&Entry> {
        let at = match random.u32(..4) {
            _ if self.covered.is_empty() => return None,
            0 => random.usize(..self.entries.len()),
            1 => (self.added - 1 - random.usize(..RECENT.min(self.added))) % MOST_ENTRIES,
            _ => self.records[self.covered[random.usize(..self.covered.len())] as usize].holder,
        };
        self.entries.get(at)
    }
}
