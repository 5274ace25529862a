//! What a function does with each parameter. One pass in the order of the text follows values through
//! stack slots and into callees. It only informs guesses, so it may be wrong.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::ir::{AbiType, Class, Comparison, InstructionKind, Jump, Opcode, Operand, TempId};
use crate::program::{Definition, Program};

const DEEPEST_CALL: u8 = 4;
/// Of what one callee writes through a parameter, so many places are kept.
const MOST_WRITES: usize = 256;
const ALLOCATORS: [&str; 6] = ["malloc", "calloc", "realloc", "reallocarray", "strdup", "aligned_alloc"];
/// These write through their first argument.
const WRITERS: [&str; 8] = ["memset", "memcpy", "memmove", "strcpy", "strncpy", "sprintf", "snprintf", "bzero"];
/// These read to a terminator, whatever count they are given.
const SCANNERS: [&str; 13] = [
    "strlen", "strcpy", "strcat", "strcmp", "strchr", "strrchr", "strstr", "strdup", "puts", "fputs", "fopen", "open",
    "getenv",
];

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
    /// Whether the code does anything with its value but pass it to code that does nothing with it.
    pub is_used: bool,
    /// Whether a branch depends on its value.
    pub is_checked: bool,
    /// Whether something that is no constant is added to it, or it is moved on.
    pub is_indexed: bool,
    /// The parameters that are added to it.
    pub added: BTreeSet<usize>,
    /// Whether what is read through it is compared, branched on or passed on.
    pub is_inspected: bool,
    /// Whether the function accesses it before its first branch, and tests it for null later.
    pub is_tested_too_late: bool,
    /// The constant offsets that are written. All are, after a `memset` or an assignment of the whole.
    pub written: Vec<Range<u64>>,
    is_accessed_at_once: bool,
}

#[derive(Default)]
pub struct FunctionUse {
    /// By the IL's positions.
    pub parameters: Vec<ParameterUse>,
    pub allocates: bool,
    /// Whether it may free or close anything.
    pub releases: bool,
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
    /// The sum of the constants that have been added to the parameter, if nothing else has.
    offset: Option<u64>,
    /// The parameter that it was read through.
    read_from: Option<usize>,
    /// A bit for each of the first parameters that it is computed from.
    numbers: u64,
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
    has_branched: bool,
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
        let found =
            FunctionUse { parameters: vec![ParameterUse::default(); ir.parameters.len()], ..FunctionUse::default() };
        let (temporaries, (slots, bounds)) = (vec![Flow::default(); ir.temporaries.len()], Default::default());
        let mut pass = Pass { uses: self, program, depth, found, temporaries, slots, bounds, has_branched: false };
        for (position, (_, temporary)) in ir.parameters.iter().enumerate() {
            pass.temporaries[temporary.0 as usize] = Flow {
                parameter: Some(position),
                offset: Some(0),
                numbers: 1u64.checked_shl(position as u32).unwrap_or(0),
                ..Flow::default()
            };
        }
        for block in &ir.blocks {
            for phi in &block.phis {
                let flow = phi.inputs.iter().map(|(_, input)| pass.flow(input)).find(|flow| flow.parameter.is_some());
                pass.temporaries[phi.result.0 as usize] = flow.unwrap_or_default();
            }
            block.instructions.iter().for_each(|instruction| pass.step(ir.span.file, &instruction.kind));
            if let Jump::IfNonZero(tested, ..) = &block.jump {
                pass.test(pass.flow(tested));
                pass.inspect(pass.flow(tested));
                pass.branch_on(pass.flow(tested));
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
            let own = &mut self.found.parameters[position];
            (own.is_tested_for_null, own.is_tested_too_late) = (true, own.is_accessed_at_once);
        }
    }

    fn branch_on(&mut self, flow: Flow) {
        self.has_branched = true;
        self.note_checked(flow);
    }

    fn note_checked(&mut self, flow: Flow) {
        for (position, own) in self.found.parameters.iter_mut().enumerate().take(64) {
            own.is_checked |= flow.numbers >> position & 1 == 1;
        }
    }

    fn note_use(&mut self, flow: Flow) {
        flow.parameter.into_iter().for_each(|position| self.found.parameters[position].is_used = true);
    }

    fn inspect(&mut self, flow: Flow) {
        self.note_use(flow);
        flow.read_from.into_iter().for_each(|position| self.found.parameters[position].is_inspected = true);
    }

    fn write(&mut self, address: Flow, bytes: u64) {
        self.access(address, Access::Write);
        if let (Some(position), Some(offset)) = (address.parameter, address.offset) {
            self.found.parameters[position].written.push(offset..offset.saturating_add(bytes));
        }
    }

