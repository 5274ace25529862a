//! One turn of fuzzing: it mutates and runs, and asks the solver for the branches that the runs do not flip.

use std::collections::BTreeSet;
use std::sync::Arc;

use fastrand::Rng;
use fixedbitset::FixedBitSet;

use super::corpus::{Corpus, Entry};
use super::doubt::{is_doubtful, may_lack_object};
use super::edits::satisfy;
use super::genome::{Genome, LONGEST, with_noise, with_objects};
use super::stretching::{Stretch, Stretching};
use crate::effort::{MILLISECOND, Work, cost};
use crate::explore::{self, Brief, ConcreteRun, Finding, Frontier, Kept, Needs, Opening, Piece, Plan, Runner};
use crate::inputs::{self, InputRules, Inputs, Scope, Sizes};
use crate::machine::{Comparison, Hits, Parking, Source, State};
use crate::memory::Site;
use crate::outcome::{Bound, Ending, Fault, FaultKind, Gap, Reason, Witness};
use crate::solver::{Knowledge, Limits};
use crate::world::World;
use crate::{record, saved};

const LONGEST_RUN: u64 = 1 << 26;
/// A mutant may take this many times the work of the input that it came from, and a little more.
const SLOWDOWN: Work = 16;
const MOST_RUN_WORK: Work = 25 * MILLISECOND;
const MOST_STRETCHED_WORK: Work = 250 * MILLISECOND;
const MOST_NOISY_WORK: Work = 800 * MILLISECOND;
/// Most mutants are no longer than this, and one element more for each so many runs that have been made.
const FIRST_LENGTH: usize = 32;
const RUNS_PER_ELEMENT: u64 = 256;
const MOST_COMPARISONS: usize = 96;
const MOST_REPAIRS: usize = 6;
/// The paths that one use of the solver may follow, and the runs that may go to shortening one witness.
const MOST_TRIES: usize = 64;

pub struct Turn {
    pub scope: Scope,
    /// The turn's own copy.
    pub corpus: Corpus,
    /// Inputs that exploring has found, and that have yet to be run.
    pub seeds: Vec<Witness>,
    /// The faults that need no more attention.
    pub seen: BTreeSet<(FaultKind, Site)>,
    /// The faults that exploring has been asked about. Other inputs may yet show them beyond doubt.
    pub doubted: BTreeSet<(FaultKind, Site)>,
    pub random: Rng,
    pub allowance: Work,
    /// Those of the earlier turns.
    pub runs: u64,
    /// Whether it explores the paths near an input, since mutation has brought nothing for a while.
    pub solves: bool,
    /// Present if it spends its work on very long inputs.
    pub stretching: Option<Stretching>,
}

#[derive(Default)]
pub struct Harvest {
    pub runs: u64,
    /// What it has spent on mutants, on the solver and on very long inputs.
    pub work: Spending,
    pub entries: Vec<Arc<Entry>>,
    pub faults: Vec<record::Fault>,
    pub seen: BTreeSet<(FaultKind, Site)>,
    pub doubted: BTreeSet<(FaultKind, Site)>,
    /// The seeds that it had no work left for.
    pub seeds: Vec<Witness>,
    pub stretching: Option<Stretching>,
}

#[derive(Default, Clone, Copy)]
pub struct Spending {
    pub mutating: Work,
    pub solving: Work,
    pub stretching: Work,
}

/// What one run did.
#[derive(Default)]
struct Outcome {
    steps: u64,
    /// The last that found two wide numbers unequal.
    last_comparison: Option<Comparison>,
}

struct Campaign<'a> {
    turn: Turn,
    runner: &'a Runner<'a>,
    covered: &'a FixedBitSet,
    /// Lent to each run in turn.
    hits: Hits,
    /// The most work for each of the next runs.
    run_work: Work,
    /// Whether they keep their comparisons, which only the interpreter does.
    logs_comparisons: bool,
    harvest: Harvest,
}

