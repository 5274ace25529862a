//! How often one machine has passed each mark of coverage.

use fixedbitset::FixedBitSet;

/// Compiled code takes a count for signed, and stops when it is negative.
const MOST_COUNT: u32 = 1 << 31;

#[derive(Default)]
pub struct Hits {
    counts: Vec<u32>,
    /// The marks that it has passed and that were not known before, in the order in which it met them.
    pub fresh: Vec<u32>,
}

impl Hits {
    /// `known` are the marks that are no news.
    pub fn new(marks: u32, known: &FixedBitSet) -> Hits {
        let mut counts = vec![0; marks as usize];
        known.ones().for_each(|mark| counts[mark] = 1);
        Hits { counts, fresh: Vec::new() }
    }

    #[inline(always)]
    pub fn pass(&mut self, mark: u32) {
        let count = &mut self.counts[mark as usize];
        if *count == 0 {
            self.fresh.push(mark);
        }
        *count += u32::from(*count < MOST_COUNT);
    }

    #[inline(always)]
    pub fn has(&self, mark: u32) -> bool {
        self.counts[mark as usize] > 0
    }

    /// The marks that it has passed, given those that were known.
    pub fn passed(&self, known: &FixedBitSet) -> Vec<u32> {
        let again = known.ones().filter(|&mark| self.counts[mark] > 1).map(|mark| mark as u32);
        again.chain(self.fresh.iter().copied()).collect()
    }

    pub fn counts(&self) -> &[u32] {
        &self.counts
    }

    /// For compiled code: the counts, and the place for the next fresh mark. Each mark is fresh once, so all have room.
    #[inline]
    pub fn lend(&mut self, marks: u32) -> (*mut u32, *mut u32) {
        assert!(self.counts.len() >= marks as usize, "each mark has a count");
        self.fresh.reserve(self.counts.len());
        (self.counts.as_mut_ptr(), self.fresh.as_mut_ptr_range().end)
    }

    /// # Safety
    /// `end` is the place that [`Hits::lend`] gave, moved past the marks that have been written there.
    #[inline]
    pub unsafe fn take_back(&mut self, end: *const u32) {
        unsafe { self.fresh.set_len(end.offset_from_unsigned(self.fresh.as_ptr())) }
    }

    /// Gives each fresh mark with its count, and forgets that it was passed.
    pub fn take_counts(&mut self) -> Vec<(u32, u32)> {
        self.fresh.drain(..).map(|mark| (mark, std::mem::take(&mut self.counts[mark as usize]))).collect()
    }
}
