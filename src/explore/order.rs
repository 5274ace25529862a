//! Which states run next. An order is a way to cut a depth-first stack into ranked pieces.

use std::sync::Arc;

use super::Frontier;
use crate::machine::{State, States};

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

impl Order {
    /// Whether each state is ranked by itself, so that a piece is put back at each fork.
    pub fn ranks_states(&self) -> bool {
        self.guide.is_some() || matches!(self.search, Search::Bfs | Search::Random)
    }

    /// Cuts a stack into ranked ones, the top first. With `shares`, some of its bottom is set apart for another turn.
    pub fn cut(&mut self, mut stack: States, shares: bool, frontier: &Frontier) -> Vec<(u64, States)> {
        if self.ranks_states() {
            return stack
                .into_iter()
                .rev()
                .filter_map(|state| Some((self.rank(&state, frontier)?, vec![state])))
                .collect();
        }
        let by_coverage = self.search == Search::Coverage;
        let bottom = if shares { 1 + stack.len() / 16 } else { 0 };
        let mut parts = Vec::new();
        for top in (1..stack.len()).rev() {
            if top == bottom || by_coverage && stack[top - 1].discovered {
                parts.push(stack.split_off(top));
            }
        }
        parts.extend((!stack.is_empty()).then_some(stack));
        let ranked = |(position, part): (usize, States)| {
            let is_new = part.last().is_some_and(|state| state.discovered);
            (u64::from(if by_coverage { !is_new } else { position > 0 }), part)
        };
        parts.into_iter().enumerate().map(ranked).collect()
    }

    fn rank(&mut self, state: &State, frontier: &Frontier) -> Option<u64> {
        match (&self.guide, self.search) {
            (Some(guide), _) => guide(state),
            (None, Search::Random) => Some(frontier.picks + self.random.u64(..2 * frontier.pieces() as u64 + 4)),
            (None, _) => Some(state.path.len() as u64),
        }
    }
}
