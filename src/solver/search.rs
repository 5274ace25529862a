//! One satisfiability query, put to each layer in order of cost.

use super::group::{Group, Slice};
use super::guessing::Guesser;
use super::knowledge::{CACHE_ENTRIES, CORES_PER_CONDITION};
use super::layer::{Found, Layer, Statistics};
use super::limits::{Limits, Meter};
use super::linear::{self, Sifted};
use super::orderings::Orderings;
use super::sat::Sat;
use super::{Knowledge, Lessons, algebra, diagrams, enumeration, ranges, z3};
use crate::term::{Bounds, Op, Tape, Term, TermMap, Terms};

const GUESSES: usize = 24;
/// Z3 needs a tenth of a second for the simplest float query, so guessing may take longer.
const FLOAT_GUESSES: usize = 3000;
const GUESSING_WORK: usize = 3_000_000;
const QUICK_CONFLICTS: u32 = 2_000;
const PATIENT_CONFLICTS: u32 = 20_000;
const INTEGER_WORK: u32 = 400_000;
const SMALL_SUM: u64 = 15;
const QUICK_STEPS: u32 = 1 << 22;
const PATIENT_STEPS: u32 = 1 << 28;
/// A smaller query is likelier to be settled at once by a circuit than by trying every value.
const LARGE_QUERY: usize = 256;

pub struct Answer {
    pub layer: Layer,
    /// A value for each of the group's variables; `None` if the query is unsatisfiable.
    pub model: Option<Vec<u64>>,
}

/// How far down the layers a query goes.
#[derive(Clone, Copy)]
pub enum Depth {
    NoCircuit,
    SmallCircuit,
    Full,
    /// In full, for sums of wide numbers, which are too many to list.
    Arithmetic,
}

pub struct Search {
    pub limits: Limits,
    pub statistics: Statistics,
    pub knowledge: Knowledge,
    pub lessons: Lessons,
    sat: Option<Sat>,
    z3: z3::Z3,
    /// Whether [`Search::satisfy`] has had no answer for some query.
    pub has_given_up: bool,
}

/// A query on its way through the layers.
struct Query<'a> {
    terms: &'a Terms,
    tape: Tape,
    /// The tape's values under the model to start from.
    values: Vec<u64>,
    bounds: Vec<Bounds>,
    meter: &'a Meter<'a>,
    /// Whether the answer must not depend on earlier queries.
    afresh: bool,
}

impl<'a> Query<'a> {
    /// Starts from the model of a group, or else afresh.
    fn new(terms: &'a Terms, roots: &[Term], start: Option<&Group>, meter: &'a Meter) -> Self {
        let tape = Tape::new(terms, roots);
        let values = tape.evaluate(terms, |variable| start.map_or(0, |group| group.value(variable)));
        Query { terms, tape, values, bounds: Vec::new(), meter, afresh: start.is_none() }
    }

    fn model(&self, values: &[u64]) -> Found {
        Found::Model(self.tape.variables.iter().map(|&at| values[at as usize]).collect())
    }

    /// Circuits for these are so slow that trying every value comes first, whatever it takes.
    fn is_nonlinear(&self) -> bool {
        let steps = &self.tape.steps;
        steps.iter().any(|step| step.op.multiplies() && !steps[step.operands[1] as usize].term.is_constant())
    }

    /// Whole numbers beat a circuit on sums and on wide values, and only lose time on choices among bytes.
    fn suits_integers(&self) -> bool {
        self.tape.steps.iter().zip(&self.bounds).any(|(step, bounds)| {
            let is_arithmetic = step.op.multiplies() || matches!(step.op, Op::Add | Op::Sub);
            bounds.shortest_range().0 > if is_arithmetic { SMALL_SUM } else { u8::MAX.into() }
        })
    }

    fn is_satisfied_by(&self, model: &[u64]) -> bool {
        let mut model = model.iter().copied();
        self.tape.holds(&self.tape.evaluate(self.terms, |_| model.next().expect("a value for each variable")))
    }
}

impl Search {
    pub fn new(limits: Limits) -> Search {
        Search {
            limits,
            statistics: Statistics::default(),
            knowledge: Knowledge::default(),
            lessons: Lessons::default(),
            sat: None,
            z3: z3::Z3::default(),
            has_given_up: false,
        }
    }

    /// Whether the group's constraints and `extra` can all hold; `None` if that is unknown.
    pub fn solve(&mut self, terms: &Terms, group: &Group, extra: Term, depth: Depth, meter: &Meter) -> Option<Answer> {
        let roots: Vec<Term> = [extra].into_iter().chain(group.constraints.iter().copied()).collect();
        self.run(Query::new(terms, &roots, Some(group), meter), group, depth)
    }

