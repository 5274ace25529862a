//! The amd64 code that reads and writes a chunk through its window, as `Chunk::load` and `Chunk::store` do.

use std::mem::offset_of;

use dynasmrt::x64::Rq;
use dynasmrt::{DynasmApi, DynasmLabelApi};

use super::assemble::{BYTES, TAG, Writer, asm, tag};
use super::windows::{COUNT, GRAIN, Window};
use crate::memory::Chunk;
use crate::program::Slot;
use crate::term::mask;

const PRESENT: i32 = Chunk::LAYOUT.present as i32;
const SPECIAL: i32 = Chunk::LAYOUT.special as i32;
const POINTERS: i32 = Chunk::LAYOUT.pointers as i32;
const CELLS: i32 = Chunk::LAYOUT.cells as i32;

const _: () = assert!(size_of::<Window>() as u64 == 2 * GRAIN && offset_of!(Window, start) == 0);

impl Writer<'_> {
    /// Puts the address in `rcx` and its window in `r8`, if that window is on the address's object.
    fn find_window(&mut self, address: Slot) {
        self.read(Rq::RCX, address);
        self.known.in_rax = None;
        asm!(self
            ; mov r8d, ecx
            ; and r8d, ((COUNT as u64 - 1) * GRAIN) as i32
            ; lea r8, [rsi + r8 * 2]
            ; mov rax, [rdi + tag(address)]
            ; cmp rax, [r8 + TAG]
            ; jne =>self.exits[self.pc]
        );
    }

    /// Puts the chunk in `r8` and the offset within it in `rcx`, if its window's `limit` allows the access.
    pub fn locate(&mut self, address: Slot, bytes: u8, limit: usize) {
        self.find_window(address);
        asm!(self
            ; sub rcx, [r8]
            ; movzx eax, WORD [r8 + limit as i32]
            ; sub rax, rcx
            ; jbe =>self.exits[self.pc]
        );
        if bytes > 1 {
            asm!(self; cmp eax, bytes.into(); jb =>self.exits[self.pc]);
        }
        asm!(self; mov r8, [r8 + offset_of!(Window, chunk) as i32]);
    }

    /// Any window on the object knows its alignment, even one that has been closed since.
    pub fn check_alignment(&mut self, address: Slot, alignment: u64) {
        self.find_window(address);
        asm!(self
            ; or ecx, [r8 + offset_of!(Window, alignment) as i32]
            ; test cl, (alignment - 1) as i8
            ; jnz =>self.exits[self.pc]
        );
    }

    /// Also sets the zero flag if the bytes are all present and plain.
    pub fn locate_plain(&mut self, address: Slot, bytes: u8) {
        self.locate(address, bytes, offset_of!(Window, readable));
        asm!(self; mov eax, [r8 + PRESENT]; not eax; or eax, [r8 + SPECIAL]; shr eax, cl; test al, mask(bytes) as i8);
    }

    /// A number or a whole pointer, into `r10` and its tag into `r11`.
    pub fn load_long(&mut self, address: Slot) {
        asm!(self; xor r11d, r11d);
        self.locate_plain(address, 8);
        asm!(self
            ; jz >done
            ; mov eax, [r8 + POINTERS]
            ; bt eax, ecx
            ; jnc =>self.exits[self.pc]
            ; mov r11, [r8 + CELLS]
            ; lea eax, [rcx + rcx * 2]
            ; mov r11d, [r11 + rax * 4]
            ; done:
            ; mov r10, [r8 + rcx + BYTES]
        );
    }

    /// The reverse. A pointer over one of the same origin changes only the bytes.
    pub fn store_long(&mut self, address: Slot) {
        self.locate(address, 8, offset_of!(Window, writable));
        asm!(self
            ; test r11, r11
            ; jz >plain
            ; cmp QWORD [r8 + CELLS], 0
            ; je =>self.exits[self.pc]
            ; mov [r8 + rcx + BYTES], r10
            ; call ->mark_pointer
            ; jmp >done
            ; plain:
            ; mov [r8 + rcx + BYTES], r10
        );
        self.mark_plain(8);
        asm!(self; done:);
    }

    /// What `Chunk::store` does to the flags for a number.
    pub fn mark_plain(&mut self, bytes: u8) {
        asm!(self
            ; mov eax, mask(bytes) as i32
            ; shl eax, cl
            ; or [r8 + PRESENT], eax
            ; test [r8 + SPECIAL], eax
            ; jz >marked
            ; not eax
            ; and [r8 + SPECIAL], eax
            ; mov eax, mask(bytes + 7) as i32
            ; shl rax, cl
            ; shr rax, 7
            ; not eax
            ; and [r8 + POINTERS], eax
            ; marked:
        );
    }

    /// A subroutine that does the same for a pointer with the tag in `r11`, and fills its cells.
    pub fn mark_pointer(&mut self) {
        asm!(self
            ; ->mark_pointer:
            ; lea eax, [rcx + rcx * 2]
            ; mov r10, [r8 + CELLS]
            ; lea r10, [r10 + rax * 4]
            ; mov eax, [r8 + POINTERS]
            ; bt eax, ecx
            ; jnc >fill
            ; cmp [r10], r11d
            ; jne >fill
            ; ret
            ; fill:
        );
        self.mark_plain(8);
        asm!(self
            ; mov eax, 0xff
            ; shl eax, cl
            ; or [r8 + SPECIAL], eax
            ; mov eax, 1
            ; shl eax, cl
            ; or [r8 + POINTERS], eax
        );
        for cell in (0..8).map(|index| index * 12) {
            asm!(self; mov [r10 + cell], r11; mov DWORD [r10 + cell + 8], 0);
        }
        asm!(self; ret);
    }
}
