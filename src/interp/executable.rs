//! An image together with the models that stand in for its functions.

use std::sync::{Arc, OnceLock};

use super::hooks::{HOOKS, components};
use super::jit::Compiled;
use crate::machine::{FunctionModel, Goal, Image, Machine, Models, Settings};
use crate::memory::ObjectId;
use crate::outcome::FaultKind;
use crate::program::{Definition, Program, Symbol};
use crate::solver::Limits;
use crate::term::Terms;

pub struct Executable {
    pub image: Image,
    /// For each symbol.
    models: Vec<Option<FunctionModel>>,
    /// For each function.
    compiled: Vec<OnceLock<Option<Box<Compiled>>>>,
}

impl Executable {
    pub fn new(program: &Arc<Program>, settings: Settings, own: &Models) -> Arc<Executable> {
        let reached: FunctionModel =
            Arc::new(|machine, _| Err(machine.fault(FaultKind::Reached, "the target can be reached").into()));
        let model = |symbol: &Symbol| match (&symbol.definition, own.0.iter().rfind(|own| *own.0 == *symbol.name)) {
            (Definition::Data(_), _) => None,
            _ if matches!(&settings.goal, Goal::Call(name) if *name == symbol.name) => Some(reached.clone()),
            (_, Some((_, own))) => Some(own.clone()),
            (Definition::Missing, None) => crate::libc::find_model(&symbol.name),
            (Definition::Function(_), None) => None,
        };
        let models = program.symbols.iter().map(model).collect();
        let compiled = program.functions.iter().map(|_| OnceLock::new()).collect();
        Arc::new(Executable { image: Image::new(program.clone(), settings, components()), models, compiled })
    }

    pub fn machine<'a>(&'a self, terms: &'a Terms, limits: Limits) -> Machine<'a> {
        Machine::new(&self.image, &HOOKS, terms, limits)
    }

    /// A function is compiled when it is first needed.
    #[inline]
    pub(super) fn compiled(&self, function: u32) -> Option<&Compiled> {
        let compile = || Compiled::new(&self.image, self.image.code(function)).map(Box::new);
        self.compiled[function as usize].get_or_init(compile).as_deref()
    }

    #[inline]
    pub fn model(&self, symbol: ObjectId) -> Option<&FunctionModel> {
        self.models[symbol.0 as usize].as_ref()
    }
}
