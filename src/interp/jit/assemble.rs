//! The amd64 code for each kind of instruction.
//!
//! `rdi` points to the slots, `rsi` to the windows and `r9` to the counts of coverage, and `rdx` counts the steps that
//! are left. Every result goes to its slot at once. An instruction that meets an unusual operand returns its own
//! position before it has changed anything.

use std::mem::offset_of;

use dynasmrt::x64::{Assembler, Rq};
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, ExecutableBuffer};

use super::known::{Known, Tag};
use super::windows::Window;
use crate::ir::{Class, Opcode, Rule};
use crate::lang::c::BASE_ALIGNMENT;
use crate::memory::{Chunk, Value};
use crate::program::{Code, Instruction, Kind, Operation, Slot};

macro_rules! asm {
    ($own:expr; $($code:tt)*) => { dynasmrt::dynasm!($own.out; .arch x64; $($code)*) };
}
pub(super) use asm;

pub const TAG: i32 = Value::TAG_OFFSET as i32;
pub const BYTES: i32 = Chunk::LAYOUT.bytes as i32;
const VALUE: i32 = size_of::<Value>() as i32;

pub struct Writer<'a> {
    pub out: Assembler,
    /// For each instruction, what is known on all the ways to it that have been written.
    pub arrivals: Vec<Option<Known>>,

    code: &'a Code,
    pub exits: Vec<DynamicLabel>,
    pub pc: usize,
    pub known: Known,
}

fn bits(slot: Slot) -> i32 {
    slot as i32 * VALUE
}

pub fn tag(slot: Slot) -> i32 {
    bits(slot) + TAG
}

impl<'a> Writer<'a> {
    pub fn new(code: &'a Code) -> Option<Self> {
        let (out, arrivals) = (Assembler::new().ok()?, vec![None; code.instructions.len()]);
        let mut writer = Writer { out, arrivals, code, exits: Vec::new(), pc: 0, known: Known::default() };
        writer.exits = writer.labels();
        Some(writer)
    }

    /// One for each instruction.
    pub fn labels(&mut self) -> Vec<DynamicLabel> {
        self.code.instructions.iter().map(|_| self.out.new_dynamic_label()).collect()
    }

    pub fn link(&mut self, from: DynamicLabel, to: DynamicLabel) {
        asm!(self; =>from; jmp =>to);
    }

    pub fn finish(mut self) -> Option<ExecutableBuffer> {
        for (pc, &exit) in self.exits.iter().enumerate() {
            asm!(self; =>exit; mov eax, pc as i32; ret);
        }
        self.mark_pointer();
        self.out.commit().ok()?;
        self.out.finalize().ok()
    }