impl Turn {
    /// `covered` are the marks that any engine has passed for this entry.
    pub fn take(self, runner: &Runner, covered: &FixedBitSet) -> Harvest {
        let began = runner.terms.work();
        let end = began.saturating_add(self.allowance);
        let hits = Hits::new(runner.executable.image.program.marks, &FixedBitSet::new());
        let harvest = Harvest::default();
        let mut campaign =
            Campaign { turn: self, runner, covered, hits, run_work: 0, logs_comparisons: false, harvest };
        let has_work = || runner.terms.work() < end && !runner.limits.are_spent(runner.terms);
        if campaign.turn.solves {
            let entry = campaign.turn.corpus.pick(&mut campaign.turn.random);
            campaign.solve_near(entry.map(|entry| entry.genome.inputs.clone()));
        }
        let mut work = Spending { solving: runner.terms.work() - began, ..Spending::default() };
        while has_work() && campaign.harvest.faults.is_empty() {
            (campaign.run_work, campaign.logs_comparisons) = (MOST_RUN_WORK, false);
            match campaign.turn.seeds.pop() {
                Some(seed) => _ = campaign.run(seed, false),
                None if campaign.turn.stretching.is_some() && campaign.turn.random.bool() => {
                    let before = runner.terms.work();
                    campaign.try_stretch();
                    work.stretching += runner.terms.work() - before;
                }
                None => campaign.try_mutant(),
            }
        }
        work.mutating = runner.terms.work() - began - work.solving - work.stretching;
        Harvest {
            work,
            seen: campaign.turn.seen,
            doubted: campaign.turn.doubted,
            seeds: campaign.turn.seeds,
            stretching: campaign.turn.stretching,
            ..campaign.harvest
        }
    }
}

impl<'a> Campaign<'a> {
    fn try_stretch(&mut self) -> Option<()> {
        let entry = self.turn.corpus.pick(&mut self.turn.random)?;
        let stretch = Stretch::pick(&entry.genome, &mut self.turn.random)?;
        let counts = self.run_long(&stretch.trial())?;
        self.run_work = MOST_STRETCHED_WORK;
        let runner = self.runner;
        let long_inputs = self.turn.stretching.as_mut()?.long_inputs(&stretch, &counts);
        long_inputs
            .take_while(|_| !runner.limits.are_spent(runner.terms))
            .try_for_each(|inputs| self.run_long(&inputs).map(drop))
    }

    /// Reports the run's fault, and otherwise gives its counts if it has ended well. It is too long to keep.
    fn run_long(&mut self, inputs: &Witness) -> Option<Vec<(u32, u32)>> {
        let (run, counts) = self.execute(inputs);
        match &run.ending {
            Ending::Fault(fault) if run.machine.checks(fault.kind) && !is_doubtful(&run) => self.report(&run, fault),
            Ending::Return(_) | Ending::Exit(_) | Ending::Halt => return Some(counts),
            _ => {}
        }
        None
    }

    /// A program that fills and walks large arrays has no run that is short enough to keep. It is run on noise instead.
    fn try_first_inputs(&mut self) {
        let (zeros, began) = (Witness::default(), self.runner.terms.work());
        self.run(zeros.clone(), false);
        if self.runner.terms.work() - began < self.run_work {
            return;
        }
        self.run_work = MOST_NOISY_WORK;
        let (run, _) = self.execute(&zeros);
        let noise =
            matches!(run.ending, Ending::Return(_) | Ending::Exit(_)).then(|| with_noise(&run, &mut self.turn.random));
        drop(run);
        self.run_long(&noise.unwrap_or(zeros));
    }

    fn try_mutant(&mut self) {
        let mut random = self.turn.random.fork();
        let [Some(parent), Some(other)] = [(); 2].map(|()| self.turn.corpus.pick(&mut random)) else {
            return self.try_first_inputs();
        };
        self.run_work = MOST_RUN_WORK.min(SLOWDOWN * parent.work + MILLISECOND);
        if self.runner.executable.image.settings.room::<InputRules>().may_raise(Bound::Length)
            && random.u32(..32) == 0
            && let Some(stretch) = Stretch::pick(&parent.genome, &mut random)
        {
            self.runner.terms.spend(4 * cost::STATE);
            self.run(stretch.trial(), false);
            return;
        }
        let mut genome = parent.genome.clone();
        self.runner.terms.spend(cost::STATE * (2 + genome.inputs.0.len() as Work / 2));
        let mut position = 0;
        if random.u32(..64) == 0 {
            genome.fill_with_noise(&mut random);
        }
        let usual = FIRST_LENGTH + ((self.turn.runs + self.harvest.runs) / RUNS_PER_ELEMENT) as usize;
        let most = if random.u32(..32) == 0 { LONGEST } else { usual.min(LONGEST) };
        for _ in 0..1 << random.u32(..3) {
            position = genome.mutate(&other.genome, &parent.comparisons, most, &mut random).unwrap_or(position);
        }
        self.logs_comparisons = random.u32(..if parent.needs_repairs { 2 } else { 64 }) == 0;
        if !self.logs_comparisons {
            self.run(genome.inputs, parent.needs_repairs);
            return;
        }
        let mut outcome = self.run(genome.inputs.clone(), parent.needs_repairs);
        // A change spoils a checksum, so the value that the program computed is put where it looked for it.
        for _ in 0..MOST_REPAIRS {
            let Some(comparison) = outcome.last_comparison else { break };
            let mut is_changed = false;
            genome.change(position, |bytes| is_changed = satisfy(bytes, &comparison, &mut random));
            let Some(next) = is_changed.then(|| self.run(genome.inputs.clone(), true)) else { break };
            if next.steps <= outcome.steps {
                break;
            }
            outcome = next;
        }
    }

