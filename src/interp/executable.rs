//! An image together with the models that stand in for its functions, and its machine code.

use std::sync::{Arc, OnceLock};

use super::hooks::{HOOKS, components};
use super::jit::Compiled;
use crate::machine::{FunctionModel, Hits, Image, Machine, Settings};
use crate::memory::ObjectId;
use crate::program::Program;
use crate::solver::Limits;
use crate::term::{Arena, Terms};

/// For each symbol, the model that stands in for it.
pub type ModelTable = Arc<[Option<FunctionModel>]>;

/// For each function, its machine code, which is made when it is first needed.
#[derive(Clone)]
pub struct MachineCode(Arc<[OnceLock<Option<Box<Compiled>>>]>);

impl MachineCode {
    pub fn new(program: &Program) -> MachineCode {
        MachineCode(program.functions.iter().map(|_| OnceLock::new()).collect())
    }
}

pub struct Executable {
    pub image: Image,
    models: ModelTable,
    machine_code: MachineCode,
}

impl Executable {
    /// `machine_code` may be shared only among images whose functions are lowered alike.
    pub fn new(
        program: Arc<Program>,
        arena: Arc<Arena>,
        settings: Settings,
        models: ModelTable,
        machine_code: MachineCode,
    ) -> Executable {
        Executable { image: Image::new(program, arena, settings, components()), models, machine_code }
    }

    pub fn machine<'a>(&'a self, terms: &'a Terms, limits: Limits, hits: Hits) -> Machine<'a> {
        Machine::new(&self.image, &HOOKS, terms, limits, hits)
    }

    #[inline]
    pub(super) fn compiled(&self, function: u32) -> Option<&Compiled> {
        let compile = || Compiled::new(self.image.code(function)).map(Box::new);
        self.machine_code.0[function as usize].get_or_init(compile).as_deref()
    }

    #[inline]
    pub fn model(&self, symbol: ObjectId) -> Option<&FunctionModel> {
        self.models[symbol.0 as usize].as_ref()
    }
}