    pub fn write(&mut self, pc: usize, known: Known, labels: &[DynamicLabel]) {
        (self.pc, self.known) = (pc, known);
        asm!(self; =>labels[pc]);
        use Kind::*;
        let (instruction, exit) = (&self.code.instructions[pc], self.exits[pc]);
        let &Instruction { kind, result, first, second, mark, .. } = instruction;
        macro_rules! plain {
            ($($code:tt)*) => {{
                self.operands(instruction, Tag::Plain);
                asm!(self; $($code)*);
                self.set(result, Tag::Plain);
            }};
        }
        macro_rules! compare {
            ($a:ident, $b:ident, $set:ident) => {{
                self.operands(instruction, Tag::Concrete);
                asm!(self; cmp $a, $b; $set al; movzx eax, al);
                self.set(result, Tag::Plain);
            }};
        }
        macro_rules! check {
            ($operation:ident $a:ident, $b:ident, $fails:ident) => {{
                self.operands(instruction, Tag::Concrete);
                asm!(self; $operation $a, $b; $fails =>exit);
            }};
        }
        macro_rules! extend {
            ($($code:tt)*) => {{
                self.require(first, Tag::Concrete);
                self.read(Rq::RAX, first);
                asm!(self; $($code)*);
                self.set_with_origin(result, first);
            }};
        }
        macro_rules! load {
            ($bytes:literal, $($code:tt)*) => {{
                self.locate_plain(first, $bytes);
                asm!(self; jnz =>exit; $($code)*);
                self.set(result, Tag::Plain);
            }};
        }
        macro_rules! store {
            ($bytes:literal, $value:ident) => {{
                self.require(first, Tag::Plain);
                self.read(Rq::R10, first);
                self.locate(second, $bytes, offset_of!(Window, writable));
                asm!(self; mov [r8 + rcx + BYTES], $value);
                self.mark_plain($bytes);
            }};
        }
        if matches!(kind, Lt64 | Le64 | ULt64 | ULe64) {
            self.require_one_origin(first, second);
        }
        match kind {
            Move => {
                self.read(Rq::RAX, first);
                self.set_with_origin(result, first);
            }
            Add64 => self.add_long(instruction),
            Sub64 => self.subtract_long(instruction),
            Add32 => plain!(add eax, ecx),
            Sub32 => plain!(sub eax, ecx),
            Mul32 => plain!(imul eax, ecx),
            Mul64 => plain!(imul rax, rcx),
            And32 => plain!(and eax, ecx),
            And64 => plain!(and rax, rcx),
            Or32 => plain!(or eax, ecx),
            Or64 => plain!(or rax, rcx),
            Xor32 => plain!(xor eax, ecx),
            Xor64 => plain!(xor rax, rcx),
            Shl32 => plain!(shl eax, cl),
            Shl64 => plain!(shl rax, cl),
            Shr32 => plain!(shr eax, cl),
            Shr64 => plain!(shr rax, cl),
            Sar32 => plain!(sar eax, cl),
            Sar64 => plain!(sar rax, cl),
            Eq32 => compare!(eax, ecx, sete),
            Eq64 => compare!(rax, rcx, sete),
            Ne32 => compare!(eax, ecx, setne),
            Ne64 => compare!(rax, rcx, setne),
            Lt32 => compare!(eax, ecx, setl),
            Lt64 => compare!(rax, rcx, setl),
            Le32 => compare!(eax, ecx, setle),
            Le64 => compare!(rax, rcx, setle),
            ULt32 => compare!(eax, ecx, setb),
            ULt64 => compare!(rax, rcx, setb),
            ULe32 => compare!(eax, ecx, setbe),
            ULe64 => compare!(rax, rcx, setbe),
            ExtendS8 => extend!(movsx rax, al),
            ExtendS16 => extend!(movsx rax, ax),
            ExtendS32 => extend!(movsxd rax, eax),
            ExtendU8 => extend!(movzx eax, al),
            ExtendU16 => extend!(movzx eax, ax),
            ExtendU32 => extend!(mov eax, eax),
            LoadU8 => load!(1, movzx eax, BYTE [r8 + rcx + BYTES]),
            LoadU16 => load!(2, movzx eax, WORD [r8 + rcx + BYTES]),
            LoadU32 => load!(4, mov eax, [r8 + rcx + BYTES]),
            LoadS8 => load!(1, movsx rax, BYTE [r8 + rcx + BYTES]),
            LoadS16 => load!(2, movsx rax, WORD [r8 + rcx + BYTES]),
            LoadS32 => load!(4, movsxd rax, DWORD [r8 + rcx + BYTES]),
            Load64 => {
                self.load_long(first);
                asm!(self; mov rax, r10);
                self.set(result, Tag::Concrete);
            }
            Store8 => store!(1, r10b),
            Store16 => store!(2, r10w),
            Store32 => store!(4, r10d),
            Store64 => {
                self.require(first, Tag::Concrete);
                self.read(Rq::R10, first);
                asm!(self; mov r11, [rdi + tag(first)]);
                self.store_long(second);
            }
            CheckSum32 => check!(add eax, ecx, jo),
            CheckSum64 => check!(add rax, rcx, jo),
            CheckDifference32 => check!(sub eax, ecx, jo),
            CheckDifference64 => check!(sub rax, rcx, jo),
            CheckProduct32 => check!(imul eax, ecx, jo),
            CheckProduct64 => check!(imul rax, rcx, jo),
            CheckBelow32 => check!(cmp eax, ecx, jae),
            CheckBelow64 => check!(cmp rax, rcx, jae),
            CheckNonzero => check!(test eax, eax, jz),
            CheckDefined => self.require(first, Tag::Concrete),
            CheckAlignment => match self.constant(second) {
                Some(Value { bits: alignment @ 1..=BASE_ALIGNMENT, .. }) => self.check_alignment(first, alignment),
                _ => return asm!(self; mov eax, pc as i32; ret),
            },
            CheckAdvance | CheckAdvanceUp | CheckAdvanceDown => match i32::try_from(mark) {
                Ok(stride) => self.check_advance(instruction, stride),
                Err(_) => return asm!(self; mov eax, pc as i32; ret),
            },
            CheckObject => self.require_object(first),
            CheckSameObject => asm!(self; mov ecx, [rdi + tag(first)]; cmp ecx, [rdi + tag(second)]; jne =>exit),
            Jump => return self.jump(result, mark, labels, true),
            Branch => {
                self.require(first, Tag::Concrete);
                self.read(Rq::RCX, first);
                asm!(self; test ecx, ecx; jz >zero);
                self.jump(result, mark, labels, false);
                asm!(self; zero:);
                return self.jump(second, mark + 1, labels, true);
            }
            Check | Compute | Blit | Call | Return | Other => match self.code.details[pc].operation {
                Operation::Blit { bytes: 8 } => {
                    self.load_long(first);
                    self.store_long(second);
                }
                Operation::Compute(
                    opcode @ (Opcode::Div | Opcode::Rem | Opcode::UDiv | Opcode::URem),
                    class @ (Class::Word | Class::Long),
                ) => self.divide(instruction, opcode, class),
                Operation::Check(Rule::Apart, _) if (1..1 << 30).contains(&mark) => {
                    self.check_apart(first, second, mark as i32)
                }
                _ => return asm!(self; mov eax, pc as i32; ret),
            },
        }
        self.arrive(pc + 1);
    }

