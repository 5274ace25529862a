//! From the IR of one function to its [`Code`].

use rustc_hash::FxHashMap;

use super::code::{Argument, Block, CallSite, Code, Company, Detail, Instruction, Kind, Operation, Pause, Slot};
use super::flow::{self, Flow};
use super::{Definition, Function, Program, slots};
use crate::ir::{
    self, AbiType, BlockId, Class, Comparison, InstructionKind, Jump, Manner, Opcode, Operand, Rule, TempId,
};
use crate::memory::{ObjectId, Value};
use crate::source::Span;
use crate::target::{System, Target};

/// A return address and a frame pointer.
const LINKAGE_WORDS: u64 = 2;
/// A larger slot stays an object, so that its room on the stack is counted.
const LARGEST_PROMOTED: u64 = 64;

/// In blocks.
const LONGEST_IDLE_LOOP: usize = 4;

struct Lowering<'a> {
    program: &'a Program,
    function: &'a Function,
    code: Code,
    constants: FxHashMap<&'a Operand, Slot>,
    /// For each temporary that only names a stack slot, the width of that slot's accesses.
    promoted: Vec<Option<u8>>,
    /// For each block, the slot in which its predecessors leave the input of its first phi.
    phi_inputs: Vec<Slot>,
    undefined: Option<Slot>,
    company: Company,
    /// That of the next load or store.
    manner: Manner,
    block: BlockId,
    source: Option<(u32, u32)>,
}

impl Program {
    /// With `keep_locals` every temporary has its own slot; without, frames are as small as can be.
    /// With `promotes`, a stack slot that is only loaded and stored becomes a register.
    pub fn lower(&self, function: &Function, keep_locals: bool, promotes: bool) -> Code {
        self.lower_with(function, keep_locals, promotes, Company::None)
    }

    /// In company, the program's own code stops wherever something else may run.
    pub fn lower_with(&self, function: &Function, keep_locals: bool, promotes: bool, company: Company) -> Code {
        let ir = &function.ir;
        let code = Code {
            frame: vec![Value::UNDEFINED; ir.temporaries.len()],
            parameters: ir.parameters.iter().map(|(_, temp)| temp.0).collect(),
            env: ir.env.map(|temp| temp.0),
            blocks: vec![Block::default(); ir.blocks.len()],
            returns_aggregate: matches!(ir.returns, Some(AbiType::Aggregate(_))),
            sets_jumps: flow::function_references(ir).iter().any(|name| name.ends_with("setjmp")),
            ..Code::default()
        };
        let mut lowering = Lowering {
            program: self,
            function,
            code,
            constants: FxHashMap::default(),
            promoted: if promotes { promotable(ir, keep_locals) } else { vec![None; ir.temporaries.len()] },
            phi_inputs: Vec::new(),
            company,
            manner: Manner::PLAIN,
            undefined: None,
            block: BlockId(0),
            source: None,
        };
        lowering.lower_blocks();
        let Lowering { mut code, promoted, .. } = lowering;
        code.first_scratch = code.frame.len() as Slot;
        code.variables = (0..).zip(&promoted).filter_map(|(slot, width)| width.and(Some(slot))).collect();
        let registers: u64 = promoted.iter().flatten().map(|&bytes| u64::from(bytes)).sum();
        let linkage = LINKAGE_WORDS * u64::from(self.target.pointer_bytes());
        code.frame_bytes = if function.built_in { 0 } else { (linkage + registers).next_multiple_of(linkage) };
        if keep_locals {
            let local = |((slot, temp), promoted): ((Slot, &ir::Temporary), Option<u8>)| match promoted {
                Some(bytes) => (format!("*{}", temp.name), slot, bytes * 8),
                None => (temp.name.to_string(), slot, temp.class.bits()),
            };
            code.locals = (0..).zip(&ir.temporaries).zip(promoted).map(local).collect();
            code.locals.sort();
        } else {
            slots::compact(&mut code);
        }
        for (instruction, detail) in code.instructions.iter_mut().zip(&code.details) {
            if let Operation::Jump | Operation::Branch = detail.operation {
                instruction.result = code.blocks[instruction.result as usize].start;
                instruction.second = code.blocks[instruction.second as usize].start;
            }
        }
        code
    }
}