    /// Also gives how often the run passed each mark.
    fn execute<'w>(&mut self, inputs: &'w Witness) -> (ConcreteRun<'w>, Vec<(u32, u32)>)
    where
        'a: 'w,
    {
        let mut machine = self.runner.machine_with(std::mem::take(&mut self.hits));
        machine.solver.limits_mut().total_work = self.runner.terms.work() + self.run_work;
        machine.comparisons = self.logs_comparisons.then(Vec::new);
        self.harvest.runs += 1;
        machine.state.get_mut::<Inputs>().scope = self.turn.scope;
        let mut run = self.runner.run_on(machine, Source::Invented(inputs), LONGEST_RUN);
        self.hits = std::mem::take(&mut run.machine.hits);
        let counts = self.hits.take_counts();
        self.runner.terms.spend(cost::ITEM * counts.len() as Work);
        (run, counts)
    }

    /// Runs the inputs, and gives objects to their pointers for as long as that takes the run further.
    fn run(&mut self, mut inputs: Witness, needs_repairs: bool) -> Outcome {
        let mut steps_before = None;
        loop {
            let (mut run, counts) = self.execute(&inputs);
            let steps = run.machine.state.steps;
            let may_repair =
                may_lack_object(&run) && steps_before < Some(steps) && !self.runner.limits.are_spent(self.runner.terms);
            let mut pointers = if may_repair { inputs::open_pointers(&run.machine) } else { Vec::new() };
            let depth = inputs::rules_of(&run.machine).max_depth.max(self.turn.scope.depth);
            pointers.retain(|pointer| pointer.target.matches('*').count() <= depth as usize);
            if pointers.is_empty() {
                return self.weigh(&mut run, counts, needs_repairs);
            }
            // What the run has not read yet is kept, for when it gets there.
            let mut read = run.inputs();
            let unread = Vec::from_iter(inputs.0.iter().filter(|input| !read.has(&input.name)).cloned());
            read.0.extend(unread);
            let repaired = with_objects(&run.machine, read, &pointers);
            drop(run);
            inputs = repaired;
            steps_before = Some(steps);
        }
    }

    /// Reports the run's fault, or keeps its inputs if it did something new.
    fn weigh(&mut self, run: &mut ConcreteRun, counts: Vec<(u32, u32)>, needs_repairs: bool) -> Outcome {
        let comparisons = run.machine.comparisons.take();
        let is_wide = |comparison: &&Comparison| {
            comparison.is_of_numbers && comparison.operands.iter().any(|&operand| operand > 0xffff)
        };
        let outcome = Outcome {
            steps: run.machine.state.steps,
            last_comparison: comparisons.iter().flatten().rfind(is_wide).copied(),
        };
        match &run.ending {
            // Exploring can tell whether plainer inputs on the same path give the fault too.
            &Ending::Gap(Gap { site, reason: Reason::Precondition(kind, _) })
                if inputs::rules_of(&run.machine).needs_evidence
                    && run.machine.state.get::<Inputs>().trusted.is_none()
                    && !self.turn.seen.contains(&(kind, site))
                    && self.turn.doubted.insert((kind, site)) =>
            {
                self.solve_near(Some(run.inputs()));
            }
            Ending::Excluded | Ending::Gap(_) if !run.machine.state.get::<World>().is_waiting => {}
            Ending::Fault(fault) if run.machine.checks(fault.kind) => self.report(run, fault),
            _ if self.turn.corpus.is_news(&counts, run.work) => {
                let genome = Genome::of(run);
                let mut comparisons = comparisons.unwrap_or_else(|| self.comparisons_of(&genome.inputs));
                self.runner.terms.spend(cost::TERM * comparisons.len() as Work);
                comparisons.sort_unstable();
                comparisons.dedup();
                let comparisons = self.turn.random.choose_multiple(comparisons, MOST_COMPARISONS);
                if !genome.is_too_long() {
                    let entry = Arc::new(Entry { genome, counts, work: run.work, comparisons, needs_repairs });
                    self.turn.corpus.add(entry.clone());
                    self.harvest.entries.push(entry);
                }
            }
            _ => {}
        }
        outcome
    }

    fn comparisons_of(&mut self, inputs: &Witness) -> Vec<Comparison> {
        let before = (self.run_work, self.logs_comparisons);
        (self.run_work, self.logs_comparisons) = (self.run_work * cost::INSTRUCTION, true);
        let comparisons = self.execute(inputs).0.machine.comparisons;
        (self.run_work, self.logs_comparisons) = before;
        comparisons.unwrap_or_default()
    }

    fn report(&mut self, run: &ConcreteRun, fault: &Fault) {
        if self.turn.seen.contains(&fault.key()) {
            return;
        }
        if is_doubtful(run) {
            if self.turn.doubted.insert(fault.key()) {
                self.solve_near(Some(run.inputs()));
            }
            return;
        }
        self.turn.seen.insert(fault.key());
        let inputs = self.shorten(Genome::of(run), fault);
        let again = self.runner.run_for(&inputs, LONGEST_RUN);
        self.harvest
            .faults
            .extend(again.confirms(fault).map(|fault| explore::simplified(self.runner, &again, fault, again.inputs())));
    }

    /// Drops pieces of the inputs, halves first, while the fault stays.
    fn shorten(&mut self, mut genome: Genome, fault: &Fault) -> Witness {
        let mut tries = 0..4 * MOST_TRIES;
        let end_of_work = self.runner.terms.work() + 4 * MOST_RUN_WORK.max(self.run_work);
        for (position, element) in genome.growing() {
            let length = |genome: &Genome| genome.inputs.0[position].value.to_bytes().len();
            let mut size = (length(&genome) / element).next_power_of_two() * element;
            while size >= element {
                let mut end = length(&genome);
                while end > 0 && tries.next().is_some() && self.runner.terms.work() < end_of_work {
                    let start = end.saturating_sub(size);
                    let mut shorter = genome.clone();
                    shorter.change(position, |bytes| drop(bytes.drain(start..end)));
                    let (run, _) = self.execute(&shorter.inputs);
                    let stays = run.confirms(fault).is_some() && !is_doubtful(&run);
                    drop(run);
                    if stays {
                        genome = shorter;
                    }
                    end = start;
                }
                size /= 2;
            }
        }
        genome.inputs
    }

    /// Follows the seed's path with unknown inputs, and runs the inputs of the paths that turn off it.
    fn solve_near(&mut self, seed: Option<Witness>) {
        let image = &self.runner.executable.image;
        let mut scope = self.turn.scope;
        if let Some((_, seed)) = scope.sizes.zip(seed.as_ref()) {
            scope.sizes = Some(Sizes::Exactly(saved::fuzzer_bytes(image.entry(), seed).len() as u64));
        }
        // With a raised length, the calls around the entry's would get other sizes than the seed has.
        scope.length = if scope.calls.is_some() { 0 } else { scope.length };
        let mut root = Box::new(State::new(image));
        root.get_mut::<Inputs>().scope = scope;
        let allowance = self.turn.allowance;
        let limits = &self.runner.limits;
        let total_work = limits.total_work.min(self.runner.terms.work() + 4 * allowance);
        let runner =
            Runner { limits: Limits { query_work: allowance / 2, total_work, ..limits.clone() }, ..*self.runner };
        let turn = explore::Turn {
            brief: Brief::new(image, Plan::default(), Needs { kept: Kept::All, ..Needs::default() }),
            frontier: Frontier::of(Piece::new(vec![root])),
            opening: seed.map(|seed| Opening::Follow(vec![seed])),
            allowance: allowance / 2,
            parking: Parking::default(),
            paths_left: Some(MOST_TRIES as u64),
            wanted_pieces: MOST_TRIES,
            most_kept: None,
            is_pressed: false,
        };
        let mut reader = self.runner.machine();
        for finding in turn.take(&runner, self.covered, Knowledge::default()).frontier.take_all() {
            match finding {
                Finding::Fault(fault) => self.harvest.faults.push(*fault),
                Finding::Path(path) if matches!(path.1, Ending::Fault(_)) => {}
                Finding::Path(path) => {
                    let (state, _, model) = *path;
                    *reader.state = state;
                    self.turn.seeds.push(inputs::witness_of(&reader, &model));
                }
                Finding::Listing(_) => {}
            }
        }
    }
}
