//! A recursive function is run once, on unknown arguments. Each call of it must meet one predicate,
//! and may then rely on another.

use rustc_hash::FxHashSet;

use super::clauses::{Binding, Clause, Return, Role};
use super::names::{self, Cell};
use super::unfolding::{Contract, Stop, Thread, Unfolding};
use crate::ir::AbiType;
use crate::machine::{CallResult, Frame, Image, State};
use crate::memory::{Origin, Storage, Value};

fn is_recursive(image: &Image, function: u32) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![function]);
    while let Some(code) = pending.pop().map(|caller| image.code(caller)) {
        let callees = (0..code.instructions.len() as u32).filter_map(|pc| image.function_at(code.callee(pc)?));
        pending.extend(callees.filter(|&callee| seen.insert(callee)));
    }
    seen.contains(&function)
}

fn number(value: Value) -> Option<Value> {
    (value.is_defined() && (value.origin() == Origin::NONE || value.origin().is_input())).then_some(value)
}

impl Unfolding<'_> {
    /// The state has just entered a function. If that is recursive, the state that comes back has left it.
    pub fn enter(&mut self, state: Box<State>) -> Result<Box<State>, Stop> {
        let (image, function) = (self.interpreter.machine.image, state.top().function);
        let calls = state.frames.iter().filter(|frame| frame.function == function).count();
        let open = self.contracts.iter().find(|own| own.head.top().function == function).cloned();
        // Under a contract, the other functions of its cycle are simply run.
        let needs_contract = calls > 1
            || self.contracts.is_empty()
                && *self.recursive.entry(function).or_insert_with(|| is_recursive(image, function));
        match open {
            Some(contract) => self.call(&contract, state),
            None if !needs_contract => Ok(state),
            None => {
                let contract = self.make_contract(&state).ok_or(Stop::GiveUp)?;
                let after = self.call(&contract, state)?;
                self.context.push(contract.predicate);
                self.contracts.push(contract.clone());
                let outcome = self.go_on(vec![Thread { state: contract.head, ending: None }], &[]);
                self.contracts.pop();
                self.context.pop();
                outcome?;
                let machine = &self.interpreter.machine;
                let flags = Vec::from_iter(
                    self.system
                        .returns
                        .iter()
                        .filter(|own| own.predicate == contract.predicate + 1)
                        .skip(1)
                        .map(|own| own.flag),
                );
                let is_base_case = |clause: &Clause| {
                    clause.predicate == contract.predicate + 1
                        && !flags.iter().any(|flag| clause.premises.constraints.contains(flag))
                };
                // A recursion with no way out surely overflows the stack.
                let may_end = machine.settings().checks.accepts_hangs || self.system.clauses.iter().any(is_base_case);
                may_end.then_some(after).ok_or(Stop::GiveUp)
            }
        }
    }

    fn make_contract(&mut self, state: &State) -> Option<Contract> {
        let (machine, frame) = (&self.interpreter.machine, *state.top());
        let (terms, ir) = (machine.terms, &machine.image.program.function(frame.function).ir);
        let is_scalar = |abi: &AbiType| !matches!(abi, AbiType::Aggregate(_));
        let is_plain = ir.parameters.iter().map(|(abi, _)| abi).chain(&ir.returns).all(is_scalar);
        (is_plain && self.second.is_none() && !ir.variadic && ir.env.is_none() && !frame.interrupts).then_some(())?;
        let (mut head, mut parameters) = (Box::new(state.clone()), Vec::new());
        for (&slot, (abi, _)) in machine.image.code(frame.function).parameters.iter().zip(&ir.parameters) {
            let name = names::cell_name(machine, state, Cell::Register((frame.base + slot) as usize));
            let variable = number(state.slot(slot)).map(|_| self.system.new_variable(terms, &name, abi.class().bits()));
            variable.into_iter().for_each(|variable| head.set_slot(slot, variable.into()));
            parameters.push(variable);
        }
        let mut variables = Vec::from_iter(parameters.iter().flatten().copied());
        let predicate = self.system.add_predicate(Role::Call, &head, variables.clone());
        let result = ir.returns.as_ref().map(|abi| self.system.new_variable(terms, "result", abi.class().bits()));
        variables.extend(result);
        self.system.add_predicate(Role::Return, &head, variables);
        Some(Contract { predicate, parameters, result, head })
    }

    /// A contract speaks of numbers alone, so memory must stay as it was, but for new locals.
    fn has_no_effect(&self, head: &State, state: &State) -> bool {
        let (terms, globals) = (self.interpreter.machine.terms, &self.interpreter.machine.image.globals);
        let is_same = |id| match [head, state].map(|own| own.memory.get(globals, id)) {
            [Some(old), Some(new)] if old.released.is_some() == new.released.is_some() => {
                let mut changes = Vec::new();
                crate::merge::changed_cells(terms, id, [&old.content, &new.content], &mut changes).is_some()
                    && changes.is_empty()
            }
            [None, Some(new)] => new.storage == Storage::Stack || new.released.is_some(),
            _ => false,
        };
        state.components.repeats(&head.components) && head.memory.differing(&state.memory).into_iter().all(is_same)
    }

    fn call(&mut self, contract: &Contract, state: Box<State>) -> Result<Box<State>, Stop> {
        let (terms, image) = (self.interpreter.machine.terms, self.interpreter.machine.image);
        let mut binding = Binding::default();
        for (&slot, variable) in image.code(state.top().function).parameters.iter().zip(&contract.parameters) {
            match (variable, number(state.slot(slot))) {
                (&Some(variable), Some(value)) => binding.scalars.push((variable, value.term(terms, variable.width()))),
                (None, _) if state.slot(slot) == contract.head.slot(slot) => {}
                _ => return Err(Stop::GiveUp),
            }
        }
        if !self.has_no_effect(&contract.head, &state) || state.top().interrupts {
            return Err(Stop::GiveUp);
        }
        let (premises, predicate) = (self.premises(&state), contract.predicate);
        self.system.clauses.push(Clause {
            premises,
            predicate,
            binding: binding.clone(),
            state: state.clone(),
            reads_input: false,
        });
        let result = contract.result.map(|own| self.system.new_variable(terms, "returned", own.width()));
        binding.scalars.extend(contract.result.zip(result));
        let flag = self.system.new_variable(terms, "returns", 1);
        self.system.returns.push(Return { flag, predicate: predicate + 1, binding });
        let machine = &mut self.interpreter.machine;
        machine.state = state;
        machine.leave();
        let result = CallResult::Scalar(result.map_or(Value::UNDEFINED, Value::from));
        machine.assume(flag).and_then(|()| machine.resume(result)).map_err(|_| Stop::GiveUp)?;
        Ok(machine.state.clone())
    }

    pub fn is_outside_recursion(&self, state: &State) -> bool {
        self.contracts.last().is_some_and(|contract| state.frames.len() < contract.head.frames.len())
    }

    /// The function of the newest contract has returned to `caller`, or has jumped out.
    pub fn leave(&mut self, state: Box<State>, caller: Option<Frame>) -> Result<(), Stop> {
        let (machine, contract) = (&self.interpreter.machine, self.contracts.last().expect("it has been left"));
        let after = |caller: &Frame| (caller.serial, caller.pc + 1) == (state.top().serial, state.top().pc);
        let is_return =
            state.frames.len() + 1 == contract.head.frames.len() && self.has_no_effect(&contract.head, &state);
        let caller = caller.filter(|caller| is_return && after(caller)).ok_or(Stop::GiveUp)?;
        let mut binding = Binding::default();
        if let Some(variable) = contract.result {
            let slot = machine.image.code(caller.function).effects(caller.pc as usize).1.ok_or(Stop::GiveUp)?;
            let value = number(state.slot(slot)).ok_or(Stop::GiveUp)?;
            binding.scalars.push((variable, value.term(machine.terms, variable.width())));
        }
        let clause = Clause {
            premises: self.premises(&state),
            predicate: contract.predicate + 1,
            binding,
            state,
            reads_input: false,
        };
        self.system.clauses.push(clause);
        Ok(())
    }
}