fn loaded_bytes(opcode: Opcode, class: Class) -> Option<(u8, bool)> {
    match opcode {
        Opcode::Load => Some((class.bits() / 8, false)),
        Opcode::LoadExtend { bits, signed } => Some((bits / 8, signed && bits < class.bits())),
        _ => None,
    }
}

/// Allocations of the first block that are only loaded and stored, at one width that fits.
fn promotable(function: &ir::Function, keep_locals: bool) -> Vec<Option<u8>> {
    let count = function.temporaries.len();
    let (mut sizes, mut widths, mut escapes) = (vec![None; count], vec![None; count], vec![false; count]);
    let temp = |operand: &Operand| if let Operand::Temp(temp) = operand { Some(temp.0 as usize) } else { None };
    for TempId(parameter) in function.parameters.iter().map(|(_, temp)| temp).chain(&function.env) {
        escapes[*parameter as usize] = true;
    }
    let mut is_read = vec![keep_locals; count];
    for block in &function.blocks {
        let inputs = block.phis.iter().flat_map(|phi| &phi.inputs).map(|(_, input)| input);
        let operands = block.instructions.iter().flat_map(|own| flow::instruction_operands(&own.kind));
        let all = inputs.chain(operands).chain(flow::jump_operand(&block.jump));
        all.filter_map(temp).for_each(|used| is_read[used] = true);
    }
    for (position, block) in function.blocks.iter().enumerate() {
        for phi in &block.phis {
            escapes[phi.result.0 as usize] = true;
            phi.inputs.iter().filter_map(|(_, input)| temp(input)).for_each(|used| escapes[used] = true);
        }
        for ir::Instruction { kind, .. } in &block.instructions {
            if matches!(kind, InstructionKind::Check { rule, .. } if rule.is_about_scope()) {
                continue;
            }
            let mut operands = flow::instruction_operands(kind);
            // A front end makes such a copy to stop `qbe` from promoting a slot that may be read unwritten.
            if matches!(kind, InstructionKind::Assign { opcode: Opcode::Copy, result, .. } if !is_read[result.0 as usize])
            {
                operands.clear();
            }
            let accessed = match kind {
                InstructionKind::Assign { opcode, class, .. } => loaded_bytes(*opcode, *class).map(|(bytes, _)| bytes),
                InstructionKind::Store { bytes, .. } => Some(*bytes),
                _ => None,
            };
            if let Some(bytes) = accessed
                && let Some(address) = operands.pop().and_then(temp)
            {
                let fits = sizes[address].is_some_and(|size| (bytes.into()..=LARGEST_PROMOTED).contains(&size));
                escapes[address] |= !fits || *widths[address].get_or_insert(bytes) != bytes;
            }
            operands.into_iter().filter_map(temp).for_each(|used| escapes[used] = true);
            match (kind, flow::instruction_result(kind).map(|result| result.0 as usize)) {
                (
                    InstructionKind::Assign { opcode: Opcode::Alloc { .. }, first: Operand::Bits(size), .. },
                    Some(result),
                ) if position == 0 => {
                    escapes[result] |= sizes[result].replace(*size).is_some();
                }
                (_, Some(result)) => escapes[result] = true,
                _ => {}
            }
        }
        flow::jump_operand(&block.jump).and_then(temp).into_iter().for_each(|used| escapes[used] = true);
    }
    widths.into_iter().zip(escapes).map(|(width, escapes)| width.filter(|_| !escapes)).collect()
}

impl<'a> Lowering<'a> {
    fn new_slot(&mut self, value: Value) -> Slot {
        self.code.frame.push(value);
        self.code.frame.len() as Slot - 1
    }

