//! The loop over instructions. Concrete work goes through [`fast`]; all else is dispatched here.

use super::{Executable, address, branch, call, compute, fast, jit};
use crate::effort::cost;
use crate::ir::{Manner, Rule};
use crate::lang::{c, hare};
use crate::machine::variadic;
use crate::machine::{Effect, Goal, Machine};
use crate::memory::{Site, Value};
use crate::outcome::{Assumption, Ending, FaultKind, Limit, OrEnd, Reason};
use crate::program::{Instruction, Operation};
use crate::solver::Model;
use crate::term::Term;
use crate::{entry, equiv, firmware, inputs, threads};

/// Deeper terms come only from loops that nothing ends, and no solver could use them.
const DEEPEST_TERM: u32 = 1 << 20;

/// A path with unknown inputs goes on as machine code once it has run so many instructions without the general path.
const LONG_STRETCH: u64 = 128;

pub struct Interpreter<'a> {
    pub machine: Machine<'a>,
    executable: &'a Executable,
    /// The `jnz` that made the newest of the machine's forks, if one did.
    pub forked_at: Option<Site>,
    /// How many steps of the current call of [`Interpreter::run`] could have been machine code.
    quick_steps: u64,
}

impl<'a> Interpreter<'a> {
    pub fn new(executable: &'a Executable, machine: Machine<'a>) -> Self {
        Interpreter { machine, executable, forked_at: None, quick_steps: 0 }
    }

    /// Runs about `fuel` instructions, then stops at the next jump, call or return. It also stops
    /// after a `jnz` that forks.
    #[inline]
    pub fn run(&mut self, fuel: u64) -> OrEnd<()> {
        let steps_before = self.machine.state.steps;
        let marks_before = self.machine.hits.fresh.len();
        let outcome = self.run_function(fuel);
        let machine = &mut self.machine;
        let steps = machine.state.steps - steps_before;
        machine.log.instructions += steps;
        jit::put_away_windows(machine);
        // The count must not depend on what this host has compiled.
        let quick_steps = std::mem::take(&mut self.quick_steps);
        machine.terms.spend((steps - quick_steps) * cost::INSTRUCTION + quick_steps * cost::COMPILED_INSTRUCTION);
        if machine.hits.fresh.len() > marks_before && machine.settings().record.discoveries && machine.given().is_none()
        {
            note_discovery(machine);
        }
        let Err(ending) = outcome else { return Ok(()) };
        // What follows is no instruction, so a copy could not run it again.
        let parking = std::mem::take(&mut machine.parking);
        let outcome = finish(machine, ending);
        machine.parking = parking;
        outcome
    }

    /// Runs one instruction, or makes the first frames.
    pub fn run_one(&mut self) -> OrEnd<()> {
        self.forked_at = None;
        let mut run = || {
            if self.machine.settings().watches {
                threads::resume(&mut self.machine)?;
            }
            if self.machine.state.frames.is_empty() {
                self.machine.allow_forks();
                return entry::start(&mut self.machine);
            }
            self.step().map(drop)
        };
        run().or_else(|ending| finish(&mut self.machine, ending))
    }

    fn run_function(&mut self, fuel: u64) -> OrEnd<()> {
        let settings = self.machine.settings();
        self.forked_at = None;
        if settings.watches {
            threads::resume(&mut self.machine)?;
        }
        if self.machine.state.frames.is_empty() {
            self.machine.allow_forks();
            entry::start(&mut self.machine)?;
            firmware::note_invented_symbols(&mut self.machine);
        }
        let mut until = self.machine.state.steps.saturating_add(fuel);
        // Other paths wait meanwhile, and one instruction may ask a hard query or call a model.
        let end_of_work = self.machine.terms.work().saturating_add(fuel.saturating_mul(4 * cost::INSTRUCTION));
        while settings.record.steps || !self.run_quickly(until) {
            let has_jumped = self.step()?;
            let machine = &self.machine;
            if machine.terms.work() >= end_of_work {
                until = 0;
            }
            if has_jumped && (machine.state.steps >= until || self.forked_at.is_some() || machine.is_stopped()) {
                break;
            }
        }
        match self.machine.state.steps > settings.limits.max_steps {
            true => Err(self.machine.gap(Reason::Steps)),
            false => Ok(()),
        }
    }

