//! Compiles one function, an instruction at a time.

use dynasmrt::mmap::MutableBuffer;
use dynasmrt::{DynasmApi, DynasmLabelApi, ExecutableBuffer};

use super::known::{Known, Tag};
use super::runtime::{self, Runtime};
use super::writer::{Writer, asm};
use crate::interp::{detour, locals};
use crate::ir::{Class, Opcode, Rule};
use crate::lang::c::BASE_ALIGNMENT;
use crate::machine::Image;
use crate::memory::Value;
use crate::program::{Code, Instruction, Kind, Operation};

/// Keeps each offset in a frame, and each jump, within 32 bits.
const MOST_INSTRUCTIONS: usize = 1 << 20;

/// An address is zero where there is no such place.
pub struct Compiled {
    /// It starts with the code that enters from the host.
    pub buffer: ExecutableBuffer,
    /// Where a compiled call goes to.
    pub prologue: usize,
    /// For each instruction, where a run may start at it. That is wherever the code takes nothing for known.
    pub entries: Vec<usize>,
    /// For each call, where a compiled return goes to.
    pub landings: Vec<usize>,
}

fn is_huge(code: &Code) -> bool {
    code.instructions.len().max(code.frame.len()) > MOST_INSTRUCTIONS
}

/// `None` for a huge function, or where the host gives no executable memory.
pub fn compile(image: &Image, function: u32) -> Option<Compiled> {
    let code = Some(image.code(function)).filter(|code| !is_huge(code))?;
    let mut writer = Writer::new(image, function);
    writer.write_window_subroutines();
    for (pc, jump) in code.instructions.iter().enumerate() {
        if matches!(jump.kind, Kind::Jump | Kind::Branch) {
            for header in [jump.result as usize, jump.second as usize].into_iter().filter(|&target| target <= pc) {
                writer.start_of(header);
                writer.arrive(header, Known::default());
            }
        }
    }
    let prologue = writer.out.offset().0;
    writer.prologue();
    let (mut entries, mut landings) = (Vec::new(), Vec::new());
    for (pc, instruction) in code.instructions.iter().enumerate() {
        writer.begin(pc);
        entries.push(if writer.known.is_nothing() { writer.out.offset().0 } else { 0 });
        landings.push(writer.write(instruction).unwrap_or(0));
    }
    let bytes = writer.finish()?;
    let mut buffer = MutableBuffer::new(bytes.len()).ok()?;
    buffer.set_len(bytes.len());
    buffer.copy_from_slice(&bytes);
    let buffer = buffer.make_exec().ok()?;
    let start = buffer.as_ptr().expose_provenance();
    entries.iter_mut().chain(&mut landings).filter(|offset| **offset != 0).for_each(|offset| *offset += start);
    Some(Compiled { buffer, prologue: start + prologue, entries, landings })
}

impl Writer<'_> {
    /// Gives the offset of its landing, if it has one.
    fn write(&mut self, instruction: &Instruction) -> Option<usize> {
        let &Instruction { result, mark, .. } = instruction;
        match self.code.details[self.pc].operation {
            Operation::Jump => self.jump(result, mark, true),
            Operation::Branch => self.branch(instruction),
            Operation::Return { has_value } if !self.code.returns_aggregate => self.ret(instruction, has_value),
            Operation::Return { .. } | Operation::Halt | Operation::Target => self.leave(),
            Operation::Call(call) => return self.write_call(call, instruction),
            operation => {
                if !self.compute(instruction) && !self.access(instruction) {
                    self.write_rare(operation, instruction);
                }
                let known = std::mem::take(&mut self.known);
                self.arrive(self.pc + 1, known);
            }
        }
        None
    }

    fn write_call(&mut self, call: u32, instruction: &Instruction) -> Option<usize> {
        let (site, image) = (&self.code.calls[call as usize], self.image);
        match site.plain_callee.map(|(symbol, function)| (symbol, image.code(function))) {
            Some((symbol, callee)) if !is_huge(callee) => self.call(site, symbol.0, callee),
            _ => self.leave(),
        }
        let landing = self.out.offset().0;
        self.land(site.result.as_ref().map(|_| instruction.result));
        self.arrive(self.pc + 1, Known::default());
        (site.result_space.is_none() && !site.leaves_test).then_some(landing)
    }

    fn write_rare(&mut self, operation: Operation, instruction: &Instruction) {
        let &Instruction { kind, first, second, mark, .. } = instruction;
        match operation {
            _ if kind == Kind::CheckAlignment => match self.constant(second) {
                Some(Value { bits: alignment @ 1..=BASE_ALIGNMENT, .. }) => {
                    self.check_alignment(first, alignment as u8)
                }
                _ => self.leave(),
            },
            Operation::Blit { bytes: bytes @ 8..=detour::SHORT_BLIT } if bytes % 8 == 0 => {
                self.copy_words(first, second, bytes as u8 / 8)
            }
            Operation::Compute(
                opcode @ (Opcode::Div | Opcode::Rem | Opcode::UDiv | Opcode::URem),
                class @ (Class::Word | Class::Long),
            ) => self.divide(instruction, opcode, class),
            Operation::Check(Rule::Apart, _) if (1..1 << 30).contains(&mark) => {
                self.check_apart(first, second, mark as i32)
            }
            Operation::Check(Rule::Container | Rule::Enclosing, _) => self.require(first, Tag::Concrete),
            _ if locals::is_change(operation) => self.delegate(runtime::change_local),
            _ if kind != Kind::Other => self.delegate(runtime::take_detour),
            _ => self.leave(),
        }
    }

    fn delegate(&mut self, function: extern "C" fn(&mut Runtime) -> bool) {
        self.call_runtime(function);
        asm!(self; test al, al; jz ->leave_now);
        self.code.effects(self.pc).1.into_iter().for_each(|result| self.forget(result));
    }

    /// The general path does the instruction, and the code may be entered again after it.
    fn leave(&mut self) {
        asm!(self; mov eax, self.pc as i32; jmp ->leave_at_eax);
        self.known = Known::default();
    }
}
