//! One satisfiability query, put to each layer in order of cost.

use std::time::{Duration, Instant};

use super::facts::Facts;
use super::group::Group;
use super::guess::Guesser;
use super::order::Orderings;
use super::sat::Sat;
use super::{CACHE_ENTRIES, Limits, algebra, bdd, exhaust, z3};
use crate::term::{Bounds, Tape, Term, TermMap, Terms};

const GUESSES: usize = 24;
/// Z3 needs a tenth of a second for the simplest float query, so guessing may take longer.
const FLOAT_GUESSES: usize = 3000;
const GUESSING_WORK: usize = 3_000_000;
const QUICK_CONFLICTS: u32 = 2_000;
const PATIENT_CONFLICTS: u32 = 20_000;
const QUICK_STEPS: u32 = 1 << 22;
const PATIENT_STEPS: u32 = 1 << 28;
/// A smaller query is likelier to be settled at once by a circuit than by trying every value.
const LARGE_QUERY: usize = 256;
const CORES_PER_CONDITION: usize = 32;
/// Z3 overruns its time limit on terms much larger than this.
const MOST_NODES: usize = 60_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layer {
    Cache,
    Enumeration,
    Ranges,
    Cores,
    Orderings,
    Guessing,
    Algebra,
    Sat,
    Diagrams,
    Z3,
}

impl Layer {
    pub const ALL: [(Layer, &str); 10] = [
        (Layer::Cache, "cache"),
        (Layer::Enumeration, "enumeration"),
        (Layer::Ranges, "ranges"),
        (Layer::Cores, "cores"),
        (Layer::Orderings, "orderings"),
        (Layer::Guessing, "guessing"),
        (Layer::Algebra, "algebra"),
        (Layer::Sat, "sat"),
        (Layer::Diagrams, "diagrams"),
        (Layer::Z3, "z3"),
    ];
}

/// For each layer, the queries it answered and the time it took, failures included.
#[derive(Debug, Clone, Default)]
pub struct Statistics {
    pub layers: [(u64, Duration); Layer::ALL.len()],
}

impl Statistics {
    pub(super) fn count(&mut self, layer: Layer) {
        self.layers[layer as usize].0 += 1;
    }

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

pub enum Answer {
    /// A value for each of the group's variables.
    Satisfiable {
        values: Vec<u64>,
        repeatable: bool,
    },
    Unsatisfiable,
    Unknown,
}

/// How far down the layers a query goes.
#[derive(Clone, Copy)]
pub enum Effort {
    /// Those that need no circuit.
    Slight,
    /// A small circuit too.
    Hurried,
    Full,
}

pub struct Search {
    pub limits: Limits,
    pub statistics: Statistics,
    /// For a condition, sets of constraints that were found to rule it out.
    cores: TermMap<Vec<Box<[Term]>>>,
    sat: Option<Sat>,
    z3: Option<z3::Session>,
}

/// A query on its way through the layers.
struct Query<'a> {
    terms: &'a Terms,
    tape: Tape,
    /// The tape's values under the model to start from.
    values: Vec<u64>,
    bounds: Vec<Bounds>,
    deadline: Instant,
    /// Whether the answer must not depend on earlier queries.
    afresh: bool,
}

impl Query<'_> {
    fn model(&self, values: &[u64]) -> Found {
        Found::Model(self.tape.variables.iter().map(|&at| values[at as usize]).collect())
    }

    fn roots(&self) -> impl Iterator<Item = Term> {
        self.tape.roots.iter().map(|&root| self.tape.steps[root as usize].term)
    }

    fn has_float_arithmetic(&self) -> bool {
        self.tape.steps.iter().any(|step| step.op.is_float_arithmetic())
    }

    /// Circuits for these are so slow that trying every value comes first, whatever it takes.
    fn is_nonlinear(&self) -> bool {
        self.tape
            .steps
            .iter()
            .any(|step| step.op.multiplies() && !self.tape.steps[step.operands[1] as usize].term.is_constant())
    }

    fn is_satisfied_by(&self, model: &[u64]) -> bool {
        let mut values = self.values.clone();
        for (&at, &value) in self.tape.variables.iter().zip(model) {
            values[at as usize] = value;
        }
        self.tape.refresh(self.terms, &mut values);
        self.tape.holds(&values)
    }
}

impl Search {
    pub fn new(limits: Limits) -> Search {
        Search { limits, statistics: Statistics::default(), cores: TermMap::default(), sat: None, z3: None }
    }

    /// Whether the group's constraints and the condition can all hold.
    pub fn solve(&mut self, terms: &Terms, group: &Group, condition: Term, effort: Effort) -> Answer {
        let roots: Vec<Term> = [condition].into_iter().chain(group.constraints.iter().copied()).collect();
        let started = Instant::now();
        let covered = |core: &[Term]| core.iter().all(|member| roots.contains(member));
        let ruled_out = !self.limits.z3_only
            && (roots.contains(&terms.not(condition))
                || self.cores.get(&condition).is_some_and(|cores| cores.iter().any(|core| covered(core))));
        self.statistics.record(Layer::Cores, ruled_out, started);
        match ruled_out {
            true => Answer::Unsatisfiable,
            false => self.run(terms, group, &roots, false, effort),
        }
    }

