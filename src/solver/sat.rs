//! Small bit-vector queries on an in-process SAT solver, which answers in microseconds where a
//! round trip to Z3 takes a millisecond.

use rustc_hash::FxHashMap;

use super::circuit::{Bit, Circuit, Gates};
use super::layer::Found;
use super::learning::{Learner, Outcome};
use super::limits::Meter;
use crate::term::{Tape, Term, Terms};

const MOST_GATES: usize = 200_000;

/// A circuit whose gates become clauses only when a query reaches them.
pub struct Clauses {
    /// The gate that drives each wire, unless it is an input.
    pub wires: Vec<Option<[Bit; 3]>>,
    gates: FxHashMap<[Bit; 3], Bit>,
}

impl Default for Clauses {
    fn default() -> Self {
        Clauses { wires: vec![None], gates: FxHashMap::default() }
    }
}

impl Gates for Clauses {
    fn input(&mut self, _: Term, _: u8) -> Bit {
        self.wires.push(None);
        Bit(2 * (self.wires.len() as u32 - 1))
    }

    fn choose(&mut self, condition: Bit, then: Bit, otherwise: Bit) -> Bit {
        let given = |arm: Bit, holds: Bit| {
            if arm.wire() == condition.wire() { holds.negated_if(arm != condition) } else { arm }
        };
        let (then, otherwise) = (given(then, Bit::TRUE), given(otherwise, Bit::FALSE));
        let conjunction = |a: Bit, b: Bit| [a.min(b), a.max(b), Bit::FALSE];
        let (gate, negated) = match (condition, then, otherwise) {
            (Bit::TRUE, ..) => return then,
            (Bit::FALSE, ..) => return otherwise,
            _ if then == otherwise => return then,
            (_, Bit::TRUE, Bit::FALSE) => return condition,
            (_, Bit::FALSE, Bit::TRUE) => return !condition,
            (_, _, Bit::FALSE) => (conjunction(condition, then), false),
            (_, _, Bit::TRUE) => (conjunction(condition, !then), true),
            (_, Bit::FALSE, _) => (conjunction(!condition, otherwise), false),
            (_, Bit::TRUE, _) => (conjunction(!condition, !otherwise), true),
            _ if then == !otherwise => {
                let [a, b, _] = conjunction(Bit(condition.0 & !1), Bit(otherwise.0 & !1));
                ([a, !b, b], condition.is_negated() != otherwise.is_negated())
            }
            _ if condition.is_negated() => return self.choose(!condition, otherwise, then),
            _ if otherwise.is_negated() => ([condition, !then, !otherwise], true),
            _ => ([condition, then, otherwise], false),
        };
        let output = self.gates.entry(gate).or_insert_with(|| {
            self.wires.push(Some(gate));
            Bit(2 * (self.wires.len() as u32 - 1))
        });
        output.negated_if(negated)
    }

    fn size(&self) -> usize {
        self.wires.len()
    }

    fn exhausted(&self) -> bool {
        self.wires.len() > MOST_GATES
    }
}

/// Keeps its clauses, and what it learnt from them, for the next query.
#[derive(Default)]
pub struct Sat {
    circuit: Circuit<Clauses>,
    learner: Learner,
}

impl Sat {
    /// Whether so little of the circuit serves this tape that a fresh one would answer sooner.
    pub fn is_stale(&self, tape: &Tape) -> bool {
        self.circuit.gates.exhausted() || self.circuit.words.len() > 64 + 32 * tape.steps.len()
    }

    pub fn solve(&mut self, terms: &Terms, tape: &Tape, conflicts: u32, meter: &Meter) -> Option<Found> {
        let roots = self.circuit.encode(terms, tape, meter)?;
        let Circuit { gates, words } = &self.circuit;
        let inputs = tape.variable_terms().flat_map(|variable| words[&variable].iter().copied());
        // The newest root is the one in doubt, so what is learnt of the others comes first and serves again.
        let assumptions = Vec::from_iter(roots.iter().rev().copied());
        Some(match self.learner.solve(&gates.wires, &assumptions, inputs, conflicts, meter)? {
            Outcome::Core(core) => {
                let needed = tape.root_terms().zip(roots).filter(|(_, root)| core.contains(root));
                Found::Core(needed.map(|(term, _)| term).collect())
            }
            Outcome::Model(bits) => {
                let mut bits = bits.into_iter();
                let value = |variable: Term| {
                    (0..variable.width()).zip(&mut bits).fold(0, |value, (at, bit)| value | u64::from(bit) << at)
                };
                Found::Model(tape.variable_terms().map(value).collect())
            }
        })
    }
}
