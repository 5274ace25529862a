//! One turn of exploring. What it does follows from what it is given, and from nothing that happens beside it.

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;
use fixedbitset::FixedBitSet;

use super::order::Order;
use super::worker::Worker;
use super::{Brief, Frontier, Halt, Piece, Plan, Runner, Shard, seed, shard};
use crate::effort::Work;
use crate::machine::{Hits, Log, Parked, Parking};
use crate::memory::Site;
use crate::merge::Refusal;
use crate::outcome::{FaultKind, Witness};
use crate::solver::{Knowledge, Lessons, Statistics};
use crate::threads::Backtrack;

/// A piece runs for so many advances before the next is picked. They start few, to reach all of the program early.
const FEWEST_ADVANCES: u64 = 256;
const MOST_ADVANCES: u64 = 1 << 15;
/// A turn ends with this many findings, so that they can be printed.
const MOST_FINDINGS: usize = 1024;

/// What the first turn of a search does before it explores in the usual way.
pub enum Opening {
    Deal(Shard),
    /// Follows the paths of these inputs.
    Follow(Vec<Witness>),
}

pub struct Turn {
    pub brief: Arc<Brief>,
    pub frontier: Frontier,
    pub opening: Option<Opening>,
    /// It ends at the first fork, or the like, after so much work.
    pub allowance: Work,
    pub parking: Parking,
    pub paths_left: Option<u64>,
    /// How many pieces it should leave, so that other turns have some and no part of the tree starves.
    pub wanted_pieces: usize,
    /// For a search that no verdict rests on, the most bulk that a piece keeps.
    pub most_kept: Option<usize>,
    /// Whether memory is short, so that it must go depth first and leave no more pieces.
    pub is_pressed: bool,
}

pub struct Explored {
    /// What is left of the turn's part, with the findings.
    pub frontier: Frontier,
    pub paths: u64,
    /// The most conditions that one of its states has had.
    pub longest_path: usize,
    /// How many more values of the inputs its states stand for than they did, if the plan fixes inputs.
    pub values: i64,
    pub log: Log,
    /// Those that it has confirmed, which are among the findings too.
    pub faults: Vec<(FaultKind, Site)>,
    pub parked: Vec<Parked>,
    /// Those to states that earlier turns have kept.
    pub backtracks: Vec<Backtrack>,
    /// The marks that it was the first to pass.
    pub marks: Vec<u32>,
    /// All the marks that it passed.
    pub passed: Vec<u32>,
    pub halt: Option<Halt>,
    pub statistics: Statistics,
    pub merges: BTreeMap<Option<Refusal>, u64>,
    pub lessons: Lessons,
}

impl Turn {
    /// `covered` are the marks that earlier turns have passed.
    pub fn take(self, runner: &Runner, covered: &FixedBitSet, knowledge: Knowledge) -> Explored {
        let Turn { brief, mut frontier, opening, allowance, parking, paths_left, wanted_pieces, most_kept, is_pressed } =
            self;
        let mut machine = runner.machine_with(Hits::new(runner.executable.image.program.marks, covered));
        machine.parking = parking;
        machine.solver.consult(knowledge);
        let mut worker = Worker::new(&brief, runner, machine, paths_left);
        let Plan { search, guide, random_seed, .. } = &brief.plan;
        let mut order = Order {
            search: *search,
            guide: guide.clone(),
            random: Rng::with_seed(random_seed.wrapping_add(frontier.picks)),
        };
        let mut end = runner.terms.work().saturating_add(allowance);
        let mut opening = opening;
        let mut is_first = true;
        while !worker.is_stopped()
            && let Some((segment, mut piece)) = frontier.pick(is_pressed, brief.plan.favours_head())
        {
            if std::mem::take(&mut is_first) {
                piece.stack.iter_mut().rev().take(1).for_each(|state| state.unshare_roots());
            }
            worker.resume(&mut piece);
            match opening.take() {
                Some(Opening::Deal(shard)) => shard::deal(shard, &mut worker, &mut piece),
                Some(Opening::Follow(seeds)) => {
                    seed::follow(&seeds, &mut worker, &mut piece);
                    end = runner.terms.work().saturating_add(allowance);
                }
                None => {
                    let advances = MOST_ADVANCES.min(FEWEST_ADVANCES << (frontier.picks / 16).min(16));
                    run_piece(&mut worker, &mut piece, advances, end, order.ranks_states() && !is_pressed);
                    worker.leave_piece();
                }
            }
            let step = most_kept.map_or(1, |most| piece.bulk().div_ceil(most));
            let Piece { mut stack, reported, .. } = piece;
            if step > 1 {
                // Those that stay are spread over all depths, and the next to run is among them.
                stack = stack.into_iter().rev().step_by(step).rev().collect();
            }
            let parts = match is_pressed {
                true => Vec::from_iter((!stack.is_empty()).then_some((0, stack))),
                false => order.cut(stack, frontier.pieces() + 1 < wanted_pieces, &frontier),
            };
            let pieces = parts
                .into_iter()
                .map(|(rank, stack)| (rank, Piece { reported: reported.clone(), ..Piece::new(stack) }));
            frontier.put_back(segment, &mut worker.findings, pieces.collect());
            // A fault is handed in at once, in case the next query is a long one.
            if runner.terms.work() >= end || !worker.faults.is_empty() || frontier.unread() >= MOST_FINDINGS {
                break;
            }
        }
        let machine = &mut worker.interpreter.machine;
        Explored {
            frontier,
            paths: worker.paths,
            longest_path: worker.longest_path,
            values: worker.values,
            log: std::mem::take(&mut machine.log),
            faults: worker.faults,
            parked: std::mem::take(&mut machine.parking.parked),
            backtracks: worker.backtracks.into_values().collect(),
            passed: machine.hits.passed(covered),
            marks: std::mem::take(&mut machine.hits.fresh),
            halt: worker.halt,
            statistics: machine.solver.statistics().clone(),
            merges: worker.merger.outcomes,
            lessons: machine.solver.take_lessons(),
        }
    }
}

fn run_piece(worker: &mut Worker, piece: &mut Piece, advances: u64, end: Work, ends_at_fork: bool) {
    for _ in 0..advances {
        let Some(state) = piece.stack.pop() else { return };
        worker.advance_unless_seen(state, piece);
        let has_news = worker.findings.len() >= MOST_FINDINGS || !worker.faults.is_empty();
        if ends_at_fork && piece.stack.len() > 1 || has_news || worker.runner.terms.work() >= end || worker.is_stopped()
        {
            return;
        }
    }
}
