//! Calls and returns.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::ir::AbiType;
use crate::machine::{Assumption, Effect, Ending, Machine, OrEnd, Passed, Reason, Returned};
use crate::memory::{Content, Storage, Value};
use crate::program::{CallSite, Instruction, Operation};
use crate::term::Term;

/// What a function hands back.
enum Result {
    Scalar(Value),
    Aggregate(Content),
}

impl<'a> Machine<'a> {
    pub(super) fn call(&mut self, instruction: &Instruction, call: u32) -> OrEnd<()> {
        let image = self.image;
        let site = &image.code(self.state.top().function).calls[call as usize];
        let pointer = self.state.slot(instruction.first);
        let is_direct = |id: &crate::memory::ObjectId| {
            pointer.is_concrete()
                && image
                    .globals
                    .get(id.0 as usize)
                    .is_some_and(|object| object.base == pointer.bits && object.size == Some(Term::long(0)))
        };
        let target = match pointer.origin.as_object().filter(is_direct) {
            Some(id) if image.function_at(id).is_some() || image.models[id.0 as usize].is_some() => Some(id),
            _ => self.callee(pointer)?,
        };
        let arguments: SmallVec<[Passed; 8]> =
            site.arguments.iter().map(|argument| Passed::new(self.state.slot(argument.slot), &argument.abi)).collect();
        if let Some(function) =
            target.filter(|id| image.models[id.0 as usize].is_none()).and_then(|id| image.function_at(id))
        {
            let caller = self.state.top().site();
            self.enter(function, &arguments, site.env.map(|slot| self.state.slot(slot)), false)?;
            if image.settings.record_steps {
                let parameters = image.code(function).parameters.iter().map(|&slot| self.state.slot(slot)).collect();
                self.record_step_at(caller, Effect::Entered { function, parameters });
            }
            return Ok(());
        }
        let returned = match target.map(|id| (&image.models[id.0 as usize], &image.program.symbols[id.0 as usize].name))
        {
            Some((Some(model), _)) => model(self, &arguments)?,
            Some((None, name)) => return self.havoc(name.clone(), Reason::UnknownFunction(name.clone()), site),
            None => return self.havoc("callback".into(), Reason::InputFunction, site),
        };
        match returned {
            Returned::Nothing => self.resume(Result::Scalar(Value::UNDEFINED)),
            Returned::Value(value) => self.resume(Result::Scalar(value)),
            Returned::Elsewhere => Ok(()),
        }
    }

    fn havoc(&mut self, name: Arc<str>, otherwise: Reason, site: &CallSite) -> OrEnd<()> {
        if !self.settings().havoc {
            return Err(self.gap(otherwise));
        }
        let input = format!("{name}:result");
        self.assumptions.insert(Assumption::Havoc(name));
        let result = match &site.result {
            None => Result::Scalar(Value::UNDEFINED),
            Some(AbiType::Aggregate(aggregate)) => {
                Result::Aggregate(self.fresh_bytes(&input, Term::long(aggregate.size)))
            }
            Some(abi) => Result::Scalar(self.fresh_result(&input, abi.class())?),
        };
        self.resume(result)
    }

    /// Finishes the innermost frame's call with a value, as `longjmp` does for its `setjmp`.
    pub fn resume_with(&mut self, value: Value) -> OrEnd<()> {
        self.resume(Result::Scalar(value))
    }

    #[inline]
    fn resume(&mut self, result: Result) -> OrEnd<()> {
        let frame = *self.state.top();
        let code = self.image.code(frame.function);
        let Operation::Call(call) = code.details[frame.pc as usize].operation else {
            unreachable!("a caller waits at its call");
        };
        let (site, slot) = (&code.calls[call as usize], code.instructions[frame.pc as usize].result);
        let value = match (&site.result, result) {
            (None, _) => None,
            (Some(AbiType::Aggregate(aggregate)), Result::Aggregate(content)) => {
                Some(self.keep_result(site, aggregate.size, content)?)
            }
            (Some(abi), Result::Scalar(value)) if value.is_symbolic() => {
                Some(value.cut(self.terms, abi.class().bits()))
            }
            (Some(_), Result::Scalar(value)) => Some(value),
            // A small aggregate comes back in a register.
            (Some(_), Result::Aggregate(content)) => {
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
        if let Some(id) = self.state.slot(slot).origin.as_object() {
            *self.content_mut(id) = content;
        } else {
            let space = self.allocate(Storage::Stack, Term::long(size), content)?;
            self.state.set_slot(slot, space);
        }
        Ok(self.state.slot(slot))
    }

    pub(super) fn ret(&mut self, instruction: &Instruction, has_value: bool) -> OrEnd<()> {
        let function = &self.image.program.function(self.state.top().function).ir;
        let value = has_value.then(|| self.state.slot(instruction.first));
        let result = match (&function.returns, value) {
            (Some(AbiType::Aggregate(aggregate)), Some(address)) => {
                Result::Aggregate(self.aggregate_bytes(address, aggregate.size)?)
            }
            (Some(AbiType::Aggregate(_)), None) => Result::Aggregate(crate::memory::Background::Undefined.into()),
            _ => Result::Scalar(value.unwrap_or(Value::UNDEFINED)),
        };
        if self.state.frames.len() == 1 {
            return self.finish(function, instruction, has_value.then_some(result));
        }
        self.record_step(|| value.map_or(Effect::None, Effect::Returned));
        self.image.cover(instruction.mark);
        self.state.steps += u64::from(instruction.cost);
        match self.leave().interrupts {
            true => Ok(()),
            false => self.resume(result),
        }
    }

    /// The entry function returns. Its frame stays, for the report to show.
    fn finish(
        &mut self,
        function: &crate::ir::Function,
        instruction: &Instruction,
        result: Option<Result>,
    ) -> OrEnd<()> {
        if &*function.name == "main" && self.run_exit_handler()? {
            return Ok(());
        }
        let value = match (&function.returns, result) {
            (Some(AbiType::Aggregate(aggregate)), Some(Result::Aggregate(content))) => {
                let roots = content.pointers(self.terms).into_iter().map(|held| Value::ZERO.with_origin(held.origin));
                self.check_leaks(roots.collect(), false)?;
                Some(self.allocate(Storage::Input, Term::long(aggregate.size), content)?)
            }
            (Some(abi), Some(Result::Scalar(value))) => {
                let width = if let AbiType::SubWord { bits, .. } = abi { *bits } else { abi.class().bits() };
                let bits = self.defined(value, width, "the result")?;
                self.check_leaks(vec![value], false)?;
                Some(Value::from(bits).with_origin(value.origin))
            }
            _ => self.check_leaks(Vec::new(), false).map(|()| None)?,
        };
        self.record_step(|| value.map_or(Effect::None, Effect::Returned));
        self.image.cover(instruction.mark);
        self.state.steps += u64::from(instruction.cost);
        Err(Box::new(Ending::Return(value)))
    }
}