    #[inline]
    fn run_quickly(&mut self, until: u64) -> bool {
        let machine = &mut self.machine;
        let is_suited = jit::is_suited(machine);
        if !is_suited || machine.given().is_none() || until <= machine.state.steps {
            let end = if is_suited { until.min(machine.state.steps + LONG_STRETCH) } else { until };
            let has_moved = fast::run(machine, self.executable, end);
            if !has_moved || machine.state.steps >= until {
                return has_moved;
            }
        }
        let steps_before = machine.state.steps;
        let has_moved = jit::run(machine, self.executable, until);
        self.quick_steps += machine.state.steps - steps_before;
        has_moved
    }

    /// Executes any one instruction; true if it jumped, called or returned.
    #[inline]
    fn step(&mut self) -> OrEnd<bool> {
        let machine = &mut self.machine;
        machine.allow_forks();
        machine.terms.spend(cost::GENERAL_STEP);
        let (terms, frame) = (machine.terms, *machine.state.top());
        let code = machine.image.code(frame.function);
        let instruction = &code.instructions[frame.pc as usize];
        let operation = code.details[frame.pc as usize].operation;
        let manner = code.details[frame.pc as usize].manner;
        let (is_volatile, is_atomic) = (manner.has(Manner::VOLATILE), manner.has(Manner::ATOMIC));
        let operand = |slot: u32| machine.state.registers[(frame.base + slot) as usize];
        let mut stored = None;
        let result = match operation {
            Operation::Move => Some(operand(instruction.first)),
            Operation::Compute(opcode, class) => {
                let [first, second] = [instruction.first, instruction.second].map(operand);
                let special = match compute::prepare(machine, opcode, class, first, second)? {
                    None => address::look(machine, opcode, class, first, second)?,
                    quotient => quotient,
                };
                Some(special.unwrap_or_else(|| compute::compute(terms, opcode, class, first, second)))
            }
            Operation::Load { bytes, signed, class } => {
                let address = operand(instruction.first);
                let reading = if is_volatile { firmware::read_register(machine, address, bytes)? } else { None };
                let loaded = match reading {
                    Some(reading) => reading,
                    None if is_atomic => threads::load_atomically(machine, address, bytes, manner)?,
                    None => machine.load(address, bytes)?,
                };
                Some(compute::extend(terms, loaded, bytes * 8, signed, class))
            }
            Operation::Store { bytes } => {
                let (value, address) = (operand(instruction.first), operand(instruction.second));
                if !is_volatile || !firmware::write_register(machine, address, bytes, value)? {
                    match is_atomic {
                        true => threads::store_atomically(machine, address, bytes, value, manner)?,
                        false => machine.store(address, bytes, value)?,
                    }
                }
                stored = Some((address, bytes, value));
                None
            }
            Operation::Alloc { align } => Some(alloc(machine, operand(instruction.first), align)?),
            Operation::Blit { bytes } => {
                let (target, source) = (operand(instruction.second), operand(instruction.first));
                if !hare::widens(machine, target, source, Term::long(bytes))? {
                    machine.copy(target, source, Term::long(bytes))?;
                }
                None
            }
            Operation::Pause(pause) => {
                let operand = operand(instruction.first);
                let goes_on =
                    !firmware::offer_interrupt(machine, pause, operand)? && threads::pause(machine, pause, operand)?;
                if goes_on {
                    machine.state.top_mut().pc += 1;
                }
                return Ok(!goes_on);
            }
            Operation::OwnCopy => Some(threads::own_copy(machine, operand(instruction.first))?),
            Operation::Check(Rule::Fence, _) => {
                threads::fence(machine, Manner(instruction.mark as u16));
                None
            }
            Operation::Check(Rule::MayFail, _) => {
                let succeeds = operand(instruction.first);
                Some(if threads::fails_spuriously(machine, succeeds)? { Value::ZERO } else { succeeds })
            }
            Operation::VaStart => {
                let surplus = operand(code.surplus.expect("validated as variadic"));
                variadic::start_list(
                    machine,
                    variadic::convention_of(machine, frame.function),
                    operand(instruction.first),
                    surplus,
                )?;
                None
            }
            Operation::Check(rule, class) => {
                let operands = [instruction.first, instruction.second].map(operand);
                c::apply_rule(machine, rule, class, operands, instruction.mark)?
            }
            Operation::VaArg(class) => Some(variadic::next_argument(machine, operand(instruction.first), class)?),
            _ => return self.transfer(operation, instruction).map(|()| true),
        };
        if let Some(value) = result {
            machine.state.registers[(frame.base + instruction.result) as usize] = value;
        }
        machine.record_step(|| match (result, stored) {
            (Some(value), _) => Effect::Assigned { slot: instruction.result, value },
            (_, Some((address, bytes, value))) => Effect::Stored { address, bytes, value },
            _ => Effect::None,
        });
        machine.state.top_mut().pc += 1;
        Ok(false)
    }

