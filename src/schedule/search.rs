//! One engine's frontier, and the turns that are made of it.

use std::sync::Arc;

use super::policy::{MOST_SHARING, STATES_PER_PIECE};
use crate::effort::Work;
use crate::explore::{self, Brief, Frontier, Loan, Opening};
use crate::inputs::{Inputs, Scope};
use crate::machine::{Image, Parking, State};

pub struct Search {
    pub brief: Arc<Brief>,
    pub frontier: Frontier,
    pub opening: Option<Opening>,
}

/// What the rest of the run asks of a turn.
#[derive(Clone, Copy)]
pub struct Conditions {
    /// How many more states its row may keep waiting.
    pub room: usize,
    pub is_short_of_memory: bool,
}

impl Search {
    pub fn new(brief: Arc<Brief>) -> Search {
        Search { brief, frontier: Frontier::default(), opening: None }
    }

    fn is_pressed(&self, conditions: Conditions) -> bool {
        conditions.is_short_of_memory || self.frontier.holds_too_much()
    }

    pub fn has_turn(&self, conditions: Conditions) -> bool {
        self.frontier.has_piece(self.is_pressed(conditions))
    }

    /// Lends a part of the frontier to a turn, of which so many may be under way.
    pub fn lend(
        &mut self,
        allowance: Work,
        parking: Parking,
        paths: u64,
        width: usize,
        conditions: Conditions,
    ) -> (Loan, explore::Turn) {
        let plan = &self.brief.plan;
        let is_pressed = self.is_pressed(conditions);
        // A guide ranks all states against each other, and a limit on paths counts them all.
        let (loan, frontier) = match plan.guide.is_some() || plan.max_paths.is_some() {
            true => self.frontier.lend_whole(),
            false => self.frontier.lend_piece(is_pressed, plan.favours_head()).expect("it has a turn"),
        };
        let sharing = if plan.search == explore::Search::Coverage { MOST_SHARING } else { 0 };
        let wanted_pieces = sharing.max(2 * width).saturating_sub(self.frontier.pieces());
        let turn = explore::Turn {
            brief: self.brief.clone(),
            frontier,
            opening: self.opening.take(),
            allowance,
            parking,
            paths_left: plan.max_paths.map(|most| most.saturating_sub(paths)),
            wanted_pieces: wanted_pieces.min(conditions.room / STATES_PER_PIECE),
            most_kept: None,
            is_pressed,
        };
        (loan, turn)
    }
}

/// A state that has yet to start, whose inputs have this scope.
pub fn root(image: &Image, scope: Scope) -> Box<State> {
    let mut state = Box::new(State::new(image));
    state.get_mut::<Inputs>().scope = scope;
    state
}
