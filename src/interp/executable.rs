//! An image together with the models that stand in for its functions, and its machine code.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::hooks::{HOOKS, components};
use super::jit::MachineCode;
use crate::machine::{FunctionModel, Hits, Image, Machine, Settings};
use crate::memory::ObjectId;
use crate::program::Program;
use crate::solver::Limits;
use crate::term::{Arena, Terms};

/// For each symbol, the model that stands in for it.
pub type ModelTable = Arc<[Option<FunctionModel>]>;

pub struct Executable {
    pub image: Image,
    models: ModelTable,
    pub(super) machine_code: MachineCode,
    /// For each symbol, where compiled code may go to call it, or zero.
    callees: OnceLock<Box<[AtomicUsize]>>,
}

impl Executable {
    pub fn new(
        program: Arc<Program>,
        arena: Arc<Arena>,
        settings: Settings,
        models: ModelTable,
        machine_code: MachineCode,
    ) -> Executable {
        let image = Image::new(program, arena, settings, components());
        Executable { image, models, machine_code, callees: OnceLock::new() }
    }

    pub fn machine<'a>(&'a self, terms: &'a Terms, limits: Limits, hits: Hits) -> Machine<'a> {
        Machine::new(&self.image, &HOOKS, terms, limits, hits)
    }

    #[inline]
    pub(super) fn callees(&self) -> &[AtomicUsize] {
        self.callees.get_or_init(|| self.models.iter().map(|_| AtomicUsize::new(0)).collect())
    }

    pub(super) fn link(&self, symbol: ObjectId, prologue: usize) {
        self.callees()[symbol.0 as usize].store(prologue, Ordering::Release);
    }

    #[inline]
    pub fn model(&self, symbol: ObjectId) -> Option<&FunctionModel> {
        self.models[symbol.0 as usize].as_ref()
    }
}