    fn arrive(&mut self, pc: usize) {
        match &mut self.arrivals[pc] {
            Some(known) => known.meet(&self.known),
            none => *none = Some(self.known.clone()),
        }
    }

    /// Only a constant is defined in a new frame, and nothing assigns to one.
    fn constant(&self, slot: Slot) -> Option<Value> {
        Some(self.code.frame[slot as usize]).filter(|value| value.is_concrete())
    }

    fn known_tag(&self, slot: Slot) -> Tag {
        match self.constant(slot) {
            Some(value) if value.is_plain() => Tag::Plain,
            Some(_) => Tag::Concrete,
            None => self.known.tag(slot),
        }
    }

    fn require(&mut self, slot: Slot, least: Tag) {
        match least {
            _ if self.known_tag(slot) >= least => return,
            Tag::Plain => asm!(self; cmp QWORD [rdi + tag(slot)], 0; jne =>self.exits[self.pc]),
            _ => asm!(self; cmp DWORD [rdi + tag(slot) + 4], 0; jne =>self.exits[self.pc]),
        }
        self.known.set_tag(slot, least);
    }

    /// A concrete pointer into an object.
    fn require_object(&mut self, slot: Slot) {
        asm!(self; mov rcx, [rdi + tag(slot)]; shr rcx, Value::KIND_SHIFT as i8; dec rcx; jnz =>self.exits[self.pc]);
        self.known.set_tag(slot, Tag::Concrete);
    }

    /// As `c::plainly_advances`.
    fn check_advance(&mut self, instruction: &Instruction, stride: i32) {
        let exit = self.exits[self.pc];
        self.require_object(instruction.first);
        self.require(instruction.second, Tag::Concrete);
        self.read(Rq::RCX, instruction.second);
        self.read(Rq::R10, instruction.first);
        asm!(self; imul rcx, rcx, stride; jo =>exit);
        match instruction.kind {
            Kind::CheckAdvanceUp => asm!(self; test rcx, rcx; js =>exit),
            Kind::CheckAdvanceDown => asm!(self; test rcx, rcx; jg =>exit),
            _ => {}
        }
        asm!(self; add rcx, r10; jo =>exit; jle =>exit);
    }

    /// Two ranges of this size are the same, or do not meet.
    fn check_apart(&mut self, first: Slot, second: Slot, size: i32) {
        self.require(first, Tag::Concrete);
        self.require(second, Tag::Concrete);
        self.read(Rq::RCX, first);
        self.read(Rq::R10, second);
        asm!(self
            ; sub rcx, r10
            ; jz >same
            ; add rcx, size - 1
            ; cmp rcx, 2 * size - 1
            ; jb =>self.exits[self.pc]
            ; same:
        );
    }

    /// Or one of the two with none.
    fn require_one_origin(&mut self, first: Slot, second: Slot) {
        if self.known_tag(first).max(self.known_tag(second)) != Tag::Plain {
            asm!(self
                ; mov rcx, [rdi + tag(first)]
                ; cmp rcx, [rdi + tag(second)]
                ; je >same
                ; imul rcx, [rdi + tag(second)]
                ; test rcx, rcx
                ; jnz =>self.exits[self.pc]
                ; same:
            );
        }
    }

    /// Whoever reads into `rax` is about to change it.
    pub fn read(&mut self, register: Rq, slot: Slot) {
        match self.constant(slot).map(|value| u32::try_from(value.bits)) {
            Some(Ok(small)) => asm!(self; mov Rd(register), small as i32),
            _ if self.known.in_rax != Some(slot) => asm!(self; mov Rq(register), [rdi + bits(slot)]),
            _ if register != Rq::RAX => asm!(self; mov Rq(register), rax),
            _ => {}
        }
        self.known.in_rax.take_if(|_| register == Rq::RAX);
    }

