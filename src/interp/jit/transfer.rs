//! The amd64 code for jumps, calls and returns. Frames stay on the heap, so none of them uses the host's stack.

use dynasmrt::x64::Rq;
use dynasmrt::{DynasmApi, DynasmLabelApi};

use super::known::{Known, Tag};
use super::runtime::{self, Runtime};
use super::writer::{TAG, VALUE, Writer, asm, bits, field, tag};
use crate::machine::{Frame, call_work};
use crate::memory::Value;
use crate::program::{CallSite, Code, Instruction, Slot};

const FRAME: i32 = size_of::<Frame>() as i32;
/// A longer run of a new frame's slots is copied by a string instruction.
const MOST_SLOTS_IN_LINE: usize = 96;

const _: () = assert!(field!(Frame, has_returned) == field!(Frame, interrupts) + 1);

impl Writer<'_> {
    /// As `Hits::pass`.
    fn pass(&mut self, mark: u32) {
        let count = i32::try_from(4 * u64::from(mark)).expect("a program that large cannot be loaded");
        let counted = self.out.new_dynamic_label();
        let is_fresh_or_full = self.stub(move |writer| {
            asm!(writer
                ; jl =>counted
                ; mov rcx, [rbp + field!(Runtime, next_fresh_mark)]
                ; mov DWORD [rcx], mark as i32
                ; add rcx, 4
                ; mov [rbp + field!(Runtime, next_fresh_mark)], rcx
                ; mov DWORD [r13 + count], 1
                ; jmp =>counted
            )
        });
        asm!(self; mov ecx, [r13 + count]; test ecx, ecx; jle =>is_fresh_or_full; inc ecx; mov [r13 + count], ecx; =>counted);
    }

    pub fn jump(&mut self, target: u32, mark: u32, is_last: bool) {
        let (target, cost) = (target as usize, i32::from(self.code.instructions[self.pc].cost));
        self.pass(mark);
        if is_last && target == self.pc + 1 {
            let due = self.exit_before(target);
            asm!(self; sub r14, cost; jle =>due);
        } else {
            let start = self.start_of(target);
            asm!(self; sub r14, cost; jg =>start; mov eax, target as i32; jmp ->leave_at_eax);
        }
        if target > self.pc {
            self.arrive(target, self.known.clone());
        }
    }

    pub fn branch(&mut self, &Instruction { result, first, second, mark, .. }: &Instruction) {
        let (mut sides, last) = ([(result, mark), (second, mark + 1)], self.out.new_dynamic_label());
        self.test_word(first);
        if result as usize == self.pc + 1 {
            sides.reverse();
            asm!(self; jnz =>last);
        } else {
            asm!(self; jz =>last);
        }
        self.jump(sides[0].0, sides[0].1, false);
        asm!(self; =>last);
        self.jump(sides[1].0, sides[1].1, true);
    }

    /// The bits and the tag go one at a time, since a load of both would have to wait for the two stores before it.
    fn read_value(&mut self, slot: Slot) {
        self.read(Rq::RAX, slot);
        match self.known_tag(slot) {
            Tag::Plain => asm!(self; xor r11d, r11d),
            _ => asm!(self; mov r11, [rbx + tag(slot)]),
        }
    }

    /// Puts the arguments where the callee's slots will be, which `rsi` points to, and goes to its prologue.
    pub fn call(&mut self, site: &CallSite, symbol: u32, callee: &Code) {
        let exit = self.exit();
        asm!(self
            ; mov rdx, [rbp + field!(Runtime, callees)]
            ; mov rdx, [rdx + 8 * symbol as i32]
            ; test rdx, rdx
            ; jz =>exit
            ; lea rsi, [rbx + VALUE * self.code.frame.len() as i32]
            ; lea rcx, [rsi + VALUE * callee.frame.len() as i32]
            ; cmp rcx, [rbp + field!(Runtime, end_of_slots)]
            ; ja =>exit
        );
        for (&parameter, argument) in callee.parameters.iter().zip(&site.arguments) {
            self.read_value(argument.slot);
            asm!(self; mov [rsi + bits(parameter)], rax; mov [rsi + tag(parameter)], r11);
        }
        asm!(self; mov DWORD [r15 + field!(Frame, pc)], self.pc as i32; jmp rdx);
    }

    /// Where a return comes back to, with its value in `rax` and `r11`.
    pub fn land(&mut self, result: Option<Slot>) {
        asm!(self; sub rbx, VALUE * self.code.frame.len() as i32);
        if let Some(slot) = result {
            asm!(self; mov [rbx + bits(slot)], rax; mov [rbx + tag(slot)], r11);
        }
        self.known = Known::default();
    }

    /// As `Machine::enter_plainly`. Until the frame is pushed, it may still leave at the caller's call.
    pub fn prologue(&mut self) {
        let (code, function) = (self.code, self.image.program.function(self.function));
        if function.built_in {
            asm!(self; cmp BYTE [rbp + field!(Runtime, keeps_transcript)], 0; jne ->leave_now);
        }
        asm!(self
            ; mov rdx, [r15 + field!(Frame, stack_bytes)]
            ; add rdx, code.frame_bytes as i32
            ; cmp rdx, [rbp + field!(Runtime, stack_size)]
            ; ja ->leave_now
            ; lea rcx, [r15 + FRAME]
            ; cmp rcx, [rbp + field!(Runtime, end_of_frames)]
            ; jae ->leave_now
            ; mov eax, [r15 + field!(Frame, pc)]
            ; shl eax, Frame::SERIAL_SHIFT as i8
            ; add eax, [rbp + field!(Runtime, until)]
            ; sub eax, r14d
            ; mov r15, rcx
            ; mov rbx, rsi
            ; sub rsi, [rbp + field!(Runtime, first_slot)]
            ; shr rsi, VALUE.ilog2() as i8
            ; mov ecx, [rbp + field!(Runtime, stack_objects)]
            ; mov DWORD [r15 + field!(Frame, function)], self.function as i32
            ; mov [r15 + field!(Frame, base)], esi
            ; mov [r15 + field!(Frame, first_object)], ecx
            ; mov [r15 + field!(Frame, stack_bytes)], rdx
            ; mov [r15 + field!(Frame, serial)], eax
            ; mov WORD [r15 + field!(Frame, interrupts)], 0
            ; add QWORD [rbp + field!(Runtime, work)], call_work(code) as i32
        );
        self.pass(function.first_mark);
        self.fill_frame();
    }

    /// Copies `Code::frame` to the slots that are no parameters.
    fn fill_frame(&mut self) {
        let (mut ends, frame) = (self.code.parameters.clone(), &self.code.frame);
        ends.sort_unstable();
        let values = Vec::from_iter(frame.iter().copied().chain([Value::UNDEFINED]));
        let template = self.stub(move |writer| {
            values.iter().for_each(|value| asm!(writer; .u64 value.bits; .u64 value.tag()));
        });
        asm!(self; lea rdx, [=>template]; movups xmm0, [rdx + VALUE * frame.len() as i32]);
        let mut start = 0;
        for end in ends.into_iter().chain([frame.len() as Slot]) {
            let slots = std::mem::replace(&mut start, end + 1)..end;
            if slots.len() > MOST_SLOTS_IN_LINE {
                let (first, size) = (bits(slots.start), VALUE * slots.len() as i32);
                asm!(self; lea rsi, [rdx + first]; lea rdi, [rbx + first]; mov ecx, size; rep movsb);
                continue;
            }
            for slot in slots {
                match frame[slot as usize] == Value::UNDEFINED {
                    true => asm!(self; movups [rbx + bits(slot)], xmm0),
                    false => asm!(self; movups xmm1, [rdx + bits(slot)]; movups [rbx + bits(slot)], xmm1),
                }
            }
        }
    }

    /// As `call::transfer_plainly`.
    pub fn ret(&mut self, &Instruction { first, cost, mark, .. }: &Instruction, has_value: bool) {
        let (exit, cost, pc) = (self.exit(), i32::from(cost), self.pc);
        if self.image.program.function(self.function).built_in {
            asm!(self; cmp BYTE [rbp + field!(Runtime, keeps_transcript)], 0; jne =>exit);
        }
        if has_value && self.known_tag(first) == Tag::Any {
            asm!(self; cmp QWORD [rbx + bits(first) + TAG], 0; js =>exit);
        }
        let released = self.out.new_dynamic_label();
        let has_locals = self.stub(move |writer| {
            writer.pc = pc;
            asm!(writer; mov [rbp + field!(Runtime, scratch)], rdx);
            writer.call_runtime(runtime::release_locals);
            asm!(writer; mov rdx, [rbp + field!(Runtime, scratch)]; jmp =>released);
        });
        asm!(self
            ; cmp r15, [rbp + field!(Runtime, first_frame)]
            ; je =>exit
            ; cmp BYTE [r15 + field!(Frame, interrupts)], 0
            ; jne =>exit
            ; cmp r14, cost
            ; jle =>exit
            ; mov rdx, [rbp + field!(Runtime, landings)]
            ; mov ecx, [r15 + (field!(Frame, function) - FRAME)]
            ; mov rdx, [rdx + rcx * 8]
            ; test rdx, rdx
            ; jz =>exit
            ; mov ecx, [r15 + (field!(Frame, pc) - FRAME)]
            ; mov rdx, [rdx + rcx * 8]
            ; test rdx, rdx
            ; jz =>exit
            ; mov ecx, [r15 + field!(Frame, first_object)]
            ; cmp ecx, [rbp + field!(Runtime, stack_objects)]
            ; jne =>has_locals
            ; =>released
        );
        self.pass(mark);
        self.known.in_rax = None;
        match has_value {
            true => self.read_value(first),
            false => asm!(self; xor eax, eax; mov r11, QWORD Value::UNDEFINED.tag() as i64),
        }
        asm!(self; sub r14, cost; sub r15, FRAME; jmp rdx);
    }
}
