//! Entering and leaving functions, with arguments matched as amd64 registers would match them.

use smallvec::SmallVec;

use super::Passed;
use super::variadic;
use super::{Effect, Frame, Intent, Machine, Place};
use crate::effort::{Work, cost};
use crate::ir::AbiType;
use crate::memory::{Background, Content, Offsets, Storage, Value};
use crate::outcome::{OrEnd, Reason};
use crate::program::{CallSite, Code, Operation};
use crate::term::Term;

pub const MOST_FRAMES: usize = 1 << 20;
pub const MOST_SLOTS: usize = 1 << 24;

/// What a function hands back.
pub enum CallResult {
    Scalar(Value),
    Aggregate(Content),
}

/// What it takes to push a frame for the code.
#[inline(always)]
pub fn call_work(code: &Code) -> Work {
    cost::ITEM + code.frame.len() as Work / 2
}

impl Machine<'_> {
    /// A copy of an aggregate's bytes. A compiler may round the type of a packed struct up, so the copy
    /// may stop up to seven bytes short, at the end of its object.
    pub fn aggregate_bytes(&mut self, address: Value, size: u64) -> OrEnd<Content> {
        let object = address.origin().as_object().and_then(|id| self.state.memory.get(&self.image.globals, id));
        let left = object
            .filter(|_| address.is_known())
            .and_then(|object| object.size?.value()?.checked_sub(address.bits.wrapping_sub(object.base)));
        let size = left.filter(|&left| left > 0 && left < size && size - left < 8).unwrap_or(size);
        let mut copy = Content::from(Background::Undefined);
        if let Some(Place { object, offsets, .. }) = self.locate_range(address, Term::long(size), Intent::Read)? {
            let source = (&self.object(object).content, offsets);
            let copied = copy.copy(
                self.terms,
                Offsets::exactly(0),
                source,
                Term::long(size),
                size,
                offsets.last().wrapping_add(size),
            );
            copied.map_err(|error| self.gap(error.into()))?;
        }
        Ok(copy)
    }

    /// Pushes a frame. Integers and floats are matched separately.
    pub fn enter(&mut self, function: u32, arguments: &[Passed], env: Option<Value>, interrupts: bool) -> OrEnd<()> {
        let (callee, code) = (self.image.program.function(function), self.image.code(function));
        if self.is_stack_full() {
            return Err(self.gap(Reason::CallDepth));
        }
        let mut values = SmallVec::<[Value; 8]>::new();
        let mut copies = Vec::new();
        let mut next = [0, 0];
        for ((abi, _), &slot) in callee.ir.parameters.iter().zip(&code.parameters) {
            let class = abi.class();
            let cursor = &mut next[usize::from(class.is_float())];
            let found = arguments
                .iter()
                .enumerate()
                .skip(*cursor)
                .find(|(_, argument)| argument.class.is_float() == class.is_float());
            *cursor = found.map_or(arguments.len(), |(at, _)| at + 1);
            let value = match found {
                None => Value::UNDEFINED,
                Some((_, argument)) if argument.class.bits() >= class.bits() => argument.value,
                Some((_, argument)) => argument.value.rearranged(self.terms, 32, |bits| self.terms.zext(bits, 64)),
            };
            match abi {
                AbiType::Aggregate(aggregate) if found.is_some() => {
                    copies.push((slot, self.aggregate_bytes(value, aggregate.size)?, aggregate.size))
                }
                _ => {}
            }
            values.push(value);
        }
        if let Some(slot) = code.surplus {
            let surplus = arguments
                .iter()
                .enumerate()
                .filter(|(at, argument)| *at >= next[usize::from(argument.class.is_float())]);
            let (area, size) = variadic::argument_area(
                self,
                variadic::convention_of(self, function),
                surplus.map(|(_, argument)| argument),
            )?;
            copies.push((slot, area, size));
        }
        let copied: u64 = copies.iter().map(|(.., size)| size).sum();
        if !self.state.frames.is_empty() && !interrupts {
            self.check_stack(Term::long(code.frame_bytes + copied))?;
        }
        self.push_frame(function, code, interrupts);
        self.state.top_mut().stack_bytes += copied;
        for (&slot, value) in code.parameters.iter().zip(values).chain(code.env.as_ref().zip(env)) {
            self.state.set_slot(slot, value);
        }
        for (slot, content, size) in copies {
            let copy = self.allocate(Storage::Stack, Term::long(size), content)?;
            self.state.set_slot(slot, copy);
        }
        Ok(())
    }

    /// As [`Machine::enter`] for a call that [is plain](CallSite::is_plain_for). False, with nothing done, if the stack is full.
    #[inline(always)]
    pub fn enter_plainly(&mut self, function: u32, call: &CallSite) -> bool {
        let code = self.image.code(function);
        if self.is_stack_full() || !self.has_stack_for(code.frame_bytes) {
            return false;
        }
        let (caller, base) = (self.state.top().base, self.state.registers.len());
        self.push_frame(function, code, false);
        let (below, frame) = self.state.registers.split_at_mut(base);
        for (&slot, argument) in code.parameters.iter().zip(&call.arguments) {
            frame[slot as usize] = below[(caller + argument.slot) as usize];
        }
        true
    }

    fn is_stack_full(&self) -> bool {
        self.state.frames.len() >= MOST_FRAMES || self.state.registers.len() >= MOST_SLOTS
    }

    #[inline(always)]
    fn push_frame(&mut self, function: u32, code: &Code, interrupts: bool) {
        self.mutated = true;
        let (state, mark) = (&mut *self.state, self.image.program.function(function).first_mark);
        let (base, first_object) = (state.registers.len() as u32, state.stack_objects.len() as u32);
        let serial =
            (state.steps as u32).wrapping_add(state.frames.last().map_or(0, |caller| caller.pc << Frame::SERIAL_SHIFT));
        state.registers.extend_from_slice(&code.frame);
        let stack_bytes = state.frames.last().map_or(0, |caller| caller.stack_bytes) + code.frame_bytes;
        state.frames.push(Frame {
            function,
            pc: 0,
            base,
            first_object,
            stack_bytes,
            serial,
            interrupts,
            has_returned: false,
        });
        self.hits.pass(mark);
        self.terms.spend(call_work(code));
        if self.image.settings.record.blocks {
            state.trail.push(mark, false);
        }
    }

    /// Ends the lives of the innermost frame's stack objects.
    #[inline(always)]
    pub fn release_locals(&mut self) {
        while self.state.stack_objects.len() > self.state.top().first_object as usize {
            let id = self.state.stack_objects.pop().expect("longer than some length");
            self.release(id);
        }
    }

    /// Pops the innermost frame, whose stack objects die.
    #[inline(always)]
    pub fn leave(&mut self) -> Frame {
        self.mutated = true;
        let frame = *self.state.top();
        self.release_locals();
        self.state.frames.pop();
        self.state.registers.truncate(frame.base as usize);
        frame
    }

    /// Finishes the innermost frame's call.
    #[inline]
    pub fn resume(&mut self, result: CallResult) -> OrEnd<()> {
        let frame = *self.state.top();
        let code = self.image.code(frame.function);
        let Operation::Call(call) = code.details[frame.pc as usize].operation else {
            unreachable!("a caller waits at its call");
        };
        let (site, slot) = (&code.calls[call as usize], code.instructions[frame.pc as usize].result);
        let value = match (&site.result, result) {
            (None, _) => None,
            (Some(AbiType::Aggregate(aggregate)), CallResult::Aggregate(content)) => {
                Some(self.keep_result(site, aggregate.size, content)?)
            }
            // A small aggregate comes back in a register, whichever side calls it one.
            (Some(AbiType::Aggregate(aggregate)), CallResult::Scalar(value)) => {
                let mut content = Content::from(Background::Undefined);
                content.store(self.terms, 0, 8, value);
                Some(self.keep_result(site, aggregate.size, content)?)
            }
            (Some(abi), CallResult::Scalar(value)) if value.is_symbolic() => {
                Some(value.cut(self.terms, abi.class().bits()))
            }
            (Some(_), CallResult::Scalar(value)) => Some(value),
            (Some(_), CallResult::Aggregate(content)) => {
                Some(content.load(self.terms, 0, 8).map_err(|error| self.gap(error.into()))?)
            }
        };
        if let Some(value) = value {
            self.state.set_slot(slot, value);
        }
        self.record_step(|| value.map_or(Effect::None, |value| Effect::Assigned { slot, value }));
        self.state.top_mut().pc += 1;
        Ok(())
    }

    /// Each call site has one space for its result, which a loop reuses.
    fn keep_result(&mut self, site: &CallSite, size: u64, content: Content) -> OrEnd<Value> {
        let slot = site.result_space.expect("lowered with the call");
        if let Some(id) = self.state.slot(slot).origin().as_object() {
            *self.content_mut(id) = content;
        } else {
            let space = self.allocate(Storage::Stack, Term::long(size), content)?;
            self.state.set_slot(slot, space);
        }
        Ok(self.state.slot(slot))
    }

    /// Whether a frame that waits at a call may look at what the call returns.
    pub fn is_result_used(&self, frame: Frame) -> bool {
        let (code, pc) = (self.image.code(frame.function), frame.pc as usize);
        let Some(result) = code.effects(pc).1 else { return false };
        let mut effects = (pc + 1..code.details.len()).chain(0..=pc).map(|other| code.effects(other));
        // A scratch slot holds a new value each time that it is written.
        let ends_life = |written| result >= code.first_scratch && written == Some(result);
        let next = effects.find(|(read, written)| read.contains(&result) || ends_life(*written));
        next.is_some_and(|(read, _)| read.contains(&result))
    }

    /// Adds the current instruction to the trace, if there is one.
    #[inline]
    pub fn record_step(&mut self, effect: impl FnOnce() -> Effect) {
        if self.settings().record.steps {
            self.state.record_step(self.state.top().site(), effect());
        }
    }
}
