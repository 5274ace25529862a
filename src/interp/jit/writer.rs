//! Writes amd64 code, and keeps track of what that code knows about the slots.
//!
//! | Register | Holds |
//! |---|---|
//! | `rbx`, `r15` | The slots and the `Frame` of the innermost call |
//! | `rbp`, `r12`, `r13` | The [`Runtime`], the windows and the counts of coverage |
//! | `r14` | The steps that are left |
//! | `rax`, `r11` | The bits and the tag of a result, which also go to its slot at once |
//! | `r8` | The window that was last used |
//!
//! An instruction that meets an unusual operand leaves with its own position, before it has changed anything.

use std::mem::offset_of;

use dynasmrt::x64::{Rq, X64Relocation};
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler};

use super::known::{Fact, Family, Known, Tag};
use super::runtime::Runtime;
use crate::machine::{Frame, Image};
use crate::memory::Value;
use crate::program::{Code, Slot};

macro_rules! asm {
    ($own:expr; $($code:tt)*) => { dynasmrt::dynasm!($own.out; .arch x64; $($code)*) };
}

/// The offset of a field.
macro_rules! field {
    ($owner:ty, $name:ident) => {
        std::mem::offset_of!($owner, $name) as i32
    };
}
pub(super) use {asm, field};

pub const VALUE: i32 = size_of::<Value>() as i32;
pub const TAG: i32 = Value::TAG_OFFSET as i32;

type Stub<'a> = Box<dyn FnOnce(&mut Writer<'a>)>;

pub struct Writer<'a> {
    pub out: VecAssembler<X64Relocation>,
    pub image: &'a Image,
    pub function: u32,
    pub code: &'a Code,
    pub pc: usize,
    pub known: Known,
    /// For each instruction, what is known on all the ways to it that have been written.
    pub arrivals: Vec<Option<Known>>,
    /// For each instruction, its start and the way out before it.
    starts: Vec<Option<DynamicLabel>>,
    exits: Vec<Option<DynamicLabel>>,
    /// What seldom runs comes after all the rest.
    stubs: Vec<(DynamicLabel, Stub<'a>)>,
    families: u32,
}

pub fn bits(slot: Slot) -> i32 {
    slot as i32 * VALUE
}

pub fn tag(slot: Slot) -> i32 {
    bits(slot) + TAG
}

impl<'a> Writer<'a> {
    /// Starts with the function that the host calls, with a [`Runtime`] and the address to go to.
    pub fn new(image: &'a Image, function: u32) -> Self {
        let code = image.code(function);
        let count = code.instructions.len();
        let mut writer = Writer {
            out: VecAssembler::new(0),
            image,
            function,
            code,
            pc: 0,
            known: Known::default(),
            arrivals: vec![None; count],
            starts: vec![None; count],
            exits: vec![None; count],
            stubs: Vec::new(),
            families: 0,
        };
        asm!(writer
            ; push rbx; push rbp; push r12; push r13; push r14; push r15; push rax
            ; mov rbp, rdi
            ; mov rbx, [rbp + field!(Runtime, slots)]
            ; mov r12, [rbp + field!(Runtime, windows)]
            ; mov r13, [rbp + field!(Runtime, counts)]
            ; mov r14, [rbp + field!(Runtime, fuel)]
            ; mov r15, [rbp + field!(Runtime, frame)]
            ; jmp rsi
            ; ->leave_at_eax:
            ; mov [r15 + offset_of!(Frame, pc) as i32], eax
            ; ->leave_now:
            ; mov [rbp + field!(Runtime, frame)], r15
            ; mov [rbp + field!(Runtime, fuel)], r14
            ; pop rax; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx
            ; ret
        );
        writer
    }

    pub fn finish(mut self) -> Option<Vec<u8>> {
        while let Some((label, write)) = self.stubs.pop() {
            asm!(self; =>label);
            write(&mut self);
        }
        for (pc, exit) in self.exits.iter().enumerate().filter_map(|(pc, exit)| Some((pc, (*exit)?))) {
            asm!(self; =>exit; mov eax, pc as i32; jmp ->leave_at_eax);
        }
        self.out.finalize().ok()
    }

    pub fn start_of(&mut self, pc: usize) -> DynamicLabel {
        *self.starts[pc].get_or_insert_with(|| self.out.new_dynamic_label())
    }

    pub fn exit_before(&mut self, pc: usize) -> DynamicLabel {
        *self.exits[pc].get_or_insert_with(|| self.out.new_dynamic_label())
    }

    pub fn exit(&mut self) -> DynamicLabel {
        self.exit_before(self.pc)
    }

