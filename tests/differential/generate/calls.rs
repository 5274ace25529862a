//! Functions other than the entry, and calls to them.

use super::Generator;
use super::memory::Pointer;
use crate::il::Class::{self, D, L, W};
use crate::il::{AGGREGATES, Abi, Call, Function, Instruction, Jump, Operand};

/// Returns the address of a local.
const DANGLING: usize = 0;
const POINTEE_BYTES: u64 = 8;
const LIST_BYTES: u64 = 32;

#[derive(Clone, Copy)]
enum Parameter {
    Passed(Abi),
    Pointer,
}

#[derive(Clone)]
pub struct Signature {
    /// The functions that have it.
    functions: Vec<usize>,
    returns: Abi,
    has_env: bool,
    parameters: Vec<Parameter>,
    /// What follows `...`, if anything.
    surplus: Vec<Class>,
}

impl Parameter {
    fn abi(self) -> Abi {
        if let Parameter::Passed(abi) = self { abi } else { Abi::Base(L) }
    }
}

impl Generator {
    fn abi(&mut self) -> Abi {
        match self.random.u32(..10) {
            0 | 1 => Abi::SubWord(self.pick(&["sb", "ub", "sh", "uh"])),
            2..5 if self.features.memory => Abi::Aggregate(self.random.usize(..AGGREGATES.len())),
            _ => Abi::Base(self.class()),
        }
    }

    fn signature(&mut self) -> Signature {
        let mut parameters = vec![Parameter::Passed(Abi::Base(self.pick(&[W, L])))];
        for _ in 0..self.pick(&[0, 1, 2, 3, 9]) {
            let is_pointer = self.features.memory && self.chance(25);
            parameters.push(if is_pointer { Parameter::Pointer } else { Parameter::Passed(self.abi()) });
        }
        let classes: &[Class] = if self.features.floats { &[W, L, D] } else { &[W, L] };
        let mut surplus: Vec<Class> = (0..self.pick(&[0, 0, 0, 2, 3, 10])).map(|_| self.pick(classes)).collect();
        if let (Some(&first), true) = (surplus.first(), self.chance(50)) {
            surplus.fill(first);
        }
        let has_env = surplus.is_empty() && self.chance(20);
        Signature { functions: Vec::new(), returns: self.abi(), has_env, parameters, surplus }
    }

    pub(super) fn helpers(&mut self) {
        self.begin_function(Abi::Base(L), 0);
        let local = self.alloc(Operand::Bits(POINTEE_BYTES));
        self.jump(Jump::Return(local));
        let blocks = std::mem::take(&mut self.blocks);
        self.functions.push(Function {
            returns: Abi::Base(L),
            env: None,
            parameters: Vec::new(),
            is_variadic: false,
            blocks,
        });
        for _ in 0..if self.features.calls { self.random.u32(1..3) } else { 0 } {
            let mut signature = self.signature();
            for _ in 0..self.random.u32(1..3) {
                signature.functions.push(self.functions.len());
                self.helper(&signature);
            }
            self.signatures.push(signature);
        }
    }

    fn helper(&mut self, signature: &Signature) {
        let budget = self.random.u32(1..6);
        self.begin_function(signature.returns, budget);
        let parameters: Vec<_> = signature.parameters.iter().map(|parameter| (parameter.abi(), self.temp())).collect();
        for (parameter, &(abi, temp)) in signature.parameters.iter().zip(&parameters) {
            match parameter {
                Parameter::Passed(_) => self.receive(abi, Operand::Temp(temp)),
                Parameter::Pointer => {
                    let pointer = Pointer::fixed(Operand::Temp(temp), POINTEE_BYTES);
                    self.scope.pointers.push(Pointer { is_fixed: false, ..pointer });
                }
            }
        }
        let env = signature.has_env.then(|| self.temp());
        self.scope.values.extend(env.map(|temp| (L, Operand::Temp(temp))));
        if !signature.surplus.is_empty() {
            self.read_surplus(&signature.surplus);
        }
        if self.features.loops && self.chance(20) {
            self.recurse(signature, Operand::Temp(parameters[0].1));
        }
        self.depth += 1;
        self.end_function(env, parameters, !signature.surplus.is_empty());
        self.depth -= 1;
    }

