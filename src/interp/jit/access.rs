//! The amd64 code that reads and writes a chunk through its window, as `Chunk::load` and `Chunk::store` do.

use dynasmrt::x64::{Rq, Rx};
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};

use super::known::Tag;
use super::runtime::{self, Runtime};
use super::writer::{TAG, Writer, asm, bits, field, tag};
use crate::interp::detour::SHORT_BLIT;
use crate::memory::{CHUNK, Chunk, MEMBER_WINDOWS, OBJECT_WINDOWS, SHARED_FLAG_DISTANCE, Window, kind};
use crate::program::{Instruction, Kind, Slot};

const KINDS: i32 = Chunk::KINDS_OFFSET as i32;
const TAGS: i32 = Chunk::TAGS_OFFSET as i32;
const WINDOW_SHIFT: i8 = size_of::<Window>().ilog2() as i8;

/// The registers that hold a word's bits, kinds and tag while it is copied.
const WORDS: [[Rx; 3]; SHORT_BLIT as usize / 8] = {
    use Rx::*;
    [[XMM0, XMM1, XMM2], [XMM3, XMM4, XMM5], [XMM6, XMM7, XMM8], [XMM9, XMM10, XMM11], [XMM12, XMM13, XMM14]]
};

const _: () = assert!(size_of::<Window>().is_power_of_two() && field!(Window, tag) == 0 && kind::NUMBER == 0);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Intent {
    Read,
    Write,
}

