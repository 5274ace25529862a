//! Disjoint parts of the tree. Every shard grows the same top of it, then keeps its own leaves.

use super::worker::Worker;
use super::{Piece, Shard};

/// Subtrees differ in size, so each shard gets many.
const PIECES_PER_SHARD: usize = 128;
const MOST_PIECES: usize = 100_000;
/// Ends the shared work on a program that seldom forks.
const MOST_ROUNDS: usize = 4096;
/// The rounds to wait for a wider tree, once there is a piece for each shard.
const PATIENCE: usize = 32;

/// Replaces the first stack by this shard's share. No step here depends on time or on threads.
pub fn deal(shard: Shard, worker: &mut Worker, piece: &mut Piece) {
    let count = shard.count as usize;
    worker.dealer = Some((shard, 0));
    let (mut widest, mut widened_in) = (0, 0);
    for round in 0..MOST_ROUNDS {
        let width = piece.stack.len();
        if width > widest {
            (widest, widened_in) = (width, round);
        }
        let has_stalled = width >= count && round - widened_in >= PATIENCE;
        if worker.is_stopped() || has_stalled || !(1..MOST_PIECES.min(PIECES_PER_SHARD * count)).contains(&width) {
            break;
        }
        for state in std::mem::take(&mut piece.stack) {
            worker.advance(state, piece);
        }
    }
    worker.dealer = None;
    // Neighbours are alike in a regular way, which dealing in turn would follow.
    let mut owners: Vec<usize> = (0..piece.stack.len()).map(|position| position % count + 1).collect();
    let mut random = fastrand::Rng::with_seed(0);
    owners.chunks_mut(count).for_each(|round| random.shuffle(round));
    let mut owners = owners.into_iter();
    // If it was stopped, all that is left must show as a gap.
    let is_stopped = worker.is_stopped();
    piece.stack.retain(|_| is_stopped || owners.next() == Some(shard.index as usize));
}