    fn access(&mut self, address: Flow, access: Access) {
        let Some(own) = address.parameter.map(|position| &mut self.found.parameters[position]) else { return };
        own.first_access.get_or_insert(access);
        own.is_accessed_at_once |= !self.has_branched && !own.is_tested_for_null;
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
            InstructionKind::Store { value, address, bytes, .. } => match (self.slot(address), self.flow(value)) {
                (Some(slot), flow) if self.slots[&slot].parameter.is_none() => {
                    if flow.read_from.is_some() || flow.numbers != 0 {
                        self.slots.insert(slot, flow);
                    }
                }
                (Some(slot), flow) => {
                    if let Some(position) = flow.parameter.filter(|_| flow.is_moved) {
                        self.found.parameters[position].is_indexed = true;
                        self.slots.entry(slot).and_modify(|held| held.offset = None);
                    }
                }
                (None, flow) => {
                    self.note_use(flow);
                    self.write(self.flow(address), (*bytes).into())
                }
            },
            InstructionKind::Blit { source, target, bytes, .. } => {
                self.access(self.flow(source), Access::Read);
                self.write(self.flow(target), *bytes);
            }
            InstructionKind::Call(call) => match &call.callee {
                Operand::Symbol(name) => self.call(self.program.lookup(file, name), &call.arguments),
                // Libraries often allocate through a hook, and what it changes is not known.
                _ => {
                    let pointer = AbiType::Base(Class::of_pointers(self.program.target));
                    self.found.allocates |= call.result.as_ref().is_some_and(|(abi, _)| *abi == pointer);
                    self.found.releases = true;
                    for position in
                        Vec::from_iter(call.arguments.iter().filter_map(|(_, argument)| self.flow(argument).parameter))
                    {
                        let own = &mut self.found.parameters[position];
                        (own.is_written, own.is_used, own.is_inspected) = (true, true, true);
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
        match opcode {
            Opcode::Load | Opcode::LoadExtend { .. } | Opcode::Copy | Opcode::Extend { .. } => {}

            _ => [a, b].into_iter().for_each(|flow| self.note_use(flow)),
        }
        let read_from = a.read_from.or(b.read_from);
        let numbers = a.numbers | b.numbers;
        match (opcode, second) {
            (Opcode::Load | Opcode::LoadExtend { .. }, _) => match self.slot(first) {
                Some(slot) => return Flow { index: Some((slot, 1)), ..self.slots[&slot] },
                None => {
                    self.access(a, Access::Read);
                    return Flow { read_from: a.parameter.or(a.read_from), ..Flow::default() };
                }
            },
            (Opcode::Copy | Opcode::Extend { .. }, _) => return a,
            (Opcode::Mul, Some(Operand::Bits(factor))) => {
                return Flow {
                    index: a.index.map(|(slot, step)| (slot, step.wrapping_mul(*factor))),
                    read_from,
                    numbers,
                    ..Flow::default()
                };
            }
            (Opcode::Add, _) => {
                let constant = if let Some(&Operand::Bits(constant)) = second { Some(constant) } else { None };
                if let (Some(position), None) = (a.parameter, constant) {
                    self.found.parameters[position].is_indexed = true;
                    self.found.parameters[position].added.extend(b.parameter);
                }
                let offset = a.offset.zip(constant).map(|(offset, more)| offset.wrapping_add(more));
                return Flow {
                    parameter: a.parameter,
                    is_moved: true,
                    index: b.index.filter(|_| !a.is_moved),
                    offset,
                    read_from,
                    numbers,
                };
            }
            (Opcode::Sub, _) if b.parameter != a.parameter => {
                return Flow { is_moved: true, index: None, offset: None, ..a };
            }
            (Opcode::Compare(Comparison::Eq | Comparison::Ne, _), Some(Operand::Bits(0))) => self.test(a),
            (Opcode::Compare(Comparison::Lt | Comparison::ULt, _), _) if a.parameter.is_none() && !b.is_moved => {
                self.bounds.extend(a.index.map(|(slot, _)| slot).zip(b.parameter));
            }
            _ => {}
        }
        Flow { read_from, numbers, ..Flow::default() }
    }

    fn call(&mut self, callee: &crate::program::Symbol, arguments: &[(AbiType, Operand)]) {
        let inner = match callee.definition {
            Definition::Function(function) if !callee.built_in && self.depth > 0 => {
                self.uses.within(self.program, function, self.depth - 1)
            }
            _ => Arc::new(library_use(&callee.name, arguments.len())),
        };
        self.found.allocates |= inner.allocates;
        self.found.releases |= inner.releases;
        let flows = Vec::from_iter(arguments.iter().map(|(_, argument)| self.flow(argument)));
        flows.iter().for_each(|flow| self.inspect(Flow { read_from: flow.read_from, ..Flow::default() }));
        for (flow, inner) in flows.iter().zip(&inner.parameters) {
            if inner.is_checked {
                self.note_checked(*flow);
            }

            let Some(own) = flow.parameter.map(|position| &mut self.found.parameters[position]) else { continue };
            own.first_access = own.first_access.or(inner.first_access);
            (own.is_written, own.is_scanned) = (own.is_written | inner.is_written, own.is_scanned | inner.is_scanned);
            own.is_freed |= inner.is_freed;
            (own.is_used, own.is_indexed) = (own.is_used | inner.is_used, own.is_indexed | inner.is_indexed);
            own.is_inspected |= inner.is_inspected;
            own.added.extend(inner.added.iter().filter_map(|&position| flows.get(position)?.parameter));
            let moved = |range: &Range<u64>| {
                Some(flow.offset?.saturating_add(range.start)..flow.offset?.saturating_add(range.end))
            };
            own.written.extend(inner.written.iter().filter_map(moved).take(MOST_WRITES));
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
            is_used: true,
            is_indexed: is_block && position < 2,
            is_inspected: !matches!(name, "memcpy" | "memmove"),
            written: Vec::from_iter((position == 0 && matches!(name, "memset" | "memcpy")).then_some(0..u64::MAX)),
            ..ParameterUse::default()
        }
    };
    FunctionUse {
        parameters: (0..count).map(parameter).collect(),
        allocates: ALLOCATORS.contains(&name) || name == "ensure",
        releases: name == "free" || name.ends_with("close") || name.starts_with("syscall"),
    }
}
