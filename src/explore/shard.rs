//! Disjoint parts of the tree. Every shard grows the same top of it, then keeps its own leaves.

use std::str::FromStr;

use super::pool::Task;
use super::worker::Worker;

const MOST_SHARDS: u32 = 10_000;
/// Subtrees differ in size, so each shard gets many.
const PIECES_PER_SHARD: usize = 128;
const MOST_PIECES: usize = 100_000;
/// Ends the shared work on a program that seldom forks.
const MOST_ROUNDS: usize = 4096;
/// The rounds to wait for a wider tree, once there is a piece for each shard.
const PATIENCE: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    /// From 1.
    pub index: u32,
    pub count: u32,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) && count <= MOST_SHARDS => Ok(Shard { index, count }),
            _ => Err(format!("expected I/N, with I from 1 to N and N at most {MOST_SHARDS}")),
        }
    }
}

/// Hands out in turn the paths that end in the top of the tree, which every shard meets.
pub struct Dealer {
    shard: Shard,
    dealt: u32,
}

impl Dealer {
    pub fn keeps_next(&mut self) -> bool {
        self.dealt = self.dealt % self.shard.count + 1;
        self.dealt == self.shard.index
    }
}

impl Shard {
    /// Replaces the first stack by this shard's share. No step here depends on time or on threads.
    pub(super) fn deal<T>(self, worker: &mut Worker<T>, task: &mut Task) {
        let count = self.count as usize;
        worker.dealer = Some(Dealer { shard: self, dealt: 0 });
        let (mut widest, mut widened_in) = (0, 0);
        for round in 0..MOST_ROUNDS {
            let width = task.stack.len();
            if width > widest {
                (widest, widened_in) = (width, round);
            }
            let has_stalled = width >= count && round - widened_in >= PATIENCE;
            if worker.is_stopped() || has_stalled || !(1..MOST_PIECES.min(PIECES_PER_SHARD * count)).contains(&width) {
                break;
            }
            for state in std::mem::take(&mut task.stack) {
                worker.advance(state, task);
            }
        }
        worker.dealer = None;
        // Neighbours are alike in a regular way, which dealing in turn would follow.
        let mut owners: Vec<usize> = (0..task.stack.len()).map(|position| position % count + 1).collect();
        let mut random = fastrand::Rng::with_seed(0);
        owners.chunks_mut(count).for_each(|round| random.shuffle(round));
        let mut owners = owners.into_iter();
        // If it was stopped, all that is left must show as a gap.
        let is_stopped = worker.is_stopped();
        task.stack.retain(|_| is_stopped || owners.next() == Some(self.index as usize));
    }
}
