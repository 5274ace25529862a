//! The amd64 code for instructions that use only the slots.

use dynasmrt::x64::Rq;
use dynasmrt::{DynasmApi, DynasmLabelApi};

use super::known::Tag;
use super::writer::{Writer, asm, bits, tag};
use crate::ir::{Class, Opcode};
use crate::memory::Value;
use crate::program::{Instruction, Kind, Slot};

/// Where the second operand is.
enum Second {
    Immediate(i32),
    InSlot(i32),
    InRcx,
}

impl Writer<'_> {
    /// False, with nothing written, for an instruction of another kind.
    pub fn compute(&mut self, instruction: &Instruction) -> bool {
        use Kind::*;
        let &Instruction { kind, result, first, second, .. } = instruction;
        macro_rules! apply {
            ($least:ident, $operation:ident $a:ident, $b:ident) => {
                match self.operands(instruction, Tag::$least, stringify!($a) == "rax") {
                    Second::Immediate(number) => asm!(self; $operation $a, number),
                    Second::InSlot(offset) => asm!(self; $operation $a, [rbx + offset]),
                    Second::InRcx => asm!(self; $operation $a, $b),
                }
            };
        }
        macro_rules! multiply {
            ($least:ident, $a:ident, $b:ident) => {
                match self.operands(instruction, Tag::$least, stringify!($a) == "rax") {
                    Second::Immediate(number) => asm!(self; imul $a, $a, number),
                    Second::InSlot(offset) => asm!(self; imul $a, [rbx + offset]),
                    Second::InRcx => asm!(self; imul $a, $b),
                }
            };
        }
        macro_rules! plain {
            ($($operation:tt)*) => {{
                apply!(Plain, $($operation)*);
                self.set(result, Tag::Plain);
            }};
        }
        macro_rules! product {
            ($a:ident, $b:ident) => {{
                multiply!(Plain, $a, $b);
                self.set(result, Tag::Plain);
            }};
        }
        macro_rules! shift {
            ($operation:ident $a:ident) => {{
                match self.operands(instruction, Tag::Plain, false) {
                    Second::Immediate(count) => asm!(self; $operation $a, (count & 63) as i8),
                    Second::InSlot(offset) => asm!(self; mov ecx, [rbx + offset]; $operation $a, cl),
                    Second::InRcx => asm!(self; $operation $a, cl),
                }
                self.set(result, Tag::Plain);
            }};
        }
        macro_rules! compare {
            ($a:ident, $b:ident, $set:ident) => {{
                apply!(Known, cmp $a, $b);
                asm!(self; $set al; movzx eax, al);
                self.set(result, Tag::Plain);
            }};
        }
        macro_rules! check {
            ($test:expr, $fails:ident) => {{
                let exit = self.exit();
                $test;
                asm!(self; $fails =>exit);
            }};
        }
        macro_rules! extend {
            ($($code:tt)*) => {{
                self.require(first, Tag::Concrete);
                self.read(Rq::RAX, first);
                asm!(self; $($code)*);
                self.set_like(result, first);
            }};
        }
        if matches!(kind, Lt64 | Le64 | ULt64 | ULe64) {
            self.require_one_origin(first, second);
        }
        match kind {
            Move => {
                self.read(Rq::RAX, first);
                self.set_like(result, first);
            }
            Add64 => {
                apply!(Known, add rax, rcx);
                self.set_sum(instruction);
            }
            Sub64 => {
                apply!(Known, sub rax, rcx);
                self.set_difference(instruction);
            }
            Add32 => plain!(add eax, ecx),
            Sub32 => plain!(sub eax, ecx),
            Mul32 => product!(eax, ecx),
            Mul64 => product!(rax, rcx),
            And32 => plain!(and eax, ecx),
            And64 => plain!(and rax, rcx),
            Or32 => plain!(or eax, ecx),
            Or64 => plain!(or rax, rcx),
            Xor32 => plain!(xor eax, ecx),
            Xor64 => plain!(xor rax, rcx),
            Shl32 => shift!(shl eax),
            Shl64 => shift!(shl rax),
            Shr32 => shift!(shr eax),
            Shr64 => shift!(shr rax),
            Sar32 => shift!(sar eax),
            Sar64 => shift!(sar rax),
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
            CheckSum32 => check!(apply!(Concrete, add eax, ecx), jo),
            CheckSum64 => check!(apply!(Concrete, add rax, rcx), jo),
            CheckDifference32 => check!(apply!(Concrete, sub eax, ecx), jo),
            CheckDifference64 => check!(apply!(Concrete, sub rax, rcx), jo),
            CheckProduct32 => check!(multiply!(Concrete, eax, ecx), jo),
            CheckProduct64 => check!(multiply!(Concrete, rax, rcx), jo),
            CheckBelow32 => check!(apply!(Concrete, cmp eax, ecx), jae),
            CheckBelow64 => check!(apply!(Concrete, cmp rax, rcx), jae),
            CheckNonzero => {
                self.require(second, Tag::Concrete);
                check!(self.test_word(first), jz)
            }
            CheckDefined => self.require(first, Tag::Known),
            CheckAdvance | CheckAdvanceUp | CheckAdvanceDown => self.check_advance(instruction),
            CheckObject => self.require_pointer(first),
            CheckSameObject => check!(asm!(self; mov ecx, [rbx + tag(first)]; cmp ecx, [rbx + tag(second)]), jne),
            _ => return false,
        }
        true
    }

    /// The first goes into `rax`.
    fn operands(&mut self, &Instruction { first, second, .. }: &Instruction, least: Tag, is_long: bool) -> Second {
        self.require(first, least);
        self.require(second, least);
        let place = match self.constant(second).map(|value| value.bits as i64) {
            Some(number) if !is_long || i32::try_from(number).is_ok() => Second::Immediate(number as i32),
            _ if self.known.in_rax == Some(second) => {
                self.read(Rq::RCX, second);
                Second::InRcx
            }
            _ => Second::InSlot(bits(second)),
        };
        self.read(Rq::RAX, first);
        place
    }

    /// Sets the zero flag by the low word of a concrete value.
    pub fn test_word(&mut self, slot: Slot) {
        self.require(slot, Tag::Concrete);
        match self.known.in_rax == Some(slot) {
            true => asm!(self; test eax, eax),
            false => asm!(self; cmp DWORD [rbx + bits(slot)], 0),
        }
    }

    /// As `c::plainly_advances`.
    fn check_advance(&mut self, &Instruction { kind, first, second, mark: stride, .. }: &Instruction) {
        let exit = self.exit();
        let Ok(stride) = i32::try_from(stride) else { return asm!(self; jmp =>exit) };
        self.require_pointer(first);
        self.require(second, Tag::Known);
        self.read(Rq::RCX, second);
        if stride != 1 {
            asm!(self; imul rcx, rcx, stride; jo =>exit);
        }
        match kind {
            Kind::CheckAdvanceUp => asm!(self; test rcx, rcx; js =>exit),
            Kind::CheckAdvanceDown => asm!(self; test rcx, rcx; jg =>exit),
            _ => {}
        }
        asm!(self; add rcx, [rbx + bits(first)]; jo =>exit; jle =>exit);
    }

    /// Two ranges of this size are the same, or do not meet.
    pub fn check_apart(&mut self, first: Slot, second: Slot, size: i32) {
        let exit = self.exit();
        self.require(first, Tag::Known);
        self.require(second, Tag::Known);
        self.read(Rq::RCX, first);
        asm!(self
            ; sub rcx, [rbx + bits(second)]
            ; jz >same
            ; add rcx, size - 1
            ; cmp rcx, 2 * size - 1
            ; jb =>exit
            ; same:
        );
    }

    /// Or one of the two with none.
    fn require_one_origin(&mut self, first: Slot, second: Slot) {
        if self.known_tag(first).max(self.known_tag(second)) != Tag::Plain {
            let exit = self.exit();
            asm!(self
                ; mov ecx, [rbx + tag(first)]
                ; mov edx, [rbx + tag(second)]
                ; cmp ecx, edx
                ; je >same
                ; imul rcx, rdx
                ; test rcx, rcx
                ; jnz =>exit
                ; same:
            );
        }
    }

    /// A sum has the tag of whichever operand has one. Only the first may have a member.
    fn set_sum(&mut self, &Instruction { result, first, second, .. }: &Instruction) {
        if self.known_tag(second) == Tag::Plain {
            return self.set_like(result, first);
        }
        let (exit, added) = (self.exit(), self.out.new_dynamic_label());
        let is_second_tagged = self.stub(move |writer| {
            asm!(writer
                ; test r11, r11
                ; jnz =>exit
                ; cmp DWORD [rbx + tag(second) + 4], 0
                ; jne =>exit
                ; mov r11, [rbx + tag(second)]
                ; jmp =>added
            )
        });
        asm!(self; mov r11, [rbx + tag(first)]; cmp QWORD [rbx + tag(second)], 0; jne =>is_second_tagged; =>added);
        self.set(result, self.known_tag(first).min(Tag::Concrete));
    }

    /// Of a number from anything known, or of two pointers into one object. It has no member.
    fn set_difference(&mut self, &Instruction { result, first, second, .. }: &Instruction) {
        if self.known_tag(second) == Tag::Plain && self.known_tag(first) >= Tag::Concrete {
            return self.set_like(result, first);
        }
        let exit = self.exit();
        asm!(self
            ; mov r11d, [rbx + tag(first)]
            ; cmp QWORD [rbx + tag(second)], 0
            ; je >done
            ; mov ecx, [rbx + tag(second)]
            ; sub r11d, ecx
            ; shr ecx, Value::KIND_SHIFT as i8
            ; dec ecx
            ; or ecx, r11d
            ; jnz =>exit
            ; done:
        );
        self.set(result, Tag::Concrete);
    }

    /// A divisor whose low word is 0 or -1 might trap.
    pub fn divide(&mut self, &Instruction { result, first, second, .. }: &Instruction, opcode: Opcode, class: Class) {
        let exit = self.exit();
        for (register, slot) in [(Rq::RCX, second), (Rq::RAX, first)] {
            self.require(slot, Tag::Plain);
            self.read(register, slot);
        }
        asm!(self; lea edx, [rcx + 1]; cmp edx, 1; jbe =>exit);
        match (opcode, class) {
            (Opcode::Div | Opcode::Rem, Class::Word) => asm!(self; cdq; idiv ecx),
            (Opcode::Div | Opcode::Rem, _) => asm!(self; cqo; idiv rcx),
            (_, Class::Word) => asm!(self; xor edx, edx; div ecx),
            _ => asm!(self; xor edx, edx; div rcx),
        }
        if matches!(opcode, Opcode::Rem | Opcode::URem) {
            asm!(self; mov rax, rdx);
        }
        self.set(result, Tag::Plain);
    }
}