    /// Which side of a condition is known to contradict some constraints of the slice.
    pub fn ruled_out(&mut self, sides: [Term; 2], slice: &Slice) -> Option<usize> {
        let has = |wanted: &Term| slice.iter().any(|group| group.constraints.iter().any(|own| own == wanted));
        let is_ruled_out = |&side: &usize| {
            let applies = |core: &[Term]| core.iter().all(|needed| *needed == sides[side] || has(needed));
            let mut recent = self.lessons.cores.get(&sides[side]).into_iter().flatten().rev().take(CORES_PER_CONDITION);
            has(&sides[1 - side]) || recent.any(|core| applies(core)) || self.knowledge.has_core(sides[side], applies)
        };
        let side = (0..2).filter(|_| !self.limits.z3_only).find(is_ruled_out)?;
        self.statistics.layers[Layer::Cores as usize].answered += 1;
        Some(side)
    }

    /// A model of the group that depends on its constraints alone.
    pub fn solve_afresh(&mut self, terms: &Terms, group: &Group) -> Option<Answer> {
        let roots: Vec<Term> = group.constraints.iter().copied().collect();
        self.run(Query::new(terms, &roots, None, &self.limits.meter(terms)), group, Depth::Full)
    }

    /// Whether the conditions can all hold, apart from any path.
    pub fn satisfy(&mut self, terms: &Terms, conditions: Vec<Term>) -> Option<Option<TermMap<u64>>> {
        if let Some(known) =
            self.lessons.answers.get(&conditions).cloned().or_else(|| self.knowledge.answer(&conditions))
        {
            return Some(known);
        }
        let meter = self.limits.meter(terms);
        let mut query = Query { afresh: false, ..Query::new(terms, &conditions, None, &meter) };
        let answer = self.ask_each(&mut query, Depth::Arithmetic);
        self.has_given_up |= answer.is_none();
        let Answer { model, .. } = answer?;
        let answer = model.map(|values| query.tape.variable_terms().zip(values).collect());
        self.lessons.answers.insert(conditions, answer.clone());
        Some(answer)
    }

    /// As [`linear::sift`], whatever that leaves open.
    pub fn sift(&mut self, terms: &Terms, premises: &[Term], goals: &[Vec<Term>]) -> Vec<Sifted> {
        let tape = Tape::new(terms, &Vec::from_iter(premises.iter().chain(goals.iter().flatten()).copied()));
        let (lengths, meter) = (Vec::from_iter(goals.iter().map(Vec::len)), self.limits.meter(terms));
        let sift = || match ranges::of_steps(terms, premises.iter().copied(), &tape) {
            _ if self.limits.z3_only || tape.steps.len() > z3::MOST_NODES => {
                vec![Sifted { refuted: 0, is_open: true }; goals.len()]
            }
            Some(bounds) => linear::sift(terms, &tape, &lengths, &bounds, &meter),
            None => vec![Sifted { refuted: 0, is_open: false }; goals.len()],
        };
        self.statistics.record(Layer::Linear, terms, || Some(sift())).expect("it always answers")
    }

    fn run(&mut self, mut query: Query, group: &Group, depth: Depth) -> Option<Answer> {
        let Answer { layer, model } = self.ask_each(&mut query, depth)?;
        let in_group = |model: Vec<u64>| {
            let mut values = vec![0; group.variables.len()];
            for (variable, value) in query.tape.variable_terms().zip(model) {
                values[group.position(variable.index()).expect("the group covers its tape")] = value;
            }
            values
        };
        Some(Answer { layer, model: model.map(in_group) })
    }

