//! Small bit-vector queries on an in-process SAT solver, which answers in microseconds where a
//! round trip to Z3 takes a millisecond.

use batsat::{Callbacks, Lit, SolverInterface, SolverOpts, lbool};
use rustc_hash::FxHashMap;

use super::circuit::{Bit, Circuit, Gates};
use super::layer::Found;
use super::limits::Timer;
use crate::term::{Tape, Term, Terms};

const MOST_GATES: usize = 200_000;
/// The work of loading a gate, and at worst of a decision, as [`Timer::spend`] counts it.
const GATE_STEPS: usize = 1 << 7;
const DECISION_STEPS: usize = 1 << 15;

#[derive(Default)]
struct Budget {
    conflicts: u32,
    timer: Timer,
}

impl Callbacks for Budget {
    fn on_new_clause(&mut self, _: &[Lit], _: batsat::ClauseKind) {
        self.conflicts = self.conflicts.saturating_sub(1);
    }

    /// Asked before each decision.
    fn stop(&self) -> bool {
        self.conflicts == 0 || self.timer.spend(DECISION_STEPS).is_none()
    }
}

/// A circuit whose gates become clauses only when a query reaches them.
pub struct Clauses {
    /// The gate that drives each wire, unless it is an input.
    wires: Vec<Option<[Bit; 3]>>,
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

    fn exhausted(&self) -> bool {
        self.wires.len() > MOST_GATES
    }
}

/// Keeps its clauses, and what it learnt from them, for the next query.
pub struct Sat {
    circuit: Circuit<Clauses>,
    solver: batsat::Solver<Budget>,
    /// For each wire that the solver knows.
    literals: Vec<Option<Lit>>,
}

impl Default for Sat {
    fn default() -> Self {
        let mut solver = batsat::Solver::new(SolverOpts::default(), Budget::default());
        let constant = Lit::new(solver.new_var_default(), true);
        solver.add_clause_reuse(&mut vec![!constant]);
        Sat { circuit: Circuit::default(), solver, literals: vec![Some(constant)] }
    }
}

impl Sat {
    /// Whether so little of the circuit serves this tape that a fresh one would answer sooner.
    pub fn is_stale(&self, tape: &Tape) -> bool {
        self.circuit.gates.exhausted() || self.circuit.words.len() > 64 + 6 * tape.steps.len()
    }

    fn literal(&self, bit: Bit) -> Option<Lit> {
        self.literals[bit.wire()].map(|literal| if bit.is_negated() { !literal } else { literal })
    }

    fn load(&mut self, root: Bit, timer: &Timer) -> Option<Lit> {
        let mut pending = vec![root];
        let mut clause = Vec::new();
        while let Some(&bit) = pending.last() {
            let wire = self.circuit.gates.wires[bit.wire()];
            if let Some(inputs) = wire
                && let Some(&missing) = inputs.iter().find(|&&input| self.literal(input).is_none())
            {
                pending.push(missing);
                continue;
            }
            pending.pop();
            if self.literals[bit.wire()].is_some() {
                continue;
            }
            timer.spend(GATE_STEPS)?;
            let output = Lit::new(self.solver.new_var_default(), true);
            self.literals[bit.wire()] = Some(output);
            let Some(inputs) = wire else { continue };
            let [c, t, e] = inputs.map(|input| self.literal(input).expect("loaded above"));
            let clauses: &[&[Lit]] = match inputs[2] {
                Bit::FALSE => &[&[!output, c], &[!output, t], &[output, !c, !t]],
                _ => &[&[!c, !t, output], &[!c, t, !output], &[c, !e, output], &[c, e, !output]],
            };
            for literals in clauses {
                clause.clear();
                clause.extend_from_slice(literals);
                self.solver.add_clause_reuse(&mut clause);
            }
        }
        self.literal(root)
    }

    pub fn solve(&mut self, terms: &Terms, tape: &Tape, conflicts: u32, timer: &Timer) -> Option<Found> {
        let roots = self.circuit.encode(terms, tape, timer)?;
        self.literals.resize(self.circuit.gates.wires.len(), None);
        let assumptions: Vec<Lit> = roots.iter().map(|&root| self.load(root, timer)).collect::<Option<_>>()?;
        *self.solver.cb_mut() = Budget { conflicts, timer: timer.clone() };
        let answer = self.solver.solve_limited(&assumptions);
        if answer == lbool::FALSE {
            let roots = tape.root_terms().zip(assumptions);
            let core = roots.filter(|(_, literal)| self.solver.unsat_core_contains_var(literal.var()));
            return Some(Found::Core(core.map(|(root, _)| root).collect()));
        }
        let is_set =
            |&bit: &Bit| self.literal(bit).is_some_and(|literal| self.solver.value_lit(literal) == lbool::TRUE);
        let value = |variable: Term| {
            self.circuit.words[&variable].iter().rev().fold(0, |value, bit| value << 1 | u64::from(is_set(bit)))
        };
        (answer == lbool::TRUE).then(|| Found::Model(tape.variable_terms().map(value).collect()))
    }
}