    pub fn stub(&mut self, write: impl FnOnce(&mut Writer<'a>) + 'static) -> DynamicLabel {
        let label = self.out.new_dynamic_label();
        self.stubs.push((label, Box::new(write)));
        label
    }

    pub fn begin(&mut self, pc: usize) {
        (self.pc, self.known) = (pc, self.arrivals[pc].take().unwrap_or_default());
        if let Some(start) = self.starts[pc] {
            asm!(self; =>start);
        }
    }

    /// Notes a way to a later instruction.
    pub fn arrive(&mut self, pc: usize, known: Known) {
        let families = &mut self.families;
        match &mut self.arrivals[pc] {
            Some(earlier) => earlier.meet(&known, || Family(std::mem::replace(families, *families + 1))),
            none => *none = Some(known),
        }
    }

    /// Calls one of the runtime's functions, which is shown the frame as it is. Its answer is in `al`.
    pub fn call_runtime(&mut self, function: extern "C" fn(&mut Runtime) -> bool) {
        asm!(self
            ; mov DWORD [r15 + field!(Frame, pc)], self.pc as i32
            ; mov [rbp + field!(Runtime, frame)], r15
            ; mov [rbp + field!(Runtime, fuel)], r14
            ; mov rdi, rbp
            ; mov rax, QWORD function as *const () as i64
            ; call rax
        );
        (self.known.in_rax, self.known.in_window) = (None, None);
    }

    /// Only a constant is defined in a new frame, and nothing assigns to one.
    pub fn constant(&self, slot: Slot) -> Option<Value> {
        Some(self.code.frame[slot as usize]).filter(|value| value.is_concrete())
    }

    pub fn new_fact(&mut self, tag: Tag) -> Fact {
        self.families += 1;
        Fact { family: Family(self.families - 1), tag, is_pointer: false }
    }

    pub fn fact(&mut self, slot: Slot) -> Fact {
        self.known.fact(slot).unwrap_or_else(|| {
            let is_pointer = self.constant(slot).is_some_and(|value| value.concrete_object().is_some());
            let fact = Fact { is_pointer, ..self.new_fact(self.known_tag(slot)) };
            self.known.set_fact(slot, Some(fact));
            fact
        })
    }

    pub fn known_tag(&self, slot: Slot) -> Tag {
        match self.constant(slot) {
            Some(value) if value.is_plain() => Tag::Plain,
            Some(_) => Tag::Concrete,
            None => self.known.fact(slot).map_or(Tag::Any, |fact| fact.tag),
        }
    }

    pub fn learn(&mut self, slot: Slot, tag: Tag, is_pointer: bool) {
        let family = self.fact(slot).family;
        self.known.learn(family, tag, is_pointer);
    }

    pub fn require(&mut self, slot: Slot, least: Tag) {
        if self.known_tag(slot) >= least {
            return;
        }
        let exit = self.exit();
        match least {
            Tag::Plain => asm!(self; cmp QWORD [rbx + tag(slot)], 0; jne =>exit),
            Tag::Concrete => asm!(self; cmp DWORD [rbx + tag(slot) + 4], 0; jne =>exit),
            Tag::Known | Tag::Any => {
                asm!(self; cmp DWORD [rbx + tag(slot) + 4], 0);
                self.or_in_member(slot, false);
            }
        }
        self.learn(slot, least, false);
    }

    /// A known pointer into an object.
    pub fn require_pointer(&mut self, slot: Slot) {
        if !self.fact(slot).is_pointer {
            asm!(self; mov rdx, [rbx + tag(slot)]; shr rdx, Value::KIND_SHIFT as i8; cmp rdx, 1);
            self.or_in_member(slot, true);
            self.learn(slot, Tag::Known, true);
        }
    }

    /// After a test that has failed, goes on if the slot is known and has a member.
    fn or_in_member(&mut self, slot: Slot, needs_object: bool) {
        let (exit, passed) = (self.exit(), self.out.new_dynamic_label());
        let other = self.stub(move |writer| {
            if needs_object {
                asm!(writer; mov edx, [rbx + tag(slot)]; shr edx, Value::KIND_SHIFT as i8; cmp edx, 1; jne =>exit);
            }
            asm!(writer
                ; mov edx, [rbx + tag(slot) + 4]
                ; shr edx, Value::MEMBER_SHIFT as i8
                ; cmp edx, Value::KNOWN_IN_MEMBER as i32
                ; je =>passed
                ; jmp =>exit
            );
        });
        asm!(self; jne =>other; =>passed);
    }

    /// Whoever reads into `rax` is about to change it.
    pub fn read(&mut self, register: Rq, slot: Slot) {
        match self.constant(slot).map(|value| u32::try_from(value.bits)) {
            Some(Ok(small)) => asm!(self; mov Rd(register), small as i32),
            _ if self.known.in_rax != Some(slot) => asm!(self; mov Rq(register), [rbx + bits(slot)]),
            _ if register != Rq::RAX => asm!(self; mov Rq(register), rax),
            _ => {}
        }
        self.known.in_rax.take_if(|_| register == Rq::RAX);
    }

    /// Says that something else has written the slot.
    pub fn forget(&mut self, slot: Slot) {
        self.known.set_fact(slot, None);
        self.known.aligned.take_if(|(own, _)| *own == slot);
    }

    /// From `rax`, with the tag in `r11` unless it is plain.
    pub fn set(&mut self, slot: Slot, known: Tag) {
        match known {
            Tag::Plain if self.known_tag(slot) == Tag::Plain => {}
            Tag::Plain => asm!(self; mov QWORD [rbx + tag(slot)], 0),
            _ => asm!(self; mov [rbx + tag(slot)], r11),
        }
        let fact = self.new_fact(known);
        self.set_bits(slot, fact);
    }

    /// From `rax`, with the tag of `source`.
    pub fn set_like(&mut self, slot: Slot, source: Slot) {
        if self.known_tag(source) == Tag::Plain {
            return self.set(slot, Tag::Plain);
        }
        let fact = self.fact(source);
        if self.known.fact(slot).is_none_or(|old| old.family != fact.family) {
            asm!(self; mov r11, [rbx + tag(source)]; mov [rbx + tag(slot)], r11);
        }
        self.set_bits(slot, fact);
    }

    fn set_bits(&mut self, slot: Slot, fact: Fact) {
        asm!(self; mov [rbx + bits(slot)], rax);
        self.forget(slot);
        self.known.set_fact(slot, Some(fact));
        self.known.in_rax = Some(slot);
    }
}