    /// Into `rax` and `rcx`.
    fn operands(&mut self, instruction: &Instruction, least: Tag) {
        for (register, slot) in [(Rq::RCX, instruction.second), (Rq::RAX, instruction.first)] {
            self.require(slot, least);
            self.read(register, slot);
        }
    }

    /// From `rax`, with the tag in `r11` unless it is plain.
    fn set(&mut self, slot: Slot, known: Tag) {
        asm!(self; mov [rdi + bits(slot)], rax);
        match known {
            Tag::Plain if self.known.tag(slot) == Tag::Plain => {}
            Tag::Plain => asm!(self; mov QWORD [rdi + tag(slot)], 0),
            _ => asm!(self; mov [rdi + tag(slot)], r11),
        }
        self.known.set_tag(slot, known);
        self.known.in_rax = Some(slot);
    }

    /// From `rax`, with the tag of `source`.
    fn set_with_origin(&mut self, slot: Slot, source: Slot) {
        let known = self.known_tag(source);
        if known != Tag::Plain {
            asm!(self; mov r11, [rdi + tag(source)]);
        }
        self.set(slot, known);
    }

    /// The sum has the origin of whichever operand has one.
    fn add_long(&mut self, instruction: &Instruction) {
        let &Instruction { result, first, second, .. } = instruction;
        self.operands(instruction, Tag::Concrete);
        asm!(self; add rax, rcx);
        match [first, second].map(|slot| self.known_tag(slot)) {
            [_, Tag::Plain] => self.set_with_origin(result, first),
            [Tag::Plain, _] => self.set_with_origin(result, second),
            _ => {
                asm!(self
                    ; mov r11, [rdi + tag(first)]
                    ; mov rcx, [rdi + tag(second)]
                    ; imul rcx, r11
                    ; test rcx, rcx
                    ; jnz =>self.exits[self.pc]
                    ; or r11, [rdi + tag(second)]
                );
                self.set(result, Tag::Concrete);
            }
        }
    }

    /// Of a number from anything concrete, or of two pointers into one object.
    fn subtract_long(&mut self, instruction: &Instruction) {
        let &Instruction { result, first, second, .. } = instruction;
        self.operands(instruction, Tag::Concrete);
        asm!(self; sub rax, rcx);
        if self.known_tag(second) == Tag::Plain {
            return self.set_with_origin(result, first);
        }
        asm!(self
            ; mov r11, [rdi + tag(first)]
            ; mov rcx, [rdi + tag(second)]
            ; sub r11, rcx
            ; test rcx, rcx
            ; jz >done
            ; shr rcx, Value::KIND_SHIFT as i8
            ; dec rcx
            ; or rcx, r11
            ; jnz =>self.exits[self.pc]
            ; done:
        );
        self.set(result, Tag::Concrete);
    }

    /// A divisor whose low word is 0 or -1 might trap.
    fn divide(&mut self, instruction: &Instruction, opcode: Opcode, class: Class) {
        self.operands(instruction, Tag::Plain);
        asm!(self; lea r8d, [rcx + 1]; cmp r8d, 1; jbe =>self.exits[self.pc]; mov r8, rdx);
        match (opcode, class) {
            (Opcode::Div | Opcode::Rem, Class::Word) => asm!(self; cdq; idiv ecx),
            (Opcode::Div | Opcode::Rem, _) => asm!(self; cqo; idiv rcx),
            (_, Class::Word) => asm!(self; xor edx, edx; div ecx),
            _ => asm!(self; xor edx, edx; div rcx),
        }
        if matches!(opcode, Opcode::Rem | Opcode::URem) {
            asm!(self; mov rax, rdx);
        }
        asm!(self; mov rdx, r8);
        self.set(instruction.result, Tag::Plain);
    }

    /// The interpreter makes a jump that covers new code, or that goes round a loop on the last of the steps.
    fn jump(&mut self, target: u32, mark: u32, labels: &[DynamicLabel], is_last: bool) {
        let (target, cost) = (target as usize, i32::from(self.code.instructions[self.pc].cost));
        let count = i32::try_from(4 * u64::from(mark)).expect("a program that large cannot be loaded");
        asm!(self; cmp DWORD [r9 + count], 0; je =>self.exits[self.pc]);
        if target <= self.pc {
            asm!(self; cmp rdx, cost; jle =>self.exits[self.pc]);
        }
        asm!(self; sub rdx, cost);
        if !is_last || target != self.pc + 1 {
            asm!(self; jmp =>labels[target]);
        }
        self.arrive(target);
    }
}
