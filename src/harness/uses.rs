//! What a function does with each parameter. One pass in the order of the text follows values through
//! stack slots and into callees. It only informs guesses, so it may be wrong.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::ir::{AbiType, Class, Comparison, InstructionKind, Jump, Opcode, Operand, TempId};
use crate::program::{Definition, Program};

const DEEPEST_CALL: u8 = 4;
const ALLOCATORS: [&str; 6] = ["malloc", "calloc", "realloc", "reallocarray", "strdup", "aligned_alloc"];
/// These write through their first argument.
const WRITERS: [&str; 8] = ["memset", "memcpy", "memmove", "strcpy", "strncpy", "sprintf", "snprintf", "bzero"];
/// These read to a terminator, whatever count they are given.
const SCANNERS: [&str; 10] =
    ["strlen", "strcpy", "strcat", "strcmp", "strchr", "strrchr", "strstr", "strdup", "puts", "fputs"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

#[derive(Debug, Clone, Default)]
pub struct ParameterUse {
    pub first_access: Option<Access>,
    pub is_written: bool,
    pub is_freed: bool,
    pub is_scanned: bool,
    pub is_tested_for_null: bool,
    /// The parameter that an index into it stays below, and the bytes of one step.
    pub counter: Option<(usize, u64)>,
    /// The constants that it is compared with.
    pub compared: BTreeSet<u64>,
}

#[derive(Default)]
pub struct FunctionUse {
    /// By the IL's positions.
    pub parameters: Vec<ParameterUse>,
    pub allocates: bool,
}

#[derive(Default)]
pub struct Uses(Mutex<FxHashMap<(u32, u8), Arc<FunctionUse>>>);

/// What is known of a temporary, or of what a stack slot holds.
#[derive(Clone, Copy, Default)]
struct Flow {
    parameter: Option<usize>,
    /// Whether something has been added to the parameter.
    is_moved: bool,
    /// The slot that it was loaded from and its factor, or for an address those of its index.
    index: Option<(TempId, u64)>,
}

struct Pass<'a> {
    uses: &'a Uses,
    program: &'a Program,
    depth: u8,
    found: FunctionUse,
    temporaries: Vec<Flow>,
    slots: FxHashMap<TempId, Flow>,
    /// For a slot, the parameter that it was compared with.
    bounds: FxHashMap<TempId, usize>,
}

impl Uses {
    pub fn of(&self, program: &Program, function: u32) -> Arc<FunctionUse> {
        self.within(program, function, DEEPEST_CALL)
    }

    fn within(&self, program: &Program, function: u32, depth: u8) -> Arc<FunctionUse> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = known().get(&(function, depth)) {
            return found.clone();
        }
        let ir = &program.function(function).ir;
        let found = FunctionUse { parameters: vec![ParameterUse::default(); ir.parameters.len()], allocates: false };
        let (temporaries, (slots, bounds)) = (vec![Flow::default(); ir.temporaries.len()], Default::default());
        let mut pass = Pass { uses: self, program, depth, found, temporaries, slots, bounds };
        for (position, (_, temporary)) in ir.parameters.iter().enumerate() {
            pass.temporaries[temporary.0 as usize].parameter = Some(position);
        }
        for block in &ir.blocks {
            for phi in &block.phis {
                let flow = phi.inputs.iter().map(|(_, input)| pass.flow(input)).find(|flow| flow.parameter.is_some());
                pass.temporaries[phi.result.0 as usize] = flow.unwrap_or_default();
            }
            block.instructions.iter().for_each(|instruction| pass.step(ir.span.file, &instruction.kind));
            if let Jump::IfNonZero(tested, ..) = &block.jump {
                pass.test(pass.flow(tested));
            }
        }
        // A loop that ends on a zero byte, and on no limit that it was given.
        if !program.lower(program.function(function), false, true).usage().scans.is_empty() {
            pass.found
                .parameters
                .iter_mut()
                .for_each(|own| own.is_scanned |= own.first_access == Some(Access::Read) && own.counter.is_none());
        }
        known().entry((function, depth)).or_insert(Arc::new(pass.found)).clone()
    }
}