    fn slot(&mut self, operand: &'a Operand) -> Slot {
        let value = match operand {
            Operand::Temp(temp) => return temp.0,
            _ if let Some(&slot) = self.constants.get(operand) => return slot,
            Operand::Bits(bits) => Value::number(*bits),
            Operand::Symbol(name) => self.program.address_of(self.function.ir.span.file, name),
        };
        let slot = self.new_slot(value);
        let symbol = value.origin().as_object().and_then(|id| self.program.symbol(id));
        if self.company == Company::Threads
            && symbol.is_some_and(|own| matches!(&own.definition, Definition::Data(data) if data.linkage.thread))
        {
            let copy = self.new_slot(Value::UNDEFINED);
            self.emit(Operation::OwnCopy, [copy, slot, slot], self.function.ir.blocks[self.block.0 as usize].jump_span);
            return copy;
        }
        self.constants.insert(operand, slot);
        slot
    }

    fn is_promoted(&self, slot: Slot) -> bool {
        self.promoted.get(slot as usize).is_some_and(Option::is_some)
    }

    fn is_short_count(&self, slot: Slot) -> bool {
        let count = self.code.frame[slot as usize];
        count.is_plain() && count.bits < 32
    }

    fn pause_before(&mut self, operation: Operation, [first, second]: [Slot; 2], span: Span) {
        let is_own =
            |callee: Value| callee.origin().as_object().is_some_and(|id| !self.program.symbols[id.0 as usize].built_in);
        let pauses: &[(Pause, Slot)] = match operation {
            Operation::Load { .. } => &[(Pause::Load, first)],
            Operation::Store { .. } => &[(Pause::Store, second)],
            Operation::Blit { .. } => &[(Pause::Load, first), (Pause::Store, second)],
            Operation::Call(_) if !is_own(self.code.frame[first as usize]) => &[(Pause::Call, first)],
            Operation::Return { .. } => &[(Pause::Return, self.nothing())],
            Operation::Halt => &[(Pause::Halt, self.nothing())],
            _ => &[],
        };
        pauses.iter().for_each(|&(pause, slot)| self.emit(Operation::Pause(pause), [0, slot, slot], span));
    }

    /// A slot that is never written.
    fn nothing(&mut self) -> Slot {
        let slot = self.undefined.unwrap_or_else(|| self.new_slot(Value::UNDEFINED));
        *self.undefined.insert(slot)
    }

    /// Whether the block is in a loop that does nothing, with which firmware ends.
    fn idles(&self) -> bool {
        let blocks = &self.function.ir.blocks;
        let next = |id: &BlockId| {
            let block = &blocks[id.0 as usize];
            let is_empty =
                block.instructions.iter().all(|own| matches!(own.kind, InstructionKind::DebugLocation { .. }));
            if let (Jump::Always(next), true) = (&block.jump, is_empty) { Some(*next) } else { None }
        };
        self.program.target.system == System::Bare
            && std::iter::successors(next(&self.block), next).take(LONGEST_IDLE_LOOP).any(|id| id == self.block)
    }

    fn emit(&mut self, operation: Operation, [result, first, second]: [Slot; 3], span: Span) {
        let is_access = matches!(operation, Operation::Load { .. } | Operation::Store { .. });
        let manner = if is_access { self.manner } else { Manner::PLAIN };
        if self.company != Company::None && !self.function.built_in && !manner.has(Manner::INDIVISIBLE) {
            self.pause_before(operation, [first, second], span);
        }
        let target = self.program.target;
        // The quick forms of these have amd64's widths.
        let kind = match operation.kind() {
            Kind::CheckAdvance | Kind::CheckAdvanceUp | Kind::CheckAdvanceDown if target.is_32_bit() => Kind::Check,
            Kind::Shl32 | Kind::Shr32 | Kind::Sar32 if target.shift_mask(32) > 31 && !self.is_short_count(second) => {
                Kind::Compute
            }
            // Only the general path tells the watcher.
            _ if self.company == Company::Threads && (is_access || matches!(operation, Operation::Blit { .. })) => {
                Kind::Other
            }
            kind => kind,
        };
        self.code.instructions.push(Instruction { kind, cost: 0, result, first, second, mark: 0 });
        self.code.details.push(Detail { operation, span, block: self.block, source: self.source, manner });
    }

