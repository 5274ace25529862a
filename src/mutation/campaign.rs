//! Mutates and runs, and asks the solver for the branches that the runs do not flip.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;

use super::corpus::{Corpus, Entry, News};
use super::edits::{edit, random_bytes, satisfy};
use crate::explore::{EndedPath, Kept, Needs, Observer, Plan, Runner, Watchdog, explore};
use crate::inputs::{self, InputRules, Inputs};
use crate::interp::Executable;
use crate::machine::{Comparison, Models};
use crate::memory::Site;
use crate::outcome::{Assumption, Bits, Ending, FaultKind, Reason, Witness};
use crate::saved::{fuzzer_bytes, fuzzer_witness};
use crate::solver::Limits;
use crate::term::{Terms, mask};

const LONGEST_RUN: u64 = 1 << 21;
/// What starting a run costs, in steps.
const START_STEPS: u64 = 1_000;
const FIRST_SIZE: usize = 32;
const MOST_NOISY: usize = 256;
const MOST_COMPARISONS: usize = 96;
const MOST_REPAIRS: usize = 6;
/// The solver is asked after so many steps have brought nothing new.
const PATIENCE: u64 = 10_000_000;
/// In the units of [`Limits::max_work`], each of which takes as long as some twenty steps.
const SOLVING_WORK: u64 = 100_000;
/// A single query may be hard whatever its size.
const SOLVING_TIME: Duration = Duration::from_millis(400);
const MOST_SOLUTIONS: u64 = 64;

pub struct Campaign {
    /// It records blocks.
    executable: Arc<Executable>,
    models: Models,
    /// For a fuzzer's entry, whose input may have any size up to this.
    largest: Option<usize>,
    corpus: Corpus,
    random: Rng,
    faults: BTreeSet<(FaultKind, Site)>,
    counts: Vec<u32>,
    steps: u64,
    last_news: u64,
    /// The inputs that have a new fault or take a new branch, since they were last asked for.
    found: Vec<Witness>,
}

/// What one run did.
struct Outcome {
    steps: u64,
    /// The last that found two wide numbers unequal.
    last_comparison: Option<Comparison>,
}

/// Takes the inputs of each path.
struct Solutions(Vec<Witness>);

impl Observer for Solutions {
    fn needs(&self) -> Needs {
        Needs { kept: Kept::All, ..Needs::default() }
    }

    fn path(&mut self, path: &mut EndedPath) {
        self.0.push(inputs::witness_of(path.machine, path.model));
    }
}

impl Campaign {
    pub fn new(executable: Arc<Executable>, models: Models, largest: Option<usize>, seed: u64) -> Campaign {
        let (counts, random) = (vec![0; executable.image.program.marks as usize], Rng::with_seed(seed));
        let (corpus, faults, found) = Default::default();
        Campaign { executable, models, largest, corpus, random, faults, counts, steps: 0, last_news: 0, found }
    }

    /// Goes on for so many steps, or until it has a new fault. Also says whether it learnt anything.
    pub fn advance(
        &mut self,
        seeds: &[Witness],
        steps: u64,
        limits: &Limits,
        watchdog: &Arc<Watchdog>,
    ) -> (Vec<Witness>, bool) {
        let (executable, added, faults, end) =
            (self.executable.clone(), self.corpus.added(), self.faults.len(), self.steps + steps);
        let terms = &Terms::new(executable.image.arena.clone());
        let runner = &Runner { executable: &executable, terms, limits: watchdog.bound(limits) };
        if self.steps == 0 {
            // Among random bytes, it is plain where a compared value was read from.
            let (mut noise, mut random) =
                (runner.run_for(&Witness::default(), LONGEST_RUN).inputs(), self.random.fork());
            for position in 0..noise.0.len().min(MOST_NOISY) {
                self.change(&mut noise, position, |bytes| {
                    *bytes = random_bytes(bytes.len().max(FIRST_SIZE), &mut random)
                });
            }
            for seed in [&noise, &Witness::default()] {
                self.run(runner, seed, false, watchdog);
            }
        }
        for seed in seeds.iter().take_while(|_| watchdog.spent().is_none()) {
            self.run(runner, seed, false, watchdog);
        }
        while self.steps < end && self.faults.len() == faults && watchdog.spent().is_none() {
            match self.corpus.pick(&mut self.random) {
                Some(_) if self.steps < self.last_news + PATIENCE => self.try_mutant(runner, watchdog),
                picked => {
                    let seed = picked.map(|entry| entry.inputs.clone());
                    for solution in self.solve_near(seed, &runner.limits, watchdog).0 {
                        self.run(runner, &solution, false, watchdog);
                    }
                    self.last_news = self.steps;
                }
            }
        }
        (std::mem::take(&mut self.found), self.corpus.added() > added)
    }

