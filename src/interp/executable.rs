//! An image together with the models that stand in for its functions.

use std::sync::{Arc, OnceLock};

use super::jit::Compiled;
use crate::machine::{FaultKind, FunctionModel, Goal, Image, Models, Settings};
use crate::memory::ObjectId;
use crate::program::{Definition, Program, Symbol};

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
        Arc::new(Executable { image: Image::new(program.clone(), settings), models, compiled })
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
