//! The meaning of each instruction. Concrete work goes through [`fast`]; all else comes here.

mod branch;
mod call;
mod cohort;
mod compare;
mod compute;
mod fast;
mod merge;

pub use cohort::Cohort;

use crate::machine::{Effect, Ending, Event, Executed, FaultKind, Intent, Machine, OrEnd, Reason};
use crate::memory::{Background, Site, Storage, Value};
use crate::program::{Instruction, Operation};
use crate::term::Term;

/// Deeper terms come only from loops that nothing ends, and no solver could use them.
const DEEPEST_TERM: u32 = 1 << 20;
/// What an instruction costs besides, if it is not concrete. Other paths wait while one uses its fuel.
const SLOW_STEP_FUEL: u64 = 16;

impl Machine<'_> {
    /// Runs about `fuel` instructions, then stops at the next jump, call or return. It also stops
    /// after a `jnz` that forks.
    #[inline]
    pub fn run(&mut self, fuel: u64) -> OrEnd<()> {
        let before = self.state.steps;
        let outcome = self.run_function(fuel);
        self.executed += self.state.steps - before;
        match outcome {
            Err(ending) if self.settings().rival.is_some() => self.finish_side(*ending),
            Err(ending)
                if self.state.gait.is_probe
                    && !matches!(&*ending, Ending::Fault(fault) if self.settings().checks(fault.kind)) =>
            {
                Err(Box::new(Ending::Excluded))
            }
            outcome => outcome,
        }
    }

    fn run_function(&mut self, fuel: u64) -> OrEnd<()> {
        let settings = self.settings();
        self.forked_at = None;
        if self.state.frames.is_empty() {
            self.mutated = false;
            self.start()?;
        }
        let mut until = self.state.steps.saturating_add(fuel);
        loop {
            if !settings.record_steps && self.run_concretely(until) {
                break;
            }
            until = until.saturating_sub(SLOW_STEP_FUEL);
            // A call of a model counts as one instruction, however much it does.
            if self.step()? && (self.state.steps >= until || self.forked_at.is_some() || self.solver.is_stopped()) {
                break;
            }
        }
        if self.state.steps > settings.max_steps {
            return Err(self.gap(Reason::Steps));
        }
        Ok(())
    }

    /// Ends a path whose innermost frame holds a runaway term.
    pub fn check_growth(&self) -> OrEnd<()> {
        let slots = &self.state.registers[self.state.top().base as usize..];
        match slots
            .iter()
            .any(|value| value.is_symbolic() && self.terms.depth(Term::from_handle(value.bits)) > DEEPEST_TERM)
        {
            true => Err(self.gap(Reason::TooComplex)),
            false => Ok(()),
        }
    }

    /// Executes any one instruction; true if it jumped, called or returned.
    #[inline]
    fn step(&mut self) -> OrEnd<bool> {
        self.mutated = false;
        let (terms, frame) = (self.terms, *self.state.top());
        let code = self.image.code(frame.function);
        let instruction = &code.instructions[frame.pc as usize];
        let operation = code.details[frame.pc as usize].operation;
        let operand = |slot: u32| self.state.registers[(frame.base + slot) as usize];
        let mut stored = None;
        let result = match operation {
            Operation::Move => Some(operand(instruction.first)),
            Operation::Compute(opcode, class) => {
                Some(self.compute(opcode, class, operand(instruction.first), operand(instruction.second))?)
            }
            Operation::Load { bytes, signed, class } => {
                let loaded = self.load(operand(instruction.first), bytes)?;
                Some(self.extend(loaded, bytes * 8, signed, class))
            }
            Operation::Store { bytes } => {
                let (value, address) = (operand(instruction.first), operand(instruction.second));
                self.store(address, bytes, value)?;
                stored = Some((address, bytes, value));
                None
            }
            Operation::Alloc => Some(self.alloc(operand(instruction.first))?),
            Operation::Blit { bytes } => {
                self.copy(operand(instruction.second), operand(instruction.first), Term::long(bytes))?;
                None
            }
            Operation::VaStart => {
                self.store(operand(instruction.first), 8, operand(code.surplus.expect("validated as variadic")))?;
                None
            }
            Operation::VaArg(class) => {
                let list = self.locate(operand(instruction.first), 8, Intent::Write)?;
                let cursor = self.read(list, 0, 8)?;
                let value = self.load(cursor, class.bits() / 8)?;
                self.write(list, 0, 8, cursor.offset_by(terms, Term::long(8)))?;
                Some(value)
            }
            _ => return self.transfer(operation, instruction).map(|()| true),
        };
        if let Some(value) = result {
            self.state.registers[(frame.base + instruction.result) as usize] = value;
        }
        self.record_step(|| match (result, stored) {
            (Some(value), _) => Effect::Assigned { slot: instruction.result, value },
            (_, Some((address, bytes, value))) => Effect::Stored { address, bytes, value },
            _ => Effect::None,
        });
        self.state.top_mut().pc += 1;
        Ok(false)
    }

    fn transfer(&mut self, operation: Operation, instruction: &Instruction) -> OrEnd<()> {
        match operation {
            Operation::Call(call) => self.call(instruction, call),
            Operation::Return { has_value } => self.ret(instruction, has_value),
            Operation::Target => Err(self.fault(FaultKind::Reached, "the target can be reached").into()),
            Operation::Halt if self.settings().checks(FaultKind::Halt) => {
                Err(self.fault(FaultKind::Halt, "`hlt` is reached").into())
            }
            Operation::Halt => Err(Box::new(Ending::Halt)),
            _ => self.branch(instruction, operation == Operation::Branch),
        }
    }

    #[inline]
    fn record_step(&mut self, effect: impl FnOnce() -> Effect) {
        if self.settings().record_steps {
            self.record_step_at(self.state.top().site(), effect());
        }
    }

    #[cold]
    fn record_step_at(&mut self, site: Site, effect: Effect) {
        let memory = self.state.memory.clone();
        self.state.events.push(Event::Step(Box::new(Executed { site, effect, memory })));
    }

    fn alloc(&mut self, size: Value) -> OrEnd<Value> {
        let size = self.defined(size, 64, "the size of an allocation")?;
        if !self.size_fits(size)? {
            return Err(self.gap(Reason::TooLarge));
        }
        self.allocate(Storage::Stack, size, Background::Undefined.into())
    }
}
