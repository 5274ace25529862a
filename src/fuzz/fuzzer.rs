//! What the fuzzer keeps of one entry between its turns.

use std::collections::BTreeSet;
use std::sync::Arc;

use fastrand::Rng;

use super::corpus::{Corpus, Entry};
use super::{Harvest, Turn};
use crate::effort::Work;
use crate::inputs::Scope;
use crate::interp::Executable;
use crate::memory::Site;
use crate::outcome::{FaultKind, Witness};

/// After so many turns that have brought nothing, one asks the solver.
const BARREN_TURNS: u64 = 3;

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
}

impl Fuzzer {
    pub fn new(executable: Arc<Executable>, scope: Scope, seed: u64) -> Fuzzer {
        Fuzzer {
            scope: scope.widest(executable.image.settings.room()),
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

    pub fn turn(&mut self, allowance: Work) -> Turn {
        self.barren_turns += 1;
        Turn {
            scope: self.scope,
            corpus: self.corpus.clone(),
            seeds: std::mem::take(&mut self.seeds),
            seen: self.seen.clone(),
            doubted: self.doubted.clone(),
            random: self.random.fork(),
            allowance,
            solves: self.barren_turns.is_multiple_of(BARREN_TURNS + 1),
        }
    }

    /// Gives the entries that are still news, since another turn may have found the same.
    pub fn take_in(&mut self, harvest: Harvest) -> Vec<Arc<Entry>> {
        self.seen.extend(harvest.seen);
        self.doubted.extend(harvest.doubted);
        self.seeds.extend(harvest.seeds);
        let mut added = Vec::new();
        for entry in harvest.entries {
            if self.corpus.is_news(&entry.counts) {
                self.corpus.add(entry.clone());
                self.barren_turns = 0;
                added.push(entry);
            }
        }
        added
    }
}
