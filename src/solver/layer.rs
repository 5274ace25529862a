//! The layers by name, and what one can say about a query.

use std::time::{Duration, Instant};

use crate::term::Term;

macro_rules! layers {
    ($($layer:ident $name:literal),*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Layer { $($layer),* }

        impl Layer {
            pub const ALL: [(Layer, &str); 11] = [$((Layer::$layer, $name)),*];
        }
    };
}

layers!(Cache "cache", Enumeration "enumeration", Ranges "ranges", Cores "cores", Orderings "orderings",
    Guessing "guessing", Algebra "algebra", Integers "integers", Sat "sat", Diagrams "diagrams", Z3 "z3");

/// For each layer, the queries it answered and the time it took, failures included.
#[derive(Debug, Clone, Default)]
pub struct Statistics {
    pub layers: [(u64, Duration); Layer::ALL.len()],
    /// Grows with the size of the queries, by about one for the time of a symbolic instruction.
    pub work: u64,
}

impl Statistics {
    pub(super) fn record(&mut self, layer: Layer, answered: bool, started: Instant) {
        self.layers[layer as usize].0 += u64::from(answered);
        self.layers[layer as usize].1 += started.elapsed();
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