impl Writer<'_> {
    /// False, with nothing written, for an instruction of another kind.
    pub fn access(&mut self, &Instruction { kind, result, first, second, .. }: &Instruction) -> bool {
        const NO_NUMBER: i32 = !kind::repeated(kind::UNWRITTEN, 4) as i32;
        macro_rules! load {
            ($bytes:literal $size:ident $mask:ty, $($code:tt)*) => {{
                let exit = self.exit();
                self.locate(first, $bytes, Intent::Read);
                asm!(self; test $size [rcx + KINDS], NO_NUMBER as $mask; jnz =>exit; $($code)*);
                self.set(result, Tag::Plain);
            }};
        }
        macro_rules! store {
            ($bytes:literal $size:ident, $value:ident) => {{
                self.require(first, Tag::Plain);
                self.locate(second, $bytes, Intent::Write);
                self.read(Rq::R10, first);
                asm!(self; mov [rcx], $value; mov $size [rcx + KINDS], 0);
            }};
        }
        match kind {
            Kind::LoadU8 => load!(1 BYTE i8, movzx eax, BYTE [rcx]),
            Kind::LoadU16 => load!(2 WORD i16, movzx eax, WORD [rcx]),
            Kind::LoadU32 => load!(4 DWORD i32, mov eax, [rcx]),
            Kind::LoadS8 => load!(1 BYTE i8, movsx rax, BYTE [rcx]),
            Kind::LoadS16 => load!(2 WORD i16, movsx rax, WORD [rcx]),
            Kind::LoadS32 => load!(4 DWORD i32, movsxd rax, DWORD [rcx]),
            Kind::Load64 => self.load_long(result, first),
            Kind::Store8 => store!(1 BYTE, r10b),
            Kind::Store16 => store!(2 WORD, r10w),
            Kind::Store32 => store!(4 DWORD, r10d),
            Kind::Store64 if self.known_tag(first) == Tag::Plain => store!(8 QWORD, r10),
            Kind::Store64 => self.store_long(first, second),
            _ => return false,
        }
        true
    }

    /// Sets the zero flag if `r8` is then the window on the whole object that the tag in `rdx` is for.
    fn look_up_object(&mut self) {
        asm!(self
            ; mov r8d, edx
            ; and r8d, OBJECT_WINDOWS as i32 - 1
            ; shl r8d, WINDOW_SHIFT
            ; add r8, r12
            ; cmp rdx, [r8]
        );
    }

    /// The subroutines that find a window in the rarer ways. Each keeps `rax`, and answers as `look_up_object` does.
    pub fn write_window_subroutines(&mut self) {
        asm!(self
            ; ->reopen:
            ; push rax; push rsi; push rsi
            ; mov rdi, rbp
            ; mov rax, QWORD runtime::open_window as *const () as i64
            ; call rax
            ; cmp al, 1
            ; pop rsi; pop rsi; pop rax
            ; jne >done
            ; mov rdx, [rsi + TAG]
        );
        self.look_up_object();
        asm!(self
            ; je >done
            ; ->look_up_member:
            ; mov r8, rdx
            ; shr r8, 32
            ; add r8d, edx
            ; and r8d, MEMBER_WINDOWS as i32 - 1
            ; shl r8d, WINDOW_SHIFT
            ; lea r8, [r8 + r12 + (OBJECT_WINDOWS as i32) * (1 << WINDOW_SHIFT)]
            ; cmp rdx, [r8]
            ; done:
            ; ret
        );
    }

    /// Puts the pointer's window in `r8`. What follows may go to the label that this gives, to try for a wider one.
    fn find_window(&mut self, pointer: Slot, intent: Intent) -> DynamicLabel {
        let (exit, found, family) = (self.exit(), self.out.new_dynamic_label(), self.fact(pointer).family);
        let widen = self.out.new_dynamic_label();
        let is_at_hand = self.known.in_window.replace(family) == Some(family);
        let other = self.stub(move |writer| {
            if !is_at_hand {
                asm!(writer; call ->look_up_member; je =>found);
            }
            asm!(writer
                ; =>widen
                ; lea rsi, [rbx + bits(pointer)]
                ; mov edx, i32::from(intent == Intent::Write)
                ; call ->reopen
                ; je =>found
                ; jmp =>exit
            );
        });
        if !is_at_hand {
            asm!(self; mov rdx, [rbx + tag(pointer)]);
            self.look_up_object();
            asm!(self; jne =>other);
        }
        asm!(self; =>found);
        self.learn(pointer, Tag::Known, true);
        widen
    }

    /// Checks a range against its window. Puts its offset in the object in `rcx`, and the object's slab in `rsi`.
    fn check_range(&mut self, pointer: Slot, bytes: u8, intent: Intent) {
        let widen = self.find_window(pointer, intent);
        let end = if intent == Intent::Write { field!(Window, end_of_writes) } else { field!(Window, end_of_reads) };
        self.read(Rq::RCX, pointer);
        asm!(self
            ; cmp rcx, [r8 + field!(Window, start)]
            ; jl =>widen
            ; lea rdx, [rcx + i32::from(bytes)]
            ; cmp rdx, [r8 + end]
            ; ja =>widen
            ; sub rcx, [r8 + field!(Window, base)]
            ; mov rsi, [r8 + field!(Window, slab)]
        );
        if intent == Intent::Write {
            asm!(self; cmp BYTE [rsi - SHARED_FLAG_DISTANCE as i32], 0; jne =>widen);
        }
    }

    /// Turns an offset in the slab at `rsi` into the host's address of that byte.
    fn find_byte(&mut self, offset: Rq) {
        const { assert!(size_of::<Chunk>() as u64 == CHUNK + 9 * 8) };
        asm!(self
            ; mov edx, Rd(offset)
            ; shr edx, CHUNK.ilog2() as i8
            ; lea edx, [rdx + rdx * 8]
            ; add Rq(offset), rsi
            ; lea Rq(offset), [Rq(offset) + rdx * 8]
        );
    }

    fn is_aligned(&self, pointer: Slot, bytes: u8) -> bool {
        bytes == 1 || self.known.aligned.is_some_and(|(slot, alignment)| slot == pointer && alignment >= bytes)
    }

    /// Puts the host's address of the bytes in `rcx`, if they lie in one chunk.
    fn locate(&mut self, pointer: Slot, bytes: u8, intent: Intent) {
        self.check_range(pointer, bytes, intent);
        if !self.is_aligned(pointer, bytes) {
            let exit = self.exit();
            asm!(self; mov edx, ecx; and edx, CHUNK as i32 - 1; cmp edx, CHUNK as i32 - i32::from(bytes); ja =>exit);
        }
        self.find_byte(Rq::RCX);
    }

    /// Only an aligned word has a tag.
    fn require_word(&mut self, pointer: Slot) {
        if !self.is_aligned(pointer, 8) {
            let exit = self.exit();
            asm!(self; test cl, 7; jnz =>exit);
        }
    }

    pub fn check_alignment(&mut self, pointer: Slot, alignment: u8) {
        let exit = self.exit();
        self.find_window(pointer, Intent::Read);
        self.read(Rq::RCX, pointer);
        asm!(self; or ecx, [r8 + field!(Window, alignment)]; test cl, (alignment - 1) as i8; jnz =>exit);
        self.known.aligned = alignment.is_power_of_two().then_some((pointer, alignment));
    }

    fn load_long(&mut self, result: Slot, pointer: Slot) {
        let (exit, tagged) = (self.exit(), self.out.new_dynamic_label());
        let has_zeros = self.stub(move |writer| {
            asm!(writer; xor r11d, r11d; test rdx, [rbp + field!(Runtime, all_but_unwritten)]; jz =>tagged; jmp =>exit)
        });
        self.locate(pointer, 8, Intent::Read);
        asm!(self
            ; xor r11d, r11d
            ; mov rdx, [rcx + KINDS]
            ; test rdx, rdx
            ; jz =>tagged
            ; cmp rdx, [rbp + field!(Runtime, pointer_kinds)]
            ; jne =>has_zeros
        );
        self.require_word(pointer);
        asm!(self; mov r11, [rcx + TAGS]; =>tagged; mov rax, [rcx]);
        self.set(result, Tag::Known);
    }

    fn store_long(&mut self, value: Slot, pointer: Slot) {
        self.require(value, Tag::Known);
        self.locate(pointer, 8, Intent::Write);
        asm!(self; mov rdx, [rbx + tag(value)]; test rdx, rdx; jz >plain);
        self.require_word(pointer);
        asm!(self; mov [rcx + TAGS], rdx; mov rdx, [rbp + field!(Runtime, pointer_kinds)]; plain:);
        self.read(Rq::R10, value);
        asm!(self; mov [rcx + KINDS], rdx; mov [rcx], r10);
    }

    /// Copies a few aligned words that have no cells. All are read before any is written, as the two may overlap.
    pub fn copy_words(&mut self, source: Slot, target: Slot, words: u8) {
        let (exit, scratch) = (self.exit(), field!(Runtime, scratch));
        self.check_range(target, 8 * words, Intent::Write);
        self.require_word(target);
        // Opening the source's window cannot move a slab that is writable already.
        asm!(self; mov [rbp + scratch], rcx; mov [rbp + scratch + 8], rsi);
        self.check_range(source, 8 * words, Intent::Read);
        self.require_word(source);
        for (word, [bits, kinds, tag]) in (0..words).zip(WORDS) {
            asm!(self; lea rdi, [rcx + 8 * i32::from(word)]);
            self.find_byte(Rq::RDI);
            asm!(self
                ; mov rdx, [rdi + KINDS]
                ; test rdx, [rbp + field!(Runtime, cell_kinds)]
                ; jnz =>exit
                ; and rdx, [rbp + field!(Runtime, all_but_unwritten)]
                ; movq Rx(bits), QWORD [rdi]
                ; movq Rx(kinds), rdx
                ; movq Rx(tag), QWORD [rdi + TAGS]
            );
        }
        asm!(self; mov rcx, [rbp + scratch]; mov rsi, [rbp + scratch + 8]);
        for (word, registers) in (0..words).zip(WORDS) {
            asm!(self; lea rdi, [rcx + 8 * i32::from(word)]);
            self.find_byte(Rq::RDI);
            for (register, offset) in registers.into_iter().zip([0, KINDS, TAGS]) {
                asm!(self; movq QWORD [rdi + offset], Rx(register));
            }
        }
    }
}
