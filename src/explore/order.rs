//! Which states run next. An order is a way to cut a depth-first stack into ranked pieces.

use std::sync::Arc;

use super::pool::{Piece, Stack};
use crate::machine::State;

/// Up to this many stacks take turns, so that no part of the tree starves the others.
const MOST_SHARING: usize = 64;

/// The order in which paths are explored. A complete run prints the same whichever it is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Search {
    /// Depth first, which needs the least memory.
    Dfs,
    /// Breadth first, by the number of branches taken.
    Bfs,
    /// At random, from a seed.
    Random,
    /// Branches that no path has taken come first; the rest take turns.
    #[default]
    Coverage,
}

/// Ranks a state, lowest first. `None` drops it, so it must mean that the state cannot matter.
pub type Guide = Arc<dyn Fn(&State) -> Option<u64> + Send + Sync>;

pub struct Order {
    pub search: Search,
    pub guide: Option<Guide>,
    pub random: fastrand::Rng,
}

/// What the rest of the run needs from a cut.
pub struct Demand {
    pub waiting: usize,
    pub turns: u64,
    pub is_hungry: bool,
    pub is_short_of_memory: bool,
}

impl Order {
    /// Whether each state is ranked by itself, so that a turn ends at a fork.
    pub fn ranks_states(&self) -> bool {
        self.guide.is_some() || matches!(self.search, Search::Bfs | Search::Random)
    }

    /// The pieces come top first.
    pub fn cut(&mut self, mut stack: Stack, demand: Demand) -> Vec<Piece> {
        let mut pieces = Vec::new();
        if demand.is_short_of_memory {
            pieces.push(Piece { rank: 0, stack });
        } else if self.ranks_states() {
            let ranked = |state: Box<State>| Some(Piece { rank: self.rank(&state, &demand)?, stack: vec![state] });
            pieces.extend(stack.into_iter().rev().filter_map(ranked));
        } else {
            let by_coverage = self.search == Search::Coverage;
            let shares = stack.len() > 1 && (demand.is_hungry || by_coverage && demand.waiting < MOST_SHARING);
            let bottom = if shares { 1 + stack.len() / 16 } else { 0 };
            for top in (1..stack.len()).rev() {
                if top == bottom || by_coverage && stack[top - 1].discovered {
                    pieces.push(Piece { rank: 0, stack: stack.split_off(top) });
                }
            }
            pieces.push(Piece { rank: 0, stack });
            for (position, piece) in pieces.iter_mut().enumerate() {
                let is_new = piece.stack.last().is_some_and(|state| state.discovered);
                piece.rank = u64::from(if by_coverage { !is_new } else { position > 0 });
            }
        }
        pieces.retain(|piece| !piece.stack.is_empty());
        pieces
    }

    fn rank(&mut self, state: &State, demand: &Demand) -> Option<u64> {
        match (&self.guide, self.search) {
            (Some(guide), _) => guide(state),
            (None, Search::Random) => Some(demand.turns + self.random.u64(..2 * demand.waiting as u64 + 4)),
            (None, _) => Some(0),
        }
    }
}
