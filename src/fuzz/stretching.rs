//! Makes an input very long by repeating a piece that the program goes round on. That fills a fixed buffer or a counter
//! at once, where a search would take one length at a time.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::ops::Range;

use fastrand::Rng;

use super::genome::Genome;
use crate::outcome::Witness;

/// How often a piece is repeated at first, to see which loops that lengthens.
const TRIAL_REPEATS: usize = 24;
/// Each is a little more than a common capacity.
const REPEATS: [usize; 4] = [300, 1100, 8300, 70_000];
/// In elements.
const LONGEST_PIECE: usize = 4;

/// What the fuzzer keeps about stretching.
#[derive(Clone, Default)]
pub struct Stretching {
    /// The sizes in bytes at which the solver has found that a fault may first be possible.
    aims: BTreeSet<u64>,
    /// A hash for each set of loops that has been stretched.
    done: BTreeSet<u64>,
}

/// One piece of one value of an input.
pub struct Stretch {
    genome: Genome,
    position: usize,
    piece: Range<usize>,
}

impl Stretch {
    pub fn pick(genome: &Genome, random: &mut Rng) -> Option<Stretch> {
        let (position, element) = random.choice(genome.growing())?;
        let count = Some(genome.inputs.0[position].value.to_bytes().len() / element).filter(|&count| count > 0)?;
        let start = random.usize(..count);
        let end = count.min(start + 1 + (random.usize(..LONGEST_PIECE) >> random.u32(..3)));
        let mut genome = genome.clone();
        // Which digit or letter is repeated may decide whether the loop goes on, though they all take one branch.
        if random.bool() {
            let step = random.i8(-9..=9);
            genome.change(position, |bytes| bytes[start * element] = bytes[start * element].wrapping_add_signed(step));
        }
        Some(Stretch { genome, position, piece: start * element..end * element })
    }

    /// `size` gives the new size of the value from its old one.
    fn inputs(&self, size: impl FnOnce(usize) -> usize) -> Witness {
        let mut genome = self.genome.clone();
        genome.change_up_to(self.position, usize::MAX, |bytes| {
            let more = size(bytes.len()).saturating_sub(bytes.len());
            let repeated = Vec::from_iter(bytes[self.piece.clone()].iter().copied().cycle().take(more));
            bytes.splice(self.piece.end..self.piece.end, repeated);
        });
        genome.inputs
    }

    fn repeated(&self, times: usize) -> Witness {
        self.inputs(|size| size + times * self.piece.len())
    }

    pub fn trial(&self) -> Witness {
        self.repeated(TRIAL_REPEATS)
    }
}

impl Stretching {
    pub fn aim_at(&mut self, sizes: &[u64]) {
        for &size in sizes.iter().filter(|&&size| size > TRIAL_REPEATS as u64) {
            if self.aims.insert(size) {
                self.done.clear();
            }
        }
    }

    pub fn absorb(&mut self, other: Stretching) {
        self.done.extend(other.done.into_iter().filter(|_| other.aims == self.aims));
    }

    /// The long inputs to run, unless a trial with these counts of marks has lengthened the same loops before.
    pub fn long_inputs<'s>(
        &mut self,
        stretch: &'s Stretch,
        counts: &[(u32, u32)],
    ) -> impl Iterator<Item = Witness> + use<'s> {
        let mut marks = Vec::from_iter(counts.iter().map(|&(mark, count)| (mark, count as usize >= TRIAL_REPEATS)));
        // The library's loops have no marks, so a trial that lengthens none is known by all that it passes.
        let has_loop = marks.iter().any(|&(_, is_repeated)| is_repeated);
        marks.retain(|&(_, is_repeated)| is_repeated || !has_loop);
        marks.sort_unstable();
        let is_new = self.done.insert(rustc_hash::FxBuildHasher.hash_one((marks, stretch.position)));
        let aimed = self
            .aims
            .clone()
            .into_iter()
            .flat_map(|size| [size, size + 1])
            .map(|size| stretch.inputs(|_| size as usize));
        aimed.chain(REPEATS.into_iter().map(|times| stretch.repeated(times))).take_while(move |_| is_new)
    }
}