    fn lower_blocks(&mut self) {
        let ir = &self.function.ir;
        self.code.surplus = ir.variadic.then(|| self.new_slot(Value::UNDEFINED));
        // The `dbgloc` in force follows the text, not the jumps.
        let (mut sources, mut source) = (Vec::new(), None);
        for block in &ir.blocks {
            self.phi_inputs.push(self.code.frame.len() as Slot);
            self.code.frame.extend(block.phis.iter().map(|_| Value::UNDEFINED));
            sources.push(source);
            for instruction in &block.instructions {
                if let InstructionKind::DebugLocation { line, column } = instruction.kind {
                    source = Some((line, column));
                }
            }
        }
        let flow = Flow::new(ir);
        for &id in &flow.order {
            (self.block, self.source) = (id, sources[id.0 as usize]);
            let start = self.code.instructions.len();
            let block = &ir.blocks[id.0 as usize];
            if self.company == Company::Threads && !self.function.built_in && flow.innermost[id.0 as usize] == Some(id)
            {
                let place = |own: &ir::Instruction| {
                    if let InstructionKind::DebugLocation { line, column } = own.kind {
                        Some((line, column))
                    } else {
                        None
                    }
                };
                self.source = block.instructions.first().and_then(place).or(self.source);
                let nothing = self.nothing();
                self.emit(Operation::Pause(Pause::Round), [0, nothing, nothing], block.jump_span);
            }
            self.lower_block(block);
            self.note_loops(&flow, start);
        }
    }

    fn note_loops(&mut self, flow: &Flow, start: usize) {
        let (id, code) = (self.block, &mut self.code);
        let block = &mut code.blocks[id.0 as usize];
        (block.start, block.in_loop) = (start as u32, flow.innermost[id.0 as usize]);
        for (side, target) in ir::successors(&self.function.ir.blocks[id.0 as usize]).into_iter().enumerate() {
            block.exits[side] = flow.leaves_loop(id, flow::threaded(&self.function.ir, id, target));
        }
        let may_end_loop = block.in_loop.filter(|&header| header == id || block.exits.contains(&true));
        let is_effect = |detail: &Detail| {
            matches!(detail.operation, Operation::Store { .. } | Operation::Blit { .. } | Operation::Call(_))
        };
        let has_effects = code.details[start..].iter().any(is_effect);
        for header in flow.loops_around(id) {
            code.blocks[header.0 as usize].has_effects |= has_effects;
            code.blocks[header.0 as usize].loop_end = code.instructions.len() as u32;
        }
        let Some(header) = may_end_loop else { return };
        for (instruction, detail) in code.instructions.iter().zip(&code.details).skip(start) {
            if let Operation::Compute(
                Opcode::Compare(Comparison::Lt | Comparison::Le | Comparison::ULt | Comparison::ULe, _),
                _,
            ) = detail.operation
            {
                code.blocks[header.0 as usize].guards.push([instruction.first, instruction.second]);
            }
        }
    }