    /// The answer's values are those of the tape's variables.
    fn ask_each(&mut self, query: &mut Query, depth: Depth) -> Option<Answer> {
        use Layer::*;
        // The bytes of a parser's input are seldom summed, and a circuit on them is small.
        let [first, second, third] = match query.tape.variable_terms().all(|variable| variable.width() <= 8) {
            true => [(Enumeration, QUICK_STEPS), (Sat, QUICK_CONFLICTS), (Linear, 0)],
            false => [(Linear, 0), (Enumeration, QUICK_STEPS), (Sat, QUICK_CONFLICTS)],
        };
        let layers: &[(Layer, u32)] = match depth {
            Depth::NoCircuit => &[(Ranges, 0), (Orderings, 0), (Guessing, 0)],
            Depth::SmallCircuit => &[(Ranges, 0), (Orderings, 0), (Guessing, 0), (Sat, QUICK_CONFLICTS)],
            Depth::Full | Depth::Arithmetic if self.limits.z3_only => &[(Z3, 0)],
            Depth::Arithmetic => &[
                (Ranges, 0),
                (Guessing, 0),
                (Linear, 0),
                (Sat, QUICK_CONFLICTS / 8),
                (Algebra, 0),
                (Integers, INTEGER_WORK),
                (Sat, PATIENT_CONFLICTS),
                (Z3, 0),
            ],
            Depth::Full => &[
                (Ranges, 0),
                (Orderings, 0),
                (Guessing, 0),
                first,
                second,
                third,
                (Algebra, 0),
                (Integers, INTEGER_WORK),
                (Diagrams, 0),
                (Enumeration, PATIENT_STEPS),
                (Sat, PATIENT_CONFLICTS),
                (Z3, 0),
            ],
        };
        for &(layer, budget) in layers {
            query.meter.left()?;
            let mut statistics = std::mem::take(&mut self.statistics);
            let found = statistics.record(layer, query.terms, || {
                // A layer that was cut short may hold a model, but not the one that it would have ended on.
                let found = self.ask(layer, budget, query).filter(|_| query.meter.left().is_some());
                found.filter(|found| !matches!(found, Found::Model(model) if !query.is_satisfied_by(model)))
            });
            self.statistics = statistics;
            match found {
                None => continue,
                Some(Found::Contradiction) => {}
                Some(Found::Core(core)) => self.remember(query.tape.root_terms().next()?, core),
                Some(Found::Model(model)) => return Some(Answer { layer, model: Some(model) }),
            }
            return Some(Answer { layer, model: None });
        }
        None
    }

    fn ask(&mut self, layer: Layer, budget: u32, query: &mut Query) -> Option<Found> {
        let (terms, tape, meter) = (query.terms, &query.tape, query.meter);
        match layer {
            Layer::Cache | Layer::Cores => None,
            Layer::Enumeration if query.is_nonlinear() => {
                (budget == QUICK_STEPS).then(|| enumeration::solve(terms, tape, &query.bounds, PATIENT_STEPS, meter))?
            }
            Layer::Enumeration if budget == QUICK_STEPS && tape.steps.len() < LARGE_QUERY => None,
            Layer::Enumeration => enumeration::solve(terms, tape, &query.bounds, budget, meter),
            Layer::Ranges => {
                query.bounds = ranges::of_steps(terms, tape.root_terms(), tape).unwrap_or_default();
                query.bounds.is_empty().then_some(Found::Contradiction)
            }
            Layer::Orderings => {
                let orderings = Orderings::new(tape, &query.bounds)?;
                let mut values = query.values.clone();
                match orderings.contradictory(meter) {
                    true => Some(Found::Contradiction),
                    false => orderings.repair(terms, &mut values, meter).then(|| query.model(&values)),
                }
            }
            Layer::Guessing => {
                let moves = if tape.has_float_arithmetic() { FLOAT_GUESSES } else { GUESSES };
                let moves = (moves + usize::from(query.afresh) * 2 * tape.roots.len())
                    .min(GUESSING_WORK / tape.steps.len() + 2);
                let mut values = query.values.clone();
                Guesser::new(terms, tape, &query.bounds, &mut values).search(moves, meter).then(|| query.model(&values))
            }
            Layer::Algebra => algebra::solve(tape, meter),
            _ if tape.steps.len() > z3::MOST_NODES => None,
            Layer::Linear | Layer::Sat | Layer::Diagrams | Layer::Integers if tape.has_float_arithmetic() => None,
            Layer::Linear | Layer::Integers if !query.suits_integers() => None,
            // A simplex ends on extreme values, which make a poor witness.
            Layer::Linear if query.afresh || query.is_nonlinear() => None,
            Layer::Linear => linear::solve(terms, tape, &query.bounds, meter),
            Layer::Integers => self.z3.solve_over_integers(tape, &query.bounds, budget, meter),
            Layer::Sat if query.afresh => Sat::default().solve(terms, tape, budget, meter),
            Layer::Sat => {
                self.sat.take_if(|sat| sat.is_stale(tape));
                self.sat.get_or_insert_default().solve(terms, tape, budget, meter)
            }
            Layer::Diagrams => diagrams::solve(terms, tape, meter),
            // A context keeps the memory of its largest query, which for floats can be hundreds of megabytes.
            Layer::Z3 if query.afresh || tape.has_float_arithmetic() => z3::solve_in_new_context(terms, tape, meter),
            Layer::Z3 => self.z3.solve(terms, tape, meter),
        }
    }

    fn remember(&mut self, condition: Term, core: Vec<Term>) {
        if self.lessons.cores.len() >= CACHE_ENTRIES {
            self.lessons.cores.clear();
        }
        self.lessons.cores.entry(condition).or_default().push(core.into());
    }
}
