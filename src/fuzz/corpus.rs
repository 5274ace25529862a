//! The inputs that are worth changing further: each took some branch more or less often than any before.

use std::sync::Arc;

use fastrand::Rng;

use super::genome::Genome;
use crate::effort::Work;
use crate::machine::Comparison;

const MOST_ENTRIES: usize = 4096;
const RECENT: usize = 8;

pub struct Entry {
    pub genome: Genome,
    /// How often its run passed each mark.
    pub counts: Vec<(u32, u32)>,
    pub work: Work,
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

#[derive(Clone, Default)]
pub struct Corpus {
    entries: Vec<Arc<Entry>>,
    records: Vec<Record>,
    covered: Vec<u32>,
    added: usize,
}

impl Record {
    /// A buffer overflows after many rounds, so each step towards more of them is kept.
    fn is_beaten_by(&self, count: u32) -> bool {
        count > self.most + self.most / 32
    }
}

impl Corpus {
    /// Whether a run with these counts is worth keeping.
    pub fn is_news(&self, counts: &[(u32, u32)]) -> bool {
        counts.iter().any(|&(mark, count)| {
            let record = self.records.get(mark as usize).copied().unwrap_or_default();
            record.is_beaten_by(count) || record.sizes & 1 << count.ilog2() == 0
        })
    }

    pub fn add(&mut self, entry: Arc<Entry>) {
        let position = self.added % MOST_ENTRIES;
        for &(mark, count) in &entry.counts {
            self.records.resize(self.records.len().max(mark as usize + 1), Record::default());
            let record = &mut self.records[mark as usize];
            self.covered.extend((record.sizes == 0).then_some(mark));
            if record.is_beaten_by(count) {
                record.most = count;
                record.holder = position;
            }
            record.sizes |= 1 << count.ilog2();
        }
        match self.entries.get_mut(position) {
            Some(oldest) => *oldest = entry,
            None => self.entries.push(entry),
        }
        self.added += 1;
    }

    pub fn pick(&self, random: &mut Rng) -> Option<Arc<Entry>> {
        let at = match random.u32(..4) {
            _ if self.covered.is_empty() => return None,
            0 => random.usize(..self.entries.len()),
            1 => (self.added - 1 - random.usize(..RECENT.min(self.added))) % MOST_ENTRIES,
            _ => self.records[self.covered[random.usize(..self.covered.len())] as usize].holder,
        };
        self.entries.get(at).cloned()
    }
}
