//! What a row has found so far, and the report that is made of it.

use std::collections::BTreeSet;

use crate::induction::Proof;
use crate::inputs::InputRules;
use crate::machine::{Image, Log};
use crate::memory::Site;
use crate::outcome::{self, Assumption, FaultKind, Gap, Reason};
use crate::record::{self, Report};

#[derive(Default)]
pub struct Tally {
    /// It has the faults that have been shown, and the cost.
    pub report: Report,
    pub paths: u64,
    pub log: Log,
    /// Those of an earlier search, which a proof for this one does not replace.
    pub earlier_assumptions: BTreeSet<Assumption>,
    /// The faults that exploring has confirmed, some of which wait for their turn to be shown.
    pub met: BTreeSet<(FaultKind, Site)>,
    /// Whether the observer has not heard of every path, as when a proof stands for them.
    pub is_partial: bool,
}

impl Tally {
    /// Whether exploring gave up on a path that a proof or a concrete run might get through.
    pub fn is_stuck(&self) -> bool {
        self.log.gaps.iter().any(|gap| match gap.reason {
            Reason::Steps | Reason::Decisions | Reason::CallDepth | Reason::Solver => true,
            Reason::Limit(limit) => limit.is_of_terms(),
            _ => false,
        })
    }

    /// Takes in a turn's log. A query or a confirmation that was cut off says nothing about the program.
    pub fn add_log(&mut self, mut log: Log, stopped_by: Option<&Reason>) {
        if let Some(reason) = stopped_by {
            let blame = |gap: Gap| match gap.reason {
                Reason::Solver | Reason::Interrupted => Gap { reason: reason.clone(), ..gap },
                _ => gap,
            };
            log.gaps = log.gaps.into_iter().map(blame).collect();
        }
        self.log.absorb(log);
    }

    /// One gap stands for all that a budget has left out.
    pub fn cut(&mut self, reason: Reason, site: Site) {
        let site = self.log.gaps.iter().find(|gap| gap.reason == reason).map_or(site, |gap| gap.site);
        self.log.gaps.retain(|gap| gap.reason != reason);
        self.log.gaps.insert(Gap { site, reason });
        self.report.is_cut_short = true;
    }

    pub fn accept(&mut self, proof: Proof) {
        self.report.invariants.extend(proof.invariants);
        self.paths = proof.paths;
        self.log.gaps.clear();
        proof.gaps.into_iter().for_each(|gap| self.report.add_gap(gap));
        self.log.assumptions = proof.assumptions;
        self.log.footprints = proof.footprints;
        self.is_partial = true;
    }

    /// Moves the gaps and the assumptions into the report. A cut that the user did not ask for is a gap.
    pub fn close(&mut self, image: &Image) {
        let Log { gaps, mut assumptions, instructions, .. } = std::mem::take(&mut self.log);
        let is_settled =
            |gap: &Gap| matches!(gap.reason, Reason::Unconfirmed(kind) if self.met.contains(&(kind, gap.site)));
        for gap in gaps.iter().filter(|gap| !is_settled(gap)) {
            self.report.add_gap(record::Gap::new(image, gap));
        }
        assumptions.append(&mut self.earlier_assumptions);
        let rules = image.settings.room::<InputRules>();
        let cuts = Vec::from_iter(assumptions.extract_if(.., |assumption| rules.is_own_cut(assumption)));
        if let Some(extent) = outcome::extent_of_search(cuts.iter()) {
            let bounds = cuts.iter().filter_map(Assumption::bound).collect();
            self.report.add_gap(record::Gap::at_entry(image, Reason::Bound(extent, bounds)));
        }
        self.report.assume(&assumptions);
        self.report.paths += std::mem::take(&mut self.paths);
        self.report.stats.instructions += instructions;
    }
}