    fn lower_block(&mut self, block: &'a ir::Block) {
        for (input, phi) in (self.phi_inputs[self.block.0 as usize]..).zip(&block.phis) {
            self.emit(Operation::Move, [phi.result.0, input, input], phi.span);
        }
        for instruction in &block.instructions {
            self.lower_instruction(&instruction.kind, instruction.span);
            self.manner = match instruction.kind {
                InstructionKind::Check { rule: Rule::Manner, constant, .. } => Manner(constant as u16),
                _ => Manner::PLAIN,
            };
        }
        // Phis read in parallel, so each input is first left in a slot of its own.
        for target in ir::successors(block) {
            for (input, phi) in
                (self.phi_inputs[target.0 as usize]..).zip(&self.function.ir.blocks[target.0 as usize].phis)
            {
                if let Some((_, operand)) = phi.inputs.iter().find(|(from, _)| *from == self.block) {
                    let value = self.slot(operand);
                    self.emit(Operation::Move, [input, value, value], phi.span);
                }
            }
        }
        let operand = flow::jump_operand(&block.jump).map_or(0, |operand| self.slot(operand));
        let (operation, then, otherwise) = match &block.jump {
            _ if self.idles() => (Operation::Halt, 0, 0),
            Jump::Always(target) => (Operation::Jump, target.0, target.0),
            Jump::IfNonZero(_, then, otherwise) => (Operation::Branch, then.0, otherwise.0),
            Jump::Return(value) => (Operation::Return { has_value: value.is_some() }, 0, 0),
            Jump::Halt => (Operation::Halt, 0, 0),
        };
        self.emit(operation, [then, operand, otherwise], block.jump_span);
        let executed = block
            .instructions
            .iter()
            .filter(|instruction| !matches!(instruction.kind, InstructionKind::DebugLocation { .. }));
        let jump = self.code.instructions.last_mut().expect("just emitted");
        jump.cost = (block.phis.len() + executed.count() + 1).try_into().unwrap_or(u16::MAX);
        jump.mark = self.function.exit_mark(self.block, 0);
    }

    fn lower_instruction(&mut self, kind: &'a InstructionKind, span: Span) {
        match kind {
            InstructionKind::Assign { result, .. } if self.is_promoted(result.0) => {}
            InstructionKind::Assign { result, class, opcode, first, second } => {
                let first = self.slot(first);
                let second = second.as_ref().map_or(first, |second| self.slot(second));
                let (operation, swapped) = self.operation(*opcode, *class, first);
                self.emit(operation, if swapped { [result.0, second, first] } else { [result.0, first, second] }, span);
            }
            InstructionKind::Store { bytes, value, address } => match [self.slot(value), self.slot(address)] {
                [value, address] if self.is_promoted(address) => {
                    self.emit(Operation::Move, [address, value, value], span)
                }
                [value, address] => self.emit(Operation::Store { bytes: *bytes }, [0, value, address], span),
            },
            InstructionKind::Blit { source, target, bytes } => {
                let slots = [0, self.slot(source), self.slot(target)];
                self.emit(Operation::Blit { bytes: *bytes }, slots, span);
            }
            InstructionKind::Check { rule: Rule::Manner, .. } => {}
            InstructionKind::Check { rule, class, operands, constant } => {
                let operands = operands.each_ref().map(|operand| self.slot(operand));
                self.lower_check(*rule, *class, operands, *constant, span);
            }
            InstructionKind::VaStart(list) => {
                let list = self.slot(list);
                self.emit(Operation::VaStart, [0, list, list], span);
            }
            InstructionKind::DebugLocation { line, column } => self.source = Some((*line, *column)),
            InstructionKind::Call(call) => {
                let mut site = CallSite {
                    arguments: call
                        .arguments
                        .iter()
                        .map(|(abi, operand)| Argument { abi: abi.clone(), slot: self.slot(operand) })
                        .collect(),
                    has_ellipsis: call.has_ellipsis,
                    env: call.env.as_ref().map(|env| self.slot(env)),
                    result: call.result.as_ref().map(|(abi, _)| abi.clone()),
                    result_space: matches!(call.result, Some((AbiType::Aggregate(_), _)))
                        .then(|| self.new_slot(Value::UNDEFINED)),
                    fate: Default::default(),
                    plain_callee: None,
                    leaves_test: self.leaves_test(call),
                };
                site.plain_callee =
                    self.named_callee(call).filter(|&(_, callee)| site.is_plain_for(&self.program.function(callee).ir));
                let (result, callee) = (call.result.as_ref().map_or(0, |(_, temp)| temp.0), self.slot(&call.callee));
                self.emit(Operation::Call(self.code.calls.len() as u32), [result, callee, callee], span);
                self.code.calls.push(site);
            }
        }
    }

