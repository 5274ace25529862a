//! One function as amd64 code, which a run can enter at any instruction.

use dynasmrt::{DynasmApi, ExecutableBuffer};

use super::assemble::Writer;
use super::known::Known;
use super::windows::{Window, Windows};
use crate::machine::Hits;
use crate::memory::Value;
use crate::program::{Code, Kind};

/// Keeps each offset in a frame, and each jump, within 32 bits.
const MOST_INSTRUCTIONS: usize = 1 << 20;

pub struct Compiled {
    buffer: ExecutableBuffer,
    entries: Vec<u32>,
    slots: usize,
    /// One more than its greatest mark.
    marks: usize,
}

#[repr(C)]
struct Exit {
    pc: usize,
    fuel: i64,
}

impl Compiled {
    /// `None` for a huge function, or where the host gives no executable memory.
    pub fn new(code: &Code) -> Option<Compiled> {
        if code.instructions.len().max(code.frame.len()) > MOST_INSTRUCTIONS {
            return None;
        }
        let mut writer = Writer::new(code)?;
        let [informed, blind] = [(); 2].map(|()| writer.labels());
        for (pc, jump) in code.instructions.iter().enumerate() {
            if matches!(jump.kind, Kind::Jump | Kind::Branch) {
                let headers = [jump.result, jump.second].into_iter().filter(|&target| target as usize <= pc);
                headers.for_each(|header| writer.arrivals[header as usize] = Some(Known::default()));
            }
        }
        let mut entries = Vec::new();
        for pc in 0..code.instructions.len() {
            let known = writer.arrivals[pc].take().unwrap_or_default();
            entries.push(known.is_nothing().then(|| writer.out.offset()));
            writer.write(pc, known, &informed);
        }
        // A run that starts elsewhere takes a second copy that knows nothing, until the first knows no more.
        let entries = Vec::from_iter(entries.into_iter().enumerate().map(|(pc, entry)| {
            let own = writer.out.offset();
            match entry {
                Some(_) => writer.link(blind[pc], informed[pc]),
                None => writer.write(pc, Known::default(), &blind),
            }
            entry.unwrap_or(own).0 as u32
        }));
        let jumps = code.instructions.iter().filter(|jump| matches!(jump.kind, Kind::Jump | Kind::Branch));
        let marks =
            jumps.map(|jump| jump.mark as usize + 1 + usize::from(jump.kind == Kind::Branch)).max().unwrap_or(0);
        Some(Compiled { buffer: writer.finish()?, entries, slots: code.frame.len(), marks })
    }

    /// Runs from `pc`. Gives the position of an instruction that it cannot do, and the steps that are left.
    ///
    /// # Safety
    /// The host is amd64, and each open window's chunk is in its place.
    #[inline(always)]
    pub unsafe fn run(
        &self,
        hits: &Hits,
        pc: usize,
        slots: &mut [Value],
        windows: &Windows,
        fuel: i64,
    ) -> (usize, i64) {
        type Entry = unsafe extern "C" fn(*mut Value, *const Window, i64, u64, u64, *const u32) -> Exit;
        let (entry, slots) = (self.buffer[self.entries[pc] as usize..].as_ptr(), slots[..self.slots].as_mut_ptr());
        assert!(hits.counts().len() >= self.marks, "the code reads the count of each of its marks");
        let covered = hits.counts().as_ptr();
        let exit =
            unsafe { std::mem::transmute::<*const u8, Entry>(entry)(slots, windows.table(), fuel, 0, 0, covered) };
        (exit.pc, exit.fuel)
    }
}
