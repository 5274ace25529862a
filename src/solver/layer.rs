//! The layers by name, and what one can say about a query.

use crate::effort::Work;
use crate::term::{Term, Terms};
use crate::watchdog::{Elapsed, Stopwatch};

macro_rules! layers {
    ($($layer:ident $name:literal),*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Layer { $($layer),* }

        impl Layer {
            pub const ALL: [(Layer, &str); 12] = [$((Layer::$layer, $name)),*];
        }
    };
}

layers!(Cache "cache", Enumeration "enumeration", Ranges "ranges", Cores "cores", Orderings "orderings",
    Guessing "guessing", Linear "linear", Algebra "algebra", Integers "integers", Sat "sat", Diagrams "diagrams", Z3 "z3");

/// For each layer, the queries that it answered and what it spent, failures included.
#[derive(Debug, Clone, Default)]
pub struct Statistics {
    pub layers: [LayerCount; Layer::ALL.len()],
}

#[derive(Debug, Clone, Copy, Default)]
pub struct LayerCount {
    pub answered: u64,
    pub time: Elapsed,
    pub work: Work,
}

impl Statistics {
    /// Runs one try of a layer, and counts it.
    pub(super) fn record<T>(&mut self, layer: Layer, terms: &Terms, ask: impl FnOnce() -> Option<T>) -> Option<T> {
        let stopwatch = Stopwatch::start();
        let work = terms.work();
        let answer = ask();
        let count = &mut self.layers[layer as usize];
        count.answered += u64::from(answer.is_some());
        count.time += stopwatch.read();
        count.work += terms.work() - work;
        answer
    }
}

/// A layer's claim about a tape's roots.
pub enum Found {
    /// A value for each of the tape's variables.
    Model(Vec<u64>),
    Contradiction,
    /// Roots that contradict each other.
    Core(Vec<Term>),
}