    fn transfer(&mut self, operation: Operation, instruction: &Instruction) -> OrEnd<()> {
        let machine = &mut self.machine;
        match operation {
            Operation::Call(site) => call::call(machine, self.executable, instruction, site),
            Operation::Return { has_value } => call::ret(machine, instruction, has_value),
            Operation::Target => Err(machine.fault(FaultKind::Reached, "the target can be reached").into()),
            Operation::Halt if machine.checks(FaultKind::Halt) => {
                Err(machine.fault(FaultKind::Halt, "`hlt` is reached").into())
            }
            Operation::Halt => {
                machine.note(Assumption::Allowed(FaultKind::Halt));
                Err(Box::new(Ending::Halt))
            }
            _ => {
                self.forked_at = branch::branch(machine, instruction, operation == Operation::Branch)?;
                Ok(())
            }
        }
    }
}

/// The path may go on even so, with another thread or with the second of two functions.
#[inline]
fn finish(machine: &mut Machine, ending: Box<Ending>) -> OrEnd<()> {
    let ending = entry::blame(machine, ending);
    match threads::outlive(machine, &ending) {
        Some(outcome) => outcome.map_err(|last| entry::blame(machine, last)),
        None if machine.settings().goal == Goal::Endings => equiv::finish(machine, *ending),
        None => Err(ending),
    }
}

/// Any model of the path, or of a copy that has just left it, passes the marks that it has covered.
#[cold]
fn note_discovery(machine: &mut Machine) {
    let note = |machine: &mut Machine| {
        let inputs = inputs::witness_of(machine, &Model::carried_by(&machine.state.path));
        machine.log.discoveries.push(inputs);
    };
    note(machine);
    // The copy may have left before an access, whose bounds its path then lacks, so it must be read with its own inputs.
    if let Some(copy) = machine.forks.pop() {
        let state = std::mem::replace(&mut machine.state, copy);
        note(machine);
        machine.forks.push(std::mem::replace(&mut machine.state, state));
    }
}

/// Ends a path whose innermost frame holds a runaway term.
pub fn check_growth(machine: &Machine) -> OrEnd<()> {
    let slots = &machine.state.registers[machine.state.top().base as usize..];
    match slots
        .iter()
        .any(|value| value.is_symbolic() && machine.terms.depth(Term::from_handle(value.bits)) > DEEPEST_TERM)
    {
        true => Err(machine.gap(Reason::Limit(Limit::TermDepth))),
        false => Ok(()),
    }
}

fn alloc(machine: &mut Machine, size: Value, align: u8) -> OrEnd<Value> {
    let size = machine.defined(size, 64, "the size of an allocation")?;
    machine.allocate_local(size, align.into())
}
