//! The machine code of a program. Each function is compiled once it has run for about as long as that takes.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::function::{Compiled, compile};
use super::runtime::Entry;
use crate::machine::Image;
use crate::memory::Site;
use crate::program::Program;

/// It may be shared among images whose functions are lowered alike.
#[derive(Clone)]
pub struct MachineCode {
    functions: Arc<[Function]>,
    /// For each function, the address of its [`Compiled::landings`], or zero.
    landings: Arc<[AtomicUsize]>,
}

#[derive(Default)]
struct Function {
    /// How many of its blocks were interpreted.
    heat: AtomicUsize,
    compiled: OnceLock<Option<Box<Compiled>>>,
}

/// Tests are short, and must meet both ways of running.
fn heat_to_compile(instructions: usize) -> usize {
    if cfg!(debug_assertions) { 2 } else { 512 + 4 * instructions }
}

impl MachineCode {
    pub fn new(program: &Program) -> MachineCode {
        let each = || program.functions.iter();
        MachineCode {
            functions: each().map(|_| Function::default()).collect(),
            landings: each().map(|_| AtomicUsize::new(0)).collect(),
        }
    }

    /// `None` if the interpreter must go on from there.
    #[inline]
    pub(super) fn entry(&self, image: &Image, site: Site) -> Option<Entry> {
        let function = &self.functions[site.function as usize];
        let compiled = function.compiled.get().or_else(|| self.warm(image, site.function))?.as_ref()?;
        let instruction = compiled.entries[site.pc as usize];
        (instruction != 0).then(|| Entry {
            from_host: compiled.buffer.as_ptr(),
            instruction,
            landings: self.landings.as_ptr(),
        })
    }

    fn warm(&self, image: &Image, number: u32) -> Option<&Option<Box<Compiled>>> {
        let function = &self.functions[number as usize];
        // A count that another thread loses only puts the compiling off.
        let heat = function.heat.load(Ordering::Relaxed);
        if heat < heat_to_compile(image.code(number).instructions.len()) {
            function.heat.store(heat + 1, Ordering::Relaxed);
            return None;
        }
        let compiled = function.compiled.get_or_init(|| compile(image, number).map(Box::new));
        let landings = compiled.as_ref().map_or(0, |compiled| compiled.landings.as_ptr().expose_provenance());
        self.landings[number as usize].store(landings, Ordering::Release);
        Some(compiled)
    }

    pub(super) fn prologue(&self, function: u32) -> Option<usize> {
        Some(self.functions[function as usize].compiled.get()?.as_ref()?.prologue)
    }
}