    /// A model of the group that depends on its constraints alone.
    pub fn solve_afresh(&mut self, terms: &Terms, group: &Group) -> Answer {
        self.run(terms, group, &group.constraints.iter().copied().collect::<Vec<_>>(), true, Effort::Full)
    }

    fn run(&mut self, terms: &Terms, group: &Group, roots: &[Term], afresh: bool, effort: Effort) -> Answer {
        use Layer::*;
        let tape = Tape::new(terms, roots);
        let values = tape.evaluate(terms, |variable| if afresh { 0 } else { group.value(variable) });
        let deadline = self.limits.query_deadline();
        let mut query = Query { terms, tape, values, bounds: Vec::new(), deadline, afresh };
        let layers: &[(Layer, u32)] = match effort {
            Effort::Slight => &[(Ranges, 0), (Orderings, 0), (Guessing, 0)],
            Effort::Hurried => &[(Ranges, 0), (Orderings, 0), (Guessing, 0), (Sat, QUICK_CONFLICTS)],
            Effort::Full if self.limits.z3_only => &[(Z3, 0)],
            Effort::Full => &[
                (Ranges, 0),
                (Orderings, 0),
                (Guessing, 0),
                (Enumeration, QUICK_STEPS),
                (Sat, QUICK_CONFLICTS),
                (Algebra, 0),
                (Diagrams, 0),
                (Enumeration, PATIENT_STEPS),
                (Sat, PATIENT_CONFLICTS),
                (Z3, 0),
            ],
        };
        for &(layer, budget) in layers {
            let started = Instant::now();
            if self.limits.stopped() || started >= deadline {
                break;
            }
            let found = self.ask(layer, budget, &mut query);
            let found = found.filter(|found| !matches!(found, Found::Model(model) if !query.is_satisfied_by(model)));
            self.statistics.record(layer, found.is_some(), started);
            match found {
                None => {}
                Some(Found::Contradiction) => return Answer::Unsatisfiable,
                Some(Found::Core(core)) => {
                    self.remember(roots[0], core);
                    return Answer::Unsatisfiable;
                }
                Some(Found::Model(model)) => {
                    let mut values = vec![0; group.variables.len()];
                    for (variable, value) in query.tape.variable_terms().zip(model) {
                        values[group.position(variable.index()).expect("the group covers its tape")] = value;
                    }
                    return Answer::Satisfiable { values, repeatable: matches!(layer, Orderings | Guessing) };
                }
            }
        }
        Answer::Unknown
    }

    fn ask(&mut self, layer: Layer, budget: u32, query: &mut Query) -> Option<Found> {
        let (terms, tape) = (query.terms, &query.tape);
        match layer {
            Layer::Cache | Layer::Cores => None,
            Layer::Enumeration if query.is_nonlinear() => (budget == QUICK_STEPS)
                .then(|| exhaust::solve(terms, tape, &query.bounds, PATIENT_STEPS, query.deadline))?,
            Layer::Enumeration if budget == QUICK_STEPS && tape.steps.len() < LARGE_QUERY => None,
            Layer::Enumeration => exhaust::solve(terms, tape, &query.bounds, budget, query.deadline),
            Layer::Ranges => {
                let facts = Facts::learn(terms, query.roots());
                match facts.propagate(terms, tape).filter(|_| !facts.contradictory) {
                    Some(bounds) => query.bounds = bounds,
                    None => return Some(Found::Contradiction),
                }
                None
            }
            Layer::Orderings => {
                let orderings = Orderings::new(tape, &query.bounds)?;
                let mut values = query.values.clone();
                match orderings.contradictory() {
                    true => Some(Found::Contradiction),
                    false => orderings.repair(terms, &mut values).then(|| query.model(&values)),
                }
            }
            Layer::Guessing => {
                let moves = if query.has_float_arithmetic() { FLOAT_GUESSES } else { GUESSES };
                let moves = (moves + usize::from(query.afresh) * 2 * tape.roots.len())
                    .min(GUESSING_WORK / tape.steps.len() + 2);
                let mut values = query.values.clone();
                Guesser::new(terms, tape, &query.bounds, &mut values).search(moves).then(|| query.model(&values))
            }
            Layer::Algebra => algebra::solve(tape),
            _ if tape.steps.len() > MOST_NODES => None,
            Layer::Sat | Layer::Diagrams if query.has_float_arithmetic() => None,
            Layer::Sat if query.afresh => Sat::default().solve(terms, tape, budget),
            Layer::Sat => {
                self.sat.take_if(|sat| sat.is_stale(tape));
                self.sat.get_or_insert_default().solve(terms, tape, budget)
            }
            Layer::Diagrams => bdd::solve(terms, tape),
            Layer::Z3 if query.afresh => z3::solve_in_new_context(terms, tape, query.deadline),
            Layer::Z3 => self.z3.get_or_insert_default().solve(terms, tape, query.deadline),
        }
    }

    fn remember(&mut self, condition: Term, core: Vec<Term>) {
        if self.cores.len() >= CACHE_ENTRIES {
            self.cores.clear();
        }
        let cores = self.cores.entry(condition).or_default();
        cores.truncate(CORES_PER_CONDITION - 1);
        cores.insert(0, core.into());
    }
}
