//! What a run learns and keeps, across engines, bounds and the rows of a table.

use std::sync::{Arc, OnceLock};

use fixedbitset::FixedBitSet;

use crate::interp::{Executable, MachineCode, ModelTable};
use crate::machine::{FunctionModel, Goal, Models, Settings};
use crate::outcome::FaultKind;
use crate::program::{Definition, Program, SHARED_LOWERINGS, Symbol};
use crate::solver::Knowledge;
use crate::term::{Arena, Terms};

pub struct Context {
    pub program: Arc<Program>,
    /// The terms.
    arena: Arc<Arena>,
    library_models: ModelTable,
    machine_code: [OnceLock<MachineCode>; SHARED_LOWERINGS],
    /// The solver's caches.
    pub knowledge: Knowledge,
    /// The marks that any entry has reached.
    pub covered: FixedBitSet,
}

impl Context {
    pub fn new(program: &Arc<Program>) -> Context {
        let model = |symbol: &Symbol| {
            matches!(symbol.definition, Definition::Missing).then(|| crate::libc::find_model(&symbol.name))?
        };
        Context {
            program: program.clone(),
            arena: Arc::new(Arena::new(program.target)),
            library_models: program.symbols.iter().map(model).collect(),
            machine_code: Default::default(),
            knowledge: Knowledge::default(),
            covered: FixedBitSet::with_capacity(program.marks as usize),
        }
    }

    pub fn terms(&self) -> Terms {
        Terms::new(self.arena.clone())
    }

    /// This is cheap, since all that does not depend on the settings is shared.
    pub fn executable(&self, settings: Settings, models: &Models) -> Arc<Executable> {
        let table = self.model_table(&settings.goal, models);
        let uncompiled = || MachineCode::new(&self.program);
        let shared = settings.shared_lowering().map(|number| &self.machine_code[number]);
        let machine_code = shared.map_or_else(uncompiled, |shared| shared.get_or_init(uncompiled).clone());
        Arc::new(Executable::new(self.program.clone(), self.arena.clone(), settings, table, machine_code))
    }

    /// A call that is searched for wins over the user's models, and those win over a body or the library.
    fn model_table(&self, goal: &Goal, models: &Models) -> ModelTable {
        if models.0.is_empty() && !matches!(goal, Goal::Call(_)) {
            return self.library_models.clone();
        }
        let reached: FunctionModel =
            Arc::new(|machine, _| Err(machine.fault(FaultKind::Reached, "the target can be reached").into()));
        let model = |(symbol, library): (&Symbol, &Option<FunctionModel>)| {
            let users = models.0.iter().rfind(|(name, _)| **name == *symbol.name).map(|(_, model)| model);
            match &symbol.definition {
                Definition::Data(_) => None,
                _ if matches!(goal, Goal::Call(name) if *name == symbol.name) => Some(reached.clone()),
                _ => users.or(library.as_ref()).cloned(),
            }
        };
        self.program.symbols.iter().zip(self.library_models.iter()).map(model).collect()
    }
}
