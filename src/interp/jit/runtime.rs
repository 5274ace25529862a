//! What compiled code is given when it is entered, and the few functions that it calls.

use std::sync::atomic::AtomicUsize;

use crate::effort::Work;
use crate::interp::{detour, locals};
use crate::machine::{Frame, MOST_FRAMES, MOST_SLOTS, Machine};
use crate::memory::{Value, Window, kind};
use crate::world::transcript;

/// The code pushes frames, slots and fresh marks into the spare room of their vectors, and leaves when it has none.
const SPARE_FRAMES: usize = 8;
const SPARE_SLOTS: usize = 256;
const MOST_FUEL: u64 = 1 << 62;

/// A place at which a run may start.
#[derive(Clone, Copy)]
pub struct Entry {
    pub from_host: *const u8,
    pub instruction: usize,
    pub landings: *const AtomicUsize,
}

#[repr(C)]
pub struct Runtime<'m, 'a> {
    pub slots: *mut Value,
    pub frame: *mut Frame,
    /// The steps that are left before `until`.
    pub fuel: i64,
    pub until: u64,
    /// What its calls have cost.
    pub work: Work,
    pub windows: *const Window,
    pub counts: *mut u32,
    pub next_fresh_mark: *mut u32,
    pub first_slot: *mut Value,
    pub end_of_slots: *mut Value,
    pub first_frame: *mut Frame,
    pub end_of_frames: *mut Frame,
    pub stack_size: u64,
    /// For each symbol its prologue, and for each function its landings.
    pub callees: *const AtomicUsize,
    pub landings: *const AtomicUsize,
    /// Eight kinds that are too wide for an instruction to hold.
    pub pointer_kinds: u64,
    pub cell_kinds: u64,
    pub all_but_unwritten: u64,
    pub scratch: [u64; 2],
    pub stack_objects: u32,
    /// Whether the calls of the built-in library must go through the general path.
    pub keeps_transcript: bool,
    machine: &'m mut Machine<'a>,
}

/// Runs until the steps reach `until`, or up to an instruction that the code cannot do.
///
/// # Safety
/// The host is amd64, `entry` is that of the innermost frame, and `windows` is the table of the state's memory.
#[inline]
pub unsafe fn enter(machine: &mut Machine, callees: &[AtomicUsize], entry: Entry, windows: *const Window, until: u64) {
    let (state, until) = (&mut *machine.state, until.min(MOST_FUEL));
    state.frames.reserve(SPARE_FRAMES);
    state.registers.reserve(SPARE_SLOTS);
    let (first_slot, first_frame) = (state.registers.as_mut_ptr(), state.frames.as_mut_ptr());
    let (counts, next_fresh_mark) = machine.hits.lend(machine.image.program.marks);
    let mut runtime = Runtime {
        slots: first_slot.wrapping_add(state.top().base as usize),
        frame: first_frame.wrapping_add(state.frames.len() - 1),
        fuel: (until - state.steps) as i64,
        until,
        work: 0,
        windows,
        counts,
        next_fresh_mark,
        first_slot,
        end_of_slots: first_slot.wrapping_add(state.registers.capacity().min(MOST_SLOTS)),
        first_frame,
        end_of_frames: first_frame.wrapping_add(state.frames.capacity().min(MOST_FRAMES)),
        stack_size: machine.image.settings.limits.stack_size,
        callees: callees.as_ptr(),
        landings: entry.landings,
        pointer_kinds: kind::repeated(kind::POINTER, 8),
        cell_kinds: kind::repeated(kind::CELL, 8),
        all_but_unwritten: !kind::repeated(kind::UNWRITTEN, 8),
        scratch: [0; 2],
        stack_objects: state.stack_objects.len() as u32,
        keeps_transcript: transcript::keeps_transcript(machine),
        machine,
    };
    // SAFETY: each buffer starts with a function of this type, which writes only within the room that it is given.
    unsafe {
        std::mem::transmute::<*const u8, unsafe extern "C" fn(*mut Runtime, usize)>(entry.from_host)(
            &mut runtime,
            entry.instruction,
        );
        runtime.machine.hits.take_back(runtime.next_fresh_mark);
    }
    runtime.catch_up();
    runtime.machine.terms.spend(runtime.work);
}

impl Runtime<'_, '_> {
    /// Tells the state what the code has done to its frames and steps.
    #[inline(always)]
    fn catch_up(&mut self) {
        let state = &mut *self.machine.state;
        // SAFETY: the code has filled each frame up to its own, and all the slots of each.
        unsafe {
            state.frames.set_len(self.frame.offset_from_unsigned(self.first_frame) + 1);
            let Frame { function, base, .. } = *self.frame;
            state.registers.set_len(base as usize + self.machine.image.code(function).frame.len());
        }
        state.steps = self.until.wrapping_sub(self.fuel as u64);
    }
}

/// Whether an access that has missed its window may now try again.
pub extern "C" fn open_window(runtime: &mut Runtime, pointer: &Value, writes: bool) -> bool {
    let machine = &mut *runtime.machine;
    machine.state.memory.open_window(&machine.image.globals, machine.terms, *pointer, writes)
}

/// Does the current instruction as the fast loop does it out of line. False if that takes the general path.
pub extern "C" fn take_detour(runtime: &mut Runtime) -> bool {
    runtime.catch_up();
    let (image, terms, state) = (runtime.machine.image, runtime.machine.terms, &mut *runtime.machine.state);
    let Frame { function, pc, base, .. } = *state.top();
    let (code, slots) = (image.code(function), &mut state.registers[base as usize..]);
    let (instruction, operation) = (&code.instructions[pc as usize], code.details[pc as usize].operation);
    detour::execute(image, terms, &mut state.memory, slots, instruction, operation).is_some()
}

/// The same for an instruction that makes a local or changes its scope.
pub extern "C" fn change_local(runtime: &mut Runtime) -> bool {
    runtime.catch_up();
    let code = runtime.machine.image.code(runtime.machine.state.top().function);
    let is_done = locals::change(runtime.machine, code).is_some();
    runtime.stack_objects = runtime.machine.state.stack_objects.len() as u32;
    is_done
}

/// Comes before a return from a call that has stack objects.
pub extern "C" fn release_locals(runtime: &mut Runtime) -> bool {
    runtime.catch_up();
    runtime.machine.release_locals();
    runtime.stack_objects = runtime.machine.state.stack_objects.len() as u32;
    true
}
