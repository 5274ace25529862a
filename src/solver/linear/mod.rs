//! Decides conditions that are mostly orders and sums of wide numbers, as those about offsets and sizes are.
//!
//! A circuit has to work through each bit of those, and Z3 costs more to call than the whole of such a query needs.

mod cases;
mod forms;
mod search;
mod simplex;

use super::layer::Found;
use super::limits::Meter;
use crate::term::{Bounds, Tape, Terms};
use search::{Answer, Search};

const MOST_PROPOSALS: u32 = 600;
/// For each of many goals.
const PROPOSALS_PER_GOAL: u32 = 250;

/// What has come of one list of ever weaker goals.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sifted {
    /// So many at its start can fail.
    pub refuted: usize,
    /// Whether the next one has been left undecided.
    pub is_open: bool,
}

pub fn solve(terms: &Terms, tape: &Tape, bounds: &[Bounds], meter: &Meter) -> Option<Found> {
    let mut search = Search::new(terms, tape, tape.roots.len(), bounds, meter);
    match search.solve(None, MOST_PROPOSALS) {
        Answer::Possible => Some(Found::Model(tape.variables.iter().map(|&at| search.values[at as usize]).collect())),
        Answer::Impossible => Some(Found::Contradiction),
        Answer::Unknown => None,
    }
}

/// Finds the first goal of each list that the premises imply. The tape has the premises, and then lists of these lengths.
pub fn sift(terms: &Terms, tape: &Tape, lengths: &[usize], bounds: &[Bounds], meter: &Meter) -> Vec<Sifted> {
    let premises = tape.roots.len() - lengths.iter().sum::<usize>();
    let mut search = Search::new(terms, tape, premises, bounds, meter);
    let mut rest = &tape.roots[premises..];
    let lists = Vec::from_iter(lengths.iter().map(|&length| rest.split_off(..length).expect("the tape has each goal")));
    let mut all = vec![Sifted { refuted: 0, is_open: false }; lists.len()];
    for at in 0..lists.len() {
        while let Some(&goal) = lists[at].get(all[at].refuted) {
            let answer = search.solve(Some((goal as usize, false)), PROPOSALS_PER_GOAL);
            all[at].is_open = matches!(answer, Answer::Unknown);
            let Answer::Possible = answer else { break };
            // The same values refute many other goals.
            tape.refresh(terms, &mut search.values);
            for (goals, sifted) in lists.iter().zip(&mut all) {
                let more =
                    goals[sifted.refuted..].iter().take_while(|&&goal| search.values[goal as usize] == 0).count();
                sifted.refuted += more;
            }
        }
    }
    all
}
