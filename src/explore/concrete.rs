//! The one way to run a witness: to confirm a fault, to shorten its inputs, to write a test, to
//! replay, to seed a search, and for `qsym run`.

use fixedbitset::FixedBitSet;

use crate::effort::{Work, cost};
use crate::interp::{Executable, Interpreter};
use crate::machine::{Console, Hits, Machine, Source, State};
use crate::outcome::{Ending, Fault, Gap, Reason, Witness};
use crate::record::{self, Cost, Report};
use crate::solver::{Limits, Model};
use crate::term::Terms;
use crate::watchdog::{Elapsed, Stopwatch, Watchdog};
use crate::{entry, inputs, world};

const FUEL: u64 = 1 << 18;

pub struct Runner<'a> {
    pub executable: &'a Executable,
    pub terms: &'a Terms,
    pub limits: Limits,
}

pub struct ConcreteRun<'a> {
    /// As the run left it.
    pub machine: Machine<'a>,
    /// Before the first instruction. A fuzzer's run keeps none, since its first writes would then be copies.
    pub start: Option<State>,
    /// A run that was stopped ends in [`Reason::Interrupted`].
    pub ending: Ending,
    time: Elapsed,
    pub work: Work,
}

impl<'a> Runner<'a> {
    pub fn machine(&self) -> Machine<'a> {
        self.machine_with(Hits::new(self.executable.image.program.marks, &FixedBitSet::new()))
    }

    pub fn machine_with(&self, hits: Hits) -> Machine<'a> {
        self.executable.machine(self.terms, self.limits.clone(), hits)
    }

    pub fn run(&self, witness: &'a Witness, console: Option<&'a mut Console>) -> ConcreteRun<'a> {
        let mut machine = self.machine();
        machine.console = console;
        self.run_on(machine, Source::Given(witness), u64::MAX)
    }

    /// Runs inputs that should take the state's path. A run that takes much longer has left it.
    pub fn follow(&self, witness: &'a Witness, state: &State) -> ConcreteRun<'a> {
        self.run_for(witness, 2 * state.steps + FUEL)
    }

    pub fn run_for(&self, witness: &'a Witness, max_steps: u64) -> ConcreteRun<'a> {
        self.run_on(self.machine(), Source::Given(witness), max_steps)
    }

    pub fn run_on(&self, mut machine: Machine<'a>, source: Source<'a>, max_steps: u64) -> ConcreteRun<'a> {
        let stopwatch = Stopwatch::start();
        let work_before = self.terms.work();
        self.terms.spend(8 * cost::STATE);
        machine.source = source;
        let mut interpreter = Interpreter::new(self.executable, machine);
        let mut outcome = entry::start(&mut interpreter.machine);
        let start = source.is_given().then(|| State::clone(&interpreter.machine.state));
        loop {
            let machine = &mut interpreter.machine;
            outcome = match outcome {
                _ if !machine.forks.is_empty() => unreachable!("a run with no unknown input has one path"),
                Err(ending) => {
                    return ConcreteRun {
                        machine: interpreter.machine,
                        start,
                        ending: *ending,
                        time: stopwatch.read(),
                        work: self.terms.work() - work_before,
                    };
                }
                Ok(()) if machine.is_stopped() => Err(machine.gap(Reason::Interrupted)),
                Ok(()) if machine.state.steps > max_steps => Err(machine.gap(Reason::Steps)),
                Ok(()) => {
                    world::flush_console(machine);
                    interpreter.run(FUEL)
                }
            }
        }
    }
}

impl ConcreteRun<'_> {
    /// The inputs as far as the run read them, under the names and in the sizes that it gave them.
    pub fn inputs(&self) -> Witness {
        inputs::witness_of(&self.machine, &Model::default())
    }

    /// The run's fault, if it is of the expected one's kind and at its place.
    pub fn confirms(&self, expected: &Fault) -> Option<&Fault> {
        match &self.ending {
            Ending::Fault(fault) if fault.key() == expected.key() => Some(fault),
            _ => None,
        }
    }

    /// Gives the run a verdict of its own, and leaves `ending` as a listing would show it.
    pub fn report(&mut self, watchdog: &Watchdog) -> Report {
        let (image, mut report) = (self.machine.image, Report::of(self.machine.image.entry()));
        self.machine.excuse(&mut self.ending);
        if let Ending::Gap(Gap { reason: reason @ Reason::Interrupted, .. }) = &mut self.ending {
            *reason = watchdog.alarm().map_or(Reason::Effort, Reason::from);
            report.is_cut_short = true;
        }
        match &self.ending {
            Ending::Fault(fault) => drop(report.add_fault(record::Fault::new(&self.machine, fault, self.inputs()))),
            Ending::Gap(gap) => report.add_gap(record::Gap::new(image, gap)),
            Ending::Excluded => report.add_gap(record::Gap::at_entry(image, Reason::Vacuous)),
            Ending::Return(_) | Ending::Halt | Ending::Exit(_) => {}
        }
        report.paths = u64::from(!matches!(self.ending, Ending::Excluded));
        report.assume(&self.machine.log.assumptions);
        report.stats.instructions = self.machine.log.instructions;
        report.stats.cost = Some(Cost { peak_bytes: watchdog.peak_bytes(), ..Cost::new(self.time, self.work) });
        report
    }
}
