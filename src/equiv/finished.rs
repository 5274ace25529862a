//! How the first of two compared functions ended.

use std::sync::Arc;

use crate::inputs::{Inputs, UnknownCall};
use crate::list::List;
use crate::machine::{Component, State};
use crate::memory::Memory;
use crate::outcome::Ending;
use crate::world::{Printed, World};

pub struct Finished {
    pub ending: Ending,
    pub memory: Memory,
    pub output: List<Printed>,
    pub calls: List<UnknownCall>,
}

impl Finished {
    pub fn new(state: &State, ending: Ending) -> Finished {
        Finished {
            ending,
            memory: state.memory.clone(),
            output: state.get::<World>().output.clone(),
            calls: state.get::<Inputs>().calls.clone(),
        }
    }
}

#[derive(Clone, Default)]
pub struct Earlier {
    /// Present while the second function runs.
    pub finished: Option<Arc<Finished>>,
}

impl Component for Earlier {
    fn join(&self, other: &Earlier) -> Option<Earlier> {
        self.repeats(other).then(|| self.clone())
    }

    fn repeats(&self, head: &Earlier) -> bool {
        let Earlier { finished } = self;
        finished.as_ref().map(Arc::as_ptr) == head.finished.as_ref().map(Arc::as_ptr)
    }

    fn share_with(&self, _: &Earlier) -> Earlier {
        self.clone()
    }
}