impl Pass<'_> {
    fn flow(&self, operand: &Operand) -> Flow {
        if let Operand::Temp(temporary) = operand { self.temporaries[temporary.0 as usize] } else { Flow::default() }
    }

    fn slot(&self, address: &Operand) -> Option<TempId> {
        if let Operand::Temp(own) = address { self.slots.contains_key(own).then_some(*own) } else { None }
    }

    fn test(&mut self, flow: Flow) {
        if let Some(position) = flow.parameter.filter(|_| !flow.is_moved) {
            self.found.parameters[position].is_tested_for_null = true;
        }
    }

    fn access(&mut self, address: Flow, access: Access) {
        let Some(own) = address.parameter.map(|position| &mut self.found.parameters[position]) else { return };
        own.first_access.get_or_insert(access);
        own.is_written |= access == Access::Write;
        let counter =
            address.index.filter(|_| address.is_moved).and_then(|(slot, step)| Some((*self.bounds.get(&slot)?, step)));
        own.counter = own.counter.or(counter);
    }

    fn step(&mut self, file: crate::source::FileId, kind: &InstructionKind) {
        match kind {
            InstructionKind::Assign { result, opcode: Opcode::Alloc { .. }, .. } => {
                self.slots.insert(*result, Flow::default());
            }
            InstructionKind::Assign { result, opcode, first, second, .. } => {
                self.temporaries[result.0 as usize] = self.assign(*opcode, first, second.as_ref());
            }
            InstructionKind::Store { value, address, .. } => match (self.slot(address), self.flow(value)) {
                (Some(slot), flow) if flow.parameter.is_some() && self.slots[&slot].parameter.is_none() => {
                    self.slots.insert(slot, flow);
                }
                (Some(_), _) => {}
                (None, _) => self.access(self.flow(address), Access::Write),
            },
            InstructionKind::Blit { source, target, .. } => {
                self.access(self.flow(source), Access::Read);
                self.access(self.flow(target), Access::Write);
            }
            InstructionKind::Call(call) => match &call.callee {
                Operand::Symbol(name) => self.call(self.program.lookup(file, name), &call.arguments),
                // Libraries often allocate through a hook, and what it changes is not known.
                _ => {
                    self.found.allocates |= matches!(call.result, Some((AbiType::Base(Class::Long), _)));
                    for position in
                        Vec::from_iter(call.arguments.iter().filter_map(|(_, argument)| self.flow(argument).parameter))
                    {
                        self.found.parameters[position].is_written = true;
                    }
                }
            },
            _ => {}
        }
    }

    fn assign(&mut self, opcode: Opcode, first: &Operand, second: Option<&Operand>) -> Flow {
        let (a, b) = (self.flow(first), second.map(|second| self.flow(second)).unwrap_or_default());
        if let (Opcode::Compare(..), Some(second)) = (opcode, second) {
            for (flow, other) in [(a, second), (b, first)] {
                if let (Some(position), false, &Operand::Bits(constant)) = (flow.parameter, flow.is_moved, other) {
                    self.found.parameters[position].compared.insert(constant);
                }
            }
        }
        match (opcode, second) {
            (Opcode::Load | Opcode::LoadExtend { .. }, _) => match self.slot(first) {
                Some(slot) => return Flow { index: Some((slot, 1)), ..self.slots[&slot] },
                None => self.access(a, Access::Read),
            },
            (Opcode::Copy | Opcode::Extend { .. }, _) => return a,
            (Opcode::Mul, Some(Operand::Bits(factor))) => {
                return Flow {
                    index: a.index.map(|(slot, step)| (slot, step.wrapping_mul(*factor))),
                    ..Flow::default()
                };
            }
            (Opcode::Add, _) => {
                return Flow { parameter: a.parameter, is_moved: true, index: b.index.filter(|_| !a.is_moved) };
            }
            (Opcode::Sub, _) if b.parameter != a.parameter => return Flow { is_moved: true, index: None, ..a },
            (Opcode::Compare(Comparison::Eq | Comparison::Ne, _), Some(Operand::Bits(0))) => self.test(a),
            (Opcode::Compare(Comparison::Lt | Comparison::ULt, _), _) if a.parameter.is_none() && !b.is_moved => {
                self.bounds.extend(a.index.map(|(slot, _)| slot).zip(b.parameter));
            }
            _ => {}
        }
        Flow::default()
    }

    fn call(&mut self, callee: &crate::program::Symbol, arguments: &[(AbiType, Operand)]) {
        let inner = match callee.definition {
            Definition::Function(function) if !callee.built_in && self.depth > 0 => {
                self.uses.within(self.program, function, self.depth - 1)
            }
            _ => Arc::new(library_use(&callee.name, arguments.len())),
        };
        self.found.allocates |= inner.allocates;
        let flows = Vec::from_iter(arguments.iter().map(|(_, argument)| self.flow(argument)));
        for (flow, inner) in flows.iter().zip(&inner.parameters) {
            let Some(own) = flow.parameter.map(|position| &mut self.found.parameters[position]) else { continue };
            own.first_access = own.first_access.or(inner.first_access);
            (own.is_written, own.is_scanned) = (own.is_written | inner.is_written, own.is_scanned | inner.is_scanned);
            own.is_freed |= inner.is_freed;
            if !flow.is_moved {
                let passed = |(position, step): (usize, u64)| {
                    Some((flows.get(position).filter(|flow| !flow.is_moved)?.parameter?, step))
                };
                own.counter = own.counter.or(inner.counter.and_then(passed));
                own.is_tested_for_null |= inner.is_tested_for_null;
                own.compared.extend(&inner.compared);
            }
        }
    }
}

fn library_use(name: &str, count: usize) -> FunctionUse {
    let name = name.strip_prefix("rt.").unwrap_or(name);
    let is_block = matches!(name, "memset" | "memcpy" | "memmove" | "memcmp" | "memchr");
    let parameter = |position: usize| {
        let is_written = position == 0 && WRITERS.contains(&name);
        let is_read = is_block && position < 2 || name.starts_with("str") || SCANNERS.contains(&name);
        ParameterUse {
            first_access: if is_written { Some(Access::Write) } else { is_read.then_some(Access::Read) },
            is_written,
            is_freed: position == 0 && name == "free",
            is_scanned: !is_written && SCANNERS.contains(&name),
            counter: (is_block && position < 2).then_some((2, 1)),
            ..ParameterUse::default()
        }
    };
    FunctionUse {
        parameters: (0..count).map(parameter).collect(),
        allocates: ALLOCATORS.contains(&name) || name == "ensure",
    }
}
