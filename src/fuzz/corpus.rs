//! The inputs that are worth changing further: each took some branch more or less often than any before, or got
//! there with less work.

use std::sync::Arc;

use fastrand::Rng;

use super::genome::Genome;
use crate::effort::Work;
use crate::machine::Comparison;

const MOST_ENTRIES: usize = 4096;
const RECENT: usize = 8;
const MOST_DRAWS: u32 = 8;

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
    /// The entry that gets there with the least work, and that work.
    quickest: usize,
    least_work: Work,
}

#[derive(Clone, Default)]
pub struct Corpus {
    entries: Vec<Arc<Entry>>,
    records: Vec<Record>,
    covered: Vec<u32>,
    added: usize,
    /// The mean of the marks' least work.
    usual_work: Work,
}

impl Record {
    /// A buffer overflows after many rounds, so each step towards more of them is kept.
    fn is_beaten_by(&self, count: u32) -> bool {
        count > self.most + self.most / 32
    }

    /// A short input has few bytes that do not matter, so more of its mutants differ where it counts.
    fn is_undercut_by(&self, work: Work) -> bool {
        self.sizes == 0 || work < self.least_work - self.least_work / 8
    }
}

impl Corpus {
    /// Whether a run with these counts is worth keeping.
    pub fn is_news(&self, counts: &[(u32, u32)], work: Work) -> bool {
        counts.iter().any(|&(mark, count)| {
            let record = self.records.get(mark as usize).copied().unwrap_or_default();
            record.is_beaten_by(count) || record.is_undercut_by(work) || record.sizes & 1 << count.ilog2() == 0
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
            if record.is_undercut_by(entry.work) {
                (record.quickest, record.least_work) = (position, entry.work);
            }
            record.sizes |= 1 << count.ilog2();
        }
        let least = self.covered.iter().map(|&mark| self.records[mark as usize].least_work);
        self.usual_work = least.sum::<Work>() / self.covered.len().max(1) as Work;
        match self.entries.get_mut(position) {
            Some(oldest) => *oldest = entry,
            None => self.entries.push(entry),
        }
        self.added += 1;
    }

    /// An entry that takes far longer than most is picked less often, so that it gets about as much time as they do.
    pub fn pick(&self, random: &mut Rng) -> Option<Arc<Entry>> {
        let mut entry = self.draw(random)?;
        for _ in 0..MOST_DRAWS {
            if random.u64(..=entry.work) <= 2 * self.usual_work {
                break;
            }
            entry = self.draw(random)?;
        }
        Some(entry.clone())
    }

    fn draw(&self, random: &mut Rng) -> Option<&Arc<Entry>> {
        let marks = Some(self.covered.len()).filter(|&count| count > 0)?;
        let record = |position: usize| self.records[self.covered[position] as usize];
        // The marks that were reached last are the nearest to those that have not been.
        let late = random.usize(..marks).max(random.usize(..marks));
        let at = match random.u32(..8) {
            0 => random.usize(..self.entries.len()),
            1 => (self.added - 1 - random.usize(..RECENT.min(self.added))) % MOST_ENTRIES,
            2 => record(late).holder,
            3 | 4 => record(marks - 1 - random.usize(..marks.div_ceil(8))).quickest,
            _ => record(late).quickest,
        };
        self.entries.get(at)
    }
}