    fn lower_check(&mut self, rule: Rule, class: Class, [first, second]: [Slot; 2], constant: u32, span: Span) {
        let slots = match rule {
            Rule::ScopeEnds | Rule::ScopeResumes if self.is_promoted(first) => return,
            Rule::ScopeBegins if self.is_promoted(first) => {
                let nothing = self.nothing();
                return self.emit(Operation::Move, [first, nothing, nothing], span);
            }
            // Most locals that are less aligned than `alloc4` are small arrays of bytes, which are made often.
            Rule::Aligned
                if self.code.instructions.last().is_some_and(|last| last.result == first)
                    && let Some(Detail { operation: Operation::Alloc { align }, .. }) =
                        self.code.details.last_mut()
                    && let Ok(stated @ 1..=16) = u8::try_from(self.code.frame[second as usize].bits) =>
            {
                return *align = stated;
            }
            // The earlier value is not read, so that it is dead between rounds.
            Rule::RoundBegins => [first, second, second],
            _ => [first, first, second],
        };
        self.emit(Operation::Check(rule, class), slots, span);
        self.code.instructions.last_mut().expect("just emitted").mark = constant;
    }

    fn leaves_test(&self, call: &ir::Call) -> bool {
        let (program, Operand::Symbol(name)) = (self.program, &call.callee) else { return false };
        let Definition::Function(callee) = program.lookup(self.function.ir.span.file, name).definition else {
            return false;
        };
        let callee = program.function(callee);
        let is_in_header = callee.ir.debug_file.as_ref().is_some_and(|file| file.ends_with(".h"));
        // A test's copy of a function is not exported, so the library's own says whether it is public.
        let is_public_copy = || program.own_functions(0).any(|(_, own)| own.ir.linkage.export && own.ir.name == *name);
        program.is_test_code(&self.function.ir)
            && match program.is_included_from_library(&callee.ir) {
                true => is_in_header || is_public_copy(),
                false => program.is_own(callee) && callee.ir.linkage.export,
            }
    }

    fn named_callee(&self, call: &ir::Call) -> Option<(ObjectId, u32)> {
        let Operand::Symbol(name) = &call.callee else { return None };
        let symbol = self.program.address_of(self.function.ir.span.file, name).origin().as_object()?;
        let Definition::Function(number) = self.program.symbol(symbol)?.definition else { return None };
        let is_adapted = self.program.target != Target::AMD64 && self.program.function(number).built_in;
        (!is_adapted || self.function.built_in).then_some((symbol, number))
    }

    /// The operation, and whether it takes its operands in the other order.
    fn operation(&self, opcode: Opcode, class: Class, first: Slot) -> (Operation, bool) {
        let operation = match (opcode, loaded_bytes(opcode, class)) {
            (_, Some((bytes, signed))) if !self.is_promoted(first) => Operation::Load { bytes, signed, class },
            (_, Some((bytes, signed))) if bytes * 8 < class.bits() => {
                Operation::Compute(Opcode::Extend { bits: bytes * 8, signed }, class)
            }
            (Opcode::Copy | Opcode::Cast, _) | (_, Some(_)) => Operation::Move,
            (Opcode::Alloc { align }, _) => Operation::Alloc { align },
            (Opcode::VaArg, _) => Operation::VaArg(class),
            (Opcode::Compare(comparison, operands), _) => {
                let mirrored = match comparison {
                    Comparison::Gt => Comparison::Lt,
                    Comparison::Ge => Comparison::Le,
                    Comparison::UGt => Comparison::ULt,
                    Comparison::UGe => Comparison::ULe,
                    same => same,
                };
                return (Operation::Compute(Opcode::Compare(mirrored, operands), class), mirrored != comparison);
            }
            _ => Operation::Compute(opcode, class),
        };
        (operation, false)
    }
}
