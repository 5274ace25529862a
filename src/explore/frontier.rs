//! The paths of one search that have yet to end, and what the others have found.
//!
//! A turn borrows a part of it, which is a frontier too. So a search can be left after any turn, and resumed.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::timeline::{SegmentId, Timeline};
use crate::list::List;
use crate::machine::{State, States};
use crate::memory::Site;
use crate::outcome::{Ending, FaultKind};
use crate::record;
use crate::solver::Model;
use crate::term::Term;

/// With this many findings held back, only the piece whose turn it is to be printed may run.
const MOST_HELD: usize = 8192;

pub enum Finding {
    Path(Box<(State, Ending, Model)>),
    Listing(String),
    Fault(Box<record::Fault>),
}

/// Some states that run depth first.
pub struct Piece {
    /// The last runs first.
    pub stack: States,
    /// What the first to run must assume, after a query about that was put off.
    pub condition: Term,
    /// Faults that a path earlier in the order has already shown.
    pub reported: List<(FaultKind, Site)>,
}

impl Piece {
    pub fn new(stack: States) -> Piece {
        Piece { stack, condition: Term::TRUE, reported: List::default() }
    }

    pub fn bulk(&self) -> usize {
        self.stack.iter().map(|state| state.bulk()).sum()
    }
}

/// Lower ranks run first, and equal ones in the order of their arrival.
type Priority = (u64, u64);

#[derive(Default)]
pub struct Frontier {
    timeline: Timeline<Finding>,
    waiting: FxHashMap<SegmentId, (Priority, Piece)>,
    queue: BTreeMap<Priority, SegmentId>,
    arrivals: u64,
    /// The bulk of the pieces in `waiting`.
    states: usize,
    /// How many pieces have been picked, here and in the parts that were lent.
    pub picks: u64,
}

/// Where a part that was lent belongs.
pub enum Loan {
    Piece(SegmentId),
    Whole,
}

impl Frontier {
    pub fn of(piece: Piece) -> Frontier {
        let mut frontier = Frontier::default();
        frontier.add(piece);
        frontier
    }

    /// Its findings come after those of all that is there.
    pub fn add(&mut self, piece: Piece) {
        let segment = self.timeline.open_last();
        self.enqueue(segment, 0, piece);
    }

    /// Puts the states among those of the first piece, so that the search stays depth first. These faults are known.
    pub fn add_in_depth<'f>(&mut self, states: States, known: impl IntoIterator<Item = &'f (FaultKind, Site)>) {
        let first = self.queue.values().next().and_then(|segment| self.waiting.get_mut(segment));
        match first.filter(|(_, piece)| piece.condition == Term::TRUE) {
            _ if states.is_empty() => {}
            Some((_, piece)) => {
                self.states += states.iter().map(|state| state.bulk()).sum::<usize>();
                piece.stack.extend(states);
                piece.stack.sort_by_key(|state| state.steps);
            }
            None => {
                let mut piece = Piece::new(states);
                piece.stack.sort_by_key(|state| state.steps);
                known.into_iter().for_each(|&fault| piece.reported.push(fault));
                self.add(piece);
            }
        }
    }

    fn enqueue(&mut self, segment: SegmentId, rank: u64, piece: Piece) {
        self.arrivals += 1;
        self.states += piece.bulk();
        self.queue.insert((rank, self.arrivals), segment);
        self.waiting.insert(segment, ((rank, self.arrivals), piece));
    }

    pub fn pieces(&self) -> usize {
        self.waiting.len()
    }

    pub fn states(&self) -> usize {
        self.states
    }

    pub fn unread(&self) -> usize {
        let (ready, held) = self.timeline.backlog();
        ready + held
    }

    pub fn holds_too_much(&self) -> bool {
        self.timeline.backlog().1 >= MOST_HELD
    }

    /// The piece that is being printed, unless it is lent.
    fn head(&self) -> Option<SegmentId> {
        self.timeline.head().filter(|head| self.waiting.contains_key(head))
    }

    /// Whether [`Frontier::pick`] would give a piece.
    pub fn has_piece(&self, is_pressed: bool) -> bool {
        if is_pressed { self.head().is_some() } else { !self.waiting.is_empty() }
    }

    /// The state that a depth-first search would run next.
    pub fn next_state(&self) -> Option<&State> {
        let (_, piece) = &self.waiting[self.head().as_ref().or(self.queue.values().next())?];
        piece.stack.last().map(|state| &**state)
    }

    /// Takes out the piece to run next. With `favours_head`, that is every other time the one that is being printed.
    pub fn pick(&mut self, is_pressed: bool, favours_head: bool) -> Option<(SegmentId, Piece)> {
        let first = self.queue.values().next().copied();
        let is_heads_turn = favours_head && self.arrivals.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 63 == 1;
        let segment = if is_pressed { self.head() } else { self.head().filter(|_| is_heads_turn).or(first) }?;
        let (priority, piece) = self.waiting.remove(&segment)?;
        self.queue.remove(&priority);
        self.states -= piece.bulk();
        self.picks += 1;
        Some((segment, piece))
    }

    /// Gives back what a piece has found, and what is left of it: ranked pieces, the top of its stack first.
    pub fn put_back(&mut self, mut segment: SegmentId, findings: &mut Vec<Finding>, pieces: Vec<(u64, Piece)>) {
        self.timeline.append(segment, findings);
        if pieces.is_empty() {
            self.timeline.close(segment);
        }
        for (position, (rank, piece)) in pieces.into_iter().enumerate() {
            if position > 0 {
                segment = self.timeline.open_after(segment);
            }
            self.enqueue(segment, rank, piece);
        }
    }

    pub fn lend_piece(&mut self, is_pressed: bool, favours_head: bool) -> Option<(Loan, Frontier)> {
        let (segment, piece) = self.pick(is_pressed, favours_head)?;
        Some((Loan::Piece(segment), Frontier { picks: self.picks, ..Frontier::of(piece) }))
    }

    /// For a search that must see all its states at once. Nothing may be added until it is back.
    pub fn lend_whole(&mut self) -> (Loan, Frontier) {
        (Loan::Whole, std::mem::take(self))
    }

    pub fn take_back(&mut self, loan: Loan, mut part: Frontier) {
        let Loan::Piece(mut segment) = loan else {
            assert!(self.waiting.is_empty(), "nothing was added meanwhile");
            return *self = part;
        };
        self.picks = self.picks.max(part.picks);
        self.timeline.append(segment, &mut part.timeline.take_ready());
        let mut is_taken = false;
        for (inner, mut findings) in part.timeline.take_held() {
            if std::mem::take(&mut is_taken) {
                segment = self.timeline.open_after(segment);
            }
            self.timeline.append(segment, &mut findings);
            if let Some(((rank, _), piece)) = part.waiting.remove(&inner) {
                self.enqueue(segment, rank, piece);
                is_taken = true;
            }
        }
        if !is_taken {
            self.timeline.close(segment);
        }
    }

    /// The findings that are next in order.
    pub fn take_ready(&mut self) -> Vec<Finding> {
        self.timeline.take_ready()
    }

    /// Everything found so far, for a search whose order does not matter or that is cut short.
    pub fn take_all(&mut self) -> Vec<Finding> {
        let mut findings = self.timeline.take_ready();
        findings.extend(self.timeline.take_held().into_iter().flat_map(|(_, held)| held));
        findings
    }
}