    /// Calls the function that is being made, until the low two bits of its first argument are zero.
    fn recurse(&mut self, signature: &Signature, first: Operand) {
        let left = self.compute("and", W, [first, Operand::Bits(3)]);
        let [deeper, rest] = self.branch(left.clone());
        self.current = deeper;
        self.nested(|generator| {
            let wide = generator.compute("extuw", L, [left]);
            let fewer = generator.compute("sub", L, [wide, Operand::Bits(1)]);
            generator.call_with(signature, Operand::Function(generator.functions.len()), fewer);
            generator.ret();
        });
        self.current = rest;
    }

    fn read_surplus(&mut self, classes: &[Class]) {
        let list = self.alloc(Operand::Bits(LIST_BYTES));
        self.emit(Instruction::VaStart(list.clone()));
        let next = |generator: &mut Generator, class: Class| {
            let result = generator.temp();
            generator.emit(Instruction::VaArg { result, class, list: list.clone() });
            generator.keep(class, Operand::Temp(result));
        };
        let may_skip = classes.iter().all(|&class| class == classes[0]);
        if may_skip {
            self.sometimes(|generator| next(generator, classes[0]));
        }
        classes.iter().skip(may_skip.into()).for_each(|&class| next(self, class));
    }

    /// The bits above a sub-word value are whatever the other side left there.
    fn receive(&mut self, abi: Abi, value: Operand) {
        match abi {
            Abi::Base(class) => self.keep(class, value),
            Abi::SubWord(name) => {
                let extended = self.compute(&format!("ext{name}"), W, [value]);
                self.keep(W, extended);
            }
            Abi::Aggregate(number) => self.scope.pointers.push(Pointer::fixed(value, AGGREGATES[number].1)),
        }
    }

    fn argument(&mut self, parameter: Parameter) -> Operand {
        match parameter {
            Parameter::Passed(Abi::Base(class)) => self.operand(class),
            Parameter::Passed(Abi::SubWord(_)) => self.operand(W),
            Parameter::Passed(Abi::Aggregate(number)) => self.pointer_to(AGGREGATES[number].1).address,
            Parameter::Pointer => {
                let pointer = self.writable_pointer(POINTEE_BYTES);
                self.within(&pointer, POINTEE_BYTES)
            }
        }
    }

    pub(super) fn call(&mut self) {
        let signature = self.pick(&self.signatures.clone());
        let target = |generator: &mut Generator| match generator.dares(10) {
            true => Operand::Bits(0),
            false => Operand::Function(generator.pick(&signature.functions)),
        };
        let callee = match self.random.u32(..6) {
            0 => {
                let inputs = self.either(|generator, _| target(generator));
                self.phi(L, inputs.into())
            }
            1 => {
                let targets = [target(self), target(self), target(self)];
                self.select(&targets)
            }
            _ => Operand::Function(self.pick(&signature.functions)),
        };
        let first = self.argument(signature.parameters[0]);
        self.call_with(&signature, callee, first);
    }

    fn call_with(&mut self, signature: &Signature, callee: Operand, first: Operand) {
        let surplus = signature.surplus.iter().map(|&class| Parameter::Passed(Abi::Base(class)));
        let mut arguments = vec![(signature.parameters[0].abi(), first)];
        for parameter in signature.parameters[1..].iter().copied().chain(surplus) {
            arguments.push((parameter.abi(), self.argument(parameter)));
        }
        let (env, result) = (signature.has_env.then(|| self.operand(L)), self.temp());
        let fixed = (!signature.surplus.is_empty()).then_some(signature.parameters.len());
        self.emit(Instruction::Call(Call { result: Some((result, signature.returns)), callee, env, arguments, fixed }));
        self.receive(signature.returns, Operand::Temp(result));
    }

    fn plain_call(&mut self, callee: Operand, arguments: Vec<(Abi, Operand)>) -> Operand {
        let result = self.temp();
        let call = Call { result: Some((result, Abi::Base(L))), callee, env: None, arguments, fixed: None };
        self.emit(Instruction::Call(call));
        Operand::Temp(result)
    }

    pub(super) fn library<const N: usize>(&mut self, name: &'static str, arguments: [(Class, Operand); N]) -> Operand {
        self.plain_call(Operand::Library(name), arguments.map(|(class, value)| (Abi::Base(class), value)).into())
    }

    pub(super) fn dangling_address(&mut self) -> Operand {
        self.plain_call(Operand::Function(DANGLING), Vec::new())
    }
}
