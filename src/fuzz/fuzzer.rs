//! What the fuzzer keeps of one entry between its turns.

use std::collections::BTreeSet;
use std::sync::Arc;

use fastrand::Rng;

use super::corpus::{Corpus, Entry};
use super::stretching::Stretching;
use super::turn::{Harvest, Spending, Turn};
use crate::effort::{MILLISECOND, Work};
use crate::inputs::{InputRules, Scope};
use crate::interp::Executable;
use crate::memory::Site;
use crate::outcome::{Bound, FaultKind, Witness};

/// After so many turns that have brought nothing, one asks the solver.
const BARREN_TURNS: u64 = 3;
/// One turn in so many tries very long inputs.
const STRETCHING_TURNS: u64 = 4;

/// Solving and very long inputs may each take one part for so many that mutants have had, since their turns overrun.
const MUTATING_PARTS: Work = 4;
/// A fuzzer's entry starts to be fuzzed at once, and its first mutants are far likelier to pay than long inputs are.
const HEAD_START: Work = 200 * MILLISECOND;

pub struct Fuzzer {
    /// It records nothing, so that runs are quick.
    pub executable: Arc<Executable>,
    scope: Scope,
    corpus: Corpus,
    seeds: Vec<Witness>,
    seen: BTreeSet<(FaultKind, Site)>,
    doubted: BTreeSet<(FaultKind, Site)>,
    random: Rng,
    barren_turns: u64,
    turns: u64,
    runs: u64,
    spent: Spending,
    /// Absent if the user has stated a length.
    stretching: Option<Stretching>,
}

impl Fuzzer {
    pub fn new(executable: Arc<Executable>, scope: Scope, seed: u64) -> Fuzzer {
        let rules = executable.image.settings.room::<InputRules>();
        Fuzzer {
            scope: scope.widest(rules),
            stretching: rules.may_raise(Bound::Length).then(Stretching::default),
            turns: 0,
            runs: 0,
            spent: Spending {
                stretching: if scope.sizes.is_some() { HEAD_START / MUTATING_PARTS } else { 0 },
                ..Spending::default()
            },
            executable,
            corpus: Corpus::default(),
            seeds: Vec::new(),
            seen: BTreeSet::new(),
            doubted: BTreeSet::new(),
            random: Rng::with_seed(seed),
            barren_turns: 0,
        }
    }

    /// The next turn runs these first, the last of them soonest.
    pub fn add_seeds(&mut self, seeds: impl IntoIterator<Item = Witness>) {
        self.seeds.extend(seeds);
    }

    /// Says at which sizes of input, in bytes, a fault may first be possible.
    pub fn aim_at(&mut self, sizes: &[u64]) {
        self.stretching.iter_mut().for_each(|stretching| stretching.aim_at(sizes));
    }

    pub fn turn(&mut self, allowance: Work) -> Turn {
        self.barren_turns += 1;
        self.turns += 1;
        let has_share = |spent: Work| spent * MUTATING_PARTS <= self.spent.mutating;
        Turn {
            runs: self.runs,
            stretching: self
                .stretching
                .clone()
                .filter(|_| self.turns % STRETCHING_TURNS == 2 && has_share(self.spent.stretching)),
            scope: self.scope,
            corpus: self.corpus.clone(),
            seeds: std::mem::take(&mut self.seeds),
            seen: self.seen.clone(),
            doubted: self.doubted.clone(),
            random: self.random.fork(),
            allowance,
            solves: self.barren_turns.is_multiple_of(BARREN_TURNS + 1) && has_share(self.spent.solving),
        }
    }

    /// Gives the entries that are still news, since another turn may have found the same.
    pub fn take_in(&mut self, harvest: Harvest) -> Vec<Arc<Entry>> {
        self.stretching.iter_mut().zip(harvest.stretching).for_each(|(own, more)| own.absorb(more));
        self.runs += harvest.runs;
        self.spent.mutating += harvest.work.mutating;
        self.spent.solving += harvest.work.solving;
        self.spent.stretching += harvest.work.stretching;
        self.seen.extend(harvest.seen);
        self.doubted.extend(harvest.doubted);
        self.seeds.extend(harvest.seeds);
        let mut added = Vec::new();
        for entry in harvest.entries {
            if self.corpus.is_news(&entry.counts, entry.work) {
                self.corpus.add(entry.clone());
                self.barren_turns = 0;
                added.push(entry);
            }
        }
        added
    }
}