    /// Changes the bytes of one input, which keeps its size unless it is a fuzzer's.
    fn change(&self, inputs: &mut Witness, position: usize, change: impl FnOnce(&mut Vec<u8>)) {
        if let Some(largest) = self.largest {
            let mut bytes = fuzzer_bytes(self.executable.image.entry(), inputs);
            change(&mut bytes);
            return *inputs = fuzzer_witness(self.executable.image.entry(), &bytes[..bytes.len().min(largest)]);
        }
        let Some(input) = inputs.0.get_mut(position) else { return };
        let mut bytes = input.value.to_bytes();
        let old = bytes.clone();
        change(&mut bytes);
        bytes.truncate(old.len());
        bytes.extend(&old[bytes.len()..]);
        match &mut input.value {
            Bits::Bytes(own) => *own = bytes,
            Bits::Integer(bits, width) | Bits::Float(bits, width) => {
                *bits = bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)) & mask(*width)
            }
        }
    }

    fn try_mutant(&mut self, runner: &Runner, watchdog: &Arc<Watchdog>) {
        let mut random = self.random.fork();
        let [Some(parent), Some(other)] = [(); 2].map(|()| self.corpus.pick(&mut random)) else { return };
        let (mut inputs, mut position, is_repaired) = (parent.inputs.clone(), 0, parent.needs_repairs);
        for _ in 0..1 << random.u32(..3) {
            // Of two inputs, the longer has more to change.
            let [a, b] = [(); 2].map(|()| random.usize(..inputs.0.len().max(1)));
            let is_buffer = |at: usize| matches!(inputs.0.get(at).map(|own| &own.value), Some(Bits::Bytes(_)));
            position = if self.largest.is_some() {
                (0..inputs.0.len()).find(|&at| is_buffer(at)).unwrap_or(0)
            } else if is_buffer(a) {
                a
            } else {
                b
            };
            let spare = other.inputs.0.get(position).map(|own| own.value.to_bytes()).unwrap_or_default();
            self.change(&mut inputs, position, |bytes| edit(bytes, &spare, &parent.comparisons, &mut random));
        }
        let mut outcome = self.run(runner, &inputs, is_repaired, watchdog);
        // A change spoils a checksum, so the value that the program computed is put where it looked for it.
        for _ in 0..if is_repaired || random.u32(..16) == 0 { MOST_REPAIRS } else { 0 } {
            let (Some(comparison), mut is_changed) = (outcome.last_comparison, false) else { break };
            self.change(&mut inputs, position, |bytes| is_changed = satisfy(bytes, &comparison, &mut random));
            let Some(next) = is_changed.then(|| self.run(runner, &inputs, true, watchdog)) else { break };
            if next.steps <= outcome.steps {
                break;
            }
            outcome = next;
        }
    }

    fn run(&mut self, runner: &Runner, inputs: &Witness, needs_repairs: bool, watchdog: &Arc<Watchdog>) -> Outcome {
        let mut run = runner.try_out(inputs, LONGEST_RUN, Some(Vec::new()));
        let (mut comparisons, steps) = (run.machine.comparisons.take().unwrap_or_default(), run.machine.state.steps);
        let is_wide = |own: &&Comparison| own.is_of_numbers && own.operands.iter().any(|&own| own > 0xffff);
        let outcome = Outcome { steps, last_comparison: comparisons.iter().rfind(is_wide).copied() };
        self.steps += steps + START_STEPS;
        match &run.ending {
            Ending::Excluded | Ending::Gap(_) => return outcome,
            Ending::Fault(fault) if run.machine.checks(fault.kind) => {
                if self.faults.insert(fault.key()) {
                    let is_guessed = run.machine.log.assumptions.iter().any(|own| matches!(own, Assumption::Guess(_)));
                    let has_pointers = self.largest.is_none()
                        && run.machine.state.get::<Inputs>().list.iter().any(|own| own.holds_pointers);
                    self.report(run.inputs(), is_guessed || has_pointers && fault.is_stray(), &runner.limits, watchdog);
                }
                return outcome;
            }
            _ => {}
        }
        let mut marks = Vec::new();
        for mark in run.machine.state.trail.marks() {
            marks.extend((self.counts[mark as usize] == 0).then_some(mark));
            self.counts[mark as usize] += 1;
        }
        let news =
            self.corpus.weigh(marks.into_iter().map(|mark| (mark, std::mem::take(&mut self.counts[mark as usize]))));
        if news > News::None {
            comparisons.sort_unstable();
            comparisons.dedup();
            let (inputs, comparisons) = (run.inputs(), self.random.choose_multiple(comparisons, MOST_COMPARISONS));
            self.found.extend((news == News::Branch).then(|| inputs.clone()));
            self.corpus.add(Entry { inputs, comparisons, needs_repairs });
            self.last_news = self.steps;
        }
        outcome
    }

    /// Mutation may make inputs that no caller could pass. A fault that may rest on such counts only if
    /// exploring meets one too.
    fn report(&mut self, inputs: Witness, is_doubtful: bool, limits: &Limits, watchdog: &Arc<Watchdog>) {
        let found = if is_doubtful { self.solve_near(Some(inputs), limits, watchdog).1 } else { vec![inputs] };
        self.found.extend(found);
    }

    /// The inputs of the paths that turn off the seed's, and of their faults.
    fn solve_near(
        &mut self,
        seed: Option<Witness>,
        limits: &Limits,
        watchdog: &Arc<Watchdog>,
    ) -> (Vec<Witness>, Vec<Witness>) {
        let image = &self.executable.image;
        let size = self.largest.map(|_| seed.as_ref().map_or(0, |seed| fuzzer_bytes(image.entry(), seed).len() as u64));
        let inputs = InputRules { sizes: size.map(|size| vec![size]), ..image.settings.room::<InputRules>().clone() };
        let executable = Executable::new(&image.program, image.settings.clone().with_room(inputs), &self.models);
        // The search prefers the branches that no run has taken.
        image.covered().for_each(|mark| executable.image.cover(mark));
        let solver = Limits {
            query_time: limits.query_time.min(SOLVING_TIME / 8),
            hurried: true,
            max_work: Some(SOLVING_WORK),
            ..limits.clone()
        };
        let plan = Plan {
            jobs: 1,
            max_paths: Some(MOST_SOLUTIONS),
            solver,
            seeds: seed.into_iter().collect(),
            ..Plan::default()
        };
        let mut solutions = Solutions(Vec::new());
        let explored = explore(&executable, plan, &watchdog.part(|left| left.min(SOLVING_TIME)), &mut solutions);
        self.steps +=
            if explored.cut_by == Some(Reason::Time) { 2 * PATIENCE } else { 20 * explored.work.max(START_STEPS) };
        (solutions.0, explored.report.faults.into_iter().map(|fault| fault.inputs).collect())
    }
}
